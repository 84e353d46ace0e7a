//! Translations that are known without a search, which could only make them worse.

mod closing_marks;
mod context;
mod first_letter;
mod lone_term;
mod near_exact;

pub use self::context::{context_fit, related_matches};
pub use self::lone_term::lone_term;
pub use self::near_exact::near_exact_matches;
