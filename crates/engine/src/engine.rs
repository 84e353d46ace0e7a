//! An engine, and how one is built.

use std::path::{Path, PathBuf};

use lichen_core::{Error, Language, Result};
use lichen_formats::PluralForms;
use lichen_neural::Precision;

use crate::base::{self, BaseRequest};
use crate::console::Console;
use crate::gating;
use crate::guided::{Guided, read_gate};
use crate::memory::{Import, Memory};
use crate::message::Habits;
use crate::model::Model;
use crate::phrase::{Objective, PhraseSystem, Tuning};

/// What an engine is made from. Start from [`Recipe::new`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Recipe {
    pub from: Language,
    pub to: Language,
    /// Without one, the engine is phrase-based.
    pub base: Option<BaseRequest>,
    /// Oldest first. They count as newer than `parallel`.
    pub memories: Vec<PathBuf>,
    pub parallel: Vec<[PathBuf; 2]>,
    /// Pairs like those to be translated. They refine the gate or tune the weights, and do not join the memory.
    pub dev: Option<[PathBuf; 2]>,
    pub gate: GateRequest,
    /// A gate from [`crate::train_general_gate`], to stand in for the shipped one.
    pub gate_file: Option<PathBuf>,
    /// For a phrase-based engine: texts in the target language, each of which makes a language model.
    pub mono: Vec<PathBuf>,
    /// Whether its text is split at spaces already, and is to be left so.
    pub tokenized: bool,
    pub tuning: Tuning,
    pub objective: Objective,
    pub seed: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GateRequest {
    Shipped,
    /// Refined if the memory is large enough.
    Refined,
}

impl Recipe {
    pub fn new(from: Language, to: Language) -> Self {
        let (base, memories, parallel, dev, gate_file, mono, tokenized) = Default::default();
        let (gate, tuning, objective) = (GateRequest::Refined, Tuning::Mira, Objective::Bleu);
        Self { from, to, base, memories, parallel, dev, gate, gate_file, mono, tokenized, tuning, objective, seed: 0 }
    }
}

pub struct Engine {
    pub(crate) from: Language,
    pub(crate) to: Language,
    pub(crate) memory: Memory,
    pub(crate) habits: Habits,
    pub(crate) plural_forms: Option<PluralForms>,
    pub(crate) models: Models,
}

pub(crate) enum Models {
    Guided(Box<Guided>),
    Phrases(Box<PhraseSystem>),
}

impl Engine {
    pub fn build(recipe: &Recipe, precision: Precision, console: Console) -> Result<Self> {
        let Recipe { from, to, .. } = recipe;
        if from == to {
            return Err(Error::new(format_args!(
                "--from and --to are both {to}; give the language of the translations as --to"
            )));
        }
        if recipe.base.is_some() && recipe.tokenized {
            return Err(Error::new("a pretrained base takes raw text; leave out --base or --tokenized"));
        }
        // The user's own files come first, so that a mistake in one does not wait for a download.
        let (mut import, mut dev) = (Import::default(), Import::default());
        recipe.parallel.iter().try_for_each(|[source, target]| import.add_parallel(source, target, console))?;
        recipe.memories.iter().try_for_each(|path| import.add_catalogue(path, to, console))?;
        recipe.dev.iter().try_for_each(|[source, target]| dev.add_parallel(source, target, console))?;
        let gate = recipe.gate_file.as_deref().map_or_else(|| Ok(gating::shipped()), read_gate)?;

        let base = match recipe.base.as_ref().map(|request| base::resolve(request, from, to, console.quiet)) {
            Some(Err(cause)) if recipe.base == Some(BaseRequest::Auto) && !import.entries.is_empty() => {
                console.notice(format_args!("Base: none, so the engine is phrase-based. The cause: {cause}"));
                None
            }
            found => found.transpose()?,
        };
        let (habits, pairs) = (Habits::of(&import.entries), [&import.entries[..], &dev.entries]);
        let models = match base {
            Some(base) => {
                let model = Model::open(&base.folder, from, to, precision)?;
                console.notice(format_args!("Base: {}", base.reason));
                if !recipe.mono.is_empty() {
                    console.notice("Only a phrase-based engine uses --mono, so it was not read");
                }
                Models::Guided(Box::new(Guided::train((base, model, gate), pairs, habits, recipe, console)))
            }
            None if import.entries.is_empty() => {
                return Err(Error::new(
                    "an engine needs pairs or a pretrained base; add --memory, --parallel or --base auto",
                ));
            }
            None => Models::Phrases(Box::new(PhraseSystem::train(pairs, habits, recipe, console)?)),
        };
        let Import { entries, plural_forms } = import;
        Ok(Self { from: from.clone(), to: to.clone(), memory: Memory::new(entries), habits, plural_forms, models })
    }

    /// From a phrase-based Moses system.
    pub fn import(ini: &Path, from: Language, to: Language, console: Console) -> Result<Self> {
        let models = Models::Phrases(Box::new(PhraseSystem::import(ini, console)?));
        Ok(Self { from, to, memory: Memory::new(Vec::new()), habits: Habits::default(), plural_forms: None, models })
    }

    /// Hands over the phrase table in Moses's format, a part at a time, for as long as `take` returns true.
    pub fn export_phrases(&self, take: impl FnMut(&str) -> Result<bool>) -> Result<()> {
        match &self.models {
            Models::Phrases(system) => system.export(take),
            Models::Guided(_) => Err(Error::new("this engine has no phrase table; build one without --base")),
        }
    }

    /// An alternative's feature values, by name.
    pub fn named_features<'a>(&'a self, values: &'a [f32]) -> Vec<(&'a str, &'a [f32])> {
        if let Models::Phrases(system) = &self.models { system.named(values) } else { Vec::new() }
    }
}
