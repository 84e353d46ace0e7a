//! Tells the user which words their corrections will have enforced in other sentences.

use lichen_core::counted;
use lichen_core::text::Format;
use lichen_decoding::Constraint;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Preferences;
use crate::glossary::Glossary;
use crate::words::is_content;

/// A network may have to read each correction, so only this many of the newest are examined.
const MAX_EXAMINED: usize = 200;

impl Preferences<'_> {
    /// A line for each translation that corrections enforce for a word of these source texts, which are oldest first.
    pub fn describe(&self, glossary: &Glossary, sources: &[String]) -> Vec<String> {
        let (older, newest) = sources.split_at(sources.len().saturating_sub(MAX_EXAMINED));
        let mut lines: Vec<String> =
            newest.par_iter().flat_map_iter(|source| self.describe_one(glossary, source)).collect();
        let mut seen = FxHashSet::default();
        lines.retain(|line| seen.insert(line.clone()));
        if !older.is_empty() {
            lines.push(format!("The words of {} are not listed", counted(older.len(), "earlier correction")));
        }
        lines
    }

    fn describe_one(&self, glossary: &Glossary, text: &str) -> Vec<String> {
        let words = self.memory.source_reader.words(text);
        let keys: Vec<u32> = words.iter().map(|word| word.key).collect();
        let enforced = self.find(text, Format::default());
        // The glossary comes before any correction.
        let overruled = glossary.find(text, Format::default());
        let mut lines = Vec::new();
        for word in words.iter().filter(|word| is_content(word.key)) {
            let covers = |term: &Constraint| term.range.contains(&word.range.start);
            if !enforced.iter().any(covers) || overruled.iter().any(covers) {
                continue;
            }
            let Some((source, target)) = self.of_word(word.key, &keys) else { continue };
            let holds_everywhere = self.of_word(word.key, &[]).is_some();
            let scope = if holds_everywhere { "in any sentence" } else { "in sentences much like this one" };
            lines.push(format!("Will enforce \"{target}\" for \"{source}\" {scope}"));
        }
        lines
    }
}
