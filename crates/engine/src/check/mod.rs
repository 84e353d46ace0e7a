//! Finds what is wrong with the translations that one language of a project has already.

mod meaning;
mod rules;

use std::path::PathBuf;

use lichen_core::{LanguagePair, Reporter, Result};
use lichen_decoding::Options;
use lichen_hub::BaseRequest;
use lichen_memory::{Entry, Formality, Glossary, Memory, Request};
use lichen_neural::{Encoder, Precision};
use lichen_quality::{Features, PieceEncoder, Validator, judge_pairs};
use lichen_smt::{PhraseOptions, Tuning};
use serde::Serialize;

use crate::build::{BuildConfig, build};

/// The least score of a doubt that is worth showing, unless the user sets another.
pub const DEFAULT_THRESHOLD: f32 = 0.5;

/// One text of a file with its translation.
pub struct Translated<'a> {
    /// The source, with what its file says about it.
    pub request: Request<'a>,
    /// The translation.
    pub translation: &'a str,
}

/// What a finding is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum FindingKind {
    /// The file cannot be read.
    Unreadable,
    /// A placeholder is lost, added or out of order.
    Placeholder,
    /// A tag is lost, added or out of order.
    Tag,
    /// A form of a plural message is missing.
    Plural,
    /// The translation is over its length limit.
    Length,
    /// The translation goes against the glossary.
    Glossary,
    /// A number of the source is missing.
    Number,
    /// The translation is its source again.
    Untranslated,
    /// The translation is in a third language.
    Language,
    /// The same source has another translation elsewhere.
    Inconsistent,
    /// The translation addresses its reader otherwise than the others do.
    Address,
    /// The translation seems to be that of another message.
    OtherMessage,
    /// The translation seems to lack a part of its source.
    Omission,
    /// The translation seems to have a part that its source lacks.
    Addition,
    /// The translation seems to have lost a negation.
    Negation,
    /// The translation seems to have another word in the place of the project's usual one.
    Term,
}

/// One thing that is wrong with a translation, or may be.
#[derive(Clone, Debug, Serialize)]
pub struct Problem {
    /// What the problem is about.
    pub kind: FindingKind,
    /// How sure Lichen is, from 0 to 1.
    pub score: f32,
    /// Whether the translation would break its program or its limit. Any other problem is a doubt, for a person to settle.
    pub is_error: bool,
    /// The reason, for a reviewer.
    pub message: String,
    /// The words concerned, of the source or of the translation.
    pub words: Vec<String>,
    /// What the score was computed from, for a problem of meaning.
    #[serde(skip)]
    pub features: Option<Features>,
}

impl Problem {
    /// A problem that is certain, and that would break a program.
    pub fn error(kind: FindingKind, message: String) -> Self {
        Self { is_error: true, ..Self::doubt(kind, 1.0, message) }
    }

    fn doubt(kind: FindingKind, score: f32, message: String) -> Self {
        Self { kind, score, is_error: false, message, words: Vec::new(), features: None }
    }
}

/// What translations are checked with.
pub struct Checker {
    encoder: Option<PretrainedEncoder>,
    glossaries: Vec<PathBuf>,
    formality: Option<Formality>,
}

struct PretrainedEncoder(Encoder);

impl PieceEncoder for PretrainedEncoder {
    fn width(&self) -> usize {
        self.0.width()
    }

    fn encode(&self, texts: &[&str]) -> Vec<Vec<f32>> {
        self.0.encode(texts)
    }
}

impl Checker {
    /// Opens any pretrained encoder, downloading it unless it is cached.
    pub fn new(
        base: Option<&BaseRequest>,
        glossaries: Vec<PathBuf>,
        formality: Option<Formality>,
        reporter: &Reporter,
    ) -> Result<Self> {
        let open = |base| Encoder::open(&lichen_hub::resolve_encoder(base, reporter)?.folder, Precision::Int8);
        Ok(Self { encoder: base.map(open).transpose()?.map(PretrainedEncoder), glossaries, formality })
    }

    /// Every problem of each translation, however unlikely. The translations are all that one language has.
    pub fn problems(
        &self,
        languages: &LanguagePair,
        all: &[Translated],
        reporter: &Reporter,
    ) -> Result<Vec<Vec<Problem>>> {
        let mut memory = Memory::new(languages, false, all.iter().map(entry));
        memory.stated_formality = self.formality;
        let glossary = &self.glossary(languages, reporter)?;
        let mut found = rules::problems(Validator { memory: &memory, glossary, preferences: None }, all);
        let encoder = self.encoder.as_ref().map(|encoder| encoder as _);
        let judgements = judge_pairs(&memory, encoder, &reporter.task("Reading the translations", 0));
        for (own, judgement) in found.iter_mut().zip(judgements) {
            own.extend(judgement.map(|judgement| meaning::problem(&memory, judgement)));
        }
        Ok(found)
    }

    /// A translation for each of the `wanted`, by phrases that are counted from the `sound` pairs. There is none for a
    /// source that has a word which those lack.
    pub fn suggestions(
        &self,
        languages: &LanguagePair,
        sound: &[&Translated],
        wanted: &[Request],
    ) -> Result<Vec<Option<String>>> {
        if sound.is_empty() || wanted.is_empty() {
            return Ok(vec![None; wanted.len()]);
        }
        let config = BuildConfig {
            own_entries: sound.iter().copied().map(entry).collect(),
            formality: self.formality,
            phrase_options: PhraseOptions {
                tuning: Tuning::None,
                no_transliteration: true,
                ..PhraseOptions::default()
            },
            ..BuildConfig::new(languages.clone())
        };
        let mut engine = build(&config, None, Precision::Int8, Reporter::silent())?;
        engine.glossary = self.glossary(languages, Reporter::silent())?.into();
        let found =
            engine.answer(wanted, Options { notes: false, ..Options::default() }, &Reporter::silent().task("", 0))?;
        let estimator = lichen_quality::Estimator { memory: &engine.memory, glossary: &engine.glossary };
        let usable = |(draft, request): (&lichen_decoding::Translation, &Request)| {
            (!draft.is_faulty && !estimator.has_unknown_word(request.text, draft)).then(|| draft.text().to_owned())
        };
        Ok(found.iter().zip(wanted).map(usable).collect())
    }

    /// A glossary need not have every language of a project.
    fn glossary(&self, languages: &LanguagePair, reporter: &Reporter) -> Result<Glossary> {
        self.glossaries.iter().try_fold(Glossary::new(Vec::new(), languages), |glossary, path| {
            match glossary.with_files(std::slice::from_ref(path), Reporter::silent()) {
                Err(error @ lichen_core::Error::OtherLanguages { .. }) => {
                    reporter.notice(format_args!("{}: passed over {error}", languages.to));
                    Ok(glossary)
                }
                outcome => outcome,
            }
        })
    }
}

fn entry(Translated { request, translation }: &Translated) -> Entry {
    Entry {
        source: request.text.to_owned(),
        target: (*translation).to_owned(),
        context: request.context.map(str::to_owned),
        plural_form: request.plural_form,
        first_code: request.passage.and_then(lichen_formats::Passage::first_code),
        ..Entry::default()
    }
}
