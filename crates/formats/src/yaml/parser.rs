//! Builds the tree of a YAML document from the parser's events, within limits on depth and on aliases.

use std::collections::HashMap;
use std::fmt::Display;
use std::ops::Range;
use std::path::Path;
use std::rc::Rc;

use lichen_core::{Error, Result};
use saphyr_parser::{Event, Parser, Span, StrInput};

use super::padding::{Offsets, Padded};
use super::{Kind, Member, Node, Position, ScalarStyle, line_end, skip_comments};
use crate::input;

/// How deep collections may be nested, with their aliases expanded.
const MAX_DEPTH: usize = 64;
/// The most values that all of a file's aliases may stand for.
const MAX_ALIASED_VALUES: usize = 50_000;
/// The most bytes of keys and text that all of a file's aliases may stand for.
const MAX_ALIASED_BYTES: usize = 4 << 20;

/// The root of the one document in `text`, which is a null if there is none. `path` names the file in errors.
pub(crate) fn parse(path: &Path, text: &str) -> Result<Rc<Node>> {
    let padded = Padded::new(text);
    let mut builder = Builder {
        path,
        text,
        events: Parser::new_from_str(&padded.text),
        done: 0,
        offsets: padded.offsets(),
        anchors: HashMap::new(),
        aliased: Size::default(),
    };
    if let Some((at, _)) = text.match_indices('\r').find(|&(at, _)| !text[at + 1..].starts_with('\n')) {
        return Err(builder.error(at, input::BARE_CR));
    }
    let mut root = None;
    loop {
        match builder.next()? {
            (Event::StreamEnd, _) => return Ok(root.unwrap_or_else(|| Rc::new(null(text.len())))),
            (Event::DocumentStart(is_marked), span) => {
                builder.done = if is_marked { builder.offsets.of(span.end) } else { builder.done };
                let (event, content) = builder.next()?;
                // A last `---` with nothing under it loses nothing.
                if root.is_none() {
                    root = Some(builder.node(event, content, 0)?.node);
                } else if !matches!(&event, Event::Scalar(text, ..) if text.is_empty()) {
                    let problem = "a second YAML document begins here; give each a file of its own";
                    return Err(Error::at_line(path, span.start.line(), problem));
                }
            }
            _ => {}
        }
    }
}

fn null(at: usize) -> Node {
    Node {
        span: at..at,
        anchor: None,
        tag: None,
        kind: Kind::Scalar(ScalarStyle::Plain),
        is_flow: false,
        text: String::new(),
        members: Vec::new(),
    }
}

/// What a node comes to with its aliases expanded.
#[derive(Clone, Copy, Default)]
struct Size {
    values: usize,
    bytes: usize,
    depth: usize,
}

#[derive(Clone)]
struct Built {
    node: Rc<Node>,
    size: Size,
}

/// The events give the structure and the scalars. Their places are those of the tokens that the parser happened to
/// be looking at, so the punctuation between the scalars is found here.
struct Builder<'a> {
    path: &'a Path,
    text: &'a str,
    events: Parser<'a, StrInput<'a>>,
    /// Where the last token ends that has been dealt with.
    done: usize,
    offsets: Offsets<'a>,
    anchors: HashMap<usize, Built>,
    /// What the aliases so far stand for.
    aliased: Size,
}

impl<'a> Builder<'a> {
    fn error(&self, at: usize, problem: impl Display) -> Error {
        Error::at_line(self.path, input::line_at(self.text, at), problem)
    }

    fn next(&mut self) -> Result<(Event<'a>, Span)> {
        let event = self.events.next().ok_or_else(|| self.error(self.done, "it ends too soon; correct the YAML"))?;
        event.map_err(|cause| {
            let line = cause.marker().line().min(self.text.lines().count()).max(1);
            let remedy = match cause.info().starts_with("invalid indentation in") {
                true => "indent each of the value's lines further than its key",
                false => "correct the YAML",
            };
            Error::at_line(self.path, line, format_args!("{}; {remedy}", cause.info()))
        })
    }

    /// Where the next token starts.
    fn ahead(&self) -> usize {
        self.text.len() - skip_comments(&self.text[self.done..]).len()
    }

    /// Passes over the next token if it is `mark`.
    fn take(&mut self, mark: char) -> bool {
        let at = self.ahead();
        let is_next = self.text[at..].starts_with(mark);
        self.done = if is_next { at + 1 } else { self.done };
        is_next
    }

    /// Passes over an anchor or a tag.
    fn property(&mut self) -> Range<usize> {
        let start = self.ahead();
        let rest = &self.text[start..];
        let length = match rest.starts_with("!<") {
            true => rest.find('>').map(|end| end + 1),
            false => rest.find(|next: char| next.is_ascii_whitespace() || ",[]{}".contains(next)),
        };
        self.done = start + length.unwrap_or(rest.len());
        start..self.done
    }

    fn node(&mut self, event: Event<'a>, span: Span, depth: usize) -> Result<Built> {
        let (anchor, has_tag) = match &event {
            Event::Alias(anchor) => return self.alias(*anchor, span, depth),
            Event::Scalar(_, _, anchor, tag) | Event::MappingStart(anchor, tag) | Event::SequenceStart(anchor, tag) => {
                (*anchor, tag.is_some())
            }
            _ => return Err(self.error(self.ahead(), "a value is missing here; correct the YAML")),
        };
        let mut node = null(self.done);
        for _ in 0..usize::from(anchor > 0) + usize::from(has_tag) {
            let property = self.property();
            let is_anchor = self.text[property.clone()].starts_with('&');
            *(if is_anchor { &mut node.anchor } else { &mut node.tag }) = Some(property);
        }
        let size = match event {
            Event::Scalar(text, style, ..) => {
                node.kind = Kind::Scalar(style);
                node.text = text.into_owned();
                self.scalar(&mut node, span)
            }
            event => {
                node.kind = if matches!(event, Event::MappingStart(..)) { Kind::Mapping } else { Kind::Sequence };
                self.collection(&mut node, depth)?
            }
        };
        let built = Built { node: Rc::new(node), size };
        if anchor > 0 {
            self.anchors.insert(anchor, built.clone());
        }
        Ok(built)
    }

    fn alias(&mut self, anchor: usize, span: Span, depth: usize) -> Result<Built> {
        let at = self.ahead();
        let Some(built) = self.anchors.get(&anchor).cloned() else {
            return Err(self.error(at, "this alias is inside its own anchor; write its value out"));
        };
        self.aliased.values += built.size.values;
        self.aliased.bytes += built.size.bytes;
        if self.aliased.values > MAX_ALIASED_VALUES || self.aliased.bytes > MAX_ALIASED_BYTES {
            let problem = format_args!(
                "the aliases up to here stand for over {MAX_ALIASED_VALUES} values or {} MiB; split the file",
                MAX_ALIASED_BYTES >> 20
            );
            return Err(self.error(at, problem));
        }
        self.check_depth(depth + built.size.depth)?;
        self.done = self.offsets.of(span.end).max(at);
        Ok(built)
    }

    fn check_depth(&self, depth: usize) -> Result<()> {
        if depth <= MAX_DEPTH {
            return Ok(());
        }
        Err(self.error(self.ahead(), format_args!("values are nested over {MAX_DEPTH} deep here; flatten them")))
    }

    fn scalar(&mut self, node: &mut Node, span: Span) -> Size {
        node.span = self.done..self.done;
        if !(node.kind == Kind::Scalar(ScalarStyle::Plain) && node.text.is_empty()) {
            let start = self.ahead();
            let written = &self.text[start..self.offsets.of(span.end).max(start)];
            let length = match node.kind {
                Kind::Scalar(ScalarStyle::Plain) => written.len(),
                _ if node.is_block_scalar() => block_length(written, &node.text),
                _ => quoted_length(written),
            };
            self.done = start + length;
            node.span = start..self.done;
        }
        Size { values: 1, bytes: node.text.len(), depth: 0 }
    }

    fn collection(&mut self, node: &mut Node, depth: usize) -> Result<Size> {
        self.check_depth(depth + 1)?;
        let start = self.ahead();
        let (opening, closing) = if node.kind == Kind::Mapping { ('{', '}') } else { ('[', ']') };
        node.is_flow = self.take(opening);
        let column = || start - self.text[..start].rfind('\n').map_or(0, |at| at + 1);
        let position = if node.is_flow { Position::Flow } else { Position::Block(column()) };
        let mut size = Size { values: 1, bytes: 0, depth: 1 };
        loop {
            let (mut event, mut span) = self.next()?;
            if node.is_flow {
                self.take(',');
            }
            if matches!(event, Event::MappingEnd | Event::SequenceEnd) {
                break;
            }
            let gap = self.done..self.ahead();
            let mut key = None;
            if node.kind == Kind::Mapping {
                key = Some(self.key(event, span, depth)?);
                (event, span) = self.next()?;
            } else if node.is_flow {
                self.done = gap.end;
            } else {
                self.take('-');
            }
            let value = self.done;
            let is_alias = matches!(event, Event::Alias(_));
            let built = self.node(event, span, depth + 1)?;
            if node.is_flow && !is_alias && !built.node.is_scalar() && !built.node.is_flow {
                return Err(self.error(gap.end, "this item has a colon; put it in braces, or in quotes if it is text"));
            }
            let is_mapping = |node: &Node| node.kind == Kind::Mapping;
            let is_merge = key.as_ref().is_some_and(|key| &self.text[key.span.clone()] == "<<")
                && (is_mapping(&built.node)
                    || !built.node.is_scalar() && built.node.members.iter().all(|item| is_mapping(&item.node)));
            let name = key.as_ref().map_or_else(|| node.members.len().to_string(), |key| name_of(key));
            size.values += built.size.values;
            size.bytes += built.size.bytes + name.len();
            size.depth = size.depth.max(built.size.depth + 1);
            node.members.push(Member {
                name,
                key: key.map(|key| key.span.clone()),
                span: gap.end..self.done,
                value: value..self.done,
                gap,
                position,
                is_alias,
                is_merge,
                node: built.node,
            });
        }
        if node.is_flow {
            self.take(closing);
        }
        node.span = start..self.done.max(start);
        Ok(size)
    }

    /// Reads a key, and the colon after it.
    fn key(&mut self, event: Event<'a>, span: Span, depth: usize) -> Result<Rc<Node>> {
        let at = self.ahead();
        let is_explicit = matches!(self.text.as_bytes()[at..], [b'?' | b':', b' ' | b'\t' | b'\r' | b'\n', ..]);
        if !is_explicit && matches!(event, Event::Scalar(..)) {
            let key = self.node(event, span, depth + 1)?.node;
            if !key.span.is_empty() && self.take(':') {
                return Ok(key);
            }
        }
        Err(self.error(at, "this is not a simple key with a colon; write `key: value`, and quote a text with braces"))
    }
}

/// A key's text. Rails makes a symbol of every key, so `:open` is the same key as `open`.
fn name_of(key: &Node) -> String {
    let symbol = key.text.strip_prefix(':').filter(|_| key.kind == Kind::Scalar(ScalarStyle::Plain));
    symbol.unwrap_or(&key.text).to_owned()
}

/// The length of the quoted scalar that `written` begins with. The parser's span takes in a comment after it.
fn quoted_length(written: &str) -> usize {
    let bytes = written.as_bytes();
    let mut at = 1;
    while let Some(&byte) = bytes.get(at) {
        match (bytes[0], &bytes[at..]) {
            (b'"', [b'\\', ..]) | (b'\'', [b'\'', b'\'', ..]) => at += 2,
            (quote, _) if byte == quote => return at + 1,
            _ => at += 1,
        }
    }
    written.len()
}

/// The length of a block scalar, without the blank lines after it that are no part of its `text`.
fn block_length(written: &str, text: &str) -> usize {
    let mut end = line_end(written, written.trim_ascii_end().len());
    let tail = &text[text.trim_ascii_end().len()..];
    let breaks = tail.strip_suffix('\n').unwrap_or(tail).matches('\n').count();
    for _ in 0..breaks + usize::from(!text.is_empty() && tail.len() == text.len()) {
        end = written[end..].find('\n').map_or(end, |length| line_end(written, end + length + 1));
    }
    end
}
