//! Inline codes: the tags, variables and protected words inside a text, in whatever format.
//!
//! The engine sees each as a stand-in: `<g1>` and `</g1>` for a pair, and `<x2/>` for any other, numbered in the
//! source's order. So a sentence from a TMX is an exact match for the same one in XLIFF or HTML.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::fmt::{self, Display};
use std::ops::Range;

use lichen_core::text::is_unspaced;

use crate::Pair;
use crate::xml::{MAX_DEPTH, escaped};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Role {
    Opens,
    Closes,
    #[default]
    Alone,
}

/// A stretch of a file that is being written.
#[derive(Clone, Debug)]
pub(crate) enum Part {
    /// These bytes of the file as it was read.
    Copied(Range<usize>),
    Written(String),
    /// The draft of the passage with this number.
    Draft(usize),
    Note(Box<Note>),
}

/// The note of the least confident of some passages, between two texts. If none has a note, nothing is written.
#[derive(Clone, Debug)]
pub(crate) struct Note {
    pub passages: Range<usize>,
    /// The drafts whose checksums end the note, with `None` for a segment that is not drafted.
    pub drafts: Vec<Option<Vec<Part>>>,
    pub before: String,
    pub after: String,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Code {
    pub role: Role,
    /// The name that the two halves of a pair share.
    pub pair: String,
    /// The name that the code shares with the same code in a translation.
    pub key: String,
    /// Whether a draft must keep the codes in their order.
    pub is_fixed: bool,
    pub hides: Hidden,
    /// Whether the code opens an element such as `<code>`, whose content is not translated.
    pub is_verbatim: bool,
    pub written: Vec<Part>,
    /// A placeholder such as `%d` that tells the engine more than a stand-in would.
    pub alias: Option<String>,
}

/// What a code has inside it, as far as its place in the sentence is concerned.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Hidden {
    #[default]
    Movable,
    /// The file does not say what the code holds. A search keeps such codes in order, but a translator, who may know,
    /// need not.
    Unknown,
    /// A directive such as `%s`, which takes the next argument and so must pass no other that does.
    Sequential,
}

/// A stretch of a passage: either text to translate, or an inline code.
#[derive(Clone, Debug)]
pub(crate) enum Fragment {
    Text(String),
    Code(Code),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct StandIn {
    pub number: usize,
    pub role: Role,
}

impl Code {
    pub fn new(role: Role, key: &str, span: Range<usize>) -> Self {
        Self { role, pair: key.into(), key: key.into(), written: vec![Part::Copied(span)], ..Self::default() }
    }
}

/// Some tools write each tag of a pair as a code by itself. If `native` is such a tag, its role and its name.
pub(crate) fn half_of_pair(native: &str) -> Option<(Role, &str)> {
    let tag =
        native.trim().strip_prefix('<')?.strip_suffix('>').filter(|tag| !tag.ends_with('/') && !tag.contains('<'))?;
    let (role, tag) = tag.strip_prefix('/').map_or((Role::Opens, tag), |tag| (Role::Closes, tag));
    tag.split_whitespace().next().filter(|name| !["br", "hr", "img", "input"].contains(name)).map(|name| (role, name))
}

impl Fragment {
    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn code(&self) -> Option<&Code> {
        if let Self::Code(code) = self { Some(code) } else { None }
    }
}

impl Display for StandIn {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.role {
            Role::Opens => write!(formatter, "<g{}>", self.number),
            Role::Closes => write!(formatter, "</g{}>", self.number),
            Role::Alone => write!(formatter, "<x{}/>", self.number),
        }
    }
}

/// Whether some pieces hold nothing but codes and white space.
pub(crate) fn is_blank(pieces: &[Fragment]) -> bool {
    pieces.iter().filter_map(Fragment::text).all(|text| text.trim().is_empty())
}

/// The stand-ins of a text, from the number `first` on.
pub(crate) fn stand_ins(text: &str, first: usize) -> impl Iterator<Item = (Range<usize>, StandIn)> {
    let forms = [(Role::Opens, "<g", ">"), (Role::Closes, "</g", ">"), (Role::Alone, "<x", "/>")];
    text.match_indices('<').filter_map(move |(at, _)| {
        forms.iter().find_map(|&(role, before, after)| {
            let rest = text[at..].strip_prefix(before)?;
            let digits = rest.bytes().take(9).take_while(u8::is_ascii_digit).count();
            let number = rest[..digits].parse().ok().filter(|&number| number >= first && !rest.starts_with('0'))?;
            let end = at + before.len() + digits + after.len();
            rest[digits..].starts_with(after).then_some((at..end, StandIn { number, role }))
        })
    })
}

/// The lowest number above any in text that only looks like a stand-in.
pub(crate) fn first_free(pieces: &[Fragment]) -> usize {
    let text: String = pieces.iter().filter_map(Fragment::text).collect();
    stand_ins(&text, 0).map(|found| found.1.number + 1).max().unwrap_or(1)
}

/// For each piece that is half of a well nested pair, the place of the other half.
pub(crate) fn partners<'a>(pieces: impl Iterator<Item = &'a Fragment>) -> Vec<Option<usize>> {
    let mut open = Vec::<(usize, &str)>::new();
    let mut partners = Vec::new();
    for (index, piece) in pieces.enumerate() {
        partners.push(None);
        match piece.code() {
            Some(Code { role: Role::Opens, pair, .. }) => open.push((index, pair)),
            Some(Code { role: Role::Closes, pair, .. }) => {
                if let Some(inner) = open.iter().rev().take(MAX_DEPTH).position(|found| found.1 == pair) {
                    let opening = open[open.len() - 1 - inner].0;
                    open.truncate(open.len() - 1 - inner);
                    partners[opening] = Some(index);
                    partners[index] = Some(opening);
                }
            }
            _ => {}
        }
    }
    partners
}

/// The pieces with one code for each verbatim element and all that it holds, as in a page of HTML. The element's text
/// is written as XML.
pub(crate) fn with_verbatim_joined(pieces: Vec<Fragment>) -> Vec<Fragment> {
    let partners = partners(pieces.iter());
    let mut joined = Vec::new();
    let mut pieces = pieces.into_iter().enumerate();
    while let Some((at, piece)) = pieces.next() {
        match (piece, partners[at]) {
            (Fragment::Code(mut code), Some(end)) if code.is_verbatim && at < end => {
                for (_, inner) in pieces.by_ref().take(end - at) {
                    match inner {
                        Fragment::Text(text) => code.written.push(Part::Written(escaped(&text))),
                        Fragment::Code(inner) => code.written.extend(inner.written),
                    }
                }
                joined.push(Fragment::Code(Code { role: Role::Alone, ..code }));
            }
            (piece, _) => joined.push(piece),
        }
    }
    joined
}

/// The text with its stand-ins, and the stand-in of each piece that is a code. Half of a pair stands alone.
pub(crate) fn marked(pieces: &[Fragment], first: usize) -> (String, Vec<Option<StandIn>>) {
    let mut text = String::new();
    let mut marks = Vec::<Option<StandIn>>::new();
    let mut numbers = first..;
    for (piece, partner) in pieces.iter().zip(partners(pieces.iter())) {
        let mark = piece.code().and_then(|_| match partner.map(|partner| marks.get(partner)) {
            Some(Some(opening)) => Some(StandIn { role: Role::Closes, ..(*opening)? }),
            Some(None) => Some(StandIn { number: numbers.next()?, role: Role::Opens }),
            None => Some(StandIn { number: numbers.next()?, role: Role::Alone }),
        });
        text.extend(piece.text());
        text.extend(mark.map(|mark| mark.to_string()));
        marks.push(mark);
    }
    (text, marks)
}

/// A source and its translation as texts with stand-ins.
///
/// A code of the target takes the stand-in of the source's with the same key, or else of the first that is left. One
/// that the source lacks could never be written again, and is left out.
pub(crate) fn pair(source: &[Fragment], target: &[Fragment]) -> Pair {
    let first = first_free(source).max(first_free(target));
    let (source_text, source_marks) = marked(source, first);
    let (_, own_marks) = marked(target, first);
    let mut by_key = HashMap::<_, VecDeque<usize>>::new();
    let mut left = BTreeSet::new();
    for (key, mark) in keyed(source, &source_marks) {
        by_key.entry((mark.role, key)).or_default().push_back(mark.number);
        left.insert((mark.role, mark.number));
    }
    let first_code = (!left.is_empty()).then_some(first);
    let mut numbers = HashMap::new();
    for (key, mark) in keyed(target, &own_marks) {
        if let Some(number) = by_key.get_mut(&(mark.role, key)).and_then(VecDeque::pop_front) {
            left.remove(&(mark.role, number));
            numbers.insert(mark.number, number);
        }
    }
    for (_, mark) in keyed(target, &own_marks) {
        if !numbers.contains_key(&mark.number)
            && let Some(&found) = left.range((mark.role, 0)..(mark.role, usize::MAX)).next()
        {
            left.remove(&found);
            numbers.insert(mark.number, found.1);
        }
    }
    let mut text = String::new();
    let mut parts_words = false;
    let is_spaced = |character: char| !character.is_whitespace() && !is_unspaced(character);
    for (piece, mark) in target.iter().zip(own_marks) {
        let known = mark.and_then(|mark| Some(StandIn { number: *numbers.get(&mark.number)?, ..mark }.to_string()));
        let Some(next) = piece.text().or(known.as_deref()) else {
            // It may have been a line break.
            parts_words |= mark.is_some_and(|mark| mark.role == Role::Alone) && text.ends_with(is_spaced);
            continue;
        };
        text.extend([if parts_words && next.starts_with(char::is_alphanumeric) { " " } else { "" }, next]);
        parts_words = false;
    }
    Pair { source: source_text, target: text, first_code, ..Pair::default() }
}

fn keyed<'a>(pieces: &'a [Fragment], marks: &'a [Option<StandIn>]) -> impl Iterator<Item = (&'a str, StandIn)> {
    let codes = pieces.iter().zip(marks).filter_map(|(piece, mark)| Some((&*piece.code()?.key, (*mark)?)));
    codes.filter(|code| code.1.role != Role::Closes)
}

/// What is written for `span` of a file when some ranges in it, which are in order, give way to other parts.
pub(crate) fn spliced_parts(
    span: Range<usize>,
    edits: impl IntoIterator<Item = (Range<usize>, Vec<Part>)>,
) -> Vec<Part> {
    let mut parts = Vec::new();
    let mut done = span.start;
    for (range, written) in edits {
        parts.push(Part::Copied(done..range.start));
        parts.extend(written);
        done = range.end;
    }
    parts.push(Part::Copied(done..span.end.max(done)));
    parts
}

/// The pieces of a text in which some ranges, which are in order, are codes.
pub(crate) fn with_codes(text: &str, codes: impl IntoIterator<Item = (Range<usize>, Code)>) -> Vec<Fragment> {
    let mut pieces = Vec::new();
    let mut done = 0;
    for (range, code) in codes {
        pieces.extend([Fragment::Text(text[done..range.start].into()), Fragment::Code(code)]);
        done = range.end;
    }
    pieces.push(Fragment::Text(text[done..].into()));
    pieces
}
