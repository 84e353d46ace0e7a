//! Which words of a form are also the data that it submits.

use std::ops::Range;

use super::collapsed;
use super::masks::Masked;
use super::tags::{Markup, Tag, is_block};

/// Whether the `value` of an `<input>` is only its label. A submit button with a name sends its value too.
pub(crate) fn is_label(input: &Tag) -> bool {
    match input.get("type").map(str::to_ascii_lowercase).as_deref() {
        Some("button" | "reset") => true,
        Some("submit") => !has(input, "name"),
        _ => false,
    }
}

/// Whether an element submits its text, as an `<option>` with no value does.
pub(crate) fn submits_text(tag: &Tag) -> bool {
    tag.name == "option" && !has(tag, "value") && !has(tag, "ngvalue")
}

/// What an option submits, given the markup that follows its start tag. `None` unless that is one stretch of plain
/// text.
pub(crate) fn option_value(masked: &Masked, following: &[(Range<usize>, Markup)]) -> Option<String> {
    let [(span, Markup::Text(text)), (next, _), ..] = following else { return None };
    let is_whole = masked.within(span).is_empty() && is_block(&masked.text[next.clone()]);
    is_whole.then(|| collapsed(text))
}

/// Whether a tag has an attribute, or a framework's binding for it, such as `:value` or `[value]`.
fn has(tag: &Tag, name: &str) -> bool {
    tag.attributes.iter().any(|attribute| {
        let prefix = attribute.name.trim_end_matches(']').strip_suffix(name);
        prefix.is_some_and(|prefix| prefix.is_empty() || prefix == "ng-" || prefix.ends_with([':', '[', '.']))
    })
}
