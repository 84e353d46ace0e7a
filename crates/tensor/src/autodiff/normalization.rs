//! Layer normalisation.

use super::{Tape, Tensor, Var, cpu};

impl Tape<'_> {
    /// Without a bias it is T5's kind, which does not subtract the mean.
    pub fn normalize(&mut self, x: Var, (gain, bias): (Var, Option<Var>), epsilon: f32) -> Var {
        let (mut standard, is_centred) = (self[x].clone(), bias.is_some());
        let scales: Vec<f32> = standard.rows_mut().map(|row| cpu::standardize(row, is_centred, epsilon)).collect();
        let mut y = Tensor::zeros(standard.shape());
        for (y, row) in y.rows_mut().zip(standard.rows()) {
            bias.into_iter().for_each(|bias| y.copy_from_slice(&self[bias]));
            cpu::add_products(y, row, &self[gain]);
        }
        self.record(y, move |tape, dy, slopes| {
            bias.and_then(|bias| slopes.sum(bias)).into_iter().for_each(|db| cpu::add_rows(db, dy));
            if let Some(slope) = slopes.sum(gain) {
                standard.rows().zip(dy.rows()).for_each(|(row, dy)| cpu::add_products(slope, row, dy));
            }
            let Some(dx) = slopes.sum(x) else { return };
            for ((dx, dy), (row, scale)) in dx.rows_mut().zip(dy.rows()).zip(standard.rows().zip(scales)) {
                cpu::add_standard_slopes(dx, [row, dy, &tape[gain]], is_centred, scale);
            }
        })
    }
}
