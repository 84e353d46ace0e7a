//! The arithmetic of training, on the processor.

mod cells;
mod packing;
mod product;
mod vectors;

use rayon::prelude::*;

pub use self::cells::Cell;
pub(super) use self::cells::{step, step_back};
pub use self::packing::Arithmetic;
pub(super) use self::packing::{Packed, View};
pub(super) use self::product::{Onto, multiply, multiply_alone};
pub use self::vectors::Nonlinearity;
pub(super) use self::vectors::*;
use super::Tensor;

/// Enough rows to be worth waking a thread for. A row's `cost` is about the values that it reads and writes.
pub(super) fn rows_in_a_job(cost: usize) -> usize {
    (100_000 / cost.max(1)).max(1)
}

/// Hands `work` stretches of whole rows, each with the number of its first.
pub(super) fn by_rows(values: &mut [f32], width: usize, cost: usize, work: impl Fn(usize, &mut [f32]) + Sync) {
    let rows = rows_in_a_job(cost);
    values.par_chunks_mut(rows * width).enumerate().for_each(|(job, part)| work(job * rows, part));
}

/// For each term, adds to a row of `to` a multiple of a row of `from`.
pub(super) fn scatter(to: &mut Tensor, from: &Tensor, terms: impl Iterator<Item = (u32, u32, f32)>) {
    match from.width() {
        1 => terms.for_each(|(row, source, factor)| to[row as usize] += factor * from[source as usize]),
        _ => terms.for_each(|(row, source, factor)| add(to.row_mut(row as usize), from.row(source as usize), factor)),
    }
}

pub(super) fn add_rows(total: &mut [f32], rows: &Tensor) {
    const COLUMNS: usize = 1024;
    total.par_chunks_mut(COLUMNS).enumerate().for_each(|(part, total)| {
        rows.rows().for_each(|row| add(total, &row[part * COLUMNS..], 1.0));
    });
}
