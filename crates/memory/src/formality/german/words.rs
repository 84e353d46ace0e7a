//! A text as words in clauses, without what is quoted or protected.

use std::ops::Range;

use lichen_core::text::{Format, protected_spans};

/// The abbreviations, besides single letters, whose full stop ends no sentence.
const ABBREVIATIONS: &str = "bzw ca etc evtl ggf inkl nr usw vgl";
const QUOTATION_MARKS: [(char, &str); 4] = [('"', "\""), ('„', "“”\""), ('»', "«"), ('“', "”")];

/// A word of a text, and what it becomes.
pub struct Word<'a> {
    pub range: Range<usize>,
    pub text: &'a str,
    pub lower: String,
    /// The marks between the word before and this one, with `0` for anything that is quoted or protected.
    pub gap: String,
    pub opens_sentence: bool,
    pub opens_clause: bool,
    /// The new word, in lower case.
    pub new: Option<String>,
}

impl Word<'_> {
    /// Whether the word is in a list that has spaces between its words.
    pub fn is_among(&self, list: &str) -> bool {
        list.split(' ').any(|word| word == self.lower)
    }
}

/// The runs of letters that are outside placeholders, tags and quotation marks.
pub fn words(text: &str) -> Vec<Word<'_>> {
    let mut kept = protected_spans(text, Format::default()).into_iter().peekable();
    let mut runs: Vec<(Range<usize>, String)> = Vec::new();
    let mut gap = String::new();
    let mut closing: Option<&str> = None;
    for (at, character) in text.char_indices() {
        while kept.next_if(|span| span.range.end <= at).is_some() {}
        let end = at + character.len_utf8();
        match runs.last_mut() {
            _ if kept.peek().is_some_and(|span| span.range.start <= at) => gap.push('0'),
            _ if closing.is_some() => _ = closing.take_if(|marks| marks.contains(character)),
            _ if let Some(marks) = QUOTATION_MARKS.iter().find(|marks| marks.0 == character) => {
                closing = Some(marks.1);
                gap.push('0');
            }
            _ if !character.is_alphabetic() => gap.push(character),
            Some((last, _)) if last.end == at => last.end = end,
            _ => runs.push((at..end, std::mem::take(&mut gap))),
        }
    }
    let mut all: Vec<Word> = Vec::new();
    for (range, gap) in runs {
        let text = &text[range.clone()];
        // The marks in "1,5" and "2.0" have no space after them.
        let has = |marks: &[char]| gap.match_indices(marks).any(|(at, mark)| gap[at + mark.len()..].starts_with(' '));
        let is_abbreviated =
            gap.starts_with('.') && all.last().is_some_and(|last| last.text.len() == 1 || last.is_among(ABBREVIATIONS));
        let opens_sentence = all.is_empty()
            || has(&[':'])
            || has(&['.', '!', '?']) && !is_abbreviated && text.starts_with(char::is_uppercase);
        let opens_clause = opens_sentence || has(&[',', ';', '–', '—']) || gap.contains(" - ") || gap.ends_with('(');
        all.push(Word { range, text, lower: text.to_lowercase(), gap, opens_sentence, opens_clause, new: None });
    }
    all
}
