//! Tells the user which words their corrections will have enforced in other sentences.

use lichen_core::counted;
use lichen_core::text::Format;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Corrections;
use crate::Engine;
use crate::glossary::Term;
use crate::words::is_content;

/// A network may have to read each correction, so only this many of the newest are examined.
const MOST_EXAMINED: usize = 200;

impl Engine {
    /// A line for each translation that corrections enforce for a word of these source texts, which are oldest first.
    pub fn describe_enforced_words(&self, sources: &[String]) -> Vec<String> {
        let Some(corrections) = self.corrections() else { return Vec::new() };
        let (older, newest) = sources.split_at(sources.len().saturating_sub(MOST_EXAMINED));
        let mut lines: Vec<String> = newest.par_iter().flat_map_iter(|source| describe(&corrections, source)).collect();
        let mut seen = FxHashSet::default();
        lines.retain(|line| seen.insert(line.clone()));
        if !older.is_empty() {
            lines.push(format!("The words of {} are not listed", counted(older.len(), "earlier correction")));
        }
        lines
    }
}

fn describe(corrections: &Corrections, text: &str) -> Vec<String> {
    let words = corrections.engine.readers[0].words(text);
    let keys: Vec<u32> = words.iter().map(|word| word.key).collect();
    let enforced = corrections.terms(text, Format::default());
    // The glossary comes before any correction.
    let overruled = corrections.engine.models.glossary.find(text, Format::default());
    let mut lines = Vec::new();
    for word in words.iter().filter(|word| is_content(word.key)) {
        let covers = |term: &Term| term.range.contains(&word.range.start);
        if !enforced.iter().any(covers) || overruled.iter().any(covers) {
            continue;
        }
        let Some((source, target)) = corrections.of_word(word.key, &keys) else { continue };
        let holds_everywhere = corrections.of_word(word.key, &[]).is_some();
        let scope = if holds_everywhere { "in any sentence" } else { "in sentences much like this one" };
        lines.push(format!("Will enforce \"{target}\" for \"{source}\" {scope}"));
    }
    lines
}
