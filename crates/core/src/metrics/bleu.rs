//! BLEU: the geometric mean of n-gram precisions, with a penalty for brevity.

use super::ngrams::{Overlap, shared};
use super::tokenize::{Tokenize, words};

const ORDERS: usize = 4;

pub(super) fn overlaps(hypothesis: &str, references: &[&str], tokenize: Tokenize) -> Vec<Overlap> {
    let hypothesis = tokenize.spaced(hypothesis);
    let hypothesis: Vec<&str> = words(&hypothesis).collect();
    let references: Vec<String> = references.iter().map(|reference| tokenize.spaced(reference)).collect();
    let references: Vec<Vec<&str>> = references.iter().map(|reference| words(reference).collect()).collect();
    // Of two references equally close in length, the shorter counts.
    let closest = references.iter().map(Vec::len).min_by_key(|&length| (length.abs_diff(hypothesis.len()), length));
    let overlap = |order| Overlap {
        hypothesis: hypothesis.windows(order).len(),
        reference: closest.unwrap_or(0).saturating_sub(order - 1),
        shared: shared(&hypothesis, &references, order),
    };
    (1..=ORDERS).map(overlap).collect()
}

/// The score, and the figures behind it as text.
pub(super) fn score(orders: &[Overlap]) -> (f64, String) {
    let Overlap { hypothesis: length, reference: reference_length, shared: shared_words } = orders[0];
    let ratio = if reference_length == 0 { 0.0 } else { length as f64 / reference_length as f64 };
    let brevity = if length < reference_length { (1.0 - 1.0 / ratio).exp() } else { 1.0 };

    // NIST's smoothing: the first order with no match gets half of one, the next a quarter.
    let mut credit = 1.0;
    let mut precisions = [0.0; ORDERS];
    for (precision, order) in precisions.iter_mut().zip(orders) {
        if shared_words > 0 && order.hypothesis > 0 {
            credit /= if order.shared == 0 { 2.0 } else { 1.0 };
            *precision = 100.0 * (order.shared as f64).max(credit) / order.hypothesis as f64;
        }
    }
    let value = brevity * precisions.iter().product::<f64>().powf(1.0 / ORDERS as f64);
    let precisions = precisions.map(|precision| format!("{precision:.1}")).join("/");
    let lengths = format!("ratio = {ratio:.3} hyp_len = {length} ref_len = {reference_length}");
    (value, format!("{precisions} (BP = {brevity:.3} {lengths})"))
}
