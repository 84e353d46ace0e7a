//! The arguments of shortcodes and fences that a reader sees, such as the title in `{{< details title="More" >}}`.

use std::ops::Range;
use std::sync::LazyLock;

use lichen_core::Result;
use regex::Regex;

use super::pattern;
use crate::codes::{Fragment, Part, spliced_parts};
use crate::document::{PassageInfo, Plan, Syntax};

const TEXT_NAMES: [&str; 11] =
    ["alt", "caption", "content", "description", "header", "heading", "label", "subtitle", "summary", "text", "title"];

/// A quoted argument, with its name if it has one.
static ARGUMENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?:(?<name>[A-Za-z0-9_-]+) *[=:] *)?(?<quoted>"(?:[^"\\]|\\.)*"|'[^']*'|`[^`]*`)"#));

/// The values that are text, among the arguments at `span`.
pub(crate) fn find(page: &str, span: Range<usize>) -> Vec<Range<usize>> {
    let texts = ARGUMENT.captures_iter(&page[span.clone()]).filter_map(|argument| {
        let quoted = argument.name("quoted").filter(|quoted| !quoted.as_str().starts_with('`'))?;
        let value = span.start + quoted.start() + 1..span.start + quoted.end() - 1;
        (TEXT_NAMES.contains(&argument.name("name")?.as_str()) && is_text(&page[value.clone()])).then_some(value)
    });
    texts.collect()
}

/// Whether an argument's value is text. A switch is not, and nor is a name such as `main.go` or `fig:pot`.
fn is_text(value: &str) -> bool {
    let is_name = !value.contains(' ') && value.trim_end_matches(['.', ':']).contains(['.', ':', '_', '/']);
    !is_name && !["true", "false"].contains(&value) && !value.contains(['\\', '{', '}', '\n'])
}

/// What is written for `span`, with a draft for each of the `values` in it.
pub(crate) fn written(plan: &mut Plan, span: Range<usize>, values: &[Range<usize>]) -> Result<Vec<Part>> {
    let mut edits = Vec::new();
    for value in values {
        let quote = char::from(plan.text.as_bytes()[value.end]);
        let info = PassageInfo { at: value.start, syntax: Syntax::Argument(quote), ..PassageInfo::default() };
        edits.push((
            value.clone(),
            vec![plan.passage(vec![Fragment::Text(plan.text[value.clone()].to_owned())], info)?],
        ));
    }
    Ok(spliced_parts(span, edits))
}
