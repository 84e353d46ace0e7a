//! Each operation's derivatives against finite differences, and its values against plain arithmetic.

use fastrand::Rng;

use super::backend::{Backend, Packed};
use super::cpu::{self, Addend, Cpu};
use super::*;
use crate::Activation;
use crate::tests::{assert_close, on_each_isa, random};

thread_local! {
    pub static FORCED: std::cell::Cell<Option<&'static dyn Backend>> = const { std::cell::Cell::new(None) };
}

/// On another backend, checks that `work` gives what it does on the CPU.
#[track_caller]
fn as_on_the_cpu(work: impl Fn() -> Vec<f32>) {
    if FORCED.get().is_some() || Device::current() != Device::Cpu {
        let own = FORCED.replace(Some(&Cpu));
        let expected = work();
        FORCED.set(own);
        let found = work();
        let size = (expected.iter().map(|one| one * one).sum::<f32>() / expected.len() as f32).sqrt();
        assert_eq!(found.len(), expected.len());
        found.into_iter().zip(expected).for_each(|(a, b)| assert_close(a, b, 2e-5 * (size + b.abs())));
    }
}

fn tensor(rng: &mut Rng, [rows, width]: [usize; 2]) -> Tensor {
    Tensor::new(&random(rng, rows * width), width)
}

fn weights<const N: usize>(rng: &mut Rng, shapes: [[usize; 2]; N]) -> (Weights, [Var; N]) {
    let mut weights = Weights::default();
    let vars = shapes.map(|shape| weights.add("", tensor(rng, shape)));
    (weights, vars)
}

/// The operation runs on the weights and again on copies of them, twice, since a derivative by a weight is added and
/// one by a value is first written and then added. Returns the terms of a loss.
fn run<const N: usize>(
    weights: &Weights,
    vars: [Var; N],
    operation: &impl Fn(&mut Tape, [Var; N]) -> Var,
    gradients: Option<&mut Gradients>,
) -> Vec<f32> {
    let mut tape = Tape::training(weights, Arithmetic::F32, 5);
    let mut rng = Rng::with_seed(7);
    let copies = vars.map(|var| tape.scale_rows(var, vec![1.0; weights[var].height()]));
    let results = [vars, copies, copies].map(|inputs| operation(&mut tape, inputs));
    let all = tape.concat(&results);
    let cells = tape.take(all, (0..tape[all].len()).collect(), 1);
    let loss = tape.scale_rows(cells, random(&mut rng, tape[cells].len()));
    let terms = tape[loss].to_vec();
    if let Some(gradients) = gradients {
        tape.backward(loss, gradients);
    }
    terms
}

#[track_caller]
fn compare<const N: usize>(shapes: [[usize; 2]; N], operation: impl Fn(&mut Tape, [Var; N]) -> Var) {
    let (weights, vars) = weights(&mut Rng::with_seed(3), shapes);
    as_on_the_cpu(|| run(&weights, vars, &operation, None));
    as_on_the_cpu(|| {
        let mut gradients = Gradients::new(&weights);
        run(&weights, vars, &operation, Some(&mut gradients));
        vars.iter().flat_map(|&var| gradients.of(var).to_vec()).collect()
    });
}

#[track_caller]
fn check<const N: usize>(shapes: [[usize; 2]; N], operation: impl Fn(&mut Tape, [Var; N]) -> Var) {
    compare(shapes, &operation);
    let rng = &mut Rng::with_seed(3);
    let (mut weights, vars) = weights(rng, shapes);
    let mut gradients = Gradients::new(&weights);
    run(&weights, vars, &operation, Some(&mut gradients));
    for var in vars {
        assert!(gradients.of(var).iter().any(|&grad| grad != 0.0));
        for _ in 0..20 {
            let at = rng.usize(..weights[var].len());
            let step = 2e-3;
            let old = weights[var][at];
            let [low, high] = [-step, step].map(|change| {
                weights[var][at] = old + change;
                run(&weights, vars, &operation, None).into_iter().map(f64::from).sum::<f64>()
            });
            weights[var][at] = old;
            let expected = (high - low) as f32 / (2.0 * step);
            assert_close(gradients.of(var)[at], expected, 0.01 + 0.01 * expected.abs());
        }
    }
}

fn segments(lengths: &[usize]) -> Segments {
    lengths.iter().copied().collect()
}

#[test]
fn products_have_their_derivatives() {
    check([[7, 19], [21, 19], [1, 21]], |tape, [x, w, b]| tape.affine(x, w, b));
    check([[7, 19], [21, 19]], |tape, [x, w]| tape.affine(x, w, None));
    check([[3, 19], [4, 19]], |tape, [x, table]| tape.dots(x, table, vec![[0, 1], [2, 1], [2, 3], [0, 1]]));
}

#[test]
fn selections_have_their_derivatives() {
    check([[4, 18]], |tape, [table]| tape.gather_rows(table, vec![3, 0, NO_ROW, 3]));
    check([[4, 1]], |tape, [table]| {
        tape.embedding_bag(table, [3, 0, 1, 3, 3].into_iter().zip([1.0, 2.0, -1.0, 0.5, 1.0]), &segments(&[2, 0, 3]))
    });
    check([[2, 3]], |tape, [x]| tape.take(x, vec![5, 0, 5, 1], 2));
    check([[2, 3], [3, 1]], |tape, [x, values]| tape.add_at(x, vec![5, 0, 5], values));
    check([[2, 3], [3, 1]], |tape, [a, b]| tape.flatten(&[a, b, a]));
    check([[5, 3]], |tape, [x]| tape.max_pool(x, &segments(&[1, 4])));
    check([[3, 5]], |tape, [x]| tape.columns(x, 1..4));
    check([[3, 5], [3, 2]], |tape, [a, b]| tape.concat(&[a, b, a]));
}

#[test]
fn elementwise_operations_have_their_derivatives() {
    check([[3, 5], [3, 5]], |tape, [a, b]| tape.add(a, b));
    check([[3, 5], [3, 5]], |tape, [a, b]| tape.subtract(a, b));
    check([[3, 5]], |tape, [x]| tape.scale_rows(x, vec![2.0, 0.0, -0.5]));
    for function in [Nonlinearity::Tanh, Nonlinearity::Sigmoid, Nonlinearity::Relu] {
        check([[3, 7]], |tape, [x]| tape.activate(x, function));
    }
    check([[3, 20]], |tape, [x]| tape.dropout(x, 0.3));
    check([[3, 5], [3, 5]], |tape, [a, b]| tape.multiply(a, b));
    check([[3, 5]], |tape, [x]| tape.scale(x, -2.0));
    check([[3, 5]], |tape, [x]| tape.log(x, 1.5));
    for activation in [Activation::Relu, Activation::Swish, Activation::Gelu, Activation::GeluTanh] {
        check([[3, 7]], |tape, [x]| tape.transformer_activation(x, activation));
    }
}

#[test]
fn normalization_has_its_derivatives() {
    check([[3, 19], [1, 19], [1, 19]], |tape, [x, gain, bias]| tape.layer_norm(x, gain, Some(bias), 1e-5));
    check([[3, 19], [1, 19]], |tape, [x, gain]| tape.layer_norm(x, gain, None, 1e-5));
}

#[test]
fn attention_has_its_derivatives() {
    let queries = segments(&[2, 3]);
    let keys = segments(&[4, 2]);
    let across = AttentionMask::new(&queries, &keys, 2, false);
    let within = AttentionMask::new(&queries, &queries, 2, true);
    check([[5, 6], [6, 6]], |tape, [queries, keys]| tape.attention_scores(queries, keys, &across));
    check([[5, 8]], |tape, [scores]| tape.masked_softmax(scores, 0.7, &across));
    check([[5, 6]], |tape, [scores]| tape.masked_softmax(scores, 2.0, &within));
    check([[40, 1]], |tape, [column]| tape.masked_softmax(column, 1.0, &across));
    check([[5, 8], [6, 6]], |tape, [weights, values]| tape.attend(weights, values, &across));
}

#[test]
fn paths_are_summed() {
    let arcs = vec![[0, 1], [0, 2], [0, 1], [1, 2], [3, 4]];
    let nodes = segments(&[3, 2]);
    check([[5, 1]], |tape, [scores]| tape.log_sum_paths(scores, arcs.clone(), &nodes));
    let weights = Weights::default();
    let mut tape = Tape::inference(&weights);
    let scores = tape.constant(Tensor::new(&[2.0, 3.0, 5.0, 7.0, 11.0].map(f32::ln), 1));
    let totals = tape.log_sum_paths(scores, arcs, &nodes);
    assert_close(tape[totals][0].exp(), (2.0 + 5.0) * 7.0 + 3.0, 1e-3);
    assert_close(tape[totals][1].exp(), 11.0, 1e-3);
}

#[test]
fn losses_have_their_derivatives() {
    check([[3, 9]], |tape, [x]| tape.log_sum_exp(x, &segments(&[1, 20, 6])));
    check([[27, 1]], |tape, [x]| tape.segment_cross_entropy(x, &segments(&[21, 6]), &[17, 0]));
    check([[2, 18]], |tape, [x]| tape.cross_entropy(x, &[17, 3]));
}

#[test]
fn recurrent_layers_have_their_derivatives() {
    let sequences = segments(&[3, 1, 0, 4, 2, 2, 1, 3, 1, 1, 2, 1, 3]);
    for (cell, reversed) in
        [Cell::Elman, Cell::Gru, Cell::Lstm].into_iter().flat_map(|cell| [(cell, false), (cell, true)])
    {
        let hidden = 17;
        let gates = 17 * cell.gates();
        let shapes = [[sequences.total(), gates], [gates, hidden], [sequences.count(), cell.state_width(hidden)]];
        check(shapes, |tape, [inputs, matrix, initial]| tape.rnn(cell, inputs, matrix, initial, &sequences, reversed));
    }
}

#[test]
fn cells_follow_their_equations() {
    let sigmoid = |x: f32| 1.0 / (1.0 + (-x).exp());
    on_each_isa(|rng| {
        for cell in [Cell::Elman, Cell::Gru, Cell::Lstm] {
            let (weights, vars) = weights(rng, [[3, cell.gates()], [cell.gates(), 1], [1, cell.state_width(1)]]);
            let mut tape = Tape::inference(&weights);
            let states = tape.rnn(cell, vars[0], vars[1], vars[2], &segments(&[3]), true);
            let [x, u, mut state] = vars.map(|var| weights[var].clone());
            for time in (0..3).rev() {
                let x = x.row(time);
                let h = state[0];
                let sum = |gate: usize| x[gate] + u[gate] * h;
                state[0] = match cell {
                    Cell::Elman => sum(0).tanh(),
                    Cell::Gru => {
                        (1.0 - sigmoid(sum(1))) * (x[2] + sigmoid(sum(0)) * u[2] * h).tanh() + sigmoid(sum(1)) * h
                    }
                    Cell::Lstm => {
                        state[1] = sigmoid(sum(1)) * state[1] + sigmoid(sum(0)) * sum(2).tanh();
                        sigmoid(sum(3)) * state[1].tanh()
                    }
                };
                assert_close(tape[states].row(time)[0], state[0], 1e-5);
            }
        }
    });
}

#[test]
fn the_product_agrees_with_plain_sums_in_every_layout() {
    on_each_isa(|rng| {
        for case in 0..48 {
            let [m, k, n] = [[1, 1, 1], [13, 7, 117], [5, 601, 33], [251, 18, 16], [9, 256, 64], [4, 2, 70]][case % 6];
            let turn_a = (case / 6) & 1 > 0;
            let turn_b = (case / 6) & 2 > 0;
            let is_rounded = (case / 6) & 4 > 0;
            let a = tensor(rng, if turn_a { [k, m] } else { [m, k] });
            let b = tensor(rng, if turn_b { [n, k] } else { [k, n] });
            let [left, right] =
                [(&a, turn_a), (&b, turn_b)].map(|(x, turn)| if turn { x.view().transposed() } else { x.view() });
            let before = tensor(rng, [m, n]);
            let arithmetic = if is_rounded { Arithmetic::Bf16 } else { Arithmetic::F32 };
            let mut c = before.clone();
            cpu::multiply_serial(left, &Packed::new(right, arithmetic), &mut c, Addend::Output);
            // To eight significant bits.
            let round = |x: f32| if is_rounded { f32::from_bits((x.to_bits() + 0x8000) & !0xffff) } else { x };
            for (i, j) in (0..m * n).map(|at| (at / n, at % n)) {
                let term = |d| {
                    round(a[if turn_a { d * m + i } else { i * k + d }])
                        * round(b[if turn_b { j * k + d } else { d * n + j }])
                };
                assert_close(c[i * n + j], before[i * n + j] + (0..k).map(term).sum::<f32>(), 1e-4);
            }
        }
    });
}

#[test]
fn dropout_keeps_the_mean_and_is_off_in_inference() {
    let mut weights = Weights::default();
    let ones = weights.add("", Tensor::new(&[1.0; 40_000], 200));
    let mut tape = Tape::training(&weights, Arithmetic::F32, 1);
    let dropped = tape.dropout(ones, 0.3);
    assert_close(tape[dropped].iter().filter(|&&value| value == 0.0).count() as f32 / 4e4, 0.3, 0.01);
    assert_close(tape[dropped].iter().sum::<f32>() / 4e4, 1.0, 0.02);
    assert_eq!(Tape::inference(&weights).dropout(ones, 0.3), ones);
}

#[test]
fn updates_follow_their_rules_and_leave_unread_rows_alone() {
    // The gradient is 3 and 4, and is clipped to 0.6 and 0.8. Adam's first step is the rate itself.
    for (rule, expected) in [(OptimizerKind::Sgd, [0.89, 1.0, 0.87]), (OptimizerKind::AdamW, [0.85, 1.0, 0.85])] {
        let mut weights = Weights::default();
        let table = weights.add("", Tensor::new(&[1.0; 3], 1));
        let mut optimizer = Optimizer::new(rule, &weights, 1.0, 0.5);
        let mut gradients = Gradients::new(&weights);
        for factor in [4.0, f32::NAN] {
            let mut tape = Tape::training(&weights, Arithmetic::F32, 0);
            let rows = tape.gather_rows(table, vec![0, 2]);
            let loss = tape.scale_rows(rows, vec![3.0, factor]);
            tape.backward(loss, &mut gradients);
            assert_eq!(optimizer.step(&mut weights, &mut gradients, 1.0, 0.1), factor.is_finite());
            weights[table].iter().zip(expected).for_each(|(&found, expected)| assert_close(found, expected, 1e-5));
        }
    }
}

#[test]
fn cached_rows_are_attended_to_as_any_others() {
    for (depth, len) in [(3, 4), (64, 70)] {
        let (weights, [queries, keys, values, bias]) =
            weights(&mut Rng::with_seed(1), [[2, 2 * depth], [len, 2 * depth], [len, 2 * depth], [len, 2]]);
        let mut tape = Tape::inference(&weights);
        let mut caches = <[KvCache; 2]>::default();
        let slot = |row: u32| 3 * row + 1;
        // In two lots, so that the caches grow.
        for rows in [0..1, 1..len as u32] {
            for (var, kv_cache) in [keys, values].into_iter().zip(&mut caches) {
                let part = tape.gather_rows(var, rows.clone().collect());
                tape.write_cache(part, kv_cache, &rows.clone().map(slot).collect());
            }
        }
        let fetched = tape.read_cache(&caches[0], (0..len as u32).map(slot));
        assert_eq!(*tape[fetched], *weights[keys]);

        let slot_table = SlotTable::new([(2, (0..len as u32).map(slot))].into_iter());
        let lookup = CachedAttention { caches: &caches, slot_table: &slot_table, heads: 2, factor: 0.5 };
        let mut attention_sums = Tensor::zeros([2, len]);
        let found = tape.cached_attention(&lookup, queries, Some(bias), Some(&mut attention_sums));
        let mask = AttentionMask::new(&segments(&[2]), &segments(&[len]), 2, false);
        let scores = tape.attention_scores(queries, keys, &mask);
        let scores = tape.scale(scores, 0.5);
        let bias = tape.take(bias, (0..4 * len).map(|at| at % len * 2 + at / len % 2).collect(), 2 * len);
        let scores = tape.add(scores, bias);
        let shares = tape.masked_softmax(scores, 1.0, &mask);
        let expected = tape.attend(shares, values, &mask);
        tape[found].iter().zip(&*tape[expected]).for_each(|(&a, &b)| assert_close(a, b, 1e-5));
        (0..len).for_each(|key| {
            assert_close(attention_sums.row(1)[key], tape[shares].row(1)[key] + tape[shares].row(1)[len + key], 1e-5)
        });
    }
}

#[test]
fn the_top_k_are_the_first_when_sorted() {
    for width in [2, 21, 5000] {
        let (mut weights, [logits]) = weights(&mut Rng::with_seed(1), [[2, width]]);
        weights[logits][width] = 1.0;
        weights[logits][width + 1] = 1.0;
        for (top_k, row) in Tape::inference(&weights).top_k(logits, 5).iter().zip(weights[logits].rows()) {
            let mut sorted: Vec<(f32, u32)> = row.iter().copied().zip(0..).collect();
            sorted.sort_by(|a, b| b.0.total_cmp(&a.0));
            assert_eq!(top_k.best(), &sorted[..width.min(5)]);
            assert_close(top_k.total() / row.iter().map(|logit| (logit - sorted[0].0).exp()).sum::<f32>(), 1.0, 1e-4);
        }
    }
}

/// Compares operations that are large enough for several warps in a block, and several terms for a thread.
fn large_operations_are_as_on_the_cpu() {
    let lengths = segments(&[150, 1, 49]);
    compare([[200, 33], [700, 33], [1, 700]], |tape, [x, w, b]| tape.affine(x, w, b));
    compare([[40, 600], [1, 600], [1, 600]], |tape, [x, gain, bias]| tape.layer_norm(x, gain, Some(bias), 1e-5));
    compare([[3, 9000]], |tape, [x]| tape.cross_entropy(x, &[8999, 0, 77]));
    compare([[50, 300]], |tape, [table]| {
        tape.embedding_bag(table, (0..2000).map(|at| (at % 47, 0.1)), &segments(&[1500, 500]))
    });
    compare([[200, 16], [200, 16]], |tape, [queries, keys]| {
        let mask = AttentionMask::new(&lengths, &lengths, 2, true);
        let scores = tape.attention_scores(queries, keys, &mask);
        let weights = tape.masked_softmax(scores, 1.0, &mask);
        tape.attend(weights, keys, &mask)
    });
    as_on_the_cpu(|| {
        let (mut weights, [x, w]) = weights(&mut Rng::with_seed(1), [[9, 130], [300, 130]]);
        let mut optimizer = Optimizer::new(OptimizerKind::AdamW, &weights, 1.0, 0.1);
        let mut gradients = Gradients::new(&weights);
        let mut average = weights.clone();
        for rows in [vec![0, 5], vec![5, 8], vec![1]] {
            let mut tape = Tape::training(&weights, Arithmetic::F32, 0);
            let rows = tape.gather_rows(x, rows);
            let loss = tape.affine(rows, w, None);
            tape.backward(loss, &mut gradients);
            assert!(optimizer.step(&mut weights, &mut gradients, 1.0, 0.01));
            average.lerp(&weights.clone(), 0.3);
        }
        [&average[x][..], &average[w]].concat()
    });
}

/// Runs on the GPU with `LICHEN_DEVICE=cuda`, and otherwise on the shim.
#[test]
#[ignore = "needs a C++ compiler, or a GPU"]
fn the_kernels_do_as_the_cpu_does() {
    if Device::current() == Device::Cpu {
        FORCED.set(Some(cuda::shim::open()));
    }
    products_have_their_derivatives();
    selections_have_their_derivatives();
    elementwise_operations_have_their_derivatives();
    normalization_has_its_derivatives();
    attention_has_its_derivatives();
    paths_are_summed();
    losses_have_their_derivatives();
    recurrent_layers_have_their_derivatives();
    updates_follow_their_rules_and_leave_unread_rows_alone();
    cached_rows_are_attended_to_as_any_others();
    the_top_k_are_the_first_when_sorted();
    large_operations_are_as_on_the_cpu();
}
