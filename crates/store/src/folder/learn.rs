//! Adds pairs and terms.

use std::fmt;
use std::path::Path;

use lichen_core::{Error, Result, counted};
use lichen_formats::{MAX_LINE_BYTES, PluralForms, is_reviewable};
use lichen_memory::{Entry, Glossary, GlossaryEntry, Import, Memory, Rank};
use serde::Serialize;

use super::EngineFolder;
use super::refeed::{Offer, OfferKind, OfferStatus, statuses};
use super::terms::Glossaries;
use crate::change::Change;
use crate::snapshot::Snapshot;

/// The origin of a pair that came in no file.
pub(super) const TYPED: &str = "correction";

/// A translation that a person has given for one text.
#[derive(Clone, Debug)]
pub struct Correction {
    /// The text in the source language.
    pub source: String,
    /// The right translation of the text.
    pub target: String,
    /// A catalogue's `msgctxt`, or a string's name.
    pub context: Option<String>,
    /// The index of the plural form that the translation is in.
    pub plural_form: Option<usize>,
    /// The number of the first stand-in for an inline code, if the source has any.
    pub first_code: Option<usize>,
}

/// What an engine has learned from one call.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Learned {
    /// The number of new pairs.
    pub pairs: usize,
    /// The number of entries in the glossary that was learned.
    pub terms: usize,
    /// The number of pairs that the engine already translated just so.
    pub unchanged: usize,
    /// The number of pairs that were left out because the engine has learned a later translation in their place.
    #[serde(skip_serializing_if = "is_zero")]
    pub superseded: usize,
    /// The sources of the new pairs that are corrections.
    #[serde(skip)]
    pub corrected: Vec<String>,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl Correction {
    /// A correction with no context, plural form or inline codes.
    pub fn new(source: impl Into<String>, target: impl Into<String>) -> Self {
        Self { source: source.into(), target: target.into(), context: None, plural_form: None, first_code: None }
    }

    /// The entry to store for the correction, unless a side is blank or too long.
    pub fn entry(&self) -> Result<Entry> {
        let Self { source, target, context, plural_form, first_code } = self.clone();
        if source.trim().is_empty() || target.trim().is_empty() {
            return Err(Error::new("a side of this pair is blank; give a source and its translation"));
        }
        if source.len().max(target.len()).max(context.as_ref().map_or(0, String::len)) > MAX_LINE_BYTES {
            return Err(Error::new(format_args!("a side of this pair is over {} MiB; split it", MAX_LINE_BYTES >> 20)));
        }

        Ok(Entry {
            source,
            target,
            context,
            plural_form,
            first_code,
            learned: Some(Rank::Correction),
            ..Entry::from_now(TYPED)
        })
    }
}

impl EngineFolder {
    /// Stores corrections. This reads only the recent pairs, so its time does not grow with the engine.
    pub fn correct(&self, corrections: &[Correction]) -> Result<Learned> {
        let offer = |correction: &Correction| Ok(Offer { entry: correction.entry()?, kind: OfferKind::Typed });
        self.add(corrections.iter().map(offer).collect::<Result<_>>()?, None, false)
    }

    /// Learns the pairs of a memory. With no `rank`, those of a PO or XLIFF file are corrections, as are those that an
    /// export marks so. Any others are imports.
    pub fn learn_memory(&self, path: &Path, rank: Option<Rank>) -> Result<Learned> {
        self.learn_files(Import::recording_folders(), path, rank)
    }

    /// Learns a memory as [`Self::learn_memory`] does, from a temporary copy. The file is known again by its name
    /// alone.
    pub fn learn_upload(&self, path: &Path, rank: Option<Rank>) -> Result<Learned> {
        self.learn_files(Import::default(), path, rank)
    }

    fn learn_files(&self, mut import: Import, path: &Path, rank: Option<Rank>) -> Result<Learned> {
        let snapshot = Snapshot::take(&self.path)?;
        let info = &snapshot.manifest.info;
        import.stored = snapshot.memory()?.0.newest().cloned().collect();
        import.stored.reverse();
        import.add_memory(path, &info.languages(), &self.reporter)?;
        import.stored = Vec::new();
        let offer = |mut entry: Entry| {
            let is_reviewed = entry.is_correction() || is_reviewable(entry.origin.as_ref());
            let usual = if is_reviewed { Rank::Correction } else { Rank::Import };
            let is_exported = entry.is_correction() && rank != Some(Rank::Import);
            entry.learned = rank.or(Some(usual));
            Offer { entry, kind: if is_exported { OfferKind::ExportedCorrection } else { OfferKind::FromFile } }
        };
        self.add(import.entries.into_iter().map(offer).collect(), import.plural_forms, true)
    }

    /// Learns the pairs of two files that translate each other line for line. With no `rank`, they are imports.
    pub fn learn_parallel(&self, source: &Path, target: &Path, rank: Option<Rank>) -> Result<Learned> {
        let info = Snapshot::take(&self.path)?.manifest.info;
        let mut import = Import::recording_folders();
        import.add_parallel(source, target, &info.languages(), &self.reporter)?;
        let learned = rank.or(Some(Rank::Import));
        let offer = |entry| Offer { entry: Entry { learned, ..entry }, kind: OfferKind::FromFile };
        self.add(import.entries.into_iter().map(offer).collect(), None, true)
    }

    /// Learns a glossary. Its terms outrank those that the engine has, unless the engine has this very glossary
    /// already.
    pub fn learn_glossary(&self, path: &Path) -> Result<Learned> {
        let mut change = Change::begin(&self.path)?;
        let info = &change.before.manifest.info;
        let terms = Glossary::new(Vec::new(), &info.languages())
            .with_files(&[path.to_owned()], &self.reporter)?
            .files()
            .concat();
        let learned = Learned { terms: terms.len(), ..Learned::default() };
        let mut glossaries = Glossaries::of(&change.before)?;
        glossaries.learn(&path.file_name().unwrap_or_default().to_string_lossy(), terms);
        glossaries.store(&mut change)?;
        change.commit().map(|()| learned)
    }

    /// Learns one term, which outranks all that the engine has.
    pub fn learn_term(&self, source: &str, target: &str) -> Result<()> {
        let terms = vec![GlossaryEntry::new(source, target)];
        self.change_glossaries(|glossaries| {
            glossaries.unlearn(&terms);
            glossaries.learn(TYPED, terms);
        })
    }

    /// Undoes [`Self::learn_term`], so that whatever else the glossaries say of the term counts again.
    pub fn unlearn_term(&self, source: &str, target: &str) -> Result<()> {
        self.change_glossaries(|glossaries| glossaries.unlearn(&[GlossaryEntry::new(source, target)]))
    }

    fn change_glossaries(&self, edit: impl FnOnce(&mut Glossaries)) -> Result<()> {
        let mut change = Change::begin(&self.path)?;
        let mut glossaries = Glossaries::of(&change.before)?;
        edit(&mut glossaries);
        glossaries.store(&mut change)?;
        change.commit()
    }

    /// Stores the offered pairs that are new. They are compared with the recent pairs, and with `checks_counted` with the others too.
    fn add(&self, offers: Vec<Offer>, plural_forms: Option<PluralForms>, checks_counted: bool) -> Result<Learned> {
        let mut change = Change::begin(&self.path)?;
        let counted = match checks_counted {
            true => change.before.memory()?.0,
            false => Memory::new(&change.manifest.info.languages(), change.manifest.info.tokenized, []),
        };
        let memory = counted.with_recent(change.before.recent()?);
        let mut learned = Learned::default();
        let mut stored = Vec::new();
        for (status, Offer { entry, .. }) in statuses(&memory, &offers).into_iter().zip(offers) {
            match status {
                OfferStatus::New => learned.pairs += 1,
                OfferStatus::Known | OfferStatus::Agreed => learned.unchanged += 1,
                OfferStatus::Superseded => learned.superseded += 1,
            }
            if status == OfferStatus::New && entry.is_correction() {
                learned.corrected.push(entry.source.clone());
            }
            if matches!(status, OfferStatus::New | OfferStatus::Agreed) {
                stored.push(entry);
            }
        }
        if stored.is_empty() {
            return Ok(learned);
        }
        change.append(&stored)?;
        change.manifest.plural_forms =
            plural_forms.map(|rule| rule.to_string()).or(change.manifest.plural_forms.take());
        change.commit().map(|()| learned)
    }
}

impl fmt::Display for Learned {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = if self.terms > 0 { counted(self.terms, "term") } else { counted(self.pairs, "pair") };
        write!(formatter, "Learned {what}")?;
        if self.unchanged > 0 {
            write!(formatter, "; it already had {}", self.unchanged)?;
        }
        if self.superseded > 0 {
            let count = counted(self.superseded, "pair");
            write!(formatter, "; left out {count} that it has since learned to translate otherwise")?;
        }
        Ok(())
    }
}
