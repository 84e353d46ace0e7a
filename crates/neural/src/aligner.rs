//! Neural word aligners. Each side is encoded by itself, and a link's score is the product of its two words' vectors.

use lichen_tensor::autodiff::{AttentionMask, NO_ROW, Nonlinearity, Segments, Tape, Tensor, Var, Weights};
use serde::{Deserialize, Serialize};

use crate::layers::{Bidirectional, Builder, Dense};
use crate::training::{Hyperparameters, Task};

const WIDTH: usize = 64;
/// The longest jump that has a score of its own.
const JUMP: usize = 7;
/// How sharply the aggregation model prefers links near the diagonal.
const DIAGONAL: f32 = 4.0;

/// A neural aligner's encoder and training objective.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// LSTMs, trained on another aligner's links, which score each link given the one before (Tamura et al., 2014).
    Recurrent,
    /// Windows of three words, trained only to tell a sentence's own words from others' by their summed scores (Legrand
    /// et al., 2016).
    Aggregation,
}

/// A sentence pair to align or to train on. Neither side is empty.
#[derive(Hash)]
pub struct Pair {
    /// The source and target words, each as the ids of its form and of its stem. An unknown id is `None`.
    pub sides: [Vec<[Option<u32>; 2]>; 2],
    /// The source and target position of each link, which [`Kind::Recurrent`] is trained on.
    pub links: Vec<[u32; 2]>,
}

enum Encoder {
    Recurrent(Bidirectional),
    Window(Dense),
}

/// A network that gives the probability of each word link, in both directions.
pub struct Aligner {
    kind: Kind,
    embeddings: Var,
    encoders: [Encoder; 2],
    /// For each side, the layer from a word's vector to the score of having no link.
    nulls: [Dense; 2],
    /// For each side, the score of each jump between consecutive links.
    jumps: [Var; 2],
    /// The parameters, which training replaces.
    pub weights: Weights,
}

impl Aligner {
    /// An untrained aligner with embeddings for `ids` forms and stems.
    pub fn new(kind: Kind, ids: usize, seed: u64) -> Self {
        let mut builder = Builder::new(seed);
        let encoders = [0, 1].map(|side| match kind {
            Kind::Recurrent => Encoder::Recurrent(builder.bidirectional(&format!("encoder.{side}"), WIDTH, WIDTH / 2)),
            Kind::Aggregation => Encoder::Window(builder.dense(&format!("encoder.{side}"), 3 * WIDTH, WIDTH)),
        });
        Self {
            embeddings: builder.table("embeddings", [ids.max(1), WIDTH], 0.1),
            nulls: [0, 1].map(|side| builder.dense(&format!("null.{side}"), WIDTH, 1)),
            jumps: [0, 1].map(|side| builder.table(&format!("jumps.{side}"), [2 * JUMP + 1, 1], 0.0)),
            weights: builder.weights,
            encoders,
            kind,
        }
    }

    fn encode(&self, tape: &mut Tape, pairs: &[&Pair], side: usize) -> (Var, Segments) {
        let bounds: Segments = pairs.iter().map(|pair| pair.sides[side].len()).collect();
        let ids = pairs.iter().flat_map(|pair| pair.sides[side].as_flattened()).map(|id| (id.unwrap_or(NO_ROW), 1.0));
        let x = tape.embedding_bag(self.embeddings, ids, &Segments::uniform(bounds.total(), 2));
        let context = match &self.encoders[side] {
            Encoder::Recurrent(layer) => layer.apply(tape, x, &bounds),
            Encoder::Window(dense) => {
                let [before, after] = [-1, 1].map(|shift| tape.gather_rows(x, bounds.neighbours(shift).collect()));
                let window = tape.concat(&[before, x, after]);
                let sums = dense.apply(tape, window);
                let context = tape.activate(sums, Nonlinearity::Tanh);
                // Else a word's score spills onto its neighbours.
                tape.scale(context, 0.1)
            }
        };
        (tape.add(x, context), bounds)
    }

    /// The negative log-likelihood of each word's link on one side, or of its having none.
    fn supervised_loss(&self, tape: &mut Tape, pairs: &[&Pair], encoded: &[(Var, Segments); 2], side: usize) -> Var {
        let (own, rows) = &encoded[side];
        let (other, keys) = &encoded[1 - side];
        let mask = AttentionMask::new(rows, keys, 1, false);
        let scores = tape.attention_scores(*own, *other, &mask);
        let nulls = self.nulls[side].apply(tape, *own);
        let pool = tape.flatten(&[scores, nulls, self.jumps[side]]);
        let cells = tape[scores].len();
        let mut members = Vec::new();
        let mut sizes = Vec::new();
        let mut answers = Vec::new();
        for ((pair, own), keys) in pairs.iter().zip(rows.ranges()).zip(keys.ranges()) {
            let mut next = 0;
            for (at, row) in own.enumerate() {
                let linked: Vec<_> = pair.links.iter().filter(|link| link[side] as usize == at).collect();
                let answer = tape.random().and_then(|random| random.choice(linked)).map(|link| link[1 - side] as usize);
                let link = |key: usize| {
                    [row * mask.longest + key, cells + rows.total() + jump(next, key)].map(|at| (at as u32, 1.0))
                };
                members.extend((0..keys.len()).flat_map(link).chain([((cells + row) as u32, 1.0), (NO_ROW, 0.0)]));
                sizes.push(keys.len() + 1);
                answers.push(answer.unwrap_or(keys.len()) as u32);
                next = answer.map_or(next, |key| key + 1);
            }
        }
        let sizes: Segments = sizes.into_iter().collect();
        let logits = tape.embedding_bag(pool, members.into_iter(), &Segments::uniform(sizes.total(), 2));
        tape.segment_cross_entropy(logits, &sizes, &answers)
    }

    /// A logistic loss on each word's aggregate: high with its own sentence, and low with the next pair's.
    fn contrastive_loss(&self, tape: &mut Tape, encoded: &[(Var, Segments); 2], side: usize) -> Var {
        let (own, rows) = &encoded[side];
        let (other, keys) = &encoded[1 - side];
        let losses = [0, 1].map(|shift| {
            let partners = (0..keys.count()).map(|pair| keys.range((pair + shift) % keys.count()));
            let mask = AttentionMask::new(rows, &partners.clone().map(|rows| rows.len()).collect(), 1, false);
            let partners = tape.gather_rows(*other, partners.flatten().map(|row| row as u32).collect());
            let scores = tape.attention_scores(*own, partners, &mask);
            let visible_keys = mask.visible_keys();
            let places =
                (0..).zip(&visible_keys).flat_map(|(row, visible)| row * mask.longest..row * mask.longest + visible[1]);
            let scores = tape.take(scores, places.collect(), 1);
            let lengths = rows.ranges().flat_map(|rows| rows.clone().map(move |_| rows.len()));
            let priors: Vec<f32> =
                visible_keys.iter().zip(lengths).flat_map(|(&[at, keys], len)| diagonal(at, len, keys)).collect();
            let priors = tape.constant(Tensor::new(&priors, 1));
            let scores = tape.add(scores, priors);
            let sums = tape.log_sum_exp(scores, &visible_keys.iter().map(|visible| visible[1]).collect());
            let zeros = tape.constant(Tensor::zeros([rows.total(), 1]));
            let logits = tape.concat(&[sums, zeros]);
            tape.cross_entropy(logits, &vec![shift as u32; rows.total()])
        });
        tape.flatten(&losses)
    }

    /// For each pair and side, `[words, other side's words + 1]`: the probability of each link. The last column is the
    /// null alignment.
    pub fn posteriors(&self, pairs: &[&Pair]) -> Vec<[Vec<Vec<f32>>; 2]> {
        let mut tape = Tape::inference(&self.weights);
        let encoded = [0, 1].map(|side| self.encode(&mut tape, pairs, side));
        let [first, second] = [0, 1].map(|side| {
            let (own, rows) = &encoded[side];
            let (other, keys) = &encoded[1 - side];
            let scores = tape.attention_scores(*own, *other, &AttentionMask::new(rows, keys, 1, false));
            let nulls = self.nulls[side].apply(&mut tape, *own);
            let of_pair = |(rows, keys): (std::ops::Range<usize>, std::ops::Range<usize>)| {
                let scores = rows.clone().map(|row| (&tape[scores].row(row)[..keys.len()], tape[nulls][row]));
                if self.kind == Kind::Recurrent {
                    return marginals(&scores.collect::<Vec<_>>(), &self.weights[self.jumps[side]]);
                }
                let with_prior = |(at, (scores, _)): (usize, (&[f32], f32))| {
                    softmax(
                        scores
                            .iter()
                            .zip(diagonal(at, rows.len(), keys.len()))
                            .map(|(score, prior)| score + prior)
                            .chain([0.0]),
                    )
                };
                scores.enumerate().map(with_prior).collect()
            };
            rows.ranges().zip(keys.ranges()).map(of_pair).collect::<Vec<_>>()
        });
        first.into_iter().zip(second).map(Into::into).collect()
    }
}

/// The row of a jump's score. `next` is the position after the last link.
fn jump(next: usize, key: usize) -> usize {
    (key + JUMP).saturating_sub(next).min(2 * JUMP)
}

/// The log prior of each of `keys` positions, for word `at` of `len`.
fn diagonal(at: usize, len: usize, keys: usize) -> Vec<f32> {
    let middle = |at: usize, len: usize| (at as f32 + 0.5) / len as f32;
    let mut priors: Vec<f32> = (0..keys).map(|key| -DIAGONAL * (middle(at, len) - middle(key, keys)).abs()).collect();
    crate::log_softmax(&mut priors);
    priors
}

fn softmax(scores: impl Iterator<Item = f32>) -> Vec<f32> {
    let mut scores: Vec<f32> = scores.collect();
    crate::log_softmax(&mut scores);
    scores.into_iter().map(f32::exp).collect()
}

/// Each word's link probabilities, summed over the links before it. `rows` have its scores for each link, and for none.
fn marginals(rows: &[(&[f32], f32)], jumps: &[f32]) -> Vec<Vec<f32>> {
    let keys = rows[0].0.len();
    let jumps: Vec<f32> = jumps.iter().map(|score| score.exp()).collect();
    let mut nexts = vec![0.0; keys + 1];
    nexts[0] = 1.0;
    let step = |&(scores, null): &(&[f32], f32)| {
        let own = softmax(scores.iter().copied().chain([null]));
        let mut probabilities = vec![0.0; keys + 1];
        for (next, reached) in nexts.iter_mut().enumerate().filter(|one| *one.1 > 1e-4) {
            let weight = |key: usize| own[key] * jumps[jump(next, key)];
            let share = *reached / ((0..keys).map(weight).sum::<f32>() + own[keys]);
            probabilities[..keys]
                .iter_mut()
                .enumerate()
                .for_each(|(key, probability)| *probability += share * weight(key));
            *reached = share * own[keys];
            probabilities[keys] += *reached;
        }
        nexts[1..].iter_mut().zip(&probabilities).for_each(|(reached, probability)| *reached += probability);
        probabilities
    };
    rows.iter().map(step).collect()
}

/// The [`Task`] of training an aligner.
pub struct Examples<'a> {
    /// The model to train.
    pub aligner: &'a Aligner,
    /// The training pairs.
    pub pairs: &'a [Pair],
}

impl Task for Examples<'_> {
    fn metric(&self) -> &'static str {
        "loss"
    }

    fn defaults(&self) -> Hyperparameters {
        Hyperparameters { rate: 0.01, decay: 0.01, batch: 2000, epochs: 3 }
    }

    fn sizes(&self) -> Vec<usize> {
        self.pairs.iter().map(|pair| pair.sides[0].len() + pair.sides[1].len()).collect()
    }

    fn loss(&self, tape: &mut Tape, examples: &[usize]) -> (Var, usize) {
        let aligner = self.aligner;
        let pairs = examples.iter().map(|&at| &self.pairs[at]).collect::<Vec<_>>();
        let encoded = [0, 1].map(|side| aligner.encode(tape, &pairs, side));
        let losses = [0, 1].map(|side| match aligner.kind {
            Kind::Recurrent => aligner.supervised_loss(tape, &pairs, &encoded, side),
            Kind::Aggregation => aligner.contrastive_loss(tape, &encoded, side),
        });
        (tape.flatten(&losses), encoded[0].1.total() + encoded[1].1.total())
    }
}

#[test]
fn marginals_are_sums_over_every_sequence_of_links() {
    let rows = [(&[0.3, -1.0][..], 0.1), (&[0.0, 0.8][..], -0.5)];
    let jumps = Vec::from_iter((0..=2 * JUMP).map(|at| (at as f32).sin()));
    let given =
        |row: usize, next| softmax((0..2).map(|key| rows[row].0[key] + jumps[jump(next, key)]).chain([rows[row].1]));
    for (key, found) in marginals(&rows, &jumps)[1].iter().enumerate() {
        let expected: f32 = given(0, 0).iter().zip([1, 2, 0]).map(|(first, next)| first * given(1, next)[key]).sum();
        assert!((found - expected).abs() < 1e-5);
    }
}
