//! Operations on one row at a time.

use crate::lanes::{Lanes, lines, lines_mut};
use crate::matrix::PANEL;
use crate::{LANES, Matrix};

kernel! {
    /// The dot product of two vectors, over the length of the shorter.
    pub fn dot<V>(a: &[f32], b: &[f32]) -> f32 {
        let whole = a.len().min(b.len()) / PANEL * PANEL;
        let mut sums = [V::splat(0.0); PANEL / LANES];
        for (a, b) in a[..whole].chunks_exact(PANEL).zip(b.chunks_exact(PANEL)) {
            for (sum, (a, b)) in sums.iter_mut().zip(lines(a).iter().zip(lines(b))) {
                *sum = V::load(a).mul_add(V::load(b), *sum);
            }
        }
        let rest: f32 = a[whole..].iter().zip(&b[whole..]).map(|(a, b)| a * b).sum();
        sums[0].add(sums[1]).add(sums[2].add(sums[3])).sum() + rest
    }
}

kernel! {
    /// The softmax of the first `len` values, in place. The slice reaches at least to the next multiple of `LANES`.
    pub fn softmax<V>(values: &mut [f32], len: usize) {
        softmax_inline::<V>(values, len);
    }
}

#[inline(always)]
pub(crate) fn softmax_inline<V: Lanes>(values: &mut [f32], len: usize) {
    let values = &mut values[..len.next_multiple_of(LANES)];
    values[len..].fill(f32::NEG_INFINITY);
    let mut high = V::splat(f32::NEG_INFINITY);
    for line in lines(values) {
        high = high.max(V::load(line));
    }
    let high = V::splat(high.largest());
    let mut total = V::splat(0.0);
    for line in lines_mut(values) {
        let weight = V::load(line).sub(high).exp();
        *line = weight.line();
        total = total.add(weight);
    }
    let share = V::splat(total.sum().recip());
    for line in lines_mut(values) {
        *line = V::load(line).mul(share).line();
    }
}

/// The activation function of a transformer's feed-forward block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activation {
    /// `max(x, 0)`
    Relu,
    /// `x` times its sigmoid, also called SiLU.
    Swish,
    /// `x` times the standard normal CDF at `x`.
    Gelu,
    /// GELU by its tanh approximation.
    GeluTanh,
}

impl Activation {
    /// Applies the function to every value in place.
    pub fn apply(self, x: &mut Matrix) {
        activate(self, x.tail_mut(0, 0));
    }

    #[inline(always)]
    pub(crate) fn of<V: Lanes>(self, x: V) -> V {
        let zero = V::splat(0.0);
        let one = V::splat(1.0);
        match self {
            Self::Relu => x.max(zero),
            Self::Swish => x.div(one.add(zero.sub(x).exp())),
            Self::GeluTanh => {
                let cubic = x.mul(x).mul(x).mul_add(V::splat(0.044715), x);
                x.div(one.add(cubic.mul(V::splat(-1.595_769)).exp()))
            }
            Self::Gelu => {
                // The normal tail by Abramowitz and Stegun's 26.2.17.
                let size = x.max(zero.sub(x));
                let t = one.div(size.mul_add(V::splat(0.231_641_9), one));
                let mut series = zero;
                for coefficient in [1.330_274_5, -1.821_256, 1.781_477_9, -0.356_563_78, 0.319_381_53] {
                    series = series.add(V::splat(coefficient)).mul(t);
                }
                let density = x.mul(x).mul(V::splat(-0.5)).exp().mul(V::splat(0.398_942_3));
                x.max(zero).sub(size.mul(density).mul(series))
            }
        }
    }

    /// The derivative at `x`. GELU's is that of its tanh approximation, which is within 0.001.
    #[inline(always)]
    pub(crate) fn derivative<V: Lanes>(self, x: V) -> V {
        let one = V::splat(1.0);
        // The smooth ones are `x` times the sigmoid of something, and `rise` is the slope of that.
        let (inner, rise) = match self {
            Self::Relu => return x.mul(V::splat(1e30)).max(V::splat(0.0)).min(one),
            Self::Swish => (x, one),
            Self::Gelu | Self::GeluTanh => {
                let square = x.mul(x);
                let linear = V::splat(1.595_769);
                (x.mul(square.mul_add(V::splat(0.071_354_8), linear)), square.mul_add(V::splat(0.214_064_4), linear))
            }
        };
        let gate = inner.sigmoid();
        x.mul(rise).mul_add(gate.mul(one.sub(gate)), gate)
    }
}

kernel! {
    pub(crate) fn activate<V>(activation: Activation, values: &mut [f32]) {
        for at in (0..values.len()).step_by(LANES) {
            activation.of(V::read(values, at)).write(values, at);
        }
    }
}

/// Layer normalisation; without a bias, T5's kind, which does not subtract the mean.
pub struct LayerNorm {
    gain: Vec<f32>,
    bias: Vec<f32>,
    centred: bool,
    width: usize,
    epsilon: f32,
}

impl LayerNorm {
    /// A norm for rows as wide as `gain`. `epsilon` is added to the variance.
    pub fn new(mut gain: Vec<f32>, bias: Option<Vec<f32>>, epsilon: f32) -> Self {
        let width = gain.len();
        let centred = bias.is_some();
        let mut bias = bias.unwrap_or_default();
        gain.resize(width.next_multiple_of(PANEL), 0.0);
        bias.resize(gain.len(), 0.0);
        Self { gain, bias, centred, width, epsilon }
    }

    /// Normalises each row of `x` into `y`.
    pub fn apply(&self, x: &Matrix, y: &mut Matrix) {
        y.reshape(x.rows(), self.width);
        normalize(self, x, y);
    }
}

kernel! {
    fn normalize<V>(norm: &LayerNorm, x: &Matrix, y: &mut Matrix) {
        for row in 0..x.rows() {
            let values = lines(x.row(row));
            let width = norm.width as f32;
            let mut sum = V::splat(0.0);
            let mut squares = V::splat(0.0);
            if norm.centred {
                for line in values {
                    sum = sum.add(V::load(line));
                }
            }
            let mean = sum.sum() / width;
            for line in values {
                let deviation = V::load(line).sub(V::splat(mean));
                squares = deviation.mul_add(deviation, squares);
            }
            // Each zero of the padding added the mean's square.
            let variance = (squares.sum() - (x.stride() - norm.width) as f32 * mean * mean).max(0.0) / width;
            let scale = V::splat((variance + norm.epsilon).sqrt().recip());
            let parameters = lines(&norm.gain).iter().zip(lines(&norm.bias));
            for ((out, line), (gain, bias)) in lines_mut(y.row_mut(row)).iter_mut().zip(values).zip(parameters) {
                *out = V::load(line).sub(V::splat(mean)).mul(scale).mul_add(V::load(gain), V::load(bias)).line();
            }
        }
    }
}
