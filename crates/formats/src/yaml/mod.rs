//! YAML as a tree that knows where each of its parts is written.

mod padding;
mod parser;
mod scalars;
mod writer;

use std::collections::HashSet;
use std::ops::Range;
use std::rc::Rc;

pub(crate) use parser::parse;
pub(crate) use saphyr_parser::ScalarStyle;
pub(crate) use scalars::{double_quoted, escaped, literal, plain, plain_in_flow, single_quoted};
pub(crate) use writer::Writer;

/// A scalar, a mapping or a sequence. An alias shares the node of its anchor, so that reading expands nothing.
pub(crate) struct Node {
    /// Where the node is written, without its anchor and its tag.
    pub span: Range<usize>,
    pub anchor: Option<Range<usize>>,
    pub tag: Option<Range<usize>>,
    pub kind: Kind,
    /// Whether a collection is written between brackets or braces.
    pub is_flow: bool,
    /// A scalar's text, without its quoting and escapes.
    pub text: String,
    /// A collection's members as they are written, merge keys among them.
    pub members: Vec<Member>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Scalar(ScalarStyle),
    Mapping,
    Sequence,
}

/// How a member stands in its collection.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Position {
    /// The member's key or dash is in this column, from 0.
    Block(usize),
    /// The member is between brackets or braces.
    Flow,
}

/// A mapping's key with its value, or a sequence's item.
pub(crate) struct Member {
    /// The key's text, or the item's index.
    pub name: String,
    /// Where the key is written. `None` for an item.
    pub key: Option<Range<usize>>,
    /// The place of the whole member, from its key or dash.
    pub span: Range<usize>,
    /// The place of all that follows the colon or the dash.
    pub value: Range<usize>,
    /// The place of the white space and the comments before the member.
    pub gap: Range<usize>,
    pub position: Position,
    pub is_alias: bool,
    /// Whether the key is `<<`, which gives its mapping the members of others.
    pub is_merge: bool,
    pub node: Rc<Node>,
}

/// A member that a collection has once it is loaded.
#[derive(Clone, Copy)]
pub(crate) struct Child<'a> {
    pub member: &'a Member,
    /// The merge key through which the collection has the member, if it is not its own.
    pub merge: Option<&'a Member>,
    /// Whether the member's value is reached through an alias.
    pub is_aliased: bool,
}

impl Node {
    pub fn is_scalar(&self) -> bool {
        matches!(self.kind, Kind::Scalar(_))
    }

    /// Whether the node is a scalar under `|` or `>`.
    pub fn is_block_scalar(&self) -> bool {
        matches!(self.kind, Kind::Scalar(ScalarStyle::Literal | ScalarStyle::Folded))
    }

    /// Whether the node is a null, an empty string or an empty collection.
    pub fn is_blank(&self) -> bool {
        match self.kind {
            Kind::Scalar(ScalarStyle::Plain) => ["", "~", "null", "Null", "NULL"].contains(&&*self.text),
            Kind::Scalar(_) => self.text.is_empty(),
            _ => self.members.is_empty(),
        }
    }

    /// The collection's members, with those that it inherits in the place of each merge key.
    pub fn children(&self) -> Vec<Child<'_>> {
        let mut children = Vec::new();
        let mut names: Option<HashSet<&str>> = None;
        for member in &self.members {
            if !member.is_merge {
                children.push(Child { member, merge: None, is_aliased: member.is_alias });
                continue;
            }
            let names = names.get_or_insert_with(|| self.members.iter().map(|own| &*own.name).collect());
            for merged in member.merged() {
                let inherited = merged.node.children().into_iter().filter(|child| names.insert(&child.member.name));
                children.extend(inherited.map(|child| Child {
                    member: child.member,
                    merge: Some(member),
                    is_aliased: child.is_aliased || member.is_alias || merged.is_alias,
                }));
            }
        }
        children
    }
}

impl Member {
    /// For a merge key, the members whose values are the mappings that it names: itself, or the items of its list.
    pub fn merged(&self) -> &[Self] {
        if self.node.kind == Kind::Sequence { &self.node.members } else { std::slice::from_ref(self) }
    }

    /// The place of the lines of comment straight above the member, from the start of the first to that of the
    /// member's own line. `None` if the member does not begin its line.
    pub fn lines_above(&self, text: &str) -> Option<Range<usize>> {
        let line = line_start(text, self.span.start)?;
        let mut start = line;
        for above in text[self.gap.start.min(line)..line].split_inclusive('\n').rev() {
            let begins_line = line_start(text, start - above.len()) == Some(start - above.len());
            if !(begins_line && above.trim_start().starts_with('#')) {
                break;
            }
            start -= above.len();
        }
        Some(start..line)
    }
}

/// Where the line of `at` starts, if only spaces come before `at` in it.
pub(crate) fn line_start(text: &str, at: usize) -> Option<usize> {
    let before = text[..at].trim_end_matches(' ');
    (before.is_empty() || before.ends_with('\n')).then_some(before.len())
}

/// Where the line of `at` ends, before its line break.
pub(crate) fn line_end(text: &str, at: usize) -> usize {
    text[at..].find(['\r', '\n']).map_or(text.len(), |length| at + length)
}

/// How many spaces a line begins with.
pub(crate) fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

/// The text after any white space and comments at its start.
pub(crate) fn skip_comments(mut text: &str) -> &str {
    loop {
        text = text.trim_ascii_start();
        if !text.starts_with('#') {
            return text;
        }
        text = &text[line_end(text, 0)..];
    }
}
