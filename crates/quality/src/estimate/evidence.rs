//! What the memory says of a translation's words.

use std::ops::Range;

use lichen_decoding::Constraint;
use lichen_memory::{MAX_COMPARED_WORDS, Memory, Word, WordPair, is_content};
use lichen_symbolic::Cooccurrence;
use rustc_hash::{FxHashMap, FxHashSet};

/// A word's counterpart is sought within this many words of its own place in the text, which keeps the work linear.
const REACH: usize = 60;

/// Two words with a lower Dice score come together by chance.
pub const MIN_DICE: f32 = 0.1;

/// The words of a source and its translation, with their fuzzy matches and co-occurrences. Side 0 is the source.
pub struct Evidence<'a> {
    pub texts: [&'a str; 2],
    pub words: [Vec<Word>; 2],
    /// The numbers of the fuzzy matches and their similarities, closest first.
    pub matches: Vec<(usize, f32)>,
    cooccurrences: FxHashMap<u32, Cooccurrence<'a>>,
    /// For each gap before, between and after the target words, whether a match has the same two neighbours.
    pub bigrams: Vec<bool>,
}

impl<'a> Evidence<'a> {
    pub fn new(memory: &'a Memory, source: &'a str, target: &'a str) -> Self {
        let index = memory.index();
        let WordPair { texts, words } = memory.words(source, target);
        let keys = Vec::from_iter(words[0].iter().map(|word| word.key));
        let mut cooccurrences = FxHashMap::default();
        keys.iter()
            .for_each(|&key| _ = cooccurrences.entry(key).or_insert_with(|| index.cooccurrence(key, usize::MAX)));
        let matches = index.matches(&keys[..keys.len().min(MAX_COMPARED_WORDS)]);
        let translations = matches.iter().map(|found| memory.target_reader.words(&memory.entry(found.0).target));
        let runs: FxHashSet<_> = translations.flat_map(|words| Vec::from_iter(neighbours(&words))).collect();
        let bigrams = neighbours(&words[1]).map(|both| runs.contains(&both)).collect();
        Self { texts, words, matches, cooccurrences, bigrams }
    }

    pub fn text(&self, side: usize, at: usize) -> &'a str {
        &self.texts[side][self.words[side][at].range.clone()]
    }

    pub fn similarity(&self) -> f32 {
        self.matches.first().map_or(0.0, |closest| closest.1)
    }

    /// The places on the other side that a word could go with.
    pub fn near(&self, side: usize, at: usize) -> Range<usize> {
        let others = self.words[1 - side].len();
        let middle = at * others / self.words[side].len();
        middle.saturating_sub(REACH)..others.min(middle + REACH)
    }

    pub fn cooccurrence(&self, source: usize) -> &Cooccurrence<'a> {
        &self.cooccurrences[&self.words[0][source].key]
    }

    /// Whether a source word and a target word are the same text or the same placeholder.
    pub fn is_same(&self, source: usize, target: usize) -> bool {
        self.words[0][source].key == self.words[1][target].key && self.words[0][source].is_placeholder
            || self.text(0, source) == self.text(1, target)
    }

    pub fn is_copied(&self, target: usize) -> bool {
        self.near(1, target).any(|source| self.is_same(source, target))
    }

    /// If a target word is a part of one of these terms, which are in order, the places of that term's source words.
    pub fn term_words(&self, terms: &[Constraint], target: usize) -> Vec<usize> {
        let term_of = |source: usize| {
            let start = self.words[0][source].range.start;
            terms
                .get(terms.partition_point(|term| term.range.end <= start))
                .filter(|term| term.range.start < self.words[0][source].range.end)
        };
        self.near(1, target)
            .filter(|&source| term_of(source).is_some_and(|term| term.has_word(self.text(1, target))))
            .collect()
    }

    pub fn dice(&self, source: usize, target: usize) -> f32 {
        self.cooccurrence(source).dice(self.words[1][target].key)
    }

    /// A target word's highest Dice score with any source word near it.
    pub fn support(&self, target: usize) -> f32 {
        self.near(1, target).map(|source| self.dice(source, target)).fold(0.0, f32::max)
    }

    /// How often the memory gives a source word the content word that it most likely has here.
    pub fn expectedness(&self, source: usize) -> f32 {
        let targets = self.near(0, source).filter(|&target| is_content(self.words[1][target].key));
        let best = targets.max_by(|&a, &b| self.dice(source, a).total_cmp(&self.dice(source, b)));
        let cooccurrence = self.cooccurrence(source);
        let frequency = cooccurrence.pairs.len() as f32;
        best.map_or(0.0, |best| cooccurrence.share(self.words[1][best].key) * frequency / (frequency + 1.0))
    }
}

/// The keys of each bigram of some words, with `None` for the start and the end.
fn neighbours(words: &[Word]) -> impl Iterator<Item = [Option<u32>; 2]> {
    let keys = || words.iter().map(|word| Some(word.key));
    [None].into_iter().chain(keys()).zip(keys().chain([None])).map(Into::into)
}
