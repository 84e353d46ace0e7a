//! Keyboard accelerators: the marker in `_File` or `&Open` is taken out before translation and put back after.

use std::borrow::Cow;
use std::ops::Range;

use super::chars::{extends_word, is_quote, is_unspaced};
use super::format::Format;
use super::protected::protected_spans;
use super::span::Kind;

const MARKERS: [char; 2] = ['_', '&'];

/// How a project marks accelerators. The default knows of no marker, and takes only the plainest cases for one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Mnemonics {
    pairs: usize,
    /// For each of the `MARKERS`, the pairs in which the translator gave it to another word.
    moved: [usize; 2],
    /// For each of the `MARKERS`, how many of the `moved` pairs keep the source's key and append it: `ファイル(_F)`.
    appended: [usize; 2],
}

/// The accelerator of one label.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mnemonic {
    marker: char,
    key: char,
    /// Whether the key was the label's first letter, so that nothing shows that it was chosen to avoid a clash.
    leads: bool,
}

/// An accelerator and the bytes that spell it out: the marker, or the whole of `(_F)`.
struct Mark {
    mnemonic: Mnemonic,
    range: Range<usize>,
}

impl Mnemonics {
    /// Adds the evidence of more pairs of source and target. An identifier is copied, whereas a marker moves to another
    /// word.
    pub fn learn<'a>(mut self, pairs: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        for (source, target) in pairs {
            self.pairs += 1;
            for (index, marker) in MARKERS.into_iter().enumerate() {
                let Some(from) = only_mark(source, marker).filter(|mark| is_plain(source, mark)) else {
                    continue;
                };
                let word = &source[word_around(source, &from.range)];
                if let Some(to) = marks(target, marker).last().filter(|to| to.is_appended() || !target.contains(word)) {
                    self.moved[index] += 1;
                    self.appended[index] += usize::from(to.is_appended());
                }
            }
        }
        self
    }

    /// The place among the `MARKERS` of the one that the team uses, if it uses any.
    fn marker(&self) -> Option<usize> {
        let best = usize::from(self.moved[1] > self.moved[0]);
        (self.moved[best] > self.pairs / 1000).then_some(best)
    }

    fn appends(&self) -> bool {
        self.marker().is_some_and(|best| self.appended[best] * 2 > self.moved[best])
    }

    /// The label without its marker, and its accelerator if it has one.
    pub fn strip<'a>(&self, source: &'a str) -> (Cow<'a, str>, Option<Mnemonic>) {
        let own =
            self.marker().and_then(|best| only_mark(source, MARKERS[best])).filter(|mark| is_likely(source, mark));
        let plain = |marker| only_mark(source, marker).filter(|mark| is_plain(source, mark));
        let found = own.or_else(|| MARKERS.into_iter().find_map(plain));
        found.map_or((source.into(), None), |mark| (mark.removed_from(source).into(), Some(mark.mnemonic)))
    }

    /// The translation of a label that has `mnemonic`, without the marker that the translator gave it.
    pub fn strip_target<'a>(&self, target: &'a str, mnemonic: &Mnemonic) -> Cow<'a, str> {
        let marks = marks(target, mnemonic.marker);
        let best = marks.iter().min_by_key(|mark| (!mark.is_appended(), !mark.starts_word(target)));
        best.map_or(target.into(), |mark| mark.removed_from(target).into())
    }

    /// Marks the source's key where it starts a word of `translation`; else, unless it led the source, wherever it
    /// occurs; else the first letter.
    pub fn restore(&self, translation: &str, mnemonic: &Mnemonic) -> String {
        let Mnemonic { marker, key, leads } = *mnemonic;
        let mut spans = protected_spans(translation, Format::default()).into_iter().peekable();
        let letters = translation.char_indices().filter(|&(at, c)| {
            while spans.next_if(|span| span.range.end <= at).is_some() {}
            c != '_' && extends_word(c) && spans.peek().is_none_or(|span| at < span.range.start)
        });
        let best = letters.min_by_key(|&(at, c)| {
            let is_key = c.to_lowercase().eq(key.to_lowercase());
            let starts_word = !translation[..at].ends_with(extends_word);
            match (is_key, starts_word) {
                (true, true) => 0,
                (true, false) if !leads => 1,
                // An accented letter may have no key of its own.
                _ if c.is_ascii_alphabetic() || (c.is_alphabetic() && c > '\u{24f}') => 2,
                _ => 3,
            }
        });
        match best.filter(|_| !self.appends() && !translation.contains(is_unspaced)) {
            Some((at, _)) => format!("{}{marker}{}", &translation[..at], &translation[at..]),
            None if translation.trim().is_empty() => translation.to_owned(),
            None => {
                let label = translation.trim_end_matches(|c: char| c.is_whitespace() || ".…:：".contains(c));
                // A label of punctuation alone keeps its leading line break first.
                let (label, end) =
                    translation.split_at(if label.is_empty() { translation.trim_end() } else { label }.len());
                format!("{label}({marker}{}){end}", key.to_ascii_uppercase())
            }
        }
    }
}

impl Mark {
    fn is_appended(&self) -> bool {
        self.range.len() > 1
    }

    fn starts_word(&self, text: &str) -> bool {
        !text[..self.range.start].ends_with(extends_word)
    }

    fn removed_from(&self, text: &str) -> String {
        let before = &text[..self.range.start];
        [if self.is_appended() { before.trim_end_matches(' ') } else { before }, &text[self.range.end..]].concat()
    }
}

/// Each `marker` that could be an accelerator's: before a letter, alone in its word and outside placeholders.
fn marks(text: &str, marker: char) -> Vec<Mark> {
    if !text.contains(marker) {
        return Vec::new();
    }
    // `Fore_ground` looks like an identifier, so those stay in question.
    let is_word = |range: &Range<usize>| text[range.clone()].chars().all(extends_word);
    let spans = protected_spans(text, Format::default()).into_iter();
    let mut spans = spans.filter(|span| span.kind != Kind::Name || !is_word(&span.range)).peekable();
    let marks = text.match_indices(marker).filter_map(|(at, _)| {
        while spans.next_if(|span| span.range.end <= at).is_some() {}
        let before = &text[..at];
        let after = &text[at + 1..];
        let key = after.chars().next().filter(|c| c.is_alphanumeric())?;
        let in_word = |c: char| c != marker && extends_word(c);
        let is_alone = !before.trim_end_matches(in_word).ends_with(marker)
            && !after.trim_start_matches(in_word).starts_with(marker);
        let end = at + 1 + key.len_utf8();
        let is_appended = before.ends_with('(') && text[end..].starts_with(')') && at > 1;
        let range = if is_appended { at - 1..end + 1 } else { at..at + 1 };
        (is_alone && spans.peek().is_none_or(|span| at < span.range.start))
            .then_some(Mark { mnemonic: Mnemonic { marker, key, leads: at == 0 }, range })
    });
    marks.collect()
}

/// The mark of a text that has just one, as a label does.
fn only_mark(text: &str, marker: char) -> Option<Mark> {
    let mut marks = marks(text, marker);
    marks.pop().filter(|_| marks.is_empty())
}

fn word_around(text: &str, range: &Range<usize>) -> Range<usize> {
    let after = text[range.end..].trim_start_matches(extends_word);
    text[..range.start].trim_end_matches(extends_word).len()..text.len() - after.len()
}

/// Whether a mark is an accelerator in a project that is known to use its marker.
fn is_likely(text: &str, mark: &Mark) -> bool {
    let word = word_around(text, &mark.range);
    let is_quoted = text[..word.start].ends_with(is_quote) && text[word.end..].starts_with(is_quote);
    if mark.is_appended() || mark.starts_word(text) {
        return !is_quoted || word.start <= 3;
    }
    // "AT&T" and "MAX_SIZE" are names, but "RG_B" is a label.
    let is_capitals = !text[word.clone()].contains(char::is_lowercase);
    let is_name = is_capitals && (word.len() > 6 || (mark.mnemonic.marker == '&' && word.len() < text.len()));
    // A message that reports values or options names identifiers far more often than it is a label.
    let is_report =
        text[word].starts_with(char::is_lowercase) && (text.contains('%') || text.trim_start().starts_with('-'));
    !is_quoted && !is_name && !is_report && is_label(text, 10)
}

/// Whether a mark is an accelerator in any project.
fn is_plain(text: &str, mark: &Mark) -> bool {
    let Mnemonic { marker, key, .. } = mark.mnemonic;
    let is_inner_ampersand = marker == '&' && key.is_lowercase();
    mark.is_appended() || ((mark.starts_word(text) || is_inner_ampersand) && is_label(text, 6) && is_likely(text, mark))
}

/// Whether a text is short, starts with no small letter, and is no sentence.
fn is_label(text: &str, most_words: usize) -> bool {
    let text = text.trim().trim_start_matches(MARKERS);
    let is_sentence = text.contains('\n') || (text.ends_with('.') && !text.ends_with(".."));
    !is_sentence && !text.starts_with(char::is_lowercase) && text.split_whitespace().nth(most_words).is_none()
}
