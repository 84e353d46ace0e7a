//! Builds an engine: which parts are made, from which pairs, and in what time.

use std::sync::Arc;
use std::time::Instant;

use lichen_core::{Error, Result};
use lichen_neural::Precision;
use rustc_hash::FxHashSet;

use crate::base::{self, Found};
use crate::budget::{Budget, Deadline};
use crate::engine::Models;
use crate::glossary::Glossary;
use crate::guided::{Guided, read_gate};
use crate::memory::{Entry, Import, Memory};
use crate::message::Habits;
use crate::model::Model;
use crate::pairs::{Texts, sentences, set_aside};
use crate::phrase::{Apprentice, Hybrid, HybridTuner, Rescorer, Tuning};
use crate::selection::{FEWEST_TO_COMPARE, choose_method};
use crate::teaching::Teacher;
use crate::{Console, Destination, Engine, GateRequest, Method, Recipe, gating};

/// What every step of a build works from.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub recipe: &'a Recipe,
    pub texts: &'a [Texts<'a>],
    /// To tune on: the user's dev pairs, or else some of `texts` that are set aside.
    pub dev: &'a [Texts<'a>],
    pub has_own_dev: bool,
    /// Whether the build compares its methods, in order to choose one for `auto`.
    pub compares: bool,
    pub budget: Budget,
    pub precision: Precision,
    pub console: Console,
}

impl<'a> Job<'a> {
    /// The dev pairs that weights may be fitted to before the methods are compared.
    pub fn tuning_pairs(&self) -> &'a [Texts<'a>] {
        &self.dev[..self.dev.len() - self.comparison_pairs().len()]
    }

    /// The dev pairs on which the methods are compared: the second half, if they are compared and that is enough.
    pub fn comparison_pairs(&self) -> &'a [Texts<'a>] {
        let half = &self.dev[self.dev.len() / 2..];
        if self.compares && half.len() >= FEWEST_TO_COMPARE { half } else { &[] }
    }

    /// The dev pairs' translations. `--mono` text often repeats them, and no model may learn them from there.
    pub fn dev_translations(&self) -> FxHashSet<&'a str> {
        self.dev.iter().map(|pair| pair[1].trim()).collect()
    }
}

impl Engine {
    /// While a network trains, its checkpoint is kept beside `place`, and the same build goes on from it. The pairs that
    /// an engine at `place` has learned join the build.
    pub fn build(recipe: &Recipe, place: Option<&Destination>, precision: Precision, console: Console) -> Result<Self> {
        let Recipe { from, to, .. } = recipe;
        let budget = Budget { began: Instant::now(), minutes: recipe.time_limit() };
        recipe.check()?;
        // The user's own files come first, so that a mistake in one does not wait for a download.
        let mut import = Import::default();
        let mut dev = Import::default();
        recipe
            .parallel
            .iter()
            .try_for_each(|[source, target]| import.add_parallel(source, target, from, to, console))?;
        recipe.memories.iter().try_for_each(|path| import.add_memory(path, from, to, console))?;
        import.put_last(&recipe.own_entries);
        recipe.dev.iter().try_for_each(|[source, target]| dev.add_parallel(source, target, from, to, console))?;
        let glossary = Glossary::default().with_files(&recipe.glossaries, [from, to], console)?;
        let gate = recipe.gate_file.as_deref().map_or_else(|| Ok(gating::shipped()), read_gate)?;

        let Import { mut entries, plural_forms, .. } = import;
        let terms = if entries.is_empty() && recipe.network().is_none() { glossary.pairs() } else { Vec::new() };
        let has_pairs = !entries.is_empty() || !terms.is_empty();
        if let Some(destination) = place {
            entries = destination.with_learned(entries, from, to)?;
        }
        let base = match recipe.base.as_ref().map(|request| base::resolve(request, from, to, console)).transpose()? {
            Some(Found::NoModel(cause)) if has_pairs => {
                console.notice(format_args!("Base: none, so the engine is phrase-based. The cause: {cause}"));
                None
            }
            found => found.map(Found::required).transpose()?,
        };
        let wants_phrases = base.is_none()
            || recipe.phrases
            || recipe.hierarchical
            || recipe.joint_model
            || !recipe.rescorers.is_empty();
        let kind = recipe.network().filter(|_| base.is_some() || recipe.train.is_some());
        if !has_pairs && (wants_phrases || kind.is_some()) {
            let remedy = if recipe.base.is_some() || kind.is_some() {
                "--memory or --parallel"
            } else {
                "--memory, --parallel or --base auto"
            };
            return Err(Error::new(format_args!(
                "an engine needs pairs to learn from, or a base that is used as it is; add {remedy}"
            )));
        }
        let base =
            base.map(|base| Model::of_base(&base, [from, to], precision).map(|model| (base, model))).transpose()?;
        base.iter().try_for_each(|(_, model)| model.codec.tokenizer.check_scripts())?;
        base.iter().for_each(|(base, _)| console.notice(format_args!("Base: {}", base.reason)));
        if !wants_phrases && !recipe.mono.is_empty() {
            console.notice("Only an engine with phrases uses --mono, so it was not read");
        }
        let rescorers = recipe.rescorers.iter().map(|name| Rescorer::open(name, recipe, precision, console));
        let rescorers = rescorers.collect::<Result<Vec<_>>>()?;

        let habits = Habits::of(entries.iter());
        let [texts, own_dev] = [&entries, &dev.entries].map(|entries| sentences(entries, habits, recipe.tokenized));
        let texts = if entries.is_empty() && wants_phrases { terms } else { texts };
        let has_own_dev = !own_dev.is_empty();
        let is_alone = base.is_none() && kind.is_none() && !recipe.joint_model && rescorers.is_empty();
        let compares = wants_phrases && !is_alone && (kind.is_some() || base.is_none());
        let needs_dev = compares || kind.is_some() || wants_phrases && recipe.tuning != Tuning::None;
        let dev = if needs_dev && !has_own_dev && !entries.is_empty() { set_aside(&texts) } else { own_dev };
        let job = Job { recipe, texts: &texts, dev: &dev, has_own_dev, compares, budget, precision, console };
        let apprentice =
            wants_phrases.then(|| Apprentice::new(job, budget.by(if is_alone { 0.8 } else { 0.1 }))).transpose()?;
        let joint = apprentice.as_ref().filter(|_| recipe.joint_model).map(|apprentice| {
            apprentice.joint_model(job, budget.by(1.0).part(if kind.is_some() { 0.12 } else { 0.6 }))
        });
        let joint = joint.transpose()?;

        let mut models = Models::default();
        let mut deadline = budget.by(0.97);
        let mut lesson = None;
        let gate = Some(gate).filter(|_| recipe.gate != GateRequest::None);
        if let Some(kind) = kind {
            let taught = Teacher::new(job, kind, place.map(Destination::path))?.teach(base, gate)?;
            models.guided = Some(taught.guided);
            deadline = taught.deadline;
            lesson = Some(taught.remains);
        } else if let Some((_, model)) = base {
            models.guided =
                Some(Guided::of_base(model, gate, Job { texts: if entries.is_empty() { &[] } else { &texts }, ..job }));
        }
        let mut engine = Self { habits, plural_forms, ..Self::new(from.clone(), to.clone(), models) };
        if let Some(mut apprentice) = apprentice {
            let network = engine.models.guided.as_ref().map(|guided| &*guided.model);
            if let Some(hybrid) = Hybrid::new(&apprentice.system, network, rescorers, joint) {
                engine.add_hybrid(hybrid, &mut apprentice, &entries, job, deadline);
            }
            engine.models.phrases = Some(apprentice.finish()?);
        }
        if let Some((remains, guided)) = lesson.zip(engine.models.guided.as_mut()) {
            remains.finish(guided)?;
        }
        drop((texts, dev));
        engine.models.glossary = glossary.into();
        Ok(Self { memory: Memory::new(entries), ..engine })
    }

    /// Tunes the hybrid, and chooses a method if the job compares them.
    ///
    /// Weights score higher on the pairs that they were tuned on, so the methods are compared with weights from the first
    /// half of the dev pairs. The weights that are kept are then fitted to both halves.
    fn add_hybrid(
        &mut self,
        mut hybrid: Hybrid,
        phrases: &mut Apprentice,
        entries: &[Entry],
        job: Job,
        deadline: Deadline,
    ) {
        let mut tuner = HybridTuner::new(self.models.guided.as_ref().map(|guided| &*guided.model), job);
        if job.comparison_pairs().is_empty() {
            tuner.tune(&mut hybrid, &phrases.system, job.dev, deadline.part(0.5));
        } else {
            tuner.tune(&mut hybrid, &phrases.system, job.tuning_pairs(), deadline.part(0.3));
            let shared = Arc::new(hybrid);
            let mut trial = self.clone();
            trial.models.phrases = Some(phrases.system.clone());
            trial.models.hybrid = Some(shared.clone());
            self.models.chosen = choose_method(trial, entries, job, deadline.part(0.65));
            hybrid = Arc::into_inner(shared).expect("the trial engine is gone");
            phrases.use_final_weights();
            tuner.tune(&mut hybrid, &phrases.system, job.comparison_pairs(), deadline.part(0.7));
        }
        self.models.hybrid = Some(hybrid.into());
    }

    /// An engine with a base is built without phrases unless it is asked. This counts them, if a method needs them.
    pub fn prepare_for(&mut self, methods: &[Method], seed: u64, console: Console) -> Result<()> {
        if !methods.iter().any(|method| method.needs_phrases()) || self.models.phrases.is_some() {
            return Ok(());
        }
        let entries = &self.memory;
        let of_layers =
            || [entries.counted(), entries.recent()].into_iter().flat_map(|all| sentences(all, self.habits, false));
        let texts = if entries.is_empty() { self.models.glossary.pairs() } else { of_layers().collect() };
        if entries.is_empty() && texts.is_empty() {
            return Ok(());
        }
        console
            .notice("This engine has no phrase table, so one is made now. To keep it, build the engine with --phrases");
        let recipe = Recipe { seed, ..Recipe::new(self.from.clone(), self.to.clone()) };
        let budget = Budget { began: Instant::now(), minutes: None };
        let dev = if entries.is_empty() { Vec::new() } else { set_aside(&texts) };
        let job = Job {
            recipe: &recipe,
            texts: &texts,
            dev: &dev,
            has_own_dev: false,
            compares: false,
            budget,
            precision: Precision::Int8,
            console,
        };
        let apprentice = Apprentice::new(job, Deadline::default())?;
        let network = self.models.guided.as_ref().map(|guided| &*guided.model);
        if methods.iter().any(|&method| method.needs_phrases() && method != Method::Phrase) {
            // The network has seen the rest, if it was fine-tuned beside dev pairs of the user's own.
            let pairs = &dev[..dev.len() / 2];
            self.models.hybrid = Hybrid::new(&apprentice.system, network, Vec::new(), None).map(|mut hybrid| {
                HybridTuner::new(network, job).tune(&mut hybrid, &apprentice.system, pairs, Deadline::default());
                Arc::new(hybrid)
            });
        }
        self.models.phrases = Some(apprentice.finish()?);
        Ok(())
    }
}
