//! What libraries write inside a JSON string that must come through as it is.

use std::ops::Range;

use super::Dialect;
use crate::codes::{Code, Fragment, Part, with_codes};
use crate::document::{Braces, Library, Syntax, ends_link};

/// Whether a text has a link or a literal, which only vue-i18n writes so.
pub(super) fn has_vue_syntax(text: &str) -> bool {
    text.match_indices(['@', '{']).any(|(at, _)| link(&text[at..]).or_else(|| literal(&text[at..])).is_some())
}

/// The text and the codes of a string.
pub(super) fn pieces(text: &str, dialect: Dialect) -> Vec<Fragment> {
    let last_bracket = text.rfind(')').unwrap_or(0);
    let mut codes = Vec::new();
    let mut done = 0;
    for (at, _) in text.match_indices(['$', '@', '{']) {
        if at < done {
            continue;
        }
        let rest = &text[at..];
        let length = match dialect.library {
            // i18next's `$t(key)` stands for another string.
            _ if rest.starts_with("$t(") && at < last_bracket => rest.find(')').map(|end| end + 1),
            Library::Chrome => chrome_placeholder(rest),
            _ if dialect.braces == Braces::Icu => None,
            _ => link(rest).or_else(|| literal(rest)),
        };
        let Some(length) = length else { continue };
        let span =
            if rest.starts_with("{'@'}") { address_around(text, at..at + length, done) } else { at..at + length };
        let code = &text[span.clone()];
        let written = vec![Part::Written(Syntax::Json.escaped_alone(code))];
        done = span.end;
        codes.push((span, Code { key: code.into(), written, ..Code::default() }));
    }
    with_codes(text, codes)
}

/// The length of the `$NAME$`, `$1` or `$$` that `text` starts with. Those that touch one another are taken together,
/// because Chrome reads a run of dollar signs as a whole.
fn chrome_placeholder(text: &str) -> Option<usize> {
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || b"_@$".contains(byte);
    let run = &text[..text.strip_prefix('$')?.bytes().take_while(is_part).count() + 1];
    let after_last_sign = run.rfind('$')? + 1;
    let length = after_last_sign + run[after_last_sign..].bytes().take_while(u8::is_ascii_digit).count();
    (length > 1).then_some(length)
}

/// The length of the link that `text` starts with: `@:key`, `@.lower:key`, `@:{'key'}` or the older `@:(key)`.
fn link(text: &str) -> Option<usize> {
    let rest = text.strip_prefix('@')?;
    let rest = rest.strip_prefix('.').map_or(rest, |modifier| modifier.trim_start_matches(char::is_alphanumeric));
    let key = rest.strip_prefix(':')?;
    let bracketed = |close: char| {
        let end = key[1..].find([close, '@'])? + 1;
        key[end..].starts_with(close).then_some(end + 1)
    };
    let length = match key.chars().next()? {
        '{' => bracketed('}')?,
        '(' => bracketed(')')?,
        _ => key.find(ends_link).unwrap_or(key.len()),
    };
    (length > 0).then_some(text.len() - key.len() + length)
}

/// The length of the `{'literal'}` that `text` starts with.
fn literal(text: &str) -> Option<usize> {
    let inside = text.strip_prefix('{')?.trim_start().strip_prefix('\'')?;
    let mut characters = inside.chars();
    loop {
        match characters.next()? {
            '\\' => _ = characters.next(),
            '\'' => break,
            _ => {}
        }
    }
    Some(text.len() - characters.as_str().trim_start().strip_prefix('}')?.len())
}

/// Widens the `{'@'}` of an email address or a handle to all of that. It begins no earlier than `earliest`.
fn address_around(text: &str, sign: Range<usize>, earliest: usize) -> Range<usize> {
    let is_part = |character: char| character.is_ascii_alphanumeric() || "._-+".contains(character);
    let start = earliest + text[earliest..sign.start].trim_end_matches(is_part).len();
    let end = text.len() - text[sign.end..].trim_start_matches(is_part).len();
    start..sign.end + text[sign.end..end].trim_end_matches('.').len()
}
