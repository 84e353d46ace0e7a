//! What Apple's `.strings` and Java's `.properties` have in common: entries that begin lines, and comments above them.
//!
//! A comment that stands straight above a lone entry is that entry's own, and is added and removed with it. Any other
//! is a heading. It is never added or removed, but a translation that has it gets the entries below it in their place.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use lichen_core::{Error, Result};

use crate::codes::Part;
use crate::document::{Container, Content, Entry, Key, Notation, Outline, PassageInfo, Plan};
use crate::input::{self, BARE_CR};

/// A parsed file.
pub(super) struct LineFile<'a> {
    pub text: &'a str,
    pub entries: Vec<LineEntry>,
    /// The comments after the last entry.
    pub last_comments: Vec<Comment>,
}

/// A key with its value.
pub(super) struct LineEntry {
    /// The key, without its quotation marks and escapes.
    pub name: String,
    /// The value, without its quotation marks and escapes.
    pub text: String,
    pub key: Range<usize>,
    pub value: Range<usize>,
    /// Where the entry ends, with any comments that follow it on its line.
    pub end: usize,
    /// The comments between the entry before and this one.
    pub comments: Vec<Comment>,
}

/// One line of comment, or one block.
pub(super) struct Comment {
    pub span: Range<usize>,
    /// What the comment says, without its marks and outer white space.
    pub text: String,
}

/// Refuses a CR that ends a line by itself.
pub(super) fn check_lines(path: &Path, text: &str) -> Result<()> {
    for (line, number) in text.lines().zip(1..) {
        if line.contains('\r') {
            return Err(Error::at_line(path, number, BARE_CR));
        }
    }
    Ok(())
}

impl Comment {
    fn has_words(&self) -> bool {
        self.text.contains(char::is_alphanumeric)
    }

    fn key(&self) -> Key {
        Key::default().child(("comment", &self.text))
    }
}

impl LineEntry {
    fn id(&self) -> Key {
        Key::default().child(&self.name)
    }

    fn separator(&self) -> Range<usize> {
        self.key.end..self.value.start
    }
}

impl<'a> LineFile<'a> {
    /// What the file says about an entry's text, but for its syntax.
    pub fn info(&self, entry: &LineEntry) -> PassageInfo {
        let lines = Vec::from_iter(self.above(entry).iter().map(|comment| &*comment.text));
        let comment = lines.join("\n").trim().to_owned();
        PassageInfo {
            at: entry.key.start,
            context: Some(entry.name.clone()),
            comment: Some(comment).filter(|comment| !comment.is_empty()),
            entry: entry.id(),
            ..PassageInfo::default()
        }
    }

    pub fn comments(&self) -> impl Iterator<Item = &Comment> {
        self.entries.iter().flat_map(|entry| &entry.comments).chain(&self.last_comments)
    }

    /// Plans for the entries to go into `output`, which is the existing translation if there is one.
    pub fn fit_to(&self, output: Option<&LineFile>, plan: &mut Plan) {
        plan.optional.extend(self.comments().map(|comment| (comment.key(), None)));
        let Some(output) = output else { return };
        let counts = self.comment_counts();
        let known = output.comment_counts();
        let is_known = |line: &Comment| known.get(&*line.text) >= counts.get(&*line.text);
        let separators: HashMap<&str, &str> =
            output.entries.iter().map(|entry| (&*entry.name, &output.text[entry.separator()])).collect();
        for entry in &self.entries {
            // A blank line makes a heading of a comment that the translation has, so that it is not added again.
            let comment = self.above(entry);
            if let Some(last) = comment.last().filter(|_| comment.iter().filter(|line| line.has_words()).all(is_known))
            {
                plan.replace(last.span.end..last.span.end, vec![Part::Written("\n\n".into())]);
            }
            // A value is replaced together with its separator, since a blank one may have none.
            if let Some(&separator) = separators.get(&*entry.name)
                && separator.contains(['=', ':'])
                && !entry.separator().is_empty()
                && separator != &self.text[entry.separator()]
            {
                plan.replace(entry.separator(), vec![Part::Written(separator.to_owned())]);
            }
        }
    }

    /// The file's entries and headings. `path` names the file in errors.
    pub fn outline(&self, path: &Path) -> Result<Outline<'a>> {
        let counts = self.comment_counts();
        let mut entries = Vec::new();
        let mut previous_end = None;
        for (place, entry) in self.entries.iter().enumerate() {
            if previous_end.is_some_and(|end| self.line_ends(end..entry.key.start) == 0) {
                let line = input::line_at(self.text, entry.key.start);
                return Err(Error::at_line(path, line, "two entries share this line; give each a line of its own"));
            }
            let own = self.own_comment(place);
            entries.extend(self.headings(&entry.comments[..entry.comments.len() - own.len()], &counts));
            let start = own.first().map_or(entry.key.start, |first| self.with_blank_line(first, previous_end));
            entries.push(Entry {
                key: entry.id(),
                span: start..entry.end,
                value: entry.key.end..entry.value.end,
                content: if entry.text.is_empty() { Content::Blank } else { Content::Filled },
            });
            previous_end = Some(entry.end);
        }
        entries.extend(self.headings(&self.last_comments, &counts));
        let root = Container { entries, inside: 0..self.text.len(), ..Container::default() };
        Ok(Outline { text: self.text, root, notation: Notation::Lines })
    }

    fn line_ends(&self, range: Range<usize>) -> usize {
        self.text[range].matches('\n').count()
    }

    fn is_block(&self, comment: &Comment) -> bool {
        self.text[comment.span.clone()].starts_with("/*")
    }

    /// The comments in groups that are read as one: a block, or lines that follow each other.
    fn paragraphs<'b>(&self, comments: &'b [Comment]) -> impl DoubleEndedIterator<Item = &'b [Comment]> {
        comments.chunk_by(|one, next| {
            !self.is_block(one) && !self.is_block(next) && self.line_ends(one.span.end..next.span.start) == 1
        })
    }

    /// The comment above an entry, with no blank line between them. It is empty if there is none.
    fn above<'b>(&self, entry: &'b LineEntry) -> &'b [Comment] {
        let adjoins = entry.comments.last().is_some_and(|last| self.line_ends(last.span.end..entry.key.start) < 2);
        self.paragraphs(&entry.comments).next_back().filter(|_| adjoins).unwrap_or_default()
    }

    fn own_comment(&self, place: usize) -> &[Comment] {
        let entry = &self.entries[place];
        let comment = self.above(entry);
        let Some(first) = comment.first() else { return &[] };
        // `genstrings` begins a file with the first entry's comment, which is a block of one line.
        let is_header = self.begins_file(first) && (!self.is_block(first) || self.line_ends(first.span.clone()) > 0);
        let heads_more = self
            .entries
            .get(place + 1)
            .is_some_and(|next| next.comments.is_empty() && self.line_ends(entry.end..next.key.start) == 1);
        let shares_line = self.line_ends(first.span.end..entry.key.start) == 0;
        if shares_line || !is_header && !heads_more { comment } else { &[] }
    }

    fn begins_file(&self, comment: &Comment) -> bool {
        self.text[..comment.span.start].trim_end().is_empty()
    }

    /// Where a comment starts, with the blank line that sets it off from what is before it.
    fn with_blank_line(&self, comment: &Comment, previous_end: Option<usize>) -> usize {
        let before = self.text[..comment.span.start].trim_end_matches([' ', '\t']);
        let start = before.strip_suffix('\n').map(|before| before.trim_end_matches([' ', '\t', '\r']));
        let start = start.filter(|before| before.ends_with('\n')).map(str::len);
        start.filter(|&start| Some(start) > previous_end).unwrap_or(comment.span.start)
    }

    /// The headings among some comments. Each is known by its last line that the file has only once.
    fn headings(&self, comments: &[Comment], counts: &HashMap<&str, usize>) -> Vec<Entry> {
        let heading = |paragraph: &[Comment]| {
            let span = paragraph.first()?.span.start..paragraph.last()?.span.end;
            let name = paragraph.iter().rfind(|line| line.has_words() && counts[&*line.text] == 1)?;
            let ends_line = self.text[span.end..].trim_start_matches([' ', '\t', '\r']).starts_with('\n');
            let is_heading = ends_line && !self.begins_file(&paragraph[0]);
            is_heading.then(|| Entry { key: name.key(), value: span.end..span.end, span, content: Content::Filled })
        };
        self.paragraphs(comments).filter_map(heading).collect()
    }

    fn comment_counts(&self) -> HashMap<&str, usize> {
        let mut counts = HashMap::new();
        self.comments().for_each(|comment| *counts.entry(&*comment.text).or_default() += 1);
        counts
    }
}
