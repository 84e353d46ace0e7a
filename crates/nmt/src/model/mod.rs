//! A network with its codec, and a memory's pairs as that network's pieces.

mod attention;
mod files;

use std::path::Path;
use std::sync::Arc;

use lichen_core::{LanguagePair, Result, read_file};
use lichen_hub::{Base, packed_folder};
use lichen_memory::SentencePair;
use lichen_neural::tokenizer::Tokenizer;
use lichen_neural::translator::{FUSION_FILE, FusedModel};
use lichen_neural::{Precision, translator};
use lichen_store::{Provenance, damaged};
use lichen_symbolic::{Pair, PieceCounts, Stems, Tables, Underlay};
use lichen_tools::training::open_model;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use tempfile::TempDir;

use crate::base::{BaseScorer, open_base};
use crate::codec::Codec;

/// Networks are trained on sentences, and past this many pieces they begin to leave things out.
const MAX_SENTENCE_PIECES: usize = 120;

/// The file, in a trained network's folder, of the counts that it was trained with.
pub const COUNTS_FILE: &str = "counts.bin";

/// A loaded translation network, with the codec that turns text into its pieces.
pub struct TranslationModel {
    /// The network alone, without any counts.
    pub network: Arc<BaseScorer>,
    /// The network fused with the counts that it was trained with. If there were none, this is `network`.
    pub fused: Arc<BaseScorer>,
    /// The most pieces in a source or an output.
    pub longest: usize,
    /// The conversion between text and the network's pieces.
    pub codec: Codec,
    pub(crate) stems: Stems,
    /// The base that the network came from, and how Lichen trained it.
    pub provenance: Provenance,
    /// Where the network's files are. A temporary folder is removed when the model is dropped.
    pub(crate) folder: Box<dyn AsRef<Path> + Send + Sync>,
}

/// A sentence or line of the memory, with its translation.
pub struct Example {
    pub(crate) source: String,
    pub(crate) target: String,
    /// Both sides as the pieces that the tables count.
    pub(crate) pair: Pair,
}

impl TranslationModel {
    /// Opens a pretrained base, to translate raw text.
    pub fn of_base(base: &Base, languages: &LanguagePair, precision: Precision) -> Result<Self> {
        let provenance = Provenance { base: Some(base.record()?), network: None };
        Self::open(&base.folder, provenance, languages, false, precision)
    }

    /// Opens the network in `folder`, with the counts and the fusion layer of one that was trained with them.
    pub fn open(
        folder: &Path,
        provenance: Provenance,
        LanguagePair { from, to }: &LanguagePair,
        is_tokenized: bool,
        precision: Precision,
    ) -> Result<Self> {
        let tokenizer = Tokenizer::open(folder, from, to)?;
        let cache = provenance.external_base().and_then(|base| Some(packed_folder(folder, base.revision.as_ref()?)));
        let open_network = || open_base(folder, &tokenizer, precision, cache.as_deref());
        let open_codec = || {
            // Training gives a network the letters that it needs.
            let script = if provenance.network.is_none() { to.letters() } else { Vec::new() };
            let codec = Codec::new(tokenizer.clone(), is_tokenized, &script);
            (codec.stems(), codec)
        };
        // The codec goes first, since only the network's work can be shared.
        let ((stems, codec), opened) = rayon::join(open_codec, open_network);
        let base = opened?;
        let longest = base.longest();
        let network: Arc<BaseScorer> = base;
        let path = folder.join(COUNTS_FILE);
        let mut fused = network.clone();
        if provenance.network.is_some() && path.exists() {
            let bytes = read_file(&path)?;
            let counts: PieceCounts = postcard::from_bytes(&bytes).map_err(|cause| damaged(&path, cause))?;
            fused =
                Arc::new(open_model(&folder.join(FUSION_FILE), |file| FusedModel::new(fused, Box::new(counts), file))?);
        }
        Ok(Self { network, fused, longest, codec, stems, provenance, folder: Box::new(folder.to_owned()) })
    }

    /// Hands the model the temporary folder of its files, which then lasts as long as the model.
    pub(crate) fn kept_in(self, folder: TempDir) -> Self {
        Self { folder: Box::new(folder), ..self }
    }

    pub(crate) fn with_tokenizer(self, tokenizer: Tokenizer) -> Self {
        let codec = Codec::new(tokenizer, self.codec.is_tokenized, &[]);
        Self { stems: codec.stems(), codec, ..self }
    }

    /// The most pieces that are translated in one go. It leaves room for a translation twice as long.
    pub(crate) fn longest_source(&self) -> usize {
        MAX_SENTENCE_PIECES.min(self.longest / 2)
    }

    /// Encodes the distinct pairs, oldest first. A pair with an empty or overlong side is left out.
    pub fn examples(&self, texts: &[SentencePair]) -> Vec<Example> {
        let mut seen = FxHashSet::default();
        let distinct: Vec<_> = texts.iter().rev().filter(|&pair| seen.insert(pair)).collect();
        distinct.into_par_iter().rev().filter_map(|pair| self.example(&pair.source, &pair.target)).collect()
    }

    pub(crate) fn example(&self, source: &str, target: &str) -> Option<Example> {
        let longest = self.longest.min(2 * MAX_SENTENCE_PIECES);
        if [source, target].iter().any(|text| text.is_empty() || text.len() > 20 * longest) {
            return None;
        }
        let sentence = self.codec.source(source, Default::default());
        let pieces = self.codec.target(&sentence, target).into_iter().map(|token| sentence.piece(token));
        let pair = Pair { target: pieces.collect(), source: sentence.pieces };
        let fits = pair.source.len().max(pair.target.len()) <= longest;
        fits.then(|| Example { source: source.to_owned(), target: target.to_owned(), pair })
    }

    /// A pair as the network reads and writes it, with stand-ins for the protected spans.
    pub(crate) fn training_example(&self, source: &str, target: &str) -> translator::Example {
        let (sentence, tokens) = self.codec.read_pair(source, target);
        let target = tokens.into_iter().map(|token| self.codec.read_back(&sentence, token)).collect();
        translator::Example { source: sentence.input, target }
    }

    /// Counts the tables by which some examples can guide the network.
    pub fn tables<'a>(&self, examples: impl IntoIterator<Item = &'a Example>) -> Tables {
        self.tables_over(Underlay::default(), examples)
    }

    /// Counts the tables of a background, if there is one.
    pub fn background_tables(&self, texts: &[SentencePair]) -> Option<Arc<Tables>> {
        (!texts.is_empty()).then(|| self.tables(&self.examples(texts)).into())
    }

    /// Counts the tables of some examples, beside those of any background.
    pub fn tables_beside<'a>(
        &self,
        background: Option<&Arc<Tables>>,
        examples: impl IntoIterator<Item = &'a Example>,
    ) -> Tables {
        self.tables_over(Underlay { older: None, background: background.cloned() }, examples)
    }

    /// Counts tables as a layer over others.
    pub(crate) fn tables_over<'a>(
        &self,
        underlay: Underlay,
        examples: impl IntoIterator<Item = &'a Example>,
    ) -> Tables {
        let pairs: Vec<&Pair> = examples.into_iter().map(|example| &example.pair).collect();
        Tables::count(&pairs, &self.stems, self.codec.tokenizer.end(), underlay)
    }
}
