//! Judges translations: the validator, the test for over-copying, and quality estimation.

mod debris;
mod estimate;
mod numbers;
mod overcopying;
mod statistics;
mod stray_words;
mod validator;

pub use self::debris::without_debris;
pub use self::estimate::{Estimator, QualityEstimate};
pub use self::numbers::renotated;
pub use self::overcopying::{Copied, Difference, Overcopying};
pub use self::statistics::{Frequencies, WordRecall, bootstrap};
pub use self::stray_words::has_stray_word;
pub use self::validator::{Validator, Violation, check_markup, markup_constraints, validate};
