//! What a sync needs to know of each unit of an XLIFF file, and which of a translation's units match its source's.

use std::collections::HashMap;

use lichen_core::{Language, LanguagePair, Result};

use super::notes::comment;
use super::update::each_unit;
use super::{is_empty, other_language, reason_to_keep};
use crate::codes::{self, Fragment, Part};
use crate::document::bilingual::{Text, is_source_language};
use crate::document::{FilePair, Plan};
use crate::xliff::{Segment, State, Unit, marks};
use crate::xml::Xml;
use crate::{Document, FileLanguages};

#[derive(Clone)]
pub(super) struct Record {
    pub file_name: String,
    pub id: String,
    pub name: Option<String>,
    /// The unit's place among all of its document's units.
    pub number: usize,
    pub start: usize,
    pub line: usize,
    /// Whether the unit is to be translated, has a text, and is not locked.
    pub is_open: bool,
    pub comment: Option<String>,
    pub max_length: Option<usize>,
    /// The segments that [are a translator's](is_slot).
    pub segments: Vec<SegmentRecord>,
}

#[derive(Clone)]
pub(super) struct SegmentRecord {
    pub source: Text,
    /// The target, unless it is empty or is a copy of the source that is there to be overwritten.
    pub target: Option<Text>,
    pub is_missing: bool,
    pub is_confirmed: bool,
}

/// The units of a source beside those of its translation.
pub(super) struct Matching {
    /// The source's units that are to be translated, each with the translation's.
    pub units: Vec<(Record, Option<Record>)>,
    /// The units that only the translation has.
    pub obsolete: Vec<Record>,
    /// The languages under which the source's units were found. A source may be labelled with any target language.
    pub source_languages: LanguagePair,
    /// Whether the source's targets are in the source language, and so are the texts to translate.
    pub has_wording: bool,
    /// Whether the source has several `<file>`s.
    pub has_files: bool,
    /// Whether either of the two has, so that a unit is known by its `<file>` too.
    pub names_files: bool,
}

impl Matching {
    pub fn new(files: FilePair) -> Result<Self> {
        let FilePair { source, target, languages: wanted, .. } = files;
        let labels = languages(source).targets;
        let label = labels.first().filter(|_| labels.iter().all(|label| !label.admits(&wanted.to)));
        let source_languages = LanguagePair { from: wanted.from.clone(), to: label.unwrap_or(&wanted.to).clone() };
        let originals = records(source, &source_languages)?;
        let own = match target {
            Some(target) if label.is_none() && target.text == source.text => originals.clone(),
            Some(target) => records(target, wanted)?,
            None => Vec::new(),
        };
        let has_several = |all: &[Record]| all.iter().any(|record| record.file_name != all[0].file_name);
        let has_files = has_several(&originals);
        let names_files = has_files || has_several(&own);
        let id = |record: &Record| (names_files.then(|| record.file_name.clone()), record.id.clone());
        // Units that have the same id, or none, are matched in their order.
        let mut by_id = HashMap::<_, Vec<Record>>::new();
        own.into_iter().rev().for_each(|record| by_id.entry(id(&record)).or_default().push(record));

        let mut units = Vec::new();
        for original in originals {
            let found = by_id.get_mut(&id(&original)).and_then(Vec::pop);
            if original.is_open && found.as_ref().is_none_or(|own| own.is_open) {
                units.push((original, found));
            }
        }
        let mut obsolete = Vec::from_iter(by_id.into_values().flatten());
        obsolete.sort_by_key(|record| record.start);
        let has_wording = matches!(&labels[..], [label] if is_source_language(label, wanted));
        Ok(Self { units, obsolete, source_languages, has_wording, has_files, names_files })
    }
}

impl Record {
    fn of(unit: &Unit, number: usize, text: &str) -> Self {
        let element = unit.element;
        let has_marks = element.first("target").is_some_and(|target| !marks(target).is_empty());
        let segment = |segment: Segment| {
            let is_open = reason_to_keep(unit, &segment).is_none();
            SegmentRecord {
                is_missing: is_open && (segment.target.is_some() || !has_marks),
                is_confirmed: matches!(segment.state, State::Translated | State::Finished),
                target: segment
                    .target
                    .map(|target| detached(target.pieces, text))
                    .filter(|pieces| !is_open && !is_empty(pieces)),
                source: detached(segment.source.pieces, text),
            }
        };
        let segments = Vec::from_iter(unit.segments().into_iter().filter(is_slot).map(segment));
        Self {
            file_name: unit.file_name.to_owned(),
            id: element.get("id").or(unit.name()).unwrap_or_default().to_owned(),
            name: unit.name().map(str::to_owned),
            number,
            start: element.span.start,
            line: element.line,
            is_open: unit.translates() && !segments.is_empty(),
            comment: comment(unit),
            max_length: max_length(unit),
            segments,
        }
    }

    /// Whether the same unit of another file has another source.
    pub fn differs_from(&self, other: &Self) -> bool {
        // A tool's segmentation moves white space out of the segments.
        let space = if self.segments.len() == 1 && other.segments.len() == 1 { " " } else { "" };
        let words = |record: &Self| {
            let pieces = record.segments.iter().flat_map(|segment| &segment.source);
            let words = pieces.flat_map(|piece| match piece {
                Fragment::Text(text) => text.split_whitespace(),
                Fragment::Code(code) => code.key.split_whitespace(),
            });
            Vec::from_iter(words).join(space)
        };
        words(self) != words(other)
    }

    pub fn sources(&self) -> Vec<Text> {
        self.segments.iter().map(|segment| segment.source.clone()).collect()
    }

    pub fn targets(&self) -> Vec<Text> {
        self.segments.iter().filter_map(|segment| segment.target.clone()).collect()
    }

    pub fn is_unreviewed(&self) -> bool {
        self.segments.iter().any(|segment| segment.target.is_some() && !segment.is_confirmed)
    }

    /// The text that a unit of the source language's own file has as its target.
    pub fn wording(&self) -> Option<&Text> {
        let [segment] = &self.segments[..] else { return None };
        segment.target.as_ref().filter(|target| !codes::is_blank(target))
    }
}

/// Whether a segment is one for a translator to fill.
pub(super) fn is_slot(segment: &Segment) -> bool {
    !segment.is_locked && !is_empty(&segment.source.pieces)
}

/// A text whose codes no longer refer to `file`, so that they can be written in another.
fn detached(mut text: Text, file: &str) -> Text {
    for piece in &mut text {
        let Fragment::Code(code) = piece else { continue };
        for part in &mut code.written {
            if let Part::Copied(span) = part {
                *part = Part::Written(file[span.clone()].to_owned());
            }
        }
    }
    text
}

/// The units that are for some languages. It is an error if there are only others.
fn records(document: &Document, languages: &LanguagePair) -> Result<Vec<Record>> {
    let plan = Plan::new(document, Some(languages));
    let mut records = Vec::new();
    let mut mismatch = None;
    let mut numbers = 0..;
    each_unit(document, |unit| {
        let number = numbers.next().unwrap_or_default();
        match other_language(&plan, unit) {
            Some(error) => mismatch = Some(error),
            None => records.push(Record::of(unit, number, &document.text)),
        }
    })?;
    mismatch.filter(|_| records.is_empty()).map_or(Ok(records), Err)
}

/// The languages that the root or the `<file>`s name.
pub(super) fn languages(document: &Document) -> FileLanguages {
    let mut found = FileLanguages::default();
    let mut xml = Xml::of_text(&document.path, &document.text);
    let mut files_left = document.text.matches("source-language").count();
    while let Ok(Some(element)) = xml.start() {
        let language = |names: [&str; 2]| names.iter().find_map(|name| element.get(name)?.parse::<Language>().ok());
        if element.depth < 2 {
            found.source = found.source.or(language(["srcLang", "source-language"]));
            let target = language(["trgLang", "target-language"]).filter(|target| !found.targets.contains(target));
            found.targets.extend(target);
        }
        files_left = files_left.saturating_sub(usize::from(element.get("source-language").is_some()));
        // The units after the last header need not be read.
        if files_left == 0 && element.depth > 0 {
            break;
        }
    }
    found
}

/// The most characters that a unit's translation may have.
pub(super) fn max_length(unit: &Unit) -> Option<usize> {
    let element = unit.element;
    // The standard's default unit is the pixel, but tools that count characters often name none.
    let counts_characters = element.get("size-unit").is_none_or(|unit| unit == "char");
    let restriction = element.attributes.iter().find(|(name, _)| name.ends_with(":sizeRestriction"));
    let limit = element.get("maxwidth").filter(|_| counts_characters).or(restriction.map(|(_, value)| &**value));
    limit?.rsplit(',').next()?.trim().parse().ok()
}
