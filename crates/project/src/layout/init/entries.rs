//! Turns sets of files into entries, with one wildcard in place of many entries where it takes in nothing wrong.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::groups::{HOLE, ending};
use super::sets::{Set, folder_of};
use crate::layout::entry::Entry;
use crate::layout::naming::{Convention, lists};
use crate::layout::pattern::Pattern;
use crate::layout::root::Root;

/// The endings of files that are all for translation, so that `*` may take in a source with no language in its path.
/// Beside `Messages.properties` there may be a `log4j.properties`, and beside `strings.xml` a `keys.xml`.
const ALL_TEXT_ENDINGS: &str = "htm html markdown md mdx po resw resx";
/// This many sets get a wildcard even if it takes in many untranslated files.
const MANY_SETS: usize = 10;
/// With the language in the files' names, `**` needs this many folders, as it costs a walk at each run.
const MANY_FOLDERS: usize = 3;

/// The two patterns of an entry.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Patterns {
    pub source: Option<String>,
    pub target: Option<String>,
}

/// The part of a path around the folders and the stem that a source shares with its translations.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Frame {
    before: String,
    after: String,
}

/// What some sets have in common, if one entry could describe them all.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Family {
    source: Option<Frame>,
    target: Frame,
    is_marked: bool,
}

/// A set, with the folders that its family leaves open. They end in `/` unless there are none.
#[derive(Clone, Copy)]
struct Relative<'a> {
    set: &'a Set,
    folders: &'a str,
}

struct Writer<'a> {
    root: &'a Root,
    /// The files that a set or an earlier wildcard has.
    taken: HashSet<String>,
    entries: Vec<Patterns>,
}

/// The entries that describe `sets`, sorted. `taken` has the paths of the sets' files.
pub(super) fn entries(root: &Root, sets: &[Set], taken: HashSet<String>) -> Vec<Patterns> {
    let mut writer = Writer { root, taken, entries: Vec::new() };
    let mut families: BTreeMap<Family, Vec<Relative>> = BTreeMap::new();
    for set in sets {
        match family_of(set) {
            Some((family, folders)) => families.entry(family).or_default().push(Relative { set, folders }),
            None => writer.add_plain(set),
        }
    }
    for (family, relatives) in &families {
        writer.add_family(family, relatives, "");
    }
    writer.entries.sort_by_cached_key(|entry| entry.source.clone().or(entry.target.clone()));
    writer.entries
}

fn family_of(set: &Set) -> Option<(Family, &str)> {
    let target = set.target.as_deref()?;
    let is_marked = set.is_marked();
    if !is_marked && !lists(ALL_TEXT_ENDINGS, ending(target)) {
        return None;
    }
    let folder = folder_of(target);
    let name = &target[folder.len()..];
    let stem = match name.split_once(HOLE) {
        Some((before, _)) => before.strip_suffix(['.', '_', '-'])?,
        None => name.rsplit_once('.')?.0,
    };
    let below_language = folder.rsplit_once(HOLE).and_then(|(_, rest)| rest.split_once('/'));
    let mut folders = below_language.map_or(folder, |(_, below)| below);
    let is_shared = |folders: &str, source: &str| format!("/{}", folder_of(source)).ends_with(&format!("/{folders}"));
    while !folders.is_empty() && set.source.as_ref().is_some_and(|source| !is_shared(folders, source)) {
        folders = folders.split_once('/')?.1;
    }
    let frame = |path: &str| {
        let before = folder_of(path).strip_suffix(folders)?.to_owned();
        Some(Frame { before, after: path[folder_of(path).len()..].strip_prefix(stem)?.to_owned() })
    };
    let source = match &set.source {
        Some(source) => Some(frame(source)?),
        None => None,
    };
    Some((Family { source, target: frame(target)?, is_marked }, folders))
}

impl Writer<'_> {
    fn add_plain(&mut self, set: &Set) {
        let target = set.target.as_ref().map(|target| with_placeholder(target, &[set]));
        self.entries.push(Patterns { source: set.source.clone(), target });
    }

    /// Describes those of a family's sets that are in `folder` or below it.
    fn add_family(&mut self, family: &Family, relatives: &[Relative], folder: &str) {
        let is_by_folder = family.target.before.contains(HOLE);
        let mut by_next: BTreeMap<&str, Vec<Relative>> = BTreeMap::new();
        for relative in relatives {
            let end = relative.folders[folder.len()..].find('/').map_or(0, |end| end + 1);
            by_next.entry(&relative.folders[..folder.len() + end]).or_default().push(*relative);
        }
        let folders = BTreeSet::from_iter(relatives.iter().map(|relative| relative.folders)).len();
        // A folder of pages in the source language is for translation whole, however little of it has been.
        let is_site = family.is_marked && is_by_folder && is_page(&family.target.after);
        let is_deep = is_site || by_next.len() > 1 && folders >= if is_by_folder { 2 } else { MANY_FOLDERS };
        let is_at_root = folder.is_empty() && family.source.as_ref().unwrap_or(&family.target).before.is_empty();
        if is_deep && !is_at_root && self.add_wildcard(family, relatives, &format!("{folder}**/*")) {
            return;
        }
        for (next, relatives) in by_next {
            if next != folder {
                self.add_family(family, &relatives, next);
            } else if !self.add_wildcard(family, &relatives, &format!("{folder}*")) {
                relatives.iter().for_each(|relative| self.add_plain(relative.set));
            }
        }
    }

    /// Adds one entry for some sets, unless it would take in the wrong files or only one. It returns whether it did.
    fn add_wildcard(&mut self, family: &Family, relatives: &[Relative], wildcard: &str) -> bool {
        let sets = Vec::from_iter(relatives.iter().map(|relative| relative.set));
        let framed = |frame: &Frame| format!("{}{wildcard}{}", frame.before, frame.after);
        let target = with_placeholder(&framed(&family.target), &sets);
        let patterns = Patterns { source: family.source.as_ref().map(framed), target: Some(target) };
        let Some(entry) = parsed(&patterns) else { return false };
        let members = entry.members(self.root);
        let mut paths = HashSet::new();
        for member in &members {
            paths.insert(member.name.clone());
            if let Some(target) = &entry.target {
                paths.extend(member.translations.iter().map(|one| target.fill(&member.wildcards, &one.spelling)));
            }
        }
        let own = HashSet::<String>::from_iter(sets.iter().flat_map(|set| set.paths()));
        let is_mostly_translated = 4 * sets.len() >= 3 * members.len() || sets.len() >= MANY_SETS;
        let fits = members.len() > 1
            && (family.is_marked || is_mostly_translated)
            && sets.iter().flat_map(|set| &set.source).all(|source| paths.contains(source))
            && paths.iter().all(|path| own.contains(path) || !self.taken.contains(path));
        if fits {
            self.taken.extend(paths);
            self.entries.push(patterns);
        }
        fits
    }
}

fn is_page(path: &str) -> bool {
    lists("htm html markdown md mdx", ending(path))
}

fn parsed(patterns: &Patterns) -> Option<Entry> {
    let parse = |text: &Option<String>| text.as_deref().map(Pattern::parse).transpose().ok();
    Entry::new(0, parse(&patterns.source)?, parse(&patterns.target)?, None).ok()
}

/// `path` with the placeholder of the convention that the sets follow, or else that their format usually does.
fn with_placeholder(path: &str, sets: &[&Set]) -> String {
    let spellings = || sets.iter().flat_map(|set| &set.spellings);
    let count = |mark: char| spellings().filter(|spelling| spelling.contains(mark)).count();
    let is_usually_locale = lists("arb po properties ts", ending(path)) || path.contains("_locales/{}/");
    let convention = if path.contains("values-{}/") {
        Convention::Android
    } else if path.contains("{}.lproj/") {
        Convention::Apple
    } else if count('-') > count('_') {
        let has_capital = spellings().any(|spelling| spelling.contains(char::is_uppercase));
        if has_capital { Convention::Tag } else { Convention::LowerCase }
    } else if ending(path) == "po" || count('@') > 0 {
        Convention::Gettext
    } else if count('_') > 0 || is_usually_locale {
        Convention::Locale
    } else {
        Convention::Tag
    };
    path.replace(HOLE, convention.placeholder())
}
