//! Texts as whole words, for whatever holds for every decoder: fuzzy matches, quality estimates and preferences.

use std::ops::Range;

use lichen_core::text::{Format, Kind, Spacing, is_unspaced, protected_spans};
use lichen_core::{Language, Notation, Profile};
use lichen_decoding::morphology::{folded, is_in_capitals, stem};
use rustc_hash::{FxHashMap, FxHashSet};

/// A word, a number or a placeholder of a text.
#[derive(Clone)]
pub struct Word {
    /// The word's bytes in its text.
    pub range: Range<usize>,
    /// A hash of the stem, which all forms of the word share. Its lowest bit is what [`is_content`] reads.
    pub key: u32,
    /// Whether the word is a protected span other than a name, such as `%s` or a tag.
    pub is_placeholder: bool,
}

/// Whether a key is that of a word with a meaning of its own, unlike "the", "%s" or "12".
pub fn is_content(key: u32) -> bool {
    key & 1 == 1
}

/// A word that a text cannot lose or exchange and still mean the same.
#[derive(Clone)]
pub struct Meaning {
    /// The word's bytes in its text. A negation that is an ending has those of its last letters.
    pub range: Range<usize>,
    /// The word's key, as a [`Word`] has it.
    pub key: u32,
    /// The word in lower case, with any abbreviation written out.
    pub text: String,
    /// Whether a preposition of direction comes before it, as "to" does in "text to image".
    pub follows_direction: bool,
}

/// A source and its translation, each with its words.
pub struct WordPair<'a> {
    /// The source and the translation.
    pub texts: [&'a str; 2],
    /// The words of the source, and of the translation.
    pub words: [Vec<Word>; 2],
}

/// A network that can score a known translation word by word, which is called forced decoding.
pub trait ForcedDecoder: Sync {
    /// The scores and the attention of each word of the translation, or `None` if the pair is too long.
    fn force_decode(&self, pair: &WordPair) -> Option<Vec<ForcedWord>>;

    /// The network's own log probability of each pair's translation given its source, or `None` if one is too long.
    fn log_probs(&self, pairs: &[[&str; 2]]) -> Option<Vec<f32>>;
}

/// What forced decoding gives for one word of a translation.
#[derive(Clone)]
pub struct ForcedWord {
    /// The word's log probability to the network alone.
    pub network_log_prob: f32,
    /// The word's log probability once the memory, if it guides the network, has had its say.
    pub guided_log_prob: f32,
    /// The share of the word's attention that each source word gets.
    pub attention: Vec<f32>,
}

impl ForcedWord {
    /// The index among the source's `words` of the content word that gets the most attention.
    pub fn source(&self, words: &[Word]) -> Option<usize> {
        (0..words.len())
            .filter(|&at| is_content(words[at].key))
            .max_by(|&a, &b| self.attention[a].total_cmp(&self.attention[b]))
    }
}

/// Cuts the texts of one language into words, and gives all the forms of a word one key.
pub struct WordReader {
    /// The language's profile.
    pub profile: &'static Profile,
    /// How the language writes numbers.
    pub notation: Notation,
    function_words: FxHashSet<String>,
}

impl WordReader {
    /// The reader for a language.
    pub fn of(language: &Language) -> Self {
        let listed = stop_words::lookup(language.model_code()).unwrap_or_default();
        Self {
            profile: language.profile(),
            notation: Notation::of(language),
            function_words: listed.iter().map(|word| folded(word)).collect(),
        }
    }

    /// The [keys](Self::keys) of each of many texts. Each distinct word is stemmed only once.
    pub(crate) fn keys_of_all<'a>(&self, texts: impl Iterator<Item = &'a str>) -> impl Iterator<Item = Vec<u32>> {
        let mut known = FxHashMap::default();
        texts.map(move |text| {
            let key = |(range, is_placeholder): (Range<usize>, bool)| {
                *known.entry(&text[range]).or_insert_with_key(|word| self.key(word, is_placeholder))
            };
            spans(text).into_iter().take(MAX_COMPARED_WORDS).map(key).collect()
        })
    }

    /// The words that carry a text's meaning, without its numbers and placeholders, which constraints see to.
    pub fn meanings(&self, text: &str) -> Vec<Meaning> {
        let Profile { directions, acronyms, negative_endings, negations, abbreviations, dispensable, .. } =
            self.profile;
        let words = spans(text).into_iter().filter(|(_, is_placeholder)| !is_placeholder);
        let meaning = |(range, _): (Range<usize>, bool)| {
            let written = &text[range.clone()];
            let follows_direction = directions.iter().any(|words| text[..range.start].ends_with(words));
            // "IT" and "US" are not "it" and "us", unless the whole sentence is in capitals.
            if acronyms.contains(written) && !(is_in_capitals(text) && text.trim().contains(' ')) {
                return Some(Meaning {
                    range,
                    key: self.key(written, false) ^ 2,
                    text: written.to_owned(),
                    follows_direction,
                });
            }
            // The "t" of "can't" is cut off at the apostrophe, so the text before it counts too.
            let is_negated = negative_endings.iter().any(|ending| text[..range.end].ends_with(ending));
            let word = folded(&negations.iter().find(|_| is_negated).unwrap_or(written).replace(MARKERS, ""));
            let word =
                abbreviations.get(&singular_of(self.profile, &word).unwrap_or(word.clone())).cloned().unwrap_or(word);
            let counts = word.contains(char::is_alphabetic) && !dispensable.contains(&word);
            counts.then(|| Meaning { range, key: self.key(&word, false), text: word, follows_direction })
        };
        words.filter_map(meaning).take(MAX_COMPARED_WORDS).collect()
    }

    /// All the words, numbers and placeholders of a text, in order.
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
        self.words(text).into_iter().take(MAX_COMPARED_WORDS).map(|word| word.key).collect()
    }

    /// The keys of all the words that a word could be a compound of, in a language that joins compounds.
    pub fn part_keys(&self, word: &str) -> Vec<u32> {
        let cuts = Vec::from_iter(word.char_indices().map(|(at, _)| at).chain([word.len()]));
        if !self.profile.joins_compounds || cuts.len() > LONGEST_COMPOUND {
            return Vec::new();
        }
        // What is left on either side is a word too, so "deaktivieren" is no compound of "aktivieren".
        let inner = cuts.get(SHORTEST_PART..cuts.len().saturating_sub(SHORTEST_PART)).unwrap_or_default();
        let parts = inner.iter().enumerate().flat_map(|(place, &cut)| {
            let middles = inner.iter().skip(place + SHORTEST_PART + 1).map(move |&end| &word[cut..end]);
            [&word[..cut], &word[cut..]].into_iter().chain(middles)
        });
        parts.map(|part| self.key(part, false)).filter(|&key| is_content(key)).collect()
    }

    /// Whether a word is on the language's list of stop words.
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
        let base = if word.starts_with('%') {
            letters.replace(|c: char| c == '$' || c.is_ascii_digit(), "")
        } else {
            stem(self.profile, &letters)
        };
        crc32fast::hash(base.as_bytes()) << 1 | u32::from(is_content)
    }
}

/// A word without its plural ending, if it has one.
pub fn singular_of(profile: &Profile, word: &str) -> Option<String> {
    profile.plural_endings.iter().find_map(|(plural, singular)| Some([word.strip_suffix(plural)?, singular].concat()))
}

/// The fewest letters in a part of a compound, and the most in one that is taken apart.
const SHORTEST_PART: usize = 3;
const LONGEST_COMPOUND: usize = 40;

/// What may mark an accelerator within a word.
pub const MARKERS: [char; 3] = ['_', '&', '~'];

/// Words, numbers and placeholders, each with whether it is one of the last.
fn spans(text: &str) -> Vec<(Range<usize>, bool)> {
    let found = protected_spans(text, Format::default());
    let kept: Vec<_> = found.iter().map(|one| one.range.clone()).collect();
    let mut all: Vec<(Range<usize>, bool)> = Vec::new();
    for token in Spacing::Spaced.split(text, &kept) {
        let is_placeholder = token.protected.is_some_and(|number| found[number].kind != Kind::Name);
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

/// Texts are compared by no more than this many of their first words.
pub const MAX_COMPARED_WORDS: usize = 250;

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
