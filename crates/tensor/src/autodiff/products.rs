//! Operations that multiply by a matrix.

use super::backend::Terms;
use super::list::List;
use super::{Tape, Var};

impl Tape<'_> {
    /// `x[rows, in] weight[out, in]ᵀ + bias[out]`
    pub fn affine(&mut self, x: Var, weight: Var, bias: impl Into<Option<Var>>) -> Var {
        let backend = self.backend;
        let bias = bias.into();
        assert_eq!(self[x].width(), self[weight].width());
        assert!(bias.is_none_or(|bias| self[bias].len() == self[weight].height()));
        self.record(backend.affine(self, &self[x], weight, bias.map(|bias| &self[bias])), move |tape, dy, slopes| {
            for (own, other) in [(x, weight), (weight, x)] {
                let Some(slope) = slopes.sum(own) else { continue };
                backend.add_product(slope, (dy, own == weight), &tape[other], tape.arithmetic);
            }
            bias.and_then(|bias| slopes.sum(bias)).into_iter().for_each(|db| backend.add_rows(db, dy, None));
        })
    }

    /// A column: for each pair, the dot product of a row of `x` and a row of `table`.
    pub fn dots(&mut self, x: Var, table: Var, pairs: Vec<[u32; 2]>) -> Var {
        let pairs = List::from_iter(pairs);
        let width = self[x].width();
        self.record(self.backend.dots([&self[x], &self[table]], &pairs), move |tape, dy, slopes| {
            for (side, [own, other]) in [[x, table], [table, x]].into_iter().enumerate() {
                let Some(slope) = slopes.sum_in_rows(own, pairs.iter().map(|pair| pair[side])) else { continue };
                tape.backend.scatter(slope, &tape[other], Terms { pairs: &pairs, side, factors: Some(dy), width });
            }
        })
    }
}
