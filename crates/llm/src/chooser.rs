//! Chooses between a model's answer and the engine's own draft: a sequence-level reranker of two candidates.
//!
//! It is a logistic regression on the differences between their [measures](crate::evidence::MEASURES).
//! `bench/fit_llm.py` fits the weights in `weights.json`, and a trial moves them towards what suits one model. The bias
//! is the trust in that model, and comes from the trial alone.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use lichen_core::dot;
use lichen_quality::sentence_chrf;
use serde::{Deserialize, Serialize};

use crate::evidence::{Evidence, MEASURES};

/// The features besides the measures. They say how much room the draft leaves for a better one.
const CONTEXT: [&str; 2] = ["agreement", "similarity"];
/// The most that one measure's difference counts for.
const WIDEST: f32 = 3.0;
/// The variance of the trust before a trial, and of each weight.
const TRUST_VARIANCE: f32 = 25.0;
const WEIGHT_VARIANCE: f32 = 0.15;
/// The gain in chrF, from 0 to 1, at which an example has the weight of one observation.
const USUAL_GAIN: f32 = 0.15;
/// The trust in a model that could not be tried. The user has chosen it, and an engine with so few pairs is weak.
const UNTRIED_TRUST: f32 = 3.0;
/// The chrF to expect of the answers of a model that could not be tried.
const UNTRIED_QUALITY: f32 = 0.6;
/// A model has nothing to offer if its better answers gain less than this for each pair of a trial, and its worse ones
/// lose [`LOPSIDED`] times as much.
const LEAST_GAIN: f32 = 0.015;
const LOPSIDED: f32 = 5.0;
/// A trust that no features can make up for.
const NO_TRUST: f32 = -100.0;
const STEPS: usize = 200;

pub const WEIGHTS_FILE: &str = include_str!("weights.json");

static WEIGHTS: LazyLock<Vec<f32>> = LazyLock::new(|| {
    let named: BTreeMap<&str, f32> = serde_json::from_str(WEIGHTS_FILE).expect("the file is from fit_llm.py");
    names().map(|name| named.get(name).copied().unwrap_or(0.0)).collect()
});

fn names() -> impl Iterator<Item = &'static str> {
    ["trust"].into_iter().chain(MEASURES).chain(CONTEXT)
}

/// How an answer compares with a draft.
#[derive(Clone)]
pub struct Comparison {
    features: Vec<f32>,
    /// The answer's chrF against the draft, from 0 to 1.
    pub agreement: f32,
}

impl Comparison {
    pub fn new(evidence: &Evidence, answer: &str, draft: &str) -> Self {
        let agreement = sentence_chrf(answer, draft) as f32 / 100.0;
        let both = evidence.measure(answer).into_iter().zip(evidence.measure(draft));
        let differences = both.map(|(answer, draft)| (answer - draft).clamp(-WIDEST, WIDEST));
        let context = [agreement - 0.5, evidence.similarity - 0.5];
        Self { features: [1.0].into_iter().chain(differences).chain(context).collect(), agreement }
    }

    /// The features by name.
    pub fn named(&self) -> BTreeMap<&'static str, f32> {
        names().zip(self.features.iter().copied()).collect()
    }
}

/// A usable answer to a pair that was set aside.
pub struct Example {
    pub comparison: Comparison,
    /// The chrF of the answer and of the draft against the team's translation, from 0 to 1.
    pub answer: f32,
    pub draft: f32,
}

/// The reranker for one model and one engine.
#[derive(Clone, Serialize, Deserialize)]
pub struct Chooser {
    weights: Vec<f32>,
    /// The chrF to expect of an answer that is taken, from 0 to 1.
    pub quality: f32,
}

impl Chooser {
    /// The chooser for an engine that has too few pairs to try a model on.
    pub fn untried() -> Self {
        let mut weights = WEIGHTS.clone();
        weights[0] = UNTRIED_TRUST;
        Self { weights, quality: UNTRIED_QUALITY }
    }

    /// The likeliest weights, given the examples and a normal prior around the shipped ones. `unusable` is the number
    /// of texts for which the model had no usable answer.
    pub fn fitted(examples: &[Example], unusable: usize) -> Self {
        // A model that mostly fails leaves few examples, and those are not to be believed without more evidence.
        let failed_share = unusable as f32 / (unusable + examples.len()).max(1) as f32;
        let mut prior = WEIGHTS.clone();
        prior[0] = -TRUST_VARIANCE.sqrt() * failed_share;
        let mut weights = prior.clone();
        for at in (0..weights.len()).cycle().take(STEPS * weights.len()) {
            let variance = if at == 0 { TRUST_VARIANCE } else { WEIGHT_VARIANCE };
            let mut slope = (prior[at] - weights[at]) / variance;
            // No logistic curve bends more than this, so a step never overshoots.
            let mut curvature = 1.0 / variance;
            for Example { comparison: Comparison { features, .. }, answer, draft } in examples {
                let importance = (answer - draft).abs() / USUAL_GAIN;
                let chance = 1.0 / (1.0 + (-dot(&weights, features)).exp());
                slope += importance * (f32::from(answer > draft) - chance) * features[at];
                curvature += importance * features[at].powi(2) / 4.0;
            }
            weights[at] += slope / curvature;
        }
        // The measures explain a useless model's losses, and so leave its trust high enough for nonsense to slip by.
        let gains: f32 = examples.iter().map(|one| (one.answer - one.draft).max(0.0)).sum();
        let losses: f32 = examples.iter().map(|one| (one.draft - one.answer).max(0.0)).sum();
        if gains < LEAST_GAIN * (examples.len() + unusable) as f32 && losses > LOPSIDED * gains {
            weights[0] = NO_TRUST;
        }
        let mut chooser = Self { weights, quality: 0.0 };
        let taken = Vec::from_iter(examples.iter().filter(|one| chooser.takes(&one.comparison)).map(|one| one.answer));
        // The mean over all answers counts as a few more, in case hardly any is taken.
        let mean = examples.iter().map(|one| one.answer).sum::<f32>() / (examples.len() + unusable).max(1) as f32;
        chooser.quality = (taken.iter().sum::<f32>() + 3.0 * mean) / (taken.len() + 3) as f32;
        chooser
    }

    /// Whether the answer is likely to be the better of the two.
    pub fn takes(&self, comparison: &Comparison) -> bool {
        dot(&self.weights, &comparison.features) > 0.0
    }

    /// The log odds that the model is right where the memory favours neither side.
    pub fn trust(&self) -> f32 {
        self.weights[0]
    }
}
