//! A derivation as a tree.

use std::iter::Peekable;
use std::ops::Range;

use super::Problem;

/// A phrase, or a rule with all that fills it.
#[derive(Debug, PartialEq)]
pub struct Node {
    /// A rule's first piece, which the others follow.
    pub choice: usize,
    pub span: Range<usize>,
    /// In the order that they are written.
    pub gaps: Vec<Vec<Node>>,
}

impl Problem {
    pub fn tree(&self, derivation: &[usize]) -> Vec<Node> {
        self.nodes(&mut derivation.iter().copied().peekable())
    }

    /// Up to the piece that ends a gap.
    fn nodes(&self, written: &mut Peekable<impl Iterator<Item = usize>>) -> Vec<Node> {
        let mut nodes = Vec::new();
        while let Some(choice) = written.next_if(|&choice| self.rule_of(choice).is_none_or(|rule| rule.1 == 0)) {
            let mut node = Node { choice, span: self.choices[choice].span.clone(), gaps: Vec::new() };
            if let Some((pattern, _)) = self.rule_of(choice) {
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
