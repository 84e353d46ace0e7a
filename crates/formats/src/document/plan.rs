//! The passages of a document, and the edits that put their drafts in it.

use std::ops::Range;
use std::path::Path;

use encoding_rs::UTF_8;
use lichen_core::text::hides_sequential;
use lichen_core::{Error, LanguagePair, Result};

use super::syntax::emphases;
use super::{Document, Neighbours, Optional, Passage, PassageInfo, Plurals, Syntax, merge};
use crate::codes::{Code, Fragment, Hidden, Part, Role, StandIn};
use crate::draft_mark::with_checksums;
use crate::{Tally, input};

const MAX_PASSAGE_BYTES: usize = 4 << 20;

/// The reason under which [`Plan::kept`] counts a text that has a translation already.
pub(crate) const HAS_TARGET: &str = "translated";

/// What a filter finds in a document: its passages, and the edits that put their drafts in.
pub(crate) struct Plan<'a> {
    pub document: &'a Document,
    /// The file that the drafts go into, whose style they follow. It is `document` unless a translation exists.
    pub output: &'a Document,
    /// While an existing translation is read for its pairs, the file that it translates.
    pub source: Option<&'a Document>,
    /// The document's name in messages.
    pub path: &'a Path,
    /// The document's text. All places and ranges are in bytes of it.
    pub text: &'a str,
    /// The languages of the translation. `None` while the file is only being checked.
    pub languages: Option<&'a LanguagePair>,
    pub plurals: Plurals,
    pub passages: Vec<Passage>,
    /// How many texts are left as they are, by reason.
    pub kept: Tally,
    /// Whether each draft is marked for review in the file.
    pub is_marked: bool,
    /// How many resources do not belong in a translation.
    pub left_out: usize,
    pub optional: Optional,
    /// How many entries go at the end of a list that an existing translation has a part of.
    pub appended: usize,
    /// Each passage's confidence and note, once it is drafted.
    pub notes: Vec<Option<(f32, String)>>,
    /// Whether drafts spell all but ASCII as character references.
    pub is_ascii: bool,
    edits: Vec<Edit>,
    /// Whether a line break in a draft is written as `\r\n`.
    pub has_crlf: bool,
}

struct Edit {
    range: Range<usize>,
    parts: Vec<Part>,
    /// Whether the edit is always made. If not, it is made only when a draft in it differs from its source.
    is_certain: bool,
    /// Further passages, for whose changed drafts the edit is made too.
    triggers: Range<usize>,
}

impl<'a> Plan<'a> {
    /// A plan with no passages and no edits yet.
    pub fn new(document: &'a Document, languages: Option<&'a LanguagePair>) -> Self {
        Self::for_output(document, document.existing.as_deref().unwrap_or(document), languages)
    }

    /// An empty plan for drafts that go into `output`.
    pub fn for_output(document: &'a Document, output: &'a Document, languages: Option<&'a LanguagePair>) -> Self {
        Self {
            document,
            output,
            source: None,
            path: &document.path,
            text: &document.text,
            languages,
            plurals: Plurals::of(languages.map(|languages| &languages.to)),
            passages: Vec::new(),
            kept: Tally::default(),
            is_marked: false,
            left_out: 0,
            optional: Optional::new(),
            appended: 0,
            notes: Vec::new(),
            // `encoding_rs` follows the web, whose ISO-8859-1 has a € that an XML parser's lacks.
            is_ascii: output.encoding.output_encoding() != UTF_8,
            edits: Vec::new(),
            has_crlf: input::newline_of(&document.text) == "\r\n",
        }
    }

    /// The existing translation that the drafts go into, if there is one.
    pub fn existing(&self) -> Option<&'a Document> {
        Some(self.output).filter(|&output| !std::ptr::eq(output, self.document))
    }

    /// An error at the line that has the byte `at`.
    pub fn error(&self, at: usize, problem: impl std::fmt::Display) -> Error {
        Error::at_line(self.path, input::line_at(self.text, at), problem)
    }

    /// Adds a text to translate, and returns the part that stands for its draft.
    pub fn passage(&mut self, mut pieces: Vec<Fragment>, info: PassageInfo) -> Result<Part> {
        for piece in &mut pieces {
            if let Fragment::Code(code) = piece
                && code.written.iter().any(|part| self.has_sequential(part))
            {
                code.hides = Hidden::Sequential;
            }
        }
        let passage = Passage::new(pieces, info);
        if passage.text.len() > MAX_PASSAGE_BYTES {
            let problem = format_args!("the text here is over {} MiB; split it", MAX_PASSAGE_BYTES >> 20);
            return Err(self.error(passage.info.at, problem));
        }
        self.passages.push(passage);
        Ok(Part::Draft(self.passages.len() - 1))
    }

    /// Whether a part of an inline code has a directive such as `%s`.
    fn has_sequential(&self, part: &Part) -> bool {
        match part {
            Part::Copied(range) => hides_sequential(&self.text[range.clone()]),
            Part::Written(text) => hides_sequential(text),
            &Part::Draft(number) => hides_sequential(&self.passages[number].text),
            Part::Note(..) => false,
        }
    }

    /// Writes `parts` in the place of `range`, if a draft in them differs from its source. An edit that starts inside
    /// another is left out.
    pub fn translate(&mut self, range: Range<usize>, parts: Vec<Part>) {
        self.edits.push(Edit { range, parts, is_certain: false, triggers: 0..0 });
    }

    /// Writes `parts` in the place of `range`, whatever the drafts are.
    pub fn replace(&mut self, range: Range<usize>, parts: Vec<Part>) {
        self.edits.push(Edit { range, parts, is_certain: true, triggers: 0..0 });
    }

    /// Inserts `part` if a draft of one of `passages` differs from its source.
    pub fn insert_if_changed(&mut self, at: usize, part: Part, passages: Range<usize>) {
        self.edits.push(Edit { range: at..at, parts: vec![part], is_certain: false, triggers: passages });
    }

    /// The white space before `at`, from the last line break in it: what a new neighbour needs.
    pub fn margin(&self, at: usize) -> Part {
        Part::Copied(at - merge::margin(self.text, at).len()..at)
    }

    /// The document's text after the edits, given a draft for each passage.
    pub fn written(&mut self, drafts: &[String]) -> String {
        self.edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
        let mut done = 0;
        let made = self.edits.iter().filter(|edit| {
            let is_changed = |number: usize| drafts[number] != self.passages[number].text;
            let is_needed =
                edit.is_certain || self.differs(&edit.parts, drafts) || edit.triggers.clone().any(is_changed);
            let is_made = is_needed && edit.range.start >= done;
            done = if is_made { edit.range.end } else { done };
            is_made
        });
        lichen_core::text::spliced(self.text, made.map(|edit| (edit.range.clone(), self.parts(&edit.parts, drafts))))
    }

    fn differs(&self, parts: &[Part], drafts: &[String]) -> bool {
        parts.iter().any(|part| {
            let &Part::Draft(number) = part else { return false };
            let passage = &self.passages[number];
            let mut codes = passage.split(&passage.text).into_iter().filter_map(|(_, code)| code);
            drafts[number] != passage.text || codes.any(|(_, code)| self.differs(&code.written, drafts))
        })
    }

    fn parts(&self, parts: &[Part], drafts: &[String]) -> String {
        let part = |part: &Part| match part {
            Part::Copied(range) => self.text[range.clone()].to_owned(),
            Part::Written(text) => text.clone(),
            &Part::Draft(number) => self.draft(&self.passages[number], &drafts[number], drafts),
            Part::Note(note) => {
                let least = self.notes[note.passages.clone()].iter().flatten().min_by(|a, b| a.0.total_cmp(&b.0));
                let Some((_, text)) = least else { return String::new() };
                let written = Vec::from_iter(note.drafts.iter().map(|parts| Some(self.parts(parts.as_ref()?, drafts))));
                [&*note.before, &with_checksums(text, &written), &note.after].concat()
            }
        };
        parts.iter().map(part).collect()
    }

    fn draft(&self, passage: &Passage, draft: &str, drafts: &[String]) -> String {
        let as_read = |_, code: &Code| self.parts(&code.written, drafts);
        let written = self.spelled(passage, draft, as_read);
        if !matches!(passage.info.syntax, Syntax::Markdown) {
            return written;
        }
        // Whether `**` is emphasis depends on the characters beside it. Tags always are.
        let with_tags = self.spelled(passage, draft, |mark, code| match (mark.role, code.pair.strip_prefix('*')) {
            (Role::Opens, Some(name)) => format!("<{name}>"),
            (Role::Closes, Some(name)) => format!("</{name}>"),
            _ => as_read(mark, code),
        });
        if written == with_tags || emphases(&written) == emphases(&with_tags) { written } else { with_tags }
    }

    fn spelled(&self, passage: &Passage, draft: &str, spell: impl Fn(StandIn, &Code) -> String) -> String {
        let PassageInfo { syntax, braces, .. } = &passage.info;
        let mut written = String::new();
        let mut previous = None;
        for (text, code) in passage.split(draft) {
            let text = &passage.info.library.escaped(text, previous, &passage.text);
            previous = code.map(|(_, code)| code);
            let after = code.map_or(String::new(), |(mark, code)| spell(mark, code));
            let text = self.escaped(
                *syntax,
                &braces.escaped(text, &after, &passage.text),
                Neighbours { before: &written, after: &after },
            );
            written.extend([text, after]);
        }
        written
    }

    /// A stretch of a draft as it is written in this document, with its line ends and within its encoding.
    pub fn escaped(&self, syntax: Syntax, text: &str, neighbours: Neighbours) -> String {
        let text = syntax.escaped(text, neighbours);
        let text = if self.has_crlf { text.replace('\n', "\r\n") } else { text };
        let reference = |c: char| if c.is_ascii() { c.to_string() } else { format!("&#x{:X};", u32::from(c)) };
        if self.is_ascii { text.chars().map(reference).collect() } else { text }
    }
}
