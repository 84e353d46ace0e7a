//! One step of each recurrent cell, and its derivatives.

use crate::LANES;
use crate::autodiff::Cell;
use crate::lanes::Lanes;

/// The same units of each of `N` equal blocks.
#[inline(always)]
fn read<V: Lanes, const N: usize>(values: &[f32], at: usize) -> [V; N] {
    let mut blocks = [V::splat(0.0); N];
    let len = values.len() / N;
    for (index, block) in blocks.iter_mut().enumerate() {
        *block = V::read(&values[index * len..][..len], at);
    }
    blocks
}

#[inline(always)]
fn write<V: Lanes, const N: usize>(blocks: [V; N], values: &mut [f32], at: usize) {
    let len = values.len() / N;
    for (index, block) in blocks.into_iter().enumerate() {
        block.write(&mut values[index * len..][..len], at);
    }
}

/// The derivatives of the two functions, from their values.
#[inline(always)]
fn sigmoid_slope<V: Lanes>(y: V) -> V {
    y.sub(y.mul(y))
}

#[inline(always)]
fn tanh_slope<V: Lanes>(y: V) -> V {
    V::splat(1.0).sub(y.mul(y))
}

kernel! {
    /// `sums` are what the input and the last output give each gate.
    pub fn step<V>(cell: Cell, sums: [&[f32]; 2], state: &mut [f32], kept: &mut [f32]) {
        for at in (0..sums[0].len() / cell.gates()).step_by(LANES) {
            match cell {
                Cell::Elman => V::read(sums[0], at).add(V::read(sums[1], at)).tanh().write(state, at),
                Cell::Gru => {
                    let (x, h) = (read::<V, 3>(sums[0], at), read::<V, 3>(sums[1], at));
                    let (reset, update) = (x[0].add(h[0]).sigmoid(), x[1].add(h[1]).sigmoid());
                    let candidate = reset.mul_add(h[2], x[2]).tanh();
                    update.mul_add(V::read(state, at).sub(candidate), candidate).write(state, at);
                    write([reset, update, candidate, h[2]], kept, at);
                }
                Cell::Lstm => {
                    let (x, h) = (read::<V, 4>(sums[0], at), read::<V, 4>(sums[1], at));
                    let (input, forget) = (x[0].add(h[0]).sigmoid(), x[1].add(h[1]).sigmoid());
                    let (candidate, output) = (x[2].add(h[2]).tanh(), x[3].add(h[3]).sigmoid());
                    let memory = forget.mul_add(read::<V, 2>(state, at)[1], input.mul(candidate));
                    write([output.mul(memory.tanh()), memory], state, at);
                    write([input, forget, candidate, output], kept, at);
                }
            }
        }
    }
}

kernel! {
    /// `seen` are the states before and after, and what was kept. `slope` goes from the derivative by the later state to
    /// that by the earlier, less what passes through the matrix. `dx` and `dh` become the derivatives by the two sums.
    pub fn step_back<V>(cell: Cell, seen: [&[f32]; 3], slope: &mut [f32], dx: &mut [f32], dh: &mut [f32]) {
        let ([before, after, kept], zero) = (seen, V::splat(0.0));
        for at in (0..dx.len() / cell.gates()).step_by(LANES) {
            match cell {
                Cell::Elman => {
                    let error = V::read(slope, at).mul(tanh_slope(V::read(after, at)));
                    error.write(dx, at);
                    error.write(dh, at);
                    zero.write(slope, at);
                }
                Cell::Gru => {
                    let ([reset, update, candidate, product], d) = (read::<V, 4>(kept, at), V::read(slope, at));
                    let d_candidate = d.sub(d.mul(update)).mul(tanh_slope(candidate));
                    let d_update = d.mul(V::read(before, at).sub(candidate)).mul(sigmoid_slope(update));
                    let d_reset = d_candidate.mul(product).mul(sigmoid_slope(reset));
                    write([d_reset, d_update, d_candidate], dx, at);
                    write([d_reset, d_update, d_candidate.mul(reset)], dh, at);
                    d.mul(update).write(slope, at);
                }
                Cell::Lstm => {
                    let ([input, forget, candidate, output], [d, later]) = (read::<V, 4>(kept, at), read::<V, 2>(slope, at));
                    let squashed = read::<V, 2>(after, at)[1].tanh();
                    let d_memory = d.mul(output).mul_add(tanh_slope(squashed), later);
                    let errors = [
                        d_memory.mul(candidate).mul(sigmoid_slope(input)),
                        d_memory.mul(read::<V, 2>(before, at)[1]).mul(sigmoid_slope(forget)),
                        d_memory.mul(input).mul(tanh_slope(candidate)),
                        d.mul(squashed).mul(sigmoid_slope(output)),
                    ];
                    write(errors, dx, at);
                    write(errors, dh, at);
                    write([zero, d_memory.mul(forget)], slope, at);
                }
            }
        }
    }
}
