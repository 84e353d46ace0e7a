//! One language's part of an entry: a tree of variations and substitutions, whose leaves are strings.

use std::collections::{HashMap, HashSet};

use jsonc_parser::ast::{Object, ObjectProp};

use super::catalogue::{Catalogue, Entry};
use crate::PluralForm;
use crate::document::{PLURAL_CATEGORIES, Plurals};

pub(super) const SUBSTITUTIONS: &str = "substitutions";
const VARIATIONS: &str = "variations";

/// The names that lead from a localization to an object that has a `stringUnit`, such as `variations`, `plural`, `one`.
type Path<'a> = Vec<&'a str>;

/// A string that a localization has.
pub(super) struct Leaf<'a> {
    pub path: Path<'a>,
    pub text: &'a str,
    state: Option<&'a str>,
}

/// A string that a translation into some language needs.
pub(super) struct Need<'a> {
    pub path: Path<'a>,
    /// The source text.
    pub text: &'a str,
    pub plural_form: Option<PluralForm>,
}

/// An entry's source beside its translation into one language.
pub(super) struct Comparison<'a> {
    source: Option<&'a Object<'a>>,
    pub needs: Vec<Need<'a>>,
    /// The translation's strings, with the empty ones.
    leaves: Vec<Leaf<'a>>,
    places: HashMap<Path<'a>, usize>,
    has_text: bool,
    /// Whether the translation varies as its source does. A translator is free to give it a plural, or to do without.
    pub is_alike: bool,
}

impl Leaf<'_> {
    pub fn is_reviewed(&self) -> bool {
        self.state.is_none_or(|state| state == "translated")
    }
}

impl<'a> Comparison<'a> {
    /// `code` is the target language as the file spells it, and `plurals` has its forms.
    pub fn new(catalogue: &Catalogue, entry: &Entry<'a>, code: &str, plurals: &Plurals) -> Self {
        let source = entry.localization(&catalogue.source_code);
        let mut needs = Vec::new();
        source.into_iter().for_each(|source| add_needs(source, Vec::new(), None, plurals, &mut needs));
        if needs.is_empty() {
            needs.push(Need { path: Vec::new(), text: entry.key, plural_form: None });
        }
        needs.retain(|need| !need.text.trim().is_empty());

        let mut leaves = entry.localization(code).map(leaves).unwrap_or_default();
        // Xcode starts a new string as a copy of its source.
        let sources: HashSet<&str> = needs.iter().map(|need| need.text).collect();
        for leaf in leaves.iter_mut().filter(|leaf| leaf.state == Some("new") && sources.contains(leaf.text)) {
            leaf.text = "";
        }
        let has_text = leaves.iter().any(|leaf| !leaf.text.is_empty());
        let is_alike =
            !has_text || groups(leaves.iter().map(|leaf| &leaf.path)) == groups(needs.iter().map(|need| &need.path));
        let places = leaves.iter().map(|leaf| leaf.path.clone()).zip(0..).collect();
        Self { source, needs, leaves, places, has_text, is_alike }
    }

    /// The translation's strings that have a text.
    pub fn filled(&self) -> impl Iterator<Item = &Leaf<'a>> {
        self.leaves.iter().filter(|leaf| !leaf.text.is_empty())
    }

    /// The translation of one string.
    pub fn target(&self, need: &Need<'a>) -> Option<&'a str> {
        self.text_at(&need.path).filter(|text| self.is_alike && !text.is_empty())
    }

    /// Whether the translation lacks a string. An app shows `other` for a variation that a translator has left out, so
    /// a draft of that one would take the place of the translator's words.
    pub fn lacks(&self, need: &Need<'a>) -> bool {
        let has_fallback = || {
            let other = need.path.split_last().map(|(_, group)| [group, &["other"]].concat());
            other.and_then(|path| self.text_at(&path)).is_some_and(|text| !text.is_empty())
        };
        !self.has_text || self.is_alike && self.text_at(&need.path).map_or_else(|| !has_fallback(), str::is_empty)
    }

    /// What the source says of a substitution besides its texts, such as its `argNum`.
    pub fn settings_of(&self, name: &str) -> impl Iterator<Item = &'a ObjectProp<'a>> {
        let substitution = self.source.and_then(|source| source.get_object(SUBSTITUTIONS)?.get_object(name));
        substitution.into_iter().flat_map(|one| &one.properties).filter(|member| member.value.as_object().is_none())
    }

    fn text_at(&self, path: &Path<'a>) -> Option<&'a str> {
        self.places.get(path).map(|&place| self.leaves[place].text)
    }
}

/// The sets of variations that some strings are in.
fn groups<'a, 'b: 'a>(paths: impl Iterator<Item = &'a Path<'b>>) -> HashSet<&'a [&'b str]> {
    paths.map(|path| &path[..path.len().saturating_sub(1)]).collect()
}

/// An entry's texts in the source language. If it has none, its key is its text.
pub(super) fn source_texts<'a>(catalogue: &Catalogue, entry: &Entry<'a>) -> Vec<&'a str> {
    let own = entry.localization(&catalogue.source_code).map(leaves).unwrap_or_default();
    if own.is_empty() { vec![entry.key] } else { own.iter().map(|leaf| leaf.text).collect() }
}

/// The strings of a localization, in the file's order.
fn leaves<'a>(localization: &'a Object<'a>) -> Vec<Leaf<'a>> {
    let mut all = Vec::new();
    add_leaves(localization, Vec::new(), &mut all);
    all
}

fn add_leaves<'a>(object: &'a Object<'a>, path: Path<'a>, all: &mut Vec<Leaf<'a>>) {
    if let Some(unit) = object.get_object("stringUnit") {
        let field = |name| unit.get_string(name).map(|string| &*string.value);
        all.push(Leaf { path: path.clone(), text: field("value").unwrap_or_default(), state: field("state") });
    }
    for (name, substitution) in members(object.get_object(SUBSTITUTIONS)) {
        add_leaves(substitution, [&path[..], &[SUBSTITUTIONS, name]].concat(), all);
    }
    for (kind, variations) in members(object.get_object(VARIATIONS)) {
        for (name, variation) in members(Some(variations)) {
            add_leaves(variation, [&path[..], &[VARIATIONS, kind, name]].concat(), all);
        }
    }
}

fn add_needs<'a>(
    object: &'a Object<'a>,
    path: Path<'a>,
    plural_form: Option<&PluralForm>,
    plurals: &Plurals,
    all: &mut Vec<Need<'a>>,
) {
    if object.get_object("stringUnit").is_some() {
        all.push(Need { path: path.clone(), text: own_text(object), plural_form: plural_form.cloned() });
    }
    for (name, substitution) in members(object.get_object(SUBSTITUTIONS)) {
        add_needs(substitution, [&path[..], &[SUBSTITUTIONS, name]].concat(), None, plurals, all);
    }
    for (kind, variations) in members(object.get_object(VARIATIONS)) {
        let variations = Vec::from_iter(members(Some(variations)));
        let inner = |name| [&path[..], &[VARIATIONS, kind, name]].concat();
        if kind != "plural" {
            variations.iter().for_each(|&(name, one)| add_needs(one, inner(name), plural_form, plurals, all));
            continue;
        }
        let variations = Vec::from_iter(variations.into_iter().filter(|(name, _)| PLURAL_CATEGORIES.contains(name)));
        let given = Vec::from_iter(variations.iter().map(|&(name, variation)| (name, own_text(variation))));
        let mut forms = plurals.forms(false, &given);
        // Foundation looks `zero` up in every language.
        forms.retain(|form| form.plural_form.is_some() || ["zero", "other"].contains(&form.name));
        forms.sort_by_key(|form| PLURAL_CATEGORIES.iter().position(|&name| name == form.name));
        for form in forms {
            add_needs(variations[form.source].1, inner(form.name), form.plural_form.as_ref(), plurals, all);
        }
    }
}

fn own_text<'a>(object: &'a Object<'a>) -> &'a str {
    object.get_object("stringUnit").and_then(|unit| unit.get_string("value")).map_or("", |string| &string.value)
}

/// The members of an object that are objects themselves.
fn members<'a>(object: Option<&'a Object<'a>>) -> impl Iterator<Item = (&'a str, &'a Object<'a>)> {
    let all = object.into_iter().flat_map(|object| &object.properties);
    all.filter_map(|member| Some((member.name.as_str(), member.value.as_object()?)))
}
