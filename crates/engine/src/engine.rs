//! An engine, and what it can do.

use std::path::{Path, PathBuf};

use lichen_core::{Error, Language, Result};
use lichen_formats::{Pair, PluralForms, write_tmx};

use crate::Method;
use crate::console::Console;
use crate::glossary::Glossary;
use crate::guided::Guided;
use crate::memory::{Entry, Memory};
use crate::message::Habits;
use crate::phrase::{Hybrid, PhraseSystem};

pub struct Engine {
    pub(crate) from: Language,
    pub(crate) to: Language,
    pub(crate) memory: Memory,
    pub(crate) habits: Habits,
    pub(crate) plural_forms: Option<PluralForms>,
    pub(crate) models: Models,
}

/// There is a network or a phrase system, or both.
#[derive(Default)]
pub(crate) struct Models {
    pub guided: Option<Guided>,
    pub phrases: Option<PhraseSystem>,
    /// Only beside a phrase system.
    pub hybrid: Option<Hybrid>,
    pub glossary: Glossary,
    /// The method that did best on the dev set, if they were compared.
    pub chosen: Option<Method>,
}

impl Engine {
    /// From a phrase-based Moses system.
    pub fn import(ini: &Path, from: Language, to: Language, console: Console) -> Result<Self> {
        let models = Models { phrases: Some(PhraseSystem::import(ini, console)?), ..Models::default() };
        Ok(Self { from, to, memory: Memory::new(Vec::new()), habits: Habits::default(), plural_forms: None, models })
    }

    /// Their terms outrank those that it has. Its folder is not changed.
    pub fn add_glossaries(&mut self, paths: &[PathBuf], console: Console) -> Result<()> {
        if !paths.is_empty() {
            self.models.glossary = self.models.glossary.with_files(paths, [&self.from, &self.to], console)?;
        }
        Ok(())
    }

    /// Hands over the phrase table in Moses's format, a part at a time, for as long as `take` returns true.
    pub fn export_phrases(&self, take: impl FnMut(&str) -> Result<bool>) -> Result<()> {
        let missing = || Error::new("this engine has no phrase table; build it with --phrases");
        self.models.phrases.as_ref().ok_or_else(missing)?.export(take)
    }

    /// The memory as TMX, a part at a time.
    pub fn export_memory(&self) -> impl Iterator<Item = String> {
        let pair = |Entry { source, target, context, plural_form, first_code, .. }| Pair {
            source,
            target,
            context,
            plural_form,
            first_code,
        };
        write_tmx(self.memory.entries().iter().cloned().map(pair), &self.from, &self.to)
    }

    /// Writes a fine-tuned network as a new folder, in its base's format.
    pub fn export_network(&self, folder: &Path) -> Result<()> {
        let model = self.models.guided.as_ref().map(|guided| &guided.model);
        let missing = || Error::new("this engine has no fine-tuned network; build it with --base and --minutes");
        model
            .filter(|model| model.provenance.base.is_some() && model.provenance.network.is_some())
            .ok_or_else(missing)?
            .export(folder)
    }

    /// An alternative's feature values, by name.
    pub fn named_features<'a>(&'a self, values: &'a [f32]) -> Vec<(&'a str, &'a [f32])> {
        let Models { phrases, hybrid, .. } = &self.models;
        let mut named = phrases.as_ref().map_or(Vec::new(), |system| system.named(values));
        let rest = values.get(phrases.as_ref().map_or(0, PhraseSystem::feature_count)..).unwrap_or_default();
        named.extend(hybrid.iter().flat_map(Hybrid::names).zip(rest.chunks(1)));
        named
    }

    pub(crate) fn is_tokenized(&self) -> bool {
        let of_network = self.models.guided.as_ref().map(|guided| guided.model.codec.is_tokenized);
        of_network.or(self.models.phrases.as_ref().map(PhraseSystem::is_tokenized)).unwrap_or(false)
    }
}
