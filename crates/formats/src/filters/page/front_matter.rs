//! The metadata at the top of a page, in YAML, TOML or JSON. Its title and description are translated, and its language
//! set.

use std::ops::Range;

use lichen_core::{Language, LanguagePair, Result};
use saphyr_parser::{Event, Parser, ScalarStyle};
use toml::de::DeTable;

use super::masks::{Kind, lines};
use super::{collapsed, templates};
use crate::codes::{Code, Part, with_codes};
use crate::document::{PassageInfo, Plan, Syntax};
use crate::languages;

const TEXT_KEYS: [&str; 7] = ["title", "linkTitle", "sidebar_label", "subtitle", "description", "excerpt", "summary"];
const LANGUAGE_KEYS: [&str; 3] = ["lang", "language", "locale"];

/// Where a page's front matter is, and the strings in it.
#[derive(Clone, Default)]
pub(crate) struct FrontMatter {
    /// The first line, which tells the syntax. It is empty if the page has no front matter that parses.
    pub opening: String,
    pub first_line_end: usize,
    /// Where the front matter ends, which is 0 if the page has none.
    pub end: usize,
    /// The strings under top-level keys, in the page's order.
    pub fields: Vec<Field>,
}

/// A string's key, and the place of the two together.
#[derive(Clone)]
pub(crate) struct Field {
    pub key: String,
    pub range: Range<usize>,
}

/// A string under a top-level key.
struct Entry {
    key: String,
    key_start: usize,
    value: String,
    /// Where the value is written, with its quotation marks.
    span: Range<usize>,
    style: Style,
}

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Quoted,
    /// YAML's string without quotation marks.
    Plain,
    /// YAML's indented lines, under `|` or `>`.
    Block,
}

/// Plans the edits to the front matter.
pub(crate) fn read(plan: &mut Plan) -> Result<FrontMatter> {
    let text = plan.text;
    let mut lines = lines(text, 0..text.len()).skip_while(|(_, line)| line.trim_ascii().is_empty());
    let Some((first, opening)) = lines.next() else { return Ok(FrontMatter::default()) };
    let opening = opening.trim_ascii_end();
    let closings: &[&str] = match opening {
        "---" => &["---", "..."],
        "+++" => &["+++"],
        "{" => &["}"],
        _ => return Ok(FrontMatter::default()),
    };
    let Some((last, _)) = lines.find(|(_, line)| closings.contains(&line.trim_ascii_end())) else {
        return Ok(FrontMatter::default());
    };
    let inside = first.end..last.start;
    let entries = match opening {
        "+++" => toml_entries(text, inside.clone()),
        "---" => yaml_entries(text, inside.clone()),
        _ => yaml_entries(text, first.start..last.end),
    };
    let Some(entries) = entries else {
        // Two rules with prose between them are no front matter.
        let first_word = text[inside].split_ascii_whitespace().next().unwrap_or("");
        if opening == "{" || opening == "---" && !first_word.contains(':') {
            return Ok(FrontMatter::default());
        }
        plan.kept.add(1, "block of front matter that does not parse");
        return Ok(FrontMatter { end: last.end, ..FrontMatter::default() });
    };
    let field = |entry: &Entry| Field {
        key: entry.key.clone(),
        range: entry.key_start..text[..entry.span.end].trim_ascii_end().len(),
    };
    let mut fields = Vec::from_iter(entries.iter().map(field));
    fields.sort_by_key(|field| field.range.start);
    for entry in entries {
        if TEXT_KEYS.iter().any(|key| key.eq_ignore_ascii_case(&entry.key)) {
            translate(plan, entry)?;
        } else if LANGUAGE_KEYS.iter().any(|key| key.eq_ignore_ascii_case(&entry.key)) {
            set_language(plan, entry);
        }
    }
    Ok(FrontMatter { opening: opening.to_owned(), first_line_end: first.end, end: last.end, fields })
}

fn translate(plan: &mut Plan, entry: Entry) -> Result<()> {
    if entry.style == Style::Block {
        for paragraph in paragraphs(plan.text, entry.span) {
            let words = collapsed(&plan.text[paragraph.clone()]);
            let draft = passage(plan, &words, paragraph.start, Syntax::Line)?;
            plan.translate(paragraph, vec![draft]);
        }
    } else if entry.style == Style::Plain && !entry.value.contains('{') {
        if !["true", "false", "null"].iter().any(|word| word.eq_ignore_ascii_case(&entry.value)) {
            let draft = passage(plan, &entry.value, entry.span.start, Syntax::Yaml)?;
            plan.translate(entry.span, vec![draft]);
        }
    } else {
        // JSON's escapes are YAML's and TOML's too.
        let draft = passage(plan, &entry.value, entry.span.start, Syntax::Json)?;
        plan.translate(entry.span, vec![Part::Written("\"".into()), draft, Part::Written("\"".into())]);
    }
    Ok(())
}

/// The passage of a value, with a code for each template tag in it.
fn passage(plan: &mut Plan, value: &str, at: usize, syntax: Syntax) -> Result<Part> {
    let codes = templates::find(value, &[]).into_iter().map(|mask| {
        let written = vec![Part::Written(syntax.escaped_alone(&value[mask.span.clone()]))];
        (mask.span, Code { written, is_fixed: mask.kind != Kind::Value, ..Code::default() })
    });
    plan.passage(with_codes(value, codes), PassageInfo { at, syntax, ..PassageInfo::default() })
}

/// The paragraphs and list items of a block of lines, without the white space around them.
fn paragraphs(text: &str, block: Range<usize>) -> Vec<Range<usize>> {
    let mut paragraphs: Vec<Range<usize>> = Vec::new();
    let mut continues = false;
    // The first line has the block's `|` or `>`.
    for (span, line) in lines(text, block).skip(1) {
        let words = line.trim_ascii_start();
        let item = words.strip_prefix("- ").or(words.strip_prefix("* "));
        let end = span.start + line.trim_ascii_end().len();
        match paragraphs.last_mut() {
            _ if words.is_empty() || item.is_some_and(|item| item.trim_ascii().is_empty()) => {}
            Some(last) if continues && item.is_none() => last.end = end,
            _ => paragraphs.push(span.end - item.unwrap_or(words).len()..end),
        }
        continues = !words.is_empty();
    }
    paragraphs
}

/// Puts the target language into an entry that names the source language. Any other stays, since `language: python` is
/// about something else.
fn set_language(plan: &mut Plan, entry: Entry) {
    let Some(LanguagePair { from, to }) = plan.languages else { return };
    let names =
        |language: &Language| entry.value.parse().is_ok_and(|found| languages::nearness(&found, language).is_some());
    if !names(from) || entry.style == Style::Block {
        return;
    }
    let tag = to.tag().replace('-', if entry.value.contains('_') { "_" } else { "-" });
    let written = match entry.style {
        Style::Plain => Syntax::Yaml.escaped_alone(&tag),
        _ if plan.text[entry.span.clone()].starts_with('\'') => format!("'{tag}'"),
        _ => format!("\"{tag}\""),
    };
    plan.replace(entry.span, vec![Part::Written(written)]);
}

/// The top-level strings of the TOML at `range`. `None` if it is not TOML.
fn toml_entries(text: &str, range: Range<usize>) -> Option<Vec<Entry>> {
    let table = DeTable::parse(&text[range.clone()]).ok()?;
    let strings = table.get_ref().iter().filter_map(|(key, value)| {
        Some(Entry {
            key: key.get_ref().to_string(),
            key_start: range.start + key.span().start,
            value: value.get_ref().as_str()?.to_owned(),
            span: range.start + value.span().start..range.start + value.span().end,
            style: Style::Quoted,
        })
    });
    Some(strings.collect())
}

/// The top-level strings of the YAML at `range`. `None` if it is not a mapping, and is not empty either.
fn yaml_entries(text: &str, range: Range<usize>) -> Option<Vec<Entry>> {
    let yaml = &text[range.clone()];
    // The parser counts characters.
    let offsets: Vec<usize> = yaml.char_indices().map(|(at, _)| range.start + at).collect();
    let offset = |index: usize| offsets.get(index).copied().unwrap_or(range.end);
    let is_flow = yaml.trim_ascii_start().starts_with('{');
    let mut entries = Vec::new();
    let mut depth = 0;
    let mut key: Option<String> = None;
    let mut key_start = 0;
    for event in Parser::new_from_str(yaml) {
        let (event, span) = event.ok()?;
        let span = offset(span.start.index())..offset(span.end.index());
        let is_node =
            matches!(event, Event::Scalar(..) | Event::Alias(_) | Event::MappingStart(..) | Event::SequenceStart(..));
        if is_node && depth == 0 && !matches!(event, Event::MappingStart(..)) {
            return None;
        }
        if is_node && depth == 1 {
            if key.is_none() {
                key_start = span.start;
            }
            match (key.take(), &event) {
                (None, Event::Scalar(name, ..)) => key = Some(name.to_string()),
                (None, _) => key = Some(String::new()),
                (Some(key), Event::Scalar(value, style, ..)) if !value.trim().is_empty() => {
                    let (style, span) = match style {
                        ScalarStyle::Plain if !is_flow => (Style::Plain, span),
                        ScalarStyle::Plain => (Style::Quoted, span),
                        ScalarStyle::Literal | ScalarStyle::Folded => (Style::Block, span),
                        _ => (Style::Quoted, span.start..span.start + quoted_length(&text[span])?),
                    };
                    entries.push(Entry { key, key_start, value: value.to_string(), span, style });
                }
                (Some(_), _) => {}
            }
        }
        match event {
            Event::MappingStart(..) | Event::SequenceStart(..) => depth += 1,
            Event::MappingEnd | Event::SequenceEnd => depth -= 1,
            _ => {}
        }
    }
    Some(entries)
}

/// The length of the quoted YAML string that `written` begins with. The parser's span may take in a comment after it.
fn quoted_length(written: &str) -> Option<usize> {
    let bytes = written.as_bytes();
    let quote = *bytes.first()?;
    let mut at = 1;
    loop {
        match (quote, bytes.get(at..)?) {
            (b'"', [b'\\', ..]) | (b'\'', [b'\'', b'\'', ..]) => at += 2,
            (_, [next, ..]) if *next == quote => return Some(at + 1),
            _ => at += 1,
        }
    }
}
