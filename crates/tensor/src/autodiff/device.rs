//! Where the tape's arithmetic is done. It is chosen once for the process, as the threads are.

use std::sync::OnceLock;

use super::backend::{Arithmetic, Backend};
use super::cpu::{self, Cpu};
use super::cuda::{Cuda, CudaError};

/// The hardware that trains networks and runs those on the tape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Device {
    /// The processor, on rayon's threads.
    Cpu,
    /// The first NVIDIA GPU.
    Cuda,
}

static CHOSEN: OnceLock<Device> = OnceLock::new();

impl Device {
    /// Selects the device for the process, and checks that it can be used. Only the first choice counts.
    pub fn choose(self) -> Result<(), &'static CudaError> {
        match CHOSEN.get_or_init(|| self) {
            Self::Cpu => Ok(()),
            Self::Cuda => Cuda::shared().map(|_| ()),
        }
    }

    /// The chosen device. Without a choice it is the CPU, unless `LICHEN_DEVICE` is `cuda`.
    pub fn current() -> Self {
        *CHOSEN.get_or_init(|| match std::env::var("LICHEN_DEVICE").as_deref() {
            Ok("cuda") => Self::Cuda,
            _ => Self::Cpu,
        })
    }
}

pub(super) fn backend() -> &'static dyn Backend {
    #[cfg(test)]
    if let Some(backend) = super::tests::FORCED.get() {
        return backend;
    }
    match Device::current() {
        Device::Cpu => &Cpu,
        Device::Cuda => Cuda::shared().unwrap_or_else(|problem| super::cuda::exit_with_error(problem)),
    }
}

impl Arithmetic {
    /// Bf16 on a GPU or a processor where that is faster, and otherwise f32.
    pub fn fastest() -> Self {
        if Device::current() == Device::Cuda || cpu::has_fast_bf16() { Self::Bf16 } else { Self::F32 }
    }
}
