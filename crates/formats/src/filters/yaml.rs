//! The strings of a YAML file: Rails's locale files, whose root names their language, and plain ones.
//!
//! Whether a pair of files has such a root depends on the source, and an alias cannot be edited where it stands. So
//! [`Yaml`] prepares both files, and then hands them to [`Prepared`], which is paired by its keys as any other format.

mod items;
mod roles;
mod root;
mod sharing;
mod strings;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use lichen_core::{Error, Language, LanguagePair, Result};

use self::items::{Items, outline};
use self::roles::Role;
use self::sharing::Touched;
use crate::document::{Changes, FilePair, Filter, FormatKind, Key, Known, Outline, Plan, Properties, Units, keyed};
use crate::input::{LineCounter, line_at, newline_of};
use crate::yaml::{Position, Writer, parse};
use crate::{Document, Form, FormSource};

/// The keys under which Rails itself looks texts up, whether or not the source's file has them.
const RAILS_NAMESPACES: [&str; 11] = [
    "activemodel",
    "activerecord",
    "attributes",
    "date",
    "datetime",
    "errors",
    "helpers",
    "i18n",
    "number",
    "support",
    "time",
];

/// The filter for YAML.
pub(super) struct Yaml;

/// The filter for a YAML file of which it is settled whether its root names a language.
struct Prepared {
    has_root: bool,
}

impl Filter for Yaml {
    fn properties(&self) -> Properties {
        Properties {
            name: "yaml",
            endings: &["yml", "yaml"],
            description: "YAML",
            kind: FormatKind::Strings,
            xml_root: None,
        }
    }

    fn read(&self, plan: &mut Plan) -> Result<()> {
        let tree = parse(plan.path, plan.text)?;
        let has_root = root::has_root(plan.document, &tree, plan.languages.map(|languages| &languages.from))?;
        strings::read(plan, &tree, has_root)
    }

    fn declared_language(&self, document: &Document) -> Option<Language> {
        root::declared_language(&*parse(&document.path, &document.text).ok()?, &document.path)
    }

    fn update(&self, mut source: Document, mut existing: Document, languages: &LanguagePair) -> Result<Document> {
        // A mere copy of the source has no translation to keep.
        if existing.text.lines().eq(source.text.lines()) {
            return Ok(source);
        }
        let files = FilePair { source: &source, target: Some(&existing), languages, known: &Known::default() };
        let prepared = PreparedFiles::new(files)?;
        if prepared.target.as_ref().is_some_and(|target| target.text.contains('*')) {
            let units = prepared.filter.units(prepared.pair(files))?.units;
            let missing = units.iter().flat_map(|unit| &unit.forms).filter(|form| form.is_missing);
            let text = prepared.editable_target(missing, &HashSet::new())?;
            existing.text = text.unwrap_or(existing.text);
        }
        existing.filter = prepared.filter;
        source.filter = prepared.filter;
        source.text = prepared.source.text;
        source.with_existing(existing, languages)
    }

    fn units(&self, files: FilePair) -> Result<Units> {
        let prepared = PreparedFiles::new(files)?;
        if prepared.source.text == files.source.text {
            return prepared.filter.units(prepared.pair(files));
        }
        // Writing the aliases out has moved the lines, so errors and units take theirs from the file as it is.
        let original = Document::new(&files.source.path, prepared.filter, files.source.text.clone());
        prepared.filter.units(FilePair { source: &original, target: None, ..files })?;
        let tree = parse(&original.path, &original.text)?;
        let items = Items::of(&original, &tree, prepared.filter.has_root)?;
        let starts: HashMap<&str, usize> = items.all.iter().rev().map(|item| (&*item.path, item.start())).collect();
        let lines = LineCounter::new(&original.text);
        let mut units = prepared.filter.units(prepared.pair(files))?;
        for unit in &mut units.units {
            unit.line = starts.get(&*unit.key).map_or(1, |&start| lines.line_at(start));
        }
        Ok(units)
    }

    fn written(&self, files: FilePair, changes: &Changes) -> Result<Vec<u8>> {
        let mut prepared = PreparedFiles::new(files)?;
        let Units { units, obsolete, .. } = prepared.filter.units(prepared.pair(files))?;
        let changed = changes.units.iter().flat_map(|(&place, change)| units[place].forms.iter().zip(&change.forms));
        let changed = changed.filter_map(|(form, text)| text.as_ref().map(|_| form));
        let pruned = obsolete.iter().filter(|_| changes.prunes).map(|one| &*one.key).collect();
        let text = prepared.editable_target(changed.clone(), &pruned)?;
        prepared.target =
            files.target.zip(text).map(|(target, text)| Document::new(&target.path, prepared.filter, text));

        let bytes = keyed::written(prepared.pair(files), changes)?;
        let text = String::from_utf8_lossy(&bytes);
        let Some((target, before)) = files.target.zip(prepared.target.as_ref()) else {
            return Ok(files.source.encoded(&without_comments(files.source, &text)?));
        };
        prepared.check_others(before, &Document::new(&target.path, prepared.filter, text.to_string()), changed)?;
        Ok(target.encoded(&text))
    }
}

impl Filter for Prepared {
    fn properties(&self) -> Properties {
        Yaml.properties()
    }

    fn read(&self, plan: &mut Plan) -> Result<()> {
        strings::read(plan, &*parse(plan.path, plan.text)?, self.has_root)
    }

    fn outline<'a>(&self, path: &Path, text: &'a str) -> Result<Outline<'a>> {
        outline(path, text, self.has_root)
    }

    fn is_local_key(&self, key: &str, _source_keys: &HashSet<&str>) -> bool {
        self.has_root && key.split_once('.').is_some_and(|(namespace, _)| RAILS_NAMESPACES.contains(&namespace))
    }
}

/// A source with its aliases written out, and a translation whose root has been checked.
struct PreparedFiles {
    filter: &'static Prepared,
    source: Document,
    target: Option<Document>,
}

impl PreparedFiles {
    fn new(files: FilePair) -> Result<Self> {
        let FilePair { source, target, languages, .. } = files;
        let tree = parse(&source.path, &source.text)?;
        let has_root = root::has_root(source, &tree, Some(&languages.from))?;
        let filter = if has_root { &Prepared { has_root: true } } else { &Prepared { has_root: false } };
        if let Some(target) = target {
            root::check_translation(target, &tree, has_root, &languages.to)?;
        }
        let text = sharing::all_written_out(&Items::of(source, &tree, has_root)?);
        Ok(Self {
            filter,
            source: Document::new(&source.path, filter, text),
            target: target.map(|target| Document::new(&target.path, filter, target.text.clone())),
        })
    }

    fn pair<'a>(&'a self, files: FilePair<'a>) -> FilePair<'a> {
        FilePair { source: &self.source, target: self.target.as_ref(), ..files }
    }

    /// The translation's text, such that writing the `changed` forms and removing the `pruned` messages alters
    /// nothing else that it loads as. `None` if there is no translation.
    fn editable_target<'a>(
        &self,
        changed: impl Iterator<Item = &'a Form>,
        pruned: &HashSet<&str>,
    ) -> Result<Option<String>> {
        let Some(target) = &self.target else { return Ok(None) };
        let has_root = self.filter.has_root;
        let source_tree = parse(&self.source.path, &self.source.text)?;
        let source = Items::of(&self.source, &source_tree, has_root)?;
        let tree = parse(&target.path, &target.text)?;
        let items = Items::of(target, &tree, has_root)?;
        let mut touched = Touched::by_drafts(&source, &changed.filter_map(entry).collect());
        let roles = roles::of_translation(&items, &source);
        touched.add_pruned(&items, pruned, |place| roles[place] == Role::Text);

        let unshared = Document::new(&target.path, self.filter, sharing::written_out(&items, &touched));
        let tree = parse(&unshared.path, &unshared.text)?;
        Ok(Some(roles::reshaped(&Items::of(&unshared, &tree, has_root)?, &source, &touched)))
    }

    /// Refuses a result in which a value has changed that was not meant to, as the layout around a block scalar can
    /// change its text.
    fn check_others<'a>(
        &self,
        before: &Document,
        after: &Document,
        changed: impl Iterator<Item = &'a Form>,
    ) -> Result<()> {
        let changed: HashSet<_> = changed.filter_map(entry).collect();
        let old_tree = parse(&before.path, &before.text)?;
        let new_tree = parse(&after.path, &after.text)?;
        let old = Items::of(before, &old_tree, self.filter.has_root)?;
        let new = Items::of(after, &new_tree, self.filter.has_root)?;
        let old_items: HashMap<_, _> = old.all.iter().map(|item| (item.key, item)).collect();
        let new_items: HashMap<_, _> = new.all.iter().map(|item| (item.key, item)).collect();
        let altered = old_items.values().filter(|item| {
            let node = &item.member.node;
            let differs = new_items.get(&item.key).is_some_and(|new| new.member.node.text != node.text);
            differs && !node.is_blank() && !changed.contains(&item.key)
        });
        let Some(start) = altered.map(|item| item.start()).min() else { return Ok(()) };
        let problem = "the entries next to this one cannot be changed without changing it; put its text in quotes";
        Err(Error::at_line(&before.path, line_at(&before.text, start), problem))
    }
}

/// The key of the entry that a form is written in.
fn entry(form: &Form) -> Option<Key> {
    if let FormSource::Passage(passage) = &form.source { Some(passage.info.entry) } else { None }
}

/// A new translation without the source's comments, which would stand above other keys where entries are left out.
fn without_comments(source: &Document, text: &str) -> Result<String> {
    let tree = parse(&source.path, text)?;
    if tree.members.is_empty() {
        return Ok(String::new());
    }
    Ok(Writer::new(text, text, &tree).children(&tree, Position::Block(0)) + newline_of(text))
}
