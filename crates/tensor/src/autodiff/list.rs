//! Indices that an operation works from.

use std::sync::OnceLock;

use super::gpu_memory::Buffer;

/// A list of indices that is sent to a GPU once, however many kernels read it.
pub struct IndexList<T> {
    values: Vec<T>,
    pub(super) on_gpu: OnceLock<Buffer>,
}

impl<T> FromIterator<T> for IndexList<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Self { values: values.into_iter().collect(), on_gpu: OnceLock::new() }
    }
}

impl<T> std::ops::Deref for IndexList<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.values
    }
}
