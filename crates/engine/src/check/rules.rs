//! The problems that rules find: the validator's, and those that show only beside a project's other translations.

use lichen_core::counted;
use lichen_decoding::ConstraintKind;
use lichen_formats::Pair;
use lichen_formats::identify::{Mismatch, mismatch};
use lichen_memory::{Entry, Formality, Memory, Request, copied_sentences};
use lichen_quality::{Validator, Violation, sentence_chrf};
use rayon::prelude::*;

use super::{FindingKind, Problem, Translated};

// How often each kind of doubt is a real fault, as far as reading real catalogues can tell.
const GLOSSARY: f32 = 0.9;
const LANGUAGE: f32 = 0.8;
const MARKUP: f32 = 0.55;
const ADDRESS: f32 = 0.6;
const UNTRANSLATED: f32 = 0.55;
const OTHER_NUMBER: f32 = 0.8;
/// A number that is merely missing has most often been spelled out.
const LOST_NUMBER: f32 = 0.35;
const INCONSISTENT: f32 = 0.5;

/// The most translations of one source among which the usual one is sought.
const MAX_COMPARED: usize = 8;
/// A source of fewer words may well mean two things.
const MIN_WORDS: usize = 4;
/// Two translations with a higher chrF differ only in their spelling or in an article.
const ALIKE: f64 = 80.0;

/// The problems of each translation. The validator's memory has the same pairs, in the same order.
pub fn problems(validator: Validator, all: &[Translated]) -> Vec<Vec<Problem>> {
    let memory = validator.memory;
    let pair = |entry: &Entry| Pair { source: entry.source.clone(), target: entry.target.clone(), ..Pair::default() };
    let copies = copied_sentences(&Vec::from_iter(memory.entries().map(pair)), &memory.languages);
    let wrong_address = memory.formality().map(Formality::other);
    let of_one = |(one, is_copy): (&Translated, bool)| {
        let &Translated { request, translation } = one;
        let [source, target] = &memory.conventions().unmarked(request.text, translation);
        let has_other_number = numbers(target).any(|number| numbers(source).all(|own| own != number));
        // "1 heure" for "1 hour" breaks nothing, though French has that form for 0 too and so had better show the count.
        let follows_singular = request
            .plural
            .filter(|plural| plural.is_borrowed && !plural.counterpart.is_empty())
            .is_some_and(|plural| {
                let singular = Request { text: plural.counterpart, plural: None, passage: None, ..request };
                validator.check(singular, translation).iter().all(|one| !one.is_fatal)
            });
        let problem = |one: Violation| {
            of_violation(Violation { is_fatal: one.is_fatal && !follows_singular, ..one }, has_other_number)
        };
        let mut found = Vec::from_iter(validator.check(request, translation).into_iter().map(problem));
        found.dedup_by(|later, first| {
            let is_alike = (later.kind, later.is_error) == (first.kind, first.is_error);
            if is_alike {
                first.message += &format!("; {}", later.message);
                first.words.append(&mut later.words);
            }
            is_alike
        });
        if let Some(most) = request.max_length.filter(|&most| translation.chars().count() > most) {
            found.push(Problem::error(
                FindingKind::Length,
                format!("it is over the limit of {}", counted(most, "character")),
            ));
        }
        if is_copy {
            found.push(Problem::doubt(FindingKind::Untranslated, UNTRANSLATED, "it is the source again".to_owned()));
        } else if let Some(Mismatch::Targets(language)) = mismatch(&[(request.text, translation)], &memory.languages) {
            let name = language.english_name().map_or(language.to_string(), |name| name.to_string());
            found.push(Problem::doubt(FindingKind::Language, LANGUAGE, format!("it seems to be in {name}")));
        }
        let is_shown = |form: &Formality| {
            [target, source].map(|text| form.is_shown_in(text, &memory.languages.to)) == [true, false]
        };
        if let Some(form) = wrong_address.filter(is_shown) {
            let message = format!("its form of address is {form}, and the project's is {}", form.other());
            found.push(Problem::doubt(FindingKind::Address, ADDRESS, message));
        }
        found.extend(inconsistency(memory, one));
        found
    };
    all.par_iter().zip(copies).map(of_one).collect()
}

fn numbers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|one: char| !one.is_ascii_digit()).filter(|digits| !digits.is_empty())
}

fn of_violation(Violation { message, is_fatal, missing, kind, .. }: Violation, has_other_number: bool) -> Problem {
    let (kind, score) = match kind {
        ConstraintKind::Placeholder => (FindingKind::Placeholder, MARKUP),
        ConstraintKind::Tag => (FindingKind::Tag, MARKUP),
        ConstraintKind::Term | ConstraintKind::Preference => (FindingKind::Glossary, GLOSSARY),
        ConstraintKind::Number => (FindingKind::Number, if has_other_number { OTHER_NUMBER } else { LOST_NUMBER }),
    };
    let problem = if is_fatal { Problem::error(kind, message) } else { Problem::doubt(kind, score, message) };
    Problem { words: Vec::from_iter(missing), ..problem }
}

/// A problem if the source has another translation more often, or as often and later.
fn inconsistency(memory: &Memory, &Translated { request, translation }: &Translated) -> Option<Problem> {
    if memory.source_reader.words(request.text).len() < MIN_WORDS {
        return None;
    }
    let mut same = memory.ranked(lichen_memory::Request::new(request.text));
    same.retain(|entry| entry.plural_form == request.plural_form && entry.target != entry.source);
    let count = |entry: &&&Entry| same.iter().filter(|other| other.target == entry.target).count();
    let usual = &same.iter().take(MAX_COMPARED).rev().max_by_key(count)?.target;
    let message = || format!("elsewhere the same source is \"{usual}\"");
    (sentence_chrf(&translation.to_lowercase(), &usual.to_lowercase()) < ALIKE)
        .then(|| Problem::doubt(FindingKind::Inconsistent, INCONSISTENT, message()))
}
