//! Finds the tags of template languages: Liquid, Jinja and their kin, Go's templates, and Hugo's shortcodes.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::masks::{Kind, Mask, holding, own_line};
use super::{arguments, pattern};

/// Blocks whose bodies are not prose. So is any block with `code` or `highlight` in its name.
const VERBATIM: &str = "chart comment goat javascript katex math mermaid plantuml schema style stylesheet";
/// Words that steer a template and write nothing. Each of the other blocks is known by its end tag.
const KEYWORDS: &str = "assign block break continue define elif else elseif elsif empty end extends for if load plural \
    pluralize range set when with";
/// How many tags of a captured text are looked past for words.
const NEARBY_TAGS: usize = 50;

static END_TAG: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)\{%[-+]?\s*end(\w+)[\w\s]*[-+]?%\}|\{\{[<%]\s*/\s*([\w./-]+)\s*[>%]\}\}"));

/// Whether a mask is a variable and no more, such as `{{ user.name }}` or `{count}`.
pub(crate) fn is_variable(written: &str) -> bool {
    let name = written.trim_start_matches('{').trim_end_matches('}').trim_matches(' ');
    written.starts_with('{')
        && name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '.')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c))
}

/// The masks of the template tags in `text`. Tags inside `code` are passed over, since code is kept anyway, and a `{{`
/// that it only shows would swallow what follows.
pub(crate) fn find(text: &str, code: &[Range<usize>]) -> Vec<Mask> {
    let mut scanner = Scanner::new(text);
    let mut masks: Vec<Mask> = Vec::new();
    // The last block that began, if no other statement has come since: its place among the masks, and where it ends.
    let mut open: Option<(usize, usize)> = None;
    let mut tab_pane = None;
    let mut at = 0;
    while let Some(start) = text[at..].find('{').map(|found| at + found) {
        if let Some(range) = holding(code, start) {
            at = range.end;
            continue;
        }
        let Some(tag) = scanner.tag(start) else {
            at = start + 1;
            continue;
        };
        let mut mask = Mask::new(start..tag.end, tag.kind);
        if tag.has_arguments {
            mask.texts = arguments::find(text, start..tag.end);
        }
        match tag.name {
            "tabpane" => tab_pane = Some(&text[start..tag.end]),
            "/tabpane" => tab_pane = None,
            _ => {}
        }
        match tag.end_tag {
            Some(end_tag)
                if is_verbatim(tag.name, &text[mask.span.clone()], &text[tag.end..end_tag.start], tab_pane) =>
            {
                // Half of a code block must not be hidden without the other half.
                mask.span.end = holding(code, end_tag.end - 1).map_or(end_tag.end, |range| range.end);
                mask.span.end = start + text[start..mask.span.end].trim_ascii_end().len();
                mask = Mask::new(mask.span, Kind::Value);
            }
            Some(end_tag) => {
                let is_inline = scanner.next("\n", start).is_none_or(|line_end| line_end >= end_tag.end);
                open = is_inline.then_some((masks.len(), end_tag.end));
            }
            None if mask.kind == Kind::Boundary => {
                if let Some((opening, _)) = open.take().filter(|&(_, end)| end == tag.end) {
                    masks[opening].kind = Kind::Opens;
                    mask.kind = Kind::Closes;
                }
            }
            None if mask.kind == Kind::Value => {
                mask.span = with_surroundings(text, masks.last().map_or(0, |last| last.span.end), mask.span);
            }
            None => {}
        }
        at = mask.span.end;
        masks.push(mask);
    }
    masks
}

/// Makes boundaries of the masks that have lines to themselves, and returns those lines. A lone variable is left in its
/// sentence, since wrapping may have put it there, and an address is left in its link's definition.
pub(crate) fn set_apart(text: &str, masks: &mut [Mask]) -> Vec<Range<usize>> {
    let mut lines = Vec::new();
    let are_neighbours = |a: &Mask, b: &Mask| text[a.span.end..b.span.start].bytes().all(|byte| byte == b' ');
    for run in masks.chunk_by_mut(are_neighbours) {
        let span = run[0].span.start..run[run.len() - 1].span.end;
        let is_word = run.len() == 1 && run[0].kind == Kind::Value && is_variable(&text[span.clone()]);
        let is_address = text[..span.start].trim_ascii_end().ends_with("]:");
        if let Some(start) = own_line(text, &span).filter(|_| !is_word && !is_address) {
            run.iter_mut().for_each(|mask| mask.kind = Kind::Boundary);
            lines.push(start..span.end);
        }
    }
    lines
}

/// Whether the body of a block is something other than prose. `tab_pane` is the start tag of Docsy's `tabpane`,
/// if the block is in one.
fn is_verbatim(name: &str, start_tag: &str, body: &str, tab_pane: Option<&str>) -> bool {
    match name {
        // On one line it shows a template's syntax, but a longer one may be the whole page.
        "raw" | "verbatim" => !body.contains('\n'),
        // What is captured may be an address or a name.
        "capture" | "set" => {
            let between_tags = body.split('}').map(|rest| rest.split('{').next().unwrap_or(""));
            !between_tags.take(NEARBY_TAGS).any(|text| text.trim_ascii().contains(' '))
        }
        // Docsy's tabs hold code unless they say otherwise, and those of other themes do if they name its language.
        "tab" if start_tag.contains("text=true") => false,
        "tab" => tab_pane.map_or(start_tag.contains("lang="), |pane| !pane.contains("text=true")),
        _ if start_tag.contains("code=true") => true,
        _ => name.contains("code") || name.contains("highlight") || VERBATIM.split(' ').any(|known| known == name),
    }
}

/// A value with the rest of the address or HTML tag that it is a part of, as in `{{ site.url }}/docs` or `<{{ name
/// }}>`. The span does not grow to before `earliest`.
fn with_surroundings(text: &str, earliest: usize, span: Range<usize>) -> Range<usize> {
    let is_address = |c: char| c.is_ascii_alphanumeric() || "/.:_-~?=&#%+@".contains(c);
    let before = &text[earliest..span.start];
    let after = &text[span.end..];
    if let Some(outside) = before.strip_suffix('<').or(before.strip_suffix("</")) {
        let end = after.find(['<', '>', '\n']).filter(|&end| after[end..].starts_with('>'));
        return end.map_or(span.clone(), |end| earliest + outside.len()..span.end + end + 1);
    }
    let glued = &before[before.trim_end_matches(is_address).len()..];
    let scheme = glued
        .find("https://")
        .or(glued.find("http://"))
        .filter(|&at| !before[..before.len() - glued.len() + at].ends_with('<'));
    let is_base = after.starts_with('/') && text[span.clone()].to_ascii_lowercase().contains("url");
    if scheme.is_none() && !is_base {
        return span;
    }
    let path = after[..after.len() - after.trim_start_matches(is_address).len()].trim_end_matches(['.', ':', '?', '_']);
    span.start - scheme.map_or(0, |at| glued.len() - at)..span.end + path.len()
}

struct Tag<'a> {
    end: usize,
    kind: Kind,
    name: &'a str,
    /// Whether it calls a shortcode or includes a file, and so may pass text to it.
    has_arguments: bool,
    /// The tag that ends the block which this one begins.
    end_tag: Option<Range<usize>>,
}

struct Scanner<'a> {
    text: &'a str,
    end_tags: HashMap<&'a str, Vec<Range<usize>>>,
    /// Where each delimiter was last found, so that a page of unclosed tags is still read in linear time.
    found: HashMap<&'static str, Option<usize>>,
}

impl<'a> Scanner<'a> {
    fn new(text: &'a str) -> Self {
        let mut end_tags: HashMap<_, Vec<_>> = HashMap::new();
        for tag in END_TAG.captures_iter(text) {
            if let Some(name) = tag.get(1).or(tag.get(2)) {
                end_tags.entry(name.as_str()).or_default().push(tag.get_match().range());
            }
        }
        Self { text, end_tags, found: HashMap::new() }
    }

    /// The first `delimiter` at or after `from`, which must not fall from one call to the next.
    fn next(&mut self, delimiter: &'static str, from: usize) -> Option<usize> {
        let search = || self.text[from..].find(delimiter).map(|at| from + at);
        let found = self.found.entry(delimiter).or_insert_with(search);
        if found.is_some_and(|at| at < from) {
            *found = search();
        }
        *found
    }

    fn tag(&mut self, start: usize) -> Option<Tag<'a>> {
        let rest = &self.text[start..];
        let delimiters = [("{{<", ">}}"), ("{{%", "%}}"), ("{{", "}}"), ("{%", "%}"), ("{#", "#}"), ("{::", "{:/")];
        let (opening, closing) = delimiters.into_iter().find(|(opening, _)| rest.starts_with(opening))?;
        let inside_start = start + opening.len();
        // The comments of Go and Handlebars may have tags in them.
        let first_words = rest[opening.len()..].trim_start_matches(['-', ' ']);
        let comment = [("/*", "*/"), ("!--", "--}}")].into_iter().find(|(mark, _)| first_words.starts_with(mark));
        if let Some(end) = comment.filter(|_| opening == "{{").and_then(|(_, mark)| self.next(mark, inside_start)) {
            let rest = self.text[end..].trim_start_matches(['*', '/', '-', ' ']).strip_prefix("}}");
            if let Some(rest) = rest {
                let end = self.text.len() - rest.len();
                return Some(Tag { end, kind: Kind::Aside, name: "", has_arguments: false, end_tag: None });
            }
        }
        let inside_end = self.next(closing, inside_start)?;
        let inside = &self.text[inside_start..inside_end];
        let mut tag =
            Tag { end: inside_end + closing.len(), kind: Kind::Value, name: "", has_arguments: false, end_tag: None };
        // In Markdown, `{#name}` is a heading's id and `{::options /}` has no body.
        if ["{#", "{::"].contains(&opening) {
            let brace = self.next("}", inside_start)?;
            let is_whole = match opening {
                "{#" => brace < inside_end && !inside.starts_with([' ', '-', '\n', '\r', '{']),
                _ => self.text[..brace].ends_with('/'),
            };
            if is_whole {
                return None;
            }
            let end = inside_end + self.text[inside_end..].find('}').map_or(closing.len(), |at| at + 1);
            return Some(Tag { end, kind: Kind::Aside, ..tag });
        }
        if opening == "{{" {
            let blank_line = [self.next("\n\n", start), self.next("\n\r\n", start)].into_iter().flatten().min();
            let is_comment = inside.trim_start_matches(['-', ' ']).starts_with(['/', '!']);
            if blank_line.is_some_and(|at| at < inside_end) && !is_comment {
                return None;
            }
            // `{{{ raw }}}`, and a value that ends in a brace of its own.
            let unclosed = inside.matches('{').count().saturating_sub(inside.matches('}').count());
            tag.end += self.text[tag.end..].bytes().take(unclosed).take_while(|&byte| byte == b'}').count();
        }
        let words = inside.trim_start_matches(['-', '+', '~']).trim_ascii_start();
        tag.name = words.split(|c: char| !c.is_ascii_alphanumeric() && !"_-./".contains(c)).next().unwrap_or("");
        tag.name = tag.name.trim_end_matches('-');
        if opening != "{{" && !inside.trim_ascii_end().ends_with('/') {
            let end_tags = self.end_tags.get(tag.name).map_or(&[][..], Vec::as_slice);
            tag.end_tag = end_tags.get(end_tags.partition_point(|end_tag| end_tag.start < tag.end)).cloned();
        }
        let is_keyword = KEYWORDS.split(' ').any(|keyword| keyword == tag.name);
        tag.has_arguments = opening != "{{" && !is_keyword && !words.starts_with('/');
        // Jinja's `{% set a = 1 %}` has no body.
        tag.end_tag = tag.end_tag.filter(|_| tag.name != "set" || !inside.contains('='));
        if words.starts_with("/*") || words.starts_with('!') {
            tag.kind = if opening == "{{" { Kind::Aside } else { Kind::Value };
        } else if tag.end_tag.is_some()
            || is_keyword
            || words.starts_with(['/', '#', '^'])
            || opening == "{%" && (tag.name.starts_with("end") || tag.name.starts_with("if"))
        {
            tag.kind = Kind::Boundary;
        }
        Some(tag)
    }
}
