//! Xcode's string catalogues, which hold every language in one file.

mod catalogue;
mod localization;
mod patch;
mod update;

use std::collections::HashMap;
use std::sync::LazyLock;

use catalogue::{Catalogue, Entry};
use jsonc_parser::common::Ranged;
use lichen_core::text::Format;
use lichen_core::{LanguagePair, Result};
use localization::{Comparison, Need, SUBSTITUTIONS, source_texts};
use patch::{Layout, Patch};
use regex::Regex;

use crate::codes::{self, Code, Part, Role};
use crate::document::bilingual::{self, Bilingual, Filling, Message, Messages, Prepared, Slot, Text, edited};
use crate::document::{FilePair, Filter, FormatKind, PassageInfo, Plan, Plurals, Properties, Syntax};
use crate::input::LineCounter;
use crate::{Changes, Document, FileLanguages, Pair, Units};

const LOCALIZATIONS: &str = "localizations";

/// The filter for `.xcstrings`.
pub(super) struct Xcstrings;

impl Filter for Xcstrings {
    fn properties(&self) -> Properties {
        Properties {
            name: "xcstrings",
            endings: &["xcstrings"],
            description: "an Xcode string catalogue",
            kind: FormatKind::Bilingual,
            xml_root: None,
        }
    }

    fn read(&self, plan: &mut Plan) -> Result<()> {
        match plan.languages {
            Some(languages) => bilingual::read(self, plan, languages),
            None => Catalogue::read(plan.document)?.check(),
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
        let Ok(catalogue) = Catalogue::read(document) else { return FileLanguages::default() };
        let targets = catalogue.target_codes().into_iter().filter_map(|code| code.parse().ok()).collect();
        FileLanguages { source: catalogue.source_code.parse().ok(), targets }
    }
}

impl Bilingual for Xcstrings {
    fn messages(&self, files: FilePair) -> Result<Messages> {
        let document = files.target.unwrap_or(files.source);
        let catalogue = Catalogue::read(document)?;
        let code = catalogue.code_of(files.languages)?;
        let plurals = Plurals::of(Some(&files.languages.to));
        let lines = LineCounter::new(&document.text);
        let mut messages = Messages { has_review_mark: true, ..Messages::default() };
        for entry in catalogue.entries().filter(Entry::is_translated) {
            let comparison = Comparison::new(&catalogue, &entry, &code, &plurals);
            let start = entry.member.start();
            let slot = |need: &Need| Slot {
                source: pieces(need.text),
                info: PassageInfo {
                    at: start,
                    syntax: Syntax::Json,
                    format: Format::of_undeclared(need.text, "objc"),
                    context: Some(entry.key.to_owned()),
                    plural_form: need.plural_form.clone(),
                    ..PassageInfo::default()
                },
                target: comparison.target(need).map(pieces),
                old_source: None,
                is_missing: comparison.lacks(need),
            };
            let message = Message {
                key: entry.key.to_owned(),
                line: lines.line_at(start),
                start: Some(start),
                comment: entry.string("comment").map(str::to_owned),
                source: source_texts(&catalogue, &entry).into_iter().map(pieces).collect(),
                translation: comparison.filled().map(|leaf| pieces(leaf.text)).collect(),
                is_unreviewed: comparison.filled().any(|leaf| !leaf.is_reviewed()),
                ..Message::default()
            };
            if entry.is_stale() {
                messages.obsolete.extend(entry.localization(&code).map(|_| message));
            } else if !comparison.needs.is_empty() {
                messages.live.push(Message { slots: comparison.needs.iter().map(slot).collect(), ..message });
            }
        }
        Ok(messages)
    }

    /// Pruning takes one language out of the stale entries. Xcode drops such an entry once it has no translation.
    fn prepared(&self, files: FilePair, changes: &Changes) -> Result<Option<Prepared>> {
        if !changes.prunes {
            return Ok(None);
        }
        let document = files.target.unwrap_or(files.source);
        let catalogue = Catalogue::read(document)?;
        let code = catalogue.code_of(files.languages)?;
        let cut = |entry: Entry| {
            entry.localization(&code)?;
            let span = patch::cut(entry.object.get_object(LOCALIZATIONS)?, &code);
            Some((span.or_else(|| patch::cut(entry.object, LOCALIZATIONS))?, String::new()))
        };
        let edits = catalogue.entries().filter(|entry| entry.is_translated() && entry.is_stale()).filter_map(cut);
        Ok(Some(Prepared { text: edited(&document.text, edits.collect()), ..Prepared::default() }))
    }

    fn fill(&self, plan: &mut Plan, languages: &LanguagePair, fillings: Vec<Filling>) -> Result<()> {
        let catalogue = Catalogue::read(plan.document)?;
        let code = catalogue.code_of(languages)?;
        let layout = Layout::of(plan.text, &catalogue.root);
        let entries: HashMap<usize, Entry> = catalogue.entries().map(|entry| (entry.member.start(), entry)).collect();
        for filling in fillings {
            let entry = &entries[&filling.start];
            let comparison = Comparison::new(&catalogue, entry, &code, &plan.plurals);
            if !comparison.is_alike && filling.has_drafts() && !filling.is_whole() {
                let problem = "this translation varies otherwise than its source; replace all its texts, or none";
                return Err(plan.error(filling.start, problem));
            }
            let change = localization_patch(&comparison, filling);
            if !change.members.is_empty() {
                let mut patch = Patch::default();
                *patch.at(&[LOCALIZATIONS, &code]) = change;
                layout.apply(plan, entry.member, patch);
            }
        }
        Ok(())
    }
}

/// The changes to one language's part of an entry.
fn localization_patch(comparison: &Comparison, filling: Filling) -> Patch {
    let state = if filling.is_approved { "\"translated\"" } else { "\"needs_review\"" };
    let written = |text: &str| Some(vec![Part::Written(text.to_owned())]);
    let quote = || vec![Part::Written("\"".into())];
    let is_new = !comparison.is_alike || comparison.filled().next().is_none();
    let mut patch = Patch { replaces: is_new && filling.has_drafts(), ..Patch::default() };
    // Drafts of only some forms leave the state of a person's other forms as it is.
    if !patch.replaces && (filling.is_approved || filling.is_whole() || !filling.has_drafts()) {
        for leaf in comparison.filled() {
            patch.at(&leaf.path).at(&["stringUnit", "state"]).value = written(state);
        }
    }
    for (need, content) in comparison.needs.iter().zip(filling.slots) {
        let Some(content) = content else { continue };
        let unit = patch.at(&need.path).at(&["stringUnit"]);
        unit.at(&["state"]).value = written(state);
        unit.at(&["value"]).value = Some([quote(), content, quote()].concat());
        if let [SUBSTITUTIONS, name, ..] = need.path[..]
            && patch.replaces
        {
            for member in comparison.settings_of(name) {
                let value = Part::Copied(member.value.start()..member.value.end());
                patch.at(&[SUBSTITUTIONS, name, member.name.as_str()]).value = Some(vec![value]);
            }
        }
    }
    patch
}

/// A text in which the marks of `^[…](inflect: true)` are a pair of codes.
fn pieces(text: &str) -> Text {
    static MARKS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\^\[|\]\((?:inflect ?:|[A-Za-z]+ ?: )[^()]*\)").expect("a pattern"));
    let code = |found: regex::Match| {
        let role = if found.as_str() == "^[" { Role::Opens } else { Role::Closes };
        let written = vec![Part::Written(Syntax::Json.escaped_alone(found.as_str()))];
        (found.range(), Code { role, key: found.as_str().into(), written, ..Code::default() })
    };
    let found = text.contains("^[").then(|| MARKS.find_iter(text));
    codes::with_codes(text, found.into_iter().flatten().map(code))
}
