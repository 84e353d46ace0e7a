//! Judges translations: the validator, the tests for adequacy and over-copying, and quality estimation.

mod active_learning;
mod adequacy;
mod check;
mod consistency;
mod debris;
mod estimate;
mod numbers;
mod overcopying;
mod statistics;
mod stray_words;
mod validator;

pub use active_learning::most_instructive;
pub use adequacy::{Adequacy, Fault};
pub use check::{Features, Judgement, PieceEncoder, Suspicion, judge_pairs};
pub use consistency::{Departure, Drafted, inconsistencies};
pub use debris::without_debris;
pub use estimate::{ConfidenceInputs, Estimator, QualityEstimate, WordEstimate, WordOrigin, WordSpan};
pub use numbers::renotated;
pub use overcopying::{Copied, Difference, Overcopying};
pub use statistics::{Frequencies, Resampled, WordRecall, bootstrap, sentence_chrf};
pub use stray_words::StrayWords;
pub use validator::{Validator, Violation, check_markup, markup_constraints, validate};
