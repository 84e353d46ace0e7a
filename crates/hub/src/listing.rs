//! What `lichen models` says of each model that `auto` or `best` would try.

use lichen_core::{LanguagePair, Reporter};
use serde::Serialize;

use super::BaseRequest;
use super::candidates::{candidates, has_been_run};
use super::hub::Hub;
use super::table::Candidate;

/// A candidate for one pair of languages, with its turn and its state on this machine.
#[derive(Debug, Serialize)]
pub struct Listing {
    /// The source language, as a BCP 47 tag.
    pub from: String,
    /// The target language, as a BCP 47 tag.
    pub to: String,
    /// The model's place among those that `auto` tries, from 1.
    pub auto: Option<usize>,
    /// The model's place among those that `best` tries, from 1.
    pub best: Option<usize>,
    /// What the table of bases says of the model.
    #[serde(flatten)]
    pub candidate: Candidate,
    /// Whether the cache has all of the model.
    pub cached: bool,
    /// Whether Lichen has been measured with the model's real weights.
    pub has_been_run: bool,
}

/// The models that `auto` would try for a pair, and then those that only `best` would. The hub is not asked.
pub fn list(LanguagePair { from, to }: &LanguagePair) -> Vec<Listing> {
    let hub = Hub::from_environment(Reporter::silent());
    let auto = candidates(&BaseRequest::Auto, from, to);
    let best = candidates(&BaseRequest::Best, from, to);
    let listing = |candidate: &Candidate| {
        let place = |models: &[Candidate]| models.iter().position(|model| model == candidate).map(|place| place + 1);
        Listing {
            from: from.tag(),
            to: to.tag(),
            auto: place(&auto),
            best: place(&best),
            candidate: candidate.clone(),
            cached: hub.cached(&candidate.name, None).is_some(),
            has_been_run: has_been_run(&candidate.name),
        }
    };
    auto.iter().chain(best.iter().filter(|model| !auto.contains(model))).map(listing).collect()
}
