//! Patterns of file names, and the filters of file dialogs: Qt's `Images (*.png *.jpg);;All files (*)` and Windows'
//! `Images|*.png;*.jpg`.

use std::ops::Range;

use super::chars::{is_identifier_byte, run};

fn is_pattern_byte(byte: u8) -> bool {
    is_identifier_byte(byte) || b"*?.-+[]".contains(&byte)
}

/// Whether a text is nothing but patterns and names of files, with a wildcard among them.
fn is_list(text: &str) -> bool {
    let is_pattern =
        |word: &str| word.bytes().all(is_pattern_byte) && (word.contains('.') && !word.starts_with('-') || word == "*");
    text.contains('*') && text.split([' ', ',', ';']).filter(|word| !word.is_empty()).all(is_pattern)
}

/// The length of the `*.png` at the start of `text`. After a letter or a mark, the asterisk ends an emphasis instead.
pub fn glob(before: &str, text: &str) -> Option<usize> {
    let is_free = before.chars().next_back().is_none_or(|c| c.is_whitespace() || "\"'“‘«„(|;,".contains(c));
    let suffix = text.strip_prefix("*.").filter(|_| is_free)?;
    let suffix = suffix[..run(suffix.as_bytes(), is_pattern_byte)].trim_end_matches(['.', '?', ']']);
    (!suffix.is_empty()).then_some(2 + suffix.len())
}

/// The length of the `(*.png *.jpg)` at the start of `text`.
pub fn list(text: &str) -> Option<usize> {
    let len = run(&text.as_bytes()[1..], |byte| is_pattern_byte(byte) || b" ,;".contains(&byte));
    (text[1 + len..].starts_with(')') && is_list(&text[1..1 + len])).then_some(len + 2)
}

/// The ranges of a filter that are not its descriptions. A dialog looks for the patterns at the end of each
/// description.
pub fn structure(text: &str) -> Vec<Range<usize>> {
    let is_qt = text.contains(";;") && (text.contains("(*") || text.contains(");;"));
    let is_windows = !is_qt && text.contains('|') && text.split('|').any(|part| part.contains("*.") && is_list(part));
    let separator = if is_qt {
        ";;"
    } else if is_windows {
        "|"
    } else {
        "\n"
    };
    let mut found = Vec::new();
    let mut start = 0;
    for part in text.split(separator).filter(|_| is_qt || text.contains('*')) {
        let brackets =
            part.rfind('(').filter(|&at| part.trim_end().ends_with(')') && (is_qt || list(&part[at..]).is_some()));
        let patterns = if is_windows && is_list(part) { 0 } else { brackets.unwrap_or(part.len()) };
        let end = text.len().min(start + part.len() + separator.len());
        found.push(start + patterns..end);
        start = end;
    }
    found
}
