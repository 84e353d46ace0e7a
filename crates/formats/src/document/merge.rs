//! Adds to an existing file the entries that only its source has, and changes nothing else in it.
//!
//! Each format describes a file as an [`Outline`]: a tree of entries with keys. The merge works on those trees alone.

mod outline;
mod yaml;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::path::Path;

use lichen_core::text::spliced;
use lichen_core::{Error, Result};
pub(crate) use outline::{Container, Content, Entry, Key, Notation, Outline, margin, visit};

use crate::{Tally, input};

/// Entries that a translation can do without, so that they are not added for their own sake. One that is mapped to a
/// key is added if that key is missing too, as a description goes with its message.
pub(crate) type Optional = HashMap<Key, Option<Key>>;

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
        let has_no_shape = existing.notation == Notation::Yaml && existing.root.entries.is_empty();
        if source.root.is_list != existing.root.is_list && !has_no_shape {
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
            yaml: yaml::Transfers::default(),
            merge: Self::default(),
        };
        merger.merge_containers(&source.root, &existing.root)?;
        merger.merge.edits.extend(merger.yaml.edits(source.text, existing.text, path)?);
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
    /// What is taken from a source in YAML, whose layout depends on where it goes.
    yaml: yaml::Transfers,
    merge: Merge,
}

impl<'a> Merger<'a> {
    fn merge_containers(&mut self, source: &'a Container, existing: &Container) -> Result<()> {
        let mut places = HashMap::<Key, usize>::new();
        // The blank entries that a later one has the key of. They are filled with it, so that the two stay alike.
        let mut twins = HashMap::<Key, Vec<&Entry>>::new();
        for (place, entry) in existing.entries.iter().enumerate() {
            let earlier = places.insert(entry.key, place).map(|earlier| &existing.entries[earlier]);
            if let Some(earlier) = earlier.filter(|earlier| matches!(earlier.content, Content::Blank)) {
                twins.entry(entry.key).or_default().push(earlier);
            }
        }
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
                if matches!(existing.entries[place].content, Content::Blank) {
                    twins.get(&entry.key).into_iter().flatten().try_for_each(|twin| self.merge_entries(entry, twin))?;
                }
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
                _ if self.existing.notation == Notation::Yaml => self.yaml.add(&entries, existing, previous),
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
                if self.existing.notation == Notation::Yaml {
                    self.yaml.fill(source, existing);
                } else {
                    let value = self.restyled(&self.source.text[source.value.clone()]);
                    self.merge.edits.push((existing.value.clone(), value));
                }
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
        let comma = self.existing.comma_after(previous);
        let end = comma.map_or(previous.span.end, |at| at + 1);
        if self.existing.notation == Notation::Json && comma.is_none() {
            self.merge.edits.push((end..end, ",".to_owned()));
        }
        let mut before = margin(text, previous.span.start).to_owned();
        if self.existing.notation == Notation::Lines && !before.contains('\n') {
            // An entry that does not begin a line shows no indentation to follow, as Fluent's value does not for an
            // attribute.
            let own = margin(self.source.text, entries[0].span.start).rsplit_once('\n');
            let own = own.filter(|_| previous.span.start > before.len());
            before = [self.newline, own.map_or(&before, |(_, indent)| indent)].concat();
        }
        let added = self.listed(entries, &before, comma.is_some());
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
