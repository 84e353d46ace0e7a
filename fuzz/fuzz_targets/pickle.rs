//! PyTorch checkpoints: a zip archive, the format from before PyTorch 1.6, or a bare pickle, which is wrapped in that.

#![no_main]

use libfuzzer_sys::fuzz_target;
use lichen_fuzz::file_with;
use lichen_neural::checkpoint::Checkpoint;

/// The older format's first three pickles: its magic number, its version, and facts about the system.
const BEFORE: &[u8] = b"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19.\x80\x02M\xe9\x03.\x80\x02}.";
/// The tensors that the seeds have. A checkpoint does not list its names.
const NAMES: [&str; 4] = ["a", "b", "final_logits_bias", "model.shared.weight"];

fuzz_target!(|bytes: &[u8]| {
    let is_whole = bytes.starts_with(b"PK") || bytes.starts_with(&BEFORE[..14]);
    let file = if is_whole { bytes.to_vec() } else { wrapped(bytes) };
    let path = file_with("pytorch_model.bin", &file);
    let Ok(checkpoint) = Checkpoint::open(path.parent().unwrap()) else { return };
    for tensor in NAMES.into_iter().filter_map(|name| checkpoint.tensor(name)) {
        let values = tensor.to_vec();
        assert!(values.len() <= file.len());
        if !values.is_empty() {
            let mut scratch = Vec::new();
            let row = tensor.row(0, &mut scratch);
            assert!(row.iter().zip(&values).all(|(one, other)| one.to_bits() == other.to_bits()));
        }
        tensor.release();
    }
});

/// A checkpoint with this pickle of tensors, and one storage of 24 elements whose key is `0`.
fn wrapped(pickle: &[u8]) -> Vec<u8> {
    let data = Vec::from_iter(0..24 * 8);
    [BEFORE, pickle, b"]U\x010a.", &24_u64.to_le_bytes(), &data].concat()
}
