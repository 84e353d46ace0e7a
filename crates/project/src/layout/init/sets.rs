//! Decides which groups of files are translations, and which file is the source of each.

use std::collections::{BTreeSet, HashSet};

use lichen_core::Language;

use super::groups::{Group, HOLE, ending, speaks_of_locales};
use super::tree::Tree;
use crate::layout::naming::lists;

/// The endings of formats that also hold settings and data.
const GENERAL_ENDINGS: &str = "json properties yaml yml";
/// Sources with no language in their paths that are known without a translation, and where their translations go.
const LONE_SOURCES: [(&str, &str); 7] = [
    ("/values/strings.xml", "/values-{}/strings.xml"),
    ("/Base.lproj/Localizable.strings", "/{}.lproj/Localizable.strings"),
    ("/messages.properties", "/messages_{}.properties"),
    ("/Messages.properties", "/Messages_{}.properties"),
    ("/Resources.resx", "/Resources.{}.resx"),
    ("/Strings.resx", "/Strings.{}.resx"),
    ("/messages.xlf", "/messages.{}.xlf"),
];

/// One source file with its translations.
#[derive(Default)]
pub(super) struct Set {
    /// `None` for bilingual files with no template.
    pub source: Option<String>,
    /// The translations' path, with a [`HOLE`] for the language. `None` for a file that holds every language.
    pub target: Option<String>,
    /// The language of each file that has one in its path, as it is spelled there.
    pub spellings: Vec<String>,
}

impl Set {
    /// Whether the source has its language in its path, as the translations do.
    pub fn is_marked(&self) -> bool {
        self.translations().any(|path| Some(&path) == self.source.as_ref())
    }

    /// The path of each of the set's files.
    pub fn paths(&self) -> impl Iterator<Item = String> {
        self.source.iter().cloned().chain(self.translations())
    }

    fn translations(&self) -> impl Iterator<Item = String> {
        self.target.iter().flat_map(|target| self.spellings.iter().map(|spelling| target.replace(HOLE, spelling)))
    }
}

/// The sets of a repository. No file is in two.
pub(super) struct Sets<'a> {
    tree: &'a Tree<'a>,
    source_language: &'a Language,
    pub sets: Vec<Set>,
    /// The paths of the files in `sets`.
    pub taken: HashSet<String>,
    /// What looks like translations and has no source in the source language, with `*` for the language.
    pub left_out: BTreeSet<String>,
}

impl<'a> Sets<'a> {
    pub fn find(tree: &'a Tree, groups: Vec<Group>, source_language: &'a Language) -> Self {
        let mut found =
            Self { tree, source_language, sets: Vec::new(), taken: HashSet::new(), left_out: BTreeSet::new() };
        for mut group in groups {
            group.members.retain(|member| !found.taken.contains(&group.path.replace(HOLE, &member.spelling)));
            if let Some(set) = found.of_group(&group) {
                found.add(set);
            }
        }
        for path in &tree.paths {
            if !found.taken.contains(path)
                && let Some(set) = found.of_lone_file(path)
            {
                found.add(set);
            }
        }
        found
    }

    fn add(&mut self, set: Set) {
        self.taken.extend(set.paths());
        self.sets.push(set);
    }

    fn of_group(&mut self, group: &Group) -> Option<Set> {
        let first = group.path_of(&group.members.first()?.spelling);
        if !self.tree.suits_its_ending(&first) {
            return None;
        }
        let marked = self.marked_source(group);
        let is_translation = |spelling: &str| Some(group.path_of(spelling)) != marked;
        let majors = group.major_members().filter(|member| is_translation(&member.spelling)).count();
        let is_sure = is_unmistakable(group);
        let source = if group.format.is_bilingual() {
            self.template(group, marked.clone())
        } else {
            let Some(source) = self.source(group, marked.clone()) else {
                if majors > 1 {
                    self.left_out.insert(group.path_of("*"));
                }
                return None;
            };
            Some(source)
        };
        let is_general = lists(GENERAL_ENDINGS, ending(&group.path));
        // `application-it.properties` is for integration tests, and `tsconfig.es.json` for ES modules.
        let needed = if is_general && source != marked && !group.path.ends_with("_{}.properties") { 2 } else { 1 };
        let is_translated =
            if group.is_of_pages() { self.has_translated_page(group, &marked) } else { majors >= needed };
        // A file of strings may hold nothing but numbers or colours. One that is broken is kept, for a sync to report.
        let has_text = |source: &String| match self.tree.texts(source, self.source_language) {
            Some(texts) => !texts.is_empty(),
            None => is_sure || majors > 1,
        };
        let is_read = !group.format.is_bilingual() && !group.is_of_pages();
        let is_likely = is_translated || is_sure && (!group.is_of_pages() || source == marked);
        (is_likely && (!is_read || source.iter().all(has_text))).then(|| Set {
            source,
            target: Some(group.path.clone()),
            spellings: group.members.iter().map(|member| member.spelling.clone()).collect(),
        })
    }

    /// The member that is in the source language, or in the nearest variety of it.
    fn marked_source(&self, group: &Group) -> Option<String> {
        let ranked = group.members.iter().filter_map(|one| Some((one.language.closeness(self.source_language)?, one)));
        ranked.max_by_key(|(closeness, _)| *closeness).map(|(_, member)| group.path_of(&member.spelling))
    }

    /// The source of monolingual files.
    fn source(&self, group: &Group, marked: Option<String>) -> Option<String> {
        let unmarked = group.unmarked_paths().into_iter().find(|path| self.is_free(path));
        let has_own = group.members.iter().any(|member| member.language.is_equivalent(self.source_language));
        match (marked, unmarked) {
            // Java's `Messages.properties` may be empty beside `Messages_en.properties`, or the other way round.
            (Some(marked), Some(unmarked))
                if has_own && (group.is_by_folder() || self.tree.size(&marked) > 2 * self.tree.size(&unmarked)) =>
            {
                Some(marked)
            }
            (marked, unmarked) => unmarked.or(marked),
        }
    }

    /// The template of bilingual files, if they have one.
    fn template(&self, group: &Group, marked: Option<String>) -> Option<String> {
        let sizes = group.members.iter().map(|member| self.tree.size(&group.path_of(&member.spelling)));
        let mean = sizes.sum::<u64>() / group.members.len() as u64;
        let has_own = group.members.iter().any(|member| member.language.is_equivalent(self.source_language));
        // Qt's file for the source language often has only the plurals, and would make all else obsolete.
        let marked = marked.filter(|path| has_own && 3 * self.tree.size(path) >= mean);
        let unmarked = || group.unmarked_paths().into_iter().find(|path| self.is_free(path));
        self.pot(group).or_else(unmarked).or(marked)
    }

    /// The `.pot` of some catalogues: one near them that has their domain's name, or else the only one beside them.
    fn pot(&self, group: &Group) -> Option<String> {
        let stem = group.path.strip_suffix(".po")?.rsplit('/').next()?;
        let domain = stem.replace(HOLE, "");
        let domain = domain.trim_matches(['.', '_', '-']);
        let folder = folder_of(group.path.split(HOLE).next()?);
        let above = folder_of(folder.trim_end_matches('/'));
        let below = group.path.rsplit_once("/LC_MESSAGES/").map(|(_, below)| format!("{below}t"));
        let name = below.unwrap_or(format!("{domain}.pot"));
        let places = ["", "templates/", "templates/LC_MESSAGES/", "pot/"].map(|place| format!("{folder}{place}{name}"));
        let named = places.into_iter().chain([format!("{above}{name}")]).find(|path| self.is_free(path));
        named.or_else(|| {
            let inside = self.tree.paths.range(folder.to_owned()..).take_while(|path| path.starts_with(folder));
            let mut beside = inside.filter(|path| ending(path) == "pot" && folder_of(path) == folder);
            let only = beside.next().filter(|path| domain.is_empty() && self.is_free(path))?;
            beside.next().is_none().then(|| only.clone())
        })
    }

    /// Whether some page is in the language of its path, which `docs/ml/index.md` on machine learning is not.
    fn has_translated_page(&self, group: &Group, marked: &Option<String>) -> bool {
        let pages = group.major_members().map(|member| (group.path_of(&member.spelling), &member.language));
        let pages = Vec::from_iter(pages.filter(|(path, _)| Some(path) != marked.as_ref()));
        pages.len() > 2 || pages.iter().any(|(path, language)| self.tree.other_language(path, language).is_none())
    }

    /// The set of a file that holds every language, or of a source that has no language in its path and no translation.
    fn of_lone_file(&mut self, path: &str) -> Option<Set> {
        let target = match ending(path) {
            "xcstrings" => {
                let declared = self.tree.read(path).and_then(|file| file.languages().source);
                if declared.is_some_and(|declared| declared.closeness(self.source_language).is_none()) {
                    self.left_out.insert(path.to_owned());
                    return None;
                }
                None
            }
            "csv" | "tsv" => {
                let file = self.tree.has_key_column(path).then(|| self.tree.read(path))??;
                let languages = file.languages();
                let mut all = languages.source.iter().chain(&languages.targets);
                all.find(|language| language.closeness(self.source_language).is_some())?;
                None
            }
            "pot" => Some(self.is_only_catalogue(path).then(|| format!("{}{HOLE}.po", folder_of(path)))?),
            _ => {
                let target = lone_target(path)?;
                self.tree.texts(path, self.source_language).filter(|texts| !texts.is_empty())?;
                Some(target)
            }
        };
        Some(Set { source: Some(path.to_owned()), target, spellings: Vec::new() })
    }

    /// Whether a template's folder has no other catalogue at any depth, so that `de.po` beside it would be its own.
    fn is_only_catalogue(&self, template: &str) -> bool {
        let folder = folder_of(template);
        let mut inside = self.tree.paths.range(folder.to_owned()..).take_while(|path| path.starts_with(folder));
        inside.all(|path| path == template || !lists("po pot", ending(path)))
    }

    fn is_free(&self, path: &str) -> bool {
        self.tree.paths.contains(path) && !self.taken.contains(path)
    }
}

/// Where the translations go, if `path` is one of [`LONE_SOURCES`].
pub(super) fn lone_target(path: &str) -> Option<String> {
    let rooted = format!("/{path}");
    let target = |(source, target): &(&str, &str)| Some([rooted.strip_suffix(source)?, target].concat());
    LONE_SOURCES.iter().find_map(target).map(|target| target[1..].to_owned())
}

/// Whether a group's path marks it as locale files, however few and small its languages are.
pub(super) fn is_unmistakable(group: &Group) -> bool {
    let rooted = format!("/{}", group.path);
    if group.is_of_pages() {
        return rooted.contains("/content/{}/");
    }
    // Only the folder above the language counts, with the names from there on.
    let start = rooted.find(HOLE).map_or(0, |at| folder_of(folder_of(&rooted[..at]).trim_end_matches('/')).len());
    let near = &rooted[start..];
    let (folders, name) = near.split_at(folder_of(near).len());
    let is_named = name.contains(HOLE);
    // `messages.en.yaml` is a locale file, and the package manifest `App.locale.en-US.yaml` is not.
    speaks_of_locales(folders)
        || name.split(['.', '_', '-']).next().is_some_and(speaks_of_locales)
        || ["values-{}/", "{}.lproj/", "{}/LC_MESSAGES/"].iter().any(|shape| near.contains(shape))
        || !lists(GENERAL_ENDINGS, ending(near)) && (is_named || group.major_members().next().is_some())
}

/// A path's folder with its last `/`, which is empty at the root.
pub(super) fn folder_of(path: &str) -> &str {
    &path[..path.rfind('/').map_or(0, |at| at + 1)]
}
