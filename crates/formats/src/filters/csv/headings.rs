//! What the heading of a column says that it holds.

use std::collections::HashMap;
use std::sync::LazyLock;

use lichen_core::Language;

use crate::languages::names;
use crate::po::plural_rules::usual_rule;

/// The most bytes of a heading that is understood.
const MAX_BYTES: usize = 80;

/// The headings of each kind of column, in lower case and without spaces or punctuation.
const ROLES: [(Heading, &str); 6] = [
    (Heading::Key, "key keys id identifier name stringid stringkey stringname keyname resourceid resourcekey"),
    (Heading::Context, "context msgctxt"),
    (Heading::Comment, "comment comments note notes description developercomment developercomments sharedcomments"),
    (Heading::MaxLength, "maxlength maxlen maximumlength maxchars maxcharacters charlimit characterlimit limit"),
    (Heading::Source, "source sourcetext sourcestring src msgid original"),
    (Heading::Target, "target targettext tgt msgstr translation"),
];

/// The subtags that a word after a language's name stands for, as in `Portuguese (Brazil)`.
const VARIETIES: [(&str, &str); 14] = [
    ("simplified", "Hans"),
    ("traditional", "Hant"),
    ("latin", "Latn"),
    ("cyrillic", "Cyrl"),
    ("brazil", "BR"),
    ("brasil", "BR"),
    ("portugal", "PT"),
    ("spain", "ES"),
    ("mexico", "MX"),
    ("latin america", "419"),
    ("canada", "CA"),
    ("united states", "US"),
    ("united kingdom", "GB"),
    ("uk", "GB"),
];

/// The languages that have two-letter codes, by their names in English and in themselves.
static BY_NAME: LazyLock<HashMap<String, Language>> = LazyLock::new(|| {
    let codes = ('a'..='z').flat_map(|first| ('a'..='z').map(move |second| String::from_iter([first, second])));
    let mut known = Vec::from_iter(codes.filter_map(|code| of_code(&code)));
    // Of two codes with one name, such as `iw` and `he`, the current one is to win.
    known.sort_by_key(|language| language.code() == language.current_code());
    let named =
        |language: Language| names(&language, &[&language]).into_iter().map(move |name| (name, language.clone()));
    known.into_iter().flat_map(named).collect()
});

/// What a column holds.
#[derive(Clone, PartialEq)]
pub(super) enum Heading {
    Key,
    Context,
    Comment,
    MaxLength,
    /// The sources, in a language that is not named.
    Source,
    /// The translations, in a language that is not named.
    Target,
    Language(Language),
    /// Something to do with a language, such as `German (old)`.
    About(Language),
    Other,
}

/// The headings of a row's cells.
pub(super) fn of_row<'a>(cells: impl Iterator<Item = &'a str>) -> Vec<Heading> {
    let mut headings: Vec<Heading> = Vec::new();
    for cell in cells.map(str::trim) {
        // Before the languages these head an id and a number. After a key and a language they are languages too.
        let is_code = ["id", "no"].iter().any(|code| code.eq_ignore_ascii_case(cell));
        let follows_texts = headings.iter().any(Heading::has_texts);
        headings.push(match role(cell) {
            _ if cell.len() > MAX_BYTES => Heading::Other,
            _ if cell.is_empty() && headings.is_empty() => Heading::Key,
            Some(_) if is_code && follows_texts && (cell == "id" || headings.contains(&Heading::Key)) => language(cell),
            Some(role) => role,
            None if is_code && !follows_texts && (cell != "no" || headings.is_empty()) => Heading::Other,
            None => language(cell),
        });
    }
    headings
}

impl Heading {
    /// Whether the column has the strings of some language.
    pub fn has_texts(&self) -> bool {
        matches!(self, Self::Source | Self::Target | Self::Language(_))
    }
}

/// The heading for a new language, in the manner of `model`, which heads another.
pub(super) fn like(model: &str, language: &Language) -> String {
    let code = if model.contains('_') { language.locale_name() } else { language.tag() };
    let name = language
        .english_name()
        .filter(|name| BY_NAME.get(&name.to_lowercase()).is_some_and(|one| one.admits(language)));
    match (model.split_once('('), name) {
        // This is how Unity heads its columns.
        (Some((before, _)), Some(name)) => format!("{name}{}({code})", if before.ends_with(' ') { " " } else { "" }),
        (None, Some(name)) if BY_NAME.get(&name.to_lowercase()) == Some(language) && is_name(model) => name.to_owned(),
        _ => code,
    }
}

fn is_name(heading: &str) -> bool {
    BY_NAME.contains_key(&heading.trim().to_lowercase())
}

fn role(heading: &str) -> Option<Heading> {
    let word = heading.to_lowercase().replace(|character: char| !character.is_alphanumeric(), "");
    ROLES.into_iter().find(|(_, words)| words.split(' ').any(|known| known == word)).map(|(role, _)| role)
}

/// The language in a heading such as `de_DE`, `Deutsch`, `German (CH)`, `German(de)` or `Target [de]`.
fn language(heading: &str) -> Heading {
    if let Some(language) = of_code(heading) {
        return Heading::Language(language);
    }
    let (name, note) = heading.split_once(['(', '[', ':']).unwrap_or((heading, ""));
    let note = note.trim_end_matches([')', ']']).trim();
    // Unity writes `Chinese (Simplified)(zh-Hans)`.
    let last = note.rsplit(['(', '[']).next().unwrap_or(note);
    let Some(named) = BY_NAME.get(&name.trim().to_lowercase()) else {
        let is_side = role(name).is_some_and(|role| role.has_texts());
        // A rare language's name may be unknown, but its code shows it.
        let is_its_name = |found: &Language| found.english_name().is_some_and(|own| own.starts_with(name.trim()));
        let found = of_code(last).filter(|found| is_side || name.len() > 2 && is_its_name(found));
        return found.map_or(Heading::Other, Heading::Language);
    };
    let variety = VARIETIES.iter().find(|(word, _)| word.eq_ignore_ascii_case(note)).map_or(note, |known| known.1);
    let spelled = [last, &format!("{}-{variety}", named.code())].map(of_code);
    match spelled.into_iter().flatten().find(|found| found.admits(named) || found.code() == named.code()) {
        _ if note.is_empty() => Heading::Language(named.clone()),
        Some(language) => Heading::Language(language),
        None => Heading::About(named.clone()),
    }
}

/// The language of a heading that is a code. `de_comment` is none, and neither are words such as `key` and `ref`,
/// although ISO has given most such words to some small language.
fn of_code(heading: &str) -> Option<Language> {
    let language: Language = heading.parse().ok()?;
    let is_subtag = |subtag: &String| {
        subtag.len() == 2
            || subtag.bytes().all(|byte| byte.is_ascii_digit())
            || ["Latn", "Cyrl", "Hans", "Hant", "Arab", "Deva", "latin", "cyrillic", "valencia"].contains(&&**subtag)
    };
    let is_common = language.code().len() == 2 || !language.subtags().is_empty() || usual_rule(&language).is_some();
    (language.english_name().is_some() && is_common && language.subtags().iter().all(is_subtag)).then_some(language)
}
