//! Each family's tokeniser against the ids that `transformers` gave, and its errors.

use std::fs;
use std::path::{Path, PathBuf};

use lichen_core::{Piece, Result};
use lichen_neural::tokenizer::{Side, Tokenizer, vocabulary_mismatch};
use serde_json::{Value, json};
use tempfile::TempDir;

const MODELS: [&str; 6] = ["t5", "t5-gated", "marian", "marian-separate", "m2m100", "nllb"];

fn fixture(model: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(model)
}

fn open(folder: &Path, from: &str, to: &str) -> Result<Tokenizer> {
    Tokenizer::open(folder, &from.parse()?, &to.parse()?)
}

fn english_to_german(model: &str) -> Tokenizer {
    open(&fixture(model), "en", "de").unwrap()
}

fn error(folder: &Path, from: &str, to: &str) -> String {
    open(folder, from, to).err().expect("an error").to_string()
}

fn expected(model: &str, key: &str) -> Vec<Value> {
    let all: Value = serde_json::from_slice(&fs::read(fixture(model).join("expected.json")).unwrap()).unwrap();
    all[key].as_array().unwrap().clone()
}

fn pieces(ids: &Value) -> Vec<Piece> {
    serde_json::from_value(ids.clone()).unwrap()
}

fn copy(model: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    for file in fs::read_dir(fixture(model)).unwrap().map(|file| file.unwrap()) {
        fs::copy(file.path(), folder.path().join(file.file_name())).unwrap();
    }
    folder
}

#[test]
fn text_is_encoded_as_transformers_does() {
    for model in MODELS {
        let tokenizer = english_to_german(model);
        for case in expected(model, "tokenizer_cases") {
            let text = case["text"].as_str().unwrap();
            for (side, key) in [(Side::Source, "source_ids"), (Side::Target, "target_ids")] {
                assert_eq!(tokenizer.encode(side, text), pieces(&case[key]), "{model} {side:?} {text:?}");
                let mut by_word = Vec::new();
                text.split_whitespace().for_each(|word| tokenizer.encode_word(side, word, true, &mut by_word));
                assert_eq!(by_word, pieces(&case[key]), "{model} {side:?} {text:?}");
            }
        }
    }
}

#[test]
fn prefixes_and_end_complete_the_input_of_a_network() {
    for model in MODELS {
        let tokenizer = english_to_german(model);
        for case in expected(model, "cases") {
            let source = tokenizer.encode(Side::Source, case["source"].as_str().unwrap());
            let target = tokenizer.encode(Side::Target, case["target"].as_str().unwrap());
            let input = [tokenizer.source_prefix(), &source, &[tokenizer.end()]].concat();
            assert_eq!(input, pieces(&case["input_ids"]), "{model}");
            assert_eq!([tokenizer.target_prefix(), &target].concat(), pieces(&case["decoder_input_ids"])[1..]);
            assert_eq!(tokenizer.size(Side::Target), case["logits"][0].as_array().unwrap().len(), "{model}");
        }
    }
}

#[test]
fn only_ordinary_pieces_have_text() {
    for model in MODELS {
        let tokenizer = english_to_german(model);
        assert_eq!(tokenizer.shares_vocabulary(), model != "marian-separate");
        for side in [Side::Source, Side::Target] {
            for piece in (0..=tokenizer.size(side) as u32).map(Piece) {
                let Some(text) = tokenizer.text(side, piece) else { continue };
                assert_eq!(tokenizer.piece(side, text), Some(piece));
                assert!(!text.contains('<') && !text.contains("__") && !text.contains("_Latn"), "{model} {text}");
            }
            assert!(!tokenizer.encode(side, "a </s> b").contains(&tokenizer.end()));
        }
    }
}

#[test]
fn a_word_is_marked_only_when_spaced() {
    for model in MODELS {
        let tokenizer = english_to_german(model);
        let spell = |word, spaced| {
            let mut pieces = Vec::new();
            tokenizer.encode_word(Side::Target, word, spaced, &mut pieces);
            pieces.iter().map(|&piece| tokenizer.text(Side::Target, piece).unwrap_or("?")).collect::<String>()
        };
        assert_eq!([spell("Größe", true), spell("Größe", false)], ["▁Größe", "Größe"]);
        assert_eq!([spell("", true), spell("", false), spell("a日本b", false)], ["▁", "", "a?b"]);
    }
}

#[test]
fn normalising_keeps_spaces() {
    assert_eq!(english_to_german("t5").normalize(Side::Source, " ﬁle  fu\u{308}r… "), " file  für... ");
}

#[test]
fn the_pair_picks_the_prompt_or_token() {
    for (model, to) in [("t5", "fr-CA"), ("marian-separate", "nl"), ("m2m100", "ja"), ("nllb", "zh-TW")] {
        let other = open(&fixture(model), "en", to).unwrap();
        let german = english_to_german(model);
        assert_ne!([other.source_prefix(), other.target_prefix()], [german.source_prefix(), german.target_prefix()]);
    }
}

#[test]
fn an_uncovered_pair_is_told_what_is_covered() {
    for (model, from, to, covered) in [
        ("t5", "de", "en", "en to de, en to fr"),
        ("marian", "de", "en", "covers en to de"),
        ("marian", "en", "fr", "covers en to de"),
        ("marian-separate", "en", "fr", "deu, nld"),
        ("m2m100", "en", "fi", "cs, de, en"),
        ("nllb", "fi", "de", "deu_Latn, eng_Latn"),
    ] {
        let message = error(&fixture(model), from, to);
        assert!(message.contains(covered) && message.contains("--base"), "{message}");
    }
}

#[test]
fn numbered_language_tokens_outrank_the_plain_list() {
    let first = english_to_german("nllb").target_prefix()[0].0;
    let english = json!({"id": first, "content": "eng_Latn"});
    let german = json!({"id": first + 2, "content": "deu_Latn"});
    for (file, contents) in [
        ("tokenizer.json", json!({"added_tokens": [english, german]})),
        (
            "tokenizer_config.json",
            json!({"added_tokens_decoder": {first.to_string(): english, (first + 2).to_string(): german}}),
        ),
    ] {
        let folder = copy("nllb");
        fs::write(folder.path().join(file), contents.to_string()).unwrap();
        assert_eq!(open(folder.path(), "en", "de").unwrap().target_prefix(), [Piece(first + 2)], "{file}");
    }
}

#[test]
fn the_plain_list_alone_numbers_the_languages() {
    let folder = copy("nllb");
    fs::remove_file(folder.path().join("tokenizer.json")).unwrap();
    assert_eq!(open(folder.path(), "en", "de").unwrap().target_prefix(), english_to_german("nllb").target_prefix());
}

#[test]
fn a_damaged_folder_is_an_error_that_names_the_file() {
    for (model, file) in [("t5", "spiece.model"), ("t5", "config.json"), ("marian", "vocab.json")] {
        let folder = copy(model);
        let path = folder.path().join(file);
        let whole = fs::read(&path).unwrap();
        for length in (0..whole.len() - 1).step_by(97) {
            fs::write(&path, &whole[..length]).unwrap();
            assert!(error(folder.path(), "en", "de").contains(&format!("{file}: is cut short")), "{file} {length}");
        }
        fs::remove_file(&path).unwrap();
        assert!(error(folder.path(), "en", "de").contains(&format!("{file}: is missing")));
    }
}

#[test]
fn a_marian_vocabulary_may_lack_a_few_source_pieces_but_not_over_a_tenth() {
    let whole: Value =
        serde_json::from_slice(&fs::read(fixture("marian-separate").join("vocab.json")).unwrap()).unwrap();
    // The sentencepiece library counts 134 pieces of text in this source.spm.
    for (dropped, is_refused) in [(13, false), (14, true)] {
        let folder = copy("marian-separate");
        let mut vocabulary = whole.as_object().unwrap().clone();
        vocabulary.retain(|_, id| !(20..20 + dropped).contains(&id.as_u64().unwrap()));
        fs::write(folder.path().join("vocab.json"), json!(vocabulary).to_string()).unwrap();
        let message = open(folder.path(), "en", "de").err().map(|error| error.to_string());
        assert_eq!(message.is_some(), is_refused);
        assert!(message.is_none_or(|message| message.contains("vocab.json lacks 14 of the 134")));
        assert_eq!(vocabulary_mismatch(folder.path()).unwrap().is_some(), is_refused);
    }
}

#[test]
fn another_kind_of_model_is_refused() {
    let folder = copy("t5");
    fs::write(folder.path().join("config.json"), r#"{"model_type": "bert"}"#).unwrap();
    assert!(error(folder.path(), "en", "de").contains("\"bert\" are not supported"));
}
