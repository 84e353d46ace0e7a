//! A system's frozen language model, with a small one of its recent pairs beside it.

use lichen_core::{Cursor, Scorer, State, Word, WordList};
use lichen_search::phrase::{Member, Tokens};
use lichen_symbolic::lm::NgramModel;
use rustc_hash::FxHashMap;

use super::LanguageModel;

/// The small model's share grows towards the first of these, and is half of that at so many words of text.
const MOST_SHARE: f32 = 0.5;
const HALFWAY: f32 = 2000.0;

const END: Word = Word(u32::MAX);
const UNKNOWN: Word = Word(u32::MAX - 1);

/// Its tokens are the system's words.
pub struct Blend {
    models: [LanguageModel; 2],
    share: f32,
    words: Vec<Word>,
}

impl Blend {
    /// `small` was counted from so many `tokens`.
    pub fn new(frozen: LanguageModel, small: NgramModel, tokens: usize, words: &WordList) -> Self {
        let mut own = vec![small.vocabulary.unknown; words.texts().len()];
        for text in small.vocabulary.texts() {
            words
                .find(text)
                .zip(small.vocabulary.inner(text))
                .into_iter()
                .for_each(|(word, token)| own[word.index()] = token);
        }
        let share = MOST_SHARE * tokens as f32 / (tokens as f32 + HALFWAY);
        let words = (0..own.len() as u32).map(Word).collect();
        Self { models: [frozen, LanguageModel { model: small.into(), tokens: own.into() }], share, words }
    }

    pub fn member(&self) -> Member<'_> {
        Member { scorer: self, tokens: Tokens::OfWords(&self.words, UNKNOWN) }
    }

    fn token(&self, side: usize, word: Word) -> Word {
        let LanguageModel { model, tokens } = &self.models[side];
        if word == END { model.end() } else { tokens.get(word.index()).copied().unwrap_or(model.vocabulary.unknown) }
    }
}

impl Scorer for Blend {
    type Source = [Word];
    type Token = Word;

    fn end(&self) -> Word {
        END
    }

    fn cursor(&self, _: usize) -> Box<dyn Cursor<[Word], Word> + '_> {
        let cursors = self.models.each_ref().map(|one| one.model.cursor(1));
        let (pairs, states) = Default::default();
        Box::new(BlendCursor { blend: self, cursors, pairs, states })
    }
}

struct BlendCursor<'a> {
    blend: &'a Blend,
    cursors: [Box<dyn Cursor<[Word], Word> + 'a>; 2],
    /// Prefixes that share a state in each model share one here, so that they recombine.
    pairs: Vec<[State; 2]>,
    states: FxHashMap<[State; 2], State>,
}

impl BlendCursor<'_> {
    fn state(&mut self, pair: [State; 2]) -> State {
        *self.states.entry(pair).or_insert_with(|| {
            self.pairs.push(pair);
            State(self.pairs.len() as u32 - 1)
        })
    }

    /// So small a model gives far too much to the words that it lacks.
    fn mixed(&self, word: Word, [frozen, small]: [f32; 2]) -> f32 {
        let share = self.blend.share;
        let is_known = self.blend.token(1, word) != self.blend.models[1].model.vocabulary.unknown;
        if is_known { ((1.0 - share) * frozen.exp() + share * small.exp()).ln() } else { frozen + (-share).ln_1p() }
    }
}

impl Cursor<[Word], Word> for BlendCursor<'_> {
    fn start(&mut self, sources: &[&[Word]]) -> Vec<State> {
        let [frozen, small] = self.cursors.each_mut().map(|cursor| cursor.start(sources));
        frozen.into_iter().zip(small).map(|pair| self.state(pair.into())).collect()
    }

    fn anywhere(&mut self) -> Option<State> {
        let pair = [self.cursors[0].anywhere()?, self.cursors[1].anywhere()?];
        Some(self.state(pair))
    }

    fn advance(&mut self, state: State, word: Word) -> State {
        self.extend(&[(state, word)])[0].1
    }

    fn predict(&mut self, _: &[State]) {}

    fn log_prob(&self, state: State, word: Word) -> f32 {
        self.mixed(
            word,
            [0, 1]
                .map(|side| self.cursors[side].log_prob(self.pairs[state.index()][side], self.blend.token(side, word))),
        )
    }

    fn extend(&mut self, steps: &[(State, Word)]) -> Vec<(f32, State)> {
        let [frozen, small] = [0, 1].map(|side| {
            let own =
                steps.iter().map(|&(state, word)| (self.pairs[state.index()][side], self.blend.token(side, word)));
            self.cursors[side].extend(&own.collect::<Vec<_>>())
        });
        (0..steps.len())
            .map(|at| (self.mixed(steps[at].1, [frozen[at].0, small[at].0]), self.state([frozen[at].1, small[at].1])))
            .collect()
    }

    fn best(&self, _: State) -> &[(Word, f32)] {
        &[]
    }

    fn retain(&mut self, live: &[State]) {
        for (side, cursor) in self.cursors.iter_mut().enumerate() {
            cursor.retain(&Vec::from_iter(live.iter().map(|state| self.pairs[state.index()][side])));
        }
        if live.is_empty() {
            (self.pairs, self.states) = Default::default();
        }
    }
}
