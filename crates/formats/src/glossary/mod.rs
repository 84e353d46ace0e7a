//! Glossaries in TBX or in tables.

mod rows;
mod tbx;

use std::path::Path;

use lichen_core::text::{Format, composed};
use lichen_core::{Error, Language, Result};

use crate::memory::tables;
use crate::{Tally, input};

/// In characters. What is longer is a sentence or a definition.
const LONGEST_TERM: usize = 120;

/// A row of a table, or an entry of a termbase.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Concept {
    pub sources: Vec<String>,
    /// One that is not to be translated has its source here.
    pub targets: Vec<(String, Status)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Preferred,
    Admitted,
    Forbidden,
}

#[derive(Debug, Default)]
pub struct GlossaryFile {
    pub concepts: Vec<Concept>,
    pub skipped: Tally,
    /// Whether it is a table whose two columns were taken in their order.
    pub lacks_header: bool,
}

pub fn read_glossary(path: &Path, from: &Language, to: &Language) -> Result<GlossaryFile> {
    let found = match &*input::extension(path) {
        "tbx" | "xml" => return tbx::read(path, [from, to]),
        "csv" | "tsv" | "txt" => tables::of_text(path, [from, to], true)?,
        "xlsx" => tables::of_workbook(path, [from, to], true)?,
        _ => {
            input::open(path)?;
            let problem = "a glossary must be named .tbx, .csv, .tsv or .xlsx; save it as one of those";
            return Err(Error::in_file(path, problem));
        }
    };
    found.map(rows::read).map_err(|line| Error::at_line(path, line, tables::unclear([from, to])))
}

impl GlossaryFile {
    fn add(&mut self, mut concept: Concept, is_kept: bool) {
        let tidy = |text: &mut String| {
            *text = composed(text, Format::default()).split_whitespace().collect::<Vec<_>>().join(" ");
            text.retain(|character| !character.is_control());
            !text.is_empty()
        };
        concept.sources.retain_mut(tidy);
        concept.targets.retain_mut(|target| tidy(&mut target.0));
        if is_kept {
            concept.targets = concept.sources.iter().map(|source| (source.clone(), Status::Preferred)).collect();
        }
        let mut texts = concept.sources.iter().chain(concept.targets.iter().map(|target| &target.0));
        if concept.sources.is_empty() || concept.targets.is_empty() {
            self.skipped.add(1, "with a blank side");
        } else if texts.any(|text| text.chars().count() > LONGEST_TERM) {
            self.skipped.add(1, "too long to be a term");
        } else {
            self.concepts.push(concept);
        }
    }
}

/// Its letters in lower case, so that `Do not translate` and `do_not_translate` agree.
fn label(text: &str) -> String {
    text.chars().filter(|character| character.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// From TBX's values, such as `deprecatedTerm-admn-sts`, or the words that people type.
fn status(value: &str) -> Status {
    const FORBIDDEN: [&str; 9] = [
        "forbidden",
        "deprecated",
        "superseded",
        "obsolete",
        "notrecommended",
        "donotuse",
        "rejected",
        "banned",
        "prohibited",
    ];
    match label(value) {
        value if value.starts_with("preferred") => Status::Preferred,
        value if FORBIDDEN.iter().any(|word| value.starts_with(word)) => Status::Forbidden,
        _ => Status::Admitted,
    }
}
