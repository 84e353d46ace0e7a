//! The findings that a team has accepted for good. It lists their ids in a file of its own, which `check` only reads.

use std::collections::HashSet;
use std::path::Path;

use lichen_core::Result;
use lichen_engine::FindingKind;

use crate::files::read_if_present;

/// The file's name, in the project's root or else in the working folder.
pub const FILE_NAME: &str = ".lichen-accepted";

/// The first word of each line. Whatever follows it is a remark.
pub fn read(root: &Path) -> Result<HashSet<String>> {
    let bytes = read_if_present(root, Path::new(FILE_NAME))?.unwrap_or_default();
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    Ok(text.split(['\r', '\n']).filter_map(|line| line.split_whitespace().next()).map(str::to_lowercase).collect())
}

/// A finding's id, which survives a move of its message. The kinds of doubt about meaning share one, as the likeliest of them
/// may change with the other pairs.
pub fn id(kind: FindingKind, source: &str, translation: &str) -> String {
    let kind = kind.min(FindingKind::OtherMessage);
    let identity = serde_json::json!([kind, source, translation]).to_string();
    format!("{:012x}", twox_hash::XxHash3_64::oneshot(identity.as_bytes()) >> 16)
}
