//! Every derivation that a search kept, as a graph.

use std::collections::BinaryHeap;

use lichen_core::TranslationOption;
use rustc_hash::FxHashSet;

/// The search graph of one sentence. Arcs lead from earlier nodes to later ones; the first node is the start, and the
/// last is the end.
pub struct Lattice {
    /// Each node's best score from the start, and its newest incoming arc.
    nodes: Vec<(f32, u32)>,
    /// How many source words each node has covered.
    covered: Vec<u32>,
    incoming_arcs: Vec<IncomingArc>,
    /// The options of every arc in turn.
    written: Vec<usize>,
}

/// An arc as it is stored, in a linked list of those that enter one node.
struct IncomingArc {
    from: u32,
    written: [u32; 2],
    /// The score of the best path from the start that ends with this arc.
    score: f32,
    /// The previous arc into the same node.
    older: u32,
}

const NONE: u32 = u32::MAX;

/// One step of a derivation, as [`Lattice::arcs`] lists it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Arc<'a> {
    /// The node that it leaves.
    pub from: usize,
    /// The node that it enters.
    pub to: usize,
    /// The options that it writes: a phrase or a rule's first piece, and then the pieces that were waiting for it.
    pub options: &'a [usize],
    /// How many source words are covered at its end.
    pub covered: usize,
    /// What the arc adds to a path's score.
    pub score: f32,
}

/// The end of a path, from some node on.
struct Tail<'a> {
    node: u32,
    /// How far the best path with this tail falls short of the best of all.
    loss: f32,
    /// A hash of the tail's target words.
    words: u64,
    /// The options of the tail's first arc, and the tail after that arc.
    rest: Option<(&'a [usize], usize)>,
}

impl Lattice {
    pub(super) fn new() -> Self {
        Self { nodes: vec![(0.0, NONE)], covered: vec![0], incoming_arcs: Vec::new(), written: Vec::new() }
    }

    pub(super) fn add_node(&mut self, covered: usize) -> usize {
        self.covered.push(covered as u32);
        self.nodes.push((f32::MIN, NONE));
        self.nodes.len() - 1
    }

    pub(super) fn add_arc(&mut self, from: usize, to: usize, options: &[usize], score: f32) {
        let (best, older) = self.nodes[to];
        self.nodes[to] = (best.max(score), self.incoming_arcs.len() as u32);
        let written = [0, options.len()].map(|offset| (self.written.len() + offset) as u32);
        self.written.extend(options);
        self.incoming_arcs.push(IncomingArc { from: from as u32, written, score, older });
    }

    fn options(&self, &IncomingArc { written: [start, end], .. }: &IncomingArc) -> &[usize] {
        &self.written[start as usize..end as usize]
    }

    pub(super) fn score(&self, node: usize) -> f32 {
        self.nodes[node].0
    }

    fn incoming_arcs(&self, node: usize) -> impl Iterator<Item = &IncomingArc> {
        let get = |at: u32| self.incoming_arcs.get(at as usize);
        std::iter::successors(get(self.nodes[node].1), move |incoming| get(incoming.older))
    }

    /// The best derivation of each of the `count` best distinct outputs, with its score. It is an A* search from the
    /// end, in which only the best of the tails with the same node and words goes on.
    pub fn best(&self, options: &[TranslationOption], count: usize) -> Vec<(f32, Vec<usize>)> {
        let end = self.nodes.len() - 1;
        let mut tails = vec![Tail { node: end as u32, loss: 0.0, words: 0, rest: None }];
        // Losses are never negative, so their bits have their order. Among equals the newest goes first.
        let mut queue = BinaryHeap::from([(u32::MAX, 0)]);
        let mut seen = FxHashSet::default();
        let mut found = Vec::new();
        while let Some((_, at)) = queue.pop().filter(|_| found.len() < count) {
            let Tail { node, loss, mut words, rest } = tails[at];
            let written = rest.iter().flat_map(|step| step.0).flat_map(|&option| &options[option].words);
            words = written.rfold(words, |hash, word| crate::mix(hash, word.0.into()));
            if !seen.insert((node, words)) {
                continue;
            }
            if node == 0 {
                let steps = std::iter::successors(rest, |&(_, next)| tails[next].rest);
                found.push((self.score(end) - loss, steps.flat_map(|step| step.0).copied().collect()));
            }
            for incoming in self.incoming_arcs(node as usize) {
                let loss = loss + (self.score(node as usize) - incoming.score).abs();
                queue.push((u32::MAX - loss.to_bits(), tails.len()));
                tails.push(Tail { node: incoming.from, loss, words, rest: Some((self.options(incoming), at)) });
            }
        }
        found
    }

    /// The arcs that lie on a path within `margin` of the best, with their nodes numbered afresh.
    pub fn arcs(&self, margin: f32) -> Vec<Arc<'_>> {
        let mut losses = vec![f32::INFINITY; self.nodes.len()];
        let mut arcs = Vec::new();
        losses[self.nodes.len() - 1] = 0.0;
        for to in (1..self.nodes.len()).rev() {
            for incoming in self.incoming_arcs(to) {
                let from = incoming.from as usize;
                let loss = losses[to] + (self.score(to) - incoming.score);
                if loss <= margin && loss.is_finite() {
                    losses[from] = losses[from].min(loss);
                    arcs.push(Arc {
                        from,
                        to,
                        options: self.options(incoming),
                        covered: self.covered[to] as usize,
                        score: incoming.score - self.score(from),
                    });
                }
            }
        }
        let kept: Vec<usize> = (0..losses.len()).filter(|&node| losses[node].is_finite()).collect();
        let number = |node: usize| kept.partition_point(|&other| other < node);
        arcs.into_iter().rev().map(|arc| Arc { from: number(arc.from), to: number(arc.to), ..arc }).collect()
    }
}
