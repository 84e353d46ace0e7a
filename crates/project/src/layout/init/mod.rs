//! `lichen init`: finds the locale files, and writes `lichen.toml`.
//!
//! One mechanism serves every framework. A language is looked for in each path, and the files whose paths are otherwise
//! the same are a group. A group that has a source is a set, and sets become entries.

mod entries;
mod groups;
mod sets;
mod source_language;
mod tree;

use std::collections::BTreeSet;
use std::fmt::Write as _;
use std::io::Write as _;
use std::path::Path;

use lichen_core::{Error, Language, Result, counted, read_file, replace_file};
use lichen_formats::FileFormat;

use self::entries::Patterns;
use self::groups::ending;
use self::sets::Sets;
use self::tree::Tree;
use super::config::{Config, DEFAULT_THRESHOLD, FILE_NAME};
use super::listing::Listing;
use super::naming::lists;
use super::root::Root;

/// The line of `.gitattributes` by which git merges two locks by keeping the lines of both.
const MERGE_RULE: &str = "lichen.lock merge=union";
/// The most paths that are shown as left out.
const MOST_LEFT_OUT: usize = 10;
/// The width at which a list of languages is wrapped.
const COLUMNS: usize = 100;

/// Finds the locale files in `folder` and writes its `lichen.toml`. It returns a description of what was found.
pub fn init(folder: &Path, source_language: Option<&Language>) -> Result<String> {
    let root = Root::new(folder)?;
    let path = root.path.join(FILE_NAME);
    if path.symlink_metadata().is_ok() {
        return Err(Error::in_file(&path, "it exists already; edit it, or remove it and run `lichen init` again"));
    }
    let tree = Tree::walk(&root);
    let groups = groups::groups(tree.paths.iter().filter(|path| !lists("csv pot tsv xcstrings", ending(path))));
    let language = source_language.cloned().unwrap_or_else(|| source_language::infer(&tree, &groups));
    let Sets { sets, taken, left_out, .. } = Sets::find(&tree, groups, &language);
    if sets.is_empty() {
        let problem = match left_out.first() {
            Some(path) => format!("{path} has no source in {language}; give the source language with --from, or"),
            None => "no locale files were found; run this at the top of the repository, or".to_owned(),
        };
        return Err(Error::in_file(&root.path, format_args!("{problem} write {FILE_NAME} yourself")));
    }
    let text = config_text(&language, &entries::entries(&root, &sets, taken));
    write(&root, &path, text.as_bytes())?;
    let attributes = add_merge_rule(&root);

    // The description comes from the file as it is read back, so it shows just what a sync would find.
    let written =
        |error: Error| error.map_message(|message| format!("{FILE_NAME} was written, and needs an edit: {message}"));
    let config = Config::parse(&root, &text).map_err(written)?;
    let mut shown = describe(&config, &Listing::new(&root, &config).map_err(written)?);
    if !left_out.is_empty() {
        let _ = writeln!(shown, "Left out, as no source in {language} was found:");
        shown.extend(left_out.iter().take(MOST_LEFT_OUT).map(|path| format!("  {path}\n")));
        if left_out.len() > MOST_LEFT_OUT {
            let _ = writeln!(shown, "  and {} more", left_out.len() - MOST_LEFT_OUT);
        }
        shown.push('\n');
    }
    let _ = writeln!(shown, "Wrote {FILE_NAME}, with {language} as the source language.");
    let _ = match attributes {
        Ok(false) => Ok(()),
        Ok(true) => writeln!(shown, "Added `{MERGE_RULE}` to .gitattributes, so that branches' locks merge."),
        Err(error) => writeln!(shown, "Could not add `{MERGE_RULE}`: {error}"),
    };
    Ok(shown)
}

fn config_text(language: &Language, entries: &[Patterns]) -> String {
    let mut text = format!(
        "# What `lichen sync` translates. Paths are relative to this file.\n\
         source_language = \"{language}\"\n\n\
         # Where a format cannot mark a draft for review, a less confident one waits in lichen.lock.\n\
         threshold = {DEFAULT_THRESHOLD}\n\n\
         # base = \"auto\"  # or \"none\", a hub id, or a folder\n\
         # glossaries = [\"terms.csv\"]\n\
         # memories = [\"old.tmx\"]\n\
         # exclude_languages = [\"ja\"]\n\n\
         # An entry's languages are those that have a file. `lichen sync --language L` starts another."
    );
    for Patterns { source, target } in entries {
        text.push_str("\n[[files]]\n");
        for (key, pattern) in [("source", source), ("target", target)] {
            // A pattern has no backslash and no control character, so only quotes need an escape.
            text.extend(pattern.iter().map(|pattern| format!("{key} = \"{}\"\n", pattern.replace('"', "\\\""))));
        }
    }
    text
}

/// A paragraph for each entry, with its files, its format and its languages.
fn describe(config: &Config, listing: &Listing) -> String {
    let mut shown = String::new();
    for entry in &config.entries {
        let files = Vec::from_iter(listing.files.iter().filter(|listed| listed.entry.line == entry.line));
        let patterns = Vec::from_iter(entry.source.iter().chain(&entry.target).map(|pattern| pattern.text.as_str()));
        let targets = files.iter().flat_map(|listed| &listed.file.targets);
        let languages = BTreeSet::from_iter(targets.map(|(language, _)| language.to_string()));
        let _ = writeln!(shown, "{}", patterns.join(" -> "));
        let format = FileFormat::names().find(|name| name.parse() == Ok(entry.format)).unwrap_or("xml");
        let mut line = format!("  {} in the format {format}, ", counted(files.len(), "file"));
        line +=
            &if languages.is_empty() { "no language yet".into() } else { counted(languages.len(), "language") + ":" };
        for language in languages {
            if line.len() + 1 + language.len() > COLUMNS {
                let _ = writeln!(shown, "{}", std::mem::replace(&mut line, "   ".into()));
            }
            line.extend([" ", &language]);
        }
        let _ = writeln!(shown, "{line}\n");
    }
    shown
}

/// In a git checkout, adds [`MERGE_RULE`] to `.gitattributes` unless the lock has a rule. It returns whether it did.
fn add_merge_rule(root: &Root) -> Result<bool> {
    let path = root.path.join(".gitattributes");
    if !root.is_in_checkout() {
        return Ok(false);
    }
    if path.is_symlink() || path.exists() && !path.is_file() {
        return Err(Error::in_file(&path, "this is not a plain file; make it one, and add the line"));
    }
    let mut bytes = if path.exists() { read_file(&path)? } else { Vec::new() };
    let text = String::from_utf8_lossy(&bytes).into_owned();
    let names_lock =
        |line: &str| line.split_whitespace().next().is_some_and(|first| lists("lichen.lock /lichen.lock", first));
    if text.lines().any(|line| names_lock(line) && line.contains("merge")) {
        return Ok(false);
    }
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let before = if text.is_empty() || text.ends_with('\n') { "" } else { newline };
    bytes.extend([before, MERGE_RULE, newline].concat().bytes());
    write(root, &path, &bytes).map(|()| true)
}

fn write(root: &Root, path: &Path, bytes: &[u8]) -> Result<()> {
    let written = replace_file(path, &root.path, |file| file.write_all(bytes).and_then(|()| file.sync_all()));
    written.map_err(|cause| Error::writing(path, cause))
}
