//! How each family of models numbers its pieces and is told the language pair.

use std::path::Path;
use std::sync::Arc;

use lichen_core::{Error, Language, Piece, Result};

use super::files::{self, ModelConfig, TokenizerConfig};
use super::languages::Scripts;
use super::spm::{Entry, SentencePiece};
use super::vocabulary::{Token, Vocabulary};
use super::{Codec, Tokenizer, languages};

/// How many languages an error names before it only counts them.
const MAX_LISTED: usize = 12;

pub(super) fn open(folder: &Path, from: &Language, to: &Language) -> Result<Tokenizer> {
    open_in(folder, from, to, Scripts::Same).or_else(|error| match open_in(folder, from, to, Scripts::Any) {
        Ok(tokenizer) => Ok(Tokenizer { wrong_script: Some(error), ..tokenizer }),
        Err(_) => Err(error),
    })
}

fn open_in(folder: &Path, from: &Language, to: &Language, scripts: Scripts) -> Result<Tokenizer> {
    let path = folder.join("config.json");
    let model = Model { folder, config: files::json(&path)?, from, to, scripts };
    match model.config.model_type.as_str() {
        "t5" => model.t5(),
        "marian" => model.marian(),
        "m2m_100" if is_nllb(folder) => model.nllb(),
        "m2m_100" => model.m2m_100(),
        other => Err(Error::in_file(
            &path,
            format_args!("models of type {other:?} are not supported; use a T5, Marian, M2M-100 or NLLB model"),
        )),
    }
}

/// Whether the folder holds an NLLB model. Its `model_type` is that of M2M-100, which has a `vocab.json` besides.
pub fn is_nllb(folder: &Path) -> bool {
    folder.join("sentencepiece.bpe.model").exists() && !folder.join("vocab.json").exists()
}

/// Why a Marian model cannot read its source language, if so. It needs only the tokeniser's files, and so can be
/// asked before the weights are downloaded.
pub fn vocabulary_mismatch(folder: &Path) -> Result<Option<Error>> {
    let source = folder.join("source.spm");
    if !source.exists() {
        return Ok(None);
    }
    let (_, entries) = SentencePiece::open(&source)?;
    let path = folder.join("vocab.json");
    let vocabulary = Vocabulary::new(&path, files::vocabulary_tokens(&path)?, None)?;
    Ok(check_coverage(&entries, &vocabulary, folder).err())
}

/// Refuses a Marian model that was trained with a vocabulary for each side and published with the target's alone. It
/// reads most of a sentence as unknown pieces, and writes fluent text that has nothing to do with it.
fn check_coverage(source_pieces: &[Entry], vocabulary: &Vocabulary, folder: &Path) -> Result<()> {
    let texts = || source_pieces.iter().filter(|entry| entry.is_text());
    let total = texts().count();
    let lacking = texts().filter(|entry| vocabulary.piece(&entry.text).is_none()).count();
    if 10 * lacking <= total {
        return Ok(());
    }
    let cause = format!("its vocab.json lacks {lacking} of the {total} pieces of its source.spm");
    Err(Error::in_file(folder, format_args!("{cause}, so it cannot read its source language; use another model")))
}

struct Model<'a> {
    folder: &'a Path,
    config: ModelConfig,
    from: &'a Language,
    to: &'a Language,
    scripts: Scripts,
}

impl Model<'_> {
    fn t5(&self) -> Result<Tokenizer> {
        let prompt = self.t5_prompt()?;
        let path = self.folder.join("spiece.model");
        let (model, entries) = SentencePiece::open(&path)?;
        let codec = self.codec(model, &path, numbered(entries, 0).collect())?;
        let source_prefix = codec.encode(prompt);
        Ok(Tokenizer {
            source: codec.clone(),
            target: codec,
            source_prefix,
            target_prefix: Vec::new(),
            wrong_script: None,
        })
    }

    fn t5_prompt(&self) -> Result<&str> {
        let mut covered = Vec::new();
        for (task, settings) in self.config.task_specific_params.iter().flatten() {
            let pair = task.strip_prefix("translation_").and_then(|pair| pair.split_once("_to_"));
            let Some(((from, to), prompt)) = pair.zip(settings["prefix"].as_str()) else { continue };
            let is = |name: &str, wanted| languages::choose(wanted, self.scripts, [(name, ())].into_iter()).is_some();
            if is(from, self.from) && is(to, self.to) {
                return Ok(prompt);
            }
            covered.push(format!("{from} to {to}"));
        }
        Err(self.uncovered(&match covered.as_slice() {
            [] => "its config.json has no translation prompts under task_specific_params".to_owned(),
            pairs => format!("it covers {}", pairs.join(", ")),
        }))
    }

    fn marian(&self) -> Result<Tokenizer> {
        let settings: TokenizerConfig = files::optional_json(&self.folder.join("tokenizer_config.json"))?;
        let (source_model, source_pieces) = SentencePiece::open(&self.folder.join("source.spm"))?;
        let (target_model, _) = SentencePiece::open(&self.folder.join("target.spm"))?;
        let path = self.folder.join("vocab.json");
        let source = self.codec(source_model, &path, files::vocabulary_tokens(&path)?)?;
        check_coverage(&source_pieces, &source.vocabulary, self.folder)?;
        let vocabulary = match settings.separate_vocabs {
            true => Arc::new(self.marian_target_vocabulary(&source.vocabulary)?),
            false => source.vocabulary.clone(),
        };
        let target = Codec { model: Arc::new(target_model), vocabulary };
        let source_prefix = self.marian_language(&settings, &source.vocabulary)?.into_iter().collect();
        Ok(Tokenizer { source, target, source_prefix, target_prefix: Vec::new(), wrong_script: None })
    }

    fn marian_target_vocabulary(&self, source: &Vocabulary) -> Result<Vocabulary> {
        let path = self.folder.join("target_vocab.json");
        let target = Vocabulary::new(&path, files::vocabulary_tokens(&path)?, self.config.decoder_vocab_size)?;
        if (target.end, target.unknown) != (source.end, source.unknown) {
            let cause = "numbers </s> or <unk> differently from vocab.json, which is not supported";
            return Err(Error::in_file(&path, format_args!("{cause}; use another model")));
        }
        Ok(target)
    }

    /// The `>>de<<` that a model with several target languages needs before the source.
    fn marian_language(&self, settings: &TokenizerConfig, vocabulary: &Vocabulary) -> Result<Option<Piece>> {
        let offered = language_tokens(vocabulary, |name| name.strip_prefix(">>")?.strip_suffix("<<"));
        let token = languages::choose(self.to, self.scripts, offered.iter().copied());
        let [from, to] = [&settings.source_lang, &settings.target_lang].map(|name| name.as_str().unwrap_or("?"));
        // A model has no token for its source, and was trained on whatever scripts that language is written in.
        let has_other_source = languages::contradicts(from, self.from, Scripts::Any);
        if has_other_source || (offered.is_empty() && languages::contradicts(to, self.to, self.scripts)) {
            return Err(self.uncovered(&format!("it covers {from} to {to}")));
        }
        // A model for one target may still hold stray tokens from its training data.
        let is_stated_target = languages::choose(self.to, self.scripts, [(to, ())].into_iter()).is_some();
        if token.is_none() && !offered.is_empty() && !is_stated_target {
            return Err(self.uncovered(&format!("its targets are {}", list(&offered))));
        }
        Ok(token)
    }

    fn m2m_100(&self) -> Result<Tokenizer> {
        let (model, _) = SentencePiece::open(&self.folder.join("sentencepiece.bpe.model"))?;
        let path = self.folder.join("vocab.json");
        let tokens = files::vocabulary_tokens(&path)?;
        self.multilingual(model, &path, tokens, |name| name.strip_prefix("__")?.strip_suffix("__"))
    }

    fn nllb(&self) -> Result<Tokenizer> {
        let path = self.folder.join("sentencepiece.bpe.model");
        let (model, entries) = SentencePiece::open(&path)?;
        // Fairseq's four special tokens take the place of SentencePiece's three, so each piece moves up by one.
        let specials = (0..).zip(["<s>", "<pad>", "</s>", "<unk>"]);
        let specials = specials.map(|(id, name)| Token { piece: Piece(id), name: name.to_owned(), is_text: false });
        let tokens = specials.chain(numbered(entries, 1).skip(3)).collect();
        self.multilingual(model, &path, tokens, |name| name.contains('_').then_some(name))
    }

    /// The tokeniser of a model in which each side starts with its own language's token.
    fn multilingual(
        &self,
        model: SentencePiece,
        path: &Path,
        mut tokens: Vec<Token>,
        language_of: fn(&str) -> Option<&str>,
    ) -> Result<Tokenizer> {
        tokens.extend(files::added_tokens(self.folder, tokens.len() as u32)?);
        let codec = self.codec(model, path, tokens)?;
        let offered = language_tokens(&codec.vocabulary, language_of);
        let names = || offered.iter().map(|&(name, _)| (name, name));
        let prefix = |language| match languages::choose(language, self.scripts, offered.iter().copied()) {
            Some(token) => Ok(vec![token]),
            None => Err(self.uncovered(&match languages::choose(language, Scripts::Any, names()) {
                Some(name) => {
                    format!("its {name} is not written in the script {}", language.script().unwrap_or_default())
                }
                None => format!("{language} is not among its languages, {}", list(&offered)),
            })),
        };
        let source_prefix = prefix(self.from)?;
        let target_prefix = prefix(self.to)?;
        Ok(Tokenizer { source: codec.clone(), target: codec, source_prefix, target_prefix, wrong_script: None })
    }

    fn codec(&self, model: SentencePiece, path: &Path, tokens: Vec<Token>) -> Result<Codec> {
        let vocabulary = Vocabulary::new(path, tokens, self.config.vocab_size)?;
        Ok(Codec { model: Arc::new(model), vocabulary: Arc::new(vocabulary) })
    }

    fn uncovered(&self, detail: &str) -> Error {
        let Self { folder, from, to, .. } = self;
        let cause = format!("this model does not translate {from} to {to}: {detail}");
        Error::in_file(folder, format_args!("{cause}; choose another --base, or check --from and --to"))
    }
}

fn numbered(entries: Vec<Entry>, first: u32) -> impl Iterator<Item = Token> {
    (first..).zip(entries).map(|(id, entry)| Token { piece: Piece(id), is_text: entry.is_text(), name: entry.text })
}

/// The special tokens that name a language, in alphabetical order.
fn language_tokens(vocabulary: &Vocabulary, language_of: fn(&str) -> Option<&str>) -> Vec<(&str, Piece)> {
    let named = vocabulary.specials.iter().filter_map(|(name, piece)| Some((language_of(name)?, *piece)));
    let mut tokens: Vec<_> = named.collect();
    tokens.sort_unstable();
    tokens
}

fn list(tokens: &[(&str, Piece)]) -> String {
    let names = tokens.iter().take(MAX_LISTED).map(|&(name, _)| name).collect::<Vec<_>>().join(", ");
    match tokens.len().saturating_sub(MAX_LISTED) {
        0 => names,
        more => format!("{names} and {more} more"),
    }
}
