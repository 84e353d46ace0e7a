//! Neural word aligners. Each side is encoded by itself, and a link's score is the product of its two words' vectors.

use lichen_tensor::autodiff::{Gaze, NO_ROW, Nonlinearity, Segments, Tape, Tensor, Var, Weights};
use serde::{Deserialize, Serialize};

use crate::layers::{Bidirectional, Builder, Dense};
use crate::training::{Habits, Task};

const WIDTH: usize = 64;
/// The longest jump that has a score of its own.
const JUMP: usize = 7;
/// How sharply aggregation prefers links near the diagonal.
const DIAGONAL: f32 = 4.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// LSTMs, taught another aligner's links, and scoring each after the one before (Tamura et al., 2014).
    Recurrent,
    /// Windows, taught only to tell a sentence's own words from others' by their summed scores (Legrand et al., 2016).
    Aggregation,
}

/// No side is empty.
#[derive(Hash)]
pub struct Pair {
    /// Each word as two ids: of its form and of its stem. Either may be `None`.
    pub sides: [Vec<[Option<u32>; 2]>; 2],
    /// For `Recurrent` to learn from.
    pub links: Vec<[u32; 2]>,
}

enum Encoder {
    Recurrent(Bidirectional),
    Window(Dense),
}

pub struct Aligner {
    kind: Kind,
    embeddings: Var,
    encoders: [Encoder; 2],
    /// For each side: from a word's vector to the score of having no link, and the scores of jumps.
    nulls: [Dense; 2],
    jumps: [Var; 2],
    pub weights: Weights,
}

impl Aligner {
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
        let x = tape.bags(self.embeddings, ids, &Segments::even(bounds.total(), 2));
        let context = match &self.encoders[side] {
            Encoder::Recurrent(layer) => layer.apply(tape, x, &bounds),
            Encoder::Window(dense) => {
                let [before, after] = [-1, 1].map(|shift| tape.rows(x, bounds.neighbours(shift).collect()));
                let window = tape.concat(&[before, x, after]);
                let sums = dense.apply(tape, window);
                let context = tape.activate(sums, Nonlinearity::Tanh);
                // Else a word's score spills onto its neighbours.
                tape.times(context, 0.1)
            }
        };
        (tape.add(x, context), bounds)
    }

    /// Minus the log probability of each of one side's links, or of having none.
    fn imitation(&self, tape: &mut Tape, pairs: &[&Pair], encoded: &[(Var, Segments); 2], side: usize) -> Var {
        let (own, rows) = &encoded[side];
        let (other, keys) = &encoded[1 - side];
        let gaze = Gaze::new(rows, keys, 1, false);
        let scores = tape.scores(*own, *other, &gaze);
        let nulls = self.nulls[side].apply(tape, *own);
        let pool = tape.chain(&[scores, nulls, self.jumps[side]]);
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
                    [row * gaze.longest + key, cells + rows.total() + jump(next, key)].map(|at| (at as u32, 1.0))
                };
                members.extend((0..keys.len()).flat_map(link).chain([((cells + row) as u32, 1.0), (NO_ROW, 0.0)]));
                sizes.push(keys.len() + 1);
                answers.push(answer.unwrap_or(keys.len()) as u32);
                next = answer.map_or(next, |key| key + 1);
            }
        }
        let sizes: Segments = sizes.into_iter().collect();
        let logits = tape.bags(pool, members.into_iter(), &Segments::even(sizes.total(), 2));
        tape.surprises(logits, &sizes, &answers)
    }

    /// A logistic loss on each word's aggregate: high with its own sentence, and low with the next pair's.
    fn contrast(&self, tape: &mut Tape, encoded: &[(Var, Segments); 2], side: usize) -> Var {
        let (own, rows) = &encoded[side];
        let (other, keys) = &encoded[1 - side];
        let losses = [0, 1].map(|shift| {
            let partners = (0..keys.count()).map(|pair| keys.range((pair + shift) % keys.count()));
            let gaze = Gaze::new(rows, &partners.clone().map(|rows| rows.len()).collect(), 1, false);
            let partners = tape.rows(*other, partners.flatten().map(|row| row as u32).collect());
            let scores = tape.scores(*own, partners, &gaze);
            let sights = gaze.sights();
            let places = (0..).zip(&sights).flat_map(|(row, sight)| row * gaze.longest..row * gaze.longest + sight[1]);
            let scores = tape.cells(scores, places.collect(), 1);
            let lengths = rows.ranges().flat_map(|rows| rows.clone().map(move |_| rows.len()));
            let priors: Vec<f32> =
                sights.iter().zip(lengths).flat_map(|(&[at, keys], len)| diagonal(at, len, keys)).collect();
            let priors = tape.constant(Tensor::new(&priors, 1));
            let scores = tape.add(scores, priors);
            let sums = tape.log_sum_exp(scores, &sights.iter().map(|sight| sight[1]).collect());
            let zeros = tape.constant(Tensor::zeros([rows.total(), 1]));
            let logits = tape.concat(&[sums, zeros]);
            tape.cross_entropy(logits, &vec![shift as u32; rows.total()])
        });
        tape.chain(&losses)
    }

    /// For each side's words, the chance of a link to each word of the other side, and then of none.
    pub fn posteriors(&self, pairs: &[&Pair]) -> Vec<[Vec<Vec<f32>>; 2]> {
        let mut tape = Tape::off(&self.weights);
        let encoded = [0, 1].map(|side| self.encode(&mut tape, pairs, side));
        let [first, second] = [0, 1].map(|side| {
            let (own, rows) = &encoded[side];
            let (other, keys) = &encoded[1 - side];
            let scores = tape.scores(*own, *other, &Gaze::new(rows, keys, 1, false));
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

/// Each key's log prior.
fn diagonal(at: usize, len: usize, keys: usize) -> Vec<f32> {
    let middle = |at: usize, len: usize| (at as f32 + 0.5) / len as f32;
    let mut priors: Vec<f32> = (0..keys).map(|key| -DIAGONAL * (middle(at, len) - middle(key, keys)).abs()).collect();
    crate::gate::log_softmax(&mut priors);
    priors
}

fn softmax(scores: impl Iterator<Item = f32>) -> Vec<f32> {
    let mut scores: Vec<f32> = scores.collect();
    crate::gate::log_softmax(&mut scores);
    scores.into_iter().map(f32::exp).collect()
}

/// Each word's chances, summed over the links before it. `rows` have its scores for a link, and for none.
fn marginals(rows: &[(&[f32], f32)], jumps: &[f32]) -> Vec<Vec<f32>> {
    let keys = rows[0].0.len();
    let jumps: Vec<f32> = jumps.iter().map(|score| score.exp()).collect();
    let mut nexts = vec![0.0; keys + 1];
    nexts[0] = 1.0;
    let step = |&(scores, null): &(&[f32], f32)| {
        let own = softmax(scores.iter().copied().chain([null]));
        let mut chances = vec![0.0; keys + 1];
        for (next, reached) in nexts.iter_mut().enumerate().filter(|one| *one.1 > 1e-4) {
            let weight = |key: usize| own[key] * jumps[jump(next, key)];
            let share = *reached / ((0..keys).map(weight).sum::<f32>() + own[keys]);
            chances[..keys].iter_mut().enumerate().for_each(|(key, chance)| *chance += share * weight(key));
            *reached = share * own[keys];
            chances[keys] += *reached;
        }
        nexts[1..].iter_mut().zip(&chances).for_each(|(reached, chance)| *reached += chance);
        chances
    };
    rows.iter().map(step).collect()
}

pub struct Examples<'a> {
    pub aligner: &'a Aligner,
    pub pairs: &'a [Pair],
}

impl Task for Examples<'_> {
    fn measure(&self) -> &'static str {
        "loss"
    }

    fn habits(&self) -> Habits {
        Habits { rate: 0.01, decay: 0.01, batch: 2000, epochs: 3 }
    }

    fn sizes(&self) -> Vec<usize> {
        self.pairs.iter().map(|pair| pair.sides[0].len() + pair.sides[1].len()).collect()
    }

    fn loss(&self, tape: &mut Tape, examples: &[usize]) -> (Var, usize) {
        let aligner = self.aligner;
        let pairs = examples.iter().map(|&at| &self.pairs[at]).collect::<Vec<_>>();
        let encoded = [0, 1].map(|side| aligner.encode(tape, &pairs, side));
        let losses = [0, 1].map(|side| match aligner.kind {
            Kind::Recurrent => aligner.imitation(tape, &pairs, &encoded, side),
            Kind::Aggregation => aligner.contrast(tape, &encoded, side),
        });
        (tape.chain(&losses), encoded[0].1.total() + encoded[1].1.total())
    }

    fn judge(&self, _: &Weights) -> Option<f64> {
        None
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
