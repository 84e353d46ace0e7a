//! Adds characters to a pretrained tokeniser, by giving them the ids of its rarest pieces.
//!
//! Appending would move the ids of T5's sentinels and M2M-100's languages, and change the network's shape.

use std::path::Path;

use lichen_core::{Piece, Result};
use prost::Message;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::spm::Entry;
use super::{Side, Tokenizer, files};
use crate::Files;
use crate::checkpoint::broken;

const MODELS: [&str; 4] = ["spiece.model", "source.spm", "target.spm", "sentencepiece.bpe.model"];
const VOCABULARIES: [&str; 2] = ["vocab.json", "target_vocab.json"];
/// The files that are copied as they are. `tokenizer.json` is left out: `transformers` makes it again from the others.
const UNCHANGED: [&str; 5] =
    ["config.json", "generation_config.json", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"];

/// A rare target piece whose id is given to a character that the vocabulary lacks.
pub struct PieceReplacement {
    /// The id that changes its meaning.
    pub piece: Piece,
    /// The character that the id is to spell.
    pub character: char,
    /// The piece whose embedding the character starts from: its lower case, or else the unknown piece.
    pub initialized_from: Piece,
}

/// A SentencePiece file, with all but its pieces left as bytes.
#[derive(Message)]
struct Whole {
    #[prost(message, repeated, tag = "1")]
    entries: Vec<Entry>,
    #[prost(bytes = "vec", optional, tag = "2")]
    trainer: Option<Vec<u8>>,
    #[prost(bytes = "vec", optional, tag = "3")]
    normalizer: Option<Vec<u8>>,
    #[prost(bytes = "vec", optional, tag = "5")]
    denormalizer: Option<Vec<u8>>,
}

impl Tokenizer {
    /// Chooses a piece for each character, from the last and so rarest. A piece in `used` is kept, and so is any
    /// shorter than four characters.
    pub fn replacements(&self, characters: &[char], used: &FxHashSet<Piece>) -> Vec<PieceReplacement> {
        let is_spare = |piece: &Piece| {
            !used.contains(piece) && self.text(Side::Target, *piece).is_some_and(|text| text.chars().count() > 3)
        };
        let spare = (0..self.size(Side::Target) as u32).rev().map(Piece).filter(is_spare);
        let replacement = |(&character, piece): (&char, Piece)| {
            let lower = self.piece(Side::Target, &character.to_lowercase().to_string());
            PieceReplacement { piece, character, initialized_from: lower.unwrap_or(self.unknown()) }
        };
        characters.iter().zip(spare).map(replacement).collect()
    }

    /// The files of the model in `folder`, but for the weights, with the pieces replaced.
    pub fn files_with_replacements(&self, folder: &Path, replacements: &[PieceReplacement]) -> Result<Files> {
        let old_and_new =
            |one: &PieceReplacement| Some((self.text(Side::Target, one.piece)?, one.character.to_string()));
        let names: FxHashMap<&str, String> = replacements.iter().filter_map(old_and_new).collect();
        let rename = |text: &mut String| names.get(&text[..]).into_iter().for_each(|new| text.clone_from(new));
        let is_source = |name: &str| !self.shares_vocabulary() && ["source.spm", "vocab.json"].contains(&name);
        let mut written = Files::new();
        for name in MODELS.into_iter().chain(VOCABULARIES).chain(UNCHANGED).filter(|name| folder.join(name).exists()) {
            let path = folder.join(name);
            let is_kept = is_source(name) || UNCHANGED.contains(&name);
            let mut bytes = files::read(&path)?;
            if MODELS.contains(&name) && !is_kept {
                let mut model = Whole::decode(&bytes[..]).map_err(|cause| broken(&path, &bytes, cause))?;
                let own: FxHashSet<String> = model.entries.iter().map(|entry| entry.text.clone()).collect();
                // SentencePiece refuses a piece that comes twice.
                model.entries.retain(|entry| names.get(&entry.text[..]).is_none_or(|new| !own.contains(new)));
                model.entries.iter_mut().for_each(|entry| rename(&mut entry.text));
                bytes = model.encode_to_vec();
            } else if !is_kept {
                let mut ids: Vec<(String, Value)> = files::json::<serde_json::Map<_, _>>(&path)?.into_iter().collect();
                ids.iter_mut().for_each(|(text, _)| rename(text));
                bytes = Value::from_iter(ids).to_string().into_bytes();
            }
            written.push((name, bytes));
        }
        Ok(written)
    }
}
