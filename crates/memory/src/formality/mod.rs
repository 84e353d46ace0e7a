//! How a translation addresses its reader: with "Sie" or "du", "vous" or "tu". The words are in `addresses.toml`.

mod german;

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::LazyLock;

use lichen_core::{Error, Language};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

pub(crate) use self::german::commands;

/// The fewest translations that show a form of address.
const FEWEST_SHOWING: usize = 3;
/// A form of address is the team's if it is this many times as common as the other.
const LEAD: usize = 3;

static ADDRESSES: LazyLock<BTreeMap<String, Address>> =
    LazyLock::new(|| toml::from_str(include_str!("addresses.toml")).expect("a test reads this file"));

/// One of the two ways in which many languages address a reader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Formality {
    /// As with "Sie", "vous" and "usted".
    Formal,
    /// As with "du", "tu" and "tú".
    Informal,
}

/// The words that show each form of address in one language, with spaces between them. The first is the pronoun.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Address {
    formal: String,
    informal: String,
}

impl Formality {
    /// The form of address that a tag states, as Weblate's `de@formal` and `de@informal` do.
    pub fn of_tag(language: &Language) -> Option<Self> {
        language.variants().iter().find_map(|variant| match variant.as_str() {
            "formal" => Some(Self::Formal),
            "informal" => Some(Self::Informal),
            _ => None,
        })
    }

    /// The pronoun of this form of address in a language, if it is known.
    pub fn pronoun(self, language: &Language) -> Option<&'static str> {
        self.words(language).next()
    }

    /// The words that show this form of address in a language.
    pub fn words(self, language: &Language) -> impl Iterator<Item = &'static str> + use<> {
        let address = ADDRESSES.get(language.current_code());
        let list = address.map(|address| if self == Self::Formal { &address.formal } else { &address.informal });
        list.into_iter().flat_map(|list| list.split_whitespace())
    }

    /// Whether a text has a word that shows this form of address.
    pub fn is_shown_in(self, text: &str, language: &Language) -> bool {
        has_any(text, &self.words(language).collect())
    }

    /// The other form of address.
    pub fn other(self) -> Self {
        if self == Self::Formal { Self::Informal } else { Self::Formal }
    }

    /// A draft of `source` rewritten in this form of address, if the language's rules for that are known and leave no doubt.
    pub fn imposed(self, source: &str, draft: &str, language: &Language) -> Option<String> {
        match (self, language.current_code()) {
            (Self::Informal, "de") => german::informal(source, draft),
            _ => None,
        }
    }

    /// How many of some texts show each form of address, the formal first.
    pub(crate) fn count<'a>(texts: impl Iterator<Item = &'a str>, language: &Language) -> [usize; 2] {
        let formal_words = FxHashSet::from_iter(Self::Formal.words(language));
        let informal_words = FxHashSet::from_iter(Self::Informal.words(language));
        let mut formal = 0;
        let mut informal = 0;
        for text in texts.take_while(|_| !formal_words.is_empty()) {
            formal += usize::from(has_any(text, &formal_words));
            informal += usize::from(has_any(text, &informal_words));
        }
        [formal, informal]
    }

    /// The form of address that clearly leads in such counts.
    pub(crate) fn leading([formal, informal]: [usize; 2]) -> Option<Self> {
        let leads = |own: usize, other: usize| own >= FEWEST_SHOWING.max(LEAD * other);
        leads(formal, informal).then_some(Self::Formal).or(leads(informal, formal).then_some(Self::Informal))
    }
}

impl FromStr for Formality {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let found = [Self::Formal, Self::Informal].into_iter().find(|one| one.to_string().eq_ignore_ascii_case(name));
        found.ok_or_else(|| Error::new(format_args!("{name:?} is not a formality; write formal or informal")))
    }
}

impl std::fmt::Display for Formality {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(if *self == Self::Formal { "formal" } else { "informal" })
    }
}

/// Whether a text has one of the words. One that is listed with a capital does not count at the start of a sentence,
/// where "Sie" may as well be "she".
fn has_any(text: &str, words: &FxHashSet<&str>) -> bool {
    let is_listed = |(place, word): (usize, &str)| {
        // Chinese has no spaces, and its pronouns are single characters.
        let has_character = || word.split_inclusive(lichen_core::text::is_unspaced).any(|one| words.contains(one));
        place > 0 && words.contains(word)
            || words.contains(&*word.to_lowercase())
            || !word.is_ascii() && has_character()
    };
    text.split(['.', '!', '?', ':', '\n']).any(|sentence| {
        sentence.split(|one: char| !one.is_alphabetic()).filter(|word| !word.is_empty()).enumerate().any(is_listed)
    })
}

#[test]
fn a_form_of_address_counts_only_where_it_clearly_leads() {
    use Formality::{Formal, Informal};
    for (language, texts, shown) in [
        ("de", "Wollen Sie speichern?|Geben Sie es ein|Das ist Ihre Datei", Some(Formal)),
        ("de", "Sie ist leer.|Sie fehlt|Die Datei fehlt. Sie wurde gelöscht.", None),
        ("de", "Willst du speichern?|Deine Datei|Wir helfen dir", Some(Informal)),
        ("de", "Willst du speichern?|Deine Datei|Wir helfen dir|Wählen Sie eine|Ihr Name ist Ihrer", None),
        ("fr", "Voulez-vous quitter ?|Votre nom|Veuillez patienter", Some(Formal)),
        ("es", "¿Quieres salir?|Tu nombre|Elige una carpeta y haz clic", Some(Informal)),
        ("zh", "请输入您的姓名|您确定吗？|感谢您", Some(Formal)),
        ("ja", "保存しますか|名前|開く", None),
    ] {
        assert_eq!(
            Formality::leading(Formality::count(texts.split('|'), &language.parse().unwrap())),
            shown,
            "{texts}"
        );
    }
    assert!(ADDRESSES.keys().all(|code| code.parse::<Language>().unwrap().current_code() == code));
    assert_eq!(Formality::of_tag(&"de@informal".parse().unwrap()), Some(Informal));
}
