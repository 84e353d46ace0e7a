//! An element, and where its parts lie in the text.

use std::ops::Range;

pub(crate) struct Element {
    /// The element's name, with its prefix.
    pub name: String,
    pub attributes: Vec<(String, String)>,
    pub children: Vec<Node>,
    pub span: Range<usize>,
    /// The place of what lies between the element's tags.
    pub inner: Range<usize>,
    pub line: usize,
    /// How many elements hold this one, which is 0 for the root.
    pub depth: usize,
}

pub(crate) enum Node {
    Element(Element),
    Text(String),
    /// A reference to an entity that the file declares.
    Entity(Range<usize>),
    /// A comment or a processing instruction.
    Comment(Range<usize>),
}

impl Element {
    pub fn local_name(&self) -> &str {
        self.name.split_once(':').map_or(&self.name, |(_, local)| local)
    }

    /// The value of an attribute, unless it is blank.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|found| found.0 == name).map(|found| &*found.1).filter(|value| !value.is_empty())
    }

    /// Whether an attribute has one of some values, in any letter case.
    pub fn has_value(&self, name: &str, values: &[&str]) -> bool {
        self.get(name).is_some_and(|found| values.iter().any(|value| value.eq_ignore_ascii_case(found.trim())))
    }

    pub fn elements(&self) -> impl Iterator<Item = &Self> {
        self.children.iter().filter_map(|node| if let Node::Element(element) = node { Some(element) } else { None })
    }

    pub fn all(&self, local_name: &str) -> impl Iterator<Item = &Self> {
        self.elements().filter(move |element| element.local_name() == local_name)
    }

    pub fn first(&self, local_name: &str) -> Option<&Self> {
        self.all(local_name).next()
    }

    /// The element's own text, without that of the elements in it.
    pub fn text(&self) -> String {
        self.children.iter().filter_map(|node| if let Node::Text(text) = node { Some(&**text) } else { None }).collect()
    }

    pub fn start_tag(&self) -> Range<usize> {
        self.span.start..self.inner.start
    }

    /// Where `text` has an attribute, with the space before it, or else where it would go.
    pub fn place_of(&self, name: &str, text: &str) -> Range<usize> {
        let tag = &text[self.start_tag()];
        let mut done = 1 + self.name.len();
        for (found, _) in &self.attributes {
            let quote = tag[done..].find(['"', '\'']).map(|at| done + at);
            let end = quote.and_then(|at| Some(at + 2 + tag[at + 1..].find(&tag[at..=at])?)).unwrap_or(done);
            if found == name {
                return self.span.start + done..self.span.start + end;
            }
            done = end;
        }
        self.span.start + done..self.span.start + done
    }

    /// The place of the end tag, which is empty for `<x/>`.
    pub fn end_tag(&self) -> Range<usize> {
        self.inner.end..self.span.end
    }
}

/// Whether XML 1.0 can hold a character, even as a reference.
pub(crate) fn is_allowed(character: char) -> bool {
    matches!(character, '\t' | '\n' | '\r' | ' '..='\u{fffd}' | '\u{10000}'..)
}

/// Escapes text for an element's content, and leaves out what XML cannot hold.
pub(crate) fn escaped(text: &str) -> String {
    // A parser would read a bare CR as LF.
    quick_xml::escape::partial_escape(text.replace(|character| !is_allowed(character), "")).replace('\r', "&#13;")
}
