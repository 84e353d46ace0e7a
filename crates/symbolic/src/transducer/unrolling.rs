//! Composes a joint model with one input. Nothing is pruned, and a state backs off only for the units that it lacks.

use std::ops::Range;

use lichen_core::{Edge, Trellis, Word};
use rustc_hash::FxHashMap;

use super::Joint;
use super::joint::{END, ROOT, START, UNKNOWN};

/// The entry in [`Unrolled::cells`] of an edge that is no unit's: a copy, or the end.
pub const NO_CELL: u32 = u32::MAX;

/// A joint model composed with one input, with the tables by which a network can score its edges.
pub struct Unrolled {
    /// Every path that reads the input.
    pub trellis: Trellis,
    /// A table for each input symbol.
    pub places: Vec<PositionTable>,
    /// Each edge's cell, where the tables of `places` lie end to end.
    pub cells: Vec<u32>,
}

/// What can happen at one input symbol: a table with a row for each unit before it, and a column for each that reads
/// it.
#[derive(Default)]
pub struct PositionTable {
    /// The unit of each row. At the start and after a copy, the number of units in the inventory stands for one.
    pub before: Vec<u32>,
    /// The unit of each column.
    pub units: Vec<u32>,
}

/// A unit's log probability, and the node that it leads to.
type Move = (f32, u32);

struct Unroller<'a> {
    joint: &'a Joint,
    /// For each position, its nodes in order of arrival: the node, its state and its row among `PositionTable::before`.
    arrivals: Vec<Vec<[u32; 3]>>,
    /// Each node, by its position and state.
    nodes: FxHashMap<[u32; 2], u32>,
    places: Vec<PositionTable>,
    /// For the current position, where each state's moves begin among `moves`.
    rows: FxHashMap<u32, usize>,
    moves: Vec<Move>,
}

impl Unroller<'_> {
    fn node(&mut self, position: usize, state: u32, unit: u32) -> u32 {
        let fresh = self.nodes.len() as u32;
        *self.nodes.entry([position as u32, state]).or_insert_with(|| {
            let before = &mut self.places[position].before;
            let row = before.iter().position(|&known| known == unit).unwrap_or(before.len());
            before.extend((row == before.len()).then_some(unit));
            self.arrivals[position].push([fresh, state, row as u32]);
            fresh
        })
    }

    /// The range of a state's moves. They are its shorter context's, except for the few units that it has arcs for, so
    /// most need no search.
    fn row(&mut self, position: usize, state: u32, units: &[Range<u32>; 2]) -> Range<usize> {
        let joint = self.joint;
        let width = units[0].len() + units[1].len();
        if let Some(&first) = self.rows.get(&state) {
            return first..first + width;
        }
        let context = &joint.contexts[state as usize];
        match state {
            ROOT => self.moves.extend(std::iter::repeat_n((f32::NEG_INFINITY, 0), width)),
            _ => {
                let shorter = self.row(position, context.shorter, units);
                self.moves.extend_from_within(shorter);
            }
        }
        let first = self.moves.len() - width;
        self.moves[first..].iter_mut().for_each(|one| one.0 += context.backoff);
        for (read, range, offset) in [(1, &units[0], first), (2, &units[1], first + units[0].len())] {
            for arc in joint.arcs_for(state, range.clone()) {
                let next = self.node(position + read, arc.next, arc.unit);
                self.moves[offset + (arc.unit - range.start) as usize] = (arc.log_prob, next);
            }
        }
        self.rows.insert(state, first);
        first..first + width
    }
}

impl Joint {
    /// Composes the model with `input`. A symbol that no unit reads by itself may be copied, as its counterpart in
    /// `copies`.
    pub fn unroll(&self, input: &[Word], copies: &[Word]) -> Unrolled {
        let places = std::iter::repeat_with(PositionTable::default).take(input.len() + 1).collect();
        let arrivals = vec![Vec::new(); input.len() + 1];
        let mut unroller = Unroller {
            joint: self,
            arrivals,
            nodes: FxHashMap::default(),
            places,
            rows: FxHashMap::default(),
            moves: Vec::new(),
        };
        let no_unit = self.units.0.len() as u32;
        unroller.node(0, START, no_unit);
        // The first label writes nothing.
        let mut edges = Vec::new();
        let mut cells = Vec::new();
        let mut labels = vec![Vec::new()];
        let mut first_cell = 0;
        for position in 0..input.len() {
            let ranges = self.units.reading(&input[position..]);
            let first_label = labels.len() as u32;
            let units = Vec::from_iter(ranges.iter().cloned().flatten());
            let is_copied = self.arcs_for(ROOT, ranges[0].clone()).is_empty();
            labels.extend(units.iter().map(|&unit| self.units.0[unit as usize][1].clone()));
            labels.push(vec![copies[position]]);
            unroller.rows.clear();
            unroller.moves.clear();
            for [from, state, before] in unroller.arrivals[position].clone() {
                let row = unroller.row(position, state, &ranges);
                for (column, &(score, to)) in (0..).zip(&unroller.moves[row]).filter(|one| one.1.0.is_finite()) {
                    edges.push(Edge { from, to, label: first_label + column, score });
                    cells.push(first_cell + before * units.len() as u32 + column);
                }
                if is_copied {
                    let to = unroller.node(position + 1, ROOT, no_unit);
                    let score = self.log_prob(state, UNKNOWN);
                    edges.push(Edge { from, to, label: labels.len() as u32 - 1, score });
                    cells.push(NO_CELL);
                }
            }
            first_cell += (unroller.places[position].before.len() * units.len()) as u32;
            unroller.places[position].units = units;
        }
        let Unroller { arrivals, nodes, mut places, .. } = unroller;
        let last = nodes.len() as u32;
        let ending = |&[from, state, _]: &[u32; 3]| Edge { from, to: last, label: 0, score: self.log_prob(state, END) };
        edges.extend(arrivals[input.len()].iter().map(ending));
        cells.resize(edges.len(), NO_CELL);
        places.pop();

        // Nodes were numbered as they were reached, and a unit of two symbols reaches ahead.
        let mut ranks = vec![last; nodes.len() + 1];
        arrivals.iter().flatten().zip(0..).for_each(|(arrival, rank)| ranks[arrival[0] as usize] = rank);
        edges.iter_mut().for_each(|edge| (edge.from, edge.to) = (ranks[edge.from as usize], ranks[edge.to as usize]));
        Unrolled { trellis: Trellis { nodes: ranks.len(), edges, labels }, places, cells }
    }
}
