//! Finds the tensors in a `.safetensors` file.

use safetensors::{Dtype, SafeTensors};

use super::Parsed;
use super::tensor::{Layout, Number};

/// The size of the `u64` at the start of the file, which gives the header's length.
const LENGTH_BYTES: usize = 8;

pub(super) fn layouts(file: &[u8]) -> Parsed<Vec<(String, Layout)>> {
    let (header_bytes, metadata) = SafeTensors::read_metadata(file)?;
    let data = LENGTH_BYTES + header_bytes;
    let layouts = metadata.tensors().into_iter().filter_map(|(name, info)| {
        let number = match info.dtype {
            Dtype::F32 => Number::F32,
            Dtype::F16 => Number::F16,
            Dtype::BF16 => Number::Bf16,
            _ => return None,
        };
        let bytes = data + info.data_offsets.0..data + info.data_offsets.1;
        Some((name, Layout { number, bytes, shape: info.shape.clone(), strides: None }))
    });
    Ok(layouts.collect())
}
