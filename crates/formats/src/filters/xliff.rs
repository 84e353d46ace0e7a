//! Fills the empty targets of an XLIFF file, and marks each for review.

mod notes;
mod record;
mod review;
mod template;
mod units;
mod update;

use lichen_core::{Error, Language, LanguagePair, Result};

use crate::codes::{self, Fragment, Part};
use crate::document::{FilePair, Filter, FormatKind, HAS_TARGET, PassageInfo, Plan, Properties, bilingual, icu};
use crate::languages::nearness;
use crate::xliff::{DRAFT, Segment, State, Unit, for_each_unit, marks};
use crate::xml::{Element, Xml};
use crate::{Changes, Document, FileLanguages, Pair, Units};

const FOR_REVIEW: [(&str, &str); 2] = [("state", "needs-review-translation"), ("state-qualifier", "mt-suggestion")];
const FOR_REVIEW_2: [(&str, &str); 2] = [("state", "initial"), ("subState", DRAFT)];
const FOR_REVIEW_IN_TRADOS: [(&str, &str); 4] =
    [("conf", "Draft"), ("origin", "mt"), ("origin-system", "Lichen"), ("percent", "")];
const TRANSLATED: [(&str, &str); 2] = [("state", "translated"), ("state-qualifier", "")];
const TRANSLATED_2: [(&str, &str); 2] = [("state", "translated"), ("subState", "")];
const TRANSLATED_IN_TRADOS: [(&str, &str); 1] = [("conf", "Translated")];

/// A target's new content, unless it is to stay as it is, and whether it is then confirmed.
type Filling = (Option<Vec<Part>>, bool);
/// Says what becomes of a segment's target. Its last argument is whether the segment has no place for a target.
type Filler<'a> = &'a mut dyn FnMut(&mut Plan, &Unit, &Segment, bool) -> Result<Filling>;

/// Why a file's targets are being written.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    /// Lichen's own untouched drafts are made again, and new drafts get a note.
    Drafting,
    Review,
}

/// The filter for XLIFF 1.2 and 2.x.
pub(super) struct Xliff;

impl Filter for Xliff {
    fn properties(&self) -> Properties {
        Properties {
            name: "xliff",
            endings: &["xlf", "xliff", "sdlxliff", "mqxliff", "mxliff"],
            description: "XLIFF",
            kind: FormatKind::Bilingual,
            xml_root: Some("xliff"),
        }
    }

    fn read(&self, plan: &mut Plan) -> Result<()> {
        let not_in_source = &plan.document.not_in_source;
        read_with(plan, Purpose::Drafting, &mut |plan, unit, segment, has_no_place| {
            let reason = not_in_source.contains(&unit.element.span.start).then_some("that the source no longer has");
            let reason = reason.or_else(|| reason_to_keep(unit, segment));
            if let Some(reason) = reason.or(has_no_place.then_some("with no place in their target")) {
                plan.kept.add(1, reason);
                return Ok((None, false));
            }
            let at = segment.source.element.span.start;
            let context = unit.name().map(str::to_owned);
            let parts = icu::message(
                plan,
                segment.source.pieces.clone(),
                PassageInfo { at, context, comment: notes::comment(unit), ..PassageInfo::default() },
            )?;
            Ok((Some(parts), false))
        })
    }

    fn update(&self, source: Document, existing: Document, languages: &LanguagePair) -> Result<Document> {
        update::updated(&source, existing, languages)
    }

    fn pairs(&self, document: &Document, languages: &LanguagePair) -> Result<Vec<Pair>> {
        update::pairs(document, languages)
    }

    fn units(&self, files: FilePair) -> Result<Units> {
        bilingual::units(self, files)
    }

    fn written(&self, files: FilePair, changes: &Changes) -> Result<Vec<u8>> {
        bilingual::written(self, files, changes)
    }

    fn languages(&self, document: &Document) -> FileLanguages {
        record::languages(document)
    }
}

fn read_with(plan: &mut Plan, purpose: Purpose, filler: Filler) -> Result<()> {
    let mut xml = Xml::of_text(plan.path, plan.text);
    let root = xml.root()?;
    let mut mismatch = None;
    let mut has_languages = false;
    let mut named = None;
    plan.is_marked = true;
    for_each_unit(&mut xml, root, |unit| {
        if let Some(error) = other_language(plan, &unit) {
            plan.kept.add(unit.segments().len(), "in other languages");
            mismatch = Some(error);
            return Ok(());
        }
        has_languages = true;
        let before = plan.passages.len();
        let [_, name] = unit.language_attributes();
        let segments = match purpose {
            Purpose::Drafting => notes::reopened_segments(&unit, plan.text),
            Purpose::Review => unit.segments(),
        };
        let drafts = fill(plan, &unit, segments, filler)?;
        if purpose == Purpose::Drafting && plan.passages.len() > before {
            notes::set_note(plan, &unit, before..plan.passages.len(), drafts);
        }
        // Version 2 allows no target until the language is named.
        if let Some(LanguagePair { to, .. }) =
            plan.languages.filter(|_| plan.passages.len() > before && unit.header.get(name).is_none())
            && named.replace(unit.header.span.start) != Some(unit.header.span.start)
        {
            set_attributes(plan, unit.header, &[(name, &to.tag())]);
        }
        Ok(())
    })?;
    mismatch.filter(|_| !has_languages).map_or(Ok(()), Err)
}

fn other_language(plan: &Plan, unit: &Unit) -> Option<Error> {
    let LanguagePair { from, to } = plan.languages?;
    let wanted = [from, to];
    let found = unit.languages();
    (0..2).find_map(|side| {
        let found: Language = found[side]?.parse().ok().filter(|found| nearness(found, wanted[side]).is_none())?;
        let name = unit.language_attributes()[side];
        let option = ["--from", "--to"][side];
        let problem =
            format_args!("its {name} is {found}, but the engine's is {}; correct the file or {option}", wanted[side]);
        Some(Error::at_line(plan.path, unit.header.line, problem))
    })
}

fn reason_to_keep(unit: &Unit, segment: &Segment) -> Option<&'static str> {
    let source = &segment.source.pieces;
    let target = segment.target.as_ref().map_or(&[][..], |target| &target.pieces);
    let is_copy = || segment.state == State::New && segment.copies_source();
    Some(match segment.state {
        _ if !unit.translates() => "not to be translated",
        _ if segment.is_locked => "locked",
        State::Finished => "finished",
        _ if is_empty(source) => "empty",
        _ if codes::is_blank(source) && !is_empty(target) || !codes::is_blank(target) && !is_copy() => HAS_TARGET,
        _ => return None,
    })
}

/// Whether a text has neither words nor codes.
fn is_empty(pieces: &[Fragment]) -> bool {
    codes::is_blank(pieces) && pieces.iter().all(|piece| piece.code().is_none())
}

/// Plans the edits to one unit, and returns the new content of each segment's target, if it has any.
fn fill(plan: &mut Plan, unit: &Unit, segments: Vec<Segment>, filler: Filler) -> Result<Vec<Option<Vec<Part>>>> {
    let whole_target = unit.element.first("target");
    let has_marks = whole_target.is_some_and(|target| !marks(target).is_empty());
    // Each <mrk> of a <seg-source> whose target is yet to be made, and what goes in it.
    let mut unplaced = Vec::new();
    let mut is_drafted = false;
    let mut has_record = false;
    let mut is_whole_confirmed = true;
    let mut contents = Vec::new();
    for segment in segments {
        let is_mark = segment.source.element.local_name() == "mrk";
        let has_no_place = is_mark && has_marks && segment.target.is_none();
        let (parts, is_confirmed) = filler(plan, unit, &segment, has_no_place)?;
        contents.push(parts.clone());
        let is_kept = parts.is_none();
        let parts = parts.unwrap_or_default();
        let Segment { source, target, record, .. } = segment;
        is_whole_confirmed &= is_confirmed;
        if !is_kept {
            let state: &[_] = match (unit.is_version_2(), is_confirmed) {
                (true, true) => &TRANSLATED_2,
                (true, false) => &FOR_REVIEW_2,
                (false, true) => &TRANSLATED_IN_TRADOS,
                (false, false) => &FOR_REVIEW_IN_TRADOS,
            };
            record.into_iter().for_each(|record| set_attributes(plan, record, state));
            is_drafted = true;
            has_record = has_record || record.is_some();
        }
        match target {
            None if is_mark && !has_marks => unplaced.push((source.element.inner.clone(), parts)),
            _ if is_kept => {}
            Some(target) => set_content(plan, target.element, parts),
            None if has_record => add_target(plan, source.element, &[], parts),
            None => add_target(
                plan,
                unit.element.first("seg-source").unwrap_or(source.element),
                state_of_target(is_confirmed),
                parts,
            ),
        }
    }
    if !is_drafted {
        return Ok(contents);
    }
    let state: &[_] = if has_record { &[] } else { state_of_target(is_whole_confirmed) };
    whole_target.into_iter().for_each(|target| set_attributes(plan, target, state));
    if let Some(segmented) = unit.element.first("seg-source").filter(|_| !unplaced.is_empty()) {
        let parts = codes::spliced_parts(segmented.inner.clone(), unplaced);
        match whole_target {
            Some(target) => set_content(plan, target, parts),
            None => add_target(plan, segmented, state, parts),
        }
    }
    Ok(contents)
}

fn state_of_target(is_confirmed: bool) -> &'static [(&'static str, &'static str)] {
    if is_confirmed { &TRANSLATED } else { &FOR_REVIEW }
}

fn add_target(plan: &mut Plan, source: &Element, attributes: &[(&str, &str)], content: Vec<Part>) {
    let name = format!("{}target", source.name.strip_suffix(source.local_name()).unwrap_or_default());
    let space = source.has_value("xml:space", &["preserve"]).then_some(&("xml:space", "preserve"));
    let attributes: String = attributes
        .iter()
        .chain(space)
        .filter(|one| !one.1.is_empty())
        .map(|(name, value)| format!(" {name}=\"{value}\""))
        .collect();
    let start = vec![plan.margin(source.span.start), Part::Written(format!("<{name}{attributes}>"))];
    plan.replace(
        source.span.end..source.span.end,
        [start, content, vec![Part::Written(format!("</{name}>"))]].concat(),
    );
}

fn set_content(plan: &mut Plan, element: &Element, content: Vec<Part>) {
    if !element.end_tag().is_empty() {
        return plan.replace(element.inner.clone(), content);
    }
    let start = vec![Part::Written(">".into())];
    let end = vec![Part::Written(format!("</{}>", element.name))];
    plan.replace(element.span.end - "/>".len()..element.span.end, [start, content, end].concat());
}

/// Plans new values for an element's attributes. An empty value takes the attribute out.
fn set_attributes(plan: &mut Plan, element: &Element, attributes: &[(&str, &str)]) {
    for &(name, value) in attributes.iter().filter(|(name, value)| element.get(name).unwrap_or_default() != *value) {
        let written = (!value.is_empty()).then(|| Part::Written(format!(" {name}=\"{value}\"")));
        plan.replace(element.place_of(name, plan.text), written.into_iter().collect());
    }
}
