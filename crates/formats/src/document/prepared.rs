//! What a filter needs in order to prepare its files before they are paired by their keys.

use lichen_core::Result;

use super::{Changes, Document, FilePair, Filter, keyed};

impl Document {
    /// A document with this one's name, in UTF-8, that has another filter and another text.
    pub(crate) fn prepared(&self, filter: &'static dyn Filter, text: String) -> Self {
        Self::new(&self.path, filter, text)
    }
}

impl FilePair<'_> {
    /// What [`Filter::written`] gives by default.
    pub(crate) fn written_by_keys(self, changes: &Changes) -> Result<Vec<u8>> {
        keyed::written(self, changes)
    }
}
