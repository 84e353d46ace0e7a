//! Counts inside a network, in training. `joined.rs` gives the same probabilities a step at a time.

use lichen_core::{Counts, Offer, Piece, Way};
use lichen_tensor::autodiff::{Segments, Tape, Tensor, Var, Weights};
use serde::{Deserialize, Serialize};

use super::Example;
use crate::ModelFile;
use crate::file::require;
use crate::layers::{Builder, Dense};

const KIND: &str = "joiner";

/// Keeps the logarithm of an attention weight finite.
const LEAST_ATTENTION: f32 = 1e-12;
pub(super) const CLUES: usize = 3;

pub(super) struct Joiner {
    /// Sorted.
    pub ways: Vec<Way>,
    /// Eq. 180's β: from the network's vector and the n-gram clues, a logit for the network and for each alternative.
    pub chooser: Dense,
}

#[derive(Serialize, Deserialize)]
struct Description {
    ways: Vec<Way>,
    width: usize,
}

/// An example, and its number if it is among the pairs that were counted.
pub(super) type Case<'a> = (&'a Example, Option<usize>);

impl Joiner {
    pub fn new(builder: &mut Builder, ways: &[Way], width: usize) -> Self {
        let mut ways = ways.to_vec();
        ways.sort_unstable();
        ways.dedup();
        let choices = 1 + ways.iter().filter(|&&way| way != Way::Bias).count();
        let weight = builder.table("chooser.weight", [choices, width + CLUES], 0.0);
        let bias = builder.table("chooser.bias", [1, choices], 0.0);
        builder.weights[bias][0] = 1.0;
        Self { ways, chooser: Dense { weight, bias } }
    }

    pub fn from_file(file: &ModelFile) -> Result<(Self, Weights), String> {
        let Description { ways, width } = file.description(KIND)?;
        require(!ways.is_empty())?;
        let mut builder = Builder::stored(1, &[width])?;
        let joiner = Self::new(&mut builder, &ways, width);
        file.fill("", &mut builder.weights).map(|()| (joiner, builder.weights))
    }

    pub fn to_file(&self, weights: &Weights) -> ModelFile {
        let mut own = Weights::default();
        let width = weights[self.chooser.weight].width() - CLUES;
        for var in [self.chooser.weight, self.chooser.bias] {
            own.add(weights.name(var), weights[var].clone());
        }
        ModelFile::new(KIND, &Description { ways: self.ways.clone(), width }).with_weights("", &own)
    }

    /// In the order of the chooser's logits, after the network's.
    pub fn alternatives(&self) -> &[Way] {
        self.ways.strip_prefix(&[Way::Bias]).unwrap_or(&self.ways)
    }

    /// Eq. 177-179, less `ln ε`, which the output's own bias takes up, so that only the lexicon's pieces change. `spared` cases go without it.
    pub fn bias(
        tape: &mut Tape,
        [logits, attention]: [Var; 2],
        cases: &[Case],
        spared: &[bool],
        counts: &dyn Counts,
    ) -> Var {
        let [rows, pieces] = tape[logits].shape();
        let attention = tape.chain(&[attention]);
        let longest = tape[attention].len() / rows;
        let bounds = rows_of(cases);
        let mut places = Vec::new();
        let mut members = Vec::new();
        let mut sizes = Vec::new();
        for (((example, number), rows), _) in cases.iter().zip(bounds.ranges()).zip(spared).filter(|one| !one.1) {
            let mut offers = counts.offers(Way::Bias, &example.source, *number);
            offers.sort_by_key(|offer| offer.pieces[0]);
            for row in rows {
                for same in offers.chunk_by(|a, b| a.pieces[0] == b.pieces[0]) {
                    places.push(row * pieces + same[0].pieces[0].index());
                    let epsilon = counts.epsilon(same[0].pieces[0]);
                    members
                        .extend(same.iter().map(|one| ((row * longest + one.position) as u32, one.chance / epsilon)));
                    sizes.push(same.len());
                }
            }
        }
        let chances = tape.bags(attention, members.into_iter(), &sizes.into_iter().collect());
        let boosts = tape.log(chances, 1.0);
        tape.add_at(logits, places, boosts)
    }

    /// Each case's log probability under Eq. 180, summed over all the ways to cut it into pieces and phrases.
    /// `surprises` are the network's own.
    pub fn mix(
        &self,
        tape: &mut Tape,
        [vectors, attention, surprises]: [Var; 3],
        cases: &[Case],
        counts: &dyn Counts,
    ) -> Var {
        let bounds = rows_of(cases);
        let alternatives = self.alternatives();
        let rows = bounds.total();
        let choices = 1 + alternatives.len();
        let prefixes =
            cases.iter().flat_map(|(one, number)| (0..one.target.len()).map(|at| (&one.target[..at], *number)));
        let clues: Vec<f32> = prefixes.flat_map(|(prefix, number)| self.context(counts, prefix, number).0).collect();
        let clues = tape.constant(Tensor::new(&clues, CLUES));
        let inputs = tape.concat(&[vectors, clues]);
        let logits = self.chooser.apply(tape, inputs);
        let totals = tape.log_sum_exp(logits, &Segments::even(rows, choices));
        let looks = tape.log(attention, LEAST_ATTENTION);
        // An arc's score is its choice's logit, less their total, and one more term, which each way has its own place for.
        let pool = tape.chain(&[logits, totals, surprises, looks]);
        let longest = tape[looks].len() / rows;
        let mut arcs = Vec::new();
        let mut members = Vec::new();
        let mut constants = Vec::new();
        for (case, ((Example { source, target }, number), own)) in cases.iter().zip(bounds.ranges()).enumerate() {
            let offers: Vec<Vec<Offer>> = alternatives.iter().map(|&way| counts.offers(way, source, *number)).collect();
            for (at, row) in own.enumerate() {
                let mut arc = |choice: usize, len: usize, term: (usize, f32), chance: f32| {
                    arcs.push([row + case, row + case + len]);
                    members.extend([(row * choices + choice, 1.0), (rows * choices + row, -1.0), term]);
                    constants.push(chance.ln());
                };
                arc(0, 1, (rows * (choices + 1) + row, -1.0), 1.0);
                for (choice, (way, offers)) in (1..).zip(alternatives.iter().zip(&offers)) {
                    if *way == Way::Ngram {
                        arc(choice, 1, (0, 0.0), counts.fluency(&target[..at], target[at], *number));
                    }
                    for offer in offers.iter().filter(|offer| target[at..].starts_with(offer.pieces)) {
                        let look = rows * (choices + 2) + row * longest + offer.position;
                        arc(choice, offer.pieces.len(), (look, 1.0), offer.chance);
                    }
                }
            }
        }
        let members = members.into_iter().map(|(place, factor)| (place as u32, factor));
        let sums = tape.bags(pool, members, &Segments::even(arcs.len(), 3));
        let constants = tape.constant(Tensor::new(&constants, 1));
        let scores = tape.add(sums, constants);
        tape.paths(scores, arcs, &bounds.ranges().map(|rows| rows.len() + 1).collect())
    }

    pub fn context(&self, counts: &dyn Counts, prefix: &[Piece], without: Option<usize>) -> ([f32; CLUES], Vec<Piece>) {
        if self.ways.contains(&Way::Ngram) { counts.context(prefix, without) } else { Default::default() }
    }
}

fn rows_of(cases: &[Case]) -> Segments {
    cases.iter().map(|case| case.0.target.len()).collect()
}
