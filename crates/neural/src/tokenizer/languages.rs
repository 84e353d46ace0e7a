//! Matches a user's language to the names that models use: `de`, `deu`, `deu_Latn`, `pt_BR`, `cmn_Hans`.

use lichen_core::Language;

/// A code as people write it, and one that models use for its usual written form.
#[rustfmt::skip]
const STAND_INS: [(&str, &str); 25] = [
    ("ar", "arb"), ("ay", "ayr"), ("az", "azj"), ("bs", "sh"), ("et", "ekk"), ("fa", "pes"), ("ff", "fuv"),
    ("hr", "sh"), ("kr", "knc"), ("ku", "kmr"), ("lv", "lvs"), ("mg", "plt"), ("mn", "khk"), ("ms", "zsm"),
    ("ne", "npi"), ("om", "gaz"), ("or", "ory"), ("ps", "pbt"), ("qu", "quy"), ("sq", "als"), ("sr", "sh"),
    ("sw", "swh"), ("uz", "uzn"), ("yi", "ydd"), ("zh", "cmn"),
];

/// The value of the name that suits `wanted` best. A name in another script than the one asked for never does.
pub(super) fn choose<'a, T>(wanted: &Language, names: impl Iterator<Item = (&'a str, T)>) -> Option<T> {
    let ranked = names.filter_map(|(name, value)| {
        // OPUS-MT's own code.
        let offered: Language = if name == "pob" { "pt-BR" } else { name }.parse().ok()?;
        let scripts = script(wanted).zip(script(&offered).filter(|_| !offered.subtags().is_empty()));
        if !is_written_as(wanted, &offered) || scripts.is_some_and(|(wanted, offered)| wanted != offered) {
            return None;
        }
        let shared = offered.subtags().iter().filter(|subtag| wanted.subtags().contains(subtag)).count();
        let is_stand_in = offered.code() != wanted.code();
        // Lowest first. The name itself comes last only to make the choice repeatable.
        Some(((scripts.is_none(), is_stand_in, shared == 0, offered.subtags().len() - shared, name), value))
    });
    ranked.min_by_key(|&(rank, _)| rank).map(|(_, value)| value)
}

/// Whether `stated` names one language, and another than `wanted`. Groups such as `gem` or `ROMANCE` never do.
pub(super) fn contradicts(stated: &str, wanted: &Language) -> bool {
    stated.parse::<Language>().is_ok_and(|stated| {
        stated.code().len() == 2
            && stated.english_name().is_some()
            && !is_written_as(wanted, &stated)
            && !is_written_as(&stated, wanted)
    })
}

fn is_written_as(wanted: &Language, offered: &Language) -> bool {
    wanted.current_code() == offered.current_code() || STAND_INS.contains(&(wanted.code(), offered.code()))
}

fn script(language: &Language) -> Option<&str> {
    let named = language.standard_subtags().find(|subtag| subtag.len() == 4);
    let traditional = language.subtags().iter().any(|region| matches!(region.as_str(), "TW" | "HK" | "MO"));
    named.or((language.code() == "zh").then_some(if traditional { "Hant" } else { "Hans" }))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(wanted: &str, names: &'static str) -> Option<&'static str> {
        choose(&wanted.parse().unwrap(), names.split(' ').map(|name| (name, name)))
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
            ("zh_TW", "en zh", "zh"),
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
        assert_eq!(chosen("de", "nld fra"), None);
    }

    #[test]
    fn only_a_single_other_language_contradicts() {
        let german = "de".parse().unwrap();
        assert!(["fr", "fra"].iter().all(|stated| contradicts(stated, &german)));
        assert!(!["de", "deu", "gem", "mul", "ROMANCE", "de+nl", ""].iter().any(|stated| contradicts(stated, &german)));
    }
}
