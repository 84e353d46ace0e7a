use lichen_core::{Graph, Trellis, Word};
use serde_json::json;

use super::joint::estimate;
use super::segmentation::Segmentations;
use super::*;
use crate::checked::check_refusals;

fn string(random: &mut fastrand::Rng, lengths: std::ops::Range<usize>, letters: u32) -> Vec<Word> {
    (0..random.usize(lengths)).map(|_| Word(random.u32(..letters))).collect()
}

/// A cipher in which 0 is silent, 1 is written twice, and 2 followed by 3 is one symbol.
fn enciphered(input: &[Word]) -> Vec<Word> {
    match input {
        [] => Vec::new(),
        [Word(0), rest @ ..] => enciphered(rest),
        [Word(1), rest @ ..] => [vec![Word(1), Word(0)], enciphered(rest)].concat(),
        [Word(2), Word(3), rest @ ..] => [vec![Word(20)], enciphered(rest)].concat(),
        [first, rest @ ..] => [vec![*first], enciphered(rest)].concat(),
    }
}

/// Every sequence of `units` that reads `input`, with what it writes.
fn spellings(units: &[Strings], input: &[Word]) -> Vec<(Vec<u32>, Vec<Word>)> {
    let mut all = Vec::from_iter(input.is_empty().then(Default::default));
    for (number, [read, written]) in (0..).zip(units) {
        for (segmentation, output) in input.strip_prefix(&read[..]).map_or(Vec::new(), |rest| spellings(units, rest)) {
            all.push(([vec![number], segmentation].concat(), [written.clone(), output].concat()));
        }
    }
    all
}

/// Every path's output and score, sorted.
fn paths(trellis: &Trellis, node: u32) -> Vec<(Vec<Word>, f32)> {
    let mut all = Vec::from_iter((node as usize + 1 == trellis.nodes).then(Default::default));
    for edge in trellis.edges.iter().filter(|edge| edge.from == node) {
        assert!(edge.to > node);
        let longer = |(output, score): (Vec<Word>, f32)| ([trellis.writes(edge), &output].concat(), edge.score + score);
        all.extend(paths(trellis, edge.to).into_iter().map(longer));
    }
    all.sort_by(|a, b| a.partial_cmp(b).unwrap());
    all
}

#[track_caller]
fn assert_alike(found: &[(Vec<Word>, f32)], expected: &[(Vec<Word>, f32)]) {
    let is_alike = found.iter().zip(expected).all(|(a, b)| a.0 == b.0 && (a.1 - b.1).abs() < 1e-4);
    assert!(found.len() == expected.len() && is_alike, "{found:?}\n{expected:?}");
}

#[test]
fn sums_shares_and_best_cuts_are_those_of_enumeration() {
    let mut random = fastrand::Rng::with_seed(1);
    let pairs: Vec<Strings> = (0..30).map(|_| [string(&mut random, 2..5, 3), string(&mut random, 1..5, 2)]).collect();
    let segmentations = Segmentations::new(&pairs);
    let units: Vec<Strings> = segmentations.units.iter().map(|unit| unit.map(Vec::from)).collect();
    let weights: Vec<f64> = units.iter().map(|_| 0.1 + random.f64()).collect();
    let scores: Vec<f64> = weights.iter().map(|weight| weight.ln()).collect();
    let weight = |segmentation: &[u32]| segmentation.iter().map(|&unit| weights[unit as usize]).product::<f64>();
    for pair in &pairs {
        let all = spellings(&units, &pair[0]).into_iter().filter(|one| one.1 == pair[1]);
        let all = Vec::from_iter(all.map(|one| one.0));
        let (total, shares) = segmentations.expect(pair, &weights);
        assert!((total / all.iter().map(|segmentation| weight(segmentation)).sum::<f64>() - 1.0).abs() < 1e-9);
        let mut counts = vec![0.0; units.len()];
        shares.into_iter().for_each(|(unit, share)| counts[unit as usize] += share);
        all.iter().for_each(|segmentation| {
            segmentation.iter().for_each(|&unit| counts[unit as usize] -= weight(segmentation) / total)
        });
        assert!(counts.iter().all(|left: &f64| left.abs() < 1e-9));
        let best = weight(&segmentations.best(pair, &scores).unwrap());
        assert!(all.iter().all(|segmentation| weight(segmentation) < best + 1e-9));
    }
}

#[test]
fn an_unrolled_model_has_every_path_with_its_ngram_score() {
    let mut random = fastrand::Rng::with_seed(2);
    let unit = |read: &[u32], written: &[u32]| [read, written].map(|side| side.iter().copied().map(Word).collect());
    let units: Vec<Strings> =
        vec![unit(&[0], &[]), unit(&[0], &[5]), unit(&[0, 1], &[6]), unit(&[1], &[5, 6]), unit(&[1], &[6])];
    let segmentations: Vec<Vec<u32>> =
        (0..40).map(|_| string(&mut random, 1..7, 5).iter().map(|id| id.0).collect()).collect();
    for order in [2, 3, 5] {
        let ngrams = estimate(segmentations.iter().map(Vec::as_slice), order).unwrap();
        let joint = Joint::count(Units(units.clone()), segmentations.iter().map(Vec::as_slice), order).unwrap();
        let with_copy = [&units[..], &[unit(&[2], &[2])]].concat();
        for _ in 0..15 {
            let input = string(&mut random, 1..6, 3);
            let score = |(segmentation, output): (Vec<u32>, Vec<Word>)| {
                let words = segmentation.iter().map(|unit| ngrams.vocabulary.id(&unit.to_string()));
                let found = ngrams.score(&Vec::from_iter(words.chain([ngrams.vocabulary.end])));
                (output, found.iter().map(|one| one.log_prob).sum())
            };
            let mut expected: Vec<(_, f32)> = spellings(&with_copy, &input).into_iter().map(score).collect();
            expected.sort_by(|a, b| a.partial_cmp(b).unwrap());
            assert_alike(&paths(&joint.unroll(&input, &input).trellis, 0), &expected);
        }
    }
}

#[test]
fn a_general_transducer_is_composed_with_its_input() {
    let [a, b, x, y] = [0, 1, 7, 8].map(Word);
    let mut graph = Graph { states: 2, ..Graph::default() };
    graph.connect(0, 0, &[a], &[x, x], -1.0);
    graph.connect(0, 1, &[a, b], &[y], -2.0);
    graph.connect(0, 1, &[], &[y], -4.0);
    graph.connect(1, 1, &[b], &[], -0.5);
    graph.finals.push((1, -0.25));
    let general = General::new(graph.clone()).unwrap();
    assert_alike(&paths(&general.unroll(&[a, b]), 0), &[(vec![x, x, y], -5.75), (vec![y], -2.25)]);
    assert!(paths(&general.unroll(&[b, a]), 0).is_empty());

    let mut gaining = graph.clone();
    gaining.connect(1, 0, &[], &[], 5.0);
    assert!(General::new(gaining).is_none());
}

#[test]
fn mining_tells_a_cipher_from_unrelated_strings() {
    let mut random = fastrand::Rng::with_seed(3);
    let pair = |number: usize| {
        let input = string(&mut random, 5..9, 16);
        let other = string(&mut random, 5..9, 16);
        let output = enciphered(if number.is_multiple_of(3) { &input } else { &other });
        [input, output]
    };
    let posteriors = mine(&Vec::from_iter((0..450).map(pair)));
    let wrong =
        posteriors.iter().enumerate().filter(|&(number, &posterior)| number.is_multiple_of(3) != (posterior > 0.5));
    assert!(wrong.count() < 15);
}

#[test]
fn a_stored_transducer_that_refers_to_nothing_or_never_ends_is_refused() {
    let units = Units(vec![[vec![Word(0)], vec![Word(1)]], [vec![Word(1)], Vec::new()]]);
    let joint = Joint::count(units, [&[0, 1, 0][..]].into_iter(), 3).unwrap();
    let changes = [
        ("/contexts", json!([])),
        ("/contexts/2/shorter", json!(2)),
        ("/contexts/0/arcs/end", json!(999)),
        ("/arcs/0/next", json!(999)),
        ("/units/0/0/0", json!(5)),
    ];
    check_refusals(&joint, &changes);

    let mut graph = Graph { states: 2, transitions: Vec::new(), finals: vec![(1, 0.0)] };
    graph.connect(0, 1, &[], &[Word(0)], 1.0);
    let changes = [
        ("/states", json!(u32::MAX)),
        ("/transitions/0/to", json!(2)),
        ("/transitions/0/to", json!(0)),
        ("/transitions/0/symbols/1", json!(u32::MAX)),
        ("/finals/0/0", json!(2)),
    ];
    check_refusals(&General::new(graph).unwrap(), &changes);
}
