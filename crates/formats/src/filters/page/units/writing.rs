//! Writes drafts into a page's translation, and removes its obsolete blocks.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use lichen_core::text::spliced;
use lichen_core::{Error, Result};

use super::blocks::{Blocks, Reader};
use super::comparison::Comparison;
use super::drafted::Drafted;
use super::insertion::{Addition, Insertion, Margins, space_at_end};
use super::placement::{Absent, Counterparts};
use super::removal::{Fate, removals};
use super::tree::ROOT;
use crate::document::{Change, Changes, Document};
use crate::filters::page::structure::STATEMENT;
use crate::input;

type Edit = (Range<usize>, String);

/// The whole source, with the drafts that there are.
pub(super) fn new_page(mut source: Blocks, changes: &Changes) -> String {
    let mut drafts = own_texts(&source);
    for (block, change) in changed_blocks(&source, changes) {
        for (&at, text) in source.all[block].passages.iter().zip(&change.forms) {
            if let Some(text) = text {
                drafts[at] = source.plan.passages[at].without_aliases(text);
            }
        }
    }
    source.plan.written(&drafts)
}

/// The translation's text after the changes.
pub(super) fn updated_page(mut pages: Comparison, changes: &Changes, read: Reader) -> Result<String> {
    let mut drafts = own_texts(&pages.source);
    let mut changed = BTreeSet::new();
    for (block, change) in changed_blocks(&pages.source, changes) {
        for (&at, text) in pages.source.all[block].passages.iter().zip(texts(&pages, block, change).unwrap_or_default())
        {
            drafts[at] = pages.source.plan.passages[at].without_aliases(&text);
            changed.insert(block);
        }
    }
    pages.source.plan.is_ascii = pages.target.plan.is_ascii;
    let drafted = Drafted::new(&mut pages.source, &drafts);
    let mut writer = Writer { pages: &pages, drafted, changed, edits: Vec::new(), added: 0 };
    writer.replace_blocks();
    writer.add_blocks();
    writer.add_definitions();
    let Writer { mut edits, added, .. } = writer;
    edits.sort_by_key(|(range, _)| (range.start, range.end));

    let original = pages.target.plan.document;
    let edits = with_line_ends(edits, &original.text);
    let text = spliced(&original.text, edits.iter().cloned());
    let prunes = changes.prunes && !pages.pairing.obsolete.is_empty();
    if edits.is_empty() && !prunes {
        return Ok(text);
    }
    let document = with_text(original, text);
    let written = Blocks::new(&document, None, read)?;
    // A block that cannot be found again would be added once more by every sync.
    if written.body().len() < pages.target.body().len() + added {
        let at = edits.iter().rfind(|(range, _)| range.is_empty()).map_or(0, |(range, _)| range.start);
        let problem = "a new block here or above would not be read as one; close any open fence, comment or tag";
        return Err(Error::at_line(&original.path, input::line_at(&original.text, at), problem));
    }
    Ok(if prunes { pruned(&written, &moved_starts(&pages, &edits)) } else { document.text.clone() })
}

fn own_texts(page: &Blocks) -> Vec<String> {
    page.plan.passages.iter().map(|passage| passage.text.clone()).collect()
}

/// Each block that has a new text for some form, with its change.
fn changed_blocks<'a>(source: &Blocks, changes: &'a Changes) -> Vec<(usize, &'a Change)> {
    let blocks = source.units().enumerate().filter_map(|(place, block)| Some((block, changes.units.get(&place)?)));
    blocks.filter(|(_, change)| change.forms.iter().any(Option::is_some)).collect()
}

/// The text of each of a block's passages after a change. A block is written whole, so this is `None` if a passage that
/// is to stay could not be written again as it is.
fn texts(pages: &Comparison, block: usize, change: &Change) -> Option<Vec<String>> {
    let passages = pages.source.all[block].passages.iter().map(|&at| &pages.source.plan.passages[at]);
    let translation = pages.translation(block).map(|at| &pages.target.all[at]);
    let is_alike = translation.is_some_and(|translation| {
        let source = &pages.source.all[block];
        let codes = |codes: &str| BTreeSet::from_iter(codes.lines().map(str::to_owned));
        source.passages.len() == translation.passages.len()
            && codes(&source.text.codes) == codes(&translation.text.codes)
    });
    let text = |((passage, pair), at): ((&crate::Passage, Option<crate::Pair>), usize)| match change.forms.get(at) {
        Some(Some(text)) => Some(text.clone()),
        _ if translation.is_none() => Some(passage.text.clone()),
        _ => pair.map(|pair| pair.target).filter(|text| is_alike && passage.fits(text)),
    };
    passages.zip(pages.pairs(block)).zip(0..).map(text).collect()
}

struct Writer<'a> {
    pages: &'a Comparison<'a>,
    drafted: Drafted,
    /// The source blocks that have drafts.
    changed: BTreeSet<usize>,
    edits: Vec<Edit>,
    /// How many drafted blocks the edits add to the body.
    added: usize,
}

impl Writer<'_> {
    /// Replaces the blocks that have a translation, and adds the fields that the front matter lacks.
    fn replace_blocks(&mut self) {
        let Comparison { source, target, .. } = self.pages;
        for &block in &self.changed {
            let Some(mut text) = self.drafted.stretch(&source.all[block].range, Vec::new()) else { continue };
            if let Some(slot) = self.pages.slot(block) {
                self.edits.push((slot.range, [slot.before, &text, slot.after].concat()));
            }
            let Some(translation) = self.pages.translation(block) else { continue };
            if let Some(&node) = source.tree.leaves.get(block) {
                let nodes = Counterparts { source: node, target: target.tree.leaves[translation] };
                text = Margins::new(&source.tree, &target.tree, nodes).moved(&text, source.tree.is_markdown);
                // Links may lead to an id that the translator has given a heading.
                let old = target.written(translation);
                if let Some(at) = old.rfind(" {#").filter(|_| old.ends_with('}') && !text.contains("{#")) {
                    text += &old[at..];
                }
            } else if source.front_matter.opening != target.front_matter.opening {
                continue;
            }
            self.edits.push((target.all[translation].range.clone(), text));
        }
    }

    fn add_blocks(&mut self) {
        let Comparison { source, target, pairing, absent } = self.pages;
        let leaves = |absent: &Absent| source.tree.nodes[absent.node].leaves.clone();
        let fate = |leaf: usize| match source.all[leaf].has_words() {
            _ if self.changed.contains(&leaf) => Fate::Stays,
            true => Fate::Goes,
            false => Fate::Follows,
        };
        let is_definition = |absent: &Absent| source.tree.nodes[absent.node].name == "definition";
        for run in absent.chunk_by(|a, b| a.place == b.place) {
            let fates =
                Vec::from_iter(run.iter().map(|absent| leaves(absent).map(fate).max().unwrap_or(Fate::Follows)));
            // Code and the like go with the new text before them, or else with the first that follows.
            let mut owner = fates.iter().copied().find(|&fate| fate != Fate::Follows);
            let mut additions = Vec::new();
            for (absent, own) in run.iter().zip(fates) {
                owner = if own == Fate::Follows { owner } else { Some(own) };
                if owner != Some(Fate::Stays) || own == Fate::Follows && is_definition(absent) {
                    continue;
                }
                let undrafted = removals(&source.tree, absent.node, &fate);
                if let Some(text) = self.drafted.stretch(&source.tree.nodes[absent.node].range, undrafted) {
                    self.added += self.changed.range(leaves(absent)).count();
                    additions.push(Addition { node: absent.node, text });
                }
            }
            if !additions.is_empty() {
                let insertion = Insertion::new(&source.tree, &target.tree, run[0].place, &pairing.is_copy);
                self.edits.push(insertion.edit(&additions));
            }
        }
    }

    /// Adds the source's definitions of the links that the new text uses and the translation does not define.
    fn add_definitions(&mut self) {
        let Comparison { source, target, .. } = self.pages;
        let new_text = Vec::from_iter(self.edits.iter().map(|(_, text)| text.to_lowercase())).join("\n");
        let old_text = target.plan.text.to_lowercase();
        let used: HashSet<&str> = labels(&new_text).map(|(label, _)| label).collect();
        let defined = labels(&old_text).chain(labels(&new_text)).filter(|(_, rest)| rest.starts_with(':'));
        let defined: HashSet<&str> = defined.map(|(label, _)| label).collect();
        let is_needed = |&block: &usize| {
            let written = source.written(block).to_lowercase();
            labels(&written).next().is_some_and(|(label, _)| used.contains(label) && !defined.contains(label))
        };
        let definitions = (0..source.body().len()).filter(|&block| source.node(block).name == "definition");
        let needed = Vec::from_iter(definitions.filter(is_needed).map(|block| source.written(block)));
        if needed.is_empty() {
            return;
        }
        let page = target.plan.text;
        let last = target.tree.nodes[ROOT].children.last().map(|&last| &target.tree.nodes[last]);
        let text = needed.join("\n").replace("\r\n", "\n");
        self.edits.push(match last.filter(|last| last.name == "definition") {
            Some(last) if self.edits.iter().all(|(range, _)| range.start < last.range.end) => {
                (last.range.end..last.range.end, format!("\n{text}"))
            }
            _ => (page.len()..page.len(), space_at_end(page) + &text + "\n"),
        });
    }
}

/// Each stretch of a text that is in square brackets, and what follows it up to the next bracket.
fn labels(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.split('[').skip(1).filter_map(|rest| rest.split_once(']'))
}

/// Some edits with the line ends that `page` has.
fn with_line_ends(edits: Vec<Edit>, page: &str) -> Vec<Edit> {
    let newline = input::newline_of(page);
    edits.into_iter().map(|(range, text)| (range, text.replace('\n', newline))).collect()
}

/// A document that differs from another only in its text.
fn with_text(document: &Document, text: String) -> Document {
    Document {
        path: document.path.clone(),
        location: document.location.clone(),
        text,
        mark: document.mark.clone(),
        existing: None,
        not_in_source: HashSet::new(),
        package: None,
        ..*document
    }
}

/// Where the obsolete blocks start after some edits, which are in order.
fn moved_starts(pages: &Comparison, edits: &[Edit]) -> HashSet<usize> {
    let mut edits = edits.iter().peekable();
    let mut added = 0;
    let mut removed = 0;
    let moved = |&block: &usize| {
        let start = pages.target.all[block].range.start;
        while let Some((range, text)) = edits.next_if(|(range, _)| range.end <= start) {
            added += text.len();
            removed += range.len();
        }
        start + added - removed
    };
    pages.pairing.obsolete.keys().map(moved).collect()
}

/// A page without the blocks that begin at `starts`.
fn pruned(page: &Blocks, starts: &HashSet<usize>) -> String {
    let fate = |leaf: usize| match page.node(leaf) {
        node if starts.contains(&node.range.start) && !node.is_unbalanced => Fate::Goes,
        // The mark of one of GitHub's alerts.
        node if node.name == STATEMENT && page.written(leaf).starts_with("[!") && !page.all[leaf].has_words() => {
            Fate::Follows
        }
        _ => Fate::Stays,
    };
    spliced(page.plan.text, with_line_ends(removals(&page.tree, ROOT, &fate), page.plan.text))
}
