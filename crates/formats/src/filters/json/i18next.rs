//! Plurals in version 3 of i18next's format: `key` and `key_plural` where a language has two forms, and otherwise
//! `key_0`, `key_1` and so on.

use std::collections::{HashMap, HashSet};

use jsonc_parser::ast::{Object, ObjectProp};
use jsonc_parser::common::Ranged;
use lichen_core::{Language, LanguagePair, Result};

use super::{Form, Place, SEVERAL, Strings, member_key, named, shows_count};
use crate::codes::Part;
use crate::document::Plan;
use crate::{PluralForm, PluralForms};

/// The languages whose forms i18next numbers, and a count that takes each form. Its rules are older than CLDR's, and
/// differ from gettext's for some languages.
const NUMBERED: [(&str, &[u64]); 16] = [
    ("ay bo cgg fa ht id ja jbo ka km ko ky lo ms sah su th tt ug vi wo zh", &[SEVERAL]),
    ("or", &[1, SEVERAL]),
    ("jv", &[0, SEVERAL]),
    ("be bs cnr cs csb dz hr pl ru sk sr uk", &[1, 2, SEVERAL]),
    ("lt", &[1, SEVERAL, 10]),
    ("lv", &[1, SEVERAL, 0]),
    ("mnk", &[0, 1, SEVERAL]),
    ("ro", &[1, SEVERAL, 20]),
    ("cy", &[1, 2, SEVERAL, 8]),
    ("gd", &[1, 2, SEVERAL, 20]),
    ("kw", &[1, 2, 3, SEVERAL]),
    ("mt", &[1, SEVERAL, 11, 20]),
    ("sl", &[SEVERAL, 1, 2, 3]),
    ("he", &[1, 2, 20, SEVERAL]),
    ("ga", &[1, 2, 3, SEVERAL, 11]),
    ("ar", &[0, 1, 2, SEVERAL, 11, 100]),
];

/// What ends the key of one plural form.
struct Suffix {
    text: &'static str,
    /// A count that takes the form.
    number: u64,
}

fn suffixes(language: &Language) -> Vec<Suffix> {
    let row = NUMBERED.iter().find(|(codes, _)| codes.split(' ').any(|code| code == language.current_code()));
    let (texts, numbers): (&[&str], &[u64]) = match row {
        Some((_, numbers)) => (&["_0", "_1", "_2", "_3", "_4", "_5"], numbers),
        None => (&["", "_plural"], &[1, SEVERAL]),
    };
    texts.iter().zip(numbers).map(|(&text, &number)| Suffix { text, number }).collect()
}

impl Strings<'_, '_> {
    /// Adds the plurals that are in i18next's version 3 format, and returns where each of their members starts.
    pub(super) fn add_older_plurals(&mut self, object: &Object, place: &Place) -> Result<HashSet<usize>> {
        let mut starts = HashSet::new();
        let Some(LanguagePair { from, to }) = self.plan.languages else { return Ok(starts) };
        let members: HashMap<&str, &ObjectProp> =
            object.properties.iter().map(|one| (one.name.as_str(), one)).collect();
        let given = suffixes(from);
        let needed = suffixes(to);
        for member in &object.properties {
            let Some(stem) = given.last().and_then(|last| member.name.as_str().strip_suffix(last.text)) else {
                continue;
            };
            let form = |suffix: &Suffix| {
                let member = *members.get(&*format!("{stem}{}", suffix.text))?;
                Some(Form { name: suffix.text, member, string: member.value.as_string_lit()? })
            };
            let Some(group) = given.iter().map(form).collect::<Option<Vec<Form>>>() else { continue };
            let has_count = group.iter().any(|form| shows_count(&form.string.value));
            let is_taken = |suffix: &Suffix| {
                given.iter().all(|own| own.text != suffix.text)
                    && members.contains_key(&*format!("{stem}{}", suffix.text))
            };
            // Keys such as `step_0` and `step_1` may be a mere list.
            let is_plural = has_count || member.name.as_str().ends_with("_plural");
            if !is_plural
                || needed.iter().any(is_taken)
                || group.iter().any(|form| starts.contains(&form.member.start()))
            {
                continue;
            }
            let text_for = |number| given.iter().position(|suffix| suffix.number == number).map(|at| group[at]);
            let plural = text_for(SEVERAL).unwrap_or(group[group.len() - 1]);
            let singular = text_for(1).unwrap_or(plural);
            let mut drafts = Vec::new();
            for suffix in &needed {
                let is_singular = suffix.number == 1 && (shows_count(&singular.string.value) || !self.one_recurs());
                let (source, other) = if is_singular { (singular, plural) } else { (plural, singular) };
                let inner = place.form(stem, suffix.text);
                if needed.len() == 1 && has_count {
                    // i18next falls back on the bare key, and a draft beside that would hide a person's translation.
                    self.plan.optional.insert(inner.key, Some(member_key(place.key, stem)));
                }
                let has_two_texts = singular.name != plural.name;
                let counterpart = if has_two_texts { &*other.string.value } else { "" };
                let is_borrowed = suffix.number == 1 && !(is_singular && has_two_texts);
                let plural_form = PluralForm { is_borrowed, ..self.form_for(suffix.number, counterpart) };
                drafts.push((suffix.text, self.draft(source.string, &inner, Some(plural_form))?));
            }
            let plural = OlderPlural { stem, object, group: &group, has_count };
            starts.extend(plural.write(self.plan, drafts));
        }
        Ok(starts)
    }

    /// Whether the target language's form for 1 serves other numbers too, as Russian's does 21.
    fn one_recurs(&self) -> bool {
        let recurs = |rule: &PluralForms| rule.numbers(rule.singular_form()).any(|number| number != 1);
        self.gettext_rule.as_ref().is_some_and(recurs)
    }
}

/// The members of one plural in i18next's version 3 format.
struct OlderPlural<'a> {
    stem: &'a str,
    object: &'a Object<'a>,
    group: &'a [Form<'a>],
    /// Whether a form has `{{count}}`. Without it a program may ask for the members by their own names, so they all
    /// stay.
    has_count: bool,
}

impl OlderPlural<'_> {
    /// Puts a draft under each suffix, and returns the starts of the members that this has dealt with.
    fn write(&self, plan: &mut Plan, drafts: Vec<(&str, Vec<Part>)>) -> Vec<usize> {
        let mut in_order = self.group.to_vec();
        in_order.sort_by_key(|form| form.member.start());
        let starts = Vec::from_iter(in_order.iter().map(|form| form.member.start()));
        if drafts.iter().map(|(suffix, _)| *suffix).eq(self.group.iter().map(|form| form.name)) {
            for (form, (_, parts)) in self.group.iter().zip(drafts) {
                plan.replace(form.string.start()..form.string.end(), parts);
            }
            return starts;
        }
        let first = in_order[0].member;
        let separator = vec![Part::Written(",".into()), plan.margin(first.start())];
        let member = |(suffix, draft)| [named(&format!("{}{suffix}", self.stem), first), draft].concat();
        let members = Vec::from_iter(drafts.into_iter().map(member)).join(&separator[..]);
        if !self.has_count {
            plan.replace(first.start()..first.start(), [members, separator].concat());
            return Vec::new();
        }
        plan.replace(first.start()..first.end(), members);
        for form in &in_order[1..] {
            let all = &self.object.properties;
            let previous = &all[all.partition_point(|one| one.start() < form.member.start()) - 1];
            plan.replace(previous.end()..form.member.end(), Vec::new());
        }
        starts
    }
}
