//! Texts as whole words, for what holds whichever model translates: reasons, and the words that corrections prefer.

use std::ops::Range;

use lichen_core::Language;
use lichen_core::text::{Format, Kind, Spacing, is_unspaced, protected_spans};
use lichen_symbolic::Recall;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Engine;
use crate::glossary::{Forms, folded};
use crate::memory::Entry;

#[derive(Clone)]
pub struct Word {
    pub range: Range<usize>,
    /// All of its forms have the same.
    pub key: u32,
    pub is_placeholder: bool,
}

/// Whether a key is that of a word with a meaning of its own, unlike "the", "%s" or "12".
pub fn is_content(key: u32) -> bool {
    key & 1 == 1
}

pub struct WordReader {
    forms: Forms,
    function_words: FxHashSet<String>,
}

impl WordReader {
    pub fn of(language: &Language) -> Self {
        let listed = stop_words::lookup(language.model_code()).unwrap_or_default();
        Self { forms: Forms::of(language), function_words: listed.iter().map(|word| folded(word)).collect() }
    }

    pub fn words(&self, text: &str) -> Vec<Word> {
        let word = |(range, is_placeholder): (Range<usize>, bool)| Word {
            key: self.key(&text[range.clone()], is_placeholder),
            range,
            is_placeholder,
        };
        spans(text).into_iter().map(word).collect()
    }

    pub fn is_function_word(&self, word: &str) -> bool {
        self.function_words.contains(&folded(word))
    }

    fn key(&self, word: &str, is_placeholder: bool) -> u32 {
        let letters = folded(&word.replace(MARKERS, ""));
        let shortest = if letters.contains(is_unspaced) { 2 } else { 3 };
        let is_content = !is_placeholder
            && letters.chars().filter(|letter| letter.is_alphabetic()).count() >= shortest
            && !self.function_words.contains(&letters);
        // `%2$s` is `%s` in another place.
        let stem = if word.starts_with('%') {
            letters.replace(|c: char| c == '$' || c.is_ascii_digit(), "")
        } else {
            self.forms.key(&letters)
        };
        crc32fast::hash(stem.as_bytes()) << 1 | u32::from(is_content)
    }
}

/// What may mark an accelerator within a word.
pub const MARKERS: [char; 3] = ['_', '&', '~'];

/// Words, numbers and placeholders, each with whether it is one of the last.
fn spans(text: &str) -> Vec<(Range<usize>, bool)> {
    let found = protected_spans(text, Format::default());
    let kept: Vec<_> = found.iter().map(|one| one.range.clone()).collect();
    let mut all: Vec<(Range<usize>, bool)> = Vec::new();
    for token in Spacing::Spaced.split(text, &kept) {
        let is_placeholder = token.kept.is_some_and(|number| found[number].kind != Kind::Name);
        let is_marker = |gap: &str| gap.len() == 1 && gap.starts_with(MARKERS);
        match all.last_mut() {
            _ if !is_placeholder && !text[token.range.clone()].contains(char::is_alphanumeric) => {}
            Some((last, false)) if !is_placeholder && is_marker(&text[last.end..token.range.start]) => {
                last.end = token.range.end
            }
            _ => all.push((token.range, is_placeholder)),
        }
    }
    all
}

impl Engine {
    pub(crate) fn recall(&self) -> &Recall {
        self.memory.recall(|entries| {
            let mut known: [FxHashMap<&str, u32>; 2] = Default::default();
            let mut all = Vec::with_capacity(entries.len());
            for Entry { source, target, .. } in entries {
                all.push([0, 1].map(|side| {
                    let text = [source, target][side];
                    let key = |(range, is_placeholder): (Range<usize>, bool)| {
                        *known[side]
                            .entry(&text[range])
                            .or_insert_with_key(|word| self.readers[side].key(word, is_placeholder))
                    };
                    spans(text).into_iter().take(MOST_COMPARED).map(key).collect()
                }));
            }
            all
        })
    }
}

/// Texts are compared by no more than their first so many words.
pub const MOST_COMPARED: usize = 250;

#[test]
fn a_word_is_the_same_with_an_ending_a_capital_or_an_accelerator() {
    let (reader, text) = (WordReader::of(&"en".parse().unwrap()), "The _Files, a fi&le: %2$s filing %s 12");
    let words = reader.words(text);
    let texts: Vec<_> = words.iter().map(|word| &text[word.range.clone()]).collect();
    assert_eq!(texts, ["The", "_Files", "a", "fi&le", "%2$s", "filing", "%s", "12"]);
    assert_eq!((words[1].key, words[4].key), (words[3].key, words[6].key));
    let kinds: Vec<_> = words.iter().map(|word| is_content(word.key)).collect();
    assert_eq!(kinds, [false, true, false, true, false, true, false, false]);
}
