//! Cuts a segment into words and the spans that must come through unchanged.

use std::ops::Range;

use lichen_core::text::{Format, Kind, placeholders, protected_spans, sequence, spliced};

/// A word of a text, or a protected span, which a decoder must copy unchanged.
#[derive(Clone)]
pub struct Span {
    /// The span's bytes in its text.
    pub range: Range<usize>,
    /// What kind of protected span this is, or `None` for a word.
    pub kind: Option<Kind>,
    /// Whether the span takes the next argument, as `%s` does, and so cannot change places with another such span.
    pub sequential: bool,
}

/// A letter yet to be chosen. It is a noncharacter, which a network reads as its unknown piece; U+FFFD would be a
/// space.
pub const UNKNOWN_LETTER: char = '\u{fdd0}';

/// The zero-width joiners, which bind emoji and the letters of some scripts, though a network may read them as spaces.
const JOINERS: [char; 2] = ['\u{200c}', '\u{200d}'];

/// Whether a text has three words or more outside its protected spans, and all of them in capitals.
pub fn is_all_caps(text: &str, format: Format) -> bool {
    let words = with_words(text, &of_source(text, format, |_| true)).into_iter().filter(|word| word.0.kind.is_none());
    let words: Vec<&str> = words.map(|word| &text[word.0.range]).collect();
    !words.iter().any(|word| word.contains(char::is_lowercase))
        && words.iter().filter(|word| word.contains(char::is_uppercase)).count() > 2
}

/// The protected spans of a source, in order: placeholders, code, emoji, and whatever the decoder cannot read.
///
/// A character that `reads` refuses protects its whole word if it has case, and otherwise its run of symbols.
pub fn of_source(text: &str, format: Format, reads: impl Fn(char) -> bool + Copy) -> Vec<Span> {
    let mut spans = Vec::new();
    let mut done = 0;
    let reads = |character| reads(character) && !is_emoji(character);
    for found in protected_spans(text, format) {
        add_unreadable(text, done..found.range.start, reads, &mut spans);
        // Code or an address may hold a directive.
        let holds_sequential = !sequence(&text[found.range.clone()], format, |_| false).is_empty();
        let sequential = holds_sequential || found.is_sequential(text, format);
        done = found.range.end;
        spans.push(Span { range: found.range, kind: Some(found.kind), sequential });
    }
    add_unreadable(text, done..text.len(), reads, &mut spans);
    spans
}

/// Makes a span of each range, in place of whatever the range has of other spans.
pub fn keep(spans: &mut Vec<Span>, ranges: &[Range<usize>], kind: Option<Kind>) {
    for range in ranges {
        let outside = |span: Span| {
            let parts =
                [span.range.start..span.range.end.min(range.start), span.range.start.max(range.end)..span.range.end];
            parts.into_iter().filter(|part| !part.is_empty()).map(move |range| Span { range, ..span })
        };
        *spans = std::mem::take(spans).into_iter().flat_map(outside).collect();
        spans.push(Span { range: range.clone(), kind, sequential: false });
    }
    spans.sort_by_key(|span| span.range.start);
}

/// Where a translation has the `protected` texts of its source, and any directive of its own.
pub fn of_target<'a>(text: &str, protected: impl Iterator<Item = &'a str>) -> Vec<Span> {
    let mut spans: Vec<Span> = Vec::new();
    let mut add = |range: Range<usize>, kind| {
        let free = spans.iter().all(|span| span.range.end <= range.start || range.end <= span.range.start);
        spans.extend(free.then_some(Span { range, kind: Some(kind), sequential: false }));
        free
    };
    let mut unseen: Vec<&str> = protected.collect();
    // Code that is none of the source's may still hold a placeholder that is.
    for found in protected_spans(text, Format::default()).into_iter().chain(placeholders(text, Format::default())) {
        let spelling = unseen.iter().position(|spelling| **spelling == text[found.range.clone()]);
        if (spelling.is_some() || matches!(found.kind, Kind::Text | Kind::Number)) && add(found.range, found.kind) {
            spelling.map(|index| unseen.remove(index));
        }
    }
    for spelling in unseen {
        text.match_indices(spelling).any(|(start, found)| add(start..start + found.len(), Kind::Name));
    }
    spans.sort_by_key(|span| span.range.start);
    spans
}

/// The spans with the words between them, each with whether a space or the start of the text comes before it. A
/// tag is set off from what it encloses, or a network would read the two as one word.
pub fn with_words(text: &str, spans: &[Span]) -> Vec<(Span, bool)> {
    let mut all = Vec::new();
    let mut done = 0;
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

/// Whether a character would run into a placeholder that it touches, as "s" does in "$names".
///
/// Scripts without spaces put their words right beside placeholders, so only Latin letters, digits and `_` count.
pub fn extends_placeholder(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | 'À'..='ɏ' | UNKNOWN_LETTER)
}

/// The characters that a translation may have only inside its `protected` spans. Text of unknown format that has a
/// directive is taken to be a format string.
pub fn banned<'a>(format: Format, protected: impl Iterator<Item = &'a str>) -> Vec<char> {
    let openers = protected.filter(|spelling| spelling.len() > 1).flat_map(|spelling| {
        let inner =
            placeholders(spelling, format).into_iter().filter(|one| one.range.len() > 1).map(|one| one.range.start);
        inner.chain([0]).filter_map(|at| spelling[at..].chars().next())
    });
    let mut banned: Vec<char> =
        format.reserved().iter().copied().chain(openers.filter(|opener| "%{".contains(*opener))).collect();
    banned.extend(banned.contains(&'{').then_some('}'));
    banned.sort_unstable();
    banned.dedup();
    banned
}

/// The marks that a translation may not write by itself, since a stray one would pair with one of the source's. A
/// memory's backticks seldom come in pairs, whereas a lone asterisk may be a word's, as in "Autor*innen".
pub fn banned_marks(text: &str, format: Format) -> Vec<char> {
    if !text.contains(['*', '`']) {
        return vec!['`'];
    }
    let prose = spliced(text, protected_spans(text, format).into_iter().map(|span| (span.range, String::new())));
    ['*', '`'].into_iter().filter(|&mark| !prose.contains(mark)).collect()
}

/// Adds a span for each stretch of `within` that has a character which `reads` refuses.
fn add_unreadable(text: &str, mut within: Range<usize>, reads: impl Fn(char) -> bool, spans: &mut Vec<Span>) {
    let cased = |character: char| character.is_lowercase() || character.is_uppercase();
    while let Some(found) = text[within.clone()].find(|character| !reads(character)) {
        let (before, rest) = text[within.clone()].split_at(found);
        let (start, after, kind) = match rest.chars().next() {
            Some(first) if cased(first) => {
                (before.trim_end_matches(cased).len(), rest.trim_start_matches(cased), Kind::Name)
            }
            Some(first) if first.is_ascii() => (found, &rest[1..], Kind::Symbol),
            _ => (
                found,
                rest.trim_start_matches(|next: char| !next.is_ascii() && (!reads(next) || JOINERS.contains(&next))),
                Kind::Symbol,
            ),
        };
        let range = within.start + start..within.end - after.len();
        within.start = range.end;
        spans.push(Span { range, kind: Some(kind), sequential: false });
    }
}

/// Whether a character is in Unicode's blocks of pictographs, or is a mark that makes an emoji of another.
fn is_emoji(character: char) -> bool {
    matches!(character, '\u{2600}'..='\u{27bf}' | '\u{2b00}'..='\u{2bff}' | '\u{1f000}'..='\u{1faff}' | '\u{fe0f}' | '\u{20e3}' | '\u{e0020}'..='\u{e007f}')
}
