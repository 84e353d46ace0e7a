//! How each format writes text, so that a draft is never read as markup.

use std::borrow::Cow;

use pulldown_cmark::{Event, Options, Parser, Tag};

use super::java;
use crate::xml;

/// The extensions of CommonMark that pages are read with.
pub(crate) const MARKDOWN_OPTIONS: Options = Options::ENABLE_TABLES
    .union(Options::ENABLE_FOOTNOTES)
    .union(Options::ENABLE_STRIKETHROUGH)
    .union(Options::ENABLE_TASKLISTS)
    .union(Options::ENABLE_MATH);

/// What is written on each side of a stretch of text, within its passage.
#[derive(Clone, Copy, Default)]
pub(crate) struct Neighbours<'a> {
    pub before: &'a str,
    pub after: &'a str,
}

/// The rules by which a draft is escaped.
#[derive(Clone, Copy, Default)]
pub(crate) enum Syntax {
    #[default]
    Xml,
    Android,
    AndroidCdata,
    Json,
    /// A value in a Java properties file.
    Java(java::Style),
    Html,
    /// An HTML attribute's value, between these quotation marks.
    Attribute(char),
    Markdown,
    /// The title of a Markdown link, between these quotation marks.
    LinkTitle(char),
    /// The argument of a shortcode, between these quotation marks.
    Argument(char),
    /// A whole YAML value, which is quoted only if it must be.
    Yaml,
    /// A line that has no escapes, as in YAML's blocks.
    Line,
    /// A filter's own function, which is given each stretch of a draft between its inline codes.
    Custom(fn(&str) -> String),
}

/// What braces mean in a message.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Braces {
    #[default]
    Text,
    /// Braces hold fields, in a dialect in which an apostrophe may or may not quote.
    Fields,
    /// Braces hold fields, and an apostrophe is either text or left to the [`Syntax`].
    FieldsOnly,
    /// Braces are those of ICU's MessageFormat, in which an apostrophe quotes.
    Icu,
}

impl Syntax {
    /// `text` as the format writes it when nothing stands beside it.
    pub fn escaped_alone(self, text: &str) -> String {
        self.escaped(text, Neighbours::default())
    }

    /// A stretch of a draft as the format writes it between its `neighbours`.
    pub fn escaped(self, text: &str, neighbours: Neighbours) -> String {
        let Neighbours { before, after } = neighbours;
        let on_one_line = || text.replace(['\n', '\r'], " ");
        match self {
            Self::Custom(escaped) => escaped(text),
            Self::Xml => xml::escaped(text),
            Self::Android => xml::escaped(&android(text, before, after)),
            Self::AndroidCdata => android(text, before, after).replace("]]>", "]]\\u003E"),
            Self::Json => {
                let quoted = serde_json::Value::from(text).to_string();
                quoted[1..quoted.len() - 1].to_owned()
            }
            Self::Java(style) => style.escaped(text, before.is_empty()),
            Self::Html => without_template_tags(&xml::escaped(&on_one_line()).replace('\u{a0}', "&nbsp;"), after),
            Self::Attribute(quote) => {
                Self::Html.escaped(text, neighbours).replace(quote, if quote == '"' { "&quot;" } else { "&#39;" })
            }
            Self::Markdown => markdown(&on_one_line(), before, after),
            Self::LinkTitle(quote) => {
                Self::Attribute(quote).escaped(text, neighbours).replace('\\', "&#92;").replace('|', "&#124;")
            }
            Self::Argument(quote) => argument(&on_one_line(), quote),
            Self::Yaml if is_plain_yaml(text) => text.to_owned(),
            Self::Yaml => format!("\"{}\"", Self::Json.escaped(text, neighbours)),
            Self::Line => on_one_line().trim_ascii_start().to_owned(),
        }
    }
}

impl Braces {
    /// A stretch of a draft with its apostrophes made harmless. In ICU, `l'{name}` has no field: the apostrophe quotes
    /// the brace.
    pub fn escaped<'a>(self, text: &'a str, after: &str, source: &str) -> Cow<'a, str> {
        if matches!(self, Self::Text | Self::FieldsOnly) || !text.contains('\'') {
            return text.into();
        }
        let mut result = String::new();
        let has_own = source.contains("'{");
        for (at, character) in text.char_indices() {
            let rest = Some(&text[at + character.len_utf8()..]).filter(|rest| !rest.is_empty()).unwrap_or(after);
            let is_field = rest.starts_with('{') && !rest.starts_with("{{");
            match (self, character) {
                (Self::Icu, '\'') if rest.is_empty() || rest.starts_with(['{', '}', '#', '|', '<', '\'']) => {
                    result += "''"
                }
                // A curly one means the same in every dialect.
                (Self::Fields, '\'') if is_field && !has_own || at + 1 == text.len() && after == "#" => {
                    result.push('’')
                }
                _ => result.push(character),
            }
        }
        result.into()
    }
}

/// Escapes a text for Android, which drops quotation marks, trims and joins spaces, and takes a first `@` or `?` for a
/// reference.
fn android(text: &str, before: &str, after: &str) -> String {
    let mut result = String::new();
    for (at, character) in text.char_indices() {
        let is_first = at == 0 && before.is_empty();
        let is_last = at + 1 == text.len() && after.is_empty();
        match character {
            '\\' | '\'' | '"' => result.extend(['\\', character]),
            '@' | '?' if is_first => result.extend(['\\', character]),
            '\n' => result += "\\n",
            '\t' => result += "\\t",
            ' ' if !is_first && !is_last && !result.ends_with(' ') => result.push(' '),
            _ if character.is_whitespace() || !xml::is_allowed(character) => {
                result += &format!("\\u{:04X}", u32::from(character))
            }
            _ => result.push(character),
        }
    }
    result
}

/// Template languages have no escapes in common, so what would end the argument becomes a character that looks like it.
fn argument(text: &str, quote: char) -> String {
    let harmless = |(at, character): (usize, char)| match character {
        '"' if quote == '"' && (at == 0 || text[..at].ends_with([' ', '('])) => '“',
        '"' if quote == '"' => '”',
        '\'' if quote == '\'' => '’',
        '{' => '(',
        '}' => ')',
        '\\' => '/',
        _ => character,
    };
    text.char_indices().map(harmless).collect()
}

/// Whether YAML 1.1 and 1.2 both read `text` as that string when it has no quotation marks.
fn is_plain_yaml(text: &str) -> bool {
    let is_keyword = "y n yes no on off true false null".split(' ').any(|word| word.eq_ignore_ascii_case(text));
    text.starts_with(char::is_alphabetic)
        && !is_keyword
        && !text.ends_with([':', ' '])
        && !text.contains(": ")
        && !text.contains(" #")
        && !text.contains(|c: char| c.is_control() || ['\u{2028}', '\u{2029}'].contains(&c))
}

/// HTML with a character reference for each brace that would begin a template's tag.
fn without_template_tags(text: &str, after: &str) -> String {
    let mut text = text.replace("{{", "&#123;&#123;").replace("{%", "&#123;%");
    if text.contains("#}") {
        text = text.replace("{#", "&#123;#");
    }
    match text.strip_suffix('{') {
        Some(rest) if after.starts_with('{') => format!("{rest}&#123;"),
        _ => text,
    }
}

/// Escapes a text for Markdown, and no more than it must, since people read the source too.
fn markdown(text: &str, before: &str, after: &str) -> String {
    let starts_line = before.is_empty() || before.ends_with(['\n', '\r']);
    let text = if starts_line { text.trim_ascii_start() } else { text };
    let text = if after.is_empty() { text.trim_ascii_end() } else { text };
    let number = text.len() - text.trim_start_matches(|c: char| c.is_ascii_digit()).len();
    let mut result = String::new();
    let dollars = text.matches('$').count();
    let mut is_address = false;
    for (at, character) in text.char_indices() {
        let done = &text[..at];
        let rest = &text[at + character.len_utf8()..];
        // GitHub links a bare address as it is spelled, backslashes and all.
        is_address = !character.is_whitespace() && (is_address || done.ends_with("://"));
        let is_markup = match character {
            '\\' | '`' | '*' | '[' | ']' | '<' | '|' | '{' => true,
            '!' | '?' | ':' | '/' if starts_line && at == 0 && rest.bytes().take(2).eq([character as u8; 2]) => true,
            ':' if starts_line && at == 0 && rest.starts_with(' ') => true,
            '~' => !is_address,
            '_' => !(done.ends_with(char::is_alphanumeric) && rest.starts_with(char::is_alphanumeric)),
            '&' => rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '#').starts_with(';'),
            '$' => dollars > 1 || before.ends_with('$') || after.contains('$'),
            '!' => rest.is_empty() && after.starts_with('['),
            '(' | ':' if at == 0 && before.ends_with(']') => true,
            '%' | '#' if done.ends_with('{') => true,
            '#' if after.is_empty() && rest.is_empty() => !done.ends_with(char::is_alphanumeric),
            '#' | '>' | '-' | '+' | '=' => starts_line && at == 0,
            '.' | ')' => starts_line && at == number && at > 0 && !rest.starts_with(|next| next != ' '),
            _ => false,
        };
        match character {
            _ if !is_markup => result.push(character),
            '<' => result += "&lt;",
            '&' => result += "&amp;",
            // Python-Markdown would show a backslash before these, and Liquid pays it no heed.
            '~' | '$' | '=' | ':' | '?' | '/' | '%' => result += &format!("&#{};", u32::from(character)),
            _ => result.extend(['\\', character]),
        }
    }
    result
}

/// How many stretches of emphasis a reader would see in one paragraph, whether they are written as marks or as tags.
pub(super) fn emphases(text: &str) -> usize {
    let is_emphasis = |event: &Event| match event {
        Event::Start(tag) => matches!(tag, Tag::Emphasis | Tag::Strong | Tag::Strikethrough),
        Event::InlineHtml(tag) => matches!(&**tag, "<em>" | "<strong>" | "<del>"),
        _ => false,
    };
    // The word keeps a tag at the start from beginning a block of HTML.
    Parser::new_ext(&format!("a {text}"), MARKDOWN_OPTIONS).filter(is_emphasis).count()
}
