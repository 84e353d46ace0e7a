//! How far a translation, and each of its words, can be trusted.
//!
//! Each confidence is a logistic regression. `bench/fit_confidence.py` fits the weights, and writes `weights.json`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use lichen_decoding::{ContextFit, Origin, RUNNERS_UP, Translation};
use lichen_memory::{ForcedWord, Memory, is_content};
use serde::{Deserialize, Serialize};

use super::evidence::{Evidence, MIN_DICE};
use super::unknown::UnknownWords;
use crate::Adequacy;
use crate::statistics::sentence_chrf;

/// The confidence of an exact match that goes against the glossary.
const DISPUTED: f32 = 0.5;
/// The confidence of an adapted match, a lone term, or a short exact match from another context. The words are the
/// team's, but nobody has seen them in this place.
const KNOWN: f32 = 0.9;
/// The confidence of a short exact match that has different translations in other contexts.
const AMBIGUOUS: f32 = 0.6;
/// The most that a draft gets if it has a fault that no repair has mended.
const FAULTY: f32 = 0.2;
/// The most that a draft gets if phrases could not translate one of its words, however small a part of it that is.
const HAS_UNKNOWN_WORD: f32 = 0.5;
/// The most that such a word gets.
pub const UNKNOWN_WORD: f32 = 0.1;

/// A runner-up that is further behind than this, in mean log probability of a piece, is no rival at all.
const MAX_MARGIN: f32 = 0.5;

/// A calibration counts as if it had seen so many more drafts that were just as good as expected.
const PRIOR_DRAFTS: f32 = 16.0;

static WEIGHTS: LazyLock<Weights> =
    LazyLock::new(|| serde_json::from_str(include_str!("weights.json")).expect("the file is from fit_confidence.py"));

/// Numbers by the name of their feature.
type Features = BTreeMap<&'static str, f32>;

#[derive(Deserialize)]
#[serde(bound = "'de: 'static")]
struct Weights {
    /// The weights by [`ConfidenceInputs::model`] and then by level, which is `text` or `word`. A feature that is left
    /// out weighs nothing.
    models: BTreeMap<&'static str, BTreeMap<&'static str, Features>>,
    /// The means of the features that need runners-up, for a translation that was asked for without them.
    usual: Features,
}

/// What the confidences of one translation were computed from.
#[derive(Debug, Serialize)]
pub struct ConfidenceInputs {
    /// The set of weights that applies: `guided`, `neural`, or `phrase` for every other method.
    model: &'static str,
    /// The features of the whole text.
    text: Features,
    /// What the calibration on the user's own pairs adds to the log odds.
    #[serde(skip)]
    offset: f32,
    /// The features of each word, or `None` for a word that another set of weights applies to.
    words: Vec<Option<Features>>,
}

/// The confidence of a translation that no search made.
pub fn of_given(translation: &Translation) -> Option<f32> {
    match translation.origin {
        Origin::Adapted | Origin::Glossary => Some(KNOWN),
        origin => origin.is_given().then_some(match translation.context_fit {
            _ if translation.is_faulty => FAULTY,
            _ if !translation.notes.is_empty() => DISPUTED,
            ContextFit::Same => 1.0,
            ContextFit::Other => KNOWN,
            ContextFit::Ambiguous => AMBIGUOUS,
        }),
    }
}

/// The change in log odds that brings the confidences of some drafts to their chrF, by one step of Newton's method.
pub(super) fn offset(outcomes: &[[f32; 2]]) -> f32 {
    let error: f32 = outcomes.iter().map(|[confidence, chrf]| chrf - confidence).sum();
    let slope: f32 = outcomes.iter().map(|[confidence, _]| confidence * (1.0 - confidence)).sum();
    error / (slope + PRIOR_DRAFTS / 4.0)
}

/// A draft's confidence, lowered for its source's unknown words.
pub(super) fn with_unknown_words(confidence: f32, unknown: &UnknownWords) -> f32 {
    if unknown.places.is_empty() { confidence } else { HAS_UNKNOWN_WORD * (1.0 - unknown.share) * confidence }
}

impl ConfidenceInputs {
    pub(super) fn of(memory: &Memory, evidence: &Evidence, translation: &Translation) -> Self {
        let [sources, targets] = &evidence.words;
        let [source, target] = evidence.texts;
        let (best, runners_up) = translation.alternatives.split_first().expect("a translation has a text");
        let content = || (0..sources.len()).filter(|&at| is_content(sources[at].key));
        let length = |at: usize| targets[at].range.len() as f32;
        let by_length = |value: &dyn Fn(usize) -> f32| {
            (0..targets.len()).map(|at| length(at) * value(at)).sum::<f32>()
                / (0..targets.len()).map(length).sum::<f32>().max(1.0)
        };
        let accounted = Adequacy { memory, network: None }.accounted_words(source, target);
        let agreement =
            |rank: usize| runners_up.get(rank).map_or(1.0, |other| sentence_chrf(target, &other.text) as f32 / 100.0);
        let mut text = Features::from([
            ("bias", 1.0),
            ("score", best.score.clamp(-3.0, 0.5)),
            ("similarity", evidence.similarity()),
            ("mean_expectedness", mean(content().map(|at| evidence.expectedness(at)))),
            ("least_expectedness", content().map(|at| evidence.expectedness(at)).fold(1.0, f32::min)),
            ("unseen_sources", mean(content().map(|at| f32::from(evidence.cooccurrence(at).pairs.is_empty())))),
            ("support", by_length(&|at| evidence.support(at))),
            ("copied", by_length(&|at| f32::from(evidence.is_copied(at)))),
            ("attested_bigrams", mean(evidence.bigrams.iter().map(|&is_attested| f32::from(is_attested)))),
            ("brevity", (1.0 + targets.len().min(40) as f32).sqrt().recip()),
            ("length_ratio", ((target.len() + 5) as f32 / (source.len() + 5) as f32).ln().clamp(-0.5, 0.5)),
            ("agreement", mean((0..RUNNERS_UP).map(agreement))),
            (
                "margin",
                runners_up.first().map_or(MAX_MARGIN, |second| (best.score - second.score).clamp(0.0, MAX_MARGIN))
                    / MAX_MARGIN,
            ),
            ("doubt", (-best.score).clamp(0.0, 3.0).sqrt()),
            ("faulty", translation.is_faulty.into()),
            ("unaccounted", 1.0 - (accounted as f32 / content().count().max(1) as f32).min(1.0)),
            ("runners_up", runners_up.len().min(RUNNERS_UP) as f32 / RUNNERS_UP as f32),
            ("length", ((target.len().min(300) + 5) as f32).ln() - 3.7),
            ("unsupported", by_length(&|at| f32::from(evidence.support(at) < MIN_DICE && !evidence.is_copied(at)))),
        ]);
        if !translation.has_runners_up {
            text.extend(&WEIGHTS.usual);
        }
        let model = match translation.origin {
            // The score of `Mbr` is no probability.
            Origin::Guided if best.score <= 1.0 => "guided",
            Origin::Neural => "neural",
            _ => "phrase",
        };
        let offset = memory.confidence_offset.filter(|_| model == "guided").unwrap_or(0.0);
        Self { model, text, offset, words: Vec::new() }
    }

    /// The chrF to expect against a translator's version, from 0 to 1.
    pub(super) fn confidence(&self, translation: &Translation) -> f32 {
        logistic(self.model, "text", &self.text, self.offset).min(if translation.is_faulty { FAULTY } else { 1.0 })
    }

    /// Adds the next word, and returns the chance that a translator's version has it. `whole` is the text's confidence.
    pub(super) fn add_word(&mut self, evidence: &Evidence, forced: Option<&ForcedWord>, whole: f32) -> f32 {
        let at = self.words.len();
        let features = Features::from([
            ("bias", 1.0),
            ("text", whole),
            ("network_probability", forced.map_or(0.0, |word| (word.network_log_prob / 2.0).exp())),
            ("guided_probability", forced.map_or(0.0, |word| (word.guided_log_prob / 2.0).exp())),
            ("support", evidence.support(at)),
            ("left_bigram", evidence.bigrams[at].into()),
            ("right_bigram", evidence.bigrams[at + 1].into()),
            ("copied", evidence.is_copied(at).into()),
            ("content", is_content(evidence.words[1][at].key).into()),
        ]);
        let model = match self.model {
            _ if forced.is_none() => "phrase",
            "neural" => "neural",
            _ => "guided",
        };
        let confidence = logistic(model, "word", &features, 0.0);
        self.words.push((model == self.model).then_some(features));
        confidence
    }
}

fn logistic(model: &str, level: &str, features: &Features, offset: f32) -> f32 {
    let sum: f32 = WEIGHTS.models[model][level].iter().map(|(name, weight)| weight * features[name]).sum();
    1.0 / (1.0 + (-sum - offset).exp())
}

fn mean(values: impl Iterator<Item = f32>) -> f32 {
    let (sum, count) = values.fold((0.0, 0.0f32), |(sum, count), value| (sum + value, count + 1.0));
    sum / count.max(1.0)
}

#[test]
fn the_offset_brings_many_drafts_to_their_mean_and_heeds_a_few_less() {
    let calibrated = |count| 1.0 / (1.0 + (-(0.7f32 / 0.3).ln() - offset(&vec![[0.7, 0.6]; count])).exp());
    assert!((calibrated(1000) - 0.6).abs() < 0.01);
    assert!((0.67..0.7).contains(&calibrated(4)));
    assert_eq!(offset(&[]), 0.0);
}
