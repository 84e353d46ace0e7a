//! Readies a base for fine-tuning, with the characters of the memory that it cannot write.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use lichen_core::{FusionMethod, Piece, Result, counted};
use lichen_memory::TrainingJob;
use lichen_neural::tokenizer::{Side, Tokenizer};
use lichen_neural::translator::TrainableModel;
use rustc_hash::FxHashSet;

use super::NetworkTrainer;
use crate::model::TranslationModel;

/// A rarer character is left to be copied.
const FEWEST_USES: usize = 3;
const MOST_ADDED: usize = 3000;

pub(super) fn add_missing(
    model: TranslationModel,
    base: &Path,
    trainer: &NetworkTrainer,
    ways: &[FusionMethod],
) -> Result<(TranslationModel, TrainableModel)> {
    let TrainingJob { languages, texts, reporter, .. } = trainer.job;
    let old = &model.codec.tokenizer;
    let mut used = FxHashSet::<Piece>::default();
    let mut missing = BTreeMap::<char, usize>::new();
    for example in model.examples(texts) {
        let (sentence, tokens) = model.codec.read_pair(&example.source, &example.target);
        tokens
            .iter()
            .filter_map(|token| token.as_piece()?.as_character())
            .for_each(|one| *missing.entry(one).or_default() += 1);
        used.extend(example.pair.target.into_iter().chain(sentence.input));
    }
    // What the tokeniser would change, such as a no-break space, never reaches the vocabulary.
    let is_fit = |one: &char| {
        !one.is_whitespace() && *one != '▁' && old.normalize(Side::Target, &one.to_string()) == one.to_string()
    };
    let mut characters: Vec<char> =
        missing.keys().copied().filter(|one| missing[one] >= FEWEST_USES && is_fit(one)).collect();
    characters.sort_by_key(|one| Reverse(missing[one]));
    characters.truncate(MOST_ADDED);
    let renamings = old.replacements(&characters, &used);
    trainer.write(old.files_with_replacements(base, &renamings)?)?;
    if !renamings.is_empty() {
        let some: Vec<String> = renamings.iter().take(20).map(|one| one.character.to_string()).collect();
        reporter.notice(format_args!(
            "Added {} to the vocabulary: {}",
            counted(renamings.len(), "character"),
            some.join(" ")
        ));
    }
    let tokenizer = Tokenizer::open(trainer.folder.path(), &languages.from, &languages.to)?;
    let trainable = TrainableModel::pretrained(base, &tokenizer, &renamings, ways)?;
    Ok((model.with_tokenizer(tokenizer), trainable))
}
