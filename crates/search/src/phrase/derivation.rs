//! A derivation as a tree.

use std::iter::Peekable;
use std::ops::Range;

use super::Problem;

/// A node of a derivation tree: a phrase, or a rule with all that fills it.
#[derive(Debug, PartialEq)]
pub struct Node {
    /// The index of the phrase's option, or of the rule's first piece.
    pub option: usize,
    /// The source words that the node covers, with those in its gaps.
    pub span: Range<usize>,
    /// The nodes that fill each gap, in the order that they are written.
    pub gaps: Vec<Vec<Node>>,
}

impl Problem {
    /// A derivation as the sequence of its outermost nodes.
    pub fn tree(&self, derivation: &[usize]) -> Vec<Node> {
        self.nodes(&mut derivation.iter().copied().peekable())
    }

    /// Reads nodes up to the piece that ends the current gap.
    fn nodes(&self, written: &mut Peekable<impl Iterator<Item = usize>>) -> Vec<Node> {
        let mut nodes = Vec::new();
        while let Some(option) = written.next_if(|&option| self.rule_of(option).is_none_or(|rule| rule.1 == 0)) {
            let mut node = Node { option, span: self.options[option].span.clone(), gaps: Vec::new() };
            if let Some((pattern, _)) = self.rule_of(option) {
                for _ in &pattern.gaps {
                    node.gaps.push(self.nodes(written));
                    written.next();
                }
                let inner = node.gaps.iter().flatten().map(|inner| &inner.span);
                node.span = inner.fold(pattern.hull(), |all, one| all.start.min(one.start)..all.end.max(one.end));
            }
            nodes.push(node);
        }
        nodes
    }
}
