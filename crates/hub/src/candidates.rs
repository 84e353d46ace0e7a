//! The order in which `auto` and `best` try the models for a pair of languages.

use lichen_core::Language;

use super::BaseRequest;
use super::table::{Candidate, listed};

pub(super) const T5_SMALL: &str = "google-t5/t5-small";
pub(super) const T5_BASE: &str = "google-t5/t5-base";
pub(super) const M2M_100: &str = "facebook/m2m100_418M";

/// How much published chrF `auto` gives up for a smaller model. OPUS-MT's big models have three times the weights.
const AFFORDABLE_LOSS: f64 = 6.0;

/// Whether Lichen has been measured with the real weights of the model that has this hub id.
pub(super) fn has_been_run(name: &str) -> bool {
    [T5_SMALL, T5_BASE, "t5-small", "t5-base"].contains(&name)
}

/// The models that a request tries, from its first choice. A request that names its base has none.
pub(super) fn candidates(request: &BaseRequest, from: &Language, to: &Language) -> Vec<Candidate> {
    let mut models = listed(from, to);
    // M2M-100 is eight times the download of t5-small, and has never been run.
    if models.iter().any(|model| model.name == T5_SMALL) {
        models.retain(|model| model.name != M2M_100);
    }
    match request {
        BaseRequest::Named(_) => Vec::new(),
        BaseRequest::Auto if models.is_empty() => by_convention(from, to).into(),
        BaseRequest::Auto => smallest_first(models),
        BaseRequest::Best if models.is_empty() => {
            by_convention(from, to).into_iter().rev().chain(multilingual(from, to)).collect()
        }
        BaseRequest::Best => models,
    }
}

/// Reorders models that come from the highest score: first the smallest OPUS-MT model that is good enough, and then
/// t5-small, or else the other OPUS-MT models and M2M-100.
fn smallest_first(models: Vec<Candidate>) -> Vec<Candidate> {
    let (mut opus, mut others): (Vec<_>, Vec<_>) =
        models.into_iter().partition(|model| model.name != M2M_100 && !has_been_run(&model.name));
    let enough = opus.first().and_then(|top| top.chrf).map(|chrf| chrf - AFFORDABLE_LOSS);
    opus.sort_by_key(|model| (model.chrf < enough, model.megabytes));
    others.retain(|model| model.name != T5_BASE);
    if others.iter().any(|model| model.name == T5_SMALL) {
        opus.truncate(1);
    }
    opus.extend(others);
    opus
}

/// The ids that OPUS-MT's models of base and of big size have, if there are any for a pair that the table lacks.
fn by_convention(from: &Language, to: &Language) -> [Candidate; 2] {
    ["opus-mt", "opus-mt-tc-big"].map(|series| Candidate {
        name: format!("Helsinki-NLP/{series}-{}-{}", from.model_code(), to.model_code()),
        token: None,
        megabytes: None,
        licence: None,
        chrf: None,
        test_set: None,
    })
}

/// M2M-100 for two languages other than English, if the table shows that it reads the one and writes the other.
fn multilingual(from: &Language, to: &Language) -> Option<Candidate> {
    let english = "en".parse().ok().filter(|_| from.current_code() != to.current_code())?;
    let listing = |from, to| listed(from, to).into_iter().find(|model| model.name == M2M_100);
    let model = listing(from, &english).and(listing(&english, to))?;
    Some(Candidate { chrf: None, test_set: None, ..model })
}
