//! Reading weights in each format, and refusing broken files.

use std::fs;
use std::path::{Path, PathBuf};

use half::{bf16, f16};
use lichen_core::Result;
use lichen_neural::checkpoint::Checkpoint;
use safetensors::Dtype;
use safetensors::tensor::TensorView;
use tempfile::TempDir;

const VALUES: [f32; 6] = [1.0, -2.0, 0.5, 4.0, 0.0, -0.25];
const SINGLE_FILES: [(&str, &str); 3] =
    [("t5", "model.safetensors"), ("marian", "pytorch_model.bin"), ("marian-separate", "pytorch_model.bin")];

fn fixture(model: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(model)
}

fn with_file<T>(name: &str, bytes: &[u8], check: impl FnOnce(Result<Checkpoint>) -> T) -> T {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join(name), bytes).unwrap();
    check(Checkpoint::open(folder.path()))
}

/// A legacy PyTorch file whose one tensor, `w`, is a view of `VALUES`.
fn legacy_view(offset: u8, shape: [u8; 2], strides: [u8; 2]) -> Vec<u8> {
    [
        b"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19.M\xe9\x03.}.".as_slice(),
        b"}U\x01wctorch._utils\n_rebuild_tensor_v2\n((U\x07storagectorch\nFloatStorage\nU\x010U\x03cpuK\x06NtQ",
        &[b'K', offset, b'K', shape[0], b'K', shape[1], 0x86, b'K', strides[0], b'K', strides[1], 0x86],
        b"tRs.]U\x010a.",
        &6_u64.to_le_bytes(),
        VALUES.map(f32::to_le_bytes).as_flattened(),
    ]
    .concat()
}

#[test]
fn each_number_type_reads_as_f32() {
    for (dtype, bytes) in [
        (Dtype::F32, VALUES.map(f32::to_le_bytes).concat()),
        (Dtype::F16, VALUES.map(|value| f16::from_f32(value).to_le_bytes()).concat()),
        (Dtype::BF16, VALUES.map(|value| bf16::from_f32(value).to_le_bytes()).concat()),
    ] {
        let file = safetensors::serialize([("w", TensorView::new(dtype, vec![2, 3], &bytes).unwrap())], None).unwrap();
        with_file("model.safetensors", &file, |checkpoint| {
            let tensor = checkpoint.unwrap().tensor("w").unwrap();
            let mut scratch = Vec::new();
            assert_eq!(tensor.shape(), [2, 3]);
            assert_eq!(tensor.row(1, &mut scratch), &VALUES[3..]);
            assert_eq!(scratch.is_empty(), dtype == Dtype::F32);
            tensor.release_rows(1..9);
            tensor.release();
            assert_eq!(tensor.to_vec(), VALUES);
        });
    }
}

#[test]
fn every_layout_on_the_hub_opens() {
    for (model, embedding, norm) in [
        ("t5", "shared.weight", "decoder.final_layer_norm.weight"),
        ("t5-gated", "lm_head.weight", "decoder.final_layer_norm.weight"),
        ("marian", "model.shared.weight", "model.decoder.layers.1.final_layer_norm.weight"),
        ("marian-separate", "lm_head.weight", "model.decoder.layers.1.final_layer_norm.weight"),
        ("m2m100", "model.shared.weight", "model.decoder.layers.1.final_layer_norm.weight"),
        ("nllb", "model.shared.weight", "model.decoder.layers.1.final_layer_norm.weight"),
    ] {
        let checkpoint = Checkpoint::open(fixture(model)).unwrap();
        let gains = checkpoint.tensor(norm).unwrap().to_vec();
        assert!(gains.iter().all(|gain| (0.1..1.9).contains(gain)), "{model} {gains:?}");
        assert_eq!(checkpoint.tensor(embedding).unwrap().shape()[1], gains.len(), "{model}");
        assert!(checkpoint.tensor("absent").is_none());
    }
}

#[test]
fn a_view_follows_its_offset_and_strides() {
    let read = |file: Vec<u8>| {
        with_file("pytorch_model.bin", &file, |checkpoint| {
            checkpoint.map(|opened| opened.tensor("w").unwrap().to_vec())
        })
    };
    assert_eq!(read(legacy_view(0, [3, 2], [1, 3])).unwrap(), [1.0, 4.0, -2.0, 0.0, 0.5, -0.25]);
    assert_eq!(read(legacy_view(1, [2, 2], [3, 1])).unwrap(), [-2.0, 0.5, 0.0, -0.25]);
    assert!(read(legacy_view(1, [2, 3], [3, 1])).unwrap_err().to_string().contains("tensor w does not fit"));
}

#[test]
fn a_truncated_file_is_an_error() {
    for (model, name) in SINGLE_FILES {
        let whole = fs::read(fixture(model).join(name)).unwrap();
        for length in (0..whole.len()).step_by(1009).chain([1, 7, whole.len() - 1]) {
            let message = with_file(name, &whole[..length], |checkpoint| checkpoint.unwrap_err().to_string());
            assert!(message.contains(name) && message.ends_with("download the model again"), "{message}");
        }
    }
}

#[test]
fn a_damaged_description_never_panics() {
    for (model, name) in SINGLE_FILES {
        let whole = fs::read(fixture(model).join(name)).unwrap();
        for at in (0..600).chain(whole.len() - 100..whole.len()) {
            let mut damaged = whole.clone();
            damaged[at] ^= 1 << (at % 8);
            with_file(name, &damaged, |checkpoint| {
                checkpoint.ok()?.tensor("final_logits_bias").map(|tensor| tensor.to_vec())
            });
        }
    }
}

#[test]
fn absent_weights_are_explained() {
    let message = |name, bytes| with_file(name, bytes, |checkpoint| checkpoint.unwrap_err().to_string());
    assert!(message("pytorch_model.bin", b"version https://git-lfs.github.com/spec/v1\n").contains("git lfs pull"));
    assert!(message("config.json", b"{}").contains("has no model.safetensors"));
    assert!(message("model.safetensors.index.json", br#"{"weight_map": {"w": "part"}}"#).contains("part: cannot read"));
}
