//! Training a translation network.

use lichen_core::{Counts, FusionMethod};
use lichen_tensor::autodiff::{Segments, Tape, Var, Weights};
use rayon::prelude::*;

use super::fusion_layer::{Case, FusionLayer};
use super::{DecoderOutput, Dropout, Example, Output, TrainableModel};
use crate::training::{Hyperparameters, Task, batches};

/// Label smoothing: the share of each answer that is spread over the whole vocabulary.
const SMOOTHING: f32 = 0.1;
/// The share of sentences that are trained without the lexicon's bias, so that the network also works without it.
const UNBIASED: f32 = 0.2;
/// The share of the loss that is the softmax's alone, so that the network also works without its counts.
const UNMIXED: f32 = 0.5;

/// The [`Task`] of training a translation network.
pub struct Examples<'a> {
    trainable: &'a TrainableModel,
    /// The training set, in the order that it was counted.
    train: &'a [Example],
    dev: &'a [Example],
    counts: Option<&'a dyn Counts>,
    dropout: Dropout,
}

impl<'a> Examples<'a> {
    /// A task on `train` and `dev`. `counts` are those of `train`, for a model with a fusion layer.
    pub fn new(
        trainable: &'a TrainableModel,
        train: &'a [Example],
        dev: &'a [Example],
        counts: Option<&'a dyn Counts>,
        dropout: Dropout,
    ) -> Self {
        Self { trainable, train, dev, counts, dropout }
    }

    fn is_plain(&self) -> bool {
        self.counts.is_some_and(|counts| counts.is_plain())
    }

    /// The terms of the loss. Outside training, they add up to the cases' negative log-likelihood.
    pub(super) fn terms(&self, tape: &mut Tape, cases: &[Case]) -> Var {
        let TrainableModel { body, fusion_layer, .. } = self.trainable;
        let batch = cases.iter().map(|case| case.0).collect::<Vec<_>>();
        let DecoderOutput { vectors, attention } = body.forward(tape, &batch, self.dropout, self.counts.is_some());
        let Output { table, pieces, bias, scale } = body.output();
        let counts = self.counts.zip(attention);
        let (unbiased, unmixed) = if self.is_plain() { (0.0, 0.0) } else { (UNBIASED, UNMIXED) };
        let table =
            if pieces < tape[table].height() { tape.gather_rows(table, (0..pieces as u32).collect()) } else { table };
        let scaled = tape.scale(vectors, scale);
        let mut logits = tape.affine(scaled, table, bias);
        if let Some((counts, attention)) = counts.filter(|_| fusion_layer.methods.contains(&FusionMethod::Bias)) {
            let skips_bias: Vec<_> =
                cases.iter().map(|_| tape.random().is_some_and(|one| one.f32() < unbiased)).collect();
            logits = FusionLayer::bias(tape, logits, attention, cases, &skips_bias, counts);
        }
        let answers = batch.iter().flat_map(|one| &one.target).enumerate();
        let chosen = tape.take(logits, answers.map(|(row, piece)| row * pieces + piece.index()).collect(), 1);
        let totals = tape.log_sum_exp(logits, &Segments::uniform(tape[logits].height(), pieces));
        let nll = tape.subtract(totals, chosen);

        // Smoothing would flatten a softmax that has no loss of its own, until the mixture gave it no weight.
        let has_own_loss = unmixed > 0.0 || fusion_layer.alternatives().is_empty();
        let (smoothing, unmixed) =
            if tape.random().is_some() && has_own_loss { (SMOOTHING, unmixed) } else { (0.0, 0.0) };
        let mut terms = vec![(nll, 1.0 - smoothing)];
        if let Some((counts, attention)) = counts.filter(|_| !fusion_layer.alternatives().is_empty()) {
            terms[0].1 *= unmixed;
            let mixed = fusion_layer.mix(tape, vectors, attention, nll, cases, counts);
            terms.push((mixed, (smoothing - 1.0) * (1.0 - unmixed)));
        }
        if smoothing > 0.0 {
            let evenly = (0..pieces as u32).map(|row| (row, 1.0 / pieces as f32));
            let all = Segments::uniform(1, pieces);
            let mean_row = tape.embedding_bag(table, evenly.clone(), &all);
            let biases = bias.map(|bias| tape.flatten(&[bias]));
            let mean_bias = biases.map(|biases| tape.embedding_bag(biases, evenly, &all));
            terms.extend([(totals, smoothing), (tape.affine(scaled, mean_row, mean_bias), -smoothing)]);
        }
        let terms: Vec<Var> = terms.into_iter().map(|(term, share)| tape.scale(term, share)).collect();
        tape.flatten(&terms)
    }
}

impl Task for Examples<'_> {
    fn metric(&self) -> &'static str {
        "error %"
    }

    fn defaults(&self) -> Hyperparameters {
        Hyperparameters { rate: self.trainable.body.rate(), decay: 0.05, batch: 1200, epochs: 20 }
    }

    fn sizes(&self) -> Vec<usize> {
        self.train.iter().map(|one| one.source.len() + one.target.len()).collect()
    }

    fn loss(&self, tape: &mut Tape, examples: &[usize]) -> (Var, usize) {
        let cases: Vec<Case> = examples.iter().map(|&number| (&self.train[number], Some(number))).collect();
        (self.terms(tape, &cases), cases.iter().map(|case| case.0.target.len()).sum())
    }

    /// The percentage of pieces that a sample from the network alone would get wrong. Perplexity is ruled by the pieces
    /// that it has no chance at, and so rises long before the translations stop getting better. A network
    /// that cannot work without its counts is judged with them, by the geometric mean of its pieces' probabilities.
    fn validate(&self, weights: &Weights) -> Option<f64> {
        let judged = Self { counts: self.counts.filter(|_| self.is_plain()), ..*self };
        let error = |nll: f64| 1.0 - (-nll).exp();
        let total = |batch: &[Example]| {
            let mut tape = Tape::inference(weights);
            let terms = judged.terms(&mut tape, &batch.iter().map(|one| (one, None)).collect::<Vec<_>>());
            tape[terms].iter().map(|&term| if self.is_plain() { term.into() } else { error(term.into()) }).sum::<f64>()
        };
        let totals: Vec<f64> = batches(self.dev, 300, |one| one.target.len()).into_par_iter().map(total).collect();
        let pieces: usize = self.dev.iter().map(|one| one.target.len()).sum();
        let mean = (pieces > 0).then(|| totals.iter().sum::<f64>() / pieces as f64)?;
        Some(100.0 * if self.is_plain() { error(mean) } else { mean })
    }
}
