//! The weights of a mixture of language models: fixed, or predicted from the context (Neubig and Dyer, 2016).

use lichen_tensor::autodiff::{Nonlinearity, Segments, Tape, Tensor, Var, Weights};
use serde::{Deserialize, Serialize};

use crate::layers::{Builder, Dense, log_softmax_rows};
use crate::training::{Hyperparameters, Task};
use crate::{ModelFile, ModelFileError, log_softmax};

const KIND: &str = "mixer";
const HIDDEN: usize = 64;

#[derive(Serialize, Deserialize)]
struct Description {
    /// The fixed weights, which the network corrects.
    shares: Vec<f32>,
    /// Each feature's mean and standard deviation. There are none if the weights are fixed.
    scales: Vec<[f32; 2]>,
}

/// The interpolation weights of a mixture, with a network that adjusts them to the context.
pub struct Mixer {
    description: Description,
    layers: [Dense; 2],
    /// The network's parameters, which training replaces.
    pub weights: Weights,
}

/// What the members of a mixture make of a text.
#[derive(Default)]
pub struct Observations {
    /// Each word's log probability, `[words, members]`.
    pub log_probs: Vec<Vec<f32>>,
    /// The members' features of the context before each word, `[words, features]`.
    pub features: Vec<Vec<f32>>,
}

impl Mixer {
    /// Finds the fixed weights that fit best, by EM, and adds a network that does not yet change them.
    pub fn new(observations: &Observations, seed: u64) -> Self {
        let members = observations.log_probs[0].len();
        let count = observations.log_probs.len() as f32;
        let mut shares = vec![(members as f32).recip(); members];
        for _ in 0..100 {
            let mut totals = vec![1e-9; members];
            let logs = shares.iter().map(|share| share.ln()).collect::<Vec<_>>();
            for row in &observations.log_probs {
                let mut posterior: Vec<f32> = row.iter().zip(&logs).map(|(a, b)| a + b).collect();
                log_softmax(&mut posterior);
                totals.iter_mut().zip(posterior).for_each(|(total, one)| *total += f64::from(one.exp()));
            }
            shares = totals.into_iter().map(|total| total as f32 / count).collect();
        }
        let scale = |feature: usize| {
            let mean = observations.features.iter().map(|row| row[feature]).sum::<f32>() / count;
            [
                mean,
                (observations.features.iter().map(|row| (row[feature] - mean).powi(2)).sum::<f32>() / count).sqrt()
                    + 0.1,
            ]
        };
        Self::of(Description { shares, scales: (0..observations.features[0].len()).map(scale).collect() }, seed)
    }

    fn of(description: Description, seed: u64) -> Self {
        let mut builder = Builder::new(seed);
        let first = builder.dense("hidden", description.scales.len().max(1), HIDDEN);
        let last = builder.dense("output", HIDDEN, description.shares.len());
        builder.weights[last.weight].fill(0.0);
        Self { description, layers: [first, last], weights: builder.weights }
    }

    /// Reads a mixer that [`Self::to_file`] wrote.
    pub fn from_file(file: &ModelFile) -> Result<Self, ModelFileError> {
        let mut mixer = Self::of(file.description(KIND)?, 0);
        file.fill("", &mut mixer.weights).map(|()| mixer)
    }

    /// The fixed weights and the network, ready to be saved.
    pub fn to_file(&self) -> ModelFile {
        ModelFile::new(KIND, &self.description).with_weights("", &self.weights)
    }

    /// Each member's fixed weight, before the network adjusts it.
    pub fn shares(&self) -> &[f32] {
        &self.description.shares
    }

    /// Whether the weights ignore the context.
    pub fn is_fixed(&self) -> bool {
        self.description.scales.is_empty()
    }

    /// The members' log weights, `[rows, members]`, for each row of features.
    pub fn log_weights(&self, features: &[Vec<f32>]) -> Vec<Vec<f32>> {
        let mut tape = Tape::inference(&self.weights);
        let logits = self.logits(&mut tape, &features.iter().collect::<Vec<_>>());
        log_softmax_rows(&mut tape, logits).rows().map(Vec::from).collect()
    }

    fn logits(&self, tape: &mut Tape, features: &[&Vec<f32>]) -> Var {
        let Description { shares, scales } = &self.description;
        let fixed: Vec<f32> = shares.iter().map(|share| share.ln()).collect();
        let fixed = tape.constant(Tensor::new(&fixed.repeat(features.len()), shares.len()));
        if self.is_fixed() {
            return fixed;
        }
        let scaled = features
            .iter()
            .flat_map(|row| row.iter().zip(scales).map(|(feature, [mean, spread])| (feature - mean) / spread));
        let x = tape.constant(Tensor::new(&scaled.collect::<Vec<_>>(), scales.len()));
        let x = tape.dropout(x, 0.2);
        let x = self.layers[0].apply(tape, x);
        let x = tape.activate(x, Nonlinearity::Relu);
        let x = tape.dropout(x, 0.3);
        let x = self.layers[1].apply(tape, x);
        tape.add(x, fixed)
    }
}

/// The [`Task`] of training a mixer's network. The last tenth of the words is the validation set.
pub struct Examples<'a>(pub &'a Mixer, pub &'a Observations);

impl Examples<'_> {
    fn training_words(&self) -> usize {
        self.1.features.len() - self.1.features.len() / 10
    }
}

impl Task for Examples<'_> {
    fn metric(&self) -> &'static str {
        "perplexity"
    }

    fn defaults(&self) -> Hyperparameters {
        Hyperparameters { rate: 0.003, decay: 0.5, batch: 128, epochs: 8 }
    }

    fn sizes(&self) -> Vec<usize> {
        vec![1; self.training_words()]
    }

    fn loss(&self, tape: &mut Tape, words: &[usize]) -> (Var, usize) {
        let Self(mixer, observations) = self;
        let rows = Segments::uniform(words.len(), self.0.shares().len());
        let logits = mixer.logits(tape, &words.iter().map(|&word| &observations.features[word]).collect::<Vec<_>>());
        let log_probs: Vec<f32> =
            words.iter().flat_map(|&word| &observations.log_probs[word]).map(|one| one.max(-1e4)).collect();
        let log_probs = tape.constant(Tensor::new(&log_probs, mixer.shares().len()));
        let joint = tape.add(logits, log_probs);
        let [total, found] = [logits, joint].map(|x| tape.log_sum_exp(x, &rows));
        (tape.subtract(total, found), words.len())
    }

    fn validate(&self, weights: &Weights) -> Option<f64> {
        let mut tape = Tape::inference(weights);
        let words = Vec::from_iter(self.training_words()..self.1.features.len());
        let (terms, count) = (!words.is_empty()).then(|| self.loss(&mut tape, &words))?;
        Some((tape[terms].iter().map(|&term| f64::from(term)).sum::<f64>() / count as f64).exp())
    }
}

#[test]
fn fixed_weights_are_the_likeliest_and_features_improve_on_them() {
    // Only the first member can explain three words in four, and the features say which.
    let is_first = |word: usize| !word.is_multiple_of(4);
    let observations = Observations {
        log_probs: (0..800)
            .map(|word| if is_first(word) { vec![0.0, -50.0] } else { vec![f32::NEG_INFINITY, 0.0] })
            .collect(),
        features: (0..800).map(|word| vec![f32::from(is_first(word)); 8]).collect(),
    };
    let mut mixer = Mixer::new(&observations, 0);
    assert!((mixer.log_weights(&observations.features[..1])[0][0].exp() - 0.75).abs() < 1e-3);
    mixer.weights = crate::training::tests::train(&Examples(&mixer, &observations), &mixer.weights, 10);
    let weights = mixer.log_weights(&observations.features[..2]);
    assert!(weights[0][1].exp() > 0.95 && weights[1][0].exp() > 0.95, "{weights:?}");
}
