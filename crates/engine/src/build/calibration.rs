//! Calibrates confidence on the user's own pairs. Some teams' wording is easier to foresee than others'.

use lichen_core::Result;
use lichen_decoding::Method;
use lichen_llm::Rival;
use lichen_memory::unusual_entries;
use lichen_quality::{Estimator, Validator};

use crate::engine::Engine;
use crate::llm::OwnModels;

/// The pairs that are set aside and drafted, and the fewest in a memory that is much the same without them.
const HELD: usize = 48;
const MIN_PAIRS: usize = 500;

/// The correction to the confidence of an engine's guided drafts, or `None` if it has none or too few pairs.
pub fn confidence_offset(engine: &Engine) -> Result<Option<f32>> {
    let Engine { memory, models, glossary, .. } = engine;
    // A network that was trained on the memory has seen any pair that could be set aside.
    let is_pretrained = models.network().is_some_and(|model| model.provenance.network.is_none());
    if memory.len() < MIN_PAIRS || memory.is_tokenized || !is_pretrained || engine.usual_method() != Method::Guided {
        return Ok(None);
    }
    let held = unusual_entries(memory, HELD);
    let rest = &memory.without(&held);
    let requests = Vec::from_iter(held.iter().map(|entry| entry.request()));
    let validator = Validator { memory: rest, glossary, preferences: None };
    let drafts =
        OwnModels { models, method: Method::Guided, memory, runners_up: true }.translate_from(validator, &requests)?;
    Ok(Some(Estimator { memory: rest, glossary }.offset(&Vec::from_iter(held.into_iter().zip(&drafts)))))
}
