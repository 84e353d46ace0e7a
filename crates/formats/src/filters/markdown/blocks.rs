//! Finds where the headings, list items, quotations, tables and paragraphs of a Markdown page begin and end.

use std::collections::HashMap;
use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

use super::containers::Fence;
use super::view::View;
use crate::document::MARKDOWN_OPTIONS;
use crate::filters::page::masks::overlapping;
use crate::filters::page::structure::{BULLET_ITEM, NUMBERED_ITEM, Region, Shape, Structure};

/// Adds the blocks of `page`. Lists are left out, since two become one when the paragraph between them goes.
pub(super) fn add(structure: &mut Structure, page: &str, view: &View, fences: &[Fence]) {
    structure.is_markdown = true;
    // Tags on one line belong together.
    let lines = view.block_tags.chunk_by(|a, b| !page[a.end..b.start].contains('\n'));
    structure.cuts.extend(lines.flat_map(|tags| [tags[0].start, tags[tags.len() - 1].end]));
    let view = &*view.text;
    let events = Parser::new_ext(view, MARKDOWN_OPTIONS).into_offset_iter();
    let mut definitions = HashMap::new();
    for (_, definition) in events.reference_definitions().iter() {
        let range = trimmed(view, definition.span.clone());
        definitions.insert(range.end, range.start);
        structure.regions.push(Region::leaf("definition", range));
    }
    for (event, span) in events {
        let tag = match event {
            Event::Start(tag) => tag,
            Event::Rule => {
                structure.regions.push(Region::leaf("hr", trimmed(view, span)));
                continue;
            }
            _ => continue,
        };
        let fence = |at: usize| overlapping(fences, &(at..at + 1), |fence| &fence.span).first();
        let container = |name: &str, shape, range: Range<usize>, marker: usize| Region {
            name: name.to_owned(),
            shape,
            inside: range.end.min(range.start + marker)..range.end,
            range,
        };
        structure.regions.push(match tag {
            Tag::Paragraph | Tag::HtmlBlock => {
                let range = trimmed(view, span);
                structure.cuts.extend([range.start, range.end]);
                continue;
            }
            // A fence is a heading only in the view.
            Tag::Heading { level, .. } if fence(span.start).is_none() => {
                Region::leaf(&level.to_string(), trimmed(view, span))
            }
            Tag::CodeBlock(_) => Region::leaf("pre", trimmed(view, span)),
            Tag::Table(_) => container("table", Shape::Indented, trimmed(view, span), 0),
            Tag::TableHead => {
                // The line of hyphens under it goes along.
                let range = trimmed(view, span);
                let lines = view[range.end..].split_inclusive('\n').take(2).map(str::len).sum::<usize>();
                Region::leaf("thead", trimmed(view, range.start..range.end + lines))
            }
            Tag::TableRow => Region::leaf("tr", trimmed(view, span)),
            Tag::BlockQuote(_) => container("blockquote", Shape::Quoted, trimmed(view, span), 1),
            Tag::FootnoteDefinition(_) => {
                let range = trimmed(view, span);
                let marker = view[range.clone()].find("]:").map_or(0, |at| at + 2);
                container("footnote", Shape::Indented, range, marker)
            }
            Tag::Item => {
                let content = view[span.clone()].trim_start_matches([' ', '\t', '\r', '\n', '>']);
                let mut range = trimmed(view, span.end - content.len()..span.end);
                // Links that are defined, with some indentation, under a list have nothing to do with its last item.
                while let Some(&start) = definitions.get(&range.end).filter(|&&start| start > range.start) {
                    range = trimmed(view, range.start..start);
                }
                let digits = content.bytes().take_while(u8::is_ascii_digit).count();
                match fence(range.start) {
                    Some(Fence { span, .. }) => {
                        container("admonition", Shape::Tagged, span.start..range.end.max(span.end), span.len())
                    }
                    None if digits > 0 => container(NUMBERED_ITEM, Shape::Indented, range, digits + 1),
                    None if page[range.start..].starts_with(':') => container("dd", Shape::Indented, range, 1),
                    None => container(BULLET_ITEM, Shape::Indented, range, 1),
                }
            }
            _ => continue,
        });
    }
}

/// A block's span without the white space at its edges, and without the blank lines of a quotation at its end.
fn trimmed(view: &str, span: Range<usize>) -> Range<usize> {
    let start = span.end - view[span.clone()].trim_ascii_start().len();
    let mut text = view[start..span.end].trim_ascii_end();
    while let Some(before) = text.trim_end_matches([' ', '\t', '>']).strip_suffix('\n') {
        text = before.trim_ascii_end();
    }
    start..start + text.len()
}
