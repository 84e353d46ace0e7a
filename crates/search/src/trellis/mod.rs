//! The best distinct outputs of a transducer for one input, and sums over its paths.
//!
//! The search is A*, guided by each node's best way to the end. A scorer adds its log probability of the symbols that
//! an edge writes (Eq. 174-175). That is never above zero, so the guide stays a bound and the search exact.

mod prefixes;

use std::collections::BinaryHeap;

use lichen_core::{Scorer, Trellis, Word};
use ordered_float::OrderedFloat;
use rustc_hash::{FxHashMap, FxHashSet};

use self::prefixes::Prefixes;

/// A scorer whose weighted log probability of the output is added to a path's score.
#[derive(Clone, Copy)]
pub struct Member<'a> {
    /// The model of the output symbols.
    pub scorer: &'a dyn Scorer<Source = [Word], Token = Word>,
    /// What the scorer conditions on.
    pub source: &'a [Word],
    /// The scorer's token for each output symbol.
    pub tokens: &'a [Word],
    /// The scorer's token for any symbol past the end of `tokens`.
    pub unknown: Word,
    /// The weight of the scorer's log probability, which must not be negative.
    pub weight: f32,
}

/// One output, by its best path through a trellis.
pub struct Path {
    /// The symbols that the path writes.
    pub output: Vec<Word>,
    /// The sum of the edges' scores and the members' weighted log probabilities.
    pub score: f32,
    /// The indices of the path's edges, in order.
    pub edges: Vec<usize>,
}

/// A path from the start. Items rank by their bounds, and among equals the one nearer to the end is greater.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Item {
    /// An upper bound on the score of any complete path that begins so.
    bound: OrderedFloat<f32>,
    node: u32,
    /// The item that it extends, and by which edge.
    origin: Option<[u32; 2]>,
    /// The score of the path's edges alone.
    score: OrderedFloat<f32>,
    /// The output that the path has written. Until the item `is_scored`, that is without its last edge.
    prefix: u32,
    is_scored: bool,
}

/// Up to `count` outputs, best first, each by its best path. With scorers, at most `beam` prefixes of any one length
/// are followed, and only past that can the search miss one.
pub fn best(trellis: &Trellis, members: &[Member], count: usize, beam: usize) -> Vec<Path> {
    let edges = &trellis.edges;
    let last = trellis.nodes as u32 - 1;
    let mut ahead = vec![f32::NEG_INFINITY; trellis.nodes];
    ahead[last as usize] = 0.0;
    for edge in edges.iter().rev() {
        ahead[edge.from as usize] = ahead[edge.from as usize].max(edge.score + ahead[edge.to as usize]);
    }
    let mut prefixes = Prefixes::new(members, if members.is_empty() { usize::MAX } else { beam.max(count) });
    let first = Item { origin: None, node: 0, score: 0.0.into(), prefix: 0, is_scored: true, bound: ahead[0].into() };
    let mut agenda = BinaryHeap::from([first]);
    let mut followed = Vec::<Option<[u32; 2]>>::new();
    let mut found = Vec::new();
    let mut seen = FxHashSet::default();
    let mut visits = FxHashMap::default();
    while let Some(mut item) = agenda.pop().filter(|_| found.len() < count) {
        // Few edges ever come to the top, so the scorers see an edge only when it has.
        if let Some([_, edge]) = item.origin.filter(|_| !item.is_scored) {
            let Some(prefix) = prefixes.extend(item.prefix, trellis.writes(&edges[edge as usize])) else { continue };
            item.prefix = prefix;
            item.is_scored = true;
            item.bound = item.score + prefixes.score(item.prefix, item.node == last) + ahead[item.node as usize];
            agenda.push(item);
            continue;
        }
        if !seen.insert([item.node, item.prefix]) {
            continue;
        }
        if item.node == last {
            let trail = std::iter::successors(item.origin, |origin| followed[origin[0] as usize]);
            let mut path: Vec<usize> = trail.map(|origin| origin[1] as usize).collect();
            path.reverse();
            let output = path.iter().flat_map(|&edge| trellis.writes(&edges[edge])).copied().collect();
            found.push(Path { output, score: *item.bound, edges: path });
            continue;
        }
        // Whatever follows here, so many better prefixes can be followed by it too.
        let visits = visits.entry((item.node, prefixes.merge_key(item.prefix))).or_insert(0);
        if *visits == count || !prefixes.admit(item.prefix) {
            continue;
        }
        *visits += 1;
        let parent = followed.len() as u32;
        let written = prefixes.score(item.prefix, false);
        let first = edges.partition_point(|edge| edge.from < item.node);
        for (edge, number) in edges[first..].iter().zip(first as u32..).take_while(|one| one.0.from == item.node) {
            let score = item.score + edge.score;
            let origin = Some([parent, number]);
            let bound = score + written + ahead[edge.to as usize];
            agenda.extend(bound.is_finite().then_some(Item {
                origin,
                node: edge.to,
                score,
                bound,
                is_scored: false,
                ..item
            }));
        }
        followed.push(item.origin);
    }
    found
}

/// The log of the summed weights of the paths that write `output`, or of all paths.
pub fn log_sum(trellis: &Trellis, output: Option<&[Word]>) -> f64 {
    // For each node: how much of the output has been written, and the sum so far.
    let mut sums: Vec<Vec<(usize, f64)>> = vec![Vec::new(); trellis.nodes];
    sums[0].push((0, 0.0));
    for edge in &trellis.edges {
        let [here, there] = sums.get_disjoint_mut([edge.from as usize, edge.to as usize]).expect("no loops");
        let written = if output.is_some() { trellis.writes(edge) } else { &[] };
        for &(done, sum) in here.iter().filter(|one| output.unwrap_or_default()[one.0..].starts_with(written)) {
            let done = done + written.len();
            let sum = sum + f64::from(edge.score);
            match there.iter_mut().find(|one| one.0 == done) {
                Some((_, old)) => *old = old.max(sum) + (-(*old - sum).abs()).exp().ln_1p(),
                None => there.push((done, sum)),
            }
        }
    }
    let whole = sums[trellis.nodes - 1].iter().find(|one| one.0 == output.unwrap_or_default().len());
    whole.map_or(f64::NEG_INFINITY, |one| one.1)
}

#[cfg(test)]
mod tests;
