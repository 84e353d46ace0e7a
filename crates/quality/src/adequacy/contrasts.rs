//! The variants of a pair that a network would find likelier than the pair itself if the draft had a fault.

use std::cmp::Reverse;
use std::ops::Range;

use lichen_core::text::{single_spaced, spliced};
use lichen_memory::is_content;

use super::Fault;
use super::lexical::{Accounts, SourceWord, TargetWord};

// By how many nats a variant must be likelier than the pair, where that is not zero.
/// A network finds the word that it would have chosen a few nats likelier than the team's synonym.
const EXCHANGE: f32 = 5.0;
const CLOSEST_MATCH: f32 = 2.0;
/// A negation that no match has brought in may be the team's way to say "exclude", and losing it would reverse the sense.
const UNPROMPTED_NEGATION: f32 = 5.0;

/// A word that an earlier draft has lost must make a new one plainly likelier. Otherwise a repair would end at the
/// first draft on which the network has no opinion.
const LOST_BEFORE: f32 = -2.0;

/// The counts say nothing of a word that the memory has hardly seen, so it is tested only if the search covered less of it
/// than this.
const COVERED: f32 = 0.3;
const HARDLY_SEEN: usize = 2;

/// A source and a draft, one of which is a little changed.
pub struct Contrast {
    pub pair: [String; 2],
    /// The fault that the draft has if this pair is likelier than the real one by `margin`.
    pub fault: Fault,
    pub margin: f32,
}

/// A contrast for each word that the counts do not account for, the gravest first. `lost_before` are the source's words
/// that an earlier draft has lost.
pub fn contrasts(accounts: &Accounts, lost_before: &[Range<usize>], coverage: &[(Range<usize>, f32)]) -> Vec<Contrast> {
    let [source, draft] = accounts.texts;
    let was_lost = |one: &SourceWord| lost_before.contains(&one.word.range);
    let mut missing = accounts.missing();
    // The better the memory knows a word, the stranger it is that none of its translations is there.
    missing.sort_by_key(|one| Reverse((was_lost(one), one.is_negation, one.frequency())));
    let unsupported = accounts.unsupported();
    let (negations, others): (Vec<_>, Vec<_>) = unsupported.into_iter().partition(|one| one.is_negation);
    // If a first draft has a word to spare for each that is missing, the network has most likely translated them.
    let spare = others.iter().filter(|one| is_content(one.word.key) && accounts.rival_for(one).is_none());
    let is_short = !lost_before.is_empty() || missing.len() > spare.count();

    let addition = |one: &TargetWord, margin| Contrast {
        pair: [source.into(), replaced(draft, &one.word.range, "")],
        fault: Fault::added(&draft[one.word.range.clone()]),
        margin,
    };
    let margin =
        if accounts.has_other_negations() || accounts.may_have_borrowed_negation() { 0.0 } else { UNPROMPTED_NEGATION };
    let mut all = Vec::from_iter(negations.into_iter().map(|one| addition(one, margin)));
    all.extend(accounts.misleading_match(!missing.is_empty()).map(|stored| Contrast {
        fault: Fault {
            added: None,
            is_grave: true,
            lost: missing.first().map(|one| one.word.range.clone()),
            message: format!("it seems to translate \"{stored}\""),
        },
        pair: [stored.into(), draft.into()],
        margin: CLOSEST_MATCH,
    }));
    let is_covered = |one: &SourceWord| {
        let own = coverage.iter().find(|word| word.0.contains(&one.word.range.start));
        one.frequency() <= HARDLY_SEEN && !was_lost(one) && own.is_some_and(|word| word.1 >= COVERED)
    };
    all.extend(missing.iter().filter(|one| is_short && !is_covered(one) || one.is_negation).map(|one| {
        let (range, rest) = accounts.without(one);
        let margin = if was_lost(one) { LOST_BEFORE } else { 0.0 };
        Contrast { pair: [replaced(source, &range, rest), draft.into()], fault: accounts.omission(one), margin }
    }));
    let rivals = accounts.targets.iter().filter_map(|one| accounts.rival_for(one));
    let rivals = Vec::from_iter(rivals.filter(|one| one.is_negation || is_content(one.word.key)).take(2));
    for SourceWord { word, .. } in missing.iter().filter(|_| is_short) {
        all.extend(rivals.iter().map(|SourceWord { word: rival, .. }| Contrast {
            pair: [replaced(source, &word.range, &rival.text), draft.into()],
            fault: Fault {
                lost: Some(word.range.clone()),
                added: None,
                is_grave: true,
                message: format!("it seems to say \"{}\" for \"{}\"", rival.text, &source[word.range.clone()]),
            },
            margin: EXCHANGE,
        }));
    }

    for one in accounts.targets.iter().filter(|one| accounts.is_repeated(one)) {
        let message = format!("it seems to repeat \"{}\"", &draft[one.word.range.clone()]);
        all.push(Contrast { fault: Fault { message, ..Fault::default() }, ..addition(one, 0.0) });
    }
    all
}

fn replaced(text: &str, range: &Range<usize>, new: &str) -> String {
    single_spaced(spliced(text, [(range.clone(), new.to_owned())]).trim()).into_owned()
}
