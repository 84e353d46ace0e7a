//! The one way that every text takes through an engine:
//!
//! ```text
//! segment → look up → constrain → decode → validate ⇄ repair → restore → revise → estimate
//! ```

mod constrain;

mod look_up;
mod repair;
mod restore;
mod segment;
#[cfg(test)]
mod tests;
mod verdict;

use lichen_core::{Result, Task, counted};
use lichen_decoding::{Drafts, Method, Options, Origin, Sentence, Translation, Translator};
use lichen_llm::Reviser;
use lichen_memory::{Memory, Request};
use lichen_quality::{Estimator, Validator, most_instructive};
use rayon::prelude::*;

use self::constrain::Message;
use self::segment::Segments;

/// All that one call to translate works with.
pub struct Pipeline<'a> {
    pub memory: &'a Memory,
    pub validator: Validator<'a>,
    pub translator: &'a dyn Translator,
    /// The language model that may replace a draft, if the user has named one.
    pub reviser: Option<Reviser<'a>>,
    pub scope: Scope,
    pub options: Options,
    pub task: &'a Task<'a>,
}

/// What has a say besides the decoder and the constraints of the glossary.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// The memory gives exact matches, adapted matches and preferences.
    Everything,
    /// The memory gives no match and no preference.
    WithoutMemory,
    /// Nothing is looked up, since the draft must go on from what a translator has typed.
    Completion,
}

impl Scope {
    /// Only the network alone, asked for by name, does without the memory.
    pub fn of(method: Method) -> Self {
        if method == Method::Neural { Self::WithoutMemory } else { Self::Everything }
    }
}

impl Pipeline<'_> {
    /// One translation for each request.
    pub fn run(&self, requests: &[Request]) -> Result<Vec<Translation>> {
        let segments = Segments::split(self, requests)?;
        let mut translations = segments.join(self, self.translate(&segments.requests())?)?;
        if self.options.notes && self.options.is_job && self.scope == Scope::Everything {
            let drafted = Vec::from_iter((0..requests.len()).filter(|&at| !translations[at].origin.is_given()));
            for place in most_instructive(self.memory, &Vec::from_iter(drafted.iter().map(|&at| requests[at].text))) {
                translations[drafted[place]].is_instructive = true;
            }
        }
        if self.options.notes {
            let estimator = Estimator { memory: self.memory, glossary: self.validator.glossary };
            let own = translations.par_iter_mut().zip(requests).filter(|(one, _)| one.origin != Origin::Llm);
            own.for_each(|(translation, request)| {
                translation.estimate = Some(estimator.summarize(request.text, translation));
            });
        }
        Ok(translations)
    }

    /// The steps from "look up" to "revise".
    fn translate(&self, segments: &[Request]) -> Result<Vec<Translation>> {
        let matches: Vec<_> = segments.par_iter().map(|&segment| look_up::stored(self, segment)).collect();
        let unmatched = segments.par_iter().zip(&matches).filter(|(_, found)| found.is_none());
        let mut messages: Vec<_> = unmatched.map(|(&segment, _)| Message::new(self, segment)).collect();
        let sentences = constrain::sentences(self, &mut messages);
        let drafts = self.decode(&Vec::from_iter(&sentences), self.options);
        let repaired = repair::repair(self, sentences, drafts);
        let mut restored = restore::translations(self, &messages, repaired).into_iter();
        let mut all = Vec::from_iter(matches.into_iter().filter_map(|found| found.or_else(|| restored.next())));
        if let Some(reviser) = &self.reviser {
            reviser.revise(segments, &mut all, self.task)?;
            all.iter_mut().for_each(|one| one.alternatives.truncate(self.options.listed()));
        }
        for (one, segment) in all.iter_mut().zip(segments) {
            let exceeded = segment.max_length.filter(|&most| one.text().chars().count() > most);
            one.notes.extend(exceeded.map(|most| format!("it is over the limit of {}", counted(most, "character"))));
        }
        Ok(all)
    }

    /// Searches once for each sentence. Every search of the pipeline goes through here.
    fn decode(&self, sentences: &[&Sentence], options: Options) -> Vec<Drafts> {
        if sentences.is_empty() {
            return Vec::new();
        }
        tracing::debug!(sentences = sentences.len(), %options.method, ?options.trust, options.n_best, "searching");
        self.task.extend(sentences.len());
        self.translator.translate(sentences, options, self.task)
    }
}
