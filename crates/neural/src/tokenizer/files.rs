//! The JSON files beside a model's weights, as far as its tokeniser needs them.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use lichen_core::{Error, Piece, Result};
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::vocabulary::Token;
use crate::checkpoint::broken;

/// The fields of `config.json` that a tokeniser needs.
#[derive(Deserialize)]
pub(super) struct ModelConfig {
    #[serde(default)]
    pub model_type: String,
    pub vocab_size: Option<usize>,
    pub decoder_vocab_size: Option<usize>,
    pub task_specific_params: Option<BTreeMap<String, Value>>,
}

/// `tokenizer_config.json`, or `special_tokens_map.json`, where older versions of `transformers` put some of it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct TokenizerConfig {
    /// The source language. It and the target only serve a check, so a value of any type is accepted.
    pub source_lang: Value,
    pub target_lang: Value,
    pub separate_vocabs: bool,
    added_tokens_decoder: BTreeMap<u32, Value>,
    additional_special_tokens: Value,
    extra_special_tokens: Value,
}

pub(super) fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).map_err(|cause| match cause.kind() {
        ErrorKind::NotFound => Error::in_file(path, "is missing; name a folder that holds a whole model"),
        _ => Error::reading(path, cause),
    })
}

pub(super) fn json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = read(path)?;
    serde_json::from_slice(&bytes).map_err(|cause| broken(path, &bytes, cause))
}

pub(super) fn optional_json<T: DeserializeOwned + Default>(path: &Path) -> Result<T> {
    if path.exists() { json(path) } else { Ok(T::default()) }
}

/// The tokens of a `vocab.json`, which does not say which of them are special.
pub(super) fn vocabulary_tokens(path: &Path) -> Result<Vec<Token>> {
    let ids: FxHashMap<String, Piece> = json(path)?;
    let is_special = |name: &str| {
        matches!(name, "<s>" | "</s>" | "<unk>" | "<pad>" | "<mask>")
            || (name.starts_with(">>") && name.ends_with("<<") && name.len() > 4)
    };
    Ok(ids.into_iter().map(|(name, piece)| Token { piece, is_text: !is_special(&name), name }).collect())
}

/// The special tokens that follow a vocabulary of `first` ids: the languages of M2M-100 and NLLB.
pub(super) fn added_tokens(folder: &Path, first: u32) -> Result<Vec<Token>> {
    #[derive(Default, Deserialize)]
    struct FastTokenizer {
        added_tokens: Vec<Added>,
    }
    #[derive(Deserialize)]
    struct Added {
        id: u32,
        content: String,
    }

    let special = |(id, name): (u32, &str)| Token { piece: Piece(id), name: name.to_owned(), is_text: false };
    let config: TokenizerConfig = optional_json(&folder.join("tokenizer_config.json"))?;
    let numbered = config.added_tokens_decoder.range(first..).filter_map(|(&id, token)| Some((id, name(token)?)));
    let mut tokens: Vec<Token> = numbered.map(special).collect();
    if tokens.is_empty() {
        let fast: FastTokenizer = optional_json(&folder.join("tokenizer.json"))?;
        let added = fast.added_tokens.iter().filter(|token| token.id >= first);
        tokens.extend(added.map(|token| special((token.id, &token.content))));
    }
    if tokens.is_empty() {
        // The oldest layout has only the names, in the order of their ids.
        let map: TokenizerConfig = optional_json(&folder.join("special_tokens_map.json"))?;
        let lists = [&map.additional_special_tokens, &config.additional_special_tokens, &config.extra_special_tokens];
        let names = lists.into_iter().filter_map(Value::as_array).find(|names| !names.is_empty());
        tokens.extend((first..).zip(names.into_iter().flatten().filter_map(name)).map(special));
    }
    if tokens.is_empty() {
        let remedy = "add the model's special_tokens_map.json and tokenizer_config.json";
        return Err(Error::in_file(folder, format_args!("does not list the model's languages; {remedy}")));
    }
    Ok(tokens)
}

/// A token's text, which is written as a string or as an object with options.
fn name(token: &Value) -> Option<&str> {
    token.get("content").unwrap_or(token).as_str()
}
