//! Operations that multiply by a matrix.

use super::backend::ScatterIndex;
use super::list::IndexList;
use super::{Tape, Var};

impl Tape<'_> {
    /// `x[rows, in] weight[out, in]ᵀ + bias[out]`
    pub fn affine(&mut self, x: Var, weight: Var, bias: impl Into<Option<Var>>) -> Var {
        let backend = self.backend;
        let bias = bias.into();
        assert_eq!(self[x].width(), self[weight].width());
        assert!(bias.is_none_or(|bias| self[bias].len() == self[weight].height()));
        self.record(
            backend.affine(&self[x], self.weight_matrix(weight), bias.map(|bias| &self[bias])),
            move |tape, dy, grads| {
                for (own, other) in [(x, weight), (weight, x)] {
                    let Some(grad) = grads.grad_mut(own) else { continue };
                    backend.add_product(grad, dy, own == weight, &tape[other], tape.arithmetic);
                }
                bias.and_then(|bias| grads.grad_mut(bias)).into_iter().for_each(|db| backend.add_rows(db, dy, None));
            },
        )
    }

    /// The dot product of a row of `x` and a row of `table` for each pair of row numbers, `[pairs, 1]`.
    pub fn dots(&mut self, x: Var, table: Var, pairs: Vec<[u32; 2]>) -> Var {
        let pairs = IndexList::from_iter(pairs);
        let width = self[x].width();
        self.record(self.backend.dots(&self[x], &self[table], &pairs), move |tape, dy, grads| {
            for (side, [own, other]) in [[x, table], [table, x]].into_iter().enumerate() {
                let Some(grad) = grads.sparse_grad_mut(own, pairs.iter().map(|pair| pair[side])) else { continue };
                tape.backend.scatter(
                    grad,
                    &tape[other],
                    ScatterIndex { pairs: &pairs, side, factors: Some(dy), width },
                );
            }
        })
    }
}
