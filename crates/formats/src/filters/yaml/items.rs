//! The entries that a YAML file has once it is loaded, with the keys by which they are paired.

use std::path::Path;

use lichen_core::{Error, Result};

use crate::document::{Container, Content, Entry, Key, Notation, Outline};
use crate::yaml::{Kind, Member, Node, parse};
use crate::{Document, input};

/// The most bytes of the keys that lead to a collection, which each of its members' names repeats.
const MAX_PATH: usize = 500;

/// A file's entries at every depth.
pub(super) struct Items<'a> {
    pub text: &'a str,
    pub tree: &'a Node,
    /// Whether the first item is the root that names the language.
    pub has_root: bool,
    /// The entries in the file's order, each before those that it holds.
    pub all: Vec<Item<'a>>,
}

pub(super) struct Item<'a> {
    pub member: &'a Member,
    pub key: Key,
    /// The keys that lead to the entry, joined by dots. The root and the indexes of lists are left out.
    pub path: String,
    /// The place of the item that holds this one.
    pub parent: Option<usize>,
    /// The place after those of the items that this one holds.
    pub end: usize,
    /// The outermost alias or merge key through which the file has the entry's value.
    pub site: Option<&'a Member>,
    /// Whether the entry's value is written at another place in the file.
    pub is_aliased: bool,
}

impl<'a> Items<'a> {
    pub fn of(document: &'a Document, tree: &'a Node, has_root: bool) -> Result<Self> {
        Self::new(&document.path, &document.text, tree, has_root)
    }

    fn new(path: &Path, text: &'a str, tree: &'a Node, has_root: bool) -> Result<Self> {
        if tree.is_scalar() && !tree.is_blank() {
            let problem = "this is one text, with no keys; write `key: text`, or translate it with --format text";
            return Err(Error::at_line(path, input::line_at(text, tree.span.start), problem));
        }
        let mut items = Self { text, tree, has_root, all: Vec::new() };
        items.add(tree, None).map_err(|at| {
            let problem = format_args!("the keys that lead here are over {MAX_PATH} bytes together; shorten them");
            Error::at_line(path, input::line_at(text, at), problem)
        })?;
        Ok(items)
    }

    /// Adds what a node holds. The error is the place of a collection whose path is too long.
    fn add(&mut self, node: &'a Node, parent: Option<usize>) -> std::result::Result<(), usize> {
        for child in node.children() {
            let member = child.member;
            let outer = parent.map(|parent| &self.all[parent]);
            let is_root = self.has_root && outer.is_none();
            let name = if is_root { "" } else { &member.name };
            let path = match outer.map_or("", |outer| &outer.path) {
                path if path.len() > MAX_PATH => return Err(outer.map_or(0, Item::start)),
                path if member.key.is_none() => path.to_owned(),
                "" => name.to_owned(),
                path => format!("{path}.{name}"),
            };
            let item = Item {
                member,
                key: outer.map_or(Key::default(), |outer| outer.key).child(name),
                path,
                parent,
                end: 0,
                site: outer.and_then(|outer| outer.site).or(child.merge).or(member.is_alias.then_some(member)),
                is_aliased: child.is_aliased || outer.is_some_and(|outer| outer.is_aliased),
            };
            let place = self.all.len();
            self.all.push(item);
            self.add(&member.node, Some(place))?;
            self.all[place].end = self.all.len();
        }
        Ok(())
    }

    /// The places of the items that the one at `parent` holds directly, or of those at the top.
    pub fn children(&self, parent: Option<usize>) -> impl Iterator<Item = usize> {
        let end = parent.map_or(self.all.len(), |parent| self.all[parent].end);
        let within = move |place: usize| (place < end).then_some(place);
        std::iter::successors(within(parent.map_or(0, |parent| parent + 1)), move |&place| within(self.all[place].end))
    }

    /// The place of an item, and then those of the items around it.
    pub fn ancestry(&self, place: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(place), |&place| self.all[place].parent)
    }

    /// Whether an item is one of Rails's words that a language may do without, as one with a 24-hour clock does `am`.
    fn is_empty_on_purpose(&self, item: &Item) -> bool {
        let node = &item.member.node;
        let is_empty_string = node.is_scalar() && node.text.is_empty() && !node.span.is_empty();
        let may_be_empty = ["time.am", "time.pm", "number.", "support.array."];
        self.has_root && is_empty_string && may_be_empty.iter().any(|start| item.path.starts_with(start))
    }

    fn container(&self, node: &Node, parent: Option<usize>) -> Container {
        let entry = |place: usize| {
            let item = &self.all[place];
            let member = item.member;
            let content = match &*member.node {
                _ if self.is_empty_on_purpose(item) => Content::Filled,
                node if node.is_blank() => Content::Blank,
                node if node.is_scalar() => Content::Filled,
                node if self.children(Some(place)).next().is_none() && node.kind == Kind::Mapping => Content::Blank,
                node => Content::Entries(self.container(node, Some(place))),
            };
            let is_here = item.site.is_none_or(|site| std::ptr::eq(site, member));
            let span = if is_here { member.span.clone() } else { item.start()..item.start() };
            Entry { key: item.key, span, value: member.node.span.clone(), content }
        };
        let bracket = usize::from(node.is_flow);
        Container {
            entries: self.children(parent).map(entry).collect(),
            inside: node.span.start + bracket..node.span.end - bracket,
            is_list: node.kind == Kind::Sequence,
            ..Container::default()
        }
    }
}

impl Item<'_> {
    /// Where the file gives the entry, by itself or by an alias.
    pub fn start(&self) -> usize {
        self.site.unwrap_or(self.member).span.start
    }
}

pub(super) fn outline<'a>(path: &Path, text: &'a str, has_root: bool) -> Result<Outline<'a>> {
    let tree = parse(path, text)?;
    let root = Items::new(path, text, &tree, has_root)?.container(&tree, None);
    Ok(Outline { text, root, notation: Notation::Yaml })
}
