//! Why an answer cannot be used, however far its model is trusted.

use lichen_core::text::is_unspaced;
use lichen_formats::Pair;
use lichen_formats::identify::{are_close, other_language};
use lichen_memory::{Request, copied_sentences};
use lichen_quality::Validator;
use rustc_hash::FxHashSet;

use crate::answer::length;
use crate::evidence::Evidence;

/// An answer with less than this share of the expected length, or more than its inverse, says something else.
const SHORTEST: f32 = 0.5;
/// The letters by which a short text may go past those limits.
const SLACK: f32 = 8.0;
/// The [`overlap`] below which an answer has next to nothing in common with the engine's own draft.
const UNRELATED: f32 = 0.2;
/// The length of a source from which two translations of it must have something in common.
const SENTENCE_LENGTH: usize = 20;

/// One text, with all that its answers are checked against.
pub struct Checker<'a> {
    pub validator: Validator<'a>,
    pub request: Request<'a>,
    pub evidence: &'a Evidence<'a>,
    /// The engine's own draft, if it has one.
    pub draft: Option<&'a str>,
    /// Whether a network made the draft, which then translates even the words that the memory lacks.
    pub is_from_network: bool,
}

impl Checker<'_> {
    /// An answer's faults, as the model is told them. What the engine's own draft breaks too is no fault, unless it
    /// would break the file.
    pub fn faults(&self, answer: &str) -> Vec<String> {
        let mut violations = self.validator.check(self.request, answer);
        if let Some(draft) = self.draft.filter(|_| !violations.is_empty()) {
            let own = self.validator.check(self.request, draft);
            violations.retain(|violation| violation.is_fatal || !own.contains(violation));
        }
        let mut faults = Vec::from_iter(violations.into_iter().map(|violation| violation.message));
        faults.extend(self.why_no_translation(answer).map(str::to_owned));
        faults
    }

    /// What shows that an answer is not a translation of its source, as when the model has obeyed that.
    fn why_no_translation(&self, answer: &str) -> Option<&'static str> {
        let source = self.request.text;
        let languages = &self.validator.memory.languages;
        if answer.trim().is_empty() || Some(answer) == self.draft {
            return None;
        }
        let expected = self.evidence.expected_length();
        let drafted = self.draft.map_or(expected, |draft| length(draft) as f32);
        let own = length(answer) as f32;
        let is_stray = |one: char| !one.is_whitespace() && one.is_control() || one == char::REPLACEMENT_CHARACTER;
        let is_copy = || {
            let pair = Pair { source: source.to_owned(), target: answer.to_owned(), ..Pair::default() };
            copied_sentences(&[pair], languages)[0]
        };
        let is_quotation = || {
            let [source, answer] = [source, answer].map(words);
            !answer.is_empty()
                && answer.len() + 1 < source.len()
                && source.windows(answer.len()).any(|run| run == answer)
        };
        if answer.chars().any(|one| is_stray(one) && !source.contains(one)) {
            Some("it has a control character")
        } else if own + SLACK / 2.0 < SHORTEST * expected.min(drafted) {
            Some("it leaves out much of the source")
        } else if own - SLACK > expected.max(drafted) / SHORTEST {
            Some("it says much more than the source")
        } else if !are_close(&languages.from, &languages.to)
            && (is_copy() || is_quotation() || other_language(&[answer], &languages.to).is_some())
        {
            Some("it is not in the target language")
        } else {
            self.is_unrelated(answer).then_some("it does not say what the source says")
        }
    }

    /// Whether an answer shares next to nothing with a sound draft, and lacks the memory's words for the source.
    fn is_unrelated(&self, answer: &str) -> bool {
        let Some(draft) = self.draft.filter(|_| length(self.request.text) >= SENTENCE_LENGTH) else { return false };
        let (known, found) = self.evidence.known_words(answer);
        (self.is_from_network || known >= 2) && 3 * found <= known && overlap(answer, draft) < UNRELATED
    }
}

fn words(text: &str) -> Vec<String> {
    text.split(|one: char| !one.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// Dice's coefficient of two texts' runs of three letters. A Chinese or Japanese character counts as such a run, so
/// that one limit serves for every script, as none would for chrF.
fn overlap(one: &str, other: &str) -> f32 {
    let [one, other] = [one, other].map(|text| {
        let mut runs = FxHashSet::from_iter(
            text.chars().filter(|&one| is_unspaced(one) && one.is_alphanumeric()).map(|one| vec![one]),
        );
        for word in words(&text.replace(is_unspaced, " ")) {
            runs.extend(Vec::from_iter(format!(" {word} ").chars()).windows(3).map(<[char]>::to_vec));
        }
        runs
    });
    2.0 * one.intersection(&other).count() as f32 / (one.len() + other.len()).max(1) as f32
}
