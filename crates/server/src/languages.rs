//! Which engines answer for a client's language, how languages are listed, and the language of a text.

use lichen_core::{Closeness, Language, Result};
use lichen_engine::Formality;
use lichen_formats::identify::recognised;
use whatlang::Detector;

/// Enough to tell a language by.
const DETECTED_BYTES: usize = 2000;

/// How close the language that an engine writes is to the one that is asked for, or `None` if it must not answer.
///
/// Another region may answer, but not the opposite of what was asked: `de@informal` for `de@formal`, or `pt-BR` for
/// `pt-PT`, which projects translate as two languages.
pub fn closeness_as_target(own: &Language, asked: &Language) -> Option<Closeness> {
    let is_brazilian = |language: &Language| Some(language.region().filter(|_| language.code() == "pt")? == "BR");
    let is_opposite =
        |side: &dyn Fn(&Language) -> Option<bool>| side(own).zip(side(asked)).is_some_and(|(a, b)| a != b);
    own.closeness(asked).filter(|_| !is_opposite(&is_brazilian) && !is_opposite(&is_formal))
}

/// Whether the tag asks for formal or informal address, as Weblate's `de@formal` and `de@informal` do.
pub fn is_formal(language: &Language) -> Option<bool> {
    Formality::of_tag(language).map(|formality| formality == Formality::Formal)
}

/// Whether two codes name one language, in whatever script or region.
pub fn is_same_language(code: &str, other: &str) -> bool {
    parse(code).is_ok_and(|one| parse(other).is_ok_and(|other| one.nearness(&other).is_some()))
}

/// Reads a client's code. LibreTranslate has two of its own.
pub fn parse(code: &str) -> Result<Language> {
    match code {
        "zt" => "zh-Hant",
        "pb" => "pt-BR",
        code => code,
    }
    .parse()
}

/// The codes to list a language by, the most exact first.
///
/// A client that knows no regions finds it under the bare code. Weblate falls back on the bare code for any script, so
/// a language that was given with a script is listed only with it.
pub fn codes(language: &Language) -> Vec<String> {
    let bare: Option<Language> = language.code().parse().ok();
    let needs_script = language.states_script()
        || language.current_code() == "zh"
        || bare.is_some_and(|bare| bare.script() != language.script());
    let script = language.script().filter(|_| needs_script);
    let mut all = Vec::new();
    for code in [language.code(), language.current_code()] {
        let general = script.map_or_else(|| code.to_owned(), |script| format!("{code}-{script}"));
        let regional = language.region().map(|region| format!("{general}-{region}"));
        if !language.variants().is_empty() {
            all.push(format!("{}@{}", regional.as_ref().unwrap_or(&general), language.variants().join("-")));
        }
        all.extend(regional);
        all.push(general);
        if language.code() == language.current_code() {
            break;
        }
    }
    if language.subtags().is_empty() && !all.iter().any(|code| code == language.code()) {
        all.push(language.code().to_owned());
    }
    all
}

/// The English name of a listed code, such as "Portuguese (BR)".
pub fn name(code: &str) -> String {
    let language = code.parse::<Language>().ok();
    match language.as_ref().and_then(|language| Some((language.english_name()?, language.subtags()))) {
        Some((name, [])) => name.to_owned(),
        Some((name, subtags)) => format!("{name} ({})", subtags.join(", ")),
        None => code.to_owned(),
    }
}

/// The likeliest of the candidates, with a confidence from 0 to 1. With nothing to go by, it is the first, at 0.
pub fn detect<'a>(text: &str, candidates: &[&'a Language]) -> Option<(&'a Language, f64)> {
    let first = *candidates.first()?;
    let text = &text[..text.floor_char_boundary(DETECTED_BYTES)];
    if candidates.iter().all(|other| other.current_code() == first.current_code()) {
        return Some((first, 0.0));
    }
    let unknown = candidates.iter().find(|language| recognised(language).is_none());
    // A text that is in none of the known candidates is in the one that is not known.
    let detector = match unknown {
        Some(_) => Detector::new(),
        None => Detector::with_allowlist(candidates.iter().filter_map(|language| recognised(language)).collect()),
    };
    let found = detector.detect(text).and_then(|found| {
        Some((*candidates.iter().find(|language| recognised(language) == Some(found.lang()))?, found.confidence()))
    });
    found.or(Some((unknown.unwrap_or(&first), 0.0)))
}

#[test]
fn an_engine_answers_for_another_code_or_region_but_not_for_its_opposite() {
    let answers = |own, asked| closeness_as_target(&parse(own).unwrap(), &parse(asked).unwrap()).is_some();
    for (own, asked) in
        [("no", "NB"), ("he", "iw"), ("zh-TW", "zt"), ("pt-BR", "pb"), ("pt-BR", "pt"), ("de-DE", "de-AT")]
    {
        assert!(answers(own, asked), "{own} for {asked}");
    }
    for (own, asked) in [("nn", "nb"), ("zh", "zt"), ("zh_Hant", "zh"), ("pt-PT", "pb"), ("de@informal", "de@formal")] {
        assert!(!answers(own, asked), "{own} for {asked}");
    }
}

#[test]
fn a_language_is_listed_only_by_codes_that_it_answers_for() {
    for (tag, listed) in [
        ("de", "de"),
        ("pt_BR", "pt-BR pt"),
        ("de@formal", "de@formal de"),
        ("iw", "iw he"),
        ("zh", "zh-Hans zh"),
        ("zh_HK", "zh-Hant-HK zh-Hant"),
        ("sr@latin", "sr-Latn"),
        ("pa_PK", "pa-Arab-PK pa-Arab"),
    ] {
        let language = parse(tag).unwrap();
        assert_eq!(codes(&language).join(" "), listed);
        assert!(listed.split(' ').all(|code| closeness_as_target(&language, &parse(code).unwrap()).is_some()), "{tag}");
    }
}
