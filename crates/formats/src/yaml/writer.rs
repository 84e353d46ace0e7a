//! Writes members of a tree anew, for another place or another file, with no anchors, aliases or comments.

use super::{Kind, Member, Node, Position, ScalarStyle, double_quoted, indentation, line_end, literal};
use crate::input::newline_of;

const USUAL_STEP: usize = 2;

#[derive(Clone, Copy)]
pub(crate) struct Writer<'a> {
    /// The text that the members were read from.
    source: &'a str,
    /// The text that they are to go into.
    output: &'a str,
    newline: &'static str,
    /// How many spaces each level of the output is indented by.
    step: usize,
    allows_block_scalars: bool,
}

impl<'a> Writer<'a> {
    /// A writer for members of `source`, in the style of `output`, whose root is given.
    pub fn new(source: &'a str, output: &'a str, root: &Node) -> Self {
        let step_of = |member: &Member| match (member.position, member.node.members.first()?.position) {
            (Position::Block(outer), Position::Block(inner)) if !member.is_alias && inner > outer => {
                Some(inner - outer)
            }
            _ => None,
        };
        let step = root.members.iter().find_map(step_of).unwrap_or(USUAL_STEP);
        Self { source, output, newline: newline_of(output), step, allows_block_scalars: true }
    }

    /// The writer for a member that is to end at `at` in the output. A block scalar would take in a comment on that
    /// line, or one below it that is indented further than the member, so there its text is quoted.
    pub fn ending_at(self, at: usize, position: Position) -> Self {
        let Position::Block(column) = position else { return self };
        let mut lines = self.output[at..].lines().skip(1);
        let is_free = at < self.output.len()
            && line_end(self.output, at) == at
            && lines
                .find(|line| !line.is_empty())
                .is_none_or(|line| indentation(line) <= column && !line.trim_ascii().is_empty());
        if is_free { self } else { self.without_block_scalars() }
    }

    /// The writer that quotes what the source has under `|` or `>`.
    pub fn without_block_scalars(self) -> Self {
        Self { allows_block_scalars: false, ..self }
    }

    /// What parts one member from the next.
    pub fn separator(&self, position: Position) -> String {
        match position {
            Position::Block(column) => [self.newline, &" ".repeat(column)].concat(),
            Position::Flow => ", ".to_owned(),
        }
    }

    /// Some members, one after another.
    pub fn members<'b>(&self, members: impl IntoIterator<Item = &'b Member>, position: Position) -> String {
        let member = |member: &Member| {
            let start = match (&member.key, position) {
                (Some(key), _) => self.key(&self.source[key.clone()], &member.name, position) + ":",
                (None, Position::Block(_)) => "-".to_owned(),
                (None, Position::Flow) => String::new(),
            };
            start + &self.value(member, position)
        };
        Vec::from_iter(members.into_iter().map(member)).join(&self.separator(position))
    }

    /// What follows a member's colon or dash.
    pub fn value(&self, member: &Member, position: Position) -> String {
        let node = &*member.node;
        let tag = node.tag.clone().map_or(String::new(), |tag| format!(" {}", &self.source[tag]));
        let content = match position {
            _ if node.is_scalar() => self.scalar(node, position),
            Position::Block(column) if !node.is_flow && !node.children().is_empty() => {
                let is_compact = member.key.is_none() && tag.is_empty();
                let inner = Position::Block(column + if is_compact { "- ".len() } else { self.step });
                let start = if is_compact { " ".to_owned() } else { self.separator(inner) };
                return [tag, start, self.children(node, inner)].concat();
            }
            _ if node.kind == Kind::Mapping => format!("{{{}}}", self.children(node, Position::Flow)),
            _ => format!("[{}]", self.children(node, Position::Flow)),
        };
        let value = if content.is_empty() { tag } else { format!("{tag} {content}") };
        if member.key.is_none() && position == Position::Flow { value.trim_ascii_start().to_owned() } else { value }
    }

    /// All that a collection holds, without its brackets.
    pub fn children(&self, node: &Node, position: Position) -> String {
        self.members(node.children().into_iter().map(|child| child.member), position)
    }

    fn key(&self, written: &str, name: &str, position: Position) -> String {
        if fits(written, position) { written.to_owned() } else { double_quoted(name) }
    }

    fn scalar(&self, node: &Node, position: Position) -> String {
        let written = &self.source[node.span.clone()];
        match position {
            Position::Block(column) if node.is_block_scalar() && self.allows_block_scalars => {
                literal(&node.text, column + self.step.max(USUAL_STEP)).replace('\n', self.newline)
            }
            Position::Flow if node.kind == Kind::Scalar(ScalarStyle::Plain) && written.is_empty() => "~".to_owned(),
            _ if !node.is_block_scalar() && fits(written, position) => written.to_owned(),
            _ => double_quoted(&node.text),
        }
    }
}

/// Whether a plain or a quoted scalar can be copied as it is written.
fn fits(written: &str, position: Position) -> bool {
    let ends_early = || written.contains([',', '[', ']', '{', '}', '?']) || written.rfind(':').is_some_and(|at| at > 0);
    !written.contains('\n') && (position != Position::Flow || written.starts_with(['"', '\'']) || !ends_early())
}
