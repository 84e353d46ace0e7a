//! The markers that a merge leaves in a file where it has found a conflict.

use std::path::Path;

use lichen_core::{Error, Result};

/// Refuses a text that still has the markers of a merge conflict. A page may show them in a fenced block of code.
pub fn check_conflict_markers(path: &Path, text: &str) -> Result<()> {
    let mut is_fenced = false;
    for (line, number) in text.lines().zip(1..) {
        is_fenced ^= line.starts_with("```");
        if !is_fenced && (line.starts_with("<<<<<<< ") || line.starts_with(">>>>>>> ")) {
            return Err(Error::at_line(
                path,
                number,
                "this is the marker of a merge conflict; resolve the conflict first",
            ));
        }
    }
    Ok(())
}
