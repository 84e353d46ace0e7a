//! A model of recent text alone (Kuhn and De Mori, 1990). It is of use only in a mixture, as most words have
//! probability zero.

use std::cell::OnceCell;

use lichen_core::{Arena, Cursor, Scorer, State, Word, likeliest};
use rustc_hash::FxHashMap;

/// A cache language model. As a scorer, its source is the text before the sentence, ends included.
#[derive(Clone, Copy)]
pub struct Cache {
    /// The n-gram order. 1 counts every recent word, and 2 counts those after the last word, if it has come before.
    pub order: usize,
    /// The size of the vocabulary.
    pub words: usize,
    /// The word that ends a sentence.
    pub end: Word,
}

impl Cache {
    /// How many recent words the cache remembers.
    pub const WINDOW: usize = 1000;
}

impl Scorer for Cache {
    type Source = [Word];
    type Token = Word;

    fn end(&self) -> Word {
        self.end
    }

    fn cursor(&self, width: usize) -> Box<dyn Cursor<[Word], Word> + '_> {
        Box::new(CacheCursor { cache: self, width, nodes: Arena::default() })
    }
}

#[derive(Default)]
struct Node {
    recent: Vec<Word>,
    weights: FxHashMap<Word, f32>,
    total: f32,
    has_context: bool,
    best: OnceCell<Box<[(Word, f32)]>>,
}

struct CacheCursor<'a> {
    cache: &'a Cache,
    width: usize,
    nodes: Arena<Node>,
}

impl CacheCursor<'_> {
    fn add(&mut self, recent: Vec<Word>) -> State {
        let follows = |at: usize| at > 0 && Some(&recent[at - 1]) == recent.last();
        let has_context = self.cache.order > 1 && (0..recent.len()).any(follows);
        let mut weights = FxHashMap::default();
        let mut total = 0.0;
        for at in (0..recent.len()).filter(|&at| !has_context || follows(at)) {
            // A word counts half after 50 more have come.
            let weight = 50.0 / (50 + recent.len() - at) as f32;
            *weights.entry(recent[at]).or_default() += weight;
            total += weight;
        }
        let state = self.nodes.add(None);
        self.nodes[state] = Node { recent, weights, total, has_context, best: OnceCell::new() };
        state
    }
}

fn last(words: &[Word], count: usize) -> &[Word] {
    &words[words.len().saturating_sub(count)..]
}

impl Cursor<[Word], Word> for CacheCursor<'_> {
    fn start(&mut self, sources: &[&[Word]]) -> Vec<State> {
        sources.iter().map(|source| self.add(last(source, Cache::WINDOW).into())).collect()
    }

    fn advance(&mut self, state: State, word: Word) -> State {
        self.add([last(&self.nodes[state].recent, Cache::WINDOW - 1), &[word]].concat())
    }

    fn predict(&mut self, _: &[State]) {}

    fn log_prob(&self, state: State, word: Word) -> f32 {
        let Node { weights, total, .. } = &self.nodes[state];
        if weights.is_empty() {
            -(self.cache.words as f32).ln()
        } else {
            (weights.get(&word).unwrap_or(&0.0) / total).ln()
        }
    }

    fn best(&self, state: State) -> &[(Word, f32)] {
        let all = (0..self.cache.words as u32).map(|word| self.log_prob(state, Word(word)));
        self.nodes[state].best.get_or_init(|| likeliest(all, self.width))
    }

    fn describe(&self, state: State, features: &mut Vec<f32>) {
        let Node { weights, total, has_context, .. } = &self.nodes[state];
        let most = weights.values().copied().fold(0.0, f32::max);
        features.extend([f32::from(*has_context), total.ln_1p(), (weights.len() as f32).ln_1p(), most.ln_1p()]);
    }

    fn retain(&mut self, live: &[State]) {
        self.nodes.retain(live, |_| {});
    }
}

#[test]
fn caches_conform_and_expect_what_followed_before() {
    let source = [3, 4, 1, 3, 4, 2, 1].map(Word);
    let words = Vec::from_iter((0..6).map(Word));
    for order in [1, 2] {
        let cache = Cache { order, words: 6, end: Word(1) };
        let cases = [(&source[..], [3, 4, 1].map(Word).into()), (&[], vec![Word(5)])];
        lichen_core::conformance::check_scorer(&cache, &cases, &words);
        let mut cursor = cache.cursor(1);
        let state = cursor.start(&[&source[..4]])[0];
        assert_eq!(cursor.best(state)[0].0, Word(2 + order as u32));
    }
}
