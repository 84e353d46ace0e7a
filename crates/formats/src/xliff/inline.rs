//! The text and the inline codes of a source or a target.

use std::collections::{HashMap, HashSet};

use lichen_core::text::{hides_sequential, is_verbatim_tag};

use crate::codes::{Code, Fragment, Hidden, Part, Role, half_of_pair, with_verbatim_joined};
use crate::xml::{Element, Node, escaped};

/// Reads one side of a unit, segment after segment.
#[derive(Default)]
pub(super) struct Inline {
    /// The ids of the `<sm translate="no"/>`s that are still open.
    protecting: HashSet<String>,
    /// The native codes that version 2 keeps apart from the text, by their ids.
    original_data: HashMap<String, String>,
    pieces: Vec<Fragment>,
}

impl Inline {
    pub fn of_unit(unit: &Element) -> Self {
        let data = unit.all("originalData").flat_map(Element::elements);
        let original_data = data.filter_map(|one| Some((one.get("id")?.to_owned(), one.text()))).collect();
        Self { original_data, ..Self::default() }
    }

    pub fn read(&mut self, element: &Element, keeps_space: bool) -> Vec<Fragment> {
        self.add_children(element, keeps_space);
        with_verbatim_joined(std::mem::take(&mut self.pieces))
    }

    /// Whether a code stands for a tag such as `<code>`, in any of the ways that tools record what it was.
    fn is_verbatim(&self, element: &Element) -> bool {
        let own = ["bpt", "ph"].contains(&element.local_name()).then(|| element.text());
        let shown = ["equiv-text", "disp", "dispStart"].into_iter().filter_map(|name| element.get(name));
        let referred =
            ["dataRef", "dataRefStart"].into_iter().filter_map(|name| self.original_data.get(element.get(name)?));
        let named =
            element.get("ctype").and_then(|kind| kind.strip_prefix("x-html-").or_else(|| kind.strip_prefix("x-")));
        let mut tags = own.iter().chain(referred).map(String::as_str).chain(shown);
        tags.any(is_verbatim_tag) || named.is_some_and(|name| is_verbatim_tag(&format!("<{name}>")))
    }

    fn add_children(&mut self, parent: &Element, keeps_space: bool) {
        for node in &parent.children {
            let piece = match node {
                Node::Text(text) if !self.protecting.is_empty() => Fragment::Code(Code {
                    is_fixed: true,
                    written: vec![Part::Written(escaped(text))],
                    ..Code::default()
                }),
                Node::Text(text) => Fragment::Text(if keeps_space { text.clone() } else { unindented(text) }),
                Node::Entity(span) => Fragment::Code(Code::new(Role::Alone, "", span.clone())),
                Node::Comment(_) => continue,
                Node::Element(element) => {
                    self.add_element(element, keeps_space);
                    continue;
                }
            };
            self.pieces.push(piece);
        }
    }

    fn add_element(&mut self, element: &Element, keeps_space: bool) {
        let id = ["startRef", "id", "mid"].iter().find_map(|name| element.get(name)).unwrap_or_default();
        let is_protected = element.has_value("translate", &["no"]) || element.has_value("mtype", &["protected"]);
        let is_verbatim = self.is_verbatim(element);
        let code = |role, span, hides| {
            let pair = element.get("rid").unwrap_or(id).to_owned();
            Fragment::Code(Code {
                pair,
                is_verbatim,
                is_fixed: element.has_value("canReorder", &["no", "firstNo"]),
                hides,
                ..Code::new(role, id, span)
            })
        };
        let role = match element.local_name() {
            // Trados's tracked changes and comments are no part of the text.
            "mrk" if element.has_value("mtype", &["x-sdl-deleted", "x-sdl-feedback-deleted"]) => return,
            "mrk" if element.get("mtype").is_some_and(|kind| kind.starts_with("x-sdl-")) => {
                return self.add_children(element, keeps_space);
            }
            "sm" => {
                self.protecting.extend(is_protected.then(|| id.to_owned()));
                Role::Opens
            }
            "em" => {
                self.protecting.remove(id);
                Role::Closes
            }
            "bx" | "bpt" | "sc" => Role::Opens,
            "ex" | "ept" | "ec" => Role::Closes,
            "x" | "ph"
                if let Some((role, name)) =
                    half_of_pair(&(element.text() + element.get("equiv-text").unwrap_or_default())) =>
            {
                let hides = self.hidden_by(element, role, element.text());
                let half = Code { pair: name.into(), hides, is_verbatim, ..Code::new(role, id, element.span.clone()) };
                return self.pieces.push(Fragment::Code(half));
            }
            "ph" | "it" => Role::Alone,
            _ if is_protected || element.children.is_empty() => Role::Alone,
            _ => {
                let hides = self.hidden_by(element, Role::Opens, String::new());
                self.pieces.push(code(Role::Opens, element.start_tag(), hides));
                self.add_children(element, keeps_space);
                return self.pieces.push(code(Role::Closes, element.end_tag(), Hidden::Movable));
            }
        };
        let hides = self.hidden_by(element, role, element.text());
        self.pieces.push(code(role, element.span.clone(), hides));
    }

    /// What a code has inside it. `content` is as much of the element's own text as belongs to the code.
    fn hidden_by(&self, element: &Element, role: Role, content: String) -> Hidden {
        let referred = ["dataRef", "dataRefStart"].iter().filter_map(|name| self.original_data.get(element.get(name)?));
        let described =
            ["equiv-text", "equiv", "equivStart", "disp", "dispStart"].iter().filter_map(|name| element.get(name));
        let native = Vec::from_iter(referred.map(String::as_str).chain(described).chain([&*content])).join(" ");
        match role {
            _ if hides_sequential(&native) => Hidden::Sequential,
            Role::Alone if native.trim().is_empty() => Hidden::Unknown,
            _ => Hidden::Movable,
        }
    }
}

/// A text without its indentation. A line break before an indent is the file's layout, and reads as a space.
fn unindented(text: &str) -> String {
    let mut result = String::new();
    for line in text.split_inclusive('\n') {
        let is_indented = result.ends_with('\n') && line.starts_with([' ', '\t']);
        if is_indented {
            result.truncate(result.trim_ascii_end().len());
            result.push(' ');
        }
        result += if is_indented { line.trim_start_matches([' ', '\t']) } else { line };
    }
    result
}
