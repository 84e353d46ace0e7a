//! The messages of a Qt translation file, and how its texts are written.

use std::collections::HashMap;

use lichen_core::{Error, Language, LanguagePair, Result};

use crate::Document;
use crate::document::bilingual::{Keys, is_source_language};
use crate::xml::{self, Element, Node, Xml};

/// Parts the length variants of a text, from the longest to the shortest.
const VARIANT_SEPARATOR: char = '\u{9c}';

pub(super) struct File<'a> {
    pub document: &'a Document,
    pub root: Element,
}

/// A `<message>`.
pub(super) struct Entry<'a> {
    pub element: &'a Element,
    /// The `<context>` that holds the message.
    pub parent: &'a Element,
    pub translation: Option<&'a Element>,
    /// The name of the message's context, which is usually that of a class.
    pub class: String,
    pub source: String,
    /// The `<comment>`, which tells the message from others with the same source.
    disambiguation: Option<String>,
    pub is_plural: bool,
    /// The length variants of each form of the translation.
    pub forms: Vec<Vec<String>>,
}

/// What a program looks a message up by.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Id<'a> {
    /// The `id` that `qtTrId` takes.
    Given(&'a str),
    Source {
        class: &'a str,
        source: &'a str,
        disambiguation: Option<&'a str>,
    },
}

impl<'a> File<'a> {
    pub fn read(document: &'a Document) -> Result<Self> {
        Ok(Self { document, root: Xml::of_text(&document.path, &document.text).whole()? })
    }

    /// The language of the translations, if the file names it.
    pub fn language(&self) -> Option<Language> {
        self.root.get("language")?.parse().ok()
    }

    /// Refuses a file for another language. An untranslated one for the source language is a template, and passes.
    pub fn check_language(&self, entries: &[Entry], languages: &LanguagePair) -> Result<()> {
        let to = &languages.to;
        let Some(found) = self.language().filter(|found| !found.admits(to)) else { return Ok(()) };
        if is_source_language(&found, languages) && entries.iter().all(Entry::is_blank) {
            return Ok(());
        }
        let problem = format_args!("its language is {found}, but the target is {to}; correct the file or --to");
        Err(Error::at_line(&self.document.path, self.root.line, problem))
    }

    /// All the messages, in the file's order. One that has two different translations is refused.
    pub fn entries(&self) -> Result<Vec<Entry<'_>>> {
        let mut entries = Vec::new();
        for parent in self.root.all("context") {
            let class = parent.first("name").map(|name| self.text(name)).transpose()?.unwrap_or_default();
            for element in parent.all("message") {
                entries.push(self.entry(element, parent, &class)?);
            }
        }
        let mut seen = HashMap::new();
        for entry in entries.iter().filter(|entry| !entry.is_obsolete()) {
            let first = *seen.entry(entry.id()).or_insert(entry);
            if first.forms != entry.forms && !entry.is_blank() {
                let problem = format_args!("line {} has this message too; remove one of the two", first.element.line);
                return Err(Error::at_line(&self.document.path, entry.element.line, problem));
            }
        }
        Ok(entries)
    }

    fn entry<'b>(&self, element: &'b Element, parent: &'b Element, class: &str) -> Result<Entry<'b>> {
        let child = |name| element.first(name).map(|child| self.text(child)).transpose();
        let translation = element.first("translation");
        let is_plural = element.has_value("numerus", &["yes"]);
        let forms = match translation {
            Some(translation) if is_plural && !translation.text().trim().is_empty() => {
                let problem = "the translation of a message with numerus=\"yes\" has text outside its forms; put \
                               each form in a <numerusform>";
                return Err(Error::at_line(&self.document.path, translation.line, problem));
            }
            Some(translation) if is_plural => translation.all("numerusform").collect(),
            _ => Vec::from_iter(translation),
        };
        let variants = |form: &Element| match form.first("lengthvariant") {
            Some(_) => form.all("lengthvariant").map(|variant| self.text(variant)).collect(),
            None => Ok(self.text(form)?.split(VARIANT_SEPARATOR).map(str::to_owned).collect()),
        };
        Ok(Entry {
            element,
            parent,
            translation,
            class: class.to_owned(),
            source: child("source")?.unwrap_or_default(),
            disambiguation: child("comment")?.filter(|comment| !comment.is_empty()),
            is_plural,
            forms: forms.into_iter().map(variants).collect::<Result<_>>()?,
        })
    }

    fn text(&self, element: &Element) -> Result<String> {
        text(element).ok_or_else(|| {
            let problem = format_args!(
                "<{}> holds an element or an entity that Qt does not read there; write a tag's < as &lt;",
                element.name
            );
            Error::at_line(&self.document.path, element.line, problem)
        })
    }
}

impl Entry<'_> {
    pub fn id(&self) -> Id<'_> {
        let disambiguation = self.disambiguation.as_deref();
        self.element
            .get("id")
            .map_or(Id::Source { class: &self.class, source: &self.source, disambiguation }, Id::Given)
    }

    /// The message's name for people.
    pub fn key(&self, keys: &mut Keys) -> String {
        match self.id() {
            Id::Given(id) => keys.unique([Some(id)]),
            Id::Source { class, source, disambiguation } => keys.unique([Some(class), Some(source), disambiguation]),
        }
    }

    /// The name by which a memory tells the message from others with the same source.
    pub fn context(&self) -> String {
        match self.id() {
            Id::Given(id) => id.to_owned(),
            Id::Source { class, disambiguation: Some(comment), .. } => format!("{class}|{comment}"),
            Id::Source { class, .. } => class.to_owned(),
        }
    }

    /// The longest variant of the source.
    pub fn source_text(&self) -> &str {
        self.source.split(VARIANT_SEPARATOR).next().unwrap_or_default()
    }

    /// The longest variant of each form of the translation.
    pub fn first_variants(&self) -> Vec<&str> {
        self.forms.iter().map(|variants| variants.first().map_or("", String::as_str)).collect()
    }

    pub fn child_text(&self, name: &str) -> Option<String> {
        text(self.element.first(name)?).filter(|text| !text.is_empty())
    }

    pub fn is_blank(&self) -> bool {
        self.forms.iter().flatten().all(String::is_empty)
    }

    /// Whether the translation has no mark for review. A `vanished` one had none while the program still used it.
    pub fn is_finished(&self) -> bool {
        !self.has_type(&["unfinished", "obsolete"])
    }

    /// Whether `lupdate` has found that the program no longer has the message.
    pub fn is_obsolete(&self) -> bool {
        self.has_type(&["vanished", "obsolete"])
    }

    /// Whether the message is obsolete, given those of its file that the source has no use for.
    pub fn is_lost(&self, unmatched: &HashMap<Id, &Self>) -> bool {
        // A message with no text holds its context's comment.
        unmatched.contains_key(&self.id()) && (self.is_obsolete() || self.has_text())
    }

    /// Whether the same message of another file has another source.
    pub fn differs_from(&self, other: &Self) -> bool {
        self.is_plural != other.is_plural || self.source != other.source && !self.source.is_empty()
    }

    fn has_text(&self) -> bool {
        !self.source.trim().is_empty() || self.element.get("id").is_some()
    }

    fn has_type(&self, types: &[&str]) -> bool {
        self.translation.is_some_and(|translation| translation.has_value("type", types))
    }
}

/// The messages of a source that are its units. Of two that are the same, Qt heeds the first.
pub(super) fn translatable<'a, 'b>(entries: &'a [Entry<'b>]) -> impl Iterator<Item = &'a Entry<'b>> {
    let firsts = by_id(entries);
    entries
        .iter()
        .filter(move |&entry| !entry.is_obsolete() && entry.has_text() && std::ptr::eq(firsts[&entry.id()], entry))
}

/// For each id, the first message that is not obsolete, or else the first.
pub(super) fn by_id<'a, 'b>(entries: &'a [Entry<'b>]) -> HashMap<Id<'a>, &'a Entry<'b>> {
    let mut all = HashMap::new();
    for entry in entries {
        let known: &mut &Entry = all.entry(entry.id()).or_insert(entry);
        if known.is_obsolete() && !entry.is_obsolete() {
            *known = entry;
        }
    }
    all
}

/// An element's text, with the character that each `<byte>` stands for. `None` if it holds anything else.
fn text(element: &Element) -> Option<String> {
    let mut text = String::new();
    for node in &element.children {
        match node {
            Node::Text(more) => text += more,
            Node::Element(byte) if byte.name == "byte" => {
                let value = byte.get("value")?;
                let number = value.strip_prefix('x').map_or(value.parse(), |hex| u32::from_str_radix(hex, 16));
                text.push(char::from_u32(number.ok()?)?);
            }
            Node::Comment(_) => {}
            Node::Element(_) | Node::Entity(_) => return None,
        }
    }
    Some(text)
}

/// A text as `lupdate` writes it, so that its next run changes nothing.
pub(super) fn escaped(text: &str) -> String {
    let mut written = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' => written += "&amp;",
            '<' => written += "&lt;",
            '>' => written += "&gt;",
            '"' => written += "&quot;",
            '\'' => written += "&apos;",
            '\n' | '\t' | ' ' => written.push(character),
            ..' ' => written += &format!("<byte value=\"x{:x}\"/>", u32::from(character)),
            _ if character.is_whitespace() => written += &format!("&#x{:x};", u32::from(character)),
            _ => written.extend(xml::is_allowed(character).then_some(character)),
        }
    }
    written
}
