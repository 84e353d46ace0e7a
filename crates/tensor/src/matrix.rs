//! Storage for activations.

use std::ops::{Deref, DerefMut};

use bytemuck::{Pod, Zeroable};

/// Floats in a vector. Kernels take widths that are multiples of this.
pub const LANES: usize = 16;

/// Outputs that a matrix kernel makes at once.
pub(crate) const PANEL: usize = 64;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct CacheLine([f32; LANES]);

/// Floats that start on a cache line, so that no vector load straddles two.
#[derive(Clone, Default)]
pub struct Aligned {
    lines: Vec<CacheLine>,
    len: usize,
}

impl Aligned {
    /// A buffer of `len` zeros.
    pub fn zeros(len: usize) -> Self {
        let mut values = Self::default();
        values.resize(len);
        values
    }

    /// Changes the length, and keeps the allocation and whatever was in it.
    pub fn resize(&mut self, len: usize) {
        let lines = len.div_ceil(LANES);
        if lines > self.lines.len() {
            self.lines.reserve_exact(lines - self.lines.len());
            self.lines.resize(lines, CacheLine::zeroed());
        }
        self.len = len;
    }
}

impl Deref for Aligned {
    type Target = [f32];

    #[inline]
    fn deref(&self) -> &[f32] {
        &bytemuck::cast_slice(&self.lines)[..self.len]
    }
}

impl DerefMut for Aligned {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut bytemuck::cast_slice_mut(&mut self.lines)[..self.len]
    }
}

/// Rows padded with zeros to whole panels, so that no kernel has a ragged edge.
#[derive(Clone, Default)]
pub struct Matrix {
    values: Aligned,
    rows: usize,
    stride: usize,
}

impl Matrix {
    /// Reshapes without clearing: the caller writes every row, padding included.
    pub fn reshape(&mut self, rows: usize, width: usize) {
        self.rows = rows;
        self.stride = width.next_multiple_of(PANEL);
        self.values.resize(rows * self.stride);
    }

    /// Reshapes, and fills with zeros.
    pub fn reshape_zeroed(&mut self, rows: usize, width: usize) {
        self.reshape(rows, width);
        self.values.fill(0.0);
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The floats in a row with its padding.
    pub fn stride(&self) -> usize {
        self.stride
    }

    /// One row, with its padding.
    #[inline]
    pub fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.stride..][..self.stride]
    }

    /// One row to change, with its padding.
    #[inline]
    pub fn row_mut(&mut self, row: usize) -> &mut [f32] {
        &mut self.values[row * self.stride..][..self.stride]
    }

    /// Everything from one cell to the matrix's end, to be read with `stride`.
    #[inline]
    pub fn tail(&self, row: usize, column: usize) -> &[f32] {
        &self.values[row * self.stride + column..]
    }

    /// Everything from one cell to the matrix's end, to be written with `stride`.
    #[inline]
    pub fn tail_mut(&mut self, row: usize, column: usize) -> &mut [f32] {
        &mut self.values[row * self.stride + column..]
    }
}
