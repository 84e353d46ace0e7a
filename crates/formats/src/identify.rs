//! Identifies the language of a set of texts.
//!
//! `whatlang` always names one of the seventy languages that it knows, and is often wrong about short strings and lists
//! of names. So another language is reported only if something else confirms it: the script, that language's function
//! words, or the agreement of several samples.

use std::collections::{BTreeSet, HashMap, HashSet};

use lichen_core::text::{Format, is_quote, is_unspaced, placeholders};
use lichen_core::{Language, LanguagePair};
use whatlang::{Detector, Lang, Script};

/// At most this many texts are read, evenly spread over the set.
const MOST_TEXTS: usize = 400;
/// Only the start of a longer text is read.
const MOST_TEXT_BYTES: usize = 400;
/// With fewer letters than this, no language is picked from all that are known.
const FEWEST_LETTERS: usize = 50;
/// The fewest letters that will do where both languages have lists of function words.
const FEWEST_LETTERS_WITH_LISTS: usize = 30;
/// This many words in another script, names among them, are enough by themselves.
const FEWEST_IN_OTHER_SCRIPT: usize = 3;
/// The fewest letters by which to choose between two given languages.
const FEWEST_LETTERS_TO_CHOOSE: usize = 20;
/// A language is confirmed by this many of its function words, and by two more for each of the expected language's.
const FEWEST_FUNCTION_WORDS: usize = 3;
/// A language with no list of function words is confirmed by this many samples, if the texts have so many words in
/// sentences.
const SAMPLES: usize = 3;
const FEWEST_WORDS_IN_SENTENCES: usize = 20;
/// A text with this many words that are no names is taken for a sentence.
const SENTENCE_WORDS: usize = 3;

/// Languages, by their codes, and those that their own texts are often identified as.
const MISTAKEN_FOR: [(&[&str], &[Lang]); 8] = [
    (&["nb", "da"], &[Lang::Nob, Lang::Dan]),
    (&["nn"], &[Lang::Nob, Lang::Dan, Lang::Swe]),
    (&["hr", "sr", "bs", "cnr", "sh", "hbs"], &[Lang::Hrv, Lang::Srp, Lang::Slv, Lang::Mkd]),
    (&["id", "ms"], &[Lang::Ind, Lang::Jav]),
    (&["gl", "ast", "an"], &[Lang::Spa, Lang::Por, Lang::Cat]),
    (&["oc"], &[Lang::Cat, Lang::Fra, Lang::Spa]),
    (&["af"], &[Lang::Nld]),
    (&["ja"], &[Lang::Cmn]),
];

/// Languages that are written in another script besides the one that `whatlang` knows them in.
const SEVERAL_SCRIPTS: [&str; 7] = ["az", "be", "jv", "pa", "sr", "tk", "uz"];

/// How a set of pairs differs from the languages that it was said to have.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mismatch {
    /// The sources are in the target language, and the targets in the source language.
    Swapped,
    /// The sources are in this language instead.
    Sources(Language),
    /// The targets are in this language instead.
    Targets(Language),
}

/// The language that the texts are surely in, if that is not `expected`.
///
/// It is `None` whenever there is doubt: for too little text, for a close relative of `expected`, and for an `expected`
/// that cannot be recognised.
pub fn other_language(texts: &[&str], expected: &Language) -> Option<Language> {
    Evidence::new(spread(texts).map(|text| words(text))).other_than(expected)
}

/// How some pairs, each a source and its target, surely differ from the given languages. `None` if there is any doubt.
pub fn mismatch(pairs: &[(&str, &str)], LanguagePair { from, to }: &LanguagePair) -> Option<Mismatch> {
    // A word that both sides have is a name or a keyword, and says nothing of either language.
    let own_words = |text: &str, other: &str| {
        let shared: HashSet<String> = words(other).iter().map(|word| word.to_lowercase()).collect();
        words(text).into_iter().filter(|word| !shared.contains(&word.to_lowercase())).collect()
    };
    let sources = Evidence::new(spread(pairs).map(|(source, target)| own_words(source, target)));
    let targets = Evidence::new(spread(pairs).map(|(source, target)| own_words(target, source)));
    let for_swap = sources.function_words(to, from) + targets.function_words(from, to);
    let against_swap = sources.function_words(from, to) + targets.function_words(to, from);
    let is_likely = for_swap > 2 * against_swap || for_swap + against_swap == 0;
    if is_likely && sources.prefers(to, from) && targets.prefers(from, to) {
        return Some(Mismatch::Swapped);
    }
    let in_sources = sources.other_than(from);
    let in_targets = targets.other_than(to);
    if in_sources.is_some() && targets.looks_like(from) || in_targets.is_some() && sources.looks_like(to) {
        return Some(Mismatch::Swapped);
    }
    in_targets.map(Mismatch::Targets).or(in_sources.map(Mismatch::Sources))
}

/// Whether the texts are surely in `language`, given that they are either in that or in `rival`.
pub(crate) fn is_surely_in(texts: &[&str], language: &Language, rival: &Language) -> bool {
    let evidence = Evidence::new(spread(texts).map(|text| words(text)));
    let has_function_words = evidence.function_words(language, rival) > 2 * evidence.function_words(rival, language);
    let has_only_its_words =
        evidence.function_words(language, rival) >= 2 && evidence.function_words(rival, language) == 0;
    has_function_words && evidence.prefers(language, rival)
        || has_only_its_words && is_likelier_in(texts, language, rival)
        || evidence.other_than(rival).is_some_and(|found| are_close(&found, language))
}

/// Whether the texts are likelier in `language` than in `rival`, from however little text. It is often wrong, so
/// something else must confirm it.
pub(crate) fn is_likelier_in(texts: &[&str], language: &Language, rival: &Language) -> bool {
    let own = identified_as(language);
    let theirs = identified_as(rival);
    let whole = Vec::from_iter(spread(texts).flat_map(|text| words(text))).join(" ");
    if own.is_empty() {
        // A language that cannot be recognised is known only by not being its rival.
        return !theirs.is_empty() && whatlang::detect_lang(&whole).is_some_and(|found| !theirs.contains(&found));
    }
    let found = Detector::with_allowlist([&own[..], &theirs].concat()).detect_lang(&whole);
    !theirs.is_empty() && found.is_some_and(|found| own.contains(&found) && !theirs.contains(&found))
}

/// Whether two languages are so close that a whole sentence may be the same in both.
pub fn are_close(one: &Language, other: &Language) -> bool {
    let theirs = identified_as(other);
    one.current_code() == other.current_code() || identified_as(one).iter().any(|lang| theirs.contains(lang))
}

/// `whatlang`'s name for a language, if it knows it.
pub fn recognised(language: &Language) -> Option<Lang> {
    Lang::from_code(match language.current_code() {
        "zh" => "cmn",
        "fa" => "pes",
        "nb" => "nob",
        "fil" => "tgl",
        _ => language.three_letters(),
    })
}

fn language_of(lang: Lang) -> Option<Language> {
    let code = match lang {
        Lang::Cmn => "zh",
        Lang::Pes => "fa",
        _ => lang.code(),
    };
    code.parse().ok()
}

/// All the languages that `whatlang` may rightly take a text in `language` for.
fn identified_as(language: &Language) -> Vec<Lang> {
    let listed = MISTAKEN_FOR.iter().filter(|(codes, _)| codes.contains(&language.current_code()));
    listed.flat_map(|(_, langs)| langs.iter().copied()).chain(recognised(language)).collect()
}

fn spread<T>(items: &[T]) -> impl Iterator<Item = &T> {
    items.iter().step_by(items.len().div_ceil(MOST_TEXTS).max(1))
}

/// The words of a text that may be in its language: no placeholders, acronyms or identifiers.
fn words(text: &str) -> Vec<String> {
    let text = &text[..text.floor_char_boundary(MOST_TEXT_BYTES)];
    let mut prose = text.to_owned();
    for placeholder in placeholders(text, Format::default()).into_iter().rev() {
        prose.replace_range(placeholder.range, " ");
    }
    // These mark an accelerator within a word.
    prose.retain(|character| !matches!(character, '_' | '&' | '~'));
    // A hyphen is no break, since the syllables of a transcribed name would pass for function words.
    let is_break = |character: char| {
        character.is_whitespace() || character.is_ascii_punctuation() && character != '-' || is_quote(character)
    };
    let mut all = Vec::new();
    for token in prose.split(is_break) {
        let characters: Vec<char> = token.chars().collect();
        // Chinese and Japanese set a Latin name among their own words with no space.
        let runs = characters.chunk_by(|&one, &next| is_unspaced(one) == is_unspaced(next));
        let is_word = |run: &&[char]| {
            run.iter().any(|character| character.is_alphabetic())
                && !run.iter().any(char::is_ascii_digit)
                && !run[1..].iter().any(|character| character.is_uppercase())
        };
        all.extend(runs.filter(is_word).map(String::from_iter));
    }
    all
}

/// The distinct words of some texts. Each counts once, so that a word which every text repeats cannot decide.
#[derive(Default)]
struct Evidence {
    /// Each word that is no name, with the number of times that it occurs.
    words: HashMap<String, usize>,
    words_in_sentences: usize,
    /// The distinct words, dealt into samples that share none.
    samples: [String; SAMPLES],
    whole: String,
    /// The words including those with capitals. A menu has little else, but so has a list of names.
    all_words: BTreeSet<String>,
}

impl Evidence {
    fn new(texts: impl Iterator<Item = Vec<String>>) -> Self {
        let mut evidence = Self::default();
        for text in texts {
            evidence.all_words.extend(text.iter().map(|word| word.to_lowercase()));
            let text = without_names(text);
            let is_sentence = text.len() >= SENTENCE_WORDS;
            for word in text {
                let count = evidence.words.entry(word.clone()).or_default();
                *count += 1;
                if *count == 1 {
                    evidence.samples[evidence.words.len() % SAMPLES].extend([&word, " "]);
                    evidence.words_in_sentences += usize::from(is_sentence);
                }
            }
        }
        Self { whole: evidence.samples.concat(), ..evidence }
    }

    fn with_names(&self) -> String {
        self.all_words.iter().flat_map(|word| [word, " "]).collect()
    }

    /// The language of words that are all in another script than the expected one. Latin letters prove nothing, since
    /// any language keeps names in them.
    fn in_other_script(&self, expected: &Language) -> Option<Language> {
        let candidates = identified_as(expected);
        let is_other =
            |script: Script| script != Script::Latin && !candidates.iter().any(|lang| script.langs().contains(lang));
        let is_sure = self.all_words.len() >= FEWEST_IN_OTHER_SCRIPT
            && !candidates.is_empty()
            && !may_have_other_script(expected)
            && self.all_words.iter().all(|word| whatlang::detect_script(word).is_some_and(is_other));
        language_of(whatlang::detect_lang(&self.with_names()).filter(|_| is_sure)?)
    }

    fn looks_like(&self, language: &Language) -> bool {
        whatlang::detect_lang(&self.whole).is_some_and(|found| identified_as(language).contains(&found))
    }

    /// Whether there is enough text, and it is clearly more like one language than the other.
    fn prefers(&self, language: &Language, rival: &Language) -> bool {
        let own = identified_as(language);
        let theirs = identified_as(rival);
        let text = if self.words.is_empty() { &self.with_names() } else { &self.whole };
        let found = Detector::with_allowlist([&own[..], &theirs].concat()).detect(text);
        let is_own = |found: Lang| own.contains(&found) && !theirs.contains(&found);
        letters(text) >= FEWEST_LETTERS_TO_CHOOSE
            && !theirs.is_empty()
            && found.is_some_and(|found| found.is_reliable() && is_own(found.lang()))
    }

    fn other_than(&self, expected: &Language) -> Option<Language> {
        let mut candidates = identified_as(expected);
        let fewest = if function_words(expected).is_empty() { FEWEST_LETTERS } else { FEWEST_LETTERS_WITH_LISTS };
        if letters(&self.whole) < fewest || candidates.is_empty() {
            return self.in_other_script(expected);
        }
        let found = whatlang::detect(&self.whole).filter(|found| !candidates.contains(&found.lang()))?;
        let language = language_of(found.lang())?;
        let is_expected_script = |script: Script| candidates.iter().any(|lang| script.langs().contains(lang));
        if !is_expected_script(found.script()) {
            let is_in_script = |word: &&String| whatlang::detect_script(word).is_some_and(is_expected_script);
            let is_rare = 10 * self.words.keys().filter(is_in_script).count() < self.words.len();
            return (is_rare && !may_have_other_script(expected)).then_some(language);
        }
        candidates.push(found.lang());
        let is_clear =
            Detector::with_allowlist(candidates).detect(&self.whole).is_some_and(|again| again.is_reliable());
        let expected_words = self.function_words(expected, &language);
        let is_confirmed = if function_words(&language).is_empty() {
            // Any long text has a few words that are spelled like another language's function words.
            expected_words <= 1 + self.words.len() / 100
                && !self.is_framed_in(expected)
                && self.words_in_sentences >= FEWEST_WORDS_IN_SENTENCES
                && found.is_reliable()
                && self.samples.iter().all(|sample| whatlang::detect_lang(sample) == Some(found.lang()))
        } else {
            self.function_words(&language, expected) >= FEWEST_FUNCTION_WORDS + 2 * expected_words
        };
        (is_clear && is_confirmed).then_some(language)
    }

    /// Whether a tenth of the running words are a language's function words, as in a few phrases around many odd names.
    fn is_framed_in(&self, language: &Language) -> bool {
        let listed = function_words(language).iter().filter(|word| word.chars().count() > 1);
        10 * listed.filter_map(|word| self.words.get(*word)).sum::<usize>() >= self.words.values().sum()
    }

    /// How many of `language`'s function words the texts have, of those that `other` lacks.
    fn function_words(&self, language: &Language, other: &Language) -> usize {
        let is_telling = |word: &&&str| word.chars().count() > 1 && !function_words(other).contains(word);
        function_words(language).iter().filter(|word| self.words.contains_key(**word)).filter(is_telling).count()
    }
}

fn letters(text: &str) -> usize {
    text.chars().map(|letter| if is_unspaced(letter) { 3 } else { 1 }).sum()
}

/// A text's words in lower case, without those whose capital may make them a name.
fn without_names(words: Vec<String>) -> Vec<String> {
    let has_capital = |word: &String| word.starts_with(char::is_uppercase);
    let is_title = words.iter().all(has_capital);
    let kept = words.iter().enumerate().filter(|&(at, word)| !has_capital(word) || at == 0 && !is_title);
    kept.map(|(_, word)| word.to_lowercase()).collect()
}

/// Whether the language may rightly be in another script than the one that `whatlang` knows it in, as `hi-Latn` is.
fn may_have_other_script(language: &Language) -> bool {
    let names_script = language.subtags().iter().any(|subtag| subtag.len() >= 4 && !subtag.starts_with("Han"));
    names_script || SEVERAL_SCRIPTS.contains(&language.current_code())
}

fn function_words(language: &Language) -> &'static [&'static str] {
    stop_words::lookup(if language.current_code() == "nb" { "no" } else { language.current_code() }).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    const ENGLISH: &str = "The barn is empty|You have not fed the goats|Please choose another name for the herd|\
                           The milk could not be weighed|There is no hay in the loft|All of your changes were saved";
    const GERMAN: &str = "Der Stall ist leer|Sie haben die Ziegen nicht gefüttert|Bitte wählen Sie einen anderen Namen \
                          für die Herde|Die Milch konnte nicht gewogen werden|Auf dem Boden ist kein Heu|\
                          Alle Änderungen wurden gespeichert";
    const SPANISH: &str = "El establo está vacío|No ha dado de comer a las cabras|Elija otro nombre para el rebaño|\
                           No se pudo pesar la leche|No hay heno en el pajar|Se guardaron todos sus cambios";
    const POLISH: &str = "Stodoła jest zupełnie pusta|Kozy nie zostały jeszcze nakarmione|Proszę wybrać inną nazwę dla \
                          stada|Nie udało się zważyć mleka|Na strychu nie ma już siana|Wszystkie zmiany zostały zapisane";
    const RUSSIAN: &str = "Сарай пуст|Вы не покормили коз|Выберите другое имя для стада|Не удалось взвесить молоко|\
                           На чердаке нет сена|Все изменения были сохранены";
    const DANISH: &str = "Laden er tom|Du har ikke fodret gederne|Vælg venligst et andet navn til flokken|\
                          Mælken kunne ikke vejes|Der er ikke noget hø på loftet|Alle dine ændringer blev gemt";

    fn language(code: &str) -> Language {
        code.parse().unwrap()
    }

    fn check(sources: &str, targets: &str, from: &str, to: &str) -> Option<Mismatch> {
        mismatch(
            &Vec::from_iter(sources.split('|').zip(targets.split('|'))),
            &LanguagePair { from: language(from), to: language(to) },
        )
    }

    #[test]
    fn another_language_is_named_on_either_side() {
        for (texts, code) in [(SPANISH, "es"), (POLISH, "pl"), (RUSSIAN, "ru")] {
            assert_eq!(check(ENGLISH, texts, "en", code), None);
            assert_eq!(check(ENGLISH, texts, "en", "de"), Some(Mismatch::Targets(language(code))));
            assert_eq!(check(texts, GERMAN, "en", "de"), Some(Mismatch::Sources(language(code))));
        }
        let texts: Vec<&str> = GERMAN.split('|').collect();
        assert_eq!(other_language(&texts, &language("en")), Some(language("de")));
        assert_eq!(other_language(&texts, &language("de-CH")), None);
    }

    #[test]
    fn swapped_sides_are_noticed_even_in_two_pairs() {
        assert_eq!(check(GERMAN, ENGLISH, "en", "de"), Some(Mismatch::Swapped));
        assert_eq!(check(RUSSIAN, ENGLISH, "en", "ru"), Some(Mismatch::Swapped));
        let sources = "Der Stall ist leer|Sie haben die Ziegen nicht gefüttert";
        assert_eq!(check(sources, ENGLISH, "en", "de"), Some(Mismatch::Swapped));
    }

    #[test]
    fn the_labels_of_a_menu_are_enough_for_another_script_or_swapped_sides() {
        let english = "Save|Open|Close|Delete|Settings|Search|Window|Help|Print|Quit|Undo|Paste|Download|Password|\
                       Highlight|Keyboard|Weight|Shadow";
        let german = "Speichern|Öffnen|Schließen|Löschen|Einstellungen|Suchen|Fenster|Hilfe|Drucken|Beenden|Rückgängig|\
                      Einfügen|Herunterladen|Kennwort|Hervorheben|Tastatur|Gewicht|Schatten";
        assert_eq!(check(english, german, "en", "de"), None);
        assert_eq!(check(german, english, "en", "de"), Some(Mismatch::Swapped));
        assert!(matches!(check(english, "Сохранить|Открыть|Закрыть", "en", "de"), Some(Mismatch::Targets(_))));
        assert!(is_surely_in(&["Die Tür war offen"], &language("de"), &language("en")));
    }

    #[test]
    fn doubt_is_no_mismatch() {
        assert_eq!(check("The barn is empty", "El establo está vacío", "en", "de"), None);
        // These are a close relative, a language that cannot be recognised, and one whose tag names its script.
        assert_eq!(check(ENGLISH, DANISH, "en", "nb"), None);
        assert_eq!(check(ENGLISH, SPANISH, "en", "shp"), None);
        assert_eq!(check(ENGLISH, RUSSIAN, "en", "ro-Cyrl"), None);
        let places =
            "Castilla La Mancha|Las Palmas|El Hierro|Los Lagos|Santa Cruz|La Rioja|San Luis Potosí|Tierra Del Fuego";
        assert_eq!(other_language(&Vec::from_iter(places.split('|')), &language("de")), None);
    }
}
