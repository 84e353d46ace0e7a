//! Adds pairs and terms.

use std::fmt;
use std::path::Path;

use lichen_core::text::{Format, Kind, placeholders, unnumbered};
use lichen_core::{Error, Result, counted};
use lichen_formats::{MAX_LINE_BYTES, PluralForms, is_reviewable};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::Folder;
use crate::memory::{Entry, Import, Memory, Rank, key};
use crate::store::{Change, Part, Snapshot};

/// With so many small segments, the next change joins them.
const MOST_SEGMENTS: usize = 16;

/// The origin of a pair that came in no file.
const TYPED: &str = "correction";

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Correction {
    pub source: String,
    pub target: String,
    /// A catalogue's `msgctxt`, or a string's name.
    pub context: Option<String>,
    pub(crate) plural_form: Option<usize>,
    pub(crate) first_code: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Learned {
    pub pairs: usize,
    pub terms: usize,
    /// Pairs that the engine already gave just so.
    pub unchanged: usize,
}

impl Correction {
    pub fn new(source: impl Into<String>, target: impl Into<String>) -> Self {
        Self { source: source.into(), target: target.into(), context: None, plural_form: None, first_code: None }
    }

    /// Whether it can be learned.
    pub fn check(&self) -> Result<()> {
        let Self { source, target, context, .. } = self;
        if source.trim().is_empty() || target.trim().is_empty() {
            return Err(Error::new("a side of this pair is blank; give a source and its translation"));
        }
        if source.len().max(target.len()).max(context.as_ref().map_or(0, String::len)) > MAX_LINE_BYTES {
            return Err(Error::new(format_args!("a side of this pair is over {} MiB; split it", MAX_LINE_BYTES >> 20)));
        }
        Ok(())
    }

    /// It is learned all the same, as a language may need no number in its singular.
    pub fn warning(&self) -> Option<String> {
        let directives = |text: &str| {
            let all = placeholders(text, Format::default())
                .into_iter()
                .filter(|one| matches!(one.kind, Kind::Text | Kind::Number));
            let mut all = Vec::from_iter(all.map(|one| unnumbered(&text[one.range]).into_owned()));
            all.sort();
            all
        };
        let remedy = "if that is a slip, forget the pair and learn it again";
        (directives(&self.source) != directives(&self.target))
            .then(|| format!("The translation of {:?} has other placeholders than its source; {remedy}", self.source))
    }

    fn entry(&self) -> Result<Entry> {
        self.check()?;
        let Self { source, target, context, plural_form, first_code } = self.clone();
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

impl Folder {
    /// It reads only the recent pairs, so its time does not grow with the engine.
    pub fn correct(&self, corrections: &[Correction]) -> Result<Learned> {
        let entries = corrections.iter().map(Correction::entry).collect::<Result<_>>()?;
        self.add(entries, None, |_| Ok(Vec::new()))
    }

    /// With no `rank`, the pairs of a PO or XLIFF file are corrections, and any others are imports.
    pub fn learn_memory(&self, path: &Path, rank: Option<Rank>) -> Result<Learned> {
        let (info, mut import) = (Snapshot::take(&self.path)?.manifest.info, Import::default());
        import.add_memory(path, &info.from, &info.to, self.console)?;
        for entry in &mut import.entries {
            entry.learned =
                rank.or(Some(if is_reviewable(entry.origin.as_ref()) { Rank::Correction } else { Rank::Import }));
        }
        self.add(import.entries, import.plural_forms, Snapshot::counted)
    }

    /// With no `rank`, they are imports.
    pub fn learn_parallel(&self, source: &Path, target: &Path, rank: Option<Rank>) -> Result<Learned> {
        let mut import = Import::default();
        import.add_parallel(source, target, self.console)?;
        import.entries.iter_mut().for_each(|entry| entry.learned = rank.or(Some(Rank::Import)));
        self.add(import.entries, None, Snapshot::counted)
    }

    /// Its terms outrank those that the engine has.
    pub fn learn_glossary(&self, path: &Path) -> Result<Learned> {
        let mut change = Change::begin(&self.path)?;
        let info = &change.before.manifest.info;
        let glossary =
            change.before.glossary()?.with_files(&[path.to_owned()], [&info.from, &info.to], self.console)?;
        change.set_model(&Part::of_glossary(&glossary))?;
        change.manifest.info.terms = glossary.len();
        change.commit().map(|()| Learned { terms: glossary.files().last().map_or(0, Vec::len), ..Learned::default() })
    }

    /// `older` gives any pairs besides the recent ones that are not to be learned twice.
    fn add(
        &self,
        offered: Vec<Entry>,
        plural_forms: Option<PluralForms>,
        older: impl Fn(&Snapshot) -> Result<Vec<Entry>>,
    ) -> Result<Learned> {
        let (mut change, count) = (Change::begin(&self.path)?, offered.len());
        let memory = Memory::new(older(&change.before)?).with_recent(change.before.recent()?);
        let new = news(&memory, offered);
        let learned = Learned { pairs: new.len(), terms: 0, unchanged: count - new.len() };
        if new.is_empty() {
            return Ok(learned);
        }
        match change.manifest.segments.len() {
            segments @ ..MOST_SEGMENTS => change.set_segment(segments, &new)?,
            _ => change.set_segment(1, &[memory.recent(), &new].concat())?,
        }
        let manifest = &mut change.manifest;
        (manifest.info.pairs, manifest.recent) = (manifest.info.pairs + new.len(), manifest.recent + new.len());
        manifest.plural_forms = plural_forms.map(|rule| rule.to_string()).or(manifest.plural_forms.take());
        change.commit().map(|()| learned)
    }
}

/// Leaves out what would change nothing, so that a file can be fed back again and again.
fn news(memory: &Memory, offered: Vec<Entry>) -> Vec<Entry> {
    let slot = |entry: &Entry| (key(&entry.source).into_owned(), entry.context.clone(), entry.plural_form);
    let lasts: FxHashMap<_, usize> = offered.iter().map(slot).zip(0..).collect();
    let mut changed = FxHashSet::default();
    let is_new = |(at, entry): &(usize, Entry)| {
        let (slot, ranked) = (slot(entry), memory.ranked(entry.request()));
        let mut rivals = ranked.into_iter().filter(|other| entry.is_correction() || !other.is_correction());
        // Of several translations of one text, the last is to come first afterwards.
        let is_known = match lasts[&slot] == *at {
            true => !changed.contains(&slot) && rivals.next().is_some_and(|best| best.target == entry.target),
            false => rivals.any(|other| other.target == entry.target),
        };
        changed.extend((!is_known).then_some(slot));
        !is_known
    };
    offered.into_iter().enumerate().filter(is_new).map(|one| one.1).collect()
}

impl fmt::Display for Learned {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = if self.terms > 0 { counted(self.terms, "term") } else { counted(self.pairs, "pair") };
        let rest = if self.unchanged > 0 { format!("; it already had {}", self.unchanged) } else { String::new() };
        write!(formatter, "Learned {what}{rest}")
    }
}
