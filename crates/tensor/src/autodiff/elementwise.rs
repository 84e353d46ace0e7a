//! Operations on each value by itself.

use super::{Segments, Tape, Tensor, Var};
use crate::Activation;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nonlinearity {
    Tanh,
    Sigmoid,
    Relu,
}

#[derive(Clone, Copy)]
pub enum Function {
    Nonlinearity(Nonlinearity),
    Activation(Activation),
    Log { floor: f32 },
}

impl Tape<'_> {
    pub fn add(&mut self, a: Var, b: Var) -> Var {
        self.add_scaled(a, b, 1.0)
    }

    pub fn subtract(&mut self, a: Var, b: Var) -> Var {
        self.add_scaled(a, b, -1.0)
    }

    fn add_scaled(&mut self, a: Var, b: Var, factor: f32) -> Var {
        assert_eq!(self[a].shape(), self[b].shape());
        self.record(self.backend.sum(&self[a], &self[b], factor), move |tape, dy, slopes| {
            for (var, factor) in [(a, 1.0), (b, factor)] {
                slopes.sum(var).into_iter().for_each(|slope| tape.backend.add(slope, dy, factor));
            }
        })
    }

    pub fn multiply(&mut self, a: Var, b: Var) -> Var {
        assert_eq!(self[a].shape(), self[b].shape());
        let mut y = Tensor::zeros(self[a].shape());
        self.backend.add_products(&mut y, &self[a], &self[b]);
        self.record(y, move |tape, dy, slopes| {
            for [own, other] in [[a, b], [b, a]] {
                slopes.sum(own).into_iter().for_each(|slope| tape.backend.add_products(slope, dy, &tape[other]));
            }
        })
    }

    pub fn times(&mut self, x: Var, factor: f32) -> Var {
        if factor == 1.0 {
            return x;
        }
        let mut y = Tensor::zeros(self[x].shape());
        self.backend.add(&mut y, &self[x], factor);
        self.record(y, move |tape, dy, slopes| {
            slopes.sum(x).into_iter().for_each(|dx| tape.backend.add(dx, dy, factor))
        })
    }

    /// Each row times its own factor.
    pub fn scale(&mut self, x: Var, factors: Vec<f32>) -> Var {
        assert_eq!(factors.len(), self[x].height());
        self.bags(x, (0..).zip(factors), &Segments::even(self[x].height(), 1))
    }

    /// `ln(floor + x)`
    pub fn log(&mut self, x: Var, floor: f32) -> Var {
        self.apply(x, Function::Log { floor })
    }

    pub fn activate(&mut self, x: Var, function: Nonlinearity) -> Var {
        self.apply(x, Function::Nonlinearity(function))
    }

    /// A transformer's activations.
    pub fn rectify(&mut self, x: Var, activation: Activation) -> Var {
        self.apply(x, Function::Activation(activation))
    }

    fn apply(&mut self, x: Var, function: Function) -> Var {
        self.record(self.backend.apply(function, &self[x]), move |tape, dy, slopes| {
            slopes.sum(x).into_iter().for_each(|dx| tape.backend.add_slopes(function, dx, [&tape[x], tape.last(), dy]));
        })
    }

    /// In training, zeroes each value with this chance, and scales the others up.
    pub fn dropout(&mut self, x: Var, chance: f32) -> Var {
        let Some(seed) = self.random().filter(|_| chance > 0.0).map(|random| random.u32(..)) else { return x };
        let mut y = Tensor::zeros(self[x].shape());
        self.backend.add_kept(&mut y, &self[x], chance, seed);
        self.record(y, move |tape, dy, slopes| {
            slopes.sum(x).into_iter().for_each(|dx| tape.backend.add_kept(dx, dy, chance, seed));
        })
    }
}
