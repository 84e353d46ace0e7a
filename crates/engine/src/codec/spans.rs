//! Cuts a segment into words and the spans that must come through unchanged.

use std::ops::Range;

use lichen_core::Piece;
use lichen_core::text::{Format, Kind, placeholders};
use lichen_neural::tokenizer::{Side, Tokenizer};
use rustc_hash::FxHashSet;

use super::Slot;

#[derive(Clone)]
pub struct Span {
    pub range: Range<usize>,
    /// `None` for a word.
    pub kind: Option<Kind>,
    /// Whether it takes the next argument, and so cannot change places with another that does.
    pub sequential: bool,
}

/// The characters that one side of a vocabulary holds.
pub struct Alphabet {
    /// Those that come back unchanged.
    exact: FxHashSet<char>,
    /// Those and what normalises to them, among the characters of common text.
    near: FxHashSet<char>,
}

impl Alphabet {
    pub fn of(tokenizer: &Tokenizer, side: Side) -> Self {
        let texts = (0..tokenizer.size(side) as u32).filter_map(|id| tokenizer.text(side, Piece(id)));
        let singles = texts.filter_map(|text| Some((text.parse::<char>().ok()?, text)));
        let exact: FxHashSet<char> = singles
            .filter(|&(character, text)| character != '▁' && tokenizer.normalize(side, text) == text)
            .map(|(character, _)| character)
            .collect();
        // Latin-1, general punctuation, ligatures and full-width forms.
        let common = ('\u{a0}'..='\u{ff}')
            .chain('\u{2000}'..='\u{206f}')
            .chain('\u{fb00}'..='\u{fb06}')
            .chain('\u{ff01}'..='\u{ff9f}');
        let normalises = |character: &char| {
            let text = character.to_string();
            let normal = tokenizer.normalize(side, &text);
            !normal.is_empty()
                && normal.chars().all(|part| part == ' ' || exact.contains(&part))
                && (normal.chars().count() == 1 || *character == '…')
        };
        Self {
            near: common.filter(normalises).filter(|character| !"²³¹ªºµ".contains(*character)).collect(), exact
        }
    }

    pub fn writes(&self, character: char) -> bool {
        self.exact.contains(&character)
    }

    fn reads(&self, character: char) -> bool {
        character == ' ' || self.writes(character) || self.near.contains(&character) || is_quote(character)
    }
}

/// They bind emoji and the letters of some scripts, though a network may read them as spaces.
const JOINERS: [char; 2] = ['\u{200c}', '\u{200d}'];

/// Each language has its own, so they are translated rather than copied.
pub fn is_quote(character: char) -> bool {
    lichen_core::text::is_quote(character) || "「」『』".contains(character)
}

/// The placeholders, and whatever the network could not read: a run of symbols, or the whole of a cased word.
pub fn of_source(text: &str, format: Format, alphabet: &Alphabet) -> Vec<Span> {
    let (mut spans, mut done) = (Vec::new(), 0);
    for placeholder in placeholders(text, format) {
        add_unreadable(text, done..placeholder.range.start, alphabet, &mut spans);
        let spelling = &text[placeholder.range.clone()];
        let is_unnamed_field = ["{}", "{:", "{!", "~"].iter().any(|start| spelling.starts_with(start));
        let sequential = is_unnamed_field || placeholder.argument.is_some() && !spelling.contains('$');
        done = placeholder.range.end;
        spans.push(Span { range: placeholder.range, kind: Some(placeholder.kind), sequential });
    }
    add_unreadable(text, done..text.len(), alphabet, &mut spans);
    spans
}

fn add_unreadable(text: &str, mut within: Range<usize>, alphabet: &Alphabet, spans: &mut Vec<Span>) {
    let cased = |character: char| character.is_lowercase() || character.is_uppercase();
    while let Some(found) = text[within.clone()].find(|character| !alphabet.reads(character)) {
        let (before, rest) = text[within.clone()].split_at(found);
        let (start, after, kind) = match rest.chars().next() {
            Some(first) if cased(first) => {
                (before.trim_end_matches(cased).len(), rest.trim_start_matches(cased), Kind::Name)
            }
            Some(first) if first.is_ascii() => (found, &rest[1..], Kind::Symbol),
            _ => (
                found,
                rest.trim_start_matches(|next: char| {
                    !next.is_ascii() && (!alphabet.reads(next) || JOINERS.contains(&next))
                }),
                Kind::Symbol,
            ),
        };
        let range = within.start + start..within.end - after.len();
        within.start = range.end;
        spans.push(Span { range, kind: Some(kind), sequential: false });
    }
}

/// Where a translation has its source's slots, and any directive of its own.
pub fn of_target(text: &str, slots: &[Slot]) -> Vec<Span> {
    let mut spans: Vec<Span> = Vec::new();
    let mut add = |range: Range<usize>, kind| {
        let free = spans.iter().all(|span| span.range.end <= range.start || range.end <= span.range.start);
        spans.extend(free.then_some(Span { range, kind: Some(kind), sequential: false }));
        free
    };
    let mut unseen: Vec<&Slot> = slots.iter().collect();
    for found in placeholders(text, Format::default()) {
        let slot =
            unseen.iter().position(|slot| slot.text == text[found.range.clone()]).map(|index| unseen.remove(index));
        if slot.is_some() || matches!(found.kind, Kind::Text | Kind::Number) {
            add(found.range, found.kind);
        }
    }
    for slot in unseen {
        text.match_indices(&slot.text).any(|(start, found)| add(start..start + found.len(), Kind::Name));
    }
    spans.sort_by_key(|span| span.range.start);
    spans
}

/// The spans with the words between them, each with whether a space or the start of the text comes before it. A
/// tag is set off from what it encloses, or a network would read the two as one word.
pub fn with_words(text: &str, spans: &[Span]) -> Vec<(Span, bool)> {
    let (mut all, mut done) = (Vec::new(), 0);
    for span in spans.iter().map(Some).chain([None]) {
        for word in text[done..span.map_or(text.len(), |span| span.range.start)].split(' ') {
            all.extend((!word.is_empty()).then_some(Span {
                range: done..done + word.len(),
                kind: None,
                sequential: false,
            }));
            done += word.len() + 1;
        }
        all.extend(span.cloned());
        done = span.map_or(0, |span| span.range.end);
    }
    let mut before = None;
    let with_spacing = |span: Span| {
        let is_inside_tag =
            std::mem::replace(&mut before, span.kind) == Some(Kind::OpeningTag) || span.kind == Some(Kind::ClosingTag);
        let spaced = is_inside_tag || span.range.start == 0 || text[..span.range.start].ends_with(' ');
        (span, spaced)
    };
    all.into_iter().map(with_spacing).collect()
}
