//! The tape's arithmetic on the processor.

mod attention;
mod backend;
mod cells;
mod packing;
mod product;
mod recurrence;
mod vectors;

use rayon::prelude::*;

use self::packing::View;
pub(super) use self::product::{Addend, has_fast_bf16, multiply, multiply_serial};
pub(super) use self::vectors::log_sum_exp;
use super::backend::Packed;

pub struct Cpu;

/// Enough rows to be worth waking a thread for. A row's `cost` is about the values that it reads and writes.
fn rows_per_job(cost: usize) -> usize {
    (100_000 / cost.max(1)).max(1)
}

/// Runs `work` in parallel on chunks of whole rows, each with the number of its first row.
fn by_rows(values: &mut [f32], width: usize, cost: usize, work: impl Fn(usize, &mut [f32]) + Sync) {
    let rows = rows_per_job(cost);
    values.par_chunks_mut(rows * width).enumerate().for_each(|(job, part)| work(job * rows, part));
}
