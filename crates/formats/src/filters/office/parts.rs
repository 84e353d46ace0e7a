//! Which members of an office document's archive have text or language tags.

use std::collections::HashMap;

use lichen_core::{Error, Result};
use percent_encoding::percent_decode_str;

use crate::archive::{self, Archive, MIMETYPE};
use crate::input;
use crate::xml::{self, Element, Xml};

const CONTENT_TYPES: &str = "[Content_Types].xml";
const MANIFEST: &str = "META-INF/manifest.xml";

/// How the content types of the parts to translate end, before their `+xml`.
const TRANSLATED: [&str; 16] = [
    ".main",
    "wordprocessingml.header",
    "wordprocessingml.footer",
    "wordprocessingml.footnotes",
    "wordprocessingml.endnotes",
    "wordprocessingml.styles",
    "ms-word.styleswitheffects",
    "presentationml.slide",
    "presentationml.slidelayout",
    "presentationml.slidemaster",
    "presentationml.notesslide",
    "presentationml.notesmaster",
    "drawingml.chart",
    "drawingml.diagramdata",
    "drawingml.diagramdrawing",
    "package.core-properties",
];

pub(super) fn of_docx(archive: &mut Archive) -> Result<Vec<String>> {
    of_ooxml(archive, &["wordprocessingml", "ms-word"], "a Word document")
}

pub(super) fn of_pptx(archive: &mut Archive) -> Result<Vec<String>> {
    of_ooxml(archive, &["presentationml", "ms-powerpoint"], "a PowerPoint file")
}

/// The parts of a package whose main part has one of `families` in its content type. Their names are not fixed.
fn of_ooxml(archive: &mut Archive, families: &[&str], description: &str) -> Result<Vec<String>> {
    let mut types = HashMap::new();
    for_each_element(archive, CONTENT_TYPES, |element| {
        if let Some(name) = element.get("PartName").or(element.get("Extension")) {
            types.insert(normalized(name), element.get("ContentType").unwrap_or_default().to_lowercase());
        }
    })?;
    let type_of = |name: &str| {
        let by_ending = || types.get(&normalized(name.rsplit_once('.')?.1));
        let found = types.get(&normalized(&format!("/{name}"))).or_else(by_ending);
        found.and_then(|found| found.strip_suffix("+xml")).unwrap_or_default()
    };
    let mut names = archive.names().to_vec();
    names.retain(|name| name != CONTENT_TYPES && TRANSLATED.iter().any(|end| type_of(name).ends_with(end)));
    let is_main = |found: &str| found.ends_with(".main") && families.iter().any(|family| found.contains(family));
    if !names.iter().any(|name| is_main(type_of(name))) {
        return Err(other_kind(archive, description));
    }
    // The main part goes first, as a file's first texts are those that its language is detected by.
    names.sort_by_key(|name| !is_main(type_of(name)));
    Ok(names)
}

pub(super) fn of_odt(archive: &mut Archive) -> Result<Vec<String>> {
    let mut is_encrypted = false;
    for_each_element(archive, MANIFEST, |element| is_encrypted |= element.local_name() == "encryption-data")?;
    if is_encrypted {
        return Err(archive::encrypted(&archive.path));
    }
    if !archive.unpacked(MIMETYPE)?.is_some_and(|found| found.starts_with(b"application/vnd.oasis.opendocument.text")) {
        return Err(other_kind(archive, "an OpenDocument text"));
    }
    let optional = archive.names().iter().filter(|name| ["styles.xml", "meta.xml"].contains(&name.as_str()));
    Ok(["content.xml".to_owned()].into_iter().chain(optional.cloned()).collect())
}

/// Visits the elements of an XML member, without their children. A member that is missing has none.
fn for_each_element(archive: &mut Archive, name: &str, mut visit: impl FnMut(Element)) -> Result<()> {
    let path = archive.path_of(name);
    let bytes = archive.unpacked(name)?.unwrap_or_default();
    let text = input::decoded(&path, &bytes, xml::encoding(&path, &bytes)?)?;
    let mut xml = Xml::of_text(&path, &text);
    while let Some(element) = xml.start()? {
        visit(element);
    }
    Ok(())
}

/// A part's name as it is compared: whatever its letter case, and however it is escaped.
fn normalized(name: &str) -> String {
    percent_decode_str(name).decode_utf8_lossy().to_lowercase()
}

fn other_kind(archive: &Archive, description: &str) -> Error {
    let problem = format_args!("this zip archive is not {description}; correct its name, or save it as one");
    Error::in_file(&archive.path, problem)
}
