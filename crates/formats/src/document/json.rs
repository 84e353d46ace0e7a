//! The strings of a JSON file: i18next's, ICU's, FormatJS's and Flutter's.

use std::collections::BTreeMap;

use jsonc_parser::ast::{Object, ObjectProp, StringLit, Value};
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};
use lichen_core::{Error, Result};

use super::icu;
use super::passage::Setting;
use super::plan::Plan;
use super::plurals::NAMES;
use super::syntax::{Braces, Syntax};
use crate::codes::{Code, Part, Piece};
use crate::{PluralForm, input, languages};

/// A longer path of keys is no context that a memory would have.
const MAX_CONTEXT: usize = 500;

pub(super) fn read(plan: &mut Plan) -> Result<()> {
    // Comments and a last comma are usual in files that people edit.
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    let parsed = parse_to_ast(plan.text, &CollectOptions::default(), &options);
    let parsed =
        parsed.map_err(|cause| plan.error(cause.range().start, format_args!("{}; correct the JSON", cause.kind())))?;
    let root = parsed.value.ok_or_else(|| Error::in_file(plan.path, "it is empty; give a JSON object of strings"))?;
    // In Flutter an apostrophe does not quote.
    let quotes = has_icu(&root) && input::extension(plan.path) != "arb";
    Strings { plan, braces: if quotes { Braces::Icu } else { Braces::Fields } }.add(&root, "")
}

fn has_icu(value: &Value) -> bool {
    match value {
        Value::StringLit(string) => icu::is_icu(&string.value),
        Value::Array(array) => array.elements.iter().any(has_icu),
        Value::Object(object) => object.properties.iter().any(|property| has_icu(&property.value)),
        _ => false,
    }
}

struct Strings<'a, 'b> {
    plan: &'a mut Plan<'b>,
    braces: Braces,
}

/// One of i18next's `files_one` and `files_other`: its form's name, its entry, and its string.
type Counted<'a> = (&'a str, &'a ObjectProp<'a>, &'a StringLit<'a>);

impl Strings<'_, '_> {
    fn add(&mut self, value: &Value, path: &str) -> Result<()> {
        match value {
            Value::StringLit(string) => {
                let parts = self.draft(string, path, None)?;
                self.plan.translate(string.start()..string.end(), parts);
                Ok(())
            }
            Value::Array(array) => array.elements.iter().try_for_each(|element| self.add(element, path)),
            Value::Object(object) => self.add_object(object, path),
            _ => Ok(()),
        }
    }

    fn add_object(&mut self, object: &Object, path: &str) -> Result<()> {
        let within = |key: &str| match path.len() + key.len() {
            len if len > MAX_CONTEXT => String::new(),
            _ => [path, if path.is_empty() { "" } else { "." }, key].concat(),
        };
        // FormatJS has notes beside each message.
        if let Some(message) = object.get("defaultMessage") {
            return self.add(&message.value, path);
        }
        let mut groups = BTreeMap::<&str, Vec<Counted>>::new();
        for property in &object.properties {
            let key = property.name.as_str();
            match (key.rsplit_once('_').filter(|(_, name)| NAMES.contains(name)), &property.value, self.plan.languages)
            {
                (_, Value::StringLit(string), Some([_, to])) if key == "@@locale" => {
                    let locale = format!("\"{}\"", languages::tag(to).replace('-', "_"));
                    self.plan.replace(string.start()..string.end(), vec![Part::Written(locale)]);
                }
                _ if key.starts_with('@') || key == "$schema" => {}
                (Some((stem, name)), Value::StringLit(string), _) => {
                    groups.entry(stem).or_default().push((name, property, string))
                }
                (_, value, _) => self.add(value, &within(key))?,
            }
        }
        groups.iter().try_for_each(|(stem, group)| self.add_forms(stem, group, &within(stem)))
    }

    fn add_forms(&mut self, stem: &str, group: &[Counted], path: &str) -> Result<()> {
        // `gender_other` alone is no plural.
        if !group.iter().any(|(name, _, string)| *name == "one" || string.value.contains("count")) {
            return group.iter().try_for_each(|(name, entry, _)| self.add(&entry.value, &format!("{path}_{name}")));
        }
        let given: Vec<_> = group.iter().map(|(name, _, string)| (*name, &*string.value)).collect();
        for form in self.plan.plurals.forms(stem.ends_with("_ordinal"), &given) {
            let (_, entry, string) = group[form.place];
            let parts = self.draft(group[form.source].2, &format!("{path}_{}", form.name), form.plural_form)?;
            if form.is_new {
                let key = Part::Written(serde_json::Value::from(format!("{stem}_{}", form.name)).to_string());
                let (colon, margin) = (Part::Copied(entry.name.end()..string.start()), self.plan.margin(entry.start()));
                let parts = [vec![key, colon], parts, vec![Part::Written(",".into()), margin]].concat();
                self.plan.replace(entry.start()..entry.start(), parts);
            } else if form.source != form.place {
                self.plan.replace(string.start()..string.end(), parts);
            } else {
                self.plan.translate(string.start()..string.end(), parts);
            }
        }
        Ok(())
    }

    /// With its quotation marks.
    fn draft(&mut self, string: &StringLit, path: &str, plural_form: Option<PluralForm>) -> Result<Vec<Part>> {
        let (mut pieces, mut rest) = (Vec::new(), &*string.value);
        // i18next's `$t(key)` stands for another string.
        while let Some((start, len)) = rest.find("$t(").and_then(|start| Some((start, rest[start..].find(')')? + 1))) {
            let written = vec![Part::Written(Syntax::Json.escaped(&rest[start..start + len], ["", ""]))];
            pieces.extend([Piece::Text(rest[..start].into()), Piece::Code(Code { written, ..Code::default() })]);
            rest = &rest[start + len..];
        }
        pieces.push(Piece::Text(rest.into()));
        let (context, braces) = (Some(path.to_owned()), self.braces);
        let setting =
            Setting { at: string.start(), syntax: Syntax::Json, braces, context, plural_form, ..Setting::default() };
        let quote = || vec![Part::Written("\"".into())];
        Ok([quote(), icu::message(self.plan, pieces, setting)?, quote()].concat())
    }
}
