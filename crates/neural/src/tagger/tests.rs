use lichen_tensor::autodiff::{Segments, Tape};

use super::*;
use crate::training::Task;
use crate::training::tests::train;

const SIZE: Size = Size { layers: 1, hidden: 12, embedding: 8 };

/// Invented words, which are verbs if they end in "ed" or come after "to".
fn text(sentences: usize, seed: u64) -> Vec<TaggedSentence> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut sentence = || {
        let mut one = TaggedSentence::default();
        for _ in 0..random.usize(1..7) {
            let stem: String = (0..3).map(|_| random.char('f'..='s')).collect();
            let (word, tag) = match random.u8(..3) {
                0 => ("to".to_owned(), "PART"),
                1 => (stem + "ed", "VERB"),
                _ => (stem, if one.words.last().is_some_and(|word| word.text == "to") { "VERB" } else { "NOUN" }),
            };
            one.words.push(word.into());
            one.tags.push(tag.into());
        }
        one
    };
    (0..sentences).map(|_| sentence()).collect()
}

#[test]
fn each_kind_tags_unknown_words_by_spelling_and_context() {
    let dev = text(50, 2);
    let text = text(300, 1);
    for kind in [Kind::Feedforward, Kind::Window, Kind::Recurrent, Kind::Bidirectional] {
        let mut tagger = Tagger::new(kind.into(), SIZE, "upos", &text, None, 0);
        tagger.weights = train(&Examples::new(&tagger, &text, &[], 0.1), &tagger.weights, 5);
        let tagger = Tagger::from_file(&ModelFile::read(&tagger.to_file().to_bytes()).unwrap()).unwrap();
        let error = Examples::new(&tagger, &text, &dev, 0.1).validate(&tagger.weights).unwrap();
        assert!(error < 2.0, "{kind:?}: {error}");
    }
}

#[test]
fn the_lectures_tagger_reads_three_words_and_no_spelling() {
    let design = Design { kind: Kind::Feedforward, is_words_only: true };
    let tagger = Tagger::new(design, SIZE, "upos", &text(12, 3), None, 0);
    let fourth_context = |sentence: &str| {
        let words = Vec::from_iter(sentence.split(' ').map(Token::from));
        let mut tape = Tape::inference(&tagger.weights);
        let bounds = Segments::uniform(1, words.len());
        let context =
            tagger.network.forward(&mut tape, &tagger.description, &Vec::from_iter(&words), &bounds, &[], 0.0);
        tape[context].row(3).to_vec()
    };
    let others = ["to x x x x", "x to x x x", "x x to x x", "x x x to x", "x x x x to", "x x x tooted x"];
    assert_eq!(
        others.map(|other| fourth_context(other) != fourth_context("x x x x x")),
        [false, true, true, true, false, false]
    );
}

#[test]
fn tags_that_only_the_vectors_tell_apart_are_learned() {
    let mut text = text(200, 4);
    for (word, tag) in text.iter_mut().flat_map(|one| one.words.iter_mut().zip(&one.tags)) {
        *word =
            Token { text: "x".into(), vector: vec![900.0, 50.0 + f32::from(tag == "VERB"), f32::from(tag == "NOUN")] };
    }
    let (text, dev) = text.split_at(150);
    let mut tagger = Tagger::new(Kind::Bidirectional.into(), SIZE, "upos", text, None, 0);
    tagger.weights = train(&Examples::new(&tagger, text, &[], 0.1), &tagger.weights, 8);
    let tagger = Tagger::from_file(&ModelFile::read(&tagger.to_file().to_bytes()).unwrap()).unwrap();
    assert!(Examples::new(&tagger, text, dev, 0.1).validate(&tagger.weights).unwrap() < 2.0);
}

#[test]
fn a_wide_search_finds_what_trying_every_sequence_does() {
    let text = text(12, 3);
    let sentences: Vec<&[Token]> = text.iter().map(|one| &one.words[..one.words.len().min(4)]).collect();
    for (kind, beam) in [(Kind::Window, 9), (Kind::Recurrent, 81)] {
        let mut tagger = Tagger::new(kind.into(), SIZE, "upos", &text, None, 0);
        tagger.weights.vars().for_each(|var| tagger.weights[var].iter_mut().for_each(|weight| *weight *= 3.0));
        for (words, found) in sentences.iter().zip(tagger.tag(&sentences, beam)) {
            let words: Vec<_> = words.iter().collect();
            let bounds = Segments::uniform(1, words.len());
            let mut tape = Tape::inference(&tagger.weights);
            let context = tagger.network.forward(&mut tape, &tagger.description, &words, &bounds, &[], 0.0);
            let mut cost = |tags: Vec<u32>| {
                let terms = tagger.nll(&mut tape, context, &tags, &bounds);
                tape[terms].iter().sum::<f32>()
            };
            let every = (0..81).map(|code| (0..words.len() as u32).map(|at| code / 3u32.pow(at) % 3).collect());
            let least = every.map(&mut cost).fold(f32::MAX, f32::min);
            assert!(
                cost(found.iter().map(|tag| tagger.description.tags.find(tag).unwrap().0).collect()) < least + 1e-4
            );
        }
    }
}
