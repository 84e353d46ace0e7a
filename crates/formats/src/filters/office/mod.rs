//! Word processors' documents and presentations: DOCX, PPTX and ODT. Each XML part is translated a paragraph at a
//! time, with its runs as inline codes.

mod growth;
mod item;
mod language;
mod odf;
mod ooxml;
mod parts;
mod segment;

use lichen_core::Result;
use lichen_core::text::spliced;

use self::item::Item;
use crate::document::{Drafts, Filter, FindParts, FormatKind, Plan, Properties, Typesetter};
use crate::xml::{Element, Xml};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Office {
    Docx,
    Pptx,
    Odt,
}

impl Filter for Office {
    fn properties(&self) -> Properties {
        let docx = Properties {
            name: "docx",
            endings: &["docx"],
            description: "a Word document",
            kind: FormatKind::Page,
            xml_root: None,
        };
        match self {
            Self::Docx => docx,
            Self::Pptx => Properties { name: "pptx", endings: &["pptx"], description: "a PowerPoint file", ..docx },
            Self::Odt => Properties { name: "odt", endings: &["odt"], description: "an OpenDocument text", ..docx },
        }
    }

    fn read(&self, plan: &mut Plan) -> Result<()> {
        Drafts::collect(self, plan)
    }
}

impl Typesetter for Office {
    fn typeset(&self, drafts: &mut Drafts) -> Result<String> {
        let text = drafts.text();
        let mut xml = Xml::of_text(drafts.path(), text);
        let root = xml.root()?;
        let mut part = Part { drafts, format: *self, text, root, styles: odf::Styles::new(), changes: 0 };
        let mut edits = Vec::new();
        // Only one paragraph at a time is held as a tree.
        while let Some(element) = xml.start()? {
            if part.is_paragraph(&element) {
                let paragraph = xml.filled(element)?;
                edits.push((paragraph.span.clone(), part.paragraph(&paragraph)?));
            } else if *self == Self::Odt && element.local_name() == "style" {
                odf::add_style(&mut part.styles, &xml.filled(element)?);
            } else if *self == Self::Odt && odf::is_left_alone(&element) {
                xml.filled(element)?;
            }
        }
        let translated = spliced(text, edits);
        let retagged = match drafts.language() {
            Some(language) => language::retagged(&translated, drafts.path(), *self, language)?,
            None => translated,
        };
        if !drafts.plan.is_ascii {
            return Ok(retagged);
        }
        let reference = |c: char| if c.is_ascii() { c.to_string() } else { format!("&#x{:X};", u32::from(c)) };
        Ok(retagged.chars().map(reference).collect())
    }

    fn parts(&self) -> Option<FindParts> {
        Some(match self {
            Self::Docx => parts::of_docx,
            Self::Pptx => parts::of_pptx,
            Self::Odt => parts::of_odt,
        })
    }
}

/// An XML part of a document, while its paragraphs are translated.
struct Part<'a, 'b, 'c> {
    drafts: &'c mut Drafts<'a, 'b>,
    format: Office,
    text: &'a str,
    root: Element,
    styles: odf::Styles,
    /// How many segments have been given a draft that differs from their source.
    changes: usize,
}

impl Part<'_, '_, '_> {
    fn is_paragraph(&self, element: &Element) -> bool {
        element.local_name() == "p" || self.format == Office::Odt && element.local_name() == "h"
    }

    /// A paragraph with its drafts. If none differs from its source, the paragraph keeps its runs as they are.
    fn paragraph(&mut self, paragraph: &Element) -> Result<String> {
        let changes = self.changes;
        let items =
            if self.format == Office::Odt { odf::items(self, paragraph)? } else { ooxml::items(self, paragraph)? };
        let mut translated = Vec::new();
        let is_stop = |item: &Item| matches!(item, Item::Stop(_));
        for stretch in item::resolved(items).chunk_by(|one, next| is_stop(one) == is_stop(next)) {
            let draft =
                if is_stop(&stretch[0]) { None } else { segment::drafted(stretch, self.drafts, paragraph.span.start)? };
            self.changes += usize::from(draft.is_some());
            translated.extend(draft.unwrap_or_else(|| stretch.to_vec()));
        }
        if self.changes == changes {
            return Ok(self.text[paragraph.span.clone()].to_owned());
        }
        Ok([&self.text[paragraph.start_tag()], &item::written(&translated), &self.text[paragraph.end_tag()]].concat())
    }

    /// An element that is no text itself, with drafts in any paragraphs that it holds, as a text box or a note does.
    fn copied(&mut self, element: &Element) -> Result<String> {
        if self.is_paragraph(element) {
            return self.paragraph(element);
        }
        let mut copy = String::new();
        let mut done = element.span.start;
        if !(self.format == Office::Odt && odf::is_left_alone(element)) {
            for child in element.elements() {
                copy += &self.text[done..child.span.start];
                copy += &self.copied(child)?;
                done = child.span.end;
            }
        }
        Ok(copy + &self.text[done..element.span.end])
    }
}
