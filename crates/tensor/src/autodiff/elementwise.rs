//! Operations on each value by itself.

use super::{Nonlinearity, Segments, Tape, Tensor, Var, cpu};
use crate::Activation;

impl Tape<'_> {
    pub fn add(&mut self, a: Var, b: Var) -> Var {
        self.add_scaled(a, b, 1.0)
    }

    pub fn subtract(&mut self, a: Var, b: Var) -> Var {
        self.add_scaled(a, b, -1.0)
    }

    fn add_scaled(&mut self, a: Var, b: Var, factor: f32) -> Var {
        assert_eq!(self[a].shape(), self[b].shape());
        let mut y = self[a].clone();
        cpu::add(&mut y, &self[b], factor);
        self.record(y, move |_, dy, slopes| {
            for (var, factor) in [(a, 1.0), (b, factor)] {
                slopes.sum(var).into_iter().for_each(|slope| cpu::add(slope, dy, factor));
            }
        })
    }

    pub fn multiply(&mut self, a: Var, b: Var) -> Var {
        assert_eq!(self[a].shape(), self[b].shape());
        let mut y = Tensor::zeros(self[a].shape());
        cpu::add_products(&mut y, &self[a], &self[b]);
        self.record(y, move |tape, dy, slopes| {
            for [own, other] in [[a, b], [b, a]] {
                slopes.sum(own).into_iter().for_each(|slope| cpu::add_products(slope, dy, &tape[other]));
            }
        })
    }

    /// `ln(floor + x)`
    pub fn log(&mut self, x: Var, floor: f32) -> Var {
        let mut y = self[x].clone();
        y.iter_mut().for_each(|value| *value = (floor + *value).ln());
        self.record(y, move |tape, dy, slopes| {
            let Some(dx) = slopes.sum(x) else { return };
            dx.iter_mut().zip(tape[x].iter().zip(&**dy)).for_each(|(dx, (x, dy))| *dx += dy / (floor + x));
        })
    }

    pub fn times(&mut self, x: Var, factor: f32) -> Var {
        if factor == 1.0 { x } else { self.scale(x, vec![factor; self[x].height()]) }
    }

    /// A transformer's activations, whose slopes cannot be told from their values.
    pub fn rectify(&mut self, x: Var, activation: Activation) -> Var {
        let mut y = self[x].clone();
        cpu::by_rows(&mut y, 1, 4, |_, values| cpu::rectify(activation, values));
        self.record(y, move |tape, dy, slopes| {
            let (Some(dx), x) = (slopes.sum(x), &tape[x]) else { return };
            cpu::by_rows(dx, 1, 4, |first, dx| cpu::add_rectifier_slopes(activation, &x[first..], &dy[first..], dx));
        })
    }

    /// Each row times its own factor.
    pub fn scale(&mut self, x: Var, factors: Vec<f32>) -> Var {
        assert_eq!(factors.len(), self[x].height());
        self.bags(x, (0..).zip(factors), &Segments::even(self[x].height(), 1))
    }

    pub fn activate(&mut self, x: Var, function: Nonlinearity) -> Var {
        let mut y = self[x].clone();
        cpu::by_rows(&mut y, 1, 4, |_, values| cpu::activate(function, values));
        self.record(y, move |tape, dy, slopes| {
            let Some(dx) = slopes.sum(x) else { return };
            let y = tape.last();
            cpu::by_rows(dx, 1, 2, |first, dx| cpu::add_activation_slopes(function, &y[first..], &dy[first..], dx));
        })
    }

    /// In training, zeroes each value with this chance, and scales the others up.
    pub fn dropout(&mut self, x: Var, chance: f32) -> Var {
        let Some(random) = self.random().filter(|_| chance > 0.0) else { return x };
        let mut random = random.fork();
        let seeds: Vec<u32> = self[x].rows().map(|_| random.u32(..)).collect();
        let add_kept = move |to: &mut Tensor, from: &Tensor| {
            cpu::by_rows(to, from.width(), 2 * from.width(), |first, to| {
                for (row, to) in (first..).zip(to.chunks_exact_mut(from.width())) {
                    cpu::add_kept(to, from.row(row), chance, seeds[row]);
                }
            });
        };
        let mut y = Tensor::zeros(self[x].shape());
        add_kept(&mut y, &self[x]);
        self.record(y, move |_, dy, slopes| slopes.sum(x).into_iter().for_each(|dx| add_kept(dx, dy)))
    }
}
