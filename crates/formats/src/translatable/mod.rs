//! A file to translate, of any format but plain text, and the existing translation that it may bring up to date.

mod language;

use std::path::Path;

use lichen_core::{Error, Language, Result};

use crate::{Catalogue, Document, FileFormat, Pair, input};

pub enum Translatable {
    Catalogue(Box<Catalogue>),
    Document(Box<Document>),
}

impl Translatable {
    /// `-` is standard input. `None` for plain text, which is read a few lines at a time.
    pub fn read(path: &Path, format: FileFormat) -> Result<Option<Self>> {
        let is_stream = path == Path::new("-");
        let name = if is_stream { Path::new(input::STANDARD_INPUT) } else { path };
        let bytes = |most| if is_stream { input::standard_input(most) } else { input::at_most(path, most) };
        Ok(Some(match format {
            FileFormat::Text => return Ok(None),
            FileFormat::Po => {
                let mut catalogue = Catalogue::parse(name, &bytes(input::MAX_BYTES)?)?;
                catalogue.reopen_drafts();
                Self::Catalogue(catalogue.into())
            }
            _ => Self::Document(Document::parse(name, format, &bytes(Document::most_bytes(format))?)?.into()),
        }))
    }

    /// Never [`FileFormat::Xml`], since the file's root has by now said which format it is.
    pub fn format(&self) -> FileFormat {
        match self {
            Self::Catalogue(_) => FileFormat::Po,
            Self::Document(document) => document.format(),
        }
    }

    /// The name of the file whose translations it has, which is the existing one if it updates one.
    pub fn path(&self) -> &Path {
        match self {
            Self::Catalogue(catalogue) => catalogue.path(),
            Self::Document(document) => document.existing().unwrap_or(document).path(),
        }
    }

    /// Refuses a file that is already in the target language, or a catalogue for another.
    pub fn check_languages(&self, languages: [&Language; 2]) -> Result<()> {
        match self {
            Self::Catalogue(catalogue) => catalogue.check_language(languages[1]),
            Self::Document(document) => language::check_source(document, languages),
        }
    }

    /// The file whose draft is `existing` with only what is missing added. The format must [have keys](FileFormat::has_keys).
    pub fn into_update_of(self, existing: Self, languages: [&Language; 2]) -> Result<Self> {
        let [_, to] = languages;
        if existing.format() != self.format() || !self.format().has_keys() {
            let problem =
                format_args!("this cannot be brought up to date from {}; choose another output", self.format());
            return Err(Error::in_file(existing.path(), problem));
        }
        match (self, existing) {
            (Self::Catalogue(source), Self::Catalogue(existing)) => {
                language::check_catalogue(&existing, to)?;
                if existing.language().is_none() && input::extension(existing.path()) == "pot" {
                    let problem = "this is a template, which is to stay untranslated; choose another output";
                    return Err(Error::in_file(existing.path(), problem));
                }
                Ok(Self::Catalogue(existing.updated_from(&source)?.into()))
            }
            (Self::Document(source), Self::Document(existing)) => {
                language::check_strings(&existing, &source, languages)?;
                Ok(Self::Document(source.into_update_of(*existing, languages)?.into()))
            }
            _ => unreachable!("the two have the same format"),
        }
    }

    /// The translations that people have made in the file, or in the existing one that it updates. Drafts that are marked
    /// for review are left out.
    pub fn pairs(&self, languages: [&Language; 2]) -> Result<Vec<Pair>> {
        match self {
            Self::Catalogue(catalogue) => Ok(catalogue.pairs()),
            Self::Document(document) => document.pairs(languages),
        }
    }
}
