//! The plural forms that the target language needs, by CLDR's names, and the source form to draft each from.

use icu_locale::LanguageIdentifier;
use icu_plurals::{PluralCategory, PluralRules};
use lichen_core::Language;

use crate::po::plural_rules::usual_rule;
use crate::{PluralForm, PluralForms, sample_number};

pub(crate) const PLURAL_CATEGORIES: [&str; 6] = ["zero", "one", "two", "few", "many", "other"];

const LAST_TRIED: u64 = 200;

#[derive(Default)]
pub(crate) struct Plurals {
    /// The target language's categories for counts, and those for ordinals.
    needed: [Vec<Category>; 2],
}

struct Category {
    name: &'static str,
    /// The small whole numbers that take the category.
    numbers: Vec<u64>,
    /// The form that those numbers take in gettext's customary rule, which has another order in Latvian.
    plural_form: Option<usize>,
}

pub(crate) struct Form<'a> {
    pub name: &'a str,
    /// The place of the given form that this one stands for, or if it is new, that it goes before.
    pub place: usize,
    pub is_new: bool,
    /// The place of the given form whose text this one translates.
    pub source: usize,
    /// What the engine is told of the form. `None` for a branch that is no plural form, as those of ICU's `select` are.
    pub plural_form: Option<PluralForm>,
}

impl Form<'_> {
    /// Whether only fractions or millions take the form, as they do French `many` and Russian `other`.
    pub fn is_rare(&self) -> bool {
        matches!(self.plural_form, Some(PluralForm { index: None, sample: None, .. }))
    }
}

impl Plurals {
    pub fn of(language: Option<&Language>) -> Self {
        let Some(language) = language else { return Self::default() };
        // ICU4X finds no rules for a language in its less usual script, such as `sr-Latn`.
        let locale = LanguageIdentifier { script: None, ..language.maximized().clone() };
        let (Ok(counts), Ok(ordinals)) =
            (PluralRules::try_new_cardinal((&locale).into()), PluralRules::try_new_ordinal((&locale).into()))
        else {
            return Self::default();
        };
        let categories = |rules: PluralRules, gettext: Option<PluralForms>| {
            let category = |name| {
                let own = PluralCategory::get_for_cldr_string(name)
                    .filter(|&own| rules.categories().any(|one| one == own))?;
                let numbers = Vec::from_iter((0..=LAST_TRIED).filter(|&number| rules.category_for(number) == own));
                // The two disagree most about zero.
                let typical = numbers.iter().find(|&&number| number > 0).or(numbers.first());
                let plural_form = gettext.as_ref().zip(typical).and_then(|(rule, &number)| rule.form_of(number));
                Some(Category { name, numbers, plural_form })
            };
            PLURAL_CATEGORIES.into_iter().filter_map(category).collect()
        };
        // ICU4X has only the languages that CLDR covers well, and gives any other a single form.
        let from_table = (counts.categories().count() == 1).then(|| usual_categories(language)).flatten();
        let counts = from_table.unwrap_or_else(|| categories(counts, PluralForms::for_language(language)));
        Self { needed: [counts, categories(ordinals, None)] }
    }

    /// The forms that a translation needs: the new ones, and then the given ones. Each of `given` is a name, and its
    /// text as written.
    pub fn forms<'a>(&self, is_ordinal: bool, given: &[(&'a str, &str)]) -> Vec<Form<'a>> {
        let needed = &self.needed[usize::from(is_ordinal)];
        let other = given.iter().position(|form| form.0 == "other");
        let fields = |place: usize| given[place].1.matches(['%', '#', '{']).count();
        // ICU's `=1` comes before any category.
        let exact = Vec::from_iter(given.iter().filter_map(|form| form.0.strip_prefix('=')?.parse::<u64>().ok()));
        let form = |name: &'a str, place, is_new| {
            let own = needed.iter().find(|category| category.name == name);
            // "One file" would be wrong for 21 in Russian, and for 0 in French.
            let recurs =
                own.is_some_and(|own| own.numbers.iter().any(|number| *number != 1 && !exact.contains(number)));
            let source = other.filter(|&other| name == "one" && recurs && !is_ordinal && fields(place) < fields(other));
            let source = source.unwrap_or(place);
            let exact_number = name.strip_prefix('=').and_then(|number| number.parse().ok());
            let singular = given.iter().position(|form| ["one", "=1"].contains(&form.0));
            let counterpart = if Some(source) == other { singular } else { other };
            let plural_form = (own.is_some() || exact_number.is_some()).then(|| PluralForm {
                index: own.and_then(|own| own.plural_form),
                sample: exact_number.or_else(|| sample_number(&own?.numbers)).filter(|_| !is_ordinal),
                counterpart: counterpart.map_or("", |place| given[place].1).to_owned(),
                is_borrowed: name == "one" && !is_ordinal && Some(source) == other,
            });
            Form { name, place, is_new, source, plural_form }
        };
        // Flutter takes `=1` and `one` for the same branch, so a needless `one` would replace it.
        let is_covered = |own: &Category| !own.numbers.is_empty() && own.numbers.iter().all(|one| exact.contains(one));
        let missing = needed.iter().filter(|own| given.iter().all(|form| form.0 != own.name) && !is_covered(own));
        let new = missing.filter_map(|own| Some(form(own.name, other?, true)));
        new.chain(given.iter().enumerate().map(|(place, given)| form(given.0, place, false))).collect()
    }
}

/// The forms of the language's usual rule in gettext.
fn usual_categories(language: &Language) -> Option<Vec<Category>> {
    let rule = PluralForms::for_language(language)?;
    let category = |(form, name)| {
        let numbers = rule.numbers(form).take_while(|&number| number <= LAST_TRIED).collect();
        Category { name, numbers, plural_form: Some(form) }
    };
    Some(usual_rule(language)?.names().enumerate().map(category).collect())
}

#[test]
fn small_languages_and_other_scripts_have_the_forms_of_cldr() {
    for (language, expected) in [
        ("ckb", "one other"),
        ("se", "one other two"),
        ("gv", "few one other two"),
        ("tt", "other"),
        ("sr@latin", "few one other"),
        ("uz-Cyrl", "one other"),
        ("iw", "one other two"),
        ("no", "one other"),
        ("de@formal", "one other"),
    ] {
        let forms = Plurals::of(Some(&language.parse().unwrap())).forms(false, &[("other", "# files")]);
        let mut names = Vec::from_iter(forms.iter().map(|form| form.name));
        names.sort_unstable();
        assert_eq!(names.join(" "), expected, "{language}");
    }
}

#[test]
fn each_form_has_its_source_and_its_place_in_gettext() {
    let forms = |language: &str, given: &[(&str, &str)]| {
        let forms = Plurals::of(Some(&language.parse().unwrap())).forms(false, given);
        let index = |form: &Form| form.plural_form.as_ref().and_then(|form| form.index).unwrap_or(9);
        let shown = forms.iter().map(|form| format!("{} {} {}", form.name, form.source, index(form)));
        Vec::from_iter(shown).join(", ")
    };
    let [exact, one] = ["=1", "one"].map(|name| [(name, "One file in {dir}"), ("other", "# files in {dir}")]);
    assert_eq!(forms("de", &exact), "=1 0 9, other 1 1");
    assert_eq!(forms("de", &one), "one 0 0, other 1 1");
    assert_eq!(forms("pt-PT", &one), "many 1 9, one 0 0, other 1 1");
    assert_eq!(forms("fr", &one), "many 1 9, one 1 0, other 1 1");
    assert_eq!(forms("lv", &one), "zero 1 1, one 1 0, other 1 1");
}
