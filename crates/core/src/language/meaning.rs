//! What a tag's subtags mean, by CLDR's aliases and likely subtags.

use icu_locale::subtags::{self, Region, Script, Variant, language, script};
use icu_locale::{LanguageIdentifier, Locale, LocaleCanonicalizer, LocaleExpander};

/// Words that glibc, .NET and Weblate write in place of a script's code.
const SCRIPT_NAMES: [(&str, Script); 9] = [
    ("arabic", script!("Arab")),
    ("chs", script!("Hans")),
    ("cht", script!("Hant")),
    ("cyrillic", script!("Cyrl")),
    ("devanagari", script!("Deva")),
    ("latin", script!("Latn")),
    ("roman", script!("Latn")),
    ("simplified", script!("Hans")),
    ("traditional", script!("Hant")),
];

/// Variants that are written in Latin letters, though their languages usually are not.
const LATIN_VARIANTS: [&str; 3] = ["hinglish", "iqtelif", "pinyin"];

/// A language tag as CLDR understands it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Meaning {
    /// The language, and any script and region that the tag gives, with withdrawn codes replaced.
    pub stated: LanguageIdentifier,
    /// `stated` with the script and the region filled in, if CLDR knows the language.
    pub likely: LanguageIdentifier,
    pub variants: Vec<String>,
}

impl Meaning {
    pub fn of(code: &str, subtags: &[String]) -> Option<Self> {
        let (language, subtags) = primary_language(code, subtags)?;
        let mut locale = Locale::from(LanguageIdentifier::from(language));
        let mut variants = Vec::new();
        let id = &mut locale.id;
        // An extension such as `u-co-phonebk` says nothing about the text. Private use, `x-formal`, may.
        for subtag in subtags.iter().take_while(|subtag| subtag.len() > 1) {
            let named = SCRIPT_NAMES.iter().find(|(name, _)| name == subtag).map(|(_, script)| *script);
            let coded = || subtag.parse::<Script>().ok().filter(|script| script.as_str() == subtag);
            if let Some(script) = named.or_else(coded) {
                id.script.get_or_insert(script);
            } else if let Ok(region) = subtag.parse::<Region>() {
                id.region.get_or_insert(region);
            } else if subtag == "ijekavianlatin" {
                id.script.get_or_insert(script!("Latn"));
                variants.push("ijekavian".to_owned());
            } else if subtag != "euro" {
                variants.push(subtag.clone());
            }
        }
        let private_use = subtags.iter().skip_while(|subtag| *subtag != "x").skip(1);
        variants.extend(private_use.map(|subtag| subtag.to_ascii_lowercase()));
        variants.sort();
        variants.dedup();
        if variants.iter().any(|variant| LATIN_VARIANTS.contains(&variant.as_str())) {
            id.script.get_or_insert(script!("Latn"));
        }
        LocaleCanonicalizer::new_extended().canonicalize(&mut locale);
        let likely = maximized(&locale.id);
        Some(Self { stated: locale.id, likely, variants })
    }
}

/// Whether BCP 47 allows this as a variant subtag.
pub(super) fn is_bcp47_variant(variant: &str) -> bool {
    variant.parse::<Variant>().is_ok()
}

/// The language and the subtags that are left. Older tags name it with two subtags, as `zh-yue` and `no_NO_NY` do.
fn primary_language<'a>(code: &str, subtags: &'a [String]) -> Option<(subtags::Language, &'a [String])> {
    let (code, rest) = match (code, subtags) {
        ("no", [rest @ .., last]) if ["NY", "nyn", "nynorsk"].contains(&last.as_str()) => ("nn", rest),
        ("no", [rest @ .., last]) if ["NB", "bok", "bokmal"].contains(&last.as_str()) => ("nb", rest),
        ("zh", [first, rest @ ..]) if ["cmn", "gan", "hak", "nan", "wuu", "yue"].contains(&first.as_str()) => {
            (first.as_str(), rest)
        }
        _ => (code, subtags),
    };
    Some((code.parse().ok()?, rest))
}

fn maximized(stated: &LanguageIdentifier) -> LanguageIdentifier {
    let mut likely = stated.clone();
    // CLDR keeps `no` apart from `nb`, but what tools call Norwegian is Bokmål.
    if likely.language == language!("no") {
        likely.language = language!("nb");
    }
    // NLLB labels ordinary Korean as Hangul, where CLDR says Hangul with Han.
    if likely.language == language!("ko") && likely.script == Some(script!("Hang")) {
        likely.script = None;
    }
    if !likely.language.is_unknown() {
        LocaleExpander::new_extended().maximize(&mut likely);
    }
    likely
}
