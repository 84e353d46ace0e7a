//! Lays the two factors of a matrix product out in the order that its kernel reads them.
//!
//! A *cell* is 32 bits along the depth of the product: one f32, or two bf16.

use std::borrow::Cow;
use std::ops::Range;

use crate::LANES;
use crate::autodiff::backend::{Packed, WeightMatrix};
use crate::autodiff::{Arithmetic, Tensor};
use crate::lanes::{Lanes, pair, prefetch_all};

impl Arithmetic {
    pub(super) fn cells(self, depth: usize) -> usize {
        if self == Self::F32 { depth } else { depth.div_ceil(2) }
    }
}

/// A matrix whose stored rows are `step` apart.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub(super) values: &'a [f32],
    stored: [usize; 2],
    pub(super) step: usize,
    pub(super) is_transposed: bool,
}

impl<'a> View<'a> {
    pub fn new(values: &'a [f32], shape: [usize; 2], step: usize) -> Self {
        Self { values, stored: shape, step, is_transposed: false }
    }

    pub fn transposed(self) -> Self {
        Self { is_transposed: !self.is_transposed, ..self }
    }

    pub fn shape(self) -> [usize; 2] {
        if self.is_transposed { [self.stored[1], self.stored[0]] } else { self.stored }
    }

    #[inline(always)]
    fn stored_row(self, row: usize) -> &'a [f32] {
        &self.values[row * self.step..][..self.stored[1]]
    }
}

impl Tensor {
    pub(in crate::autodiff) fn view(&self) -> View<'_> {
        View::new(self, self.shape(), self.width())
    }
}

impl<'a> WeightMatrix<'a> {
    /// The transpose of the weights, packed. The cached one is always in f32.
    pub(super) fn packed_transpose(self) -> Cow<'a, Packed> {
        let pack = |arithmetic| Packed::new(self.tensor.view().transposed(), arithmetic);
        let Some(cache) = self.packed else { return Cow::Owned(pack(self.arithmetic)) };
        // Not `get_or_init`: packing is threaded, and a thread that waits may take up a job that needs this matrix.
        if cache.get().is_none() {
            let _ = cache.set(pack(Arithmetic::F32));
        }
        Cow::Borrowed(cache.get().expect("just packed"))
    }
}

impl Packed {
    pub fn new(matrix: View, arithmetic: Arithmetic) -> Self {
        let shape = matrix.shape();
        let cells = arithmetic.cells(matrix.shape()[0]);
        let mut strips = Tensor::uninitialized([shape[1].div_ceil(LANES), cells * LANES]);
        super::by_rows(&mut strips, cells * LANES, cells * LANES, |first, part| {
            let columns = first * LANES..shape[1].min(first * LANES + part.len() / cells);
            pack_strips(matrix, arithmetic, columns, part);
        });
        Self { strips, shape, arithmetic }
    }
}

kernel! {
    fn pack_strips<V>(matrix: View, arithmetic: Arithmetic, columns: Range<usize>, to: &mut [f32]) {
        let cells = arithmetic.cells(matrix.shape()[0]);
        if !matrix.is_transposed {
            return across::<LANES>(matrix, arithmetic, 0..cells, columns, to);
        }
        let mut rows = Tensor::zeros([LANES, cells]);
        for (first, strip) in columns.clone().step_by(LANES).zip(to.chunks_exact_mut(cells * LANES)) {
            let mut values = &matrix.values[first * matrix.step..];
            let mut step = matrix.step;
            if arithmetic == Arithmetic::Bf16 || first + LANES > columns.end {
                along(matrix, arithmetic, 0..cells, first..columns.end.min(first + LANES), &mut rows);
                (values, step) = (&rows, cells);
            }
            for (cell, lines) in (0..).step_by(LANES).zip(strip.as_chunks_mut::<LANES>().0.chunks_mut(LANES)) {
                let mut square = [V::splat(0.0); LANES];
                for (row, line) in square.iter_mut().enumerate() {
                    *line = V::read(values, row * step + cell);
                }
                for (line, column) in lines.iter_mut().zip(shuffled(shuffled(shuffled(shuffled(square))))) {
                    *line = column.line();
                }
            }
        }
    }
}

/// Interleaves the two halves of a square. Four rounds of it transpose the square.
#[inline(always)]
fn shuffled<V: Lanes>(square: [V; LANES]) -> [V; LANES] {
    let mut next = square;
    for (row, two) in next.as_chunks_mut().0.iter_mut().enumerate() {
        *two = square[row].zip(square[row + LANES / 2]);
    }
    next
}

/// Packs a matrix whose depth runs along its stored rows, as `[rows][cells]`.
#[inline(always)]
pub(super) fn along(matrix: View, arithmetic: Arithmetic, cells: Range<usize>, rows: Range<usize>, to: &mut [f32]) {
    for (row, to) in rows.zip(to.chunks_exact_mut(cells.len())) {
        if arithmetic == Arithmetic::F32 {
            to.copy_from_slice(&matrix.stored_row(row)[cells.clone()]);
            continue;
        }
        let (twos, odd) = matrix.stored_row(row)[2 * cells.start..].as_chunks::<2>();
        for (cell, two) in to.iter_mut().zip(twos) {
            *cell = pair(two[0], two[1]);
        }
        if let Some(cell) = to.get_mut(twos.len()) {
            *cell = pair(odd[0], 0.0);
        }
    }
}

/// Packs a matrix whose depth runs down its stored columns, as `[strips][cells][WIDTH]`, with zeros past the last
/// column.
#[inline(always)]
pub(super) fn across<const WIDTH: usize>(
    matrix: View,
    arithmetic: Arithmetic,
    cells: Range<usize>,
    columns: Range<usize>,
    to: &mut [f32],
) {
    let lines = to.as_chunks_mut::<WIDTH>().0;
    let mut buffer = vec![0.0; columns.len()];
    for (index, cell) in cells.clone().enumerate() {
        // Short parts of rows that lie far apart, which the processor does not foresee.
        let each = if arithmetic == Arithmetic::F32 { 1 } else { 2 };
        for row in (each * (cell + 2)..each * (cell + 3)).take_while(|&row| row < matrix.stored[0]) {
            prefetch_all(&matrix.stored_row(row)[columns.start..columns.end.min(columns.start + 256)]);
        }
        let row = if arithmetic == Arithmetic::F32 {
            &matrix.stored_row(cell)[columns.clone()]
        } else {
            let low = &matrix.stored_row(2 * cell)[columns.clone()];
            if 2 * cell + 1 < matrix.stored[0] {
                let both = low.iter().zip(&matrix.stored_row(2 * cell + 1)[columns.clone()]);
                buffer.iter_mut().zip(both).for_each(|(cell, (&low, &high))| *cell = pair(low, high));
            } else {
                buffer.iter_mut().zip(low).for_each(|(cell, &low)| *cell = pair(low, 0.0));
            }
            &buffer[..]
        };
        let (whole, rest) = row.as_chunks::<WIDTH>();
        for (strip, line) in whole.iter().enumerate() {
            lines[strip * cells.len() + index] = *line;
        }
        if !rest.is_empty() {
            lines[whole.len() * cells.len() + index] = std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0.0));
        }
    }
}
