//! Finds the pairs that were exported untranslated, with the source again as the target.
//!
//! A name, a word, a command or a pattern may rightly be the same in two languages. A sentence hardly ever is.

use lichen_core::LanguagePair;
use lichen_core::text::{Format, Kind, is_quote, is_unspaced, placeholders};
use lichen_formats::Pair;
use lichen_formats::identify::are_close;
use rustc_hash::FxHashSet;

use crate::entry::Entry;
use crate::words::{MARKERS, WordReader};

/// If one in this many of a file's longer texts is a copy, its exporter fills every gap with the source.
const FILLED_ONE_IN: usize = 20;
const MIN_SENTENCE_WORDS: usize = 3;
const MAX_COMMAND_WORDS: usize = 5;
/// In Chinese and Japanese, a word is taken to have this many characters.
const UNSPACED_WORD: usize = 3;
/// A file's copies are judged by the words of this many other pairs at most, so a folder of small files takes linear
/// time.
const MAX_CONSULTED: usize = 5000;

/// What a text that is its own translation looks like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Shape {
    /// A pattern, an acronym, or a command with options.
    Literal,
    /// One word, or words with capitals, which may be a name or a menu's entry.
    Title,
    /// A few words in lower case, which may be a command, such as "git commit".
    Fragment,
    /// A few words of which only the first has a capital, such as "Delete file".
    Phrase,
    /// Several words that read as prose, such as "The barn is empty".
    Sentence,
}

/// For each of one file's pairs, whether it was left untranslated. The `earlier` pairs show which words get translated.
pub fn untranslated<'a>(
    pairs: &'a [Pair],
    earlier: impl DoubleEndedIterator<Item = &'a Entry>,
    LanguagePair { from, to }: &LanguagePair,
) -> Vec<bool> {
    let mut verdicts = vec![false; pairs.len()];
    if from.current_code() == to.current_code() {
        return verdicts;
    }
    let reader = WordReader::of(from);
    let copies: Vec<(usize, Shape)> = (0..pairs.len())
        .filter(|&at| is_copy(&pairs[at].source, &pairs[at].target) && !pairs[at].is_correction)
        .map(|at| (at, shape(&pairs[at].source, &reader)))
        .filter(|&(_, shape)| shape != Shape::Literal)
        .collect();
    if copies.is_empty() {
        return verdicts;
    }
    let is_long = |pair: &Pair| word_count(pair.source.split_whitespace()) >= MIN_SENTENCE_WORDS;
    let long_texts = pairs.iter().filter(|pair| is_long(pair)).count();
    let is_prose = |shape| matches!(shape, Shape::Phrase | Shape::Sentence);
    let long_copies = copies.iter().filter(|&&(at, shape)| is_prose(shape) && is_long(&pairs[at])).count();
    // Norwegian and Danish share whole sentences, but not most of them.
    if are_close(from, to) && 2 * long_copies <= long_texts {
        return verdicts;
    }
    let is_filled = long_copies > 0 && long_copies * FILLED_ONE_IN >= long_texts || 2 * copies.len() > pairs.len();
    let own = pairs.iter().map(|pair| (&*pair.source, &*pair.target));
    let others = earlier.rev().take(MAX_CONSULTED).map(|entry| (&*entry.source, &*entry.target));
    let translated = if is_filled { translated_words(own.chain(others)) } else { FxHashSet::default() };
    for (at, shape) in copies {
        let mut words = lower_words(&pairs[at].source);
        verdicts[at] = match shape {
            Shape::Sentence => true,
            Shape::Phrase => is_filled,
            // A command begins with a program's name, which nobody translates.
            Shape::Fragment => words.next().is_some_and(|word| translated.contains(&word)),
            Shape::Title => words.all(|word| translated.contains(&word)),
            Shape::Literal => false,
        };
    }
    // A language with one plural form pairs the copied singular with the plural source too.
    let copied: FxHashSet<&str> =
        pairs.iter().zip(&verdicts).filter(|(_, is_copied)| **is_copied).map(|(pair, _)| &*pair.target).collect();
    for (pair, verdict) in pairs.iter().zip(&mut verdicts) {
        *verdict |= pair.plural_form.is_some() && !pair.is_correction && copied.contains(&*pair.target);
    }
    verdicts
}

/// For each of one file's pairs, whether its translation is a whole sentence of its source again. A name or a word that
/// is the same in both languages is a translation.
pub fn copied_sentences(pairs: &[Pair], languages: &LanguagePair) -> Vec<bool> {
    let mut verdicts = untranslated(pairs, [].iter(), languages);
    let mut reader = None;
    for (pair, is_copied) in pairs.iter().zip(&mut verdicts).filter(|(_, is_copied)| **is_copied) {
        let reader = reader.get_or_insert_with(|| WordReader::of(&languages.from));
        *is_copied = word_count(pair.source.split_whitespace()) >= MIN_SENTENCE_WORDS
            && matches!(shape(&pair.source, reader), Shape::Sentence | Shape::Phrase);
    }
    verdicts
}

fn is_copy(source: &str, target: &str) -> bool {
    // A word may rightly differ in nothing but its capital or its marks. A sentence that does was only tidied.
    let is_tidied =
        || source.split_whitespace().count() >= MIN_SENTENCE_WORDS && lower_words(source).eq(lower_words(target));
    source.split_whitespace().eq(target.split_whitespace()) || is_tidied()
}

fn shape(text: &str, reader: &WordReader) -> Shape {
    let mut prose = String::new();
    let mut code_tokens = 0;
    let mut done = 0;
    for placeholder in placeholders(text, Format::default()) {
        prose.extend([&text[done..placeholder.range.start], " "]);
        code_tokens += usize::from(matches!(placeholder.kind, Kind::Option | Kind::Name));
        done = placeholder.range.end;
    }
    prose.push_str(&text[done..]);
    prose.retain(|character| !MARKERS.contains(&character));

    let is_punctuation = |character: char| is_quote(character) || ".,:;!?…()¿¡".contains(character);
    let tokens = prose.split_whitespace().map(|token| token.trim_matches(is_punctuation));
    let is_plain =
        |token: &&str| !token.contains(|character: char| character.is_ascii_punctuation() && !"'-".contains(character));
    let (words, code): (Vec<&str>, Vec<&str>) =
        tokens.filter(|token| token.contains(char::is_alphabetic)).partition(is_plain);
    code_tokens += code.len() + prose.matches(" | ").count();

    let count = word_count(words.iter().copied());
    if 2 * code_tokens >= count || count == 1 && !words[0].contains(char::is_lowercase) {
        return Shape::Literal;
    }
    let has_function_word = words.iter().any(|word| word.chars().count() > 1 && reader.is_function_word(word));
    let has_full_stop =
        text.trim_end().ends_with(['.', '!', '?', '。', '！', '？']) && !text.trim_end().ends_with("..");
    let is_uncapitalised = |word: &&&str| !word.contains(char::is_uppercase) && !word.contains(char::is_numeric);
    let small_words = word_count(words.iter().filter(is_uncapitalised).copied());
    let is_title =
        words.iter().filter(is_uncapitalised).all(|word| reader.is_function_word(word)) && 2 * small_words <= count;
    let may_be_command = words[0].starts_with(char::is_lowercase) && small_words <= MAX_COMMAND_WORDS;
    let is_wordy = small_words > MIN_SENTENCE_WORDS && !may_be_command;
    if is_title || count == 1 {
        Shape::Title
    } else if count >= MIN_SENTENCE_WORDS && (has_function_word || has_full_stop || is_wordy) {
        Shape::Sentence
    } else if may_be_command {
        Shape::Fragment
    } else {
        Shape::Phrase
    }
}

fn word_count<'a>(tokens: impl Iterator<Item = &'a str>) -> usize {
    tokens.map(|token| (token.chars().filter(|&character| is_unspaced(character)).count() / UNSPACED_WORD).max(1)).sum()
}

/// The source words that no translation among these pairs keeps as they are.
fn translated_words<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> FxHashSet<String> {
    let mut in_sources = FxHashSet::default();
    let mut in_targets = FxHashSet::default();
    for (source, target) in pairs.filter(|(source, target)| !is_copy(source, target)) {
        in_sources.extend(lower_words(source));
        in_targets.extend(lower_words(target));
    }
    &in_sources - &in_targets
}

fn lower_words(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|character: char| !character.is_alphabetic() && !MARKERS.contains(&character));
    words.map(|word| word.replace(MARKERS, "").to_lowercase()).filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The copies that are skipped from a file that has them beside `translations` sound pairs.
    fn skipped<'a>(copies: &[&'a str], translations: usize, from: &str, to: &str) -> Vec<&'a str> {
        let pair =
            |source: &str, target: &str| Pair { source: source.into(), target: target.into(), ..Pair::default() };
        let mut pairs: Vec<Pair> = copies.iter().map(|text| pair(text, text)).collect();
        pairs.extend(vec![pair("Feed the goats in the barn", "Die Ziegen im Stall füttern"); translations]);
        let verdicts =
            untranslated(&pairs, [].iter(), &LanguagePair { from: from.parse().unwrap(), to: to.parse().unwrap() });
        copies.iter().zip(verdicts).filter(|(_, is_skipped)| *is_skipped).map(|(text, _)| *text).collect()
    }

    const SENTENCES: [&str; 4] =
        ["The barn is empty", "Could not feed %s: %m", "Hay costs money.", "Sold <b>{count}</b> of your goats"];
    const NAMES: [&str; 11] = [
        "OK",
        "Name:",
        "%s (%d)",
        "Alpine Dairy Goat Society",
        "Isle of Wight",
        "git commit",
        "goats (feed | milk | sell | do)",
        "sudo apt install goats",
        "goats feed [--hay] [<barn>...]",
        "https://example.org/the/barn",
        "yyyy-MM-dd HH:mm",
    ];

    #[test]
    fn sentences_are_skipped_and_names_are_not() {
        for translations in [0, 500] {
            assert_eq!(skipped(&[&SENTENCES[..], &NAMES].concat(), translations, "en", "de"), SENTENCES);
        }
        assert_eq!(
            skipped(&["納屋にはもうヤギが一頭もいません", "東京"], 500, "ja", "en"),
            ["納屋にはもうヤギが一頭もいません"]
        );
    }

    #[test]
    fn short_copies_go_only_from_a_file_that_was_filled_with_copies() {
        let copies = ["Delete goat", "Feed Goats", "Alpine Barn", "Barn", "Status", "feed hay", "The barn is empty"];
        assert_eq!(skipped(&copies, 500, "en", "de"), ["The barn is empty"]);
        assert_eq!(
            skipped(&copies, 5, "en", "de"),
            ["Delete goat", "Feed Goats", "Barn", "feed hay", "The barn is empty"]
        );
        assert!(skipped(&["open source"], 1, "en", "de").is_empty());
    }

    #[test]
    fn a_sentence_with_another_capital_or_mark_is_still_a_copy() {
        assert!(is_copy("It's a long way", "it’s a long way."));
        assert!(!is_copy("status", "Status"));
    }

    #[test]
    fn varieties_and_close_languages_may_share_sentences() {
        assert!(skipped(&SENTENCES, 0, "en", "en-GB").is_empty());
        assert!(skipped(&["Filen er for stor."], 3, "da", "nb").is_empty());
        assert_eq!(skipped(&["Filen er for stor."], 0, "da", "nb").len(), 1);
    }
}
