//! The tape's arithmetic on the processor.

mod attention;
mod backend;
mod cells;
mod packing;
mod product;
mod recurrence;
mod vectors;

use rayon::prelude::*;

pub(super) use self::packing::{Packed, View};
pub(super) use self::product::{Onto, gains_by_bf16, multiply, multiply_alone};
pub(super) use self::vectors::log_sum_exp;

pub struct Cpu;

/// Enough rows to be worth waking a thread for. A row's `cost` is about the values that it reads and writes.
fn rows_in_a_job(cost: usize) -> usize {
    (100_000 / cost.max(1)).max(1)
}

/// Hands `work` stretches of whole rows, each with the number of its first.
fn by_rows(values: &mut [f32], width: usize, cost: usize, work: impl Fn(usize, &mut [f32]) + Sync) {
    let rows = rows_in_a_job(cost);
    values.par_chunks_mut(rows * width).enumerate().for_each(|(job, part)| work(job * rows, part));
}
