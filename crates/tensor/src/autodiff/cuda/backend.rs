//! Each operation as launches of the kernels.

use super::{Cuda, Grid, recurrence};
use crate::autodiff::attention::Block;
use crate::autodiff::backend::{Backend, Stretches, Terms, Unwinding, Window};
use crate::autodiff::elementwise::Function;
use crate::autodiff::list::List;
use crate::autodiff::optimizer::{MEMORIES, Update};
use crate::autodiff::{Arithmetic, Cell, Gaze, KvCache, Lookup, Nonlinearity, Rule, Segments, Tape, Tensor, Var};
use crate::{Activation, Leaders};

/// Terms that one thread adds up before it adds them to a total that others share.
const RUN: usize = 16;

/// As `vectors.cu` numbers it, and the floor of a logarithm.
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
    Grid::teams(segments.count(), segments.total() / segments.count().max(1))
}

impl Backend for Cuda {
    fn stale(&'static self, shape: [usize; 2]) -> Tensor {
        let mut tensor = Tensor::zeros(shape);
        self.open(&mut tensor);
        tensor
    }

    fn affine(&'static self, tape: &Tape, x: &Tensor, weight: Var, bias: Option<&Tensor>) -> Tensor {
        let [rows, depth] = x.shape();
        let columns = tape[weight].height();
        let mut y = self.stale([rows, columns]);
        let factors = [self.matrix(x, false), self.matrix(&tape[weight], true)];
        if let Some(bias) = bias {
            let all = Window { start: 0, step: columns };
            self.move_block((&mut y, all), (bias, Window { start: 0, step: 0 }), [rows, columns], false);
        }
        self.multiply(&mut y, [rows, depth, columns], factors, bias.is_some(), tape.arithmetic);
        y
    }

    fn add_product(&'static self, to: &mut Tensor, a: (&Tensor, bool), b: &Tensor, arithmetic: Arithmetic) {
        let shape = [to.height(), b.height(), to.width()];
        let adds = self.open(to).1;
        self.multiply(to, shape, [self.matrix(a.0, a.1), self.matrix(b, false)], adds, arithmetic);
    }

    fn dots(&'static self, [x, table]: [&Tensor; 2], pairs: &List<[u32; 2]>) -> Tensor {
        let mut y = self.stale([pairs.len(), 1]);
        launch!(self, dots, Grid::teams(pairs.len(), 1), &mut y, x, table, pairs, x.width());
        y
    }

    fn sum(&'static self, a: &Tensor, b: &Tensor, factor: f32) -> Tensor {
        let mut y = self.stale(a.shape());
        launch!(self, blend, Grid::each(a.len()), &mut y, a, 1.0, b, factor, a.len());
        y
    }

    fn add(&'static self, to: &mut Tensor, from: &Tensor, factor: f32) {
        let (to, adds) = self.open(to);
        launch!(self, blend, Grid::each(from.len()), to, adds.then_some(to), 1.0, from, factor, from.len());
    }

    fn approach(&'static self, own: &mut Tensor, other: &Tensor, share: f32) {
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
        let mut y = self.stale(x.shape());
        let (function, floor) = encoded(function);
        launch!(self, apply, Grid::each(x.len()), &mut y, x, function, floor, x.len());
        y
    }

    fn add_slopes(&'static self, function: Function, dx: &mut Tensor, [x, y, dy]: [&Tensor; 3]) {
        let (dx, adds) = self.open(dx);
        let (function, floor) = encoded(function);
        launch!(self, add_slopes, Grid::each(x.len()), dx, adds, x, y, dy, function, floor, x.len());
    }

    fn add_kept(&'static self, to: &mut Tensor, from: &Tensor, chance: f32, seed: u32) {
        let (to, adds) = self.open(to);
        launch!(self, add_kept, Grid::each(from.len()), to, adds, from, chance, seed as usize, from.len());
    }

    fn scatter(&'static self, to: &mut Tensor, from: &Tensor, Terms { pairs, side, factors, width }: Terms) {
        // Few terms are done soonest with a thread for each.
        let run = (pairs.len() * width / 100_000).clamp(1, RUN);
        let grid = Grid::each(pairs.len().div_ceil(run) * width);
        launch!(self, scatter, grid, to, from, pairs, side, factors, pairs.len(), width, run);
    }

    fn move_block(
        &'static self,
        to: (&mut Tensor, Window),
        from: (&Tensor, Window),
        [rows, width]: [usize; 2],
        adds: bool,
    ) {
        let (to, own) = to;
        let (from, other) = from;
        let len = rows * width;
        let (address, adds) = if len == to.len() && adds { self.open(to) } else { (self.writable(to), adds) };
        launch!(
            self,
            move_block,
            Grid::each(len),
            address,
            adds,
            own.start,
            own.step,
            from,
            other.start,
            other.step,
            width,
            len
        );
    }

    fn place_rows(&'static self, to: &mut Tensor, from: &Tensor, slots: &List<u32>) {
        launch!(self, place_rows, Grid::each(from.len()), to, from, slots, from.width(), from.len());
    }

    fn normalize(&'static self, x: &Tensor, gain: &Tensor, bias: Option<&Tensor>, epsilon: f32) -> [Tensor; 3] {
        let mut results = [x.shape(), x.shape(), [x.height(), 1]].map(|shape| self.stale(shape));
        let [y, standard, scales] = &mut results;
        let grid = Grid::teams(x.height(), x.width());
        launch!(self, normalize, grid, y, standard, scales, x, gain, bias, epsilon, x.width());
        results
    }

    fn add_standard_slopes(
        &'static self,
        dx: &mut Tensor,
        [standard, scales, dy, gain]: [&Tensor; 4],
        is_centred: bool,
    ) {
        let (dx, adds) = self.open(dx);
        let grid = Grid::teams(dy.height(), dy.width());
        launch!(self, add_standard_slopes, grid, dx, adds, standard, scales, dy, gain, is_centred, dy.width());
    }

    fn log_sum_exp(&'static self, x: &Tensor, segments: &Segments) -> Tensor {
        let mut y = self.stale([segments.count(), 1]);
        launch!(self, log_sum_exp, by_segments(segments), &mut y, x, segments);
        y
    }

    fn add_shares(&'static self, dx: &mut Tensor, [x, y, dy]: [&Tensor; 3], segments: &Segments) {
        let (dx, adds) = self.open(dx);
        launch!(self, add_shares, by_segments(segments), dx, adds, x, y, dy, segments);
    }

    fn leaders(&'static self, logits: &Tensor, count: usize) -> Vec<Leaders> {
        let [rows, width] = logits.shape();
        let mut found = self.stale([rows, 1 + 2 * count]);
        launch!(self, leaders, Grid::teams(rows, width), &mut found, logits, width, count);
        let best = |row: &[f32]| row[1..].as_chunks().0.iter().map(|&[logit, index]| (logit, index as u32)).collect();
        found.rows().map(|row| Leaders::found(best(row), row[0])).collect()
    }

    fn add_blocks(
        &'static self,
        gaze: &Gaze,
        (block, sum): (Block, &mut Tensor),
        [(_, a), (_, b)]: [(Block, &Tensor); 2],
    ) {
        let Gaze { queries, keys, heads, longest, .. } = gaze;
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

    fn weigh(&'static self, scores: &Tensor, factor: f32, gaze: &Gaze) -> Tensor {
        let Gaze { queries, keys, heads, longest, is_causal } = gaze;
        let mut y = self.stale(scores.shape());
        let grid = Grid::teams(scores.len() / longest, *longest);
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

    fn add_weight_slopes(&'static self, dx: &mut Tensor, [y, dy]: [&Tensor; 2], factor: f32, longest: usize) {
        let (dx, adds) = self.open(dx);
        launch!(self, add_weight_slopes, Grid::teams(y.len() / longest, longest), dx, adds, y, dy, factor, longest);
    }

    fn look_up(
        &'static self,
        lookup: &Lookup,
        queries: &Tensor,
        bias: Option<&Tensor>,
        looks: Option<&mut Tensor>,
    ) -> Tensor {
        let Lookup { shelves, sight, heads, factor } = *lookup;
        let [rows, width] = queries.shape();
        let [keys, values] = shelves.each_ref().map(KvCache::rows);
        let slots = &sight.slots;
        let spans = &sight.spans;
        let longest = sight.longest;
        let [mut y, mut weights] = [width, heads * longest].map(|width| self.stale([rows, width]));
        let grid = Grid::teams(rows * heads, 1);
        let size = width / heads;
        launch!(
            self,
            look_up,
            grid,
            &mut y,
            &mut weights,
            looks,
            queries,
            keys,
            values,
            slots,
            spans,
            bias,
            factor,
            heads,
            size,
            longest
        );
        y
    }

    fn recur(
        &'static self,
        tape: &Tape,
        cell: Cell,
        vars: [Var; 3],
        sequences: &Segments,
        reversed: bool,
    ) -> (Tensor, Unwinding) {
        recurrence::recur(self, tape, cell, vars, sequences, reversed)
    }

    fn squares(&'static self, parts: &[(&Tensor, Stretches)]) -> f64 {
        let of_part = |(tensor, own): &(&Tensor, Stretches)| {
            let address = self.readable(tensor).0;
            Vec::from_iter(own.iter().map(|stretch| [address + 4 * stretch.start as u64, stretch.len() as u64]))
        };
        let stretches: List<[u64; 2]> = parts.iter().flat_map(of_part).collect();
        let mut sums = self.stale([stretches.len(), 1]);
        launch!(self, squares, Grid::teams(stretches.len(), 1024), &mut sums, &stretches);
        sums.iter().copied().map(f64::from).sum()
    }

    /// One launch, for every tensor.
    fn update(&'static self, &Update { rule, scale, rate, kept }: &Update, parts: Vec<([&mut Tensor; 4], Stretches)>) {
        let mut stretches = Vec::new();
        for (tensors, own) in parts {
            let addresses = tensors.map(|tensor| self.writable(tensor).0);
            for stretch in own {
                stretches.extend(addresses.map(|address| address + 4 * stretch.start as u64));
                stretches.push(stretch.len() as u64);
            }
        }
        let grid = Grid::teams(stretches.len() / 5, 1024);
        let stretches = List::from_iter(stretches);
        let [first, second] = MEMORIES;
        launch!(self, update, grid, &stretches, rule == Rule::AdamW, scale, rate, kept, first, second);
    }
}
