use lichen_core::conformance::check_scorer;
use lichen_core::{Scorer, force_decode};

use super::*;
use crate::training::Task;
use crate::training::tests::train;

/// A sentence is one of four words, one of a hundred, and the first again, so its perplexity is the fourth root of 400.
fn text(sentences: usize, seed: u64) -> Vec<Word> {
    let mut random = fastrand::Rng::with_seed(seed);
    let sentence = |_| {
        let first = random.u32(3..7);
        [first, random.u32(7..107), first, 1].map(Word)
    };
    (0..sentences).flat_map(sentence).collect()
}

#[test]
fn each_kind_learns_a_language_of_known_entropy_and_conforms() {
    let dev = text(100, 2);
    let text = text(1500, 1);
    let cases = [
        (Kind::FeedForward, OutputLayer::Softmax, 2),
        (Kind::Elman, OutputLayer::Sampled, 1),
        (Kind::Gru, OutputLayer::Hierarchical, 1),
        (Kind::Lstm, OutputLayer::Softmax, 2),
    ];
    for (kind, output, layers) in cases {
        let mut vocabulary = Vocabulary::default();
        let mut counts = vec![0; 107];
        (3..107).for_each(|word| _ = vocabulary.add(&word.to_string()));
        text.iter().for_each(|word| counts[word.index()] += 1);
        let shape = Shape { kind, order: 4, activation: Activation::Tanh, layers, hidden: 20, embedding: 12, output };
        let mut model = NeuralModel::new(shape, vocabulary, counts, None, 0);
        model.weights = train(&Examples::new(&model, &text, &[], 0.0), &model.weights, 9);
        let model = NeuralModel::from_file(&ModelFile::read(&model.to_file().to_bytes()).unwrap()).unwrap();
        let perplexity = Examples::new(&model, &text, &dev, 0.5).validate(&model.weights).unwrap();
        assert!((perplexity / 400f64.powf(0.25) - 1.0).abs() < 0.05, "{kind:?}: {perplexity}");

        let cases: Vec<_> = dev.chunks(4).map(|words| (&[][..], words)).collect();
        let mut total = 0.0;
        force_decode(&mut *model.cursor(1), &cases, |cursor, state, case, at| {
            total += cursor.log_prob(state, cases[case].1[at])
        });
        assert!((f64::from(-total / 400.0).exp() - perplexity).abs() < 1e-3, "{kind:?}");
        let cases = [0..4, 4..12].map(|words| (&[][..], dev[words].to_vec()));
        check_scorer(&model, &cases, &Vec::from_iter((0..107).map(Word)));
    }
}
