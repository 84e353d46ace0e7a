//! What Lichen knows of a particular language. Number notation and letters come from CLDR, and the rest is data in
//! `profiles.toml`, so that no other code names a language.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use icu_locale::exemplar_chars::ExemplarCharacters;
use serde::Deserialize;

use super::Language;

static PROFILES: LazyLock<BTreeMap<String, Profile>> =
    LazyLock::new(|| toml::from_str(include_str!("profiles.toml")).expect("a test reads this file"));

/// The facts about one language that CLDR lacks. A field that is left out switches its rule off for the language.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Profile {
    /// The Snowball stemmer. Without one, words that begin alike count as forms of one word.
    pub stemmer: Option<rust_stemmers::Algorithm>,
    /// All the endings that inflect a word, if they are few enough to list.
    pub inflections: Words,
    /// Whether a word may take any number of suffixes, as in Finnish.
    pub is_agglutinative: bool,
    /// Whether a compound is written as one word, as in German.
    pub joins_compounds: bool,
    /// The endings of a plural noun, each with the singular's ending. The first that fits is taken.
    pub plural_endings: Vec<(String, String)>,
    /// Whether every noun has a capital.
    pub capitalizes_nouns: bool,
    /// The endings by which an adjective before such a noun is known.
    pub adjective_endings: Words,
    /// The pronouns that keep their capital in the middle of a sentence.
    pub polite_pronouns: Words,
    /// Whether "i" and "ı" are two letters, with the capitals "İ" and "I".
    pub has_dotless_i: bool,
    /// The articles, auxiliaries and weakest prepositions, which a rewording changes freely. A list of stop words would
    /// not do, since it also has "not", "all", "up" and "before".
    pub dispensable: Words,
    /// The words for "not" and "never". The first is the usual one.
    pub negations: Words,
    /// The endings that make a word a negation, such as "n't".
    pub negative_endings: Words,
    /// What each such ending becomes if the negation is taken away. The longest that fits is taken.
    pub affirmatives: BTreeMap<String, String>,
    /// The first part of a negation in two parts, as French "ne" is.
    pub negative_particles: Words,
    /// The words of which one must follow such a particle.
    pub particle_partners: Words,
    /// For each number, the words that a translation may write as its digits, as Japanese does "a" and "May".
    pub number_words: BTreeMap<String, Words>,
    /// The words for "and" and "or", whose two sides may change places.
    pub conjunctions: Words,
    /// The prepositions that give two nouns a direction, with any article: "text to image" is not "image to text".
    pub directions: Vec<String>,
    /// The forms of "one", which a network may write in place of a count.
    pub one: Words,
    /// The indefinite articles of a source, which are translated by those same forms.
    pub indefinite_articles: Words,
    /// The words after which "2.5" is a label and not a quantity, besides "version".
    pub number_labels: Words,
    /// The short forms that software uses for one word and no other, each with that word.
    pub abbreviations: BTreeMap<String, String>,
    /// The acronyms that are spelled like everyday words.
    pub acronyms: Words,
    /// The abbreviations whose full stop ends no sentence although a capital follows, in lower case and of at most six
    /// bytes. Those of every language apply to every text.
    pub nonbreaking_prefixes: Words,
    /// The words that may stand for a negation of the source, as "ohne" does in "with no", and "nur" in "not unless".
    pub weak_negations: Words,
    /// The function words that change what a sentence means, such as "only" and "without".
    pub qualifiers: Words,
    /// The words that italics stress, and that are seldom a parameter's name. Those of every language apply to every
    /// text.
    pub stressed_words: Words,
    /// How ".", ":" and "!" are written at the end of a sentence, with any space before them, if not just so.
    pub closing_marks: BTreeMap<String, String>,
    /// The mark that opens an exclamation, as in Spanish.
    pub opening_exclamation: String,
}

/// A list of words, which is written with spaces between them.
#[derive(Default, Deserialize)]
pub struct Words(String);

impl Words {
    /// The words in their order.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.split_whitespace()
    }

    /// Whether the list has a word, in just that spelling.
    pub fn contains(&self, word: &str) -> bool {
        self.iter().any(|listed| listed == word)
    }
}

impl Profile {
    /// The profile of a language of which nothing is known.
    pub fn unknown() -> &'static Self {
        &PROFILES["und"]
    }

    /// The words that any language has in one of its lists, for a scanner that does not know its text's language.
    pub(crate) fn in_any_language(list: fn(&Self) -> &Words) -> Vec<&'static str> {
        PROFILES.values().flat_map(|profile| list(profile).iter()).collect()
    }
}

impl Language {
    /// The language's profile, which is empty if `profiles.toml` does not list the language.
    pub fn profile(&self) -> &'static Profile {
        PROFILES.get(self.current_code()).unwrap_or_else(Profile::unknown)
    }

    /// The letters of the language's usual spelling, in both cases, from CLDR.
    pub fn letters(&self) -> Vec<char> {
        let Ok(set) = ExemplarCharacters::try_new_main(&self.maximized().into()) else {
            return Vec::new();
        };
        let capital = |small: char| small.to_uppercase().to_string().parse().ok().filter(|&capital| capital != small);
        set.code_points().iter_chars().flat_map(|small| [Some(small), capital(small)]).flatten().collect()
    }
}

/// Whether a word means "not" or "never" in any language that has a profile, so that it serves for sources and drafts.
pub fn is_negation(word: &str) -> bool {
    let word = word.to_lowercase();
    PROFILES.values().any(|profile| {
        profile.negations.contains(&word) || profile.negative_endings.iter().any(|ending| word.ends_with(ending))
    })
}

#[test]
fn every_profile_is_found_by_its_languages_code() {
    for (code, profile) in PROFILES.iter().filter(|(code, _)| *code != "und") {
        assert!(std::ptr::eq(code.parse::<Language>().unwrap().profile(), profile), "{code}");
    }
    assert!("de_AT".parse::<Language>().unwrap().profile().capitalizes_nouns);
    assert!(is_negation("Isn’t") && is_negation("keine") && !is_negation("note"));
}
