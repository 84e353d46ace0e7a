//! Remembers that a hub lacks a model, so that the cached model which stands in for it needs no network.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use super::hub::Hub;

/// How long a model's absence is remembered.
pub(super) const ABSENCE_LIFE: Duration = Duration::from_hours(4 * 7 * 24);

/// A file that records that a hub does not have a model.
pub(super) struct Absence {
    pub path: PathBuf,
    /// The hub's address and whether it was sent a token, since either can change what it offers.
    request: String,
}

impl Absence {
    /// The file sits beside those of the model that stands in: it goes when they do, and Python's cache tools ignore it
    /// there.
    ///
    /// Lichen 0.1.0 wrote `.lichen-refused--MODEL` for an expired token too, so that name must not be used again.
    pub fn of(hub: &Hub, model: &str, stand_in: &str) -> Self {
        let path = hub.cache(stand_in).root.join(format!(".lichen-absent--{}", model.replace('/', "--")));
        let token = if hub.settings.token().is_some() { "with" } else { "without" };
        Self { path, request: format!("{} {token} a token", hub.settings.endpoint) }
    }

    pub fn is_remembered(&self) -> bool {
        let written = fs::metadata(&self.path).and_then(|file| file.modified());
        written.is_ok_and(|time| time.elapsed().unwrap_or_default() < ABSENCE_LIFE)
            && fs::read_to_string(&self.path).is_ok_and(|request| request == self.request)
    }

    pub fn remember(&self) {
        // With a read-only cache, the hub is just asked again next time.
        let _ = fs::write(&self.path, &self.request);
    }
}
