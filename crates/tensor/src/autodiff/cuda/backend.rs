//! Each operation as launches of the kernels.

use super::{Cuda, Grid, recurrence};
use crate::autodiff::backend::{
    Backend, Chunks, Function, RnnArguments, RnnBackward, ScatterIndex, WeightMatrix, Window,
};
use crate::autodiff::list::IndexList;
use crate::autodiff::mask::Block;
use crate::autodiff::update::{BETAS, Update};
use crate::autodiff::{
    Arithmetic, AttentionMask, CachedAttention, KvCache, Nonlinearity, OptimizerKind, Segments, SlotTable, Tensor,
};
use crate::{Activation, TopK};

/// Terms that one thread adds up before it adds them to a total that others share.
const RUN: usize = 16;

/// The function's number in `vectors.cu`, and the floor of a logarithm.
fn encoded(function: Function) -> (usize, f32) {
    match function {
        Function::Nonlinearity(Nonlinearity::Tanh) => (0, 0.0),
        Function::Nonlinearity(Nonlinearity::Sigmoid) => (1, 0.0),
        Function::Nonlinearity(Nonlinearity::Relu) | Function::Activation(Activation::Relu) => (2, 0.0),
        Function::Activation(Activation::Swish) => (3, 0.0),
        Function::Activation(Activation::Gelu) => (4, 0.0),
        Function::Activation(Activation::GeluTanh) => (5, 0.0),
        Function::Log { floor } => (6, floor),
    }
}

fn by_segments(segments: &Segments) -> Grid {
    Grid::block_per_item(segments.count(), segments.total() / segments.count().max(1))
}

impl Backend for Cuda {
    fn uninitialized(&'static self, shape: [usize; 2]) -> Tensor {
        let mut tensor = Tensor::zeros(shape);
        self.open(&mut tensor);
        tensor
    }

    fn affine(&'static self, x: &Tensor, weight: WeightMatrix, bias: Option<&Tensor>) -> Tensor {
        let [rows, depth] = x.shape();
        let columns = weight.tensor.height();
        let mut y = self.uninitialized([rows, columns]);
        let a = self.matrix(x, false);
        let b = self.matrix(weight.tensor, true);
        if let Some(bias) = bias {
            let all = Window { start: 0, step: columns };
            self.move_block(&mut y, all, bias, Window { start: 0, step: 0 }, [rows, columns], false);
        }
        self.multiply(&mut y, [rows, depth, columns], a, b, bias.is_some(), weight.arithmetic);
        y
    }

    fn add_product(
        &'static self,
        to: &mut Tensor,
        a: &Tensor,
        is_transposed: bool,
        b: &Tensor,
        arithmetic: Arithmetic,
    ) {
        let shape = [to.height(), b.height(), to.width()];
        let adds = self.open(to).1;
        self.multiply(to, shape, self.matrix(a, is_transposed), self.matrix(b, false), adds, arithmetic);
    }

    fn dots(&'static self, x: &Tensor, table: &Tensor, pairs: &IndexList<[u32; 2]>) -> Tensor {
        let mut y = self.uninitialized([pairs.len(), 1]);
        launch!(self, dots, Grid::block_per_item(pairs.len(), 1), &mut y, x, table, pairs, x.width());
        y
    }

    fn sum(&'static self, a: &Tensor, b: &Tensor, factor: f32) -> Tensor {
        let mut y = self.uninitialized(a.shape());
        launch!(self, blend, Grid::each(a.len()), &mut y, a, 1.0, b, factor, a.len());
        y
    }

    fn add(&'static self, to: &mut Tensor, from: &Tensor, factor: f32) {
        let (to, adds) = self.open(to);
        launch!(self, blend, Grid::each(from.len()), to, adds.then_some(to), 1.0, from, factor, from.len());
    }

    fn lerp(&'static self, own: &mut Tensor, other: &Tensor, share: f32) {
        let own = self.writable(own);
        launch!(self, blend, Grid::each(other.len()), own, own, 1.0 - share, other, share, other.len());
    }

    fn add_products(&'static self, to: &mut Tensor, a: &Tensor, b: &Tensor) {
        let (to, adds) = self.open(to);
        launch!(self, add_products, Grid::each(a.len()), to, adds, a, b, a.len());
    }

    fn add_rows(&'static self, total: &mut Tensor, rows: &Tensor, factors: Option<&Tensor>) {
        let [height, width] = rows.shape();
        launch!(self, add_rows, Grid::each(height.div_ceil(RUN) * width), total, rows, factors, height, width, RUN);
    }

    fn apply(&'static self, function: Function, x: &Tensor) -> Tensor {
        let mut y = self.uninitialized(x.shape());
        let (function, floor) = encoded(function);
        launch!(self, apply, Grid::each(x.len()), &mut y, x, function, floor, x.len());
        y
    }

    fn apply_backward(&'static self, function: Function, dx: &mut Tensor, x: &Tensor, y: &Tensor, dy: &Tensor) {
        let (dx, adds) = self.open(dx);
        let (function, floor) = encoded(function);
        launch!(self, add_slopes, Grid::each(x.len()), dx, adds, x, y, dy, function, floor, x.len());
    }

    fn add_dropout(&'static self, to: &mut Tensor, from: &Tensor, probability: f32, seed: u32) {
        let (to, adds) = self.open(to);
        launch!(self, add_kept, Grid::each(from.len()), to, adds, from, probability, seed as usize, from.len());
    }

    fn scatter(
        &'static self,
        to: &mut Tensor,
        from: &Tensor,
        ScatterIndex { pairs, side, factors, width }: ScatterIndex,
    ) {
        // Few terms are done soonest with a thread for each.
        let run = (pairs.len() * width / 100_000).clamp(1, RUN);
        let grid = Grid::each(pairs.len().div_ceil(run) * width);
        launch!(self, scatter, grid, to, from, pairs, side, factors, pairs.len(), width, run);
    }

    fn move_block(
        &'static self,
        to: &mut Tensor,
        to_window: Window,
        from: &Tensor,
        from_window: Window,
        [rows, width]: [usize; 2],
        adds: bool,
    ) {
        let len = rows * width;
        let (address, adds) = if len == to.len() && adds { self.open(to) } else { (self.writable(to), adds) };
        launch!(
            self,
            move_block,
            Grid::each(len),
            address,
            adds,
            to_window.start,
            to_window.step,
            from,
            from_window.start,
            from_window.step,
            width,
            len
        );
    }

    fn place_rows(&'static self, to: &mut Tensor, from: &Tensor, slots: &IndexList<u32>) {
        launch!(self, place_rows, Grid::each(from.len()), to, from, slots, from.width(), from.len());
    }

    fn layer_norm(&'static self, x: &Tensor, gain: &Tensor, bias: Option<&Tensor>, epsilon: f32) -> [Tensor; 3] {
        let mut results = [x.shape(), x.shape(), [x.height(), 1]].map(|shape| self.uninitialized(shape));
        let [y, standard, scales] = &mut results;
        let grid = Grid::block_per_item(x.height(), x.width());
        launch!(self, normalize, grid, y, standard, scales, x, gain, bias, epsilon, x.width());
        results
    }

    fn layer_norm_backward(
        &'static self,
        dx: &mut Tensor,
        standard: &Tensor,
        scales: &Tensor,
        dy: &Tensor,
        gain: &Tensor,
        is_centred: bool,
    ) {
        let (dx, adds) = self.open(dx);
        let grid = Grid::block_per_item(dy.height(), dy.width());
        launch!(self, add_standard_slopes, grid, dx, adds, standard, scales, dy, gain, is_centred, dy.width());
    }

    fn log_sum_exp(&'static self, x: &Tensor, segments: &Segments) -> Tensor {
        let mut y = self.uninitialized([segments.count(), 1]);
        launch!(self, log_sum_exp, by_segments(segments), &mut y, x, segments);
        y
    }

    fn log_sum_exp_backward(&'static self, dx: &mut Tensor, x: &Tensor, y: &Tensor, dy: &Tensor, segments: &Segments) {
        let (dx, adds) = self.open(dx);
        launch!(self, add_shares, by_segments(segments), dx, adds, x, y, dy, segments);
    }

    fn top_k(&'static self, logits: &Tensor, count: usize) -> Vec<TopK> {
        let [rows, width] = logits.shape();
        let mut found = self.uninitialized([rows, 1 + 2 * count]);
        launch!(self, leaders, Grid::block_per_item(rows, width), &mut found, logits, width, count);
        let best = |row: &[f32]| row[1..].as_chunks().0.iter().map(|&[logit, index]| (logit, index as u32)).collect();
        found.rows().map(|row| TopK::found(best(row), row[0])).collect()
    }

    fn add_blocks(
        &'static self,
        mask: &AttentionMask,
        block: Block,
        sum: &mut Tensor,
        [(_, a), (_, b)]: [(Block, &Tensor); 2],
    ) {
        let AttentionMask { queries, keys, heads, longest, .. } = mask;
        let (to, adds) = self.open(sum);
        let len = sum.len();
        let pairs = queries.count();
        let size = b.width() / heads;
        let grid = Grid::each(len);
        match block {
            Block::Weights => {
                launch!(self, add_scores, grid, to, adds, a, b, queries, keys, pairs, *heads, size, *longest, len)
            }
            _ => {
                let by_key = block == Block::Keys;
                launch!(
                    self,
                    add_weighted,
                    grid,
                    to,
                    adds,
                    a,
                    b,
                    queries,
                    keys,
                    pairs,
                    *heads,
                    size,
                    *longest,
                    len,
                    by_key
                );
            }
        }
    }

    fn masked_softmax(&'static self, scores: &Tensor, factor: f32, mask: &AttentionMask) -> Tensor {
        let AttentionMask { queries, keys, heads, longest, is_causal } = mask;
        let mut y = self.uninitialized(scores.shape());
        let grid = Grid::block_per_item(scores.len() / longest, *longest);
        launch!(
            self,
            weigh,
            grid,
            &mut y,
            scores,
            factor,
            queries,
            keys,
            queries.count(),
            *heads,
            *longest,
            *is_causal
        );
        y
    }

    fn softmax_backward(&'static self, dx: &mut Tensor, y: &Tensor, dy: &Tensor, factor: f32, longest: usize) {
        let (dx, adds) = self.open(dx);
        launch!(
            self,
            add_weight_slopes,
            Grid::block_per_item(y.len() / longest, longest),
            dx,
            adds,
            y,
            dy,
            factor,
            longest
        );
    }

    fn cached_attention(
        &'static self,
        lookup: &CachedAttention,
        queries: &Tensor,
        bias: Option<&Tensor>,
        attention_sums: Option<&mut Tensor>,
    ) -> Tensor {
        let CachedAttention { caches, slot_table, heads, factor } = *lookup;
        let [rows, width] = queries.shape();
        let [keys, values] = caches.each_ref().map(KvCache::rows);
        let SlotTable { slots, spans, longest } = slot_table;
        let [mut y, mut weights] = [width, heads * longest].map(|width| self.uninitialized([rows, width]));
        let grid = Grid::block_per_item(rows * heads, 1);
        let size = width / heads;
        launch!(
            self,
            look_up,
            grid,
            &mut y,
            &mut weights,
            attention_sums,
            queries,
            keys,
            values,
            slots,
            spans,
            bias,
            factor,
            heads,
            size,
            *longest
        );
        y
    }

    fn rnn(&'static self, layer: RnnArguments) -> (Tensor, RnnBackward) {
        recurrence::rnn(self, layer)
    }

    fn squares(&'static self, parts: &[(&Tensor, Chunks)]) -> f64 {
        let of_part = |(tensor, own): &(&Tensor, Chunks)| {
            let address = self.readable(tensor).0;
            Vec::from_iter(own.iter().map(|chunk| [address + 4 * chunk.start as u64, chunk.len() as u64]))
        };
        let chunks: IndexList<[u64; 2]> = parts.iter().flat_map(of_part).collect();
        let mut sums = self.uninitialized([chunks.len(), 1]);
        launch!(self, squares, Grid::block_per_item(chunks.len(), 1024), &mut sums, &chunks);
        sums.iter().copied().map(f64::from).sum()
    }

    /// Updates all the tensors in one launch.
    fn update(
        &'static self,
        &Update { rule, scale, rate, decay_factor }: &Update,
        parts: Vec<([&mut Tensor; 4], Chunks)>,
    ) {
        let mut chunks = Vec::new();
        for (tensors, own) in parts {
            let addresses = tensors.map(|tensor| self.writable(tensor).0);
            for chunk in own {
                chunks.extend(addresses.map(|address| address + 4 * chunk.start as u64));
                chunks.push(chunk.len() as u64);
            }
        }
        let grid = Grid::block_per_item(chunks.len() / 5, 1024);
        let chunks = IndexList::from_iter(chunks);
        let [first, second] = BETAS;
        launch!(self, update, grid, &chunks, rule == OptimizerKind::AdamW, scale, rate, decay_factor, first, second);
    }
}
