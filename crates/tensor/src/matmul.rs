//! The f32 matrix product.

use crate::LANES;
use crate::lanes::{Lanes, Line};

/// A matrix inside a slice: cell `(row, column)` is `values[row * row_step + column * column_step]`.
#[derive(Clone, Copy)]
pub struct Strided<'a> {
    values: &'a [f32],
    row_step: usize,
    column_step: usize,
}

impl<'a> Strided<'a> {
    /// A row-major matrix whose rows start `row_step` apart.
    pub fn rows(values: &'a [f32], row_step: usize) -> Self {
        Self { values, row_step, column_step: 1 }
    }

    /// The transpose, without copying.
    pub fn transposed(self) -> Self {
        Self { values: self.values, row_step: self.column_step, column_step: self.row_step }
    }

    fn holds(&self, rows: usize, columns: usize) -> bool {
        (rows - 1) * self.row_step + (columns - 1) * self.column_step < self.values.len()
    }
}

/// `c[m, n] = a[m, k] b[k, n]`. The rows of `b` are contiguous, and `n` is a multiple of `LANES`.
pub fn matmul(a: Strided, b: Strided, c: &mut [f32], c_step: usize, [m, k, n]: [usize; 3]) {
    assert!(m > 0 && k > 0 && n > 0 && n.is_multiple_of(LANES) && b.column_step == 1);
    assert!(a.holds(m, k) && b.holds(k, n));
    strips(a, b, c, c_step, [m, k, n]);
}

kernel! {
    fn strips<V>(a: Strided, b: Strided, c: &mut [f32], c_step: usize, shape: [usize; 3]) {
        let mut column = 0;
        while column < shape[2] {
            column += LANES * match (shape[2] - column) / LANES {
                4.. if V::HAS_MANY_REGISTERS => strip::<V, 4>(a, b, c, c_step, shape, column),
                3 if V::HAS_MANY_REGISTERS => strip::<V, 3>(a, b, c, c_step, shape, column),
                2 if V::HAS_MANY_REGISTERS => strip::<V, 2>(a, b, c, c_step, shape, column),
                _ => strip::<V, 1>(a, b, c, c_step, shape, column),
            };
        }
    }
}

/// Computes `N` vectors' worth of columns for every row, and returns `N`.
#[inline(always)]
fn strip<V: Lanes, const N: usize>(
    a: Strided,
    b: Strided,
    c: &mut [f32],
    c_step: usize,
    [m, k, _]: [usize; 3],
    column: usize,
) -> usize {
    let b = Strided { values: &b.values[column..], ..b };
    let mut row = 0;
    while row < m {
        let a = Strided { values: &a.values[row * a.row_step..], ..a };
        let c = &mut c[row * c_step + column..];
        row += match m - row {
            6.. => tile::<V, 6, N>(a, b, c, c_step, k),
            4.. => tile::<V, 4, N>(a, b, c, c_step, k),
            3 => tile::<V, 3, N>(a, b, c, c_step, k),
            2 => tile::<V, 2, N>(a, b, c, c_step, k),
            _ => tile::<V, 1, N>(a, b, c, c_step, k),
        };
    }
    N
}

/// Computes `M` rows of `N` vectors in registers, and returns `M`.
#[inline(always)]
fn tile<V: Lanes, const M: usize, const N: usize>(
    a: Strided,
    b: Strided,
    c: &mut [f32],
    c_step: usize,
    k: usize,
) -> usize {
    let mut sums = [[V::splat(0.0); N]; M];
    for depth in 0..k {
        // SAFETY: `matmul` checked that `b` holds all `k` rows, and `strip` keeps the tile within its columns.
        let b_row = unsafe { &*b.values.as_ptr().add(depth * b.row_step).cast::<[Line; N]>() };
        for (row, sums) in sums.iter_mut().enumerate() {
            // SAFETY: likewise for `a`.
            let factor = V::splat(unsafe { *a.values.get_unchecked(row * a.row_step + depth * a.column_step) });
            for (sum, line) in sums.iter_mut().zip(b_row) {
                *sum = factor.mul_add(V::load(line), *sum);
            }
        }
    }
    for (row, sums) in sums.iter().enumerate() {
        for (line, sum) in crate::lanes::lines_mut(&mut c[row * c_step..][..N * LANES]).iter_mut().zip(sums) {
            *line = sum.line();
        }
    }
    M
}
