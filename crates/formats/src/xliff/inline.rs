//! The text and the inline codes of a source or a target.

use std::collections::HashSet;

use crate::codes::{Code, Part, Piece, Role, half_of_pair};
use crate::xml::{Element, Node, escaped};

/// Reads one side of a unit, segment after segment.
#[derive(Default)]
pub(super) struct Inline {
    /// The ids of the `<sm translate="no"/>`s that are still open.
    protecting: HashSet<String>,
    pieces: Vec<Piece>,
}

impl Inline {
    pub fn read(&mut self, element: &Element, keeps_space: bool) -> Vec<Piece> {
        self.add_children(element, keeps_space);
        std::mem::take(&mut self.pieces)
    }

    fn add_children(&mut self, parent: &Element, keeps_space: bool) {
        for node in &parent.children {
            let piece = match node {
                Node::Text(text) if !self.protecting.is_empty() => {
                    Piece::Code(Code { is_fixed: true, written: vec![Part::Written(escaped(text))], ..Code::default() })
                }
                Node::Text(text) => Piece::Text(if keeps_space { text.clone() } else { unindented(text) }),
                Node::Entity(span) => Piece::Code(Code::new(Role::Alone, "", span.clone())),
                Node::Remark(_) => continue,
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
        let is_protected = element.says("translate", &["no"]) || element.says("mtype", &["protected"]);
        let code = |role, span| {
            let pair = element.get("rid").unwrap_or(id).to_owned();
            Piece::Code(Code {
                pair,
                is_fixed: element.says("canReorder", &["no", "firstNo"]),
                ..Code::new(role, id, span)
            })
        };
        let role = match element.local_name() {
            // Trados's tracked changes and comments are no part of the text.
            "mrk" if element.says("mtype", &["x-sdl-deleted", "x-sdl-feedback-deleted"]) => return,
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
                return self
                    .pieces
                    .push(Piece::Code(Code { pair: name.into(), ..Code::new(role, id, element.span.clone()) }));
            }
            "ph" | "it" => Role::Alone,
            _ if is_protected || element.children.is_empty() => Role::Alone,
            _ => {
                self.pieces.push(code(Role::Opens, element.start_tag()));
                self.add_children(element, keeps_space);
                return self.pieces.push(code(Role::Closes, element.end_tag()));
            }
        };
        self.pieces.push(code(role, element.span.clone()));
    }
}

/// A line break before an indent is the file's layout, and reads as a space.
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
