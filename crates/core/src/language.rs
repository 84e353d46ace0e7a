//! Language codes as people write them.

use std::fmt::{self, Display};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Error;

/// A language with an optional script or region: `de`, `DE`, `deu`, `pt_BR`, `zh-Hant`, `sr@latin`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Language {
    code: String,
    subtags: Vec<String>,
}

impl Language {
    /// The ISO 639-1 code where there is one, else the three-letter code.
    pub fn code(&self) -> &str {
        &self.code
    }

    /// Script (`Hant`), region (`BR`) and variant (`latin`), in the order given.
    pub fn subtags(&self) -> &[String] {
        &self.subtags
    }

    /// The same for all codes of one language. Java and older tools still write some withdrawn ones.
    pub fn current_code(&self) -> &str {
        match self.code() {
            "no" => "nb",
            "iw" => "he",
            "in" => "id",
            "ji" => "yi",
            "tl" => "fil",
            code => code,
        }
    }

    /// As BCP 47 spells them, which has `Latn` for the `latin` of `sr@latin`.
    pub fn standard_subtags(&self) -> impl Iterator<Item = &str> {
        self.subtags.iter().map(|subtag| match subtag.as_str() {
            "latin" => "Latn",
            "cyrillic" => "Cyrl",
            other => other,
        })
    }

    /// The ISO 639-3 code.
    pub fn three_letters(&self) -> &str {
        isolang::Language::from_639_1(&self.code).map_or(&self.code, |known| known.to_639_3())
    }

    pub fn english_name(&self) -> Option<&'static str> {
        isolang::Language::from_639_3(self.three_letters()).map(|known| known.to_name())
    }
}

impl FromStr for Language {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        // A POSIX locale may name its charset: `de_DE.UTF-8@euro`.
        let (locale, modifier) = text.trim().split_once('@').unwrap_or((text.trim(), ""));
        let mut parts = locale.split('.').next().unwrap_or_default().split(['-', '_']);
        let first = parts.next().unwrap_or_default().to_ascii_lowercase();
        let rest: Vec<&str> = parts.chain(Some(modifier).filter(|part| !part.is_empty())).collect();
        let is_subtag = |part: &&str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_alphanumeric());
        if !(2..=3).contains(&first.len())
            || !first.bytes().all(|b| b.is_ascii_lowercase())
            || !rest.iter().all(is_subtag)
        {
            return Err(Error::new(format_args!("{text:?} is not a language code; write one such as de or pt-BR")));
        }
        let short = isolang::Language::from_639_3(&first).and_then(|known| known.to_639_1());
        let usual_case = |part: &&str| match part.len() {
            2 => part.to_ascii_uppercase(),
            4 => part[..1].to_ascii_uppercase() + &part[1..].to_ascii_lowercase(),
            _ => part.to_ascii_lowercase(),
        };
        Ok(Self { code: short.map_or(first, str::to_owned), subtags: rest.iter().map(usual_case).collect() })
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_language_agree() {
        for (written, usual) in
            [("DE", "de"), ("deu", "de"), ("de_de.UTF-8", "de-DE"), ("zh-hant", "zh-Hant"), ("sr@latin", "sr-latin")]
        {
            assert_eq!(written.parse::<Language>().unwrap().to_string(), usual);
        }
    }

    #[test]
    fn a_name_is_not_a_code() {
        for written in ["German", "", "d", "de_", "../x"] {
            assert!(written.parse::<Language>().is_err(), "{written}");
        }
    }
}
