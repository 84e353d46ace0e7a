//! The subwords of a network that Lichen trains from scratch.

use std::path::Path;
use std::sync::Arc;

use lichen_core::{Piece, Result};
use serde::{Deserialize, Serialize};

use super::spm::SentencePiece;
use super::vocabulary::{Token, Vocabulary};
use super::{Codec, Side, Tokenizer, files};

const SPECIALS: [&str; 2] = ["</s>", "<unk>"];

/// One vocabulary for both languages, so that a name is cut alike in both. The target's pieces come first, and only they
/// need logits.
#[derive(Serialize, Deserialize)]
pub struct Subwords {
    /// The pieces with their log probabilities. A word is cut in the likeliest way.
    pieces: Vec<(String, f32)>,
    writable: usize,
}

impl Subwords {
    /// The name of the vocabulary's file in a model's folder.
    pub const FILE: &str = "subwords.json";

    /// A unigram vocabulary from counted pieces, which include every character. The target side gets the characters,
    /// the pieces of `targets`, and `needed`.
    pub fn new<'a>(mut counted: Vec<(String, u64)>, targets: impl Iterator<Item = &'a str>, needed: &[String]) -> Self {
        counted.retain(|(text, uses)| *uses > 0 || text.chars().count() == 1);
        let missing: Vec<_> = needed.iter().filter(|&text| counted.iter().all(|one| one.0 != *text)).collect();
        counted.extend(missing.into_iter().map(|text| (text.clone(), 0)));
        let total = counted.iter().map(|one| one.1 as f32 + 0.5).sum::<f32>();
        let pieces: Vec<_> =
            counted.into_iter().map(|(text, uses)| (text, ((uses as f32 + 0.5) / total).ln())).collect();
        let whole = Self { writable: pieces.len(), pieces };
        let mut is_used = rustc_hash::FxHashSet::default();
        let tokenizer = whole.tokenizer();
        is_used.extend(
            targets
                .flat_map(|text| tokenizer.encode(Side::Target, text))
                .filter_map(|piece| tokenizer.text(Side::Target, piece)),
        );
        let is_writable = |(text, _): &(String, f32)| {
            text.chars().count() == 1 || is_used.contains(&text[..]) || needed.contains(text)
        };
        let (first, rest): (Vec<_>, Vec<_>) = whole.pieces.into_iter().partition(is_writable);
        Self { writable: first.len(), pieces: [first, rest].concat() }
    }

    pub(super) fn open(folder: &Path) -> Result<Self> {
        files::json(&folder.join(Self::FILE))
    }

    /// The contents of [`Self::FILE`].
    pub fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("plain data")
    }

    /// A tokeniser with these pieces, which normalises nothing and adds no prefix.
    pub fn tokenizer(&self) -> Tokenizer {
        let codec = |count: usize| {
            let pieces = &self.pieces[..count.min(self.pieces.len())];
            let names = SPECIALS.into_iter().chain(pieces.iter().map(|piece| &piece.0[..]));
            let token = |(id, name): (usize, &str)| Token {
                piece: Piece(id as u32),
                name: name.into(),
                is_text: id >= SPECIALS.len(),
            };
            let vocabulary = Vocabulary::new(Path::new(Self::FILE), names.enumerate().map(token).collect(), None);
            Codec {
                model: Arc::new(SentencePiece::of(pieces)),
                vocabulary: Arc::new(vocabulary.expect("the specials")),
            }
        };
        Tokenizer {
            wrong_script: None,
            source: codec(usize::MAX),
            target: codec(self.writable),
            source_prefix: Vec::new(),
            target_prefix: Vec::new(),
        }
    }
}
