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
    let counted: Vec<&Overlap> = orders.iter().filter(|order| order.hypothesis > 0 && order.reference > 0).collect();
    if counted.iter().all(|order| order.shared == 0) {
        return 0.0;
    }
    let mean_share = |total: fn(&Overlap) -> usize| {
        counted.iter().map(|order| order.shared as f64 / total(order) as f64).sum::<f64>() / counted.len() as f64
    };
    let (precision, recall) = (mean_share(|order| order.hypothesis), mean_share(|order| order.reference));
    100.0 * ((1.0 + BETA_SQUARED) * precision * recall / (BETA_SQUARED * precision + recall))
}

fn overlap<T: Eq + Hash>(hypothesis: &[T], reference: &[T], order: usize) -> Overlap {
    Overlap {
        // Where the reference is too short to have any n-gram, the hypothesis's are not held against it.
        hypothesis: if reference.len() < order { 0 } else { hypothesis.windows(order).len() },
        reference: reference.windows(order).len(),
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
