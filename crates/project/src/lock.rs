//! `lichen.lock`, which tells Lichen's drafts from people's work, and knows which source each translation was made for.
//!
//! Each line is a record that stands by itself, and a reader takes any number of records for one key, in any order. So
//! the right way to merge two versions of the file is always to keep the lines of both.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::{self, Display};
use std::path::Path;

use lichen_core::{Error, Language, Result};
use lichen_formats::{UnitText, check_conflict_markers};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::files::read_if_present;

pub const LOCK_NAME: &str = "lichen.lock";
const VERSION: u32 = 1;
const ABOUT: &str = "Written by lichen sync. Commit it. In a merge conflict, keep the lines of both sides.";

/// The [checksum](UnitText::checksum) of a source or of a translation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Checksum(pub u32);

/// All that the lock says of one file in one language, by key.
pub type Records = BTreeMap<String, KeyRecords>;

/// The content of a lock.
#[derive(Clone, Default, Hash, PartialEq)]
pub struct Lock {
    /// The records, by file and then by language.
    pub records: BTreeMap<(String, String), Records>,
    /// The languages for which a sync has found neither a base nor a memory, each with the settings that it had.
    pub without_engine: BTreeMap<String, Checksum>,
    /// The languages that head a list of drafts, though it may be empty. A run for other languages keeps these lines.
    pub headings: BTreeSet<String>,
}

/// All that the lock says of one key in one language.
#[derive(Clone, Default, Hash, PartialEq)]
pub struct KeyRecords {
    pub pairings: BTreeSet<Pairing>,
    pub drafts: BTreeSet<DraftRecord>,
}

/// A source, and the translation that people have made for it.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Pairing {
    pub source: Source,
    /// `None` for a block of a page that had no translation.
    pub translation: Option<Checksum>,
}

/// A source as it was at some sync.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Source {
    #[serde(rename = "source")]
    pub texts: Vec<String>,
    pub checksum: Checksum,
}

/// One of Lichen's drafts, and what has become of it.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct DraftRecord {
    pub state: DraftState,
    /// The source that the draft was made for.
    pub source: Checksum,
    /// The translation as the file has it. A waiting draft has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub translation: Option<Checksum>,
    /// The draft's confidence, in per cent.
    #[serde(default)]
    pub confidence: u8,
    /// The draft of each form, with `None` for a form that is a person's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub draft: Vec<Option<String>>,
    /// Why an app must not show the draft unreviewed, whatever its confidence.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
    /// The stale translation that the draft takes the place of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replaces: Option<OldPair>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DraftState {
    /// The draft is in the lock alone.
    Waiting,
    /// The draft is in the file, and nobody has looked at it.
    Drafted,
    /// A person has approved or edited the draft.
    Approved,
}

/// An earlier source with its translation, each with all its forms.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct OldPair {
    pub source: Vec<String>,
    pub translation: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Header {
    lock: u32,
    #[serde(default)]
    about: String,
}

/// A source with the checksums of its translations, as in `de:9d3f02ab fr:11c4e07d`.
#[derive(Serialize, Deserialize)]
struct SourceLine {
    file: String,
    key: String,
    #[serde(flatten)]
    source: Source,
    translations: String,
}

/// The line that heads a language's drafts.
#[derive(Serialize, Deserialize)]
struct LanguageLine {
    drafts: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    no_engine: Option<Checksum>,
}

#[derive(Serialize, Deserialize)]
struct DraftLine {
    language: String,
    file: String,
    key: String,
    #[serde(flatten)]
    record: DraftRecord,
}

impl Lock {
    /// Reads the lock of the project at `root`, which is empty if there is no such file.
    pub fn read(root: &Path) -> Result<Self> {
        Self::read_only(root, None)
    }

    /// Reads only the records of one language, if one is given.
    pub fn read_only(root: &Path, language: Option<&Language>) -> Result<Self> {
        let mut known = HashMap::<String, bool>::new();
        let mut is_wanted = |tag: &str| {
            language.is_none_or(|language| match known.get(tag) {
                Some(&is_wanted) => is_wanted,
                None => *known.entry(tag.to_owned()).or_insert(means(tag, language)),
            })
        };
        let path = Path::new(LOCK_NAME);
        let Some(bytes) = read_if_present(root, path)? else { return Ok(Self::default()) };
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        let with_remedy = |message: String| message + ": keep the lines of both sides, and delete only the markers";
        check_conflict_markers(path, &text).map_err(|error| error.map_message(with_remedy))?;
        if text.trim().is_empty() {
            let problem =
                "it is empty, so drafts would be taken for translations; restore it from version control, or delete it";
            return Err(Error::in_file(path, problem));
        }
        let mut lock = Self::default();
        for (line, number) in text.lines().map(str::trim).zip(1..).filter(|(line, _)| !line.is_empty()) {
            lock.add_line(line, &mut is_wanted).map_err(|problem| Error::at_line(path, number, problem))?;
        }
        Ok(lock)
    }

    /// Takes out the records of one language, under any tag that means the same.
    pub fn split_off(&mut self, language: &Language) -> Self {
        let records = self.records.extract_if(.., |(_, tag), _| means(tag, language)).collect();
        Self { records, ..Self::default() }
    }

    fn add_line(&mut self, line: &str, mut is_wanted: impl FnMut(&str) -> bool) -> std::result::Result<(), String> {
        let damaged = |cause: &dyn Display| {
            format!("this record is damaged ({cause}); restore the file from version control, or mend the line")
        };
        let value: serde_json::Value = serde_json::from_str(line).map_err(|cause| damaged(&cause))?;
        if value.get("lock").is_some() {
            let Header { lock, .. } = serde_json::from_value(value).map_err(|cause| damaged(&cause))?;
            if lock > VERSION {
                return Err(format!("it has format {lock}, and this Lichen reads format {VERSION}; upgrade Lichen"));
            }
        } else if value.get("language").is_some() {
            let DraftLine { language, file, key, record } =
                serde_json::from_value(value).map_err(|cause| damaged(&cause))?;
            if is_wanted(&language) {
                self.records.entry((file, language)).or_default().entry(key).or_default().drafts.insert(record);
            }
        } else if value.get("drafts").is_some() {
            let LanguageLine { drafts, no_engine } = serde_json::from_value(value).map_err(|cause| damaged(&cause))?;
            self.without_engine.extend(no_engine.map(|settings| (drafts.clone(), settings)));
            self.headings.insert(drafts);
        } else {
            let SourceLine { file, key, source, translations } =
                serde_json::from_value(value).map_err(|cause| damaged(&cause))?;
            for word in translations.split_whitespace() {
                let (language, checksum) = word.split_once(':').ok_or_else(|| damaged(&"a colon is missing"))?;
                if !is_wanted(language) {
                    continue;
                }
                let translation = (checksum != "-").then(|| Checksum::try_from(checksum.to_owned()));
                let translation = translation.transpose().map_err(|cause| damaged(&cause))?;
                let records = self.records.entry((file.clone(), language.to_owned())).or_default();
                records
                    .entry(key.clone())
                    .or_default()
                    .pairings
                    .insert(Pairing { source: source.clone(), translation });
            }
        }
        Ok(())
    }

    /// The file's text: the sources, and then each language's drafts. Git takes changes to neighbouring lines for a
    /// conflict, so a blank line parts the records.
    pub fn text(&self) -> String {
        let mut sources = BTreeMap::<_, Vec<String>>::new();
        let mut drafts = BTreeMap::<_, Vec<_>>::new();
        for ((file, language), records) in &self.records {
            let drafts = drafts.entry(language).or_default();
            for (key, records) in records {
                for Pairing { source, translation } in &records.pairings {
                    let checksum = translation.map_or("-".to_owned(), String::from);
                    sources.entry((file, key, source)).or_default().push(format!("{language}:{checksum}"));
                }
                drafts.extend(records.drafts.iter().map(|record| (file, key, record)));
            }
        }
        let mut lines = vec![json(&Header { lock: VERSION, about: ABOUT.to_owned() })];
        lines.extend(sources.into_iter().map(|((file, key, source), translations)| {
            let translations = translations.join(" ");
            json(&SourceLine { file: file.clone(), key: key.clone(), source: source.clone(), translations })
        }));
        // Two branches that give two languages their first drafts would otherwise add lines at the same place.
        self.without_engine.keys().chain(&self.headings).for_each(|language| _ = drafts.entry(language).or_default());
        for (language, drafts) in drafts {
            lines.push(json(&LanguageLine {
                drafts: language.clone(),
                no_engine: self.without_engine.get(language).copied(),
            }));
            lines.par_extend(drafts.into_par_iter().map(|(file, key, record)| {
                let record = record.clone();
                json(&DraftLine { language: language.clone(), file: file.clone(), key: key.clone(), record })
            }));
        }
        lines.join("\n\n") + "\n"
    }
}

fn means(tag: &str, language: &Language) -> bool {
    tag.parse().is_ok_and(|own| language.is_equivalent(&own))
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("plain data")
}

/// The records of both.
pub fn joined(mut records: Records, more: &Records) -> Records {
    for (key, KeyRecords { pairings, drafts }) in more {
        let own = records.entry(key.clone()).or_default();
        own.pairings.extend(pairings.iter().cloned());
        own.drafts.extend(drafts.iter().cloned());
    }
    records
}

impl KeyRecords {
    pub fn is_empty(&self) -> bool {
        self.pairings.is_empty() && self.drafts.is_empty()
    }

    /// The records in one state.
    pub fn in_state(&self, state: DraftState) -> impl Iterator<Item = &DraftRecord> {
        self.drafts.iter().filter(move |record| record.state == state)
    }
}

impl Source {
    pub fn of(text: &UnitText) -> Self {
        Self { texts: text.texts.clone(), checksum: Checksum::of(text) }
    }
}

impl DraftRecord {
    /// The record of a translation that a person has approved for a source.
    pub fn approved(source: Checksum, translation: Checksum) -> Self {
        Self {
            state: DraftState::Approved,
            source,
            translation: Some(translation),
            confidence: 100,
            draft: Vec::new(),
            problem: None,
            replaces: None,
        }
    }

    /// Whether the draft only adds forms to a person's translation.
    pub fn is_partial(&self) -> bool {
        self.draft.contains(&None)
    }
}

impl Checksum {
    pub fn of(text: &UnitText) -> Self {
        Self(text.checksum())
    }
}

impl Display for Checksum {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:08x}", self.0)
    }
}

impl From<Checksum> for String {
    fn from(checksum: Checksum) -> Self {
        checksum.to_string()
    }
}

impl TryFrom<String> for Checksum {
    type Error = std::num::ParseIntError;

    fn try_from(text: String) -> std::result::Result<Self, Self::Error> {
        u32::from_str_radix(&text, 16).map(Self)
    }
}
