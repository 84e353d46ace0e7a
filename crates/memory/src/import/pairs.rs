//! Imports pairs that have been read already.

use std::path::Path;

use lichen_core::{LanguagePair, Reporter};
use lichen_formats::Pair;

use super::{Import, ReadFile};

impl Import {
    /// Adds the pairs of the file at `path`, without those that are no translations.
    pub fn add_pairs(&mut self, path: &Path, pairs: Vec<Pair>, languages: &LanguagePair) {
        let mut read = ReadFile { pairs, ..ReadFile::new(path) };
        self.skip_bad_pairs(&mut read, languages);
        self.add(read, Reporter::silent());
    }
}
