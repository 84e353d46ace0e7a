//! What CLDR knows of languages: their names and letters, and which of a file's languages is the one asked for.

use std::collections::HashMap;
use std::path::Path;

use icu_locale::LanguageIdentifier;
use icu_locale::names::LanguageIdentifierDisplayName;
use lichen_core::{Error, Language, LanguagePair, Nearness};

/// How near a memory's language is to the wanted one. A bare label is a last resort for another script.
pub(crate) fn nearness(found: &Language, wanted: &Language) -> Option<Nearness> {
    found.nearness(wanted).filter(|_| found.admits(wanted))
}

/// What a language is called in English and in each of `writers`, in lower case.
pub(crate) fn names(language: &Language, writers: &[&Language]) -> Vec<String> {
    let in_cldr = |writer: LanguageIdentifier| {
        let subject = language.current_code().parse().ok()?;
        let name = LanguageIdentifierDisplayName::try_new_light((&writer).into(), subject, Default::default()).ok()?;
        Some(name.as_borrowed().to_string())
    };
    let writers = writers.iter().map(|writer| writer.maximized().clone()).chain([icu_locale::langid!("en")]);
    // ISO names the small languages that CLDR does not.
    let all = writers.filter_map(in_cldr).chain(language.english_name().map(str::to_owned));
    all.map(|name| name.to_lowercase()).collect()
}

/// Picks a source and a target from texts in several languages.
pub(crate) struct LanguageMatcher<'a> {
    wanted: &'a LanguagePair,
    /// Each code so far, and how near it is to the source language and to the target language.
    seen: HashMap<String, [Option<Nearness>; 2]>,
}

impl<'a> LanguageMatcher<'a> {
    pub fn new(wanted: &'a LanguagePair) -> Self {
        Self { wanted, seen: HashMap::new() }
    }

    pub fn rate(&mut self, code: &str) -> [Option<Nearness>; 2] {
        let rate = || [&self.wanted.from, &self.wanted.to].map(|wanted| nearness(&code.parse().ok()?, wanted));
        self.seen.get(code).copied().unwrap_or_else(|| *self.seen.entry(code.to_owned()).or_insert_with(rate))
    }

    /// The error for a file in which no `part`, such as "unit", has both languages. `None` if it names no language.
    pub fn mismatch(&self, path: &Path, part: &str) -> Option<Error> {
        let LanguagePair { from, to } = self.wanted;
        let mut codes: Vec<_> = self.seen.keys().map(|code| code.to_ascii_lowercase()).collect();
        codes.sort();
        codes.dedup();
        codes.truncate(12);
        let seen = codes.join(", ");
        let problem =
            format_args!("no {part} has both {from} and {to}, and its languages are {seen}; correct --from or --to");
        (!seen.is_empty()).then(|| Error::in_file(path, problem).of_other_languages())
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
