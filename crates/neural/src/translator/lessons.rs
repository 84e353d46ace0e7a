//! Training a translation network.

use lichen_core::{Counts, Way};
use lichen_tensor::autodiff::{Segments, Tape, Var, Weights};
use rayon::prelude::*;

use super::fusion_layer::{Case, FusionLayer};
use super::{Dropout, Example, Output, Reading, TrainableModel};
use crate::training::{Habits, Task, batches};

/// The share of each answer that is spread over the whole vocabulary.
const SMOOTHING: f32 = 0.1;
/// So that the network also works without its counts: the share of sentences that have no bias, and of the loss that
/// is the softmax's alone.
const UNBIASED: f32 = 0.2;
const UNMIXED: f32 = 0.5;

pub struct Examples<'a> {
    trainable: &'a TrainableModel,
    /// In the order that they were counted.
    train: &'a [Example],
    dev: &'a [Example],
    counts: Option<&'a dyn Counts>,
    dropout: Dropout,
}

impl<'a> Examples<'a> {
    pub fn new(
        trainable: &'a TrainableModel,
        [train, dev]: [&'a [Example]; 2],
        counts: Option<&'a dyn Counts>,
        dropout: Dropout,
    ) -> Self {
        Self { trainable, train, dev, counts, dropout }
    }

    /// Outside training, the terms add up to minus the cases' log probability.
    pub(super) fn terms(&self, tape: &mut Tape, cases: &[Case]) -> Var {
        let TrainableModel { body, fusion_layer, .. } = self.trainable;
        let batch = cases.iter().map(|case| case.0).collect::<Vec<_>>();
        let Reading { vectors, attention } = body.read(tape, &batch, self.dropout, self.counts.is_some());
        let Output { table, pieces, bias, scale } = body.output();
        let counts = self.counts.zip(attention);
        let table = if pieces < tape[table].height() { tape.rows(table, (0..pieces as u32).collect()) } else { table };
        let scaled = tape.times(vectors, scale);
        let mut logits = tape.affine(scaled, table, bias);
        if let Some((counts, attention)) = counts.filter(|_| fusion_layer.ways.contains(&Way::Bias)) {
            let spared: Vec<_> = cases.iter().map(|_| tape.random().is_some_and(|one| one.f32() < UNBIASED)).collect();
            logits = FusionLayer::bias(tape, [logits, attention], cases, &spared, counts);
        }
        let answers = batch.iter().flat_map(|one| &one.target).enumerate();
        let chosen = tape.cells(logits, answers.map(|(row, piece)| row * pieces + piece.index()).collect(), 1);
        let totals = tape.log_sum_exp(logits, &Segments::even(tape[logits].height(), pieces));
        let surprises = tape.subtract(totals, chosen);

        let (smoothing, unmixed) = if tape.random().is_some() { (SMOOTHING, UNMIXED) } else { (0.0, 0.0) };
        let mut terms = vec![(surprises, 1.0 - smoothing)];
        if let Some((counts, attention)) = counts.filter(|_| !fusion_layer.alternatives().is_empty()) {
            terms[0].1 *= unmixed;
            let mixed = fusion_layer.mix(tape, [vectors, attention, surprises], cases, counts);
            terms.push((mixed, (smoothing - 1.0) * (1.0 - unmixed)));
        }
        if smoothing > 0.0 {
            let evenly = (0..pieces as u32).map(|row| (row, 1.0 / pieces as f32));
            let all = Segments::even(1, pieces);
            let mean_row = tape.bags(table, evenly.clone(), &all);
            let biases = bias.map(|bias| tape.chain(&[bias]));
            let mean_bias = biases.map(|biases| tape.bags(biases, evenly, &all));
            terms.extend([(totals, smoothing), (tape.affine(scaled, mean_row, mean_bias), -smoothing)]);
        }
        let terms: Vec<Var> = terms.into_iter().map(|(term, share)| tape.times(term, share)).collect();
        tape.chain(&terms)
    }
}

impl Task for Examples<'_> {
    fn measure(&self) -> &'static str {
        "error %"
    }

    fn habits(&self) -> Habits {
        Habits { rate: self.trainable.body.rate(), decay: 0.05, batch: 1200, epochs: 20 }
    }

    fn sizes(&self) -> Vec<usize> {
        self.train.iter().map(|one| one.source.len() + one.target.len()).collect()
    }

    fn loss(&self, tape: &mut Tape, examples: &[usize]) -> (Var, usize) {
        let cases: Vec<Case> = examples.iter().map(|&number| (&self.train[number], Some(number))).collect();
        (self.terms(tape, &cases), cases.iter().map(|case| case.0.target.len()).sum())
    }

    /// The pieces that a draw from the network alone would get wrong. Perplexity is ruled by the pieces that it has no
    /// chance at, and so rises long before the translations stop getting better.
    fn judge(&self, weights: &Weights) -> Option<f64> {
        let alone = Self { counts: None, ..*self };
        let total = |batch: &[Example]| {
            let mut tape = Tape::off(weights);
            let terms = alone.terms(&mut tape, &batch.iter().map(|one| (one, None)).collect::<Vec<_>>());
            tape[terms].iter().map(|&term| 1.0 - f64::from(-term).exp()).sum::<f64>()
        };
        let totals: Vec<f64> = batches(self.dev, 300, |one| one.target.len()).into_par_iter().map(total).collect();
        let pieces: usize = self.dev.iter().map(|one| one.target.len()).sum();
        (pieces > 0).then(|| 100.0 * totals.iter().sum::<f64>() / pieces as f64)
    }
}
