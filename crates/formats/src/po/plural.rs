//! A language's plural rule, as the `Plural-Forms` header field gives it.

use std::fmt::{self, Display};
use std::str::FromStr;

use lichen_core::{Error, Language};

use super::formula::Formula;
use super::plural_rules::usual_rule;

/// The most plural forms that a rule may have. Languages have up to six.
const MAX_FORMS: usize = 100;
/// `msgfmt` tries a rule on the numbers up to this one, and takes a form that five of them share to be a general one.
const LAST_TRIED: u64 = 1000;
const MANY: usize = 5;

/// A plural rule that `msgfmt --check` accepts. The default is gettext's: English's two forms.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PluralForms {
    formula: String,
    singular_form: usize,
    /// For each form, how many of the numbers tried take it.
    uses: Vec<usize>,
}

impl PluralForms {
    /// The language's usual rule, if gettext or CLDR has one.
    pub(crate) fn for_language(language: &Language) -> Option<Self> {
        let rule = usual_rule(language)?;
        Self::new(rule.names().count(), rule.formula)
    }

    /// The number of plural forms, which is `nplurals`.
    pub fn count(&self) -> usize {
        self.uses.len()
    }

    /// The form that n = 1 takes: 1 in Arabic, whose form 0 is for zero.
    pub fn singular_form(&self) -> usize {
        self.singular_form
    }

    /// Whether so many numbers take this form that `msgfmt` wants every placeholder of `msgid_plural` in it.
    /// Russian's form 0 (1, 21, 31, ...) is such a form; French's (0 and 1) is not, and may say "un fichier".
    pub fn covers_many(&self, form: usize) -> bool {
        self.uses.get(form).is_some_and(|&uses| uses >= MANY)
    }

    /// The form that a number takes. `None` if the formula divides by zero for it.
    pub(crate) fn form_of(&self, number: u64) -> Option<usize> {
        Formula::parse(&self.formula)?.value(number).map(|form| form as usize)
    }

    /// The numbers up to 1000 that take a form, from the lowest.
    pub fn numbers(&self, form: usize) -> impl Iterator<Item = u64> {
        let formula = Formula::parse(&self.formula);
        (0..=LAST_TRIED).filter(move |&n| formula.as_ref().and_then(|formula| formula.value(n)) == Some(form as u64))
    }

    fn new(count: usize, text: &str) -> Option<Self> {
        let formula = Formula::parse(text).filter(|_| count <= MAX_FORMS)?;
        let form = |n| usize::try_from(formula.value(n)?).ok();
        let mut uses = vec![0; count];
        for n in 0..=LAST_TRIED {
            *uses.get_mut(form(n)?)? += 1;
        }
        Some(Self { formula: text.trim().to_owned(), singular_form: form(1)?, uses })
    }
}

impl Default for PluralForms {
    fn default() -> Self {
        Self { formula: "(n != 1)".to_owned(), singular_form: 0, uses: vec![1, LAST_TRIED as usize] }
    }
}

impl FromStr for PluralForms {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let setting = |name: &str| {
            let mut settings = text.split(';').filter_map(|setting| setting.split_once('='));
            settings.find(|(found, _)| found.trim() == name).map(|(_, value)| value.trim())
        };
        let rule = || Self::new(setting("nplurals")?.parse().ok()?, setting("plural")?);
        rule().ok_or_else(|| {
            Error::new(format_args!("{text:?} is not a valid plural rule; write one such as \"{}\"", Self::default()))
        })
    }
}

impl Display for PluralForms {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "nplurals={}; plural={};", self.count(), self.formula)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn usual(language: &str) -> PluralForms {
        PluralForms::for_language(&language.parse().unwrap()).unwrap()
    }

    #[test]
    fn the_default_rule_is_that_of_english() {
        assert_eq!(usual("en-GB"), PluralForms::default());
    }

    #[test]
    fn numbers_take_the_forms_that_grammar_gives_them() {
        let forms = |language| {
            let formula = Formula::parse(&usual(language).formula).unwrap();
            [0, 1, 2, 5, 11, 12, 21, 22].map(|n| formula.value(n).unwrap())
        };
        assert_eq!(forms("fr"), [0, 0, 1, 1, 1, 1, 1, 1]);
        assert_eq!(forms("ru"), [2, 0, 1, 2, 2, 2, 0, 1]);
        assert_eq!(forms("pl"), [2, 0, 1, 2, 2, 2, 2, 1]);
        assert_eq!(forms("cs"), [2, 0, 1, 2, 2, 2, 2, 2]);
        assert_eq!((usual("ar").singular_form(), usual("de").singular_form()), (1, 0));
    }

    #[test]
    fn a_form_covers_many_where_msgfmt_wants_the_number_in_it() {
        let first_forms = ["de", "fr", "ru", "ja"].map(|language| usual(language).covers_many(0));
        assert_eq!(first_forms, [false, false, true, true]);
        assert_eq!([1, 2, 3].map(|form| usual("cs").covers_many(form)), [false, true, false]);
    }

    #[test]
    fn operators_bind_as_in_c() {
        for (text, expected) in [("9-n-2", 4), ("1+n*2", 7), ("!n+1", 1), ("1||1/0", 1), ("0==n<2", 1), ("1||n&&0", 1)]
        {
            assert_eq!(Formula::parse(text).unwrap().value(3), Some(expected), "{text}");
        }
    }

    #[test]
    fn rules_that_msgfmt_refuses_are_refused() {
        for formula in ["EXPRESSION", "n", "1/n", "(n>1", "n>1)", "n=1", "", "n ? 1", &"(".repeat(100_000)] {
            assert!(format!("nplurals=2; plural={formula};").parse::<PluralForms>().is_err(), "{formula}");
        }
        assert!("nplurals=0; plural=0;".parse::<PluralForms>().is_err());
    }
}
