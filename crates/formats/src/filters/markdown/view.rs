//! Rewrites a copy of a page, byte for byte, so that a CommonMark parser finds the blocks that a site generator would.

use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use regex::Regex;

use super::containers::{Containers, Fence};
use super::inline;
use crate::document::MARKDOWN_OPTIONS;
use crate::filters::page::masks::{FILLER, Kind, Mask, Masked, holding, lines, overwrite, own_line};
use crate::filters::page::tags::{self, Markup};
use crate::filters::page::{pattern, templates};

/// Each level of components that is indented under another may take a pass.
const MAX_PASSES: usize = 16;

/// The attributes of a start tag.
static ATTRIBUTES: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"<[A-Za-z][A-Za-z0-9.-]*([ \r\n%](?:[^<>`"]|"[^<"]*")*?)/?>"#));
/// The colon that begins a definition under its term.
static DEFINITION: LazyLock<Regex> = LazyLock::new(|| pattern(r"\n[ \t>]*:[ \t]"));

/// A link's text and its label, with white space between them.
static SPACED_LINK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\[(?<text>[^\[\]]+)\](?<gap>(?: | *\r?\n[ \t>]*)\[)(?<label>[^\[\]]+)\]"));

/// How a page departs from CommonMark.
#[derive(Clone, Copy)]
pub(super) struct Dialect {
    pub is_mdx: bool,
    /// Whether Markdown goes on straight after a comment or an end tag, as it does in Python-Markdown and kramdown.
    pub resumes_after_html: bool,
}

pub(super) struct View {
    /// What the CommonMark parser reads.
    pub text: String,
    /// The HTML tags that are hidden from it, since the text between them is Markdown.
    pub tags: Vec<Range<usize>>,
    /// The hidden tags that have a line to themselves. The parser sees a blank line there, and so may begin a list
    /// after it.
    pub block_tags: Vec<Range<usize>>,
}

/// The view of a page whose front matter ends at `body`, and its masks.
pub(super) fn of(page: &str, body: usize, containers: &Containers, dialect: Dialect) -> (View, Masked) {
    let is_mdx = dialect.is_mdx;
    let mut masked = Masked::new(page);
    overwrite(&mut masked.text, 0..body, '\n');
    masked.hide(containers.fences.iter().flat_map(|fence| fence.masks(page)).collect());
    let mut blocks = with_fences(&masked, page, &containers.fences);
    list_definitions(&mut blocks);
    let code = code_spans(&blocks, is_mdx);
    let mut own_lines = Vec::new();
    let mut hide = |find: &dyn Fn(&str) -> Vec<Mask>| {
        let text = with_line_ends(&masked, page, &containers.fences);
        let mut masks = find(&text);
        own_lines.extend(templates::set_apart(&text, &mut masks));
        masked.hide(masks);
    };
    hide(&|text| templates::find(text, &code));
    hide(&|text| inline::braces(text, &code, is_mdx));
    hide(&|text| inline::extensions(text, &code));
    let mut view =
        View { text: with_fences(&masked, page, &containers.fences), tags: Vec::new(), block_tags: Vec::new() };
    for line in own_lines {
        // Over a line of `=` it is a heading.
        if !page[line.end..].trim_ascii_start().starts_with("==") {
            join_to_previous(&mut view.text, line);
        }
    }
    masked.hide(list_definitions(&mut view.text));
    close_up_links(&mut view.text, containers);
    simplify_tags(&mut view.text, is_mdx);
    for _ in 0..MAX_PASSES {
        if !view.uncover_prose(&masked, dialect) {
            break;
        }
    }
    (view, masked)
}

/// The masked text, with the line ends that the masks of fences take in.
fn with_line_ends(masked: &Masked, page: &str, fences: &[Fence]) -> String {
    let mut text = masked.text.clone();
    for fence in fences {
        let line_end = fence.span.end..fence.masks(page)[1].span.end;
        text.replace_range(line_end.clone(), &page[line_end]);
    }
    text
}

/// The masked text, with each fence as a heading, which is a block of one line. A fence with an indented body is a
/// list item too, whose content is indented as far: `!!! note "Title"` becomes `-   #     Title `.
fn with_fences(masked: &Masked, page: &str, fences: &[Fence]) -> String {
    let mut text = with_line_ends(masked, page, fences);
    for fence in fences {
        let room = fence.title.start - fence.span.start;
        let marks = match (fence.indents, fence.title.is_empty()) {
            // `=== "Tab"` has no room for a heading's mark and the space after it.
            (true, false) if room < "-   # ".len() => "-   %",
            (true, _) => "-   #",
            (false, _) => "#",
        };
        overwrite(&mut text, fence.span.start..fence.title.start, ' ');
        overwrite(&mut text, fence.title.end..fence.span.end, ' ');
        let length = marks.len().min(room);
        text.replace_range(fence.span.start..fence.span.start + length, &marks[..length]);
    }
    text
}

fn code_spans(text: &str, is_mdx: bool) -> Vec<Range<usize>> {
    let is_code = |event: &Event| match event {
        Event::Start(Tag::CodeBlock(kind)) => kind.is_fenced() || !is_mdx,
        _ => matches!(event, Event::Code(_) | Event::InlineMath(_) | Event::DisplayMath(_)),
    };
    Parser::new_ext(text, MARKDOWN_OPTIONS)
        .into_offset_iter()
        .filter(|(event, _)| is_code(event))
        .map(|(_, span)| span)
        .collect()
}

/// Makes a line into spaces at the end of the line before it. A list or a table then runs on across a template's
/// statement, as it does once the template has been rendered, and a paragraph has a hard break there.
fn join_to_previous(text: &mut String, line: Range<usize>) {
    let before = &text[..line.start];
    let start = before.strip_suffix("\r\n").or(before.strip_suffix('\n')).unwrap_or(before).len();
    overwrite(text, start..line.end, ' ');
}

/// Makes a list item of each definition under a term, and returns the masks of their colons.
fn list_definitions(text: &mut String) -> Vec<Mask> {
    let colons: Vec<_> = DEFINITION.find_iter(text).map(|found| found.end() - 2..found.end() - 1).collect();
    colons.iter().for_each(|colon| overwrite(text, colon.clone(), '-'));
    colons.into_iter().map(|colon| Mask::new(colon, Kind::Boundary)).collect()
}

/// Makes `[text][ label]` of `[text] [label]`, which was a link before CommonMark and still is in MkDocs and Jekyll.
fn close_up_links(text: &mut String, containers: &Containers) {
    let gaps = SPACED_LINK.captures_iter(text).filter_map(|link| {
        let span = link.get_match().range();
        let is_other = containers.defines(&link["text"]) || link["text"].len() == 1 || link["text"].starts_with('^');
        let is_apart = !text[..span.start].ends_with([']', '\\']) && !text[span.end..].starts_with(['(', '[', ':']);
        link.name("gap").filter(|_| is_apart && !is_other && containers.defines(&link["label"])).map(|gap| gap.range())
    });
    for gap in gaps.collect::<Vec<_>>() {
        overwrite(text, gap.clone(), ' ');
        overwrite(text, gap.start..gap.start + 1, '[');
    }
}

/// Blanks the attributes that CommonMark would not take for HTML: those of templates, JSX and Vue. In those two, a tag
/// may also end on a line of its own, where its `>` would begin a quotation.
fn simplify_tags(text: &mut String, is_mdx: bool) {
    let foreign = ATTRIBUTES.captures_iter(text).filter_map(|tag| {
        let attributes = tag.get(1)?;
        let written = attributes.as_str();
        let is_foreign = |part: &str| part.contains(FILLER) || part.contains(" #") || part.contains(" @");
        let is_quoted = || text[..attributes.start()].rsplit('\n').next().is_some_and(|line| line.starts_with('>'));
        let is_spread = written.contains('\n') && (is_mdx || tags::is_component(&tag[0])) && !is_quoted();
        let has_blank_line = written.contains("\n\n") || written.contains("\n\r\n");
        (!has_blank_line && (is_spread || written.split('"').step_by(2).any(is_foreign))).then(|| attributes.range())
    });
    for range in foreign.collect::<Vec<_>>() {
        overwrite(text, range, ' ');
    }
}

impl View {
    /// Uncovers the Markdown that the parser takes for HTML or code, and returns whether there was any.
    fn uncover_prose(&mut self, masked: &Masked, dialect: Dialect) -> bool {
        let mut hidden = Vec::new();
        let mut indented = Vec::new();
        for (event, span) in Parser::new_ext(&self.text, MARKDOWN_OPTIONS).into_offset_iter() {
            match event {
                Event::Start(Tag::HtmlBlock) => hidden.extend(tags_around_markdown(masked, span, dialect)),
                Event::InlineHtml(tag) if tags::is_component(&tag) && own_line(&masked.text, &span).is_some() => {
                    hidden.push(span)
                }
                // MDX has no indented code.
                Event::Start(Tag::CodeBlock(CodeBlockKind::Indented))
                    if dialect.is_mdx || self.follows_block_tag(masked, span.start) =>
                {
                    indented.push(span)
                }
                _ => {}
            }
        }
        // A tag that is already hidden has neither of its brackets in the view.
        hidden.retain(|tag| self.text.as_bytes()[tag.start] == b'<');
        for run in hidden.chunk_by(|a, b| a.end == b.start) {
            let span = run[0].start..run[run.len() - 1].end;
            let is_block = own_line(&masked.text, &span).is_some();
            overwrite(&mut self.text, span, if is_block { ' ' } else { FILLER });
            if is_block { &mut self.block_tags } else { &mut self.tags }.extend_from_slice(run);
        }
        for tags in [&mut self.tags, &mut self.block_tags] {
            tags.sort_by_key(|tag| tag.start);
            tags.dedup_by(|later, earlier| later.start < earlier.end);
        }
        let has_changed = !hidden.is_empty() || !indented.is_empty();
        indented.into_iter().for_each(|block| dedent(&mut self.text, block));
        has_changed
    }

    /// Whether the line before the one with `at` in it is a block tag.
    fn follows_block_tag(&self, masked: &Masked, at: usize) -> bool {
        let end = masked.text[..at].trim_ascii_end().len();
        end > 0 && masked.text[end..at].matches('\n').count() == 1 && holding(&self.block_tags, end - 1).is_some()
    }
}

/// The tags of a block of HTML, if the text in it is Markdown: in MDX, in a component, or by a `markdown` attribute.
fn tags_around_markdown(masked: &Masked, block: Range<usize>, dialect: Dialect) -> Vec<Range<usize>> {
    let markup = tags::read(&masked.text, block.clone());
    let has_tag = |is_wanted: &dyn Fn(&tags::Tag) -> bool| {
        markup.iter().any(|(_, found)| matches!(found, Markup::Start(tag) if is_wanted(tag)))
    };
    let written = masked.text[block].trim_ascii_start();
    let holds_markdown = dialect.is_mdx
        || dialect.resumes_after_html && (written.starts_with("</") || written.starts_with("<!--"))
        || tags::is_component(written)
        || has_tag(&|tag| tag.get("markdown").is_some_and(|value| value != "0"));
    if !holds_markdown || has_tag(&|tag| ["pre", "script", "style", "textarea"].contains(&&*tag.name)) {
        return Vec::new();
    }
    // What looks like a tag in code may run on past the end of the code.
    let is_tag = |span: &Range<usize>, found: &Markup| {
        !matches!(found, Markup::Text(_)) && !masked.text[span.clone()].contains("```")
    };
    markup.into_iter().filter(|(span, found)| is_tag(span, found)).map(|(span, _)| span).collect()
}

/// Moves the indentation of a block's lines to the ends of the lines before them.
fn dedent(text: &mut String, block: Range<usize>) {
    let start = text[..block.start].rfind('\n').map_or(0, |at| at + 1);
    let indentation = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let depth = indentation(&text[start..]);
    let margins: Vec<_> = lines(text, start..block.end)
        .filter(|(span, line)| span.start > 0 && indentation(line) > 0)
        .map(|(span, line)| span.start..span.start + indentation(line).min(depth))
        .collect();
    for margin in margins.into_iter().filter(|margin| !margin.is_empty()) {
        join_to_previous(text, margin.clone());
        overwrite(text, margin.end - 1..margin.end, '\n');
    }
}
