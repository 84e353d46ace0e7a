//! What an engine does for a language model: it drafts the pairs of a trial, and stands in where it has no models.

use lichen_core::text::{Format, protected_spans, spliced};
use lichen_core::{Deadline, Reporter, Result, Task};
use lichen_decoding::{Drafts, Method, Options, Origin, Sentence, Translation, Translator};
use lichen_llm::Rival;
use lichen_memory::{Memory, Request, TrainingJob};
use lichen_quality::Validator;
use lichen_smt::{PhraseOptions, PhraseTrainer, Tuning};

use crate::models::Models;
use crate::pipeline::{Pipeline, Scope};

/// An engine's models with one of their methods, against which a language model is tried.
pub struct OwnModels<'a> {
    pub models: &'a Models,
    pub method: Method,
    /// The engine's own memory, whose background a trial keeps.
    pub memory: &'a Memory,
    /// Whether the drafts come with their runners-up, as they must for a confidence.
    pub runners_up: bool,
}

impl Rival for OwnModels<'_> {
    fn name(&self) -> String {
        let provenance = self.models.network().map(|model| model.provenance.clone()).unwrap_or_default();
        let base = provenance.base.map(|base| base.name);
        format!("{} {base:?} {:?} {}", self.method, provenance.network, self.memory.background().is_some())
    }

    /// Tuning would take longer than the trial, so untuned phrases stand in for every method that searches phrases.
    fn translate_from(&self, validator: Validator, requests: &[Request]) -> Result<Vec<Translation>> {
        let memory = validator.memory;
        let texts = memory.counted_sentences();
        let mut models = Models::default();
        let method = match &self.models.guided {
            Some(guided) if !self.method.needs_phrases() => {
                models.guided = Some(guided.recounted(&texts));
                self.method
            }
            _ => {
                let job = TrainingJob::new(&memory.languages, false, &texts, Reporter::silent());
                let job = TrainingJob { background: &self.memory.background_sentences(), ..job };
                let options =
                    PhraseOptions { tuning: Tuning::None, no_transliteration: true, ..PhraseOptions::default() };
                models.phrases = Some(PhraseTrainer::new(job, &options, Deadline::default())?.finish()?);
                Method::Phrase
            }
        };
        let options = Options { method, notes: false, runners_up: self.runners_up, ..Options::default() };
        let translator = &*models.translator(options, true)?;
        let task = &Reporter::silent().task("", 0);
        Pipeline { memory, validator, translator, reviser: None, scope: Scope::of(method), options, task }.run(requests)
    }
}

/// The decoder of an engine with no models. Like a phrase table that knows no word, it copies each sentence.
pub struct Copying;

impl Translator for Copying {
    fn has_words(&self, text: &str, format: Format) -> Option<bool> {
        let kept = protected_spans(text, format).into_iter().map(|span| (span.range, String::new()));
        Some(spliced(text, kept).contains(char::is_alphabetic))
    }

    fn translate(&self, sentences: &[&Sentence], _: Options, task: &Task) -> Vec<Drafts> {
        task.advance(sentences.len());
        sentences.iter().map(|sentence| Drafts::given(&sentence.text, Origin::Phrase)).collect()
    }
}
