//! A source file and its translation as units, in any format.

use lichen_core::{Error, LanguagePair, Result};

use super::{Translatable, catalogue};
use crate::document::FilePair;
use crate::{Catalogue, Changes, FileLanguages, Known, Units};

impl Translatable {
    /// This source file's messages, with what `target` has for each. A bilingual file with no template is its own
    /// source and target.
    pub fn units(&self, target: Option<&Self>, languages: &LanguagePair) -> Result<Units> {
        self.units_with(target, languages, &Known::default())
    }

    /// The [units](Self::units), given what is known of them from the last sync.
    pub fn units_with(&self, target: Option<&Self>, languages: &LanguagePair, known: &Known) -> Result<Units> {
        if let Some((source, target)) = self.catalogues(target) {
            return catalogue::units(source, target, languages);
        }
        let files = self.beside(target, languages, known)?;
        files.source.filter.units(files)
    }

    /// The bytes of `target` after some changes to its [units](Self::units), or of a new file if there is no target.
    pub fn written(&self, target: Option<&Self>, languages: &LanguagePair, changes: &Changes) -> Result<Vec<u8>> {
        if let Some((source, target)) = self.catalogues(target) {
            return catalogue::written(source, target, languages, changes);
        }
        let files = self.beside(target, languages, &changes.known)?;
        files.source.filter.written(files, changes)
    }

    /// The languages that a bilingual file names.
    pub fn languages(&self) -> FileLanguages {
        match self {
            Self::Catalogue(catalogue) => FileLanguages { source: None, targets: Vec::from_iter(catalogue.language()) },
            Self::Document(document) => document.filter.languages(document),
        }
    }

    /// This file and its translation, if they are gettext catalogues.
    fn catalogues<'a>(&'a self, target: Option<&'a Self>) -> Option<(&'a Catalogue, Option<&'a Catalogue>)> {
        match (self, target) {
            (Self::Catalogue(source), None) => Some((source, None)),
            (Self::Catalogue(source), Some(Self::Catalogue(target))) => Some((source, Some(target))),
            _ => None,
        }
    }

    fn beside<'a>(
        &'a self,
        target: Option<&'a Self>,
        languages: &'a LanguagePair,
        known: &'a Known,
    ) -> Result<FilePair<'a>> {
        match (self, target) {
            (Self::Document(source), None) => Ok(FilePair { source, target: None, languages, known }),
            (Self::Document(source), Some(other @ Self::Document(target))) if other.format() == self.format() => {
                Ok(FilePair { source, target: Some(target), languages, known })
            }
            _ => {
                let problem = format_args!("this is not {}, as its source is; check its name", self.format());
                Err(Error::in_file(target.unwrap_or(self).path(), problem))
            }
        }
    }
}
