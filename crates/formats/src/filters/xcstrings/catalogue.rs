//! The entries and the languages of a string catalogue.

use std::collections::{BTreeSet, HashMap};

use jsonc_parser::ast::{Object, ObjectProp, Value};
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};
use lichen_core::{Error, Language, LanguagePair, Result};

use super::LOCALIZATIONS;
use crate::{Document, input};

/// How deep objects may be nested in one language's part of an entry. A plural in a substitution for one device takes
/// nine levels, and each further plural would multiply the forms.
const MAX_DEPTH: usize = 12;

pub(super) struct Catalogue<'a> {
    document: &'a Document,
    pub root: Object<'a>,
    /// The source language, as the file spells it.
    pub source_code: String,
}

/// A key, with its texts in all languages.
pub(super) struct Entry<'a> {
    pub key: &'a str,
    pub member: &'a ObjectProp<'a>,
    pub object: &'a Object<'a>,
}

impl<'a> Catalogue<'a> {
    pub fn read(document: &'a Document) -> Result<Self> {
        let Document { path, text, .. } = document;
        let options = ParseOptions {
            allow_comments: false,
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            ..ParseOptions::default()
        };
        let parsed = parse_to_ast(text, &CollectOptions::default(), &options).map_err(|cause| {
            let line = input::line_at(text, cause.range().start);
            Error::at_line(path, line, format_args!("{}; correct the JSON", cause.kind()))
        })?;
        if let Some(Value::Object(root)) = parsed.value
            && root.get_object("strings").is_some()
            && let Some(code) = root.get_string("sourceLanguage")
        {
            return Ok(Self { document, source_code: code.value.to_string(), root });
        }
        Err(Error::at_line(path, 1, "it lacks \"sourceLanguage\" or \"strings\"; give a string catalogue from Xcode"))
    }

    /// Refuses a name that an object has twice, and an entry or a localization that is no object.
    pub fn check(&self) -> Result<()> {
        // The root, `strings`, an entry and its `localizations` come first.
        self.check_names(&self.root, MAX_DEPTH + 4)?;
        let lists = Vec::from_iter(self.entries().filter_map(|entry| entry.object.get(LOCALIZATIONS)));
        let localizations = lists.iter().filter_map(|list| list.value.as_object()).flat_map(|list| &list.properties);
        let mut objects = self.strings().properties.iter().chain(lists.iter().copied()).chain(localizations);
        let Some(other) = objects.find(|member| member.value.as_object().is_none()) else { return Ok(()) };
        Err(self.error(other, "Xcode has an object here; correct it, or remove it"))
    }

    fn check_names(&self, object: &Object, depth: usize) -> Result<()> {
        let mut seen = HashMap::new();
        for member in &object.properties {
            if let Some(first) = seen.insert(member.name.as_str(), member.start()) {
                let line = input::line_at(&self.document.text, first);
                return Err(self.error(member, format_args!("line {line} has this key too; remove one of the two")));
            }
            match member.value.as_object() {
                Some(_) if depth == 0 => {
                    return Err(self.error(member, "these variations are nested too deep; split the string"));
                }
                Some(inner) => self.check_names(inner, depth - 1)?,
                None => {}
            }
        }
        Ok(())
    }

    fn error(&self, member: &ObjectProp, problem: impl std::fmt::Display) -> Error {
        Error::at_line(&self.document.path, input::line_at(&self.document.text, member.start()), problem)
    }

    /// The object that holds the entries.
    pub fn strings(&self) -> &Object<'a> {
        self.root.get_object("strings").expect("checked when the file was read")
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        let members = self.strings().properties.iter();
        members
            .filter_map(|member| Some(Entry { key: member.name.as_str(), member, object: member.value.as_object()? }))
    }

    /// The languages that any entry has a translation into, as the file spells them.
    pub fn target_codes(&self) -> BTreeSet<&str> {
        let mut codes = BTreeSet::new();
        self.entries().for_each(|entry| codes.extend(entry.codes()));
        codes.remove(&*self.source_code);
        codes
    }

    /// How the file spells the target language, or is to spell it. A catalogue of another source language is refused.
    pub fn code_of(&self, languages: &LanguagePair) -> Result<String> {
        let LanguagePair { from, to } = languages;
        let source = &self.source_code;
        if source.parse::<Language>().is_ok_and(|found| !found.admits(from) || found == *to) || *source == to.tag() {
            let problem =
                format_args!("its sourceLanguage is {source}, so it is not from {from} to {to}; correct either");
            return Err(Error::in_file(&self.document.path, problem));
        }
        let codes = self.target_codes().into_iter().filter_map(|code| Some((code, code.parse::<Language>().ok()?)));
        let nearest = codes.filter(|(_, found)| found.is_equivalent(to)).max_by_key(|(_, found)| found == to);
        Ok(nearest.map_or_else(|| to.tag(), |(code, _)| code.to_owned()))
    }
}

impl<'a> Entry<'a> {
    pub fn string(&self, name: &str) -> Option<&'a str> {
        Some(&self.object.get_string(name)?.value)
    }

    pub fn localization(&self, code: &str) -> Option<&'a Object<'a>> {
        self.object.get_object(LOCALIZATIONS)?.get_object(code)
    }

    /// The languages that the entry has.
    pub fn codes(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.localizations().map(|member| member.name.as_str())
    }

    /// Whether the entry is one to translate. A `stringSet` is not: its phrases for Siri differ in number by language.
    pub fn is_translated(&self) -> bool {
        let is_set = |member: &ObjectProp| member.value.as_object().is_some_and(|one| one.get("stringSet").is_some());
        self.object.get_boolean("shouldTranslate").is_none_or(|flag| flag.value) && !self.localizations().any(is_set)
    }

    /// Whether Xcode has found that the program no longer has the entry.
    pub fn is_stale(&self) -> bool {
        self.string("extractionState") == Some("stale")
    }

    fn localizations(&self) -> impl Iterator<Item = &'a ObjectProp<'a>> + use<'a> {
        self.object.get_object(LOCALIZATIONS).into_iter().flat_map(|list| &list.properties)
    }
}
