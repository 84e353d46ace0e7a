//! Layer normalisation.

use super::{Tape, Var};

impl Tape<'_> {
    /// Normalises each row. Without a bias this is T5's RMS norm, which does not subtract the mean.
    pub fn layer_norm(&mut self, x: Var, gain: Var, bias: Option<Var>, epsilon: f32) -> Var {
        let backend = self.backend;
        let [y, standard, scales] = backend.layer_norm(&self[x], &self[gain], bias.map(|bias| &self[bias]), epsilon);
        self.record(y, move |tape, dy, grads| {
            bias.and_then(|bias| grads.grad_mut(bias)).into_iter().for_each(|db| backend.add_rows(db, dy, None));
            grads.grad_mut(gain).into_iter().for_each(|grad| backend.add_rows(grad, dy, Some(&standard)));
            let Some(dx) = grads.grad_mut(x) else { return };
            backend.layer_norm_backward(dx, &standard, &scales, dy, &tape[gain], bias.is_some());
        })
    }
}
