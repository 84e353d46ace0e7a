//! Finds the pairs of a memory whose sides plainly do not translate each other, as when a row of a table has slipped.
//!
//! Each word has a few *partners* in the other language, by their Dice scores. In a sound pair it meets one about as often
//! as it does in its other pairs, and in a misaligned pair only by chance. Rows slip in runs, so that evidence feeds an HMM
//! whose state says which row has a source's translation. Its transitions are fitted to each memory, and so one that is
//! mostly sound needs more evidence against a pair.

use std::array::from_fn;

use lichen_core::dot;
use lichen_mapped::{ListSpool, Lists};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::fuzzy::first;

/// The most pairs of one word in which its partners are sought.
const SAMPLE: usize = 48;
const MAX_PARTNERS: usize = 4;
/// Two words are partners only if they meet this often, so no pair vouches for itself.
const MIN_MEETINGS: u32 = 3;
const MIN_DICE: f32 = 0.1;
/// The least Dice score of a partner, as a share of the best one's.
const MIN_SHARE: f32 = 0.4;
/// A pair's words are not independent, and each match is seen from both sides, so their evidence counts for this much.
const EVIDENCE_WEIGHT: f32 = 0.5;
/// The evidence against misalignment of a rare word that is on both sides, as a name is, in nats.
const COPIED: f32 = 3.0;
/// The bounds on one pair's evidence, in nats. Neighbours are often alike, and one that fits even better shows no slip.
const MAX_AGAINST: f32 = 12.0;
const MAX_FOR: f32 = 3.0;
/// The least probability at which a pair counts as misaligned.
const SURE: f32 = 0.8;
const EM_ROUNDS: usize = 6;
/// For each state, how many rows further on a source's translation is. In the last it is nowhere near.
const OFFSETS: [Option<isize>; 4] = [Some(0), Some(-1), Some(1), None];
/// The probability of each state after a sound pair that EM begins with, which weighs as much as [`PRIOR_PAIRS`] pairs.
const USUAL_ENTRIES: States = [0.9948, 1e-4, 1e-4, 0.005];
const PRIOR_PAIRS: f32 = 100.0;
/// The probability that a slip goes on for another row.
const PERSISTENCE: f32 = 0.92;

/// What one word's pairs show.
struct Partners {
    words: Vec<u32>,
    /// The number of its pairs that were looked at, and of those that have a partner.
    sampled: f32,
    met: f32,
    /// The chance that any text has a partner.
    chance: f32,
}

/// A pair whose sides do not translate each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Misaligned {
    /// The pair's number.
    pub pair: usize,
    /// The number of the neighbour that has its translation, if the rows have slipped.
    pub neighbour: Option<usize>,
}

/// A probability for each state.
type States = [f32; OFFSETS.len()];

/// The misaligned pairs, in order. `sides` has the words of each source, and of each translation.
pub fn misaligned_pairs(sides: &[Lists<u32>; 2]) -> Vec<Misaligned> {
    let pairs = sides[0].len();
    let sets = sides.each_ref().map(word_sets);
    let frequencies = sets.each_ref().map(frequencies);
    let partners =
        [0, 1].map(|side| partners(&sets[side], &sets[1 - side], [&frequencies[side], &frequencies[1 - side]]));
    let row = |pair: usize, offset: Option<isize>| pair.checked_add_signed(offset?).filter(|&row| row < pairs);
    let likelihood = |pair: usize, row: usize| {
        let [source, target] = [sets[0].get(pair), sets[1].get(row)];
        let [one, other] = [evidence(&partners[0], source, target), evidence(&partners[1], target, source)];
        // A compound or a rare word explains nothing, so only what both sides lack counts against a pair.
        let against = (EVIDENCE_WEIGHT * (one + other)).min(1.5 * one.min(other).max(0.0));
        (-against).clamp(-MAX_AGAINST, MAX_FOR).exp()
    };
    let emitted = |pair| OFFSETS.map(|offset| row(pair, offset).map_or(1.0, |row| likelihood(pair, row)));
    let emissions = Vec::from_iter((0..pairs).map(emitted));
    let mut entries = USUAL_ENTRIES;
    let mut posteriors = Vec::new();
    (0..EM_ROUNDS).for_each(|_| (posteriors, entries) = forward_backward(&emissions, entries));
    let misaligned = |(pair, states): (usize, States)| {
        let neighbour = (1..OFFSETS.len()).find(|&state| states[state] >= SURE).and_then(|at| row(pair, OFFSETS[at]));
        (1.0 - states[0] >= SURE).then_some(Misaligned { pair, neighbour })
    };
    posteriors.into_iter().enumerate().filter_map(misaligned).collect()
}

/// Each pair's posteriors, and the probabilities that they suggest for the state after a sound pair.
fn forward_backward(emissions: &[States], entries: States) -> (Vec<States>, States) {
    let transitions: [States; 4] = from_fn(|from| {
        let stays = if OFFSETS[from].is_some_and(|offset| offset != 0) { PERSISTENCE } else { 0.0 };
        from_fn(|to| stays * f32::from(to == from) + (1.0 - stays) * entries[to])
    });
    let predicted = |before: States, to: usize| dot(&before, &transitions.map(|from| from[to]));
    let normalized = |states: States| states.map(|one| one / states.iter().sum::<f32>());
    let mut all: Vec<States> = Vec::with_capacity(emissions.len());
    for emitted in emissions {
        let before = all.last().copied().unwrap_or([1.0, 0.0, 0.0, 0.0]);
        all.push(normalized(from_fn(|to| emitted[to] * predicted(before, to))));
    }
    let mut counts = USUAL_ENTRIES.map(|probability| f64::from(PRIOR_PAIRS * probability));
    for pair in (1..all.len()).rev() {
        let before = all[pair - 1];
        let gains: States = from_fn(|to| all[pair][to] / predicted(before, to));
        let joint: [States; 4] = from_fn(|from| from_fn(|to| before[from] * transitions[from][to] * gains[to]));
        all[pair - 1] = joint.map(|from| from.iter().sum());
        counts.iter_mut().zip(joint[0]).for_each(|(count, one)| *count += f64::from(one));
    }
    (all, normalized(counts.map(|count| count as f32)))
}

/// Each text's distinct words, sorted.
pub(crate) fn word_sets(texts: &Lists<u32>) -> Lists<u32> {
    let mut sets = ListSpool::default();
    let mut words = Vec::new();
    for text in texts.iter() {
        text.clone_into(&mut words);
        words.sort_unstable();
        words.dedup();
        sets.push(&words);
    }
    sets.finish()
}

fn frequencies(sets: &Lists<u32>) -> FxHashMap<u32, u32> {
    let mut counts = FxHashMap::default();
    (0..sets.len()).flat_map(|pair| sets.get(pair)).for_each(|&word| *counts.entry(word).or_default() += 1);
    counts
}

fn partners(own: &Lists<u32>, other: &Lists<u32>, frequencies: [&FxHashMap<u32, u32>; 2]) -> FxHashMap<u32, Partners> {
    // For each word, how many of its pairs have gone by, and an even sample of them.
    let mut samples = FxHashMap::<u32, (usize, Vec<usize>)>::default();
    for (pair, &word) in (0..own.len()).flat_map(|pair| own.get(pair).iter().map(move |word| (pair, word))) {
        let frequency = frequencies[0][&word];
        if frequency >= MIN_MEETINGS {
            let (passed, sample) = samples.entry(word).or_default();
            sample.extend(passed.is_multiple_of((frequency as usize).div_ceil(SAMPLE)).then_some(pair));
            *passed += 1;
        }
    }
    let mut meetings = FxHashMap::<u32, u32>::default();
    let of_word = |(word, (frequency, sample)): (u32, (usize, Vec<usize>))| {
        sample.iter().flat_map(|&pair| other.get(pair)).for_each(|&found| *meetings.entry(found).or_default() += 1);
        let dice = |(found, count): (u32, u32)| {
            let (frequency, of_found) = (frequency as f32, frequencies[1][&found] as f32);
            (found, 2.0 * (count as f32 * frequency / sample.len() as f32).min(of_found) / (frequency + of_found))
        };
        let scored = meetings.drain().filter(|met| met.1 >= MIN_MEETINGS).map(dice).filter(|one| one.1 >= MIN_DICE);
        let best = first(scored.collect(), MAX_PARTNERS, |a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        // Far below the best, a word is more likely to have met this one by chance, and so to let a wrong pair vouch for itself.
        let words = Vec::from_iter(best.iter().filter(|found| found.1 >= MIN_SHARE * best[0].1).map(|found| found.0));
        let met = sample.iter().filter(|&&pair| has_any(other.get(pair), &words)).count() as f32;
        let absent: f32 = words.iter().map(|found| 1.0 - frequencies[1][found] as f32 / other.len() as f32).product();
        (word, Partners { words, sampled: sample.len() as f32, met, chance: 1.0 - absent })
    };
    samples.into_iter().map(of_word).filter(|(_, found)| !found.words.is_empty()).collect()
}

fn has_any(sorted: &[u32], words: &[u32]) -> bool {
    words.iter().any(|word| sorted.binary_search(word).is_ok())
}

/// The log of how much likelier one side's words are to meet just these in a misaligned pair than in a sound one.
fn evidence(partners: &FxHashMap<u32, Partners>, own: &[u32], other: &[u32]) -> f32 {
    let of_word = |&word: &u32| {
        let Some(Partners { words, sampled, met, chance }) = partners.get(&word) else {
            return -COPIED * f32::from(has_any(other, &[word]));
        };
        let is_met = has_any(other, words) || has_any(other, &[word]);
        // The pair itself is left out, and one more is counted that goes by chance.
        let usual = (met - f32::from(is_met) + chance) / sampled;
        match () {
            () if usual <= *chance => 0.0,
            () if is_met => (chance / usual).ln(),
            () => ((1.0 - chance) / (1.0 - usual).max(0.5 / sampled)).ln().max(0.0),
        }
    };
    own.iter().map(of_word).sum()
}

#[test]
fn slipped_rows_are_found_and_a_sound_memory_keeps_all_its_pairs() {
    let mut random = fastrand::Rng::with_seed(5);
    // Word `n` is translated as `n + 1000`, except that one in ten is left out.
    let mut pair = |_| {
        let source = Vec::from_iter((0..7).map(|_| random.u32(..150)));
        let target = source.iter().filter(|_| random.u32(..10) > 0).map(|word| word + 1000).collect();
        [source, target]
    };
    let mut pairs = Vec::from_iter((0..600).map(&mut pair));
    let sides = |pairs: &[[Vec<u32>; 2]]| [0, 1].map(|side| pairs.iter().map(|pair| pair[side].clone()).collect());
    assert_eq!(misaligned_pairs(&sides(&pairs)), []);
    (300..360).for_each(|row| pairs[row][1] = pairs[row + 1][1].clone());
    (1..=10).for_each(|step| pairs[20 * step][1] = pairs[500 + step][1].clone());
    let (slipped, lost): (Vec<_>, Vec<_>) =
        misaligned_pairs(&sides(&pairs)).into_iter().partition(|one| (300..=360).contains(&one.pair));
    // A run's first row has no neighbour with its translation, so where the run begins is less sure.
    let mended = slipped.iter().filter(|one| one.neighbour == Some(one.pair - 1) && one.pair > 300).count();
    assert!(mended >= 58, "{slipped:?}");
    let is_planted = |one: &Misaligned| one.pair <= 200 && one.pair.is_multiple_of(20) && one.neighbour.is_none();
    assert!(lost.len() >= 7 && lost.iter().all(is_planted), "{lost:?}");
}
