//! The choice of instruction set.

use std::sync::OnceLock;

/// An instruction set that the kernels are compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Isa {
    /// AVX-512 with VNNI, and the tiles of AMX for products of many rows.
    #[cfg(target_arch = "x86_64")]
    Amx,
    /// AVX-512 with the 8-bit dot products of VNNI.
    #[cfg(target_arch = "x86_64")]
    Avx512Vnni,
    /// AVX-512 F, BW and VL.
    #[cfg(target_arch = "x86_64")]
    Avx512,
    /// AVX2 with FMA.
    #[cfg(target_arch = "x86_64")]
    Avx2,
    /// Arm's NEON with 8-bit dot products.
    #[cfg(target_arch = "aarch64")]
    NeonDot,
    /// Arm's NEON with 8-bit matrix products. It has never been timed, so it is used only when it is asked for.
    #[cfg(target_arch = "aarch64")]
    I8mm,
    /// Whatever the compiler makes of plain loops: SSE2, or NEON without dot products.
    Portable,
}

/// Whether the processor has AMX's tiles, and the system lets this process use them.
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
fn has_amx() -> bool {
    const TILE_AND_INT8: u32 = 0b11 << 24;
    const ARCH_REQ_XCOMP_PERM: libc::c_long = 0x1023;
    const XFEATURE_XTILEDATA: libc::c_long = 18;
    std::arch::x86_64::__cpuid_count(7, 0).edx & TILE_AND_INT8 == TILE_AND_INT8
        // SAFETY: the call takes no pointer. It only asks Linux to save the tiles when it switches threads.
        && unsafe { libc::syscall(libc::SYS_arch_prctl, ARCH_REQ_XCOMP_PERM, XFEATURE_XTILEDATA) } == 0
}

#[cfg(all(target_arch = "x86_64", not(target_os = "linux")))]
fn has_amx() -> bool {
    false
}

impl Isa {
    /// The instruction sets that this processor runs, the preferred one first.
    pub(crate) fn available() -> Vec<Self> {
        let mut found = Vec::new();
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
            if is_x86_feature_detected!("avx512bw") && is_x86_feature_detected!("avx512vl") {
                if is_x86_feature_detected!("avx512vnni") {
                    found.extend(has_amx().then_some(Self::Amx));
                    found.push(Self::Avx512Vnni);
                }
                found.push(Self::Avx512);
            }
            found.push(Self::Avx2);
        }
        #[cfg(target_arch = "aarch64")]
        if std::arch::is_aarch64_feature_detected!("dotprod") {
            found.push(Self::NeonDot);
            found.extend(std::arch::is_aarch64_feature_detected!("i8mm").then_some(Self::I8mm));
        }
        found.push(Self::Portable);
        found
    }

    /// The preferred instruction set, or another available one that `LICHEN_ISA` names.
    pub fn current() -> Self {
        #[cfg(test)]
        if let Some(isa) = crate::tests::FORCED.get() {
            return isa;
        }
        static CURRENT: OnceLock<Isa> = OnceLock::new();
        *CURRENT.get_or_init(|| {
            let available = Self::available();
            let wanted = std::env::var("LICHEN_ISA").unwrap_or_default();
            available.iter().copied().find(|isa| isa.name().eq_ignore_ascii_case(&wanted)).unwrap_or(available[0])
        })
    }

    /// The name by which `LICHEN_ISA` chooses the instruction set.
    pub fn name(self) -> &'static str {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Amx => "amx",
            #[cfg(target_arch = "x86_64")]
            Self::Avx512Vnni => "vnni",
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => "avx512",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => "avx2",
            #[cfg(target_arch = "aarch64")]
            Self::NeonDot => "neon",
            #[cfg(target_arch = "aarch64")]
            Self::I8mm => "i8mm",
            Self::Portable => "portable",
        }
    }
}

/// Compiles a function once for each instruction set, with `V` as its vector type, and picks at run time.
///
/// Whatever the body calls must be `#[inline(always)]`, and closures must not touch `V`: code that is not inlined is
/// compiled without the instructions.
macro_rules! kernel {
    ($(#[$meta:meta])* $vis:vis fn $name:ident<$V:ident>($($arg:ident: $type:ty),* $(,)?) $(-> $result:ty)? $body:block) => {
        $(#[$meta])*
        $vis fn $name($($arg: $type),*) $(-> $result)? {
            #[inline(always)]
            #[allow(clippy::extra_unused_type_parameters, reason = "plain loops gain from the instructions too")]
            fn generic<$V: $crate::lanes::Lanes>($($arg: $type),*) $(-> $result)? $body

            #[cfg(target_arch = "x86_64")]
            #[target_feature(enable = "avx2,fma,avx512f,avx512bw,avx512vl")]
            fn avx512($($arg: $type),*) $(-> $result)? {
                generic::<$crate::lanes::Avx512>($($arg),*)
            }

            #[cfg(target_arch = "x86_64")]
            #[target_feature(enable = "avx2,fma")]
            fn avx2($($arg: $type),*) $(-> $result)? {
                generic::<$crate::lanes::Avx2>($($arg),*)
            }

            match $crate::Isa::current() {
                // SAFETY: `current` names only instruction sets that the processor has.
                #[cfg(target_arch = "x86_64")]
                $crate::Isa::Amx | $crate::Isa::Avx512Vnni | $crate::Isa::Avx512 => unsafe { avx512($($arg),*) },
                // SAFETY: as above.
                #[cfg(target_arch = "x86_64")]
                $crate::Isa::Avx2 => unsafe { avx2($($arg),*) },
                _ => generic::<$crate::lanes::Portable>($($arg),*),
            }
        }
    };
}
