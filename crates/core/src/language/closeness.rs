//! How well text in one variety of a language serves someone who wants another.

use std::cmp::Reverse;

use icu_locale::{DataLocale, LanguageIdentifier, LocaleFallbacker};

use super::Language;

/// How near a tag is to the one that is wanted, from the farthest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Nearness {
    /// The same language in another script: `zh-TW` for `zh`.
    OtherScript,
    /// Another region or variant: `de-CH` or `de@formal`, for `de` or `de-DE`.
    OtherRegion,
    /// The same variety under another tag: `de-DE` for `de`, `de` for `de-CH`, and `iw` for `he`.
    Same,
    /// The tag as it was asked for.
    Exact,
}

/// Ranks the tags that could serve for a wanted one. The greatest is the closest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Closeness {
    is_exact: bool,
    /// How many of CLDR's parent locales the two share. `es-AR` shares `es-419` and `es` with `es-MX`.
    shared_parents: usize,
    has_same_variants: bool,
    /// How many locales lie between the tag and those parents, so that `de` is closer to `de-CH` than `de-DE` is.
    own_parents: Reverse<usize>,
    variants: Reverse<usize>,
    has_same_region: bool,
    has_same_code: bool,
}

impl Language {
    /// Whether the two tags mean the same, as `zh-TW` and `zh_Hant` do, or `no` and `nb_NO`.
    pub fn is_equivalent(&self, other: &Self) -> bool {
        self.maximized() == other.maximized() && self.variants() == other.variants()
    }

    /// How near this tag is to `wanted`, or `None` if it is of another language.
    pub fn nearness(&self, wanted: &Self) -> Option<Nearness> {
        if self.current_code() != wanted.current_code() {
            return None;
        }
        let has_other_script = self.script().zip(wanted.script()).is_some_and(|(own, other)| own != other);
        let has_other_region = self.region().is_some() && self.maximized().region != wanted.maximized().region;
        let has_other_variant = self.variants().iter().any(|variant| !wanted.variants().contains(variant));
        Some(if self == wanted {
            Nearness::Exact
        } else if has_other_script {
            Nearness::OtherScript
        } else if has_other_region || has_other_variant {
            Nearness::OtherRegion
        } else {
            Nearness::Same
        })
    }

    /// This tag's rank as a stand-in for `wanted`, or `None` if it is of another language or in another script.
    pub fn closeness(&self, wanted: &Self) -> Option<Closeness> {
        self.nearness(wanted).filter(|&nearness| nearness > Nearness::OtherScript)?;
        let wanted_parents = parents(wanted.maximized());
        let likely_parents = parents(self.maximized());
        let shared_parents = likely_parents.iter().filter(|parent| wanted_parents.contains(parent)).count();
        let own_parents = if self.region().is_some() { likely_parents.len() - shared_parents } else { 0 };
        Some(Closeness {
            is_exact: self == wanted,
            shared_parents,
            has_same_variants: self.variants() == wanted.variants(),
            own_parents: Reverse(own_parents),
            variants: Reverse(self.variants().len()),
            has_same_region: self.region() == wanted.region(),
            has_same_code: self.code() == wanted.code(),
        })
    }

    /// Whether a file with this tag as its label may hold text in `language`.
    ///
    /// Labels are often left vague, so a bare `sr` admits either script and `no` admits Nynorsk. `zh_TW` does not
    /// admit `zh`.
    pub fn admits(&self, language: &Self) -> bool {
        match self.nearness(language) {
            Some(Nearness::OtherScript) => self.subtags().is_empty(),
            Some(_) => true,
            None => {
                let is_vague =
                    |norwegian: &Self, other: &Self| norwegian.code() == "no" && other.current_code() == "nn";
                is_vague(self, language) || is_vague(language, self)
            }
        }
    }
}

/// A locale and those that it inherits from: `es-MX`, `es-419` and `es`.
fn parents(locale: &LanguageIdentifier) -> Vec<DataLocale> {
    let fallbacker = LocaleFallbacker::new().for_config(Default::default());
    let mut chain = fallbacker.fallback_for(locale.into());
    let mut parents = Vec::new();
    while !chain.get().is_unknown() {
        parents.push(*chain.get());
        chain.step();
    }
    parents
}
