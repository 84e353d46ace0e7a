//! The units of a file of strings, which is paired with its translation by the keys in its outline.

use std::collections::{HashMap, HashSet};

use lichen_core::{LanguagePair, Result};

use super::existing::pair;
use super::removal::without;
use super::{
    Changes, Container, Content, Document, Entry, FilePair, Form, FormSource, Key, Merge, Obsolete, Outline, Passage,
    Plan, Unit, UnitText, Units, visit,
};
use crate::input::LineCounter;

/// The places of one unit's passages in their plan.
struct Group {
    key: String,
    passages: Vec<usize>,
}

/// A source, planned for the target language.
struct Source<'a> {
    plan: Plan<'a>,
    groups: Vec<Group>,
    /// The text with each entry that the target language needs, still untranslated.
    text: String,
}

/// A translation, read by itself.
struct Translation<'a> {
    plan: Plan<'a>,
    outline: Outline<'a>,
    groups: Vec<Group>,
}

pub(super) fn units(files: FilePair) -> Result<Units> {
    let FilePair { source: document, languages, .. } = files;
    let own_language = LanguagePair { from: languages.from.clone(), to: languages.from.clone() };
    let original = Source::new(FilePair { languages: &own_language, ..files })?;
    let as_written = document.filter.outline(&document.path, &document.text)?;
    hidden_copies(&as_written, &original.plan, None)?;
    let originals: HashMap<&str, &Group> = original.groups.iter().map(|group| (&*group.key, group)).collect();

    let source = Source::new(files)?;
    let outline = document.filter.outline(&document.path, &source.text)?;
    let target = files.target.map(|target| Translation::new(target, document)).transpose()?;
    let hidden = target.as_ref().map(|target| hidden_copies(&target.outline, &target.plan, Some(&original.plan)));
    let hidden = hidden.transpose()?.unwrap_or_default();
    let merge =
        target.as_ref().map(|target| Merge::new(&outline, &target.outline, &source.plan.optional, target.plan.path));
    let merge = merge.transpose()?;
    let mut translations = vec![Vec::new(); source.groups.len()];
    let mut obsolete = Vec::new();
    if let Some(target) = &target {
        for (group, owner) in target.groups.iter().zip(target.owners(&source)) {
            let passages = group.passages.iter().filter(|at| !hidden.contains(at)).map(|&at| &target.plan.passages[at]);
            match owner {
                Some(owner) => translations[owner].extend(passages),
                None => {
                    let translation = UnitText::of(passages);
                    obsolete.push(Obsolete { key: group.key.clone(), translation, ..Obsolete::default() });
                }
            }
        }
    }

    let id = |passage: &Passage| (passage.info.entry, passage.info.branch);
    let lines = LineCounter::new(&document.text);
    let mut passages = Vec::from_iter(source.plan.passages.into_iter().map(Some));
    let mut units = Vec::new();
    for (group, translation) in source.groups.into_iter().zip(translations) {
        let Some(own) = originals.get(&*group.key) else { continue };
        let own = Vec::from_iter(own.passages.iter().map(|&at| &original.plan.passages[at]));
        let translated: HashMap<_, _> = translation.iter().map(|&passage| (id(passage), passage)).collect();
        let form = |passage: Passage| {
            let entry = passage.info.entry;
            let is_aligned = merge.as_ref().is_some_and(|merge| !merge.unaligned.contains(&entry));
            let target = translated.get(&id(&passage)).filter(|one| is_aligned && !one.text.trim().is_empty());
            Form {
                pair: target.map(|target| pair(&passage, target)),
                is_missing: merge.as_ref().is_none_or(|merge| merge.taken.contains(&entry)),
                source: FormSource::Passage(passage),
            }
        };
        units.push(Unit {
            key: group.key,
            line: lines.line_at(own[0].info.at),
            comment: own.iter().find_map(|passage| passage.info.comment.clone()),
            max_length: own.iter().find_map(|passage| passage.info.max_length),
            source: UnitText::of(own),
            forms: group.passages.iter().filter_map(|&at| passages[at].take()).map(form).collect(),
            translation: UnitText::of(translation),
            ..Unit::default()
        });
    }
    let keys: HashSet<&str> = units.iter().map(|unit| &*unit.key).collect();
    obsolete.retain(|one| !document.filter.is_local_key(&one.key, &keys));
    Ok(Units { units, obsolete, has_review_mark: false })
}

pub(crate) fn written(files: FilePair, changes: &Changes) -> Result<Vec<u8>> {
    let document = files.source;
    let Units { units, obsolete, .. } = units(files)?;
    let Source { mut plan, groups, .. } = Source::new(files)?;
    let groups: HashMap<String, Vec<usize>> = groups.into_iter().map(|group| (group.key, group.passages)).collect();
    let mut drafts = Vec::from_iter(plan.passages.iter().map(|passage| passage.text.clone()));
    let mut changed = HashSet::new();
    for (&place, change) in &changes.units {
        let unit = &units[place];
        for (number, ((&at, form), text)) in groups[&unit.key].iter().zip(&unit.forms).zip(&change.forms).enumerate() {
            let passage = &plan.passages[at];
            changed.extend((text.is_some() && !change.fallbacks.contains(&number)).then_some(passage.info.entry));
            // An entry is written whole, so one branch that changes takes the others' translations along.
            if let Some(text) = text.as_ref().or(form.pair.as_ref().map(|pair| &pair.target)) {
                drafts[at] = passage.without_aliases(text);
            }
        }
    }
    let drafted = plan.written(&drafts);
    let mut present = HashSet::new();
    let mut target = files.target.map(|target| target.filter.outline(&target.path, &target.text)).transpose()?;
    if let Some(target) = &mut target {
        visit(&target.root.entries, &mut |entry| _ = present.insert(entry.key));
        blank(&mut target.root, &changed);
    }

    let texts: HashSet<Key> = plan.passages.iter().map(|passage| passage.info.entry).collect();
    let mut optional = plan.optional;
    let drafted = without(&document.filter.outline(&document.path, &drafted)?, &mut |entry, parent| {
        let is_wanted = match optional.get(&entry.key) {
            _ if has_any(entry, &changed) => true,
            _ if has_any(entry, &texts) => false,
            Some(Some(companion)) => changed.contains(companion),
            // What is no text goes along with the new group or the new file that holds it.
            _ => parent.map_or(target.is_none(), |parent| !present.contains(&parent.key)),
        };
        // An entry that the translation has must stay in sight, since it shows where its neighbours go.
        let is_present = present.contains(&entry.key);
        if is_present && !is_wanted {
            optional.insert(entry.key, None);
        } else if is_present || changed.contains(&entry.key) {
            optional.remove(&entry.key);
        }
        !is_wanted && !has_any(entry, &present)
    });
    let (Some(existing), Some(outline)) = (files.target, target) else { return Ok(document.encoded(&drafted)) };
    let mut text = document.merged(&drafted, &optional, existing, &outline)?;
    if changes.prunes && !obsolete.is_empty() {
        let merged = Document::new(&existing.path, existing.filter, text);
        text = pruned(&Translation::new(&merged, document)?, &obsolete);
        existing.filter.outline(&existing.path, &text)?;
    }
    Ok(existing.encoded(&text))
}

/// The translation's text without its obsolete messages, their descriptions, and the groups that held nothing else.
fn pruned(target: &Translation, obsolete: &[Obsolete]) -> String {
    let keys: HashSet<&str> = obsolete.iter().map(|one| &*one.key).collect();
    let mut gone = HashSet::new();
    let mut staying = HashSet::new();
    for group in &target.groups {
        let entries = if keys.contains(&*group.key) { &mut gone } else { &mut staying };
        entries.extend(group.passages.iter().map(|&at| target.plan.passages[at].info.entry));
    }
    without(&target.outline, &mut |entry, _| {
        let companion = target.plan.optional.get(&entry.key).copied().flatten();
        !has_any(entry, &staying) && (has_any(entry, &gone) || companion.is_some_and(|key| gone.contains(&key)))
    })
}

impl<'a> Source<'a> {
    fn new(files: FilePair<'a>) -> Result<Self> {
        let document = files.source;
        let mut plan = Plan::for_output(document, files.target.unwrap_or(document), Some(files.languages));
        document.filter.read(&mut plan)?;
        let text = plan.written(&Vec::from_iter(plan.passages.iter().map(|passage| passage.text.clone())));
        let groups = groups(&plan, &document.filter.outline(&document.path, &text)?);
        Ok(Self { plan, groups, text })
    }
}

impl<'a> Translation<'a> {
    fn new(document: &'a Document, source: &'a Document) -> Result<Self> {
        let mut plan = Plan::new(document, None);
        plan.source = Some(source);
        document.filter.read(&mut plan)?;
        let outline = document.filter.outline(&document.path, &document.text)?;
        Ok(Self { groups: groups(&plan, &outline), plan, outline })
    }

    /// For each group, the place of the source's group that it translates.
    fn owners(&self, source: &Source) -> Vec<Option<usize>> {
        let mut by_entry = HashMap::new();
        let mut by_key = HashMap::new();
        for (place, group) in source.groups.iter().enumerate() {
            by_key.insert(&group.key, place);
            by_entry.extend(group.passages.iter().map(|&at| (source.plan.passages[at].info.entry, place)));
        }
        let owner = |group: &Group| {
            let mut entries = group.passages.iter().map(|&at| self.plan.passages[at].info.entry);
            entries.find_map(|entry| by_entry.get(&entry)).or(by_key.get(&group.key)).copied()
        };
        self.groups.iter().map(owner).collect()
    }
}

/// The passages of each unit. Those in one list are one unit, as a list cannot be written in part.
fn groups(plan: &Plan, outline: &Outline) -> Vec<Group> {
    let mut lists = HashMap::new();
    let mut add_list = |key: Key, container: &Container| {
        if container.is_list && !lists.contains_key(&key) {
            visit(&container.entries, &mut |item| _ = lists.insert(item.key, key));
        }
    };
    add_list(Key::default(), &outline.root);
    visit(&outline.root.entries, &mut |entry| entry.container().into_iter().for_each(|one| add_list(entry.key, one)));

    let mut groups = Vec::<Group>::new();
    let mut places = HashMap::new();
    let mut names_of_lists = HashMap::new();
    for (at, passage) in plan.passages.iter().enumerate() {
        let name = passage.info.unit.as_deref().or(passage.context()).unwrap_or_default();
        let name = lists.get(&passage.info.entry).map_or(name, |list| *names_of_lists.entry(list).or_insert(name));
        let place = *places.entry(name).or_insert_with(|| {
            groups.push(Group { key: name.to_owned(), passages: Vec::new() });
            groups.len() - 1
        });
        groups[place].passages.push(at);
    }
    groups.sort_by_cached_key(|group| group.passages.iter().map(|&at| plan.passages[at].info.at).min());
    groups
}

/// The places of the passages under a key that comes again later, with the same text or after a copy of `source`. Readers
/// take the later text, and nobody's work is hidden. Any other key with two texts is refused.
fn hidden_copies(outline: &Outline, plan: &Plan, source: Option<&Plan>) -> Result<HashSet<usize>> {
    let texts: HashSet<Key> = plan.passages.iter().map(|passage| passage.info.entry).collect();
    let mut seen = HashMap::new();
    let mut duplicates = Vec::new();
    visit(&outline.root.entries, &mut |entry| {
        let value = &outline.text[entry.value.clone()];
        if let Some((span, earlier)) = seen.insert(entry.key, (entry.span.clone(), value)) {
            duplicates.push((entry.key, span, entry.span.start, earlier == value));
        }
    });
    if duplicates.is_empty() {
        return Ok(HashSet::new());
    }
    let text = |passage: &Passage| (passage.info.entry, passage.text.clone());
    let sources: HashSet<_> = source.iter().flat_map(|source| &source.passages).map(text).collect();
    let mut starts = Vec::from_iter(plan.passages.iter().map(|passage| passage.info.at).zip(0..));
    starts.sort_unstable();
    let mut hidden = HashSet::new();
    for (key, span, later, is_repeated) in duplicates {
        let inside =
            starts[starts.partition_point(|one| one.0 < span.start)..].iter().take_while(|one| one.0 < span.end);
        let inside = Vec::from_iter(inside.map(|one| one.1));
        let is_copy = texts.contains(&key) && inside.iter().all(|&at| sources.contains(&text(&plan.passages[at])));
        if !(is_repeated || is_copy || inside.is_empty()) {
            let first = crate::input::line_at(outline.text, span.start);
            return Err(plan.error(later, format_args!("line {first} has this key too; remove one of the two")));
        }
        hidden.extend(inside);
    }
    Ok(hidden)
}

/// Whether an entry, or any that it holds, has one of `keys`.
fn has_any(entry: &Entry, keys: &HashSet<Key>) -> bool {
    keys.contains(&entry.key)
        || entry.container().is_some_and(|inner| inner.entries.iter().any(|one| has_any(one, keys)))
}

/// Makes the entries that are to be replaced count as blank, so that a merge fills them.
fn blank(container: &mut Container, replaced: &HashSet<Key>) {
    for entry in &mut container.entries {
        match &mut entry.content {
            Content::Entries(inner) => blank(inner, replaced),
            content if replaced.contains(&entry.key) => *content = Content::Blank,
            _ => {}
        }
    }
}
