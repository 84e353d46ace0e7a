//! A new network's size, and the vectors that it starts from.

use std::path::Path;

use lichen_core::{Error, Reporter, Result, counted};
use lichen_formats::vectors;
use lichen_neural::{Size, Vectors};

use super::LanguageModel;
use super::files::is_stored_model;
use crate::training::TrainingOptions;

/// How many of a file's first, and so commonest, words are kept besides those of the training text.
const MAX_KEPT: usize = 50_000;

/// A new network's size, and the pretrained vectors that `options` name for its `words`. `default_size` holds where
/// neither the user nor the vectors say otherwise.
pub(crate) fn size_and_vectors<'a>(
    default_size: Size,
    words: impl Iterator<Item = &'a str>,
    options: &TrainingOptions,
    reporter: &Reporter,
) -> Result<(Size, Option<Vectors>)> {
    let vectors = options.vectors.as_deref().map(|path| read_vectors(path, words, reporter)).transpose()?;
    let embedding = vectors.as_ref().map(Vectors::width).or(options.embedding).unwrap_or(default_size.embedding);
    if options.embedding.is_some_and(|asked| asked != embedding) {
        return Err(Error::new(format_args!("the vectors have {embedding} numbers each; leave out --embedding")));
    }
    Ok((
        Size {
            layers: options.layers.unwrap_or(default_size.layers),
            hidden: options.hidden.unwrap_or(default_size.hidden),
            embedding,
        },
        vectors,
    ))
}

fn read_vectors<'a>(path: &Path, words: impl Iterator<Item = &'a str>, reporter: &Reporter) -> Result<Vectors> {
    let mut vectors = Vectors::default();
    let words = words.collect::<rustc_hash::FxHashSet<_>>();
    if is_stored_model(path)? {
        vectors = LanguageModel::open(path, reporter)?.vectors()?;
    } else {
        let lower: rustc_hash::FxHashSet<String> = words.iter().map(|word| word.to_lowercase()).collect();
        vectors::read(path, |word, vector| {
            if vectors.words().len() < MAX_KEPT || words.contains(word) || lower.contains(word) {
                vectors.add(word, vector);
            }
        })?;
    }
    let found = words.iter().filter(|word| vectors.of(word).is_some()).count();
    reporter.notice(format_args!("{} has vectors for {found} of {}", path.display(), counted(words.len(), "word")));
    Ok(vectors)
}
