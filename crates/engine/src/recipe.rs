//! What an engine is made from.

use std::path::PathBuf;

use lichen_core::{Error, Language, Result, Way};
use lichen_formats::Translatable;

use crate::align;
use crate::base::BaseRequest;
use crate::memory::{Entry, Import};
use crate::phrase::{Objective, Tuning};
use crate::store::NetworkKind;

/// Start from [`Recipe::new`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Recipe {
    pub from: Language,
    pub to: Language,
    /// With neither this nor `train`, the engine is phrase-based.
    pub base: Option<BaseRequest>,
    pub train: Option<Architecture>,
    /// Oldest first. They count as newer than `parallel`.
    pub memories: Vec<PathBuf>,
    pub parallel: Vec<[PathBuf; 2]>,
    /// Oldest first.
    pub glossaries: Vec<PathBuf>,
    /// Pairs like those to be translated. They refine the gate or tune the weights, and do not join the memory.
    pub dev: Option<[PathBuf; 2]>,
    pub gate: GateRequest,
    /// A gate from [`crate::train_general_gate`], to stand in for the shipped one.
    pub gate_file: Option<PathBuf>,
    /// Texts in the target language. Each makes a language model, and a new network may learn from them too.
    pub mono: Vec<PathBuf>,
    /// Whether its text is split at spaces already, and is to be left so.
    pub tokenized: bool,
    /// Whether a phrase system spells out unseen words, where the scripts differ.
    pub transliterates: bool,
    pub tuning: Tuning,
    pub objective: Objective,
    pub aligner: align::Model,
    /// Has other processes do the aligning.
    pub sharding: Option<align::Sharding>,
    /// For the whole build. With a base, this or `lessons.epochs` asks for fine-tuning.
    pub minutes: Option<f32>,
    pub lessons: Lessons,
    /// Whether an engine with a base gets a phrase system too.
    pub phrases: bool,
    /// Whether the phrase system has rules with gaps. It implies `phrases`.
    pub hierarchical: bool,
    /// More to rerank with: language models' files, engines' folders, or pretrained models.
    pub rescorers: Vec<String>,
    pub joint_model: bool,
    pub seed: u64,
    /// The translations in the file that the engine is built for. They are newer than any other.
    pub(crate) own_entries: Vec<Entry>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Architecture {
    Rnn,
    Transformer,
}

/// How the network is trained. What is `None` goes by the amount of text and time.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Lessons {
    pub epochs: Option<usize>,
    pub layers: Option<usize>,
    pub hidden: Option<usize>,
    pub dropout: Option<f32>,
    pub rate: Option<f32>,
    pub counts: Vec<Way>,
    pub hard_attention: bool,
    pub curve: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GateRequest {
    Shipped,
    /// Refined if the memory is large enough.
    Refined,
    /// `guided` is then the network with just the counts that it was trained with.
    None,
}

/// For a new network, if neither minutes nor epochs are given.
const USUAL_MINUTES: f32 = 10.0;

impl Recipe {
    pub fn new(from: Language, to: Language) -> Self {
        let (base, train, memories, parallel, dev, gate_file, mono, tokenized) = Default::default();
        let (minutes, lessons, phrases, rescorers, joint_model, seed) = Default::default();
        let gate = GateRequest::Refined;
        let tuning = Tuning::Mira;
        let objective = Objective::Bleu;
        let aligner = align::Model::default();
        Self {
            from,
            to,
            base,
            train,
            memories,
            parallel,
            glossaries: Vec::new(),
            dev,
            gate,
            gate_file,
            mono,
            tokenized,
            transliterates: true,
            tuning,
            objective,
            aligner,
            sharding: None,
            minutes,
            lessons,
            phrases,
            hierarchical: false,
            rescorers,
            joint_model,
            seed,
            own_entries: Vec::new(),
        }
    }

    /// Adds to the memory the translations that people have made in the file which the engine is to draft.
    pub fn learn_from(&mut self, file: &Translatable) -> Result<()> {
        self.own_entries = Import::own_entries(file, &self.from, &self.to)?;
        Ok(())
    }

    /// The network that it asks to have trained.
    pub(crate) fn network(&self) -> Option<NetworkKind> {
        match self.train {
            Some(Architecture::Rnn) => Some(NetworkKind::Rnn),
            Some(Architecture::Transformer) => Some(NetworkKind::Transformer),
            None => (self.base.is_some() && (self.minutes.is_some() || self.lessons.epochs.is_some()))
                .then_some(NetworkKind::FineTuned),
        }
    }

    pub(crate) fn time_limit(&self) -> Option<f32> {
        self.minutes.or((self.train.is_some() && self.lessons.epochs.is_none()).then_some(USUAL_MINUTES))
    }

    pub(crate) fn check(&self) -> Result<()> {
        let Self { from, to, lessons, .. } = self;
        let has_base = self.base.is_some();
        let problem = if from == to {
            &format!("--from and --to are both {to}; give the language of the translations as --to")
        } else if has_base && self.tokenized {
            "a pretrained base takes raw text; leave out --base or --tokenized"
        } else if has_base && self.train.is_some() {
            "--train makes a new network, and --base starts from a pretrained one; leave out one, or give the base as --rescorer"
        } else if self.network().is_none() && *lessons != Lessons::default() {
            "the options for training need a network to train; add --train rnn, or --base with --minutes"
        } else if has_base && (lessons.layers.is_some() || lessons.hidden.is_some()) {
            "a pretrained base has its own shape; leave out --layers and --hidden"
        } else if lessons.hard_attention && self.train != Some(Architecture::Rnn) {
            "only the RNN has hard attention; use --train rnn, or leave out --hard-attention"
        } else if lessons.hidden.is_some_and(|width| width % 16 != 0 || width > 64 && width % 64 != 0) {
            "--hidden must be 16, 32, 48 or a multiple of 64; choose one such as 256"
        } else {
            return Ok(());
        };
        Err(Error::new(problem))
    }
}
