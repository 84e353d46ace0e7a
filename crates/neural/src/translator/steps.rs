//! One step of a network's search on the tape. All that later steps need of it stays in KV caches, on the device.

use lichen_core::Piece;
use lichen_tensor::autodiff::{AttentionMask, CachedAttention, KvCache, Segments, SlotTable, Slots, Tape, Tensor, Var};

/// Two caches for each layer: attention's keys and values, or a recurrent layer's state and an unused one.
#[derive(Default)]
pub(super) struct DecoderCaches {
    /// The decoder's own caches, with a row for each state.
    pub own: Vec<[KvCache; 2]>,
    /// The encoder's caches, with a row for each position of a source.
    pub sources: Vec<[KvCache; 2]>,
}

/// A state that is to be predicted.
pub(super) struct Row<'a> {
    /// What the decoder reads here.
    pub piece: Piece,
    /// The state's own slot, and then those of the ancestors that it needs.
    pub slots: &'a [u32],
    pub source: &'a [u32],
}

/// A batch of states to predict. Each sentence's rows are together. For a recurrent network, either all have a parent
/// or none has.
pub(super) struct Step<'a> {
    rows: &'a [Row<'a>],
    caches: &'a mut DecoderCaches,
    slots: Slots,
    /// The slots that each row attends to: its ancestors', and its source's.
    slot_tables: [SlotTable; 2],
}

fn by_sentence<'a>(rows: &'a [Row<'a>]) -> impl Iterator<Item = &'a [Row<'a>]> {
    rows.chunk_by(|a, b| a.source[0] == b.source[0])
}

pub(super) fn layer(caches: &mut Vec<[KvCache; 2]>, number: usize) -> &mut [KvCache; 2] {
    caches.resize_with(caches.len().max(number + 1), Default::default);
    &mut caches[number]
}

impl<'a> Step<'a> {
    pub(super) fn new(rows: &'a [Row<'a>], caches: &'a mut DecoderCaches) -> Self {
        let slot_tables = [
            SlotTable::new(rows.iter().map(|row| (1, row.slots.iter().copied()))),
            SlotTable::new(by_sentence(rows).map(|own| (own.len(), own[0].source.iter().copied()))),
        ];
        Self { rows, caches, slots: rows.iter().map(|row| row.slots[0]).collect(), slot_tables }
    }

    /// Each row's input piece, as a sentence of its own.
    pub fn pieces(&self) -> Vec<Vec<Piece>> {
        self.rows.iter().map(|row| vec![row.piece]).collect()
    }

    /// Each row's position in its output, for a network that keeps every ancestor.
    pub fn positions(&self) -> impl Iterator<Item = usize> {
        self.rows.iter().map(|row| row.slots.len() - 1)
    }

    pub fn store(&mut self, tape: &Tape, number: usize, values: &[Var]) {
        let caches = layer(&mut self.caches.own, number);
        values.iter().zip(caches).for_each(|(&value, kv_cache)| tape.write_cache(value, kv_cache, &self.slots));
    }

    /// What each layer cached for the rows' parents, if they have any.
    pub fn parent_states(&self, tape: &mut Tape) -> Option<Vec<Var>> {
        let of_layer =
            |[kv_cache, _]: &[KvCache; 2]| tape.read_cache(kv_cache, self.rows.iter().map(|row| row.slots[1]));
        (self.rows[0].slots.len() > 1).then(|| self.caches.own.iter().map(of_layer).collect())
    }

    /// The first of the sources' caches, with the mask for a single head to attend to it.
    pub fn sources(&self, tape: &mut Tape) -> (Var, AttentionMask) {
        let [queries, keys]: [Segments; 2] =
            [0, 1].map(|side| by_sentence(self.rows).map(|own| [own.len(), own[0].source.len()][side]).collect());
        let slots = by_sentence(self.rows).flat_map(|own| own[0].source).copied();
        (tape.read_cache(&self.caches.sources[0][0], slots), AttentionMask::new(&queries, &keys, 1, false))
    }

    /// One layer's attention over each row and its ancestors, nearest first.
    pub fn self_attention(&self, number: usize, heads: usize, factor: f32) -> CachedAttention<'_> {
        CachedAttention { caches: &self.caches.own[number], slot_table: &self.slot_tables[0], heads, factor }
    }

    pub fn cross_attention(&self, number: usize, heads: usize, factor: f32) -> CachedAttention<'_> {
        CachedAttention { caches: &self.caches.sources[number], slot_table: &self.slot_tables[1], heads, factor }
    }

    /// Zeros to add up the attention to the sources in, `[rows, longest source]`.
    pub fn zero_attention(&self) -> Tensor {
        Tensor::zeros([self.rows.len(), self.slot_tables[1].longest])
    }
}
