//! A neural aligner with its vocabulary.

use std::time::Instant;

use lichen_core::{Error, Reporter, Result, Unit, WordList};
use lichen_neural::aligner::{Aligner, Examples, Kind, Pair};
use lichen_neural::training::{Arithmetic, Plan, Run};
use lichen_neural::{ModelFile, ModelFileError};
use lichen_symbolic::align::{Corpus, Links, Posteriors, Symmetrization, stem};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub(super) const KIND: &str = "aligner";

/// The letters in a word's stem. A word is read by its lower case and by its stem.
const STEM: usize = 4;
/// The most words on a side of a training pair. A longer pair is aligned, but not learned from.
const MAX_TRAINING_LENGTH: usize = 100;
/// About the most tokens to train on, counting each epoch's.
const TOKENS: usize = 16_000_000;

#[derive(Serialize, Deserialize)]
struct Description {
    kind: Kind,
    keys: WordList,
}

pub struct NeuralAligner {
    description: Description,
    network: Aligner,
}

fn keys(word: &str) -> [String; 2] {
    [format!("={}", word.to_lowercase()), format!("<{}", stem(word, STEM))]
}

impl Description {
    fn ids(&self, corpus: &Corpus) -> Vec<[Option<u32>; 2]> {
        corpus.words.texts().iter().map(|word| keys(word).map(|key| self.keys.find(&key).map(|id| id.0))).collect()
    }
}

fn pair(corpus: &Corpus, ids: &[[Option<u32>; 2]], number: usize, links: Links) -> Pair {
    Pair { sides: corpus.pair(number).map(|side| side.iter().map(|&word| ids[word as usize]).collect()), links }
}

impl NeuralAligner {
    /// Trains a network. `links` has each pair's links, for a kind that learns from them.
    pub(super) fn train(
        corpus: &Corpus,
        kind: Kind,
        links: impl Iterator<Item = Links>,
        seed: u64,
        reporter: &Reporter,
    ) -> Result<Self> {
        let mut description = Description { kind, keys: WordList::default() };
        corpus.words.texts().iter().flat_map(|word| keys(word)).for_each(|key| _ = description.keys.add(&key));
        let ids = description.ids(corpus);
        let mut pairs: Vec<_> =
            (0..corpus.pairs()).zip(links).map(|(number, links)| pair(corpus, &ids, number, links)).collect();
        pairs.retain(|pair| pair.sides.iter().all(|side| (1..=MAX_TRAINING_LENGTH).contains(&side.len())));
        let mut network = Aligner::new(kind, description.keys.texts().len(), seed);
        if !pairs.is_empty() {
            let tokens: usize = pairs.iter().flat_map(|pair| &pair.sides).map(Vec::len).sum();
            let epochs = Some((TOKENS / tokens).clamp(1, 30));
            let batch = Some((tokens / 20).clamp(100, 2000));
            let plan = Plan { epochs, batch, arithmetic: Arithmetic::fastest(), ..Plan::with_seed(seed) };
            let examples = Examples { aligner: &network, pairs: &pairs };
            let task = reporter.task_in(Unit::Share, "Training the network", 1000);
            let run = Run::new(&examples, network.weights.clone(), plan, Instant::now());
            let weights = run.train_with_progress(|progress| task.set((1000.0 * progress) as u64));
            network.weights = weights
                .map_err(|_| Error::Training { message: "the aligner's loss became NaN; try another --seed".into() })?;
        }
        Ok(Self { description, network })
    }

    pub(super) fn to_file(&self) -> ModelFile {
        ModelFile::new(KIND, &self.description).with_weights("", &self.network.weights)
    }

    pub(super) fn from_file(file: &ModelFile) -> std::result::Result<Self, ModelFileError> {
        let description: Description = file.description(KIND)?;
        let mut network = Aligner::new(description.kind, description.keys.texts().len(), 0);
        file.fill("", &mut network.weights).map(|()| Self { description, network })
    }

    pub(super) fn align<'a>(&'a self, corpus: &'a Corpus, way: Symmetrization) -> impl Iterator<Item = Links> + 'a {
        const BLOCK: usize = 4096;
        let ids = self.description.ids(corpus);
        (0..corpus.pairs()).step_by(BLOCK).flat_map(move |first| {
            let pairs: Vec<_> = (first..corpus.pairs().min(first + BLOCK))
                .map(|number| pair(corpus, &ids, number, Links::new()))
                .collect();
            pairs.par_chunks(32).flat_map_iter(|pairs| self.links(pairs, way)).collect::<Vec<_>>()
        })
    }

    fn links(&self, pairs: &[Pair], way: Symmetrization) -> Vec<Links> {
        let is_whole = |pair: &&Pair| pair.sides.iter().all(|side| !side.is_empty());
        let whole: Vec<_> = pairs.iter().filter(is_whole).collect();
        let mut found = (if whole.is_empty() { Vec::new() } else { self.network.posteriors(&whole) }).into_iter();
        let grid = |mut rows: Vec<Vec<f32>>| Posteriors {
            nulls: rows.iter_mut().filter_map(Vec::pop).collect(),
            grid: rows.concat(),
        };
        let links = |pair| {
            is_whole(&pair)
                .then(|| found.next())
                .flatten()
                .map(|[reverse, forward]| way.links(&[forward, reverse].map(grid)))
        };
        pairs.iter().map(links).map(Option::unwrap_or_default).collect()
    }
}
