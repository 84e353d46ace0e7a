//! NVIDIA's driver, cuBLAS and NVRTC, which are looked for at run time.

use std::cell::Cell;
use std::collections::HashMap;
use std::ffi::{CStr, CString, c_void};
use std::fmt::Debug;
use std::ptr::null_mut;
use std::sync::Mutex;

use cudarc::cublas::sys::{cublasComputeType_t, cublasGemmAlgo_t, cublasOperation_t, cudaDataType_t};
use cudarc::driver::sys::{CUdevice_attribute, CUmemPool_attribute, CUresult};
use cudarc::driver::{DriverError, result as cu};
use cudarc::{cublas, driver, nvrtc};

use super::{Address, Argument, CudaError, Driver, GpuMemory, Grid, KERNELS, Matrix, exit_with_error};
use crate::autodiff::Arithmetic;

const PRELUDE: &str = include_str!("kernels/prelude.cuh");
const MAX_ARGUMENTS: usize = 16;

pub struct Nvidia {
    context: driver::sys::CUcontext,
    kernels: HashMap<&'static str, driver::sys::CUfunction>,
    blas: Mutex<cublas::sys::cublasHandle_t>,
}

// SAFETY: a context and its functions may be used from any thread, and cuBLAS's handle is locked.
unsafe impl Send for Nvidia {}
// SAFETY: as above.
unsafe impl Sync for Nvidia {}

fn failed(cause: impl Debug) -> CudaError {
    CudaError::Call(format!("{cause:?}"))
}

/// Compiles the kernels to machine code, which unlike PTX also loads on a driver that is a little older than NVRTC.
fn compile(architecture: &str) -> Result<Vec<u8>, CudaError> {
    let source = CString::new([PRELUDE, KERNELS].concat()).expect("text");
    let program = nvrtc::result::create_program(&source, None).map_err(failed)?;
    // SAFETY: the program is live until its last use, and the buffer has the size that NVRTC gave.
    unsafe {
        if nvrtc::result::compile_program(program, &[format!("--gpu-architecture={architecture}")]).is_err() {
            let log = nvrtc::result::get_program_log(program).map_err(failed)?;
            let log = CStr::from_ptr(log.as_ptr()).to_string_lossy();
            return Err(CudaError::Compilation(log.trim().into()));
        }
        let mut size = 0;
        nvrtc::sys::nvrtcGetCUBINSize(program, &mut size).result().map_err(failed)?;
        let mut code = vec![0u8; size];
        nvrtc::sys::nvrtcGetCUBIN(program, code.as_mut_ptr().cast()).result().map_err(failed)?;
        nvrtc::result::destroy_program(program).map_err(failed)?;
        Ok(code)
    }
}

fn kernel_names() -> impl Iterator<Item = &'static str> {
    KERNELS.split("KERNEL(").skip(1).filter_map(|rest| rest.split(',').next())
}

impl Nvidia {
    pub fn open() -> Result<Self, CudaError> {
        // SAFETY: loading runs only NVIDIA's own initialisers, and every handle is used as the call that made it says.
        unsafe {
            if !driver::sys::is_culib_present() {
                return Err(CudaError::NoDriver);
            }
            cu::init().map_err(failed)?;
            let device = cu::device::get(0).map_err(failed)?;
            for (name, is_found) in
                [("cuBLAS", cublas::sys::is_culib_present()), ("NVRTC", nvrtc::sys::is_culib_present())]
            {
                if !is_found {
                    return Err(CudaError::NoLibrary(name));
                }
            }
            let attribute = |name| cu::device::get_attribute(device, name).map_err(failed);
            let major = attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
            let minor = attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
            if major < 8 {
                return Err(CudaError::TooOld(major, minor));
            }
            if attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)? == 0 {
                return Err(CudaError::NoMemoryPools);
            }
            let code = std::thread::spawn(move || compile(&format!("sm_{major}{minor}")));
            let context = cu::primary_ctx::retain(device).map_err(failed)?;
            cu::ctx::set_current(context).map_err(failed)?;
            // Or else the pool would give its free memory back at every wait.
            let mut pool = null_mut();
            let mut kept = u64::MAX;
            driver::sys::cuDeviceGetDefaultMemPool(&mut pool, device).result().map_err(failed)?;
            let threshold = CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
            driver::sys::cuMemPoolSetAttribute(pool, threshold, (&raw mut kept).cast()).result().map_err(failed)?;
            let blas = Mutex::new(cublas::result::create_handle().map_err(failed)?);
            let module = cu::module::load_data(code.join().expect("no panic")?.as_ptr().cast()).map_err(failed)?;
            let kernel =
                |name| cu::module::get_function(module, CString::new(name).expect("text")).map(|one| (name, one));
            Ok(Self { context, blas, kernels: kernel_names().map(kernel).collect::<Result<_, _>>().map_err(failed)? })
        }
    }

    /// Makes a call with the context bound to this thread.
    fn call<T>(&self, call: impl FnOnce() -> Result<T, DriverError>) -> T {
        thread_local!(static IS_BOUND: Cell<bool> = const { Cell::new(false) });
        // SAFETY: the context is never released.
        let bound = if IS_BOUND.replace(true) { Ok(()) } else { unsafe { cu::ctx::set_current(self.context) } };
        bound.and_then(|()| call()).unwrap_or_else(|cause| match cause.0 {
            CUresult::CUDA_ERROR_OUT_OF_MEMORY => {
                exit_with_error("the GPU is out of memory; lower --batch or --threads, or use --device cpu")
            }
            _ => exit_with_error(failed(cause)),
        })
    }
}

impl GpuMemory for Nvidia {
    fn allocate(&self, bytes: usize) -> Address {
        // SAFETY: the null stream is always there, and it is the only one that is used.
        Address(self.call(|| unsafe { cu::malloc_async(null_mut(), bytes) }))
    }

    fn free(&self, address: Address) {
        // SAFETY: its `Buffer` is being dropped, and the stream frees it after the work that is under way.
        self.call(|| unsafe { cu::free_async(address.0, null_mut()) });
    }

    fn clear(&self, address: Address, bytes: usize) {
        // SAFETY: the size is the `Buffer`'s own.
        self.call(|| unsafe { cu::memset_d8_async(address.0, 0, bytes, null_mut()) });
    }

    fn copy(&self, to: Address, from: Address, bytes: usize) {
        // SAFETY: both `Buffer`s have this size.
        self.call(|| unsafe { cu::memcpy_dtod_async(to.0, from.0, bytes, null_mut()) });
    }

    fn write(&self, to: Address, from: &[u8]) {
        // SAFETY: the `Buffer` was made for it. Memory that is not pinned is copied aside before the call returns.
        self.call(|| unsafe { cu::memcpy_htod_async(to.0, from, null_mut()) });
    }

    fn read(&self, to: &mut [u8], from: Address) {
        // SAFETY: `Buffer::read` checked the size.
        self.call(|| unsafe { cu::memcpy_dtoh_sync(to, from.0) });
    }
}

impl Driver for Nvidia {
    fn launch(&self, kernel: &str, Grid { blocks, threads }: Grid, arguments: &[Argument]) {
        let mut pointers = [null_mut::<c_void>(); MAX_ARGUMENTS];
        (0..arguments.len()).for_each(|at| pointers[at] = (&raw const arguments[at].bits).cast_mut().cast());
        let [blocks, threads] = [blocks, threads].map(|count| (count as u32, 1, 1));
        // SAFETY: the shim checks each kernel's arguments against its parameters. It touches only the GPU's memory.
        self.call(|| unsafe { cu::launch_kernel(self.kernels[kernel], blocks, threads, 0, null_mut(), &mut pointers) });
    }

    fn gemm(&self, shape: [usize; 3], a: Matrix, b: Matrix, c: Matrix, adds: bool, arithmetic: Arithmetic) {
        let [m, n, k] = shape.map(|len| len as i32);
        let one = 1f32;
        let kept = f32::from(adds);
        let float = cudaDataType_t::CUDA_R_32F;
        let [turn_a, turn_b] = [a, b].map(|factor| match factor.is_transposed {
            true => cublasOperation_t::CUBLAS_OP_T,
            false => cublasOperation_t::CUBLAS_OP_N,
        });
        let rounding = match arithmetic {
            Arithmetic::F32 => cublasComputeType_t::CUBLAS_COMPUTE_32F,
            Arithmetic::Bf16 => cublasComputeType_t::CUBLAS_COMPUTE_32F_FAST_16BF,
        };
        let [a, b, c] = [a, b, c].map(|matrix| (matrix.address.0 as *mut c_void, matrix.step as i32));
        let blas = self.blas.lock().expect("no panic");
        let any = cublasGemmAlgo_t::CUBLAS_GEMM_DEFAULT;
        let one = (&raw const one).cast();
        let kept = (&raw const kept).cast();
        // SAFETY: the two factors on the CPU are read before the call returns, and all else is the GPU's memory.
        let done = self.call(|| unsafe {
            Ok(cublas::result::gemm_ex(
                *blas, turn_a, turn_b, m, n, k, one, a.0, float, a.1, b.0, float, b.1, kept, c.0, float, c.1, rounding,
                any,
            ))
        });
        done.unwrap_or_else(|cause| exit_with_error(failed(cause)));
    }
}

#[test]
#[ignore = "needs NVRTC"]
fn every_kernel_compiles() {
    for architecture in ["sm_80", "sm_90"] {
        let code = String::from_utf8_lossy(&compile(architecture).unwrap()).into_owned();
        assert!(kernel_names().count() > 20 && kernel_names().all(|name| code.contains(&format!(".text.{name}\0"))));
    }
}
