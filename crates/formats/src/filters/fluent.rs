//! Fluent's messages and terms.

mod patterns;
mod tree;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use lichen_core::Result;

use self::patterns::{Patterns, Setting};
use self::tree::{Field, Message, parse};
use crate::document::{
    Change, Changes, Container, Content, Entry, FilePair, Filter, FormatKind, Key, Notation, Outline, PassageInfo,
    Plan, Properties, keyed,
};
use crate::{Form, FormSource};

/// The attributes whose values are keys on the keyboard or CSS, besides those that end in `accesskey`.
const TECHNICAL_ATTRIBUTES: [&str; 5] = ["commandkey", "key", "keycode", "modifiers", "style"];

/// The filter for Fluent's `.ftl` files.
pub(super) struct Fluent;

impl Filter for Fluent {
    fn properties(&self) -> Properties {
        Properties {
            name: "fluent",
            endings: &["ftl"],
            description: "a Fluent file",
            kind: FormatKind::Strings,
            xml_root: None,
        }
    }

    fn read(&self, plan: &mut Plan) -> Result<()> {
        let messages = parse(plan.path, plan.text)?;
        let helpers = helpers(plan, &messages)?;
        for message in messages.iter().filter(|message| !helpers.contains(message.id)) {
            let key = Key::default().child(message.id);
            let mut comment = message.comment.clone();
            for field in &message.fields {
                let entry = key.child(field.name);
                // A term's attributes, such as its gender, are grammar that each language has for itself.
                if message.is_term() && !field.name.is_empty() {
                    plan.optional.insert(entry, None);
                    continue;
                }
                let Some(pattern) = &field.pattern else { continue };
                let info = PassageInfo {
                    at: message.start,
                    context: Some(message.name_of(field)),
                    unit: Some(message.id.to_owned()),
                    comment: comment.take(),
                    entry,
                    ..PassageInfo::default()
                };
                let setting = Setting { is_attribute: !field.name.is_empty(), is_copied: is_copied(message, field) };
                Patterns::add(plan, pattern, info, setting)?;
            }
        }
        Ok(())
    }

    fn outline<'a>(&self, path: &Path, text: &'a str) -> Result<Outline<'a>> {
        let entry = |message: Message| {
            let key = Key::default().child(message.id);
            let field = |field: &Field| Entry {
                key: key.child(field.name),
                span: field.span.clone(),
                value: field.pattern.as_ref().map_or(field.span.clone(), |pattern| pattern.span.clone()),
                content: if field.pattern.is_some() { Content::Filled } else { Content::Blank },
            };
            let entries = Vec::from_iter(message.fields.iter().map(field));
            let inside = entries[0].span.start..message.span.end;
            let content = Content::Entries(Container { entries, inside: inside.clone(), ..Container::default() });
            Entry { key, span: message.span, value: inside, content }
        };
        let entries = parse(path, text)?.into_iter().map(entry).collect();
        let root = Container { entries, inside: 0..text.len(), ..Container::default() };
        Ok(Outline { text, root, notation: Notation::Lines })
    }

    /// Also copies the terms that the drafts refer to and the translation lacks, since Fluent would show their names.
    fn written(&self, files: FilePair, changes: &Changes) -> Result<Vec<u8>> {
        let messages = parse(&files.source.path, &files.source.text)?;
        let messages: HashMap<&str, &Message> = messages.iter().map(|message| (message.id, message)).collect();
        let units = self.units(files)?.units;
        let places: HashMap<&str, usize> = units.iter().map(|unit| &*unit.key).zip(0..).collect();
        let mut all = changes.units.clone();
        let mut waiting = Vec::from_iter(all.iter().filter(|one| has_text(one.1)).map(|(&place, _)| place));
        while let Some(place) = waiting.pop() {
            let terms = messages[&*units[place].key].references.iter().filter(|id| id.starts_with('-'));
            for &term in terms.filter_map(|id| places.get(id)) {
                let forms = &units[term].forms;
                if forms.iter().any(|form| form.is_missing) && !all.get(&term).is_some_and(has_text) {
                    all.insert(term, Change { forms: forms.iter().map(copy).collect(), ..Change::default() });
                    waiting.push(term);
                }
            }
        }
        keyed::written(files, &Changes { units: all, prunes: changes.prunes, known: changes.known.clone() })
    }

    /// A language may have terms of its own, for the grammar that its messages need.
    fn is_local_key(&self, key: &str, _source_keys: &HashSet<&str>) -> bool {
        key.starts_with('-')
    }
}

/// While a translation is read, those of its messages that the source lacks and that others refer to. They are the
/// translators' own, and so are not obsolete.
fn helpers<'a>(plan: &Plan, messages: &[Message<'a>]) -> Result<HashSet<&'a str>> {
    let referred = messages.iter().flat_map(|message| &message.references).copied();
    let mut helpers: HashSet<&str> = referred.filter(|id| !id.starts_with('-')).collect();
    let Some(source) = plan.source.filter(|_| !helpers.is_empty()) else { return Ok(HashSet::new()) };
    for message in parse(&source.path, &source.text)? {
        helpers.remove(message.id);
    }
    Ok(helpers)
}

/// Whether a value is its own translation. A term is most often a brand's name, which an engine must not translate.
fn is_copied(message: &Message, field: &Field) -> bool {
    let name = if field.name.is_empty() { message.id } else { field.name }.to_ascii_lowercase();
    message.is_term() || name.ends_with("accesskey") || TECHNICAL_ATTRIBUTES.contains(&field.name)
}

fn has_text(change: &Change) -> bool {
    change.forms.iter().any(Option::is_some)
}

fn copy(form: &Form) -> Option<String> {
    if let FormSource::Passage(passage) = &form.source { Some(passage.source().to_owned()) } else { None }
}
