//! A paragraph as a flat list of items, which is the same for every office format.

use std::rc::Rc;

use crate::xml::{self, Element, MAX_DEPTH};

/// How a run of text is formatted.
#[derive(Default)]
pub(super) struct Formatting {
    /// The XML before a text that has this formatting.
    pub opening: String,
    /// The XML after such a text.
    pub closing: String,
    /// A description that is equal for runs that look the same, whatever their language or revision.
    pub look: String,
    /// Whether the formatting makes its text a link.
    pub is_link: bool,
    /// Whether spaces collapse, so that a second one must be written as OpenDocument's `<text:s/>`.
    pub collapses_spaces: bool,
}

/// A stretch of a paragraph. All but text hold their XML.
#[derive(Clone)]
pub(super) enum Item {
    Text(String, Rc<Formatting>),
    /// Something that has a place in the sentence, such as a field, a picture or a footnote's reference.
    Object(String),
    /// A line break, which ends a segment unless the sentence goes on after it.
    Break(String),
    /// Something that ends a segment and stays where it is, such as a tab.
    Stop(String),
    /// Something that a reader does not see in the line, such as a tracked deletion. Nor does the engine, since it may
    /// stand inside a word.
    Mark(String),
    /// The start of a bookmark or another range, which need not nest or end in this paragraph.
    RangeStart {
        xml: String,
        id: String,
    },
    /// The end of the range with the same `id`.
    RangeEnd {
        xml: String,
        id: String,
    },
    /// The start of a link or another element around text. These nest.
    Open(String),
    Close(String),
}

impl Item {
    /// The XML of any item but text.
    pub fn xml(&self) -> &str {
        match self {
            Self::Text(..) => "",
            Self::Object(xml) | Self::Break(xml) | Self::Stop(xml) | Self::Mark(xml) => xml,
            Self::Open(xml) | Self::Close(xml) | Self::RangeStart { xml, .. } | Self::RangeEnd { xml, .. } => xml,
        }
    }

    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text, _) = self { Some(text) } else { None }
    }

    pub fn is_invisible(&self) -> bool {
        matches!(self, Self::Mark(_) | Self::RangeStart { .. } | Self::RangeEnd { .. })
    }
}

/// The value of the attribute with this local name, under whatever prefix.
pub(super) fn attribute<'a>(element: &'a Element, name: &str) -> Option<&'a str> {
    element.attributes.iter().find(|found| local(&found.0) == name).map(|found| &*found.1)
}

/// A name without its prefix.
pub(super) fn local(name: &str) -> &str {
    name.split_once(':').map_or(name, |(_, local)| local)
}

/// Adds a text, to the one before it if they look the same. Word cuts words into runs wherever they were edited.
pub(super) fn push_text(items: &mut Vec<Item>, text: &str, formatting: &Rc<Formatting>) {
    match items.last_mut() {
        _ if text.is_empty() => {}
        Some(Item::Text(last, same)) if same.look == formatting.look => *last += text,
        _ => items.push(Item::Text(text.to_owned(), formatting.clone())),
    }
}

/// The items with their stops settled, so that the pairs between any two stops nest.
///
/// A range that nests becomes a pair, a pair with no text in it becomes one item, and a pair with a stop in it becomes
/// two stops. A mark between sentences becomes a stop too, and so keeps its place.
pub(super) fn resolved(mut items: Vec<Item>) -> Vec<Item> {
    for at in 0..items.len() {
        if let Item::Break(xml) = &items[at]
            && !runs_on(&items[..at], &items[at + 1..])
        {
            items[at] = Item::Stop(xml.clone());
        }
    }
    let mut paired: Vec<Item> = Vec::new();
    // The places of the opening halves and of the starts of ranges, since the last stop.
    let mut open: Vec<usize> = Vec::new();
    for item in items {
        let innermost = open.iter().rposition(|&at| matches!(paired[at], Item::Open(_)));
        let partner = match &item {
            Item::Close(_) => innermost,
            Item::RangeEnd { id, .. } => open
                .iter()
                .rposition(|&at| matches!(&paired[at], Item::RangeStart { id: other, .. } if other == id))
                .filter(|&depth| innermost.is_none_or(|innermost| innermost < depth)),
            _ => None,
        };
        match (partner, item) {
            (Some(depth), item) => {
                close_pair(&mut paired, open[depth], item.xml());
                open.truncate(depth);
            }
            (None, Item::Stop(xml) | Item::Close(xml)) => {
                for at in open.drain(..) {
                    if let Item::Open(xml) = &paired[at] {
                        paired[at] = Item::Stop(xml.clone());
                    }
                }
                paired.push(Item::Stop(xml));
            }
            (None, item) => {
                let opens =
                    matches!(item, Item::Open(_)) || matches!(item, Item::RangeStart { .. }) && open.len() < MAX_DEPTH;
                open.extend(opens.then_some(paired.len()));
                paired.push(item);
            }
        }
    }
    stop_between_sentences(&mut paired);
    paired
}

/// Whether a sentence goes on after a line break, given the items on each side of it.
fn runs_on(before: &[Item], after: &[Item]) -> bool {
    let is_open = |text: &str| text.trim_end().ends_with(|c: char| c.is_alphanumeric() || c == ',');
    before.last().and_then(Item::text).is_some_and(is_open)
        && after.first().and_then(Item::text).is_some_and(|text| text.trim_start().starts_with(char::is_lowercase))
}

/// Ends with `closing` the pair or the range that starts at `start`.
fn close_pair(items: &mut Vec<Item>, start: usize, closing: &str) {
    let inside = &items[start + 1..];
    if inside.iter().any(|item| item.text().is_some()) {
        items[start] = Item::Open(items[start].xml().to_owned());
        return items.push(Item::Close(closing.to_owned()));
    }
    let whole = if inside.iter().all(Item::is_invisible) { Item::Mark } else { Item::Object };
    let xml = written(&items.split_off(start)) + closing;
    items.push(whole(xml));
}

fn stop_between_sentences(items: &mut [Item]) {
    let mut depth = 0;
    let mut follows_sentence = false;
    for item in items {
        match item {
            Item::Open(_) => depth += 1,
            Item::Close(_) => depth -= 1,
            Item::Text(text, _) => follows_sentence = text.ends_with(['。', '！', '？']) || has_stop_and_space(text),
            _ if item.is_invisible() && follows_sentence && depth == 0 => *item = Item::Stop(item.xml().to_owned()),
            _ => {}
        }
    }
}

fn has_stop_and_space(text: &str) -> bool {
    text.ends_with(' ') && text.trim_end().ends_with(['.', '!', '?'])
}

/// The XML of some items.
pub(super) fn written(items: &[Item]) -> String {
    let mut merged = Vec::new();
    for item in items {
        match item {
            Item::Text(text, formatting) => push_text(&mut merged, text, formatting),
            _ => merged.push(item.clone()),
        }
    }
    let mut all = String::new();
    let mut follows_space = true;
    for item in &merged {
        let Item::Text(text, formatting) = item else {
            all += item.xml();
            continue;
        };
        all += &formatting.opening;
        for character in xml::escaped(text).chars() {
            match character {
                ' ' if follows_space && formatting.collapses_spaces => all += "<text:s/>",
                _ => all.push(character),
            }
            follows_space = character == ' ';
        }
        all += &formatting.closing;
    }
    all
}
