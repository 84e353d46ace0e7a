//! The user's translations as they were given, and the exact matches among them.

use std::borrow::Cow;
use std::path::Path;
use std::time::SystemTime;

use lichen_core::text::{Format, composed, same_directives};
use lichen_core::{Error, Language, Result};
use lichen_formats::{Catalogue, Pair, Passage, PluralForms, Tally, is_po, read_memory, read_parallel};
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
    /// If it has inline codes, the number of the first stand-in for one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_code: Option<usize>,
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
    /// A file of any format that holds translations, or a folder of them.
    pub fn add_memory(&mut self, path: &Path, from: &Language, to: &Language, console: Console) -> Result<()> {
        let (files, passed_over) = read_memory(path, from, to)?;
        if path.is_dir() {
            let (found, others) = (counted(files.len(), "memory file"), passed_over.clause("passed over"));
            console.notice(format_args!("Found {found} in {}{others}", path.display()));
        }
        for mut file in files {
            let (path, skipped, stamp) = (file.path.clone(), file.skipped.clone(), stamp(&file.path));
            if file.lacks_header {
                console
                    .notice(format_args!("{} has no header, so its first column is taken for {from}", path.display()));
            }
            self.plural_forms = file.plural_forms.take().or(self.plural_forms.take());
            let pairs = file.into_pairs();
            report(console, &path, pairs.len(), &skipped);
            self.entries.extend(pairs.map(|Pair { source, target, context, plural_form, first_code }| Entry {
                source,
                target,
                context,
                plural_form,
                first_code,
                ..stamp.clone()
            }));
        }
        Ok(())
    }

    pub fn add_parallel(&mut self, source: &Path, target: &Path, console: Console) -> Result<()> {
        let (mut pairs, stamp) = (read_parallel(source, target)?, stamp(target));
        let lines = pairs.len();
        pairs.retain(|(source, target)| !source.trim().is_empty() && !target.trim().is_empty());
        let mut skipped = Tally::default();
        skipped.add(lines - pairs.len(), "with a blank side");
        report(console, target, pairs.len(), &skipped);
        self.entries.extend(pairs.into_iter().map(|(source, target)| Entry { source, target, ..stamp.clone() }));
        Ok(())
    }
}

pub fn read_catalogue(path: &Path) -> Result<Catalogue> {
    if !is_po(path) && path.is_file() {
        return Err(Error::in_file(path, "this must be a gettext catalogue; name it .po or .po.gz"));
    }
    Catalogue::read(path)
}

fn stamp(path: &Path) -> Entry {
    let origin = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    Entry { origin, time: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs(), ..Entry::default() }
}

fn report(console: Console, path: &Path, pairs: usize, skipped: &Tally) {
    console.notice(format_args!(
        "Read {} from {}{}",
        counted(pairs, "pair"),
        path.display(),
        skipped.clause("skipped")
    ));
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
    /// In a document, a stored translation must have the same inline codes.
    pub passage: Option<&'a Passage>,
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
        let fitted = fitted.filter(move |target| request.passage.is_none_or(|passage| passage.fits(target)));
        fitted.filter(move |target| same_directives(text, target, request.format, request.is_lone_number))
    }
}
