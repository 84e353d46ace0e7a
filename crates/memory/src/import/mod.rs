//! Reads users' files of translations, and leaves out the pairs that are no translations.

mod pairs;
mod untranslated;

use std::path::{Component, Path, PathBuf};

use lichen_core::{Error, Language, LanguagePair, Reporter, Result, counted};
use lichen_formats::identify::{Mismatch, mismatch};
use lichen_formats::{
    Catalogue, Pair, PluralForms, Tally, Translatable, for_each_pair, has_spreadsheet_error, is_po, read_memory,
    read_translation,
};
use rustc_hash::FxHashSet;

pub use self::untranslated::copied_sentences;
use self::untranslated::untranslated;
use crate::entry::Entry;
use crate::layer::MAX_HELD;
use crate::pages::Pages;

/// Gathers the pairs of a user's files.
#[derive(Default)]
pub struct Import {
    /// The pairs that have been read, oldest first, without any that have spilled.
    pub entries: Vec<Entry>,
    /// The older pairs, which wait on disk. It is `None` unless the import is [spilling](Self::spilling).
    spilled: Option<Vec<Pages>>,
    /// The plural rule of the last file that had one.
    pub plural_forms: Option<PluralForms>,
    /// Whether each entry is to record its file's folder, so that a later reading of the same file can be recognised.
    records_folders: bool,
    /// The pairs of the engine that is to learn the new ones. They show which words the team translates.
    pub stored: Vec<Entry>,
}

impl Import {
    /// An import whose pairs go to disk once there are many. [`Self::into_entries`] gives them all.
    pub fn spilling() -> Self {
        Self { spilled: Some(Vec::new()), ..Self::default() }
    }

    /// An import whose entries record their files' folders.
    pub fn recording_folders() -> Self {
        Self { records_folders: true, ..Self::default() }
    }

    /// Whether no pair has been read.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty() && self.spilled.as_ref().is_none_or(Vec::is_empty)
    }

    /// All the pairs, and after them `newest`. One of those that was read too, from a file that is also a memory, counts once.
    pub fn into_entries(self, newest: &[Entry]) -> impl Iterator<Item = Entry> {
        let last: FxHashSet<_> = newest.iter().map(|entry| (&entry.source, &entry.target, &entry.context)).collect();
        let read = self.spilled.into_iter().flatten().flat_map(Pages::into_entries).chain(self.entries);
        read.filter(move |entry| !last.contains(&(&entry.source, &entry.target, &entry.context)))
            .chain(newest.iter().cloned())
    }

    /// Adds a file of any format that holds translations, or a folder of them.
    pub fn add_memory(&mut self, path: &Path, languages: &LanguagePair, reporter: &Reporter) -> Result<()> {
        let (files, mut passed_over) = read_memory(path, languages)?;
        let mut fit = Vec::new();
        let mut refusals = Vec::new();
        for mut file in files {
            let mut read = ReadFile { skipped: std::mem::take(&mut file.skipped), ..ReadFile::new(&file.path) };
            read.lacks_header = file.lacks_header;
            read.plural_forms = file.plural_forms.take();
            read.pairs = file.into_pairs().collect();
            self.skip_bad_pairs(&mut read, languages);
            match read.mismatch(languages) {
                Some(found) => {
                    passed_over.add(1, "in other languages");
                    refusals
                        .push(Error::in_file(&read.path, problem(&found, languages, "its columns or language codes")));
                }
                None => fit.push(read),
            }
        }
        if !refusals.is_empty() && fit.iter().all(|file| file.pairs.is_empty()) {
            return Err(refusals.swap_remove(0));
        }
        refusals.iter().for_each(|refusal| reporter.notice(format_args!("Passed over {refusal}")));
        if path.is_dir() {
            let found = counted(fit.len(), "memory file");
            reporter.notice(format_args!("Found {found} in {}{}", path.display(), passed_over.clause("passed over")));
        }
        for file in fit {
            if file.lacks_header {
                let path = file.path.display();
                reporter
                    .notice(format_args!("{path} has no header, so its first column is taken for {}", languages.from));
            }
            self.add(file, reporter);
        }
        Ok(())
    }

    /// Adds a file and its translation. Files of strings are paired by their keys, pages block by block, and any others
    /// line for line.
    pub fn add_parallel(
        &mut self,
        source: &Path,
        target: &Path,
        languages: &LanguagePair,
        reporter: &Reporter,
    ) -> Result<()> {
        let mut file = ReadFile::new(target);
        let mut found = None;
        if let Some(mut paired) = read_translation(source, target, languages)? {
            file.skipped = std::mem::take(&mut paired.skipped);
            file.pairs = paired.into_pairs().collect();
        } else {
            for_each_pair(source, target, |source, target| {
                if source.trim().is_empty() || target.trim().is_empty() {
                    return file.skipped.add(1, "with a blank side");
                }
                // A corpus is judged a part at a time, and its first part shows its languages.
                if file.pairs.len() == MAX_HELD {
                    self.skip_bad_pairs(&mut file, languages);
                    found.get_or_insert_with(|| file.mismatch(languages));
                    self.take_pairs(&mut file);
                }
                file.pairs.push(Pair { source, target, ..Pair::default() });
            })?;
        }
        self.skip_bad_pairs(&mut file, languages);
        if let Some(found) = found.unwrap_or_else(|| file.mismatch(languages)) {
            let path = if matches!(found, Mismatch::Sources(_)) { source } else { target };
            return Err(Error::in_file(path, problem(&found, languages, "the two files")));
        }
        self.add(file, reporter);
        Ok(())
    }

    /// The translations that people have made in a file to translate.
    pub fn own_entries(file: &Translatable, languages: &LanguagePair) -> Result<Vec<Entry>> {
        let mut import = Self::default();
        let mut read = ReadFile { pairs: file.pairs(languages)?, ..ReadFile::new(file.path()) };
        import.skip_bad_pairs(&mut read, languages);
        import.add(read, Reporter::silent());
        Ok(import.entries)
    }

    fn skip_bad_pairs(&self, file: &mut ReadFile, languages: &LanguagePair) {
        let is_error = |pair: &mut Pair| !pair.is_correction && has_spreadsheet_error(&pair.source, &pair.target);
        file.skipped.add(file.pairs.extract_if(.., is_error).count(), "with a spreadsheet error");
        let mut verdicts = untranslated(&file.pairs, self.stored.iter().chain(&self.entries), languages).into_iter();
        let copies = file.pairs.extract_if(.., |_| verdicts.next() == Some(true)).count();
        file.skipped.add(copies, "with the source as their translation");
    }

    fn add(&mut self, mut file: ReadFile, reporter: &Reporter) {
        self.take_pairs(&mut file);
        let count = counted(file.taken, "pair");
        reporter.notice(format_args!("Read {count} from {}{}", file.path.display(), file.skipped.clause("skipped")));
        self.plural_forms = file.plural_forms.or(self.plural_forms.take());
    }

    fn take_pairs(&mut self, file: &mut ReadFile) {
        let mut stamp = Entry::from_now(&file.path.file_name().unwrap_or_default().to_string_lossy());
        stamp.folder = self.records_folders.then(|| folder_checksum(&file.path));
        file.taken += file.pairs.len();
        for pair in std::mem::take(&mut file.pairs) {
            if let Some(spilled) = self.spilled.as_mut().filter(|_| self.entries.len() == MAX_HELD) {
                spilled.push(Pages::of(self.entries.drain(..)));
            }
            self.entries.push(stamp.with_pair(pair));
        }
    }
}

/// The pairs of one file, and a tally of those that were skipped.
#[derive(Default)]
struct ReadFile {
    path: PathBuf,
    pairs: Vec<Pair>,
    /// The number of pairs that the import has taken already.
    taken: usize,
    skipped: Tally,
    plural_forms: Option<PluralForms>,
    lacks_header: bool,
}

impl ReadFile {
    fn new(path: &Path) -> Self {
        Self { path: path.to_owned(), ..Self::default() }
    }

    fn mismatch(&self, languages: &LanguagePair) -> Option<Mismatch> {
        let texts: Vec<(&str, &str)> = self.pairs.iter().map(|pair| (&*pair.source, &*pair.target)).collect();
        mismatch(&texts, languages)
    }
}

/// Says what is wrong with a file's languages. `sides` is what the user must swap if they are the wrong way round.
fn problem(found: &Mismatch, LanguagePair { from, to }: &LanguagePair, sides: &str) -> String {
    let name = |language: &Language| match language.english_name() {
        Some(name) => format!("{name} ({language})"),
        None => language.to_string(),
    };
    match found {
        Mismatch::Swapped => format!(
            "its sides are swapped, as the sources are in {} and the translations in {}; swap {sides}, or --from and --to",
            name(to),
            name(from)
        ),
        Mismatch::Sources(found) => {
            format!("its sources are in {}, not {}; give another file, or correct --from", name(found), name(from))
        }
        Mismatch::Targets(found) => {
            format!("its translations are in {}, not {}; give another file, or correct --to", name(found), name(to))
        }
    }
}

/// A checksum of a file's folder, which tells `po/de.po` from `po-plugins/de.po` without storing anybody's paths.
///
/// A folder below the working directory is named from there, so another checkout of the project gives the same
/// checksum.
fn folder_checksum(file: &Path) -> u32 {
    let absolute = std::path::absolute(file).unwrap_or_else(|_| file.to_owned());
    let relative = absolute.strip_prefix(std::env::current_dir().unwrap_or_default()).unwrap_or(&absolute);
    let mut hasher = crc32fast::Hasher::new();
    for component in relative.parent().unwrap_or(relative).components().map(Component::as_os_str) {
        hasher.update(component.as_encoded_bytes());
        hasher.update(b"/");
    }
    hasher.finalize()
}

/// Reads a gettext catalogue, and refuses a file that is not named as one.
pub fn read_catalogue(path: &Path) -> Result<Catalogue> {
    if !is_po(path) && path.is_file() {
        return Err(Error::in_file(path, "this must be a gettext catalogue; name it .po or .po.gz"));
    }
    Catalogue::read(path)
}

#[test]
fn a_corpus_that_spills_comes_back_whole_and_in_order() {
    let folder = tempfile::tempdir().unwrap();
    let languages = LanguagePair { from: "en".parse().unwrap(), to: "de".parse().unwrap() };
    let mut pairs =
        Vec::from_iter((0..3 * MAX_HELD + 5).map(|n| [format!("open door {n}"), format!("Tür {n} öffnen")]));
    pairs[MAX_HELD + 3][1].clear();
    let paths = [0, 1].map(|side| folder.path().join(side.to_string()));
    for (side, path) in paths.iter().enumerate() {
        std::fs::write(path, String::from_iter(pairs.iter().map(|pair| format!("{}\n", pair[side])))).unwrap();
    }
    let mut import = Import::spilling();
    import.add_parallel(&paths[0], &paths[1], &languages, Reporter::silent()).unwrap();
    assert!(import.entries.len() <= MAX_HELD);
    pairs.remove(MAX_HELD + 3);
    pairs.rotate_left(1);
    let newest = [Entry { source: "open door 0".into(), target: "Tür 0 öffnen".into(), ..Entry::default() }];
    assert_eq!(Vec::from_iter(import.into_entries(&newest).map(|entry| [entry.source, entry.target])), pairs);
}
