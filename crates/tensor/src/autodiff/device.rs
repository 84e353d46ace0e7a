//! Where the tape's arithmetic is done. It is chosen once for the process, as the threads are.

use std::sync::OnceLock;

use super::backend::Backend;
use super::cpu::{self, Cpu};
use super::cuda::Cuda;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Device {
    Cpu,
    Cuda,
}

/// `None` is the GPU if it works.
static WISH: OnceLock<Option<Device>> = OnceLock::new();

impl Device {
    /// With `None`, the GPU is tried when a network is first used. Only the first choice counts.
    pub fn choose(wish: Option<Self>) -> Result<(), String> {
        match WISH.get_or_init(|| wish) {
            Some(Self::Cuda) => Cuda::shared().map(|_| ()).map_err(str::to_owned),
            _ => Ok(()),
        }
    }

    /// Without a choice it is the CPU, unless `LICHEN_DEVICE` is `cuda`.
    pub fn current() -> Self {
        let by_default = || match std::env::var("LICHEN_DEVICE").as_deref() {
            Ok("cuda") => Some(Self::Cuda),
            _ => Some(Self::Cpu),
        };
        WISH.get_or_init(by_default).unwrap_or_else(|| Cuda::shared().map_or(Self::Cpu, |_| Self::Cuda))
    }
}

pub(super) fn backend() -> &'static dyn Backend {
    #[cfg(test)]
    if let Some(backend) = super::tests::FORCED.get() {
        return backend;
    }
    match Device::current() {
        Device::Cpu => &Cpu,
        Device::Cuda => Cuda::shared().unwrap_or_else(|problem| super::cuda::give_up(problem)),
    }
}

/// What a matrix product rounds its factors to. Sums, weights and everything else are f32.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    F32,
    Bf16,
}

impl Arithmetic {
    pub fn fastest() -> Self {
        if Device::current() == Device::Cuda || cpu::gains_by_bf16() { Self::Bf16 } else { Self::F32 }
    }
}
