//! The plural forms that Qt gives a language. Their number and order are its own, and often not CLDR's or gettext's.

use lichen_core::Language;

use crate::{PluralForm, PluralForms};

/// For each of a rule's forms in Qt's order, a number that takes it; and the languages that have the rule. Any other
/// language, such as Japanese, Turkish or Hungarian, has one form.
const RULES: &[(&[u64], &str)] = &[
    (
        &[1, 7],
        "aa ab af am as ay az ba bg bn br ca co da de el en eo es et eu fi fil fo fr fur fy gl gu ha he hi hy ia ie is \
         it ka kk kl km kn ks ku kw ky la lb ln lo mg ml mn mr nb ne nl nn nso oc or pa ps pt qu rm rn rw sd si sn so \
         sq ss st sv sw ta te tg ti tk tn to ts ug ur uz vo wa wo xh yi zu",
    ),
    (&[1, 2, 7], "be bs cs dv ga gv hr ik iu mi mk pl ru sa se sk sm sr uk"),
    (&[1, 7, 0], "lv"),
    (&[1, 7, 20], "lt ro"),
    (&[1, 2, 7, 20], "gd"),
    (&[1, 2, 3, 7], "sl"),
    (&[1, 7, 11, 20], "mt"),
    (&[0, 1, 2, 6, 7], "cy"),
    (&[0, 1, 2, 7, 11, 100], "ar"),
];

/// A language's plural forms in Qt.
pub(super) struct Numerus {
    /// A number for each form. It is empty if the language has only one.
    samples: &'static [u64],
    /// The rule by which a memory numbers its forms.
    gettext: Option<PluralForms>,
}

impl Numerus {
    /// The forms of a file that is labelled as `named`, and is translated into `to`.
    pub fn of(named: &Language, to: &Language) -> Self {
        let rule = RULES.iter().find(|(_, codes)| codes.split(' ').any(|code| code == named.current_code()));
        Self { samples: rule.map_or(&[], |rule| rule.0), gettext: PluralForms::for_language(to) }
    }

    /// The text to draft each form from, and what the engine is told of it. The singular is the first of `texts`, and
    /// the plural the last.
    pub fn forms<'a>(&self, texts: &[&'a str]) -> Vec<(&'a str, Option<PluralForm>)> {
        let singular = texts[0];
        let plural = texts[texts.len() - 1];
        let form = |sample: Option<u64>| {
            let index = self.gettext.as_ref().and_then(|rule| rule.form_of(sample.unwrap_or(7)));
            // "One file" would be wrong for 21 in Russian, and for 0 in French.
            let is_for_one_alone =
                || self.gettext.as_ref().zip(index).is_some_and(|(rule, index)| rule.numbers(index).eq([1]));
            let has_count = singular.matches('%').count() >= plural.matches('%').count();
            let is_singular = sample == Some(1) && singular != plural && (has_count || is_for_one_alone());
            let counterpart = if is_singular { plural } else { singular };
            let plural_form = PluralForm {
                index,
                sample,
                counterpart: if singular == plural { "" } else { counterpart }.to_owned(),
                is_borrowed: sample == Some(1) && !is_singular,
            };
            (if is_singular { singular } else { plural }, Some(plural_form))
        };
        match self.samples {
            [] => vec![form(None)],
            samples => samples.iter().copied().map(Some).map(form).collect(),
        }
    }
}
