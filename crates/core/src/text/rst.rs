//! What reStructuredText needs besides its protected spans, before a segment is translated and after.

use std::ops::Range;

use super::chars::{identifier, is_unspaced};
use super::inline::{is_stress, role_name};
use super::{Format, Kind, protected_spans, spliced};

/// reStructuredText's `:emphasis:` role, which means what `*word*` does but is kept whole as one protected span.
const ROLE: &str = ":emphasis:`";
/// The roles which show that a text describes a program's interface.
const API_ROLES: [&str; 6] = [":attr:`", ":class:`", ":data:`", ":exc:`", ":func:`", ":meth:`"];
/// An escaped space, which lets markup touch a word and is not shown.
const NULL_SPACE: &str = "\\ ";

/// The fewest copied words from which a team's convention is taken to be known.
const MIN_COPIES: usize = 10;

/// Whether a word in italics is the name of a parameter, as it mostly is in a reference manual, or a word to translate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Italics {
    are_names: bool,
    /// The words in italics that have been met in sources, and how many of them their translations copy.
    seen: usize,
    copied: usize,
}

impl Italics {
    /// Adds the evidence of more pairs of source and target. Italics are names if translators copy two in three.
    pub fn learn<'a>(self, pairs: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        const ENOUGH: usize = 500;
        let were_copied = pairs.flat_map(|(source, target)| {
            candidates(source).into_iter().map(move |word| target.contains(&source[word]))
        });
        let were_copied: Vec<bool> = were_copied.take(ENOUGH - self.seen).collect();
        let seen = self.seen + were_copied.len();
        let copied = self.copied + were_copied.iter().filter(|&&is_copied| is_copied).count();
        Self { are_names: copied >= MIN_COPIES && copied * 3 >= seen * 2, seen, copied }
    }

    /// The convention for the segments of one message, whose own roles may show that it describes an interface.
    pub fn within(self, message: &str) -> Self {
        Self {
            are_names: self.are_names || message.contains('*') && API_ROLES.iter().any(|role| message.contains(role)),
            ..self
        }
    }

    /// A segment as it is to be translated: with its names protected, and without escaped spaces.
    pub fn prepared(self, segment: &str) -> String {
        without_null_spaces(as_roles(segment, self.names(segment)))
    }

    /// A segment and its known translation as [`Self::prepared`] gives them, with the same names protected in both.
    pub fn prepared_pair(self, source: &str, target: &str) -> [String; 2] {
        let names = self.names(source);
        let mut copies = if names.is_empty() { Vec::new() } else { candidates(target) };
        copies.retain(|copy| names.iter().any(|name| source[name.clone()] == target[copy.clone()]));
        [as_roles(source, names), as_roles(target, copies)].map(without_null_spaces)
    }

    fn names(self, segment: &str) -> Vec<Range<usize>> {
        let is_called_one =
            |word: &Range<usize>| [" argument", " parameter"].iter().any(|noun| segment[word.end..].starts_with(noun));
        let mut words = candidates(segment);
        words.retain(|word| self.are_names || is_called_one(word));
        words
    }
}

/// Each `*word*` that could be an identifier.
fn candidates(text: &str) -> Vec<Range<usize>> {
    let spans = if text.contains('*') { protected_spans(text, Format::default()) } else { Vec::new() };
    let candidate = |range: Range<usize>| {
        let (word, after) = text[range.end..].split_at(identifier(&text.as_bytes()[range.end..]));
        let is_capitalized =
            word.len() > 2 && word.starts_with(char::is_uppercase) && word[1..].chars().all(char::is_lowercase);
        let is_name =
            !word.is_empty() && !is_stress(word) && (!is_capitalized || ["None", "True", "False"].contains(&word));
        (&text[range.clone()] == "*" && is_name && after.starts_with('*'))
            .then_some(range.start..range.end + word.len() + 1)
    };
    let mut found: Vec<_> = spans
        .into_iter()
        .filter(|span| span.kind == Kind::OpeningTag)
        .filter_map(|span| candidate(span.range))
        .collect();
    found.dedup_by(|next, last| next.start < last.end);
    found
}

fn as_roles(text: &str, words: Vec<Range<usize>>) -> String {
    spliced(
        text,
        words.into_iter().map(|word| (word.clone(), format!("{ROLE}{}`", &text[word.start + 1..word.end - 1]))),
    )
}

fn without_null_spaces(text: String) -> String {
    if !text.contains(NULL_SPACE) {
        return text;
    }
    let mut edits: Vec<(Range<usize>, String)> = Vec::new();
    for span in protected_spans(&text, Format::default()) {
        let Range { start, end } = span.range;
        let is_done = edits.last().is_some_and(|(last, _)| last.end >= start);
        if !is_done && text[..start].ends_with(NULL_SPACE) && text[start..].starts_with(['`', ':', '*']) {
            edits.push((start - NULL_SPACE.len()..start, " ".into()));
        }
        if let Some(after) = text[end..].strip_prefix(NULL_SPACE).filter(|_| text[..end].ends_with(['`', '*', '_'])) {
            // Other markup is not recognised where it touches a word.
            let may_touch = text[..end].ends_with('`') && after.starts_with(char::is_alphabetic)
                || after.starts_with(['-', '.', ',', ')']);
            edits.push((end..end + NULL_SPACE.len(), if may_touch { "" } else { " " }.into()));
        }
    }
    spliced(&text, edits)
}

/// Undoes [`Italics::prepared`] in the translation of `segment`, and mends what would keep Sphinx from reading it.
pub fn restored_rst(segment: &str, translation: String) -> String {
    let mut translation = if translation.contains('`') { with_valid_spans(segment, &translation) } else { translation };
    // Two colons at the end announce a literal block.
    if segment.strip_suffix("::").is_some_and(|rest| !rest.ends_with(':'))
        && !translation.is_empty()
        && !translation.ends_with("::")
    {
        translation.truncate(translation.trim_end_matches([':', '：', '.', '。']).len());
        translation += "::";
    }
    translation
}

/// Parts each literal, role and reference from any letter that touches it, since Sphinx would not read it otherwise.
fn with_valid_spans(segment: &str, translation: &str) -> String {
    let gap = |neighbour: Option<char>| match neighbour.filter(|c| c.is_alphanumeric()) {
        Some(letter) if is_unspaced(letter) || !segment.contains(NULL_SPACE) => " ",
        Some(_) => NULL_SPACE,
        None => "",
    };
    let mend = |range: Range<usize>| {
        let spelling = &translation[range.clone()];
        let is_literal = spelling.starts_with("``") && !spelling.starts_with("```");
        let is_role = spelling.starts_with(':') && role_name(spelling).is_some();
        let word = spelling.strip_prefix(ROLE).and_then(|rest| rest.strip_suffix('`'));
        let italic = word.map(|word| format!("*{word}*")).filter(|italic| segment.contains(italic));
        let before = gap(translation[..range.start].chars().next_back());
        let after = gap(translation[range.end..].chars().next());
        let is_whole = spelling.matches('`').count() > 1 && (is_literal || is_role || spelling.ends_with("`_"));
        is_whole.then(|| (range, [before, italic.as_deref().unwrap_or(spelling), after].concat()))
    };
    spliced(
        translation,
        protected_spans(translation, Format::default()).into_iter().filter_map(|span| mend(span.range)),
    )
}
