//! A logistic regression on whether two source words keep their order in a translation.
//!
//! It sees the words' classes, endings and neighbours, and so can order words that have never stood together.

use crate::linear::{Learner, Traits, Weights, feature};

/// The greatest distance between two words that the model orders.
const WINDOW: usize = 10;

/// Each two positions of a sentence that are within the window, the earlier first.
fn near_pairs(len: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..len).flat_map(move |first| (first + 1..len.min(first + 1 + WINDOW)).map(move |second| (first, second)))
}

/// Replaces `features` with those of two words of a sentence.
fn describe(sentence: &[Traits], first: usize, second: usize, features: &mut Vec<u32>) {
    let [a, b, before, next, previous, after] =
        [first, second, first.wrapping_sub(1), first + 1, second - 1, second + 1].map(|at| Traits::at(sentence, at));
    let distance = (second - first).min(4) as u32;
    let are_neighbours = u32::from(distance == 1);
    features.clear();
    features.extend([
        feature(0, [(second - first) as u32]),
        feature(1, [a.word, distance]),
        feature(2, [b.word, distance]),
        feature(3, [a.word, b.word]),
        feature(4, [a.class, b.class, are_neighbours]),
        feature(5, [a.word, b.class]),
        feature(6, [a.class, b.word]),
        feature(7, [a.ending, b.ending, are_neighbours]),
        feature(8, [a.translation, b.translation, are_neighbours]),
        feature(9, [a.word]),
        feature(10, [b.word]),
        feature(11, [before.word, a.word]),
        feature(12, [b.word, after.word]),
        feature(13, [a.word, next.word]),
        feature(14, [previous.word, b.word]),
        feature(15, [before.word, distance]),
        feature(16, [after.word, distance]),
        feature(17, [before.class, a.class, are_neighbours]),
        feature(18, [b.class, after.class, are_neighbours]),
        feature(19, [a.ending, distance]),
        feature(20, [b.ending, distance]),
        feature(21, [a.translation, distance]),
        feature(22, [b.translation, distance]),
        feature(23, [a.class, next.class, previous.class, b.class]),
    ]);
    for between in &sentence[first + 1..second] {
        features.extend([
            feature(24, [between.word]),
            feature(25, [between.word, a.class]),
            feature(26, [between.word, b.class]),
            feature(27, [between.class, a.word]),
        ]);
    }
}

/// For each of `len` source words, a number that orders it as the target positions that it is linked to do.
pub fn places(links: impl Iterator<Item = [usize; 2]>, len: usize) -> Vec<Option<usize>> {
    let mut ends: Vec<Option<[usize; 2]>> = vec![None; len];
    for [source, target] in links {
        let [first, last] = ends[source].unwrap_or([target; 2]);
        ends[source] = Some([first.min(target), last.max(target)]);
    }
    ends.into_iter().map(|ends| ends.map(|[first, last]| first + last)).collect()
}

/// Learns from one sentence and its links.
pub fn learn(learner: &mut Learner, sentence: &[Traits], links: &[[u32; 2]]) {
    let places = places(links.iter().map(|link| link.map(|at| at as usize)), sentence.len());
    let mut features = Vec::new();
    for (first, second) in near_pairs(sentence.len()) {
        let Some((a, b)) = places[first].zip(places[second]).filter(|(a, b)| a != b) else { continue };
        describe(sentence, first, second, &mut features);
        let predicted = 1.0 / (1.0 + (-learner.score(features.iter().copied())).exp());
        learner.update(features.iter().copied(), f32::from(a < b) - predicted);
    }
}

/// For each two words, the cost of translating the one before the other: the log odds against it, if it is the less
/// likely order. `linked` has each word's probability of having a translation at all.
pub fn costs(weights: &Weights, sentence: &[Traits], linked: &[f32]) -> Vec<Vec<f32>> {
    let mut costs = vec![vec![0.0; sentence.len()]; sentence.len()];
    let mut features = Vec::new();
    for (first, second) in near_pairs(sentence.len()) {
        describe(sentence, first, second, &mut features);
        // Distant pairs are many, and mostly repeat what near ones say.
        let share = linked[first] * linked[second] / ((second - first) as f32).sqrt();
        let log_odds = share * weights.score(features.iter().copied());
        costs[first][second] = (-log_odds).max(0.0);
        costs[second][first] = log_odds.max(0.0);
    }
    costs
}
