//! The arguments of shortcodes and fences that a reader sees, such as the title in `{{< details title="More" >}}`.

use std::ops::Range;
use std::sync::LazyLock;

use lichen_core::Result;
use regex::Regex;

use crate::codes::{Part, Piece};
use crate::document::passage::Setting;
use crate::document::plan::Plan;
use crate::document::syntax::Syntax;

const TEXT_NAMES: [&str; 11] =
    ["alt", "caption", "content", "description", "header", "heading", "label", "subtitle", "summary", "text", "title"];

/// A quoted argument, with its name if it has one.
static ARGUMENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?:(?<name>[A-Za-z0-9_-]+) *[=:] *)?(?<quoted>"(?:[^"\\]|\\.)*"|'[^']*'|`[^`]*`)"#)
        .expect("a valid pattern")
});

/// The values that are text, among the arguments at `span`.
pub(crate) fn find(page: &str, span: Range<usize>) -> Vec<Range<usize>> {
    let texts = ARGUMENT.captures_iter(&page[span.clone()]).filter_map(|argument| {
        let quoted = argument.name("quoted").filter(|quoted| !quoted.as_str().starts_with('`'))?;
        let value = span.start + quoted.start() + 1..span.start + quoted.end() - 1;
        (TEXT_NAMES.contains(&argument.name("name")?.as_str()) && is_text(&page[value.clone()])).then_some(value)
    });
    texts.collect()
}

/// A switch is not text, and nor is a name such as `main.go` or `fig:pot`.
fn is_text(value: &str) -> bool {
    let is_name = !value.contains(' ') && value.trim_end_matches(['.', ':']).contains(['.', ':', '_', '/']);
    !is_name && !["true", "false"].contains(&value) && !value.contains(['\\', '{', '}', '\n'])
}

/// What is written for `span`, with a draft for each of the `values` in it.
pub(crate) fn written(plan: &mut Plan, span: Range<usize>, values: &[Range<usize>]) -> Result<Vec<Part>> {
    let mut parts = Vec::new();
    let mut done = span.start;
    for value in values {
        let quote = char::from(plan.text.as_bytes()[value.end]);
        let setting = Setting { at: value.start, syntax: Syntax::Argument(quote), ..Setting::default() };
        parts.push(Part::Copied(done..value.start));
        parts.push(plan.passage(vec![Piece::Text(plan.text[value.clone()].to_owned())], setting)?);
        done = value.end;
    }
    parts.push(Part::Copied(done..span.end));
    Ok(parts)
}
