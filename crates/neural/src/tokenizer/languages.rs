//! Finds a user's language among the names that models use: `de`, `deu`, `deu_Latn`, `pt_BR`, `cmn_Hans`.

use std::cmp::Reverse;

use lichen_core::{Language, Nearness};

/// Models' names that CLDR's aliases do not explain, and the language that each stands for.
const OWN_NAMES: [(&str, &str); 5] = [("fuv", "ff"), ("ns", "nso"), ("pbt", "ps"), ("pob", "pt-BR"), ("quy", "qu")];

/// Macrolanguages whose text mixes several standards. A model that also has a name for the wanted standard, such as
/// `hrv` beside `hbs` or `nob` beside `nor`, writes it more reliably under that name.
const MIXED_NAMES: [&str; 5] = ["fas", "hbs", "nor", "sh", "zho"];

/// Whether a name in another script than the wanted one may be chosen.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scripts {
    Same,
    Any,
}

/// The value of the name that is closest to `wanted`.
pub(super) fn choose<'a, T>(
    wanted: &Language,
    scripts: Scripts,
    names: impl Iterator<Item = (&'a str, T)>,
) -> Option<T> {
    let offers = Vec::from_iter(names.filter_map(|(name, value)| Some((name, read(name, wanted)?, value))));
    let has_other_script = offers.iter().any(|(_, offered, _)| offered.nearness(wanted) == Some(Nearness::OtherScript));
    let ranked = offers.into_iter().filter_map(|(name, offered, value)| {
        let nearness =
            offered.nearness(wanted).filter(|&near| near > Nearness::OtherScript || scripts == Scripts::Any)?;
        let is_one_standard = !MIXED_NAMES.contains(&split(name).0);
        // A model that has `cmn_Hans` and `cmn_Hant` learned the bare `cmn` from text in mixed scripts. Where it has one
        // script, as with `pan` and `pan_Guru`, the bare name is the one that its published scores are for.
        let suits_scripts = offered.states_script() == has_other_script;
        // The name itself comes last only to make the choice repeatable.
        let rank =
            (nearness.min(Nearness::Same), is_one_standard, suits_scripts, offered.closeness(wanted), Reverse(name));
        Some((rank, value))
    });
    ranked.max_by_key(|&(rank, _)| rank).map(|(_, value)| value)
}

/// Whether `stated` names one language, and not `wanted`. Groups such as `gem` or `ROMANCE` never do.
pub(super) fn contradicts(stated: &str, wanted: &Language, scripts: Scripts) -> bool {
    let is_one_language = read(stated, wanted).is_some_and(|one| one.code().len() == 2 && one.english_name().is_some());
    is_one_language && choose(wanted, scripts, [(stated, ())].into_iter()).is_none()
}

/// A name's language code, and the rest of it.
fn split(name: &str) -> (&str, &str) {
    name.split_at(name.find(['_', '-']).unwrap_or(name.len()))
}

fn read(name: &str, wanted: &Language) -> Option<Language> {
    let (code, subtags) = split(name);
    let code = match code {
        _ if code == wanted.code() => code,
        // CLDR takes Serbo-Croatian for Serbian, but a model of it writes Bosnian and Croatian as well.
        "sh" | "hbs" if ["bs", "hr"].contains(&wanted.current_code()) => wanted.current_code(),
        _ => OWN_NAMES.iter().find(|(own, _)| *own == code).map_or(code, |(_, usual)| usual),
    };
    format!("{code}{subtags}").parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(wanted: &str, names: &'static str) -> Option<&'static str> {
        choose(&wanted.parse().unwrap(), Scripts::Same, names.split(' ').map(|name| (name, name)))
    }

    #[test]
    fn the_closest_name_wins() {
        for (wanted, names, best) in [
            ("de-AT", "dan_Latn deu_Latn", "deu_Latn"),
            ("pt-BR", "pt pt_BR pt_PT", "pt_BR"),
            ("pt", "pt_BR pt pt_PT", "pt"),
            ("pt-BR", "pob por", "pob"),
            ("pt", "pob por", "por"),
            ("zh", "zho_Hant zho_Hans", "zho_Hans"),
            ("zh_TW", "cmn cmn_Hans cmn_Hant yue_Hant", "cmn_Hant"),
            ("zh", "cmn cmn_Hans cmn_Hant", "cmn_Hans"),
            ("iw", "he yi", "he"),
            ("fil", "fi tl", "tl"),
            ("ko", "kor_Hang jpn_Jpan", "kor_Hang"),
            ("fa", "prs_Arab pes_Arab", "pes_Arab"),
            ("ps", "pbt_Arab pes_Arab", "pbt_Arab"),
            ("pbt", "pbt_Arab pes_Arab", "pbt_Arab"),
            ("tw", "aka_Latn twi_Latn", "twi_Latn"),
            ("hr", "sh sl", "sh"),
            ("hr", "hbs hrv", "hrv"),
            ("no", "nno nob nor", "nob"),
            ("pa", "pan pan_Guru", "pan"),
            ("sr@latin", "srp_Cyrl srp_Latn", "srp_Latn"),
            ("ar", "ary_Arab arb_Arab", "arb_Arab"),
            ("nb", "nl no", "no"),
        ] {
            assert_eq!(chosen(wanted, names), Some(best), "{wanted}");
        }
    }

    #[test]
    fn another_script_or_language_is_no_match() {
        assert_eq!(chosen("sr-Latn", "srp_Cyrl"), None);
        assert_eq!(chosen("zh_TW", "en zh"), None);
        assert_eq!(chosen("zh", "zho_Hant"), None);
        assert_eq!(chosen("de", "nld fra"), None);
    }

    #[test]
    fn only_a_single_other_language_contradicts() {
        let german = "de".parse().unwrap();
        assert!(["fr", "fra"].iter().all(|stated| contradicts(stated, &german, Scripts::Same)));
        assert!(!["de", "deu", "gem", "mul", "ROMANCE", "de+nl", ""].iter().any(|stated| contradicts(
            stated,
            &german,
            Scripts::Same
        )));
    }
}
