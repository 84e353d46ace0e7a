//! Brings an existing string catalogue up to date with another.

use std::collections::HashMap;

use jsonc_parser::common::Ranged;
use lichen_core::{LanguagePair, Result};

use super::Xcstrings;
use super::catalogue::{Catalogue, Entry};
use super::localization::source_texts;
use crate::Document;
use crate::document::bilingual::{self, edited};
use crate::document::margin;

/// `existing` with the entries that only `source` has. One that has no translation is replaced if its source has
/// changed.
pub(super) fn updated(source: &Document, existing: &Document, languages: &LanguagePair) -> Result<Document> {
    let from = Catalogue::read(source)?;
    let into = Catalogue::read(existing)?;
    let own: HashMap<&str, Entry> = into.entries().map(|entry| (entry.key, entry)).collect();
    let mut edits = Vec::new();
    let mut first = Vec::new();
    let mut changed = 0;
    let mut previous_end = None;
    for entry in from.entries() {
        let copy = || existing.with_own_line_ends(&source.text[entry.member.start()..entry.member.end()]);
        let Some(known) = own.get(entry.key) else {
            let added = existing.with_own_line_ends(margin(&source.text, entry.member.start())) + &copy();
            match previous_end {
                Some(end) => edits.push((end..end, format!(",{added}"))),
                None => first.push(added),
            }
            continue;
        };
        previous_end = Some(known.member.end());
        let is_changed = source_texts(&from, &entry) != source_texts(&into, known);
        if is_changed && known.codes().all(|code| code == into.source_code) {
            edits.push((known.member.start()..known.member.end(), copy()));
        } else {
            changed += usize::from(is_changed);
        }
    }
    let start = into.strings().start() + 1;
    let comma = if first.is_empty() || own.is_empty() { "" } else { "," };
    edits.push((start..start, first.join(",") + comma));
    bilingual::updated(&Xcstrings, source, existing.with_text(edited(&existing.text, edits)), changed, languages)
}
