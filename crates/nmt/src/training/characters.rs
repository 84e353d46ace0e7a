//! Readies a base for fine-tuning, with the characters of the memory that it cannot write.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use lichen_core::{FusionMethod, Result, counted};
use lichen_memory::TrainingJob;
use lichen_neural::tokenizer::{Side, Tokenizer};
use lichen_neural::translator::TrainableModel;
use rustc_hash::FxHashSet;

use super::NetworkTrainer;
use crate::model::TranslationModel;

/// A character that is used fewer times than this is not added to the vocabulary, and is left to be copied.
const MIN_COUNT: usize = 3;
const MAX_ADDED: usize = 3000;

/// Gives unused pieces of the base's vocabulary to the missing characters, and returns the model with its new tokenizer
/// and the network to train.
pub(super) fn add_missing(
    model: TranslationModel,
    base: &Path,
    trainer: &NetworkTrainer,
    fusion_methods: &[FusionMethod],
) -> Result<(TranslationModel, TrainableModel)> {
    let TrainingJob { languages, texts, reporter, .. } = trainer.job;
    let old = &model.codec.tokenizer;
    let mut used = FxHashSet::default();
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
        missing.keys().copied().filter(|one| missing[one] >= MIN_COUNT && is_fit(one)).collect();
    characters.sort_by_key(|one| Reverse(missing[one]));
    characters.truncate(MAX_ADDED);
    let replacements = old.replacements(&characters, &used);
    trainer.write(old.files_with_replacements(base, &replacements)?)?;
    if !replacements.is_empty() {
        let some: Vec<String> = replacements.iter().take(20).map(|one| one.character.to_string()).collect();
        reporter.notice(format_args!(
            "Added {} to the vocabulary: {}",
            counted(replacements.len(), "character"),
            some.join(" ")
        ));
    }
    let tokenizer = Tokenizer::open(trainer.folder.path(), &languages.from, &languages.to)?;
    let trainable = TrainableModel::pretrained(base, &tokenizer, &replacements, fusion_methods)?;
    Ok((model.with_tokenizer(tokenizer), trainable))
}
