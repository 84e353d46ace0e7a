//! The sheets of an Excel workbook, as rows of text.

use std::fmt::Display;
use std::io::{self, Cursor, Read};
use std::path::Path;

use calamine::{DataRef, Reader, Xlsx};
use lichen_core::{Error, Result};

use crate::input;
use crate::table::Row;

/// A workbook's sheets, each after its name. Rows are numbered as in Excel, and blank ones are left out.
pub(super) fn sheets(path: &Path) -> Result<Vec<(String, Vec<Row>)>> {
    let unreadable = |cause: &dyn Display| {
        Error::in_file(path, format_args!("cannot read it as a workbook ({cause}); save it as .xlsx with no password"))
    };
    let bytes = input::whole(path)?;
    let most = input::most_unpacked(path);
    let spend = |room: &mut u64, bytes: u64| {
        room.checked_sub(bytes).map(|left| *room = left).ok_or_else(|| input::unpacks_too_far(path))
    };
    // The library sets no limit, and the sizes that an archive declares need not be true.
    if let (Ok(mut archive), mut room) = (zip::ZipArchive::new(Cursor::new(&bytes)), most) {
        for index in 0..archive.len() {
            let member = archive.by_index(index).map_err(|cause| unreadable(&cause))?;
            let size = io::copy(&mut member.take(room + 1), &mut io::sink()).map_err(|cause| unreadable(&cause))?;
            spend(&mut room, size)?;
        }
    }
    let mut workbook = Xlsx::new(Cursor::new(&bytes)).map_err(|cause| unreadable(&cause))?;
    let mut sheets = Vec::new();
    let mut room = most;
    let worksheets = workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == calamine::SheetType::WorkSheet);
    for name in worksheets.map(|sheet| sheet.name.clone()).collect::<Vec<_>>() {
        let mut cells = workbook.worksheet_cells_reader(&name).map_err(|cause| unreadable(&cause))?;
        let mut rows: Vec<Row> = Vec::new();
        while let Some(cell) = cells.next_cell().map_err(|cause| unreadable(&cause))? {
            let text = shown(cell.get_value());
            let (row, column) = cell.get_position();
            if text.is_empty() {
                continue;
            }
            let number = row as usize + 1;
            let column = column as usize;
            rows.extend(rows.last().is_none_or(|last| last.0 != number).then(|| (number, Vec::new())));
            let Some((_, cells)) = rows.last_mut() else { continue };
            let added = (column + 1).saturating_sub(cells.len());
            // Cells share their strings, so these too may be far more than the archive.
            spend(&mut room, (text.len() + added * size_of::<String>()) as u64)?;
            cells.resize(cells.len() + added, String::new());
            cells[column] = text;
        }
        sheets.push((name, rows));
    }
    Ok(sheets)
}

/// A cell's text. A date is no longer the text that was typed, and counts as blank.
fn shown(value: &DataRef) -> String {
    match value {
        DataRef::String(text) => text.trim().replace("\r\n", "\n"),
        DataRef::SharedString(text) => text.trim().replace("\r\n", "\n"),
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => number.to_string(),
        DataRef::Bool(truth) => truth.to_string().to_uppercase(),
        DataRef::Error(error) => error.to_string(),
        _ => String::new(),
    }
}
