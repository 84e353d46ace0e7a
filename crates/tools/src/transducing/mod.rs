//! Transducers as tools by themselves.

mod alphabets;
mod evaluation;
mod exchange;
mod mixing;
mod train;

use std::path::Path;

use lichen_core::{Error, Reporter, Result, Trellis, Word};
use lichen_formats::fst;
use lichen_neural::ModelFile;
use lichen_neural::arc_scorer::{ArcScorer, Shape};
use lichen_search::trellis;
use lichen_search::trellis::Member;
pub use lichen_symbolic::transducer::LONGEST;
use lichen_symbolic::transducer::{General, Joint, NO_CELL, Unrolled};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use self::alphabets::TooLong;
use self::alphabets::{Alphabets, Input};
pub use self::evaluation::Evaluation;
pub use self::exchange::import;
pub use self::train::{Settings, train};
use crate::LoadError;
use crate::lm::LanguageModel;
use crate::training::open_model;

const KIND: &str = "transducer";
const MACHINE: &str = "machine";

/// A weighted finite-state transducer from strings to strings, with any network and language models that rescore it.
pub struct Transducer {
    alphabets: Alphabets,
    machine: Machine,
    /// The network that scores arcs, with the weights of the n-grams' scores and of its own.
    network: Option<(ArcScorer, [f32; 2])>,
    /// The language models, each with its word for every output symbol, and its weight.
    scorers: Vec<(LanguageModel, Vec<Word>, f32)>,
}

#[derive(Serialize, Deserialize)]
enum Machine {
    Joint(Joint),
    Imported(General),
}

#[derive(Serialize, Deserialize)]
struct Description {
    alphabets: Alphabets,
    network: Option<(Shape, [f32; 2])>,
}

/// The settings of the search for an input's outputs.
#[derive(Clone, Copy)]
pub struct Search {
    /// The most outputs to return.
    pub count: usize,
    /// The beam size, which matters only with language models.
    pub beam: usize,
    /// Whether to compute each output's probability.
    pub with_probabilities: bool,
}

impl Search {
    /// The default beam size.
    pub const BEAM: usize = 100;

    /// A search for the `count` best outputs, with the default beam and no probabilities.
    pub fn for_best(count: usize) -> Self {
        Self { count, beam: Self::BEAM, with_probabilities: false }
    }
}

/// What a transducer makes of one input.
#[derive(Default)]
pub struct Transduction {
    /// The outputs, best first. A blank input has none, and nor has one that an imported transducer rejects.
    pub outputs: Vec<Output>,
    /// The input's symbols that the model lacks.
    pub unknown: Vec<String>,
}

/// One output string with its scores.
pub struct Output {
    /// The output symbols, joined.
    pub text: String,
    /// The log weight of the output's best path, with the language models' part.
    pub score: f32,
    /// The output's probability given the input, summed over its paths, if it was asked for. The language models have
    /// no part in it.
    pub probability: Option<f64>,
}

impl Transducer {
    fn new(alphabets: Alphabets, machine: Machine) -> Self {
        Self { alphabets, machine, network: None, scorers: Vec::new() }
    }

    /// Reads a transducer that was trained or imported.
    pub fn open(path: &Path) -> Result<Self> {
        open_model(path, Self::from_file)
    }

    /// Reads a transducer that [`Self::to_file`] wrote.
    pub fn from_file(file: &ModelFile) -> std::result::Result<Self, LoadError> {
        let Description { alphabets, network } = file.description(KIND)?;
        let machine = postcard::from_bytes(file.bytes(MACHINE)?)?;
        let network =
            network.map(|(shape, factors)| ArcScorer::from_file(shape, file).map(|arc_scorer| (arc_scorer, factors)));
        Ok(Self { network: network.transpose()?, ..Self::new(alphabets, machine) })
    }

    /// The transducer with its network, ready to be saved. Its language models are left out.
    pub fn to_file(&self) -> ModelFile {
        let network = self.network.as_ref().map(|(arc_scorer, factors)| (arc_scorer.shape, *factors));
        let file = ModelFile::new(KIND, &Description { alphabets: self.alphabets.clone(), network })
            .with_bytes(MACHINE, postcard::to_stdvec(&self.machine).expect("plain data"));
        self.network.iter().fold(file, |file, (arc_scorer, _)| file.with_weights("", &arc_scorer.weights))
    }

    /// Adds a language model of the output's symbols to the search. `weight` is not below zero.
    pub fn add_scorer(&mut self, path: &Path, weight: f32, reporter: &Reporter) -> Result<()> {
        let model = LanguageModel::open(path, reporter)?;
        let vocabulary = model.scorer().1;
        let symbols = self.alphabets.symbols[1].texts();
        let tokens: Vec<Word> = symbols.iter().map(|symbol| vocabulary.id(&symbol.replace(' ', fst::SPACE))).collect();
        if 2 * tokens.iter().filter(|&&token| token == vocabulary.unknown).count() > tokens.len() {
            let remedy = "train it on outputs with a space between their symbols";
            return Err(Error::in_file(
                path,
                format_args!("it lacks most of the transducer's output symbols; {remedy}"),
            ));
        }
        self.scorers.push((model, tokens, weight));
        Ok(())
    }

    /// Finds each input's best outputs, in parallel. An error comes with the index of the input that is too long.
    pub fn transduce(
        &self,
        texts: &[impl AsRef<str> + Sync],
        search: Search,
    ) -> std::result::Result<Vec<Transduction>, (usize, TooLong)> {
        let read = |(at, text): (usize, &str)| self.alphabets.read(text).map_err(|problem| (at, problem));
        let inputs =
            texts.iter().map(AsRef::as_ref).enumerate().map(read).collect::<std::result::Result<Vec<_>, _>>()?;
        Ok(inputs.into_par_iter().map(|input| self.search(input, search)).collect())
    }

    fn search(&self, input: Input, Search { count, beam, with_probabilities }: Search) -> Transduction {
        if input.symbols.is_empty() {
            return Transduction::default();
        }
        let members = self.scorers.iter().map(|(model, tokens, weight)| {
            let (scorer, vocabulary) = model.scorer();
            Member { scorer, source: &[], tokens, unknown: vocabulary.unknown, weight: *weight }
        });
        let paths = self.trellis(&input);
        let total = with_probabilities.then(|| trellis::log_sum(&paths, None));
        let output = |trellis::Path { output, score, .. }| Output {
            text: self.alphabets.write(&input, &output),
            score,
            probability: total.map(|total| (trellis::log_sum(&paths, Some(&output)) - total).exp()),
        };
        let outputs = trellis::best(&paths, &Vec::from_iter(members), count, beam).into_iter().map(output).collect();
        Transduction { outputs, unknown: input.unknown }
    }

    fn trellis(&self, input: &Input) -> Trellis {
        let joint = match &self.machine {
            Machine::Joint(joint) => joint,
            Machine::Imported(general) => return general.unroll(&input.symbols),
        };
        let mut unrolled = joint.unroll(&input.symbols, &input.copies);
        if let Some((arc_scorer, factors)) = &self.network {
            let added = network_scores(arc_scorer, input, &unrolled);
            mix(&mut unrolled.trellis, &added, *factors);
        }
        unrolled.trellis
    }
}

/// The network's log probability for each edge of the trellis.
fn network_scores(arc_scorer: &ArcScorer, input: &Input, Unrolled { places, cells, .. }: &Unrolled) -> Vec<f32> {
    let table = arc_scorer.score_arcs(&input.symbols, places.iter().map(|place| [&place.before[..], &place.units]));
    cells.iter().map(|&cell| if cell == NO_CELL { 0.0 } else { table[cell as usize] }).collect()
}

fn mix(trellis: &mut Trellis, added: &[f32], factors: [f32; 2]) {
    trellis
        .edges
        .iter_mut()
        .zip(added)
        .for_each(|(edge, added)| edge.score = factors[0] * edge.score + factors[1] * added);
}
