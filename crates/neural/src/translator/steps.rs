//! One step of a network's search on the tape. All that later steps need of it stays on shelves, on the device.

use lichen_core::Piece;
use lichen_tensor::autodiff::{Gaze, KvCache, Lookup, Segments, Sight, Slots, Tape, Tensor, Var};

/// For each layer. A recurrent layer uses the first of its two, and attention has keys and values.
#[derive(Default)]
pub(super) struct Shelves {
    /// A row for each state.
    pub own: Vec<[KvCache; 2]>,
    /// A row for each position of a source.
    pub sources: Vec<[KvCache; 2]>,
}

/// A state that is to be predicted.
pub(super) struct Row<'a> {
    /// What the decoder reads here.
    pub piece: Piece,
    /// Its own slot, and then those of the ancestors that it needs.
    pub slots: &'a [u32],
    pub source: &'a [u32],
}

/// Each sentence's rows are together. For a recurrent network, either all have a parent or none has.
pub(crate) struct Step<'a> {
    rows: &'a [Row<'a>],
    shelves: &'a mut Shelves,
    slots: Slots,
    /// Of the ancestors, and of the source.
    sights: [Sight; 2],
}

fn by_sentence<'a>(rows: &'a [Row<'a>]) -> impl Iterator<Item = &'a [Row<'a>]> {
    rows.chunk_by(|a, b| a.source[0] == b.source[0])
}

pub(super) fn layer(shelves: &mut Vec<[KvCache; 2]>, number: usize) -> &mut [KvCache; 2] {
    shelves.resize_with(shelves.len().max(number + 1), Default::default);
    &mut shelves[number]
}

impl<'a> Step<'a> {
    pub(super) fn new(rows: &'a [Row<'a>], shelves: &'a mut Shelves) -> Self {
        let sights = [
            Sight::new(rows.iter().map(|row| (1, row.slots.iter().copied()))),
            Sight::new(by_sentence(rows).map(|own| (own.len(), own[0].source.iter().copied()))),
        ];
        Self { rows, shelves, slots: rows.iter().map(|row| row.slots[0]).collect(), sights }
    }

    /// Each as a sentence of its own.
    pub fn pieces(&self) -> Vec<Vec<Piece>> {
        self.rows.iter().map(|row| vec![row.piece]).collect()
    }

    /// Of a network that keeps every ancestor.
    pub fn positions(&self) -> impl Iterator<Item = usize> {
        self.rows.iter().map(|row| row.slots.len() - 1)
    }

    pub fn keep(&mut self, tape: &Tape, number: usize, values: &[Var]) {
        let shelves = layer(&mut self.shelves.own, number);
        values.iter().zip(shelves).for_each(|(&value, kv_cache)| tape.shelve(value, kv_cache, &self.slots));
    }

    /// What each layer kept for the parents, if there are any.
    pub fn recall(&self, tape: &mut Tape) -> Option<Vec<Var>> {
        let of_layer = |[kv_cache, _]: &[KvCache; 2]| tape.unshelve(kv_cache, self.rows.iter().map(|row| row.slots[1]));
        (self.rows[0].slots.len() > 1).then(|| self.shelves.own.iter().map(of_layer).collect())
    }

    /// The first of the sources' shelves, for a single head to attend to.
    pub fn sources(&self, tape: &mut Tape) -> (Var, Gaze) {
        let [queries, keys]: [Segments; 2] =
            [0, 1].map(|side| by_sentence(self.rows).map(|own| [own.len(), own[0].source.len()][side]).collect());
        let slots = by_sentence(self.rows).flat_map(|own| own[0].source).copied();
        (tape.unshelve(&self.shelves.sources[0][0], slots), Gaze::new(&queries, &keys, 1, false))
    }

    /// At what was kept for each row and its ancestors, nearest first.
    pub fn look_back(&self, number: usize, heads: usize, factor: f32) -> Lookup<'_> {
        Lookup { shelves: &self.shelves.own[number], sight: &self.sights[0], heads, factor }
    }

    pub fn look_at_sources(&self, number: usize, heads: usize, factor: f32) -> Lookup<'_> {
        Lookup { shelves: &self.shelves.sources[number], sight: &self.sights[1], heads, factor }
    }

    /// To add up the attention to the sources in.
    pub fn no_looks(&self) -> Tensor {
        Tensor::zeros([self.rows.len(), self.sights[1].longest])
    }
}
