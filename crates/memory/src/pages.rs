//! Entries as JSON lines, which are parsed a page at a time as they are needed.

use std::borrow::Borrow;
use std::sync::OnceLock;

use lichen_core::{Error, abort};
use lichen_mapped::{Array, Spool};

use crate::entry::Entry;

/// The entries on a page.
pub const PAGE: usize = 16;

/// The entries of a text that may be in a mapped file.
pub struct Pages {
    pub text: Array<u8>,
    /// Where each page begins in the text, and last where the text ends.
    pub starts: Array<u64>,
    parsed: Box<[OnceLock<Vec<Entry>>]>,
}

impl Pages {
    pub fn new(text: Array<u8>, starts: Array<u64>) -> Self {
        Self { parsed: (1..starts.len()).map(|_| OnceLock::new()).collect(), text, starts }
    }

    pub fn of(entries: impl IntoIterator<Item = impl Borrow<Entry>>) -> Self {
        let mut text = Spool::default();
        let mut starts = Vec::new();
        for (number, entry) in entries.into_iter().enumerate() {
            starts.extend(number.is_multiple_of(PAGE).then(|| text.written() as u64));
            text.extend(&json_lines(std::slice::from_ref(entry.borrow())));
        }
        starts.push(text.written() as u64);
        Self::new(text.finish(), starts.into())
    }

    /// One entry. Its page stays in memory from then on.
    pub fn get(&self, number: usize) -> &Entry {
        &self.parsed[number / PAGE].get_or_init(|| self.parse(number / PAGE, 1))[number % PAGE]
    }

    /// All the entries, of which only a page is in memory at a time.
    pub fn into_entries(self) -> impl Iterator<Item = Entry> {
        (0..self.parsed.len()).flat_map(move |page| self.parse(page, 1))
    }

    /// The entries of up to `count` pages.
    pub fn parse(&self, first: usize, count: usize) -> Vec<Entry> {
        let [start, end] = [first, self.parsed.len().min(first + count)].map(|page| self.starts[page] as usize);
        let entries: Result<_, _> = serde_json::Deserializer::from_slice(&self.text[start..end]).into_iter().collect();
        entries.unwrap_or_else(|cause| abort(Error::internal(format_args!("a stored pair cannot be read: {cause}"))))
    }
}

/// Entries as an engine stores them, one on each line.
pub fn json_lines(entries: &[Entry]) -> Vec<u8> {
    let mut text = Vec::new();
    for entry in entries {
        serde_json::to_writer(&mut text, entry).expect("plain data");
        text.push(b'\n');
    }
    text
}
