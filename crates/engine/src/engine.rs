//! An engine, and how one is built.

use std::path::{Path, PathBuf};

use lichen_core::{Error, Language, Result};
use lichen_formats::PluralForms;
use lichen_neural::Precision;
use lichen_neural::gate::Gate;
use lichen_symbolic::Tables;

use crate::base::{self, BaseRequest};
use crate::console::Console;
use crate::gating::{self, FEWEST_TO_REFINE};
use crate::memory::{Import, Memory};
use crate::message::Habits;
use crate::model::Model;
use crate::store::{BaseRecord, GateKind};

/// What an engine is made from. Start from [`Recipe::new`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Recipe {
    pub from: Language,
    pub to: Language,
    pub base: Option<BaseRequest>,
    /// Oldest first. They count as newer than `parallel`.
    pub memories: Vec<PathBuf>,
    pub parallel: Vec<[PathBuf; 2]>,
    /// Pairs like those to be translated. They refine the gate, and do not join the memory.
    pub dev: Option<[PathBuf; 2]>,
    pub gate: GateRequest,
    /// A gate from [`crate::train_general_gate`], to stand in for the shipped one.
    pub gate_file: Option<PathBuf>,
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
        let (base, memories, parallel, dev, gate_file) = Default::default();
        Self { from, to, base, memories, parallel, dev, gate: GateRequest::Refined, gate_file, seed: 0 }
    }
}

pub struct Engine {
    pub(crate) from: Language,
    pub(crate) to: Language,
    pub(crate) base: BaseRecord,
    pub(crate) model: Model,
    pub(crate) memory: Memory,
    pub(crate) habits: Habits,
    pub(crate) plural_forms: Option<PluralForms>,
    pub(crate) tables: Tables,
    pub(crate) gate: Gate,
    pub(crate) gate_kind: GateKind,
}

impl Engine {
    pub fn build(recipe: &Recipe, precision: Precision, console: Console) -> Result<Self> {
        let Recipe { from, to, .. } = recipe;
        let no_base =
            || Error::new("an engine needs a pretrained base; add --base auto, or --base with a hub id or a folder");
        if from == to {
            return Err(Error::new(format_args!(
                "--from and --to are both {to}; give the language of the translations as --to"
            )));
        }
        let request = recipe.base.as_ref().ok_or_else(no_base)?;
        // The user's own files come first, so that a mistake in one does not wait for a download.
        let (mut import, mut dev) = (Import::default(), Import::default());
        recipe.parallel.iter().try_for_each(|[source, target]| import.add_parallel(source, target, console))?;
        recipe.memories.iter().try_for_each(|path| import.add_catalogue(path, to, console))?;
        recipe.dev.iter().try_for_each(|[source, target]| dev.add_parallel(source, target, console))?;
        let mut gate = recipe.gate_file.as_deref().map_or_else(|| Ok(gating::shipped()), read_gate)?;

        let base = base::resolve(request, from, to, console.quiet)?;
        let model = Model::open(&base.folder, from, to, precision)?;
        console.notice(format_args!("Base: {}", base.reason));
        let habits = Habits::of(&import.entries);
        let (examples, dev) = (model.examples(&import.entries, habits), model.examples(&dev.entries, habits));
        let tables = model.tables(&examples);
        let mut gate_kind = GateKind::Shipped;
        if recipe.gate == GateRequest::Refined && !examples.is_empty() && examples.len() + dev.len() >= FEWEST_TO_REFINE
        {
            gate = gating::refined(&gate, &model, (&examples, &tables), &dev, recipe.seed, console);
            gate_kind = GateKind::Refined;
        }
        Ok(Self {
            from: from.clone(),
            to: to.clone(),
            base: BaseRecord { name: base.name, revision: base.revision },
            memory: Memory::new(import.entries),
            plural_forms: import.plural_forms,
            model,
            habits,
            tables,
            gate,
            gate_kind,
        })
    }
}

fn read_gate(path: &Path) -> Result<Gate> {
    let bytes = std::fs::read(path).map_err(|cause| Error::reading(path, cause))?;
    Gate::from_bytes(&bytes).ok_or_else(|| Error::in_file(path, "this is not a gate; make one with `lichen gate`"))
}
