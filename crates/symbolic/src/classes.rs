//! Sorts words into classes by the words that come before them: predictive exchange (Uszkoreit and Brants, 2008).

use rustc_hash::FxHashMap;

use lichen_mapped::Lists;

const SWEEPS: usize = 8;

/// A class from 0 to `classes` for each word id below `words`. The last class is for the words that were seen at most
/// once.
pub fn word_classes<'a>(sentences: impl Iterator<Item = &'a [u32]>, words: usize, classes: usize) -> Vec<u8> {
    let mut bigrams: FxHashMap<[u32; 2], u32> = FxHashMap::default();
    for sentence in sentences {
        // The start of a sentence is one more word.
        let befores = std::iter::once(words as u32).chain(sentence.iter().copied());
        befores.zip(sentence).for_each(|(before, &word)| *bigrams.entry([before, word]).or_default() += 1);
    }
    let mut entries: Vec<_> = bigrams.into_iter().map(|([before, word], count)| (word, [before, count])).collect();
    entries.sort_unstable();
    let befores = Lists::grouped(words, entries.iter().copied());
    let counts: Vec<u32> = (0..words).map(|word| befores.get(word).iter().map(|entry| entry[1]).sum()).collect();
    let mut order: Vec<usize> = (0..words).filter(|&word| counts[word] > 1).collect();
    order.sort_by_key(|&word| u32::MAX - counts[word]);

    // The likelihood is the sum of `n ln n` over the counts of each word and next class, less that over the classes'.
    let exact = |count: u32| f64::from(count) * f64::from(count.max(1)).ln();
    let small: Vec<f64> = (0..4096).map(exact).collect();
    let weigh = |count: u32| small.get(count as usize).copied().unwrap_or_else(|| exact(count));
    let mut follows = vec![0u32; (words + 1) * classes];
    let mut sizes = vec![0u32; classes];
    let mut class_of = vec![classes as u8; words];
    let mut gains = vec![0.0; classes];
    let shift = |follows: &mut [u32], sizes: &mut [u32], word: usize, class: usize, by: fn(u32, u32) -> u32| {
        sizes[class] = by(sizes[class], counts[word]);
        for &[before, count] in befores.get(word) {
            let seen = &mut follows[before as usize * classes + class];
            *seen = by(*seen, count);
        }
    };
    for (rank, &word) in order.iter().enumerate() {
        class_of[word] = (rank % classes) as u8;
        shift(&mut follows, &mut sizes, word, rank % classes, u32::saturating_add);
    }
    for &word in std::iter::repeat_n(&order, SWEEPS).flatten() {
        shift(&mut follows, &mut sizes, word, class_of[word].into(), u32::saturating_sub);
        gains.iter_mut().zip(&sizes).for_each(|(gain, &size)| *gain = weigh(size) - weigh(size + counts[word]));
        for &[before, count] in befores.get(word) {
            let row = gains.iter_mut().zip(&follows[before as usize * classes..]);
            row.for_each(|(gain, &seen)| *gain += weigh(seen + count) - weigh(seen));
        }
        let best = (0..classes).max_by(|&a, &b| gains[a].total_cmp(&gains[b])).unwrap_or(0);
        class_of[word] = best as u8;
        shift(&mut follows, &mut sizes, word, best, u32::saturating_add);
    }
    class_of
}

#[test]
fn words_that_fill_the_same_place_share_a_class() {
    let mut random = fastrand::Rng::with_seed(1);
    let sentences: Vec<[u32; 3]> = (0..500).map(|_| [0, 5, 10].map(|first| first + random.u32(..5))).collect();
    let classes = word_classes(sentences.iter().map(|sentence| &sentence[..]), 16, 3);
    let runs: Vec<_> = classes.chunk_by(u8::eq).map(<[u8]>::len).collect();
    assert!(runs == [5, 5, 5, 1] && classes[0] != classes[10], "{classes:?}");
}
