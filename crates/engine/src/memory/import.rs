//! Reads users' files of translations.

use std::path::Path;

use lichen_core::{Error, Language, Result, counted};
use lichen_formats::{Catalogue, Pair, PluralForms, Tally, is_po, read_memory, read_parallel};

use super::Entry;
use crate::console::Console;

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
    Entry::from_now(&path.file_name().unwrap_or_default().to_string_lossy())
}

fn report(console: Console, path: &Path, pairs: usize, skipped: &Tally) {
    console.notice(format_args!(
        "Read {} from {}{}",
        counted(pairs, "pair"),
        path.display(),
        skipped.clause("skipped")
    ));
}
