//! One source file in one language: its units, each with its state.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lichen_core::{Error, LanguagePair, Result};
use lichen_formats::{
    FileFormat, Input, Known, Obsolete, Pair, Translatable, Unit, UnitText, Units, check_conflict_markers,
};
use lichen_memory::copied_sentences;

use crate::SourceFile;

use crate::lock::{Checksum, DraftState, KeyRecords, OldPair, Records, joined};
use crate::state::{Assessment, Evidence};

/// A file as it was read.
pub struct Parsed {
    pub bytes: Vec<u8>,
    pub file: Translatable,
}

/// A source file beside its translation into one language.
pub struct Translation<'a> {
    pub file: &'a SourceFile,
    pub languages: LanguagePair,
    /// The translation's path from the project's root.
    pub path: &'a PathBuf,
    pub source: Arc<Parsed>,
    /// `None` if the language has no file yet.
    pub target: Option<Arc<Parsed>>,
    /// What the units were paired with.
    pub known: Known,
    pub units: Vec<Unit>,
    pub obsolete: Vec<Obsolete>,
    pub has_review_mark: bool,
    /// An assessment for each unit, once [`Translation::assess`] has been called.
    pub assessments: Vec<Assessment>,
    /// The records of the obsolete messages, which count again if their keys come back.
    obsolete_records: Records,
}

/// The files and the languages of a [`Translation`].
pub struct Sides<'a> {
    pub file: &'a SourceFile,
    pub languages: LanguagePair,
    pub path: &'a PathBuf,
    pub source: Arc<Parsed>,
    pub target: Option<Arc<Parsed>>,
}

/// The records of the keys that no file has any more, by the checksum of their translation. A key that is renamed or
/// moved takes them along, and so does a reworded block of a page.
pub type Vanished = HashMap<Checksum, KeyRecords>;

impl Parsed {
    /// Parses the bytes of the file at `path` under `root`.
    pub fn new(root: &Path, path: &Path, format: FileFormat, bytes: Vec<u8>) -> Result<Self> {
        // Any other format's reader refuses them by itself.
        if !format.has_keys() {
            check_conflict_markers(path, &String::from_utf8_lossy(&bytes))?;
        }
        let input = Input::Bytes { name: &path.to_string_lossy(), bytes: &bytes };
        let problem = "plain text has no keys to pair its lines by; take it out of lichen.toml";
        let mut file = Translatable::read(input, format)?.ok_or_else(|| Error::in_file(path, problem))?;
        if let Translatable::Document(document) = &mut file {
            document.set_location(root.join(path));
        }
        Ok(Self { bytes, file })
    }
}

impl<'a> Translation<'a> {
    /// Finds the units.
    pub fn new(sides: Sides<'a>, known: Known) -> Result<Self> {
        let Sides { file, languages, path, source, target } = sides;
        let Units { units, obsolete, has_review_mark } =
            source.file.units_with(target.as_ref().map(|target| &target.file), &languages, &known)?;
        Ok(Self {
            file,
            languages,
            path,
            source,
            target,
            known,
            units,
            obsolete,
            has_review_mark,
            assessments: Vec::new(),
            obsolete_records: Records::new(),
        })
    }

    /// The file's and the language's names in the lock.
    pub fn lock_key(&self) -> (String, String) {
        (self.file.name.clone(), self.languages.to.tag())
    }

    /// Adds the records of the keys that this file has lost.
    pub fn add_vanished(&self, records: &Records, vanished: &mut Vanished) {
        let keys: HashSet<&str> = self.units.iter().map(|unit| &*unit.key).collect();
        records
            .iter()
            .filter(|(key, _)| !keys.contains(key.as_str()))
            .for_each(|(_, records)| add_records(records, vanished));
    }

    /// Works out each unit's state.
    pub fn assess(&mut self, records: &Records, vanished: &Vanished) {
        let none = KeyRecords::default();
        let is_page = !self.file.format.has_keys();
        let pairs = self.units.iter().flat_map(|unit| &unit.forms).filter_map(|form| form.pair.as_ref());
        let judged = |text: &str| if is_page { without_citations(text) } else { text.to_owned() };
        let judged = |pair: &Pair| Pair { source: judged(&pair.source), target: judged(&pair.target), ..pair.clone() };
        let pairs = Vec::from_iter(pairs.map(judged));
        let mut copies = copied_sentences(&pairs, &self.languages).into_iter();
        let mut own = Vanished::new();
        if self.units.iter().any(|unit| unit.is_unreviewed && !records.contains_key(&unit.key)) {
            records.values().for_each(|records| add_records(records, &mut own));
        }
        let assess = |unit: &Unit| {
            let pairs = Vec::from_iter(unit.forms.iter().filter_map(|form| form.pair.as_ref()).zip(copies.by_ref()));
            let is_copy = pairs.iter().any(|(_, is_copy)| *is_copy)
                && pairs.iter().all(|(pair, is_copy)| *is_copy || unit.source.texts.contains(&pair.target));
            // `msgmerge` gives a new message the translation of any similar one, which may be a draft.
            let others = if unit.is_unreviewed { &own } else { vanished };
            let mut inherited = others.get(&Checksum::of(&unit.translation)).cloned();
            // People may well give two sources one translation, so elsewhere that does not show where it came from.
            inherited
                .iter_mut()
                .filter(|_| !is_page && !unit.is_unreviewed)
                .for_each(|records| records.pairings.clear());
            let records = records.get(&unit.key).or(inherited.as_ref()).unwrap_or(&none);
            Assessment::of(unit, &Evidence { records, has_review_mark: self.has_review_mark, is_page, is_copy })
        };
        self.assessments = self.units.iter().map(assess).collect();
        let of_obsolete = |one: &Obsolete| {
            let text = Some(Checksum::of(&one.translation));
            let mut kept = records.get(&one.key)?.clone();
            kept.pairings.retain(|pairing| pairing.translation == text);
            kept.drafts.retain(|record| record.translation == text);
            Some((one.key.clone(), kept))
        };
        self.obsolete_records = self.obsolete.iter().filter_map(of_obsolete).collect();
    }

    /// Each unit with its assessment.
    pub fn assessed(&self) -> impl Iterator<Item = (&Unit, &Assessment)> {
        self.units.iter().zip(&self.assessments)
    }

    /// The records that the lock is to have for this file and language.
    pub fn records(&self) -> Records {
        let is_page = !self.file.format.has_keys();
        let records = |(unit, assessment): (&Unit, &Assessment)| (unit.key.clone(), assessment.records(unit, is_page));
        let mut records = joined(self.assessed().map(records).collect(), &self.obsolete_records);
        records.retain(|_, records| !records.is_empty());
        records
    }

    /// The obsolete messages that are people's work and whose sources are known, each after its key.
    pub fn obsolete_pairs(&self) -> impl Iterator<Item = (&str, OldPair)> {
        self.obsolete.iter().filter(|one| !one.is_unreviewed && !one.translation.is_empty()).filter_map(|one| {
            let records = self.obsolete_records.get(&one.key);
            if records.is_some_and(|records| records.in_state(DraftState::Drafted).next().is_some()) {
                return None;
            }
            let recorded = records.and_then(|records| records.pairings.first()).map(|pairing| &pairing.source.texts);
            let UnitText { texts, .. } = &one.source;
            let source = if texts.is_empty() { recorded? } else { texts };
            Some((&*one.key, OldPair { source: source.clone(), translation: one.translation.texts.clone() }))
        })
    }
}

/// What the lock's records for a file and a language tell the pairing of its units. Only a page needs that.
pub fn known(format: FileFormat, records: &Records) -> Known {
    let checksum = |records: &KeyRecords| {
        let drafts = records.drafts.iter().filter_map(|record| record.translation);
        drafts.chain(records.pairings.iter().filter_map(|pairing| pairing.translation)).next()
    };
    let of_pages = records.iter().filter(|_| !format.has_keys());
    Known::new(of_pages.map(|(key, records)| (key.clone(), checksum(records).map(|found| found.0))))
}

/// A block without its links and emphases. Translators rightly leave the title of a work in its own language.
fn without_citations(text: &str) -> String {
    let mut parts = text.split("<g");
    let start = parts.next().unwrap_or_default();
    [start].into_iter().chain(parts.filter_map(|part| Some(part.rsplit_once("</g")?.1.split_once('>')?.1))).collect()
}

/// Files each record under the checksum of its translation.
pub fn add_records(records: &KeyRecords, vanished: &mut Vanished) {
    for pairing in &records.pairings {
        pairing
            .translation
            .into_iter()
            .for_each(|text| _ = vanished.entry(text).or_default().pairings.insert(pairing.clone()));
    }
    for record in &records.drafts {
        record
            .translation
            .into_iter()
            .for_each(|text| _ = vanished.entry(text).or_default().drafts.insert(record.clone()));
    }
}
