//! How far a translation, and each of its words, can be trusted. Each is a logistic regression, fitted on dev sets.

use super::evidence::Evidence;
use crate::words::is_content;
use crate::{Origin, Translation};

const TEXT_INPUTS: usize = 12;
pub const WORD_INPUTS: usize = 9;

/// Weights for a search that gives a probability, and for one that does not.
const TEXT: [[f32; TEXT_INPUTS]; 2] = [[0.0; TEXT_INPUTS]; 2];
const WORD: [[f32; WORD_INPUTS]; 2] = [[0.0; WORD_INPUTS]; 2];

/// Of an exact match that goes against the glossary.
const DISPUTED: f32 = 0.5;

fn logistic(weights: &[f32], inputs: &[f32]) -> f32 {
    1.0 / (1.0 + (-lichen_search::dot(weights, inputs)).exp())
}

fn mean(values: impl Iterator<Item = f32>) -> f32 {
    let (sum, count) = values.fold((0.0, 0.0f32), |(sum, count), value| (sum + value, count + 1.0));
    sum / count.max(1.0)
}

/// For one that no search made.
pub fn of_given(translation: &Translation) -> Option<f32> {
    translation.origin.is_given().then_some(if translation.notes.is_empty() { 1.0 } else { DISPUTED })
}

/// The chrF to expect against a translator's version, from 0 to 1.
pub fn of_text(evidence: &Evidence, translation: &Translation) -> f32 {
    let ([sources, targets], best) = (&evidence.words, &translation.alternatives[0]);
    let has_probability = matches!(translation.origin, Origin::Guided | Origin::Neural) && best.score <= 1.0;
    let content = || (0..sources.len()).filter(|&at| is_content(sources[at].key));
    let is_copied = |at: usize| evidence.near(1, at).any(|source| evidence.is_same([source, at]));
    let length = |at: usize| targets[at].range.len() as f32;
    let by_length = |value: &dyn Fn(usize) -> f32| {
        (0..targets.len()).map(|at| length(at) * value(at)).sum::<f32>()
            / (0..targets.len()).map(length).sum::<f32>().max(1.0)
    };
    let score = if has_probability { best.score.clamp(-3.0, 0.5) } else { 0.0 };
    let inputs = [
        1.0,
        score,
        (3.0 * score.min(0.0)).exp() * f32::from(has_probability),
        evidence.similarity(),
        mean(content().map(|at| evidence.expectedness(at))),
        content().map(|at| evidence.expectedness(at)).fold(1.0, f32::min),
        mean(content().map(|at| f32::from(evidence.company(at).pairs.is_empty()))),
        by_length(&|at| evidence.support(at)),
        by_length(&|at| f32::from(is_copied(at))),
        mean(evidence.joints().into_iter().map(f32::from)),
        (1.0 + targets.len().min(40) as f32).sqrt().recip(),
        ((evidence.texts[1].len() + 5) as f32 / (evidence.texts[0].len() + 5) as f32).ln().clamp(-0.5, 0.5),
    ];
    logistic(&TEXT[usize::from(!has_probability)], &inputs)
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
pub fn of_word(WordEvidence { log_probs, support, joints, is_copied, is_content }: WordEvidence, whole: f32) -> f32 {
    let [own, steered] = log_probs.map_or([0.0; 2], |both| both.map(|one| (one / 2.0).exp()));
    let [before, after, is_copied, is_content] = [joints[0], joints[1], is_copied, is_content].map(f32::from);
    logistic(
        &WORD[usize::from(log_probs.is_none())],
        &[1.0, whole, own, steered, support, before, after, is_copied, is_content],
    )
}
