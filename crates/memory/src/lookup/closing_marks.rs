//! The full stop, colon, ellipsis or exclamation mark that ends a text, and how a team writes each in its language.

use lichen_core::Profile;
use rustc_hash::FxHashMap;

use crate::memory::Memory;

/// The spelling of a mark is decided by this many of the newest translations that end in it.
const VOTERS: usize = 25;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Ellipsis,
    FullStop,
    Colon,
    Exclamation,
}

/// Every way of writing each mark. A longer spelling comes before any that it ends in.
pub const SPELLINGS: [(&str, Mark); 14] = [
    ("……", Mark::Ellipsis),
    ("…", Mark::Ellipsis),
    ("...", Mark::Ellipsis),
    (".", Mark::FullStop),
    ("。", Mark::FullStop),
    ("．", Mark::FullStop),
    ("।", Mark::FullStop),
    ("۔", Mark::FullStop),
    ("։", Mark::FullStop),
    ("።", Mark::FullStop),
    (":", Mark::Colon),
    ("：", Mark::Colon),
    ("!", Mark::Exclamation),
    ("！", Mark::Exclamation),
];

/// A trimmed text, cut before its closing mark.
#[derive(Clone, Copy)]
pub struct Closed<'a> {
    pub body: &'a str,
    /// The mark as it is written, with any space before it.
    pub ending: &'a str,
    pub mark: Option<Mark>,
}

impl<'a> Closed<'a> {
    pub fn of(text: &'a str) -> Self {
        let text = text.trim();
        let found = SPELLINGS.iter().find_map(|&(spelling, mark)| Some((text.strip_suffix(spelling)?, mark)));
        let body = found.map_or(text, |(body, _)| body.trim_end());
        Self { body, ending: &text[body.len()..], mark: found.map(|(_, mark)| mark) }
    }
}

/// A translation's `body` with the mark that closes its `source`.
pub fn close(memory: &Memory, body: &str, source: Closed) -> String {
    let Some(mark) = source.mark else { return body.to_owned() };
    // The full stop of an abbreviation also ends its sentence.
    if mark == Mark::FullStop && Closed::of(body).mark == Some(mark) {
        return body.to_owned();
    }
    let Profile { closing_marks, opening_exclamation, .. } = memory.target_reader.profile;
    let is_opened = mark == Mark::Exclamation && !body.contains(opening_exclamation);
    let plain = match mark {
        Mark::Ellipsis => source.ending,
        Mark::FullStop => ".",
        Mark::Colon => ":",
        Mark::Exclamation => "!",
    };
    let ending =
        ending_in_memory(memory, mark).unwrap_or_else(|| closing_marks.get(plain).map_or(plain, String::as_str));
    [if is_opened { opening_exclamation } else { "" }, body, ending].concat()
}

fn ending_in_memory(memory: &Memory, mark: Mark) -> Option<&str> {
    let pairs = memory.newest().map(|entry| (Closed::of(&entry.source), Closed::of(&entry.target)));
    let alike = pairs.filter(|(source, target)| source.mark == Some(mark) && target.mark == Some(mark));
    let mut votes: FxHashMap<&str, usize> = FxHashMap::default();
    for (_, target) in alike.take(VOTERS) {
        *votes.entry(target.ending).or_default() += 1;
    }
    votes.into_iter().max_by_key(|&(ending, count)| (count, ending)).map(|(ending, _)| ending)
}
