//! The paragraphs of Office Open XML. Word's differ in little from those of slides, charts and diagrams.

use std::rc::Rc;

use lichen_core::Result;

use super::Part;
use super::growth::Growth;
use super::item::{self, Formatting, Item, attribute, local};
use crate::xml::{self, Element, MAX_DEPTH, Node};

/// The elements whose runs are part of the sentence around them.
const CONTAINERS: [&str; 7] = ["hyperlink", "ins", "moveTo", "smartTag", "customXml", "dir", "bdo"];
/// What an editor notes about the source's spelling, pages and hyphenation, which is untrue of a translation.
const STALE: [&str; 3] = ["proofErr", "lastRenderedPageBreak", "softHyphen"];
/// The properties of a run that do not change its look.
const UNSEEN: [&str; 9] = ["lang", "altLang", "noProof", "dirty", "err", "smtClean", "smtId", "hint", "webHidden"];

/// One of Word's complex fields, whose runs lie between marks for its beginning, its result and its end.
struct Field {
    /// The place of the field's first item.
    start: usize,
    /// The place of the first item of its result.
    result: Option<usize>,
    instruction: String,
}

struct Reader<'a, 'b, 'c, 'd> {
    part: &'d mut Part<'a, 'b, 'c>,
    /// Whether the paragraph is in WordprocessingML, and not in DrawingML.
    is_word: bool,
    items: Vec<Item>,
    growth: Growth<'a>,
    /// The fields that have begun in this paragraph and not yet ended.
    fields: Vec<Field>,
}

/// The items of a paragraph.
pub(super) fn items(part: &mut Part, paragraph: &Element) -> Result<Vec<Item>> {
    let declaration =
        paragraph.name.split_once(':').map_or("xmlns".to_owned(), |(prefix, _)| format!("xmlns:{prefix}"));
    let is_word = part.root.get(&declaration).is_some_and(|namespace| namespace.contains("wordprocessingml"));
    let growth = Growth::of(paragraph, part.drafts.path());
    let mut reader = Reader { part, is_word, items: Vec::new(), growth, fields: Vec::new() };
    paragraph.elements().try_for_each(|element| reader.read(element))?;
    Ok(reader.items)
}

impl Reader<'_, '_, '_, '_> {
    fn read(&mut self, element: &Element) -> Result<()> {
        let name = element.local_name();
        let text = self.part.text;
        let xml = || text[element.span.clone()].to_owned();
        let id = |kind: &str| format!("{kind} {}", attribute(element, "id").unwrap_or_default());
        let item = match (name, element.first("sdtContent")) {
            ("r", _) => return self.run(element),
            ("sdt", Some(content)) => return self.container(element, content),
            _ if CONTAINERS.contains(&name) => return self.container(element, element),
            ("fldSimple", _) if attribute(element, "instr").is_some_and(is_link) => {
                return self.container(element, element);
            }
            _ if STALE.contains(&name) => return Ok(()),
            ("pPr" | "endParaRPr" | "oMathPara", _) => Item::Stop(xml()),
            ("br", _) => Item::Break(xml()),
            ("del" | "moveFrom", _) => Item::Mark(xml()),
            // Word leaves these bookmarks around whatever was last edited or copied, often inside a word.
            ("bookmarkStart", _) if attribute(element, "name").is_some_and(is_incidental) => {
                Item::RangeStart { xml: xml(), id: String::new() }
            }
            _ => match (name.strip_suffix("Start"), name.strip_suffix("End")) {
                (Some(kind), _) => Item::RangeStart { xml: xml(), id: id(kind) },
                (_, Some(kind)) => Item::RangeEnd { xml: xml(), id: id(kind) },
                _ => Item::Object(self.part.copied(element)?),
            },
        };
        self.items.push(item);
        Ok(())
    }

    /// Reads an element whose runs are the children of `content`, which may be the element itself.
    fn container(&mut self, element: &Element, content: &Element) -> Result<()> {
        let is_properties = |child: &&Element| child.name.ends_with("Pr") || child.local_name() == "fldData";
        let start =
            content.elements().take_while(is_properties).last().map_or(content.inner.start, |last| last.span.end);
        self.items.push(Item::Open(self.part.text[element.span.start..start].to_owned()));
        content.elements().skip_while(is_properties).try_for_each(|child| self.read(child))?;
        self.items.push(Item::Close(self.part.text[content.inner.end..element.span.end].to_owned()));
        Ok(())
    }

    fn run(&mut self, run: &Element) -> Result<()> {
        let text = self.part.text;
        let properties = run.first("rPr");
        let opening = [&text[run.start_tag()], properties.map_or("", |found| &text[found.span.clone()])].concat();
        let closing = &text[run.end_tag()];
        let prefix = run.name.strip_suffix('r').unwrap_or_default();
        let spaces = if self.is_word { " xml:space=\"preserve\"" } else { "" };
        let formatting = Rc::new(Formatting {
            opening: format!("{opening}<{prefix}t{spaces}>"),
            closing: format!("</{prefix}t>{closing}"),
            look: properties.map(look_of).unwrap_or_default(),
            is_link: properties.is_some_and(|found| found.first("hlinkClick").is_some()),
            collapses_spaces: false,
        });
        // Each child that is not text gets a run of its own, so that it can move by itself.
        for child in run.elements().filter(|child| child.local_name() != "rPr") {
            self.growth.add(1 + child.text().matches(['\t', '\n', '\r']).count(), &formatting)?;
            let item: fn(String) -> Item = match child.local_name() {
                "t" if child.children.iter().all(|node| matches!(node, Node::Text(_))) => {
                    self.text(&child.text(), &formatting);
                    continue;
                }
                "noBreakHyphen" => {
                    self.text("\u{2011}", &formatting);
                    continue;
                }
                name if STALE.contains(&name) => continue,
                "br" if attribute(child, "type").is_some_and(|kind| kind != "textWrapping") => Item::Stop,
                "br" | "cr" => Item::Break,
                "tab" | "ptab" | "fldChar" | "instrText" | "footnoteRef" | "endnoteRef" => Item::Stop,
                "commentReference" | "delText" | "delInstrText" => Item::Mark,
                _ if is_floating(child) => Item::Mark,
                _ => Item::Object,
            };
            self.items.push(item([&opening, &self.part.copied(child)?, closing].concat()));
            self.follow_field(child);
        }
        Ok(())
    }

    /// Adds a run's text. A slide has its tabs there, and in Word a line end there is only a space.
    fn text(&mut self, text: &str, formatting: &Rc<Formatting>) {
        let text = if self.is_word { text.replace(['\n', '\r'], " ") } else { text.to_owned() };
        let stop = |text: &str| Item::Stop([&formatting.opening, &*xml::escaped(text), &formatting.closing].concat());
        // A run of nothing but spaces lays something out, such as a line to sign on.
        if text.len() > 2 && text.bytes().all(|byte| byte == b' ') {
            return self.items.push(stop(&text));
        }
        for stretch in text.split_inclusive(['\t', '\n', '\r']) {
            let words = stretch.trim_end_matches(['\t', '\n', '\r']);
            item::push_text(&mut self.items, words, formatting);
            self.items.extend((words.len() < stretch.len()).then(|| stop(&stretch[words.len()..])));
        }
    }

    /// Takes note of a run's child that has just been added, if it is a part of a complex field.
    fn follow_field(&mut self, child: &Element) {
        let count = self.items.len();
        let depth = self.fields.len();
        match (child.local_name(), attribute(child, "fldCharType"), self.fields.last_mut()) {
            ("instrText", _, Some(field)) => field.instruction += &child.text(),
            (_, Some("begin"), _) => {
                if depth == MAX_DEPTH {
                    self.fields.clear();
                }
                self.fields.push(Field { start: count - 1, result: None, instruction: String::new() });
            }
            (_, Some("separate"), Some(field)) => field.result = Some(count),
            (_, Some("end"), _) => self.fields.pop().into_iter().for_each(|field| self.end_field(field)),
            _ => {}
        }
    }

    /// Makes a link's field a pair around its text, and any other field one object, since Word computes its text. A
    /// field that is not whole within one element stays a series of stops.
    fn end_field(&mut self, Field { start, result, instruction }: Field) {
        let end = self.items.len() - 1;
        match result.filter(|_| is_link(&instruction)) {
            Some(result) if nests(&self.items[start..result]) && nests(&self.items[result..end]) => {
                self.items[end] = Item::Close(self.items[end].xml().to_owned());
                let opening = Item::Open(item::written(&self.items[start..result]));
                self.items.splice(start..result, [opening]);
            }
            None if nests(&self.items[start..]) => {
                let whole = item::written(&self.items.split_off(start));
                // An entry for the index or the contents shows nothing where it stands.
                let is_entry = matches!(instruction.split_whitespace().next(), Some("XE" | "TC" | "TA"));
                self.items.push(if is_entry { Item::Mark(whole) } else { Item::Object(whole) });
            }
            _ => {}
        }
    }
}

fn is_link(instruction: &str) -> bool {
    instruction.split_whitespace().next().is_some_and(|name| name.eq_ignore_ascii_case("HYPERLINK"))
}

fn is_incidental(bookmark: &str) -> bool {
    bookmark == "_GoBack" || bookmark.starts_with("_Hlk") || bookmark.starts_with("_Hlt")
}

/// Whether an element is a drawing that is anchored to the paragraph, and does not stand in its line.
fn is_floating(element: &Element) -> bool {
    match element.local_name() {
        "AlternateContent" | "Choice" | "drawing" => element.elements().any(is_floating),
        name => name == "anchor",
    }
}

/// Whether each pair that opens or closes among some items does both.
fn nests(items: &[Item]) -> bool {
    let depth_after = |depth: usize, item: &Item| match item {
        Item::Open(_) => Some(depth + 1),
        Item::Close(_) => depth.checked_sub(1),
        _ => Some(depth),
    };
    items.iter().try_fold(0, depth_after) == Some(0)
}

/// A run's properties, or one of them, without what a reader cannot see.
fn look_of(element: &Element) -> String {
    let is_seen = |name: &str| !UNSEEN.contains(&local(name)) && !name.starts_with("xmlns");
    let mut attributes = Vec::from_iter(element.attributes.iter().filter(|found| is_seen(&found.0)));
    attributes.sort();
    let mut look: String = attributes.iter().map(|(name, value)| format!("{name}={value:?} ")).collect();
    for child in element.elements().filter(|child| is_seen(&child.name)) {
        let inner = look_of(child);
        if !inner.is_empty() || child.local_name() != "rFonts" {
            look += &format!("{}({inner})", child.name);
        }
    }
    look
}
