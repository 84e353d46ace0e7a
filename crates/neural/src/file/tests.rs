//! Files whose checksums are right and whose descriptions are not.

use lichen_core::Vocabulary;
use serde_json::{Value, json};

use super::*;
use crate::Size;
use crate::classifier::{Architecture, Classifier, LabelledText};
use crate::lm::{self, Activation, NeuralModel, OutputLayer};
use crate::mixer::Mixer;
use crate::tagger::{self, TaggedSentence, Tagger};
use crate::translator::AutodiffNetwork;

const SIZE: Size = Size { layers: 1, hidden: 4, embedding: 4 };

/// `file` must open, and must be refused after any one of the `changes`, each a JSON pointer and a new value.
#[track_caller]
fn check<T>(file: ModelFile, open: impl Fn(&ModelFile) -> Result<T, ModelFileError>, changes: &[(&str, Value)]) {
    assert!(open(&file).is_ok());
    for (pointer, value) in changes {
        let mut description: Value = file.description(file.kind()).unwrap();
        *description.pointer_mut(pointer).unwrap() = value.clone();
        let changed =
            ModelFile::read(&file.to_bytes()).unwrap().with_bytes(DESCRIPTION, description.to_string().into());
        assert_eq!(open(&changed).err(), Some(Damaged), "{pointer} as {value}");
    }
}

#[test]
fn a_language_model_of_a_false_shape_is_refused() {
    let Size { layers, hidden, embedding } = SIZE;
    let kind = lm::Kind::FeedForward;
    let output = OutputLayer::Softmax;
    let shape = lm::Shape { kind, order: 3, activation: Activation::Tanh, layers, hidden, embedding, output };
    let model = NeuralModel::new(shape, Vocabulary::default(), vec![1; 3], None, 0);
    let changes = [
        ("/shape/order", json!(0)),
        ("/shape/layers", json!(u64::MAX)),
        ("/shape/hidden", json!(1_u64 << 40)),
        ("/shape/hidden", json!(60_000)),
        ("/counts", json!([1])),
        ("/counts/0", json!(u64::MAX)),
        ("/vocabulary", json!(["a", "<s>", "</s>", "<unk>"])),
    ];
    check(model.to_file(), NeuralModel::from_file, &changes);
}

#[test]
fn a_tagger_or_classifier_whose_lists_disagree_is_refused() {
    let words = vec!["a".into(); 2];
    let text = [TaggedSentence { words: words.clone(), tags: vec!["a".into(); 2] }];
    let tagger = Tagger::new(tagger::Kind::Window.into(), SIZE, "upos", &text, None, 0);
    let changes = [("/lexicon/counts", json!([])), ("/lexicon/counts/0/0/0", json!(1)), ("/size/hidden", json!(0))];
    check(tagger.to_file(), Tagger::from_file, &changes);
    let classifier =
        Classifier::new(SIZE, Architecture::Bidirectional, &[LabelledText { words, label: "a".into() }], None, 0);
    let changes = [("/inventory/counts", json!([])), ("/inventory/embedding", json!(u64::MAX))];
    check(classifier.to_file(), Classifier::from_file, &changes);
}

#[test]
fn a_translation_network_of_a_false_shape_is_refused() {
    let file = include_bytes!("../../../cli/tests/engines/format-1-trained/models/network/rnn.safetensors");
    let changes = [("/end", json!(1 << 20)), ("/shape/width", json!(1_u64 << 62)), ("/sizes/0", json!(u64::MAX))];
    check(ModelFile::read(file).unwrap(), AutodiffNetwork::recurrent, &changes);
}

#[test]
fn a_mixer_of_no_models_is_refused() {
    let mut builder = crate::layers::Builder::new(0);
    builder.dense("hidden", 1, 64);
    builder.dense("output", 64, 0);
    let file = ModelFile::new("mixer", &json!({ "shares": [], "scales": [] })).with_weights("", &builder.weights);
    assert_eq!(Mixer::from_file(&file).err(), Some(Damaged));
}
