//! Measures how far to trust a model, once for an engine, on pairs that are hidden from both.

use std::sync::PoisonError;

use lichen_core::{Result, Task};
use lichen_decoding::Translation;
use lichen_memory::{Entry, Memory, Request, unusual_entries};
use lichen_quality::{Validator, sentence_chrf};

use twox_hash::XxHash3_64;

use crate::asking::{Outcome, Question, ask};
use crate::chooser::{Chooser, Example, WEIGHTS_FILE};
use crate::model::Llm;

/// The most pairs that are set aside, and the fewest that are worth a trial.
const MOST_HELD: usize = 48;
const FEWEST_HELD: usize = 8;
/// At most one pair in this many is set aside, so that the engine which is tried is much like the real one.
const ONE_IN: usize = 4;

/// The engine that a model is tried against.
pub trait Rival: Sync {
    /// What tells this engine from others with the same memory, such as its method and its base.
    fn name(&self) -> String;

    /// Translates with models that are counted from the validator's memory in place of the engine's own.
    fn translate_from(&self, validator: Validator, requests: &[Request]) -> Result<Vec<Translation>>;
}

/// The chooser for a model and an engine, which is measured unless it is cached.
pub fn chooser(llm: &Llm, validator: Validator, rival: &dyn Rival, task: &Task) -> Result<Chooser> {
    let identity = identity(validator.memory, rival);
    let place =
        llm.choosers.lock().unwrap_or_else(PoisonError::into_inner).entry(identity.clone()).or_default().clone();
    let mut known = place.lock().unwrap_or_else(PoisonError::into_inner);
    let key = [&identity, WEIGHTS_FILE];
    if let Some(chooser) = known.clone().or_else(|| llm.cache.get(&key)) {
        return Ok(known.insert(chooser).clone());
    }
    let memory = validator.memory;
    let to = &memory.languages.to;
    let held = unusual_entries(memory, MOST_HELD.min(memory.len() / ONE_IN));
    if held.len() < FEWEST_HELD {
        let line = format!("{}: there are too few pairs in {to} to try it on, so it is believed", llm.name());
        llm.reporter.notice(line);
        return Ok(known.insert(Chooser::untried()).clone());
    }
    if llm.client.is_paused() {
        return llm.client.check().map(|()| Chooser::fitted(&[], 0));
    }
    let Scores { examples, unusable_drafts } = scores(llm, validator, rival, &held, task)?;
    let chooser = Chooser::fitted(&examples, unusable_drafts.len());
    let answered = examples.len() + unusable_drafts.len();
    // A trial that an outage has cut short serves for this call, and is finished from the cache by a later one.
    if 2 * answered >= held.len() && !llm.client.is_paused() {
        let mean = |of_example: &dyn Fn(&Example) -> f32| {
            100.0 * (examples.iter().map(of_example).sum::<f32>() + unusable_drafts.iter().sum::<f32>())
                / answered as f32
        };
        llm.reporter.notice(format_args!(
            "{}: on {answered} of your pairs in {to}, {} answers were valid. Taking those gives chrF {:.1}, and \
             Lichen alone has {:.1}",
            llm.name(),
            examples.len(),
            mean(&|one| one.answer),
            mean(&|one| one.draft),
        ));
        llm.cache.put(&key, &chooser);
        *known = Some(chooser.clone());
    }
    Ok(chooser)
}

/// What a trial is cached under. It stays as pairs are learned, and changes about once each time that the memory
/// doubles: that is how often a new pair has the lowest hash.
fn identity(memory: &Memory, rival: &dyn Rival) -> String {
    let hash = |entry: &Entry| {
        XxHash3_64::oneshot_with_seed(XxHash3_64::oneshot(entry.source.as_bytes()), entry.target.as_bytes())
    };
    let lowest = memory.newest().map(hash).min();
    let size = memory.len().checked_ilog(4);
    let languages = &memory.languages;
    format!("{} {} {} {lowest:?} {size:?} {}", languages.from, languages.to, rival.name(), env!("CARGO_PKG_VERSION"))
}

/// What the pairs that were set aside have shown.
#[derive(Default)]
struct Scores {
    examples: Vec<Example>,
    /// The draft's chrF for each pair that had no valid answer.
    unusable_drafts: Vec<f32>,
}

fn scores(llm: &Llm, validator: Validator, rival: &dyn Rival, held: &[&Entry], task: &Task) -> Result<Scores> {
    let memory = validator.memory.without(held);
    let requests = Vec::from_iter(held.iter().map(|entry| entry.request()));
    // The corrections' words are left out, since a hidden pair may be what they come from.
    let validator = Validator { memory: &memory, glossary: validator.glossary, preferences: None };
    let drafts = rival.translate_from(validator, &requests)?;
    let questions = requests.iter().zip(&drafts).map(|(&request, own)| Question { request, own: Some(own) });
    let outcomes = ask(llm, validator, &Vec::from_iter(questions), task)?;
    let mut scores = Scores::default();
    for ((outcome, own), entry) in outcomes.into_iter().zip(&drafts).zip(held) {
        let chrf = |text: &str| sentence_chrf(text, &entry.target) as f32 / 100.0;
        let draft = chrf(own.text());
        match outcome {
            Outcome::Valid(answer, Some(comparison)) => {
                scores.examples.push(Example { comparison, answer: chrf(&answer), draft })
            }
            Outcome::Invalid(..) => scores.unusable_drafts.push(draft),
            _ => {}
        }
    }
    Ok(scores)
}
