//! An engine, and what it can do.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use lichen_core::{Error, Language, Result};
use lichen_formats::{Notation, Pair, PluralForms, overwriting, write_tmx};

use crate::console::Console;
use crate::glossary::Glossary;
use crate::guided::Guided;
use crate::memory::{Entry, Memory, Request};
use crate::message::Habits;
use crate::methods::Choice;
use crate::pairs::sentences;
use crate::phrase::{Hybrid, PhraseSystem};
use crate::preferences::Preferences;
use crate::store::Snapshot;
use crate::words::WordReader;

/// With fewer counted pairs, the recent ones may show a project's habits.
const SETTLED_HABITS: usize = 2000;

/// A copy shares the memory and the models.
#[derive(Clone)]
pub struct Engine {
    pub(crate) from: Language,
    pub(crate) to: Language,
    pub(crate) memory: Memory,
    pub(crate) habits: Habits,
    pub(crate) plural_forms: Option<PluralForms>,
    pub(crate) models: Models,
    /// The models without the memory's recent pairs, if it has any.
    pub(crate) counted: Option<Models>,
    /// Of the two languages.
    pub(crate) readers: Arc<[WordReader; 2]>,
    pub(crate) notations: [Notation; 2],
    pub(crate) preferences: Arc<Preferences>,
}

/// There is a network or a phrase system, or both.
#[derive(Clone, Default)]
pub(crate) struct Models {
    pub guided: Option<Guided>,
    pub phrases: Option<Arc<PhraseSystem>>,
    /// Only beside a phrase system.
    pub hybrid: Option<Arc<Hybrid>>,
    pub glossary: Arc<Glossary>,
    /// The method that `auto` stands for, if the build chose one.
    pub chosen: Option<Choice>,
}

impl Engine {
    /// With no memory.
    pub(crate) fn new(from: Language, to: Language, models: Models) -> Self {
        let (memory, habits, plural_forms, counted, preferences) = Default::default();
        let readers = [&from, &to].map(WordReader::of).into();
        let notations = [&from, &to].map(Notation::of);
        Self { from, to, memory, habits, plural_forms, models, counted, readers, notations, preferences }
    }

    /// With a snapshot's recent pairs in place of its own. The time goes by their number.
    pub(crate) fn with_recent(&self, snapshot: &Snapshot) -> Result<Self> {
        let plural_forms = snapshot.manifest.plural_forms.as_ref().and_then(|rule| rule.parse().ok());
        Ok(Self { plural_forms, ..self.with_recent_entries(snapshot.recent()?)? })
    }

    /// With more pairs, which are newer than all that it has. Its folder is not changed.
    pub(crate) fn with_more_entries(&self, entries: Vec<Entry>) -> Result<Self> {
        let mut engine = self.clone();
        // Phrases that were counted for this call alone are not among the stored models.
        if let Some(counted) = engine.counted.as_mut().filter(|counted| counted.phrases.is_none()) {
            counted.phrases.clone_from(&self.models.phrases);
            counted.hybrid.clone_from(&self.models.hybrid);
        }
        engine.with_recent_entries([self.memory.recent(), &entries].concat())
    }

    fn with_recent_entries(&self, entries: Vec<Entry>) -> Result<Self> {
        let memory = self.memory.with_recent(entries);
        let habits = if memory.counted().len() < SETTLED_HABITS { Habits::of(memory.entries()) } else { self.habits };
        let counted = self.counted.as_ref().unwrap_or(&self.models);
        let mut models = Models { glossary: self.models.glossary.clone(), ..counted.clone() };
        let texts = sentences(memory.recent(), habits, self.is_tokenized());
        if !texts.is_empty() {
            models.guided = models.guided.map(|guided| guided.with_recent(&texts));
            models.phrases = models.phrases.map(|system| system.with_recent(&texts).map(Arc::new)).transpose()?;
        }
        let counted = (!texts.is_empty()).then(|| counted.clone());
        drop(texts);
        let plural_forms = self.plural_forms.clone();
        Ok(Self { memory, habits, plural_forms, counted, ..Self::new(self.from.clone(), self.to.clone(), models) })
    }

    /// From a phrase-based Moses system.
    pub fn import(ini: &Path, from: Language, to: Language, console: Console) -> Result<Self> {
        Ok(Self::new(
            from,
            to,
            Models { phrases: Some(PhraseSystem::import(ini, console)?.into()), ..Models::default() },
        ))
    }

    /// Their terms outrank those that it has. Its folder is not changed.
    pub fn add_glossaries(&mut self, paths: &[PathBuf], console: Console) -> Result<()> {
        if !paths.is_empty() {
            self.models.glossary = self.models.glossary.with_files(paths, [&self.from, &self.to], console)?.into();
        }
        Ok(())
    }

    /// With more terms, each a source and its target, which outrank those that it has.
    pub fn with_terms(&self, terms: &[(String, String)]) -> Self {
        let glossary = self.models.glossary.with_terms(terms, [&self.from, &self.to]).into();
        Self { models: Models { glossary, ..self.models.clone() }, ..self.clone() }
    }

    /// Hands over the phrase table in Moses's format, a part at a time, for as long as `take` returns true.
    pub fn export_phrases(&self, take: impl FnMut(&str) -> Result<bool>) -> Result<()> {
        let missing = || Error::new("this engine has no phrase table; build it with --phrases");
        self.models.phrases.as_ref().ok_or_else(missing)?.export(take)
    }

    /// The memory as TMX, a part at a time.
    pub fn export_memory(&self) -> impl Iterator<Item = String> {
        let pair = |entry: Entry| Pair {
            is_correction: entry.is_correction(),
            source: entry.source,
            target: entry.target,
            context: entry.context,
            plural_form: entry.plural_form,
            first_code: entry.first_code,
        };
        write_tmx(self.memory.entries().cloned().map(pair), &self.from, &self.to)
    }

    /// Refuses to [export the memory](Self::export_memory) over one that has any other pair.
    pub fn check_memory_export(&self, path: &Path) -> Result<()> {
        let is_kept = |pair: &Pair| {
            let same_source = self.memory.ranked(Request { text: &pair.source, ..Request::default() });
            same_source.iter().any(|entry| entry.target == pair.target)
        };
        overwriting::check_memory(path, [&self.from, &self.to], is_kept)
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
        let rest = values.get(phrases.as_deref().map_or(0, PhraseSystem::feature_count)..).unwrap_or_default();
        named.extend(hybrid.iter().flat_map(|hybrid| hybrid.names()).zip(rest.chunks(1)));
        named
    }

    pub(crate) fn is_tokenized(&self) -> bool {
        let of_network = self.models.guided.as_ref().map(|guided| guided.model.codec.is_tokenized);
        of_network.or(self.models.phrases.as_deref().map(PhraseSystem::is_tokenized)).unwrap_or(false)
    }
}
