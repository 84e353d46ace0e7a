//! Files of strings as units: what is found in them, and how single units are written and removed.

use lichen_core::Result;
use lichen_formats::{Change, Changes, FileFormat, Form, FormSource, Input, Translatable, Units};

use crate::{assert_refused, languages};

/// An English source and its translation, both under one file name.
#[derive(Clone, Copy)]
pub struct Files<'a> {
    pub name: &'a str,
    pub to: &'a str,
    pub source: &'a str,
    pub target: Option<&'a str>,
}

impl Files<'_> {
    fn read(&self, text: &str) -> Result<Translatable> {
        let input = Input::Bytes { name: self.name, bytes: text.as_bytes() };
        Translatable::read(input, FileFormat::of_path(self.name.as_ref())?).map(Option::unwrap)
    }

    pub fn units(&self) -> Result<Units> {
        let target = self.target.map(|text| self.read(text)).transpose()?;
        self.read(self.source)?.units(target.as_ref(), &languages("en", self.to))
    }

    pub fn written(&self, changes: &Changes) -> String {
        let target = self.target.map(|text| self.read(text).unwrap());
        let bytes = self.read(self.source).unwrap().written(target.as_ref(), &languages("en", self.to), changes);
        String::from_utf8(bytes.unwrap()).unwrap()
    }

    /// The keys of the units that lack a form.
    pub fn missing(&self) -> Vec<String> {
        let units = self.units().unwrap().units.into_iter();
        units.filter(|unit| unit.forms.iter().any(|form| form.is_missing)).map(|unit| unit.key).collect()
    }

    /// The translation with drafts for the units called `keys`: for their missing forms, or for all if none is missing.
    /// A draft is its source with `Ü` before it.
    pub fn drafted(&self, keys: &[&str]) -> String {
        let draft = |form: &Form| match &form.source {
            FormSource::Passage(passage) if !passage.has_words() => passage.source().to_owned(),
            FormSource::Passage(passage) => format!("Ü{}", passage.source()),
            FormSource::Message { message, .. } => format!("Ü{}", message.source),
        };
        let mut changes = Changes::default();
        for (place, unit) in self.units().unwrap().units.iter().enumerate().filter(|one| keys.contains(&&*one.1.key)) {
            let is_whole = unit.forms.iter().all(|form| !form.is_missing);
            let forms = unit.forms.iter().map(|form| (is_whole || form.is_missing).then(|| draft(form))).collect();
            changes.units.insert(place, Change { forms, ..Change::default() });
        }
        assert_eq!(changes.units.len(), keys.len());
        self.written(&changes)
    }

    pub fn pruned(&self) -> String {
        self.written(&Changes { prunes: true, ..Changes::default() })
    }
}

fn json<'a>(source: &'a str, target: Option<&'a str>) -> Files<'a> {
    Files { name: "a.json", to: "de", source, target }
}

const NESTED: &str = r#"{"a": "Open", "b": {"c": "Save", "d": "Quit"}, "e": ["Hay", "Oats"], "f": "Help"}"#;

#[test]
fn only_the_chosen_units_are_written() {
    let files = json(NESTED, Some(r#"{"a": "", "f": "Hilfe"}"#));
    assert_eq!(files.missing(), ["a", "b.c", "b.d", "e"]);
    assert_eq!(files.drafted(&[]), files.target.unwrap());
    assert_eq!(files.drafted(&["b.c"]), r#"{"a": "","b": {"c": "ÜSave"}, "f": "Hilfe"}"#);
    assert_eq!(files.drafted(&["a", "e", "f"]), r#"{"a": "ÜOpen","e": ["ÜHay", "ÜOats"], "f": "ÜHelp"}"#);
    assert_eq!(json(NESTED, None).drafted(&["b.d"]), r#"{ "b": { "d": "ÜQuit"}}"#);
}

#[test]
fn a_plural_is_one_unit_whose_source_is_the_same_in_every_language() {
    let source = r#"{"goat_one": "{{count}} goat", "goat_other": "{{count}} goats"}"#;
    let files = Files { to: "pl", ..json(source, Some(r#"{"goat_one": "{{count}} koza"}"#)) };
    let [unit] = &files.units().unwrap().units[..] else { panic!("one unit") };
    assert_eq!((&*unit.key, unit.forms.len()), ("goat", 4));
    assert_eq!(unit.source, json(source, None).units().unwrap().units[0].source);
    assert_eq!(unit.translation.texts, ["{{count}} koza"]);
    assert_eq!(unit.forms.iter().filter(|form| form.is_missing).count(), 3);
}

#[test]
fn pruning_takes_what_the_source_has_lost_and_leaves_a_languages_own_variants() {
    let target = r#"{"old": "Alt", "a": "Auf", "a_female": "Auf!", "b": {"x": "X"}, "g": {"h": "H"}}"#;
    assert_eq!(json(NESTED, Some(target)).pruned(), r#"{ "a": "Auf", "a_female": "Auf!"}"#);
    let target = "<resources>\n  <string name=\"x\">X</string>\n  <string name=\"a\">A</string>\n</resources>";
    let source = "<resources><string name=\"a\">Open</string></resources>";
    let files = Files { name: "a.xml", ..json(source, Some(target)) };
    assert_eq!(files.pruned(), "<resources>\n  <string name=\"a\">A</string>\n</resources>");
}

#[test]
fn a_description_travels_with_its_message() {
    let source = r#"{"a": "Open", "@a": {"description": "A verb"}, "b": "Shut", "@b": {"description": "Too"}}"#;
    let files = Files { name: "a.arb", ..json(source, Some("{}")) };
    assert_eq!(files.units().unwrap().units[0].comment.as_deref(), Some("A verb"));
    assert_eq!(files.drafted(&["a"]), r#"{"a": "ÜOpen","@a": {"description": "A verb"}}"#);
    let source = "<resources>\n<!-- A verb [CHAR LIMIT=12] -->\n<string name=\"a\">Open</string></resources>";
    let unit = Files { name: "a.xml", ..json(source, None) }.units().unwrap().units.remove(0);
    assert_eq!((unit.comment.as_deref(), unit.max_length, unit.line), (Some("A verb [CHAR LIMIT=12]"), Some(12), 3));
}

#[test]
fn a_key_with_two_texts_is_refused() {
    assert_refused(json(NESTED, Some("{\"a\": \"Auf\",\n\"a\": \"Zu\"}")).units(), "a.json:2: line 1 has this key too");
}

#[test]
fn a_translation_may_follow_a_copy_of_its_source_under_the_same_key() {
    let units = json(NESTED, Some(r#"{"a": "Open", "a": "Auf", "f": "Hilfe", "f": "Hilfe"}"#)).units().unwrap().units;
    assert_eq!([&units[0].translation.texts[..], &units[4].translation.texts], [["Auf"], ["Hilfe"]]);
}
