//! Background memories: other projects' translations, which teach the language but are not the team's wording.

use std::path::{Path, PathBuf};

use lichen_core::{Error, LanguagePair, Reporter, Result, counted};
use lichen_formats::identify::mismatch;
use lichen_formats::{Pair, read_background};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::conventions::Conventions;
use crate::entry::Entry;
use crate::import::Import;

/// The environment variable that lists background files and folders, separated as those of `PATH` are.
const VARIABLE: &str = "LICHEN_BACKGROUND";

/// The files and folders that the user has named, or else those that the environment names.
pub fn background_paths(named: Vec<PathBuf>) -> Vec<PathBuf> {
    match std::env::var_os(VARIABLE).filter(|_| named.is_empty()) {
        Some(list) => std::env::split_paths(&list).filter(|path| !path.as_os_str().is_empty()).collect(),
        None => named,
    }
}

/// The distinct pairs of sentences in some files and folders, in the form that models are counted from.
///
/// One list of paths serves every language, so a path with nothing for these languages is only reported.
pub fn read_backgrounds(
    paths: &[PathBuf],
    languages: &LanguagePair,
    is_tokenized: bool,
    reporter: &Reporter,
) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for path in paths {
        let (files, passed_over) = match read_background(path, languages) {
            Err(Error::OtherLanguages { .. }) => continue,
            read => read?,
        };
        let of_files: Vec<Vec<Entry>> = files
            .into_par_iter()
            .map(|file| sentences(&file.path.clone(), file.into_pairs().collect(), languages, is_tokenized))
            .collect();
        let pairs = counted(of_files.iter().map(Vec::len).sum(), "pair");
        let passed_over = passed_over.clause("of its files, passed over");
        reporter.notice(format_args!("Read a background of {pairs} from {}{passed_over}", path.display()));
        entries.extend(of_files.into_iter().flatten());
    }
    if entries.is_empty() && !paths.is_empty() {
        let LanguagePair { from, to } = languages;
        reporter.warn(format_args!("Warning: the background has no translation from {from} to {to}"));
    }
    let mut seen = FxHashSet::default();
    entries.retain(|entry| seen.insert((entry.source.clone(), entry.target.clone())));
    Ok(entries)
}

/// One file's pairs as sentences. Each project marks accelerators in its own way, so they are removed file by file.
fn sentences(path: &Path, pairs: Vec<Pair>, languages: &LanguagePair, is_tokenized: bool) -> Vec<Entry> {
    let texts = Vec::from_iter(pairs.iter().map(|pair| (&*pair.source, &*pair.target)));
    if mismatch(&texts, languages).is_some() {
        return Vec::new();
    }
    let mut import = Import::default();
    import.add_pairs(path, pairs, languages);
    let origin = path.file_name().unwrap_or_default().to_string_lossy();
    let entry = |(source, target)| Entry { source, target, origin: origin.to_string(), ..Entry::default() };
    if is_tokenized {
        let line = |text: String| text.replace('\n', " ");
        return import.entries.into_iter().map(|one| entry((line(one.source), line(one.target)))).collect();
    }
    for Entry { source, target, .. } in &mut import.entries {
        [source, target].into_iter().for_each(replace_tilde);
    }
    let conventions = Conventions::default().learn(&import.entries);
    let segments = import.entries.par_iter().flat_map_iter(|Entry { source, target, .. }| {
        let [source, marked] = conventions.unmarked(source, target);
        // A translator may give an accelerator to a label whose source has none.
        let has_marker = source.contains(['_', '&']);
        let target = if has_marker { marked.as_str().into() } else { conventions.mnemonics.strip(&marked).0 };
        conventions.segments(&source, &target)
    });
    segments.filter(|(source, _)| source.contains(char::is_alphabetic)).map(entry).collect()
}

/// Writes LibreOffice's accelerator, as in `~Open`, the way that GTK does.
fn replace_tilde(text: &mut String) {
    let is_marker = |(_, after): (&str, &str)| after.starts_with(char::is_alphabetic) && !after.contains('~');
    if text.split_once('~').is_some_and(is_marker) && !text.contains('_') {
        *text = text.replace('~', "_");
    }
}

#[test]
fn every_project_s_accelerators_are_removed_and_identifiers_stay() {
    let pairs = [
        ("_Open file", "Datei ö_ffnen"),
        ("~Close window", "Fenster ~schließen"),
        ("Degree of the curve", "G_rad der Kurve"),
        ("Set max_file_size first", "Zuerst max_file_size setzen"),
        ("Look in ~/tmp", "In ~/tmp suchen"),
    ];
    let pairs = pairs.map(|(source, target)| Pair { source: source.into(), target: target.into(), ..Pair::default() });
    let languages = LanguagePair { from: "en".parse().unwrap(), to: "de".parse().unwrap() };
    let found = sentences(Path::new("other.po"), pairs.into(), &languages, false);
    assert_eq!(
        Vec::from_iter(found.iter().map(|entry| (&*entry.source, &*entry.target))),
        [
            ("Open file", "Datei öffnen"),
            ("Close window", "Fenster schließen"),
            ("Degree of the curve", "Grad der Kurve"),
            ("Set max_file_size first", "Zuerst max_file_size setzen"),
            ("Look in ~/tmp", "In ~/tmp suchen"),
        ]
    );
}
