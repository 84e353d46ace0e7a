//! IBM Model 1 as Brown et al. (1993) define it: a uniform start, one null word, and nothing smoothed or pruned.

use rustc_hash::FxHashMap;

use super::Posteriors;

/// The source that stands for the null word.
const NULL: u32 = u32::MAX;

/// One direction's translation probabilities.
pub struct Model1 {
    /// For a source and a target word, `t(target | source)` and the expected count of the iteration in hand.
    table: FxHashMap<[u32; 2], [f64; 2]>,
}

impl Model1 {
    /// Runs EM on pairs of a source and a target. `report` is given the number of iterations so far, from 0, and the
    /// natural log likelihood of the targets, given their sources and their lengths.
    pub fn train(pairs: &[[&[u32]; 2]], iterations: usize, mut report: impl FnMut(usize, f64)) -> Self {
        let targets: rustc_hash::FxHashSet<&u32> = pairs.iter().flat_map(|pair| pair[1]).collect();
        let start = [(targets.len() as f64).recip(), 0.0];
        let mut table = FxHashMap::default();
        for [source, target] in pairs {
            table.extend(target.iter().flat_map(|&word| cells(source, word)).map(|words| (words, start)));
        }
        let mut model = Self { table };
        for iteration in 0..=iterations {
            let mut totals = FxHashMap::default();
            report(iteration, pairs.iter().map(|&pair| model.count(pair, &mut totals)).sum());
            if iteration < iterations {
                model.table.iter_mut().for_each(|(words, cell)| *cell = [cell[1] / totals[&words[0]], 0.0]);
            }
        }
        model
    }

    /// The E-step for one pair, which returns the pair's log likelihood.
    fn count(&mut self, [source, target]: [&[u32]; 2], totals: &mut FxHashMap<u32, f64>) -> f64 {
        let mut log_likelihood = 0.0;
        for &word in target {
            let sum = self.sum(source, word);
            log_likelihood += (sum / (source.len() + 1) as f64).ln();
            for words in cells(source, word) {
                let [probability, count] = self.table.entry(words).or_default();
                *count += *probability / sum;
                *totals.entry(words[0]).or_default() += *probability / sum;
            }
        }
        log_likelihood
    }

    fn probability(&self, words: [u32; 2]) -> f64 {
        self.table.get(&words).map_or(0.0, |cell| cell[0])
    }

    fn sum(&self, source: &[u32], word: u32) -> f64 {
        cells(source, word).map(|words| self.probability(words)).sum()
    }

    /// Each source word or `None` for the null word, each target word that it came with, and `t(target | source)`.
    pub fn entries(&self) -> impl Iterator<Item = (Option<u32>, u32, f64)> {
        self.table.iter().map(|(&[source, target], cell)| (Some(source).filter(|&word| word != NULL), target, cell[0]))
    }

    /// The probability of each link of a pair that the model was trained on.
    pub fn posteriors(&self, [source, target]: [&[u32]; 2]) -> Posteriors {
        let mut found = Posteriors::default();
        for &word in target {
            let sum = self.sum(source, word);
            found.grid.extend(cells(source, word).map(|words| (self.probability(words) / sum) as f32));
            found.nulls.extend(found.grid.pop());
        }
        found
    }
}

/// A target word with each word that could have generated it, of which the null word is the last.
fn cells(source: &[u32], target: u32) -> impl Iterator<Item = [u32; 2]> {
    source.iter().chain(&[NULL]).map(move |&word| [word, target])
}

#[test]
fn an_iteration_gives_what_a_sum_over_every_alignment_does() {
    let pairs: [[&[u32]; 2]; 3] = [[&[0, 1], &[5, 6, 6]], [&[0, 2, 0], &[5, 7]], [&[2], &[7, 6]]];
    let before = Model1::train(&pairs, 2, |_, _| ());
    let mut likelihoods = Vec::new();
    let after = Model1::train(&pairs, 3, |_, likelihood| likelihoods.push(likelihood));
    let mut counts = FxHashMap::<[u32; 2], f64>::default();
    let mut log_likelihood = 0.0;
    for [source, target] in pairs {
        let source = [source, &[NULL]].concat();
        let ways = source.len().pow(target.len() as u32);
        let links = |way: usize| {
            Vec::from_iter(
                (0..).zip(target).map(|(at, &word)| [source[way / source.len().pow(at) % source.len()], word]),
            )
        };
        let weight = |way| links(way).into_iter().map(|words| before.probability(words)).product::<f64>();
        let total: f64 = (0..ways).map(weight).sum();
        log_likelihood += (total / ways as f64).ln();
        (0..ways).for_each(|way| {
            links(way).into_iter().for_each(|words| *counts.entry(words).or_default() += weight(way) / total)
        });
    }
    assert!((likelihoods[2] - log_likelihood).abs() < 1e-9 && likelihoods.is_sorted());
    for (&words, count) in &counts {
        let total: f64 = counts.iter().filter(|other| other.0[0] == words[0]).map(|other| other.1).sum();
        assert!((after.probability(words) - count / total).abs() < 1e-9);
    }
}
