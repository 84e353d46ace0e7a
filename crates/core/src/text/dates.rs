//! Patterns of dates and times: those of `strftime`, and those in letters, such as `MMM d, yyyy`, which CLDR, Java, Qt,
//! .NET, Moment and PHP write in much the same way.

use std::ops::Range;

use super::chars::{extends_word, run};

/// No pattern has more, and so a text full of lone letters is still read in linear time.
const MOST_FIELDS: usize = 16;
const SEPARATORS: &str = " \u{a0}\u{202f}\u{2009},./:∶-–_年月日時时分秒년월일";

/// The length of the conversion at the start of `text`, such as `%Y`, `%-d` or `%OB`, and whether printf has none like
/// it.
fn conversion(text: &str) -> Option<(usize, bool)> {
    let rest = text.strip_prefix('%')?.as_bytes();
    // Only a fraction of a second takes a width, so that Qt's `%1y` is an argument before a word.
    let is_fraction = matches!(rest, [b'1'..=b'9', b'N' | b'L', ..]);
    let flags = if is_fraction { 1 } else { run(rest, |byte| b"-_0^#:".contains(&byte)).min(3) };
    let is_modified = matches!(rest[flags..], [b'E' | b'O', next, ..] if next.is_ascii_alphabetic());
    let len = flags + usize::from(is_modified);
    let letter = rest.get(len).filter(|letter| b"aAbBcCdDeFgGhHIjklLmMNpPrRSTuUVwWxXyYzZ".contains(letter))?;
    let has_own_flag = rest[..flags].iter().any(|flag| b"_^:".contains(flag));
    Some((len + 2, is_modified || has_own_flag || b"aAbBHIMNRTyYZ".contains(letter)))
}

/// The length of the conversions that `text` starts with, and of the punctuation between them.
pub fn strftime(text: &str) -> Option<usize> {
    let (mut end, mut is_date) = conversion(text)?;
    for _ in 1..MOST_FIELDS {
        let rest = &text[end..];
        let next = rest.strip_prefix(['T', 'h']).unwrap_or_else(|| after_separator(rest));
        let Some((len, is_distinct)) = conversion(next) else { break };
        end = text.len() - next.len() + len;
        is_date |= is_distinct;
    }
    end += usize::from(text[end..].starts_with('Z'));
    (is_date && !text[end..].starts_with(extends_word)).then_some(end)
}

/// Whether a text is for `strftime`, whose `%d` takes no argument and so cannot be numbered.
pub fn is_strftime(text: &str) -> bool {
    text.match_indices('%').any(|(at, _)| !text[..at].ends_with('%') && strftime(&text[at..]).is_some())
}

/// Whether all of a text is a pattern of either kind.
pub fn is_pattern(text: &str) -> bool {
    strftime(text) == Some(text.len()) || literals(text).is_some()
}

fn after_separator(text: &str) -> &str {
    let separator = text.chars().take(3).take_while(|&c| SEPARATORS.contains(c));
    let rest = &text[separator.map(char::len_utf8).sum()..];
    rest.strip_prefix("'T'").unwrap_or(rest)
}

/// How strongly a field suggests that its text is a date pattern.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
enum Strength {
    #[default]
    Weak,
    /// Enough with another field beside it, as `dd` is.
    Fair,
    Sure,
}

/// The strength of a word as a part of a pattern, or `None` if it cannot be one. `yyyyMMdd` is one word of several
/// fields.
fn strength(word: &str) -> Option<Strength> {
    let of_field = |field: &[u8]| match (field[0], field.len()) {
        (b'y' | b'Y' | b'd', 4) | (b'M' | b'L' | b'E', 3..=5) => Some(Strength::Sure),
        (b'y' | b'Y' | b'M' | b'd' | b'D' | b'H' | b'h', 2) | (b'd' | b'D' | b'y', 3) => Some(Strength::Fair),
        (b'S' | b'f' | b'F', ..=9) | (b'm' | b'z' | b'Z' | b'x' | b'X' | b'v' | b'Q' | b'G' | b'E', ..=5) => {
            Some(Strength::Weak)
        }
        (b'c', 3..=4) | (b's', ..=3) | (b'k' | b'K' | b'w' | b'W' | b'L', ..=2) | (b't', 2) => Some(Strength::Weak),
        (letter, 1) => b"yYMdDHhgijlnNTaA".contains(&letter).then_some(Strength::Weak),
        _ => None,
    };
    let fields = || word.as_bytes().chunk_by(|a, b| a == b);
    match word {
        "Do" | "AP" | "ap" => Some(Strength::Weak),
        "LT" | "LTS" => Some(Strength::Fair),
        _ if fields().nth(1).is_none() => of_field(fields().next()?),
        _ => {
            // Only a few letters stand alone in such a word, or "Add" would be one.
            let is_joined = |field: &[u8]| field.len() > 1 || b"TZKa".contains(&field[0]);
            let is_run = word.len() > 2
                && !word.starts_with('a')
                && fields().all(|field| is_joined(field) && of_field(field).is_some());
            let doubled = fields().filter(|field| field.len() > 1).count();
            is_run.then_some(if doubled > 1 { Strength::Sure } else { Strength::Weak })
        }
    }
}

/// The fields that a pattern has so far.
#[derive(Default)]
struct Fields {
    count: usize,
    best: Strength,
    /// A bit for each of year, month, day, hour, minute, week and half of the day.
    units: u8,
}

impl Fields {
    /// Takes the word that `text` starts with, if it is a field, and gives its length.
    fn add(&mut self, text: &str) -> Option<usize> {
        const UNITS: [&str; 6] = ["yY", "MmF", "dDjlE", "HhgG", "i", "w"];
        let (word, after) = text.split_at(run(text.as_bytes(), |byte| byte.is_ascii_alphabetic()));
        // An underscore may part two fields, but in "A_dd" it marks an accelerator.
        let goes_on = |c: char| extends_word(c) && (c != '_' || word.len() == 1);
        let strength = strength(word).filter(|_| !after.starts_with(goes_on))?;
        let unit = UNITS.iter().position(|letters| letters.contains(&word[..1]));
        let is_half_of_day = matches!(word, "a" | "A") && self.units & (1 << 3) != 0;
        self.units |= unit.map_or(0, |unit| 1 << unit) | u8::from(is_half_of_day) << UNITS.len();
        self.count += 1;
        self.best = if strength > self.best { strength } else { self.best };
        Some(word.len())
    }

    fn are_sure(&self, pattern: &str) -> bool {
        let is_time = ["h:mm", "H:mm", "m:ss", "H:i", "h:i", "g:i"].iter().any(|time| pattern.contains(time));
        let is_short_date = self.units.count_ones() > 2 && !pattern.contains(' ');
        self.best == Strength::Sure || self.count > 1 && (self.best == Strength::Fair || is_time || is_short_date)
    }
}

/// The length of the pattern in letters that `text` starts with, where the rest may be a sentence.
pub fn fields(text: &str) -> Option<usize> {
    let is_word =
        |text: &str, words: &[&str]| words.contains(&&text[..run(text.as_bytes(), |byte| byte.is_ascii_alphabetic())]);
    let mut fields = Fields::default();
    let mut end = fields.add(text).filter(|_| !is_word(text, &["a", "A", "Do"]))?;
    while fields.count < MOST_FIELDS {
        let next = after_separator(&text[end..]);
        let separator = &text[end..text.len() - next.len()];
        // These are fields only in their usual places, and otherwise words.
        let is_prose = is_word(next, &["a", "A"])
            && !(separator.chars().count() == 1 && text[..end].ends_with(['m', 's', 'h', 'i']))
            || is_word(next, &["Do"]) && separator != " ";
        let Some(len) = (!is_prose).then(|| fields.add(next)).flatten() else { break };
        end = text.len() - next.len() + len;
    }
    fields.are_sure(&text[..end]).then_some(end)
}

/// If all of `text` is a pattern in letters, the words that it quotes: the `at` of `d MMM 'at' HH:mm` or `[at] LT`.
pub fn literals(text: &str) -> Option<Vec<Range<usize>>> {
    let mut fields = Fields::default();
    let mut literals = Vec::new();
    let mut at = 0;
    while let Some(character) = text[at..].chars().next() {
        let rest = &text[at + character.len_utf8()..];
        at += match character {
            '\'' | '"' | '[' => {
                let len = quoted(rest, character)?;
                let is_word = rest[..len].chars().filter(|c| c.is_alphabetic()).count() > 1
                    && rest[..len].contains(char::is_lowercase);
                literals.extend(is_word.then_some(at + 1..at + 1 + len));
                len + 2
            }
            // PHP and .NET escape one letter at a time.
            '\\' => 1 + rest.chars().next()?.len_utf8(),
            _ if character.is_ascii_alphabetic() => fields.add(&text[at..]).filter(|_| fields.count <= MOST_FIELDS)?,
            _ if SEPARATORS.contains(character) || "()|@·•".contains(character) => character.len_utf8(),
            _ => return None,
        };
    }
    (fields.best > Strength::Weak || fields.units.count_ones() > 1 || fields.are_sure(text)).then_some(literals)
}

/// The length of a literal's words. Two apostrophes stand for one.
fn quoted(text: &str, opening: char) -> Option<usize> {
    let mut len = 0;
    loop {
        len += text[len..].find(if opening == '[' { ']' } else { opening })?;
        if opening != '\'' || len == 0 || !text[len..].starts_with("''") {
            return Some(len);
        }
        len += 2;
    }
}

/// A translation with nothing in it that would end its literal. `before` is the pattern up to it.
pub fn as_literal(before: &str, translation: &str) -> String {
    match before.trim_end().chars().next_back() {
        Some('\'') => translation.replace("''", "'").replace('\'', "''"),
        Some('"') => translation.replace('"', ""),
        Some('[') => translation.replace(']', ""),
        _ => translation.to_owned(),
    }
}
