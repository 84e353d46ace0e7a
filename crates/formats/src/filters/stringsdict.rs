//! Apple's `.stringsdict` files: property lists of messages that vary by number, device or width.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::Path;

use lichen_core::text::{Format, placeholders, spliced};
use lichen_core::{Error, Result};

use super::line_entries::check_lines;
use crate::PluralForm;
use crate::codes::{Fragment, Part};
use crate::document::{
    Container, Content, Entry, Filter, FormatKind, Key, Notation, Outline, PLURAL_CATEGORIES, PassageInfo, Plan,
    Properties, Syntax, margin,
};
use crate::xml::{self, Element, Node, Xml};

/// The key of a message's own text, which names its variables as `%#@name@`.
const FORMAT_KEY: &str = "NSStringLocalizedFormatKey";
const SPEC_TYPE: &str = "NSStringFormatSpecTypeKey";
const VALUE_TYPE: &str = "NSStringFormatValueTypeKey";

/// The filter for Apple's `.stringsdict` files.
pub(super) struct Stringsdict;

/// A key of a dictionary, with its value.
struct Member {
    name: String,
    /// What identifies the member in every language.
    id: Key,
    /// The place from the `<key>` to the end of the value.
    span: Range<usize>,
    /// The place of the value, with its tags.
    place: Range<usize>,
    /// The comment before the key.
    comment: Option<String>,
    value: Value,
}

enum Value {
    Text(String),
    /// A `<dict>`, with the container that it is in an outline, still empty.
    Dictionary(Vec<Member>, Container),
    Other,
}

impl Filter for Stringsdict {
    fn properties(&self) -> Properties {
        Properties {
            name: "stringsdict",
            endings: &["stringsdict"],
            description: "an Apple stringsdict file",
            kind: FormatKind::Strings,
            xml_root: Some("plist"),
        }
    }

    fn read(&self, plan: &mut Plan) -> Result<()> {
        let output = plan.existing().map(|output| parse(&output.path, &output.text)).transpose()?;
        let translations = output.iter().flat_map(|root| root.members());
        let translations: HashMap<Key, &Member> = translations.map(|message| (message.id, message)).collect();
        for message in parse(plan.path, plan.text)?.members() {
            let info = PassageInfo {
                at: message.span.start,
                syntax: Syntax::Custom(escaped),
                context: Some(message.name.clone()),
                comment: message.comment.clone(),
                ..PassageInfo::default()
            };
            add_members(plan, message, &info)?;
            if let Some(translation) = translations.get(&message.id) {
                allow_other_structure(plan, message, translation);
            }
        }
        Ok(())
    }

    fn outline<'a>(&self, path: &Path, text: &'a str) -> Result<Outline<'a>> {
        let Content::Entries(root) = parse(path, text)?.into_content() else { unreachable!("the root is a <dict>") };
        Ok(Outline { text, root, notation: Notation::Xml })
    }
}

impl Value {
    fn members(&self) -> &[Member] {
        if let Self::Dictionary(members, _) = self { members } else { &[] }
    }

    fn get(&self, name: &str) -> Option<&Member> {
        self.members().iter().rfind(|member| member.name == name)
    }

    fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    fn into_content(self) -> Content {
        let entry = |Member { id, span, place, value, .. }| Entry {
            key: id,
            span,
            value: place,
            content: value.into_content(),
        };
        match self {
            Self::Text(text) if text.is_empty() => Content::Blank,
            Self::Text(_) | Self::Other => Content::Filled,
            Self::Dictionary(members, empty) => {
                Content::Entries(Container { entries: members.into_iter().map(entry).collect(), ..empty })
            }
        }
    }
}

/// The dictionary of all messages.
fn parse(path: &Path, text: &str) -> Result<Value> {
    // The parser's own message for the marks of a conflict would name a tag or an attribute.
    let plist = Xml::of_text(path, text).whole().or_else(|error| check_lines(path, text).and(Err(error)))?;
    let refuse = |line, problem| Err(Error::at_line(path, line, problem));
    let mut elements = plist.elements();
    let (Some(root), None) = (elements.next().filter(|root| root.name == "dict"), elements.next()) else {
        return refuse(plist.line, "the <plist> does not hold just one <dict>; put all its messages in one");
    };
    match root.elements().skip(1).step_by(2).find(|value| !["dict", "key"].contains(&&*value.name)) {
        Some(value) => refuse(value.line, "a message should be a <dict>; put a plain text in a .strings file"),
        None => value_of(path, text, root, Key::default()),
    }
}

fn value_of(path: &Path, text: &str, element: &Element, id: Key) -> Result<Value> {
    let refuse = |line, problem| Err(Error::at_line(path, line, problem));
    let has_markup = || element.children.iter().any(|node| matches!(node, Node::Element(_) | Node::Entity(_)));
    match &*element.name {
        "dict" => {}
        "string" if has_markup() => return refuse(element.line, "this <string> has markup in it; write < as &lt;"),
        "string" => return Ok(Value::Text(element.text())),
        _ => return Ok(Value::Other),
    }
    let mut members = Vec::new();
    let mut comment = None;
    let mut key = None::<&Element>;
    for node in &element.children {
        match (node, key) {
            (Node::Comment(span), None) => {
                comment = text[span.clone()].strip_prefix("<!--").and_then(|rest| rest.strip_suffix("-->"));
            }
            (Node::Element(child), None) if child.name == "key" => key = Some(child),
            (Node::Element(child), None) => return refuse(child.line, "this value has no <key>; add one before it"),
            (Node::Element(child), Some(_)) if child.name == "key" => break,
            (Node::Element(child), Some(own)) => {
                let name = own.text();
                let id = id.child(&name);
                members.push(Member {
                    name,
                    id,
                    span: own.span.start..child.span.end,
                    place: child.span.clone(),
                    comment: comment.take().map(|comment| comment.trim().to_owned()),
                    value: value_of(path, text, child, id)?,
                });
                key = None;
            }
            _ => {}
        }
    }
    match key {
        Some(key) => refuse(key.line, "this <key> has no value; add one after it"),
        None => Ok(Value::Dictionary(members, Container::of_element(element, Vec::new()))),
    }
}

/// Adds the texts in a dictionary, at any depth.
fn add_members(plan: &mut Plan, dictionary: &Member, info: &PassageInfo) -> Result<()> {
    let rule = dictionary.value.get(SPEC_TYPE).and_then(|member| member.value.text());
    let is_plural = rule == Some("NSStringPluralRuleType");
    let mut forms = Vec::new();
    for member in dictionary.value.members() {
        match &member.value {
            Value::Text(_) if [SPEC_TYPE, VALUE_TYPE].contains(&&*member.name) => {}
            Value::Text(_) if is_plural && PLURAL_CATEGORIES.contains(&&*member.name) => forms.push(member),
            Value::Text(text) => {
                let parts = add_text(plan, text, rule.is_some(), PassageInfo { entry: member.id, ..info.clone() })?;
                plan.translate(member.place.clone(), parts);
            }
            Value::Dictionary(..) => add_members(plan, member, info)?,
            Value::Other => {}
        }
    }
    add_forms(plan, dictionary.id, &forms, info)
}

/// Adds the forms that the target language needs of the plural variable `id`, whose source has `members`.
fn add_forms(plan: &mut Plan, id: Key, members: &[&Member], info: &PassageInfo) -> Result<()> {
    let given = Vec::from_iter(members.iter().map(|member| (&*member.name, member.value.text().unwrap_or_default())));
    let forms = plan.plurals.forms(false, &given);
    let other = forms.iter().find(|form| form.name == "other" && form.plural_form.is_some()).map(|form| form.place);
    for form in forms {
        let member = members[form.place];
        let entry = id.child(form.name);
        let mut source = form.source;
        match (form.name, &form.plural_form) {
            ("other", _) => {}
            // Latvian's `zero` is for 10 and 20 as well, where "No files" would be wrong.
            ("zero", Some(PluralForm { sample: Some(1..), .. })) => source = other.unwrap_or(source),
            // Foundation takes `zero` for 0 in any language, but a translation does without it, as it does without a
            // form that only millions take.
            ("zero", None) | (_, Some(PluralForm { index: None, sample: None, .. })) => {
                plan.optional.insert(entry, Some(id.child("other")));
            }
            (_, None) if other.is_some() => {
                let start = member.span.start - margin(plan.text, member.span.start).len();
                plan.replace(start..member.span.end, Vec::new());
                continue;
            }
            _ => {}
        }
        let info = PassageInfo { entry, plural_form: form.plural_form, ..info.clone() };
        let parts = add_text(plan, given[source].1, true, info)?;
        if form.is_new {
            let key = vec![Part::Written(format!("<key>{}</key>", form.name)), plan.margin(member.place.start)];
            let parts = [key, parts, vec![plan.margin(member.span.start)]].concat();
            plan.replace(member.span.start..member.span.start, parts);
        } else if source == form.place {
            plan.translate(member.place.clone(), parts);
        } else {
            plan.replace(member.place.clone(), parts);
        }
    }
    Ok(())
}

/// Adds a text, and gives its whole `<string>`. `is_variant` says that it is one of a variable's texts.
fn add_text(plan: &mut Plan, text: &str, is_variant: bool, info: PassageInfo) -> Result<Vec<Part>> {
    let format = Format::of_undeclared(text, "objc");
    let found = placeholders(text, format);
    let has_words =
        spliced(text, found.iter().map(|one| (one.range.clone(), String::new()))).contains(char::is_alphabetic);
    // An argument's number counts within the whole message, so those of a variant cannot be numbered from 1.
    let is_ordered = is_variant && found.iter().filter(|one| one.is_sequential(text, format)).count() > 1;
    let format = if is_ordered { format.with_ordered_codes() } else { format };
    let draft = plan.passage(vec![Fragment::Text(text.to_owned())], PassageInfo { format, ..info })?;
    plan.passages.last_mut().into_iter().for_each(|passage| passage.has_words = has_words);
    Ok(vec![Part::Written("<string>".into()), draft, Part::Written("</string>".into())])
}

/// Adds nothing to a message that its translator has given other variables than the source has, or another kind of
/// variation, unless its own text is written anew.
fn allow_other_structure(plan: &mut Plan, message: &Member, translation: &Member) {
    let theirs = translation.value.members();
    let format_key = message.value.get(FORMAT_KEY).map(|member| member.id);
    let is_alike = format_key.is_some() == translation.value.get(FORMAT_KEY).is_some();
    let mut used = HashSet::new();
    add_variables(translation, &mut used);
    used.extend(theirs.iter().map(|member| &*member.name));
    for member in message.value.members().iter().filter(|member| !used.contains(&*member.name)) {
        if !theirs.is_empty() && (format_key.is_some() || !is_alike) {
            plan.optional.insert(member.id, format_key.filter(|_| is_alike));
        }
    }
}

/// Adds the names of the variables that the texts in `member` refer to.
fn add_variables<'a>(member: &'a Member, names: &mut HashSet<&'a str>) {
    let references = member.value.text().unwrap_or_default().split("#@").skip(1);
    names.extend(references.filter_map(|rest| Some(rest.split_once('@')?.0)));
    member.value.members().iter().for_each(|inner| add_variables(inner, names));
}

/// Escapes a draft. A merge indents lines anew, so white space that begins a line is written as a reference.
fn escaped(text: &str) -> String {
    xml::escaped(text).replace("\n ", "\n&#32;").replace("\n\t", "\n&#9;")
}
