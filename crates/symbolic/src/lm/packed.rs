//! Arrays of records whose fields take just the bits that they need.

use std::io::{self, Write};

use lichen_mapped::Bytes;
use serde::{Deserialize, Serialize};

/// Zeros after the last record, so that any field can be read with one eight-byte load.
const PADDING: usize = 8;

/// Each field's width in bits, up to 32.
pub type Widths = [u32; 4];

pub fn width_for(highest: u32) -> u32 {
    u32::BITS - highest.leading_zeros()
}

pub fn bytes_for(records: usize, widths: Widths) -> usize {
    (records * widths.iter().sum::<u32>() as usize).div_ceil(8) + PADDING
}

pub struct Packer<'a> {
    output: &'a mut dyn Write,
    widths: Widths,
    bytes: Vec<u8>,
    /// The bits that do not yet fill four bytes, and their number.
    pending: (u64, u32),
}

impl<'a> Packer<'a> {
    pub fn new(output: &'a mut dyn Write, widths: Widths) -> Self {
        Self { output, widths, bytes: Vec::new(), pending: (0, 0) }
    }

    pub fn push(&mut self, record: [u32; 4]) -> io::Result<()> {
        for (field, width) in record.into_iter().zip(self.widths) {
            let bits = self.pending.0 | u64::from(field) << self.pending.1;
            let count = self.pending.1 + width;
            self.pending = (bits, count);
            if count >= 32 {
                self.bytes.extend_from_slice(&(bits as u32).to_le_bytes());
                self.pending = (bits >> 32, count - 32);
            }
        }
        if self.bytes.len() >= 1 << 16 {
            self.output.write_all(&self.bytes)?;
            self.bytes.clear();
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.bytes.extend(&self.pending.0.to_le_bytes()[..self.pending.1.div_ceil(8) as usize]);
        self.bytes.extend([0; PADDING]);
        self.output.write_all(&self.bytes)
    }
}

/// One field of every record of an array in a file.
#[derive(Clone, Copy)]
pub struct Field {
    first_bit: usize,
    stride: usize,
    mask: u64,
}

impl Field {
    pub fn all(first_byte: usize, widths: Widths) -> [Self; 4] {
        let bits = |fields: usize| widths[..fields].iter().sum::<u32>() as usize;
        std::array::from_fn(|field| Self {
            first_bit: 8 * first_byte + bits(field),
            stride: bits(widths.len()),
            mask: (1 << widths[field]) - 1,
        })
    }

    /// Asks for a record that will soon be read. Unlike a load, this holds up nothing after it.
    #[inline]
    #[allow(unsafe_code)]
    pub fn prefetch(self, file: Bytes, record: u32) {
        let _place = file.as_ptr().wrapping_add((self.first_bit + record as usize * self.stride) / 8);
        // SAFETY: a prefetch may point anywhere, and every x86-64 has the instruction.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_place.cast());
        }
    }

    /// The range from this record's value to the next record's.
    #[inline(always)]
    pub fn span(self, file: Bytes, record: u32) -> std::ops::Range<u32> {
        self.get(file, record)..self.get(file, record + 1)
    }

    #[inline(always)]
    pub fn get(self, file: Bytes, record: u32) -> u32 {
        let bit = self.first_bit + record as usize * self.stride;
        (u64::from_le_bytes(file.eight(bit / 8)) >> (bit % 8) & self.mask) as u32
    }
}

/// How a logarithm is stored in a field.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Coding {
    Float,
    /// Quantised on an even grid that has zero on it.
    Grid {
        bits: u32,
        step: f32,
        zero: u32,
    },
}

impl Coding {
    pub fn covering([lowest, highest]: [f32; 2], bits: Option<u32>) -> Self {
        let Some(bits) = bits else { return Self::Float };
        // ARPA files write an impossible event as -99, which must not coarsen the grid for all the others.
        let lowest = lowest.clamp(-40.0, 0.0);
        let highest = highest.max(0.0);
        let step = ((highest - lowest) / ((1 << bits) - 2) as f32).max(1e-9);
        Self::Grid { bits, step, zero: (-lowest / step).ceil() as u32 }
    }

    pub fn width(self) -> u32 {
        if let Self::Grid { bits, .. } = self { bits } else { 32 }
    }

    pub fn encode(self, value: f32) -> u32 {
        match self {
            Self::Float => value.to_bits(),
            Self::Grid { bits, step, zero } => ((value / step + zero as f32 + 0.5) as u32).min((1 << bits) - 1),
        }
    }

    #[inline]
    pub fn decode(self, code: u32) -> f32 {
        match self {
            Self::Float => f32::from_bits(code),
            Self::Grid { step, zero, .. } => (code as f32 - zero as f32) * step,
        }
    }
}
