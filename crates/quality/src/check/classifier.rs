//! A network with one hidden layer, which tells from a pair's features which fault it has, if any.
//!
//! `bench/fit_check.py` fits the weights to faults that it has put into real catalogues, and writes `weights.json`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use lichen_core::dot;
use serde::Deserialize;

use super::Features;

static WEIGHTS: LazyLock<Network> =
    LazyLock::new(|| serde_json::from_str(include_str!("weights.json")).expect("the file is from fit_check.py"));

/// A way in which a translation may not mean what its source does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Suspicion {
    /// It is the translation of another message.
    OtherMessage,
    /// It lacks a part of the source.
    Omission,
    /// It has a part that the source lacks.
    Addition,
    /// It has lost a negation.
    Negation,
    /// It has another word in the place of a term.
    Term,
}

/// The outputs after the first, which stands for a sound pair.
const SUSPICIONS: [Suspicion; 5] =
    [Suspicion::OtherMessage, Suspicion::Omission, Suspicion::Addition, Suspicion::Negation, Suspicion::Term];

#[derive(Deserialize)]
struct Network {
    /// For each feature, its weight in each hidden unit. One that a pair lacks counts as zero, and `bias` as one.
    hidden: BTreeMap<String, Vec<f32>>,
    /// For each output, its weights of the hidden units, and last its bias.
    outputs: Vec<Vec<f32>>,
}

/// The chance that a pair has a fault, and the likeliest one.
pub fn classify(features: &Features) -> (f32, Suspicion) {
    let Network { hidden, outputs } = &*WEIGHTS;
    let mut units = hidden["bias"].clone();
    for (value, weights) in hidden.iter().filter_map(|(name, weights)| Some((features.get(&**name)?, weights))) {
        units.iter_mut().zip(weights).for_each(|(unit, weight)| *unit += value * weight);
    }
    let units = Vec::from_iter(units.into_iter().map(|unit| unit.max(0.0)).chain([1.0]));
    let logits = Vec::from_iter(outputs.iter().map(|weights| dot(weights, &units)));
    let odds: f32 = logits[1..].iter().map(|logit| (logit - logits[0]).min(30.0).exp()).sum();
    let likeliest = SUSPICIONS.into_iter().zip(&logits[1..]).max_by(|a, b| a.1.total_cmp(b.1));
    (odds / (1.0 + odds), likeliest.map_or(Suspicion::OtherMessage, |found| found.0))
}
