//! Tags, entities and backslash escapes.

use std::cell::OnceCell;

use rustc_hash::FxHashSet;

use super::chars::{is_identifier_byte, run};
use super::span::Kind;

/// Elements that are markup even when nothing closes them, because no synopsis names an argument so.
const UNMISTAKABLE: &[&str] = &[
    "b",
    "big",
    "blockquote",
    "div",
    "em",
    "h1",
    "h2",
    "h3",
    "h4",
    "i",
    "kbd",
    "li",
    "ol",
    "p",
    "pre",
    "qt",
    "small",
    "span",
    "strong",
    "sub",
    "sup",
    "td",
    "th",
    "tr",
    "tt",
    "u",
    "ul",
];
const EMPTY: &[&str] = &["br", "hr", "img", "wbr"];

/// Tells the tags of a text from metavariables such as `<file>`, which are translated.
pub struct Tags<'a> {
    text: &'a str,
    closed: OnceCell<FxHashSet<&'a str>>,
}

impl<'a> Tags<'a> {
    pub fn of(text: &'a str) -> Self {
        Self { text, closed: OnceCell::new() }
    }

    /// The length and kind of the tag whose `<` is at `at`.
    pub fn at(&self, at: usize) -> Option<(usize, Kind)> {
        let rest = &self.text[at + 1..];
        if let Some(rest) = rest.strip_prefix('/') {
            let name = element_name(rest)?;
            return rest[name.len()..].starts_with('>').then_some((name.len() + 3, Kind::ClosingTag));
        }
        let name = element_name(rest)?;
        let after = &rest[name.len()..];
        let attributes = &after[..run(after.as_bytes(), |byte| !b"<>".contains(&byte) && !byte.is_ascii_control())];
        let has_values = attributes.starts_with(' ') && (attributes.contains("=\"") || attributes.contains("='"));
        let is_among = |names: &[&str]| names.iter().any(|known| known.eq_ignore_ascii_case(name));
        let is_bare = matches!(attributes, "" | "/" | " /");
        let has_attributes = has_values || (attributes.starts_with(' ') && self.is_closed(name));
        if !after[attributes.len()..].starts_with('>') || !(is_bare || has_attributes) {
            return None;
        }
        let len = name.len() + attributes.len() + 2;
        if attributes.ends_with('/') || is_among(EMPTY) {
            return Some((len, Kind::Symbol));
        }
        // `<g1>` stands for an inline code of a file.
        let number = name.strip_prefix('g').filter(|number| !number.is_empty() && attributes.is_empty());
        let is_stand_in = number.is_some_and(|number| number.bytes().all(|byte| byte.is_ascii_digit()));
        (has_attributes || is_stand_in || is_among(UNMISTAKABLE) || self.is_closed(name))
            .then_some((len, Kind::OpeningTag))
    }

    fn is_closed(&self, name: &str) -> bool {
        self.closed.get_or_init(|| self.text.split("</").skip(1).filter_map(element_name).collect()).contains(name)
    }
}

fn element_name(text: &str) -> Option<&str> {
    let len = run(text.as_bytes(), |byte| is_identifier_byte(byte) || byte == b'-' || byte == b':');
    (len > 0).then(|| &text[..len])
}

/// The length of `&amp;`, `&#160;` or `&#xA0;` at the start of `text`.
pub fn entity(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let start = 1 + usize::from(bytes.get(1) == Some(&b'#'));
    let end = start + run(&bytes[start..], |byte| byte.is_ascii_alphanumeric());
    (end > 2 && bytes.get(end) == Some(&b';')).then_some(end + 1)
}

/// The escape (`\n`, `\x1b`) or command (`\timing`) whose backslash is at `at`.
pub fn escape(text: &str, at: usize) -> Option<(usize, Kind)> {
    let rest = &text.as_bytes()[at + 1..];
    let inside_text = text[..at].ends_with(|c: char| c.is_alphanumeric() || ".,:!?".contains(c));
    match rest {
        [b'n' | b'r' | b't', next, ..] if inside_text || next.is_ascii_uppercase() => Some((2, Kind::Symbol)),
        [b'\\' | b'"' | b'\'' | b'.' | b'?' | b'!', ..] => Some((2, Kind::Symbol)),
        _ => {
            let word = &rest[..run(rest, is_identifier_byte)];
            let is_command = word.len() > 1 && !word.iter().any(u8::is_ascii_digit);
            (!word.is_empty()).then_some((1 + word.len(), if is_command { Kind::Name } else { Kind::Symbol }))
        }
    }
}
