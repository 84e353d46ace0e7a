//! `--base auto`: OPUS-MT for the pair if it can be had, else t5-small where that covers the pair.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use lichen_core::{Error, Language, Result};

use super::Base;
use super::failure::Failure;
use super::hub::Hub;

const FALLBACK: &str = "google-t5/t5-small";
const FALLBACK_PAIRS: [(&str, &str); 3] = [("en", "de"), ("en", "fr"), ("en", "ro")];

/// How long the hub's refusal is taken as its answer, so that a cached fallback needs no network.
pub(super) const REFUSAL_LIFE: Duration = Duration::from_hours(4 * 7 * 24);

pub(super) fn choose(hub: &Hub, from: &Language, to: &Language) -> Result<Base> {
    let pair = (from.code(), to.code());
    let opus = format!("Helsinki-NLP/opus-mt-{}-{}", pair.0, pair.1);
    // Some pairs, such as en to tr, have only a newer and larger model.
    let large = format!("Helsinki-NLP/opus-mt-tc-big-{}-{}", pair.0, pair.1);
    let preferred = format!("the OPUS-MT model for {} to {}", pair.0, pair.1);
    if let Some((snapshot, name)) = [&opus, &large].into_iter().find_map(|name| Some((hub.cached(name, None)?, name))) {
        return Ok(snapshot.into_base(name, &preferred));
    }
    let is_covered = FALLBACK_PAIRS.contains(&pair);
    let cached_fallback = || if is_covered { hub.cached(FALLBACK, None) } else { None };
    let refusal = Refusal::of(hub, &opus);
    if refusal.is_fresh()
        && let Some(snapshot) = cached_fallback()
    {
        return Ok(snapshot.into_base(FALLBACK, &format!("because the hub did not offer {opus} when last asked")));
    }
    match hub.get(&opus, None) {
        Ok(snapshot) => Ok(snapshot.into_base(&opus, &preferred)),
        Err(Failure::Refused(status)) if is_covered => {
            let snapshot = hub.get(FALLBACK, None).map_err(|failure| failure.explain(FALLBACK))?;
            refusal.remember();
            Ok(snapshot.into_base(FALLBACK, &format!("because the hub does not offer {opus} (HTTP {status})")))
        }
        Err(Failure::Refused(status)) => match hub.get(&large, None) {
            Ok(snapshot) => Ok(snapshot.into_base(&large, &preferred)),
            Err(Failure::Refused(_)) => Err(Error::new(format_args!(
                "no model for {from} to {to}: the hub does not offer {opus} (HTTP {status}), and {FALLBACK} covers \
                 only en to de, fr and ro; give --base a hub id or folder that covers the pair, such as \
                 facebook/m2m100_418M"
            ))),
            Err(failure) => Err(failure.explain(&large)),
        },
        Err(failure @ (Failure::Offline | Failure::Network(_))) => match cached_fallback() {
            Some(snapshot) => {
                Ok(snapshot.into_base(FALLBACK, &format!("because {opus} could not be fetched: {}", failure.cause())))
            }
            None => Err(failure.explain(&opus)),
        },
        Err(failure) => Err(failure.explain(&opus)),
    }
}

/// A note that a hub refused a model. It holds the hub's address, since a mirror may offer what another does not.
pub(super) struct Refusal<'a> {
    pub path: PathBuf,
    endpoint: &'a str,
}

impl<'a> Refusal<'a> {
    /// The note sits beside the fallback's files: it goes when they do, and Python's cache tools ignore it there.
    pub fn of(hub: &'a Hub, model: &str) -> Self {
        let path = hub.cache(FALLBACK).root().join(format!(".lichen-refused--{}", model.replace('/', "--")));
        Self { path, endpoint: &hub.settings.endpoint }
    }

    fn is_fresh(&self) -> bool {
        let written = fs::metadata(&self.path).and_then(|file| file.modified());
        written.is_ok_and(|time| time.elapsed().unwrap_or_default() < REFUSAL_LIFE)
            && fs::read_to_string(&self.path).is_ok_and(|endpoint| endpoint == self.endpoint)
    }

    fn remember(&self) {
        // With a read-only cache, the hub is just asked again next time.
        let _ = fs::write(&self.path, self.endpoint);
    }
}
