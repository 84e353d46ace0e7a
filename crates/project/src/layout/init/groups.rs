//! Groups the files whose paths differ only in a language.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use lichen_core::Language;
use lichen_formats::FileFormat;
use lichen_formats::identify::recognised;

use crate::layout::entry::Spelled;
use crate::layout::naming::{LanguageReader, lists};

/// What stands for the language in a path until a convention has been chosen.
pub(super) const HOLE: &str = "{}";

/// Words that show a path to be about translation.
const LOCALE_WORDS: &str = "bundle bundles i18n intl l10n labels lang langs language languages locale locales \
    localisation localization localizations messages nls strings translation translations";

/// Files that differ only in their language.
pub(super) struct Group {
    /// The files' path, with a [`HOLE`] wherever the language is.
    pub path: String,
    pub format: FileFormat,
    pub members: Vec<Spelled>,
}

impl Group {
    pub fn path_of(&self, spelling: &str) -> String {
        self.path.replace(HOLE, spelling)
    }

    pub fn is_of_pages(&self) -> bool {
        !self.format.has_keys()
    }

    /// Whether the language is the whole name of a folder.
    pub fn is_by_folder(&self) -> bool {
        self.path.split('/').any(|name| name == HOLE)
    }

    /// The members in widely written languages. A short word in a path is seldom the code of one of those.
    pub fn major_members(&self) -> impl Iterator<Item = &Spelled> {
        self.members.iter().filter(|member| is_major(&member.language))
    }

    /// The paths at which a source with no language in its name would be, such as `values/strings.xml`.
    pub fn unmarked_paths(&self) -> Vec<String> {
        let mut bare = format!("/{}", self.path).replace("/{}.lproj/", "/Base.lproj/").replace("/{}/", "/");
        for separator in ['.', '_', '-'] {
            bare = bare.replace(&format!("{separator}{HOLE}"), "");
        }
        vec![bare.replace("/{}.", "/")[1..].to_owned(), self.path_of("default"), self.path_of("base")]
    }
}

fn is_major(language: &Language) -> bool {
    recognised(language).is_some() || language.region().is_some()
}

/// Whether a path has a word such as `locales` or `messages` in it.
pub(super) fn speaks_of_locales(path: &str) -> bool {
    path.to_ascii_lowercase().split(['/', '.', '_', '-']).any(|word| lists(LOCALE_WORDS, word))
}

/// A path's ending, without the dot.
pub(super) fn ending(path: &str) -> &str {
    path.rsplit_once('.').map_or("", |(_, ending)| ending)
}

/// Every way to group these files, with the groups of most languages first. A file may be in several.
pub(super) fn groups<'a>(paths: impl Iterator<Item = &'a String>) -> Vec<Group> {
    let in_pages = LanguageReader::new(true);
    let in_strings = LanguageReader::new(false);
    let mut groups = BTreeMap::new();
    for path in paths {
        let Some(format) = FileFormat::named_by(Path::new(path)) else { continue };
        for (path, member) in places(path, if format.has_keys() { &in_strings } else { &in_pages }) {
            groups.entry(path.clone()).or_insert(Group { path, format, members: Vec::new() }).members.push(member);
        }
    }
    let mut groups = Vec::from_iter(groups.into_values());
    groups.sort_by_cached_key(|group| {
        let after_language = group.path.rsplit(HOLE).next().map(str::len);
        (Reverse(group.members.len()), Reverse(group.path.matches(HOLE).count()), after_language)
    });
    groups
}

/// Each language in a path, with the path that has a hole in its place.
fn places(path: &str, reader: &LanguageReader) -> Vec<(String, Spelled)> {
    let names = Vec::from_iter(path.split('/'));
    let mut found = Vec::new();
    for (depth, name) in names.iter().enumerate() {
        let in_name = if depth + 1 == names.len() { in_file_name(name, reader) } else { in_folder_name(name, reader) };
        found.extend(in_name.map(|(name, member)| (depth, name, member)));
    }
    let mut places = Vec::new();
    for (place, (_, _, member)) in found.iter().enumerate() {
        // A path may name its language twice, as `de/app_de.ts` does.
        let mut holed = names.clone();
        for (depth, name, _) in found[place..].iter().filter(|(_, _, other)| other.spelling == member.spelling) {
            holed[*depth] = name;
            places.push((holed.join("/"), member.clone()));
        }
    }
    places
}

fn in_folder_name(name: &str, reader: &LanguageReader) -> Option<(String, Spelled)> {
    let spelling = name.strip_prefix("values-").or(name.strip_suffix(".lproj")).unwrap_or(name);
    let at = if name.starts_with("values-") { "values-".len() } else { 0 };
    holed(name, at..at + spelling.len(), reader)
}

/// The last language that comes before a dot, and after a dot, a `_`, a `-` or nothing.
fn in_file_name(name: &str, reader: &LanguageReader) -> Option<(String, Spelled)> {
    name.rmatch_indices('.').find_map(|(end, _)| {
        let start = name[..end].rfind('.').map_or(0, |dot| dot + 1);
        let later = name[start..end].match_indices(['_', '-']).map(|(at, _)| start + at + 1);
        [start].into_iter().chain(later).find_map(|start| holed(name, start..end, reader))
    })
}

fn holed(name: &str, span: std::ops::Range<usize>, reader: &LanguageReader) -> Option<(String, Spelled)> {
    let spelling = &name[span.clone()];
    let member = Spelled { language: reader.read(spelling)?, spelling: spelling.to_owned() };
    Some(([&name[..span.start], HOLE, &name[span.end..]].concat(), member))
}
