//! The KV cache: what a search keeps on its device from one step to the next. Nothing here has a gradient.

use super::Tensor;
use super::list::IndexList;

/// One layer's keys, values or recurrent states, in rows that are numbered by slot. It grows on demand.
#[derive(Default)]
pub struct KvCache(pub(super) Option<Tensor>);

/// Row numbers in a [`KvCache`].
pub struct Slots(pub(super) IndexList<u32>);

/// The slots of a [`KvCache`] that each query attends to.
pub struct SlotTable {
    pub(super) slots: IndexList<u32>,
    /// For each query, the first of its slots and their number.
    pub(super) spans: IndexList<[u32; 2]>,
    /// The most slots that any query attends to.
    pub longest: usize,
}

/// Attention over cached keys and values, which are never copied.
#[derive(Clone, Copy)]
pub struct CachedAttention<'a> {
    /// The keys and the values.
    pub caches: &'a [KvCache; 2],
    /// The slots that each query attends to.
    pub slot_table: &'a SlotTable,
    /// The number of attention heads.
    pub heads: usize,
    /// The scale of the dot products.
    pub factor: f32,
}

impl FromIterator<u32> for Slots {
    fn from_iter<I: IntoIterator<Item = u32>>(slots: I) -> Self {
        Self(slots.into_iter().collect())
    }
}

impl SlotTable {
    /// Builds the table from runs of queries that see the same slots: each run's length, and those slots.
    pub fn new(runs: impl Iterator<Item = (usize, impl Iterator<Item = u32>)>) -> Self {
        let mut slots = Vec::new();
        let mut spans = Vec::new();
        for (queries, own) in runs {
            let first = slots.len();
            slots.extend(own);
            spans.extend(std::iter::repeat_n([first as u32, (slots.len() - first) as u32], queries));
        }
        let longest = spans.iter().map(|span| span[1] as usize).max().unwrap_or(1);
        Self { slots: slots.into_iter().collect(), spans: spans.into_iter().collect(), longest }
    }
}

impl KvCache {
    pub(super) fn rows(&self) -> &Tensor {
        self.0.as_ref().expect("rows were cached")
    }
}
