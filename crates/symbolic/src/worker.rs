//! What a worker does with a [shard](crate::sharding).

use lichen_core::{Piece, Result};
use lichen_mapped::{Array, Lists};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Stems;
use crate::phrases::{AlignedPairs, SuffixArrayTable};
use crate::segment::Segment;
use crate::sharding::{ANSWER, VERSION, Work, mismatch};

/// A worker's whole task, given how it is to `align`. The same shard always has the same answer, so one that is lost can be
/// done again.
pub fn answer<S: DeserializeOwned, A: Serialize>(shard: &[u8], align: impl FnOnce(S) -> Result<A>) -> Result<Vec<u8>> {
    let ((version, work), rest): ((&str, Work), _) = postcard::take_from_bytes(shard).map_err(|_| mismatch())?;
    let parts = match work {
        _ if version != VERSION => return Err(mismatch()),
        Work::Alignment => lichen_mapped::write(&(ANSWER, align(postcard::from_bytes(rest).map_err(|_| mismatch())?)?)),
        Work::PhraseTable => {
            let pairs: AlignedPairs = postcard::from_bytes(rest).map_err(|_| mismatch())?;
            lichen_mapped::write(&(ANSWER, SuffixArrayTable::of_pairs(pairs, None)))
        }
        Work::Segment => {
            let (sides, stems): ([Lists<Piece>; 2], Stems) = postcard::from_bytes(rest).map_err(|_| mismatch())?;
            lichen_mapped::write(&(ANSWER, Segment::count(sides, &stems, None)))
        }
    };
    Ok(Vec::from_iter(parts.iter().map(Array::all)).concat())
}
