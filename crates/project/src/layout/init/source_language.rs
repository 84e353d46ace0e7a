//! Infers the language that a repository's texts are first written in.

use lichen_core::Language;

use super::groups::{Group, ending};
use super::sets::{is_unmistakable, lone_target};
use super::tree::Tree;

/// How many groups are asked, from the largest. Each may have a file read.
const MOST_VOTERS: usize = 20;

/// How many of a group's bilingual files are asked for their source language.
const MOST_ASKED: usize = 5;

/// The language that most files point to. English is the default.
pub(super) fn infer(tree: &Tree, groups: &[Group]) -> Language {
    let english: Language = "en".parse().expect("a language code");
    let mut votes = Vec::new();
    let voters = || {
        let major = groups.iter().filter(|group| group.major_members().next().is_some());
        major.filter(|group| tree.suits_its_ending(&group.path_of(&group.members[0].spelling))).take(MOST_VOTERS)
    };
    for group in voters() {
        votes.extend(vote(tree, group, &english).map(|language| (language, group.members.len())));
    }
    for path in tree.paths.iter().filter(|path| ending(path) == "xcstrings").take(MOST_VOTERS) {
        let Some(languages) = tree.read(path).map(|file| file.languages()) else { continue };
        votes.extend(languages.source.map(|source| (source, languages.targets.len() + 1)));
    }
    let total = |language: &Language| -> usize {
        votes.iter().filter(|(other, _)| other.is_equivalent(language)).map(|(_, weight)| weight).sum()
    };
    let elected = votes.iter().map(|(language, _)| language).max_by_key(|one| (total(one), one.subtags().is_empty()));
    let of_lone_source = || tree.other_language(tree.paths.iter().find(|path| lone_target(path).is_some())?, &english);
    let of_fullest = || fullest(tree, voters().find(|group| group.members.len() > 1 || is_unmistakable(group))?);
    elected.cloned().or_else(of_fullest).or_else(of_lone_source).unwrap_or(english)
}

/// The language that a group's files declare as their source, or that its unmarked file is in, or else its English.
fn vote(tree: &Tree, group: &Group, english: &Language) -> Option<Language> {
    if group.format.is_bilingual() {
        // A single file may name its own language by mistake.
        let files = group.members.iter().take(MOST_ASKED).filter_map(|one| tree.read(&group.path_of(&one.spelling)));
        let declared = Vec::from_iter(files.filter_map(|file| file.languages().source));
        let commonest = declared.iter().max_by_key(|one| declared.iter().filter(|other| other == one).count());
        return commonest.or(Some(english)).cloned();
    }
    let languages = group.members.iter().map(|member| &member.language);
    match group.unmarked_paths().iter().find(|path| tree.paths.contains(*path)) {
        Some(unmarked) => tree.other_language(unmarked, english).or(Some(english.clone())),
        None => languages.filter(|one| one.current_code() == "en").max_by_key(|one| one.closeness(english)).cloned(),
    }
}

/// The language of the member that has the most texts, since translations lag behind their source.
fn fullest(tree: &Tree, group: &Group) -> Option<Language> {
    let members = group.members.iter().rev();
    let fullest =
        members.max_by_key(|one| tree.texts(&group.path_of(&one.spelling), &one.language).map(|all| all.len()));
    fullest.map(|member| member.language.clone())
}
