//! A matrix whose buffer goes back to a pool.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

use super::cpu::View;
use crate::Aligned;

thread_local! {
    /// By the logarithm of their length. A large buffer fresh from the system costs a page fault for every 1,024 floats.
    static POOL: RefCell<[Vec<Aligned>; usize::BITS as usize]> = RefCell::new(std::array::from_fn(|_| Vec::new()));
}

const MOST_POOLED: usize = 32;

pub struct Tensor {
    values: Aligned,
    shape: [usize; 2],
}

fn size_class(len: usize) -> usize {
    len.max(1).ilog2() as usize
}

impl Tensor {
    /// Holds whatever its buffer's last user left.
    pub(super) fn stale(shape: [usize; 2]) -> Self {
        let len = shape[0] * shape[1];
        let mut values = POOL.with_borrow_mut(|pool| pool[size_class(len)].pop()).unwrap_or_default();
        values.resize(len);
        Self { values, shape }
    }

    pub fn zeros(shape: [usize; 2]) -> Self {
        let mut tensor = Self::stale(shape);
        tensor.fill(0.0);
        tensor
    }

    pub fn new(values: &[f32], width: usize) -> Self {
        let mut tensor = Self::stale([values.len() / width, width]);
        tensor.copy_from_slice(values);
        tensor
    }

    pub fn shape(&self) -> [usize; 2] {
        self.shape
    }

    pub fn height(&self) -> usize {
        self.shape[0]
    }

    pub fn width(&self) -> usize {
        self.shape[1]
    }

    pub fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.shape[1]..][..self.shape[1]]
    }

    pub fn row_mut(&mut self, row: usize) -> &mut [f32] {
        &mut self.values[row * self.shape[1]..][..self.shape[1]]
    }

    pub fn rows(&self) -> std::slice::ChunksExact<'_, f32> {
        self.values.chunks_exact(self.shape[1])
    }

    pub fn rows_mut(&mut self) -> std::slice::ChunksExactMut<'_, f32> {
        self.values.chunks_exact_mut(self.shape[1])
    }

    pub(super) fn view(&self) -> View<'_> {
        View::new(self, self.shape, self.shape[1])
    }
}

impl Clone for Tensor {
    fn clone(&self) -> Self {
        Self::new(self, self.width())
    }
}

impl Drop for Tensor {
    fn drop(&mut self) {
        let values = std::mem::take(&mut self.values);
        // A thread that is ending has no pool.
        let _ = POOL.try_with(|pool| {
            let class = &mut pool.borrow_mut()[size_class(values.len())];
            class.extend((class.len() < MOST_POOLED).then_some(values));
        });
    }
}

impl Deref for Tensor {
    type Target = [f32];

    #[inline]
    fn deref(&self) -> &[f32] {
        &self.values
    }
}

impl DerefMut for Tensor {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.values
    }
}
