//! Operations on each value by itself.

use super::backend::Function;
use super::{Nonlinearity, Segments, Tape, Tensor, Var};
use crate::Activation;

impl Tape<'_> {
    /// `a + b`, for tensors of the same shape.
    pub fn add(&mut self, a: Var, b: Var) -> Var {
        self.add_scaled(a, b, 1.0)
    }

    /// `a - b`, for tensors of the same shape.
    pub fn subtract(&mut self, a: Var, b: Var) -> Var {
        self.add_scaled(a, b, -1.0)
    }

    fn add_scaled(&mut self, a: Var, b: Var, factor: f32) -> Var {
        assert_eq!(self[a].shape(), self[b].shape());
        self.record(self.backend.sum(&self[a], &self[b], factor), move |tape, dy, grads| {
            for (var, factor) in [(a, 1.0), (b, factor)] {
                grads.grad_mut(var).into_iter().for_each(|grad| tape.backend.add(grad, dy, factor));
            }
        })
    }

    /// The elementwise product of two tensors of the same shape.
    pub fn multiply(&mut self, a: Var, b: Var) -> Var {
        assert_eq!(self[a].shape(), self[b].shape());
        let mut y = Tensor::zeros(self[a].shape());
        self.backend.add_products(&mut y, &self[a], &self[b]);
        self.record(y, move |tape, dy, grads| {
            for [own, other] in [[a, b], [b, a]] {
                grads.grad_mut(own).into_iter().for_each(|grad| tape.backend.add_products(grad, dy, &tape[other]));
            }
        })
    }

    /// Multiplies every value by a constant.
    pub fn scale(&mut self, x: Var, factor: f32) -> Var {
        if factor == 1.0 {
            return x;
        }
        let mut y = Tensor::zeros(self[x].shape());
        self.backend.add(&mut y, &self[x], factor);
        self.record(y, move |tape, dy, grads| {
            grads.grad_mut(x).into_iter().for_each(|dx| tape.backend.add(dx, dy, factor))
        })
    }

    /// Multiplies each row by its own constant.
    pub fn scale_rows(&mut self, x: Var, factors: Vec<f32>) -> Var {
        assert_eq!(factors.len(), self[x].height());
        self.embedding_bag(x, (0..).zip(factors), &Segments::uniform(self[x].height(), 1))
    }

    /// `ln(floor + x)`
    pub fn log(&mut self, x: Var, floor: f32) -> Var {
        self.apply(x, Function::Log { floor })
    }

    /// Applies a nonlinearity to each value.
    pub fn activate(&mut self, x: Var, function: Nonlinearity) -> Var {
        self.apply(x, Function::Nonlinearity(function))
    }

    /// Applies one of the activations of a transformer's feed-forward block to each value.
    pub fn transformer_activation(&mut self, x: Var, activation: Activation) -> Var {
        self.apply(x, Function::Activation(activation))
    }

    fn apply(&mut self, x: Var, function: Function) -> Var {
        self.record(self.backend.apply(function, &self[x]), move |tape, dy, grads| {
            grads
                .grad_mut(x)
                .into_iter()
                .for_each(|dx| tape.backend.apply_backward(function, dx, &tape[x], tape.last(), dy));
        })
    }

    /// In training, zeroes each value with this probability, and scales the others up to keep the mean.
    pub fn dropout(&mut self, x: Var, probability: f32) -> Var {
        let Some(seed) = self.random().filter(|_| probability > 0.0).map(|random| random.u32(..)) else { return x };
        let mut y = Tensor::zeros(self[x].shape());
        self.backend.add_dropout(&mut y, &self[x], probability, seed);
        self.record(y, move |tape, dy, grads| {
            grads.grad_mut(x).into_iter().for_each(|dx| tape.backend.add_dropout(dx, dy, probability, seed));
        })
    }
}
