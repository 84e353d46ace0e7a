//! Brings an existing table up to date with another. Rows are matched by their keys, and columns by their headings.

use std::collections::HashMap;

use lichen_core::{Error, LanguagePair, Result};

use super::Csv;
use super::cells::Row;
use super::headings::Heading;
use super::sheet::Sheet;
use crate::document::bilingual::{self, edited};
use crate::{Document, input};

/// `existing` with the rows that only `source` has. A row with no translation gets the source's text if that has
/// changed.
pub(super) fn updated(source: &Document, existing: &Document, languages: &LanguagePair) -> Result<Document> {
    let from = Sheet::read(source)?;
    let into = Sheet::read(existing)?;
    let given = from.columns(languages)?;
    let columns = into.columns(languages)?;
    if given.key.is_some() != columns.key.is_some() {
        let problem = "only one of this table and its source has a column of keys; choose another output";
        return Err(Error::in_file(&existing.path, problem));
    }
    let counterpart = |column: usize| match &into.headings[column] {
        _ if column == columns.source => Some(given.source),
        _ if Some(column) == columns.target => given.target,
        _ if Some(column) == columns.key => given.key,
        Heading::Other => (0..from.headings.len()).find(|&other| from.heading(other) == into.heading(column)),
        heading => from.headings.iter().position(|other| other == heading),
    };
    let counterparts = Vec::from_iter((0..into.headings.len()).map(counterpart));
    let copy = |row: &Row, column| existing.with_own_line_ends(&into.dialect.cell(row.text(column).unwrap_or("")));
    let has_translation = |row: &Row| {
        let mut targets =
            (0..into.headings.len()).filter(|&one| one != columns.source && into.headings[one].has_texts());
        targets.any(|column| row.text(Some(column)).is_some())
    };

    let own: HashMap<String, &Row> = into.keyed_rows(&columns)?.into_iter().collect();
    let newline = input::newline_of(&existing.text);
    let mut edits = Vec::new();
    let mut changed = 0;
    let mut end = into.header().end();
    for (key, row) in from.keyed_rows(&given)? {
        let Some(known) = own.get(&key) else {
            let cells = Vec::from_iter(counterparts.iter().map(|&column| copy(row, column)));
            edits.push((end..end, [newline, &cells.join(&into.dialect.separator.to_string())].concat()));
            continue;
        };
        end = known.end();
        let is_changed = known.text(Some(columns.source)).map(str::trim) != row.text(Some(given.source)).map(str::trim);
        if is_changed && !has_translation(known) {
            edits.push((known.cells[columns.source].span.clone(), copy(row, Some(given.source))));
        } else {
            changed += usize::from(is_changed);
        }
    }
    bilingual::updated(&Csv, source, existing.with_text(edited(&existing.text, edits)), changed, languages)
}
