//! Takes a source's chosen units into a translation: adds those that it lacks, and renews the sources of the others.

use std::collections::{HashMap, HashSet};

use lichen_core::{Error, LanguagePair, Result};

use super::notes::own_note_span;
use super::other_language;
use super::record::Matching;
use super::update::{Outliner, check_version, each_unit, whole};
use crate::document::bilingual::{Edit, edited, with_margin};
use crate::document::{Entry, FilePair, Key, Merge, Optional, Plan, declarations, visit};
use crate::xliff::Unit;
use crate::xml::Element;
use crate::{Changes, Document};

/// The children of a unit that hold its text or describe its segments.
const CONTENT: [&str; 7] = ["source", "seg-source", "target", "seg-defs", "originalData", "segment", "ignorable"];
/// The attributes that say how far one language's translation has come.
const PROGRESS: [&str; 4] = ["approved", "state", "subState", "conf"];

/// The text of a template's unit.
struct Content {
    start: usize,
    /// The unit's `<source>`, if that is all there is to its text.
    lone_source: Option<String>,
    /// All of its content, with a margin before each element.
    whole: String,
}

/// The text of the translation with a place for each change, or of a new one that has all the source's units.
pub(super) fn prepared(files: FilePair, changes: &Changes) -> Result<String> {
    if files.target.is_some_and(|target| target.text == files.source.text) {
        return Ok(files.source.text.clone());
    }
    let matching = Matching::new(files)?;
    let template = untranslated(files.source, &matching.source_languages, files.languages)?;
    let Some(target) = files.target else { return Ok(template.text) };
    let mut contents = Vec::new();
    each_unit(&template, |unit| contents.push(Content::of(unit, &template.text)))?;

    let mut added = HashSet::new();
    let mut renewed = HashMap::new();
    for (place, (original, own)) in matching.units.iter().enumerate() {
        let Some(change) = changes.units.get(&place) else { continue };
        let content = &contents[original.number];
        let has_drafts = change.forms.iter().any(Option::is_some);
        match own {
            None if has_drafts => _ = added.insert(content.start),
            Some(own) if own.differs_from(original) => _ = renewed.insert(own.start, (content, has_drafts)),
            _ => {}
        }
    }
    let lost: HashSet<usize> = matching.obsolete.iter().filter(|_| changes.prunes).map(|one| one.start).collect();
    let mut edits = Vec::new();
    let mut refused = None;
    each_unit(target, |unit| {
        let span = &unit.element.span;
        edits.extend(lost.contains(&span.start).then(|| (with_margin(&target.text, span), String::new())));
        let Some(&(content, has_drafts)) = renewed.get(&span.start) else { return };
        if let Some((old, new)) = lone_source(unit).zip(content.lone_source.as_ref()) {
            edits.push((old.span.clone(), target.with_own_line_ends(new)));
        } else if has_drafts {
            let mut new = Some(target.with_own_line_ends(&content.whole));
            let replaced = |old: &Element| (with_margin(&target.text, &old.span), new.take().unwrap_or_default());
            edits.extend(content_of(unit).map(replaced));
        } else {
            refused = Some(unit.element.line);
        }
    })?;
    if let Some(line) = refused {
        let problem = "this unit's segments or codes are no longer its source's; translate it again";
        return Err(Error::at_line(&target.path, line, problem));
    }
    let mut copied: String = edits.iter().map(|(_, text)| text.as_str()).collect();
    let mut target = target.with_text(edited(&target.text, edits));
    let root = whole(&target)?;
    let template_root = whole(&template)?;
    check_version(&target, &root, &template_root)?;

    let outliner = Outliner { to: &files.languages.to, names_files: matching.names_files };
    let into = outliner.outline(&target.text, &root, &HashSet::new());
    let mut present = HashSet::new();
    visit(&into.root.entries, &mut |entry| _ = present.insert(entry.key));
    let mut cuts = Vec::new();
    let all = outliner.outline(&template.text, &template_root, &HashSet::new());
    cut_unwanted(&all.root.entries, &|entry| added.contains(&entry.span.start), &present, &template.text, &mut cuts);
    let chosen = template.with_text(edited(&template.text, cuts));
    let from = outliner.outline(&chosen.text, &whole(&chosen)?, &HashSet::new());
    let merge = Merge::new(&from, &into, &Optional::new(), &target.path)?;
    copied += &merge.added_text();
    target.text =
        merge.applied(&target.text, declarations::missing(&copied, &chosen.text, &target.text, &target.path)?);
    Ok(target.text)
}

/// Cuts the entries that are neither added nor `present`, and hold none that is. Returns whether any stays.
fn cut_unwanted(
    entries: &[Entry],
    is_added: &impl Fn(&Entry) -> bool,
    present: &HashSet<Key>,
    text: &str,
    cuts: &mut Vec<Edit>,
) -> bool {
    let mut keeps_any = false;
    for entry in entries {
        let before = cuts.len();
        let holds_any =
            entry.container().is_some_and(|inner| cut_unwanted(&inner.entries, is_added, present, text, cuts));
        if holds_any || is_added(entry) || present.contains(&entry.key) {
            keeps_any = true;
        } else {
            cuts.truncate(before);
            cuts.push((with_margin(text, &entry.span), String::new()));
        }
    }
    keeps_any
}

/// The source as a new translation, with no targets and no states. Its units are those that it has for `own` languages.
fn untranslated(source: &Document, own: &LanguagePair, languages: &LanguagePair) -> Result<Document> {
    let text = &source.text;
    let plan = Plan::new(source, Some(own));
    let mut edits = Vec::new();
    let mut named = None;
    each_unit(source, |unit| {
        if other_language(&plan, unit).is_some() {
            return;
        }
        let [_, attribute] = unit.language_attributes();
        if named.replace(unit.header.span.start) != Some(unit.header.span.start) {
            edits.push((unit.header.place_of(attribute, text), format!(" {attribute}=\"{}\"", languages.to.tag())));
        }
        edits.extend(own_note_span(unit, text).map(|span| (span, String::new())));
        let records = unit.element.all("seg-defs").flat_map(Element::elements);
        let parts = unit.element.elements().filter(|child| ["segment", "ignorable"].contains(&child.local_name()));
        for element in parts.chain(records).chain([unit.element]) {
            let states = PROGRESS.iter().filter(|name| element.get(name).is_some());
            edits.extend(states.map(|name| (element.place_of(name, text), String::new())));
            let targets = element.all("target").chain(element.all("alt-trans"));
            edits.extend(targets.map(|target| (with_margin(text, &target.span), String::new())));
        }
    })?;
    Ok(source.with_text(edited(text, edits)))
}

impl Content {
    fn of(unit: &Unit, text: &str) -> Self {
        Self {
            start: unit.element.span.start,
            lone_source: lone_source(unit).map(|source| text[source.span.clone()].to_owned()),
            whole: content_of(unit).map(|element| &text[with_margin(text, &element.span)]).collect(),
        }
    }
}

fn content_of<'a>(unit: &Unit<'a>) -> impl Iterator<Item = &'a Element> {
    unit.element.elements().filter(|element| CONTENT.contains(&element.local_name()))
}

/// The `<source>` of a unit that has one segment and no codes kept apart from it.
fn lone_source<'a>(unit: &Unit<'a>) -> Option<&'a Element> {
    match Vec::from_iter(content_of(unit).filter(|element| element.local_name() != "target"))[..] {
        [segment] if segment.local_name() == "segment" => segment.first("source"),
        [source] => Some(source),
        _ => None,
    }
}
