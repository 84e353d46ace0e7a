//! A language's tables of determiners, and the noun phrases that they find in a text.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use lichen_core::{Language, Words};
use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::words::{MARKERS, WordReader, singular_of};

/// The most adjectives between a determiner and its noun.
const MAX_ADJECTIVES: usize = 2;

static DECLENSIONS: LazyLock<BTreeMap<String, Declension>> = LazyLock::new(|| {
    let all: BTreeMap<String, Tables> =
        toml::from_str(include_str!("declensions.toml")).expect("a test reads this file");
    all.into_iter().map(|(code, tables)| (code, Declension::new(tables))).collect()
});

/// One language's part of `declensions.toml`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tables {
    pub cases: Vec<Case>,
    governing: Vec<String>,
    /// What a masculine or neuter noun gains in the genitive.
    pub genitive_ending: String,
    /// The endings of the nouns that may decline in some other way.
    pub irregular_endings: Words,
    /// The endings of the nouns whose plural may be the same as their singular.
    pub plural_like_endings: Words,
    /// The nouns whose compounds have several genders: "der Anteil", but "das Gegenteil".
    pub ambiguous_heads: Words,
    /// In a source, the words that show a noun to be counted singly, as that of "char count" is not.
    pub singular_determiners: Words,
    /// The words after which a determiner that can be a pronoun is one.
    before_pronouns: Words,
    /// The endings of an adjective that follows its noun, in each gender.
    pub after_noun: Vec<[String; 2]>,
    /// The first letters of the nouns before which a determiner may take another form, as in "el área".
    elided_before: String,
    determiners: Vec<Row>,
    endings: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    forms: String,
    endings: Option<String>,
    /// Whether its forms are also pronouns, which agree with nothing that follows.
    #[serde(default)]
    is_pronoun: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Case {
    #[default]
    Nominative,
    Accusative,
    Dative,
    Genitive,
}

/// One cell of the tables.
pub struct Form {
    pub text: String,
    /// The ending of the adjectives that follow.
    pub ending: String,
    pub row: usize,
    /// The gender's place in its row, or `None` in the plural.
    pub gender: Option<usize>,
    pub case: Case,
    pub is_pronoun: bool,
}

/// How one language's determiners decline.
pub struct Declension {
    pub tables: Tables,
    pub forms: Vec<Form>,
    /// The places in `forms` of each spelling, in lower case.
    by_text: FxHashMap<String, Vec<usize>>,
}

/// A determiner with its adjectives and its noun, as byte ranges.
pub struct NounPhrase<'a> {
    pub determiner: Range<usize>,
    pub adjectives: Vec<Range<usize>>,
    pub noun: Range<usize>,
    /// What the determiner can be, given any preposition before it.
    pub readings: Vec<&'a Form>,
}

impl<'a> NounPhrase<'a> {
    /// The singular readings that the adjectives' endings allow, or all of them if none does: "ein neues" is neuter.
    pub fn singular_readings(&self, text: &str) -> Vec<&'a Form> {
        let mut readings = self.readings.clone();
        readings.retain(|form| form.gender.is_some());
        let fits =
            |form: &&Form| self.adjectives.last().is_none_or(|range| text[range.clone()].ends_with(&form.ending));
        if readings.iter().any(fits) { readings.into_iter().filter(fits).collect() } else { readings }
    }

    /// Whether the determiner has a plural reading, and the source has a word that may be a plural.
    pub fn may_be_plural(&self, reader: &WordReader, source: &str) -> bool {
        let is_plural = |word: &str| {
            singular_of(reader.profile, word).is_some() && !word.ends_with("ss") && !reader.is_function_word(word)
        };
        let words = || source.split(|letter: char| !letter.is_alphabetic() && !MARKERS.contains(&letter));
        self.readings.iter().any(|form| form.gender.is_none())
            && (reader.profile.plural_endings.is_empty() || words().any(|word| is_plural(&word.to_lowercase())))
    }
}

impl Declension {
    pub fn of(language: &Language) -> Option<&'static Self> {
        DECLENSIONS.get(language.current_code())
    }

    fn new(tables: Tables) -> Self {
        let mut forms = Vec::new();
        for (row, Row { forms: texts, endings, is_pronoun }) in tables.determiners.iter().enumerate() {
            let mut endings =
                endings.iter().flat_map(|name| tables.endings[name].split([' ', '|'])).filter(|one| !one.is_empty());
            let genders = texts.matches('|').count();
            for (gender, part) in texts.split('|').enumerate() {
                for (case, text) in part.split_whitespace().enumerate() {
                    let form = Form {
                        text: text.replace('_', " "),
                        ending: endings.next().unwrap_or_default().to_owned(),
                        row,
                        gender: (gender < genders).then_some(gender),
                        case: tables.cases.get(case).copied().unwrap_or_default(),
                        is_pronoun: *is_pronoun,
                    };
                    forms.extend((text != "-").then_some(form));
                }
            }
        }
        let mut by_text: FxHashMap<String, Vec<usize>> = FxHashMap::default();
        forms.iter().enumerate().for_each(|(at, form)| by_text.entry(form.text.to_lowercase()).or_default().push(at));
        Self { tables, forms, by_text }
    }

    /// Whether a word in lower case is a determiner.
    pub fn has(&self, word: &str) -> bool {
        self.by_text.contains_key(word)
    }

    /// The noun phrases of a text. With `has_capitals`, a noun is known by its capital, and may follow adjectives.
    pub fn noun_phrases(&self, text: &str, has_capitals: bool) -> Vec<NounPhrase<'_>> {
        let words = Vec::from_iter(text.split(' ').scan(0, |start, word| {
            let range = *start..*start + word.len();
            *start = range.end + 1;
            Some(range)
        }));
        let mut all: Vec<NounPhrase> = Vec::new();
        for first in 0..words.len() {
            if all.last().is_none_or(|last| last.noun.end < words[first].start) {
                all.extend(
                    [2, 1].into_iter().find_map(|len| self.noun_phrase(text, &words, first..first + len, has_capitals)),
                );
            }
        }
        all
    }

    /// The noun phrase whose determiner is at some `places` among the `words`.
    fn noun_phrase(
        &self,
        text: &str,
        words: &[Range<usize>],
        places: Range<usize>,
        has_capitals: bool,
    ) -> Option<NounPhrase<'_>> {
        let word = |at: usize| words.get(at).map(|range| &text[range.clone()]);
        let determiner = words[places.start].start..words.get(places.end - 1)?.end;
        let mut readings = Vec::from_iter(
            self.by_text.get(&text[determiner.clone()].to_lowercase())?.iter().map(|&at| &self.forms[at]),
        );
        let before = places.start.checked_sub(1).and_then(word).unwrap_or_default().to_lowercase();

        let governed = self
            .tables
            .governing
            .iter()
            .zip(&self.tables.cases)
            .filter(|one| one.0.split_whitespace().any(|word| word == before));
        let governed = Vec::from_iter(governed.map(|one| *one.1));
        // After a comma, "die" and "in dem" may open a relative clause.
        let opener = places.start.checked_sub(1 + usize::from(!governed.is_empty())).and_then(word).unwrap_or_default();
        if (readings[0].is_pronoun || places.len() > 1)
            && (opener.ends_with(',') || self.tables.before_pronouns.contains(&before))
        {
            return None;
        }
        readings.retain(|form| governed.is_empty() || governed.contains(&form.case));
        let is_adjective =
            |word: &str| has_capitals && word.chars().all(char::is_lowercase) && adjective_stem(word).is_some();
        let count = (places.end..).take(MAX_ADJECTIVES).take_while(|&at| word(at).is_some_and(is_adjective)).count();
        let at = places.end + count;
        let whole = word(at)?;
        let bare = whole.trim_end_matches(['.', ',', ':', ';', '!', '?', ')', '…']);
        let head = if has_capitals { bare.rsplit('-').next()? } else { bare };
        let is_word = |word: &str| word.chars().nth(2).is_some() && word.chars().skip(1).all(char::is_lowercase);
        let is_noun = |word: &str| {
            is_word(word) && word.starts_with(if has_capitals { char::is_uppercase } else { char::is_lowercase })
        };
        // A compound that is written apart has its last part's gender.
        let goes_on = has_capitals
            && bare == whole
            && word(at + 1)
                .is_some_and(|next| next.starts_with(char::is_uppercase) && next.contains(char::is_lowercase));
        let end = words[at].start + bare.len();
        let is_elided = head.starts_with(|first| self.tables.elided_before.contains(first));
        (is_noun(head) && !is_elided && !goes_on && !readings.is_empty()).then(|| NounPhrase {
            determiner,
            adjectives: words[places.end..at].into(),
            noun: end - head.len()..end,
            readings,
        })
    }
}

/// An adjective that stands before its noun, without its ending.
pub fn adjective_stem(word: &str) -> Option<&str> {
    ["em", "en", "er", "es", "e"].iter().find_map(|ending| word.strip_suffix(ending)).filter(|stem| stem.len() > 2)
}
