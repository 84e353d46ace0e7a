//! The plural forms that the target language needs, by CLDR's names, and the source form to draft each from.

use icu_locale::Locale;
use icu_plurals::{PluralCategory, PluralRules};
use lichen_core::Language;

pub(super) const NAMES: [&str; 6] = ["zero", "one", "two", "few", "many", "other"];

#[derive(Default)]
pub(super) struct Plurals {
    /// For counts, and for ordinals.
    needed: [Vec<&'static str>; 2],
    /// Those that a small whole number takes. Gettext's customary rules have these, in this order.
    usual: Vec<&'static str>,
    /// Whether "one" is for 21 too, as in Russian.
    one_recurs: bool,
}

pub(super) struct Form<'a> {
    pub name: &'a str,
    /// The place of the given form that it stands for, or if it is new, that it goes before.
    pub place: usize,
    pub is_new: bool,
    /// The place of the given form whose text it translates.
    pub source: usize,
    pub plural_form: Option<usize>,
}

impl Plurals {
    pub fn of(language: Option<&Language>) -> Self {
        let Some(locale) = language.and_then(|language| language.code().parse::<Locale>().ok()) else {
            return Self::default();
        };
        let (Ok(counts), Ok(ordinals)) =
            (PluralRules::try_new_cardinal((&locale).into()), PluralRules::try_new_ordinal((&locale).into()))
        else {
            return Self::default();
        };
        let names = |is_taken: &dyn Fn(PluralCategory) -> bool| {
            NAMES.into_iter().filter(|name| PluralCategory::get_for_cldr_string(name).is_some_and(is_taken)).collect()
        };
        Self {
            needed: [&counts, &ordinals].map(|rules| names(&|category| rules.categories().any(|own| own == category))),
            usual: names(&|category| (0..=200_usize).any(|number| counts.category_for(number) == category)),
            one_recurs: (2..=200_usize).any(|number| counts.category_for(number) == PluralCategory::One),
        }
    }

    /// The new forms, and then the given ones. Each of `given` is a name, and its text as written.
    pub fn forms<'a>(&self, is_ordinal: bool, given: &[(&'a str, &str)]) -> Vec<Form<'a>> {
        let other = given.iter().position(|form| form.0 == "other");
        let has_number = |place: usize| given[place].1.contains(['%', '#', '{']);
        let form = |name, place, is_new| {
            // "One file" would be wrong for 21.
            let lacks_number = name == "one" && self.one_recurs && !is_ordinal && !has_number(place);
            let source = other.filter(|&other| lacks_number && has_number(other)).unwrap_or(place);
            let plural_form = self.usual.iter().position(|&usual| usual == name).filter(|_| !is_ordinal);
            Form { name, place, is_new, source, plural_form }
        };
        let missing =
            self.needed[usize::from(is_ordinal)].iter().filter(|&&name| given.iter().all(|form| form.0 != name));
        let new = missing.filter_map(|&name| Some(form(name, other?, true)));
        new.chain(given.iter().enumerate().map(|(place, given)| form(given.0, place, false))).collect()
    }
}
