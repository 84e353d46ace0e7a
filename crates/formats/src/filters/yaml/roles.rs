//! Tells a YAML file's texts from its settings, and its plurals from its other groups.

use std::collections::HashMap;

use lichen_core::Language;
use lichen_core::text::{is_strftime, spliced};

use super::items::{Item, Items};
use super::sharing::Touched;
use crate::document::{Key, PLURAL_CATEGORIES};
use crate::yaml::{Kind, Node, ScalarStyle};

/// The last words of keys whose values a program reads, unless they look like labels.
const TECHNICAL_KEYS: [&str; 8] = ["charset", "encoding", "font", "fontname", "href", "icon", "image", "url"];

/// The most words that a date's pattern may have between its fields, as "%B %d at %H:%M" has one.
const MAX_PATTERN_WORDS: usize = 2;

/// What an entry is to a translator.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Blank,
    Text,
    /// A scalar that is not to be translated.
    Setting,
    /// A mapping of plural forms.
    Plural,
    Group,
}

/// The role of each item of a source.
pub(super) fn of_source(items: &Items) -> Vec<Role> {
    let mut roles = vec![Role::Blank; items.all.len()];
    for (place, item) in items.all.iter().enumerate().rev() {
        let node = &item.member.node;
        roles[place] = match node.kind {
            _ if node.is_blank() => Role::Blank,
            Kind::Scalar(_) if is_typed(node, items.text) || is_setting(item, items.has_root) => Role::Setting,
            Kind::Scalar(_) => Role::Text,
            _ if is_plural(items, place) && items.children(Some(place)).all(|form| roles[form] == Role::Text) => {
                Role::Plural
            }
            _ => Role::Group,
        };
    }
    roles
}

/// The role of each item of a translation. The source decides where it can, since a translated date pattern may look
/// like a text, and a translated plural may have any forms.
pub(super) fn of_translation(items: &Items, source: &Items) -> Vec<Role> {
    let sources = by_key(source);
    let role = |(place, own): (usize, Role)| {
        let item = &items.all[place];
        let is_scalar = item.member.node.is_scalar();
        match sources.get(&item.key) {
            _ if own == Role::Blank => own,
            Some(Role::Text | Role::Plural) if is_scalar => Role::Text,
            Some(Role::Setting) if is_scalar => Role::Setting,
            Some(Role::Text) if has_only_categories(items, place) => Role::Plural,
            Some(Role::Plural) if item.member.node.kind == Kind::Mapping => Role::Plural,
            Some(Role::Group) if !is_scalar => Role::Group,
            _ => own,
        }
    };
    of_source(items).into_iter().enumerate().map(role).collect()
}

/// A translation's text with a null for each message that is to be replaced and is a plural in only one of the two
/// files, so that the source's shape can take its place.
pub(super) fn reshaped(items: &Items, source: &Items, touched: &Touched) -> String {
    let sources = by_key(source);
    let differs = |(item, role): &(&Item, Role)| {
        let roles = (sources.get(&item.key), role);
        touched.has(item.key) && matches!(roles, (Some(Role::Text), Role::Plural) | (Some(Role::Plural), Role::Text))
    };
    let replaced = items.all.iter().zip(of_translation(items, source)).filter(differs);
    spliced(items.text, replaced.map(|(item, _)| (item.member.value.clone(), " ~".to_owned())))
}

fn by_key(source: &Items) -> HashMap<Key, Role> {
    source.all.iter().map(|item| item.key).zip(of_source(source)).collect()
}

fn has_only_categories(items: &Items, place: usize) -> bool {
    let mut members = items.children(Some(place)).map(|child| items.all[child].member);
    members.all(|member| member.node.is_scalar() && PLURAL_CATEGORIES.contains(&&*member.name))
}

/// `other` alone may be the last of some choices, and `one` and `two` may be steps.
fn is_plural(items: &Items, place: usize) -> bool {
    let members = || items.children(Some(place)).map(|child| items.all[child].member);
    let has = |name: &str| members().any(|member| member.name == name);
    let has_count =
        || members().any(|member| ["%{count}", "%<count>"].iter().any(|one| member.node.text.contains(one)));
    !items.all[place].path.is_empty()
        && has_only_categories(items, place)
        && (has("one") && has("other") || has("few") || has_count())
}

/// Whether Ruby or PyYAML loads a scalar as something other than a string: a symbol, a boolean, a number or a date.
fn is_typed(node: &Node, file: &str) -> bool {
    if let Some(tag) = &node.tag {
        return !["!", "!!str"].contains(&&file[tag.clone()]);
    }
    let text = &*node.text;
    let unsigned = text.trim_start_matches(['+', '-']).to_ascii_lowercase();
    let digits = unsigned.strip_prefix('.').unwrap_or(&unsigned);
    let is_number = || match digits.strip_prefix("0x").or(digits.strip_prefix("0o")).or(digits.strip_prefix("0b")) {
        Some(rest) => rest.bytes().all(|byte| byte.is_ascii_hexdigit()),
        None => {
            digits.starts_with(|first: char| first.is_ascii_digit())
                && digits.ends_with(|last: char| last.is_ascii_digit() || last == 'z')
                && digits.bytes().all(|byte| byte.is_ascii_digit() || b"_.,:+- etz".contains(&byte))
        }
    };
    node.kind == Kind::Scalar(ScalarStyle::Plain)
        && (text.starts_with(':') && !text.contains(' ')
            || ["true", "false", "yes", "no", "on", "off", ".inf", ".nan"].contains(&&*unsigned)
            || is_number())
}

/// Whether a string is for the program to read.
fn is_setting(item: &Item, has_root: bool) -> bool {
    let text = &*item.member.node.text;
    let names = Vec::from_iter(item.path.split('.'));
    let is_rails_setting = match &names[..] {
        ["date" | "time", "formats", _, ..] | ["date", "order"] | ["i18n", "plural" | "transliterate", ..] => true,
        // A network takes "Sun" for the star, and "pm" for a prime minister.
        ["time", "am" | "pm"] | ["date", "abbr_day_names" | "abbr_month_names", ..] => true,
        ["number", rest @ ..] => rest.contains(&"format"),
        _ => false,
    };
    let is_token = !text.contains(char::is_whitespace);
    let is_address = text.contains("://")
        || text.starts_with("mailto:")
        || text.strip_prefix('/').is_some_and(|rest| rest.contains(['/', '.']));
    let last_word = item.path.rsplit(['.', '_', '-']).next().unwrap_or_default();
    let is_label = text.starts_with(char::is_uppercase) && !text.contains(|next: char| next.is_ascii_digit());
    has_root && is_rails_setting
        || ["ltr", "rtl"].contains(&text)
        || is_token && (is_address || TECHNICAL_KEYS.contains(&last_word) && text.is_ascii() && !is_label)
        || is_date_pattern(text)
        || is_locale(item)
}

/// Whether an item is a `locale` key with a language's tag.
pub(super) fn is_locale(item: &Item) -> bool {
    let text = &item.member.node.text;
    item.member.name == "locale" && text.starts_with(char::is_lowercase) && text.parse::<Language>().is_ok()
}

fn is_date_pattern(text: &str) -> bool {
    let words = text.split_whitespace().filter(|word| !word.contains('%') && word.contains(char::is_alphabetic));
    is_strftime(text) && !text.contains("%{") && !text.contains("://") && words.count() <= MAX_PATTERN_WORDS
}
