//! Finds what site generators add to Markdown inside a line: attribute lists, MDX's expressions, roles, emoji and the
//! like.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::filters::page::masks::{FILLER, Kind, Mask, holding};
use crate::filters::page::pattern;

static EXTENSION: LazyLock<Regex> = LazyLock::new(|| {
    let alternatives = [
        r"(?<emoji>:(?:\+1|[0-9]*[a-z][a-z0-9_-]*):)",
        r"(?<highlight>==[^= \n](?:[^=\n]*[^= \n])?==|\^\^[^^ \n](?:[^^\n]*[^^ \n])?\^\^)",
        // Wiki links and `[[toc]]`, and Pandoc's citations.
        r"(?<bracketed>!?\[\[[^\[\]\n]+\]\]|\[-?@[^\[\]\n]+\])",
        // A directive inside a line, as in `:kbd[Enter]`.
        r"(?<directive>:[a-z][a-z0-9-]*\[[^\[\]\n]*\])",
        // Docusaurus' spelling of a heading's id in strict MDX.
        r"(?<id>\\\{#[A-Za-z0-9_-]+\\?\})",
        r"(?<subscript>~[A-Za-z0-9+-]{1,12}~)",
        // Keys, as in `++ctrl+c++`.
        r"\+\+[a-z0-9-]+(?:\+[a-z0-9-]+)*\+\+",
        // LaTeX's formulas, in a line and on lines of their own.
        r"\\\((?<formula>(?:[^\n\\]|\\[^(\n])+?)\\\)",
        r"(?m:^[ \t]*\\\[\r?\n(?:[^\r\n\\]*(?:\\[^\[\r\n][^\r\n\\]*)*\r?\n)+?[ \t]*\\\])",
    ];
    pattern(&alternatives.join("|"))
});

/// The masks of all that is in single braces, outside `code`. In MDX an expression may run over lines.
pub(super) fn braces(text: &str, code: &[Range<usize>], is_mdx: bool) -> Vec<Mask> {
    let mut masks: Vec<Mask> = Vec::new();
    let mut open = Vec::new();
    let mut line_start = 0;
    for (at, mark) in text.match_indices(['{', '}', '\n']) {
        if mark == "\n" {
            line_start = at;
        } else if text[..at].ends_with('\\') || holding(code, at).is_some() {
            continue;
        } else if mark == "{" {
            open.push(at);
        } else if let Some(start) = open.pop() {
            let is_jsx = is_mdx || text[..start].ends_with('=') || text[start..].starts_with("{/*");
            if start >= line_start || is_jsx {
                masks.truncate(masks.partition_point(|mask| mask.span.start < start));
                masks.push(Mask::new(start..at + 1, kind_of_braces(text, start..at + 1, is_mdx)));
            }
        }
    }
    masks
}

fn kind_of_braces(text: &str, span: Range<usize>, is_mdx: bool) -> Kind {
    let written = &text[span.start + 1..span.end - 1];
    let inside = written.trim_ascii_start();
    let after_name = inside.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '-');
    // MkDocs' lists may have an attribute with no value, as in `{ data-search-exclude }`.
    let is_bare_name = !is_mdx && written.starts_with(' ') && text[span.end..].starts_with(['\r', '\n']);
    let is_list = inside.starts_with([':', '#', '.', '-']) || after_name.starts_with('=') || is_bare_name;
    let follows_link = text[..span.start].ends_with([')', ']']);
    if is_list || inside.starts_with("/*") || follows_link { Kind::Attributes } else { Kind::Value }
}

/// The masks of the other extensions, outside `code`.
pub(super) fn extensions(text: &str, code: &[Range<usize>]) -> Vec<Mask> {
    let mut masks = Vec::new();
    for found in EXTENSION.captures_iter(text) {
        let span = found.get_match().range();
        let before = &text[..span.start];
        let after = &text[span.end..];
        let is = |group| found.name(group).is_some();
        let is_in_word = before.ends_with(char::is_alphanumeric) || after.starts_with(char::is_alphanumeric);
        let is_link = before.ends_with([']', '\\']) || after.starts_with(['(', '[', ':']);
        let is_in_code = holding(code, span.start).is_some() || holding(code, span.end - 1).is_some();
        // Plain brackets are escaped as those of a formula are, but have words in them and no operator.
        let is_aside = found.name("formula").is_some_and(|inside| {
            inside.as_str().contains(' ') && !inside.as_str().contains(['\\', '^', '_', '=', '+', '<', '>', FILLER])
        });
        if is_in_code || is_aside || is_in_word != is("subscript") || (is("bracketed") || is("directive")) && is_link {
            continue;
        }
        if is("highlight") {
            masks.push(Mask::new(span.start..span.start + 2, Kind::Opens));
            masks.push(Mask::new(span.end - 2..span.end, Kind::Closes));
            continue;
        }
        let kind = match () {
            () if is("emoji") => Kind::Aside,
            () if is("id") => Kind::Attributes,
            () => Kind::Value,
        };
        masks.push(Mask::new(span.end - text[span.clone()].trim_ascii_start().len()..span.end, kind));
    }
    masks
}
