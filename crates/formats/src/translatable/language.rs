//! Refuses a source that is already in the target language, and an existing translation that is in another.

use std::collections::HashSet;
use std::path::Path;

use lichen_core::{Error, Language, LanguagePair, Result};

use crate::identify::{are_close, is_likelier_in, is_surely_in, other_language, recognised};
use crate::{Catalogue, Document};

/// Refuses a source that is already in the target language. Translating it would only garble the translations that
/// people have made.
pub(super) fn check_source(source: &Document, languages: &LanguagePair) -> Result<()> {
    let LanguagePair { from, to } = languages;
    if source.is_bilingual() || are_close(from, to) {
        return Ok(());
    }
    let texts = source.texts()?;
    let texts = Vec::from_iter(texts.iter().map(String::as_str));
    // A name alone is no proof, since a translation often begins as a copy of its source.
    let is_labelled = is_named_for(source.path(), to)
        || source.filter.declared_language(source).is_some_and(|found| found.current_code() == to.current_code());
    let has_translations =
        || is_likelier_in(&texts, to, from) || texts.iter().any(|&text| is_surely_in(&[text], to, from));
    if is_surely_in(&texts, to, from) || is_labelled && has_translations() {
        let problem = format_args!(
            "its text is already in {}; give the file that is in {} as the input, and this one with -o",
            name(to),
            name(from)
        );
        return Err(Error::in_file(source.path(), problem));
    }
    Ok(())
}

/// Checks an existing file of strings, which is to get the drafts of `source`.
pub(super) fn check_strings(existing: &Document, source: &Document, languages: &LanguagePair) -> Result<()> {
    let LanguagePair { from, to } = languages;
    if existing.is_bilingual() {
        return Ok(());
    }
    let sources: HashSet<String> = source.texts()?.into_iter().collect();
    let (copies, own): (Vec<String>, Vec<String>) =
        existing.texts()?.into_iter().partition(|text| sources.contains(text));
    let declared = existing.filter.declared_language(existing).filter(|found| !are_close(found, to));
    let texts = Vec::from_iter(own.iter().map(String::as_str));
    // A few labels say little of their language, so a name such as `values-fr` stands unless they speak against it.
    let is_believed = |named: &Language| {
        !are_close(named, to)
            && !is_named_for(existing.path(), to)
            && !texts.is_empty()
            && !is_likelier_in(&texts, to, named)
    };
    let found = declared
        .or_else(|| other_language(&texts, to))
        .or_else(|| language_in_name(existing.path()).filter(is_believed));
    // Platforms fill a missing translation with its source text, which may have been reworded since.
    let is_untranslated = |found: &Language| are_close(found, from) && copies.len() > own.len();
    refuse(existing.path(), found.filter(|found| !is_untranslated(found)), to)
}

/// Checks an existing catalogue by its header, or by its translations if the header names no language.
pub(super) fn check_catalogue(existing: &Catalogue, to: &Language) -> Result<()> {
    if existing.language().is_some() {
        return existing.check_language(to);
    }
    let pairs = existing.pairs();
    let own = pairs.iter().filter(|pair| pair.target != pair.source).map(|pair| pair.target.as_str());
    refuse(existing.path(), other_language(&Vec::from_iter(own), to), to)
}

fn refuse(existing: &Path, found: Option<Language>, to: &Language) -> Result<()> {
    let Some(found) = found else { return Ok(()) };
    let problem = format_args!("this is in {}, not {}; choose another output, or correct --to", name(&found), name(to));
    Err(Error::in_file(existing, problem))
}

/// Whether a file or its folder has the language's code in its name, as `de-DE.json`, `app_de.arb` and `values-de` do.
fn is_named_for(path: &Path, language: &Language) -> bool {
    let mut names = path.iter().rev().take(2).map(|name| name.to_string_lossy());
    names.any(|name| name.split(['.', '-', '_']).any(|part| part.eq_ignore_ascii_case(language.code())))
}

/// The language that a file or its folder is named after, as with `fr.json`, `pt-BR/app.json` and `values-fr`.
fn language_in_name(path: &Path) -> Option<Language> {
    let names = [path.file_stem(), path.parent().and_then(Path::file_name)];
    names.into_iter().flatten().filter_map(|name| name.to_str()).find_map(|name| {
        let tag = name.strip_prefix("values-").unwrap_or(name);
        let mut subtags = tag.split(['-', '_']);
        let is_code = subtags.next()?.len() == 2 && subtags.all(|subtag| subtag.contains(char::is_uppercase));
        tag.parse().ok().filter(|language| is_code && recognised(language).is_some())
    })
}

fn name(language: &Language) -> String {
    language.english_name().map_or(language.to_string(), str::to_owned)
}
