//! What the memory says of a source's words, by which any two translations of it can be compared.

use lichen_core::is_negation;
use lichen_memory::{MAX_COMPARED_WORDS, Memory, Word, is_content};
use lichen_quality::Overcopying;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::answer::length;

/// The Dice score at which a target word is fully accounted for by a source word.
const ACCOUNTED: f32 = 0.2;
/// The Dice score from which a word's usual translation is taken to be known.
const KNOWN: f32 = 0.35;

/// The names of what [`Evidence::measure`] gives. Each is a reason to doubt a translation.
pub const MEASURES: [&str; 9] = [
    "missing",
    "unaccounted",
    "untranslated",
    "new_bigrams",
    "too_short",
    "too_long",
    "overcopied",
    "negation",
    "punctuation",
];

/// A source, with the memory's evidence on each of its words.
pub struct Evidence<'a> {
    memory: &'a Memory,
    source: &'a str,
    words: Vec<SourceWord<'a>>,
    /// The similarity of the closest match.
    pub similarity: f32,
    /// The keys of the neighbouring words in the matches' translations, with 0 for the start and the end.
    bigrams: FxHashSet<[u32; 2]>,
    /// The length of a translation for each unit of its source's, among the matches.
    ratio: f32,
}

struct SourceWord<'a> {
    text: &'a str,
    key: u32,
    /// The Dice score with the word's likeliest translation.
    best: f32,
    dice: Box<dyn Fn(u32) -> f32 + 'a>,
}

impl<'a> Evidence<'a> {
    pub fn new(memory: &'a Memory, source: &'a str) -> Self {
        let mut distinct = FxHashMap::default();
        let all = memory.source_reader.words(source);
        for word in all.iter().take(MAX_COMPARED_WORDS).filter(|word| !word.is_placeholder) {
            distinct.entry(word.key).or_insert(&source[word.range.clone()]);
        }
        let word = |(key, text)| {
            let cooccurrence = memory.index().cooccurrence(key, usize::MAX);
            let best = cooccurrence.best_translation(|_| true).map_or(0.0, |(_, dice)| dice);
            SourceWord { text, key, best, dice: Box::new(move |target| cooccurrence.dice(target)) }
        };
        let matches = memory.index().matches(&memory.source_reader.keys(source));
        let entries = || matches.iter().map(|&(number, _)| memory.entry(number));
        let bigrams = entries().flat_map(|entry| bigrams(&memory.target_reader.keys(&entry.target))).collect();
        let source_lengths: usize = entries().map(|entry| length(&entry.source)).sum();
        let target_lengths: usize = entries().map(|entry| length(&entry.target)).sum();
        Self {
            memory,
            source,
            words: distinct.into_iter().map(word).collect(),
            similarity: matches.first().map_or(0.0, |closest| closest.1),
            bigrams,
            ratio: (target_lengths + 110) as f32 / (source_lengths + 100) as f32,
        }
    }

    /// The length that a translation is expected to have.
    pub fn expected_length(&self) -> f32 {
        self.ratio * length(self.source) as f32
    }

    /// How many of the source's content words have a known translation, and for how many of those a text has one.
    pub fn known_words(&self, translation: &str) -> (usize, usize) {
        let keys = self.memory.target_reader.keys(translation);
        let known = || self.words.iter().filter(|word| is_content(word.key) && word.best >= KNOWN);
        let is_found =
            |word: &&SourceWord| keys.iter().any(|&key| is_content(key) && (word.dice)(key) >= ACCOUNTED / 2.0);
        (known().count(), known().filter(is_found).count())
    }

    /// The [`MEASURES`] of a translation.
    pub fn measure(&self, translation: &str) -> [f32; MEASURES.len()] {
        let Self { memory, source, .. } = *self;
        let mut targets = memory.target_reader.words(translation);
        targets.truncate(MAX_COMPARED_WORDS);
        let spelled = |word: &Word| &translation[word.range.clone()];
        let original = |word: &Word| self.words.iter().find(|own| own.text.eq_ignore_ascii_case(spelled(word)));
        let frequency = |word: &Word| memory.index().target_frequency(word.key).map_or(0.0, |found| found[0] as f32);
        let content = || targets.iter().filter(|word| is_content(word.key));

        // One word that is lost or added changes the sense, so the worst of each counts, and not their sum.
        let missing =
            |word: &SourceWord| word.best - targets.iter().map(|one| (word.dice)(one.key)).fold(0.0, f32::max);
        let unaccounted = |word: &Word| {
            let support = self.words.iter().map(|own| (own.dice)(word.key)).fold(0.0, f32::max);
            (1.0 - support / ACCOUNTED).max(0.0) * frequency(word) / (frequency(word) + 1.0)
        };
        // A name, and a word that the team leaves as it is, are rightly copied.
        let is_untranslated = |word: &&Word| {
            let is_ordinary = spelled(word).chars().skip(1).all(char::is_lowercase) && spelled(word).len() > 2;
            is_ordinary && original(word).is_some_and(|own| (own.dice)(word.key) < ACCOUNTED)
        };
        let keys = Vec::from_iter(targets.iter().map(|word| word.key));
        let excess = ((length(translation) as f32 + 5.0) / (self.expected_length() + 5.0)).ln();
        let negates = |text: &str| text.split(|one: char| !one.is_alphabetic() && !"'’".contains(one)).any(is_negation);
        let has_negations = memory.target_reader.profile.negations.iter().next().is_some();
        let marks = |text: &str, marks: &str| text.chars().filter(|&one| marks.contains(one)).count();
        let differs = |own: &&str| marks(source, own) != marks(translation, own);
        [
            self.words.iter().map(missing).fold(0.0, f32::max),
            content().filter(|word| original(word).is_none()).map(unaccounted).fold(0.0, f32::max),
            targets.iter().filter(is_untranslated).count() as f32,
            bigrams(&keys).iter().filter(|both| !self.bigrams.contains(*both)).count() as f32
                / (keys.len() as f32 + 1.0).sqrt(),
            4.0 * (-excess).max(0.0),
            4.0 * excess.max(0.0),
            f32::from(Overcopying(memory).copied(source, translation).is_some()),
            f32::from(has_negations && negates(source) != negates(translation)),
            [".。…", ":：", "?？", "(（", ")）", ";；"].into_iter().filter(differs).count() as f32,
        ]
    }
}

fn bigrams(keys: &[u32]) -> Vec<[u32; 2]> {
    [0].iter().chain(keys).zip(keys.iter().chain(&[0])).map(|(&first, &second)| [first, second]).collect()
}
