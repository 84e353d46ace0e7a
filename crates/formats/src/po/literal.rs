//! The quoted strings of a PO file, with their C escapes.

use encoding_rs::Encoding;

/// Each escape's letter, and what it stands for.
const ESCAPES: [(char, char); 9] = [
    ('n', '\n'),
    ('t', '\t'),
    ('r', '\r'),
    ('"', '"'),
    ('\\', '\\'),
    ('a', '\u{7}'),
    ('b', '\u{8}'),
    ('v', '\u{b}'),
    ('f', '\u{c}'),
];

/// What is wrong with a quoted string.
#[derive(Debug, thiserror::Error)]
pub(super) enum Problem {
    #[error("this string has no closing quote; end it with \" on the same line")]
    Unclosed,
    #[error("{0} is not an escape that gettext knows; write a backslash as \\\\")]
    UnknownEscape(String),
    #[error("a numeric escape is not valid {0}; write the character itself")]
    InvalidBytes(&'static str),
}

/// Reads the string that `text` starts with, opening quote and all. Gives its value and its length in `text`.
pub(super) fn read(text: &str, encoding: &'static Encoding) -> Result<(String, usize), Problem> {
    let mut value = String::new();
    let mut rest = &text[1..];
    loop {
        let (plain, special) = rest.split_at(rest.find(['"', '\\', '\n']).unwrap_or(rest.len()));
        value += plain;
        let mut characters = special.chars();
        rest = match (characters.next(), characters.next()) {
            (Some('"'), _) => return Ok((value, text.len() - special.len() + 1)),
            // A backslash at the end of a line joins it to the next.
            (Some('\\'), Some('\n')) => &special[2..],
            (Some('\\'), Some('\r')) if special[2..].starts_with('\n') => &special[3..],
            (Some('\\'), Some(letter)) => match ESCAPES.iter().find(|(known, _)| *known == letter) {
                Some(&(_, meaning)) => {
                    value.push(meaning);
                    &special[2..]
                }
                None => {
                    let (decoded, after) = numeric_escapes(special, encoding)?;
                    value += &decoded;
                    after
                }
            },
            _ => return Err(Problem::Unclosed),
        };
    }
}

/// Reads a run such as `\303\xA9`, whose numbers are bytes in the file's charset. Gives its text and what follows.
fn numeric_escapes<'a>(text: &'a str, encoding: &'static Encoding) -> Result<(String, &'a str), Problem> {
    let mut bytes = Vec::new();
    let mut rest = text;
    while let Some(escape) = rest.strip_prefix('\\') {
        let (digits, radix, most) = escape.strip_prefix('x').map_or((escape, 8, 3), |hex| (hex, 16, usize::MAX));
        let length = digits.chars().take(most).map_while(|digit| digit.to_digit(radix)).count();
        if length == 0 {
            break;
        }
        // As in gettext, a number too large for a byte wraps round.
        let number = digits[..length].chars().filter_map(|digit| digit.to_digit(radix));
        bytes.push(number.fold(0, |byte: u8, digit| byte.wrapping_mul(radix as u8).wrapping_add(digit as u8)));
        rest = &digits[length..];
    }
    if bytes.is_empty() {
        return Err(Problem::UnknownEscape(text.chars().take(2).collect()));
    }
    match encoding.decode_without_bom_handling_and_without_replacement(&bytes) {
        Some(decoded) => Ok((decoded.into_owned(), rest)),
        None => Err(Problem::InvalidBytes(encoding.name())),
    }
}

pub(super) fn quote(value: &str) -> String {
    format!("\"{}\"", escape(value))
}

fn escape(value: &str) -> String {
    let mut text = String::with_capacity(value.len());
    for character in value.chars() {
        match ESCAPES.iter().find(|(_, meaning)| *meaning == character) {
            Some(&(letter, _)) => text.extend(['\\', letter]),
            None if character == '\0' => text += "\\000",
            None => text.push(character),
        }
    }
    text
}

/// Quotes a text as `msgcat --no-wrap` does: one of several lines starts with `""`, and has a string for each line.
pub(super) fn quote_lines(value: &str, newline: &str) -> String {
    let lines: Vec<String> = value.split_inclusive('\n').map(quote).collect();
    match lines.len() {
        0 | 1 => quote(value),
        _ => format!("\"\"{newline}{}", lines.join(newline)),
    }
}

/// Replaces the numeric escapes of a whole file by the characters that they mean in `encoding`, since they would
/// mean something else once the file is in another charset.
pub(super) fn spell_out_bytes(file: &str, encoding: &'static Encoding) -> String {
    let mut text = String::with_capacity(file.len());
    for mut rest in file.split_inclusive('\n') {
        let has_strings = !rest.starts_with('#') || rest.starts_with("#~") || rest.starts_with("#|");
        while let Some(at) = rest.find('\\').filter(|_| has_strings) {
            text += &rest[..at];
            rest = &rest[at..];
            if let Ok((decoded, after)) = numeric_escapes(rest, encoding) {
                text += &escape(&decoded);
                rest = after;
            } else {
                let length = if rest.starts_with("\\\\") { 2 } else { 1 };
                text += &rest[..length];
                rest = &rest[length..];
            }
        }
        text += rest;
    }
    text
}
