//! A page beside its translation: what each of its blocks is there.

use lichen_core::Result;

use super::blocks::{Blocks, Reader};
use super::fields::{self, Slot};
use super::pairing::Pairing;
use super::placement::{Absent, absent_nodes};
use crate::Pair;
use crate::document::{Document, FilePair, Passage, Syntax, pair};
use crate::identify::are_close;

pub(super) struct Comparison<'a> {
    pub source: Blocks<'a>,
    pub target: Blocks<'a>,
    pub pairing: Pairing,
    /// What the translation lacks, and has a place for.
    pub absent: Vec<Absent>,
}

impl<'a> Comparison<'a> {
    pub fn new(files: FilePair<'a>, target: &'a Document, read: Reader) -> Result<Self> {
        let source = Blocks::new(files.source, Some(files.languages), read)?;
        let target = Blocks::new(target, None, read)?;
        let may_copy = are_close(&files.languages.from, &files.languages.to);
        let pairing = Pairing::new(&source, &target, files.known, may_copy);
        let absent = absent_nodes(&source, &target, &pairing);
        Ok(Self { source, target, pairing, absent })
    }

    /// The place of a source block's translation among the target's blocks.
    pub fn translation(&self, block: usize) -> Option<usize> {
        let Some(field) = block.checked_sub(self.source.body().len()) else { return self.pairing.targets[block] };
        let counterpart = fields::counterpart(&self.source.front_matter, &self.target.front_matter, field);
        counterpart.map(|field| self.target.body().len() + field)
    }

    /// Where a block goes, if it is a field of the front matter that the translation lacks.
    pub fn slot(&self, block: usize) -> Option<Slot> {
        let field = block.checked_sub(self.source.body().len()).filter(|_| self.translation(block).is_none())?;
        fields::slot(&self.source.front_matter, &self.target.front_matter, self.target.plan.text, field)
    }

    pub fn is_missing(&self, block: usize) -> bool {
        let leaves = |absent: &Absent| &self.source.tree.nodes[absent.node].leaves;
        let holder = self.absent.get(self.absent.partition_point(|absent| leaves(absent).end <= block));
        holder.is_some_and(|absent| leaves(absent).contains(&block)) || self.slot(block).is_some()
    }

    /// For each passage of a source block, its pair. Passages of one kind are paired if both blocks have as many.
    pub fn pairs(&self, block: usize) -> Vec<Option<Pair>> {
        let sources = passages(&self.source, block);
        let mut pairs = vec![None; sources.len()];
        let Some(translation) = self.translation(block) else { return pairs };
        // A block that differs a little from its source is a quotation of it, or an older wording.
        let is_copy = self.pairing.is_copy.get(translation) == Some(&true);
        let own_words = self.source.written(block).split_ascii_whitespace();
        if is_copy && !own_words.eq(self.target.written(translation).split_ascii_whitespace()) {
            return pairs;
        }
        let targets = passages(&self.target, translation);
        for kind in [Kind::Prose, Kind::Description, Kind::Attribute] {
            let places = Vec::from_iter((0..sources.len()).filter(|&at| Kind::of(sources[at], &self.source) == kind));
            let translations = Vec::from_iter(targets.iter().filter(|one| Kind::of(one, &self.target) == kind));
            if places.len() == translations.len() {
                places
                    .into_iter()
                    .zip(translations)
                    .for_each(|(at, target)| pairs[at] = Some(pair(sources[at], target)));
            }
        }
        pairs
    }
}

fn passages<'a>(page: &'a Blocks, block: usize) -> Vec<&'a Passage> {
    page.all[block].passages.iter().map(|&at| &page.plan.passages[at]).collect()
}

/// What a passage is to its block.
#[derive(PartialEq)]
enum Kind {
    Prose,
    /// The description of an image in Markdown.
    Description,
    /// An attribute's value, a link's title or a shortcode's argument.
    Attribute,
}

impl Kind {
    fn of(passage: &Passage, page: &Blocks) -> Self {
        match passage.info.syntax {
            Syntax::Attribute(_) | Syntax::LinkTitle(_) | Syntax::Argument(_) => Self::Attribute,
            _ if page.plan.text[..passage.info.at].ends_with("![") => Self::Description,
            _ => Self::Prose,
        }
    }
}
