//! How a team sets Chinese or Japanese: the spaces beside Latin words and placeholders, and full-width punctuation.
//!
//! Translators are not consistent in either, and phrases would pass on the habit of whichever pair they came from. So
//! the habit of the majority is counted once, and applied to every draft.

use lichen_core::Profile;
use lichen_core::text::is_unspaced;
use serde::{Deserialize, Serialize};

use crate::tokens::{PROTECTED, SPACE, bare};

/// The ASCII marks that have a full-width form, each with that form.
const MARKS: [(&str, &str); 8] =
    [("(", "（"), (")", "）"), (",", "，"), (".", "。"), (":", "："), (";", "；"), ("?", "？"), ("!", "！")];
const ENUMERATION_COMMA: &str = "、";
const COMMA: usize = 2;

/// The kinds of word in another script: each kind of protected span, then a number, and then any other word.
const KINDS: usize = PROTECTED.len() + 2;

/// What a pair of the background counts for, beside one of the memory. It decides only where the memory is silent.
const BACKGROUND_VOTE: f32 = 1e-5;

/// How many times as often a team must write an ASCII mark to overrule its language's full-width one.
const CLEAR_MAJORITY: f32 = 2.0;

/// The habits of the majority of a memory's translations.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Typography {
    /// For each kind of word in another script, whether a space parts it from a character before it, and after it.
    spaces: [[bool; 2]; KINDS],
    /// For each of the `MARKS`, whether it is full-width beside a character.
    wide: [bool; MARKS.len()],
    /// Whether the usual comma is `、`.
    has_enumeration_comma: bool,
}

/// A word's text, and whether it is joined to the word before it and to the word after it.
pub type Piece = (String, [bool; 2]);

/// Whether a character is Chinese or Japanese, and no punctuation mark.
fn is_character(character: char) -> bool {
    is_unspaced(character) && character.is_alphabetic()
}

/// The kind of a table's word, if it is in another script.
fn kind(word: &str) -> Option<usize> {
    let word = bare(word).0;
    let is_foreign = word != SPACE && word.contains(char::is_alphanumeric) && !word.contains(is_unspaced);
    let plain = || is_foreign.then(|| KINDS - 1 - usize::from(word.starts_with(char::is_numeric)));
    PROTECTED.iter().position(|&kind| kind == word).or_else(plain)
}

/// If just one of two neighbouring words is in another script: its kind, and its edge that meets a character.
fn boundary(before: &str, after: &str) -> Option<(usize, usize)> {
    let at_start = kind(after).filter(|_| bare(before).0.ends_with(is_character)).map(|kind| (kind, 0));
    at_start.or_else(|| kind(before).filter(|_| bare(after).0.starts_with(is_character)).map(|kind| (kind, 1)))
}

impl Typography {
    /// Counts the habits in the words of the memory's translations and of the background's.
    pub fn of(memory: &[Vec<String>], background: &[Vec<String>], profile: &Profile) -> Self {
        let mut spaces = [[0.0; 2]; KINDS];
        let is_wide_language = profile.closing_marks.get(":").is_some_and(|colon| colon.contains(is_unspaced));
        // For each mark, the votes for its ASCII form and for its full-width one.
        let mut forms = [[0.0; 2]; MARKS.len()];
        let mut enumeration = 0.0;
        let votes =
            memory.iter().map(|words| (words, 1.0)).chain(background.iter().map(|words| (words, BACKGROUND_VOTE)));
        for (words, vote) in votes {
            let shown = Vec::from_iter((0..words.len()).filter(|&at| bare(&words[at]).0 != SPACE));
            for two in shown.windows(2) {
                let [before, after] = [two[0], two[1]].map(|at| bare(&words[at]).0);
                if let Some((kind, edge)) = boundary(before, after) {
                    spaces[kind][edge] += if two[1] > two[0] + 1 { vote } else { -vote };
                }
                if before.ends_with(is_character) {
                    let is_enumeration = after == ENUMERATION_COMMA;
                    if let Some(mark) = MARKS.iter().position(|mark| after == mark.0 || after == mark.1) {
                        // The three dots of an ellipsis are no full stops.
                        let is_ellipsis = words.get(two[1] + 1).is_some_and(|next| bare(next).0 == ".");
                        forms[mark][usize::from(after == MARKS[mark].1)] += if is_ellipsis { 0.0 } else { vote };
                    }
                    forms[COMMA][1] += if is_enumeration { vote } else { 0.0 };
                    enumeration += vote * (f32::from(is_enumeration) - f32::from(after == MARKS[COMMA].1));
                }
            }
        }
        // A kind that the memory has seldom shown follows the others.
        let overall: f32 = spaces.iter().flatten().sum();
        let lean = overall.clamp(-2.5, 2.5);
        Self {
            spaces: spaces.map(|edges| edges.map(|votes| votes + lean > 0.0)),
            wide: forms
                .map(|[ascii, wide]| if is_wide_language { ascii <= CLEAR_MAJORITY * wide } else { wide > ascii }),
            has_enumeration_comma: enumeration > 0.0,
        }
    }

    /// Whether the word at `at` is a space that [`Typography::apply`] decides on, which a table need not have.
    pub fn is_optional_space(words: &[String], at: usize) -> bool {
        bare(&words[at]).0 == SPACE
            && at > 0
            && words.get(at + 1).is_some_and(|after| boundary(&words[at - 1], after).is_some())
    }

    /// Sets the `pieces` of a translation, which are the texts of a table's `words`. A space goes into the text of the
    /// piece after it.
    pub fn apply(&self, words: &[&str], pieces: &mut [Piece]) {
        let shown = Vec::from_iter((0..words.len()).filter(|&at| bare(words[at]).0 != SPACE));
        let text = |index: usize| shown.get(index).map_or("", |&at| bare(words[at]).0);
        let mut open = Vec::new();
        for index in 0..shown.len() {
            let Some(mark) = MARKS.iter().position(|mark| text(index) == mark.0 || text(index) == mark.1) else {
                continue;
            };
            let before = text(index.wrapping_sub(1));
            let after = text(index + 1);
            match MARKS[mark].0 {
                "(" => open.push(index),
                ")" => {
                    let Some(first) = open.pop() else { continue };
                    let has_wide = text(first) == MARKS[0].1 || text(index) == MARKS[1].1;
                    let has_characters =
                        (first.saturating_sub(1)..=index).any(|inner| text(inner).contains(is_character));
                    let is_wide = self.wide[0] && (has_wide || has_characters);
                    for (index, (ascii, wide)) in [first, index].into_iter().zip(MARKS) {
                        pieces[shown[index]].0 = if is_wide { wide } else { ascii }.to_owned();
                    }
                    pieces[shown[first]].1[1] = true;
                    pieces[shown[index]].1[0] = true;
                }
                // A full stop inside a line is part of an ellipsis or a name.
                "." if !after.is_empty() || before == "." => {}
                ascii if ascii == text(index) && self.wide[mark] => {
                    let is_last = after.is_empty() && (0..index).any(|earlier| text(earlier).contains(is_character));
                    if is_last || before.ends_with(is_character) || after.starts_with(is_character) {
                        let is_enumeration = mark == COMMA && self.has_enumeration_comma;
                        pieces[shown[index]].0 =
                            if is_enumeration { ENUMERATION_COMMA } else { MARKS[mark].1 }.to_owned();
                    }
                }
                _ => {}
            }
        }
        for two in shown.windows(2) {
            let is_wide_mark = |c: char| is_unspaced(c) && !c.is_alphanumeric();
            let are_characters = pieces[two[0]].0.ends_with(is_character) && pieces[two[1]].0.starts_with(is_character);
            let has_wide_mark = pieces[two[0]].0.ends_with(is_wide_mark) || pieces[two[1]].0.starts_with(is_wide_mark);
            let is_spaced = match boundary(words[two[0]], words[two[1]]) {
                Some((kind, edge)) => self.spaces[kind][edge],
                None if are_characters || has_wide_mark => false,
                None => continue,
            };
            pieces[two[0] + 1..two[1]].iter_mut().for_each(|space| space.0.clear());
            if is_spaced {
                pieces[two[1]].0.insert(0, ' ');
                pieces[two[1]].1[0] = true;
            }
        }
    }
}
