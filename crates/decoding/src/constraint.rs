//! What a translation must have or avoid: placeholders, tags, glossary terms, learned preferences and numbers.

use std::cmp::Reverse;
use std::ops::Range;

use lichen_core::Profile;
use lichen_core::text::is_unspaced;

use crate::morphology::{changes_ending, extends, folded, inflects, is_in_capitals, shared, term_words};

/// One thing that a source asks of its translation. The validator checks it, and a decoder can be made to keep it.
#[derive(Clone)]
pub struct Constraint {
    /// Where the constraint comes from.
    pub kind: ConstraintKind,
    /// The bytes that the constraint covers in the text that it was found in.
    pub range: Range<usize>,
    /// The source's words in `range`.
    pub source: String,
    /// The translations that will do, the first of which is enforced. There are none if a glossary only forbids.
    pub targets: Vec<String>,
    /// The translations that a glossary forbids.
    pub forbidden: Vec<String>,
    /// Whether the source is to be kept untranslated, and so is its own only target.
    pub is_kept: bool,
    /// Whether the source has the term in another form than the glossary does, such as its plural.
    pub is_inflected: bool,
    /// How the next search is to enforce the constraint.
    pub enforcement: Enforcement,
    /// The target language's profile, which says what counts as a form of a target.
    pub profile: &'static Profile,
}

/// Where a [`Constraint`] comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConstraintKind {
    /// A directive such as `%s` or `{name}`, or an option such as `--all`.
    Placeholder,
    /// An HTML tag, or the stand-in of an inline code such as `<g1>`.
    Tag,
    /// A glossary term, with the translations that it requires or forbids.
    Term,
    /// A choice of words learned from a correction. It is given up if enforcing it makes the draft run on.
    Preference,
    /// A number, which must keep its value in any notation.
    Number,
}

/// How a decoder is made to keep to a [`Constraint`]. The gentler the way, the better the grammar around the term.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Enforcement {
    /// The search is free, and its draft is only checked. Most terms and numbers come by themselves.
    Checked,
    /// A network's search offers the target term at each step.
    Offered,
    /// A network reads the target term in place of the source term, and as a rule copies and inflects it. The
    /// phrase decoder keeps only the phrases that have the target.
    Hinted,
    /// The target is a protected span, which the search cannot leave out or change.
    Protected,
}

impl ConstraintKind {
    /// Whether the constraint is on markup and not on words. Every decoder protects markup in every search.
    pub fn is_markup(self) -> bool {
        matches!(self, Self::Placeholder | Self::Tag)
    }
}

impl Constraint {
    /// The constraint that a part of `text` is kept as it is.
    pub fn kept(kind: ConstraintKind, text: &str, range: Range<usize>) -> Self {
        let source = text[range.clone()].to_owned();
        Self {
            kind,
            range,
            targets: vec![source.clone()],
            source,
            forbidden: Vec::new(),
            is_kept: true,
            is_inflected: false,
            enforcement: if kind.is_markup() { Enforcement::Protected } else { Enforcement::Checked },
            profile: Profile::unknown(),
        }
    }

    /// Whether `text` uses a target at least `times` times or, if there is no target, avoids what is forbidden.
    pub fn is_used_in(&self, text: &str, times: usize) -> bool {
        let found = words_of(text);
        let is_at = |at: usize, term: &[&str]| {
            found.len() >= at + term.len() && found[at..].iter().zip(term).all(|(word, own)| self.is_form(word, own))
        };
        let targets = Vec::from_iter(self.targets.iter().map(|one| words_of(one)));
        let forbidden = Vec::from_iter(self.forbidden.iter().map(|one| words_of(one)));
        // A word may pass for both, as "color" does for "colour", and is then the one that it is more like.
        let likeness = |all: &[Vec<&str>], at: usize| {
            let rate = |term: &Vec<&str>| {
                let own = folded(&term.concat());
                (shared(&folded(&found[at..at + term.len()].concat()), &own).count(), Reverse(own.len()))
            };
            all.iter().filter(|term| is_at(at, term)).map(rate).max()
        };
        let is_used = |&at: &usize| likeness(&targets, at).is_some_and(|own| Some(own) >= likeness(&forbidden, at));
        match targets.is_empty() {
            true => (0..found.len()).all(|at| likeness(&forbidden, at).is_none()),
            false => (0..found.len()).filter(is_used).count() >= times,
        }
    }

    /// Whether a word of a translation is a word of one of the targets.
    pub fn has_word(&self, word: &str) -> bool {
        self.targets.iter().any(|target| {
            words_of(target).iter().any(|own| self.is_form(word, own))
                || word.contains(is_unspaced) && target.contains(word)
        })
    }

    /// Whether a `word` of a translation counts as a form of `own`, which is a word of a target.
    fn is_form(&self, word: &str, own: &str) -> bool {
        if self.is_kept {
            return word == own;
        }
        // A noun that has a capital loses its own ending only as its source does.
        let may_change_ending = self.is_inflected || own.starts_with(char::is_lowercase);
        let has_capitals = !is_in_capitals(own) || word.starts_with(own) || is_in_capitals(word);
        let word = &folded(word);
        let own = &folded(own);
        has_capitals
            && (extends(self.profile, word, own)
                || may_change_ending && changes_ending(word, own)
                || self.is_inflected && inflects(self.profile, word, own))
    }
}

fn words_of(text: &str) -> Vec<&str> {
    term_words(text, &[]).into_iter().map(|range| &text[range]).collect()
}
