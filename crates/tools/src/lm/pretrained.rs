//! A new network's size, and the vectors that it starts from.

use std::path::Path;

use lichen_core::{Error, Result, counted};
use lichen_formats::vectors;
use lichen_neural::{Size, Vectors};

use super::LanguageModel;
use super::files::is_stored_model;
use crate::training::Trainer;

/// Files list the commonest words first. Past so many, only those of the training text are kept.
const MOST_KEPT: usize = 50_000;

impl Trainer<'_> {
    /// `usual` holds where neither the user nor the vectors say otherwise.
    pub fn size_and_vectors<'a>(
        &self,
        usual: Size,
        words: impl Iterator<Item = &'a str>,
    ) -> Result<(Size, Option<Vectors>)> {
        let course = self.course;
        let vectors = course.vectors.as_deref().map(|path| self.read_vectors(path, words)).transpose()?;
        let embedding = vectors.as_ref().map(Vectors::width).or(course.embedding).unwrap_or(usual.embedding);
        if course.embedding.is_some_and(|asked| asked != embedding) {
            return Err(Error::new(format_args!("the vectors have {embedding} numbers each; leave out --embedding")));
        }
        Ok((
            Size {
                layers: course.layers.unwrap_or(usual.layers),
                hidden: course.hidden.unwrap_or(usual.hidden),
                embedding,
            },
            vectors,
        ))
    }

    fn read_vectors<'a>(&self, path: &Path, words: impl Iterator<Item = &'a str>) -> Result<Vectors> {
        let mut vectors = Vectors::default();
        let words = words.collect::<rustc_hash::FxHashSet<_>>();
        if is_stored_model(path)? {
            vectors = LanguageModel::open(path, self.reporter)?.vectors()?;
        } else {
            let lower: rustc_hash::FxHashSet<String> = words.iter().map(|word| word.to_lowercase()).collect();
            vectors::read(path, |word, vector| {
                if vectors.words().len() < MOST_KEPT || words.contains(word) || lower.contains(word) {
                    vectors.add(word, vector);
                }
            })?;
        }
        let found = words.iter().filter(|word| vectors.of(word).is_some()).count();
        self.reporter.notice(format_args!(
            "{} has vectors for {found} of {}",
            path.display(),
            counted(words.len(), "word")
        ));
        Ok(vectors)
    }
}
