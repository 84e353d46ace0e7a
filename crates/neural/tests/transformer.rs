//! Each family's network against the logits that `transformers` gave, and against the Scorer contract.

use std::path::{Path, PathBuf};

use lichen_core::conformance::check_scorer;
use lichen_core::{Piece, Scorer};
use lichen_neural::tokenizer::{Side, Tokenizer};
use lichen_neural::{Lockstep, Network, Precision};
use serde::Deserialize;

const MODELS: [&str; 6] = ["t5", "t5-gated", "marian", "marian-separate", "m2m100", "nllb"];

#[derive(Deserialize)]
struct Expected {
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    source: String,
    target: String,
    logits: Vec<Vec<f32>>,
}

fn fixture(model: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(model)
}

fn open(folder: &Path, precision: Precision) -> (Tokenizer, Network, Vec<Case>) {
    let tokenizer = Tokenizer::open(folder, &"en".parse().unwrap(), &"de".parse().unwrap()).unwrap();
    let network = Network::open(folder, &tokenizer, precision).unwrap();
    let expected: Expected = serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
    (tokenizer, network, expected.cases)
}

/// The differences from `transformers`, over every case, position and piece.
fn errors(folder: &Path, precision: Precision) -> Vec<f32> {
    let (tokenizer, network, cases) = open(folder, precision);
    let mut errors = Vec::new();
    for case in cases {
        let source = tokenizer.encode(Side::Source, &case.source);
        let target = tokenizer.encode(Side::Target, &case.target);
        let ours = network.logits(&source, &target).concat();
        let theirs = case.logits[tokenizer.target_prefix().len()..].concat();
        assert_eq!(ours.len(), theirs.len(), "{folder:?}");
        // Marian's padding is left out of the softmax, which `transformers` does only as it generates.
        let is_marian = folder.file_name().unwrap().to_string_lossy().starts_with("marian");
        for (at, (ours, theirs)) in ours.iter().zip(theirs).enumerate() {
            match is_marian && (at + 1) % case.logits[0].len() == 0 {
                true => assert!(*ours < -50.0),
                false => errors.push((ours - theirs).abs()),
            }
        }
    }
    assert!(!errors.is_empty() && errors.iter().all(|error| error.is_finite()));
    errors
}

#[test]
fn f32_logits_are_those_of_transformers() {
    for model in MODELS {
        let worst = errors(&fixture(model), Precision::F32).into_iter().fold(0.0, f32::max);
        assert!(worst < 1e-4, "{model}: {worst}");
    }
}

#[test]
fn networks_in_step_give_the_logits_that_each_gives_alone() {
    let models = ["t5", "nllb"].map(|model| open(&fixture(model), Precision::Int8));
    let lockstep = Lockstep::default();
    std::thread::scope(|scope| {
        for (tokenizer, network, cases) in &models {
            for case in cases {
                let [source, target] =
                    [tokenizer.encode(Side::Source, &case.source), tokenizer.encode(Side::Target, &case.target)];
                let (alone, lockstep) = (network.logits(&source, &target), &lockstep);
                scope.spawn(move || {
                    lockstep.bind_to_this_thread();
                    (0..20).for_each(|_| assert_eq!(network.logits(&source, &target), alone));
                });
            }
        }
    });
}

#[test]
fn int8_logits_are_close() {
    for model in MODELS {
        let errors = errors(&fixture(model), Precision::Int8);
        let mean = errors.iter().sum::<f32>() / errors.len() as f32;
        assert!(mean > 1e-4 && mean < 0.1, "{model}: {mean}");
    }
}

#[test]
fn every_network_is_a_scorer() {
    for (model, precision) in MODELS.into_iter().flat_map(|model| [(model, Precision::F32), (model, Precision::Int8)]) {
        let (tokenizer, network, cases) = open(&fixture(model), precision);
        let sources: Vec<_> = cases.iter().map(|case| tokenizer.encode(Side::Source, &case.source)).collect();
        let targets =
            cases.iter().map(|case| [tokenizer.encode(Side::Target, &case.target), vec![tokenizer.end()]].concat());
        let vocabulary: Vec<_> = (0..cases[0].logits[0].len() as u32).map(Piece).collect();
        check_scorer(&network, &sources.iter().map(Vec::as_slice).zip(targets).collect::<Vec<_>>(), &vocabulary);
    }
}

#[test]
fn cached_layers_give_the_same_logits_even_if_damaged() {
    let cache = tempfile::tempdir().unwrap();
    let (tokenizer, network, cases) = open(&fixture("t5-gated"), Precision::Int8);
    let source = tokenizer.encode(Side::Source, &cases[0].source);
    let best = |network: &Network| {
        let mut cursor = network.cursor(4);
        let starts = cursor.start(&[&source]);
        cursor.predict(&starts);
        cursor.best(starts[0]).to_vec()
    };
    let is_same = || {
        let cached = Network::open_cached(&fixture("t5-gated"), &tokenizer, Precision::Int8, Some(cache.path()));
        best(&cached.unwrap()) == best(&network)
    };
    assert!(is_same() && is_same());
    let listing = |folder: &Path| Vec::from_iter(std::fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()));
    for (number, file) in listing(&listing(cache.path())[0]).iter().enumerate() {
        let whole = std::fs::read(file).unwrap();
        let damaged = [&[!whole[0]], &whole[1..]].concat();
        std::fs::write(file, &damaged[..[whole.len(), 100, 0][number % 3]]).unwrap();
        assert!(is_same() && std::fs::read(file).unwrap() == whole);
    }
}

#[test]
fn a_stale_output_layer_of_marian_is_passed_over() {
    let folder = tempfile::Builder::new().prefix("marian").tempdir().unwrap();
    for file in std::fs::read_dir(fixture("marian")).unwrap().map(Result::unwrap) {
        std::fs::copy(file.path(), folder.path().join(file.file_name())).unwrap();
    }
    let zeros = vec![0; 187 * 16 * 4];
    let path = |name| folder.path().join(name);
    let stale = safetensors::tensor::TensorView::new(safetensors::Dtype::F32, vec![187, 16], &zeros).unwrap();
    std::fs::write(path("b.safetensors"), safetensors::serialize([("lm_head.weight", stale)], None).unwrap()).unwrap();
    std::fs::rename(path("pytorch_model.bin"), path("a.bin")).unwrap();
    std::fs::write(
        path("pytorch_model.bin.index.json"),
        r#"{"weight_map": {"": "a.bin", "lm_head.weight": "b.safetensors"}}"#,
    )
    .unwrap();
    assert!(errors(folder.path(), Precision::F32).into_iter().all(|error| error < 1e-4));
}

#[test]
fn a_config_that_does_not_fit_the_weights_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    for file in std::fs::read_dir(fixture("t5")).unwrap().map(Result::unwrap) {
        std::fs::copy(file.path(), folder.path().join(file.file_name())).unwrap();
    }
    let tokenizer = open(folder.path(), Precision::Int8).0;
    let path = folder.path().join("config.json");
    let original: serde_json::Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    for (key, value, complaint) in
        [("d_ff", 7, "has the shape"), ("num_layers", 9, "is missing"), ("num_heads", 0, "too small")]
    {
        let mut config = original.clone();
        config[key] = value.into();
        std::fs::write(&path, config.to_string()).unwrap();
        let error = Network::open(folder.path(), &tokenizer, Precision::Int8).err().unwrap().to_string();
        assert!(error.contains(complaint), "{error}");
    }
}
