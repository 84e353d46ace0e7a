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
        hypothesis: hypothesis.windows(order).len() as f64,
        reference: closest.unwrap_or(0).saturating_sub(order - 1) as f64,
        shared: shared(&hypothesis, &references, order),
    };
    (1..=ORDERS).map(overlap).collect()
}

pub(super) fn score(orders: &[Overlap]) -> f64 {
    brevity(orders) * precisions(orders).iter().product::<f64>().sqrt().sqrt()
}

/// BLEU over the orders that the hypothesis is long enough for, so that a short sentence need not score zero.
pub(super) fn sentence_score(orders: &[Overlap]) -> f64 {
    let effective = orders[..ORDERS].iter().filter(|order| order.hypothesis > 0.0).count().max(1);
    brevity(orders) * precisions(orders)[..effective].iter().product::<f64>().powf((effective as f64).recip())
}

/// The precisions, brevity penalty and lengths behind a BLEU score, as sacreBLEU prints them.
pub(super) fn detail(orders: &[Overlap]) -> String {
    let Overlap { hypothesis, reference, .. } = orders[0];
    let ratio = if reference == 0.0 { 0.0 } else { hypothesis / reference };
    let precisions = precisions(orders).map(|precision| format!("{precision:.1}")).join("/");
    format!(
        "{precisions} (BP = {:.3} ratio = {ratio:.3} hyp_len = {hypothesis} ref_len = {reference})",
        brevity(orders)
    )
}

fn brevity(orders: &[Overlap]) -> f64 {
    let Overlap { hypothesis, reference, .. } = orders[0];
    if hypothesis < reference { (1.0 - reference / hypothesis).exp() } else { 1.0 }
}

/// The n-gram precisions in per cent, with NIST's smoothing: the first order with no match gets half of one, the next a
/// quarter.
fn precisions(orders: &[Overlap]) -> [f64; ORDERS] {
    let mut credit = 1.0;
    let mut precisions = [0.0; ORDERS];
    for (precision, order) in precisions.iter_mut().zip(orders) {
        if orders[0].shared > 0.0 && order.hypothesis > 0.0 {
            credit /= if order.shared == 0.0 { 2.0 } else { 1.0 };
            *precision = 100.0 * order.shared.max(credit) / order.hypothesis;
        }
    }
    precisions
}
