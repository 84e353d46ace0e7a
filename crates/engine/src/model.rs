//! A base network with its codec, and a memory as that network's pieces.

use std::path::Path;

use lichen_core::text::Format;
use lichen_core::{Language, Result};
use lichen_neural::tokenizer::Tokenizer;
use lichen_neural::{Network, Precision};
use lichen_symbolic::{Pair, Stems, Tables};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::codec::Codec;
use crate::memory::Entry;
use crate::message::Habits;

/// Networks are trained on sentences, and past this many pieces they begin to leave things out.
const LONGEST_SENTENCE: usize = 120;

pub struct Model {
    pub network: Network,
    pub codec: Codec,
    pub stems: Stems,
}

/// A sentence or line of the memory, with its translation.
pub struct Example {
    pub source: String,
    pub target: String,
    pub pair: Pair,
}

impl Model {
    pub fn open(folder: &Path, from: &Language, to: &Language, precision: Precision) -> Result<Self> {
        let tokenizer = Tokenizer::open(folder, from, to)?;
        let (network, (codec, stems)) = rayon::join(
            || Network::open(folder, &tokenizer, precision),
            || {
                let codec = Codec::new(tokenizer.clone());
                let stems = codec.stems();
                (codec, stems)
            },
        );
        Ok(Self { network: network?, codec, stems })
    }

    /// The most pieces that are translated in one go. It leaves room for a translation twice as long.
    pub fn longest_source(&self) -> usize {
        LONGEST_SENTENCE.min(self.network.longest() / 2)
    }

    /// The distinct examples in `entries`, oldest first. What is too long to be translated in one go is left out.
    pub fn examples(&self, entries: &[Entry], habits: Habits) -> Vec<Example> {
        let segments: Vec<_> =
            entries.par_iter().flat_map_iter(|entry| habits.segments(&entry.source, &entry.target)).collect();
        let mut seen = FxHashSet::default();
        let distinct: Vec<_> = segments.iter().rev().filter(|&segment| seen.insert(segment)).collect();
        distinct.into_par_iter().rev().filter_map(|(source, target)| self.example(source, target)).collect()
    }

    fn example(&self, source: &str, target: &str) -> Option<Example> {
        let longest = self.network.longest().min(2 * LONGEST_SENTENCE);
        if [source, target].iter().any(|text| text.is_empty() || text.len() > 20 * longest) {
            return None;
        }
        let sentence = self.codec.source(source, Format::default());
        let pair = Pair { target: self.codec.target(&sentence, target).0, source: sentence.pieces };
        let fits = pair.source.len().max(pair.target.len()) <= longest;
        fits.then(|| Example { source: source.to_owned(), target: target.to_owned(), pair })
    }

    pub fn tables<'a>(&self, examples: impl IntoIterator<Item = &'a Example>) -> Tables {
        let pairs: Vec<&Pair> = examples.into_iter().map(|example| &example.pair).collect();
        Tables::count(&pairs, &self.stems, self.codec.tokenizer.end())
    }
}
