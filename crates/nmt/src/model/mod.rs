//! A network with its codec, and a memory's pairs as that network's pieces.

mod files;
mod forced;

use std::path::Path;
use std::sync::Arc;

use lichen_core::{Counts, LanguagePair, Result, read_file};
use lichen_hub::Base;
use lichen_mapped::Lists;
use lichen_mapped::release_spilled;
use lichen_memory::{SentencePair, TrainingJob};
use lichen_neural::tokenizer::Tokenizer;
use lichen_neural::translator::{FUSION_FILE, FusedModel};
use lichen_neural::{Precision, translator};
use lichen_store::{Provenance, damaged};
use lichen_symbolic::{Pair, PieceCounts, PlainLexicon, Stems, Tables, Underlay};
use lichen_tools::training::open_model;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use tempfile::TempDir;

pub use self::forced::Forced;
use crate::base::BaseScorer;
use crate::codec::{Codec, stems_of};
use crate::registry::LoadedBase;

/// Networks are trained on sentences, and past this many pieces they begin to leave things out.
const MAX_SENTENCE_PIECES: usize = 120;

/// The pairs that are encoded together.
const BATCH: usize = 1 << 14;

/// The file, in a trained network's folder, of the counts that it was trained with.
pub const COUNTS_FILE: &str = "counts.bin";
/// The file that takes its place for a network that was trained with a plain lexicon.
pub const LEXICON_FILE: &str = "lexicon.bin";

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
    pub(crate) stems: Arc<Stems>,
    /// Keeps the base on offer to other engines.
    _loaded: Arc<LoadedBase>,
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

/// Any counts that the network in `folder` was trained with.
fn read_counts(folder: &Path) -> Result<Option<Box<dyn Counts>>> {
    fn read<T: Counts + serde::de::DeserializeOwned + 'static>(path: &Path) -> Result<Box<dyn Counts>> {
        Ok(Box::new(postcard::from_bytes::<T>(&read_file(path)?).map_err(|cause| damaged(path, cause))?))
    }
    match [COUNTS_FILE, LEXICON_FILE].map(|name| folder.join(name)) {
        [counts, _] if counts.exists() => read::<PieceCounts>(&counts).map(Some),
        [_, lexicon] if lexicon.exists() => read::<PlainLexicon>(&lexicon).map(Some),
        _ => Ok(None),
    }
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
        let loaded = LoadedBase::open(folder, provenance.external_base(), tokenizer, precision)?;
        // Training gives a network the letters that it needs.
        let script = if provenance.network.is_none() { to.letters() } else { Vec::new() };
        let codec = Codec::new(loaded.tokenizer.clone(), is_tokenized, &script);
        let longest = loaded.network.longest();
        let network: Arc<BaseScorer> = loaded.network.clone();
        let mut fused = network.clone();
        if provenance.network.is_some()
            && let Some(counts) = read_counts(folder)?
        {
            fused = Arc::new(open_model(&folder.join(FUSION_FILE), |file| FusedModel::new(fused, counts, file))?);
        }
        Ok(Self {
            network,
            fused,
            longest,
            codec,
            stems: loaded.stems.clone(),
            provenance,
            folder: Box::new(folder.to_owned()),
            _loaded: loaded,
        })
    }

    /// Whether the network was trained together with counts, so that it is not itself without them.
    pub fn has_counts(&self) -> bool {
        !Arc::ptr_eq(&self.network, &self.fused)
    }

    /// Hands the model the temporary folder of its files, which then lasts as long as the model.
    pub(crate) fn kept_in(self, folder: TempDir) -> Self {
        Self { folder: Box::new(folder), ..self }
    }

    pub(crate) fn with_tokenizer(self, tokenizer: Tokenizer) -> Self {
        let codec = Codec::new(tokenizer, self.codec.is_tokenized, &[]);
        Self { stems: stems_of(&codec.tokenizer).into(), codec, ..self }
    }

    /// The most pieces that are translated in one go. It leaves room for a translation twice as long.
    pub(crate) fn longest_source(&self) -> usize {
        MAX_SENTENCE_PIECES.min(self.longest / 2)
    }

    /// Encodes the distinct pairs, oldest first. A pair with an empty or overlong side is left out.
    pub fn examples(&self, texts: &[SentencePair]) -> Vec<Example> {
        self.each_example(texts).collect()
    }

    /// The [examples](Self::examples), of which only a few thousand are in memory at a time.
    fn each_example(&self, texts: &[SentencePair]) -> impl Iterator<Item = Example> {
        let mut seen = FxHashSet::default();
        let mut distinct: Vec<_> = texts.iter().rev().filter(|&pair| seen.insert(pair)).collect();
        distinct.reverse();
        (0..distinct.len()).step_by(BATCH).flat_map(move |first| {
            release_spilled();
            let batch = distinct[first..].par_iter().take(BATCH);
            batch.filter_map(|pair| self.example(&pair.source, &pair.target)).collect::<Vec<_>>()
        })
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
        self.tables_of_examples(None, examples)
    }

    /// Counts the tables of some examples, beside those of any background.
    pub fn tables_of_examples<'a>(
        &self,
        background: Option<&Arc<Tables>>,
        examples: impl IntoIterator<Item = &'a Example>,
    ) -> Tables {
        let sides = Pair::sides(examples.into_iter().map(|example| &example.pair));
        Tables::count(
            sides,
            &self.stems,
            self.codec.tokenizer.end(),
            Underlay { older: None, background: background.cloned() },
        )
    }

    /// Counts the tables of a background, if there is one.
    pub fn background_tables(&self, texts: &[SentencePair]) -> Option<Arc<Tables>> {
        (!texts.is_empty()).then(|| self.tables_beside(None, texts).into())
    }

    /// Counts the tables of some pairs, beside those of any background.
    pub fn tables_beside(&self, background: Option<&Arc<Tables>>, texts: &[SentencePair]) -> Tables {
        self.tables_over(Underlay { older: None, background: background.cloned() }, texts)
    }

    /// Counts tables as a layer over others.
    pub(crate) fn tables_over(&self, underlay: Underlay, texts: &[SentencePair]) -> Tables {
        Tables::count(self.sides(texts), &self.stems, self.codec.tokenizer.end(), underlay)
    }

    /// Counts the tables of a build's pairs beside those of any background, with the help of its workers if it has any.
    pub(crate) fn tables_of_job(&self, background: Option<&Arc<Tables>>, job: TrainingJob) -> Result<Tables> {
        let Some(sharding) = job.sharding else { return Ok(self.tables_beside(background, job.texts)) };
        let end = self.codec.tokenizer.end();
        Tables::count_sharded(self.sides(job.texts), &self.stems, end, background.cloned(), sharding)
    }

    /// Merges the counts of some more pairs into stored tables.
    pub fn extended_tables(&self, stored: Tables, texts: &[SentencePair]) -> Tables {
        stored.extended(&self.sides(texts), &self.stems, self.codec.tokenizer.end())
    }

    fn sides(&self, texts: &[SentencePair]) -> [Lists<lichen_core::Piece>; 2] {
        Pair::sides(self.each_example(texts).map(|example| example.pair))
    }
}
