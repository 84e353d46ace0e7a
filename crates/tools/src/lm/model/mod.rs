//! A language model of any kind.

pub(super) mod mixture;

use lichen_core::{Scorer, Vocabulary, Word, force_decode};
use lichen_neural::ModelFile;
use lichen_neural::lm::NeuralModel;
use lichen_symbolic::automaton::Automaton;
use lichen_symbolic::lm::{NgramModel, is_model};
use rayon::prelude::*;

use self::mixture::Mixture;
use crate::LoadError;

pub(super) const AUTOMATON: &str = "automaton";

/// Sentences that a thread takes in step.
const BATCH: usize = 192;

pub(super) type WordScorer = dyn Scorer<Source = [Word], Token = Word>;
pub(super) type WordCursor<'a> = dyn lichen_core::Cursor<[Word], Word> + 'a;

pub(super) enum Model {
    Ngram(NgramModel),
    Network(Box<NeuralModel>),
    Mixture(Box<Mixture>),
    Automaton(Automaton),
}

impl Model {
    /// Reads a model of whichever kind the bytes hold.
    pub fn from_bytes(bytes: impl Into<lichen_mapped::Array<u8>>) -> Result<Self, LoadError> {
        let bytes = bytes.into();
        if is_model(bytes.all()) {
            return Ok(Self::Ngram(NgramModel::new(bytes)?));
        }
        let file = ModelFile::read(bytes.all())?;
        Ok(match file.kind() {
            mixture::KIND => Self::Mixture(Mixture::from_file(&file)?.into()),
            AUTOMATON => Self::Automaton(file.description(AUTOMATON)?),
            _ => Self::Network(NeuralModel::from_file(&file)?.into()),
        })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        match self {
            Self::Ngram(model) => model.file().all().into(),
            Self::Network(model) => model.to_file().to_bytes(),
            Self::Mixture(model) => model.to_file().to_bytes(),
            Self::Automaton(model) => ModelFile::new(AUTOMATON, model).to_bytes(),
        }
    }

    pub fn vocabulary(&self) -> &Vocabulary {
        match self {
            Self::Ngram(model) => &model.vocabulary,
            Self::Network(model) => model.vocabulary(),
            Self::Mixture(model) => model.vocabulary(),
            Self::Automaton(model) => &model.vocabulary,
        }
    }

    pub fn scorer(&self) -> &WordScorer {
        match self {
            Self::Ngram(model) => model,
            Self::Network(model) => &**model,
            Self::Mixture(model) => &**model,
            Self::Automaton(model) => model,
        }
    }
}

/// Maps each word of `text` from `first` on, given the state before it. Those words are whole sentences, and each has
/// all before it as its source.
pub(super) fn map_words<T: Send>(
    scorer: &WordScorer,
    text: &[Word],
    first: usize,
    map: impl Fn(&WordCursor, lichen_core::State, Word) -> T + Sync,
) -> Vec<T> {
    let mut done = first;
    let end = scorer.end();
    let case = |words| {
        let words: &[Word] = words;
        done += words.len();
        (&text[..done - words.len()], words)
    };
    let cases: Vec<_> = text[first..].split_inclusive(|&word| word == end).map(case).collect();
    let size = cases.len().div_ceil(rayon::current_num_threads()).clamp(1, BATCH);
    let batch = |cases: &[(&[Word], &[Word])]| {
        let mut found: Vec<Vec<T>> = cases.iter().map(|_| Vec::new()).collect();
        force_decode(&mut *scorer.cursor(1), cases, |cursor, state, case, at| {
            found[case].push(map(cursor, state, cases[case].1[at]))
        });
        found.into_iter().flatten()
    };
    cases.par_chunks(size).flat_map_iter(batch).collect()
}
