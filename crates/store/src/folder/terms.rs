//! An engine's glossaries, split into those that it was built with and those that it has learned.

use lichen_core::Result;
use lichen_memory::{Glossary, GlossaryEntry};
use rustc_hash::FxHashSet;

use crate::change::Change;
use crate::files::ModelPart;
use crate::snapshot::Snapshot;

type Terms = Vec<GlossaryEntry>;

/// An engine's glossaries. Each list is oldest first, and the learned glossaries outrank the others.
#[derive(Default)]
pub(super) struct Glossaries {
    built: Vec<Terms>,
    learned: Vec<LearnedGlossary>,
}

struct LearnedGlossary {
    /// The name of the glossary's file. It is empty if the engine did not record whether the glossary was learned or
    /// built in.
    name: String,
    terms: Terms,
}

impl Glossaries {
    pub fn of(snapshot: &Snapshot) -> Result<Self> {
        let mut built = snapshot.glossary()?.files().to_vec();
        let names = match &snapshot.manifest.learned_glossaries {
            Some(names) => names.clone(),
            None if snapshot.has_glossary_of_build() => Vec::new(),
            None => vec![String::new(); built.len()],
        };
        let learned = built.split_off(built.len().saturating_sub(names.len()));
        let learned = names.into_iter().zip(learned).map(|(name, terms)| LearnedGlossary { name, terms }).collect();
        Ok(Self { built, learned })
    }

    pub fn learned_terms(&self) -> usize {
        self.learned.iter().map(|file| file.terms.len()).sum()
    }

    /// Gives a file's terms the highest rank, unless the file is unchanged: it must not undo what was learned after it.
    pub fn learn(&mut self, name: &str, terms: Terms) {
        let was_edited = self.learned.iter().rfind(|file| file.name == name).is_some_and(|last| last.terms != terms);
        let place = self.learned.iter().position(|file| file.terms == terms);
        let built_place = self.built.iter().position(|file| *file == terms);
        self.learned.retain(|file| file.terms != terms);
        self.built.retain(|file| *file != terms);
        // A file of the build was given after any whose origin is not recorded, and before all the others.
        let unrecorded = self.learned.iter().take_while(|file| file.name.is_empty()).count();
        let rank = place.or(built_place.map(|_| unrecorded)).filter(|_| !was_edited).unwrap_or(self.learned.len());
        self.learned.insert(rank, LearnedGlossary { name: name.to_owned(), terms });
    }

    /// Drops the learned glossary that has just these terms.
    pub fn unlearn(&mut self, terms: &[GlossaryEntry]) {
        self.learned.retain(|file| file.terms != terms);
    }

    /// Takes over the learned glossaries of the engine that this one replaces.
    pub fn inherit(&mut self, mut old: Self) {
        // Where the old engine did not record which were learned, its first may be older versions of those given now.
        let given: FxHashSet<&String> = self.built.iter().flatten().flat_map(|entry| &entry.sources).collect();
        let is_given = |entry: &GlossaryEntry| entry.sources.iter().all(|source| given.contains(source));
        let unrecorded = old.learned.iter().take_while(|file| file.name.is_empty()).count();
        for file in &mut old.learned[..self.built.len().min(unrecorded.saturating_sub(1))] {
            if 2 * file.terms.iter().filter(|entry| is_given(entry)).count() >= file.terms.len() {
                file.terms.retain(|entry| !is_given(entry));
            }
        }
        old.learned.retain(|file| !file.terms.is_empty());
        self.built.retain(|terms| old.learned.iter().all(|file| file.terms != *terms));
        self.learned = old.learned;
    }

    pub fn store(self, change: &mut Change) -> Result<()> {
        let (names, learned): (Vec<String>, Vec<Terms>) =
            self.learned.into_iter().map(|file| (file.name, file.terms)).unzip();
        let info = &change.manifest.info;
        let glossary = Glossary::new(self.built.into_iter().chain(learned).collect(), &info.languages());
        change.manifest.info.terms = glossary.len();
        change.manifest.learned_glossaries = Some(names);
        change.set_model(&ModelPart::of_glossary(&glossary))
    }
}
