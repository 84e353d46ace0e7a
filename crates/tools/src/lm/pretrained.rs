//! Models that score whole lines: any of Lichen's own, GPT-2, or a mixture of the two.

use std::path::{Path, PathBuf};

use lichen_core::{Error, Reporter, Result, Scorer, Vocabulary, Word, read_file};
use lichen_formats::Lines;
use lichen_hub::{Base, BaseRecord};
use lichen_neural::mixer::{Mixer, Observations};
use lichen_neural::{Gpt2, ModelFile, ModelFileError, Precision};
use rayon::prelude::*;

use super::model::mixture::{LOG_FLOOR, MixtureSettings, fit_mixture};
use super::{LanguageModel, Scored, no_words};
use crate::LoadError;
use crate::encoding::{BASE_PART, WordEncoder};
use crate::training::{create_model, save_model};

pub(super) const KIND: &str = "pretrained language model";
const PARTNER: &str = "model";
/// The most dev lines that GPT-2's weight in a mixture is fitted to. One number needs few.
const MAX_TO_FIT: usize = 500;
/// The lines that a thread takes at a time.
const BATCH: usize = 16;

/// A language model that need only score known text.
pub enum TextModel {
    /// A model of words.
    Words(LanguageModel),
    /// GPT-2, alone or mixed with such a model.
    Pretrained(Box<Pretrained>),
}

/// GPT-2, and what it is mixed with.
pub struct Pretrained {
    base: BaseRecord,
    network: Gpt2,
    /// A model of words, and its weight.
    partner: Option<(LanguageModel, f32)>,
}

/// Whether a name is of a model's folder or has the form `owner/model`. A mistyped file in a folder that exists is
/// neither, and so is never asked of the hub.
fn names_pretrained(path: &Path) -> bool {
    let has_absent_owner = path.parent().is_some_and(|owner| owner != Path::new("") && !owner.exists());
    path.join("config.json").is_file() || has_absent_owner && path.to_str().is_some_and(lichen_hub::is_hub_id)
}

impl TextModel {
    /// Opens a model's file, or GPT-2 by its folder or its id on the hub.
    pub fn open(path: &Path, precision: Precision, reporter: &Reporter) -> Result<Self> {
        if names_pretrained(path) {
            return Self::of_base(&lichen_hub::resolve_scorer(&path.to_string_lossy(), reporter)?, precision);
        }
        if super::files::is_model_file(path)? {
            return Self::from_bytes(read_file(path)?, |problem| Error::in_file(path, problem), precision, reporter)
                .map(|model| {
                    if let Self::Words(own) = model {
                        Self::Words(LanguageModel { path: path.into(), ..own })
                    } else {
                        model
                    }
                });
        }
        LanguageModel::open(path, reporter).map(Self::Words)
    }

    /// Loads a GPT-2 that has been found.
    pub fn of_base(base: &Base, precision: Precision) -> Result<Self> {
        let network = Gpt2::open(&base.folder, precision)?;
        Ok(Self::Pretrained(Pretrained { base: base.record()?, network, partner: None }.into()))
    }

    /// Reads what [`Self::to_bytes`] returned. `unreadable` makes the error for bytes that hold no model.
    pub fn from_bytes(
        bytes: Vec<u8>,
        unreadable: impl Fn(LoadError) -> Error,
        precision: Precision,
        reporter: &Reporter,
    ) -> Result<Self> {
        let Some(file) = ModelFile::read(&bytes).ok().filter(|file| file.kind() == KIND) else {
            return LanguageModel::from_bytes(bytes).map(Self::Words).map_err(unreadable);
        };
        let read = || {
            let base = WordEncoder::named_in(&file)?.ok_or(ModelFileError::Damaged)?;
            let partner =
                |weight| Ok::<_, LoadError>((LanguageModel::from_bytes(file.bytes(PARTNER)?.into())?, weight));
            Ok((base, file.description::<Option<f32>>(KIND)?.map(partner).transpose()?))
        };
        let (base, partner) = read().map_err(unreadable)?;
        let network = Gpt2::open(&lichen_hub::reopen_scorer(&base, reporter)?, precision)?;
        Ok(Self::Pretrained(Pretrained { base, network, partner }.into()))
    }

    /// The model in Lichen's own format. Of GPT-2 it has only the name.
    pub fn to_bytes(&self) -> Vec<u8> {
        match self {
            Self::Words(model) => model.to_bytes(),
            Self::Pretrained(model) => model.to_file().to_bytes(),
        }
    }

    /// Scores lines as [`LanguageModel::score`] does. GPT-2 by itself scores its own pieces, and not words.
    pub fn score<'a>(&self, lines: &'a [String], recent: &mut Vec<Word>) -> Vec<Vec<Scored<'a>>> {
        let Pretrained { network, partner, .. } = match self {
            Self::Words(model) => return model.score(lines, recent),
            Self::Pretrained(model) => &**model,
        };
        let Some((partner, weight)) = partner else {
            return lines.par_chunks(BATCH).flat_map_iter(|lines| score_pieces(network, lines)).collect();
        };
        let mut sentences = partner.score(lines, recent);
        for (word, other) in sentences.iter_mut().flatten().zip(word_log_probs(network, lines)) {
            let terms = [(*weight, word.log_prob), (1.0 - weight, other)];
            word.log_prob =
                terms.iter().map(|&(weight, log_prob)| f64::from(weight) * f64::from(log_prob).exp()).sum::<f64>().ln()
                    as f32;
        }
        sentences
    }

    /// The log probability of each line by itself, with each word's floored at -100.
    pub fn log_probs(&self, lines: &[String]) -> Vec<f32> {
        let total = |words: Vec<Scored>| words.iter().map(|word| word.log_prob.max(-100.0)).sum();
        match self {
            Self::Words(model) => model.log_probs(lines),
            Self::Pretrained(_) => self.score(lines, &mut Vec::new()).into_iter().map(total).collect(),
        }
    }
}

impl Pretrained {
    fn to_file(&self) -> ModelFile {
        let file = ModelFile::new(KIND, &self.partner.as_ref().map(|partner| partner.1))
            .with_json(BASE_PART, Some(&self.base));
        self.partner.iter().fold(file, |file, (model, _)| file.with_bytes(PARTNER, model.to_bytes()))
    }
}

fn score_pieces<'a>(network: &Gpt2, lines: &'a [String]) -> Vec<Vec<Scored<'a>>> {
    let cut = |line: &'a String| {
        let pieces =
            network.pieces(line).into_iter().map(|(piece, bytes)| (piece, line.get(bytes).unwrap_or_default()));
        pieces.chain([(network.end(), Vocabulary::END)]).filter(|_| !line.trim().is_empty()).unzip()
    };
    let (pieces, texts): (Vec<Vec<_>>, Vec<Vec<&str>>) = lines.iter().map(cut).unzip();
    let scored = |(text, log_prob)| Scored { text, log_prob, order: 1, is_known: true };
    texts
        .into_iter()
        .zip(network.log_probs(&pieces))
        .map(|(texts, found)| texts.into_iter().zip(found).map(scored).collect())
        .collect()
}

/// GPT-2's log probability of each word and each end, for the lines that have words.
fn word_log_probs(network: &Gpt2, lines: &[String]) -> Vec<f32> {
    let sentences = lines.iter().map(|line| Vec::from_iter(Vocabulary::split(line))).filter(|words| !words.is_empty());
    Vec::from_iter(sentences).par_chunks(BATCH).flat_map_iter(|batch| network.word_log_probs(batch).concat()).collect()
}

/// Interpolates the models at `paths` with weights fitted to `dev`, and saves the mixture to `output`.
pub fn mix(paths: &[PathBuf], dev: &Path, output: &Path, settings: MixtureSettings, reporter: &Reporter) -> Result<()> {
    let output = create_model(output)?;
    let (pretrained, own): (Vec<_>, Vec<_>) = paths.iter().cloned().partition(|path| names_pretrained(path));
    if pretrained.len() > 1 || own.is_empty() {
        return Err(Error::new(
            "a mixture takes one pretrained model at most, and needs one of Lichen's own; name such models",
        ));
    }
    let mut lines = Lines::open_or_stdin(dev)?.collect::<Result<Vec<_>>>()?;
    lines.retain(|line| Vocabulary::split(line).next().is_some());
    if lines.is_empty() {
        return Err(no_words(dev));
    }
    let mixture = fit_mixture(&own, dev, &lines, settings, reporter)?;
    let Some(name) = pretrained.first() else { return save_model(output, mixture.to_file()) };
    let base = lichen_hub::resolve_scorer(&name.to_string_lossy(), reporter)?;
    let network = Gpt2::open(&base.folder, Precision::F32)?;
    let partner = LanguageModel { model: super::model::Model::Mixture(mixture.into()), path: PathBuf::new() };
    lines.truncate(MAX_TO_FIT);
    let both = partner.score(&lines, &mut Vec::new()).into_iter().flatten().zip(word_log_probs(&network, &lines));
    let log_probs = Vec::from_iter(both.map(|(word, other)| vec![word.log_prob.max(LOG_FLOOR), other]));
    let weight =
        Mixer::new(&Observations { features: vec![Vec::new(); log_probs.len()], log_probs }, settings.seed).shares()[0];
    reporter.notice(format_args!("Weights: those together {weight:.3}, {} {:.3}", name.display(), 1.0 - weight));
    save_model(output, Pretrained { base: base.record()?, network, partner: Some((partner, weight)) }.to_file())
}
