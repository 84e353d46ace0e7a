//! Small changes to a text.

use std::ops::Range;

/// The text with each range replaced by its string. The ranges are in order, and none overlaps another.
pub fn spliced(text: &str, edits: impl IntoIterator<Item = (Range<usize>, String)>) -> String {
    let mut result = String::with_capacity(text.len());
    let mut copied = 0;
    for (range, replacement) in edits {
        result.extend([&text[copied..range.start], &replacement]);
        copied = range.end;
    }
    result + &text[copied..]
}

/// The text with spaces for its line breaks, for output that goes line for line. A stored translation may have breaks
/// that its source lacks.
pub fn on_one_line(text: &str) -> String {
    text.replace("\r\n", " ").replace(['\r', '\n'], " ")
}
