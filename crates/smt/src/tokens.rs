//! The special tokens among a phrase table's words.

/// The mark at each edge of a word that has no space.
pub const JOINER: char = '￭';
/// The word for a space in a language that is written without any.
pub const SPACE: &str = "｟space｠";
/// The word for each kind of protected span.
pub const PROTECTED: [&str; 5] = ["｟text｠", "｟number｠", "｟option｠", "｟name｠", "｟symbol｠"];

/// A word without its joiners, and whether it had one before and after.
pub fn bare(word: &str) -> (&str, [bool; 2]) {
    (word.trim_matches(JOINER), [word.starts_with(JOINER), word.ends_with(JOINER)])
}
