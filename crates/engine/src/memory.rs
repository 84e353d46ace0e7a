//! The user's translations as they were given, and the exact matches among them.

use std::borrow::Cow;
use std::path::Path;
use std::time::SystemTime;

use lichen_core::text::{Format, composed, same_directives};
use lichen_core::{Error, Language, Result};
use lichen_formats::{Catalogue, PluralForms, is_po, read_parallel};
use serde::{Deserialize, Serialize};

use crate::console::{Console, counted};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub source: String,
    pub target: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub context: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plural_form: Option<usize>,
    /// The name of the file that it came from.
    pub origin: String,
    /// When it was added, in seconds since 1970.
    pub time: u64,
}

/// Pairs as they are read, oldest first.
#[derive(Default)]
pub struct Import {
    pub entries: Vec<Entry>,
    pub plural_forms: Option<PluralForms>,
}

impl Import {
    pub fn add_catalogue(&mut self, path: &Path, to: &Language, console: Console) -> Result<()> {
        let catalogue = read_catalogue(path)?;
        check_language(&catalogue, to)?;
        let (pairs, skipped, stamp) = (catalogue.pairs(), catalogue.skipped(), stamp(path));
        report(
            console,
            path,
            pairs.len(),
            &[(skipped.fuzzy, "fuzzy"), (skipped.obsolete, "obsolete"), (skipped.empty, "untranslated")],
        );
        self.entries.extend(pairs.into_iter().map(|pair| Entry {
            source: pair.source,
            target: pair.target,
            context: pair.context,
            plural_form: pair.plural_form,
            ..stamp.clone()
        }));
        self.plural_forms = catalogue.plural_forms().or(self.plural_forms.take());
        Ok(())
    }

    pub fn add_parallel(&mut self, source: &Path, target: &Path, console: Console) -> Result<()> {
        let (mut pairs, stamp) = (read_parallel(source, target)?, stamp(target));
        let lines = pairs.len();
        pairs.retain(|(source, target)| !source.trim().is_empty() && !target.trim().is_empty());
        report(console, target, pairs.len(), &[(lines - pairs.len(), "with a blank side")]);
        self.entries.extend(pairs.into_iter().map(|(source, target)| Entry { source, target, ..stamp.clone() }));
        Ok(())
    }
}

pub fn read_catalogue(path: &Path) -> Result<Catalogue> {
    if !is_po(path) && path.is_file() {
        let problem =
            "a memory must be a gettext catalogue named .po or .po.gz; give plain text with --parallel SRC TGT";
        return Err(Error::in_file(path, problem));
    }
    Catalogue::read(path)
}

pub fn check_language(catalogue: &Catalogue, to: &Language) -> Result<()> {
    let norwegian = |language: &Language| ["no", "nb", "nn"].contains(&language.code());
    match catalogue.language() {
        Some(found) if found.code() != to.code() && !(norwegian(&found) && norwegian(to)) => Err(Error::in_file(
            catalogue.path(),
            format_args!("its header says \"Language: {found}\", but the target is {to}; correct the header or --to"),
        )),
        _ => Ok(()),
    }
}

fn stamp(path: &Path) -> Entry {
    let origin = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    Entry { origin, time: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs(), ..Entry::default() }
}

fn report(console: Console, path: &Path, pairs: usize, skipped: &[(usize, &str)]) {
    let reasons: Vec<_> =
        skipped.iter().filter(|entry| entry.0 > 0).map(|(count, why)| format!("{count} {why}")).collect();
    let skipped = if reasons.is_empty() { String::new() } else { format!("; skipped {}", reasons.join(", ")) };
    console.notice(format_args!("Read {} from {}{skipped}", counted(pairs, "pair"), path.display()));
}

/// One text to translate, with what its file says about it.
#[derive(Clone, Copy, Default)]
pub struct Request<'a> {
    pub text: &'a str,
    pub format: Format,
    pub context: Option<&'a str>,
    pub plural_form: Option<usize>,
    /// Whether the translation may leave out a count, as in "one file".
    pub is_lone_number: bool,
}

pub struct Memory {
    entries: Vec<Entry>,
    /// The entries' positions, by their source's `key` and then oldest first.
    order: Vec<usize>,
}

/// What must agree for an exact match.
fn key(source: &str) -> Cow<'_, str> {
    composed(source.trim(), Format::default())
}

impl Memory {
    pub fn new(entries: Vec<Entry>) -> Self {
        let mut order: Vec<usize> = (0..entries.len()).collect();
        order.sort_by_cached_key(|&index| key(&entries[index].source));
        Self { entries, order }
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The stored translations of the same text, best first. One that gettext would reject here is no match.
    pub fn exact_matches(&self, request: Request) -> impl Iterator<Item = String> {
        let (text, wanted) = (request.text, key(request.text));
        let first = self.order.partition_point(|&index| key(&self.entries[index].source) < wanted);
        let same = self.order[first..].iter().map(|&index| &self.entries[index]);
        let mut same: Vec<&Entry> =
            same.take_while(|entry| key(&entry.source) == wanted && !wanted.is_empty()).collect();
        same.sort_by_key(|entry| {
            (
                entry.plural_form == request.plural_form,
                entry.context.as_deref() == request.context,
                entry.source == text,
            )
        });
        let fitted = same.into_iter().rev().map(move |entry| {
            let newlines = |text: &str| (text.starts_with('\n'), text.ends_with('\n'));
            if entry.source == text && newlines(&entry.target) == newlines(text) {
                return entry.target.clone();
            }
            [&text[..text.len() - text.trim_start().len()], entry.target.trim(), &text[text.trim_end().len()..]]
                .concat()
        });
        fitted.filter(move |target| same_directives(text, target, request.format, request.is_lone_number))
    }
}
