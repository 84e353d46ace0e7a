//! A memory as a TMX file.

use std::path::Path;

use lichen_core::Result;
use lichen_formats::{Pair, overwriting, write_tmx};

use crate::entry::Entry;
use crate::memory::Memory;
use crate::request::Request;

/// The memory as TMX, a part at a time.
pub fn export_tmx(memory: &Memory) -> impl Iterator<Item = String> {
    let pair = |entry: Entry| Pair {
        is_correction: entry.is_correction(),
        source: entry.source,
        target: entry.target,
        context: entry.context,
        plural_form: entry.plural_form,
        first_code: entry.first_code,
    };
    write_tmx(memory.entries().cloned().map(pair), &memory.languages)
}

/// Refuses to export over a memory file that has a pair which `memory` lacks.
pub fn check_export(memory: &Memory, path: &Path) -> Result<()> {
    let is_kept =
        |pair: &Pair| memory.ranked(Request::new(&pair.source)).iter().any(|entry| entry.target == pair.target);
    overwriting::check_memory(path, &memory.languages, is_kept)
}
