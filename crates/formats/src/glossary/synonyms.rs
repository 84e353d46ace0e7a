//! Reads several terms from one cell, as in `Tresor; Safe`.
//!
//! A semicolon or a bar hardly ever belongs to a term. A comma, a slash or a line break often does, so these separate
//! only targets, and only where each part could translate the source by itself.

use lichen_core::text::is_unspaced;

const SEMICOLONS: [char; 3] = [';', '；', '؛'];
const BARS: [char; 2] = ['|', '｜'];
const COMMAS: [char; 4] = [',', '，', '、', '،'];
const SLASHES: [char; 2] = ['/', '／'];
const LINE_BREAKS: [char; 1] = ['\n'];

/// The endings that follow a slash in a word for both genders, as in `utilisateur/trice`.
const FEMININE_ENDINGS: [&str; 7] = ["innen", "trice", "rice", "euse", "ière", "enne", "essa"];
/// The fewest letters of a synonym. A shorter part is an article, a gender or an abbreviation's tail, as in `Tresor,
/// der` or `Acme, Inc.`
const FEWEST_LETTERS: usize = 4;

/// The terms in a source cell.
pub(super) fn sources(cell: &str) -> Vec<String> {
    // Bars with spaces round them may join the steps of a menu's path, as in "File | Open".
    let marks = if cell.contains(" | ") { &SEMICOLONS[..] } else { &[&SEMICOLONS[..], &BARS].concat() };
    listed(cell, marks).into_iter().map(str::to_owned).collect()
}

/// The terms in a target cell, which translate any of `sources`.
pub(super) fn targets(cell: &str, sources: &[String]) -> Vec<String> {
    let mut marks = [&SEMICOLONS[..], &BARS].concat();
    marks.retain(|&mark| !sources.iter().any(|source| split(source, &[mark]).len() > 1));
    let mut terms = listed(cell, &marks);
    for marks in [&LINE_BREAKS[..], &COMMAS, &SLASHES] {
        terms = terms.into_iter().flat_map(|term| alternatives(term, marks, sources).unwrap_or(vec![term])).collect();
    }
    terms.into_iter().map(str::to_owned).collect()
}

fn listed<'a>(cell: &'a str, marks: &[char]) -> Vec<&'a str> {
    let parts = split(cell, marks);
    let is_abbreviation =
        parts.len() > 1 && !cell.contains(' ') && parts.iter().all(|part| part.is_ascii() && part.len() <= 2);
    if is_abbreviation || parts.is_empty() { vec![cell] } else { parts }
}

/// The parts of `term` between the marks, if each is a translation of its own.
fn alternatives<'a>(term: &'a str, marks: &[char], sources: &[String]) -> Option<Vec<&'a str>> {
    let parts = split(term, marks);
    let source = sources.iter().min_by_key(|source| width(source))?;
    // "on/off" needs all of "ein/aus", and so does "read and write" of "Lesen/Schreiben".
    let is_joined = |source: &String| {
        source.contains(marks) || source.split(' ').any(|word| matches!(word, "and" | "or" | "&" | "+"))
    };
    if parts.len() < 2 || sources.iter().any(is_joined) {
        return None;
    }
    let source_words = source.split([' ', '-']).count();
    let is_tight = term.contains(marks) && marks == SLASHES && !term.contains("/ ");
    let stands_alone = |part: &&str| {
        let words = part.split_whitespace().count();
        let is_long_enough =
            width(part) >= FEWEST_LETTERS && (source_words == 1 || 5 * width(part) >= 3 * width(source));
        is_long_enough
            && words <= if is_tight { 1 } else { source_words + 2 }
            && !part.starts_with(|first: char| !first.is_alphabetic())
            && !part.ends_with(['-', '.'])
            && !FEMININE_ENDINGS.contains(part)
    };
    // Synonyms are the same part of speech, unlike "Datei, temporäre". One that begins a cell may have a capital for
    // that.
    let is_lower = |part: &&str| part.split_whitespace().all(|word| word.starts_with(char::is_lowercase));
    let are_alike = parts.iter().all(is_lower) || !parts.iter().any(is_lower) || source.starts_with(char::is_uppercase);
    // An acronym is spelled out by the whole, and a name may gain a comma.
    let is_acronym = source.contains(char::is_uppercase) && !source.contains(char::is_lowercase);
    let letters = |text: &str| text.to_lowercase().replace(|character: char| !character.is_alphanumeric(), "");
    (parts.iter().all(stands_alone) && are_alike && !is_acronym && letters(term) != letters(source)).then_some(parts)
}

/// Splits at the marks outside brackets and character references, and leaves out blank parts.
fn split<'a>(text: &'a str, marks: &[char]) -> Vec<&'a str> {
    let mut depth = 0_usize;
    let mut is_in_reference = false;
    let is_separator = |character: char| {
        let ends_reference = is_in_reference && character == ';';
        is_in_reference =
            character == '&' || is_in_reference && (character.is_ascii_alphanumeric() || character == '#');
        match character {
            '(' | '[' | '{' | '（' => depth += 1,
            ')' | ']' | '}' | '）' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && !ends_reference && marks.contains(&character)
    };
    text.split(is_separator).map(str::trim).filter(|part| !part.is_empty()).collect()
}

/// The number of letters, with a Chinese, Japanese or Korean character counted as a syllable's worth.
fn width(text: &str) -> usize {
    let is_syllable = |letter: char| is_unspaced(letter) || ('가'..='힣').contains(&letter);
    text.chars().filter(|letter| letter.is_alphanumeric()).map(|letter| if is_syllable(letter) { 3 } else { 1 }).sum()
}
