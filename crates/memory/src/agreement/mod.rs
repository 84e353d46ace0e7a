//! Makes a determiner and its adjectives agree with their noun, whose gender the memory shows.
//!
//! A search writes the article before the noun. If the network expects "Datei" and the memory then insists on "Ordner",
//! the "die" has been written already.

#[cfg(test)]
mod tests;

use std::ops::Range;

use lichen_core::Words;
use lichen_core::text::spliced;
use lichen_decoding::morphology::capitalized;

use crate::declension::{Case, Declension, Form, NounPhrase, Tables, adjective_stem};
use crate::entry::Entry;
use crate::genders::Uses;
use crate::memory::Memory;
use crate::words::is_content;

/// A noun can have a gender that no more than one in this many of its uses speak against.
const TOLERATED: u32 = 8;
/// The fewest letters in the last part of a compound, and in what comes before it.
const SHORTEST_HEAD: usize = 4;
const SHORTEST_MODIFIER: usize = 3;

/// A draft of `source` in which each determiner and its adjectives agree with their noun.
pub fn with_agreement(memory: &Memory, source: &str, draft: &str) -> String {
    let Some(declension) = Declension::of(&memory.languages.to) else { return draft.to_owned() };
    let mut changes = Vec::new();
    for phrase in declension.noun_phrases(draft, memory.target_reader.profile.capitalizes_nouns) {
        if !phrase.may_be_plural(&memory.source_reader, source) {
            changes.extend(mended(memory, declension, [source, draft], &phrase).into_iter().flatten());
        }
    }
    spliced(draft, changes)
}

/// The changes that make a noun phrase agree, if it does not, and if it is clear what they are.
fn mended(
    memory: &Memory,
    declension: &Declension,
    [source, draft]: [&str; 2],
    phrase: &NounPhrase,
) -> Option<Vec<(Range<usize>, String)>> {
    let noun = &draft[phrase.noun.clone()];
    let genders = genders_of(memory, declension, &noun.to_lowercase());
    let is_of_noun = |form: &Form| form.gender.is_some_and(|gender| genders.contains(&gender));
    let readings = phrase.singular_readings(draft);
    if readings.iter().any(|form| is_of_noun(form)) {
        return None;
    }
    let before = draft[..phrase.determiner.start].trim_end();
    let old = likeliest_case(before, &draft[phrase.noun.end..])
        .into_iter()
        .find_map(|case| readings.iter().find(|form| form.case == case))?;
    let mut fitting =
        declension.forms.iter().filter(|form| (form.row, form.case) == (old.row, old.case) && is_of_noun(form));
    let new = fitting.next()?;
    let ends_in = |endings: &Words| endings.iter().any(|ending| noun.ends_with(ending));
    let Tables { irregular_endings, plural_like_endings, .. } = &declension.tables;
    // "den Name" would need an ending too, and "Anzahl der Zeichen" is a plural whatever the source's noun is.
    let is_irregular = ends_in(irregular_endings)
        && (new.case == Case::Genitive && new.text.ends_with('s')
            || noun.ends_with('e')
                && new.text.ends_with(['m', 'n'])
                && new.gender == Some(0)
                && new.case != Case::Nominative);
    let may_be_plural = ends_in(plural_like_endings)
        && phrase.readings.iter().any(|form| form.gender.is_none())
        && (old.case == Case::Genitive || !has_singular_determiner(memory, source));
    if is_irregular || may_be_plural || fitting.any(|other| (&other.text, &other.ending) != (&new.text, &new.ending)) {
        return None;
    }
    let has_capital = draft[phrase.determiner.clone()].starts_with(char::is_uppercase);
    let mut changes =
        vec![(phrase.determiner.clone(), if has_capital { capitalized(&new.text).into() } else { new.text.clone() })];
    for range in &phrase.adjectives {
        changes.push((range.clone(), [adjective_stem(&draft[range.clone()])?, &new.ending].concat()));
    }
    let ending = &declension.tables.genitive_ending;
    if new.case == Case::Genitive && new.text.ends_with(ending) && !noun.ends_with(ending) {
        changes.push((phrase.noun.end..phrase.noun.end, ending.clone()));
    }
    changes.extend(adjective_after(memory, declension, draft, phrase.noun.end, [old.gender?, new.gender?]));
    Some(changes)
}

/// The adjective after a noun, changed from one gender to another, if the memory has it in both.
fn adjective_after(
    memory: &Memory,
    declension: &Declension,
    draft: &str,
    noun_end: usize,
    [old, new]: [usize; 2],
) -> Option<(Range<usize>, String)> {
    let word = draft[noun_end..].strip_prefix(' ')?.split(|letter: char| !letter.is_alphabetic()).next()?;
    let changed = |endings: &[String; 2]| Some([word.strip_suffix(endings.get(old)?)?, endings.get(new)?].concat());
    let has_word = |entry: &Entry, word: &str| {
        entry.target.contains(word) && entry.target.split(|letter: char| !letter.is_alphabetic()).any(|one| one == word)
    };
    let is_adjective = |other: &String| {
        memory.target_reader.keys(word).first().is_some_and(|&key| is_content(key))
            && !declension.has(word)
            && genders_of(memory, declension, word).is_empty()
            && memory.newest().any(|entry| has_word(entry, other))
    };
    let found = declension.tables.after_noun.iter().filter_map(changed).find(is_adjective)?;
    Some((noun_end + 1..noun_end + 1 + word.len(), found))
}

/// The genders that a noun in lower case can have: by its own uses, or else by those of its last part.
fn genders_of(memory: &Memory, declension: &Declension, noun: &str) -> Vec<usize> {
    let starts = Vec::from_iter(noun.char_indices().map(|(at, _)| at));
    let heads = starts.get(SHORTEST_MODIFIER..=starts.len().saturating_sub(SHORTEST_HEAD)).unwrap_or_default();
    let heads = if memory.target_reader.profile.joins_compounds { heads } else { &[] };
    let uses_of = |word: &str| {
        [memory].into_iter().chain(memory.background()).find_map(|memory| {
            let layers = memory.genders().into_iter().filter_map(|genders| genders.uses(word));
            let sum = |a: Uses, b: Uses| Uses {
                all: a.all + b.all,
                fitting: std::array::from_fn(|gender| a.fitting[gender] + b.fitting[gender]),
                is_noun: a.is_noun || b.is_noun,
            };
            layers.reduce(sum).filter(|uses| uses.is_noun)
        })
    };
    let heads = heads.iter().filter(|&&start| !declension.tables.ambiguous_heads.contains(&noun[start..]));
    let Some(uses) = [0].iter().chain(heads).find_map(|&start| uses_of(&noun[start..])) else { return Vec::new() };
    let most = uses.fitting.into_iter().max().unwrap_or(0);
    (0..3).filter(|&gender| uses.fitting[gender] == most && TOLERATED * (uses.all - most) <= uses.all).collect()
}

fn has_singular_determiner(memory: &Memory, source: &str) -> bool {
    let has_one = |declension: &Declension| {
        source.split(' ').any(|word| declension.tables.singular_determiners.contains(&word.to_lowercase()))
    };
    Declension::of(&memory.languages.from).is_some_and(has_one)
}

/// The cases of a noun phrase, the likeliest first, given the text on either side.
fn likeliest_case(before: &str, after: &str) -> [Case; 4] {
    use Case::*;
    let is_finite =
        |word: &str| "ist sind war wird wurde kann konnte muss darf soll hat".split(' ').any(|verb| verb == word);
    let clause = after.split([',', '.', ':', ';', '?', '!', '(']).next().unwrap_or_default();
    let last = clause.split_whitespace().next_back().unwrap_or_default();
    let ends_in_infinitive =
        last.starts_with(char::is_lowercase) && last.ends_with('n') && !clause.split(' ').any(is_finite);
    match before.rsplit(' ').next().unwrap_or_default() {
        word if word.is_empty() || word.ends_with(['.', ':', ',', '!', '?']) => match ends_in_infinitive {
            true => [Accusative, Nominative, Dative, Genitive],
            false => [Nominative, Accusative, Dative, Genitive],
        },
        "ist" | "wird" | "wurde" | "dass" | "ob" | "weil" | "wenn" | "Wenn" => {
            [Nominative, Accusative, Dative, Genitive]
        }
        word if word.starts_with(char::is_uppercase) && word != "Sie" => [Genitive, Accusative, Dative, Nominative],
        _ => [Accusative, Dative, Nominative, Genitive],
    }
}
