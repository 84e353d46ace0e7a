//! A term to a row, with what other columns say of it.

use super::{Concept, GlossaryFile, Status, label, status};
use crate::memory::tables::{Columns, Tables};

const STATUS_NAMES: [&str; 4] = ["status", "termstatus", "targetstatus", "administrativestatus"];
const KEPT_NAMES: [&str; 3] = ["donottranslate", "dnt", "untranslatable"];

pub(super) fn read(Tables { found, skipped }: Tables) -> GlossaryFile {
    let mut file = GlossaryFile { skipped, ..GlossaryFile::default() };
    for (rows, Columns { header, sides, .. }) in found {
        let names = header.map(|header| &rows[header].1);
        let find = |known: &[&str]| names?.iter().position(|name| known.contains(&&*label(name)));
        let (stated, kept, forbidden) = (find(&STATUS_NAMES), find(&KEPT_NAMES), find(&["forbidden"]));
        file.lacks_header = header.is_none();
        for (_, cells) in rows.iter().skip(header.unwrap_or(0)).filter(|row| Some(&row.1) != names) {
            let cell = |at: Option<usize>| at.and_then(|at| cells.get(at)).map_or("", String::as_str);
            let is_ticked = |at| matches!(&*label(cell(at)), "true" | "yes" | "y" | "x" | "1");
            let [source, target] = sides.map(|at| cell(Some(at)).to_owned());
            let status = if is_ticked(forbidden) { Status::Forbidden } else { status(cell(stated)) };
            let is_kept = is_ticked(kept) || KEPT_NAMES.contains(&&*label(cell(stated)));
            file.add(Concept { sources: vec![source], targets: vec![(target, status)] }, is_kept);
        }
    }
    file
}
