//! Pairs the tags of a text, and finds the text between those that are structure rather than part of a sentence.

use std::ops::Range;

use super::{Format, Kind, Placeholder, escape_codes, protected_spans};

/// Elements of HTML, Qt's rich text and KDE's markup that begin a new line.
const BLOCKS: &str = "blockquote body br dd div dl dt h1 h2 h3 h4 h5 h6 head hr html item li list nl ol p para pre qt \
    subtitle table td th title tr ul";

/// The trimmed ranges of `text` between block tags, each without the tags that enclose the whole of it. A text that
/// would have none is one itself.
pub fn text_runs(text: &str) -> Vec<Range<usize>> {
    let tags = tags(text);
    let is_block = |tag: &Placeholder| is_plain(text, tag) && is_block(&text[tag.range.clone()]);
    let trimmed = |range: Range<usize>| {
        let start = range.end - text[range.clone()].trim_start().len();
        start..start + text[range].trim().len()
    };
    let mut blocks = tags.iter().filter(|tag| is_block(tag)).map(|tag| tag.range.clone());
    let mut found = Vec::new();
    let mut start = 0;
    for inline in tags.split(is_block) {
        let after = blocks.next().unwrap_or(text.len()..text.len());
        let mut range = trimmed(start..after.start);
        let partners = partners(text, inline);
        for (index, tag) in inline.iter().enumerate() {
            match partners[index].map(|partner| &inline[partner]) {
                Some(closing)
                    if is_plain(text, tag)
                        && is_plain(text, closing)
                        && (tag.range.start..closing.range.end) == range =>
                {
                    range = trimmed(tag.range.end..closing.range.start);
                }
                _ => break,
            }
        }
        found.extend((!range.is_empty()).then_some(range));
        start = after.end;
    }
    found.extend(found.is_empty().then_some(0..text.len()));
    found
}

pub fn is_block(tag: &str) -> bool {
    let name = tag.strip_prefix('<').and_then(|tag| tag.split(['/', ' ', '>']).find(|part| !part.is_empty()));
    tag.ends_with('>') && name.is_some_and(|name| BLOCKS.split(' ').any(|block| block.eq_ignore_ascii_case(name)))
}

/// HTML's tags, and the marks that open and close as they do.
pub fn tags(text: &str) -> Vec<Placeholder> {
    let may_have_any = text.contains(['<', '*', '_', '~', '[', '`', '\\', '\u{1b}']);
    let mut tags = if may_have_any { protected_spans(text, Format::default()) } else { Vec::new() };
    tags.retain(|tag| {
        matches!(tag.kind, Kind::OpeningTag | Kind::ClosingTag) || text[tag.range.clone()].starts_with('<')
    });
    tags
}

/// Whether a tag holds no directive. One that does must stay among the other directives.
fn is_plain(text: &str, tag: &Placeholder) -> bool {
    !text[tag.range.clone()].contains(['%', '{', '$'])
}

/// For each opening tag, the one that closes it. HTML's tags, colour codes and marks each close only their own kind.
pub fn partners(text: &str, tags: &[Placeholder]) -> Vec<Option<usize>> {
    let mut open: [Vec<usize>; 3] = Default::default();
    let mut partners = vec![None; tags.len()];
    for (index, tag) in tags.iter().enumerate() {
        let open = match &text[tag.range.clone()] {
            spelling if escape_codes::codes(spelling).is_some() => &mut open[0],
            spelling if spelling.ends_with('>') => &mut open[1],
            _ => &mut open[2],
        };
        match tag.kind {
            Kind::OpeningTag => open.push(index),
            Kind::ClosingTag => open.pop().into_iter().for_each(|opening| partners[opening] = Some(index)),
            _ => {}
        }
    }
    partners
}

/// Each pair of tags from its start to its end, in the order that they open.
pub fn pairs(text: &str, tags: &[Placeholder]) -> Vec<Range<usize>> {
    let pair = |(tag, partner): (&Placeholder, Option<usize>)| Some(tag.range.start..tags[partner?].range.end);
    tags.iter().zip(partners(text, tags)).filter_map(pair).collect()
}
