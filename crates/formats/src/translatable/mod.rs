//! A file to translate, of any format but plain text, and the existing translation that it may bring up to date.

mod catalogue;
mod language;
mod units;

use std::path::Path;

use lichen_core::{Error, LanguagePair, Result};

use crate::{Catalogue, Document, FileFormat, Input, Pair, input};

const SAMPLE_BYTES: usize = 4096;

/// A file to translate, of any format but plain text.
pub enum Translatable {
    /// A gettext catalogue, which is drafted message by message.
    Catalogue(Box<Catalogue>),
    /// A file of any other format.
    Document(Box<Document>),
}

impl Translatable {
    /// Reads and checks a file. `None` for plain text, which is left unread, to be taken a few lines at a time.
    pub fn read(input: Input, format: FileFormat) -> Result<Option<Self>> {
        Ok(Some(match format {
            FileFormat::TEXT => return Ok(None),
            FileFormat::PO => {
                let mut catalogue = Catalogue::of_input(input)?;
                catalogue.reopen_drafts();
                Self::Catalogue(catalogue.into())
            }
            _ => Self::Document(format.read_document(input)?.into()),
        }))
    }

    /// The file's format. For a file named `.xml`, it is the one that its root element stands for.
    pub fn format(&self) -> FileFormat {
        match self {
            Self::Catalogue(_) => FileFormat::PO,
            Self::Document(document) => FileFormat::of_filter(document.filter),
        }
    }

    /// The name of the file that has the translations, which is the existing one if this is an update.
    pub fn path(&self) -> &Path {
        match self {
            Self::Catalogue(catalogue) => catalogue.path(),
            Self::Document(document) => document.existing.as_deref().unwrap_or(document).path(),
        }
    }

    /// The first few KiB of the texts to translate, or of a bilingual file, by which to detect the source language.
    pub fn sample(&self) -> Result<String> {
        let mut text = match self {
            Self::Catalogue(catalogue) => String::from_utf8_lossy(&catalogue.to_bytes()).into_owned(),
            Self::Document(document) if document.is_bilingual() => document.text.clone(),
            Self::Document(document) => document.texts()?.join("\n"),
        };
        text.truncate(text.floor_char_boundary(SAMPLE_BYTES));
        Ok(text)
    }

    /// Refuses a file that is already in the target language, or a catalogue for another.
    pub fn check_languages(&self, languages: &LanguagePair) -> Result<()> {
        match self {
            Self::Catalogue(catalogue) => catalogue.check_language(&languages.to),
            Self::Document(document) => language::check_source(document, languages),
        }
    }

    /// The file whose draft is `existing` with only what is missing added. The format must [have
    /// keys](FileFormat::has_keys).
    pub fn into_update_of(self, existing: Self, languages: &LanguagePair) -> Result<Self> {
        if existing.format() != self.format() || !self.format().has_keys() {
            let problem =
                format_args!("this cannot be brought up to date from {}; choose another output", self.format());
            return Err(Error::in_file(existing.path(), problem));
        }
        match (self, existing) {
            (Self::Catalogue(source), Self::Catalogue(existing)) => {
                language::check_catalogue(&existing, &languages.to)?;
                if existing.language().is_none() && input::extension(existing.path()) == "pot" {
                    let problem = "this is a template, which is to stay untranslated; choose another output";
                    return Err(Error::in_file(existing.path(), problem));
                }
                Ok(Self::Catalogue(existing.updated_from(&source)?.into()))
            }
            (Self::Document(source), Self::Document(existing)) => {
                language::check_strings(&existing, &source, languages)?;
                Ok(Self::Document(source.filter.update(*source, *existing, languages)?.into()))
            }
            _ => unreachable!("the two have the same format"),
        }
    }

    /// The translations that people have made in the file, or in the existing one that it updates. Drafts that are
    /// marked for review are left out.
    pub fn pairs(&self, languages: &LanguagePair) -> Result<Vec<Pair>> {
        match self {
            Self::Catalogue(catalogue) => Ok(catalogue.pairs()),
            Self::Document(document) => document.filter.pairs(document, languages),
        }
    }
}
