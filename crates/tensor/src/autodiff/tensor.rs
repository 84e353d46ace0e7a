//! A matrix that is copied between the CPU and a GPU when the other needs it, and whose buffer goes back to a pool.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};
use std::sync::OnceLock;

use super::gpu_memory::Buffer;
use crate::Aligned;

thread_local! {
    /// Free buffers, by the logarithm of their length. A fresh one costs a page fault for every 1,024 floats.
    static POOL: RefCell<[Vec<Aligned>; usize::BITS as usize]> = RefCell::new(std::array::from_fn(|_| Vec::new()));
}

const MAX_POOLED: usize = 32;

/// A row-major matrix of f32, on the CPU, the GPU or both. A change to one copy drops the other. With neither it is
/// *blank*: all zeros, which need not be written first.
pub struct Tensor {
    shape: [usize; 2],
    values: OnceLock<Aligned>,
    pub(super) on_gpu: OnceLock<Buffer>,
}

fn size_class(len: usize) -> usize {
    len.max(1).ilog2() as usize
}

fn pooled(len: usize) -> Aligned {
    let mut values = POOL.with_borrow_mut(|pool| pool[size_class(len)].pop()).unwrap_or_default();
    values.resize(len);
    values
}

impl Tensor {
    /// A blank tensor of `[rows, columns]`, which takes no memory until it is used.
    pub fn zeros(shape: [usize; 2]) -> Self {
        Self { shape, values: OnceLock::new(), on_gpu: OnceLock::new() }
    }

    /// A tensor that holds whatever its buffer's last user left.
    pub(super) fn uninitialized(shape: [usize; 2]) -> Self {
        Self { shape, values: pooled(shape[0] * shape[1]).into(), on_gpu: OnceLock::new() }
    }

    /// Copies `values` into rows of `width`.
    pub fn new(values: &[f32], width: usize) -> Self {
        let mut tensor = Self::uninitialized([values.len() / width, width]);
        tensor.copy_from_slice(values);
        tensor
    }

    /// The number of rows and the number of columns.
    pub fn shape(&self) -> [usize; 2] {
        self.shape
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.shape[0]
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.shape[1]
    }

    /// The number of values. Unlike the slice's `len`, this fetches nothing from a GPU.
    pub fn len(&self) -> usize {
        self.shape[0] * self.shape[1]
    }

    /// Whether the tensor has no rows or no columns.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// One row, on the CPU.
    pub fn row(&self, row: usize) -> &[f32] {
        &self[row * self.shape[1]..][..self.shape[1]]
    }

    /// One row to change, on the CPU.
    pub fn row_mut(&mut self, row: usize) -> &mut [f32] {
        let width = self.width();
        &mut self[row * width..][..width]
    }

    /// Each row in turn, on the CPU.
    pub fn rows(&self) -> std::slice::ChunksExact<'_, f32> {
        self.chunks_exact(self.shape[1])
    }

    /// Each row to change, on the CPU.
    pub fn rows_mut(&mut self) -> std::slice::ChunksExactMut<'_, f32> {
        let width = self.width();
        self.chunks_exact_mut(width)
    }

    pub(super) fn is_blank(&self) -> bool {
        self.values.get().is_none() && self.on_gpu.get().is_none()
    }

    /// The values, and whether they are to be added to. If not, the caller must write them all.
    pub(super) fn open(&mut self) -> (&mut [f32], bool) {
        let adds = !self.is_blank();
        if !adds {
            *self = Self::uninitialized(self.shape);
        }
        (self, adds)
    }

    pub(super) fn drop_cpu_copy(&mut self) {
        let Some(values) = self.values.take() else { return };
        // A thread that is ending has no pool.
        let _ = POOL.try_with(|pool| {
            let class = &mut pool.borrow_mut()[size_class(values.len())];
            class.extend((class.len() < MAX_POOLED).then_some(values));
        });
    }

    fn fetch(&self) -> Aligned {
        let mut values = pooled(self.len());
        match self.on_gpu.get() {
            Some(buffer) => buffer.read(&mut values),
            None => values.fill(0.0),
        }
        values
    }
}

impl Clone for Tensor {
    fn clone(&self) -> Self {
        match self.on_gpu.get() {
            Some(buffer) => Self { shape: self.shape, values: OnceLock::new(), on_gpu: buffer.clone().into() },
            None => Self::new(self, self.width()),
        }
    }
}

impl Drop for Tensor {
    fn drop(&mut self) {
        self.drop_cpu_copy();
    }
}

impl Deref for Tensor {
    type Target = [f32];

    #[inline]
    fn deref(&self) -> &[f32] {
        self.values.get_or_init(|| self.fetch())
    }
}

impl DerefMut for Tensor {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f32] {
        self.values.get_or_init(|| self.fetch());
        self.on_gpu.take();
        self.values.get_mut().expect("just fetched")
    }
}
