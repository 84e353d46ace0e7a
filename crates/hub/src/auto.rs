//! `--base auto`: OPUS-MT for the pair if the hub has it, else t5-small where that covers the pair.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use lichen_core::{Error, Language, Result};

use super::failure::{Failure, Outcome};
use super::hub::{Hub, Snapshot};
use super::{Base, Found, contents};

pub(super) const FALLBACK: &str = "google-t5/t5-small";
const FALLBACK_PAIRS: [(&str, &str); 3] = [("en", "de"), ("en", "fr"), ("en", "ro")];

/// How long a model's absence is remembered, so that a cached fallback needs no network.
pub(super) const ABSENCE_LIFE: Duration = Duration::from_hours(4 * 7 * 24);

/// Chooses the base for a pair of languages. A model is passed over only if it definitely cannot serve, or if this
/// machine is offline and has the fallback cached.
pub(super) fn choose(hub: &Hub, from: &Language, to: &Language) -> Result<Found> {
    let source = from.model_code();
    let target = to.model_code();
    let opus = format!("Helsinki-NLP/opus-mt-{source}-{target}");
    // Some pairs, such as en to tr, have only a newer and larger model.
    let large = format!("Helsinki-NLP/opus-mt-tc-big-{source}-{target}");
    let preferred = format!("the OPUS-MT model for {source} to {target}");
    let found = |snapshot: Snapshot, name: &str, why: &str| Ok(Found::Base(snapshot.into_base(name, why)));
    for name in [&opus, &large] {
        if let Some(Ok(snapshot)) = hub.cached(name, None).map(usable) {
            return found(snapshot, name, &format!("{preferred}, from the cache"));
        }
    }

    let has_fallback = FALLBACK_PAIRS.contains(&(source, target));
    let cached_fallback = || hub.cached(FALLBACK, None).filter(|_| has_fallback);
    let absence = Absence::of(hub, &opus);
    if absence.is_remembered()
        && let Some(snapshot) = cached_fallback()
    {
        return found(snapshot, FALLBACK, &format!("from the cache, as the hub did not offer {opus} when last asked"));
    }

    let failure = match hub.get(&opus, None).and_then(usable) {
        Ok(snapshot) => return found(snapshot, &opus, &preferred),
        Err(failure) => failure,
    };
    let passed_over = format!("{opus}: {failure}");
    if matches!(failure, Failure::Offline | Failure::Unreachable(_))
        && let Some(snapshot) = cached_fallback()
    {
        let base = snapshot.into_base(FALLBACK, &format!("from the cache, in place of {passed_over}"));
        // The user did not ask to work offline and may get another base tomorrow, so even a quiet run says so.
        if !hub.settings.offline {
            hub.reporter.warn(format_args!("Warning: the base is {}", base.reason));
        }
        return Ok(Found::Base(base));
    }
    if !failure.is_definite() {
        return Err(undecided(&failure, &opus));
    }

    let second = if has_fallback { FALLBACK } else { &large };
    match hub.get(second, None).and_then(usable) {
        Ok(snapshot) if has_fallback => {
            if matches!(failure, Failure::Absent(_)) {
                absence.remember();
            }
            found(snapshot, FALLBACK, &format!("in place of {passed_over}"))
        }
        Ok(snapshot) => found(snapshot, &large, &preferred),
        Err(failure) if failure.is_definite() => Ok(Found::NoModel(Error::new(format_args!(
            "no model for {from} to {to} ({passed_over}. {second}: {failure}); give --base a hub id or folder that \
             covers the pair, such as facebook/m2m100_418M"
        )))),
        Err(failure) => Err(undecided(&failure, second)),
    }
}

/// The fallback, for a pair that it covers, in place of a model that has failed its trial.
pub(super) fn fallback(hub: &Hub, from: &Language, to: &Language) -> Option<Base> {
    let snapshot = FALLBACK_PAIRS
        .contains(&(from.model_code(), to.model_code()))
        .then(|| hub.cached(FALLBACK, None).or_else(|| hub.get(FALLBACK, None).ok()));
    Some(snapshot??.into_base(FALLBACK, "in place of a model that failed its trial"))
}

/// Checks a cached model's vocabulary. The cache is shared with other programs, so it may hold a model that Lichen
/// would not have downloaded.
fn usable(snapshot: Snapshot) -> Outcome<Snapshot> {
    contents::check_vocabulary(&snapshot.folder).map(|()| snapshot)
}

fn undecided(failure: &Failure, model: &str) -> Error {
    failure.explain(model).map_message(|message| message + ". For a phrase-based engine, leave out --base")
}

/// A file that records that a hub does not have a model.
pub(super) struct Absence {
    pub path: PathBuf,
    /// The hub's address and whether it was sent a token, since either can change what it offers.
    request: String,
}

impl Absence {
    /// The file sits beside the fallback's: it goes when they do, and Python's cache tools ignore it there.
    ///
    /// Lichen 0.1.0 wrote `.lichen-refused--MODEL` for an expired token too, so that name must not be used again.
    pub fn of(hub: &Hub, model: &str) -> Self {
        let path = hub.cache(FALLBACK).root.join(format!(".lichen-absent--{}", model.replace('/', "--")));
        let token = if hub.settings.token().is_some() { "with" } else { "without" };
        Self { path, request: format!("{} {token} a token", hub.settings.endpoint) }
    }

    fn is_remembered(&self) -> bool {
        let written = fs::metadata(&self.path).and_then(|file| file.modified());
        written.is_ok_and(|time| time.elapsed().unwrap_or_default() < ABSENCE_LIFE)
            && fs::read_to_string(&self.path).is_ok_and(|request| request == self.request)
    }

    fn remember(&self) {
        // With a read-only cache, the hub is just asked again next time.
        let _ = fs::write(&self.path, &self.request);
    }
}
