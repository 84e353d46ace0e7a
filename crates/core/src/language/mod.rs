//! Language tags: how people and tools spell them, what CLDR says that they mean, and how close two of them are.

mod closeness;
mod meaning;
mod notation;
mod profile;
mod spelling;
#[cfg(test)]
mod tests;

use std::fmt::{self, Display};
use std::str::FromStr;

use icu_locale::LanguageIdentifier;
use serde::{Deserialize, Serialize};

pub use self::closeness::{Closeness, Nearness};
use self::meaning::Meaning;
pub use self::notation::Notation;
pub use self::profile::{Profile, Words, is_negation};
use self::spelling::Spelling;
use crate::Error;

/// A language with an optional script, region and variants: `de`, `deu`, `pt_BR`, `pt-rBR`, `zh-Hant`, `sr@latin`.
///
/// It keeps the user's own subtags, so `==` tells `iw` from `he` and `zh-TW` from `zh-Hant`. To compare what two tags
/// mean, use [`Language::is_equivalent`], [`Language::nearness`] or [`Language::closeness`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Language {
    code: String,
    subtags: Vec<String>,
    meaning: Box<Meaning>,
}

/// The direction of a translation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LanguagePair {
    /// The language of the sources.
    pub from: Language,
    /// The language of the translations.
    pub to: Language,
}

impl Language {
    /// The language's code as it was given, in its two-letter form if ISO 639-1 has one.
    pub fn code(&self) -> &str {
        &self.code
    }

    /// The script (`Hant`), region (`BR`) and variants (`latin`), in the order given.
    pub fn subtags(&self) -> &[String] {
        &self.subtags
    }

    /// The one code that all codes of this language share: `he` for `iw`, `fil` for `tl`, and `nb` for `no`.
    pub fn current_code(&self) -> &str {
        self.meaning.likely.language.as_str()
    }

    /// The code by which OPUS-MT names its models, which is `no` for `nb`, `tl` for `fil`, and `he` for `iw`.
    pub fn model_code(&self) -> &str {
        match self.code() {
            "nb" => "no",
            "fil" => "tl",
            "iw" | "in" | "ji" | "jw" | "mo" => self.current_code(),
            code => code,
        }
    }

    /// The script that the tag states, or else the one that CLDR takes to be meant: `Hant` for `zh-TW`.
    pub fn script(&self) -> Option<&str> {
        self.meaning.likely.script.as_ref().map(|script| script.as_str())
    }

    /// Whether the tag itself names a script, as `zh-Hant` and `sr@latin` do and `zh-TW` does not.
    pub fn states_script(&self) -> bool {
        self.meaning.stated.script.is_some()
    }

    /// The region that the tag states.
    pub fn region(&self) -> Option<&str> {
        self.meaning.stated.region.as_ref().map(|region| region.as_str())
    }

    /// The subtags that are neither script nor region, such as `formal` and `valencia`, in alphabetical order.
    pub fn variants(&self) -> &[String] {
        &self.meaning.variants
    }

    /// The language with its likely script and region, as ICU4X takes it: `zh-Hant-TW` for `zh-TW`.
    pub fn maximized(&self) -> &LanguageIdentifier {
        &self.meaning.likely
    }

    /// The tag as BCP 47 spells it: `sr-Latn-RS` for `sr_RS@latin`, and `he` for `iw`.
    pub fn tag(&self) -> String {
        let stated = self.meaning.stated.to_string();
        // BCP 47 has room for a variant of any other shape only after its private-use mark.
        let (regular, private): (Vec<&str>, Vec<&str>) =
            self.variants().iter().map(String::as_str).partition(|variant| meaning::is_bcp47_variant(variant));
        let mut parts = vec![stated.as_str()];
        parts.extend(regular);
        if !private.is_empty() {
            parts.push("x");
            parts.extend(private.iter().map(|variant| &variant[..variant.len().min(8)]));
        }
        parts.join("-")
    }

    /// The tag as gettext spells it: `de`, `pt_BR`, `zh_Hant`, `sr_RS@latin`.
    pub fn locale_name(&self) -> String {
        let (modifiers, others): (Vec<&str>, Vec<&str>) =
            self.subtags.iter().map(String::as_str).partition(|subtag| spelling::is_modifier(subtag));
        let mut name = self.code.clone();
        name.extend(others.into_iter().flat_map(|subtag| ["_", subtag]));
        if !modifiers.is_empty() {
            name.extend(["@", &modifiers.join("_")]);
        }
        name
    }

    /// The ISO 639-3 code.
    pub fn three_letters(&self) -> &str {
        self.iso_639().map_or(&self.code, |known| known.to_639_3())
    }

    /// The name that ISO 639 gives the language, or `None` for a code that names no language.
    pub fn english_name(&self) -> Option<&'static str> {
        self.iso_639().map(|known| known.to_name())
    }

    fn iso_639(&self) -> Option<isolang::Language> {
        let find = |code| isolang::Language::from_639_1(code).or_else(|| isolang::Language::from_639_3(code));
        find(self.code()).or_else(|| find(self.current_code()))
    }
}

impl FromStr for Language {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let unfit = || Error::new(format_args!("{text:?} is not a language code; write one such as de or pt-BR"));
        let Spelling { code, subtags } = Spelling::read(text).ok_or_else(unfit)?;
        let meaning = Meaning::of(&code, &subtags).ok_or_else(unfit)?;
        Ok(Self { code, subtags, meaning: Box::new(meaning) })
    }
}

impl Display for Language {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.code)?;
        self.subtags.iter().try_for_each(|subtag| write!(formatter, "-{subtag}"))
    }
}

impl TryFrom<String> for Language {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl From<Language> for String {
    fn from(language: Language) -> Self {
        language.to_string()
    }
}
