//! A file of strings as a tree of entries with keys, whatever its format.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use crate::xml::Element;
use crate::yaml;

/// Identifies an entry in a file and in its translations. It is a hash of the entry's path, so that long names and deep
/// nesting cost no memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Key(u64);

impl Key {
    /// The key of the entry called `name` inside this one. The default key is that of the file itself.
    pub fn child(self, name: impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        (self.0, name).hash(&mut hasher);
        Self(hasher.finish())
    }
}

/// A file's entries.
pub(crate) struct Outline<'a> {
    pub text: &'a str,
    pub root: Container,
    pub notation: Notation,
}

/// How a format writes one entry after another.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Notation {
    /// Commas part the entries.
    Json,
    /// The entries are elements.
    Xml,
    /// Each entry begins a line, as in `key=value`. Its span ends before its line end.
    Lines,
    /// The entries are elements in which white space may be significant, so they are never indented anew.
    Xliff,
    /// The entries are YAML's members. One that the file has only through an alias or a merge key has an empty span,
    /// at the start of the member which has that.
    Yaml,
}

/// A string, or a group of entries, under a key.
pub(crate) struct Entry {
    pub key: Key,
    /// The place of the whole entry, with its name.
    pub span: Range<usize>,
    /// The part of the entry that is replaced if it is blank.
    pub value: Range<usize>,
    pub content: Content,
}

/// What an entry holds.
pub(crate) enum Content {
    /// The entry holds nothing that a person has written.
    Blank,
    Filled,
    Entries(Container),
}

/// A file's top level, or a group of entries in it.
#[derive(Default)]
pub(crate) struct Container {
    pub entries: Vec<Entry>,
    /// The stretch from where the first entry may go to the closing bracket or tag. It must not reach past the
    /// `span` of the entry that holds it, so for an empty `[section]` it begins before the header's line end.
    pub inside: Range<usize>,
    /// Whether the entries are known by their places.
    pub is_list: bool,
    /// The name of an XML element that is written as `<name/>`.
    pub empty_element: Option<String>,
}

impl Container {
    pub fn of_element(element: &Element, entries: Vec<Entry>) -> Self {
        let empty_element = element.end_tag().is_empty().then(|| element.name.clone());
        Self { entries, inside: element.inner.clone(), is_list: false, empty_element }
    }
}

impl Entry {
    pub fn container(&self) -> Option<&Container> {
        if let Content::Entries(container) = &self.content { Some(container) } else { None }
    }
}

impl<'a> Outline<'a> {
    /// One level of indentation, as the file's first entry has it.
    pub(super) fn indent(&self) -> &'a str {
        let margin = self.root.entries.first().map_or("", |first| margin(self.text, first.span.start));
        margin.rsplit_once('\n').map_or("", |(_, indent)| indent)
    }

    /// The place of the comma that parts an entry from the next, if the notation has such commas.
    pub(in crate::document) fn comma_after(&self, entry: &Entry) -> Option<usize> {
        let rest = match self.notation {
            Notation::Json => skip_json_comments(&self.text[entry.span.end..]),
            Notation::Yaml => yaml::skip_comments(&self.text[entry.span.end..]),
            _ => return None,
        };
        rest.starts_with(',').then_some(self.text.len() - rest.len())
    }

    /// Passes over a comment on the rest of the line, which belongs to what comes before it.
    pub(in crate::document) fn after_line_comment(&self, at: usize) -> usize {
        let rest = self.text[at..].trim_start_matches([' ', '\t']);
        let through = |end: &str| rest.find(end).map(|found| found + end.len());
        let length = match self.notation {
            Notation::Json if rest.starts_with("/*") => through("*/"),
            Notation::Json if rest.starts_with("//") => rest.lines().next().map(str::len),
            Notation::Xml | Notation::Xliff if rest.starts_with("<!--") => through("-->"),
            Notation::Yaml if rest.starts_with('#') => Some(yaml::line_end(rest, 0)),
            Notation::Lines => Some(rest.lines().next().map_or(0, str::len)),
            _ => None,
        };
        length.map_or(at, |length| self.text.len() - rest.len() + length)
    }
}

/// Calls `action` for each entry, at any depth.
pub(crate) fn visit(entries: &[Entry], action: &mut impl FnMut(&Entry)) {
    for entry in entries {
        action(entry);
        entry.container().into_iter().for_each(|inner| visit(&inner.entries, action));
    }
}

/// The white space before `at`, from the last line break in it.
pub(crate) fn margin(text: &str, at: usize) -> &str {
    let space = &text[text[..at].trim_ascii_end().len()..at];
    let line_break = space.rfind('\n').map(|found| found - usize::from(space[..found].ends_with('\r')));
    &space[line_break.unwrap_or(0)..]
}

fn skip_json_comments(mut text: &str) -> &str {
    loop {
        text = text.trim_start();
        let end = match text.as_bytes() {
            [b'/', b'/', ..] => "\n",
            [b'/', b'*', ..] => "*/",
            _ => return text,
        };
        text = text[2..].split_once(end).map_or("", |(_, rest)| rest);
    }
}
