//! One `[[files]]` of `lichen.toml`, and the files on disk that it describes.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use lichen_core::Language;
use lichen_formats::FileFormat;

use super::naming::{Convention, LanguageReader};
use super::pattern::Pattern;
use super::root::{Problem, Root};

/// A `[[files]]`. It has a source, a target or both.
pub(super) struct Entry {
    /// The entry's first line in `lichen.toml`, from 1.
    pub line: usize,
    pub source: Option<Pattern>,
    pub target: Option<Pattern>,
    pub format: FileFormat,
    reader: LanguageReader,
}

/// A source file of an entry, or a set of bilingual files with no template.
pub(super) struct Member {
    /// The source's path, or else the entry's target with its wildcards filled in.
    pub name: String,
    /// What the entry's wildcards stand for.
    pub wildcards: Vec<String>,
    /// The languages of its translations, each as its path spells it.
    pub translations: Vec<Spelled>,
}

/// A language, with its spelling in a path.
#[derive(Clone)]
pub(super) struct Spelled {
    pub language: Language,
    pub spelling: String,
}

impl Entry {
    /// Checks that the parts of an entry suit each other.
    pub fn new(
        line: usize,
        source: Option<Pattern>,
        target: Option<Pattern>,
        format: Option<FileFormat>,
    ) -> Result<Self, Problem> {
        let Some(named) = target.as_ref().or(source.as_ref()) else {
            return Err("this entry names no file; give it a source and a target".into());
        };
        let by_name =
            [&target, &source].into_iter().flatten().find_map(|one| FileFormat::named_by(Path::new(&one.text)));
        let is_android = named.convention == Some(Convention::Android) && named.text.ends_with(".xml");
        let by_name = if is_android { "android".parse().ok() } else { by_name };
        let Some(format) = format.or(by_name).filter(|&format| format != FileFormat::TEXT) else {
            let names = Vec::from_iter(FileFormat::names().filter(|&name| name != "text")).join(", ");
            return Err(format!("{:?} is in no format that sync updates; set format to one of {names}", named.text));
        };
        let problem = match (&source, &target) {
            (Some(source), _) if source.convention.is_some() => {
                "the source has a placeholder; write the source language there, as in locales/en.json"
            }
            (_, Some(target)) if target.convention.is_none() => {
                "the target has no place for the language; write one, as in locales/{language}.json"
            }
            (Some(source), Some(target)) if !source.has_wildcards_of(target) => {
                "the source and the target have different wildcards; give both the same * and **, in the same order"
            }
            (None, _) if !format.is_bilingual() => {
                "the source is missing, and such a file does not hold its own; add one, such as locales/en.json"
            }
            (_, None) if !format.is_bilingual() => {
                "the target is missing, and such a file has one language; add one, such as locales/{language}.json"
            }
            _ => return Ok(Self { line, source, target, format, reader: LanguageReader::new(!format.has_keys()) }),
        };
        Err(problem.to_owned())
    }

    /// The entry's source files, each with the translations of it that exist, sorted by name.
    pub fn members(&self, root: &Root) -> Vec<Member> {
        let targets = self.target.as_ref().map_or_else(Vec::new, |target| target.find(root, &self.reader));
        let readings = HashMap::<_, _>::from_iter(targets.iter().map(|(path, matches)| (path, matches)));
        let mut members = BTreeMap::new();
        let mut add = |name: String, wildcards: &Vec<String>| {
            let member = Member { name, wildcards: wildcards.clone(), translations: Vec::new() };
            members.entry(wildcards.clone()).or_insert(member);
        };
        if let Some(source) = &self.source {
            for (path, matches) in source.find(root, &self.reader) {
                let wildcards = &matches[0].wildcards;
                // `*.resx` also fits `Form.de.resx`, which is the translation of another file.
                if readings.get(&path).is_none_or(|all| all.iter().any(|one| one.wildcards == *wildcards)) {
                    add(path, wildcards);
                }
            }
        } else if let Some(target) = &self.target {
            for (_, matches) in &targets {
                let placeholder = target.convention.map_or("", Convention::placeholder);
                add(target.fill(&matches[0].wildcards, placeholder), &matches[0].wildcards);
            }
        }
        for (path, matches) in &targets {
            let Some(found) = matches.iter().find(|found| members.contains_key(&found.wildcards)) else { continue };
            if let Some(member) = members.get_mut(&found.wildcards).filter(|member| member.name != *path)
                && let Some(language) = self.reader.read(&found.spelling)
            {
                self.add_translation(member, Spelled { language, spelling: found.spelling.clone() });
            }
        }
        let mut members = Vec::from_iter(members.into_values());
        members.sort_by(|one, other| one.name.cmp(&other.name));
        members
    }

    /// Of two files for one language, such as `pt_BR.json` and `pt-BR.json`, keeps the one that follows the convention.
    fn add_translation(&self, member: &mut Member, new: Spelled) {
        match member.translations.iter_mut().find(|old| old.language == new.language) {
            None => member.translations.push(new),
            Some(old) if self.spell(&new.language).is_some_and(|usual| usual.spelling == new.spelling) => *old = new,
            Some(_) => {}
        }
    }

    /// A language as a new file's name has it. `None` if a later run would not take that name for a language.
    pub fn spell(&self, language: &Language) -> Option<Spelled> {
        let spelling = self.target.as_ref()?.convention?.spell(language);
        Some(Spelled { language: self.reader.read(&spelling)?, spelling })
    }
}

/// Gives each member the languages that the others have.
///
/// Two tags that mean the same, such as `zh-CN` and `zh-Hans`, are one language unless some member has a file for each.
pub(super) fn share_languages(members: &mut [Member]) {
    let has = |member: &Member, language: &Language| member.translations.iter().any(|one| one.language == *language);
    let mut all: Vec<Spelled> = Vec::new();
    for spelled in members.iter().flat_map(|member| &member.translations) {
        if all.iter().all(|known| known.language != spelled.language) {
            all.push(spelled.clone());
        }
    }
    for spelled in &all {
        let mut aliases = Vec::from_iter(all.iter().map(|other| &other.language));
        aliases.retain(|&other| other.is_equivalent(&spelled.language));
        aliases.retain(|&other| !members.iter().any(|member| has(member, other) && has(member, &spelled.language)));
        aliases.push(&spelled.language);
        for member in members.iter_mut().filter(|member| !aliases.iter().any(|alias| has(member, alias))) {
            member.translations.push(spelled.clone());
        }
    }
}
