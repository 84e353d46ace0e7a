//! Removes pairs and terms, with all that was counted from them.

use std::fmt;
use std::ops::RangeInclusive;
use std::path::Path;

use lichen_core::{Result, counted};
use lichen_formats::{MemoryFile, Pair, read_memory};
use lichen_memory::{Entry, key};
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::learn::TYPED;
use super::{Correction, EngineFolder};
use crate::change::Change;
use crate::files::ModelPart;
use crate::recount::Recount;
use crate::snapshot::Snapshot;

/// What an engine has been made to forget.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Forgotten {
    /// The number of pairs that were removed.
    pub pairs: usize,
    /// The number of glossary entries that were removed.
    pub terms: usize,
    /// How many of the removed pairs the engine had when its weights were trained.
    pub trained_on: usize,
}

impl EngineFolder {
    /// Forgets every translation of a source text, in any context.
    pub fn forget_source(&self, source: &str) -> Result<Forgotten> {
        let wanted = key(source);
        self.forget(|entry| key(&entry.source) == wanted)
    }

    /// Forgets one translation of a source text, so that an earlier one counts again.
    pub fn forget_pair(&self, source: &str, target: &str) -> Result<Forgotten> {
        let wanted = [key(source), key(target)];
        self.forget(|entry| [key(&entry.source), key(&entry.target)] == wanted)
    }

    /// Undoes a call of [`Self::correct`] that was made in the seconds `during`. Equal pairs from files stay.
    pub fn take_back(&self, corrections: &[Correction], during: RangeInclusive<u64>) -> Result<Forgotten> {
        let wanted: FxHashSet<_> =
            corrections.iter().map(|one| (&one.source, &one.target, &one.context, one.plural_form)).collect();
        self.forget(|Entry { source, target, context, plural_form, origin, time, .. }| {
            origin == TYPED && during.contains(time) && wanted.contains(&(source, target, context, *plural_form))
        })
    }

    /// Deletes the engine. Any file that somebody else has put in its folder stays, and so the folder does too.
    pub fn delete(&self) -> Result<()> {
        Change::begin(&self.path)?.delete()
    }

    /// Forgets each pair whose source and translation are both in a file, even one that `learn` would skip or refuse
    /// today.
    pub fn forget_memory(&self, path: &Path) -> Result<Forgotten> {
        let info = Snapshot::take(&self.path)?.manifest.info;
        let (files, _) = read_memory(path, &info.languages())?;
        let pairs: Vec<Pair> = files.into_iter().flat_map(MemoryFile::into_pairs).collect();
        let wanted: FxHashSet<_> = pairs.iter().map(|pair| [key(&pair.source), key(&pair.target)]).collect();
        self.forget(|entry| wanted.contains(&[key(&entry.source), key(&entry.target)]))
    }

    /// Forgets all that the glossaries say of a source term.
    pub fn forget_term(&self, source: &str) -> Result<Forgotten> {
        let mut change = Change::begin(&self.path)?;
        let (glossary, terms) = change.before.glossary()?.without(source.trim());
        if terms > 0 {
            change.set_model(&ModelPart::of_glossary(&glossary))?;
            change.manifest.info.terms = glossary.len();
            change.commit()?;
        }
        Ok(Forgotten { terms, ..Forgotten::default() })
    }

    pub(super) fn forget(&self, is_meant: impl Fn(&Entry) -> bool) -> Result<Forgotten> {
        let mut change = Change::begin(&self.path)?;
        let mut recent = change.before.recent()?;
        let (mut counted, mut not_learned, mut gone) = (0, 0, Vec::new());
        for entry in change.before.stream_counted()? {
            gone.extend(is_meant(&entry).then_some(counted));
            counted += 1;
            not_learned += usize::from(entry.learned.is_none());
        }
        let built = change.manifest.built_pairs.unwrap_or(not_learned);
        let (gone_from_build, gone_from_counted) = (gone.partition_point(|&number| number < built), gone.len());
        change.manifest.built_pairs = Some(built - gone_from_build);
        let gone_from_recent = recent.extract_if(.., |entry| is_meant(entry)).count();
        let has_weights = self.models.are_trained(&change.before);
        let trained_on = if has_weights { gone_from_build } else { 0 };
        let forgotten = Forgotten { pairs: gone_from_counted + gone_from_recent, terms: 0, trained_on };
        if gone_from_counted > 0 {
            let kept = change.before.stream_counted()?.filter(|entry| !is_meant(entry)).chain(recent);
            Recount::of(&change.before, kept, None, self.models, &self.reporter)?.commit(change, &[])?;
        } else if gone_from_recent > 0 {
            change.set_recent(1, &recent)?;
            change.manifest.info.pairs = counted + recent.len();
            change.manifest.recent = recent.len();
            change.commit()?;
        } else {
            // An earlier try may have been killed before it removed the old files.
            change.sweep()?;
        }
        Ok(forgotten)
    }
}

impl Forgotten {
    /// A warning that nothing was forgotten, or that trained weights may still show what was.
    pub fn warning(&self) -> Option<String> {
        let remedy = "build the engine again to be rid of that";
        let seen = || {
            format!("Trained weights saw {}, and may still show it; {remedy}", counted(self.trained_on, "such pair"))
        };
        let nothing =
            || "Nothing was forgotten, as the engine has no such text; give it whole, just as it is stored".to_owned();
        (self.trained_on > 0).then(seen).or((self.pairs + self.terms == 0).then(nothing))
    }
}

impl fmt::Display for Forgotten {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = if self.terms > 0 { counted(self.terms, "term") } else { counted(self.pairs, "pair") };
        write!(formatter, "Forgot {what}")
    }
}
