//! Where a page's elements begin and end, as its reader finds them.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::front_matter::FrontMatter;
use super::masks::{Kind, Masked, overlapping, own_line};
use super::pattern;

/// The name of an item of a Markdown list that has bullets.
pub(crate) const BULLET_ITEM: &str = "bullet item";
/// The name of an item of a numbered Markdown list.
pub(crate) const NUMBERED_ITEM: &str = "numbered item";
/// The name of a template's tag or a fence, which has its lines to itself.
pub(crate) const STATEMENT: &str = "statement";

/// How many unclosed statements an end tag looks past for its start.
const MAX_OPEN_STATEMENTS: usize = 100;

/// The start of a template's tag or of a fence, up to its name.
static STATEMENT_NAME: LazyLock<Regex> = LazyLock::new(|| {
    let fence = r"(?<fence>:{3,}|/{3,}|`{3,}|~{3,})[ \t]*(?<info>.?)";
    let tag = r"\{[{%][-+<%~]? *#?(?<slash>/)? *(?<name>[A-Za-z0-9_.-]+)";
    pattern(&format!("^(?:{fence}|{tag})"))
});

/// How an element holds others.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Shape {
    /// The element is taken whole, as a heading or a block of code is.
    Leaf,
    /// The element's content is indented under a marker, as in Markdown's lists.
    Indented,
    /// Each line of the element begins with Markdown's `>`.
    Quoted,
    /// The element's content follows a start tag, and perhaps ends at an end tag.
    Tagged,
    /// The element is a part of a sentence, unless there are blocks between its tags.
    Inline,
}

/// One element of a page.
pub(crate) struct Region {
    /// The element's name, which is HTML's where HTML has one.
    pub name: String,
    pub shape: Shape,
    pub range: Range<usize>,
    /// The element's content, without its tags or its marker.
    pub inside: Range<usize>,
}

/// The elements of a page, in no order. They need not nest properly.
#[derive(Default)]
pub(crate) struct Structure {
    pub is_markdown: bool,
    pub front_matter: FrontMatter,
    pub regions: Vec<Region>,
    /// The places at which one paragraph gives way to another.
    pub cuts: Vec<usize>,
    /// The stretches of text and inline markup, in order. No block begins or ends inside one.
    pub runs: Vec<Range<usize>>,
    /// The stretches of prose that are each translated as one passage.
    pub sentences: Vec<Range<usize>>,
    /// The end tags that close nothing.
    pub stray_tags: Vec<Range<usize>>,
}

impl Region {
    pub fn leaf(name: &str, range: Range<usize>) -> Self {
        Self { name: name.to_owned(), shape: Shape::Leaf, inside: range.clone(), range }
    }
}

impl Structure {
    /// Adds the page's template tags and its `fences`. One that has an end tag holds all that is between the two.
    pub fn add_statements(&mut self, page: &str, masked: &Masked, fences: &[Range<usize>]) {
        let is_outside =
            |ranges: &[Range<usize>], span: &Range<usize>| overlapping(ranges, span, |range| range).is_empty();
        let boundaries = masked.within(&(0..page.len())).iter().filter(|mask| mask.kind == Kind::Boundary);
        let tags = boundaries.map(|mask| &mask.span).filter(|span| page[span.start..].starts_with('{'));
        let tags = tags.filter(|span| is_outside(fences, span) && is_outside(&self.runs, span));
        let mut statements = Vec::from_iter(tags.chain(fences).cloned());
        statements.sort_by_key(|span| span.start);

        let mut open = Vec::<(&str, Range<usize>)>::new();
        let mut single = Vec::new();
        for span in statements {
            match role(&page[span.clone()]) {
                None => single.push(span),
                Some(Role::Starts(name)) => open.push((name, span)),
                Some(Role::Ends(name)) => {
                    let is_ended = |started: &str| match name {
                        "" => ["block", "define", "if", "range", "with"].contains(&started),
                        _ => started == name,
                    };
                    let found = open.iter().rev().take(MAX_OPEN_STATEMENTS).position(|(started, _)| is_ended(started));
                    let Some(later) = found else {
                        self.stray_tags.push(span.clone());
                        single.push(span);
                        continue;
                    };
                    single.extend(open.drain(open.len() - later..).map(|(_, span)| span));
                    let Some((name, start)) = open.pop() else { continue };
                    let is_block = !is_outside(fences, &start) || own_line(page, &start).is_some();
                    self.regions.push(Region {
                        name: format!("{{{name}}}"),
                        shape: if is_block { Shape::Tagged } else { Shape::Inline },
                        range: start.start..span.end,
                        inside: start.end..span.start,
                    });
                }
            }
        }
        single.extend(open.into_iter().map(|(_, span)| span));
        single.retain(|span| !is_outside(fences, span) || own_line(page, span).is_some());
        self.regions.extend(single.into_iter().map(|span| Region::leaf(STATEMENT, span)));
    }
}

/// What a statement does to the block with some name. Go's `{{ end }}` names none.
enum Role<'a> {
    Starts(&'a str),
    Ends(&'a str),
}

fn role(statement: &str) -> Option<Role<'_>> {
    let found = STATEMENT_NAME.captures(statement)?;
    if let Some(fence) = found.name("fence") {
        let name = &fence.as_str()[..1];
        // A fence of several lines has its own end.
        let role = if found["info"].is_empty() { Role::Ends(name) } else { Role::Starts(name) };
        return Some(role).filter(|_| !statement.contains('\n'));
    }
    let name = found.name("name")?.as_str();
    Some(match name.strip_prefix("end") {
        _ if found.name("slash").is_some() => Role::Ends(name),
        Some(name) => Role::Ends(name),
        None => Role::Starts(name),
    })
}
