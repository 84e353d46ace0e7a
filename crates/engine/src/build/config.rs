//! What an engine is made from.

use std::path::PathBuf;

use lichen_core::{Error, FusionMethod, LanguagePair, Result};
use lichen_formats::Translatable;
use lichen_hub::BaseRequest;
use lichen_memory::{Entry, Formality, Import, Sharding};
use lichen_nmt::NetworkOptions;
use lichen_smt::PhraseOptions;
use lichen_store::NetworkKind;

/// The time limit for a new network, if neither minutes nor epochs are given.
const USUAL_MINUTES: f32 = 10.0;

/// The data and the settings of one build. Start from [`BuildConfig::new`].
#[derive(Clone, Debug)]
pub struct BuildConfig {
    /// The source and the target language.
    pub languages: LanguagePair,
    /// The pretrained model to start from. With neither this nor `train`, the engine is phrase-based.
    pub base: Option<BaseRequest>,
    /// The kind of network to train from scratch.
    pub train: Option<Architecture>,
    /// Files or folders of translations, oldest first. They count as newer than `parallel`.
    pub memories: Vec<PathBuf>,
    /// Files or folders of other projects' translations, which teach the language and are never a match.
    pub backgrounds: Vec<PathBuf>,
    /// Other projects' pairs that have been read already.
    pub background_entries: Vec<Entry>,
    /// Text files that translate each other line for line, each a source and then its target.
    pub parallel: Vec<[PathBuf; 2]>,
    /// Files of terms, oldest first. A later file outranks an earlier one.
    pub glossaries: Vec<PathBuf>,
    /// The form of address for drafts, in place of the one that the memory shows.
    pub formality: Option<Formality>,
    /// Whether confidence is calibrated on some of the pairs. That takes seconds, which pay if the engine is kept.
    pub calibrates: bool,
    /// A source and a target file like the text to be translated. Their pairs refine the gate or tune the weights, and
    /// do not join the memory.
    pub dev: Option<[PathBuf; 2]>,
    /// Which gate weighs the memory against the network.
    pub gate: GateRequest,
    /// A gate from [`crate::train_general_gate`], to stand in for the shipped one.
    pub gate_file: Option<PathBuf>,

    /// Whether the text is split into tokens at spaces already, and is to be left so.
    pub tokenized: bool,
    /// How any phrase system is built. Rules with gaps imply `phrases`.
    pub phrase_options: PhraseOptions,
    /// The time limit of the whole build. With a base, this or `network_options.epochs` asks for fine-tuning.
    pub minutes: Option<f32>,
    /// How any network is shaped and trained.
    pub network_options: NetworkOptions,
    /// Whether a new network with few pairs also learns from the phrase system's translations.
    pub distils: bool,
    /// Whether an engine with a base gets a phrase system too.
    pub phrases: bool,

    /// More models to rerank with: language models' files, engines' folders, or pretrained models.
    pub rescorers: Vec<String>,
    /// Whether to train a neural joint model as a feature of the phrase decoder.
    pub joint_model: bool,
    /// The other processes that align and count the pairs, if any do.
    pub sharding: Option<Sharding>,
    /// The seed of every random choice.
    pub seed: u64,
    /// The translations in the file or the project that the engine is built for. They are newer than any other.
    pub own_entries: Vec<Entry>,
}

/// The kind of network that a build trains from scratch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Architecture {
    /// A recurrent encoder and decoder with attention.
    Rnn,
    /// An encoder and a decoder made of self-attention layers.
    Transformer,
}

/// Which gate a build gives its network.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum GateRequest {
    /// The shipped gate for t5-small or t5-base with no dev pairs, where refining gains nothing, else the refined one.
    Auto,
    /// The general gate, unchanged.
    Shipped,
    /// The general gate, refined on the memory if that is large enough.
    Refined,
    /// No gate. `guided` is then the network with just the counts that it was trained with.
    None,
}

impl BuildConfig {
    /// The defaults, with nothing yet to learn from.
    pub fn new(languages: LanguagePair) -> Self {
        Self {
            languages,
            base: None,
            train: None,
            memories: Vec::new(),
            backgrounds: Vec::new(),
            background_entries: Vec::new(),
            parallel: Vec::new(),
            glossaries: Vec::new(),
            formality: None,
            calibrates: true,
            dev: None,
            gate: GateRequest::Auto,
            gate_file: None,
            tokenized: false,
            phrase_options: PhraseOptions::default(),
            minutes: None,
            network_options: NetworkOptions::default(),
            phrases: false,
            rescorers: Vec::new(),
            joint_model: false,
            distils: true,
            seed: 0,
            sharding: None,
            own_entries: Vec::new(),
        }
    }

    /// Adds to the memory the translations that people have made in the file which the engine is to draft.
    pub fn learn_from(&mut self, file: &Translatable) -> Result<()> {
        self.own_entries = Import::own_entries(file, &self.languages)?;
        Ok(())
    }

    /// The kind of network that the build is to train, if any.
    pub(crate) fn network(&self) -> Option<NetworkKind> {
        match self.train {
            Some(Architecture::Rnn) => Some(NetworkKind::Rnn),
            Some(Architecture::Transformer) => Some(NetworkKind::Transformer),
            None => (self.base.is_some() && (self.minutes.is_some() || self.network_options.epochs.is_some()))
                .then_some(NetworkKind::FineTuned),
        }
    }

    /// Whether the build is to make a phrase system even beside a base.
    pub(crate) fn asks_for_phrases(&self) -> bool {
        self.phrases || self.phrase_options.hierarchical || self.joint_model || !self.rescorers.is_empty()
    }

    pub(crate) fn time_limit(&self) -> Option<f32> {
        self.minutes.or((self.train.is_some() && self.network_options.epochs.is_none()).then_some(USUAL_MINUTES))
    }

    /// Refuses settings that contradict each other.
    pub(crate) fn check(&self) -> Result<()> {
        let Self { languages: LanguagePair { from, to }, network_options, .. } = self;
        let has_base = self.base.is_some();
        let counts = &network_options.counts;
        let problem = if from == to {
            &format!("--from and --to are both {to}; give the language of the translations as --to")
        } else if has_base && self.tokenized {
            "a pretrained base takes raw text; leave out --base or --tokenized"
        } else if has_base && self.train.is_some() {
            "--train makes a new network, and --base starts from a pretrained one; leave out one, or give the base as --rescorer"
        } else if self.network().is_none() && *network_options != NetworkOptions::default() {
            "the options for training need a network to train; add --train rnn, or --base with --minutes"
        } else if has_base && (network_options.layers.is_some() || network_options.hidden.is_some()) {
            "a pretrained base has its own shape; leave out --layers and --hidden"
        } else if network_options.epsilon.is_some() && !counts.contains(&FusionMethod::Bias) {
            "--epsilon belongs to the lexicon's bias; add --counts bias, or leave it out"
        } else if network_options.lexicon.is_some()
            && (counts.is_empty() || counts.iter().any(|&way| way > FusionMethod::Lexicon))
        {
            "a plain lexicon is a bias or an alternative to the softmax; give --counts bias or --counts lexicon"
        } else if network_options.hard_attention && self.train != Some(Architecture::Rnn) {
            "only the RNN has hard attention; use --train rnn, or leave out --hard-attention"
        } else if network_options.hidden.is_some_and(|width| width % 16 != 0 || width > 64 && width % 64 != 0) {
            "--hidden must be 16, 32, 48 or a multiple of 64; choose one such as 256"
        } else {
            return Ok(());
        };
        Err(Error::new(problem))
    }
}
