//! What the formats share whose files hold sources together with their translations.

use std::collections::HashMap;

use lichen_core::{Language, LanguagePair};

/// Gives each message of a file a key of its own.
#[derive(Default)]
pub(crate) struct Keys(HashMap<String, usize>);

impl Keys {
    /// The names joined by `|`, with ` (2)` or a higher number after them if an earlier message has the same.
    pub fn unique<'a>(&mut self, names: impl IntoIterator<Item = Option<&'a str>>) -> String {
        let mut key = Vec::from_iter(names.into_iter().flatten()).join("|");
        while let count @ 2.. = *self.0.entry(key.clone()).and_modify(|count| *count += 1).or_insert(1) {
            key = format!("{key} ({count})");
        }
        key
    }
}

/// Whether a file whose translations are in `language` is the source language's own. Its translations are then the
/// real wording, and its sources may be mere names.
pub(crate) fn is_source_language(language: &Language, languages: &LanguagePair) -> bool {
    language.is_equivalent(&languages.from) && !language.is_equivalent(&languages.to)
}
