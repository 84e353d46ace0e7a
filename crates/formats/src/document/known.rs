//! What an earlier sync has seen of a page and its translation.

use std::collections::HashMap;

/// The units that a file had at the last sync. A page's blocks have no keys of their own, so this is what anchors
/// their pairing.
#[derive(Clone, Default)]
pub struct Known(HashMap<String, Option<u32>>);

impl Known {
    /// Takes each unit's key, and the [checksum](super::UnitText::checksum) of its translation if it had one.
    pub fn new(units: impl IntoIterator<Item = (String, Option<u32>)>) -> Self {
        Self(units.into_iter().collect())
    }
}
