//! How far a translation, and each of its words, can be trusted. Each is a logistic regression, fitted on dev sets.

use lichen_core::metrics::Metric;

use super::LEAST_BOND;
use super::evidence::Evidence;
use crate::words::is_content;
use crate::{Alternative, Origin, Translation};

/// For guided decoding, for a network alone, and for the phrase decoder, in the order of the inputs below.
const TEXT: [[f32; 15]; 3] = [
    [-1.73, 1.03, 0.68, 0.35, 0.63, 1.2, -0.06, 0.98, -0.24, 1.61, 0.86, 1.82, -0.11, 0.43, -0.02],
    [-0.38, 2.97, 0.0, 0.0, 0.0, 0.0, 0.0, -0.26, 0.0, 0.91, -0.09, 1.41, -0.06, -0.19, 0.55],
    [-5.31, 0.0, 1.89, 0.09, 0.72, 0.86, 0.86, 1.27, 1.05, 2.26, 0.1, 3.04, 0.16, 0.32, 0.1],
];
const WORD: [[f32; 9]; 3] = [
    [-4.32, 2.28, 0.17, 3.65, 1.13, 0.06, 0.42, 0.84, -0.25],
    [-4.01, 2.67, 1.95, 1.95, 0.0, 0.0, 0.0, -0.36, -0.27],
    [-2.91, 3.3, 0.0, 0.0, 1.79, 0.47, 0.62, 0.75, -0.19],
];

/// So many runners-up are compared with the best. If none were asked for, their agreement and number are taken as these.
pub const RUNNERS_UP: usize = 3;
const USUAL_RIVALRY: [f32; 2] = [0.84, 0.8];

/// Of an exact match that goes against the glossary.
const DISPUTED: f32 = 0.5;
/// Of a near-exact match or a lone term. The words are the team's, but nobody has seen them in this place.
const KNOWN: f32 = 0.9;
/// The most that a draft gets if it repeats the translation of another source.
const OVERCOPIED: f32 = 0.2;

fn logistic(weights: &[f32], inputs: &[f32]) -> f32 {
    1.0 / (1.0 + (-lichen_core::dot(weights, inputs)).exp())
}

fn mean(values: impl Iterator<Item = f32>) -> f32 {
    let (sum, count) = values.fold((0.0, 0.0f32), |(sum, count), value| (sum + value, count + 1.0));
    sum / count.max(1.0)
}

fn row(origin: Origin) -> usize {
    [Origin::Guided, Origin::Neural].iter().position(|&one| one == origin).unwrap_or(2)
}

/// How like the best its runners-up are, and how many came near.
fn rivalry(Translation { alternatives, is_listed, .. }: &Translation) -> [f32; 2] {
    let agreement = |rank: usize| {
        let likeness =
            |other: &Alternative| Metric::Chrf.value(&Metric::Chrf.statistics(&alternatives[0].text, &[&other.text]));
        alternatives.get(rank).map_or(1.0, |other| likeness(other) as f32 / 100.0)
    };
    let rivals = (alternatives.len() - 1).min(RUNNERS_UP) as f32 / RUNNERS_UP as f32;
    if *is_listed { [mean((1..=RUNNERS_UP).map(agreement)), rivals] } else { USUAL_RIVALRY }
}

/// For one that no search made.
pub fn of_given(translation: &Translation) -> Option<f32> {
    match translation.origin {
        Origin::Adapted | Origin::Glossary => Some(KNOWN),
        origin => origin.is_given().then_some(if translation.notes.is_empty() { 1.0 } else { DISPUTED }),
    }
}

/// The chrF to expect against a translator's version, from 0 to 1.
pub fn of_text(evidence: &Evidence, translation: &Translation) -> f32 {
    let [sources, targets] = &evidence.words;
    let best = &translation.alternatives[0];
    // The score of `Mbr` is no probability.
    let row = if best.score > 1.0 { 2 } else { row(translation.origin) };
    let content = || (0..sources.len()).filter(|&at| is_content(sources[at].key));
    let length = |at: usize| targets[at].range.len() as f32;
    let by_length = |value: &dyn Fn(usize) -> f32| {
        (0..targets.len()).map(|at| length(at) * value(at)).sum::<f32>()
            / (0..targets.len()).map(length).sum::<f32>().max(1.0)
    };
    let [agreement, rivals] = rivalry(translation);
    let inputs = [
        1.0,
        best.score.clamp(-3.0, 0.5),
        evidence.similarity(),
        mean(content().map(|at| evidence.expectedness(at))),
        content().map(|at| evidence.expectedness(at)).fold(1.0, f32::min),
        mean(content().map(|at| f32::from(evidence.company(at).pairs.is_empty()))),
        by_length(&|at| evidence.support(at)),
        by_length(&|at| f32::from(evidence.is_copied(at))),
        mean(evidence.joints().into_iter().map(f32::from)),
        (1.0 + targets.len().min(40) as f32).sqrt().recip(),
        ((evidence.texts[1].len() + 5) as f32 / (evidence.texts[0].len() + 5) as f32).ln().clamp(-0.5, 0.5),
        agreement,
        rivals,
        ((evidence.texts[1].len().min(300) + 5) as f32).ln() - 3.7,
        by_length(&|at| f32::from(evidence.support(at) < LEAST_BOND && !evidence.is_copied(at))),
    ];
    logistic(&TEXT[row], &inputs).min(if translation.is_overcopied { OVERCOPIED } else { 1.0 })
}

pub struct WordEvidence {
    /// The log probability to the network, and after any guide has had its say.
    pub log_probs: Option<[f32; 2]>,
    pub support: f32,
    /// Whether a match has it with the word before, and with the word after.
    pub joints: [bool; 2],
    pub is_copied: bool,
    pub is_content: bool,
}

/// The chance that a translator's version has the word. `whole` is the confidence in its text.
pub fn of_word(
    WordEvidence { log_probs, support, joints, is_copied, is_content }: WordEvidence,
    origin: Origin,
    whole: f32,
) -> f32 {
    let [own, steered] = log_probs.map_or([0.0; 2], |both| both.map(|one| (one / 2.0).exp()));
    let [before, after, is_copied, is_content] = [joints[0], joints[1], is_copied, is_content].map(f32::from);
    logistic(
        &WORD[if log_probs.is_some() { usize::from(origin == Origin::Neural) } else { 2 }],
        &[1.0, whole, own, steered, support, before, after, is_copied, is_content],
    )
}
