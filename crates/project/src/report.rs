//! The Markdown that describes a sync's drafts in a pull request.

use std::collections::HashSet;
use std::io::Read;
use std::path::Path;

use lichen_core::{Error, Result, counted};
use lichen_formats::Unit;
use lichen_formats::overwriting::holds_something;

use crate::lock::DraftRecord;
use crate::state::State;
use crate::translation::Translation;

/// GitHub takes at most 65,536 characters as the description of a pull request.
const MAX_BYTES: usize = 60_000;
/// The most characters of a text that are shown.
const MAX_SHOWN: usize = 400;

const HEADING: &str = "## Drafts by Lichen";

/// Refuses a path for the report that holds anything but an earlier report.
pub fn check_report_path(path: &Path) -> Result<()> {
    let mut start = [0; HEADING.len()];
    let mut read_start = || std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start));
    if holds_something(path)? && (read_start().is_err() || start != HEADING.as_bytes()) {
        return Err(Error::in_file(
            path,
            "this holds something other than a report, which would be lost; choose another name",
        ));
    }
    Ok(())
}

/// One draft.
pub struct Row<'a> {
    pub translation: &'a Translation<'a>,
    pub unit: &'a Unit,
    pub record: &'a DraftRecord,
    pub is_written: bool,
    /// Whether the draft was to go into a file that could not be written.
    pub is_blocked: bool,
    /// Whether the draft is among those whose review would teach the engine most.
    pub is_instructive: bool,
    /// The unit's state before the draft.
    pub state: State,
}

/// A table of the drafts: those that would teach most, and then the least confident.
pub fn report(mut rows: Vec<Row>) -> String {
    let mut text = format!("{HEADING}\n\n");
    if rows.is_empty() {
        return text + "There are no new drafts.\n";
    }
    rows.sort_by_key(|row| (!row.is_instructive, row.record.confidence));
    let languages: HashSet<_> = rows.iter().map(|row| &row.translation.languages.to).collect();
    let order = match rows[0].is_instructive {
        true => {
            "Those marked \"first\" share most new wording with the others: once they are reviewed, `lichen sync --redraft` \
         drafts the others better. Then come the least confident."
        }
        false => "The least confident come first.",
    };
    let written = rows.iter().filter(|row| row.is_written).count();
    text += &format!(
        "Lichen made {} in {}: {written} in the files, and {} waiting in `lichen.lock`. {order} \
         Edit a draft in its file, or accept it with `lichen approve --language L KEY`.\n\n\
         | Confidence | Language | Key | Source | Draft | Where it is |\n|--:|---|---|---|---|---|\n",
        counted(rows.len(), "draft"),
        counted(languages.len(), "language"),
        rows.len() - written
    );
    for (place, row) in rows.iter().enumerate() {
        let line = line(row);
        if text.len() + line.len() > MAX_BYTES {
            return text + &format!("\nThe other {} are in `lichen.lock`.\n", rows.len() - place);
        }
        text += &line;
    }
    text
}

fn line(row: &Row) -> String {
    let Row { translation, unit, record, .. } = row;
    let with_old = |now: String, old: Option<&Vec<String>>| match old {
        Some(old) => format!("{now}<br>was {}", codes(old)),
        None => now,
    };
    let old = record.replaces.as_ref();
    let place = match &record.problem {
        _ if row.is_written => code(&translation.path.to_string_lossy()),
        _ if row.is_blocked => "waiting: its file could not be written".to_owned(),
        Some(problem) => format!("waiting: {}", code(problem)),
        None if row.state == State::Stale => "waiting: the old translation stays until this is approved".to_owned(),
        None => "waiting: under the threshold".to_owned(),
    };
    let first = if row.is_instructive { ", first" } else { "" };
    let comment = unit.comment.as_ref().map_or(String::new(), |comment| format!("<br>comment: {}", code(comment)));
    format!(
        "| {}%{first} | {} | {}{comment} | {} | {} | {place} |\n",
        record.confidence,
        translation.languages.to,
        code(&unit.key),
        with_old(codes(&unit.source.texts), old.map(|old| &old.source)),
        with_old(codes(record.draft.iter().flatten()), old.map(|old| &old.translation)),
    )
}

fn codes<'a>(texts: impl IntoIterator<Item = &'a String>) -> String {
    Vec::from_iter(texts.into_iter().map(|text| code(text))).join("<br>")
}

/// A text as a code span in a table's cell, where it can be no link, mention, image or markup.
fn code(text: &str) -> String {
    let plain = |character: char| match character {
        '\n' => '↵',
        _ if character.is_control() || ['\u{2028}', '\u{2029}'].contains(&character) => ' ',
        _ => character,
    };
    let mut shown: String = text.chars().take(MAX_SHOWN).map(plain).collect();
    shown.extend(text.chars().nth(MAX_SHOWN).map(|_| '…'));
    // Renderers disagree about a backslash before an escaped pipe.
    let shown = shown.replace("\\|", "\\ |").replace('|', "\\|");
    let fence = "`".repeat(1 + shown.split(|character| character != '`').map(str::len).max().unwrap_or(0));
    let space = if shown.is_empty() || shown.starts_with('`') || shown.ends_with('`') { " " } else { "" };
    format!("{fence}{space}{shown}{space}{fence}")
}

#[test]
fn a_text_cannot_leave_its_code_span_or_its_cell() {
    assert_eq!(code("a | b\n@all"), "`a \\| b↵@all`");
    assert_eq!(code("`` <img src=x> `"), "``` `` <img src=x> ` ```");
}
