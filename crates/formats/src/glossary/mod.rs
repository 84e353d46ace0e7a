//! Glossaries in TBX or in tables.

mod rows;
mod status;
mod synonyms;
mod tbx;
mod term_list;

use std::path::Path;

use lichen_core::text::{Format, composed};
use lichen_core::{Error, LanguagePair, Result};

use self::status::Usage;
pub use self::term_list::{TermList, check_term};
use crate::memory::tables;
use crate::{Tally, input};

/// The most characters of a term. What is longer is a sentence or a definition.
const LONGEST_TERM: usize = 120;

/// A row of a table, or an entry of a termbase.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Concept {
    /// The concept's terms in the source language.
    pub sources: Vec<String>,
    /// The concept's terms in the target language, each with its status. A concept that is not to be translated has its
    /// sources here.
    pub targets: Vec<(String, Status)>,
}

/// Whether a target term may be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// The term is the one to use.
    Preferred,
    /// The term may be used.
    Admitted,
    /// The term must not be used.
    Forbidden,
}

/// What was read from one glossary.
#[derive(Debug, Default)]
pub struct GlossaryFile {
    /// The concepts, in the file's order.
    pub concepts: Vec<Concept>,
    /// How many entries were left out, by reason.
    pub skipped: Tally,
    /// Whether the file is a table with no header, whose two columns were taken for the source and the target.
    pub lacks_header: bool,
}

/// Reads a glossary in TBX, CSV, TSV or XLSX, whichever its name says.
pub fn read_glossary(path: &Path, languages: &LanguagePair) -> Result<GlossaryFile> {
    let found = match &*input::extension(path) {
        "tbx" | "xml" => return tbx::read(path, languages),
        "csv" | "tsv" | "txt" | "xlsx" => tables::of_file(path, languages, true)?,

        _ => {
            input::open(path)?;
            let problem = "a glossary must be named .tbx, .csv, .tsv or .xlsx; save it as one of those";
            return Err(Error::in_file(path, problem));
        }
    };
    rows::read(
        path,
        found.map_err(|line| Error::at_line(path, line, tables::unclear(languages)).of_other_languages())?,
        &languages.to,
    )
}

impl GlossaryFile {
    /// Adds a concept from its source and target cells, any of which may list synonyms.
    fn add(&mut self, source_cells: &[String], target_cells: &[(String, Usage)]) {
        let sources: Vec<String> =
            source_cells.iter().flat_map(|cell| synonyms::sources(cell)).filter_map(tidy).collect();
        let mut targets = Vec::new();
        for (cell, usage) in target_cells {
            match usage {
                Usage::Rated(status) => {
                    targets.extend(
                        synonyms::targets(cell, &sources).into_iter().filter_map(tidy).map(|term| (term, *status)),
                    );
                }
                Usage::Untranslated => targets.extend(sources.iter().map(|source| (source.clone(), Status::Preferred))),
                Usage::Unapproved => {}
            }
        }
        let mut terms = sources.iter().chain(targets.iter().map(|target| &target.0));
        if targets.is_empty() && target_cells.iter().any(|cell| cell.1 == Usage::Unapproved) {
            self.skipped.add(1, "not approved");
        } else if sources.is_empty() || targets.is_empty() {
            self.skipped.add(1, "with a blank side");
        } else if terms.any(|term| term.chars().count() > LONGEST_TERM) {
            self.skipped.add(1, "too long to be a term");
        } else {
            self.concepts.push(Concept { sources, targets });
        }
    }
}

/// A term on one line and in composed form, unless it is blank.
fn tidy(term: String) -> Option<String> {
    let mut term = composed(&term, Format::default()).split_whitespace().collect::<Vec<_>>().join(" ");
    term.retain(|character| !character.is_control());
    (!term.is_empty()).then_some(term)
}

/// A heading's or a status's letters and digits in lower case, so that `Do not translate` and `do_not_translate` agree.
fn label(text: &str) -> String {
    text.chars().filter(|character| character.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
