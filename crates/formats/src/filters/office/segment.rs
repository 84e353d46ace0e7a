//! Translates the items between two stops of a paragraph. Only formatting that differs from what is around it becomes
//! an inline code.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::rc::Rc;

use lichen_core::Result;

use super::item::{Formatting, Item};
use crate::codes::Role;
use crate::document::{Drafts, Inline};

/// What an inline code stands for.
#[derive(Clone, Default)]
struct Code {
    items: Vec<Item>,
    /// For an opening code, the formatting of the text inside it, unless that is the same as outside.
    formatting: Option<Rc<Formatting>>,
}

/// A segment as the engine sees it, and the items that go around its draft.
#[derive(Default)]
struct Source {
    before: Vec<Item>,
    inlines: Vec<Inline<Code>>,
    after: Vec<Item>,
    /// The formatting for which a pair of codes is open.
    coded: Option<Rc<Formatting>>,
    /// The spaces since the last word or code, which wait to see what follows them.
    spaces: String,
}

/// The items of a segment's draft, or `None` if it is to stay as it is. `at` is the paragraph's place in its part.
pub(super) fn drafted(items: &[Item], drafts: &mut Drafts, at: usize) -> Result<Option<Vec<Item>>> {
    if !items.iter().filter_map(Item::text).any(|text| text.contains(char::is_alphabetic)) {
        return Ok(None);
    }
    let items = with_spaces_apart(items);
    let partners = partners(&items);
    let is_blank = |item: &Item| item.is_invisible() || item.text().is_some_and(|text| text.trim().is_empty());
    let mut inner = 0..items.len();
    loop {
        if is_blank(&items[inner.start]) {
            inner.start += 1;
        } else if is_blank(&items[inner.end - 1]) {
            inner.end -= 1;
        } else if partners[inner.start] == Some(inner.end - 1) {
            inner = inner.start + 1..inner.end - 1;
        } else {
            break;
        }
    }
    let (dominant, within_pairs) = dominant_formatting(&items[inner.clone()]);
    let source = Source::new(&items[inner.clone()], &dominant, within_pairs);
    let Some(draft) = drafts.of(&source.inlines, at)? else { return Ok(None) };
    let middle = items_of(&draft, dominant);
    Ok(Some([&items[..inner.start], &source.before, &middle, &source.after, &items[inner.end..]].concat()))
}

/// The items with the spaces at the ends of each text as texts of their own, so that no pair of codes holds them.
fn with_spaces_apart(items: &[Item]) -> Vec<Item> {
    let mut apart = Vec::new();
    for item in items {
        let Item::Text(text, formatting) = item else {
            apart.push(item.clone());
            continue;
        };
        let (lead, rest) = text.split_at(text.len() - text.trim_start().len());
        let (words, trail) = rest.split_at(rest.trim_end().len());
        let texts = [lead, words, trail].into_iter().filter(|text| !text.is_empty());
        apart.extend(texts.map(|text| Item::Text(text.to_owned(), formatting.clone())));
    }
    apart
}

/// For each item that opens a pair, the place of the one that closes it.
fn partners(items: &[Item]) -> Vec<Option<usize>> {
    let mut partners = vec![None; items.len()];
    let mut open = Vec::new();
    for (at, item) in items.iter().enumerate() {
        match item {
            Item::Open(_) => open.push(at),
            Item::Close(_) => partners[open.pop().expect("pairs nest within a segment")] = Some(at),
            _ => {}
        }
    }
    partners
}

/// The formatting that most of a segment's text outside any pair has, and the same for the text directly inside each
/// pair, by the place of its opening item.
fn dominant_formatting(items: &[Item]) -> (Rc<Formatting>, HashMap<usize, Rc<Formatting>>) {
    let mut texts: HashMap<Option<usize>, Vec<&Item>> = HashMap::new();
    let mut open = Vec::new();
    for (at, item) in items.iter().enumerate() {
        match item {
            Item::Open(_) => open.push(at),
            Item::Close(_) => _ = open.pop(),
            _ => texts.entry(open.last().copied()).or_default().push(item),
        }
    }
    let outside = texts.remove(&None).and_then(commonest).or_else(|| commonest(items.iter().collect()));
    let inside = texts.into_iter().filter_map(|(opening, texts)| Some((opening?, commonest(texts)?)));
    (outside.expect("a segment has text"), inside.collect())
}

/// The formatting of most characters. That of a link is the last choice, since a draft's new words are no part of it.
fn commonest(items: Vec<&Item>) -> Option<Rc<Formatting>> {
    let mut counts: HashMap<&str, usize> = HashMap::new();
    let mut candidates = Vec::new();
    for item in items {
        if let Item::Text(text, formatting) = item {
            *counts.entry(&formatting.look).or_default() += text.chars().filter(|c| !c.is_whitespace()).count();
            candidates.push(formatting);
        }
    }
    candidates.into_iter().min_by_key(|one| (one.is_link, Reverse(counts[&*one.look]))).cloned()
}

impl Source {
    fn new(items: &[Item], dominant: &Rc<Formatting>, mut within_pairs: HashMap<usize, Rc<Formatting>>) -> Self {
        let mut source = Self::default();
        // The formatting that needs no code, outside all pairs and inside each open one.
        let mut usual = vec![dominant.clone()];
        // The marks of each open pair, which go at its end.
        let mut marks: Vec<Vec<Item>> = Vec::new();
        for (at, item) in items.iter().enumerate() {
            match item {
                Item::Text(text, _) if text.trim().is_empty() => source.spaces += text,
                Item::Text(text, own) => {
                    let is_usual = usual.last().is_some_and(|usual| usual.look == own.look);
                    source.change_formatting((!is_usual).then_some(own));
                    source.push_text(text);
                }
                // A range that cannot be a pair of codes grows to the whole segment.
                Item::RangeStart { .. } => source.before.push(item.clone()),
                Item::RangeEnd { .. } => source.after.push(item.clone()),
                Item::Mark(_) => marks.last_mut().unwrap_or(&mut source.after).push(item.clone()),
                Item::Open(_) => {
                    let formatting = within_pairs.remove(&at);
                    usual.extend(formatting.clone().or_else(|| usual.last().cloned()));
                    marks.push(Vec::new());
                    source.push_code(Role::Opens, Code { items: vec![item.clone()], formatting });
                }
                Item::Close(_) => {
                    usual.pop();
                    let mut items = marks.pop().unwrap_or_default();
                    items.push(item.clone());
                    source.push_code(Role::Closes, Code { items, formatting: None });
                }
                Item::Break(_) => {
                    // To the engine, the words on each side of a line break must be apart.
                    source.spaces = " ".to_owned();
                    source.push_code(Role::Alone, Code { items: vec![item.clone()], formatting: None });
                    if !items.get(at + 1).and_then(Item::text).is_some_and(|text| text.starts_with(' ')) {
                        source.spaces.push(' ');
                    }
                }
                Item::Object(_) | Item::Stop(_) => {
                    source.push_code(Role::Alone, Code { items: vec![item.clone()], formatting: None });
                }
            }
        }
        source.change_formatting(None);
        source
    }

    /// Closes and opens the pair of codes that the next text needs, with the waiting spaces between the two.
    fn change_formatting(&mut self, next: Option<&Rc<Formatting>>) {
        let is_changed = self.coded.as_ref().map(|open| &open.look) != next.map(|next| &next.look);
        if is_changed && self.coded.is_some() {
            self.inlines.push(Inline::Code(Role::Closes, Code::default()));
        }
        let spaces = std::mem::take(&mut self.spaces);
        self.push_text(&spaces);
        self.coded = next.cloned();
        if is_changed && next.is_some() {
            self.inlines.push(Inline::Code(Role::Opens, Code { items: Vec::new(), formatting: next.cloned() }));
        }
    }

    fn push_code(&mut self, role: Role, code: Code) {
        self.change_formatting(None);
        self.inlines.push(Inline::Code(role, code));
    }

    fn push_text(&mut self, text: &str) {
        match self.inlines.last_mut() {
            _ if text.is_empty() => {}
            Some(Inline::Text(last)) => *last += text,
            _ => self.inlines.push(Inline::Text(text.to_owned())),
        }
    }
}

/// The items of a draft, whose text has the `dominant` formatting unless a code gives it another.
fn items_of(draft: &[Inline<Code>], dominant: Rc<Formatting>) -> Vec<Item> {
    let is_break = |at: Option<usize>| match at.and_then(|at| draft.get(at)) {
        Some(Inline::Code(_, code)) => matches!(code.items[..], [Item::Break(_)]),
        _ => false,
    };
    let mut items = Vec::new();
    let mut outer = Vec::new();
    let mut current = dominant;
    for (at, inline) in draft.iter().enumerate() {
        match inline {
            Inline::Text(text) => {
                let text = if is_break(at.checked_sub(1)) { text.trim_start() } else { text };
                let text = if is_break(Some(at + 1)) { text.trim_end() } else { text };
                items.push(Item::Text(text.to_owned(), current.clone()));
            }
            Inline::Code(role, code) => {
                items.extend_from_slice(&code.items);
                if *role == Role::Opens {
                    outer.push(current.clone());
                    current = code.formatting.clone().unwrap_or(current);
                } else if *role == Role::Closes {
                    current = outer.pop().unwrap_or(current);
                }
            }
        }
    }
    items
}
