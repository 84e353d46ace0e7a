//! Files to translate as memories: a bilingual one by itself, and any other beside its source.

use std::io::Read;
use std::path::Path;

use lichen_core::{Error, Language, LanguagePair, Nearness, Result};

use super::{MemoryFile, OTHER_KINDS, OTHER_LANGUAGES, Outcome, Unusable, folder};
use crate::document::FormatKind;
use crate::languages::nearness;
use crate::{FileFormat, Input, Translatable, input};

/// Pairs the messages of a file of strings, or the blocks of a page, with those of its translation. `None` if the names
/// of the two files do not both stand for a format, so that they are to be paired line for line.
pub fn read_translation(source: &Path, target: &Path, languages: &LanguagePair) -> Result<Option<MemoryFile>> {
    // A table of one column is a list of lines.
    let format =
        |path: &Path| FileFormat::named_by(path).filter(|&format| format != FileFormat::TEXT && !is_table(path));
    let (Some(source_format), Some(target_format)) = (format(source), format(target)) else { return Ok(None) };
    let read = |path: &Path, format: FileFormat| {
        let file = Translatable::read(Input::File(path), format)?;
        match file.as_ref().map_or(format, Translatable::format) {
            found if found.is_bilingual() => {
                Err(Error::in_file(path, format_args!("this is {found}, which has both sides; give it with --memory")))
            }
            found if !can_be_paired(found) => Err(Error::in_file(path, cannot_be_paired(found))),
            _ => Ok(file),
        }
    };
    let translation = read(target, target_format)?;
    let Some(original) = read(source, source_format)? else { return Ok(None) };

    let mut file = MemoryFile::new(target);
    let found = original.units(translation.as_ref(), languages)?;
    for unit in found.units {
        for form in unit.forms.into_iter().filter(|form| form.has_words()) {
            match form.pair {
                Some(_) if unit.is_unreviewed => file.skipped.add(1, "marked for review"),
                Some(pair) => file.found.push(((Nearness::Same, 0), pair)),
                None if form.is_missing => file.skipped.add(1, "untranslated"),
                None => file.skipped.add(1, "whose translation could not be told"),
            }
        }
    }
    Ok(Some(file))
}

/// Reads a file of one of the formats to translate. `folder` is the one that the file was found in, if the user did not
/// name the file itself.
pub(super) fn read(path: &Path, format: FileFormat, wanted: &LanguagePair, folder: Option<&Path>) -> Outcome {
    let unusable = |reason, problem: String| Ok(Err(Unusable { reason, error: Error::in_file(path, problem) }));
    if !format.is_bilingual() {
        return unusable(
            OTHER_KINDS,
            if can_be_paired(format) { has_one_side(format) } else { cannot_be_paired(format) },
        );
    }
    if input::extension(path) == "ts" && !begins_as_xml(path)? {
        return unusable(
            OTHER_KINDS,
            format!("this is not {format}; TypeScript holds no memory, so give another file"),
        );
    }
    let Some(file) = Translatable::read(Input::File(path), format)? else { return Ok(Ok(MemoryFile::new(path))) };
    let LanguagePair { from, to } = wanted;
    let mut named = file.languages();
    if named.targets.is_empty() {
        named.targets.extend(folder.and_then(|folder| folder::language_of(path, folder, to)));
    }
    if let Some(source) = named.source.filter(|source| nearness(source, from).is_none()) {
        return unusable(OTHER_LANGUAGES, format!("its sources are in {source}, not {from}; correct --from"));
    }
    let nearest = named.targets.iter().filter_map(|found| Some((nearness(found, to)?, found)));
    let (nearness, language) = match nearest.max_by_key(|found| found.0) {
        Some(nearest) => nearest,
        None if named.targets.is_empty() => (Nearness::Same, to),
        None => {
            let found = Vec::from_iter(named.targets.iter().take(12).map(Language::to_string)).join(", ");
            return unusable(OTHER_LANGUAGES, format!("its translations are in {found}, not {to}; correct --to"));
        }
    };
    let pairs = file.pairs(&LanguagePair { from: from.clone(), to: language.clone() })?;
    Ok(Ok(MemoryFile { found: pairs.into_iter().map(|pair| ((nearness, 0), pair)).collect(), ..MemoryFile::new(path) }))
}

/// What is wrong with a file in one language as a memory. `format` completes "this is …".
pub(super) fn has_one_side(format: impl std::fmt::Display) -> String {
    format!("this is {format}, which has only one language; give it after its source, as --parallel SOURCE TRANSLATION")
}

fn cannot_be_paired(format: FileFormat) -> String {
    format!("this is {format}, whose texts cannot be paired with another file's; align the two in a CAT tool, as TMX")
}

/// Whether two files of a format in one language can be seen as units.
fn can_be_paired(format: FileFormat) -> bool {
    format.kind() == FormatKind::Strings || format == FileFormat::HTML || "markdown".parse().ok() == Some(format)
}

fn is_table(path: &Path) -> bool {
    matches!(&*input::extension(path), "csv" | "tsv")
}

/// Whether a file's first character, in UTF-8 or UTF-16, is a `<`. No more is read, as `.ts` is also a kind of video.
fn begins_as_xml(path: &Path) -> Result<bool> {
    let mut start = Vec::new();
    let read = input::unpacked(input::open(path)?).and_then(|file| file.take(256).read_to_end(&mut start));
    read.map_err(|cause| input::read_error(path, cause))?;
    Ok(start.iter().find(|byte| byte.is_ascii_graphic()) == Some(&b'<'))
}
