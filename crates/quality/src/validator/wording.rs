//! Checks a translation's terms, preferences and numbers.

use std::collections::BTreeMap;

use lichen_core::text::{Placeholder, protected_spans, without_emphasis};
use lichen_decoding::{Constraint, ConstraintKind, plain};
use lichen_memory::Request;

use super::Violation;
use crate::numbers;

/// The constraints on words that a translation goes against. One that comes twice must be kept twice.
pub fn violations(request: Request, constraints: &[Constraint], translation: &str) -> Vec<Violation> {
    let mut alike: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (at, constraint) in constraints.iter().enumerate().filter(|(_, one)| !one.kind.is_markup()) {
        alike.entry((&constraint.targets, &constraint.forbidden)).or_default().push(at);
    }
    if alike.is_empty() {
        return Vec::new();
    }
    let source = plain(request.text, false).0;
    // A term inside a path or a name does not count as used.
    let blank = |text: String, span: Placeholder| text.replacen(&source[span.range], " ", 1);
    let text = protected_spans(&source, request.format).into_iter().fold(without_emphasis(translation).0, blank);
    let text = if request.format.doubles_apostrophes() { text.replace("''", "'") } else { text };
    let is_broken = |places: &Vec<usize>| {
        let loosest = places.iter().map(|&at| &constraints[at]).max_by_key(|one| one.is_inflected);
        loosest.is_some_and(|one| match one.kind {
            ConstraintKind::Number => {
                !numbers::is_kept(&one.source, source.get(one.range.end..).unwrap_or_default(), &text, places.len())
            }
            _ => !one.is_used_in(&text, places.len()),
        })
    };
    let violation = |at: usize| Violation {
        constraint: Some(at),
        ..Violation::new(constraints[at].kind, describe(&constraints[at]), false)
    };
    alike.into_values().filter(is_broken).flatten().map(violation).collect()
}

fn describe(Constraint { kind, source, targets, forbidden, is_kept, .. }: &Constraint) -> String {
    let authority = if *kind == ConstraintKind::Term { "the glossary" } else { "a correction" };
    match targets.first() {
        _ if *kind == ConstraintKind::Number => format!("the number {source} is missing"),
        _ if *is_kept => format!("{authority} leaves \"{source}\" untranslated"),
        Some(target) => format!("{authority} has \"{target}\" for \"{source}\""),
        None => format!("{authority} forbids \"{}\" for \"{source}\"", forbidden.join("\" and \"")),
    }
}
