//! What an earlier sync has seen of a page and its translation.

use std::collections::HashMap;

use crate::codes::stand_ins;

/// The units that a file had at the last sync. A page's blocks have no keys of their own, so this is what anchors
/// their pairing.
#[derive(Clone, Default)]
pub struct Known {
    /// For each unit's key, the checksum of its translation if it had one.
    pub(crate) translations: HashMap<String, Option<u32>>,
    /// For the key of each unit that has just been written, the [`fingerprint`] of its texts.
    pub(crate) drafts: HashMap<String, u32>,
}

impl Known {
    /// Takes each unit's key, and the [checksum](super::UnitText::checksum) of its translation if it had one.
    pub fn new(units: impl IntoIterator<Item = (String, Option<u32>)>) -> Self {
        Self { translations: units.into_iter().collect(), drafts: HashMap::new() }
    }

    /// Records the checksum of a unit's translation, in place of any that it had.
    pub fn insert(&mut self, key: &str, translation: u32) {
        self.translations.insert(key.to_owned(), Some(translation));
    }

    /// Records the texts that have just been written for a unit, one for each form. Their checksum is not known until
    /// the file is read again, and this lets that reading find them, however poor they are as translations.
    pub fn add_draft<'a>(&mut self, key: &str, forms: impl IntoIterator<Item = &'a str>) {
        self.translations.insert(key.to_owned(), None);
        self.drafts.insert(key.to_owned(), fingerprint(forms));
    }
}

/// A checksum of the letters and digits of some texts, which depends on neither their inline codes nor their order.
pub(crate) fn fingerprint<'a>(texts: impl IntoIterator<Item = &'a str>) -> u32 {
    let of_text = |text: &str| {
        let plain = lichen_core::text::spliced(text, stand_ins(text, 1).map(|(range, _)| (range, String::new())));
        crc32fast::hash(plain.replace(|c: char| !c.is_alphanumeric(), "").as_bytes())
    };
    texts.into_iter().map(of_text).fold(0, u32::wrapping_add)
}
