//! The encoders against the vectors that `transformers` gave.

use std::path::Path;

use lichen_neural::{Encoder, Precision};

#[test]
fn each_family_gives_the_vectors_of_transformers() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    for (model, (precision, tolerance)) in ["bert", "xlm-roberta"]
        .into_iter()
        .flat_map(|model| [(Precision::F32, 1e-4), (Precision::Int8, 0.15)].map(|way| (model, way)))
    {
        let expected: Vec<(String, Vec<f32>)> =
            serde_json::from_slice(&std::fs::read(fixtures.join(model).join("expected.json")).unwrap()).unwrap();
        let encoder = Encoder::open(&fixtures.join(model), precision).unwrap();
        for (ours, (text, theirs)) in
            encoder.encode(&Vec::from_iter(expected.iter().map(|case| &*case.0))).iter().zip(&expected)
        {
            assert_eq!(ours.len(), theirs.len(), "{model}: {text}");
            assert!(ours.iter().zip(theirs).all(|(a, b)| (a - b).abs() < tolerance), "{model}: {text}");
        }
        // A text that is longer than the table of positions is cut, and one that spells a special piece is text.
        assert!(encoder.encode(&[&"the file ".repeat(2000)])[0].len() <= 40 * encoder.width());
        assert!(encoder.pieces("</s>").len() > 3);
    }
    let refusal = Encoder::open(&fixtures.join("t5"), Precision::F32).err().unwrap();
    assert!(refusal.to_string().contains("use a BERT or XLM-RoBERTa model"), "{refusal}");
}

#[test]
fn a_words_vector_is_the_mean_of_its_pieces_and_no_word_is_cut_off() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/bert");
    let encoder = Encoder::open(&folder, Precision::F32).unwrap();
    let width = encoder.width();
    let found = encoder.encode_words(&[vec!["Open", "Größe"], vec![], vec!["Größe"; 100]]);
    assert_eq!(Vec::from_iter(found.iter().map(Vec::len)), [2 * width, 0, 100 * width]);
    // Two thirds of two layers are both.
    let pieces = &encoder.encode(&["Open Größe"])[0];
    let own = &pieces[(encoder.pieces("Open").len() - 1) * width..pieces.len() - width];
    for (at, value) in found[0][width..].iter().enumerate() {
        assert!((value - own[at..].iter().step_by(width).sum::<f32>() / (own.len() / width) as f32).abs() < 1e-5);
    }
}
