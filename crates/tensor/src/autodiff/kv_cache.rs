//! What a search keeps from one step to the next, on the device that it runs on. Nothing here has a derivative.

use super::backend::{Terms, Window};
use super::list::List;
use super::{Tape, Tensor, Var};

/// Numbered rows. It grows to hold any number.
#[derive(Default)]
pub struct KvCache(Option<Tensor>);

/// Rows of a shelf.
pub struct Slots(pub(super) List<u32>);

/// The rows of a shelf that each query attends to.
pub struct Sight {
    pub(super) slots: List<u32>,
    /// For each query, the first of its slots and their number.
    pub(super) spans: List<[u32; 2]>,
    pub longest: usize,
}

/// Attention over shelved keys and values, which are never copied.
#[derive(Clone, Copy)]
pub struct Lookup<'a> {
    pub shelves: &'a [KvCache; 2],
    pub sight: &'a Sight,
    pub heads: usize,
    /// Of the dot products.
    pub factor: f32,
}

impl FromIterator<u32> for Slots {
    fn from_iter<I: IntoIterator<Item = u32>>(slots: I) -> Self {
        Self(slots.into_iter().collect())
    }
}

impl Sight {
    /// From runs of queries that see the same slots, each with its length.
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
        self.0.as_ref().expect("rows were shelved")
    }
}

impl Tape<'_> {
    /// Each row of `x` takes its slot.
    pub fn shelve(&self, x: Var, kv_cache: &mut KvCache, Slots(slots): &Slots) {
        let needed = slots.iter().max().map_or(0, |&last| last as usize + 1);
        let width = self[x].width();
        assert_eq!(slots.len(), self[x].height());
        let rows = kv_cache.0.get_or_insert_with(|| self.backend.stale([needed, width]));
        if rows.height() < needed {
            let mut larger = self.backend.stale([2 * needed, width]);
            let all = Window { start: 0, step: 0 };
            self.backend.move_block((&mut larger, all), (rows, all), [1, rows.len()], false);
            *rows = larger;
        }
        self.backend.place_rows(rows, &self[x], slots);
    }

    pub fn unshelve(&mut self, kv_cache: &KvCache, slots: impl Iterator<Item = u32>) -> Var {
        let pairs = (0..).zip(slots).map(<[u32; 2]>::from).collect::<List<_>>();
        let width = kv_cache.rows().width();
        let mut y = Tensor::zeros([pairs.len(), width]);
        self.backend.scatter(&mut y, kv_cache.rows(), Terms { pairs: &pairs, side: 0, factors: None, width });
        self.constant(y)
    }

    /// `scores`, `weigh` and `attend` at once. `bias[longest, heads]` is added to the scores, and every head's weights
    /// are added to `looks[queries, longest]`.
    pub fn look_up(&mut self, lookup: &Lookup, queries: Var, bias: Option<Var>, looks: Option<&mut Tensor>) -> Var {
        assert_eq!(self[queries].height(), lookup.sight.spans.len());
        self.constant(self.backend.look_up(lookup, &self[queries], bias.map(|bias| &self[bias]), looks))
    }
}
