//! Repairs a draft that has lost or added a word, is too long, or has the wrong form of address.

use lichen_core::is_negation;
use lichen_core::text::{is_quote, without_emphasis};
use lichen_decoding::{Alternative, Drafts, Trust};

use lichen_quality::{Adequacy, sentence_chrf};

use super::overcopying::overcopied;
use super::{Case, Remedy};
use crate::pipeline::Pipeline;

/// The most drafts of one search that are judged in place of a faulty one, since the network reads each again.
const MAX_JUDGED: usize = 3;

/// The least chrF against the faulty draft of one that only puts a lost word back. A draft that has changed more has as
/// a rule lost more of the team's wording than it has gained in meaning.
const MIN_LIKENESS: f64 = 65.0;

impl Case {
    /// Judges the best draft, and lines up the remedies if it is not clean.
    pub(super) fn judge(&mut self, pipeline: &Pipeline) {
        let draft = &self.drafts.alternatives[0].text;
        self.verdict = pipeline.judge(&self.sentence, &self.source, &self.drafts.alternatives[0]);
        if self.verdict.is_clean() {
            return;
        }
        let faults = Vec::from_iter(self.verdict.faults.iter().map(|fault| &fault.message));
        tracing::debug!(target: "lichen_text", source = self.source, draft, ?faults, "found a faulty draft");
        self.judged.push(draft.clone());
        self.sentence.lost_words = self.verdict.faults.iter().filter_map(|fault| fault.lost.clone()).collect();
        self.sentence.avoided = self.verdict.faults.iter().filter_map(|fault| fault.added.clone()).collect();
        let has_target = !(self.sentence.lost_words.is_empty() && self.sentence.avoided.is_empty());
        // Given more say, the network would put the source's quotation marks in place of the team's.
        let is_replaced = |mark: &char| is_quote(*mark) && !"'’".contains(*mark) && !draft.contains(*mark);
        let replaced = self.source.chars().filter(is_replaced).filter(|_| draft.contains(is_quote));
        self.sentence.avoided.extend(replaced.map(String::from));
        let is_grave = self.verdict.faults.iter().any(|fault| fault.is_grave);
        let supports = |trust| pipeline.translator.supports(trust);
        // Phrases can take the other form from another pair. A network that may not write its own writes nonsense.
        let wrong = self.verdict.wrong_address.filter(|_| !supports(Trust::Reduced));
        self.sentence
            .avoided
            .extend(wrong.iter().flat_map(|one| one.words(&pipeline.memory.languages.to)).map(String::from));
        self.remedies = match has_target {
            _ if !supports(Trust::Reduced) => vec![Remedy::LongList],
            true if is_grave && supports(Trust::None) => vec![Remedy::NetworkAlone, Remedy::Targeted],
            true => vec![Remedy::LessTrust, Remedy::Targeted],
            false => vec![Remedy::LessTrust, Remedy::LongList],
        };
    }

    /// Takes the first of a search's drafts with which nothing is wrong, or else one with fewer faults than the best so far.
    pub(super) fn review_faults(&mut self, pipeline: &Pipeline, mut drafts: Drafts) {
        drafts.alternatives.retain(|draft| {
            self.is_valid(draft)
                && overcopied(pipeline.memory, &self.source, &without_emphasis(&draft.text).0).is_none()
        });
        // No repair is worth a "not" that neither the source nor the first draft has.
        let negations = |text: &str| {
            text.split(|one: char| !one.is_alphabetic() && !"'’".contains(one)).filter(|word| is_negation(word)).count()
        };
        let most = negations(&self.source).max(negations(&self.drafts.alternatives[0].text));
        drafts.alternatives.retain(|draft| negations(&draft.text) <= most);
        if self.copied.is_some() && !drafts.alternatives.is_empty() {
            self.fallback.get_or_insert_with(|| drafts.clone());
        }
        // A network is no judge of its own nonsense, so a new draft must keep half of the words that the memory vouches for.
        let adequacy = Adequacy { memory: pipeline.memory, network: None };
        let accounted = |draft: &Alternative| adequacy.accounted_words(&self.source, &draft.text);
        let least = accounted(&self.drafts.alternatives[0]).div_ceil(2);
        drafts.alternatives.retain(|draft| {
            let begins_alike =
                |other: &str| other.starts_with(char::is_alphanumeric) == draft.text.starts_with(char::is_alphanumeric);
            (begins_alike(&self.source) || begins_alike(&self.drafts.alternatives[0].text))
                && !self.judged.contains(&draft.text)
                && !pipeline.is_too_long(&self.sentence, &draft.text)
                && accounted(draft) >= least
        });
        let is_grave = self.copied.is_some() || self.verdict.faults.iter().any(|fault| fault.is_grave);
        if !is_grave && !self.sentence.lost_words.is_empty() {
            drafts
                .alternatives
                .retain(|draft| sentence_chrf(&draft.text, &self.drafts.alternatives[0].text) >= MIN_LIKENESS);
        }
        for (at, draft) in drafts.alternatives.iter().enumerate().take(MAX_JUDGED) {
            self.judged.push(draft.text.clone());
            let verdict = pipeline.judge(&self.sentence, &self.source, draft);
            if verdict.is_clean() || verdict.faults.len() < self.verdict.faults.len() {
                self.drafts = Drafts { alternatives: drafts.alternatives[at..].into(), ..drafts.clone() };
                self.copied = None;
                self.verdict = verdict;
            }
            if self.verdict.is_clean() {
                return self.remedies.clear();
            }
        }
    }
}
