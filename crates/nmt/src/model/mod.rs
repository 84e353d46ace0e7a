//! A network with its codec, and a memory as that network's pieces.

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
use lichen_symbolic::{Pair, PieceCounts, Stems, Tables};
use lichen_tools::training::open_model;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use tempfile::TempDir;

use crate::base::{BaseScorer, open_base};
use crate::codec::Codec;

/// Networks are trained on sentences, and past this many pieces they begin to leave things out.
const LONGEST_SENTENCE: usize = 120;

pub const COUNTS_FILE: &str = "counts.bin";

pub struct TranslationModel {
    /// By itself, and with any counts that it was trained with.
    pub network: Arc<BaseScorer>,
    pub joined: Arc<BaseScorer>,
    /// The most pieces in a source or an output.
    pub longest: usize,
    pub codec: Codec,
    pub stems: Stems,
    pub provenance: Provenance,
    pub folder: Box<dyn AsRef<Path> + Send + Sync>,
}

/// A sentence or line of the memory, with its translation.
pub struct Example {
    pub source: String,
    pub target: String,
    pub pair: Pair,
}

impl TranslationModel {
    pub fn of_base(base: &Base, languages: &LanguagePair, precision: Precision) -> Result<Self> {
        let provenance = Provenance { base: Some(base.record()?), network: None };
        Self::open(&base.folder, provenance, languages, false, precision)
    }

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
        let mut joined = network.clone();
        if provenance.network.is_some() && path.exists() {
            let bytes = read_file(&path)?;
            let counts: PieceCounts = postcard::from_bytes(&bytes).map_err(|cause| damaged(&path, cause))?;
            joined = Arc::new(open_model(&folder.join(FUSION_FILE), |file| {
                FusedModel::new(joined, Box::new(counts), file)
            })?);
        }
        Ok(Self { network, joined, longest, codec, stems, provenance, folder: Box::new(folder.to_owned()) })
    }

    /// The folder lasts as long as the model.
    pub fn kept_in(self, folder: TempDir) -> Self {
        Self { folder: Box::new(folder), ..self }
    }

    pub fn with_tokenizer(self, tokenizer: Tokenizer) -> Self {
        let codec = Codec::new(tokenizer, self.codec.is_tokenized, &[]);
        Self { stems: codec.stems(), codec, ..self }
    }

    /// The most pieces that are translated in one go. It leaves room for a translation twice as long.
    pub fn longest_source(&self) -> usize {
        LONGEST_SENTENCE.min(self.longest / 2)
    }

    /// The distinct examples, oldest first. What is too long to be translated in one go is left out.
    pub fn examples(&self, texts: &[SentencePair]) -> Vec<Example> {
        let mut seen = FxHashSet::default();
        let distinct: Vec<_> = texts.iter().rev().filter(|&pair| seen.insert(pair)).collect();
        distinct.into_par_iter().rev().filter_map(|[source, target]| self.example(source, target)).collect()
    }

    fn example(&self, source: &str, target: &str) -> Option<Example> {
        let longest = self.longest.min(2 * LONGEST_SENTENCE);
        if [source, target].iter().any(|text| text.is_empty() || text.len() > 20 * longest) {
            return None;
        }
        let sentence = self.codec.source(source, Default::default());
        let pair = Pair { target: self.codec.target(&sentence, target).0, source: sentence.pieces };
        let fits = pair.source.len().max(pair.target.len()) <= longest;
        fits.then(|| Example { source: source.to_owned(), target: target.to_owned(), pair })
    }

    /// As the network reads and writes it.
    pub fn training_example(&self, example: &Example) -> translator::Example {
        let (sentence, tokens) = self.codec.read_pair(&example.source, &example.target);
        let target = tokens.into_iter().map(|token| self.codec.read_back(&sentence, token)).collect();
        translator::Example { source: sentence.input, target }
    }

    pub fn tables<'a>(&self, examples: impl IntoIterator<Item = &'a Example>) -> Tables {
        self.tables_after(None, examples)
    }

    pub fn tables_after<'a>(
        &self,
        older: Option<Arc<Tables>>,
        examples: impl IntoIterator<Item = &'a Example>,
    ) -> Tables {
        let pairs: Vec<&Pair> = examples.into_iter().map(|example| &example.pair).collect();
        Tables::count(&pairs, &self.stems, self.codec.tokenizer.end(), older)
    }
}
