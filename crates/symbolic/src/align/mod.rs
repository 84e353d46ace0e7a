//! Word alignment, in both directions at once.
//!
//! Direction 0 has the source generate the target, and direction 1 is the reverse. A grid has a row for each generated
//! word and a column for each word that could have generated it.

mod bitext;
mod corpus;
mod fertility;
mod hmm;
mod link_counts;
mod links;
mod model;
mod model1;
mod spelling;
mod table;
mod words;

pub(crate) use bitext::Bitext;
pub use corpus::{Corpus, LONGEST_SENTENCE};
pub use link_counts::{Lexicon, LinkCounter};
pub use links::{Links, Symmetrization};
pub use model::Posteriors;
pub(crate) use model::{Aligner, AlignerSettings, PriorCounts, Stage};
pub use model1::Model1;
pub use spelling::stem;
pub use words::{Kind, WordAligner};

#[cfg(test)]
mod tests;

fn normalize(weights: &mut [f32]) {
    let share = (sum(weights) + 1e-30).recip();
    weights.iter_mut().for_each(|weight| *weight *= share);
}

/// Sums in four lanes, which the compiler may not choose for floats by itself.
fn sum(values: &[f32]) -> f32 {
    let (fours, rest) = values.as_chunks::<4>();
    let lanes = fours.iter().fold([0.0; 4], |sums, four| std::array::from_fn(|lane| sums[lane] + four[lane]));
    lanes.iter().chain(rest).sum()
}

/// The position of the highest weight.
pub(crate) fn argmax(weights: &[f32]) -> usize {
    (1..weights.len()).fold(0, |best, index| if weights[index] > weights[best] { index } else { best })
}
