//! Clients' language codes against the engines', and the language of a text.

use lichen_core::{Language, Result};
use whatlang::{Detector, Lang};

/// Enough to tell a language by.
const DETECTED_BYTES: usize = 2000;

/// Its script or region, in one spelling. A region of Chinese stands for its script.
pub fn variety(language: &Language) -> Option<&str> {
    Some(match (language.code(), language.standard_subtags().next()?) {
        ("zh", "CN" | "SG") => "Hans",
        ("zh", "TW" | "HK" | "MO") => "Hant",
        (_, other) => other,
    })
}

/// How well an engine's language serves for the one that is asked, if it does: `pt` for `pt-BR`, but not `pt-PT`.
pub fn fit(own: &Language, asked: &Language) -> Option<u8> {
    match (variety(own), variety(asked)) {
        _ if own.current_code() != asked.current_code() => None,
        _ if own == asked => Some(3),
        (ours, theirs) if ours == theirs => Some(2),
        (None, _) | (_, None) => Some(1),
        _ => None,
    }
}

/// With LibreTranslate's own codes for two varieties.
pub fn parse(code: &str) -> Result<Language> {
    match code {
        "zt" => "zh-Hant",
        "pb" => "pt-BR",
        code => code,
    }
    .parse()
}

/// The codes to list it by, the most exact first. A client that knows no regions finds it under the bare code, but one
/// that wants another script must not fall back on it.
pub fn codes(language: &Language) -> Vec<String> {
    let code = language.code();
    match variety(language) {
        None => vec![code.to_owned()],
        Some(script) if script.len() == 4 => vec![format!("{code}-{script}")],
        Some(region) => vec![format!("{code}-{region}"), code.to_owned()],
    }
}

pub fn name(code: &str) -> String {
    let language = code.parse::<Language>().ok();
    match language.as_ref().and_then(|language| Some((language.english_name()?, variety(language)))) {
        Some((name, Some(variety))) => format!("{name} ({variety})"),
        Some((name, None)) => name.to_owned(),
        None => code.to_owned(),
    }
}

/// The likeliest of the candidates, with a confidence from 0 to 1. With nothing to go by, it is the first, at 0.
pub fn detect<'a>(text: &str, candidates: &[&'a Language]) -> Option<(&'a Language, f64)> {
    let (first, text) = (*candidates.first()?, &text[..text.floor_char_boundary(DETECTED_BYTES)]);
    if candidates.iter().all(|other| other.code() == first.code()) {
        return Some((first, 0.0));
    }
    let unknown = candidates.iter().find(|language| detectable(language).is_none());
    // A text that is in none of the known candidates is in the one that is not known.
    let detector = match unknown {
        Some(_) => Detector::new(),
        None => Detector::with_allowlist(candidates.iter().filter_map(|language| detectable(language)).collect()),
    };
    let found = detector.detect(text).and_then(|found| {
        Some((*candidates.iter().find(|language| detectable(language) == Some(found.lang()))?, found.confidence()))
    });
    found.or(Some((unknown.unwrap_or(&first), 0.0)))
}

fn detectable(language: &Language) -> Option<Lang> {
    Lang::from_code(match language.code() {
        "zh" => "cmn",
        "fa" => "pes",
        "no" => "nob",
        _ => language.three_letters(),
    })
}

#[test]
fn a_client_may_have_another_code_for_the_language() {
    let fits = |own, asked| fit(&parse(own).unwrap(), &parse(asked).unwrap()).is_some();
    assert!(fits("no", "NB") && fits("he", "iw") && fits("zh-TW", "zt") && fits("pt-BR", "pb"));
    assert!(!fits("nn", "nb") && !fits("zh-CN", "zt") && !fits("pt-PT", "pb"));
}
