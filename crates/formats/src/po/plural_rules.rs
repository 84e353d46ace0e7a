//! Each language's usual plural rule, as a formula for gettext.
//!
//! Where gettext has a customary rule, it stands, since existing catalogues number their forms by it. Every other
//! language has CLDR's rule for whole numbers, with the forms in CLDR's order.

use lichen_core::Language;

pub(crate) struct UsualRule {
    /// The languages' current codes, with spaces between them.
    languages: &'static str,
    /// CLDR's name for each form, in the order of the formula's values.
    names: &'static str,
    pub formula: &'static str,
}

impl UsualRule {
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.names.split(' ')
    }
}

const fn rule(names: &'static str, formula: &'static str, languages: &'static str) -> UsualRule {
    UsualRule { languages, names, formula }
}

const SLAVIC: &str = "(n%10==1 && n%100!=11 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2)";
const ALL: &str = "zero one two few many other";

const RULES: &[UsualRule] = &[
    rule(
        "other",
        "0",
        "bm bo dz hnj id ig ii ja jbo jv kde kea km ko lkt lo ms my nqo osa sah ses sg su th to tpi vi wo yo yue zh",
    ),
    rule(
        "one other",
        "(n != 1)",
        "af an asa ast az bal bem bez bg brx ca ce cgg chr ckb da de dv ee el en eo es et eu fi fo fur fy gl gsw ha haw \
         he hu ia ie io it jgo jmc ka kaj kcg kk kkj kl ks ksb ku ky lb lg lij lld mas mgo ml mn mr nah nb nd ne nl nn \
         nnh nr ny nyn om or os pap ps pt rm rof rwk saq sc scn sd sdh seh sn so sq ss ssy st sv sw syr ta te teo tig \
         tk tn tr ts ug ur uz ve vec vo vun wae xh xog yi",
    ),
    rule(
        "one other",
        "(n > 1)",
        "ak am as bho bn br csw doi fa ff fil fr gu guw hi hy kab kn kok ln mg nso oc pa pcm pt-BR si tg ti wa zu",
    ),
    rule("one other", "(n%10!=1 || n%100==11)", "is mk"),
    rule("one other", "(n%10==4 || n%10==6 || n%10==9)", "ceb"),
    rule("one other", "(n>=2 && (n<11 || n>99))", "tzm"),
    rule("one few many", SLAVIC, "be ru uk"),
    rule("one few other", SLAVIC, "bs hr sr"),
    rule("one few other", "(n==1) ? 0 : (n>=2 && n<=4) ? 1 : 2", "cs sk"),
    rule("one few many", "(n==1 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2)", "pl"),
    rule("one few other", "(n%10==1 && n%100!=11 ? 0 : n%10>=2 && (n%100<10 || n%100>=20) ? 1 : 2)", "lt"),
    rule("one other zero", "(n%10==1 && n%100!=11 ? 0 : n != 0 ? 1 : 2)", "lv"),
    rule("zero one other", "(n%10==0 || (n%100>=11 && n%100<=19) ? 0 : n%10==1 ? 1 : 2)", "prg"),
    rule("one few other", "n==1 ? 0 : (n==0 || (n%100 > 0 && n%100 < 20)) ? 1 : 2", "ro"),
    rule("one two other", "n==1 ? 0 : n==2 ? 1 : 2", "ga iu naq sat se sma smi smj smn sms"),
    rule("zero one other", "(n==0 ? 0 : n==1 ? 1 : 2)", "blo cv ksh lag"),
    rule("one few other", "(n<=1 ? 0 : n<=10 ? 1 : 2)", "shi"),
    rule("one two few other", "(n%100==1 ? 0 : n%100==2 ? 1 : n%100==3 || n%100==4 ? 2 : 3)", "dsb hsb sl"),
    rule("one two few other", "(n==1 || n==11) ? 0 : (n==2 || n==12) ? 1 : (n > 2 && n < 20) ? 2 : 3", "gd"),
    rule("one two few other", "(n%10==1 ? 0 : n%10==2 ? 1 : n%20==0 ? 2 : 3)", "gv"),
    rule("one few many other", "(n==1 ? 0 : n==0 || (n%100>1 && n%100<11) ? 1 : (n%100>10 && n%100<20) ? 2 : 3)", "mt"),
    rule(
        "one two few other",
        "(n%10==1 && n%100!=11 ? 0 : n==2 ? 1 : n%10>=2 && (n%100<10 || n%100>=20) ? 2 : 3)",
        "sgs",
    ),
    rule(ALL, "(n==0 ? 0 : n==1 ? 1 : n==2 ? 2 : n==3 ? 3 : n==6 ? 4 : 5)", "cy"),
    rule(ALL, "(n==0 ? 0 : n==1 ? 1 : n==2 ? 2 : n%100>=3 && n%100<=10 ? 3 : n%100>=11 ? 4 : 5)", "ar ars"),
    rule(
        ALL,
        "(n==0 ? 0 : n==1 ? 1 : n%20==2 || (n%1000==0 && n%100000!=0 && (n%100000<=20000 || n%20000==0)) || \
         n%1000000==100000 ? 2 : n%20==3 ? 3 : n%20==1 ? 4 : 5)",
        "kw",
    ),
    // CLDR has no rule for Tatar. Its nouns stay singular after any number, and its catalogues have one form.
    rule("other", "0", "tt"),
];

/// The rule of the language's region if that has its own, as Brazil's Portuguese does, and otherwise the language's.
pub(crate) fn usual_rule(language: &Language) -> Option<&'static UsualRule> {
    let find = |name: &str| RULES.iter().find(|rule| rule.languages.split(' ').any(|known| known == name));
    let regional = language.region().and_then(|region| find(&format!("{}-{region}", language.current_code())));
    regional.or_else(|| find(language.current_code()))
}

#[cfg(test)]
mod tests {
    use icu_plurals::{PluralCategory, PluralRules};

    use super::*;
    use crate::PluralForms;
    use crate::po::formula::Formula;

    /// The languages whose customary rule in gettext divides the numbers otherwise than CLDR's.
    const CUSTOMARY: [&str; 8] = ["br", "fil", "ga", "he", "lv", "mt", "pt", "vi"];

    fn forms(tag: &str, numbers: &[u64]) -> Vec<usize> {
        let rule = PluralForms::for_language(&tag.parse().unwrap()).unwrap();
        numbers.iter().map(|&number| rule.form_of(number).unwrap()).collect()
    }

    #[test]
    fn every_rule_is_valid_and_uses_all_its_forms() {
        for rule in RULES {
            let written = format!("nplurals={}; plural={};", rule.names().count(), rule.formula);
            let read: PluralForms = written.parse().unwrap();
            assert!((0..rule.names().count()).all(|form| read.numbers(form).next().is_some()), "{written}");
            for tag in rule.languages.split(' ') {
                assert_eq!(usual_rule(&tag.parse().unwrap()).unwrap().languages, rule.languages, "{tag}");
            }
        }
    }

    #[test]
    fn every_language_with_plurals_in_icu_has_the_same_rule_here() {
        let letters = || ('a'..='z').map(String::from);
        let longer =
            |codes: Vec<String>| codes.into_iter().flat_map(|code| letters().map(move |last| code.clone() + &last));
        let two_letters = Vec::from_iter(longer(letters().collect()));
        // gettext's rules leave out the form that French and its relatives have for whole millions.
        let numbers = Vec::from_iter((0..1200).chain((2..200).map(|thousands| 1000 * thousands)));
        let mut compared = 0;
        for code in two_letters.iter().cloned().chain(longer(two_letters.clone())) {
            let cldr = PluralRules::try_new_cardinal(code.parse::<icu_locale::Locale>().unwrap().into()).unwrap();
            let language: Language = code.parse().unwrap();
            if cldr.categories().count() == 1 || CUSTOMARY.contains(&language.current_code()) {
                continue;
            }
            let rule = usual_rule(&language).unwrap_or_else(|| panic!("{code} has no rule"));
            let formula = Formula::parse(rule.formula).unwrap();
            let categories = Vec::from_iter(numbers.iter().map(|&number| cldr.category_for(number)));
            let used = Vec::from_iter(cldr.categories().filter(|category| categories.contains(category)));
            assert_eq!(rule.names().count(), used.len(), "{code}");
            for (&number, category) in numbers.iter().zip(categories) {
                assert_eq!(used[formula.value(number).unwrap() as usize], category, "{code}: {number}");
            }
            let named = rule.names().map(|name| PluralCategory::get_for_cldr_string(name).unwrap());
            assert!(named.eq(used), "{code}");
            compared += 1;
        }
        assert!(compared > 90, "{compared}");
    }

    /// ICU4X carries only the languages that CLDR covers well. These numbers are among CLDR's samples for others.
    #[test]
    fn languages_that_icu_lacks_follow_cldr_s_samples() {
        assert_eq!(forms("ckb", &[0, 1, 2]), [1, 0, 1]);
        assert_eq!(forms("se", &[0, 1, 2, 3]), [2, 0, 1, 2]);
        assert_eq!(forms("gv", &[11, 12, 0, 40, 10, 3]), [0, 1, 2, 2, 3, 3]);
        assert_eq!(forms("kw", &[0, 1, 22, 1000, 100_000, 23, 21, 4, 100, 1_000_000]), [0, 1, 2, 2, 2, 3, 4, 5, 5, 5]);
        assert_eq!(forms("tzm", &[0, 1, 11, 24, 2, 100]), [0, 0, 0, 0, 1, 1]);
    }

    #[test]
    fn any_spelling_of_a_language_finds_its_rule() {
        for (tag, expected) in [
            ("iw", [1, 0, 1]),
            ("in_ID", [0, 0, 0]),
            ("no", [1, 0, 1]),
            ("tl", [0, 0, 1]),
            ("tt@iqtelif", [0, 0, 0]),
            ("sr_RS_#Latn", [2, 0, 1]),
            ("pt", [1, 0, 1]),
            ("pt-rBR", [0, 0, 1]),
            ("pt_BR@formal", [0, 0, 1]),
        ] {
            assert_eq!(forms(tag, &[0, 1, 2]), expected, "{tag}");
        }
    }
}
