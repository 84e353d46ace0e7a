//! One step of each recurrent cell, and its derivatives.

use crate::LANES;
use crate::autodiff::Cell;
use crate::lanes::Lanes;

/// Loads the units from `at` on, from each of `N` equal blocks.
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

/// The sigmoid's derivative, from its output.
#[inline(always)]
fn sigmoid_derivative<V: Lanes>(y: V) -> V {
    y.sub(y.mul(y))
}

#[inline(always)]
fn tanh_derivative<V: Lanes>(y: V) -> V {
    V::splat(1.0).sub(y.mul(y))
}

kernel! {
    /// Advances `state` by one step. `from_input` and `from_state` are the two terms of each gate's pre-activation.
    pub fn step<V>(cell: Cell, from_input: &[f32], from_state: &[f32], state: &mut [f32], saved: &mut [f32]) {
        for at in (0..from_input.len() / cell.gates()).step_by(LANES) {
            match cell {
                Cell::Elman => V::read(from_input, at).add(V::read(from_state, at)).tanh().write(state, at),
                Cell::Gru => {
                    let x = read::<V, 3>(from_input, at);
                    let h = read::<V, 3>(from_state, at);
                    let reset = x[0].add(h[0]).sigmoid();
                    let update = x[1].add(h[1]).sigmoid();
                    let candidate = reset.mul_add(h[2], x[2]).tanh();
                    update.mul_add(V::read(state, at).sub(candidate), candidate).write(state, at);
                    write([reset, update, candidate, h[2]], saved, at);
                }
                Cell::Lstm => {
                    let x = read::<V, 4>(from_input, at);
                    let h = read::<V, 4>(from_state, at);
                    let input = x[0].add(h[0]).sigmoid();
                    let forget = x[1].add(h[1]).sigmoid();
                    let candidate = x[2].add(h[2]).tanh();
                    let output = x[3].add(h[3]).sigmoid();
                    let memory = forget.mul_add(read::<V, 2>(state, at)[1], input.mul(candidate));
                    write([output.mul(memory.tanh()), memory], state, at);
                    write([input, forget, candidate, output], saved, at);
                }
            }
        }
    }
}

kernel! {
    /// Takes one step backwards. `seen` are the states before and after, and what the step saved. `grad` goes from the
    /// later state's gradient to the earlier's, less what passes through the matrix. `dx` and `dh` become the gradients
    /// of the two terms.
    pub fn step_back<V>(cell: Cell, seen: [&[f32]; 3], grad: &mut [f32], dx: &mut [f32], dh: &mut [f32]) {
        let [before, after, saved] = seen;
        let zero = V::splat(0.0);
        for at in (0..dx.len() / cell.gates()).step_by(LANES) {
            match cell {
                Cell::Elman => {
                    let error = V::read(grad, at).mul(tanh_derivative(V::read(after, at)));
                    error.write(dx, at);
                    error.write(dh, at);
                    zero.write(grad, at);
                }
                Cell::Gru => {
                    let [reset, update, candidate, product] = read::<V, 4>(saved, at);
                    let d = V::read(grad, at);
                    let d_candidate = d.sub(d.mul(update)).mul(tanh_derivative(candidate));
                    let d_update = d.mul(V::read(before, at).sub(candidate)).mul(sigmoid_derivative(update));
                    let d_reset = d_candidate.mul(product).mul(sigmoid_derivative(reset));
                    write([d_reset, d_update, d_candidate], dx, at);
                    write([d_reset, d_update, d_candidate.mul(reset)], dh, at);
                    d.mul(update).write(grad, at);
                }
                Cell::Lstm => {
                    let [input, forget, candidate, output] = read::<V, 4>(saved, at);
                    let [d, later] = read::<V, 2>(grad, at);
                    let squashed = read::<V, 2>(after, at)[1].tanh();
                    let d_memory = d.mul(output).mul_add(tanh_derivative(squashed), later);
                    let errors = [
                        d_memory.mul(candidate).mul(sigmoid_derivative(input)),
                        d_memory.mul(read::<V, 2>(before, at)[1]).mul(sigmoid_derivative(forget)),
                        d_memory.mul(input).mul(tanh_derivative(candidate)),
                        d.mul(squashed).mul(sigmoid_derivative(output)),
                    ];
                    write(errors, dx, at);
                    write(errors, dh, at);
                    write([zero, d_memory.mul(forget)], grad, at);
                }
            }
        }
    }
}
