//! Reads a SentencePiece model file.

use std::path::Path;

use lichen_core::{Error, Result};
use prost::Message;
use sentencepiece_rs::SentencePieceProcessor;

use super::files;
use super::normalizer::Normalizer;
use super::scores::Scores;
use super::segmenter::{Algorithm, Segmenter};
use crate::checkpoint::broken;

// The file's numbers for kinds of piece and for algorithms.
const NORMAL: i32 = 1;
const UNKNOWN: i32 = 2;
const USER_DEFINED: i32 = 4;
const UNIGRAM: i32 = 1;
const BYTE_PAIR: i32 = 2;

/// How far an unknown character scores below the rarest piece.
const UNKNOWN_PENALTY: f32 = 10.0;

pub(super) struct SentencePiece {
    pub normalizer: Normalizer,
    pub segmenter: Segmenter,
    /// Whether a text's first word gets a `▁` like the others.
    pub marks_first_word: bool,
}

/// A piece in the file. Its place there is its id, unless the model's family renumbers it.
#[derive(Clone, Message)]
pub(super) struct Entry {
    #[prost(string, tag = "1")]
    pub text: String,
    #[prost(float, tag = "2")]
    score: f32,
    #[prost(int32, optional, tag = "3", default = "1")]
    kind: Option<i32>,
}

impl Entry {
    pub fn is_text(&self) -> bool {
        matches!(self.kind(), NORMAL | USER_DEFINED)
    }
}

#[derive(Message)]
struct ModelFile {
    #[prost(message, repeated, tag = "1")]
    entries: Vec<Entry>,
    #[prost(message, optional, tag = "2")]
    trainer: Option<TrainerSpec>,
    #[prost(message, optional, tag = "3")]
    normalizer: Option<NormalizerSpec>,
}

#[derive(Message)]
struct TrainerSpec {
    #[prost(int32, optional, tag = "3", default = "1")]
    algorithm: Option<i32>,
}

#[derive(Message)]
struct NormalizerSpec {
    #[prost(bytes = "vec", tag = "2")]
    precompiled_charsmap: Vec<u8>,
    #[prost(bool, optional, tag = "3", default = "true")]
    add_dummy_prefix: Option<bool>,
    #[prost(bool, optional, tag = "4")]
    remove_extra_whitespaces: Option<bool>,
    #[prost(bool, optional, tag = "5")]
    escape_whitespaces: Option<bool>,
}

impl SentencePiece {
    /// A unigram model that normalises nothing.
    pub fn of(pieces: &[(String, f32)]) -> Self {
        let entries: Vec<_> =
            pieces.iter().map(|(text, score)| Entry { text: text.clone(), score: *score, kind: None }).collect();

        Self {
            segmenter: segmenter(&entries, UNIGRAM).expect("a known algorithm"),
            normalizer: normalizer(Vec::new()).expect("no rules"),
            marks_first_word: true,
        }
    }

    pub fn open(path: &Path) -> Result<(Self, Vec<Entry>)> {
        let bytes = files::read(path)?;
        let file = ModelFile::decode(&bytes[..]).map_err(|cause| broken(path, &bytes, cause))?;
        // These follow the pieces, so a file that was cut between two pieces lacks them.
        let (Some(trainer), Some(spec)) = (file.trainer, file.normalizer) else {
            return Err(broken(path, &bytes, "its settings are missing"));
        };
        let segmenter = segmenter(&file.entries, trainer.algorithm()).ok_or_else(|| {
            Error::in_file(path, "is a word or character model; use a model with a unigram or BPE tokeniser")
        })?;
        let marks_first_word = spec.add_dummy_prefix();
        let normalizer = normalizer(spec.precompiled_charsmap).map_err(|cause| broken(path, &bytes, cause))?;
        Ok((Self { normalizer, segmenter, marks_first_word }, file.entries))
    }
}

fn segmenter(entries: &[Entry], algorithm: i32) -> Option<Segmenter> {
    let mut pieces = Scores::with_capacity(entries.len());
    let mut whole = Scores::with_capacity(0);
    let mut lowest = 0.0_f32;
    for entry in entries.iter().filter(|entry| entry.is_text()) {
        if entry.kind() == USER_DEFINED {
            // Zero beats every log probability.
            pieces.insert(&entry.text, 0.0);
            whole.insert(&entry.text, 0.0);
        } else {
            pieces.insert(&entry.text, entry.score);
            lowest = lowest.min(entry.score);
        }
    }
    let algorithm = match algorithm {
        UNIGRAM => Algorithm::Unigram { unknown_score: lowest - UNKNOWN_PENALTY },
        BYTE_PAIR => Algorithm::BytePair { whole },
        _ => return None,
    };
    Some(Segmenter { pieces, algorithm })
}

/// A normaliser for these rules. `sentencepiece-rs` applies them exactly but is slow to index pieces, so it gets a
/// model with the rules alone.
fn normalizer(precompiled_charsmap: Vec<u8>) -> sentencepiece_rs::Result<Normalizer> {
    let rules = ModelFile {
        entries: vec![Entry { text: "<unk>".into(), score: 0.0, kind: Some(UNKNOWN) }],
        trainer: None,
        normalizer: Some(NormalizerSpec {
            precompiled_charsmap,
            add_dummy_prefix: Some(false),
            remove_extra_whitespaces: Some(false),
            escape_whitespaces: Some(false),
        }),
    };
    SentencePieceProcessor::from_serialized_model(&rules.encode_to_vec()).map(Normalizer::new)
}
