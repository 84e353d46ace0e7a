//! Repairs a draft that is the stored translation of another source, wholly or in one stray word.

use lichen_core::is_negation;
use lichen_core::text::without_emphasis;
use lichen_decoding::{Alternative, Drafts, Trust};
use lichen_memory::Memory;
use lichen_quality::{Copied, Difference, Overcopying, StrayWords};

use super::{Case, Remedy};
use crate::pipeline::{Pipeline, Scope};

/// The largest gap, in mean log probability of a piece, at which a runner-up replaces an over-copied draft. So close a
/// runner-up is as a rule the stored translation with the changed word put right. One further behind may
/// say the opposite of the source, and must show that it has the new word.
const CLOSE_RUNNER_UP: f32 = 0.4;

impl Case {
    /// Finds out whether the best draft is over-copied, wholly or in one stray word.
    pub(super) fn diagnose_copying(&mut self, pipeline: &Pipeline) {
        if pipeline.scope == Scope::WithoutMemory || !pipeline.memory.can_guide() {
            return;
        }
        let draft = without_emphasis(&self.drafts.alternatives[0].text).0;
        self.copied = overcopied(pipeline.memory, &self.source, &draft);

        self.remedies = match self.copied.as_ref().map(|copied| copied.difference) {
            None => Vec::new(),
            // "Fehler" is rightly the same in both numbers, so only a network that is given more say may change the draft.
            Some(Difference::Number) => vec![Remedy::LessTrust],
            Some(Difference::Wording) => vec![Remedy::LongList, Remedy::NetworkAlone],
            Some(Difference::Meaning) => vec![Remedy::LessTrust, Remedy::LongList],
        };
        if self.copied.is_none() && self.has_stray_word(pipeline, &draft) {
            self.remedies.push(Remedy::LessTrust);
        }
    }

    /// Only a guided search can borrow a single word of a match.
    fn has_stray_word(&self, pipeline: &Pipeline, draft: &str) -> bool {
        let network = pipeline.validator.preferences.and_then(|one| one.network);
        network.filter(|_| pipeline.translator.supports(Trust::Reduced)).is_some_and(|network| {
            StrayWords { memory: pipeline.memory, network, is_misled: self.copied.is_some() }
                .are_in(&self.source, draft)
        })
    }

    /// Takes what a remedy for over-copying has found, if that is better.
    pub(super) fn review_copying(&mut self, pipeline: &Pipeline, remedy: Remedy, mut drafts: Drafts) {
        let best = drafts.alternatives[0].score;
        let copied = |draft: &Alternative| {
            overcopied(pipeline.memory, &self.source, &without_emphasis(&draft.text).0).map(|pair| pair.source)
        };
        if remedy == Remedy::NetworkAlone && copied(&drafts.alternatives[0]) == copied(&self.drafts.alternatives[0]) {
            return self.adopt(pipeline, self.drafts.clone());
        }
        let has_negation = |text: &str| text.split(|letter: char| !letter.is_alphabetic()).any(is_negation);
        let needs_negation = has_negation(&self.source) && has_negation(&self.drafts.alternatives[0].text);
        drafts.alternatives.retain(|draft| {
            (!needs_negation || has_negation(&draft.text)) && self.is_valid(draft) && copied(draft).is_none()
        });
        let is_mended = |draft: &Alternative| {
            let text = &without_emphasis(&draft.text).0;
            let has_new_word = |copied| guides(pipeline.memory).any(|one| one.has_new_word(copied, &self.source, text));
            (best - draft.score <= CLOSE_RUNNER_UP || self.copied.as_ref().is_some_and(has_new_word))
                && !self.has_stray_word(pipeline, text)
                && pipeline.judge(&self.sentence, &self.source, draft).is_clean()
        };
        match (remedy, drafts.alternatives.first()) {
            (Remedy::LongList, _) if let Some(at) = drafts.alternatives.iter().position(is_mended) => {
                drafts.alternatives.drain(..at);
                self.adopt(pipeline, drafts);
            }
            (Remedy::LessTrust, Some(first)) if first.score == best => self.adopt(pipeline, drafts),
            (Remedy::LessTrust, _) | (_, None) => {}
            _ => _ = self.fallback.get_or_insert(drafts),
        }
    }
}

/// The tests for over-copying from the memory, and then from any background, whose pairs mislead a search as easily.
fn guides(memory: &Memory) -> impl Iterator<Item = Overcopying<'_>> {
    [memory].into_iter().chain(memory.background()).map(Overcopying)
}

pub(super) fn overcopied(memory: &Memory, source: &str, draft: &str) -> Option<Copied> {
    guides(memory).find_map(|one| one.copied(source, draft))
}
