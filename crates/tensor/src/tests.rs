//! Every kernel against plain arithmetic, on every instruction set that this processor has.

use std::cell::Cell;

use fastrand::Rng;

use crate::*;

thread_local! {
    pub static FORCED: Cell<Option<Isa>> = const { Cell::new(None) };
}

pub fn on_each_isa(mut test: impl FnMut(&mut Rng)) {
    for isa in Isa::available() {
        FORCED.set(Some(isa));
        test(&mut Rng::with_seed(1));
    }
}

pub fn random(rng: &mut Rng, len: usize) -> Vec<f32> {
    (0..len).map(|_| rng.f32() * 2.0 - 1.0).collect()
}

fn matrix(values: &[f32], width: usize) -> Matrix {
    let mut matrix = Matrix::default();
    matrix.reshape_zeroed(values.len() / width, width);
    values.chunks(width).enumerate().for_each(|(row, values)| matrix.row_mut(row)[..width].copy_from_slice(values));
    matrix
}

fn plain_dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[track_caller]
pub fn assert_close(found: f32, expected: f32, tolerance: f32) {
    assert!((found - expected).abs() <= tolerance, "{found} is not {expected} on {:?}", Isa::current());
}

fn layer(weights: &[f32], biases: &[f32], precision: Precision) -> Linear {
    let inputs = weights.len() / biases.len();
    Linear::new(biases.len(), inputs, precision, |output, row| {
        row.copy_from_slice(&weights[output * inputs..][..inputs]);
        biases[output]
    })
}

#[test]
fn linear_layers_of_awkward_sizes() {
    on_each_isa(|rng| {
        for rows in 1..15 {
            let inputs = rng.usize(1..150);
            let outputs = rng.usize(1..150);
            let x = random(rng, rows * inputs);
            let weights = random(rng, outputs * inputs);
            let biases = random(rng, outputs);
            for (precision, tolerance) in [(Precision::F32, 1e-4), (Precision::Int8, 0.15)] {
                let layer = layer(&weights, &biases, precision);
                let mut y = Matrix::default();
                layer.apply(&matrix(&x, inputs), &mut y, Epilogue::StoreRelu, &mut Scratch::default());
                layer.apply(&matrix(&x, inputs), &mut y, Epilogue::Add, &mut Scratch::default());
                for (row, x) in x.chunks(inputs).enumerate() {
                    for (output, weights) in weights.chunks(inputs).enumerate() {
                        let value = plain_dot(x, weights) + biases[output];
                        assert_close(y.row(row)[output], value.max(0.0) + value, 2.0 * tolerance);
                    }
                    assert!(y.row(row)[outputs..].iter().all(|&padding| padding == 0.0));
                }
            }
        }
    });
}

#[test]
fn a_sparse_row_gives_the_same_bits_alone_and_among_dense_ones() {
    on_each_isa(|rng| {
        let layer = layer(&random(rng, 150 * 300), &random(rng, 150), Precision::Int8);
        for rows in [1, 5, 14] {
            let mut x = Vec::from_iter(random(rng, rows * 300).into_iter().map(|value| (value - 0.92).max(0.0)));
            let mut alone = Matrix::default();
            let mut among = Matrix::default();
            let mut scratch = Scratch::default();
            layer.apply(&matrix(&x, 300), &mut alone, Epilogue::Store, &mut scratch);
            assert_eq!(scratch.is_sparse, tiling::Tiling::new(rows).gains_from_zeros());
            x.extend(random(rng, 300));
            layer.apply(&matrix(&x, 300), &mut among, Epilogue::Store, &mut scratch);
            assert!(!scratch.is_sparse && (0..rows).all(|row| alone.row(row) == among.row(row)));
        }
    });
}

#[test]
fn a_row_gives_the_same_bits_alone_and_in_a_batch_of_any_height() {
    on_each_isa(|rng| {
        let layer = layer(&random(rng, 130 * 200), &random(rng, 130), Precision::Int8);
        let (mut alone, mut among, mut scratch) = (Matrix::default(), Matrix::default(), Scratch::default());
        for rows in [70, 7, 16, 17, 32, 33, 48] {
            let x = random(rng, rows * 200);
            layer.apply(&matrix(&x, 200), &mut among, Epilogue::Store, &mut scratch);
            for (row, x) in x.chunks(200).enumerate() {
                layer.apply(&matrix(x, 200), &mut alone, Epilogue::Store, &mut scratch);
                assert_eq!(alone.row(0), among.row(row), "row {row} of {rows} on {:?}", Isa::current());
            }
        }
    });
}

#[test]
fn int8_does_not_saturate_at_the_extremes() {
    on_each_isa(|_| {
        let x: Vec<f32> = (0..256).map(|i| if i < 128 { -1.0 } else { 1.0 }).collect();
        let mut y = Matrix::default();
        layer(&x, &[0.0], Precision::Int8).apply(&matrix(&x, 256), &mut y, Epilogue::Store, &mut Scratch::default());
        assert_close(y.row(0)[0], 256.0, 4.0);
    });
}

#[test]
fn top_k_and_normaliser_of_a_wide_layer() {
    on_each_isa(|rng| {
        let x = random(rng, 20);
        let weights = random(rng, 1001 * 20);
        let biases = random(rng, 1001);
        let mut top_k = TopK::new(5);
        let mut slab = Matrix::default();
        let visit = |_, first, logits: &[f32]| top_k.update(first, logits);
        layer(&weights, &biases, Precision::F32).apply_in_slabs(
            &matrix(&x, 20),
            &mut slab,
            &mut Scratch::default(),
            visit,
        );
        let mut logits: Vec<_> =
            weights.chunks(20).zip(biases).map(|(w, b)| plain_dot(&x, w) + b).zip(0u32..).collect();
        logits.sort_by(|a, b| b.0.total_cmp(&a.0));
        assert!(top_k.best().iter().map(|entry| entry.1).eq(logits[..5].iter().map(|logit| logit.1)));
        assert_close(top_k.total(), logits.iter().map(|logit| (logit.0 - logits[0].0).exp()).sum(), 1e-3);
    });
}

#[test]
fn a_product_that_is_spread_over_threads_has_the_same_bits() {
    let rng = &mut Rng::with_seed(2);
    let layer = layer(&random(rng, 2000 * 70), &random(rng, 2000), Precision::Int8);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    for rows in [1, 4, 15] {
        let x = matrix(&random(rng, rows * 70), 70);
        let product = || {
            let (mut y, mut top_k) = (Matrix::default(), vec![TopK::new(3); rows]);
            layer
                .apply_in_slabs(&x, &mut y, &mut Scratch::default(), |row, first, part| top_k[row].update(first, part));
            layer.apply(&x, &mut y, Epilogue::Store, &mut Scratch::default());
            Vec::from_iter((0..rows).map(|row| (y.row(row).to_vec(), top_k[row].total(), top_k[row].best().to_vec())))
        };
        assert_eq!(pool.install(|| crate::spread(product)), product());
    }
}

#[test]
fn product_with_a_transposed_matrix() {
    on_each_isa(|rng| {
        for n in [16, 32, 48, 112] {
            let m = rng.usize(1..14);
            let k = rng.usize(1..9);
            let a = random(rng, k * m);
            let b = random(rng, k * n);
            let mut c = vec![0.0; m * n];
            matmul(Strided::rows(&a, m).transposed(), Strided::rows(&b, n), &mut c, n, [m, k, n]);
            for (cell, &found) in c.iter().enumerate() {
                assert_close(found, (0..k).map(|d| a[d * m + cell / n] * b[d * n + cell % n]).sum(), 1e-5);
            }
        }
    });
}

#[test]
fn activations_at_tabulated_points() {
    let table = [
        (Activation::Relu, [0.0, 0.0, 1.0, 100.0]),
        (Activation::Swish, [-0.238_405_8, 0.0, 0.731_058_6, 100.0]),
        (Activation::Gelu, [-0.045_500_26, 0.0, 0.841_344_7, 100.0]),
        (Activation::GeluTanh, [-0.045_402_3, 0.0, 0.841_192, 100.0]),
    ];
    on_each_isa(|_| {
        for (activation, expected) in table {
            let mut x = matrix(&[-2.0, 0.0, 1.0, 100.0], 4);
            activation.apply(&mut x);
            x.row(0).iter().zip(expected).for_each(|(&found, expected)| assert_close(found, expected, 1e-5));
        }
    });
}

#[test]
fn norms_of_a_worked_example() {
    on_each_isa(|_| {
        let x = matrix(&[1.0, 7.0], 2);
        let mut y = Matrix::default();
        LayerNorm::new(vec![1.0, 2.0], None, 0.0).apply(&x, &mut y);
        assert_close(y.row(0)[1], 2.0 * 7.0 / 5.0, 1e-6);
        LayerNorm::new(vec![1.0, 2.0], Some(vec![0.5, 0.0]), 0.0).apply(&x, &mut y);
        assert_close(y.row(0)[0], 0.5 - 1.0, 1e-5);
    });
}

#[test]
fn both_attention_kernels_follow_the_formula() {
    attention_follows_the_formula(false, 1e-5);
    attention_follows_the_formula(true, 5e-3);
}

fn attention_follows_the_formula(is_bf16: bool, tolerance: f32) {
    on_each_isa(|rng| {
        let heads = Heads { count: 2, size: 32, is_bf16 };
        let len = 19;
        let query = random(rng, 64);
        let rows = random(rng, len * 128);
        let bias = random(rng, len * 2);
        let mut keys = PackedKv::default();
        let mut weights = Aligned::default();
        let mut scattered = vec![0.0; 64];
        let mut blocked = vec![0.0; 32];
        keys.fill(heads, &rows, 128, len);
        let mut kept = vec![0.0; len * heads.cache_width()];
        rows.chunks(128).zip(kept.chunks_mut(heads.cache_width())).for_each(|(both, kept)| heads.store(both, kept));
        attend_to_rows(
            heads,
            &query,
            &Vec::from_iter(kept.chunks(heads.cache_width())),
            &bias,
            &mut weights,
            &mut scattered,
        );
        let add_bias = |_, scores: &mut [f32]| scores.iter_mut().zip(bias.chunks(2)).for_each(|(s, b)| *s += b[1]);
        keys.attend(
            1,
            Strided::rows(&query[32..], 64),
            1,
            StridedMut { values: &mut blocked, row_step: 32 },
            &mut weights,
            add_bias,
        );
        let score = |(row, bias): (&[f32], &[f32])| (plain_dot(&query[32..], &row[32..64]) + bias[1]).exp();
        let scores: Vec<f32> = rows.chunks(128).zip(bias.chunks(2)).map(score).collect();
        for i in 0..32 {
            let values: Vec<f32> = rows.chunks(128).map(|row| row[96 + i]).collect();
            let expected = plain_dot(&scores, &values) / scores.iter().sum::<f32>();
            assert_close(scattered[32 + i], expected, tolerance);
            assert_close(blocked[i], expected, tolerance);
        }
        assert_close(dot(&rows[..100], &rows[100..200]), plain_dot(&rows[..100], &rows[100..200]), 1e-4);
    });
}
