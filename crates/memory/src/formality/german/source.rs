//! What an English source says of its reader, which settles what German leaves open.

use super::words::{Word, words};

/// The words before which "you" is an object, unless one of [`AUXILIARIES`] comes before it.
const AFTER_OBJECT: &str =
    "a about an and as at back by for from if in of on or out that the through up when with your";
const AUXILIARIES: &str = "are can could did do have may should were will would";

/// The uses of "you" in a source. One in another language has none.
pub struct Reader {
    /// How often "you" is a subject. In "lets you choose", it is that of "choose".
    pub subjects: usize,
    pub is_object: bool,
    /// Whether a "Sie" or "Ihr" that opens the translation is the reader. It may as well be "they" or "their".
    pub may_come_first: bool,
}

impl Reader {
    pub fn of(source: &str) -> Self {
        let all = words(source);
        let is_object = |&at: &usize| {
            at > 0
                && !all[at - 1].is_among(AUXILIARIES)
                && all.get(at + 1).is_none_or(|next| next.opens_clause || next.is_among(AFTER_OBJECT))
        };
        let (objects, subjects): (Vec<_>, Vec<_>) =
            (0..all.len()).filter(|&at| all[at].is_among("you")).partition(is_object);
        let is_reader = |word: &Word| word.is_among("you your");
        let has_others = all.iter().any(|word| word.is_among("they their its she her these those"));
        Self {
            subjects: subjects.len(),
            is_object: !objects.is_empty(),
            may_come_first: all.first().is_some_and(is_reader) || all.iter().any(is_reader) && !has_others,
        }
    }
}
