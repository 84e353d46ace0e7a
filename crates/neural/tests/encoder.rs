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
