//! Eight-bit arithmetic: quantising rows, and the integer product of a few rows with one panel of weights.
//!
//! A panel holds 64 outputs as `[inputs / 4][64][4]` bytes, which is the order that the dot-product instructions of
//! both x86 and Arm read. The sums are exact on every instruction set.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

use crate::Isa;
use crate::lanes::{ROUNDER, lines};
use crate::matrix::PANEL;

/// Four inputs' weights for each output of a panel.
pub(crate) type Group = [[i8; 4]; PANEL];

/// One row's product with a panel.
pub(crate) type Sums = [i32; PANEL];

/// Rows in a tile.
pub(crate) const TILE_ROWS: usize = 6;
/// Rows in one of AMX's registers. Its kernel takes one or two of them.
pub(crate) const AMX_ROWS: usize = 16;

/// Weights to fetch into the cache during a tile: so many cache lines for each group that it reads.
#[derive(Clone, Copy)]
#[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
pub(crate) struct Prefetch<'a> {
    groups: &'a [Group],
    lines: usize,
}

impl<'a> Prefetch<'a> {
    /// One tile's share of the next panel, of `depth` groups. A lone tile waits on memory, and must fetch it all.
    pub fn share(next: &'a [Group], depth: usize, tile: usize, tiles: usize) -> Self {
        let lines = 4usize.div_ceil(tiles);
        Self { groups: next.get((tile * lines).min(4 - lines) * depth / 4..).unwrap_or(next), lines }
    }

    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    pub fn fetch(self, step: usize) {
        let first = self.groups.as_ptr().cast::<i8>().wrapping_add(64 * self.lines * step);
        let fetch = |line: usize| crate::lanes::prefetch(first.wrapping_add(64 * line));
        fetch(0);
        if self.lines > 1 {
            [1, self.lines - 2, self.lines - 1].into_iter().for_each(fetch);
        }
    }
}

/// A quantised row's scale and zero point: a byte stands for `(byte - zero) * scale`.
#[derive(Clone, Copy)]
pub(crate) struct Range {
    pub scale: f32,
    pub zero: i32,
}

/// Whether activations are unsigned bytes, as x86 multiplies them. The other kernels take them signed, 128 lower.
pub(crate) fn is_unsigned() -> bool {
    cfg!(target_arch = "x86_64") && Isa::current() != Isa::Portable
}

kernel! {
    fn extremes<V>(values: &[f32]) -> (f32, f32) {
        let mut low = V::splat(0.0);
        let mut high = V::splat(0.0);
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

/// Quantises a row asymmetrically, so that a row after ReLU keeps all eight bits.
pub(crate) fn quantize_activations(values: &[f32], bytes: &mut [u8]) -> Range {
    let (low, high) = extremes(values);
    let scale = ((high - low) / 254.0).max(1e-30);
    let zero = (-low / scale).ceil();
    let flip = if is_unsigned() { 0 } else { 128 };
    round_to_bytes(values, scale.recip(), zero, flip, bytes);
    Range { scale, zero: zero as i32 - i32::from(flip) }
}

kernel! {
    /// The most that the weights of one sixteen-bit sum come to, counting those of one sign.
    #[cfg(target_arch = "x86_64")]
    fn max_quartet_sum<V>(values: &[f32]) -> f32 {
        let mut heaviest = 0u32;
        for eight in values.as_chunks::<8>().0 {
            for [a, b, c, d] in [[eight[0], eight[1], eight[4], eight[5]], [eight[2], eight[3], eight[6], eight[7]]] {
                // Floats that are not negative are in the same order as their bits.
                heaviest = heaviest.max(((a + b + c + d).abs() + a.abs() + b.abs() + c.abs() + d.abs()).to_bits());
            }
        }
        f32::from_bits(heaviest) / 2.0
    }
}

/// Quantises a row symmetrically, and returns the scale and the bytes' sum.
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
    let scale = match Isa::current() {
        // After rounding a quartet is within 128, and 128 times any activation fits in sixteen bits.
        #[cfg(target_arch = "x86_64")]
        Isa::Avx512 | Isa::Avx2 => max_quartet_sum(values) / 126.5,
        _ => {
            let (low, high) = extremes(values);
            high.max(-low) / 127.0
        }
    }
    .max(1e-30);
    round_to_bytes(values, scale.recip(), 0.0, 0, bytes);
    (scale, signed_sum(bytes))
}

/// Multiplies each row of `rows` (up to `TILE_ROWS`) with `panel`, while `upcoming` is fetched into the cache.
pub(crate) fn tile(rows: &[u8], panel: &[Group], upcoming: Prefetch, sums: &mut [Sums]) {
    fn sized<const M: usize>(rows: &[u8], panel: &[Group], upcoming: Prefetch, sums: &mut [Sums]) {
        assert_eq!(rows.len(), M * 4 * panel.len());
        let rows: [&[[u8; 4]]; M] = std::array::from_fn(|row| &rows.as_chunks().0[row * panel.len()..][..panel.len()]);
        let sums = sums.try_into().expect("a row of sums for each row");
        let _ = upcoming;
        match Isa::current() {
            // SAFETY: `current` names only instruction sets that the processor has.
            #[cfg(target_arch = "x86_64")]
            Isa::Amx | Isa::Avx512Vnni => unsafe { vnni(rows, panel, upcoming, sums) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512 => unsafe { avx512(rows, panel, upcoming, sums) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2 => unsafe { avx2(rows, panel, upcoming, sums) },
            // SAFETY: as above.
            #[cfg(target_arch = "aarch64")]
            Isa::I8mm if M > 2 => unsafe { i8mm(rows, panel, sums) },
            // SAFETY: as above.
            #[cfg(target_arch = "aarch64")]
            Isa::NeonDot | Isa::I8mm => unsafe { neon(rows, panel, sums) },
            Isa::Portable => portable(rows, panel, sums),
        }
    }
    let kernels = [sized::<1>, sized::<2>, sized::<3>, sized::<4>, sized::<5>, sized::<TILE_ROWS>];
    kernels[sums.len() - 1](rows, panel, upcoming, sums);
}

fn portable<const M: usize>(rows: [&[[u8; 4]]; M], panel: &[Group], sums: &mut [Sums; M]) {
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
fn vnni<const M: usize>(rows: [&[[u8; 4]]; M], panel: &[Group], upcoming: Prefetch, sums: &mut [Sums; M]) {
    let mut totals = [[_mm512_setzero_si512(); 4]; M];
    for (depth, group) in panel.iter().enumerate() {
        upcoming.fetch(depth);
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

/// Without VNNI, multiplications bound the speed, so two groups are added in sixteen bits before they are widened, which
/// `quantize_weights` leaves room for. Left to itself the compiler keeps the weights in registers and spills the totals.
#[cfg(target_arch = "x86_64")]
macro_rules! add_two_groups {
    (@ $total:literal, $bytes:literal, $index:literal) => {
        concat!(
            concat!("vpmaddubsw {x}, {a}, [{weights} + ", $bytes, " * ", $index, "]\n"),
            concat!("vpmaddubsw {y}, {b}, [{weights} + 256 + ", $bytes, " * ", $index, "]\n"),
            "vpaddw {x}, {x}, {y}\n vpmaddwd {x}, {x}, {ones}\n",
            concat!("vpaddd ", $total, ", ", $total, ", {x}"),
        )
    };
    ($register:ident, $bytes:literal, $inputs:expr, $weights:expr, $ones:expr, $totals:expr) => {
        std::arch::asm!(
            "vbroadcastss {a}, dword ptr [{inputs}]", "vbroadcastss {b}, dword ptr [{inputs} + 4]",
            add_two_groups!(@ "{t0}", $bytes, 0), add_two_groups!(@ "{t1}", $bytes, 1),
            add_two_groups!(@ "{t2}", $bytes, 2), add_two_groups!(@ "{t3}", $bytes, 3),
            inputs = in(reg) $inputs, weights = in(reg) $weights, ones = in($register) $ones,
            t0 = inout($register) $totals[0], t1 = inout($register) $totals[1],
            t2 = inout($register) $totals[2], t3 = inout($register) $totals[3],
            a = out($register) _, b = out($register) _, x = out($register) _, y = out($register) _,
            options(pure, readonly, nostack, preserves_flags),
        )
    };
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx512bw")]
fn avx512<const M: usize>(rows: [&[[u8; 4]]; M], panel: &[Group], upcoming: Prefetch, sums: &mut [Sums; M]) {
    let ones = _mm512_set1_epi16(1);
    let mut totals = [[_mm512_setzero_si512(); 4]; M];
    for (depth, groups) in panel.as_chunks::<2>().0.iter().enumerate() {
        upcoming.fetch(2 * depth);
        upcoming.fetch(2 * depth + 1);
        for (row, totals) in rows.iter().zip(&mut totals) {
            // SAFETY: it reads the two groups and their eight inputs: `tile` cut each row to the panel's length.
            unsafe { add_two_groups!(zmm_reg, 64, row.as_ptr().add(2 * depth), groups.as_ptr(), ones, totals) };
        }
    }
    for (sums, totals) in sums.iter_mut().zip(totals) {
        *sums = bytemuck::cast(totals);
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn avx2<const M: usize>(rows: [&[[u8; 4]]; M], panel: &[Group], upcoming: Prefetch, sums: &mut [Sums; M]) {
    for (rows, sums) in rows.chunks(2).zip(sums.chunks_mut(2)) {
        match *rows {
            [a, b] => avx2_block([a, b], panel, upcoming, sums),
            _ => avx2_block([rows[0]], panel, upcoming, sums),
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn avx2_block<const M: usize>(rows: [&[[u8; 4]]; M], panel: &[Group], upcoming: Prefetch, sums: &mut [Sums]) {
    let ones = _mm256_set1_epi16(1);
    for half in 0..2 {
        let mut totals = [[_mm256_setzero_si256(); 4]; M];
        for (depth, groups) in panel.as_chunks::<2>().0.iter().enumerate() {
            upcoming.fetch(half * panel.len() / 2 + depth);
            for (row, totals) in rows.iter().zip(&mut totals) {
                // SAFETY: it reads half of each of the two groups, and their eight inputs: `tile` cut each row to the
                // panel's length.
                unsafe {
                    let weights = groups.as_ptr().cast::<u8>().add(128 * half);
                    add_two_groups!(ymm_reg, 32, row.as_ptr().add(2 * depth), weights, ones, totals);
                }
            }
        }
        for (sums, totals) in sums.iter_mut().zip(totals) {
            sums.as_chunks_mut::<32>().0[half] = bytemuck::cast(totals);
        }
    }
}

#[cfg(target_arch = "aarch64")]
#[target_feature(enable = "neon,dotprod")]
fn neon<const M: usize>(rows: [&[[u8; 4]]; M], panel: &[Group], sums: &mut [Sums; M]) {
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

/// One instruction multiplies two rows by two outputs over eight inputs. Two groups must be interleaved for it, which
/// costs as much as it saves unless there are more than two rows.
#[cfg(target_arch = "aarch64")]
#[target_feature(enable = "neon,i8mm")]
fn i8mm<const M: usize>(rows: [&[[u8; 4]]; M], panel: &[Group], sums: &mut [Sums; M]) {
    use std::arch::aarch64::{int32x4_t, vdupq_n_s32, vzip1q_s32, vzip2q_s32};
    for quarter in 0..4 {
        let mut totals = [[vdupq_n_s32(0); 8]; TILE_ROWS / 2];
        for (depth, groups) in panel.as_chunks::<2>().0.iter().enumerate() {
            let inputs: [int32x4_t; TILE_ROWS / 2] = std::array::from_fn(|two| {
                bytemuck::cast([0, 1].map(|row| rows[(2 * two + row).min(M - 1)].as_chunks::<2>().0[depth]))
            });
            for four in 0..4 {
                let [a, b]: [int32x4_t; 2] =
                    groups.each_ref().map(|group| bytemuck::cast(group.as_chunks::<4>().0[4 * quarter + four]));
                for (half, weights) in [vzip1q_s32(a, b), vzip2q_s32(a, b)].into_iter().enumerate() {
                    for (totals, &inputs) in totals.iter_mut().zip(&inputs).take(M.div_ceil(2)) {
                        // SAFETY: one instruction on registers, whose intrinsic is not in stable Rust.
                        unsafe {
                            std::arch::asm!("smmla {0:v}.4s, {1:v}.16b, {2:v}.16b", inout(vreg) totals[2 * four + half],
                                in(vreg) inputs, in(vreg) weights, options(pure, nomem, nostack, preserves_flags));
                        }
                    }
                }
            }
        }
        for (row, sums) in sums.iter_mut().enumerate() {
            let blocks: [[[i32; 2]; 2]; 8] = bytemuck::cast(totals[row / 2]);
            sums.as_chunks_mut::<16>().0[quarter] = bytemuck::cast(blocks.map(|block| block[row % 2]));
        }
    }
}
