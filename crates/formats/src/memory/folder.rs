//! The memories in a folder and those below it.

use std::path::Path;

use lichen_core::{Error, Language, LanguagePair, Result};
use walkdir::{DirEntry, WalkDir};

use super::{MemoryFile, OTHER_KINDS, OTHER_LANGUAGES, Owner, read_file};
use crate::languages::nearness;
use crate::{Tally, input};

/// Reads the memories under a folder in the order of their names, and counts the files that were passed over.
pub(super) fn read(folder: &Path, wanted: &LanguagePair, owner: Owner) -> Result<(Vec<MemoryFile>, Tally)> {
    let mut files = Vec::new();
    let mut passed_over = Tally::default();
    // Office keeps a lock beside an open workbook, named ~$ and the workbook's name.
    let is_shown = |entry: &DirEntry| {
        entry.depth() == 0 || !matches!(entry.file_name().as_encoded_bytes(), [b'.', ..] | [b'~', b'$', ..])
    };
    // A system has a gigabyte of catalogues, each at LANGUAGE/LC_MESSAGES/NAME, so those of other languages are not opened.
    let is_for_another_language = |path: &Path| {
        let mut names = path.iter().rev().skip(1).map(|name| name.to_string_lossy());
        let language = names.next().filter(|name| name == "LC_MESSAGES").and_then(|_| names.next()?.parse().ok());
        language.is_some_and(|found: Language| nearness(&found, &wanted.to).is_none())
    };
    for entry in WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_shown) {
        let entry =
            entry.map_err(|cause| Error::reading(&std::path::PathBuf::from(cause.path().unwrap_or(folder)), cause))?;
        let path = entry.path();
        if entry.depth() == 0 || entry.file_type().is_dir() {
            continue;
        }
        if !path.is_file() {
            passed_over.add(1, OTHER_KINDS);
        } else if matches!(&*input::extension(path), "mo" | "gmo") && path.with_extension("po").is_file() {
            passed_over.add(1, "compiled from a PO file there");
        } else if owner == Owner::Others && is_for_another_language(path) {
            passed_over.add(1, OTHER_LANGUAGES);
        } else {
            match read_file(path, wanted, Some(folder)) {
                Ok(Ok(file)) => files.push(file),
                Ok(Err(unusable)) => passed_over.add(1, unusable.reason),
                Err(_) if owner == Owner::Others => passed_over.add(1, "that cannot be read"),
                Err(error) => return Err(error),
            }
        }
    }
    if files.is_empty() && owner == Owner::Team {
        let LanguagePair { from, to } = wanted;
        let others = passed_over.clause("its files are");
        let problem = format_args!("it holds no memory from {from} to {to}{others}; check the folder, --from and --to");
        return Err(Error::in_file(folder, problem));
    }
    Ok((files, passed_over))
}

/// The language that a file's path inside `folder` names, as in `de.po` or `de/LC_MESSAGES/app.mo`.
pub(super) fn language_of(path: &Path, folder: &Path, to: &Language) -> Option<Language> {
    let names = path.strip_prefix(folder).ok()?.iter().rev();
    let codes = names.filter_map(|name| name.to_str()?.split('.').next());
    // Most words of three letters are the code of some language.
    let is_likely = |code: &&str| {
        let first = code.split(['-', '_', '@']).next().unwrap_or_default();
        first.len() == 2 || [to.code(), to.current_code()].contains(&first)
    };
    codes
        .filter(is_likely)
        .filter_map(|code| code.parse::<Language>().ok())
        .find(|found| found.english_name().is_some())
}
