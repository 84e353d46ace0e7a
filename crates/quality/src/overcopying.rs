//! Catches a draft that is the stored translation of another source, though the two sources differ in meaning.
//!
//! With "Close project" stored as "Projekt schließen", that is no draft of "Open project", nor of "Close project and quit".

use lichen_core::Profile;
use lichen_memory::{Meaning, Memory, is_content, singular_of};
use rustc_hash::FxHashSet;

/// A draft that only leaves out words of a stored translation is suspected if their sources share this much.
const CLOSE: f32 = 0.5;
/// The memory shows that a word has a translation if their Dice score is this high, and this share of the word's best.
const MIN_DICE: f32 = 0.25;
const SHARE_OF_BEST: f32 = 0.5;
/// In a shorter word, one letter more or less often makes another word.
const SHORTEST_RESPELLED: usize = 5;

/// A stored pair whose translation a draft repeats.
pub struct Copied {
    /// The source of the stored pair.
    pub source: String,
    /// How the new source differs from the stored one.
    pub difference: Difference,
    /// The words that the new source has gained.
    added: Vec<Meaning>,
}

/// How a source differs from the stored one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Difference {
    /// A noun is in the other number, which the target language may not show.
    Number,
    /// Words were exchanged for others, which may be their synonyms.
    Wording,
    /// Words were only added, or have changed places.
    Meaning,
}

/// The words of one sentence and of its translation that carry their meaning.
struct Sides {
    source: Vec<Meaning>,
    target: FxHashSet<u32>,
    /// The target's words as they are spelled, in order.
    spelled: Vec<String>,
}

/// Tests drafts against the pairs of a memory.
#[derive(Clone, Copy)]
pub struct Overcopying<'a>(pub &'a Memory);

impl Overcopying<'_> {
    /// The pair whose translation `draft` repeats, if that does not say what `source` says.
    pub fn copied(&self, source: &str, draft: &str) -> Option<Copied> {
        let ours = self.sides(source, draft);
        let mut copied = None;
        for pair in self.suspects(source, draft) {
            let entry = self.0.entry(pair);
            for (stored_source, stored_target) in self.0.conventions().segments(&entry.source, &entry.target) {
                let stored = self.sides(&stored_source, &stored_target);
                let is_same = ours.target == stored.target;
                let is_close = || similarity(&ours.source, &stored.source) >= CLOSE;
                if !(is_same || ours.target.is_subset(&stored.target) && is_close()) {
                    continue;
                }
                let change = Change::between(&stored.source, &ours.source);
                if is_same && change.added.is_empty() && change.removed.is_empty() {
                    let difference = difference_of_form(self.0.source_reader.profile, &stored.source, &ours.source);
                    // One pair that means the same and has this translation vouches for it.
                    let difference = difference.filter(|_| ours.spelled == stored.spelled)?;
                    copied = copied.or(Some(Copied { source: stored_source, difference, added: Vec::new() }));
                    continue;
                }
                // A source that has lost several words rightly leaves out some of the stored translation.
                if !is_same && change.removed.len() > 1 {
                    continue;
                }
                let is_recased =
                    |word: &Meaning| change.removed.iter().any(|old| old.text.eq_ignore_ascii_case(&word.text));
                let lacks_a_word = change.added.iter().any(|word| is_recased(word) || !self.is_translated(word, &ours));
                let keeps_a_word = is_same
                    && change.added.is_empty()
                    && change.removed.iter().any(|word| self.is_translated(word, &ours));
                if lacks_a_word || keeps_a_word {
                    let difference = if change.removed.is_empty() { Difference::Meaning } else { Difference::Wording };
                    copied = Some(Copied {
                        source: stored_source,
                        difference,
                        added: change.added.into_iter().cloned().collect(),
                    });
                }
            }
        }
        copied
    }

    /// Whether another `draft` has a word that the source has gained, or what the memory usually has for one.
    pub fn has_new_word(&self, copied: &Copied, source: &str, draft: &str) -> bool {
        let ours = self.sides(source, draft);
        copied.added.iter().any(|word| ours.spelled.contains(&word.text) || self.is_translated(word, &ours))
    }

    fn sides(&self, source: &str, target: &str) -> Sides {
        let words = self.0.target_reader.meanings(target);
        let target = words.iter().map(|word| word.key).collect();
        Sides {
            source: self.0.source_reader.meanings(source),
            target,
            spelled: words.into_iter().map(|word| word.text).collect(),
        }
    }

    /// The pairs with a source like ours that have every content word of the draft, and those that have just its words.
    fn suspects(&self, source: &str, draft: &str) -> Vec<usize> {
        let draft_keys = self.0.target_reader.keys(draft);
        let has_all = |pair: &usize| {
            let stored = self.0.index().target(*pair);
            draft_keys.iter().filter(|&&key| is_content(key)).all(|key| stored.binary_search(key).is_ok())
        };
        let matches = self.0.index().matches(&self.0.source_reader.keys(source)).into_iter().map(|(pair, _)| pair);
        let mut pairs: Vec<usize> = matches.filter(has_all).collect();
        pairs.extend(self.0.index().pairs_with_target(&draft_keys));
        pairs.sort_unstable();
        pairs.dedup();
        pairs
    }

    /// Whether the draft has what the memory usually has for a word, as where "Remove" and "Delete" share a translation.
    fn is_translated(&self, word: &Meaning, ours: &Sides) -> bool {
        let cooccurrences = self.0.index().cooccurrence(word.key, usize::MAX);
        let best = cooccurrences.best_translation(|_| true).map_or(0.0, |(_, dice)| dice);
        let others = ours.source.iter().filter(|other| other.key != word.key);
        let others: Vec<_> = others.map(|other| self.0.index().cooccurrence(other.key, usize::MAX)).collect();
        ours.target.iter().any(|&key| {
            let dice = cooccurrences.dice(key);
            dice >= MIN_DICE.max(SHARE_OF_BEST * best) && others.iter().all(|other| other.dice(key) <= dice)
        })
    }
}

/// The words that a source has gained and lost against a stored one.
struct Change<'a> {
    added: Vec<&'a Meaning>,
    removed: Vec<&'a Meaning>,
}

impl<'a> Change<'a> {
    fn between(stored: &'a [Meaning], ours: &'a [Meaning]) -> Self {
        let only_in = |one: &'a [Meaning], other: &[Meaning]| -> Vec<&'a Meaning> {
            one.iter()
                .filter(|word| other.iter().all(|own| own.key != word.key && !is_respelled(&own.text, &word.text)))
                .collect()
        };
        let change = Self { added: only_in(ours, stored), removed: only_in(stored, ours) };
        // "File name" and "filename" are one word.
        let joined = |words: &[Meaning]| words.iter().map(|word| word.text.as_str()).collect::<String>();
        if joined(stored) == joined(ours) { Self { added: Vec::new(), removed: Vec::new() } } else { change }
    }
}

/// How two sources with the same words differ, as "text to image" does from "image to text" and from "texts to image".
fn difference_of_form(profile: &Profile, stored: &[Meaning], ours: &[Meaning]) -> Option<Difference> {
    let negations =
        |words: &[Meaning]| words.iter().filter(|word| profile.negations.iter().next() == Some(&word.text)).count();
    if stored.len() != ours.len() {
        return (negations(stored) != negations(ours)).then_some(Difference::Meaning);
    }
    let moved: Vec<usize> = (0..ours.len()).filter(|&at| ours[at].key != stored[at].key).collect();
    if let [first, second] = moved[..] {
        // Neighbours change places in a mere rewording, as "name of the file" does in "file name".
        let is_directed = ours[first + 1..second].iter().any(|word| !profile.conjunctions.contains(&word.text));
        let are_exchanged = ours[first].key == stored[second].key && ours[second].key == stored[first].key;
        let is_linked = ours[second].follows_direction && stored[second].follows_direction;
        return (are_exchanged && (is_directed || is_linked)).then_some(Difference::Meaning);
    }
    let is_plural = |word: &Meaning| singular_of(profile, &word.text).is_some();
    let is_other_number = |(one, other)| is_plural(one) != is_plural(other);
    (moved.is_empty() && stored.iter().zip(ours).any(is_other_number)).then_some(Difference::Number)
}

/// Whether two words differ as "colour" and "color" or a slip and its correction do, and not as "sync" and "async".
fn is_respelled(one: &str, other: &str) -> bool {
    // A letter in place of another makes a new word too often: "lower" and "lover".
    let is_exchanged = one.len() == other.len() && strsim::levenshtein(one, other) == 1;
    one.chars().count().min(other.chars().count()) >= SHORTEST_RESPELLED
        && one.chars().next() == other.chars().next()
        && strsim::osa_distance(one, other) == 1
        && !is_exchanged
}

/// Dice's coefficient of two sentences' words.
fn similarity(one: &[Meaning], other: &[Meaning]) -> f32 {
    let shared = one.iter().filter(|word| other.iter().any(|own| own.key == word.key)).count();
    2.0 * shared as f32 / (one.len() + other.len()).max(1) as f32
}
