//! Carries what an engine has learned over to the engine that replaces it.
//!
//! The learned pairs join the build, so its models are trained on them too. The old engine goes on learning and forgetting
//! meanwhile, so the new one catches up with it just before it takes its place.

use std::borrow::Cow;
use std::collections::VecDeque;

use lichen_core::{Error, Result, catch_abort, counted};
use lichen_memory::{Entry, key};
use rustc_hash::{FxHashMap, FxHashSet};

use super::EngineFolder;
use super::refeed::{Message, target_checksum};
use super::terms::Glossaries;
use crate::change::Change;
use crate::snapshot::Snapshot;

/// What an engine has that its build's files did not give it.
#[derive(Default)]
pub struct Inheritance {
    /// The learned pairs, oldest first.
    pairs: Vec<Entry>,
    glossaries: Glossaries,
    plural_forms: Option<String>,
}

impl Inheritance {
    pub fn of(old: &Snapshot) -> Result<Self> {
        let recent = old.recent()?;
        let all = || Ok::<_, Error>(old.stream_counted()?.chain(recent.iter().cloned()));
        let source = |entry: Entry| key(&entry.source).into_owned();
        // Of the build's pairs, only those that something learned has replaced are needed.
        let mut entries = catch_abort(|| {
            let sources = FxHashSet::from_iter(all()?.filter(|entry| entry.learned.is_some()).map(source));
            Ok(Vec::from_iter(all()?.filter(|entry| sources.contains(&*key(&entry.source)))))
        })?;
        record_superseded(&mut entries);
        entries.retain(|entry| entry.learned.is_some());
        let plural_forms = old.manifest.plural_forms.clone().filter(|_| !entries.is_empty());
        Ok(Self { pairs: entries, glossaries: Glossaries::of(old)?, plural_forms })
    }

    /// Joins the learned pairs to those of the new build's files, so that the newest translation of each text comes last.
    pub fn joined_to(&self, mut from_files: impl Iterator<Item = Entry>) -> impl Iterator<Item = Entry> {
        let learned: FxHashSet<_> = self.pairs.iter().map(|entry| (Message::of(entry), &entry.target)).collect();
        let mut known: FxHashMap<Cow<str>, FxHashSet<u32>> = FxHashMap::default();
        for entry in &self.pairs {
            let checksums = known.entry(key(&entry.source)).or_default();
            checksums.insert(target_checksum(entry));
            checksums.extend(&entry.superseded);
        }
        let mut newest = VecDeque::from_iter(self.pairs.iter().cloned());
        std::iter::from_fn(move || {
            for entry in from_files.by_ref().filter(|entry| !learned.contains(&(Message::of(entry), &entry.target))) {
                let is_edited =
                    known.get(&*key(&entry.source)).is_some_and(|old| !old.contains(&target_checksum(&entry)));
                if !is_edited {
                    return Some(entry);
                }
                newest.push_back(entry);
            }
            newest.pop_front()
        })
    }

    /// Brings a new engine up to date with this inheritance, given the one that it was built with.
    pub fn pass_to(self, new: &EngineFolder, built_with: &Self) -> Result<()> {
        let summary = self.summary();
        // Learning only appends and forgetting only removes, so one pass finds both.
        let mut pairs = self.pairs.into_iter().peekable();
        let forgotten: FxHashSet<_> = (built_with.pairs.iter().map(identity))
            .filter(|earlier| pairs.next_if(|entry| identity(entry) == *earlier).is_none())
            .collect();
        let learned_since: Vec<Entry> = pairs.collect();
        if !forgotten.is_empty() {
            let gone = new.forget(|entry| entry.learned.is_some() && forgotten.contains(&identity(entry)))?;
            gone.warning().into_iter().for_each(|warning| new.reporter.notice(warning));
        }
        let Some(summary) = summary else { return Ok(()) };
        let mut change = Change::begin(&new.path)?;
        change.append(&learned_since)?;
        change.manifest.plural_forms = change.manifest.plural_forms.take().or(self.plural_forms);
        if self.glossaries.learned_terms() > 0 {
            let mut glossaries = Glossaries::of(&change.before)?;
            glossaries.inherit(self.glossaries);
            glossaries.store(&mut change)?;
        }
        change.commit()?;
        new.reporter.notice(format_args!("Kept what the old engine had learned: {summary}"));
        Ok(())
    }

    /// A description such as "2 corrections, 1 term", or `None` if nothing was learned.
    fn summary(&self) -> Option<String> {
        let corrections = self.pairs.iter().filter(|entry| entry.is_correction()).count();
        let counts = [
            (corrections, "correction"),
            (self.pairs.len() - corrections, "imported pair"),
            (self.glossaries.learned_terms(), "term"),
        ];
        let parts: Vec<_> =
            counts.iter().filter(|(count, _)| *count > 0).map(|&(count, noun)| counted(count, noun)).collect();
        (!parts.is_empty()).then(|| parts.join(", "))
    }
}

fn identity(entry: &Entry) -> (Message<'_>, &str, &str, u64) {
    (Message::of(entry), &entry.target, &entry.origin, entry.time)
}

/// Has learned entries remember the built translations before them, which the new build's files may lack.
///
/// A file that still has one of those can then be told from a file with a real edit.
fn record_superseded(entries: &mut [Entry]) {
    let mut built: FxHashMap<Cow<str>, Vec<u32>> = FxHashMap::default();
    let mut records = Vec::new();
    for (at, entry) in entries.iter().enumerate() {
        let source = key(&entry.source);
        if entry.learned.is_some() {
            records.extend(built.remove(&source).map(|checksums| (at, checksums)));
        } else {
            built.entry(source).or_default().push(target_checksum(entry));
        }
    }
    for (at, mut checksums) in records {
        checksums.extend(&entries[at].superseded);
        checksums.sort_unstable();
        checksums.dedup();
        entries[at].superseded = checksums.into();
    }
}
