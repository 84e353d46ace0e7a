//! Finds a message's directives, tags and names.

use super::chars::{extends_word, is_control, is_identifier_byte, run};
use super::format::{Fields, Format};
use super::markup::{self, Tags};
use super::span::{Kind, Placeholder};
use super::{fields, names, printf};

/// The placeholders of `text`, in order and without overlap.
pub fn placeholders(text: &str, format: Format) -> Vec<Placeholder> {
    let mut scanner = Scanner { text, format, tags: Tags::of(text), consumed: 0, last_end: None };
    let mut found = Vec::new();
    let mut at = 0;
    while at < text.len() {
        if let Some(placeholder) = scanner.at(at) {
            at = placeholder.range.end;
            scanner.last_end = Some((at, placeholder.kind));
            found.push(placeholder);
        } else if format.doubles_apostrophes() && text.as_bytes()[at..].starts_with(b"''") {
            at += 2;
        } else {
            at += run(&text.as_bytes()[at..], is_identifier_byte).max(1);
        }
    }
    found
}

struct Scanner<'a> {
    text: &'a str,
    format: Format,
    tags: Tags<'a>,
    /// How many arguments the directives so far took in order.
    consumed: usize,
    last_end: Option<(usize, Kind)>,
}

impl Scanner<'_> {
    fn at(&mut self, at: usize) -> Option<Placeholder> {
        let text = self.text;
        let byte = self.text.as_bytes()[at];
        if !byte.is_ascii_graphic() {
            return None;
        }
        let (before, rest) = text.split_at(at);
        let adjoins = self.last_end.filter(|&(end, _)| end == at).map(|(_, kind)| kind);
        let in_word = adjoins.is_none() && before.ends_with(extends_word);
        let mut argument = None;
        let mut consumed = self.consumed;
        let (len, kind) = match byte {
            b'%' => {
                let directive = printf::directive(rest.as_bytes(), self.format.percent)
                    .or_else(|| printf::unreadable(rest.as_bytes(), self.format.percent))?;
                // "100%ig" and "5%off" are words.
                let is_percentage = in_word
                    && before.ends_with(|c: char| c.is_ascii_digit())
                    && (directive.kind == Kind::Symbol || rest[directive.len..].starts_with(extends_word));
                if is_percentage && !self.format.percent.is_declared() && !rest.starts_with("%%") {
                    return None;
                }
                argument = directive.argument(&mut consumed);
                (directive.len, directive.kind)
            }
            b'<' => {
                let (len, kind) = self.tags.at(at)?;
                for (_, directive) in printf::directives(&rest[..len], self.format.percent) {
                    argument = argument.or(directive.argument(&mut consumed));
                }
                (len, kind)
            }
            b'$' if in_word && self.format.fields != Fields::Shell && !rest.starts_with("${") => return None,
            b'~' if self.format.is_plain() && !in_word && fields::is_lone_tilde(rest) => (2, Kind::Text),
            b'~' if self.format.fields != Fields::Lisp => (names::name(text, at, self.format)?, Kind::Name),
            b'{' | b'}' | b'$' | b'~' | b'\'' => {
                let (len, kind) = fields::field(rest, self.format.fields)?;
                // A guessed field must not hide a declared directive.
                let is_guess =
                    !matches!(self.format.fields, Fields::Braces | Fields::Java) && self.format.percent.is_declared();
                (!(is_guess && rest[..len].contains('%'))).then_some((len, kind))?
            }
            b':' => {
                let follows_field = self.last_end.is_some_and(|(end, kind)| {
                    kind == Kind::OpeningTag && end == at
                        || matches!(kind, Kind::Text | Kind::Number) && matches!(&text[end..at], "-" | "–" | ":" | ",")
                });
                (follows_field || fields::may_precede_colon_field(before)).then(|| fields::colon_field(rest))??
            }
            b'&' => (markup::entity(rest)?, Kind::Symbol),
            // In Java's syntax the apostrophe after a backslash still quotes.
            b'\\' if self.format.fields == Fields::Java && rest.starts_with("\\'") => return None,
            b'\\' => markup::escape(text, at)?,
            b'-' if adjoins == Some(Kind::OpeningTag) => (names::option(rest, 0)?, Kind::Option),
            b'-' => (names::option(text, at)?, Kind::Option),
            _ if in_word || !(is_identifier_byte(byte) || byte == b'/' || byte == b'.') => return None,
            _ => (names::name(text, at, self.format)?, Kind::Name),
        };
        // The layout cuts at every control character.
        if rest[..len].contains(is_control) {
            return None;
        }
        self.consumed = consumed;
        Some(Placeholder { range: at..at + len, kind, argument })
    }
}
