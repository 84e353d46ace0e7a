//! Softmax and its losses.

use super::{Segments, Tape, Tensor, Var, cpu};
use crate::TopK;

impl Tape<'_> {
    /// The log of the summed exponentials of each segment of the flattened `x`, `[segments, 1]`.
    pub fn log_sum_exp(&mut self, x: Var, segments: &Segments) -> Var {
        assert_eq!(self[x].len(), segments.total());
        let segments = segments.clone();
        self.record(self.backend.log_sum_exp(&self[x], &segments), move |tape, dy, grads| {
            grads
                .grad_mut(x)
                .into_iter()
                .for_each(|dx| tape.backend.log_sum_exp_backward(dx, &tape[x], tape.last(), dy, &segments));
        })
    }

    /// The `count` highest logits of each row, with the row's softmax normaliser.
    pub fn top_k(&self, logits: Var, count: usize) -> Vec<TopK> {
        self.backend.top_k(&self[logits], count.min(self[logits].width()))
    }

    /// The negative log-likelihood of each answer under the softmax of its segment of the flattened `x`, `[segments,
    /// 1]`.
    pub fn segment_cross_entropy(&mut self, x: Var, segments: &Segments, answers: &[u32]) -> Var {
        let places = segments.ranges().zip(answers).map(|(cells, &answer)| cells.start + answer as usize);
        // In this order the totals' derivative comes first, and need not be added to zeros.
        let chosen = self.take(x, places.collect(), 1);
        let totals = self.log_sum_exp(x, segments);
        self.subtract(totals, chosen)
    }

    /// The forward algorithm: for each segment of nodes, the log of the total weight of the paths from its first node
    /// to its last, `[segments, 1]`. `scores` are the arcs' log weights. Arcs lead to later nodes, and are sorted by
    /// where they start. Each arc waits on those before it, so this runs on the CPU whatever the device.
    pub fn log_sum_paths(&mut self, scores: Var, arcs: Vec<[usize; 2]>, nodes: &Segments) -> Var {
        let mut sums = vec![f32::MIN; nodes.total()];
        let nodes = nodes.clone();
        nodes.ranges().for_each(|range| sums[range.start] = 0.0);
        for (&[from, to], score) in arcs.iter().zip(&*self[scores]) {
            sums[to] = cpu::log_sum_exp(&[sums[to], sums[from] + score]);
        }
        let y = Tensor::new(&nodes.ranges().map(|range| sums[range.end - 1]).collect::<Vec<_>>(), 1);
        self.record(y, move |tape, dy, grads| {
            let Some(dx) = grads.grad_mut(scores) else { return };
            let mut flows = vec![0.0; sums.len()];
            nodes.ranges().zip(&**dy).for_each(|(range, &grad)| flows[range.end - 1] = grad);
            for (arc, &[from, to]) in arcs.iter().enumerate().rev() {
                let flow = flows[to] * (sums[from] + tape[scores][arc] - sums[to]).clamp(-30.0, 0.0).exp();
                dx[arc] += flow;
                flows[from] += flow;
            }
        })
    }

    /// The negative log-likelihood of each answer under the softmax of its row, `[rows, 1]`.
    pub fn cross_entropy(&mut self, logits: Var, answers: &[u32]) -> Var {
        self.segment_cross_entropy(logits, &Segments::uniform(answers.len(), self[logits].width()), answers)
    }
}
