//! The syntax of a properties file, as `java.util.Properties` reads it.

use std::ops::Range;
use std::path::Path;

use lichen_core::{Error, Result};

use crate::filters::line_entries::{Comment, LineEntry, LineFile, check_lines};
use crate::input;

const BLANKS: [char; 3] = [' ', '\t', '\u{c}'];

/// A line, joined to those that continue it.
#[derive(Default)]
struct LogicalLine {
    text: String,
    /// For each line of the file, where it starts in `text` and where in the file.
    starts: Vec<(usize, usize)>,
}

pub(super) fn parse<'a>(path: &Path, text: &'a str) -> Result<LineFile<'a>> {
    check_lines(path, text)?;
    let error = |at: usize, problem: &str| Error::at_line(path, input::line_at(text, at), problem);
    let mut entries = Vec::new();
    let mut comments = Vec::new();
    let mut logical = LogicalLine::default();
    for span in lines(text) {
        let line = &text[span.clone()];
        if logical.text.is_empty() {
            logical.starts.clear();
            if let Some(said) = line.strip_prefix(['#', '!']) {
                // `Properties.store` writes these escapes in comments too.
                let decoded = said.contains("\\u").then(|| unescaped(said)).flatten();
                let text = decoded.as_deref().unwrap_or(said).trim_start_matches('#').trim().to_owned();
                comments.push(Comment { span, text });
                continue;
            }
        }
        let is_continued = (line.len() - line.trim_end_matches('\\').len()) % 2 == 1;
        if is_continued && span.end == text.len() {
            return Err(error(span.end, "the file ends in a \\, which would continue into a new entry; remove it"));
        }
        logical.starts.push((logical.text.len(), span.start));
        logical.text += &line[..line.len() - usize::from(is_continued)];
        if !is_continued && !logical.text.is_empty() {
            let problem = "a \\u here is not followed by four hexadecimal digits; write a backslash as \\\\";
            let entry = logical.entry(std::mem::take(&mut comments));
            entries.push(entry.ok_or_else(|| error(logical.place(0), problem))?);
            logical.text.clear();
        }
    }
    Ok(LineFile { text, entries, last_comments: comments })
}

/// The place of each line, without its indentation and its line end.
fn lines(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut next = 0;
    text.split('\n').map(move |line| {
        let start = next;
        next += line.len() + 1;
        let line = line.strip_suffix('\r').unwrap_or(line);
        start + line.len() - line.trim_start_matches(BLANKS).len()..start + line.len()
    })
}

impl LogicalLine {
    /// The place in the file of the byte `at`.
    fn place(&self, at: usize) -> usize {
        let (own, in_file) = self.starts[self.starts.partition_point(|start| start.0 <= at) - 1];
        in_file + at - own
    }

    /// `None` if the line has a broken escape.
    fn entry(&self, comments: Vec<Comment>) -> Option<LineEntry> {
        let mut is_escaped = false;
        let key_end = self.text.find(|character: char| {
            let ends_key = !is_escaped && (character == '=' || character == ':' || BLANKS.contains(&character));
            is_escaped = !is_escaped && character == '\\';
            ends_key
        });
        let (key, rest) = self.text.split_at(key_end.unwrap_or(self.text.len()));
        let rest = rest.trim_start_matches(BLANKS);
        let value = rest.strip_prefix(['=', ':']).unwrap_or(rest).trim_start_matches(BLANKS);
        let end = self.place(self.text.len());
        Some(LineEntry {
            name: unescaped(key)?,
            text: unescaped(value)?,
            key: self.place(0)..self.place(key.len()),
            value: self.place(self.text.len() - value.len())..end,
            end,
            comments,
        })
    }
}

/// The text that a key or a value stands for. `None` if a `\u` lacks its digits.
fn unescaped(written: &str) -> Option<String> {
    let mut text = String::with_capacity(written.len());
    let mut rest = written;
    while let Some(at) = rest.find('\\') {
        text += &rest[..at];
        rest = &rest[at..];
        // A character may take two escapes.
        let mut units = Vec::new();
        while let Some(after) = rest.strip_prefix("\\u") {
            let digits = after.get(..4).filter(|digits| digits.bytes().all(|digit| digit.is_ascii_hexdigit()))?;
            units.push(u16::from_str_radix(digits, 16).ok()?);
            rest = &after[4..];
        }
        if !units.is_empty() {
            text += &String::from_utf16_lossy(&units);
            continue;
        }
        let mut characters = rest[1..].chars();
        text.extend(characters.next().map(|character| match character {
            't' => '\t',
            'n' => '\n',
            'f' => '\u{c}',
            'r' => '\r',
            other => other,
        }));
        rest = characters.as_str();
    }
    Some(text + rest)
}
