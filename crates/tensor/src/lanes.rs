//! Sixteen floats as one value, on each instruction set.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

use crate::LANES;

pub(crate) type Line = [f32; LANES];

/// A number that, added to a float, leaves the nearest integer in its lowest bits.
pub(crate) const ROUNDER: f32 = 12_582_912.0;

#[inline(always)]
pub(crate) fn lines(values: &[f32]) -> &[Line] {
    values.as_chunks().0
}

#[inline(always)]
pub(crate) fn lines_mut(values: &mut [f32]) -> &mut [Line] {
    values.as_chunks_mut().0
}

/// Two floats as bf16, in the bits of one.
#[inline(always)]
pub(crate) fn pair(low: f32, high: f32) -> f32 {
    let rounded = |value: f32| value.to_bits().wrapping_add(0x8000);
    f32::from_bits(rounded(low) >> 16 | rounded(high) & 0xffff_0000)
}

/// Asks for the cache line at any address, for use soon.
#[inline(always)]
pub(crate) fn prefetch<T>(_place: *const T) {
    // SAFETY: a prefetch may point anywhere, and every x86-64 has the instruction.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        _mm_prefetch::<_MM_HINT_T1>(_place.cast());
    }
}

#[inline(always)]
pub(crate) fn prefetch_all<T>(values: &[T]) {
    (0..size_of_val(values)).step_by(64).for_each(|at| prefetch(values.as_ptr().wrapping_byte_add(at)));
}

/// Prefetches values into the L1 cache, for use at once.
#[inline(always)]
pub(crate) fn prefetch_near(_values: &[f32]) {
    #[cfg(target_arch = "x86_64")]
    for line in lines(_values) {
        // SAFETY: every x86-64 has the instruction.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(line.as_ptr().cast()) };
    }
}

/// A SIMD vector of sixteen floats. Only `kernel!` names the implementations, each after checking for its instructions.
pub(crate) trait Lanes: Copy {
    /// Whether 24 vectors fit in registers.
    const HAS_MANY_REGISTERS: bool = false;

    fn load(line: &Line) -> Self;
    fn line(self) -> Line;
    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn mul(self, other: Self) -> Self;
    fn div(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn min(self, other: Self) -> Self;
    /// `self * factor + addend`
    fn mul_add(self, factor: Self, addend: Self) -> Self;
    /// Moves each lane's lowest bits into the exponent.
    fn bits_to_exponent(self) -> Self;
    /// A bit for each lane that is greater than `other`'s.
    fn greater(self, other: Self) -> u16;
    fn sum(self) -> f32;
    fn largest(self) -> f32;

    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self::load(&[value; LANES])
    }

    /// Loads the values from `at` on, with `filler` past their end.
    #[inline(always)]
    fn read_or(values: &[f32], at: usize, filler: f32) -> Self {
        if let Some(line) = values[at..].first_chunk() {
            return Self::load(line);
        }
        let mut line = [filler; LANES];
        line[..values.len() - at].copy_from_slice(&values[at..]);
        Self::load(&line)
    }

    #[inline(always)]
    fn read(values: &[f32], at: usize) -> Self {
        Self::read_or(values, at, 0.0)
    }

    /// Stores the lanes from `at` on, as far as there is room.
    #[inline(always)]
    fn write(self, values: &mut [f32], at: usize) {
        let rest = &mut values[at..];
        match rest.first_chunk_mut() {
            Some(line) => *line = self.line(),
            None => rest.copy_from_slice(&self.line()[..rest.len()]),
        }
    }

    /// Interleaves the lanes of the two vectors.
    #[inline(always)]
    fn zip(self, other: Self) -> [Self; 2] {
        let both = [self.line(), other.line()];
        let mut zipped = [[0.0; LANES]; 2];
        for (at, lane) in zipped.as_flattened_mut().iter_mut().enumerate() {
            *lane = both[at % 2][at / 2];
        }
        [Self::load(&zipped[0]), Self::load(&zipped[1])]
    }

    /// The first of the two bf16 in each lane.
    #[inline(always)]
    fn low_half(self) -> Self {
        Self::load(&self.line().map(|lane| f32::from_bits(lane.to_bits() << 16)))
    }

    #[inline(always)]
    fn high_half(self) -> Self {
        Self::load(&self.line().map(|lane| f32::from_bits(lane.to_bits() & 0xffff_0000)))
    }

    #[inline(always)]
    fn sigmoid(self) -> Self {
        // The bound keeps the product of several gates out of the subnormal range.
        let one = Self::splat(1.0);
        one.div(one.add(Self::splat(0.0).sub(self).min(Self::splat(20.0)).exp()))
    }

    #[inline(always)]
    fn tanh(self) -> Self {
        self.add(self).sigmoid().mul_add(Self::splat(2.0), Self::splat(-1.0))
    }

    /// `e^x = 2^n e^r` with a Taylor series in `|r| < 0.35`; good to two parts in ten million.
    #[inline(always)]
    fn exp(self) -> Self {
        // Stopping far above the smallest float keeps later products out of the slow subnormal range.
        let x = self.max(Self::splat(-60.0)).min(Self::splat(60.0));
        let biased = x.mul_add(Self::splat(std::f32::consts::LOG2_E), Self::splat(ROUNDER + 127.0));
        let r = biased.sub(Self::splat(ROUNDER + 127.0)).mul_add(Self::splat(-std::f32::consts::LN_2), x);
        let mut series = Self::splat(1.0 / 720.0);
        for coefficient in [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
            series = series.mul_add(r, Self::splat(coefficient));
        }
        series.mul(biased.bits_to_exponent())
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Portable(Line);

macro_rules! portable_lanewise {
    ($($name:ident($a:ident, $b:ident) = $value:expr;)*) => {$(
        #[inline(always)]
        fn $name(mut self, other: Self) -> Self {
            for (lane, $b) in self.0.iter_mut().zip(other.0) {
                let $a = *lane;
                *lane = $value;
            }
            self
        }
    )*};
}

impl Lanes for Portable {
    portable_lanewise! {
        add(a, b) = a + b;
        sub(a, b) = a - b;
        mul(a, b) = a * b;
        div(a, b) = a / b;
        max(a, b) = if a > b { a } else { b };
        min(a, b) = if a < b { a } else { b };
    }

    #[inline(always)]
    fn load(line: &Line) -> Self {
        Self(*line)
    }

    #[inline(always)]
    fn line(self) -> Line {
        self.0
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, addend: Self) -> Self {
        if cfg!(target_arch = "aarch64") {
            Self(std::array::from_fn(|lane| self.0[lane].mul_add(factor.0[lane], addend.0[lane])))
        } else {
            // Without the instruction, a fused multiply-add is a slow library call.
            self.mul(factor).add(addend)
        }
    }

    #[inline(always)]
    fn bits_to_exponent(self) -> Self {
        Self(self.0.map(|lane| f32::from_bits(lane.to_bits() << 23)))
    }

    #[inline(always)]
    fn greater(self, other: Self) -> u16 {
        (0..LANES).fold(0, |mask, lane| mask | u16::from(self.0[lane] > other.0[lane]) << lane)
    }

    #[inline(always)]
    fn sum(self) -> f32 {
        let quarter: [f32; 4] = std::array::from_fn(|i| (self.0[i] + self.0[i + 8]) + (self.0[i + 4] + self.0[i + 12]));
        (quarter[0] + quarter[2]) + (quarter[1] + quarter[3])
    }

    #[inline(always)]
    fn largest(self) -> f32 {
        self.0.into_iter().fold(f32::NEG_INFINITY, f32::max)
    }
}

/// Writes each method as `name(arguments) -> type = intrinsics;`.
#[cfg(target_arch = "x86_64")]
macro_rules! intrinsics {
    ($($name:ident($this:ident $(, $arg:ident)*) -> $result:ty = $value:expr;)*) => {$(
        #[inline(always)]
        fn $name($this $(, $arg: Self)*) -> $result {
            // SAFETY: these types are used only by `kernel!`, where the processor has their instructions.
            unsafe { $value }
        }
    )*};
}

#[cfg(target_arch = "x86_64")]
#[derive(Clone, Copy)]
pub(crate) struct Avx512(pub __m512);

#[cfg(target_arch = "x86_64")]
impl Lanes for Avx512 {
    const HAS_MANY_REGISTERS: bool = true;

    #[inline(always)]
    fn load(line: &Line) -> Self {
        Self(bytemuck::cast(*line))
    }

    #[inline(always)]
    fn line(self) -> Line {
        bytemuck::cast(self.0)
    }

    #[inline(always)]
    fn sum(self) -> f32 {
        Avx2::load(&self.line()).sum()
    }

    intrinsics! {
        zip(self, other) -> [Self; 2] = {
            let first: __m512i = bytemuck::cast([0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23i32]);
            let second = _mm512_add_epi32(first, _mm512_set1_epi32(8));
            [Self(_mm512_permutex2var_ps(self.0, first, other.0)), Self(_mm512_permutex2var_ps(self.0, second, other.0))]
        };
    }

    intrinsics! {
        add(self, b) -> Self = Self(_mm512_add_ps(self.0, b.0));
        sub(self, b) -> Self = Self(_mm512_sub_ps(self.0, b.0));
        mul(self, b) -> Self = Self(_mm512_mul_ps(self.0, b.0));
        div(self, b) -> Self = Self(_mm512_div_ps(self.0, b.0));
        max(self, b) -> Self = Self(_mm512_max_ps(self.0, b.0));
        min(self, b) -> Self = Self(_mm512_min_ps(self.0, b.0));
        mul_add(self, b, c) -> Self = Self(_mm512_fmadd_ps(self.0, b.0, c.0));
        bits_to_exponent(self) -> Self = Self(_mm512_castsi512_ps(_mm512_slli_epi32::<23>(_mm512_castps_si512(self.0))));
        greater(self, b) -> u16 = _mm512_cmp_ps_mask::<_CMP_GT_OQ>(self.0, b.0);
        largest(self) -> f32 = _mm512_reduce_max_ps(self.0);
    }
}

#[cfg(target_arch = "x86_64")]
#[derive(Clone, Copy)]
pub(crate) struct Avx2(__m256, __m256);

#[cfg(target_arch = "x86_64")]
macro_rules! fold_avx2 {
    ($vector:ident, $wide:ident, $narrow:ident) => {{
        let eight = $wide($vector.0, $vector.1);
        let four = $narrow(_mm256_castps256_ps128(eight), _mm256_extractf128_ps::<1>(eight));
        let two = $narrow(four, _mm_movehl_ps(four, four));
        _mm_cvtss_f32($narrow(two, _mm_movehdup_ps(two)))
    }};
}

#[cfg(target_arch = "x86_64")]
impl Lanes for Avx2 {
    #[inline(always)]
    fn load(line: &Line) -> Self {
        let [low, high] = bytemuck::cast(*line);
        Self(low, high)
    }

    #[inline(always)]
    fn line(self) -> Line {
        bytemuck::cast([self.0, self.1])
    }

    intrinsics! {
        add(self, b) -> Self = Self(_mm256_add_ps(self.0, b.0), _mm256_add_ps(self.1, b.1));
        sub(self, b) -> Self = Self(_mm256_sub_ps(self.0, b.0), _mm256_sub_ps(self.1, b.1));
        mul(self, b) -> Self = Self(_mm256_mul_ps(self.0, b.0), _mm256_mul_ps(self.1, b.1));
        div(self, b) -> Self = Self(_mm256_div_ps(self.0, b.0), _mm256_div_ps(self.1, b.1));
        max(self, b) -> Self = Self(_mm256_max_ps(self.0, b.0), _mm256_max_ps(self.1, b.1));
        min(self, b) -> Self = Self(_mm256_min_ps(self.0, b.0), _mm256_min_ps(self.1, b.1));
        mul_add(self, b, c) -> Self = Self(_mm256_fmadd_ps(self.0, b.0, c.0), _mm256_fmadd_ps(self.1, b.1, c.1));
        bits_to_exponent(self) -> Self = Self(
            _mm256_castsi256_ps(_mm256_slli_epi32::<23>(_mm256_castps_si256(self.0))),
            _mm256_castsi256_ps(_mm256_slli_epi32::<23>(_mm256_castps_si256(self.1))),
        );
        greater(self, b) -> u16 = (_mm256_movemask_ps(_mm256_cmp_ps::<_CMP_GT_OQ>(self.0, b.0))
            | _mm256_movemask_ps(_mm256_cmp_ps::<_CMP_GT_OQ>(self.1, b.1)) << 8) as u16;
        sum(self) -> f32 = fold_avx2!(self, _mm256_add_ps, _mm_add_ps);
        largest(self) -> f32 = fold_avx2!(self, _mm256_max_ps, _mm_max_ps);
    }
}
