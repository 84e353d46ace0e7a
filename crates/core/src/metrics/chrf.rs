//! chrF: an F-score over n-grams of characters and, in chrF++, of words.

use std::hash::Hash;

use super::ngrams::{Overlap, shared};
use super::tokenize::words;

pub(super) const CHARACTER_ORDERS: usize = 6;
pub(super) const WORD_ORDERS: usize = 2;
/// Recall weighs twice as much as precision.
const BETA_SQUARED: f64 = 4.0;

/// The counts against whichever reference scores best, the first if several do.
pub(super) fn overlaps(hypothesis: &str, references: &[&str], word_orders: usize) -> Vec<Overlap> {
    let (our_characters, our_words) = units(hypothesis);
    let against = |reference: &&str| -> Vec<Overlap> {
        let (characters, words) = units(reference);
        let of_characters = (1..=CHARACTER_ORDERS).map(|order| overlap(&our_characters, &characters, order));
        of_characters.chain((1..=word_orders).map(|order| overlap(&our_words, &words, order))).collect()
    };
    let best =
        references.iter().map(against).reduce(|best, next| if score(&next) > score(&best) { next } else { best });
    best.unwrap_or_default()
}

pub(super) fn score(orders: &[Overlap]) -> f64 {
    let counted = orders.iter().filter(|order| order.hypothesis > 0.0 && order.reference > 0.0);
    let add = |[count, precisions, recalls]: [f64; 3], order: &Overlap| {
        [count + 1.0, precisions + order.shared / order.hypothesis, recalls + order.shared / order.reference]
    };
    let [count, precisions, recalls] = counted.fold([0.0; 3], add);
    if precisions == 0.0 {
        return 0.0;
    }
    let precision = precisions / count;
    let recall = recalls / count;
    100.0 * ((1.0 + BETA_SQUARED) * precision * recall / (BETA_SQUARED * precision + recall))
}

fn overlap<T: Eq + Hash>(hypothesis: &[T], reference: &[T], order: usize) -> Overlap {
    Overlap {
        // Where the reference is too short to have any n-gram, the hypothesis's are not held against it.
        hypothesis: if reference.len() < order { 0.0 } else { hypothesis.windows(order).len() as f64 },
        reference: reference.windows(order).len() as f64,
        shared: shared(hypothesis, &[reference], order),
    }
}

/// The characters other than spaces, and the words. A word loses one mark at most: `(so)` is `(so` and `)`.
fn units(text: &str) -> (Vec<char>, Vec<&str>) {
    let is_mark = |character: char| character.is_ascii_punctuation();
    let parts = words(text).flat_map(|word| {
        let cut = if word.ends_with(is_mark) { word.len() - 1 } else { usize::from(word.starts_with(is_mark)) };
        [&word[..cut], &word[cut..]]
    });
    (words(text).flat_map(str::chars).collect(), parts.filter(|part| !part.is_empty()).collect())
}
