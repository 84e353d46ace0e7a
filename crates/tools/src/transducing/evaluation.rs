//! Word and symbol error rates. An input may be listed with several outputs, and any of them is right.

use std::path::Path;

use lichen_core::Result;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::alphabets::Split;
use super::{Search, Transducer};

/// The statistics behind the error rates, which add up over the inputs.
#[derive(Default)]
pub struct Evaluation {
    /// The number of different inputs.
    pub inputs: usize,
    /// The inputs whose best output is wrong.
    pub wrong: usize,
    /// The inputs whose every output is wrong.
    pub missed: usize,
    /// The total edit distance from each best output to the nearest reference.
    pub edits: usize,
    /// The total length of those references.
    pub symbols: usize,
}

/// Each input with its outputs, in order of arrival.
pub fn grouped<'a>(pairs: impl Iterator<Item = &'a Split>) -> Vec<(&'a [String], Vec<&'a [String]>)> {
    let mut places = FxHashMap::default();
    let mut groups = Vec::<(&[String], Vec<&[String]>)>::new();
    for [input, output] in pairs {
        let place = *places.entry(input).or_insert(groups.len());
        groups.extend((place == groups.len()).then(|| (&input[..], Vec::new())));
        groups[place].1.push(output);
    }
    groups
}

impl Transducer {
    /// Transduces the inputs of a file of pairs, and compares with its outputs.
    pub fn evaluate(&self, path: &Path, search: Search) -> Result<Evaluation> {
        let evaluate = |(input, references): (&[String], Vec<&[String]>)| {
            let found = self.search(self.alphabets.input(input), search).outputs;
            // An output that is too long to be read is wrong in every symbol.
            let found: Vec<_> =
                found.iter().map(|one| self.alphabets.split(1, &one.text).unwrap_or_default()).collect();
            let best = found.first().cloned().unwrap_or_default();
            let distances =
                references.iter().map(|right| (strsim::generic_levenshtein(&best, &right.to_vec()), right.len()));
            let (edits, symbols) = distances.min().unwrap_or_default();
            let missed = !found.iter().any(|output| references.contains(&&output[..]));
            Evaluation { inputs: 1, wrong: usize::from(edits > 0), missed: missed.into(), edits, symbols }
        };
        let pairs = self.alphabets.read_pairs(path)?;
        Ok(grouped(pairs.iter()).into_par_iter().map(evaluate).reduce(Evaluation::default, |a, b| Evaluation {
            inputs: a.inputs + b.inputs,
            wrong: a.wrong + b.wrong,
            missed: a.missed + b.missed,
            edits: a.edits + b.edits,
            symbols: a.symbols + b.symbols,
        }))
    }
}
