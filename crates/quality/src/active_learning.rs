//! Active learning: chooses the messages of a job whose review would teach the engine most about the others.
//!
//! It is a greedy maximum coverage of the job's n-grams, as in Eck, Vogel and Waibel (2005). An n-gram is worth more the
//! more other messages have it, and the fewer stored pairs do.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use lichen_memory::Memory;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

const LONGEST_GRAM: usize = 3;
/// One in this many of a job's messages is chosen, up to [`MAX_CHOSEN`].
const SHARE: usize = 5;
const MAX_CHOSEN: usize = 50;
/// A job of fewer messages is reviewed in one sitting, so its order does not matter.
const MIN_JOB: usize = 20;
/// How many of a word's newest pairs are read to count an n-gram.
const SAMPLE: usize = 100;

/// The places of the sources to review first, the most instructive first.
pub fn most_instructive(memory: &Memory, sources: &[&str]) -> Vec<usize> {
    let mut seen = FxHashSet::default();
    let distinct = Vec::from_iter((0..sources.len()).filter(|&at| seen.insert(sources[at])));
    if distinct.len() < MIN_JOB {
        return Vec::new();
    }
    let keys: Vec<_> = distinct.par_iter().map(|&at| memory.source_reader.keys(sources[at])).collect();
    let grams =
        Vec::from_iter(keys.iter().map(|keys| FxHashSet::from_iter((1..=LONGEST_GRAM).flat_map(|n| keys.windows(n)))));
    let mut counts = FxHashMap::<&[u32], usize>::default();
    grams.iter().flatten().for_each(|gram| *counts.entry(gram).or_default() += 1);
    // Whole numbers add up alike in any order.
    let worth =
        |(gram, count): (&'_ [u32], usize)| (1000.0 * (count - 1) as f32 / (1.0 + stored(memory, gram)).sqrt()) as u64;
    let shared = counts.into_iter().filter(|&(_, count)| count > 1);
    let mut worths = FxHashMap::from_iter(shared.map(|one| (one.0, worth(one))));

    // A message's worth can only fall, so one that is still the highest when it is counted again is the best.
    let mut queue = BinaryHeap::from_iter((0..distinct.len()).map(|at| (u64::MAX, Reverse(at))));
    let mut chosen = Vec::new();
    while chosen.len() < MAX_CHOSEN.min(distinct.len() / SHARE)
        && let Some((before, Reverse(at))) = queue.pop()
        && before > 0
    {
        let now = grams[at].iter().filter_map(|gram| worths.get(gram)).sum();
        if now < before {
            queue.push((now, Reverse(at)));
        } else {
            chosen.push(distinct[at]);
            grams[at].iter().for_each(|gram| _ = worths.remove(gram));
        }
    }
    chosen
}

/// About how many stored pairs have all the words of an n-gram.
fn stored(memory: &Memory, gram: &[u32]) -> f32 {
    let lists = Vec::from_iter(gram.iter().map(|&word| memory.index().pairs_with(word)));
    let rarest = lists.iter().copied().min_by_key(|list| list.len()).unwrap_or_default();
    let has_all = |pair: &&u32| lists.iter().all(|list| list.contains(pair));
    (rarest.iter().rev().take(SAMPLE).filter(has_all).count() * rarest.len()) as f32
        / rarest.len().clamp(1, SAMPLE) as f32
}

#[test]
fn a_message_is_chosen_for_new_words_that_others_share_and_no_chosen_one_has() {
    use lichen_memory::Entry;

    let entry = |number| Entry { source: format!("Open file {number}"), target: "Datei".into(), ..Entry::default() };
    let languages = lichen_core::LanguagePair { from: "en".parse().unwrap(), to: "de".parse().unwrap() };
    let memory = Memory::new(&languages, false, (0..100).map(entry));
    let mut job = Vec::from_iter((200..214).map(|number| format!("{number} file")));
    job.extend(
        ["keyframe 1", "keyframe 2", "keyframe easing", "easing 3", "proxy 4", "proxy 5", "aardvark"].map(String::from),
    );
    let sources = Vec::from_iter(job.iter().map(String::as_str));
    let chosen = Vec::from_iter(most_instructive(&memory, &sources).into_iter().map(|at| sources[at]));
    assert_eq!(chosen, ["keyframe easing", "200 file", "proxy 4"]);
    assert!(most_instructive(&memory, &sources[2..]).is_empty());
}
