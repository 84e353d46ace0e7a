//! Raw text as the words of a phrase table, and back.
//!
//! A word carries a `JOINER` at each edge that has no space. A protected span's word is just its kind, so that what is
//! learned of one placeholder holds for the others.

use std::ops::Range;
use std::sync::OnceLock;

use lichen_core::text::{Format, Kind, Spacing, Token, breakable, without_emphasis};
use lichen_core::words;
use lichen_decoding::morphology::capitalized;
use lichen_decoding::{Constraint, Span, TagPair, TokenizedDraft, protection};
use serde::{Deserialize, Serialize};

use crate::casing::{Capitals, Initial, first_word};
use crate::tokens::{JOINER, PROTECTED, SPACE, bare};
use crate::typography::{Piece, Typography};

/// How a system's two languages are written, which decides how text is split into words and joined again.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Orthography {
    /// Whether the source language, and the target language, put spaces between words.
    pub spacings: [Spacing; 2],
    pub capitals: Capitals,
    /// Whether every source word is counted without its first capital, and not only a sentence's first word.
    #[serde(default)]
    pub folds_case: bool,
    /// How Chinese or Japanese translations are set.
    #[serde(default)]
    pub typography: Option<Typography>,
}

/// A sentence to be translated, split into words.
#[derive(Default)]
pub struct Source {
    /// The words as a table has them, with joiners and with each protected span as its kind.
    pub words: Vec<String>,
    /// The words as the sentence spells them.
    pub texts: Vec<String>,
    /// The positions of the protected spans that must keep their order.
    pub in_order: Vec<usize>,
    /// For each word, whether it is protected from a letter or digit right before it, and right after it.
    guarded: Vec<[bool; 2]>,
    /// The characters that may appear only inside protected spans.
    pub banned: Vec<char>,
    /// The target words, in lower case, that a repair is to do without.
    pub avoided: Vec<String>,
    pub format: Format,
    pub initial: Initial,
    /// Whether the sentence has three or more words with case, all in capitals.
    pub is_all_caps: bool,
    pub tag_pairs: Vec<TagPair>,
    /// The terms that are enforced.
    pub terms: Vec<Term>,
    /// The target forms that no pair has and the sentence may need, which are found on first use.
    pub new_forms: OnceLock<Vec<String>>,
    /// The transliterations of the unseen words, which are found on first use.
    pub transliterations: OnceLock<Vec<Transliteration>>,
}

/// An enforced term, which is one word of its sentence however many it is written with.
pub struct Term {
    /// The term's index among the sentence's words.
    pub position: usize,
    pub constraint: Constraint,
    /// The words of each allowed translation. A term that is kept untranslated has none.
    pub targets: Vec<Vec<String>>,
}

impl Term {
    fn new(position: usize, constraint: &Constraint, split: impl Fn(&str) -> Vec<String>) -> Self {
        let targets = constraint.targets.iter().filter(|_| !constraint.is_kept).map(|target| split(target)).collect();
        Self { position, constraint: constraint.clone(), targets }
    }
}

/// A way to spell the word at a position of a sentence in the target's script.
pub struct Transliteration {
    pub position: usize,
    pub words: Vec<String>,
    pub log_prob: f32,
}

/// A word of a translation, and the positions of the source words that it comes from.
pub struct TargetWord<'a> {
    pub word: &'a str,
    pub origins: Vec<usize>,
    pub is_copy: bool,
}

pub fn is_protected(word: &str) -> bool {
    PROTECTED.contains(&bare(word).0)
}

/// Some words of a table, near enough as a text would have them.
pub fn plain_text<'a>(words: impl Iterator<Item = &'a str>) -> String {
    Spacing::Spaced.join(words.filter(|&word| !is_protected(word) && bare(word).0 != SPACE).map(bare)).0
}

/// A token of `text` as a phrase table has it.
fn table_word(text: &str, token: &Token, spans: &[Span]) -> String {
    let word = match token.protected.and_then(|number| spans[number].kind) {
        Some(Kind::Text) => PROTECTED[0],
        Some(Kind::Number) => PROTECTED[1],
        Some(Kind::Option) => PROTECTED[2],
        Some(Kind::Name) => PROTECTED[3],
        Some(_) => PROTECTED[4],
        None => Some(&text[token.range.clone()]).filter(|&word| word != " ").unwrap_or(SPACE),
    };
    let [before, after] = token.glue.map(|is_glued| is_glued.then_some(JOINER));
    before.into_iter().chain(word.chars()).chain(after).collect()
}

fn ranges(spans: &[Span]) -> Vec<Range<usize>> {
    spans.iter().map(|span| span.range.clone()).collect()
}

impl Source {
    /// Reads a single-spaced line of tokenized text. A term that is only a part of a word is split from it.
    pub fn tokenized(line: &str, terms: &[&Constraint]) -> Self {
        let mut source = Self::default();
        let mut done = 0;
        let split = |text: &str| words(text).map(str::to_owned).collect::<Vec<_>>();
        for term in terms {
            source.words.extend(split(&line[std::mem::replace(&mut done, term.range.end)..term.range.start]));
            source.terms.push(Term::new(source.words.len(), term, split));
            source.words.push(line[term.range.clone()].to_owned());
        }
        source.words.extend(split(&line[done..]));
        Self { texts: source.words.clone(), ..source }
    }
}

impl Orthography {
    /// Splits raw text into words, with each protected span and each of `terms` as one word.
    pub fn read(&self, text: &str, format: Format, terms: &[&Constraint]) -> Source {
        let marks = protection::banned_marks(text, format);
        let (text, emphases) = without_emphasis(&breakable(text));
        // A joiner in the text itself is protected, so that it is never taken for one of ours.
        let mut spans = protection::of_source(&text, format, |character| character != JOINER);
        protection::keep(&mut spans, &Vec::from_iter(terms.iter().map(|term| term.range.clone())), None);
        let mut tokens = self.spacings[0].split(&text, &ranges(&spans));
        tokens.retain(|token| &text[token.range.clone()] != " ");
        let words: Vec<String> = tokens.iter().map(|token| table_word(&text, token, &spans)).collect();
        let span_of = |position: usize| tokens[position].protected.map(|number| &spans[number]);
        let is_tag = |span: &Span| matches!(span.kind, Some(Kind::OpeningTag | Kind::ClosingTag));
        let guarded = |position| match span_of(position).filter(|span| !is_tag(span)) {
            Some(Span { range, .. }) => [
                !text[..range.start].ends_with(protection::extends_placeholder),
                !text[range.end..].starts_with(protection::extends_placeholder),
            ],
            None => [false; 2],
        };
        let position = |byte: usize| tokens.partition_point(|token| token.range.end <= byte);
        let cased: Vec<_> = words.iter().filter(|word| Initial::of(word) != Initial::Caseless).collect();
        let split = |target: &str| self.target_words(target);
        Source {
            terms: terms.iter().map(|term| Term::new(position(term.range.start), term, split)).collect(),
            texts: tokens.iter().map(|token| text[token.range.clone()].to_owned()).collect(),
            in_order: (0..tokens.len())
                .filter(|&at| span_of(at).is_some_and(|span| span.sequential || is_tag(span)))
                .collect(),
            guarded: (0..tokens.len()).map(guarded).collect(),
            banned: [protection::banned(format, spans.iter().map(|span| &text[span.range.clone()])), marks].concat(),
            initial: first_word(&words).map(|first| Initial::of(&words[first])).unwrap_or_default(),
            is_all_caps: cased.len() > 2 && cased.iter().all(|word| !word.contains(char::is_lowercase)),
            tag_pairs: emphases
                .into_iter()
                .map(|one| TagPair {
                    tags: one.tags,
                    pieces: position(one.range.start)..position(one.range.end),
                    text: text[one.range].to_owned(),
                })
                .collect(),
            avoided: Vec::new(),
            new_forms: OnceLock::new(),
            transliterations: OnceLock::new(),
            format,
            words,
        }
    }

    /// Splits target text that has no placeholders into a table's words.
    pub fn target_words(&self, text: &str) -> Vec<String> {
        self.spacings[1].split(text, &[]).iter().map(|token| table_word(text, token, &[])).collect()
    }

    /// A known translation's words, and the links between its protected spans and its source's.
    pub fn read_target(&self, source: &Source, text: &str) -> (Vec<String>, Vec<[u32; 2]>) {
        let mut unseen: Vec<usize> = (0..source.words.len()).filter(|&at| is_protected(&source.words[at])).collect();
        let texts = unseen.iter().map(|&at| &source.texts[at][..]).chain(text.matches(JOINER));
        let spans = protection::of_target(text, texts);
        let tokens = self.spacings[1].split(text, &ranges(&spans));
        let all = Vec::from_iter(tokens.iter().map(|token| table_word(text, token, &spans)));
        let mut words = Vec::new();
        let mut links = Vec::new();
        for (at, token) in tokens.iter().enumerate() {
            if self.typography.is_some() && Typography::is_optional_space(&all, at) {
                continue;
            }
            let same = unseen
                .iter()
                .position(|&at| token.protected.is_some() && source.texts[at] == text[token.range.clone()]);
            links.extend(same.map(|index| [unseen.remove(index) as u32, words.len() as u32]));
            words.push(all[at].clone());
        }
        (words, links)
    }

    /// Each word's text, and whether it is joined to the word before and after. `begins` is whether the first word
    /// begins the sentence.
    fn pieces(&self, source: &Source, outputs: &[TargetWord], begins: bool) -> Vec<Piece> {
        let is_kept = |output: &TargetWord| output.is_copy || is_protected(output.word);
        let first = outputs.iter().position(|output| output.word.contains(char::is_alphanumeric)).filter(|_| begins);
        let piece = |(index, output): (usize, &TargetWord<'_>)| {
            let (word, glue) = bare(output.word);
            let text = match word {
                _ if is_kept(output) => source.texts[output.origins[0]].clone(),
                SPACE => " ".into(),
                _ if source.is_all_caps => word.to_uppercase(),
                _ if Some(index) == first && self.capitals.follow(source.initial) => capitalized(word).into(),
                _ => word.into(),
            };
            (text, glue)
        };
        let mut pieces: Vec<Piece> = outputs.iter().enumerate().map(piece).collect();
        if let Some(typography) = self.typography {
            typography.apply(&Vec::from_iter(outputs.iter().map(|output| output.word)), &mut pieces);
        }
        pieces
    }

    /// A part of a translation, without its tags.
    pub fn fragment(&self, source: &Source, outputs: &[TargetWord], begins: bool) -> String {
        self.spacings[1].join(self.pieces(source, outputs, begins).iter().map(|(text, glue)| (&text[..], *glue))).0
    }

    /// Whether a space comes between two parts.
    pub fn is_spaced(&self, source: &Source, first: &[TargetWord], second: &[TargetWord]) -> bool {
        let edges = [&first[first.len().saturating_sub(1)..], &second[..second.len().min(1)]]
            .map(|edge| self.pieces(source, edge, false))
            .concat();
        let (text, _) = self.spacings[1].join(edges.iter().map(|(text, glue)| (&text[..], *glue)));
        edges.len() < 2
            || edges[1].0.len() > 1 && edges[1].0.starts_with(' ')
            || text.len() > edges[0].0.len() + edges[1].0.len()
    }

    /// The text of a whole translation, with its tags. A protected span in `outputs` must have the source's as its one
    /// origin.
    pub fn write(&self, source: &Source, outputs: &[TargetWord]) -> String {
        let mut pieces = self.pieces(source, outputs, true);
        for at in 1..pieces.len() {
            let guards =
                |at: usize, edge: usize| is_protected(outputs[at].word) && source.guarded[outputs[at].origins[0]][edge];
            if guards(at - 1, 1) && pieces[at].0.starts_with(protection::extends_placeholder)
                || guards(at, 0) && pieces[at - 1].0.ends_with(protection::extends_placeholder)
            {
                pieces[at - 1].1[1] = false;
                pieces[at].1[0] = false;
            }
        }
        if source.format.doubles_apostrophes() {
            // A memory in that format has them doubled already, as two words.
            let mut was_apostrophe = false;
            for ((text, _), output) in pieces.iter_mut().zip(outputs) {
                let is_apostrophe = text == "'" && !is_protected(output.word);
                if is_apostrophe {
                    *text = if was_apostrophe { "" } else { "''" }.into();
                }
                was_apostrophe = is_apostrophe;
            }
        }
        let (text, ends) = self.spacings[1].join(pieces.iter().map(|(text, glue)| (&text[..], *glue)));
        let share = |at: usize, enclosed: &Range<usize>| {
            let TargetWord { word, origins, .. } = &outputs[at];
            let inside = origins.iter().filter(|origin| enclosed.contains(origin)).count() as f32;
            if is_protected(word) { 10.0 * inside - 1.0 } else { inside / origins.len().max(1) as f32 }
        };
        TokenizedDraft { text, ends, is_protected: &|at| is_protected(outputs[at].word), share: &share }
            .enclosed(&source.tag_pairs)
    }
}
