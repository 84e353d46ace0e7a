//! The CPU standing in for a GPU: the kernels' own source, compiled as C++. A block has one thread, so this checks
//! their arithmetic and their arguments, and not their barriers.

use std::process::Command;

use super::{Address, Argument, Cuda, Driver, GpuMemory, Grid, KERNELS, Matrix};
use crate::autodiff::Arithmetic;

struct Shim(libloading::Library);

pub fn open() -> &'static Cuda {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("kernels.cpp");
    let library = folder.path().join("kernels.so");
    std::fs::write(&source, [include_str!("kernels/shim.h"), KERNELS].concat()).unwrap();
    let flags = ["-std=c++17", "-O1", "-Wall", "-Werror", "-shared", "-fPIC", "-o"];
    assert!(Command::new("c++").args(flags).args([&library, &source]).status().unwrap().success());
    // SAFETY: it has no initialisers.
    Box::leak(Box::new(Cuda(Box::new(Shim(unsafe { libloading::Library::new(library) }.unwrap())))))
}

/// The guard bytes after each buffer, which show a write past its end.
const FENCE: usize = 64;
/// The bytes before each buffer, which hold its size.
const HEADER: usize = 16;

fn bytes<'a>(address: Address, len: usize) -> &'a mut [u8] {
    // SAFETY: every address is within one of `allocate`'s.
    unsafe { std::slice::from_raw_parts_mut(address.0 as *mut u8, len) }
}

impl GpuMemory for Shim {
    /// Fills the buffer with NaN, so that a value that was never written shows.
    fn allocate(&self, bytes: usize) -> Address {
        let words = vec![u64::MAX; (HEADER + bytes + FENCE).div_ceil(8)].leak();
        words[0] = bytes as u64;
        Address(words[HEADER / 8..].as_mut_ptr() as u64)
    }

    fn free(&self, address: Address) {
        let len: u64 = bytemuck::pod_read_unaligned(bytes(Address(address.0 - HEADER as u64), 8));
        assert_eq!(bytes(Address(address.0 + len), FENCE), [0xff; FENCE]);
        bytes(address, len as usize).fill(0xff);
    }

    fn clear(&self, address: Address, len: usize) {
        bytes(address, len).fill(0);
    }

    fn copy(&self, to: Address, from: Address, len: usize) {
        self.write(to, bytes(from, len));
    }

    fn write(&self, to: Address, from: &[u8]) {
        bytes(to, from.len()).copy_from_slice(from);
    }

    fn read(&self, to: &mut [u8], from: Address) {
        to.copy_from_slice(bytes(from, to.len()));
    }
}

impl Driver for Shim {
    fn launch(&self, kernel: &str, grid: Grid, arguments: &[Argument]) {
        // SAFETY: `shim.h` gives every kernel this type, and runs it only if the arguments are of its parameters' kinds.
        let fits = unsafe {
            let run = self
                .0
                .get::<unsafe extern "C" fn(usize, *const Argument, usize) -> bool>(format!("run_{kernel}").as_bytes());
            run.unwrap()(grid.blocks, arguments.as_ptr(), arguments.len())
        };
        assert!(fits && grid.threads.is_multiple_of(32), "{kernel}");
    }

    fn gemm(&self, [m, n, k]: [usize; 3], a: Matrix, b: Matrix, c: Matrix, adds: bool, _: Arithmetic) {
        let cell = |matrix: Matrix, row: usize, column: usize| {
            let place = if matrix.is_transposed { row * matrix.step + column } else { column * matrix.step + row };
            bytemuck::from_bytes_mut::<f32>(bytes(Address(matrix.address.0 + 4 * place as u64), 4))
        };
        for (row, column) in (0..m * n).map(|at| (at % m, at / m)) {
            let sum: f32 = (0..k).map(|at| *cell(a, row, at) * *cell(b, at, column)).sum();
            *cell(c, row, column) = sum + if adds { *cell(c, row, column) } else { 0.0 };
        }
    }
}
