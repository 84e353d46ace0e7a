//! The words of a source that phrases could not translate.
//!
//! The phrase decoder can only copy such a word, guess at it, or spell it in the target's script. The regression does
//! not see the harm, since most words that a draft copies are names that the translator copies too.

use std::ops::Range;

use lichen_core::text::{Format, is_quote};
use lichen_decoding::Origin;
use lichen_memory::{Glossary, MARKERS, Memory, is_content};

use super::evidence::Evidence;

/// A word is rightly copied if at least this share of the pairs that have it copy it too.
const MIN_COPIED_SHARE: f32 = 0.1;

/// The ordinary words of a source that the engine has never seen, or has left as they are against its pairs' habit.
#[derive(Default)]
pub struct UnknownWords {
    /// The places of those words among the source's.
    pub places: Vec<usize>,
    /// Their share of the source's letters.
    pub share: f32,
}

impl UnknownWords {
    /// The unknown words behind a draft. A draft that phrases did not make has none.
    pub fn of(memory: &Memory, glossary: &Glossary, evidence: &Evidence, origin: Origin) -> Self {
        if !is_of_phrases(origin) || memory.languages.from.current_code() == memory.languages.to.current_code() {
            return Self::default();
        }
        let text = evidence.texts[0];
        let [sources, targets] = &evidence.words;
        let spelled = |side: usize, at: usize| evidence.text(side, at).replace(MARKERS, "");
        let words = || (0..sources.len()).filter(|&at| !sources[at].is_placeholder);
        // A capital shows a name only in the middle of a sentence whose other words have none.
        let has_names = !memory.source_reader.profile.capitalizes_nouns
            && words().any(|at| is_content(sources[at].key) && is_lower(&spelled(0, at)));
        let without_accelerator = memory.conventions().mnemonics.strip(text).0;
        let is_ordinary = |&at: &usize| {
            let word = spelled(0, at);
            let before =
                text[..sources[at].range.start].trim_end_matches(|c: char| c.is_whitespace() || MARKERS.contains(&c));
            let may_have_capital = !has_names || before.is_empty() || before.ends_with(['.', '!', '?']);
            let mut letters = word.chars();
            letters.next().is_some_and(|first| first.is_alphabetic() && (may_have_capital || !first.is_uppercase()))
                && !letters.as_str().is_empty()
                && is_lower(letters.as_str())
                && without_accelerator.contains(&word)
                && !is_code(text, &sources[at].range)
        };
        let memories = || std::iter::once(memory).chain(memory.background());
        let is_unknown = |&at: &usize| {
            let key = sources[at].key;
            let word = spelled(0, at);
            match evidence.near(0, at).find(|&target| spelled(1, target) == word) {
                Some(copy) => memories().all(|memory| {
                    memory.index().cooccurrence(key, usize::MAX).share(targets[copy].key) < MIN_COPIED_SHARE
                }),
                None => memories().all(|memory| memory.index().pairs_with(key).is_empty()),
            }
        };
        let mut places = Vec::from_iter(words().filter(is_ordinary).filter(is_unknown));
        if !places.is_empty() {
            let terms = glossary.find(text, Format::default());
            places.retain(|&at| !terms.iter().any(|term| term.range.contains(&(sources[at].range.end - 1))));
        }
        let length = |at: usize| sources[at].range.len() as f32;
        let share = places.iter().copied().map(length).sum::<f32>() / words().map(length).sum::<f32>().max(1.0);
        Self { places, share }
    }
}

/// Whether a draft's words can only be those that phrases have.
pub fn is_of_phrases(origin: Origin) -> bool {
    matches!(origin, Origin::Phrase | Origin::Rerank | Origin::Lattice | Origin::Joint)
}

fn is_lower(word: &str) -> bool {
    word.chars().all(|letter| letter.is_alphabetic() && !letter.is_uppercase())
}

/// Whether the marks around a word show that it is not prose: it is alone between quotation marks and in lower case,
/// or it is part of something like `name=value`, `call()` or `.extension`.
fn is_code(text: &str, word: &Range<usize>) -> bool {
    let before = &text[..word.start];
    let after = &text[word.end..];
    before.ends_with(is_quote) && after.starts_with(is_quote) && is_lower(&text[word.clone()])
        || before.ends_with(['=', '\\', '$', '@'])
        || before.strip_suffix('.').is_some_and(|rest| !rest.ends_with('.'))
        || after.starts_with('=')
        || after.starts_with("()")
}
