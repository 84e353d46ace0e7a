//! Qt Linguist's `.ts` files, in which `type="unfinished"` marks a translation for review.

mod file;
mod locations;
mod numerus;
mod update;

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use encoding_rs::Encoding;
use file::{Entry, File, escaped};
use lichen_core::text::Format;
use lichen_core::{Error, LanguagePair, Result};
use numerus::Numerus;
use regex::Regex;

use crate::codes::{self, Code, Part};
use crate::document::bilingual::{
    self, Bilingual, Filling, Keys, Message, Messages, Prepared, Slot, Text, is_source_language, with_margin,
};
use crate::document::{FilePair, Filter, FormatKind, PassageInfo, Plan, Properties, Syntax, margin};
use crate::xml::{self, Element};
use crate::{Changes, Document, FileLanguages, Pair, Units};

const UNFINISHED: &str = " type=\"unfinished\"";

/// The filter for Qt's translation files.
pub(super) struct Qt;

impl Filter for Qt {
    fn properties(&self) -> Properties {
        Properties {
            name: "qt",
            endings: &["ts"],
            description: "a Qt translation file",
            kind: FormatKind::Bilingual,
            xml_root: Some("TS"),
        }
    }

    fn encoding(&self, path: &Path, bytes: &[u8]) -> Result<&'static Encoding> {
        let encoding = xml::encoding(path, bytes)?;
        if encoding.decode(bytes).0.trim_start().starts_with(|first| !['<', '\u{feff}'].contains(&first)) {
            let problem = "this is not XML, as a Qt translation file is; if it is TypeScript, move its strings into \
                           JSON, and if it is plain text, add --format text";
            return Err(Error::in_file(path, problem));
        }
        Ok(encoding)
    }

    fn read(&self, plan: &mut Plan) -> Result<()> {
        match plan.languages {
            Some(languages) => bilingual::read(self, plan, languages),
            None => File::read(plan.document)?.entries().map(drop),
        }
    }

    fn update(&self, source: Document, existing: Document, languages: &LanguagePair) -> Result<Document> {
        update::updated(&source, &existing, languages)
    }

    fn pairs(&self, document: &Document, languages: &LanguagePair) -> Result<Vec<Pair>> {
        bilingual::pairs(self, document, languages)
    }

    fn units(&self, files: FilePair) -> Result<Units> {
        bilingual::units(self, files)
    }

    fn written(&self, files: FilePair, changes: &Changes) -> Result<Vec<u8>> {
        bilingual::written(self, files, changes)
    }

    fn languages(&self, document: &Document) -> FileLanguages {
        let Ok(root) = xml::Xml::of_text(&document.path, &document.text).root() else { return Default::default() };
        let language = |name| root.get(name)?.parse().ok();
        FileLanguages { source: language("sourcelanguage"), targets: Vec::from_iter(language("language")) }
    }
}

impl Bilingual for Qt {
    fn messages(&self, files: FilePair) -> Result<Messages> {
        let languages = files.languages;
        let source = File::read(files.source)?;
        let other = files.target.filter(|target| target.text != files.source.text).map(File::read).transpose()?;
        let target = other.as_ref().or(files.target.map(|_| &source));
        let originals = source.entries()?;
        let others = other.as_ref().map(File::entries).transpose()?;
        let own = others.as_deref().or(target.map(|_| &originals[..])).unwrap_or_default();
        target.iter().try_for_each(|target| target.check_language(own, languages))?;
        let named = target.and_then(File::language).filter(|language| language.admits(&languages.to));
        let numerus = Numerus::of(named.as_ref().unwrap_or(&languages.to), &languages.to);
        let has_wording = source.language().is_some_and(|language| is_source_language(&language, languages));

        let mut unmatched = file::by_id(own);
        let mut keys = Keys::default();
        let mut live = Vec::new();
        for original in file::translatable(&originals) {
            let found = unmatched.remove(&original.id()).filter(|entry| !entry.is_obsolete());
            let wording = Some(original.first_variants())
                .filter(|texts| has_wording && original.is_finished() && !texts.iter().any(|text| text.is_empty()))
                .filter(|texts| !texts.is_empty());
            live.push(Message {
                key: original.key(&mut keys),
                ..message(original, &wording.unwrap_or_else(|| vec![original.source_text()]), found, &numerus)
            });
        }
        let lost = own.iter().filter(|entry| entry.is_lost(&unmatched)).map(|entry| Message {
            key: entry.key(&mut keys),
            source: vec![pieces(entry.source_text())],
            translation: translation(entry),
            is_unreviewed: !entry.is_finished(),
            ..Message::default()
        });
        Ok(Messages { live, obsolete: lost.collect(), has_review_mark: true })
    }

    fn prepared(&self, files: FilePair, changes: &Changes) -> Result<Option<Prepared>> {
        update::prepared(files, changes).map(Some)
    }

    fn fill(&self, plan: &mut Plan, languages: &LanguagePair, fillings: Vec<Filling>) -> Result<()> {
        let file = File::read(plan.document)?;
        if file.language().is_none_or(|language| !language.admits(&languages.to)) {
            let attribute = Part::Written(format!(" language=\"{}\"", languages.to.locale_name()));
            plan.replace(file.root.place_of("language", plan.text), vec![attribute]);
        }
        let entries = file.entries()?;
        let entries: HashMap<usize, &Entry> = entries.iter().map(|entry| (entry.element.span.start, entry)).collect();
        for filling in fillings {
            let entry = entries[&filling.start];
            set_old_source(plan, entry, &filling);
            set_translation(plan, entry, filling);
        }
        Ok(())
    }
}

/// A message of the source, whose singular and plural are the first and the last of `texts`.
fn message(original: &Entry, texts: &[&str], found: Option<&Entry>, numerus: &Numerus) -> Message {
    let targets = found.map(Entry::first_variants).unwrap_or_default();
    let translation = found.map(translation).unwrap_or_default();
    let translated = found.filter(|_| !translation.is_empty());
    let outdated = translated.filter(|entry| entry.differs_from(original));
    let unfinished = translated.filter(|entry| !entry.is_finished());
    let forms = if original.is_plural { numerus.forms(texts) } else { vec![(texts[0], None)] };
    let slot = |(place, (text, plural_form)): (usize, (&str, _))| {
        let target = targets.get(place).filter(|text| !text.is_empty());
        let info = PassageInfo {
            at: found.map_or(0, |entry| entry.element.span.start),
            syntax: Syntax::Custom(escaped),
            format: format(text),
            context: Some(original.context()),
            plural_form,
            ..PassageInfo::default()
        };
        Slot {
            source: pieces(text),
            info,
            target: target.map(|text| pieces(text)),
            old_source: outdated.map(|entry| pieces(entry.source_text())),
            is_missing: target.is_none() && outdated.is_none() && !text.is_empty(),
        }
    };
    let previous = unfinished.and_then(|entry| entry.child_text("oldsource"));
    Message {
        line: original.element.line,
        start: found.map(|entry| entry.element.span.start),
        comment: original.child_text("extracomment").or_else(|| original.child_text("comment")),
        source: texts.iter().map(|text| pieces(text)).collect(),
        slots: forms.into_iter().enumerate().map(slot).collect(),
        is_unreviewed: unfinished.is_some(),
        previous_source: previous.as_deref().or(outdated.map(Entry::source_text)).map(|text| vec![pieces(text)]),
        translation,
        ..Message::default()
    }
}

/// Each length variant of each form, or nothing if all are empty.
fn translation(entry: &Entry) -> Vec<Text> {
    if entry.is_blank() { Vec::new() } else { entry.forms.iter().flatten().map(|text| pieces(text)).collect() }
}

/// Qt's format, if a text has any of its arguments. In any other text a percent sign is only that.
fn format(text: &str) -> Format {
    let starts_argument =
        |rest: &str| rest.trim_start_matches('L').starts_with(|c: char| c == 'n' || c.is_ascii_digit());
    let has_argument = text.split('%').skip(1).any(starts_argument);
    if has_argument { Format::from_po_flags(&["qt-format".to_owned()]) } else { Format::default() }
}

/// A text in which the preamble that Qt Designer gives rich text is a code. The engine knows the other tags by itself.
fn pieces(text: &str) -> Text {
    static PREAMBLE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?s)<!DOCTYPE[^<>]*>|<style[^<>]*>[^<]*</style>").expect("a pattern"));
    let code = |found: regex::Match| {
        let written = vec![Part::Written(escaped(found.as_str()))];
        let key = Vec::from_iter(found.as_str().split_whitespace()).join(" ");
        (found.range(), Code { key, written, is_fixed: true, ..Code::default() })
    };
    let found = text.contains('<').then(|| PREAMBLE.find_iter(text));
    codes::with_codes(text, found.into_iter().flatten().map(code))
}

/// Plans the `<oldsource>` of a draft that replaces a stale translation, or else removes one that has served its turn.
fn set_old_source(plan: &mut Plan, entry: &Entry, filling: &Filling) {
    let given = filling.previous_source.as_ref().and_then(|texts| texts.last()).filter(|_| !filling.is_approved);
    // A text with stand-ins cannot be written as it was.
    let new = given.filter(|text| **text != entry.source && codes::stand_ins(text, 1).next().is_none());
    if new.is_none() && !filling.is_approved && !filling.is_whole() {
        return;
    }
    let text = plan.text;
    let Some(source) = entry.element.first("source") else { return };
    let old = entry.element.first("oldsource").map(|old| with_margin(text, &old.span));
    let element = new.map(|new| {
        let content = plan.escaped(Syntax::Custom(escaped), new, Default::default());
        Part::Written(format!("{}<oldsource>{content}</oldsource>", margin(text, source.span.start)))
    });
    plan.replace(old.unwrap_or(source.span.end..source.span.end), Vec::from_iter(element));
    if let Some(comment) = entry.element.first("oldcomment").filter(|_| filling.is_approved) {
        plan.replace(with_margin(text, &comment.span), Vec::new());
    }
}

fn set_translation(plan: &mut Plan, entry: &Entry, filling: Filling) {
    let text = plan.text;
    let mark = if filling.is_approved { "" } else { UNFINISHED };
    if !filling.has_drafts() {
        if let Some(translation) = entry.translation.filter(|_| entry.is_finished() != filling.is_approved) {
            plan.replace(translation.place_of("type", text), vec![Part::Written(mark.into())]);
        }
        return;
    }
    let Some(neighbour) = entry.translation.or(entry.element.elements().last()) else { return };
    let outer = margin(text, neighbour.span.start);
    let mut parts = vec![Part::Written(format!("<translation{mark}>"))];
    if entry.is_plural {
        let old: Vec<&Element> = entry.translation.iter().flat_map(|one| one.all("numerusform")).collect();
        let deeper = [outer, if outer.contains('\n') { "    " } else { "" }].concat();
        let inner = old.first().map_or(&*deeper, |first| margin(text, first.span.start));
        let count = old.len().max(filling.slots.len());
        let mut slots = filling.slots.into_iter();
        for place in 0..count {
            match (slots.next().flatten(), old.get(place)) {
                (None, Some(old)) => parts.push(Part::Copied(with_margin(text, &old.span))),
                (content, _) => {
                    parts.push(Part::Written(format!("{inner}<numerusform>")));
                    parts.extend(content.into_iter().flatten().chain([Part::Written("</numerusform>".into())]));
                }
            }
        }
        parts.push(Part::Written(outer.into()));
    } else {
        parts.extend(filling.slots.into_iter().flatten().flatten());
    }
    parts.push(Part::Written("</translation>".into()));
    if entry.translation.is_some() {
        return plan.replace(neighbour.span.clone(), parts);
    }
    parts.insert(0, Part::Written(outer.into()));
    plan.replace(neighbour.span.end..neighbour.span.end, parts);
}
