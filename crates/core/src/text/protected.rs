//! Finds all that a translation must carry over unchanged: placeholders, and the syntax of what will display the text.

use std::ops::Range;

use super::chars::extends_word;
use super::elements::Elements;
use super::format::{Fields, Format};
use super::inline::{self, Delimiters, Inline};
use super::placeholder::placeholders;
use super::span::{Kind, Placeholder};
use super::{dates, escape_codes, filters};

/// How deep pairs may nest: an image may be inside a link, and a role inside that.
const DEEPEST: usize = 3;

/// The placeholders of `text` and its syntax, in order and without overlap.
///
/// Code, an address or a date pattern is one span, with any placeholders that it holds. The marks around words that are
/// to be translated, such as `**` or a colour code, are an opening and a closing tag.
pub fn protected_spans(text: &str, format: Format) -> Vec<Placeholder> {
    let placeholders = placeholders(text, format);
    let syntax = syntax(text, &placeholders);
    if syntax.is_empty() {
        return placeholders;
    }
    let mut all: Vec<Placeholder> = Vec::new();
    let mut placeholders = placeholders.into_iter().peekable();
    for mut span in syntax {
        if all.last().is_some_and(|last| span.range.start < last.range.end) {
            continue;
        }
        while let Some(next) = placeholders.next_if(|next| next.range.start < span.range.end) {
            if next.range.end <= span.range.start {
                all.push(next);
                continue;
            }
            span.argument = span.argument.or(next.argument);
            // A declared directive is never cut, whereas a guess that runs into or out of a span was too long.
            if text[next.range.clone()].starts_with(format.reserved()) {
                span.range = span.range.start.min(next.range.start)..span.range.end.max(next.range.end);
            } else if next.range.start < span.range.start {
                all.push(Placeholder { range: next.range.start..span.range.start, ..next });
            }
        }
        all.push(span);
    }
    all.extend(placeholders);
    all
}

/// The spans of syntax alone, in order. None starts inside one of the text's `placeholders`, unless that is a name.
pub(super) fn syntax(text: &str, placeholders: &[Placeholder]) -> Vec<Placeholder> {
    if dates::literals(text).is_some_and(|literals| literals.is_empty()) {
        return vec![Placeholder::new(text.len() - text.trim_start().len()..text.trim_end().len(), Kind::Name)];
    }
    let mut scanner = Scanner { text, placeholders, elements: Elements::of(text), found: Vec::new() };
    scanner.scan(0..text.len(), 0);
    scanner.found.sort_by_key(|span| span.range.start);
    scanner.found
}

struct Scanner<'a> {
    text: &'a str,
    /// The placeholders that the scan has not passed yet.
    placeholders: &'a [Placeholder],
    elements: Elements<'a>,
    found: Vec<Placeholder>,
}

impl Scanner<'_> {
    fn scan(&mut self, within: Range<usize>, depth: usize) {
        let text = &self.text[..within.end];
        let mut delimiters = Delimiters::default();
        let mut at = within.start;
        // What starts here follows a span, and so is no part of a word.
        let mut last_end = at;
        while let Some(character) = text[at..].chars().next() {
            while self.placeholders.first().is_some_and(|first| first.range.end <= at) {
                self.placeholders = &self.placeholders[1..];
            }
            let placeholder = self.placeholders.first().filter(|first| last_end <= first.range.start);
            let placeholder = placeholder.filter(|first| first.range.start <= at);
            let is_inside = placeholder.is_some_and(|one| one.range.start < at);
            let found = if is_inside { None } else { self.at(text, at, &text[last_end..at]) };
            match found {
                Some(Inline::Whole(len, kind)) => {
                    self.found.push(Placeholder::new(at..at + len, kind));
                    at += len;
                    last_end = at;
                }
                Some(Inline::Pair { inside, len }) if depth < DEEPEST => {
                    self.found.push(Placeholder::new(at..at + inside.start, Kind::OpeningTag));
                    self.scan(at + inside.start..at + inside.end, depth + 1);
                    self.found.push(Placeholder::new(at + inside.end..at + len, Kind::ClosingTag));
                    at += len;
                    last_end = at;
                }
                _ if "*_~".contains(character) && placeholder.is_none_or(|one| one.kind == Kind::Name) => {
                    at += delimiters.read(&text[last_end..], at - last_end, last_end, &mut self.found);
                }
                _ => at += character.len_utf8(),
            }
        }
    }

    /// What starts at `at`. `before` is the text since the last span.
    fn at(&self, text: &str, at: usize, before: &str) -> Option<Inline> {
        let rest = &text[at..];
        let in_word = before.ends_with(extends_word);
        let name = |len| Inline::Whole(len, Kind::Name);
        match rest.as_bytes()[0] {
            0x1b | b'\\' => {
                escape_codes::codes(rest).map(|(len, kind)| Inline::Whole(len, kind)).or_else(|| inline::escape(rest))
            }
            b'<' => {
                let element = self.elements.end(at).filter(|&end| end <= text.len());
                element.map(|end| name(end - at)).or_else(|| inline::autolink(rest))
            }
            b'`' => inline::quoted(before, rest),
            b'%' => dates::strftime(rest).map(name),
            b'(' => filters::list(rest).map(name),
            b'[' | b'!' => inline::bracketed(before, rest),
            b'-' if before.ends_with(' ') && rest.starts_with("--> ") => Some(Inline::Whole(3, Kind::Symbol)),
            _ if in_word => None,
            b':' => inline::role(rest).or_else(|| inline::shortcode(before, rest)),
            b'|' => inline::substitution(before, rest),
            b'*' if !before.ends_with('*') => filters::glob(before, rest).map(name),
            b'_' => inline::dunder(rest),
            byte if byte.is_ascii_alphabetic() => dates::fields(rest).map(name),
            _ => None,
        }
    }
}

/// Answers, for offsets in rising order, whether a cut there would fall inside a protected span of any format.
pub(super) struct Unbreakable {
    spans: Vec<Placeholder>,
    next: usize,
}

impl Unbreakable {
    pub fn of(text: &str) -> Self {
        let mut spans = protected_spans(text, Format::default());
        if text.contains('%') {
            spans.extend(placeholders(text, Format::PERMISSIVE));
        }
        if text.contains('{') {
            // Only a numbered field, `{0, number}`, since other braces may hold a whole synopsis.
            let fields = placeholders(text, Format { fields: Fields::Java, ..Format::default() });
            let is_numbered =
                |span: &Placeholder| matches!(text.as_bytes()[span.range.clone()], [b'{', b'0'..=b'9', ..]);
            spans.extend(fields.into_iter().filter(is_numbered));
        }
        spans.sort_by_key(|span| span.range.start);
        Self { spans, next: 0 }
    }

    pub fn forbids(&mut self, at: usize) -> bool {
        while self.spans.get(self.next).is_some_and(|span| span.range.end <= at) {
            self.next += 1;
        }
        self.spans.get(self.next).is_some_and(|span| span.range.start < at)
    }
}
