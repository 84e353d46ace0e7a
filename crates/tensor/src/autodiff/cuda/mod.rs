//! The tape's arithmetic on an NVIDIA GPU: cuBLAS for matrix products, and kernels that NVRTC compiles for the rest.
//!
//! All threads put their work in one queue, so a buffer may be freed as soon as its last kernel has been asked for.

#[macro_use]
mod launch;
mod backend;
mod nvidia;
mod recurrence;
#[cfg(test)]
pub(super) mod shim;

use std::sync::OnceLock;

use self::launch::{Argument, Grid};
use super::{Arithmetic, Tensor};

/// Without what they need of the device, which is in `prelude.cuh`.
const KERNELS: &str = concat!(
    include_str!("kernels/vectors.cu"),
    include_str!("kernels/rows.cu"),
    include_str!("kernels/attention.cu"),
    include_str!("kernels/cells.cu"),
);

pub struct Cuda(Box<dyn Driver>);

/// Of the device's memory. Zero is none.
#[derive(Clone, Copy)]
struct Address(u64);

/// A matrix whose stored rows are `step` apart.
#[derive(Clone, Copy)]
struct Matrix {
    address: Address,
    step: usize,
    is_transposed: bool,
}

/// What a GPU must do, so that tests can stand the CPU in for one.
trait Driver: Send + Sync {
    fn allocate(&self, bytes: usize) -> Address;
    fn free(&self, address: Address);
    fn clear(&self, address: Address, bytes: usize);
    fn copy(&self, to: Address, from: Address, bytes: usize);
    fn write(&self, to: Address, from: &[u8]);
    /// Waits for all that was asked for before.
    fn read(&self, to: &mut [u8], from: Address);
    fn launch(&self, kernel: &str, grid: Grid, arguments: &[Argument]);
    /// As BLAS has it, with matrices stored by columns: `c[m, n]` gets or gains `a[m, k] b[k, n]`.
    fn gemm(&self, m_n_k: [usize; 3], a_b_c: [Matrix; 3], adds: bool, arithmetic: Arithmetic);
}

pub struct Buffer {
    driver: &'static dyn Driver,
    address: Address,
    bytes: usize,
}

/// No operation returns an error, so a GPU's failure ends the process, as the CPU's lack of memory does.
pub fn give_up(problem: impl std::fmt::Display) -> ! {
    eprintln!("error: {problem}");
    std::process::exit(1)
}

impl Cuda {
    /// The first GPU, or what is missing.
    pub fn shared() -> Result<&'static Self, &'static str> {
        static SHARED: OnceLock<Result<Cuda, String>> = OnceLock::new();
        SHARED.get_or_init(|| nvidia::Nvidia::open().map(|gpu| Self(Box::new(gpu)))).as_ref().map_err(String::as_str)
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

    /// For a kernel that reaches every value: whether it is to add to them, or write them.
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

    /// The first `[rows, columns]` of `to` get or gain the product. Read by columns, it is that of `b` and `a`.
    fn multiply(
        &'static self,
        to: &mut Tensor,
        [rows, depth, columns]: [usize; 3],
        [a, b]: [Matrix; 2],
        adds: bool,
        arithmetic: Arithmetic,
    ) {
        let c = Matrix { address: self.writable(to), step: to.width(), is_transposed: false };
        if rows * columns > 0 {
            self.0.gemm([columns, rows, depth], [b, a, c], adds, arithmetic);
        }
    }
}

impl Buffer {
    pub fn read(&self, to: &mut [f32]) {
        assert_eq!(size_of_val(to), self.bytes);
        self.driver.read(bytemuck::cast_slice_mut(to), self.address);
    }
}

impl Clone for Buffer {
    fn clone(&self) -> Self {
        let address = self.driver.allocate(self.bytes.max(1));
        self.driver.copy(address, self.address, self.bytes);
        Self { address, ..*self }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.driver.free(self.address);
    }
}
