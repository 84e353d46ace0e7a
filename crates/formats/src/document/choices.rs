//! Symfony's plurals, whose forms are parted by bars: `one goat|%count% goats`, or `{0} No goat|]0,Inf[ Some goats`.

use std::sync::LazyLock;

use lichen_core::Result;
use regex::Regex;

use super::{Neighbours, PassageInfo, Plan};
use crate::codes::{Code, Fragment, Part};
use crate::{PluralForm, PluralForms, sample_number};

/// The white space and any interval before a form's text.
static PREFIX: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^\s*(\{\s*-?\d[\d.,\s-]*\}|[\[\]]\s*(-Inf|-?[\d.]+)\s*,\s*(\+?Inf|\*|-?[\d.]+)\s*[\[\]])?\s*")
        .expect("a valid pattern")
});

/// A form's prefix, and its text.
fn split(choice: &str) -> (&str, &str) {
    choice.split_at(PREFIX.find(choice).map_or(0, |found| found.end()))
}

/// Whether a text is such a plural. Two bars together stand for one that is text.
pub(crate) fn has_choices(text: &str) -> bool {
    text.contains('|') && !text.contains("||") && (text.contains("%count%") || !split(text).0.trim().is_empty())
}

/// Adds a passage for each form that the target language needs, and returns what is written for the whole.
pub(super) fn message(plan: &mut Plan, text: &str, info: PassageInfo) -> Result<Vec<Part>> {
    let given = Vec::from_iter(text.split('|').map(split));
    let rule = plan.languages.and_then(|languages| PluralForms::for_language(&languages.to));
    let forms: Vec<_> = match (&given[..], rule) {
        // With no intervals, the forms are those of the language's usual rule, in its order.
        ([singular, plural], Some(rule)) if given.iter().all(|(prefix, _)| prefix.trim().is_empty()) => {
            let form = |index: usize| {
                let has_count = singular.1.contains("%count%") || !rule.covers_many(index);
                let is_singular = rule.count() > 1 && index == rule.singular_form() && has_count;
                let (own, other) = if is_singular { (singular, plural) } else { (plural, singular) };
                let sample = sample_number(&Vec::from_iter(rule.numbers(index)));
                let is_borrowed = sample == Some(1) && !is_singular;
                let form = PluralForm { index: Some(index), sample, counterpart: other.1.to_owned(), is_borrowed };
                (given[index.min(1)].0, own.1, Some(form))
            };
            (0..rule.count()).map(form).collect()
        }
        _ => given.iter().map(|&(prefix, text)| (prefix, text, None)).collect(),
    };
    let mut written = Vec::new();
    for (index, (prefix, text, plural_form)) in forms.into_iter().enumerate() {
        let before = format!("{}{prefix}", if index > 0 { "|" } else { "" });
        written.push(Part::Written(plan.escaped(info.syntax, &before, Neighbours { before: "{", after: "}" })));
        let branch = info.branch.child((index, prefix.trim()));
        let info = PassageInfo { branch, plural_form, ..info.clone() };
        written.push(plan.passage(vec![Fragment::Text(text.to_owned())], info)?);
    }
    Ok(vec![plan.passage(vec![Fragment::Code(Code { key: "|".into(), written, ..Code::default() })], info)?])
}
