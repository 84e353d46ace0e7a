//! The user's terms, and what their files together say of each.

mod finding;

#[cfg(test)]
mod tests;

use std::path::PathBuf;

use lichen_core::{LanguagePair, Reporter, Result, counted};
use lichen_decoding::morphology::{folded, is_in_capitals, stem, term_words};
use lichen_formats::{Concept, Status, read_glossary};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::pairs::SentencePair;

/// One row of a glossary table or one concept of a term base, as an engine stores it.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct GlossaryEntry {
    /// The source term and its synonyms.
    pub sources: Vec<String>,
    preferred: Vec<String>,
    admitted: Vec<String>,
    /// The translations that must not be used.
    pub forbidden: Vec<String>,
}

/// The terms of an engine, from all of its glossary files.
#[derive(Clone)]
pub struct Glossary {
    languages: LanguagePair,
    /// The entries of each file, oldest file first.
    files: Vec<Vec<GlossaryEntry>>,

    /// The rules by the stems of their words. Each beginning of a term is a key too, if only with no rule.
    rules: FxHashMap<Vec<String>, Vec<Rule>>,
}

/// All that the glossary's files together say of one source term.
#[derive(Clone)]
struct Rule {
    source: String,
    /// Whether the term is found only with its capitals.
    is_name: bool,
    targets: Vec<String>,
    forbidden: Vec<String>,
}

impl Glossary {
    /// A copy of the glossary with the terms of more files, which outrank those that it has.
    pub fn with_files(&self, paths: &[PathBuf], reporter: &Reporter) -> Result<Self> {
        let from = &self.languages.from;
        let mut files = self.files.clone();
        for path in paths {
            let file = read_glossary(path, &self.languages)?;
            let name = path.display();
            if file.lacks_header {
                reporter.notice(format_args!("{name} has no header, so its first column is taken for {from}"));
            }
            let count = counted(file.concepts.len(), "term");
            let skipped = file.skipped.clause("skipped");
            reporter.notice(format_args!("Read {count} from {name}{skipped}"));
            let entries: Vec<_> = file.concepts.into_iter().map(GlossaryEntry::of).collect();
            let is_capital = |source: &&String| source.starts_with(char::is_uppercase);
            let capital = entries.iter().flat_map(|entry| &entry.sources).find(is_capital);
            if let Some(term) = capital.filter(|&term| capitals_count(&entries) || is_in_capitals(term)) {
                reporter.notice(format_args!("Terms such as \"{term}\" are found only with their capitals"));
            }
            files.retain(|older| *older != entries);
            files.push(entries);
        }
        Ok(Self::new(files, &self.languages))
    }

    /// A copy of the glossary with more terms, each a source and its target, which outrank those that it has.
    pub fn with_terms(&self, terms: &[(String, String)]) -> Self {
        let entry = |(source, target): &(String, String)| GlossaryEntry::new(source, target);
        let given = terms.iter().filter(|(source, target)| !source.trim().is_empty() && !target.trim().is_empty());
        Self::new(self.files.iter().cloned().chain([given.map(entry).collect()]).collect(), &self.languages)
    }

    /// The glossary without a source term in any letter case, and the number of entries that had the term.
    pub fn without(mut self, source: &str) -> (Self, usize) {
        let source = folded(source);
        let mut count = 0;
        for file in &mut self.files {
            count += file
                .iter_mut()
                .map(|entry| entry.sources.extract_if(.., |one| folded(one) == source).count().min(1))
                .sum::<usize>();
            file.retain(|entry| !entry.sources.is_empty());
        }
        (Self::new(self.files, &self.languages), count)
    }

    /// Merges the entries of some `files`, which are oldest first. A later file's targets replace an earlier one's.
    pub fn new(files: Vec<Vec<GlossaryEntry>>, languages: &LanguagePair) -> Self {
        let profile = languages.from.profile();
        let mut rules: FxHashMap<_, Vec<Rule>> = FxHashMap::default();
        for file in &files {
            let capitals_count = capitals_count(file);
            for (source, merged) in by_source(file) {
                let keys: Vec<_> =
                    term_words(source, &[]).into_iter().map(|at| stem(profile, &folded(&source[at]))).collect();
                (1..keys.len()).for_each(|len| _ = rules.entry(keys[..len].to_vec()).or_default());
                let GlossaryEntry { preferred, admitted, mut forbidden, .. } = merged;
                let alike = rules.entry(keys).or_default();
                let mut targets = if preferred.is_empty() { admitted } else { preferred };
                let is_name = capitals_count || is_in_capitals(source) || targets.iter().any(|one| one == source);
                let is_same = |rule: &Rule| {
                    rule.source == source || !(is_name && rule.is_name) && folded(&rule.source) == folded(source)
                };
                if let Some(older) = alike.iter().position(is_same).map(|at| alike.remove(at)) {
                    forbidden.extend(older.forbidden.into_iter().filter(|one| !targets.contains(one)));
                    targets = if targets.is_empty() { older.targets } else { targets };
                }
                targets.retain(|one| !forbidden.contains(one));
                alike.push(Rule { source: source.to_owned(), is_name, targets, forbidden });
            }
        }
        Self { languages: languages.clone(), files, rules }
    }

    /// The entries of each file, oldest file first, as [`Glossary::new`] takes them.
    pub fn files(&self) -> &[Vec<GlossaryEntry>] {
        &self.files
    }

    /// The number of entries in all the files. A term that two files have counts twice.
    pub fn len(&self) -> usize {
        self.files.iter().map(Vec::len).sum()
    }

    /// Whether the glossary has no term to find.
    pub fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    /// Training pairs for an engine that has no memory to count phrases in.
    ///
    /// Each text is paired with itself, since a part of a term says little of a word by itself. The pairs show how the
    /// languages are written, and the terms are then enforced as usual.
    pub fn pairs(&self) -> Vec<SentencePair<'static>> {
        let texts = self.rules.values().flatten().flat_map(|rule| rule.targets.iter().chain([&rule.source]));
        let mut pairs: Vec<_> = texts.map(|text| SentencePair::new(text.clone(), text.clone())).collect();
        pairs.sort();
        pairs
    }
}

impl GlossaryEntry {
    /// The translations that may be used.
    pub fn allowed(&self) -> &[String] {
        if self.preferred.is_empty() { &self.admitted } else { &self.preferred }
    }

    /// A term with one translation.
    pub fn new(source: &str, target: &str) -> Self {
        Self { sources: vec![source.trim().to_owned()], preferred: vec![target.trim().to_owned()], ..Self::default() }
    }
    fn of(Concept { sources, targets }: Concept) -> Self {
        let with = |status| targets.iter().filter(|one| one.1 == status).map(|one| one.0.clone()).collect();
        Self {
            sources,
            preferred: with(Status::Preferred),
            admitted: with(Status::Admitted),
            forbidden: with(Status::Forbidden),
        }
    }
}

/// Whether a capital in a file's term is meant. It is not if no term begins in lower case, since some people begin
/// every line of a list with one.
fn capitals_count(file: &[GlossaryEntry]) -> bool {
    file.iter().flat_map(|entry| &entry.sources).any(|source| source.starts_with(char::is_lowercase))
}

/// What a file says of each source term, in the order that they first come.
fn by_source(file: &[GlossaryEntry]) -> Vec<(&str, GlossaryEntry)> {
    let mut all = Vec::<(&str, GlossaryEntry)>::new();
    let mut places = FxHashMap::default();
    for (entry, source) in file.iter().flat_map(|entry| entry.sources.iter().map(move |source| (entry, source))) {
        let at = *places.entry(source).or_insert(all.len());
        all.extend((at == all.len()).then(|| (&source[..], GlossaryEntry::default())));
        let merged = &mut all[at].1;
        // A synonym that both languages have, such as an acronym, is its own translation.
        let is_shared =
            entry.preferred.contains(source) || entry.preferred.is_empty() && entry.admitted.contains(source);
        let others = |all: &[String]| Vec::from_iter(all.iter().filter(|one| !is_shared || *one == source).cloned());
        merged.preferred.extend(others(&entry.preferred));
        merged.admitted.extend(others(&entry.admitted));
        merged.forbidden.extend_from_slice(&entry.forbidden);
    }
    all
}
