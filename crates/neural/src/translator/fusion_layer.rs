//! The fusion of counts with a network, in training. `fused_model.rs` gives the same probabilities a step at a time.

use lichen_core::{Candidate, Counts, FusionMethod, Piece};
use lichen_tensor::autodiff::{Segments, Tape, Tensor, Var, Weights};
use serde::{Deserialize, Serialize};

use super::Example;
use crate::file::require;
use crate::layers::{Builder, Dense};
use crate::{ModelFile, ModelFileError};

const KIND: &str = "joiner";

/// Keeps the logarithm of an attention weight finite.
const LEAST_ATTENTION: f32 = 1e-12;
pub(super) const NGRAM_FEATURES: usize = 3;

pub(super) struct FusionLayer {
    /// The methods by which the counts are fused, sorted.
    pub methods: Vec<FusionMethod>,
    /// Eq. 180's β: from the network's vector and the n-gram features, a logit for the network and for each
    /// alternative.
    pub gating: Dense,
}

#[derive(Serialize, Deserialize)]
struct Description {
    ways: Vec<FusionMethod>,
    width: usize,
}

/// An example, and its number if it is among the pairs that were counted.
pub(super) type Case<'a> = (&'a Example, Option<usize>);

impl FusionLayer {
    pub fn new(builder: &mut Builder, methods: &[FusionMethod], width: usize) -> Self {
        let mut methods = methods.to_vec();
        methods.sort_unstable();
        methods.dedup();
        let choices = 1 + methods.iter().filter(|&&method| method != FusionMethod::Bias).count();
        let weight = builder.table("chooser.weight", [choices, width + NGRAM_FEATURES], 0.0);
        let bias = builder.table("chooser.bias", [1, choices], 0.0);
        builder.weights[bias][0] = 1.0;
        Self { methods, gating: Dense { weight, bias } }
    }

    pub fn from_file(file: &ModelFile) -> Result<(Self, Weights), ModelFileError> {
        let Description { ways: methods, width } = file.description(KIND)?;
        require(!methods.is_empty())?;
        let mut builder = Builder::stored(1, &[width])?;
        let fusion_layer = Self::new(&mut builder, &methods, width);
        file.fill("", &mut builder.weights).map(|()| (fusion_layer, builder.weights))
    }

    pub fn to_file(&self, weights: &Weights) -> ModelFile {
        let mut own = Weights::default();
        let width = weights[self.gating.weight].width() - NGRAM_FEATURES;
        for var in [self.gating.weight, self.gating.bias] {
            own.add(weights.name(var), weights[var].clone());
        }
        ModelFile::new(KIND, &Description { ways: self.methods.clone(), width }).with_weights("", &own)
    }

    /// The distributions that are mixed with the network's, in the order of the gating logits after the network's.
    pub fn alternatives(&self) -> &[FusionMethod] {
        self.methods.strip_prefix(&[FusionMethod::Bias]).unwrap_or(&self.methods)
    }

    /// Adds the lexicon's bias of Eq. 177-179 to the logits, but for the cases in `skips_bias`. It leaves out `ln ε`,
    /// which the output's own bias takes up, so that only the lexicon's pieces change.
    pub fn bias(
        tape: &mut Tape,
        logits: Var,
        attention: Var,
        cases: &[Case],
        skips_bias: &[bool],
        counts: &dyn Counts,
    ) -> Var {
        let [rows, pieces] = tape[logits].shape();
        let attention = tape.flatten(&[attention]);
        let longest = tape[attention].len() / rows;
        let bounds = rows_of(cases);
        let mut places = Vec::new();
        let mut members = Vec::new();
        let mut sizes = Vec::new();
        for (((example, number), rows), _) in cases.iter().zip(bounds.ranges()).zip(skips_bias).filter(|one| !one.1) {
            let mut candidates = counts.candidates(FusionMethod::Bias, &example.source, *number);
            candidates.sort_by_key(|candidate| candidate.pieces[0]);
            for row in rows {
                for same in candidates.chunk_by(|a, b| a.pieces[0] == b.pieces[0]) {
                    places.push(row * pieces + same[0].pieces[0].index());
                    let epsilon = counts.epsilon(same[0].pieces[0]);
                    members.extend(
                        same.iter().map(|one| ((row * longest + one.position) as u32, one.probability / epsilon)),
                    );
                    sizes.push(same.len());
                }
            }
        }
        let probabilities = tape.embedding_bag(attention, members.into_iter(), &sizes.into_iter().collect());
        let boosts = tape.log(probabilities, 1.0);
        tape.add_at(logits, places, boosts)
    }

    /// Each case's log probability under Eq. 180, summed over all the ways to cut it into pieces and phrases. `nll` is
    /// the network's own loss on each piece.
    pub fn mix(
        &self,
        tape: &mut Tape,
        vectors: Var,
        attention: Var,
        nll: Var,
        cases: &[Case],
        counts: &dyn Counts,
    ) -> Var {
        let bounds = rows_of(cases);
        let alternatives = self.alternatives();
        let rows = bounds.total();
        let choices = 1 + alternatives.len();
        let prefixes =
            cases.iter().flat_map(|(one, number)| (0..one.target.len()).map(|at| (&one.target[..at], *number)));
        let features: Vec<f32> = prefixes.flat_map(|(prefix, number)| self.context(counts, prefix, number).0).collect();
        let features = tape.constant(Tensor::new(&features, NGRAM_FEATURES));
        let inputs = tape.concat(&[vectors, features]);
        let logits = self.gating.apply(tape, inputs);
        let totals = tape.log_sum_exp(logits, &Segments::uniform(rows, choices));
        let log_attention = tape.log(attention, LEAST_ATTENTION);
        // An arc's score is its choice's logit, less their total, and one more term, which each method has its own place for.
        let pool = tape.flatten(&[logits, totals, nll, log_attention]);
        let longest = tape[log_attention].len() / rows;
        let mut arcs = Vec::new();
        let mut members = Vec::new();
        let mut constants = Vec::new();
        for (case, ((Example { source, target }, number), own)) in cases.iter().zip(bounds.ranges()).enumerate() {
            let candidates: Vec<Vec<Candidate>> =
                alternatives.iter().map(|&method| counts.candidates(method, source, *number)).collect();
            for (at, row) in own.enumerate() {
                let mut arc = |choice: usize, len: usize, term: (usize, f32), probability: f32| {
                    arcs.push([row + case, row + case + len]);
                    members.extend([(row * choices + choice, 1.0), (rows * choices + row, -1.0), term]);
                    constants.push(probability.ln());
                };
                arc(0, 1, (rows * (choices + 1) + row, -1.0), 1.0);
                for (choice, (method, candidates)) in (1..).zip(alternatives.iter().zip(&candidates)) {
                    if *method == FusionMethod::Ngram {
                        arc(choice, 1, (0, 0.0), counts.ngram_probability(&target[..at], target[at], *number));
                    }
                    for candidate in candidates.iter().filter(|candidate| target[at..].starts_with(candidate.pieces)) {
                        let look = rows * (choices + 2) + row * longest + candidate.position;
                        arc(choice, candidate.pieces.len(), (look, 1.0), candidate.probability);
                    }
                }
            }
        }
        let members = members.into_iter().map(|(place, factor)| (place as u32, factor));
        let sums = tape.embedding_bag(pool, members, &Segments::uniform(arcs.len(), 3));
        let constants = tape.constant(Tensor::new(&constants, 1));
        let scores = tape.add(sums, constants);
        tape.log_sum_paths(scores, arcs, &bounds.ranges().map(|rows| rows.len() + 1).collect())
    }

    pub fn context(
        &self,
        counts: &dyn Counts,
        prefix: &[Piece],
        without: Option<usize>,
    ) -> ([f32; NGRAM_FEATURES], Vec<Piece>) {
        if self.methods.contains(&FusionMethod::Ngram) {
            counts.ngram_context(prefix, without)
        } else {
            Default::default()
        }
    }
}

fn rows_of(cases: &[Case]) -> Segments {
    cases.iter().map(|case| case.0.target.len()).collect()
}
