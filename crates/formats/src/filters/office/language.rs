//! Sets the language tags of an XML part, by which an editor checks spelling and hyphenates.

use std::path::Path;

use lichen_core::text::spliced;
use lichen_core::{Language, Result};

use super::Office;
use crate::xml::{Element, Xml};

/// The three kinds of script for which a run may have a language each.
#[derive(Clone, Copy, PartialEq)]
enum ScriptKind {
    Western,
    EastAsian,
    Complex,
}

/// A language as office documents name it, which is always with a region.
struct Tag {
    language: String,
    region: String,
    script: String,
    /// Whether the tag needs its script, because the region writes the language in several.
    needs_script: bool,
    kind: ScriptKind,
}

impl Tag {
    fn of(language: &Language) -> Self {
        let likely = language.maximized();
        let script = likely.script.map(|script| script.to_string()).unwrap_or_default();
        let complex = "Arab Hebr Syrc Thaa Thai Laoo Khmr Mymr Tibt Deva Beng Guru Gujr Orya Taml Telu Knda Mlym Sinh";
        let kind = match &*script {
            "Hans" | "Hant" | "Jpan" | "Kore" => ScriptKind::EastAsian,
            _ if complex.split(' ').any(|one| one == script) => ScriptKind::Complex,
            _ => ScriptKind::Western,
        };
        Self {
            language: language.current_code().to_owned(),
            region: likely.region.map(|region| region.to_string()).unwrap_or_default(),
            needs_script: ["az", "bs", "sr", "uz"].contains(&language.current_code()),
            script,
            kind,
        }
    }

    /// The whole tag, such as `de-DE` or `sr-Latn-RS`.
    fn whole(&self) -> String {
        let subtags = [&*self.language, if self.needs_script { &self.script } else { "" }, &self.region];
        Vec::from_iter(subtags.into_iter().filter(|subtag| !subtag.is_empty())).join("-")
    }

    /// The attributes that an element of Office Open XML is to have, each with its value.
    fn in_ooxml(&self, element: &Element) -> Vec<(String, String)> {
        let name = match element.name.rsplit_once(':') {
            Some((prefix, "lang")) if element.get("val").is_none() => match self.kind {
                ScriptKind::Western => format!("{prefix}:val"),
                ScriptKind::EastAsian => format!("{prefix}:eastAsia"),
                ScriptKind::Complex => format!("{prefix}:bidi"),
            },
            _ if element.get("lang").is_some() && element.name.ends_with("Pr") => "lang".to_owned(),
            _ => return Vec::new(),
        };
        vec![(name, self.whole())]
    }

    /// The attributes that an element of OpenDocument is to have. One with an empty value is to be taken out.
    fn in_odf(&self, element: &Element) -> Vec<(String, String)> {
        // `zxx` marks what is in no language, such as code.
        if element.local_name() != "text-properties" || element.get("fo:language").is_none_or(|code| code == "zxx") {
            return Vec::new();
        }
        let (prefix, suffix) = match self.kind {
            ScriptKind::Western => ("fo", ""),
            ScriptKind::EastAsian => ("style", "-asian"),
            ScriptKind::Complex => ("style", "-complex"),
        };
        let script = if self.needs_script { self.script.clone() } else { String::new() };
        vec![
            (format!("{prefix}:language{suffix}"), self.language.clone()),
            (format!("{prefix}:country{suffix}"), self.region.clone()),
            (format!("{prefix}:script{suffix}"), script),
            (format!("style:rfc-language-tag{suffix}"), String::new()),
        ]
    }
}

/// A part's text with `language` in each of its language tags.
pub(super) fn retagged(text: &str, path: &Path, format: Office, language: &Language) -> Result<String> {
    let tag = Tag::of(language);
    let mut xml = Xml::of_text(path, text);
    let mut edits = Vec::new();
    while let Some(element) = xml.start()? {
        if element.name == "dc:language" {
            let element = xml.filled(element)?;
            edits.extend((!element.inner.is_empty()).then(|| (element.inner, tag.whole())));
            continue;
        }
        for (name, value) in if format == Office::Odt { tag.in_odf(&element) } else { tag.in_ooxml(&element) } {
            if element.get(&name).unwrap_or_default() != value {
                let written = if value.is_empty() { String::new() } else { format!(" {name}=\"{value}\"") };
                edits.push((element.place_of(&name, text), written));
            }
        }
    }
    edits.sort_by_key(|edit| (edit.0.start, edit.0.end));
    Ok(spliced(text, edits))
}
