//! A concept to a row, with what other columns say of it.

use std::path::Path;

use lichen_core::{Error, Language, Result};

use super::status::{Problem, Usage, parse_flag, usage};
use super::{GlossaryFile, Status, label};
use crate::has_spreadsheet_error;
use crate::memory::tables::{Columns, Tables, heads};

const STATUS_NAMES: [&str; 12] = [
    "status",
    "state",
    "termstate",
    "termstatus",
    "targetstatus",
    "targettermstatus",
    "administrativestatus",
    "usagestatus",
    "approvalstatus",
    "approval",
    "reviewstatus",
    "evaluation",
];
const KEPT_NAMES: [&str; 3] = ["donottranslate", "dnt", "untranslatable"];

/// The columns that say how a row's target may be used.
struct UsageColumns {
    status: Option<usize>,
    untranslated: Option<usize>,
    forbidden: Option<usize>,
    approved: Option<usize>,
    /// memoQ's `Term_Info`, a list of settings in which `NonTerm` forbids the term.
    settings: Option<usize>,
}

pub(super) fn read(path: &Path, Tables { found, skipped }: Tables, to: &Language) -> Result<GlossaryFile> {
    let mut file = GlossaryFile { skipped, ..GlossaryFile::default() };
    for (rows, Columns { header, sides, .. }) in found {
        let names = header.map(|header| &rows[header].1);
        let columns = UsageColumns::new(names.map_or(&[], Vec::as_slice), sides, to);
        file.lacks_header = header.is_none();
        for (line, cells) in rows.iter().skip(header.unwrap_or(0)).filter(|row| Some(&row.1) != names) {
            let [source, target] = sides.map(|at| cell(cells, Some(at)));
            if has_spreadsheet_error(source, target) {
                file.skipped.add(1, "with a spreadsheet error");
                continue;
            }
            let usage = columns.usage(cells).map_err(|problem| Error::at_line(path, *line, problem))?;
            file.add(&[source.to_owned()], &[(target.to_owned(), usage)]);
        }
    }
    Ok(file)
}

fn cell(cells: &[String], at: Option<usize>) -> &str {
    at.and_then(|at| cells.get(at)).map_or("", String::as_str)
}

impl UsageColumns {
    fn new(headings: &[String], sides: [usize; 2], to: &Language) -> Self {
        let find = |names: &[&str]| target_column(headings, names, sides[1], to);
        Self {
            status: find(&STATUS_NAMES),
            untranslated: find(&KEPT_NAMES),
            forbidden: find(&["forbidden"]),
            approved: find(&["approved"]),
            settings: find(&["terminfo"]),
        }
    }

    fn usage(&self, cells: &[String]) -> std::result::Result<Usage, Problem> {
        let stated = usage(cell(cells, self.status))?;
        let is_non_term = cell(cells, self.settings).split(';').any(|setting| label(setting) == "nonterm");
        Ok(if parse_flag(cell(cells, self.untranslated))? == Some(true) {
            Usage::Untranslated
        } else if is_non_term || parse_flag(cell(cells, self.forbidden))? == Some(true) {
            Usage::Rated(Status::Forbidden)
        } else if parse_flag(cell(cells, self.approved))? == Some(false) && stated != Usage::Rated(Status::Forbidden) {
            Usage::Unapproved
        } else {
            stated
        })
    }
}

/// The column with one of these names that speaks of the target.
///
/// A termbase's export has one for each language. Each then names its language, as in `Status [de]`, or follows its
/// terms.
fn target_column(headings: &[String], names: &[&str], target: usize, to: &Language) -> Option<usize> {
    let is_name = |text: &str| names.contains(&&*label(text));
    let names_target = |heading: &String| {
        let gaps = heading.match_indices([' ', '_', '-', ':', '(', '[']).map(|(at, _)| heading.split_at(at));
        let mut halves = gaps.flat_map(|(before, after)| [(before, after), (after, before)]);
        halves
            .any(|(name, rest)| is_name(name) && heads(rest.trim_matches([' ', '_', '-', ':', '(', '[', ']', ')']), to))
    };
    let plain: Vec<usize> = (0..headings.len()).filter(|&at| is_name(&headings[at])).collect();
    let following = plain.iter().find(|&&at| at > target);
    headings.iter().position(names_target).or(following.or(plain.first()).copied())
}
