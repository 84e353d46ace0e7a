//! Texts as whole words, for what holds whichever model translates: reasons, and the words that corrections prefer.

use std::ops::Range;

use lichen_core::Language;
use lichen_core::text::{Format, Kind, Spacing, is_unspaced, protected_spans};
use lichen_symbolic::Recall;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Engine;
use crate::glossary::{Forms, folded, is_in_capitals};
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

/// A word that a text cannot lose or exchange and still mean the same.
#[derive(Clone)]
pub struct Meaning {
    /// As a [`Word`] has it.
    pub key: u32,
    /// In lower case.
    pub text: String,
    /// Whether "to" comes before it. That word is dispensable before a verb, but gives two nouns a direction.
    pub follows_to: bool,
}

/// The articles, auxiliaries and weakest prepositions of some languages, which a rewording changes freely. A list of
/// function words would not do, since it also has "not", "all", "up" and "before". The lists are model-written.
const DISPENSABLE: [(&str, &str); 8] = [
    (
        "de",
        "am das dem den der des die einem einen einer eines eine es hat haben im ist sie sind vom von werden wird wurde wurden zum zur",
    ),
    (
        "en",
        "a an are aren be been being can could couldn did didn do does doesn don for had has hasn have haven is isn it its of please s that the these this those to was wasn were weren will won",
    ),
    ("es", "a al de del el es está están ha han la las los se son un una unas unos"),
    ("fr", "a au aux d de des du est été être il l la le les ont sont un une à"),
    ("it", "a al dei del della delle di gli i il l la le lo sono un una uno è"),
    ("nl", "de een het is te van werd worden wordt zijn"),
    ("pt", "a ao as da das de do dos foi o os são um uma é"),
    ("ro", "a al ale de este fost la o sunt un unei unui"),
];

/// The English acronyms that are spelled like everyday words.
const ACRONYMS: [&str; 5] = ["AM", "IT", "LED", "US", "WHO"];

/// The short forms that English software uses for a word, and for no other. The list is model-written.
const CLIPPINGS: [(&str, &str); 20] = [
    ("app", "application"),
    ("arg", "argument"),
    ("char", "character"),
    ("config", "configuration"),
    ("dest", "destination"),
    ("dir", "directory"),
    ("doc", "document"),
    ("env", "environment"),
    ("func", "function"),
    ("info", "information"),
    ("lib", "library"),
    ("max", "maximum"),
    ("msg", "message"),
    ("num", "number"),
    ("param", "parameter"),
    ("pref", "preference"),
    ("prev", "previous"),
    ("repo", "repository"),
    ("spec", "specification"),
    ("sync", "synchronize"),
];

/// Whether a word is "not" or "never" in one of the commoner languages. The list is model-written.
pub fn is_negation(word: &str) -> bool {
    const WORDS: &str = "not never no cannot nicht nie niemals pas jamais aucun aucune nu niciodată nunca não non mai niet \
                         nooit inte ikke aldrig не никогда";
    let word = folded(word);
    word.ends_with("n't") || word.starts_with("kein") || WORDS.split_whitespace().any(|listed| listed == word)
}

/// Whether a language gives every noun a capital.
pub fn capitalizes_nouns(language: &Language) -> bool {
    ["de", "lb"].contains(&language.code())
}

pub struct WordReader {
    forms: Forms,
    dispensable: FxHashSet<&'static str>,
    function_words: FxHashSet<String>,
}

impl WordReader {
    pub fn of(language: &Language) -> Self {
        let listed = stop_words::lookup(language.model_code()).unwrap_or_default();
        let dispensable = DISPENSABLE.iter().filter(|row| row.0 == language.code()).flat_map(|row| row.1.split(' '));
        Self {
            forms: Forms::of(language),
            dispensable: dispensable.collect(),
            function_words: listed.iter().map(|word| folded(word)).collect(),
        }
    }

    pub fn words(&self, text: &str) -> Vec<Word> {
        let word = |(range, is_placeholder): (Range<usize>, bool)| Word {
            key: self.key(&text[range.clone()], is_placeholder),
            range,
            is_placeholder,
        };
        spans(text).into_iter().map(word).collect()
    }

    /// The keys of the words by which a text is compared with others.
    pub fn keys(&self, text: &str) -> Vec<u32> {
        self.words(text).into_iter().take(MOST_COMPARED).map(|word| word.key).collect()
    }

    /// The words that carry a text's meaning, without its numbers and placeholders, which other checks see to.
    pub fn meanings(&self, text: &str) -> Vec<Meaning> {
        let words = spans(text).into_iter().filter(|(_, is_placeholder)| !is_placeholder);
        let meaning = |(range, _): (Range<usize>, bool)| {
            // The "t" of "can't" is cut off at the apostrophe.
            let is_negation = text[..range.end].ends_with("n't")
                || text[..range.end].ends_with("n’t")
                || text[range.clone()].eq_ignore_ascii_case("cannot");
            let written = &text[range.clone()];
            let follows_to = [" to ", " To ", " to the ", " to a "].iter().any(|to| text[..range.start].ends_with(to));
            // "IT" and "US" are not "it" and "us", unless the whole sentence is in capitals.
            if ACRONYMS.contains(&written) && !(is_in_capitals(text) && text.trim().contains(' ')) {
                return Some(Meaning { key: self.key(written, false) ^ 2, text: written.to_owned(), follows_to });
            }
            let text = if is_negation { "not".to_owned() } else { folded(&text[range].replace(MARKERS, "")) };
            let clipped = CLIPPINGS.iter().find(|(short, _)| text.strip_suffix('s').unwrap_or(&text) == *short);
            let text = clipped.map_or(text, |(_, whole)| (*whole).to_owned());
            let counts = text.contains(char::is_alphabetic) && !self.dispensable.contains(text.as_str());
            counts.then(|| Meaning { key: self.key(&text, false), text, follows_to })
        };
        words.filter_map(meaning).take(MOST_COMPARED).collect()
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
    let reader = WordReader::of(&"en".parse().unwrap());
    let text = "The _Files, a fi&le: %2$s filing %s 12";
    let words = reader.words(text);
    let texts: Vec<_> = words.iter().map(|word| &text[word.range.clone()]).collect();
    assert_eq!(texts, ["The", "_Files", "a", "fi&le", "%2$s", "filing", "%s", "12"]);
    assert_eq!((words[1].key, words[4].key), (words[3].key, words[6].key));
    let kinds: Vec<_> = words.iter().map(|word| is_content(word.key)).collect();
    assert_eq!(kinds, [false, true, false, true, false, true, false, false]);
}
