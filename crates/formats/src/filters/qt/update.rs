//! Adds a template's messages to a Qt translation file, brings their sources up to date, and removes obsolete ones.

use std::collections::{HashMap, HashSet};

use lichen_core::{LanguagePair, Result};

use super::file::{self, Entry, File, escaped};
use super::locations::{Cursor, Location, is_relative};
use super::{Qt, UNFINISHED};
use crate::document::bilingual::{self, Edit, Prepared, edited, with_margin};
use crate::document::{FilePair, margin};
use crate::xml::Element;
use crate::{Changes, Document};

/// The children of a message that belong to one language's file.
const NOT_COPIED: [&str; 5] = ["location", "oldsource", "oldcomment", "translatorcomment", "translation"];

/// Something at a place in the updated file. The locations must be written in the order of these places.
enum Item<'a> {
    Kept(&'a Entry<'a>),
    New(&'a Entry<'a>),
    /// The start or the end of a new context.
    Markup(String),
}

struct Update<'a> {
    source: &'a Document,
    target: &'a Document,
    items: Vec<(usize, Item<'a>)>,
    edits: Vec<Edit>,
    restored: HashSet<usize>,
}

/// The translation, or a new file, with the units that are to change.
pub(super) fn prepared(files: FilePair, changes: &Changes) -> Result<Prepared> {
    let source = File::read(files.source)?;
    let started = started(&source, files.languages);
    let is_chosen = |place, _: &Entry, own: Option<&Entry>| {
        changes.units.get(&place).is_some_and(|change| own.is_some() || change.forms.iter().any(Option::is_some))
    };
    merged(&source, files.target.unwrap_or(&started), is_chosen, changes.prunes)
}

/// `existing` with all the messages that only `source` has.
pub(super) fn updated(source: &Document, existing: &Document, languages: &LanguagePair) -> Result<Document> {
    let mut changed = 0;
    let is_chosen = |_, original: &Entry, own: Option<&Entry>| {
        let translated = own.filter(|own| !own.is_blank());
        changed += usize::from(translated.is_some_and(|own| own.differs_from(original)));
        translated.is_none()
    };
    let text = merged(&File::read(source)?, existing, is_chosen, false)?.text;
    bilingual::updated(&Qt, source, existing.with_text(text), changed, languages)
}

/// A file for a new language, with no messages.
fn started(source: &File, languages: &LanguagePair) -> Document {
    let File { document, root } = source;
    let mut tag = format!("<TS version=\"2.1\" language=\"{}\"", languages.to.locale_name());
    tag.extend(root.get("sourcelanguage").map(|code| format!(" sourcelanguage=\"{}\"", escaped(code))));
    document.with_text(document.with_own_line_ends(&format!("{}{tag}>\n</TS>\n", &document.text[..root.span.start])))
}

/// `is_chosen` is given each unit's place, its message in the source, and any that is in use in the target.
fn merged(
    source: &File,
    target: &Document,
    mut is_chosen: impl FnMut(usize, &Entry, Option<&Entry>) -> bool,
    prunes: bool,
) -> Result<Prepared> {
    let file = File::read(target)?;
    if file.root.end_tag().is_empty() {
        let end = file.root.span.end;
        let opened = edited(&target.text, vec![(end - "/>".len()..end, target.with_own_line_ends(">\n</TS>"))]);
        return merged(source, &target.with_text(opened), is_chosen, prunes);
    }
    let originals = source.entries()?;
    let own = file.entries()?;
    let mut unmatched = file::by_id(&own);
    let contexts = file.root.all("context").filter_map(|context| Some((context.first("name")?.text(), context)));
    let contexts: HashMap<String, &Element> = contexts.collect();
    let mut update =
        Update { source: source.document, target, items: Vec::new(), edits: Vec::new(), restored: HashSet::new() };

    let mut grown = HashSet::new();
    let mut after_context = start_of(&file.root, "context");
    let units = Vec::from_iter(file::translatable(&originals).enumerate());
    for group in units.chunk_by(|one, next| one.1.class == next.1.class) {
        let first = group[0].1;
        let context = contexts.get(&*first.class);
        let mut at = context.map_or(after_context, |context| start_of(context, "message"));
        let before = update.items.len();
        for &(place, original) in group {
            let found = unmatched.remove(&original.id());
            let is_chosen = is_chosen(place, original, found.filter(|own| !own.is_obsolete()));
            match found {
                Some(own) if is_chosen => update.renew(place, own, original),
                None if is_chosen => update.items.push((at, Item::New(original))),
                _ => {}
            }
            // A message with an id may have moved to another context.
            at = found.filter(|own| own.class == first.class).map_or(at, |own| own.element.span.end);
        }
        let has_new = update.items.len() > before;
        if let Some(context) = context {
            after_context = context.span.end;
            grown.extend(has_new.then_some(&*first.class));
        } else if has_new {
            let name = first.parent.first("name").map_or(String::new(), |name| update.copied(name));
            let margin = target.with_own_line_ends(margin(&source.document.text, first.parent.span.start));
            update.items.insert(before, (at, Item::Markup(format!("{margin}<context>{name}"))));
            update.items.push((at, Item::Markup(format!("{margin}</context>"))));
        }
    }

    for group in own.chunk_by(|one, next| std::ptr::eq(one.parent, next.parent)) {
        let (lost, kept): (Vec<&Entry>, Vec<&Entry>) = group.iter().partition(|one| prunes && one.is_lost(&unmatched));
        let is_emptied = kept.is_empty() && !grown.contains(&*group[0].class);
        let cut = if is_emptied { vec![group[0].parent] } else { lost.iter().map(|entry| entry.element).collect() };
        update.edits.extend(cut.iter().map(|element| (with_margin(&target.text, &element.span), String::new())));
        update.items.extend(kept.into_iter().map(|entry| (entry.element.span.start, Item::Kept(entry))));
    }
    update.write_items(&originals, &own);
    Ok(Prepared { text: edited(&target.text, update.edits), restored: update.restored })
}

impl<'a> Update<'a> {
    /// Brings a message back into use if it is obsolete, and gives it the source's text.
    fn renew(&mut self, place: usize, own: &Entry, original: &Entry) {
        let text = &self.target.text;
        let is_changed = own.differs_from(original);
        if let Some((old, new)) = own.element.first("source").zip(original.element.first("source"))
            && is_changed
        {
            self.edits.push((old.span.clone(), self.copied(new).trim_start().to_owned()));
        }
        if own.is_plural != original.is_plural {
            let attribute = if original.is_plural { " numerus=\"yes\"" } else { "" };
            self.edits.push((own.element.place_of("numerus", text), attribute.to_owned()));
            let first = self.target.with_own_line_ends(&escaped(own.first_variants().first().unwrap_or(&"")));
            let content = if original.is_plural { format!("<numerusform>{first}</numerusform>") } else { first };
            let element = format!("<translation{UNFINISHED}>{content}</translation>");
            self.edits.extend(own.translation.map(|translation| (translation.span.clone(), element)));
        } else if let Some(translation) = own.translation.filter(|_| own.is_obsolete()) {
            // As in lupdate, a finished translation returns with its message.
            let is_restored = own.is_finished() && !own.is_blank() && !is_changed;
            self.restored.extend(is_restored.then_some(place));
            self.edits.push((translation.place_of("type", text), if is_restored { "" } else { UNFINISHED }.to_owned()));
        }
    }

    /// Writes the new items, and each location of an old message that would come to mean another place.
    fn write_items(&mut self, originals: &'a [Entry], own: &'a [Entry]) {
        let all_locations = |entries: &'a [Entry]| {
            let mut cursor = Cursor::default();
            HashMap::<usize, Vec<Location>>::from_iter(
                entries.iter().map(|entry| (entry.element.span.start, cursor.read(entry.element))),
            )
        };
        let in_source = all_locations(originals);
        let in_target = all_locations(own);
        // New messages have their locations written as the file's own are: relative, absolute or not at all.
        let model = if own.iter().all(Entry::is_obsolete) { originals } else { own };
        let mut model = model.iter().flat_map(|entry| entry.element.all("location")).peekable();
        let has_locations = model.peek().is_some();
        let are_relative = model.any(is_relative);

        let mut cursor = Cursor::default();
        let mut items = std::mem::take(&mut self.items);
        items.sort_by_key(|(at, _)| *at);
        for (at, item) in items {
            cursor.start_message();
            match item {
                Item::Markup(markup) => self.edits.push((at..at, markup)),
                Item::New(entry) => {
                    let locations = in_source[&entry.element.span.start].iter().filter(|_| has_locations);
                    let locations = locations.map(|location| cursor.written(location, are_relative));
                    self.edits.push((at..at, self.untranslated(entry.element, locations)));
                }
                Item::Kept(entry) => {
                    for (element, location) in entry.element.all("location").zip(&in_target[&at]) {
                        self.edits.extend(cursor.corrected(element, location).map(|new| (element.span.clone(), new)));
                    }
                }
            }
        }
    }

    /// One of the source's messages for the target, with its margin and with no translation.
    fn untranslated(&self, message: &Element, locations: impl Iterator<Item = String>) -> String {
        let text = &self.source.text;
        let inner = message.elements().next().map_or("", |first| margin(text, first.span.start));
        let mut written = text[with_margin(text, &message.start_tag())].to_owned();
        written.extend(locations.map(|location| format!("{inner}{location}")));
        let end = message.first("translation").map_or(message.inner.end, |translation| translation.span.start);
        let copied = message.elements().filter(|child| !NOT_COPIED.contains(&&*child.name));
        let (before, after): (Vec<&Element>, Vec<&Element>) = copied.partition(|child| child.span.start < end);
        written.extend(before.into_iter().map(|child| self.copied(child)));
        written += &format!("{inner}<translation{UNFINISHED}></translation>");
        written.extend(after.into_iter().map(|child| self.copied(child)));
        written += &text[with_margin(text, &message.end_tag())];
        self.target.with_own_line_ends(&written)
    }

    /// An element of the source for the target, with its margin.
    fn copied(&self, element: &Element) -> String {
        self.target.with_own_line_ends(&self.source.text[with_margin(&self.source.text, &element.span)])
    }
}

/// Where a first child called `name` goes: after the elements of other kinds that `parent` begins with.
fn start_of(parent: &Element, name: &str) -> usize {
    parent.elements().take_while(|child| child.name != name).last().map_or(parent.inner.start, |last| last.span.end)
}
