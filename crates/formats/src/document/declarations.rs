//! The declarations that XML needs when it is copied into another file: those of its prefixes and of its entities.

use std::ops::Range;
use std::path::Path;

use lichen_core::Result;

use crate::input::newline_of;
use crate::xml::{Element, Xml};

const ENTITY: &str = "<!ENTITY";

/// The edits that declare in `existing` what `added`, which comes from `source`, refers to. `path` names `existing`.
pub(crate) fn missing(added: &str, source: &str, existing: &str, path: &Path) -> Result<Vec<(Range<usize>, String)>> {
    let source_root = Xml::of_text(path, source).root()?;
    let root = Xml::of_text(path, existing).root()?;
    let mut edits = Vec::new();
    for (name, _) in &source_root.attributes {
        let is_used = name.strip_prefix("xmlns:").is_some_and(|prefix| added.contains(&format!("{prefix}:")));
        if is_used && root.get(name).is_none() {
            let declaration = source[source_root.place_of(name, source)].trim_start();
            edits.push((root.place_of(name, existing), format!(" {declaration}")));
        }
    }

    let known = entities(existing, &root);
    let mut lacking = entities(source, &source_root);
    lacking.retain(|entity| known.iter().all(|other| other.name != entity.name));
    // One entity may refer to another, so all are declared if any is used.
    if lacking.iter().any(|entity| added.contains(&format!("&{};", entity.name))) {
        let declarations: String = lacking.iter().map(|entity| &source[entity.span.clone()]).collect();
        let start = root.span.start;
        edits.push(match known.last() {
            Some(last) => (last.span.end..last.span.end, declarations),
            None => (start..start, format!("<!DOCTYPE {} [{declarations}]>{}", root.name, newline_of(existing))),
        });
    }
    Ok(edits)
}

struct Entity<'a> {
    name: &'a str,
    /// The place of the entity's whole declaration.
    span: Range<usize>,
}

/// The entities that are declared before the root element.
fn entities<'a>(text: &'a str, root: &Element) -> Vec<Entity<'a>> {
    let prolog = &text[..root.span.start];
    let mut all = Vec::new();
    let mut done = 0;
    while let Some(start) = prolog[done..].find(ENTITY).map(|found| done + found) {
        let mut quote = None;
        let ends_declaration = |character: char| {
            match quote {
                Some(open) if open == character => quote = None,
                None if matches!(character, '"' | '\'') => quote = Some(character),
                _ => {}
            }
            character == '>' && quote.is_none()
        };
        let Some(length) = prolog[start..].find(ends_declaration) else { break };
        done = start + length + 1;
        let name = prolog[start + ENTITY.len()..done].split_whitespace().next().unwrap_or_default();
        all.push(Entity { name, span: start..done });
    }
    all
}
