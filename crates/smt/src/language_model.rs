//! A system's n-gram models, and the interpolation of its frozen model with a small one of its recent pairs.

use std::sync::Arc;

use lichen_core::{Cursor, Error, Result, Scorer, State, Word, WordList};
use lichen_mapped::Spool;
use lichen_search::phrase::{Member, Tokens};
use lichen_symbolic::lm::{NgramModel, Settings, Smoothing, Trainer};
use rustc_hash::FxHashMap;

/// The small model's weight grows towards this with its text, and is half of it at [`HALF_SHARE_TOKENS`].
const MAX_SHARE: f32 = 0.5;
const HALF_SHARE_TOKENS: f32 = 2000.0;

const END: Word = Word(u32::MAX);
const UNKNOWN: Word = Word(u32::MAX - 1);

/// An n-gram model, and the mapping from a system's words into its vocabulary.
#[derive(Clone)]
pub struct LanguageModel {
    pub model: Arc<NgramModel>,
    /// The model's token for each of the system's words. A word past the end is unknown to the model.
    pub tokens: Arc<[Word]>,
}

/// Estimates a Kneser-Ney model from lines of words, or returns `None` if there are no words.
pub fn language_model(lines: impl Iterator<Item = Result<String>>, order: usize) -> Result<Option<NgramModel>> {
    let failed = |cause| {
        Error::writing_temporary(&cause, format!("cannot make a language model: {cause}; check for room in TMPDIR"))
    };
    let settings =
        Settings { order, smoothing: Smoothing::KneserNey, prune: Vec::new(), quantize: None, memory: 240 << 20 };
    let mut trainer = Trainer::new(settings);
    let mut file = Spool::default();
    for line in lines {
        trainer.add(&line?).map_err(failed)?;
    }
    if trainer.is_empty() {
        return Ok(None);
    }
    trainer.finish(&mut file).map_err(failed)?;
    NgramModel::trusted(file.finish()).map(Some).map_err(Error::internal)
}

/// A linear interpolation of two n-gram models, whose tokens are the system's words.
pub struct InterpolatedModel {
    /// The frozen model, and then the small one.
    models: [LanguageModel; 2],
    /// The small model's weight.
    share: f32,
    words: Vec<Word>,
}

impl InterpolatedModel {
    /// Interpolates `frozen` with `small`, which was counted from a text of `tokens` words.
    pub fn new(frozen: LanguageModel, small: NgramModel, tokens: usize, words: &WordList) -> Self {
        let mut own = vec![small.vocabulary.unknown; words.texts().len()];
        for text in small.vocabulary.texts() {
            words
                .find(text)
                .zip(small.vocabulary.inner(text))
                .into_iter()
                .for_each(|(word, token)| own[word.index()] = token);
        }
        let share = MAX_SHARE * tokens as f32 / (tokens as f32 + HALF_SHARE_TOKENS);
        let words = (0..own.len() as u32).map(Word).collect();
        Self { models: [frozen, LanguageModel { model: small.into(), tokens: own.into() }], share, words }
    }

    pub fn member(&self) -> Member<'_> {
        Member { scorer: self, tokens: Tokens::OfWords(&self.words, UNKNOWN) }
    }

    fn token(&self, which: usize, word: Word) -> Word {
        let LanguageModel { model, tokens } = &self.models[which];
        if word == END { model.end() } else { tokens.get(word.index()).copied().unwrap_or(model.vocabulary.unknown) }
    }
}

impl Scorer for InterpolatedModel {
    type Source = [Word];
    type Token = Word;

    fn end(&self) -> Word {
        END
    }

    fn cursor(&self, _: usize) -> Box<dyn Cursor<[Word], Word> + '_> {
        let cursors = self.models.each_ref().map(|one| one.model.cursor(1));

        Box::new(InterpolatedCursor { interpolated: self, cursors, pairs: Vec::new(), states: FxHashMap::default() })
    }
}

struct InterpolatedCursor<'a> {
    interpolated: &'a InterpolatedModel,
    cursors: [Box<dyn Cursor<[Word], Word> + 'a>; 2],
    /// Prefixes that share a state in each model share one here, so that they recombine.
    pairs: Vec<[State; 2]>,
    states: FxHashMap<[State; 2], State>,
}

impl InterpolatedCursor<'_> {
    fn state(&mut self, pair: [State; 2]) -> State {
        *self.states.entry(pair).or_insert_with(|| {
            self.pairs.push(pair);
            State(self.pairs.len() as u32 - 1)
        })
    }

    /// Interpolates a word's two log probabilities. The small model adds nothing for a word that it lacks, to which it
    /// would give far too much.
    fn mixed(&self, word: Word, frozen: f32, small: f32) -> f32 {
        let share = self.interpolated.share;
        let is_known = self.interpolated.token(1, word) != self.interpolated.models[1].model.vocabulary.unknown;
        if is_known { ((1.0 - share) * frozen.exp() + share * small.exp()).ln() } else { frozen + (-share).ln_1p() }
    }
}

impl Cursor<[Word], Word> for InterpolatedCursor<'_> {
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
        let [frozen, small] = [0, 1].map(|which| {
            self.cursors[which].log_prob(self.pairs[state.index()][which], self.interpolated.token(which, word))
        });
        self.mixed(word, frozen, small)
    }

    fn extend(&mut self, steps: &[(State, Word)]) -> Vec<(f32, State)> {
        let [frozen, small] = [0, 1].map(|which| {
            let own = steps
                .iter()
                .map(|&(state, word)| (self.pairs[state.index()][which], self.interpolated.token(which, word)));
            self.cursors[which].extend(&own.collect::<Vec<_>>())
        });
        (0..steps.len())
            .map(|at| (self.mixed(steps[at].1, frozen[at].0, small[at].0), self.state([frozen[at].1, small[at].1])))
            .collect()
    }

    fn best(&self, _: State) -> &[(Word, f32)] {
        &[]
    }

    fn retain(&mut self, live: &[State]) {
        for (which, cursor) in self.cursors.iter_mut().enumerate() {
            cursor.retain(&Vec::from_iter(live.iter().map(|state| self.pairs[state.index()][which])));
        }
        if live.is_empty() {
            self.pairs.clear();
            self.states.clear();
        }
    }
}
