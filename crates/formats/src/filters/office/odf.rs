//! The paragraphs of OpenDocument, in which text and spans are mixed and white space collapses.

use std::collections::HashMap;
use std::rc::Rc;

use lichen_core::Result;

use super::Part;
use super::growth::Growth;
use super::item::{self, Formatting, Item, attribute, local};
use crate::xml::{Element, Node};

/// The look of each text style, by its name.
pub(super) type Styles = HashMap<String, String>;

/// Notes the look of an automatic text style. LibreOffice makes one for each editing session, with no other difference.
pub(super) fn add_style(styles: &mut Styles, style: &Element) {
    let is_automatic =
        |name: &&str| name.trim_start_matches('M').strip_prefix('T').is_some_and(|rest| rest.parse::<u32>().is_ok());
    let Some(name) = attribute(style, "name").filter(is_automatic) else { return };
    let is_seen = |name: &str| !["rsid", "language", "country"].iter().any(|unseen| local(name).starts_with(unseen));
    let mut properties = Vec::from_iter(style.elements().flat_map(|group| &group.attributes));
    properties.retain(|found| is_seen(&found.0));
    properties.sort();
    let look: String = properties.iter().map(|(name, value)| format!("{name}={value:?} ")).collect();
    styles.insert(name.to_owned(), look + attribute(style, "parent-style-name").unwrap_or_default());
}

/// Whether an element's paragraphs are not the document's own text, but comments or tracked deletions.
pub(super) fn is_left_alone(element: &Element) -> bool {
    matches!(element.local_name(), "annotation" | "changed-region")
}

struct Reader<'a, 'b, 'c, 'd> {
    part: &'d mut Part<'a, 'b, 'c>,
    items: Vec<Item>,
    growth: Growth<'a>,
    /// Whether white space would be dropped here, as it is at a paragraph's start and after other white space.
    drops_space: bool,
}

/// The items of a paragraph or a heading.
pub(super) fn items(part: &mut Part, paragraph: &Element) -> Result<Vec<Item>> {
    // Under any other prefix than the usual one, a second space cannot be spelled, and collapses.
    let plain = Formatting { collapses_spaces: paragraph.name.starts_with("text:"), ..Formatting::default() };
    let growth = Growth::of(paragraph, part.drafts.path());
    let mut reader = Reader { part, items: Vec::new(), growth, drops_space: true };
    reader.children(paragraph, &plain.into())?;
    Ok(reader.items)
}

impl Reader<'_, '_, '_, '_> {
    fn children(&mut self, parent: &Element, formatting: &Rc<Formatting>) -> Result<()> {
        self.growth.add(parent.children.len().max(1), formatting)?;
        for node in &parent.children {
            match node {
                Node::Text(text) => self.text(text, formatting),
                Node::Element(element) => self.element(element, formatting)?,
                Node::Entity(span) => self.items.push(Item::Object(self.part.text[span.clone()].to_owned())),
                Node::Comment(span) => self.items.push(Item::Mark(self.part.text[span.clone()].to_owned())),
            }
        }
        Ok(())
    }

    fn text(&mut self, text: &str, formatting: &Rc<Formatting>) {
        let mut collapsed = String::new();
        for character in text.chars() {
            let is_space = character.is_ascii_whitespace();
            if !(is_space && self.drops_space) {
                collapsed.push(if is_space { ' ' } else { character });
            }
            self.drops_space = is_space;
        }
        item::push_text(&mut self.items, &collapsed, formatting);
    }

    fn element(&mut self, element: &Element, formatting: &Rc<Formatting>) -> Result<()> {
        let text = self.part.text;
        let name = element.local_name();
        let is_link = name == "a" && !element.name.starts_with("draw:");
        if name == "span" {
            return self.children(element, &self.within_span(element, formatting).into());
        }
        if is_link || name == "meta" {
            self.items.push(Item::Open(text[element.start_tag()].to_owned()));
            self.children(element, formatting)?;
            self.items.push(Item::Close(text[element.end_tag()].to_owned()));
            return Ok(());
        }
        if name == "s" && attribute(element, "c").is_none_or(|count| count == "1") {
            item::push_text(&mut self.items, " ", formatting);
            self.drops_space = false;
            return Ok(());
        }
        let xml = self.part.copied(element)?;
        let in_span = || [&formatting.opening, &*xml, &formatting.closing].concat();
        let own_id = ["name", "change-id", "id"].iter().find_map(|name| attribute(element, name));
        let id = |kind: &str| format!("{kind} {}", own_id.unwrap_or_default());
        let item = match (name, name.strip_suffix("-start"), name.strip_suffix("-end")) {
            ("s" | "tab" | "number", ..) => Item::Stop(in_span()),
            ("line-break", ..) => Item::Break(in_span()),
            ("annotation", ..) if own_id.is_some() => Item::RangeStart { xml, id: id(name) },
            (_, Some(kind), _) => Item::RangeStart { xml, id: id(kind) },
            (_, _, Some(kind)) => Item::RangeEnd { xml, id: id(kind) },
            ("annotation" | "bookmark" | "change" | "soft-page-break", ..) => Item::Mark(xml),
            _ if name.ends_with("-mark") && name != "bibliography-mark" => Item::Mark(xml),
            _ if attribute(element, "anchor-type").is_some_and(|anchor| anchor != "as-char") => Item::Mark(xml),
            _ => Item::Object(in_span()),
        };
        self.drops_space &= item.is_invisible();
        self.items.push(item);
        Ok(())
    }

    /// The formatting inside a span, given that around it.
    fn within_span(&self, span: &Element, outer: &Formatting) -> Formatting {
        let text = self.part.text;
        let style = attribute(span, "style-name").unwrap_or_default();
        let look = self.part.styles.get(style).map_or(style, String::as_str);
        Formatting {
            opening: [&outer.opening, &text[span.start_tag()]].concat(),
            closing: [&text[span.end_tag()], &outer.closing].concat(),
            look: [&outer.look, look, attribute(span, "class-names").unwrap_or_default()].concat(),
            ..*outer
        }
    }
}
