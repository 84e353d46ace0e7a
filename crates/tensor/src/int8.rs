//! Eight-bit arithmetic: quantising rows, and the integer product of a few rows with one panel of weights.
//!
//! A panel holds 64 outputs as `[inputs / 4][64][4]` bytes, which is the order that the dot-product instructions of
//! both x86 and Arm read. The sums are exact, so they are the same on every instruction set.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

use crate::Isa;
use crate::lanes::{ROUNDER, lines};
use crate::matrix::PANEL;

/// Four inputs' weights for each output of a panel.
pub(crate) type Group = [[i8; 4]; PANEL];

/// Rows in a tile.
pub(crate) const TILE_ROWS: usize = 6;

/// A quantised row stands for `(byte - zero) * scale`.
#[derive(Clone, Copy)]
pub(crate) struct Range {
    pub scale: f32,
    pub zero: i32,
}

/// VNNI multiplies unsigned activations; every other kernel takes them signed, 128 lower.
fn sign_flip() -> u8 {
    #[cfg(target_arch = "x86_64")]
    if Isa::current() == Isa::Avx512Vnni {
        return 0;
    }
    128
}

kernel! {
    fn extremes<V>(values: &[f32]) -> (f32, f32) {
        let (mut low, mut high) = (V::splat(0.0), V::splat(0.0));
        for line in lines(values) {
            (low, high) = (low.min(V::load(line)), high.max(V::load(line)));
        }
        (-V::splat(0.0).sub(low).largest(), high.largest())
    }
}

kernel! {
    fn round_to_bytes<V>(values: &[f32], factor: f32, offset: f32, flip: u8, bytes: &mut [u8]) {
        for (byte, value) in bytes.iter_mut().zip(values) {
            *byte = (value * factor + (offset + ROUNDER)).to_bits() as u8 ^ flip;
        }
    }
}

/// Asymmetric, because a row after ReLU then keeps all eight bits.
pub(crate) fn quantize_activations(values: &[f32], bytes: &mut [u8]) -> Range {
    let (low, high) = extremes(values);
    let scale = ((high - low) / 254.0).max(1e-30);
    let (zero, flip) = ((-low / scale).ceil(), sign_flip());
    round_to_bytes(values, scale.recip(), zero, flip, bytes);
    Range { scale, zero: zero as i32 - i32::from(flip) }
}

/// Symmetric within ±127, which keeps AVX2's pairwise sums from saturating. Returns the scale and the bytes' sum.
pub(crate) fn quantize_weights(values: &[f32], bytes: &mut [u8]) -> (f32, i32) {
    kernel! {
        fn signed_sum<V>(bytes: &[u8]) -> i32 {
            let mut sum = 0i32;
            for &byte in bytes {
                sum = sum.wrapping_add(i32::from(byte as i8));
            }
            sum
        }
    }
    let (low, high) = extremes(values);
    let scale = (high.max(-low) / 127.0).max(1e-30);
    round_to_bytes(values, scale.recip(), 0.0, 0, bytes);
    (scale, signed_sum(bytes))
}

/// Multiplies each row of `rows` (up to `TILE_ROWS`) with `panel`, while `upcoming` is fetched into the cache.
pub(crate) fn tile(rows: &[u8], panel: &[Group], upcoming: &[Group], sums: &mut [[i32; PANEL]]) {
    fn sized<const M: usize>(rows: &[u8], panel: &[Group], upcoming: &[Group], sums: &mut [[i32; PANEL]]) {
        assert_eq!(rows.len(), M * 4 * panel.len());
        let rows: [&[[u8; 4]]; M] = std::array::from_fn(|row| &rows.as_chunks().0[row * panel.len()..][..panel.len()]);
        let sums = sums.try_into().expect("a row of sums for each row");
        let _ = upcoming;
        match Isa::current() {
            // SAFETY: `current` names only instruction sets that the processor has.
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512Vnni => unsafe { vnni(rows, panel, upcoming, sums) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2 => unsafe { avx2(rows, panel, sums) },
            // SAFETY: as above.
            #[cfg(target_arch = "aarch64")]
            Isa::NeonDot => unsafe { neon(rows, panel, sums) },
            Isa::Portable => portable(rows, panel, sums),
        }
    }
    let kernels = [sized::<1>, sized::<2>, sized::<3>, sized::<4>, sized::<5>, sized::<TILE_ROWS>];
    kernels[sums.len() - 1](rows, panel, upcoming, sums);
}

fn portable<const M: usize>(rows: [&[[u8; 4]]; M], panel: &[Group], sums: &mut [[i32; PANEL]; M]) {
    for (row, sums) in rows.iter().zip(sums) {
        sums.fill(0);
        for (inputs, group) in row.iter().zip(panel) {
            for (sum, weights) in sums.iter_mut().zip(group) {
                *sum += (0..4).map(|i| i32::from(inputs[i] as i8) * i32::from(weights[i])).sum::<i32>();
            }
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx512vnni")]
fn vnni<const M: usize>(rows: [&[[u8; 4]]; M], panel: &[Group], upcoming: &[Group], sums: &mut [[i32; PANEL]; M]) {
    let mut totals = [[_mm512_setzero_si512(); 4]; M];
    for (depth, group) in panel.iter().enumerate() {
        // A cache line a step: one tile fetches a quarter of a panel. A prefetch may point anywhere.
        _mm_prefetch::<_MM_HINT_T1>(upcoming.as_ptr().cast::<i8>().wrapping_add(64 * depth));
        let weights: [__m512i; 4] = bytemuck::cast(*group);
        for (row, totals) in rows.iter().zip(&mut totals) {
            // SAFETY: `tile` cut each row to the panel's length.
            let inputs = _mm512_set1_epi32(i32::from_ne_bytes(unsafe { *row.get_unchecked(depth) }));
            for (total, weights) in totals.iter_mut().zip(weights) {
                *total = _mm512_dpbusd_epi32(*total, inputs, weights);
            }
        }
    }
    for (sums, totals) in sums.iter_mut().zip(totals) {
        *sums = bytemuck::cast(totals);
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn avx2<const M: usize>(rows: [&[[u8; 4]]; M], panel: &[Group], sums: &mut [[i32; PANEL]; M]) {
    let ones = _mm256_set1_epi16(1);
    for (row, sums) in rows.iter().zip(sums) {
        let mut totals = [_mm256_setzero_si256(); 8];
        for (inputs, group) in row.iter().zip(panel) {
            // `maddubs` wants one side unsigned, so the activations' signs move onto the weights.
            let inputs = _mm256_set1_epi32(i32::from_ne_bytes(*inputs));
            let sizes = _mm256_abs_epi8(inputs);
            let weights: [__m256i; 8] = bytemuck::cast(*group);
            for (total, weights) in totals.iter_mut().zip(weights) {
                let pairs = _mm256_maddubs_epi16(sizes, _mm256_sign_epi8(weights, inputs));
                *total = _mm256_add_epi32(*total, _mm256_madd_epi16(pairs, ones));
            }
        }
        *sums = bytemuck::cast(totals);
    }
}

#[cfg(target_arch = "aarch64")]
#[target_feature(enable = "neon,dotprod")]
fn neon<const M: usize>(rows: [&[[u8; 4]]; M], panel: &[Group], sums: &mut [[i32; PANEL]; M]) {
    use std::arch::aarch64::{int8x16_t, vdupq_n_s32};
    for quarter in 0..4 {
        let mut totals = [[vdupq_n_s32(0); 4]; M];
        for (depth, group) in panel.iter().enumerate() {
            let weights: [int8x16_t; 4] = bytemuck::cast(group.as_chunks::<16>().0[quarter]);
            for (row, totals) in rows.iter().zip(&mut totals) {
                let inputs = vdupq_n_s32(i32::from_ne_bytes(row[depth]));
                for (total, weights) in totals.iter_mut().zip(weights) {
                    // SAFETY: one instruction on registers, whose intrinsic is not in stable Rust.
                    unsafe {
                        std::arch::asm!("sdot {0:v}.4s, {1:v}.16b, {2:v}.16b", inout(vreg) *total, in(vreg) weights,
                            in(vreg) inputs, options(pure, nomem, nostack, preserves_flags));
                    }
                }
            }
        }
        for (sums, totals) in sums.iter_mut().zip(totals) {
            sums.as_chunks_mut::<16>().0[quarter] = bytemuck::cast(totals);
        }
    }
}
