//! GPT-2 against the probabilities that `transformers` gave.

use std::path::Path;

use lichen_core::{Piece, Scorer, conformance};
use lichen_neural::{Gpt2, Precision};

#[test]
fn gpt2_gives_the_probabilities_of_transformers() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/gpt2");
    let expected: Vec<(String, Vec<f32>)> =
        serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
    let model = Gpt2::open(&folder, Precision::F32).unwrap();
    let pieces = |text: &str| Vec::from_iter(model.pieces(text).into_iter().map(|piece| piece.0).chain([model.end()]));
    let texts = Vec::from_iter(expected.iter().map(|case| pieces(&case.0)));
    for (ours, (text, theirs)) in model.log_probs(&texts).iter().zip(&expected) {
        assert_eq!(ours.len(), theirs.len(), "{text}");
        assert!(ours.iter().zip(theirs).all(|(a, b)| (a - b).abs() < 1e-4), "{text}");
        // Each break between words is counted once, so a sentence is as likely by its words as by its pieces.
        let by_words = &model.word_log_probs(&[text.split(' ').collect()])[0];
        assert_eq!(by_words.len(), text.split(' ').count() + 1);
        assert!((by_words.iter().sum::<f32>() - theirs.iter().sum::<f32>()).abs() < 1e-3, "{text}");
    }
    let long = pieces(&"the file ".repeat(100));
    assert_eq!(model.log_probs(std::slice::from_ref(&long))[0].len(), long.len());
    let cases = Vec::from_iter(texts.into_iter().map(|text| (&[][..], text)));
    conformance::check_scorer(&model, &cases, &Vec::from_iter((0..300).map(Piece)));
}
