//! One page as a list of blocks, each with its passages and its key.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use lichen_core::{LanguagePair, Result};
use regex::Regex;

use super::tree::{Node, Tree};
use crate::codes::stand_ins;
use crate::document::{Document, Plan, UnitText};
use crate::filters::page::front_matter::FrontMatter;
use crate::filters::page::pattern;
use crate::filters::page::structure::Structure;

/// The most blocks of a page that is paired with another.
const MAX_BLOCKS: usize = 20_000;
const KEY_WORDS: usize = 4;
const KEY_CHARACTERS: usize = 28;

static ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?:\]\(<?|\]: +<?|[ \t\n](?:href|src)=["']?)([^ \t\r\n"'<>)]+)"#));

/// A filter's reader, which also tells where the page's elements are.
pub(crate) type Reader = fn(&mut Plan) -> Result<Structure>;

/// A paragraph, a heading, a row, a block of code or the like, or a text of the front matter.
pub(super) struct Block {
    pub range: Range<usize>,
    /// The places in the plan of the block's passages that have words, in the page's order.
    pub passages: Vec<usize>,
    /// The block's passages and the addresses that it links to. It is empty if the block has no words.
    pub text: UnitText,
    /// The block's key as a unit, or nothing if it has no words.
    pub key: String,
}

/// A page that has been read.
pub(super) struct Blocks<'a> {
    pub plan: Plan<'a>,
    pub tree: Tree<'a>,
    pub front_matter: FrontMatter,
    /// A block for each of the tree's leaves, and then one for each field of the front matter.
    pub all: Vec<Block>,
}

impl<'a> Blocks<'a> {
    pub fn new(document: &'a Document, languages: Option<&'a LanguagePair>, read: Reader) -> Result<Self> {
        let mut plan = Plan::new(document, languages);
        let structure = read(&mut plan)?;
        let front_matter = structure.front_matter.clone();
        let mut passages = Vec::from_iter((0..plan.passages.len()).filter(|&at| plan.passages[at].has_words));
        passages.sort_by_key(|&at| plan.passages[at].info.at);
        let starts = Vec::from_iter(passages.iter().map(|&at| plan.passages[at].info.at));
        let tree = Tree::new(plan.text, structure, &starts);
        if let Some(&leaf) = tree.leaves.get(MAX_BLOCKS) {
            let problem = format_args!("the page has over {MAX_BLOCKS} blocks by here; split it");
            return Err(plan.error(tree.nodes[leaf].range.start, problem));
        }

        let block = |range: &Range<usize>| {
            let place = |edge: usize| starts.partition_point(|&at| at < edge);
            let passages = passages[place(range.start)..place(range.end)].to_vec();
            let mut text = UnitText::of(passages.iter().map(|&at| &plan.passages[at]));
            if !text.is_empty() {
                text.codes.extend(addresses(&plan.text[range.clone()]).flat_map(|address| [address, "\n"]));
            }
            Block { range: range.clone(), passages, text, key: String::new() }
        };
        let leaves = tree.leaves.iter().map(|&leaf| &tree.nodes[leaf].range);
        let mut all = Vec::from_iter(leaves.chain(front_matter.fields.iter().map(|field| &field.range)).map(block));
        let (body, fields) = all.split_at_mut(tree.leaves.len());
        for (block, field) in fields.iter_mut().zip(&front_matter.fields).filter(|(block, _)| block.has_words()) {
            block.key = format!("{}:{}", field.key, key(&block.text));
        }
        let mut counts = HashMap::new();
        for block in body.iter_mut().filter(|block| block.has_words()) {
            let key = key(&block.text);
            let count = counts.entry(key.clone()).and_modify(|count| *count += 1).or_insert(1);
            block.key = if *count == 1 { key } else { format!("{key}.{count}") };
        }
        Ok(Self { plan, tree, front_matter, all })
    }

    /// The blocks that are not in the front matter.
    pub fn body(&self) -> &[Block] {
        &self.all[..self.tree.leaves.len()]
    }

    /// The node of a block of the body.
    pub fn node(&self, block: usize) -> &Node {
        &self.tree.nodes[self.tree.leaves[block]]
    }

    /// A block as the file has it.
    pub fn written(&self, block: usize) -> &'a str {
        &self.plan.text[self.all[block].range.clone()]
    }

    /// The blocks that have words, in the page's order.
    pub fn units(&self) -> impl Iterator<Item = usize> {
        let body = self.tree.leaves.len();
        (body..self.all.len()).chain(0..body).filter(|&at| self.all[at].has_words())
    }
}

impl Block {
    pub fn has_words(&self) -> bool {
        !self.passages.is_empty()
    }

    /// The block's text with a space for each stand-in.
    pub fn prose(&self) -> String {
        prose(&self.text)
    }
}

/// The addresses of the links and images in a stretch of a page.
pub(super) fn addresses(written: &str) -> impl Iterator<Item = &str> {
    ADDRESS.captures_iter(written).filter_map(|found| Some(found.get(1)?.as_str()))
}

/// The runs of letters and digits in a text.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// A key without the number that tells equal texts apart.
pub(super) fn unnumbered(key: &str) -> &str {
    key.split('.').next().unwrap_or(key)
}

fn prose(text: &UnitText) -> String {
    let spaced =
        |text: &String| lichen_core::text::spliced(text, stand_ins(text, 1).map(|(range, _)| (range, " ".to_owned())));
    Vec::from_iter(text.texts.iter().map(spaced)).join(" ")
}

/// The first words of a text, and a checksum of all of it.
fn key(text: &UnitText) -> String {
    let start = Vec::from_iter(words(&prose(text)).take(KEY_WORDS)).join("-").to_lowercase();
    let start: String = start.chars().take(KEY_CHARACTERS).collect();
    let checksum = crc32fast::hash([&text.texts.join("\n"), "\n", &text.codes].concat().as_bytes());
    format!("{}-{checksum:08x}", start.trim_end_matches('-'))
}
