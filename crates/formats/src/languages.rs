//! What CLDR knows of languages: their names, their letters, and how near a file's code is to the one that was asked for.

use std::collections::HashMap;

use icu_locale::exemplar_chars::ExemplarCharacters;
use icu_locale::names::LanguageIdentifierDisplayName;
use icu_locale::{LanguageIdentifier, LocaleExpander};
use lichen_core::Language;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Nearness {
    /// `zh-TW` for `zh`.
    OtherScript,
    /// `de-CH` for `de` or `de-DE`.
    OtherRegion,
    /// `de-DE` for `de`, and `de` for `de-CH`.
    Same,
    Exact,
}

/// `None` for another language, and for another script than one that `wanted` spells out.
pub(crate) fn nearness(found: &Language, wanted: &Language) -> Option<Nearness> {
    let [full, full_wanted] = [found, wanted].map(spelled_out);
    let has_region = found.subtags().iter().any(|subtag| subtag.len() < 4);
    match (full, full_wanted) {
        _ if found == wanted => Some(Nearness::Exact),
        _ if found.current_code() != wanted.current_code() => None,
        (Some(a), Some(b)) if a.script != b.script => {
            (wanted.subtags().is_empty() || found.subtags().is_empty()).then_some(Nearness::OtherScript)
        }
        (Some(a), Some(b)) if a.region != b.region && has_region => Some(Nearness::OtherRegion),
        _ => Some(Nearness::Same),
    }
}

/// With the script and the region that CLDR takes to be meant: `zh-TW` is `zh-Hant-TW`.
fn spelled_out(language: &Language) -> Option<LanguageIdentifier> {
    let mut identifier: LanguageIdentifier = language.current_code().parse().ok()?;
    for subtag in language.standard_subtags() {
        identifier.script = identifier.script.or(subtag.parse().ok());
        identifier.region = identifier.region.or(subtag.parse().ok());
    }
    LocaleExpander::new_common().maximize(&mut identifier);
    Some(identifier)
}

/// What a language is called in English and in each of `writers`, in lower case.
pub(crate) fn names(language: &Language, writers: [&Language; 2]) -> Vec<String> {
    let in_cldr = |writer: LanguageIdentifier| {
        let subject = language.current_code().parse().ok()?;
        let name = LanguageIdentifierDisplayName::try_new_light((&writer).into(), subject, Default::default()).ok()?;
        Some(name.as_borrowed().to_string())
    };
    let writers = writers.into_iter().filter_map(spelled_out).chain([icu_locale::langid!("en")]);
    // ISO names the small languages that CLDR does not.
    let all = writers.filter_map(in_cldr).chain(language.english_name().map(str::to_owned));
    all.map(|name| name.to_lowercase()).collect()
}

/// Those of its usual spelling, in both cases.
pub fn letters(language: &Language) -> Vec<char> {
    let Some(set) = spelled_out(language).and_then(|found| ExemplarCharacters::try_new_main(&found.into()).ok()) else {
        return Vec::new();
    };
    let capital = |small: char| small.to_uppercase().to_string().parse().ok().filter(|&capital| capital != small);
    set.code_points().iter_chars().flat_map(|small| [Some(small), capital(small)]).flatten().collect()
}

/// Picks a source and a target from texts in several languages.
pub(crate) struct Chooser<'a> {
    wanted: [&'a Language; 2],
    /// Each code so far, and how near it is to each of the two.
    seen: HashMap<String, [Option<Nearness>; 2]>,
}

impl<'a> Chooser<'a> {
    pub fn new(wanted: [&'a Language; 2]) -> Self {
        Self { wanted, seen: HashMap::new() }
    }

    pub fn rate(&mut self, code: &str) -> [Option<Nearness>; 2] {
        let rate = || self.wanted.map(|wanted| nearness(&code.parse().ok()?, wanted));
        self.seen.get(code).copied().unwrap_or_else(|| *self.seen.entry(code.to_owned()).or_insert_with(rate))
    }

    /// The first few codes that it has met.
    pub fn seen(&self) -> String {
        let mut codes: Vec<_> = self.seen.keys().map(|code| code.to_ascii_lowercase()).collect();
        codes.sort();
        codes.dedup();
        codes.truncate(12);
        codes.join(", ")
    }
}

/// The places of the nearest source and the nearest target, and how near that target is. The first wins a tie.
pub(crate) fn choose(ratings: &[[Option<Nearness>; 2]]) -> Option<([usize; 2], Nearness)> {
    // From en-US to en-GB, each of the two codes would do for either side.
    let best = |side: usize, taken: Option<usize>| {
        let free = (0..ratings.len()).rev().filter(|&at| ratings[at][side].is_some() && Some(at) != taken);
        free.max_by_key(|&at| (ratings[at][side], std::cmp::Reverse(ratings[at][1 - side])))
    };
    let target = best(1, None)?;
    Some(([best(0, Some(target))?, target], ratings[target][1]?))
}

/// As BCP 47 spells it, which is `sr-Latn` for `sr@latin`.
pub(crate) fn tag(language: &Language) -> String {
    let mut subtags: Vec<&str> = language.standard_subtags().collect();
    subtags.sort_by_key(|subtag| subtag.len() != 4);
    [vec![language.code()], subtags].concat().join("-")
}

/// Whether two codes mean the same language, script and region, as `de` and `de-DE` do.
pub fn is_same_locale(one: &Language, other: &Language) -> bool {
    nearness(one, other).min(nearness(other, one)) >= Some(Nearness::Same)
}
