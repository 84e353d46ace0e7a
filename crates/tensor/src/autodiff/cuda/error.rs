//! What can keep a GPU from being used.

/// Why the GPU cannot be used. Each message gives the cause and the remedy.
#[derive(Debug, thiserror::Error)]
pub enum CudaError {
    /// The driver's library is not installed.
    #[error("NVIDIA's driver (libcuda) was not found; install it, or use --device cpu")]
    NoDriver,
    /// The named CUDA library is not on the search path.
    #[error(
        "{0} was not found; install CUDA 12 or 13 and add its libraries' folder to LD_LIBRARY_PATH, or use --device cpu"
    )]
    NoLibrary(&'static str),
    /// The GPU's compute capability, major and minor, is too low.
    #[error("the GPU has compute capability {0}.{1}, and bf16 needs 8.0; use --device cpu")]
    TooOld(i32, i32),
    /// The GPU cannot allocate memory in stream order.
    #[error("the GPU has no memory pools, as some virtual ones do not; use --device cpu")]
    NoMemoryPools,
    /// The kernels did not compile, for the reason in this log.
    #[error("NVRTC cannot compile for this GPU: {0}; update CUDA, or use --device cpu")]
    Compilation(String),
    /// A call to the driver or a library returned this error.
    #[error("the GPU cannot be used: {0}; check its driver with nvidia-smi, or use --device cpu")]
    Call(String),
}
