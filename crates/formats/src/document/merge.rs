//! Adds to an existing file the entries that only its source has, and changes nothing else in it.
//!
//! Each format describes a file as an [`Outline`]: a tree of entries with keys. The merge works on those trees alone.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::path::Path;

use lichen_core::text::spliced;
use lichen_core::{Error, Result};

use crate::xml::Element;
use crate::{Tally, input};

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

/// Entries that a translation can do without, so that they are not added for their own sake. One that is mapped to a
/// key is added if that key is missing too, as a description goes with its message.
pub(crate) type Optional = HashMap<Key, Option<Key>>;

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
    #[allow(dead_code, reason = "so far only the example filter has such entries")]
    Lines,
    /// The entries are elements in which white space may be significant, so they are never indented anew.
    Xliff,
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

/// The changes to an existing file.
#[derive(Default)]
pub(crate) struct Merge {
    edits: Vec<(Range<usize>, String)>,
    /// The keys of all that is taken from the source.
    pub taken: HashSet<Key>,
    /// The keys in lists whose lengths differ, where the same place may hold different things.
    pub unaligned: HashSet<Key>,
    /// How many entries go at the end of such a list.
    pub appended: usize,
    pub kept: Tally,
}

impl Merge {
    /// `path` names the existing file in errors.
    pub fn new(source: &Outline, existing: &Outline, optional: &Optional, path: &Path) -> Result<Self> {
        if source.root.is_list != existing.root.is_list {
            let problem = "one of this file and its source is a list, and the other is not; choose another output";
            return Err(Error::in_file(path, problem));
        }
        let mut present = HashMap::new();
        visit(&existing.root.entries, &mut |entry| {
            present.insert(entry.key, !matches!(entry.content, Content::Blank));
        });

        let newline = input::newline_of(existing.text);
        let mut merger = Merger {
            source,
            existing,
            optional,
            path,
            present,
            source_indent: source.indent(),
            indent: existing.indent(),
            newline,
            merge: Self::default(),
        };
        merger.merge_containers(&source.root, &existing.root)?;
        Ok(merger.merge)
    }

    /// All the text that is taken from the source.
    pub fn added_text(&self) -> String {
        self.edits.iter().map(|(_, text)| text.as_str()).collect()
    }

    /// The existing file's `text` with these changes, and with `more`, which overlap none of them.
    pub fn applied(&self, text: &str, more: Vec<(Range<usize>, String)>) -> String {
        let mut edits = [more, self.edits.clone()].concat();
        edits.sort_by_key(|(span, _)| (span.start, span.end));
        spliced(text, edits)
    }
}

struct Merger<'a> {
    source: &'a Outline<'a>,
    existing: &'a Outline<'a>,
    optional: &'a Optional,
    path: &'a Path,
    /// Each key of the existing file, and whether it has a value there.
    present: HashMap<Key, bool>,
    /// One level of indentation in the source.
    source_indent: &'a str,
    /// One level of indentation in the existing file.
    indent: &'a str,
    newline: &'static str,
    merge: Merge,
}

impl<'a> Merger<'a> {
    fn merge_containers(&mut self, source: &'a Container, existing: &Container) -> Result<()> {
        let places: HashMap<Key, usize> = existing.entries.iter().map(|entry| entry.key).zip(0..).collect();
        if source.is_list && source.entries.len() != existing.entries.len() {
            visit(&source.entries, &mut |entry| self.merge.unaligned.extend([entry.key]));
        }
        // The new entries, by the place of the existing one that they follow.
        let mut additions = BTreeMap::<Option<usize>, Vec<&Entry>>::new();
        let mut previous = None;
        let last_starts: HashMap<Key, usize> = source.entries.iter().map(|one| (one.key, one.span.start)).collect();
        let mut waiting = Vec::from_iter(source.entries.iter().rev());
        while let Some(entry) = waiting.pop() {
            // JSON's readers heed the last of two members that have one name.
            if last_starts.get(&entry.key).is_some_and(|&start| start != entry.span.start) {
                continue;
            }
            if let Some(&place) = places.get(&entry.key) {
                previous = Some(place);
                self.merge_entries(entry, &existing.entries[place])?;
            } else if let Some(inner) = entry.container().filter(|inner| self.has_any(inner)) {
                if self.source.notation == Notation::Json {
                    let problem = "keys that are joined by dots here are nested in the source; write both files alike";
                    let line = input::line_at(self.existing.text, existing.inside.start);
                    return Err(Error::at_line(self.path, line, problem));
                }
                // The existing file groups these entries otherwise.
                waiting.extend(inner.entries.iter().rev());
            } else if !self.present.contains_key(&entry.key) && (source.is_list || self.is_wanted(entry.key)) {
                self.merge.appended += usize::from(source.is_list && previous.is_some());
                self.take(entry);
                additions.entry(previous).or_default().push(entry);
            }
        }
        for (previous, entries) in additions {
            match previous {
                Some(place) => self.insert_after(&entries, existing, place),
                None => self.insert_first(&entries, source, existing),
            }
        }
        Ok(())
    }

    fn merge_entries(&mut self, source: &'a Entry, existing: &Entry) -> Result<()> {
        match (&source.content, &existing.content) {
            (Content::Entries(from), Content::Entries(into)) if from.is_list == into.is_list => {
                return self.merge_containers(from, into);
            }
            (Content::Blank, _) | (Content::Filled, Content::Filled) => {}
            (_, Content::Blank) if self.is_wanted(source.key) => {
                self.take(source);
                self.merge.edits.push((existing.value.clone(), self.restyled(&self.source.text[source.value.clone()])));
            }
            (_, Content::Blank) => {}
            _ => self.merge.kept.add(1, "of another structure than in the source"),
        }
        Ok(())
    }

    fn has_any(&self, container: &Container) -> bool {
        let mut has_any = false;
        visit(&container.entries, &mut |entry| has_any |= self.present.contains_key(&entry.key));
        has_any
    }

    fn is_wanted(&self, key: Key) -> bool {
        match self.optional.get(&key) {
            None => true,
            Some(None) => false,
            Some(Some(companion)) => self.present.get(companion) != Some(&true),
        }
    }

    fn take(&mut self, entry: &Entry) {
        visit(std::slice::from_ref(entry), &mut |inner| self.merge.taken.extend([inner.key]));
    }

    fn insert_after(&mut self, entries: &[&Entry], existing: &Container, place: usize) {
        let text = self.existing.text;
        let previous = &existing.entries[place];
        let mut end = previous.span.end;
        let mut has_comma = false;
        if self.existing.notation == Notation::Json {
            let next = skip_json_comments(&text[end..]);
            has_comma = next.starts_with(',');
            match has_comma {
                true => end = text.len() - next.len() + 1,
                false => self.merge.edits.push((end..end, ",".to_owned())),
            }
        }
        let mut margin = margin(text, previous.span.start).to_owned();
        if self.existing.notation == Notation::Lines && !margin.contains('\n') {
            margin.insert_str(0, self.newline);
        }
        let added = self.listed(entries, &margin, has_comma);
        let at = self.existing.after_line_comment(end);
        self.merge.edits.push((at..at, added));
    }

    fn insert_first(&mut self, entries: &[&Entry], source: &Container, existing: &Container) {
        let text = self.existing.text;
        if self.existing.notation == Notation::Lines {
            // The new lines go before the first entry, and so after any comments that head the file.
            let at = existing.entries.first().map_or(existing.inside.end, |first| first.span.start);
            let (before, indent) = text[..at].split_at(text[..at].trim_end_matches([' ', '\t']).len());
            let margin = [self.newline, indent].concat();
            let added = self.listed(entries, &margin, false) + &margin;
            let skipped = if before.is_empty() || before.ends_with('\n') { margin.len() } else { 0 };
            return self.merge.edits.push((at..at, added[skipped..].to_owned()));
        }
        let at = self.existing.after_line_comment(existing.inside.start);
        if let Some(first) = existing.entries.first() {
            let added = self.listed(entries, margin(text, first.span.start), true);
            return self.merge.edits.push((at..at, added));
        }
        let mut added = self.listed(entries, &self.restyled(margin(self.source.text, entries[0].span.start)), false);
        if !text[existing.inside.clone()].contains('\n') {
            added += &self.restyled(margin(self.source.text, source.inside.end));
        }
        self.merge.edits.push(match &existing.empty_element {
            Some(name) => (existing.inside.start - "/>".len()..existing.inside.start, format!(">{added}</{name}>")),
            None => (at..at, added),
        });
    }

    /// The source's entries, each after `margin`. In JSON, commas part them, and one ends them if more is to follow.
    fn listed(&self, entries: &[&Entry], margin: &str, more_follows: bool) -> String {
        let separator = if self.source.notation == Notation::Json { "," } else { "" };
        let written = |entry: &&Entry| format!("{margin}{}", self.restyled(&self.source.text[entry.span.clone()]));
        Vec::from_iter(entries.iter().map(written)).join(separator) + if more_follows { separator } else { "" }
    }

    /// A stretch of the source with the existing file's line ends and indentation.
    fn restyled(&self, text: &str) -> String {
        let from = self.source_indent;
        let may_indent = self.source.notation != Notation::Xliff && !from.is_empty() && !self.indent.is_empty();
        let mut restyled = String::new();
        for (number, line) in text.replace("\r\n", "\n").split('\n').enumerate() {
            if number == 0 {
                restyled += line;
                continue;
            }
            let rest = if may_indent { line.trim_start_matches(from) } else { line };
            let levels = (line.len() - rest.len()) / from.len().max(1);
            restyled.extend([self.newline, &self.indent.repeat(levels), rest]);
        }
        restyled
    }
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
    fn indent(&self) -> &'a str {
        let margin = self.root.entries.first().map_or("", |first| margin(self.text, first.span.start));
        margin.rsplit_once('\n').map_or("", |(_, indent)| indent)
    }

    /// Passes over a comment on the rest of the line, which belongs to what comes before it.
    pub(super) fn after_line_comment(&self, at: usize) -> usize {
        let rest = self.text[at..].trim_start_matches([' ', '\t']);
        let through = |end: &str| rest.find(end).map(|found| found + end.len());
        let length = match self.notation {
            Notation::Json if rest.starts_with("/*") => through("*/"),
            Notation::Json if rest.starts_with("//") => rest.lines().next().map(str::len),
            Notation::Xml | Notation::Xliff if rest.starts_with("<!--") => through("-->"),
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

pub(super) fn skip_json_comments(mut text: &str) -> &str {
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
