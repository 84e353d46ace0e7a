//! TBX of 2008, of version 3, and TBX-Min, an entry at a time.

use std::path::Path;

use lichen_core::{Error, LanguagePair, Result};

use super::status::{Usage, usage};
use super::{GlossaryFile, label};
use crate::languages::{LanguageMatcher, choose};
use crate::xml::{Element, Node, Xml};

const STATUS_NAMES: [&str; 5] =
    ["administrativestatus", "termstatus", "normativeauthorization", "usagestatus", "status"];

pub(super) fn read(path: &Path, wanted: &LanguagePair) -> Result<GlossaryFile> {
    let mut xml = Xml::open(path)?;
    let mut file = GlossaryFile::default();
    let mut matcher = LanguageMatcher::new(wanted);
    let root = xml.root()?;
    let mut has_languages = false;
    if !matches!(root.local_name(), "martif" | "tbx" | "TBX") {
        let problem = format_args!("its root is <{}>, not <martif> or <tbx>; export it as TBX", root.local_name());
        return Err(Error::at_line(path, root.line, problem));
    }
    while let Some(element) = xml.start()? {
        if !matches!(element.local_name(), "termEntry" | "conceptEntry" | "entry") {
            continue;
        }
        let entry = xml.filled(element)?;
        let sections = named(&entry, &["langSet", "langSec", "langGroup"]);
        let ratings = Vec::from_iter(sections.iter().map(|one| matcher.rate(one.get("xml:lang").unwrap_or("none"))));
        // This is how Weblate marks a term that is not to be translated.
        let is_kept = note(&entry, &["translationnote"]).is_some_and(|value| label(&value) == "no");
        let alone = ratings.iter().position(|rating| is_kept && rating[0].is_some());
        let Some(places) = choose(&ratings).map(|found| found.0).or(alone.map(|at| [at; 2])) else {
            file.skipped.add(1, "in other languages");
            continue;
        };
        has_languages = true;
        let [sources, targets] = places.map(|at| terms(sections[at]));
        let rated = |(term, group): (String, &Element)| {
            let inherited =
                || [sections[places[1]], &entry].into_iter().find_map(|holder| own_note(holder, &STATUS_NAMES));
            let status = note(group, &STATUS_NAMES).or_else(inherited).unwrap_or_default();
            Ok((term, usage(&status).map_err(|problem| Error::at_line(path, group.line, problem))?))
        };
        let targets = match is_kept {
            true => vec![(String::new(), Usage::Untranslated)],
            false => targets.into_iter().map(rated).collect::<Result<_>>()?,
        };
        file.add(&Vec::from_iter(sources.into_iter().map(|term| term.0)), &targets);
    }
    matcher.mismatch(path, "entry").filter(|_| !has_languages).map_or(Ok(file), Err)
}

/// A language's terms, each with the element that holds it and its notes.
fn terms(section: &Element) -> Vec<(String, &Element)> {
    let groups = named(section, &["tig", "ntig", "termSec", "termGroup"]);
    groups.into_iter().filter_map(|group| Some((all_text(named(group, &["term"]).first()?), group))).collect()
}

/// The first note in one of some data categories, at any depth. A category is an element's `type`, or in the DCT style
/// its name.
fn note(parent: &Element, categories: &[&str]) -> Option<String> {
    parent.elements().find_map(|element| note_in(element, categories))
}

/// A note on an entry or a language as a whole, and not on one of its terms.
fn own_note(parent: &Element, categories: &[&str]) -> Option<String> {
    parent
        .elements()
        .filter(|element| named(element, &["term"]).is_empty())
        .find_map(|element| note_in(element, categories))
}

fn note_in(element: &Element, categories: &[&str]) -> Option<String> {
    let is_it = categories.contains(&&*label(element.get("type").unwrap_or(element.local_name())));
    if is_it { Some(element.text()) } else { note(element, categories) }
}

/// The outermost elements with one of these names, at any depth.
fn named<'a>(parent: &'a Element, names: &[&str]) -> Vec<&'a Element> {
    let within = |one: &'a Element| if names.contains(&one.local_name()) { vec![one] } else { named(one, names) };
    parent.elements().flat_map(within).collect()
}

/// An element's text, with that of any `<hi>` in it.
fn all_text(element: &Element) -> String {
    let text = |node: &Node| match node {
        Node::Text(text) => text.clone(),
        Node::Element(inner) => all_text(inner),
        _ => String::new(),
    };
    element.children.iter().map(text).collect()
}
