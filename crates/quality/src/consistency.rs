//! Finds the words that the memory lacks, and that a job's drafts translate in more than one way.

use std::collections::BTreeMap;
use std::ops::Range;

use lichen_core::text::Format;
use lichen_decoding::morphology::folded;
use lichen_decoding::{Constraint, ConstraintKind};
use lichen_memory::{Glossary, Memory, is_content, singular_of};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Adequacy;

/// How many of a word's sentences have a vote on its translation, which keeps the work linear in the job.
const MAX_VOTERS: usize = 24;
/// Of all the job's drafts that have a translation, at least this share must be of the word.
const MIN_PRECISION: f32 = 0.6;
/// The most letters that a translation may change in another form, and the fewest that it keeps.
const LONGEST_ENDING: usize = 3;
const SHORTEST_STEM: usize = 4;

/// A sentence of a job and its draft, both without their pairs of tags.
pub struct Drafted<'a> {
    /// The sentence.
    pub source: &'a str,
    /// The syntax of its placeholders.
    pub format: Format,
    /// Its best draft.
    pub draft: String,
    /// The decoder's score for the draft, which breaks a tie.
    pub score: f32,
}

/// A draft that departs from the usual translation of a new word.
pub struct Departure {
    /// The draft's place in its job.
    pub at: usize,
    /// The word and its usual translation.
    pub term: Constraint,
    /// Whether several drafts agree on that translation. If not, it has only won a tie.
    pub is_agreed: bool,
}

/// A sentence that has a new word, and the word's bytes there.
type Occurrence = (usize, Range<usize>);

/// The drafts that depart from the job's usual translation of a new word.
pub fn inconsistencies(memory: &Memory, job: &[Drafted]) -> Vec<Departure> {
    let reader = &memory.source_reader;
    let mut new_words = BTreeMap::<String, Vec<Occurrence>>::new();
    for (at, Drafted { source, .. }) in job.iter().enumerate() {
        for word in reader.words(source) {
            if is_content(word.key) && memory.index().pairs_with(word.key).is_empty() {
                // A singular and its plural are one word, but "shared" is not "share".
                let written = folded(&source[word.range.clone()]);
                let found = new_words.entry(singular_of(reader.profile, &written).unwrap_or(written)).or_default();
                found.extend(found.last().is_none_or(|last| last.0 != at).then_some((at, word.range)));
            }
        }
    }
    new_words.retain(|_, found| found.len() > 1);
    if new_words.is_empty() {
        return Vec::new();
    }
    let mut counts = FxHashMap::<u32, usize>::default();
    let keys = job.iter().flat_map(|one| FxHashSet::from_iter(memory.target_reader.keys(&one.draft)));
    keys.for_each(|key| *counts.entry(key).or_default() += 1);
    let departures = |(word, found): (&String, &Vec<Occurrence>)| {
        let (glossary, votes) = usual_translation(memory, job, &counts, word, found)?;
        let departure = |(at, range): &Occurrence| {
            let term = term_at(&glossary, &job[*at], range).filter(|term| !has_term(&job[*at].draft, term))?;
            Some(Departure {
                at: *at,
                term: Constraint { kind: ConstraintKind::Preference, ..term },
                is_agreed: votes > 1,
            })
        };
        Some(Vec::from_iter(found.iter().filter_map(departure)))
    };
    new_words.par_iter().filter_map(departures).flatten().collect()
}

/// Whether a draft has a term's translation in any form or compound. That is itself a form from some other draft.
fn has_term(draft: &str, term: &Constraint) -> bool {
    let letters = Vec::from_iter(folded(&term.targets[0]).chars());
    let stem = letters.len().saturating_sub(LONGEST_ENDING).max(SHORTEST_STEM).min(letters.len());
    folded(draft).contains(&String::from_iter(&letters[..stem]))
}

fn term_at(glossary: &Glossary, sentence: &Drafted, word: &Range<usize>) -> Option<Constraint> {
    glossary.find(sentence.source, sentence.format).into_iter().find(|term| term.range == *word)
}

/// The translation that most of a word's drafts have, as a glossary of that one term, and their number. `counts`
/// gives, for each target word's key, the number of the job's drafts that have it.
fn usual_translation(
    memory: &Memory,
    job: &[Drafted],
    counts: &FxHashMap<u32, usize>,
    word: &str,
    found: &[Occurrence],
) -> Option<(Glossary, usize)> {
    let voters = &found[..found.len().min(MAX_VOTERS)];
    let adequacy = Adequacy { memory, network: None };
    let spare_words = |(at, range): &Occurrence| {
        let Drafted { source, draft, .. } = &job[*at];
        adequacy.spare_words(&[&source[..range.start], &source[range.end..]].concat(), draft)
    };
    let spare = Vec::from_iter(voters.iter().map(spare_words));
    let mut best = None;
    for ((at, _), own) in voters.iter().zip(&spare) {
        for candidate in own {
            let sharers = spare.iter().filter(|other| other.iter().any(|one| one.key == candidate.key)).count();
            let precision =
                (sharers * found.len()) as f32 / (voters.len() * counts.get(&candidate.key).unwrap_or(&1)) as f32;
            // In one sentence alone, only the sole word that is left can be told to be the translation.
            if precision < MIN_PRECISION || sharers == 1 && own.len() > 1 {
                continue;
            }
            let written = &job[*at].draft[candidate.range.clone()];
            let is_opening = candidate.range.start == 0 && !memory.target_reader.profile.capitalizes_nouns;
            let target = if is_opening { written.to_lowercase() } else { written.to_owned() };
            let is_translated = folded(&target) != word;
            let glossary = Glossary::new(Vec::new(), &memory.languages).with_terms(&[(word.to_owned(), target)]);
            let uses = |(at, range): &&Occurrence| {
                term_at(&glossary, &job[*at], range).is_some_and(|term| has_term(&job[*at].draft, &term))
            };
            let merit = (voters.iter().filter(uses).count(), is_translated, job[*at].score);
            if best.as_ref().is_none_or(|(highest, _)| merit > *highest) {
                best = Some((merit, glossary));
            }
        }
    }
    // One draft that has left the word untranslated is no reason for another to.
    best.filter(|((votes, is_translated, _), _)| *votes > 1 || *is_translated)
        .map(|((votes, ..), glossary)| (glossary, votes))
}

#[test]
fn the_draft_that_departs_from_the_others_is_given_their_word() {
    use lichen_memory::Entry;

    let entry =
        |(source, target): (&str, &str)| Entry { source: source.into(), target: target.into(), ..Entry::default() };
    let pairs = [("Delete", "Löschen"), ("Rename", "Umbenennen"), ("Copy", "Kopieren")];
    let languages = lichen_core::LanguagePair { from: "en".parse().unwrap(), to: "de".parse().unwrap() };
    let memory = Memory::new(&languages, false, pairs.map(entry));
    let job = [
        ("Delete snapshot", "Momentaufnahme löschen"),
        ("Rename snapshot", "Schnappschuss umbenennen"),
        ("Copy the snapshots", "Die Momentaufnahmen kopieren"),
        ("Delete folder", "Ordner löschen"),
        ("Copy folder", "Ordner kopieren"),
    ];
    let job = job.map(|(source, draft)| Drafted { source, format: Format::default(), draft: draft.into(), score: 0.0 });
    let found = Vec::from_iter(inconsistencies(&memory, &job).into_iter().map(|one| (one.at, one.term.targets)));
    assert_eq!(found, [(1, vec!["Momentaufnahme".to_owned()])]);
}
