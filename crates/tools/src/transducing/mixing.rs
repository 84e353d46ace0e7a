//! Fits the two factors of a hybrid: those that give the right outputs of the dev inputs the most probability.

use lichen_core::{Reporter, dot};
use lichen_neural::arc_scorer::ArcScorer;
use lichen_search::trellis;
use lichen_symbolic::transducer::Joint;
use rayon::prelude::*;

use super::alphabets::{Alphabets, Split};
use super::evaluation::grouped;
use super::{mix, network_scores};

const DEFAULT_FACTORS: [f32; 2] = [0.4, 0.6];
const MIN_INPUTS: usize = 20;
const MAX_INPUTS: usize = 1000;
const LIST: usize = 20;

/// An output's scores by the n-grams and by the network, and whether it is right.
type Candidate = ([f32; 2], bool);

pub fn fit<'a>(
    joint: &Joint,
    arc_scorer: &ArcScorer,
    alphabets: &Alphabets,
    dev: impl Iterator<Item = &'a Split>,
    reporter: &Reporter,
) -> [f32; 2] {
    let candidates = |(symbols, references): (&[String], Vec<&[String]>)| -> Vec<Candidate> {
        let input = alphabets.input(symbols);
        let mut unrolled = joint.unroll(&input.symbols, &input.copies);
        let scores = [
            unrolled.trellis.edges.iter().map(|edge| edge.score).collect(),
            network_scores(arc_scorer, &input, &unrolled),
        ];
        mix(&mut unrolled.trellis, &scores[1], DEFAULT_FACTORS);
        let candidate = |path: trellis::Path| {
            let is_right = references
                .iter()
                .any(|right| alphabets.texts(&input, &path.output).eq(right.iter().map(String::as_str)));
            (scores.each_ref().map(|scores| path.edges.iter().map(|&edge| scores[edge]).sum()), is_right)
        };
        trellis::best(&unrolled.trellis, &[], LIST, LIST).into_iter().map(candidate).collect()
    };
    let lists: Vec<_> = grouped(dev).into_par_iter().take(MAX_INPUTS).map(candidates).collect();
    let useful: Vec<_> = lists.iter().filter(|list| list.iter().any(|one| one.1)).collect();
    if useful.len() < MIN_INPUTS {
        return DEFAULT_FACTORS;
    }
    let grid =
        (1..=20).flat_map(|counts| (1..=20).map(move |network| [counts, network].map(|steps| steps as f32 / 20.0)));
    let fits = grid.map(|factors| (useful.iter().map(|list| log_likelihood(list, factors)).sum::<f32>(), factors));
    let factors = fits.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(DEFAULT_FACTORS, |best| best.1);
    let error = |factors: [f32; 2]| {
        let is_right = |list: &&Vec<Candidate>| {
            list.iter().max_by(|a, b| dot(&a.0, &factors).total_cmp(&dot(&b.0, &factors))).is_some_and(|best| best.1)
        };
        100.0 - 100.0 * lists.iter().filter(is_right).count() as f32 / lists.len() as f32
    };
    let [both, counts, network] = [factors, [1.0, 0.0], [0.0, 1.0]].map(error);
    reporter.notice(format_args!(
        "The n-grams weigh {} and the network {}. Dev word error: {both:.1}%, from {counts:.1}% and {network:.1}% for each alone",
        factors[0], factors[1]
    ));
    factors
}

fn log_likelihood(list: &[Candidate], factors: [f32; 2]) -> f32 {
    let highest = list.iter().map(|one| dot(&one.0, &factors)).fold(f32::MIN, f32::max);
    let mass = |one: &Candidate| (dot(&one.0, &factors) - highest).exp();
    (list.iter().filter(|one| one.1).map(mass).sum::<f32>() / list.iter().map(mass).sum::<f32>()).max(1e-9).ln()
}
