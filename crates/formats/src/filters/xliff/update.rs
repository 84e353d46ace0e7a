//! Brings an existing XLIFF file up to date with its source. Units are matched by their `<file>` and their id.

use std::collections::{HashMap, HashSet};

use lichen_core::{Error, Language, LanguagePair, Result};

use super::notes::{other_notes, reopened_segments};
use super::{other_language, reason_to_keep};
use crate::Pair;
use crate::codes::{self, Fragment};
use crate::document::{
    Container, Content, Document, Entry, HAS_TARGET, Key, Merge, Notation, Optional, Outline, Plan, declarations, visit,
};
use crate::languages::nearness;
use crate::xliff::{State, Unit, for_each_unit, name_of_file};
use crate::xml::{Element, Xml};

/// What decides whether a unit of the existing file gives way to the source's.
struct Summary {
    /// The text and codes of the unit's source, without white space, which a tool's segmentation changes.
    source: String,
    has_translation: bool,
    /// Whether a person has translated, locked or finished any of the unit.
    has_work: bool,
    notes: Vec<String>,
}

/// `existing` with the units that only `source` has. A unit in which nobody has worked is replaced if its source has
/// changed.
pub(super) fn updated(source: &Document, existing: Document, languages: &LanguagePair) -> Result<Document> {
    source.plan(Some(languages))?;
    existing.plan(Some(languages))?;
    let source_root = whole(source)?;
    let root = whole(&existing)?;
    check_version(&existing, &root, &source_root)?;

    let mut outliner = Outliner { to: &languages.to, names_files: false };
    let mut originals = outliner.summaries(source, &source_root)?;
    let mut current = outliner.summaries(&existing, &root)?;
    // Tools name a lone <file> as they please, so it is the same one if it has a unit in common.
    let is_shared = |(key, unit): (&Key, &Summary)| originals.get(key).is_some_and(|other| other.source == unit.source);
    if root.all("file").count() > 1 || source_root.all("file").count() > 1 || !current.iter().any(is_shared) {
        outliner.names_files = true;
        originals = outliner.summaries(source, &source_root)?;
        current = outliner.summaries(&existing, &root)?;
    }

    let mut replaced = HashSet::new();
    let mut changed = 0;
    for (key, unit) in &current {
        let Some(original) = originals.get(key) else { continue };
        let is_changed = original.source != unit.source;
        if unit.has_work || unit.notes.iter().any(|note| !original.notes.contains(note)) {
            changed += usize::from(is_changed);
        } else if is_changed || original.has_translation {
            replaced.insert(*key);
        }
    }
    let from = outliner.outline(&source.text, &source_root, &HashSet::new());
    let into = outliner.outline(&existing.text, &root, &replaced);
    let merge = Merge::new(&from, &into, &Optional::new(), &existing.path)?;
    let declarations = declarations::missing(&merge.added_text(), &source.text, &existing.text, &existing.path)?;

    let mut updated =
        Document { text: merge.applied(&existing.text, declarations), changed_sources: changed, ..existing };
    let mut not_in_source = HashSet::new();
    visit(&outliner.outline(&updated.text, &whole(&updated)?, &HashSet::new()).root.entries, &mut |entry| {
        not_in_source.extend((!originals.contains_key(&entry.key)).then_some(entry.span.start));
    });
    updated.not_in_source = not_in_source;
    Ok(updated)
}

/// Refuses a translation that could not take its source's units as they are written.
pub(super) fn check_version(existing: &Document, root: &Element, source_root: &Element) -> Result<()> {
    if root.name != source_root.name || root.get("srcLang").is_some() != source_root.get("srcLang").is_some() {
        let problem = "this is XLIFF of another version than its source, or with another prefix; choose another output";
        return Err(Error::in_file(&existing.path, problem));
    }
    Ok(())
}

/// The confirmed translations of an XLIFF file.
pub(super) fn pairs(document: &Document, languages: &LanguagePair) -> Result<Vec<Pair>> {
    let plan = Plan::new(document, Some(languages));
    let mut pairs = Vec::new();
    each_unit(document, |unit| {
        if !unit.translates() || other_language(&plan, unit).is_some() {
            return;
        }
        for segment in unit.segments().iter().filter(|one| matches!(one.state, State::Translated | State::Finished)) {
            let source = &segment.source.pieces;
            if let Some(target) = segment.target.as_ref().filter(|target| !codes::is_blank(&target.pieces))
                && !codes::is_blank(source)
            {
                pairs.push(Pair { context: unit.name().map(str::to_owned), ..codes::pair(source, &target.pieces) });
            }
        }
    })?;
    Ok(pairs)
}

pub(super) fn whole(document: &Document) -> Result<Element> {
    Xml::of_text(&document.path, &document.text).whole()
}

pub(super) fn each_unit(document: &Document, mut action: impl FnMut(&Unit)) -> Result<()> {
    let mut xml = Xml::of_text(&document.path, &document.text);
    let root = xml.root()?;
    for_each_unit(&mut xml, root, |unit| {
        action(&unit);
        Ok(())
    })
}

impl Summary {
    fn of(unit: &Unit, text: &str) -> Self {
        let segments = reopened_segments(unit, text);
        let reasons = Vec::from_iter(segments.iter().filter_map(|segment| reason_to_keep(unit, segment)));
        let pieces = segments.iter().flat_map(|segment| &segment.source.pieces);
        let words = pieces.flat_map(|piece| match piece {
            Fragment::Text(text) => text.split_whitespace(),
            Fragment::Code(code) => code.key.split_whitespace(),
        });
        let mut targets = segments.iter().filter_map(|segment| segment.target.as_ref());
        let has_target = targets.any(|target| !codes::is_blank(&target.pieces));
        Self {
            source: words.collect(),
            has_translation: has_target && reasons.iter().any(|reason| [HAS_TARGET, "finished"].contains(reason)),
            has_work: !reasons.is_empty() && (has_target || unit.translates())
                || unit.element.first("alt-trans").is_some(),
            notes: other_notes(unit),
        }
    }
}

/// Gives keys to files, groups and units.
pub(super) struct Outliner<'a> {
    pub to: &'a Language,
    /// Whether the name of a `<file>` is a part of its key.
    pub names_files: bool,
}

impl Outliner<'_> {
    fn summaries(&self, document: &Document, root: &Element) -> Result<HashMap<Key, Summary>> {
        let mut by_start = HashMap::new();
        each_unit(document, |unit| by_start.extend([(unit.element.span.start, Summary::of(unit, &document.text))]))?;
        let mut summaries = HashMap::new();
        visit(&self.outline(&document.text, root, &HashSet::new()).root.entries, &mut |entry| {
            summaries.extend(by_start.remove(&entry.span.start).map(|summary| (entry.key, summary)));
        });
        Ok(summaries)
    }

    /// The files, groups and units under `root`. The units in `blank` are those that may be replaced.
    pub fn outline<'a>(&self, text: &'a str, root: &Element, blank: &HashSet<Key>) -> Outline<'a> {
        Outline {
            text,
            root: self.container(root, Key::default(), blank, &mut HashMap::new()),
            notation: Notation::Xliff,
        }
    }

    /// The entries inside `parent`. `seen` counts each name so far, which tells apart elements that have the same id or
    /// none.
    fn container(
        &self,
        parent: &Element,
        file: Key,
        blank: &HashSet<Key>,
        seen: &mut HashMap<Key, usize>,
    ) -> Container {
        let mut entries = Vec::new();
        let mut start = parent.inner.start;
        for element in parent.elements() {
            let kind = element.local_name();
            let name = match kind {
                "file" => self.file_name(element),
                "body" | "group" | "trans-unit" | "unit" => {
                    let id = ["id", "resname", "name"].iter().find_map(|name| element.get(name));
                    file.child((kind, id))
                }
                // Headers, notes and contexts come before the first unit.
                _ => {
                    start = if entries.is_empty() { element.span.end } else { start };
                    continue;
                }
            };
            let key = name.child(*seen.entry(name).and_modify(|count| *count += 1).or_default());
            let content = match kind {
                "file" => Content::Entries(self.container(element, key, blank, seen)),
                "body" | "group" => Content::Entries(self.container(element, file, blank, seen)),
                _ if blank.contains(&key) => Content::Blank,
                _ => Content::Filled,
            };
            entries.push(Entry { key, span: element.span.clone(), value: element.span.clone(), content });
        }
        Container { inside: start..parent.inner.end, ..Container::of_element(parent, entries) }
    }

    /// The key of a `<file>`. Version 1 may have the same one once for each of several languages.
    fn file_name(&self, file: &Element) -> Key {
        let name = name_of_file(file).filter(|_| self.names_files);
        let is_other = |code: &&str| code.parse().is_ok_and(|found| nearness(&found, self.to).is_none());
        Key::default().child((name, file.get("target-language").filter(is_other)))
    }
}
