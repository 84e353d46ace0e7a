//! The strings of a JSON file: i18next's, vue-i18n's, ICU's, FormatJS's, Chrome's and Flutter's.

mod dialect;
mod i18next;
mod inline;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use jsonc_parser::ast::{Object, ObjectProp, StringLit, Value};
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};
use lichen_core::{Error, Language, LanguagePair, Result};

use crate::codes::Part;
use crate::document::{
    Braces, Container, Content, Entry, Filter, FormatKind, Key, Library, Notation, Outline, PLURAL_CATEGORIES,
    PassageInfo, Plan, Properties, Syntax, icu,
};
use crate::{Document, PluralForm, PluralForms, input};

/// The most bytes of a context. A longer path of keys is none that a memory would have.
const MAX_CONTEXT: usize = 500;

/// A number that stands for the general plural.
const SEVERAL: u64 = 7;

/// What FormatJS's extractor writes beside a `defaultMessage`.
const FORMATJS_FIELDS: [&str; 8] = ["id", "description", "file", "start", "end", "line", "col", "meta"];

/// The filter for JSON files of strings.
#[derive(PartialEq)]
pub(super) enum Json {
    Plain,
    /// Flutter's JSON, in which an apostrophe never quotes.
    Arb,
}

/// The syntax inside the strings of one file.
#[derive(Clone, Copy)]
struct Dialect {
    braces: Braces,
    library: Library,
}

impl Filter for Json {
    fn properties(&self) -> Properties {
        let json = Properties {
            name: "json",
            endings: &["json", "jsonc"],
            description: "JSON",
            kind: FormatKind::Strings,
            xml_root: None,
        };
        match self {
            Self::Plain => json,
            Self::Arb => Properties { name: "arb", endings: &["arb"], description: "an ARB file", ..json },
        }
    }

    fn read(&self, plan: &mut Plan) -> Result<()> {
        let root = parse(plan.path, plan.text)?;
        let is_arb = *self == Self::Arb;
        let dialect = match plan.source {
            // The translation alone may show too little of its library's syntax.
            Some(source) => Dialect::of(&parse(&source.path, &source.text)?, source, is_arb),
            None => Dialect::of(&root, plan.document, is_arb),
        };
        let gettext_rule = plan.languages.and_then(|languages| PluralForms::for_language(&languages.to));
        Strings { plan, dialect, gettext_rule }.add(&root, &Place::default())
    }

    fn outline<'a>(&self, path: &Path, text: &'a str) -> Result<Outline<'a>> {
        match content(&parse(path, text)?, Key::default()) {
            Content::Entries(root) => Ok(Outline { text, root, notation: Notation::Json }),
            _ => {
                Err(Error::in_file(path, "it holds no JSON object, so its strings have no keys; choose another output"))
            }
        }
    }

    /// i18next looks for `friend_female` before `friend`, in the languages that need it.
    fn is_local_key(&self, key: &str, source_keys: &HashSet<&str>) -> bool {
        let Some((stem, variant)) = key.rsplit_once('_') else { return false };
        let is_variant = ["male", "female", "masculine", "feminine", "neuter", "plural", "ordinal"].contains(&variant)
            || PLURAL_CATEGORIES.contains(&variant)
            || variant.parse::<u8>().is_ok_and(|form| form < 6);
        is_variant && (source_keys.contains(stem) || self.is_local_key(stem, source_keys))
    }

    fn declared_language(&self, document: &Document) -> Option<Language> {
        parse(&document.path, &document.text).ok()?.as_object()?.get_string("@@locale")?.value.parse().ok()
    }
}

fn parse<'a>(path: &Path, text: &'a str) -> Result<Value<'a>> {
    // Comments and a last comma are usual in files that people edit.
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    let parsed = parse_to_ast(text, &CollectOptions::default(), &options).map_err(|cause| {
        let line = input::line_at(text, cause.range().start);
        Error::at_line(path, line, format_args!("{}; correct the JSON", cause.kind()))
    })?;
    parsed.value.ok_or_else(|| Error::in_file(path, "it is empty; give a JSON object of strings"))
}

fn content(value: &Value, key: Key) -> Content {
    let entry = |key: Key, start: usize, value: &Value| Entry {
        key,
        span: start..value.end(),
        value: value.start()..value.end(),
        content: content(value, key),
    };
    let entries = match value {
        Value::Object(object) => Vec::from_iter(
            object.properties.iter().map(|one| entry(member_key(key, one.name.as_str()), one.start(), &one.value)),
        ),
        Value::Array(array) => {
            Vec::from_iter(array.elements.iter().enumerate().map(|(at, one)| entry(key.child(at), one.start(), one)))
        }
        // Translation platforms export a missing translation as either of these.
        Value::NullKeyword(_) => return Content::Blank,
        Value::StringLit(string) if string.value.is_empty() => return Content::Blank,
        _ => return Content::Filled,
    };
    let inside = value.start() + 1..value.end() - 1;
    Content::Entries(Container { entries, inside, is_list: matches!(value, Value::Array(_)), empty_element: None })
}

/// The key of an object's member. Libraries look `menu.open` up both as one name and as `open` within `menu`, so the
/// two have the same key.
fn member_key(parent: Key, name: &str) -> Key {
    name.split('.').fold(parent, Key::child)
}

/// Where a value stands in its file.
#[derive(Clone, Default)]
struct Place {
    key: Key,
    /// The names that lead to the value, joined by dots.
    context: String,
    /// How many objects and lists hold the value.
    depth: usize,
    /// For one form of a plural, the names that lead to it without the form's suffix.
    plural: Option<String>,
    /// The description that the file gives the value.
    comment: Option<String>,
}

impl Place {
    /// The place of the member that holds one form of the plural called `stem`.
    fn form(&self, stem: &str, suffix: &str) -> Self {
        Self { plural: Some(self.member(stem).context), ..self.member(&format!("{stem}{suffix}")) }
    }

    fn member(&self, name: &str) -> Self {
        let context = match self.context.len() {
            length if length + name.len() > MAX_CONTEXT => String::new(),
            0 => name.to_owned(),
            _ => format!("{}.{name}", self.context),
        };
        Self { key: member_key(self.key, name), context, depth: self.depth + 1, ..Self::default() }
    }

    fn element(&self, index: usize) -> Self {
        Self { key: self.key.child(index), context: self.context.clone(), depth: self.depth + 1, ..Self::default() }
    }
}

struct Strings<'a, 'b> {
    plan: &'a mut Plan<'b>,
    dialect: Dialect,
    /// The target language's plural rule, by which a memory numbers its plural forms.
    gettext_rule: Option<PluralForms>,
}

/// A member that is one form of a plural, such as `files_one`.
#[derive(Clone, Copy)]
struct Form<'a> {
    /// The form's CLDR name, or its suffix in i18next's older format.
    name: &'a str,
    member: &'a ObjectProp<'a>,
    string: &'a StringLit<'a>,
}

impl Strings<'_, '_> {
    fn add(&mut self, value: &Value, place: &Place) -> Result<()> {
        match value {
            Value::StringLit(string) => {
                let parts = self.draft(string, place, None)?;
                self.plan.translate(string.start()..string.end(), parts);
                Ok(())
            }
            Value::Array(array) => {
                array.elements.iter().enumerate().try_for_each(|(index, one)| self.add(one, &place.element(index)))
            }
            Value::Object(object) => self.add_object(object, place),
            _ => Ok(()),
        }
    }

    fn add_object(&mut self, object: &Object, place: &Place) -> Result<()> {
        let is_chrome_message = self.dialect.library == Library::Chrome && place.depth == 1;
        let message = if is_chrome_message { "message" } else { "defaultMessage" };
        let has_message = object.get(message).is_some();
        let older_plurals = self.add_older_plurals(object, place)?;
        let own_description = description(object).filter(|_| has_message);
        // ARB describes `key` under `@key`.
        let descriptions: HashMap<&str, &str> = (object.properties.iter())
            .filter_map(|one| Some((one.name.as_str().strip_prefix('@')?, description(one.value.as_object()?)?)))
            .collect();
        let mut groups = BTreeMap::<&str, Vec<Form>>::new();
        for member in object.properties.iter().filter(|member| !older_plurals.contains(&member.start())) {
            let name = member.name.as_str();
            let comment = descriptions.get(name).copied().or(own_description).map(str::to_owned);
            let inner = Place { comment, ..place.member(name) };
            let plural = name.rsplit_once('_').filter(|(_, form)| PLURAL_CATEGORIES.contains(form));
            if name == message && matches!(member.value, Value::Array(_)) {
                // FormatJS's syntax tree has the names of arguments under the same key as text.
                self.plan.kept.add(1, "compiled by FormatJS");
            } else if name == message {
                self.add(&member.value, &Place { context: place.context.clone(), ..inner })?;
            } else if is_chrome_message || has_message && FORMATJS_FIELDS.contains(&name) {
                self.plan.optional.insert(inner.key, Some(member_key(place.key, message)));
            } else if name.starts_with('@') || name == "$schema" {
                let described = name.strip_prefix('@').filter(|rest| !rest.starts_with('@'));
                self.plan.optional.insert(inner.key, described.map(|name| member_key(place.key, name)));
                self.set_locale(member);
            } else if let (Some((stem, name)), Value::StringLit(string)) = (plural, &member.value) {
                groups.entry(stem).or_default().push(Form { name, member, string });
            } else {
                self.add(&member.value, &inner)?;
            }
        }
        groups.iter().try_for_each(|(stem, group)| self.add_forms(stem, group, place))
    }

    fn set_locale(&mut self, member: &ObjectProp) {
        if let ("@@locale", Value::StringLit(string), Some(LanguagePair { to, .. })) =
            (member.name.as_str(), &member.value, self.plan.languages)
        {
            let locale = format!("\"{}\"", to.tag().replace('-', "_"));
            self.plan.replace(string.start()..string.end(), vec![Part::Written(locale)]);
        }
    }

    /// Adds a plural whose keys end in CLDR's names. `place` is that of the object which holds them.
    fn add_forms(&mut self, stem: &str, group: &[Form], place: &Place) -> Result<()> {
        // `gender_other` alone is no plural, and neither are `step_one` and `step_two`.
        let has_count = group.iter().any(|form| shows_count(&form.string.value));
        let has_form = |name: &str| group.iter().any(|form| form.name == name);
        if !(has_count || has_form("one") && has_form("other")) {
            return group
                .iter()
                .try_for_each(|one| self.add(&one.member.value, &place.member(one.member.name.as_str())));
        }
        let given: Vec<_> = group.iter().map(|form| (form.name, &*form.string.value)).collect();
        for form in self.plan.plurals.forms(stem.ends_with("_ordinal"), &given) {
            let Form { member, string, .. } = group[form.place];
            let name = format!("{stem}_{}", form.name);
            let inner = place.form(stem, &name[stem.len()..]);
            // i18next looks `_zero` up in every language, and without a count a program may ask for any member by name.
            if has_count && form.plural_form.is_none() && !["zero", "other"].contains(&form.name) {
                self.plan.optional.insert(inner.key, None);
            }
            let parts = self.draft(group[form.source].string, &inner, form.plural_form)?;
            if form.is_new {
                let end = vec![Part::Written(",".into()), self.plan.margin(member.start())];
                self.plan.replace(member.start()..member.start(), [named(&name, member), parts, end].concat());
            } else if form.source != form.place {
                self.plan.replace(string.start()..string.end(), parts);
            } else {
                self.plan.translate(string.start()..string.end(), parts);
            }
        }
        Ok(())
    }

    /// The plural form that `number` takes in the target language.
    fn form_for(&self, number: u64, counterpart: &str) -> PluralForm {
        let rule = self.gettext_rule.as_ref();
        PluralForm {
            index: rule.and_then(|rule| rule.form_of(number)),
            sample: Some(number).filter(|_| rule.is_none_or(|rule| rule.count() > 1)),
            counterpart: counterpart.to_owned(),
            is_borrowed: false,
        }
    }

    /// The draft of a string, with its quotation marks.
    fn draft(&mut self, string: &StringLit, place: &Place, plural_form: Option<PluralForm>) -> Result<Vec<Part>> {
        let info = PassageInfo {
            at: string.start(),
            syntax: Syntax::Json,
            braces: self.dialect.braces,
            library: self.dialect.library,
            context: Some(place.context.clone()),
            unit: place.plural.clone(),
            comment: place.comment.clone(),
            entry: place.key,
            plural_form,
            ..PassageInfo::default()
        };
        let mut parts = vec![Part::Written("\"".into())];
        match self.dialect.choices(&string.value) {
            choices if choices.len() > 1 => parts.extend(self.draft_choices(&choices, &info)?),
            _ => parts.extend(icu::message(self.plan, inline::pieces(&string.value, self.dialect), info)?),
        }
        parts.push(Part::Written("\"".into()));
        Ok(parts)
    }

    /// Drafts each choice of vue-i18n's `a | b` by itself. In every language, the library's own rule takes the first of
    /// two choices for 1, and the first two of three for 0 and 1.
    fn draft_choices(&mut self, choices: &[&str], info: &PassageInfo) -> Result<Vec<Part>> {
        let numbers: &[u64] = match choices.len() {
            2 => &[1, SEVERAL],
            3 => &[0, 1, SEVERAL],
            _ => &[],
        };
        let as_written = |text: &str| Part::Written(Syntax::Json.escaped_alone(text));
        let mut parts = Vec::new();
        for (index, choice) in choices.iter().enumerate() {
            let counterpart = choices[choices.len() - if index + 1 == choices.len() { 2 } else { 1 }].trim();
            let info = PassageInfo {
                braces: Braces::Fields,
                branch: Key::default().child((choices.len(), index)),
                plural_form: numbers.get(index).map(|&number| self.form_for(number, counterpart)),
                ..info.clone()
            };
            let (space_before, rest) = choice.split_at(choice.len() - choice.trim_start().len());
            let (text, space_after) = rest.split_at(rest.trim_end().len());
            parts.extend((index > 0).then(|| as_written("|")));
            let draft = self.plan.passage(inline::pieces(text, self.dialect), info)?;
            parts.extend([as_written(space_before), draft, as_written(space_after)]);
        }
        Ok(parts)
    }
}

fn description<'a>(object: &'a Object) -> Option<&'a str> {
    object.get_string("description").map(|string| &*string.value)
}

/// Whether a text has the field `count` in braces, with or without spaces or a format.
fn shows_count(text: &str) -> bool {
    let is_count = |rest: &str| rest.trim_start().split(|next: char| !next.is_alphanumeric()).next() == Some("count");
    text.split('{').skip(1).any(is_count)
}

/// The start of a new member, with its colon spaced as that of `model` is.
fn named(name: &str, model: &ObjectProp) -> Vec<Part> {
    let quoted = serde_json::Value::from(name).to_string();
    vec![Part::Written(quoted), Part::Copied(model.name.end()..model.value.start())]
}
