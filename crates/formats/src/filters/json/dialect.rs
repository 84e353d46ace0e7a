//! Which library a JSON file of strings is for. No file says so, and each library has a syntax of its own in its
//! strings.

use jsonc_parser::ast::{Object, Value};

use super::{Dialect, inline};
use crate::document::{Braces, Document, Library, icu};

/// All that Chrome documents for a message, and the notes to translators that tools add.
const CHROME_FIELDS: [&str; 7] = ["message", "description", "placeholders", "meaning", "example", "comment", "context"];

/// So many first letters make two words forms of one word.
const STEM_LETTERS: usize = 3;

impl Dialect {
    /// The dialect of `document`, whose parsed text is `root`.
    pub(super) fn of(root: &Value, document: &Document, is_arb: bool) -> Self {
        let has_icu = any_string(root, &icu::is_icu);
        let library = if root.as_object().is_some_and(|root| is_chrome(root, document)) {
            Library::Chrome
        } else if is_arb || has_icu {
            Library::Other
        } else if any_string(root, &inline::has_vue_syntax) {
            Library::Vue
        } else if any_string(root, &|text| text.contains("{{")) {
            Library::Other
        } else {
            Library::Unknown
        };
        // In Flutter an apostrophe does not quote.
        Self { braces: if has_icu && !is_arb { Braces::Icu } else { Braces::Fields }, library }
    }

    /// The choices of `a | b`, with the spaces around them, or else the whole text.
    pub(super) fn choices(self, text: &str) -> Vec<&str> {
        let mut choices = Vec::new();
        let mut start = 0;
        let mut depth = 0usize;
        let mut is_in_code = false;
        for (at, character) in text.char_indices() {
            match character {
                '{' | '[' | '(' | '<' => depth += 1,
                '}' | ']' | ')' | '>' => depth = depth.saturating_sub(1),
                '`' => is_in_code = !is_in_code,
                '|' if depth == 0 && !is_in_code && !text[..at].ends_with('\\') => {
                    choices.push(&text[start..at]);
                    start = at + 1;
                }
                _ => {}
            }
        }
        choices.push(&text[start..]);
        // Where a pipe only parts a title, translating each side by itself does no harm.
        let may_be_vue = matches!(self.library, Library::Vue | Library::Unknown);
        let has_choices = choices.len() > 1 && (may_be_vue || are_forms_of_one_text(&choices)) && !icu::is_icu(text);
        if has_choices { choices } else { vec![text] }
    }
}

fn any_string(value: &Value, test: &impl Fn(&str) -> bool) -> bool {
    match value {
        Value::StringLit(string) => test(&string.value),
        Value::Array(array) => array.elements.iter().any(|element| any_string(element, test)),
        Value::Object(object) => object.properties.iter().any(|member| any_string(&member.value, test)),
        _ => false,
    }
}

/// Whether a file holds a Chrome extension's messages.
///
/// Chrome ignores fields that it does not know. But `{"title": ..., "message": ...}` is common in other libraries, so a
/// file with such fields needs a further sign: Chrome's own folder, or its placeholders.
fn is_chrome(root: &Object, document: &Document) -> bool {
    let members = root.properties.iter().filter(|member| !member.name.as_str().starts_with('$'));
    let Some(messages) = members.map(|member| member.value.as_object()).collect::<Option<Vec<&Object>>>() else {
        return false;
    };
    let has_only_known_fields =
        |message: &&Object| message.properties.iter().all(|field| CHROME_FIELDS.contains(&field.name.as_str()));
    let is_in_extension = document.location.as_ref().is_some_and(|path| path.iter().any(|name| name == "_locales"));
    !messages.is_empty()
        && messages.iter().all(|message| message.get_string("message").is_some())
        && (is_in_extension
            || messages.iter().all(has_only_known_fields)
            || messages.iter().any(|message| message.get_object("placeholders").is_some()))
}

/// Whether the last two choices have a word in common, but for its ending.
fn are_forms_of_one_text(choices: &[&str]) -> bool {
    let stems = |choice: &str| {
        let words = choice.split(|character: char| !character.is_alphabetic());
        let stems = words.map(|word| word.chars().take(STEM_LETTERS).collect::<String>().to_lowercase());
        stems.filter(|stem| stem.chars().count() == STEM_LETTERS).collect::<std::collections::HashSet<_>>()
    };
    !stems(choices[choices.len() - 2]).is_disjoint(&stems(choices[choices.len() - 1]))
}
