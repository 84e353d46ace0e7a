//! Layer normalisation.

use super::{Tape, Var};

impl Tape<'_> {
    /// Without a bias it is T5's kind, which does not subtract the mean.
    pub fn normalize(&mut self, x: Var, (gain, bias): (Var, Option<Var>), epsilon: f32) -> Var {
        let backend = self.backend;
        let [y, standard, scales] = backend.normalize(&self[x], &self[gain], bias.map(|bias| &self[bias]), epsilon);
        self.record(y, move |tape, dy, slopes| {
            bias.and_then(|bias| slopes.sum(bias)).into_iter().for_each(|db| backend.add_rows(db, dy, None));
            slopes.sum(gain).into_iter().for_each(|slope| backend.add_rows(slope, dy, Some(&standard)));
            let Some(dx) = slopes.sum(x) else { return };
            backend.add_standard_slopes(dx, [&standard, &scales, dy, &tape[gain]], bias.is_some());
        })
    }
}
