//! A kernel's threads and arguments.

use super::{Address, Cuda};
use crate::autodiff::list::IndexList;
use crate::autodiff::{Segments, Tensor};

/// `launch!(gpu, kernel, grid, arguments...)`
macro_rules! launch {
    ($gpu:expr, $kernel:ident, $grid:expr, $($argument:expr),+ $(,)?) => {{
        let grid: Grid = $grid;
        let arguments = [$(super::launch::Pass::pass($argument, $gpu)),+];
        if grid.blocks > 0 {
            $gpu.0.launch(stringify!($kernel), grid, &arguments);
        }
    }};
}

#[derive(Clone, Copy)]
pub struct Grid {
    pub blocks: usize,
    pub threads: usize,
}

impl Grid {
    /// The grid for a kernel with an `EACH` loop over `count` values.
    pub fn each(count: usize) -> Self {
        Self { blocks: count.div_ceil(256).min(1 << 16), threads: 256 }
    }

    /// A grid with a block of whole warps for each item, whose threads `SHARE` about `len` values.
    pub fn block_per_item(items: usize, len: usize) -> Self {
        Self { blocks: items, threads: (len / 4).clamp(1, 512).next_multiple_of(32) }
    }
}

/// A kernel takes only pointers, `size`s and `float`s. The driver reads as many of the low bytes as the type has.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Argument {
    pub bits: u64,
    /// The argument's type, for the tests to check: `p` for a pointer, `s` for a size or `f` for a float.
    kind: u8,
}

pub trait Pass {
    fn pass(self, gpu: &'static Cuda) -> Argument;
}

impl Pass for usize {
    fn pass(self, _: &Cuda) -> Argument {
        Argument { bits: self as u64, kind: b's' }
    }
}

impl Pass for bool {
    fn pass(self, gpu: &'static Cuda) -> Argument {
        usize::from(self).pass(gpu)
    }
}

impl Pass for f32 {
    fn pass(self, _: &Cuda) -> Argument {
        Argument { bits: self.to_bits().into(), kind: b'f' }
    }
}

impl Pass for Address {
    fn pass(self, _: &Cuda) -> Argument {
        Argument { bits: self.0, kind: b'p' }
    }
}

impl Pass for &Tensor {
    fn pass(self, gpu: &'static Cuda) -> Argument {
        gpu.readable(self).pass(gpu)
    }
}

impl Pass for &mut Tensor {
    fn pass(self, gpu: &'static Cuda) -> Argument {
        gpu.writable(self).pass(gpu)
    }
}

impl<T: bytemuck::Pod> Pass for &IndexList<T> {
    fn pass(self, gpu: &'static Cuda) -> Argument {
        self.on_gpu.get_or_init(|| gpu.send(self)).address.pass(gpu)
    }
}

impl Pass for &Segments {
    fn pass(self, gpu: &'static Cuda) -> Argument {
        self.0.pass(gpu)
    }
}

impl<T: Pass> Pass for Option<T> {
    fn pass(self, gpu: &'static Cuda) -> Argument {
        self.map_or(Address(0).pass(gpu), |pointer| pointer.pass(gpu))
    }
}
