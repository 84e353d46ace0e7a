//! Translation memories of every format, and folders of them.

mod export;
mod folder;
mod locale;
pub(crate) mod tables;
mod tmx;
mod workbook;
mod xliff;

use std::path::{Path, PathBuf};

pub use export::write_tmx;
use lichen_core::{Error, LanguagePair, Nearness, Result};
pub use locale::read_translation;

use crate::languages::{LanguageMatcher, nearness};
use crate::xml::Xml;
use crate::{Catalogue, FileFormat, Pair, PluralForms, Tally, input, po};

/// What was read from one memory file.
#[derive(Debug, Default)]
pub struct MemoryFile {
    /// The file's path.
    pub path: PathBuf,
    /// How many entries gave no pair, by reason.
    pub skipped: Tally,
    /// The plural rule in a catalogue's header.
    pub plural_forms: Option<PluralForms>,
    /// Whether the file is a table with no header, whose two columns were taken for the source and the target.
    pub lacks_header: bool,
    /// The pairs, each after how near its target's language is and a number that grows with its date.
    found: Vec<((Nearness, u64), Pair)>,
}

/// Why a sound file is of no use. In a folder it is passed over, and named by itself it is an error.
struct Unusable {
    reason: &'static str,
    error: Error,
}

/// Whose translations a folder holds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Owner {
    /// The user's team, who can mend a damaged file and would miss its pairs.
    Team,
    /// Other projects, such as all those of a Linux system, in hundreds of languages.
    Others,
}

type Outcome = Result<std::result::Result<MemoryFile, Unusable>>;

const OTHER_LANGUAGES: &str = "in other languages";
const OTHER_KINDS: &str = "of other kinds";

impl Unusable {
    fn into_error(self) -> Error {
        if self.reason == OTHER_LANGUAGES { self.error.of_other_languages() } else { self.error }
    }
}

impl MemoryFile {
    /// The file's pairs. Of two with the same source, the later is the one to prefer.
    pub fn into_pairs(mut self) -> impl ExactSizeIterator<Item = Pair> {
        self.found.sort_by_cached_key(|found| found.0);
        self.found.into_iter().map(|found| found.1)
    }

    fn new(path: &Path) -> Self {
        Self { path: path.to_owned(), ..Self::default() }
    }

    fn nearest(&self) -> Option<Nearness> {
        self.found.iter().map(|found| found.0.0).max()
    }

    fn of_catalogue(catalogue: &Catalogue, nearness: Nearness) -> Self {
        let found = catalogue.pairs().into_iter().map(|pair| ((nearness, 0), pair)).collect();
        Self {
            found,
            skipped: catalogue.skipped(),
            plural_forms: catalogue.plural_forms(),
            ..Self::new(catalogue.path())
        }
    }
}

/// Reads a memory file, or all those in a folder, and counts the files that were passed over. Of two files, the later
/// is the one to prefer.
pub fn read_memory(path: &Path, languages: &LanguagePair) -> Result<(Vec<MemoryFile>, Tally)> {
    read(path, languages, Owner::Team)
}

/// Reads other projects' memories as [`read_memory`] does. A folder may have none in these languages, and a file in it
/// that cannot be read is passed over.
pub fn read_background(path: &Path, languages: &LanguagePair) -> Result<(Vec<MemoryFile>, Tally)> {
    read(path, languages, Owner::Others)
}

fn read(path: &Path, languages: &LanguagePair, owner: Owner) -> Result<(Vec<MemoryFile>, Tally)> {
    let (mut files, passed_over) = match path.is_dir() {
        true => folder::read(path, languages, owner)?,
        false => (vec![read_file(path, languages, None)?.map_err(Unusable::into_error)?], Tally::default()),
    };
    // Other regions and scripts serve only where the one that was asked for is missing.
    let enough = if languages.to.subtags().is_empty() { Nearness::OtherRegion } else { Nearness::Same };
    let least = files.iter().filter_map(MemoryFile::nearest).max().map_or(enough, |nearest| nearest.min(enough));
    for file in &mut files {
        let before = file.found.len();
        file.found.retain(|found| found.0.0 >= least);
        file.skipped.add(before - file.found.len(), "for another region or script");
    }
    files.sort_by_cached_key(MemoryFile::nearest);
    Ok((files, passed_over))
}

/// Reads one memory, in the format that its name says. `folder` is the one that the file was found in, if the user did
/// not name the file itself.
fn read_file(path: &Path, wanted: &LanguagePair, folder: Option<&Path>) -> Outcome {
    let to = &wanted.to;
    let extension = input::extension(path);
    let catalogue = match &*extension {
        "po" | "pot" => Catalogue::read(path),
        "mo" | "gmo" => po::decompiled(path),
        "tmx" | "xlf" | "xliff" | "sdlxliff" => return read_xml(path, wanted),
        "xml" if folder.is_none() => return read_xml(path, wanted),
        "csv" | "tsv" | "xlsx" => return tables::read(path, wanted, folder.is_none()),
        // Excel's name for a table with tabs.
        "txt" if folder.is_none() => return tables::read(path, wanted, false),
        _ => {
            path.metadata().map_err(|cause| Error::reading(path, cause))?;
            if let Some(format) = FileFormat::named_by(path).filter(|&format| format != FileFormat::TEXT) {
                return locale::read(path, format, wanted, folder);
            }
            let problem = "a memory must be a folder, or named .tmx, .xlf, .xliff, .sdlxliff, .po, .mo, .ts, \
                           .xcstrings, .csv, .tsv or .xlsx; save it as one of those, or give plain text with \
                           --parallel SRC TGT";
            return Ok(Err(Unusable { reason: OTHER_KINDS, error: Error::in_file(path, problem) }));
        }
    };
    let by_path = folder.and_then(|folder| folder::language_of(path, folder, to));
    let Some(found) = catalogue.as_ref().ok().and_then(Catalogue::language).or(by_path) else {
        return Ok(Ok(MemoryFile::of_catalogue(&catalogue?, Nearness::Same)));
    };
    // A catalogue that is named by itself is taken to be meant, if its header leaves room for that.
    let is_meant = folder.is_none() && found.admits(to);
    Ok(match nearness(&found, to).or(is_meant.then_some(Nearness::OtherScript)) {
        Some(nearness) => Ok(MemoryFile::of_catalogue(&catalogue?, nearness)),
        None => Err(Unusable { reason: OTHER_LANGUAGES, error: po::wrong_language(path, &found, to) }),
    })
}

/// Reads TMX or XLIFF, whichever the file's root says, whatever its name.
fn read_xml(path: &Path, wanted: &LanguagePair) -> Outcome {
    let mut xml = Xml::open(path)?;
    let mut file = MemoryFile::new(path);
    let mut matcher = LanguageMatcher::new(wanted);
    let root = xml.root()?;
    let has_languages = match root.local_name() {
        "tmx" => tmx::read(&mut xml, &mut matcher, &mut file)?,
        "xliff" => xliff::read(&mut xml, root, &mut matcher, &mut file)?,
        "resources" => {
            let error = Error::in_file(path, locale::has_one_side("an Android strings file"));
            return Ok(Err(Unusable { reason: OTHER_KINDS, error }));
        }
        name => {
            let problem = format_args!("its root is <{name}>, not <tmx> or <xliff>; export the memory as TMX");
            return Ok(Err(Unusable { reason: OTHER_KINDS, error: Error::at_line(path, root.line, problem) }));
        }
    };
    let mismatch = matcher.mismatch(path, "unit").filter(|_| !has_languages);
    Ok(mismatch.map_or(Ok(file), |error| Err(Unusable { reason: OTHER_LANGUAGES, error })))
}

/// Whether a file is named as one that comes back from a reviewer: a catalogue or XLIFF.
pub fn is_reviewable(path: &Path) -> bool {
    matches!(&*input::extension(path), "po" | "xlf" | "xliff" | "sdlxliff")
}
