//! Times training's matrix products on one thread, beside the most that the core's instructions can do.
//!
//! Prints a line for each shape and arithmetic: the two, and both speeds in GFLOP/s.

#![allow(unsafe_code, reason = "the peak is a loop of one instruction")]

use std::time::Instant;

use lichen_tensor::autodiff::{Arithmetic, Gradients, Tape, Tensor, Weights};

/// The layers that are timed, each with its `[rows, inputs, outputs]`.
const SHAPES: [(&str, [usize; 3]); 4] = [
    ("An LSTM's inputs", [700, 256, 1024]),
    ("A softmax layer", [700, 256, 10_000]),
    ("A Transformer's attention", [1000, 256, 256]),
    ("t5-small's feed-forward", [400, 512, 2048]),
];
const TRIES: usize = 31;

fn nanoseconds(work: impl FnOnce()) -> f64 {
    let began = Instant::now();
    work();
    began.elapsed().as_nanos() as f64
}

/// The core's peak GFLOP/s, on independent multiply-adds that load nothing.
#[cfg(target_arch = "x86_64")]
fn peak(arithmetic: Arithmetic) -> f64 {
    const TURNS: usize = 1_000_000;
    macro_rules! repeated {
        ($instruction:literal, $register:literal, $operations:literal) => {
            // SAFETY: Lichen's own kernels use the instruction here, and it writes only registers that a call may.
            (TURNS * 14 * $operations) as f64 / nanoseconds(|| unsafe {
                std::arch::asm!(
                    "vzeroall", "2:", ".irp sum, 0,1,2,3,4,5,6,7,8,9,10,11,12,13",
                    concat!($instruction, " ", $register, "\\sum, ", $register, "14, ", $register, "15"),
                    ".endr", "dec rcx", "jnz 2b", "vzeroupper", inout("rcx") TURNS => _, clobber_abi("sysv64"),
                )
            })
        };
    }
    match (arithmetic, lichen_tensor::Isa::current().name()) {
        (Arithmetic::Bf16, _) => repeated!("vdpbf16ps", "zmm", 64),
        (_, "amx" | "vnni" | "avx512") => repeated!("vfmadd231ps", "zmm", 32),
        (_, "avx2") => repeated!("vfmadd231ps", "ymm", 16),
        _ => f64::NAN,
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn peak(_: Arithmetic) -> f64 {
    f64::NAN
}

/// The median GFLOP/s of a layer's forward and backward products, packing included, and of the peak, which is timed in
/// turn with them.
fn medians([rows, inputs, outputs]: [usize; 3], arithmetic: Arithmetic) -> [f64; 2] {
    let mut weights = Weights::default();
    let [x, matrix] = [rows, outputs].map(|height| {
        let values: Vec<f32> = (0..height * inputs).map(|_| fastrand::f32() - 0.5).collect();
        weights.add("", Tensor::new(&values, inputs))
    });
    let mut gradients = Gradients::new(&weights);
    let mut step = || {
        let mut tape = Tape::training(&weights, arithmetic, 0);
        let y = tape.affine(x, matrix, None);
        tape.backward(y, &mut gradients);
    };
    // Making the derivative that `backward` starts from is the work of whatever follows the layer.
    let start = || std::hint::black_box(&mut Tensor::zeros([rows, outputs])).fill(1.0);
    let mut speed = || (6 * rows * inputs * outputs) as f64 / (nanoseconds(&mut step) - nanoseconds(start));
    let mut tries = [[0.0; 2]; TRIES].map(|_| [speed(), peak(arithmetic)]);
    [0, 1].map(|side| tries.select_nth_unstable_by(TRIES / 2, |a, b| a[side].total_cmp(&b[side])).1[side])
}

fn main() {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().expect("the first pool");
    for (name, shape @ [rows, inputs, outputs]) in SHAPES {
        for (arithmetic, kind) in [(Arithmetic::F32, "f32"), (Arithmetic::Bf16, "bf16")] {
            if arithmetic == Arithmetic::F32 || arithmetic == Arithmetic::fastest() {
                let [speed, peak] = medians(shape, arithmetic);
                println!("{name}, {rows} × {inputs} × {outputs}\t{kind}\t{speed:.1}\t{peak:.1}");
            }
        }
    }
}
