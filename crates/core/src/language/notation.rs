//! How a language writes numbers, by CLDR.

use icu_decimal::DecimalFormatter;
use icu_decimal::input::Decimal;
use icu_locale::Locale;

use super::Language;

/// The two separators of a written number, such as the comma and the point of English "1,234.5".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Notation {
    /// The mark between groups of three digits.
    pub group: char,
    /// The mark before the fraction.
    pub decimal: char,
}

impl Notation {
    /// The notation that a language uses with Western digits.
    pub fn of(language: &Language) -> Self {
        let locale = format!("{}-u-nu-latn", language.maximized()).parse().unwrap_or(Locale::UNKNOWN);
        let mut sample = Decimal::from(12_345_675);
        sample.multiply_pow10(-1);
        let written =
            DecimalFormatter::try_new(locale.into(), Default::default()).map(|one| one.format(&sample).to_string());
        match Vec::from_iter(written.unwrap_or_default().chars().filter(|one| !one.is_ascii_digit()))[..] {
            [group, .., decimal] => Self { group, decimal },
            _ => Self { group: ',', decimal: '.' },
        }
    }
}

#[test]
fn languages_have_their_own_separators() {
    for (language, group, decimal) in [("en", ',', '.'), ("de", '.', ','), ("fr", '\u{202f}', ','), ("es-MX", ',', '.')]
    {
        assert_eq!(Notation::of(&language.parse().unwrap()), Notation { group, decimal }, "{language}");
    }
}
