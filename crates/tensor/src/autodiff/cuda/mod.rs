//! The tape's arithmetic on an NVIDIA GPU: cuBLAS for matrix products, and kernels that NVRTC compiles for the rest.
//!
//! All threads put their work in one queue, so a buffer may be freed as soon as its last kernel has been asked for.

#[macro_use]
mod launch;
mod backend;
mod error;
mod nvidia;
mod recurrence;
#[cfg(test)]
pub(super) mod shim;

use std::sync::OnceLock;

pub use self::error::CudaError;
use self::launch::{Argument, Grid};
use super::gpu_memory::{Address, Buffer, GpuMemory};
use super::{Arithmetic, Tensor};

/// The kernels' source, without the device's macros and helpers, which are in `prelude.cuh`.
const KERNELS: &str = concat!(
    include_str!("kernels/vectors.cu"),
    include_str!("kernels/rows.cu"),
    include_str!("kernels/attention.cu"),
    include_str!("kernels/cells.cu"),
);

pub struct Cuda(Box<dyn Driver>);

/// A matrix whose stored rows are `step` apart.
#[derive(Clone, Copy)]
struct Matrix {
    address: Address,
    step: usize,
    is_transposed: bool,
}

/// What a GPU must do, so that tests can stand the CPU in for one.
trait Driver: GpuMemory {
    fn launch(&self, kernel: &str, grid: Grid, arguments: &[Argument]);
    /// Writes or adds `a[m, k] b[k, n]` to `c[m, n]`. Matrices are stored by columns, as in BLAS.
    fn gemm(&self, m_n_k: [usize; 3], a: Matrix, b: Matrix, c: Matrix, adds: bool, arithmetic: Arithmetic);
}

/// Ends the process on a GPU's failure, as the CPU's lack of memory does, since no operation returns an error.
pub fn exit_with_error(problem: impl std::fmt::Display) -> ! {
    eprintln!("error: {problem}");
    std::process::exit(1)
}

impl Cuda {
    /// The first GPU, or what is missing.
    pub fn shared() -> Result<&'static Self, &'static CudaError> {
        static SHARED: OnceLock<Result<Cuda, CudaError>> = OnceLock::new();
        SHARED.get_or_init(|| nvidia::Nvidia::open().map(|gpu| Self(Box::new(gpu)))).as_ref()
    }

    fn buffer(&'static self, bytes: usize) -> Buffer {
        Buffer { driver: &*self.0, address: self.0.allocate(bytes.max(1)), bytes }
    }

    fn send(&'static self, values: &[impl bytemuck::Pod]) -> Buffer {
        let buffer = self.buffer(size_of_val(values));
        self.0.write(buffer.address, bytemuck::cast_slice(values));
        buffer
    }

    fn readable(&'static self, tensor: &Tensor) -> Address {
        let zeros = || {
            let buffer = self.buffer(4 * tensor.len());
            self.0.clear(buffer.address, buffer.bytes);
            buffer
        };
        tensor.on_gpu.get_or_init(|| if tensor.is_blank() { zeros() } else { self.send(tensor) }).address
    }

    fn writable(&'static self, tensor: &mut Tensor) -> Address {
        let address = self.readable(tensor);
        tensor.drop_cpu_copy();
        address
    }

    /// The address of a tensor that a kernel reaches in full, and whether the kernel is to add to it or write it.
    fn open(&'static self, tensor: &mut Tensor) -> (Address, bool) {
        let adds = !tensor.is_blank();
        if !adds {
            tensor.on_gpu = self.buffer(4 * tensor.len()).into();
        }
        (self.writable(tensor), adds)
    }

    fn matrix(&'static self, tensor: &Tensor, is_transposed: bool) -> Matrix {
        Matrix { address: self.readable(tensor), step: tensor.width(), is_transposed }
    }

    /// Writes or adds `a b` to the first `[rows, columns]` of `to`. To BLAS, which reads by columns, that is `b a`.
    fn multiply(
        &'static self,
        to: &mut Tensor,
        [rows, depth, columns]: [usize; 3],
        a: Matrix,
        b: Matrix,
        adds: bool,
        arithmetic: Arithmetic,
    ) {
        let c = Matrix { address: self.writable(to), step: to.width(), is_transposed: false };
        if rows * columns > 0 {
            self.0.gemm([columns, rows, depth], b, a, c, adds, arithmetic);
        }
    }
}
