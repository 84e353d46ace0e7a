//! The key at the top of one of Rails's locale files, which names its language.

use std::path::Path;

use lichen_core::{Error, Language, Result};

use crate::identify::are_close;
use crate::yaml::{Kind, Member, Node, parse};
use crate::{Document, input};

/// The language that a member's key is the tag of, if the member could hold that language's texts.
fn language(member: &Member) -> Option<Language> {
    let language: Language = member.name.parse().ok()?;
    let may_hold_texts = member.key.is_some() && (member.node.kind == Kind::Mapping || member.node.is_blank());
    // `nav` is Navajo's code of three letters, but its tag is `nv`.
    let code = member.name.split(['-', '_', '@']).next()?;
    (may_hold_texts && code.eq_ignore_ascii_case(language.code()) && !member.name.contains('.')).then_some(language)
}

/// Whether a file or its folder is named after a key, as `pt-BR.yml`, `devise.pt-BR.yml` and `pt-BR/app.yml` are.
fn is_named_after(path: &Path, key: &str) -> bool {
    let mut names = path.iter().rev().take(2).map(|name| name.to_string_lossy());
    names.any(|name| name == key || name.split(['.', '_']).any(|part| part == key))
}

/// The language that a file's only key names. Many short words are also codes, as `app` and `to_do` are, so one of
/// three letters needs the file's name to bear it out, and any subtags must be spelled as a region or a script is.
pub(super) fn declared_language(tree: &Node, path: &Path) -> Option<Language> {
    let [only] = &tree.members[..] else { return None };
    let language = language(only).filter(|language| language.english_name().is_some())?;
    let is_usual = language.code().len() == 2 && language.to_string() == only.name.replace('_', "-");
    (is_usual && language.variants().is_empty() || is_named_after(path, &only.name)).then_some(language)
}

/// Whether a source has its texts under a key that names its language, which is `from` if that is known.
pub(super) fn has_root(source: &Document, tree: &Node, from: Option<&Language>) -> Result<bool> {
    let Some(from) = from else { return Ok(declared_language(tree, &source.path).is_some()) };
    let is_source = |member: &Member| language(member).is_some_and(|found| found.current_code() == from.current_code());
    match &tree.members[..] {
        [only] => Ok(is_source(only)),
        all @ [_, second, ..] if all.iter().any(is_source) && all.iter().all(|one| language(one).is_some()) => {
            Err(error(source, second, "a second language begins here; give each a file of its own"))
        }
        _ => Ok(false),
    }
}

/// Refuses a translation whose top does not correspond to its source's, since the program would not find its drafts.
pub(super) fn check_translation(target: &Document, source: &Node, has_root: bool, to: &Language) -> Result<()> {
    let tree = parse(&target.path, &target.text)?;
    let is_target = |member: &Member| {
        language(member).is_some_and(|found| found.current_code() == to.current_code() || are_close(&found, to))
            || member.name.parse().is_ok_and(|found: Language| found == *to)
                && is_named_after(&target.path, &member.name)
    };
    let is_in_source = |member: &Member| source.members.iter().any(|one| one.name == member.name);
    match &tree.members[..] {
        [first, ..] if has_root && !is_target(first) => {
            let problem = format!(
                "the source's texts are under its language, and these are not under {to}; put them under `{to}:`"
            );
            Err(error(target, first, &problem))
        }
        [first, second, ..] if has_root => Err(error(
            target,
            second,
            &format!("this is outside `{}:`; indent it, or move it to another file", first.name),
        )),
        [only] if !has_root && is_target(only) && !is_in_source(only) => Err(error(
            target,
            only,
            "these texts are under a language, and the source's are not; write both files alike",
        )),
        _ => Ok(()),
    }
}

fn error(document: &Document, member: &Member, problem: &str) -> Error {
    Error::at_line(&document.path, input::line_at(&document.text, member.span.start), problem)
}
