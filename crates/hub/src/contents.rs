//! Which of a repository's files Lichen needs. Most also hold the same weights in several other formats.

use std::collections::BTreeSet;
use std::path::Path;

use lichen_core::{Error, read_file};
use lichen_neural::tokenizer::vocabulary_mismatch;
use serde_json::Value;

use super::cache::is_plain_name;
use super::failure::{Failure, Outcome};

pub(super) const CONFIG: &str = "config.json";

/// The files that may hold the weights, in order of preference. Each may instead be split into shards that
/// `NAME.index.json` lists.
const WEIGHT_FILES: [&str; 2] = ["model.safetensors", "pytorch_model.bin"];

/// What a model is wanted for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Translation,
    Encoding,
    /// A translation model or a language model, to score texts with.
    Scoring,
}

/// Asks `provide` to put the config and the tokeniser's files into `folder`. It answers whether the repository has each.
pub(super) fn gather_tokenizer(
    folder: &Path,
    purpose: Purpose,
    provide: impl Fn(&str) -> Outcome<bool>,
) -> Outcome<()> {
    let require = |name: &str| require(name, &provide);
    require(CONFIG)?;
    match json(folder, CONFIG)?["model_type"].as_str().unwrap_or_default() {
        "bert" | "xlm-roberta" if purpose == Purpose::Encoding => require("tokenizer.json")?,
        other if purpose == Purpose::Encoding => {
            let problem = format_args!(
                "models of type {other:?} are not encoders that Lichen runs; name a BERT or XLM-RoBERTa model"
            );
            return Err(Failure::Unusable(Error::new(problem)));
        }
        "gpt2" if purpose == Purpose::Scoring => require("tokenizer.json")?,
        "t5" => require("spiece.model")?,
        "marian" => {
            ["source.spm", "target.spm", "vocab.json"].into_iter().try_for_each(require)?;
            if provide("tokenizer_config.json")? && json(folder, "tokenizer_config.json")?["separate_vocabs"] == true {
                require("target_vocab.json")?;
            }
        }
        "m2m_100" => {
            require("sentencepiece.bpe.model")?;
            provide("tokenizer_config.json")?;
            provide("special_tokens_map.json")?;
            // M2M-100 has the first, and NLLB the second.
            if !provide("vocab.json")? {
                provide("tokenizer.json")?;
            }
        }
        other => return Err(unusable(&format!("models of type {other:?} are not supported"))),
    }
    Ok(())
}

/// Asks `provide` to put the weights into `folder`, in the best format that the repository has.
pub(super) fn gather_weights(folder: &Path, provide: impl Fn(&str) -> Outcome<bool>) -> Outcome<()> {
    for name in WEIGHT_FILES {
        if provide(name)? {
            return Ok(());
        }
        let index = format!("{name}.index.json");
        if provide(&index)? {
            return shards(folder, &index)?.iter().try_for_each(|shard| require(shard, &provide));
        }
    }
    Err(unusable("it has no model.safetensors or pytorch_model.bin"))
}

/// Fails for a model whose tokeniser cuts text into pieces that its vocabulary lacks.
pub(super) fn check_vocabulary(folder: &Path) -> Outcome<()> {
    vocabulary_mismatch(folder)?.map_or(Ok(()), |mismatch| Err(Failure::Unusable(mismatch)))
}

fn require(name: &str, provide: impl Fn(&str) -> Outcome<bool>) -> Outcome<()> {
    if provide(name)? { Ok(()) } else { Err(unusable(&format!("it has no {name}"))) }
}

fn shards(folder: &Path, index: &str) -> Outcome<BTreeSet<String>> {
    let plain = |name: &Value| name.as_str().filter(|name| is_plain_name(name)).map(str::to_owned);
    let names = json(folder, index)?["weight_map"].as_object().and_then(|map| map.values().map(plain).collect());
    names.ok_or_else(|| unusable(&format!("its {index} does not list files beside it")))
}

fn json(folder: &Path, name: &str) -> Outcome<Value> {
    let path = folder.join(name);
    let bytes = read_file(&path)?;
    let broken = |cause| Error::in_file(&path, format_args!("is broken ({cause}); delete the model's cache folder"));
    Ok(serde_json::from_slice(&bytes).map_err(broken)?)
}

fn unusable(cause: &str) -> Failure {
    let remedy = "name a T5, Marian, M2M-100 or NLLB model in the format of transformers";
    Failure::Unusable(Error::new(format_args!("{cause}; {remedy}")))
}
