//! Symbolic evidence for the next piece, which a fusion joins to a network.

use crate::Piece;

/// Where one hypothesis stands. The slices of floats have an entry for each source piece, the end included.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    /// The target pieces that have been written so far.
    pub prefix: &'a [Piece],
    /// Where the network looks as it predicts the next piece. Sums to one.
    pub attention: &'a [f32],
    /// What the last piece of the prefix translated. Sums to one, or to zero at the start.
    pub focus: &'a [f32],
    /// How much of each source piece is still to be translated, from one down to zero.
    pub uncovered: &'a [f32],
}

/// What one source of evidence says about one sentence.
///
/// The caller owns each hypothesis's state, a slice of floats that only the prior understands, and copies it to branch.
pub trait Prior {
    /// The state of the empty prefix.
    fn start(&self) -> Vec<f32> {
        Vec::new()
    }

    /// Moves the state past `piece`, and adds to `links` how well each source piece would account for it.
    fn advance(&self, _state: &mut [f32], _piece: Piece, _links: &mut [f32]) {}

    /// The stretch that this evidence is sure will follow `piece`, if that comes next, each piece with the source position
    /// that it translates.
    fn stretch_after(&self, _state: &[f32], _piece: Piece) -> Vec<(Piece, usize)> {
        Vec::new()
    }

    /// Adds the pieces that this evidence favours.
    fn propose(&mut self, _state: &[f32], _step: Step, _candidates: &mut Vec<Piece>) {}

    /// Adds the candidates' features: the same columns every time, with a row for each candidate. It is called after
    /// `propose` for the same step.
    fn describe(&mut self, state: &[f32], step: Step, candidates: &[Piece], columns: &mut Columns);
}

/// Named features of a step's candidates, each scaled to lie within a few units of zero.
///
/// Stored gates find their inputs by name, so a column that changes its meaning must change its name.
#[derive(Default)]
pub struct Columns {
    rows: usize,
    names: Vec<&'static str>,
    values: Vec<f32>,
}

impl Columns {
    /// Removes every column, ready for a step with `rows` candidates.
    pub fn reset(&mut self, rows: usize) {
        self.rows = rows;
        self.names.clear();
        self.values.clear();
    }

    /// Adds a column, with one value for each candidate.
    pub fn add(&mut self, name: &'static str, values: impl IntoIterator<Item = f32>) {
        self.names.push(name);
        self.values.extend(values);
        debug_assert_eq!(self.values.len(), self.rows * self.names.len(), "{name}");
    }

    /// Adds a column of zeros and ones.
    pub fn add_flag(&mut self, name: &'static str, values: impl IntoIterator<Item = bool>) {
        self.add(name, values.into_iter().map(f32::from));
    }

    /// Adds a column whose value is the same for every candidate.
    pub fn add_shared(&mut self, name: &'static str, value: f32) {
        self.add(name, std::iter::repeat_n(value, self.rows));
    }

    /// Adds a column of probabilities on a log scale, on which zero stays zero and one is about two.
    pub fn add_log(&mut self, name: &'static str, probabilities: impl IntoIterator<Item = f32>) {
        let first = self.values.len();
        self.add(name, probabilities);
        self.values[first..].iter_mut().for_each(|value| *value = rough_ln(1.0 + 1e4 * *value) / 5.0);
    }

    /// The number of candidates.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The columns' names, in the order that they were added.
    pub fn names(&self) -> &[&'static str] {
        &self.names
    }

    /// One candidate's value in each column.
    pub fn row(&self, row: usize) -> impl Iterator<Item = f32> {
        self.values[row..].iter().step_by(self.rows).copied()
    }

    /// All values, column after column.
    pub fn values(&self) -> &[f32] {
        &self.values
    }
}

/// A natural logarithm that is within 0.006, from the float's own bits. It vectorises, and a step takes a thousand
/// logarithms.
fn rough_ln(value: f32) -> f32 {
    let bits = value.to_bits() as i32;
    let fraction = (bits & 0x7f_ffff) as f32 / 8_388_608.0;
    (((bits >> 23) - 127) as f32 + fraction + 0.3466 * fraction * (1.0 - fraction)) * std::f32::consts::LN_2
}

#[test]
fn the_rough_logarithm_is_close() {
    for value in (0..2000).map(|step| 1.01f32.powi(step)) {
        assert!((rough_ln(value) - value.ln()).abs() < 0.006, "{value}");
    }
}
