//! Each equation on a worked example, and training's scores against those of the search.

use std::path::Path;
use std::sync::Arc;

use lichen_core::conformance::check_scorer;
use lichen_core::{Candidate, Counts, Cursor, FusionMethod, Piece, Scorer, State};
use lichen_tensor::Precision;
use lichen_tensor::autodiff::Tape;

use super::*;
use crate::tokenizer::Subwords;
use crate::{ModelFile, Network};

type AnyNetwork = Arc<dyn Scorer<Source = [Piece], Token = Piece> + Send>;

const ALL_METHODS: [FusionMethod; 5] =
    [FusionMethod::Bias, FusionMethod::Lexicon, FusionMethod::Copy, FusionMethod::Phrases, FusionMethod::Ngram];

/// Counts that propose the same for every source piece. The source's end proposes the end.
struct Toy {
    end: [Piece; 1],
    pieces: usize,
}

impl Counts for Toy {
    fn candidates(&self, method: FusionMethod, source: &[Piece], _: Option<usize>) -> Vec<Candidate<'_>> {
        let own: &[(&[Piece], f32)] = match method {
            FusionMethod::Bias | FusionMethod::Lexicon => &[(&[Piece(2)], 0.8), (&[Piece(3)], 0.2)],
            FusionMethod::Copy => &[(&[Piece(1)], 1.0)],
            // No phrase goes on past the end, which is this piece in M2M-100's vocabulary.
            FusionMethod::Phrases if self.end == [Piece(2)] => &[(&[Piece(5), Piece(3)], 1.0)],
            FusionMethod::Phrases => &[(&[Piece(2), Piece(3)], 1.0)],
            FusionMethod::Ngram => return Vec::new(),
        };
        let at = |position| own.iter().map(move |&(pieces, probability)| Candidate { position, pieces, probability });
        (0..source.len())
            .flat_map(at)
            .chain([Candidate { position: source.len(), pieces: &self.end, probability: 1.0 }])
            .collect()
    }

    fn epsilon(&self, _: Piece) -> f32 {
        0.001
    }

    fn ngram_probability(&self, _: &[Piece], _: Piece, _: Option<usize>) -> f32 {
        1.0 / self.pieces as f32
    }

    fn ngram_context(&self, prefix: &[Piece], _: Option<usize>) -> ([f32; 3], Vec<Piece>) {
        ([prefix.len() as f32 / 3.0, 0.5, 0.0], Vec::new())
    }
}

/// A network whose four pieces always have 0.1, 0.2, 0.3 and 0.4, with a quarter of its attention on the source's end.
struct Steady;

impl Scorer for Steady {
    type Source = [Piece];
    type Token = Piece;

    fn end(&self) -> Piece {
        Piece(0)
    }

    fn cursor(&self, _: usize) -> Box<dyn Cursor<[Piece], Piece> + '_> {
        Box::new(Self)
    }
}

impl Cursor<[Piece], Piece> for Steady {
    fn start(&mut self, sources: &[&[Piece]]) -> Vec<State> {
        vec![State(0); sources.len()]
    }

    fn advance(&mut self, state: State, _: Piece) -> State {
        state
    }

    fn predict(&mut self, _: &[State]) {}

    fn log_prob(&self, _: State, piece: Piece) -> f32 {
        (0.1 * (piece.0 + 1) as f32).ln()
    }

    fn best(&self, _: State) -> &[(Piece, f32)] {
        &[]
    }

    fn attention(&self, _: State) -> &[f32] {
        &[0.75, 0.25]
    }

    fn describe(&self, _: State, features: &mut Vec<f32>) {
        features.push(0.0);
    }

    fn retain(&mut self, _: &[State]) {}
}

fn log_prob(scorer: &dyn Scorer<Source = [Piece], Token = Piece>, source: &[Piece], target: &[Piece]) -> f32 {
    let mut cursor = scorer.cursor(1);
    let start = cursor.start(&[source])[0];
    let states = cursor.follow(start, target);
    cursor.predict(&states);
    states.into_iter().zip(target).map(|(state, &piece)| cursor.log_prob(state, piece)).sum()
}

/// Checks a target's probability when an alternative to the softmax has a weight of 0.4.
#[track_caller]
fn check_probability(method: FusionMethod, target: &[u32], expected: f32) {
    let mut builder = Builder::new(0);
    let fusion_layer = FusionLayer::new(&mut builder, &[method], 1);
    builder.weights[fusion_layer.gating.bias][0] = 1.5f32.ln();
    let counts = Box::new(Toy { end: [Piece(0)], pieces: 4 });
    let fused = FusedModel::new(Arc::new(Steady), counts, &fusion_layer.to_file(&builder.weights)).unwrap();
    let found = log_prob(&fused, &[Piece(1)], &Vec::from_iter(target.iter().copied().map(Piece))).exp();
    assert!((found - expected).abs() < 1e-5, "{found} is not {expected}");
}

/// By Eq. 179 the lexicon gives the pieces 0.25, 0, 0.6 and 0.15.
#[test]
fn the_bias_is_equation_177() {
    let products = [0.1 * 0.251, 0.2 * 0.001, 0.3 * 0.601, 0.4 * 0.151];
    (0..).zip(products).for_each(|(piece, product)| check_probability(FusionMethod::Bias, &[piece], product / 0.266));
}

#[test]
fn each_alternative_is_equation_180() {
    check_probability(FusionMethod::Lexicon, &[2], 0.6 * 0.3 + 0.4 * 0.6);
    check_probability(FusionMethod::Lexicon, &[1], 0.6 * 0.2);
    check_probability(FusionMethod::Copy, &[1], 0.6 * 0.2 + 0.4 * 0.75);
    check_probability(FusionMethod::Ngram, &[3], 0.6 * 0.4 + 0.4 * 0.25);
}

#[test]
fn a_phrase_that_is_begun_is_written_whole() {
    check_probability(FusionMethod::Phrases, &[2, 3], (0.6 * 0.3) * (0.6 * 0.4) + 0.4 * 0.75);
    check_probability(FusionMethod::Phrases, &[2, 1], (0.6 * 0.3) * (0.6 * 0.2));
}

/// The tape and the stored network are separate code, and so are the sum over cuts and the stepwise chances.
fn check_agreement(mut trainable: TrainableModel, tokenizer: &Tokenizer, folder: &Path, name: &str) {
    let mut random = fastrand::Rng::with_seed(3);
    for var in trainable.weights.vars().collect::<Vec<_>>() {
        trainable.weights[var].iter_mut().for_each(|weight| *weight += 0.1 * (random.f32() - 0.5));
    }
    trainable.files().into_iter().for_each(|(name, bytes)| std::fs::write(folder.join(name), bytes).unwrap());
    let file = |name: &str| ModelFile::read(&std::fs::read(folder.join(name)).unwrap()).unwrap();
    let network: AnyNetwork = match folder.join(RECURRENT_FILE).exists() {
        true => Arc::new(AutodiffNetwork::recurrent(&file(RECURRENT_FILE)).unwrap()),
        false => Arc::new(Network::open(folder, tokenizer, Precision::F32).unwrap()),
    };
    let toy = || Toy { end: [tokenizer.end()], pieces: trainable.body.output().pieces };
    let fused = FusedModel::new(network.clone(), Box::new(toy()), &file(FUSION_FILE)).unwrap();

    let pieces = |ids: &[u32]| Vec::from_iter(ids.iter().copied().map(Piece));
    let examples = [(&[4, 5, 6][..], &[5, 3, 4][..]), (&[7], &[4, 4, 7, 6, 3])];
    let mut examples = examples.map(|(source, target)| Example { source: pieces(source), target: pieces(target) });
    examples[0].target[0] = Piece(if tokenizer.end() == Piece(2) { 5 } else { 2 });
    examples.iter_mut().for_each(|one| one.target.push(tokenizer.end()));
    let counts = toy();
    // The counts are weighed by attention, so this checks that too.
    let taped = AutodiffNetwork::transformer(folder, tokenizer, Precision::F32).ok();
    assert_eq!(taped.is_none(), folder.join(RECURRENT_FILE).exists());
    let taped = taped.map(|taped| FusedModel::new(Arc::new(taped), Box::new(toy()), &file(FUSION_FILE)).unwrap());
    let all = [(&*network as &dyn Scorer<Source = _, Token = _>, None), (&fused, Some(&counts as _))];
    for (scorer, counts) in all.into_iter().chain(taped.iter().map(|taped| (taped as _, Some(&counts as _)))) {
        let task = Examples::new(&trainable, &[], &[], counts, Dropout::default());
        let mut tape = Tape::inference(&trainable.weights);
        let terms = task.terms(&mut tape, &examples.each_ref().map(|one| (one, None)));
        let trained: f32 = tape[terms].iter().sum();
        let searched: f32 = examples.iter().map(|one| log_prob(scorer, &one.source, &one.target)).sum();
        assert!((trained + searched).abs() < 2e-3, "{name}, counts {}: {trained} {searched}", counts.is_some());
        let cases = examples.each_ref().map(|one| (&one.source[..], one.target.clone()));
        check_scorer(scorer, &cases, &Vec::from_iter((0..toy().pieces as u32).map(Piece)));
    }
}

#[test]
fn a_new_network_scores_in_the_search_as_it_did_in_training() {
    let letters = ('a'..='z').chain(['▁']).map(|letter| (letter.to_string(), 5)).collect();
    let tokenizer = Subwords::new(letters, ["a b"].into_iter(), &[]).tokenizer();
    let shape = |has_hard_attention| Shape { layers: 2, width: 32, has_hard_attention };
    for (name, trainable) in [
        ("soft", TrainableModel::recurrent(shape(false), &tokenizer, &ALL_METHODS, 1)),
        ("hard", TrainableModel::recurrent(shape(true), &tokenizer, &ALL_METHODS, 1)),
        ("transformer", TrainableModel::transformer(shape(false), &tokenizer, &ALL_METHODS, 1)),
    ] {
        check_agreement(trainable, &tokenizer, tempfile::tempdir().unwrap().path(), name);
    }
}

#[test]
fn so_does_a_pretrained_one_of_each_family() {
    for name in ["t5", "t5-gated", "marian", "marian-separate", "m2m100", "nllb"] {
        let base = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name);
        let folder = tempfile::tempdir().unwrap();
        let tokenizer = Tokenizer::open(&base, &"en".parse().unwrap(), &"de".parse().unwrap()).unwrap();
        std::fs::copy(base.join("config.json"), folder.path().join("config.json")).unwrap();
        check_agreement(
            TrainableModel::pretrained(&base, &tokenizer, &[], &ALL_METHODS).unwrap(),
            &tokenizer,
            folder.path(),
            name,
        );
    }
}
