//! Counts the genders that translations show their nouns to have.

use lichen_core::Language;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::declension::Declension;
use crate::entry::Entry;
use crate::words::{MARKERS, WordReader};

/// What some translations show of their nouns' genders.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Genders(FxHashMap<String, Uses>);

/// How often a noun has come with a determiner that must be singular.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Uses {
    pub all: u32,
    /// For each gender, the uses that it fits.
    pub fitting: [u32; 3],
    /// Whether any of the determiners could not have been a pronoun before a verb.
    pub is_noun: bool,
}

impl Genders {
    /// How a noun in lower case has been used, if it has.
    pub fn uses(&self, noun: &str) -> Option<Uses> {
        self.0.get(noun).copied()
    }

    /// Counts the noun phrases of some pairs that are translated into `language`.
    pub fn count<'a>(
        source_reader: &WordReader,
        language: &Language,
        entries: impl Iterator<Item = &'a Entry>,
    ) -> Self {
        let mut nouns: FxHashMap<String, Uses> = FxHashMap::default();
        let Some(declension) = Declension::of(language) else { return Self::default() };
        let has_capitals = language.profile().capitalizes_nouns;
        for Entry { source, target, .. } in entries {
            let target = target.replace(MARKERS, "");
            let phrases = declension.noun_phrases(&target, has_capitals).into_iter();
            for phrase in phrases.filter(|phrase| !phrase.may_be_plural(source_reader, source)) {
                let uses = nouns.entry(target[phrase.noun.clone()].to_lowercase()).or_default();
                let readings = phrase.singular_readings(&target);
                uses.all += 1;
                uses.is_noun |= has_capitals || !phrase.readings[0].is_pronoun;
                for (gender, count) in uses.fitting.iter_mut().enumerate() {
                    *count += u32::from(readings.iter().any(|form| form.gender == Some(gender)));
                }
            }
        }
        Self(nouns)
    }
}
