//! The matrix product for any shapes, blocked for the caches.

use std::ops::Range;

use rayon::prelude::*;

use super::Packed;
use super::packing::{View, across, along};
use crate::LANES;
use crate::autodiff::{Arithmetic, Tensor};
use crate::lanes::{Lanes, Line, lines_mut, prefetch};

/// The rows whose sums are held in registers.
const TILE: usize = 6;
/// The most rows, and below the most cells, of the left factor that stay in the L2 cache.
const BLOCK_ROWS: usize = 240;
const BLOCK_CELLS: usize = 256;

/// What the product is added to.
#[derive(Clone, Copy)]
pub enum Addend<'a> {
    Zero,
    /// One row that is added to every row, as a bias is.
    Row(&'a [f32]),
    Output,
}

impl From<bool> for Addend<'_> {
    fn from(adds: bool) -> Self {
        if adds { Self::Output } else { Self::Zero }
    }
}

pub fn multiply(a: View, b: &Packed, c: &mut [f32], addend: Addend) {
    let [rows, depth] = a.shape();
    let columns = b.shape[1];
    let threads = rayon::current_num_threads().min(rows * depth * columns / 2_000_000).max(1);
    let block = rows.div_ceil(rows.div_ceil(BLOCK_ROWS).max(1).next_multiple_of(threads)).max(1).next_multiple_of(TILE);
    c[..rows * columns]
        .par_chunks_mut(block * columns)
        .enumerate()
        .for_each(|(at, c)| rows_of(a, at * block, b, c, addend));
}

/// Computes `a b` plus the addend into `c`, on the calling thread alone.
pub fn multiply_serial(a: View, b: &Packed, c: &mut [f32], addend: Addend) {
    let blocks = c[..a.shape()[0] * b.shape[1]].chunks_mut(BLOCK_ROWS * b.shape[1]);
    blocks.enumerate().for_each(|(at, c)| rows_of(a, at * BLOCK_ROWS, b, c, addend));
}

/// Computes all of `c`, from `a`'s rows from `first` on.
fn rows_of(a: View, first: usize, b: &Packed, c: &mut [f32], addend: Addend) {
    assert!(a.shape()[1] == b.shape[0] && b.shape[0] > 0);
    #[cfg(target_arch = "x86_64")]
    if b.arithmetic == Arithmetic::Bf16 && has_bf16() {
        #[target_feature(enable = "avx2,fma,avx512f,avx512bw,avx512vl,avx512bf16")]
        fn native(a: View, first: usize, b: &Packed, c: &mut [f32], addend: Addend) {
            block::<crate::lanes::Avx512, NativePairs>(a, first, b, c, addend);
        }
        // SAFETY: `has_bf16` checked for the instructions.
        return unsafe { native(a, first, b, c, addend) };
    }
    kernel! {
        fn anywhere<V>(a: View, first: usize, b: &Packed, c: &mut [f32], addend: Addend) {
            match b.arithmetic {
                Arithmetic::F32 => block::<V, Floats>(a, first, b, c, addend),
                Arithmetic::Bf16 => block::<V, Pairs>(a, first, b, c, addend),
            }
        }
    }
    anywhere(a, first, b, c, addend);
}

/// Whether bf16 products are faster here. AMD's instruction does twice the work of an f32 one, and Intel's no more.
/// Only AMD has SSE4a.
pub fn has_fast_bf16() -> bool {
    #[cfg(target_arch = "x86_64")]
    if has_bf16() && is_x86_feature_detected!("sse4a") {
        return true;
    }
    false
}

#[cfg(target_arch = "x86_64")]
fn has_bf16() -> bool {
    matches!(crate::Isa::current(), crate::Isa::Amx | crate::Isa::Avx512Vnni) && is_x86_feature_detected!("avx512bf16")
}

/// How cells are multiplied.
trait Cells<V> {
    fn mul_add(a: V, b: V, sum: V) -> V;
}

struct Floats;

impl<V: Lanes> Cells<V> for Floats {
    #[inline(always)]
    fn mul_add(a: V, b: V, sum: V) -> V {
        a.mul_add(b, sum)
    }
}

/// Emulates bf16 products where there is no instruction for them, more slowly than f32.
struct Pairs;

impl<V: Lanes> Cells<V> for Pairs {
    #[inline(always)]
    fn mul_add(a: V, b: V, sum: V) -> V {
        a.low_half().mul_add(b.low_half(), a.high_half().mul_add(b.high_half(), sum))
    }
}

#[cfg(target_arch = "x86_64")]
struct NativePairs;

#[cfg(target_arch = "x86_64")]
impl Cells<crate::lanes::Avx512> for NativePairs {
    #[inline(always)]
    fn mul_add(a: crate::lanes::Avx512, b: crate::lanes::Avx512, sum: crate::lanes::Avx512) -> crate::lanes::Avx512 {
        use std::arch::x86_64::{__m512, __m512bh, _mm512_dpbf16_ps};
        use std::mem::transmute;
        // SAFETY: only `native` uses this type, and any bits are a vector of bf16.
        crate::lanes::Avx512(unsafe {
            _mm512_dpbf16_ps(sum.0, transmute::<__m512, __m512bh>(a.0), transmute::<__m512, __m512bh>(b.0))
        })
    }
}

/// A block of the left factor. The cell of a row is at `row / TILE × tile + row % TILE × row + cell × cell`.
#[derive(Clone, Copy)]
struct Left<'a> {
    values: &'a [f32],
    tile: usize,
    row: usize,
    cell: usize,
}

/// Where a tile's sums go.
struct Target<'a> {
    values: &'a mut [f32],
    width: usize,
    addend: Addend<'a>,
}

#[inline(always)]
fn block<V: Lanes, C: Cells<V>>(a: View, first: usize, b: &Packed, c: &mut [f32], addend: Addend) {
    let width = b.shape[1];
    let depth = b.arithmetic.cells(b.shape[0]);
    let rows = first..first + c.len() / width;
    let mut target = Target { values: c, width, addend };
    let mut buffer = Tensor::uninitialized([rows.len().next_multiple_of(TILE), depth.min(BLOCK_CELLS)]);
    let span = depth.div_ceil(depth.div_ceil(BLOCK_CELLS));
    for start in (0..depth).step_by(span) {
        let cells = start..depth.min(start + span);
        let left = if a.is_transposed {
            across::<TILE>(a, b.arithmetic, cells.clone(), rows.clone(), &mut buffer);
            Left { values: &buffer, tile: TILE * cells.len(), row: 1, cell: TILE }
        } else if b.arithmetic == Arithmetic::Bf16 {
            along(a, b.arithmetic, cells.clone(), rows.clone(), &mut buffer);
            Left { values: &buffer, tile: TILE * cells.len(), row: cells.len(), cell: 1 }
        } else {
            Left { values: &a.values[first * a.step + start..], tile: TILE * a.step, row: a.step, cell: 1 }
        };
        let mut strip = 0;
        while strip < b.strips.height() {
            strip += match b.strips.height() - strip {
                4.. if V::HAS_MANY_REGISTERS => strips::<V, C, 4>(left, b, strip, cells.clone(), &mut target),
                2.. if V::HAS_MANY_REGISTERS => strips::<V, C, 2>(left, b, strip, cells.clone(), &mut target),
                _ => strips::<V, C, 1>(left, b, strip, cells.clone(), &mut target),
            };
        }
        target.addend = Addend::Output;
    }
}

/// Multiplies every row by `N` strips, and returns `N`.
#[inline(always)]
fn strips<V: Lanes, C: Cells<V>, const N: usize>(
    left: Left,
    b: &Packed,
    first: usize,
    cells: Range<usize>,
    target: &mut Target,
) -> usize {
    let lines = |strip: usize| &b.strips.row(strip.min(b.strips.height() - 1)).as_chunks().0[cells.clone()];
    let right: [&[Line]; N] = std::array::from_fn(|strip| lines(first + strip));
    let rows = target.values.len() / target.width;
    let mut row = 0;
    while row < rows {
        let left = Left { values: &left.values[row / TILE * left.tile + row % TILE * left.row..], ..left };
        // The first few tiles each fetch one of the next strips, which would otherwise come late from memory.
        let upcoming = lines(first + N + (row / TILE).min(N - 1));
        let corner = [row, first * LANES];
        row += match rows - row {
            TILE.. => tile::<V, C, TILE, N>(left, right, upcoming, target, corner),
            4.. => tile::<V, C, 4, N>(left, right, upcoming, target, corner),
            2.. => tile::<V, C, 2, N>(left, right, upcoming, target, corner),
            _ => tile::<V, C, 1, N>(left, right, upcoming, target, corner),
        };
    }
    N
}

/// Multiplies `M` rows by `N` strips in registers, and returns `M`.
#[inline(always)]
fn tile<V: Lanes, C: Cells<V>, const M: usize, const N: usize>(
    left: Left,
    right: [&[Line]; N],
    upcoming: &[Line],
    target: &mut Target,
    [first_row, first_column]: [usize; 2],
) -> usize {
    let mut sums = [[V::splat(0.0); N]; M];
    let depth = right[0].len();
    assert!((M - 1) * left.row + (depth - 1) * left.cell < left.values.len());
    for row in 0..M {
        for strip in 0..N {
            prefetch(
                target.values.as_ptr().wrapping_add((first_row + row) * target.width + first_column + strip * LANES),
            );
        }
    }
    for cell in 0..depth {
        prefetch(upcoming.as_ptr().wrapping_add(cell));
        let mut lines = [V::splat(0.0); N];
        for (line, strip) in lines.iter_mut().zip(right) {
            // SAFETY: `strips` cut them all to the same length.
            *line = V::load(unsafe { strip.get_unchecked(cell) });
        }
        for (row, sums) in sums.iter_mut().enumerate() {
            // SAFETY: the last row's last cell was checked above.
            let factor = V::splat(unsafe { *left.values.get_unchecked(row * left.row + cell * left.cell) });
            for (sum, line) in sums.iter_mut().zip(lines) {
                *sum = C::mul_add(factor, line, *sum);
            }
        }
    }
    if first_column + N * LANES <= target.width {
        for (row, sums) in (first_row..).zip(sums) {
            let lines = lines_mut(&mut target.values[row * target.width + first_column..][..N * LANES]);
            let before: [Line; N] = match target.addend {
                Addend::Zero => [[0.0; LANES]; N],
                Addend::Row(bias) => *bias[first_column..].as_chunks().0.first_chunk().expect("a bias for each column"),
                Addend::Output => *lines.first_chunk().expect("as cut"),
            };
            for ((line, sum), before) in lines.iter_mut().zip(sums).zip(&before) {
                *line = sum.add(V::load(before)).line();
            }
        }
        return M;
    }
    // By way of memory, so that the ragged edge does not keep the sums out of registers.
    let mut done = [[[0.0; LANES]; N]; M];
    for (lines, sums) in done.iter_mut().zip(sums) {
        for (line, sum) in lines.iter_mut().zip(sums) {
            *line = sum.line();
        }
    }
    for (row, lines) in (first_row..).zip(&done) {
        let values = &mut target.values[row * target.width..][..target.width];
        for (at, line) in (first_column..).step_by(LANES).zip(lines) {
            match target.addend {
                Addend::Zero => V::load(line),
                Addend::Row(bias) => V::load(line).add(V::read(bias, at)),
                Addend::Output => V::load(line).add(V::read(values, at)),
            }
            .write(values, at);
        }
    }
    M
}
