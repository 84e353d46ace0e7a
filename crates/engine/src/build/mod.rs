//! Builds an engine: which models are made, from which pairs, and in what time.

mod calibration;
mod config;
mod selection;
mod synthetic;
mod trial;

use std::sync::Arc;
use std::time::Instant;

use lichen_core::{Budget, Deadline, Error, LanguagePair, Reporter, Result, counted};
use lichen_decoding::Method;
use lichen_hub::{Base, BaseRequest, Found};
use lichen_memory::{Entry, Glossary, Import, MIN_TO_TUNE, Memory, TrainingJob, read_backgrounds, set_aside};
use lichen_neural::Precision;
use lichen_nmt::{Guided, NetworkTrainer, TranslationModel, read_gate, shipped_gate};
use lichen_smt::{Hybrid, HybridTuner, PhraseOptions, PhraseTrainer, Rescorer, Tuning};
use lichen_store::Destination;

pub use self::config::{Architecture, BuildConfig, GateRequest};
use self::selection::choose_method;
use self::trial::{Verdict, try_base};
use crate::engine::Engine;
use crate::models::Models;

/// Builds the engine that `config` describes.
///
/// While a network trains, its checkpoint is kept beside `place`, and the same build goes on from it. The pairs that an
/// engine at `place` has learned join the build.
pub fn build(
    config: &BuildConfig,
    place: Option<&Destination>,
    precision: Precision,
    reporter: &Reporter,
) -> Result<Engine> {
    let BuildConfig { languages, phrase_options, .. } = config;
    let budget = Budget { began: Instant::now(), minutes: config.time_limit() };
    let log = |stage| tracing::info!(stage, since_start = ?budget.began.elapsed(), "passed a stage of the build");
    config.check()?;
    // The user's own files come first, so that a mistake in one does not wait for a download.
    let (mut import, dev) = read_pairs(config, reporter)?;
    let plural_forms = import.plural_forms.take();
    let mut background = read_backgrounds(&config.backgrounds, languages, config.tokenized, reporter)?;
    background.extend_from_slice(&config.background_entries);
    let glossary = Glossary::new(Vec::new(), languages).with_files(&config.glossaries, reporter)?;
    let gate = config.gate_file.as_deref().map_or_else(|| Ok(shipped_gate()), read_gate)?;
    let has_entries = !import.is_empty() || !config.own_entries.is_empty();
    let terms = if !has_entries && config.network().is_none() { glossary.pairs() } else { Vec::new() };
    let has_pairs = has_entries || !terms.is_empty() || !background.is_empty() && config.network().is_none();
    let entries = import.into_entries(&config.own_entries);
    let mut memory = match place {
        Some(destination) => Memory::new(languages, config.tokenized, destination.with_learned(entries, languages)?),
        None => Memory::new(languages, config.tokenized, entries),
    };
    let background = Memory::new(languages, config.tokenized, background);
    log("files");
    // The background stands in for a memory that is too small to try a base on.
    let trial_pairs = if memory.len() < MIN_TO_TUNE && background.len() > memory.len() { &background } else { &memory };
    let base = open_base(config, trial_pairs, has_pairs, precision, reporter)?;
    let wants_phrases = base.is_none() || config.asks_for_phrases();
    let kind = config.network().filter(|_| base.is_some() || config.train.is_some());
    if !wants_phrases && !phrase_options.mono.is_empty() {
        reporter.notice("Only an engine with phrases uses --mono, so it was not read");
    }
    if !wants_phrases && kind.is_some() && !background.is_empty() {
        reporter.notice("A fine-tuned network does not use a background, so it was left out");
    } else {
        memory = memory.with_background(background);
    }
    let rescorers =
        config.rescorers.iter().map(|name| Rescorer::open(name, languages, config.tokenized, precision, reporter));
    let rescorers = rescorers.collect::<Result<Vec<_>>>()?;

    let background = memory.background_sentences();
    let texts = if memory.is_empty() && wants_phrases { terms } else { memory.counted_sentences() };
    report_misaligned(&memory, reporter);
    let dev = memory.sentences(&dev);
    let has_own_dev = !dev.is_empty();
    let is_alone = base.is_none() && kind.is_none() && !config.joint_model && rescorers.is_empty();
    let compares = wants_phrases && !is_alone && (kind.is_some() || base.is_none());
    let needs_dev = compares || kind.is_some() || wants_phrases && phrase_options.tuning != Tuning::None;
    let dev = if needs_dev && !has_own_dev && !memory.is_empty() { set_aside(&texts) } else { dev };
    let job = TrainingJob::new(languages, config.tokenized, &texts, reporter);
    let job = TrainingJob { seed: config.seed, sharding: config.sharding.as_ref(), ..job };
    let job = TrainingJob { background: &background, dev: &dev, has_own_dev, compares, budget, ..job };

    let phrases = wants_phrases
        .then(|| PhraseTrainer::new(job, phrase_options, budget.by(if is_alone { 0.8 } else { 0.1 })))
        .transpose()?;
    let joint = phrases
        .as_ref()
        .filter(|_| config.joint_model)
        .map(|phrases| phrases.joint_model(job, budget.by(1.0).part(if kind.is_some() { 0.12 } else { 0.6 })));
    let joint = joint.transpose()?;
    log("base and phrases");

    let mut models = Models::default();
    let mut deadline = budget.by(0.97);
    let mut deferred = None;
    let gate = Some(gate).filter(|_| config.gate != GateRequest::None);
    let suits_gate = base.as_ref().is_some_and(|(base, _)| base.is_proven());
    let is_gate_proven = suits_gate && kind.is_none() && !has_own_dev && config.gate_file.is_none();
    let refines = config.gate == GateRequest::Refined || config.gate == GateRequest::Auto && !is_gate_proven;
    if let Some(kind) = kind {
        let trainer = NetworkTrainer::new(job, kind, &config.network_options, precision, place.map(Destination::path))?;
        let teacher = phrases.as_ref().filter(|_| config.distils).map(|phrases| &phrases.system);
        let trained =
            trainer.train(base, gate, refines, |texts| synthetic::pairs(texts, &phrase_options.mono, teacher, job))?;
        models.guided = Some(trained.guided);
        deadline = trained.deadline;
        deferred = Some(trained.deferred);
    } else if let Some((_, model)) = base {
        let texts = if memory.is_empty() { &[] } else { job.texts };
        models.guided = Some(Guided::of_base(model, gate, refines, TrainingJob { texts, ..job })?);
    }
    log("network and gate");
    if let Some(mut phrases) = phrases {
        if let Some(hybrid) = Hybrid::new(&phrases.system, models.network(), rescorers, joint) {
            add_hybrid(&mut models, hybrid, &mut phrases, &memory, job, phrase_options, deadline);
        }
        models.phrases = Some(phrases.finish()?);
    }
    if let Some((deferred, guided)) = deferred.zip(models.guided.as_mut()) {
        deferred.finish(guided)?;
    }
    log("tuning");
    let mut engine = Engine::new(memory.clone(), models);
    engine.glossary = glossary.into();
    engine.plural_forms = plural_forms;
    let mut engine = engine.with_formality(config.formality);
    if config.calibrates {
        engine.memory.confidence_offset = calibration::confidence_offset(&engine)?;
        log("calibration");
    }
    Ok(engine)
}

fn report_misaligned(memory: &Memory, reporter: &Reporter) {
    let Some(first) = memory.misaligned().first() else { return };
    let example = String::from_iter(memory.entry(first.pair).source.chars().take(60));
    let slipped = memory.misaligned().iter().filter(|one| one.neighbour.is_some()).count();
    let mended = if slipped > 0 {
        format!(" The translations of {slipped} were found in a row next to them.")
    } else {
        String::new()
    };
    reporter.warn(format_args!(
        "{}: did not learn from {} whose translation seems to be of something else, such as {example:?}.{mended} \
         `lichen check` lists such pairs",
        memory.languages.to,
        counted(memory.misaligned().len(), "pair"),
    ));
}

/// The pairs of the memory, and the dev pairs.
fn read_pairs(config: &BuildConfig, reporter: &Reporter) -> Result<(Import, Vec<Entry>)> {
    let languages = &config.languages;
    let mut import = Import::spilling();
    config.parallel.iter().try_for_each(|[source, target]| import.add_parallel(source, target, languages, reporter))?;
    config.memories.iter().try_for_each(|path| import.add_memory(path, languages, reporter))?;
    let mut dev = Import::default();
    config.dev.iter().try_for_each(|[source, target]| dev.add_parallel(source, target, languages, reporter))?;
    Ok((import, dev.entries))
}

/// The base that was asked for, unless there is no sound one for the languages and the pairs can serve alone.
fn open_base(
    config: &BuildConfig,
    memory: &Memory,
    has_pairs: bool,
    precision: Precision,
    reporter: &Reporter,
) -> Result<Option<(Base, TranslationModel)>> {
    let LanguagePair { from, to } = &config.languages;
    let mut base =
        match config.base.as_ref().map(|request| lichen_hub::resolve(request, from, to, reporter)).transpose()? {
            Some(Found::NoModel(cause)) if has_pairs => {
                reporter.notice(format_args!("Base: none, so the engine is phrase-based. The cause: {cause}"));
                None
            }
            found => found.map(Found::required).transpose()?,
        };
    while let Some(request) = config.base.as_ref().filter(|request| BaseRequest::is_automatic(request))
        && let Some(tried) = base.as_mut().filter(|base| !base.is_proven())
    {
        let Verdict { is_passed, reason } = try_base(tried, &config.languages, memory, precision)?;
        if is_passed {
            tried.reason += &format!(". It passed its trial: {reason}");
            break;
        }
        let refusal = format!("{} failed its trial: {reason}", tried.name);
        base = lichen_hub::resolve_after(request, tried, &config.languages, reporter)?;
        let sequel = match &base {
            Some(next) if next.is_proven() => format!("uses {}", next.name),
            Some(next) => format!("tries {}", next.name),
            None if has_pairs => "uses phrases".to_owned(),
            None => return Err(Error::new(format_args!("{refusal}; give --base another model, or add --memory"))),
        };
        reporter.warn(format_args!("Warning: {refusal}. The engine for {to} {sequel} instead"));
    }
    if !has_pairs && (base.is_none() || config.asks_for_phrases() || config.network().is_some()) {
        let has_model = config.base.is_some() || config.train.is_some();
        let remedy = if has_model { "--memory or --parallel" } else { "--memory, --parallel or --base auto" };
        return Err(Error::new(format_args!(
            "an engine needs pairs to learn from, or a base that is used as it is; add {remedy}"
        )));
    }
    let Some(base) = base else { return Ok(None) };
    let model = TranslationModel::of_base(&base, &config.languages, precision)?;
    model.codec.tokenizer.check_scripts()?;
    reporter.notice(format_args!("Base: {}", base.reason));
    Ok(Some((base, model)))
}

/// Tunes the hybrid, and chooses a method if the job compares them.
///
/// Weights score higher on the pairs that they were tuned on, so the methods are compared with weights from the first
/// half of the dev pairs. The weights that are kept are then fitted to both halves.
fn add_hybrid(
    models: &mut Models,
    mut hybrid: Hybrid,
    phrases: &mut PhraseTrainer,
    memory: &Memory,
    job: TrainingJob,
    options: &PhraseOptions,
    deadline: Deadline,
) {
    let mut tuner = HybridTuner::new(models.guided.as_ref().map(|guided| &*guided.model), job, options);
    if job.comparison_pairs().is_empty() {
        tuner.tune(&mut hybrid, &phrases.system, job.dev, deadline.part(0.5));
    } else {
        tuner.tune(&mut hybrid, &phrases.system, job.tuning_pairs(), deadline.part(0.3));
        let shared = Arc::new(hybrid);
        let trial = Models { phrases: Some(phrases.system.clone()), hybrid: Some(shared.clone()), ..models.clone() };
        models.chosen = choose_method(trial, memory, job, deadline.part(0.65));
        hybrid = Arc::into_inner(shared).expect("the trial engine is gone");
        phrases.use_final_weights();
        tuner.tune(&mut hybrid, &phrases.system, job.comparison_pairs(), deadline.part(0.7));
    }
    models.hybrid = Some(hybrid.into());
}

/// Counts phrases for an engine that was built without them, if one of the methods needs them. The engine's folder is
/// not changed.
pub fn prepare_for(engine: &mut Engine, methods: &[Method], seed: u64, reporter: &Reporter) -> Result<()> {
    let Engine { memory, glossary, models, .. } = engine;
    if !methods.iter().any(|method| method.needs_phrases()) || models.phrases.is_some() {
        return Ok(());
    }
    let texts = if memory.is_empty() {
        glossary.pairs()
    } else {
        [memory.counted_sentences(), memory.sentences(memory.recent())].concat()
    };
    if !memory.can_guide() && texts.is_empty() {
        return Ok(());
    }
    reporter.notice("This engine has no phrase table, so one is made now. To keep it, build the engine with --phrases");
    let dev = if memory.is_empty() { Vec::new() } else { set_aside(&texts) };
    let job = TrainingJob::new(&memory.languages, memory.is_tokenized, &texts, reporter);
    let job = TrainingJob { background: &memory.background_sentences(), dev: &dev, seed, ..job };
    let options = &PhraseOptions::default();
    let phrases = PhraseTrainer::new(job, options, Deadline::default())?;
    if methods.iter().any(|&method| method.needs_phrases() && method != Method::Phrase) {
        // The network has seen the rest, if it was fine-tuned beside dev pairs of the user's own.
        let pairs = &dev[..dev.len() / 2];
        models.hybrid = Hybrid::new(&phrases.system, models.network(), Vec::new(), None).map(|mut hybrid| {
            HybridTuner::new(models.network(), job, options).tune(
                &mut hybrid,
                &phrases.system,
                pairs,
                Deadline::default(),
            );
            Arc::new(hybrid)
        });
    }
    models.phrases = Some(phrases.finish()?);
    Ok(())
}
