//! Softmax and its losses.

use super::{Segments, Tape, Tensor, Var, cpu};
use crate::Leaders;

impl Tape<'_> {
    /// A column: the log of the summed exponentials of each segment of `x`'s cells, counted row by row.
    pub fn log_sum_exp(&mut self, x: Var, segments: &Segments) -> Var {
        assert_eq!(self[x].len(), segments.total());
        let segments = segments.clone();
        self.record(self.backend.log_sum_exp(&self[x], &segments), move |tape, dy, slopes| {
            slopes
                .sum(x)
                .into_iter()
                .for_each(|dx| tape.backend.add_shares(dx, [&tape[x], tape.last(), dy], &segments));
        })
    }

    /// Of each row.
    pub fn leaders(&self, logits: Var, count: usize) -> Vec<Leaders> {
        self.backend.leaders(&self[logits], count.min(self[logits].width()))
    }

    /// A column: minus the log of the softmax of each segment of `x`'s cells, at its answer.
    pub fn surprises(&mut self, x: Var, segments: &Segments, answers: &[u32]) -> Var {
        let places = segments.ranges().zip(answers).map(|(cells, &answer)| cells.start + answer as usize);
        // In this order the totals' derivative comes first, and need not be added to zeros.
        let chosen = self.cells(x, places.collect(), 1);
        let totals = self.log_sum_exp(x, segments);
        self.subtract(totals, chosen)
    }

    /// A column: for each segment of nodes, the log of the sum over its paths from the first node to the last. A path's
    /// weight is the exponential of its arcs' `scores`. Arcs lead to later nodes, and are sorted by where they start.
    /// Each arc waits on those before it, so this is the CPU's work on any device.
    pub fn paths(&mut self, scores: Var, arcs: Vec<[usize; 2]>, nodes: &Segments) -> Var {
        let mut sums = vec![f32::MIN; nodes.total()];
        let nodes = nodes.clone();
        nodes.ranges().for_each(|range| sums[range.start] = 0.0);
        for (&[from, to], score) in arcs.iter().zip(&*self[scores]) {
            sums[to] = cpu::log_sum_exp(&[sums[to], sums[from] + score]);
        }
        let y = Tensor::new(&nodes.ranges().map(|range| sums[range.end - 1]).collect::<Vec<_>>(), 1);
        self.record(y, move |tape, dy, slopes| {
            let (Some(dx), mut flows) = (slopes.sum(scores), vec![0.0; sums.len()]) else { return };
            nodes.ranges().zip(&**dy).for_each(|(range, &slope)| flows[range.end - 1] = slope);
            for (arc, &[from, to]) in arcs.iter().enumerate().rev() {
                let flow = flows[to] * (sums[from] + tape[scores][arc] - sums[to]).clamp(-30.0, 0.0).exp();
                dx[arc] = dx[arc] + flow;
                flows[from] = flows[from] + flow;
            }
        })
    }

    /// `surprises`, with a softmax over each row.
    pub fn cross_entropy(&mut self, logits: Var, answers: &[u32]) -> Var {
        self.surprises(logits, &Segments::even(answers.len(), self[logits].width()), answers)
    }
}
