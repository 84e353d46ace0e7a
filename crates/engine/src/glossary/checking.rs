//! Whether a translation keeps to its source's terms.

use std::cmp::Reverse;

use lichen_core::text::{Format, Placeholder, is_unspaced, protected_spans};
use rustc_hash::FxHashMap;

use super::forms::{folded, is_in_capitals, shared, words};
use super::{Glossary, Term};

impl Glossary {
    /// How a translation goes against it.
    pub fn notes(&self, source: &str, format: Format, translation: &str) -> Vec<String> {
        let terms = self.find(source, format);
        let note = |at: usize| {
            let Term { targets, forbidden, is_kept, .. } = &terms[at];
            let written = &source[terms[at].range.clone()];
            match targets.first() {
                _ if *is_kept => format!("the glossary leaves \"{written}\" untranslated"),
                Some(target) => format!("the glossary has \"{target}\" for \"{written}\""),
                None => format!("the glossary forbids \"{}\" for \"{written}\"", forbidden.join("\" and \"")),
            }
        };
        let mut notes: Vec<_> = unmet(&terms, (source, format), translation).into_iter().map(note).collect();
        notes.sort();
        notes.dedup();
        notes
    }
}

/// The places among `terms` of those that a translation goes against. One that comes twice must be used twice.
pub fn unmet(terms: &[Term], (source, format): (&str, Format), translation: &str) -> Vec<usize> {
    if terms.is_empty() {
        return Vec::new();
    }
    let blank = |text: String, slot: Placeholder| text.replacen(&source[slot.range], " ", 1);
    let text = protected_spans(source, format).into_iter().fold(translation.to_owned(), blank);
    let mut alike = FxHashMap::default();
    let text = if format.doubles_apostrophes() { text.replace("''", "'") } else { text };
    for (at, term) in terms.iter().enumerate() {
        alike.entry((&term.targets, &term.forbidden)).or_insert_with(Vec::new).push(at);
    }
    let is_unmet = |places: &Vec<usize>| {
        let inflected = places.iter().map(|&at| &terms[at]).max_by_key(|term| term.is_inflected);
        inflected.is_some_and(|term| !term.is_met(&text, places.len()))
    };
    alike.into_values().filter(is_unmet).flatten().collect()
}

impl Term {
    /// Whether some text uses it so many times or, if it has no target, avoids what it forbids.
    pub fn is_met(&self, text: &str, times: usize) -> bool {
        if let Some(after) = &self.after_number {
            return crate::numbers::is_kept(&self.targets[0], after, text, times);
        }
        let found: Vec<&str> = words(text, &[]).into_iter().map(|at| &text[at]).collect();
        let is_at = |at: usize, term: &[&str]| {
            found.len() >= at + term.len() && found[at..].iter().zip(term).all(|(word, own)| self.is_form(word, own))
        };
        let [targets, forbidden] = [&self.targets, &self.forbidden].map(|all| {
            Vec::from_iter(all.iter().map(|one| Vec::from_iter(words(one, &[]).into_iter().map(|at| &one[at]))))
        });
        // A word may pass for both, as "color" does for "colour", and is then the one that it is more like.
        let likeness = |all: &[Vec<&str>], at: usize| {
            let rate = |term: &Vec<&str>| {
                let [own, written] = [term, &found[at..at + term.len()]].map(|words| folded(&words.concat()));
                (shared(&written, &own).count(), Reverse(own.len()))
            };
            all.iter().filter(|term| is_at(at, term)).map(rate).max()
        };
        let is_used = |&at: &usize| likeness(&targets, at).is_some_and(|own| Some(own) >= likeness(&forbidden, at));
        match targets.is_empty() {
            true => (0..found.len()).all(|at| likeness(&forbidden, at).is_none()),
            false => (0..found.len()).filter(is_used).count() >= times,
        }
    }

    /// Whether a word of a translation is one of its targets' words.
    pub fn has_word(&self, word: &str) -> bool {
        self.targets.iter().any(|target| words(target, &[]).into_iter().any(|at| self.is_form(word, &target[at])))
            || self.targets.iter().any(|target| word.contains(is_unspaced) && target.contains(word))
    }

    fn is_form(&self, word: &str, own: &str) -> bool {
        if self.is_kept {
            return word == own;
        }
        // A noun that has a capital loses its own ending only as its source does.
        let ending = self.is_inflected || own.starts_with(char::is_lowercase);
        let has_capitals = !is_in_capitals(own) || word.starts_with(own) || is_in_capitals(word);
        has_capitals && self.forms.uses(&folded(word), &folded(own), [ending, self.is_inflected])
    }
}
