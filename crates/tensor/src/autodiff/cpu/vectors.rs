//! Kernels over slices of values. Where two slices differ in length, the shorter counts.

use crate::autodiff::update::{BETAS, Update};
use crate::autodiff::{Nonlinearity, OptimizerKind};
use crate::{Activation, LANES};

kernel! {
    pub fn add<V>(to: &mut [f32], from: &[f32], factor: f32) {
        for (to, from) in to.iter_mut().zip(from) {
            *to += factor * from;
        }
    }
}

kernel! {
    pub fn blend<V>(to: &mut [f32], own_share: f32, from: &[f32], share: f32) {
        for (to, from) in to.iter_mut().zip(from) {
            *to = own_share * *to + share * from;
        }
    }
}

kernel! {
    pub fn squares<V>(values: &[f32]) -> f32 {
        let mut total = V::splat(0.0);
        for at in (0..values.len()).step_by(LANES) {
            // The tiny term keeps the square out of the slow subnormal range.
            let value = V::read(values, at).add(V::splat(1e-15));
            total = value.mul_add(value, total);
        }
        total.sum()
    }
}

kernel! {
    pub fn apply_nonlinearity<V>(function: Nonlinearity, values: &mut [f32]) {
        for at in (0..values.len()).step_by(LANES) {
            let x = V::read(values, at);
            match function {
                Nonlinearity::Tanh => x.tanh(),
                Nonlinearity::Sigmoid => x.sigmoid(),
                Nonlinearity::Relu => x.max(V::splat(0.0)),
            }
            .write(values, at);
        }
    }
}

kernel! {
    pub fn nonlinearity_backward<V>(function: Nonlinearity, y: &[f32], dy: &[f32], dx: &mut [f32]) {
        for ((dx, &y), dy) in dx.iter_mut().zip(y).zip(dy) {
            *dx += dy * match function {
                Nonlinearity::Tanh => 1.0 - y * y,
                Nonlinearity::Sigmoid => y * (1.0 - y),
                Nonlinearity::Relu => f32::from(y > 0.0),
            };
        }
    }
}

kernel! {
    /// Adds `from` to `to` through the dropout mask. `first` is the slice's offset in its tensor.
    pub fn add_dropout<V>(to: &mut [f32], from: &[f32], first: usize, probability: f32, seed: u32) {
        let threshold = (f64::from(probability) * f64::from(u32::MAX)) as u32;
        let scale = (1.0 - probability).recip();
        for (at, (to, from)) in to.iter_mut().zip(from).enumerate() {
            let mut hash = seed ^ (first as u32).wrapping_add(at as u32).wrapping_mul(0x9e37_79b9);
            hash = (hash ^ hash >> 16).wrapping_mul(0x85eb_ca6b);
            hash = (hash ^ hash >> 13).wrapping_mul(0xc2b2_ae35);
            *to += from * if hash < threshold { 0.0 } else { scale };
        }
    }
}

kernel! {
    pub fn log_sum_exp<V>(values: &[f32]) -> f32 {
        let mut high = V::splat(f32::MIN);
        let mut total = V::splat(0.0);
        for at in (0..values.len()).step_by(LANES) {
            high = high.max(V::read_or(values, at, f32::MIN));
        }
        let high = high.largest();
        for at in (0..values.len()).step_by(LANES) {
            total = total.add(V::read_or(values, at, f32::MIN).sub(V::splat(high)).exp());
        }
        high + total.sum().ln()
    }
}

kernel! {
    /// Writes or adds `factor × e^(x − shift)`.
    pub fn scaled_exp<V>(to: &mut [f32], adds: bool, x: &[f32], shift: f32, factor: f32) {
        for at in (0..to.len()).step_by(LANES) {
            // Any less is of no account, and would make subnormal products further back.
            let share = V::read(x, at).sub(V::splat(shift)).max(V::splat(-30.0)).exp();
            share.mul_add(V::splat(factor), if adds { V::read(to, at) } else { V::splat(0.0) }).write(to, at);
        }
    }
}

kernel! {
    /// Takes an optimiser step. `parts` are the weights, their gradient, and the two moments.
    pub fn update<V>(update: &Update, parts: [&mut [f32]; 4]) {
        let Update { rule, scale, rate, decay_factor } = *update;
        let [weights, grads, means, squares] = parts;
        for ((weight, grad), (mean, square)) in weights.iter_mut().zip(grads).zip(means.iter_mut().zip(squares)) {
            // The tiny term keeps an idle weight's moments out of the slow subnormal range.
            let mut step = scale * std::mem::take(grad) + 1e-15;
            if rule == OptimizerKind::AdamW {
                *mean = BETAS[0] * *mean + (1.0 - BETAS[0]) * step;
                *square = BETAS[1] * *square + (1.0 - BETAS[1]) * step * step;
                step = *mean / (square.sqrt() + 1e-8);
            }
            *weight = decay_factor * *weight - rate * step;
        }
    }
}

kernel! {
    pub fn add_products<V>(to: &mut [f32], a: &[f32], b: &[f32]) {
        for (to, (a, b)) in to.iter_mut().zip(a.iter().zip(b)) {
            *to += a * b;
        }
    }
}

kernel! {
    /// Scales a row to a mean square of one, after centring it if asked, and returns the factor.
    pub fn standardize<V>(row: &mut [f32], is_centred: bool, epsilon: f32) -> f32 {
        let mut sum = V::splat(0.0);
        let width = row.len() as f32;
        for at in (0..if is_centred { row.len() } else { 0 }).step_by(LANES) {
            sum = sum.add(V::read(row, at));
        }
        let mean = sum.sum() / width;
        row.iter_mut().for_each(|value| *value -= mean);
        let scale = (squares(row) / width + epsilon).sqrt().recip();
        row.iter_mut().for_each(|value| *value *= scale);
        scale
    }
}

kernel! {
    /// Adds one row's gradient to `dx`, given the standardised `row` and the `scale` that made it.
    pub fn layer_norm_backward<V>(dx: &mut [f32], row: &[f32], dy: &[f32], gain: &[f32], is_centred: bool, scale: f32) {
        let mut sums = [V::splat(0.0); 2];
        for at in (0..row.len()).step_by(LANES) {
            let grad = V::read(dy, at).mul(V::read(gain, at));
            sums = [sums[0].add(grad), grad.mul_add(V::read(row, at), sums[1])];
        }
        let mean = if is_centred { sums[0].sum() / row.len() as f32 } else { 0.0 };
        let along = sums[1].sum() / row.len() as f32;
        for ((dx, value), (dy, gain)) in dx.iter_mut().zip(row).zip(dy.iter().zip(gain)) {
            *dx += scale * (dy * gain - mean - value * along);
        }
    }
}

kernel! {
    pub fn activation_backward<V>(activation: Activation, x: &[f32], dy: &[f32], dx: &mut [f32]) {
        for at in (0..dx.len()).step_by(LANES) {
            activation.derivative(V::read(x, at)).mul_add(V::read(dy, at), V::read(dx, at)).write(dx, at);
        }
    }
}
