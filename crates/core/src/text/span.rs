//! A protected span: where it lies in its text, and what kind of thing it is.

use std::ops::Range;

/// A span of a message that a translation must carry over unchanged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Placeholder {
    /// Where the span lies in its text, in bytes.
    pub range: Range<usize>,
    /// What the span is, which decides where it may move.
    pub kind: Kind,
    /// The first argument, counting from 1, that an unnamed printf directive consumes. A tag has that of the
    /// directives inside it: `<a href="%s">` is one placeholder.
    pub argument: Option<usize>,
}

impl Placeholder {
    pub(super) fn new(range: Range<usize>, kind: Kind) -> Self {
        Self { range, kind, argument: None }
    }
}

/// The class of a protected span.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// A directive that prints text, or does not say what it prints: `%s`, `{0}`, `$HOME`, `:name`.
    Text,
    /// A directive that prints a number: `%d`, `{size:.2f}`.
    Number,
    /// A command-line option, without its value.
    Option,
    /// An address, a path, an identifier or a key. Among protected spans, also code and date patterns.
    Name,
    /// What begins a pair: `<b>`, and among protected spans also a mark such as `**` or a colour code.
    OpeningTag,
    /// What ends a pair, such as `</b>`.
    ClosingTag,
    /// `%%`, an entity, a backslash escape or an empty element.
    Symbol,
}
