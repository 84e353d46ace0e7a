//! The user's terms: where a text has them, and whether a translation uses them.

mod forms;
mod insisting;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::path::PathBuf;

use lichen_core::text::{Format, Kind, placeholders};
use lichen_core::{Language, Result};
use lichen_formats::{Concept, Status, read_glossary};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use self::forms::{Forms, folded, is_in_capitals, words};
pub use self::insisting::Force;
use crate::console::{Console, counted};
use crate::pairs::Texts;
use crate::slots;

/// A row or an entry, as an engine stores it.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    sources: Vec<String>,
    preferred: Vec<String>,
    admitted: Vec<String>,
    forbidden: Vec<String>,
}

/// All that is said of one source term.
#[derive(Default)]
struct Rule {
    source: String,
    /// Whether it is found only with its capitals.
    is_name: bool,
    targets: Vec<String>,
    forbidden: Vec<String>,
}

#[derive(Default)]
pub struct Glossary {
    /// Oldest first.
    files: Vec<Vec<Entry>>,
    forms: [Forms; 2],
    /// By the keys of their words. Each beginning of a term is here too, if only with no rule.
    rules: FxHashMap<Vec<String>, Vec<Rule>>,
}

/// A term in a text.
#[derive(Clone)]
pub struct Term {
    pub range: Range<usize>,
    /// Any of them will do, and the first is the one to insist on. There are none if the glossary only forbids.
    pub targets: Vec<String>,
    pub forbidden: Vec<String>,
    /// Whether it is not to be translated. Its one target is then just as the text has it.
    pub is_kept: bool,
    pub is_inflected: bool,
    pub force: Force,
    forms: Forms,
}

impl Glossary {
    /// With the files' terms too, which outrank its own.
    pub fn with_files(&self, paths: &[PathBuf], [from, to]: [&Language; 2], console: Console) -> Result<Self> {
        let mut files = self.files.clone();
        for path in paths {
            let (file, name) = (read_glossary(path, from, to)?, path.display());
            if file.lacks_header {
                console.notice(format_args!("{name} has no header, so its first column is taken for {from}"));
            }
            let (count, skipped) = (counted(file.concepts.len(), "term"), file.skipped.clause("skipped"));
            console.notice(format_args!("Read {count} from {name}{skipped}"));
            files.push(file.concepts.into_iter().map(Entry::of).collect());
        }
        Ok(Self::new(files, [from, to]))
    }

    pub fn new(files: Vec<Vec<Entry>>, languages: [&Language; 2]) -> Self {
        let forms = languages.map(Forms::of);
        let mut rules: FxHashMap<_, Vec<Rule>> = FxHashMap::default();
        for file in &files {
            // Some people begin every line of a list with a capital.
            let capitals_count =
                file.iter().flat_map(|entry| &entry.sources).any(|one| one.starts_with(char::is_lowercase));
            for (source, said) in by_source(file) {
                let keys: Vec<_> =
                    words(source, &[]).into_iter().map(|at| forms[0].key(&folded(&source[at]))).collect();
                (1..keys.len()).for_each(|len| _ = rules.entry(keys[..len].to_vec()).or_default());
                let Entry { preferred, admitted, mut forbidden, .. } = said;
                let (alike, mut targets) =
                    (rules.entry(keys).or_default(), if preferred.is_empty() { admitted } else { preferred });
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
        Self { files, forms, rules }
    }

    pub fn files(&self) -> &[Vec<Entry>] {
        &self.files
    }

    pub fn len(&self) -> usize {
        self.files.iter().map(Vec::len).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    /// For an engine with no memory to count phrases in.
    pub fn pairs(&self) -> Vec<Texts<'static>> {
        let pair = |rule: &Rule| Some([&rule.source, rule.targets.first()?].map(|text| text.clone().into()));
        let mut pairs: Vec<_> = self.rules.values().flatten().filter_map(pair).collect();
        pairs.sort();
        pairs
    }

    /// In order and without overlap. Of two that overlap, the one with more words wins.
    pub fn find(&self, text: &str, format: Format) -> Vec<Term> {
        if self.is_empty() {
            return Vec::new();
        }
        let kept: Vec<_> = placeholders(text, format).into_iter().map(|found| found.range).collect();
        let (all, banned) = (words(text, &kept), slots::banned(format, kept.iter().map(|at| &text[at.clone()])));
        let keys: Vec<_> = all.iter().map(|at| self.forms[0].key(&folded(&text[at.clone()]))).collect();
        let mut found = Vec::new();
        for first in 0..all.len() {
            let next = kept.get(kept.partition_point(|span| span.start < all[first].start));
            for last in (first..all.len()).take_while(|&last| next.is_none_or(|span| all[last].end <= span.start)) {
                let Some(rules) = self.rules.get(&keys[first..=last]) else { break };
                let fits = rules.iter().filter_map(|rule| Some((self.fit(rule, text, &all[first..=last])?, rule)));
                found.extend(fits.max_by_key(|fit| fit.0).map(|(fit, rule)| (first..last + 1, !fit[0], rule)));
            }
        }
        found.sort_by_key(|found| usize::MAX - found.0.len());
        let mut is_taken = vec![false; all.len()];
        found.retain(|(span, ..)| {
            !is_taken[span.clone()].contains(&true) && {
                is_taken[span.clone()].fill(true);
                true
            }
        });
        found.sort_by_key(|found| found.0.start);
        // A term must not bring a directive or a tag into the translation.
        let is_safe = |target: &&String| {
            !target.contains(&banned[..]) && placeholders(target, format).iter().all(|one| one.kind == Kind::Name)
        };
        let term = |(span, is_inflected, rule): (Range<usize>, bool, &Rule)| {
            let range = all[span.start].start..all[span.end - 1].end;
            let (written, is_kept) =
                (&text[range.clone()], !rule.targets.is_empty() && rule.targets.iter().all(|one| *one == rule.source));
            let shouts = is_in_capitals(written) && !is_in_capitals(&rule.source);
            let cased = |target: &String| if shouts { target.to_uppercase() } else { target.clone() };
            let targets = if is_kept {
                vec![written.to_owned()]
            } else {
                rule.targets.iter().filter(is_safe).map(cased).collect()
            };
            Term {
                range,
                targets,
                forbidden: rule.forbidden.clone(),
                is_kept,
                is_inflected,
                force: Force::None,
                forms: self.forms[1],
            }
        };
        found.into_iter().map(term).collect()
    }

    /// If the words are a form of its term: whether they have no ending, and whether they have the same capitals.
    fn fit(&self, rule: &Rule, text: &str, found: &[Range<usize>]) -> Option<[bool; 2]> {
        let mut fit = [true; 2];
        for (own, found) in words(&rule.source, &[]).into_iter().zip(found) {
            let (own, word) = (&rule.source[own], &text[found.clone()]);
            let has_capitals =
                own.chars().zip(word.chars()).all(|(own, found)| !own.is_uppercase() || found.is_uppercase());
            if rule.is_name && !has_capitals || !self.forms[0].inflects(&folded(word), &folded(own)) {
                return None;
            }
            fit = [fit[0] && folded(word) == folded(own), fit[1] && word.chars().next() == own.chars().next()];
        }
        Some(fit)
    }

    /// How a translation goes against it.
    pub fn notes(&self, source: &str, format: Format, translation: &str) -> Vec<String> {
        let terms = self.find(source, format);
        let note = |at: usize| {
            let (Term { targets, forbidden, is_kept, .. }, written) = (&terms[at], &source[terms[at].range.clone()]);
            match targets.first() {
                _ if *is_kept => format!("the glossary leaves \"{written}\" untranslated"),
                Some(target) => format!("the glossary has \"{target}\" for \"{written}\""),
                None => format!("the glossary forbids \"{}\" for \"{written}\"", forbidden.join("\" and \"")),
            }
        };
        let mut notes: Vec<_> = unmet(&terms, (source, format), translation).into_iter().map(note).collect();
        notes.sort();
        notes.dedup();
        notes
    }
}

/// The places among `terms` of those that a translation goes against. One that comes twice must be used twice.
fn unmet(terms: &[Term], (source, format): (&str, Format), translation: &str) -> Vec<usize> {
    if terms.is_empty() {
        return Vec::new();
    }
    let blank = |text: String, slot: lichen_core::text::Placeholder| text.replacen(&source[slot.range], " ", 1);
    let (text, mut alike) =
        (placeholders(source, format).into_iter().fold(translation.to_owned(), blank), FxHashMap::default());
    let text = if format.doubles_apostrophes() { text.replace("''", "'") } else { text };
    for (at, term) in terms.iter().enumerate() {
        alike.entry((&term.targets, &term.forbidden)).or_insert_with(Vec::new).push(at);
    }
    let is_unmet = |places: &Vec<usize>| {
        let inflected = places.iter().map(|&at| &terms[at]).max_by_key(|term| term.is_inflected);
        inflected.is_some_and(|term| !term.is_met(&text, places.len()))
    };
    alike.into_values().filter(is_unmet).flatten().collect()
}

impl Term {
    /// Whether some text uses it so many times or, if it has no target, avoids what it forbids.
    pub fn is_met(&self, text: &str, times: usize) -> bool {
        let found: Vec<&str> = words(text, &[]).into_iter().map(|at| &text[at]).collect();
        let is_at = |at: usize, term: &[&str]| {
            found.len() >= at + term.len() && found[at..].iter().zip(term).all(|(word, own)| self.is_form(word, own))
        };
        let [targets, forbidden] = [&self.targets, &self.forbidden].map(|all| {
            Vec::from_iter(all.iter().map(|one| Vec::from_iter(words(one, &[]).into_iter().map(|at| &one[at]))))
        });
        // A forbidden word may hold a target, as "Datentresor" holds "Tresor".
        let length =
            |all: &[Vec<&str>], at| all.iter().filter(|one| is_at(at, one)).map(|one| one.concat().len()).max();
        match targets.is_empty() {
            true => (0..found.len()).all(|at| length(&forbidden, at).is_none()),
            false => (0..found.len()).filter(|&at| length(&targets, at) > length(&forbidden, at)).count() >= times,
        }
    }

    fn is_form(&self, word: &str, own: &str) -> bool {
        if self.is_kept {
            return word == own;
        }
        // A noun that has a capital loses its own ending only as its source does.
        let ending = self.is_inflected || own.starts_with(char::is_lowercase);
        let has_capitals = !is_in_capitals(own) || word.starts_with(own) || is_in_capitals(word);
        has_capitals && self.forms.uses(&folded(word), &folded(own), [ending, self.is_inflected])
    }
}

impl Entry {
    fn of(Concept { sources, targets }: Concept) -> Self {
        let with = |status| targets.iter().filter(|one| one.1 == status).map(|one| one.0.clone()).collect();
        let [preferred, admitted, forbidden] = [Status::Preferred, Status::Admitted, Status::Forbidden].map(with);
        Self { sources, preferred, admitted, forbidden }
    }
}

/// What a file says of each source term, in the order that they first come.
fn by_source(file: &[Entry]) -> Vec<(&str, Entry)> {
    let (mut all, mut places) = (Vec::<(&str, Entry)>::new(), FxHashMap::default());
    for (entry, source) in file.iter().flat_map(|entry| entry.sources.iter().map(move |source| (entry, source))) {
        let at = *places.entry(source).or_insert(all.len());
        all.extend((at == all.len()).then(|| (&source[..], Entry::default())));
        let said = &mut all[at].1;
        // A synonym that both languages have, such as an acronym, is its own translation.
        let is_shared =
            entry.preferred.contains(source) || entry.preferred.is_empty() && entry.admitted.contains(source);
        let others = |all: &[String]| Vec::from_iter(all.iter().filter(|one| !is_shared || *one == source).cloned());
        said.preferred.extend(others(&entry.preferred));
        said.admitted.extend(others(&entry.admitted));
        said.forbidden.extend_from_slice(&entry.forbidden);
    }
    all
}
