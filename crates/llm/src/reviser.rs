//! The step of the pipeline in which a model's answer may take the place of a draft.

use std::sync::atomic::Ordering::Relaxed;

use lichen_core::text::visible;
use lichen_core::{Error, Result, Task};
use lichen_decoding::{Alternative, ConstraintKind, Origin, Translation};
use lichen_memory::Request;
use lichen_quality::{Estimator, Validator};
use rayon::prelude::*;

use crate::asking::{Outcome, Question, ask};
use crate::chooser::{Chooser, Comparison};
use crate::model::Llm;
use crate::trial::{Rival, chooser};

/// A language model at work for one engine.
#[derive(Clone, Copy)]
pub struct Reviser<'a> {
    /// The language model.
    pub llm: &'a Llm,
    /// The engine's validator, with its memory, its terms and the words of its corrections.
    pub validator: Validator<'a>,
    /// The engine, as a trial needs it. `None` if it has no model of its own, so that its drafts only copy the source.
    pub rival: Option<&'a dyn Rival>,
}

impl Reviser<'_> {
    /// Runs the model's trial now, unless that has been done.
    pub fn prepare(&self, task: &Task) -> Result<()> {
        self.chooser(task).map(drop)
    }

    /// Asks about each translation that a search has made, and puts the model's answer first where that is chosen. Each
    /// gets its estimate, and one that is replaced has the origin `Llm`.
    pub fn revise(&self, requests: &[Request], translations: &mut [Translation], task: &Task) -> Result<()> {
        let searched = requests.iter().copied().zip(translations).filter(|(_, own)| !own.origin.is_given());
        let searched = Vec::from_iter(searched);
        if searched.is_empty() {
            return Ok(());
        }
        let chooser = self.chooser(task)?;
        let questions =
            searched.iter().map(|(request, own)| Question { request: *request, own: self.rival.map(|_| &**own) });
        let outcomes = ask(self.llm, self.validator, &Vec::from_iter(questions), task)?;
        if self.rival.is_none() && self.llm.client.is_paused() {
            let to = &self.validator.memory.languages.to;
            return Err(Error::new(format_args!(
                "the language model does not answer, and nothing else can draft {to}; try again when it does"
            )));
        }
        let estimator = Estimator { memory: self.validator.memory, glossary: self.validator.glossary };
        searched.into_par_iter().zip(outcomes).for_each(|((request, own), outcome)| {
            let estimate = estimator.summarize(request.text, own);
            let own_confidence = own.estimate.insert(estimate).0;
            let tally = &self.llm.tally;
            let count = match outcome {
                Outcome::Valid(answer, comparison)
                    if self.prefers(&chooser, request, own, &answer, comparison.as_ref()) =>
                {
                    let agreement = comparison.map_or(0.0, |comparison| comparison.agreement);
                    self.replace(request, own, answer, chooser.quality.max(agreement * own_confidence));
                    &tally.taken
                }
                Outcome::Valid(..) => &tally.outranked,
                Outcome::Invalid(..) => &tally.invalid,
                Outcome::Unanswered => &tally.unanswered,
            };
            count.fetch_add(1, Relaxed);
        });
        Ok(())
    }

    /// A confidence, with the reviewer's note for a draft that the model has written.
    pub fn estimate(&self, confidence: f32) -> (f32, String) {
        let name = visible(self.llm.name());
        (confidence, format!("Lichen: by the language model {name}, confidence {:.0}%", 100.0 * confidence))
    }

    fn chooser(&self, task: &Task) -> Result<Chooser> {
        self.rival.map_or_else(|| Ok(Chooser::untried()), |rival| chooser(self.llm, self.validator, rival, task))
    }

    fn prefers(
        &self,
        chooser: &Chooser,
        request: Request,
        own: &Translation,
        answer: &str,
        comparison: Option<&Comparison>,
    ) -> bool {
        // A weak model that repeats the draft adds nothing to it, whereas a strong one vouches for it.
        if answer == own.text() {
            return chooser.trust() > 0.0;
        }
        comparison.is_none_or(|comparison| chooser.takes(comparison))
            || self.validator.check(request, own.text()).iter().any(|violation| violation.is_fatal)
    }

    /// Makes an answer the best alternative. Having no score, it takes that of the draft which it displaces.
    fn replace(&self, request: Request, own: &mut Translation, answer: String, confidence: f32) {
        let violations = self.validator.check(request, &answer).into_iter();
        let notes = Vec::from_iter(violations.filter(|one| one.kind == ConstraintKind::Term).map(|one| one.message));
        let (confidence, mut note) = self.estimate(confidence);
        note += if notes.is_empty() { "" } else { ", goes against the glossary" };
        let mut alternatives = vec![Alternative::new(answer.clone(), own.alternatives[0].score)];
        alternatives.extend(own.alternatives.drain(..).filter(|other| self.rival.is_some() && other.text != answer));
        *own = Translation { notes, estimate: Some((confidence, note)), ..Translation::new(alternatives, Origin::Llm) };
    }
}
