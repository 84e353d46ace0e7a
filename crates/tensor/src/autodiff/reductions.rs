//! Softmax and its losses.

use rayon::prelude::*;

use super::{Segments, Tape, Tensor, Var, cpu};

impl Tape<'_> {
    /// A column: the log of the summed exponentials of each segment of `x`'s cells, counted row by row.
    pub fn log_sum_exp(&mut self, x: Var, segments: &Segments) -> Var {
        let (values, mut y) = (&self[x], Tensor::stale([segments.count(), 1]));
        assert_eq!(values.len(), segments.total());
        let cost = 4 * segments.total() / segments.count().max(1);
        cpu::by_rows(&mut y, 1, cost, |first, totals| {
            (first..).zip(totals).for_each(|(at, total)| *total = cpu::log_sum_exp(&values[segments.range(at)]));
        });
        let segments = segments.clone();
        self.record(y, move |tape, dy, slopes| {
            let (Some((dx, adds)), values, y) = (slopes.open(x), &tape[x], tape.last()) else { return };
            let parts = segments.split(dx, 1).into_par_iter().with_min_len(cpu::rows_in_a_job(cost)).enumerate();
            parts.for_each(|(at, dx)| cpu::scaled_exp(dx, adds, &values[segments.range(at)], y[at], dy[at]));
        })
    }

    /// A column: minus the log of the softmax of each segment of `x`'s cells, at its answer.
    pub fn surprises(&mut self, x: Var, segments: &Segments, answers: &[u32]) -> Var {
        let places = segments.ranges().zip(answers).map(|(cells, &answer)| cells.start + answer as usize);
        // In this order the totals' derivative comes first, and need not be added to zeros.
        let chosen = self.cells(x, places.collect(), 1);
        let totals = self.log_sum_exp(x, segments);
        self.subtract(totals, chosen)
    }

    /// The same, with a softmax over each row.
    pub fn cross_entropy(&mut self, logits: Var, answers: &[u32]) -> Var {
        self.surprises(logits, &Segments::even(answers.len(), self[logits].width()), answers)
    }
}
