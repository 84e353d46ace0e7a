//! Learns subwords by joining the commonest neighbours (Sennrich et al., 2016).

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use lichen_core::WordList;
use rustc_hash::FxHashMap;

/// The most characters that are learned from as one word. A longer word is taken in parts, as each merge reads all of
/// it.
const LONGEST_WORD: usize = 64;
const LONGEST_PIECE: usize = 20;

/// Every character of `words`, and up to `most` longer pieces, each with how often it is used in the end.
///
/// Joining stops at neighbours that come under `fewest` times, so a small text gets a small vocabulary.
pub fn learn_subwords<'a>(words: impl Iterator<Item = (&'a str, u64)>, fewest: u64, most: usize) -> Vec<(String, u64)> {
    let mut pieces = WordList::default();
    let mut spelled = Vec::new();
    for (word, count) in words {
        let letters: Vec<u32> = word.split_inclusive(|_| true).map(|letter| pieces.add(letter).0).collect();
        spelled.extend(letters.chunks(LONGEST_WORD).map(|part| (part.to_vec(), count)));
    }
    // For two neighbours: their count, and the words that may have them.
    let mut pairs: FxHashMap<[u32; 2], (u64, Vec<usize>)> = FxHashMap::default();
    for (number, (word, count)) in spelled.iter().enumerate() {
        for &two in word.array_windows() {
            let entry = pairs.entry(two).or_default();
            entry.0 += count;
            entry.1.push(number);
        }
    }
    let mut queue: BinaryHeap<_> = pairs.iter().map(|(&two, entry)| (entry.0, Reverse(two))).collect();
    let limit = pieces.texts().len() + most;
    while let Some((count, Reverse(two))) = queue.pop().filter(|top| top.0 >= fewest && pieces.texts().len() < limit) {
        let text = two.map(|piece| &*pieces.texts()[piece as usize]).concat();
        if count != pairs[&two].0 || text.chars().count() > LONGEST_PIECE {
            continue;
        }
        let joined = pieces.add(&text).0;
        let mut changed = Vec::new();
        let mut users = pairs.get_mut(&two).map(|entry| std::mem::take(&mut entry.1)).unwrap_or_default();
        users.dedup();
        for number in users {
            let (word, count) = &mut spelled[number];
            word.array_windows().for_each(|&old| pairs.entry(old).or_default().0 -= *count);
            changed.extend(word.array_windows().copied());
            word.dedup_by(|next, last| [*last, *next] == two && std::mem::replace(last, joined) == two[0]);
            for &new in word.array_windows() {
                let entry = pairs.entry(new).or_default();
                entry.0 += *count;
                entry.1.extend(new.contains(&joined).then_some(number));
                changed.push(new);
            }
        }
        changed.sort_unstable();
        changed.dedup();
        queue.extend(changed.into_iter().map(|two| (pairs[&two].0, Reverse(two))).filter(|entry| entry.0 >= fewest));
    }
    let mut uses = vec![0; pieces.texts().len()];
    spelled.iter().for_each(|(word, count)| word.iter().for_each(|&piece| uses[piece as usize] += count));
    pieces.texts().iter().map(|text| text.to_string()).zip(uses).collect()
}

#[test]
fn the_commonest_neighbours_are_joined_first() {
    let words = [("low", 5), ("lower", 2), ("newest", 6), ("widest", 3)];
    let learn = |fewest, most| {
        let found = learn_subwords(words.into_iter(), fewest, most).into_iter().filter(|piece| piece.0.len() > 1);
        found.map(|(text, uses)| format!("{text}:{uses}")).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(learn(7, 100), "es:0 est:9 lo:0 low:7");
    assert_eq!(learn(1, 1), "es:9");
}
