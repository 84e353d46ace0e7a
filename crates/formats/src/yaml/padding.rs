//! The text that the parser is given, and the way back from its places to those of the file.
//!
//! Ruby has long written the closing quote of a text that ends in a line break at the very start of a line. The
//! specification forbids that, so the parser is shown such a quote indented, which does not change the text.

use std::borrow::Cow;
use std::ops::Range;

use saphyr_parser::Marker;

pub(super) struct Padded<'a> {
    pub text: Cow<'a, str>,
    /// The places in `text` of the spaces that the file does not have.
    added: Vec<Range<usize>>,
}

/// Turns the parser's markers, which count characters, into bytes of the file. They must be asked for in their order.
pub(super) struct Offsets<'a> {
    text: &'a str,
    /// The added spaces that the last marker has not passed.
    ahead: &'a [Range<usize>],
    /// How many added spaces it has passed.
    passed: usize,
    /// The last marker's place in `text`, in characters.
    characters: usize,
    /// The last marker's place in `text`, in bytes.
    bytes: usize,
}

impl<'a> Padded<'a> {
    pub fn new(file: &'a str) -> Self {
        let mut added = Vec::new();
        if !file.contains("\n'") && !file.contains("\n\"") {
            return Self { text: file.into(), added };
        }
        let mut text = String::new();
        let mut indent = 0;
        for line in file.split_inclusive('\n') {
            if matches!(line.trim_ascii_end(), "'" | "\"") {
                added.push(text.len()..text.len() + indent + 1);
                text += &" ".repeat(indent + 1);
            }
            if !line.trim_ascii().is_empty() {
                indent = line.len() - line.trim_start_matches([' ', '-']).len();
            }
            text += line;
        }
        Self { text: text.into(), added }
    }

    pub fn offsets(&self) -> Offsets<'_> {
        Offsets { text: &self.text, ahead: &self.added, passed: 0, characters: 0, bytes: 0 }
    }
}

impl Offsets<'_> {
    pub fn of(&mut self, marker: Marker) -> usize {
        let next = self.text[self.bytes..].char_indices().nth(marker.index().saturating_sub(self.characters));
        self.bytes = next.map_or(self.text.len(), |(at, _)| self.bytes + at);
        self.characters = self.characters.max(marker.index());
        while let [spaces, rest @ ..] = self.ahead
            && spaces.end <= self.bytes
        {
            self.passed += spaces.len();
            self.ahead = rest;
        }
        self.ahead.first().map_or(self.bytes, |spaces| spaces.start.min(self.bytes)) - self.passed
    }
}
