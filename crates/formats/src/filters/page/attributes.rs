//! The attributes of HTML that people read, and those that name a page's language and encoding.

use std::ops::Range;

use encoding_rs::{Encoding, UTF_8};
use lichen_core::{LanguagePair, Result};

use super::masks::Masked;
use super::tags::{Tag, is_among};
use super::{forms, prose};
use crate::codes::{Part, spliced_parts};
use crate::document::{Plan, Syntax};

const ATTRIBUTES: &str = "alt aria-description aria-label label placeholder title";
const DESCRIPTIONS: &str = "description keywords og:description og:title twitter:description twitter:title";

/// Whether a tag is a `<meta>` that names another encoding than UTF-8.
pub(super) fn declares_other_encoding(tag: &Tag) -> bool {
    let is_content_type = tag.get("http-equiv").is_some_and(|value| is_among("content-type", value));
    let in_content = || Some(tag.get("content")?.rsplit_once('=')?.1).filter(|_| is_content_type);
    let declared = tag.get("charset").or_else(in_content).and_then(|label| Encoding::for_label(label.as_bytes()));
    tag.name == "meta" && declared.is_some_and(|encoding| encoding.output_encoding() != UTF_8)
}

/// A start tag, with drafts for the attributes that people read.
pub(super) fn written(plan: &mut Plan, masked: &Masked, span: Range<usize>, tag: &Tag) -> Result<Vec<Part>> {
    let has = |name: &str, values: &str| tag.get(name).is_some_and(|value| is_among(values, value));
    let mut edits = Vec::new();
    for attribute in &tag.attributes {
        let Some((range, quote)) = attribute.place.clone() else { continue };
        let is_text = match &*attribute.name {
            "value" => tag.name == "input" && forms::is_label(tag),
            "content" => tag.name == "meta" && (has("name", DESCRIPTIONS) || has("property", DESCRIPTIONS)),
            name => is_among(ATTRIBUTES, name) && !is_among("link style", &tag.name),
        };
        let is_language = tag.name == "html" && is_among("lang xml:lang", &attribute.name);
        let value = match plan.languages {
            Some(LanguagePair { to, .. }) if is_language && masked.within(&range).is_empty() => {
                Some(vec![Part::Written(to.tag())])
            }
            _ if is_text && (quote.is_some() || masked.within(&range).is_empty()) => {
                let syntax = Syntax::Attribute(quote.unwrap_or('"'));
                prose::quoted(plan, masked, range.clone(), &attribute.value, syntax)?
            }
            _ => None,
        };
        let Some(value) = value else { continue };
        let added = || quote.is_none().then(|| Part::Written("\"".into()));
        edits.push((range, added().into_iter().chain(value).chain(added()).collect()));
    }
    Ok(spliced_parts(span, edits))
}
