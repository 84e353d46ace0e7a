//! Operations that multiply by a matrix.

use super::cpu::{self, Packed};
use super::{Tape, Tensor, Var};
use crate::dot;

impl Tape<'_> {
    /// `x[rows, in] weight[out, in]ᵀ + bias[out]`
    pub fn affine(&mut self, x: Var, weight: Var, bias: impl Into<Option<Var>>) -> Var {
        let (mut y, bias) = (Tensor::stale([self[x].height(), self[weight].height()]), bias.into());
        assert!(bias.is_none_or(|bias| self[bias].len() == y.width()));
        let onto = bias.map_or(cpu::Onto::Zero, |bias| cpu::Onto::Row(&self[bias]));
        cpu::multiply(self[x].view(), &self.packed_transpose(weight), &mut y, onto);
        self.record(y, move |tape, dy, slopes| {
            if let Some((dx, adds)) = slopes.open(x) {
                cpu::multiply(dy.view(), &Packed::new(tape[weight].view(), tape.arithmetic), dx, adds.into());
            }
            if let Some((dw, adds)) = slopes.open(weight) {
                cpu::multiply(dy.view().transposed(), &Packed::new(tape[x].view(), tape.arithmetic), dw, adds.into());
            }
            bias.and_then(|bias| slopes.sum(bias)).into_iter().for_each(|db| cpu::add_rows(db, dy));
        })
    }

    /// A column: for each pair, the dot product of a row of `x` and a row of `table`.
    pub fn dots(&mut self, x: Var, table: Var, pairs: Vec<[u32; 2]>) -> Var {
        let (mut y, sides) = (Tensor::stale([pairs.len(), 1]), [&self[x], &self[table]]);
        cpu::by_rows(&mut y, 1, sides[0].width(), |first, values| {
            for (value, pair) in values.iter_mut().zip(&pairs[first..]) {
                *value = dot(sides[0].row(pair[0] as usize), sides[1].row(pair[1] as usize));
            }
        });
        self.record(y, move |tape, dy, slopes| {
            for (side, [own, other]) in [[x, table], [table, x]].into_iter().enumerate() {
                let Some(slope) = slopes.sum_in_rows(own, pairs.iter().map(|pair| pair[side])) else { continue };
                let terms = pairs.iter().zip(&**dy).map(|(pair, &factor)| (pair[side], pair[1 - side], factor));
                cpu::scatter(slope, &tape[other], terms);
            }
        })
    }
}
