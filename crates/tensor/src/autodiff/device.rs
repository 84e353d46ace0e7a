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

static CHOSEN: OnceLock<Device> = OnceLock::new();

impl Device {
    /// Only the first choice counts. An error says what is missing.
    pub fn choose(self) -> Result<(), &'static str> {
        match CHOSEN.get_or_init(|| self) {
            Self::Cpu => Ok(()),
            Self::Cuda => Cuda::shared().map(|_| ()),
        }
    }

    /// Without a choice it is the CPU, unless `LICHEN_DEVICE` is `cuda`.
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
