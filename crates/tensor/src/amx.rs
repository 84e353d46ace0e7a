//! The eight-bit product on Intel's Advanced Matrix Extensions, which multiply tiles of 16 rows of 64 bytes.
//!
//! Sixteen outputs of sixteen of a panel's groups are such a tile as they lie, so the weights are packed as for VNNI, and
//! the sums are the same. Stable Rust has no intrinsics for these instructions.

use std::arch::asm;

use crate::int8::{AMX_ROWS, Group, Prefetch, Sums};

/// Rows in one of the processor's tiles, and groups too.
const SIDE: usize = AMX_ROWS;

/// The operand of `ldtilecfg`.
#[repr(C, align(64))]
struct Shapes {
    palette: [u8; 16],
    bytes: [[u16; 8]; 2],
    rows: [[u8; 8]; 2],
}

static FULL_TILES: Shapes = Shapes {
    palette: [1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0],
    bytes: [[64; 8], [0; 8]],
    rows: [[SIDE as u8; 8], [0; 8]],
};

/// This thread's tiles, set up for [`Tiles::multiply`]. They are given back after each layer, because another library in
/// the same process may give them other shapes.
pub(crate) struct Tiles(std::marker::PhantomData<*const ()>);

impl Drop for Tiles {
    fn drop(&mut self) {
        // SAFETY: `new` was called on a processor that has the tiles.
        unsafe { asm!("tilerelease", options(nomem, nostack, preserves_flags)) };
    }
}

impl Tiles {
    pub fn new() -> Self {
        assert_eq!(crate::Isa::current(), crate::Isa::Amx);
        // SAFETY: `current` names only instruction sets that the processor has.
        unsafe { asm!("ldtilecfg [{}]", in(reg) &raw const FULL_TILES, options(readonly, nostack, preserves_flags)) };
        Self(std::marker::PhantomData)
    }

    /// Multiplies 16 or 32 rows with `panel`, while `upcoming` is fetched into the cache.
    pub fn multiply(&self, rows: &[u8], panel: &[Group], upcoming: Prefetch, sums: &mut [Sums]) {
        let width = 4 * panel.len();
        assert!(panel.len().is_multiple_of(SIDE) && rows.len() == sums.len() * width);
        assert!(sums.len() == SIDE || sums.len() == 2 * SIDE);
        let is_double = sums.len() > SIDE;
        let (rows, weights, sums) = (rows.as_ptr(), panel.as_ptr().cast::<u8>(), sums.as_mut_ptr().cast::<u8>());
        let line = size_of::<Group>();
        // Four tiles hold sums: a quarter of the panel each, or two quarters for each sixteen rows, and then the other two.
        let passes = if is_double { 2 } else { 1 };
        for pass in 0..passes {
            // SAFETY: the assertions keep every tile that is loaded or stored inside `rows`, `panel` and `sums`. The compiler
            // never uses the tile registers, so they keep their contents from one block to the next.
            unsafe {
                asm!("tilezero tmm0", "tilezero tmm1", "tilezero tmm2", "tilezero tmm3", options(nomem, nostack));
                for group in (0..panel.len()).step_by(SIDE) {
                    let (inputs, weights) = (rows.add(4 * group), weights.add(group * line + 128 * pass));
                    if is_double {
                        asm!(
                            "tileloadd tmm4, [{inputs} + {width}]", "tileloadd tmm6, [{weights} + {line}]",
                            "tdpbusd tmm0, tmm4, tmm6",
                            "tileloadd tmm7, [{weights} + {line} + 64]", "tdpbusd tmm1, tmm4, tmm7",
                            "tileloadd tmm5, [{lower} + {width}]", "tdpbusd tmm2, tmm5, tmm6", "tdpbusd tmm3, tmm5, tmm7",
                            inputs = in(reg) inputs, lower = in(reg) inputs.add(SIDE * width), width = in(reg) width,
                            weights = in(reg) weights, line = in(reg) line, options(readonly, nostack),
                        );
                    } else {
                        asm!(
                            "tileloadd tmm4, [{inputs} + {width}]",
                            "tileloadd tmm5, [{weights} + {line}]", "tdpbusd tmm0, tmm4, tmm5",
                            "tileloadd tmm6, [{weights} + {line} + 64]", "tdpbusd tmm1, tmm4, tmm6",
                            "tileloadd tmm7, [{weights} + {line} + 128]", "tdpbusd tmm2, tmm4, tmm7",
                            "tileloadd tmm5, [{weights} + {line} + 192]", "tdpbusd tmm3, tmm4, tmm5",
                            inputs = in(reg) inputs, width = in(reg) width, weights = in(reg) weights,
                            line = in(reg) line, options(readonly, nostack),
                        );
                    }
                    let first = (pass * panel.len() + group) / passes;
                    (first..first + SIDE / passes).for_each(|step| upcoming.fetch(step));
                }
                let first = sums.add(128 * pass);
                let second = first.add(if is_double { SIDE * size_of::<Sums>() } else { 128 });
                asm!(
                    "tilestored [{first} + {line}], tmm0", "tilestored [{first} + {line} + 64], tmm1",
                    "tilestored [{second} + {line}], tmm2", "tilestored [{second} + {line} + 64], tmm3",
                    first = in(reg) first, second = in(reg) second, line = in(reg) size_of::<Sums>(), options(nostack),
                );
            }
        }
    }
}
