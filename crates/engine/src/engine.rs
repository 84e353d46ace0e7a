//! An engine: a translation memory, a glossary, and the models that were made from them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use lichen_core::metrics::Metric;
use lichen_core::text::{Format, Spacing};
use lichen_core::{Error, LanguagePair, Record, Reporter, Result, Task};
use lichen_decoding::{Method, Options, Origin, Translation, Translator};
use lichen_formats::PluralForms;
use lichen_llm::{Llm, Reviser};
use lichen_memory::{Entry, Formality, Glossary, GlossaryEntry, Memory, PreferenceCache, Preferences, Request};
use lichen_neural::Precision;
use lichen_nmt::Forced;
use lichen_quality::{Estimator, QualityEstimate, Validator};
use lichen_smt::{PhraseSystem, bleu_for};
use lichen_store::{Contents, Destination, FORMAT, Info, ModelPart, NetworkKind, Provenance, Snapshot};

use crate::llm::{Copying, OwnModels};
use crate::models::{ModelFiles, Models};
use crate::pipeline::{Pipeline, Scope};

/// Translates from one language into another. A clone shares the memory and the models.
#[derive(Clone)]
pub struct Engine {
    /// The translation memory.
    pub memory: Memory,
    pub(crate) glossary: Arc<Glossary>,
    pub(crate) plural_forms: Option<PluralForms>,
    pub(crate) models: Models,
    /// The language model that revises the drafts, if the user has named one.
    pub(crate) llm: Option<Arc<Llm>>,
    /// The models without the memory's recent pairs, if it has any.
    counted: Option<Models>,
    preferences: Arc<PreferenceCache>,
}

impl Engine {
    /// An engine with no terms. The memory must have no recent pairs.
    pub(crate) fn new(memory: Memory, models: Models) -> Self {
        let glossary = Glossary::new(Vec::new(), &memory.languages).into();
        Self { memory, glossary, plural_forms: None, models, llm: None, counted: None, preferences: Arc::default() }
    }

    /// An engine with neither pairs nor models, which translates only once it has a [language model](Self::with_llm).
    pub fn empty(languages: &LanguagePair) -> Self {
        Self::new(Memory::new(languages, false, Vec::new()), Models::default())
    }

    /// Opens a folder that [`Engine::save`] has written.
    pub fn open(folder: &Path, precision: Precision, reporter: &Reporter) -> Result<Self> {
        Self::of(&Snapshot::take(folder)?, precision, reporter)
    }

    pub(crate) fn of(snapshot: &Snapshot, precision: Precision, reporter: &Reporter) -> Result<Self> {
        let began = std::time::Instant::now();
        let (memory, models) = Models::open(snapshot, precision, reporter)?;
        tracing::info!(folder = ?snapshot.folder, pairs = memory.len(), time = ?began.elapsed(), "opened an engine");
        Self { glossary: snapshot.glossary()?.into(), ..Self::new(memory, models) }.with_recent(snapshot)
    }

    /// Makes an engine of a phrase-based Moses system, given its `moses.ini`.
    pub fn import(ini: &Path, languages: &LanguagePair, reporter: &Reporter) -> Result<Self> {
        let models = Models { phrases: Some(PhraseSystem::import(ini, reporter)?.into()), ..Models::default() };
        Ok(Self::new(Memory::new(languages, true, Vec::new()), models))
    }

    /// Writes the engine's folder, whole or not at all.
    pub fn save(&self, destination: Destination) -> Result<()> {
        let models = self.counted.as_ref().unwrap_or(&self.models);
        let mut parts = models.parts()?;
        parts.extend((!self.glossary.is_empty()).then(|| ModelPart::of_glossary(&self.glossary)));
        let contents = Contents {
            info: Info { record: Record::current(), ..self.info() },
            plural_forms: self.plural_forms.as_ref().map(ToString::to_string),
            memory: &self.memory,
            parts,
            tables_key: models.network().map(|model| model.tables_key()),
        };
        destination.publish(contents, &ModelFiles)
    }

    /// The source and the target language.
    pub fn languages(&self) -> &LanguagePair {
        &self.memory.languages
    }

    /// The description that the manifest holds.
    pub fn info(&self) -> Info {
        let LanguagePair { from, to } = self.languages().clone();
        let Provenance { base, network } =
            self.models.network().map(|model| model.provenance.clone()).unwrap_or_default();
        Info {
            format: FORMAT,
            from,
            to,
            pairs: self.memory.len(),
            background: self.memory.background().map_or(0, Memory::len),
            terms: self.glossary.len(),
            base,
            network,
            gate: self.models.guided.as_ref().and_then(|guided| guided.gate_kind),
            tokenized: self.memory.is_tokenized,
            formality: self.memory.stated_formality,
            confidence_offset: self.memory.confidence_offset,
            method: self.models.chosen.map(|choice| choice.method),
            compared_on: self.models.chosen.and_then(|choice| choice.compared_on),
            record: None,
        }
    }

    /// A copy of the engine with a snapshot's recent pairs in place of its own. The time taken grows with their number.
    pub(crate) fn with_recent(&self, snapshot: &Snapshot) -> Result<Self> {
        let plural_forms = snapshot.manifest.plural_forms.as_ref().and_then(|rule| rule.parse().ok());
        Ok(Self { plural_forms, ..self.with_recent_entries(snapshot.recent()?)? })
    }

    /// A copy of the engine with more pairs, which are newer than all that it has. Its folder is not changed.
    pub fn with_more_entries(&self, entries: Vec<Entry>) -> Result<Self> {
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
        let counted = self.counted.as_ref().unwrap_or(&self.models);
        let models = counted.with_recent(&memory.sentences(memory.recent()))?;
        let counted = (!memory.recent().is_empty()).then(|| counted.clone());
        Ok(Self { memory, models, counted, preferences: Arc::default(), ..self.clone() })
    }

    /// A copy of the engine with the terms of more files, which outrank those that it has. Its folder is not changed.
    pub fn with_glossaries(&self, paths: &[PathBuf], reporter: &Reporter) -> Result<Self> {
        let glossary =
            if paths.is_empty() { self.glossary.clone() } else { self.glossary.with_files(paths, reporter)?.into() };
        Ok(Self { glossary, ..self.clone() })
    }

    /// A copy of the engine with more terms, each a source and its target, which outrank those that it has.
    pub fn with_terms(&self, terms: &[(String, String)]) -> Self {
        Self { glossary: self.glossary.with_terms(terms).into(), ..self.clone() }
    }

    /// A copy of the engine whose drafts have this form of address, if one is given. Its folder is not changed.
    pub fn with_formality(&self, formality: Option<Formality>) -> Self {
        let mut engine = self.clone();
        engine.memory.stated_formality = formality.or(self.memory.stated_formality);
        engine
    }

    /// A copy of the engine that has a language model revise its drafts, or that has none do so.
    pub fn with_llm(&self, llm: Option<Arc<Llm>>) -> Result<Self> {
        if llm.is_some() && self.memory.is_tokenized {
            return Err(Error::new("a language model writes raw text; leave it out, or build without --tokenized"));
        }
        Ok(Self { llm, ..self.clone() })
    }

    /// Runs the trial of the engine's language model now, unless its result is cached.
    pub fn try_llm(&self, reporter: &Reporter) -> Result<()> {
        let rival =
            OwnModels { models: &self.models, method: self.usual_method(), memory: &self.memory, runners_up: false };
        self.reviser(&rival).map_or(Ok(()), |reviser| reviser.prepare(&reporter.task("Trying the language model", 0)))
    }

    /// The pipeline's step for the engine's language model, if it has one.
    fn reviser<'a>(&'a self, rival: &'a OwnModels) -> Option<Reviser<'a>> {
        let rival = self.has_models().then_some(rival as _);
        Some(Reviser { llm: self.llm.as_deref()?, validator: self.binding_validator(), rival })
    }

    /// The terms of the engine's glossaries, those that outrank others first.
    pub fn terms(&self) -> impl Iterator<Item = &GlossaryEntry> {
        self.glossary.files().iter().rev().flatten()
    }

    /// Whether the engine has anything to make a draft with.
    pub fn has_models(&self) -> bool {
        self.models.guided.is_some() || self.models.phrases.is_some()
    }

    /// Every method that the engine has, except `Auto`.
    pub fn methods(&self) -> Vec<Method> {
        use Method::*;
        let has = |&method: &Method| self.translator(Options { method, ..Options::default() }).is_ok();
        [Phrase, Neural, Guided, Rerank, Lattice, Joint, Mbr].into_iter().filter(has).collect()
    }

    /// The method that `Auto` stands for.
    pub fn usual_method(&self) -> Method {
        self.models.usual_method(self.memory.can_guide())
    }

    fn translator(&self, options: Options) -> Result<Box<dyn Translator + '_>> {
        if self.llm.is_some() && !self.has_models() {
            return Ok(Box::new(Copying));
        }
        if options.method == Method::Guided
            && self.models.guided.is_some()
            && !self.memory.can_guide()
            && self.glossary.is_empty()
        {
            return Err(Error::new("--method guided needs a memory with pairs in it; add --memory or --parallel"));
        }
        self.models.translator(options, self.memory.can_guide())
    }

    /// One translation for each text. A translation depends neither on the number of threads nor on the other texts.
    pub fn translate(&self, texts: &[impl AsRef<str>], options: Options) -> Result<Vec<Translation>> {
        let request = |text| Request { format: Format::of_bare_text(text), ..Request::new(text) };
        let requests: Vec<_> = texts.iter().map(|text| request(text.as_ref())).collect();
        self.answer(&requests, Options { notes: false, ..options }, &Reporter::silent().task("", 0))
    }

    /// One translation for each request, which is a text with what its file says about it.
    pub(crate) fn answer(&self, requests: &[Request], options: Options, task: &Task) -> Result<Vec<Translation>> {
        self.answer_within(Scope::of(options.method), requests, options, task)
    }

    pub(crate) fn answer_within(
        &self,
        scope: Scope,
        requests: &[Request],
        options: Options,
        task: &Task,
    ) -> Result<Vec<Translation>> {
        let method = if options.method == Method::Auto { self.usual_method() } else { options.method };
        let options = Options { method, ..options };
        let translator = self.translator(options)?;
        let rival = OwnModels { models: &self.models, method, memory: &self.memory, runners_up: false };
        let pipeline = Pipeline { reviser: self.reviser(&rival), ..self.pipeline(&*translator, scope, options, task) };
        let translations = pipeline.run(requests)?;
        for (request, Translation { alternatives, origin, .. }) in requests.iter().zip(&translations) {
            tracing::debug!(target: "lichen_text", source = request.text, translation = alternatives[0].text, ?origin);
        }
        Ok(translations)
    }

    pub(crate) fn pipeline<'a>(
        &'a self,
        translator: &'a dyn Translator,
        scope: Scope,
        options: Options,
        task: &'a Task,
    ) -> Pipeline<'a> {
        let validator = if scope == Scope::WithoutMemory { self.validator() } else { self.binding_validator() };
        Pipeline { memory: &self.memory, validator, translator, reviser: None, scope, options, task }
    }

    /// The validator for drafts, which must use the words that corrections prefer.
    fn binding_validator(&self) -> Validator<'_> {
        Validator { preferences: Some(self.preferences()), ..self.validator() }
    }

    /// The validator for what a person has written, which corrections do not bind.
    pub fn validator(&self) -> Validator<'_> {
        Validator { memory: &self.memory, glossary: &self.glossary, preferences: None }
    }

    fn preferences(&self) -> Preferences<'_> {
        let network = self
            .models
            .guided
            .as_ref()
            .filter(|guided| guided.model.provenance.base.is_some())
            .map(|guided| guided as _);
        Preferences { memory: &self.memory, network, cache: &self.preferences }
    }

    /// A line for each translation that corrections enforce for a word of these sources, which are oldest first.
    pub fn describe_enforced_words(&self, sources: &[String]) -> Vec<String> {
        self.preferences().describe(&self.glossary, sources)
    }

    /// The same with a snapshot's recent pairs, which the models need not count for this.
    pub(crate) fn describe_enforced_words_of(&self, snapshot: &Snapshot, sources: &[String]) -> Result<Vec<String>> {
        let memory = self.memory.with_recent(snapshot.recent()?);
        Ok(Self { memory, preferences: Arc::default(), ..self.clone() }.describe_enforced_words(sources))
    }

    /// The confidence and the provenance of a translation that this engine has made.
    pub fn explain(&self, source: &str, translation: &Translation) -> QualityEstimate {
        let origin = translation.origin;
        let estimator = Estimator { memory: &self.memory, glossary: &self.glossary };
        if let (Origin::Llm, Some((confidence, _))) = (origin, &translation.estimate) {
            // Its words are traced as a guided network's are: to a match that has them, or else to the network.
            let traced = Translation { origin: Origin::Guided, ..translation.clone() };
            let mut estimate = estimator.explain(source, &traced, None);
            estimate.confidence = *confidence;
            estimate.inputs = None;
            // A word that the memory lacks is no reason to doubt a model that knows the language.
            estimate.words.iter_mut().for_each(|word| word.confidence = word.confidence.max(*confidence));
            return estimate;
        }
        let guided = self.models.guided.as_ref().filter(|_| !origin.is_given() && origin != Origin::Phrase);
        let network = guided.map(|guided| guided.decoder(origin, self.memory.can_guide()));
        estimator.explain(source, translation, network.as_ref().map(|network| network as _))
    }

    /// What the engine's network makes of a given translation, or `None` if the pair is too long for it.
    pub fn force(&self, source: &str, translation: &str) -> Result<Option<Forced>> {
        let lacking =
            || Error::new("only a network scores a given translation; build the engine with --base or --train");
        Ok(self.models.network().ok_or_else(lacking)?.force(source, translation))
    }

    /// An alternative's feature values, by name.
    pub fn named_features<'a>(&'a self, values: &'a [f32]) -> Vec<(&'a str, &'a [f32])> {
        let Models { phrases, hybrid, .. } = &self.models;
        let mut named = phrases.as_ref().map_or(Vec::new(), |system| system.named_features(values));
        let rest = values.get(phrases.as_deref().map_or(0, PhraseSystem::feature_count)..).unwrap_or_default();
        named.extend(hybrid.iter().flat_map(|hybrid| hybrid.names()).zip(rest.chunks(1)));
        named
    }

    /// Hands over the phrase table in Moses's format, a part at a time, for as long as `take` returns true.
    pub fn export_phrases(&self, take: impl FnMut(&str) -> Result<bool>) -> Result<()> {
        let missing = || Error::new("this engine has no phrase table; build it with --phrases");
        self.models.phrases.as_ref().ok_or_else(missing)?.export(take)
    }

    /// Writes a fine-tuned network as a new folder, in its base's format.
    pub fn export_network(&self, folder: &Path) -> Result<()> {
        let missing = || Error::new("this engine has no fine-tuned network; build it with --base and --minutes");
        let model = self.models.network().filter(|model| model.provenance.network == Some(NetworkKind::FineTuned));
        model.ok_or_else(missing)?.export(folder)
    }

    /// BLEU with the tokeniser that suits the engine's translations.
    pub(crate) fn bleu(&self) -> Metric {
        let targets = self.memory.entries().take(2000).map(|entry| &entry.target[..]);
        bleu_for((!self.memory.is_tokenized).then(|| Spacing::of(targets)))
    }

    /// Refuses a file with placeholders if the engine takes tokenized text.
    pub(crate) fn check_takes_raw_text(&self, file: &Path) -> Result<()> {
        let problem = "this engine takes tokenized text, and cannot keep placeholders; build one without --tokenized";
        if self.memory.is_tokenized { Err(Error::in_file(file, problem)) } else { Ok(()) }
    }
}
