//! Hides a site generator's syntax from the HTML and Markdown parsers.
//!
//! A parser reads a copy of the page in which that syntax is overwritten, byte for byte. Its offsets therefore hold for
//! the page itself, from which all output is copied.

use std::ops::Range;

/// The character that overwrites template syntax. It means nothing in HTML, in Markdown or in an address, and is
/// punctuation, as the braces that it hides are.
pub(crate) const FILLER: char = '%';

/// What a mask is to the sentence around it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    /// The mask stands for words, as `{{ name }}` does.
    Value,
    /// The mask is no part of the sentence, as an icon or a comment is not.
    Aside,
    /// The mask belongs to the element before it, as `{: .wide}` does.
    Attributes,
    Opens,
    Closes,
    /// No sentence runs across the mask.
    Boundary,
}

#[derive(Clone)]
pub(crate) struct Mask {
    pub span: Range<usize>,
    pub kind: Kind,
    /// The values of those of the masked tag's arguments that are text.
    pub texts: Vec<Range<usize>>,
}

impl Mask {
    pub fn new(span: Range<usize>, kind: Kind) -> Self {
        Self { span, kind, texts: Vec::new() }
    }
}

pub(crate) enum Stretch {
    Text(Range<usize>),
    Mask(Mask),
}

/// A copy of a page, with [`FILLER`] in the place of each mask.
pub(crate) struct Masked {
    pub text: String,
    /// The masks in order, without overlap.
    masks: Vec<Mask>,
}

impl Masked {
    pub fn new(text: &str) -> Self {
        Self { text: text.to_owned(), masks: Vec::new() }
    }

    /// Adds masks that are in order. One that encloses earlier masks replaces them, unless there is a boundary among
    /// them. One that overlaps an earlier mask in any other way is left out.
    pub fn hide(&mut self, mut masks: Vec<Mask>) {
        masks.retain(|Mask { span, .. }| {
            let is_enclosed = |inner: &Mask| span.start <= inner.span.start && inner.span.end <= span.end;
            !span.is_empty() && self.within(span).iter().all(|inner| is_enclosed(inner) && inner.kind != Kind::Boundary)
        });
        self.masks.retain(|earlier| overlapping(&masks, &earlier.span, |mask| &mask.span).is_empty());
        for mask in &masks {
            overwrite(&mut self.text, mask.span.clone(), FILLER);
        }
        self.masks.extend(masks);
        self.masks.sort_by_key(|mask| mask.span.start);
    }

    /// The masks in `range`, and the stretches of text between them. A mask that began earlier is left out, unless it
    /// is a boundary.
    pub fn split(&self, range: Range<usize>) -> Vec<Stretch> {
        let mut stretches = Vec::new();
        let mut done = range.start;
        for mask in self.within(&range) {
            stretches.extend((done < mask.span.start).then_some(Stretch::Text(done..mask.span.start)));
            if mask.span.start >= range.start || mask.kind == Kind::Boundary {
                stretches.push(Stretch::Mask(mask.clone()));
            }
            done = mask.span.end;
        }
        stretches.extend((done < range.end).then_some(Stretch::Text(done..range.end)));
        stretches
    }

    /// The masks that overlap `range`.
    pub fn within(&self, range: &Range<usize>) -> &[Mask] {
        overlapping(&self.masks, range, |mask| &mask.span)
    }
}

/// The items whose spans overlap `range`. The spans are in order, and do not overlap each other.
pub(crate) fn overlapping<'a, T>(items: &'a [T], range: &Range<usize>, span: impl Fn(&T) -> &Range<usize>) -> &'a [T] {
    let rest = &items[items.partition_point(|item| span(item).end <= range.start)..];
    &rest[..rest.partition_point(|item| span(item).start < range.end)]
}

/// The one of some ordered ranges that holds the byte at `at`.
pub(crate) fn holding(ranges: &[Range<usize>], at: usize) -> Option<&Range<usize>> {
    overlapping(ranges, &(at..at + 1), |range| range).first()
}

/// If there is nothing but a margin beside `span` on its line, the start of that line.
pub(crate) fn own_line(text: &str, span: &Range<usize>) -> Option<usize> {
    let before = text[..span.start].trim_end_matches([' ', '\t', '>']);
    let after = text[span.end..].trim_start_matches([' ', '\t', '\r']);
    let is_alone = (before.is_empty() || before.ends_with('\n')) && (after.is_empty() || after.starts_with('\n'));
    is_alone.then_some(before.len())
}

/// Sets each byte of `range` to an ASCII character.
pub(crate) fn overwrite(text: &mut String, range: Range<usize>, filler: char) {
    let filling = filler.to_string().repeat(range.len());
    text.replace_range(range, &filling);
}

/// The lines of `range` with their places, each without its line end.
pub(crate) fn lines(text: &str, range: Range<usize>) -> impl Iterator<Item = (Range<usize>, &str)> + Clone {
    text[range.clone()].split_inclusive('\n').scan(range.start, |next, whole| {
        let start = *next;
        *next += whole.len();
        let line = whole.trim_end_matches(['\r', '\n']);
        Some((start..start + line.len(), line))
    })
}
