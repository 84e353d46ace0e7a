//! Cutting the rows of an eight-bit product into tiles, and choosing the kernel that multiplies them.

use std::ops::Range;

use crate::int8::{self, AMX_ROWS, Group, Prefetch, Sums, TILE_ROWS};

#[derive(Clone, Copy)]
pub(crate) struct Tiling {
    rows: usize,
    is_amx: bool,
}

impl Tiling {
    pub fn new(rows: usize) -> Self {
        // A few rows wait on memory whatever multiplies them.
        #[cfg(target_arch = "x86_64")]
        if rows > TILE_ROWS && crate::Isa::current() == crate::Isa::Amx {
            return Self { rows: rows.next_multiple_of(AMX_ROWS), is_amx: true };
        }
        Self { rows, is_amx: false }
    }

    /// The number of rows that the kernel reads. The sums of those past the real ones mean nothing.
    pub fn padded_rows(self) -> usize {
        self.rows
    }

    /// Whether the sparse product can be faster than this one.
    pub fn gains_from_zeros(self) -> bool {
        int8::is_unsigned() && !self.is_amx
    }

    pub fn count(self) -> usize {
        self.rows.div_ceil(if self.is_amx { 2 * AMX_ROWS } else { TILE_ROWS })
    }

    pub fn rows(self, tile: usize) -> Range<usize> {
        if self.is_amx {
            return tile * 2 * AMX_ROWS..((tile + 1) * 2 * AMX_ROWS).min(self.rows);
        }
        // The tiles are even, since a last one of one or two rows would wait on its own sums.
        tile * self.rows / self.count()..(tile + 1) * self.rows / self.count()
    }

    pub fn kernel(self) -> Kernel {
        Kernel {
            tiling: self,
            #[cfg(target_arch = "x86_64")]
            amx: self.is_amx.then(crate::amx::Tiles::new),
        }
    }
}

/// What multiplies a tiling's tiles on this thread.
pub(crate) struct Kernel {
    pub tiling: Tiling,
    #[cfg(target_arch = "x86_64")]
    amx: Option<crate::amx::Tiles>,
}

impl Kernel {
    #[inline]
    pub fn multiply(&self, rows: &[u8], panel: &[Group], upcoming: Prefetch, sums: &mut [Sums]) {
        #[cfg(target_arch = "x86_64")]
        if let Some(amx) = &self.amx {
            return amx.multiply(rows, panel, upcoming, sums);
        }
        int8::tile(rows, panel, upcoming, sums);
    }
}
