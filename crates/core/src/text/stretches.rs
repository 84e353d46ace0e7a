//! Finds the text between tags that are structure rather than part of a sentence.

use std::ops::Range;

use super::{Format, Kind, Placeholder, placeholders};

/// Elements of HTML, Qt's rich text and KDE's markup that begin a new line.
const BLOCKS: &str = "blockquote body br dd div dl dt h1 h2 h3 h4 h5 h6 head hr html item li list nl ol p para pre qt \
    subtitle table td th title tr ul";

/// The trimmed ranges of `text` between block tags, each without the tags that enclose the whole of it. A text that
/// would have none is one itself.
pub fn stretches(text: &str) -> Vec<Range<usize>> {
    let tags = tags(text);
    let is_block = |tag: &Placeholder| {
        let name = text[tag.range.clone()].split(['<', '/', ' ', '>']).find(|part| !part.is_empty());
        is_plain(text, tag) && name.is_some_and(|name| BLOCKS.split(' ').any(|block| block.eq_ignore_ascii_case(name)))
    };
    let trimmed = |range: Range<usize>| {
        let start = range.end - text[range.clone()].trim_start().len();
        start..start + text[range].trim().len()
    };
    let mut blocks = tags.iter().filter(|tag| is_block(tag)).map(|tag| tag.range.clone());
    let (mut found, mut start) = (Vec::new(), 0);
    for inline in tags.split(is_block) {
        let after = blocks.next().unwrap_or(text.len()..text.len());
        let (mut range, partners) = (trimmed(start..after.start), partners(inline));
        for (index, tag) in inline.iter().enumerate() {
            match partners[index].map(|partner| &inline[partner].range) {
                Some(closing) if is_plain(text, tag) && (tag.range.start..closing.end) == range => {
                    range = trimmed(tag.range.end..closing.start);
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

pub fn tags(text: &str) -> Vec<Placeholder> {
    let mut tags = if text.contains('<') { placeholders(text, Format::default()) } else { Vec::new() };
    tags.retain(|tag| text[tag.range.clone()].starts_with('<'));
    tags
}

/// A tag that holds a directive is not: it must stay among the other directives.
fn is_plain(text: &str, tag: &Placeholder) -> bool {
    !text[tag.range.clone()].contains(['%', '{', '$'])
}

/// For each opening tag, the one that closes it.
pub fn partners(tags: &[Placeholder]) -> Vec<Option<usize>> {
    let (mut open, mut partners) = (Vec::new(), vec![None; tags.len()]);
    for (index, tag) in tags.iter().enumerate() {
        match tag.kind {
            Kind::OpeningTag => open.push(index),
            Kind::ClosingTag => open.pop().into_iter().for_each(|opening| partners[opening] = Some(index)),
            _ => {}
        }
    }
    partners
}
