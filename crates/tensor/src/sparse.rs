//! The eight-bit product for rows that are mostly zero. After T5's ReLU, one group of four inputs in six has anything.
//!
//! Its sums are those of the dense kernels. It takes rows whose zero is the byte 0, which only x86's unsigned ones have.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

use crate::Isa;
use crate::int8::Group;
use crate::matrix::PANEL;

/// How many times more a group may cost here than in a dense kernel, where other rows share the load of its weights.
const COST_RATIO: usize = 3;

/// A group's place in its row, and its inputs.
type NonZeroGroup = (u32, i32);

/// The groups of some rows that are not all zero.
#[derive(Default)]
pub(crate) struct Sparse {
    groups: Vec<NonZeroGroup>,
    bounds: Vec<usize>,
}

impl Sparse {
    /// Collects the non-zero groups of some rows, and returns whether they are few enough for the sparse product to
    /// pay.
    pub fn gather(&mut self, bytes: &[u8], width: usize) -> bool {
        let most = bytes.len() / 4 / COST_RATIO;
        let mut count = 0;
        self.groups.resize(self.groups.len().max(most + width / 4 + 1), (0, 0));
        self.bounds.splice(.., [0]);
        for row in bytes.chunks_exact(width) {
            for (place, &four) in (0..).zip(row.as_chunks().0) {
                // Every group is written and only some are kept, as a branch could not be foreseen.
                self.groups[count] = (place, i32::from_ne_bytes(four));
                count += usize::from(four != [0; 4]);
            }
            if count > most {
                return false;
            }
            self.bounds.push(count);
        }
        true
    }

    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
    pub fn product(&self, row: usize, panel: &[Group]) -> [i32; PANEL] {
        let non_zero = &self.groups[self.bounds[row]..self.bounds[row + 1]];
        match Isa::current() {
            // SAFETY: `current` names only instruction sets that the processor has.
            #[cfg(target_arch = "x86_64")]
            Isa::Amx | Isa::Avx512Vnni => unsafe { vnni(non_zero, panel) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512 | Isa::Avx2 => unsafe { avx2(non_zero, panel) },
            _ => unreachable!("only unsigned rows are gathered"),
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx512vnni")]
fn vnni(non_zero: &[NonZeroGroup], panel: &[Group]) -> [i32; PANEL] {
    let mut totals = [_mm512_setzero_si512(); 4];
    for &(place, inputs) in non_zero {
        let inputs = _mm512_set1_epi32(inputs);
        let weights: [__m512i; 4] = bytemuck::cast(panel[place as usize]);
        for (total, weights) in totals.iter_mut().zip(weights) {
            *total = _mm512_dpbusd_epi32(*total, inputs, weights);
        }
    }
    bytemuck::cast(totals)
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn avx2(non_zero: &[NonZeroGroup], panel: &[Group]) -> [i32; PANEL] {
    let ones = _mm256_set1_epi16(1);
    let mut totals = [_mm256_setzero_si256(); 8];
    for &(place, inputs) in non_zero {
        let inputs = _mm256_set1_epi32(inputs);
        let weights: [__m256i; 8] = bytemuck::cast(panel[place as usize]);
        for (total, weights) in totals.iter_mut().zip(weights) {
            *total = _mm256_add_epi32(*total, _mm256_madd_epi16(_mm256_maddubs_epi16(inputs, weights), ones));
        }
    }
    bytemuck::cast(totals)
}
