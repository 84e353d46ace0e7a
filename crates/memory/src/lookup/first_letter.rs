//! The capital that a text has only because it comes first, and how a translation gains or loses it.

use std::ops::Range;

use lichen_core::text::{Format, Kind, placeholders, spliced};

use crate::memory::Memory;

/// The first word of a text, past any tags and opening marks. `None` if a number, a placeholder or an option comes first.
pub fn first_word(text: &str, format: Format) -> Option<Range<usize>> {
    let found = placeholders(text, format);
    let holder =
        |at: usize| found.get(found.partition_point(|one| one.range.end <= at)).filter(|one| one.range.start <= at);
    let is_in_tag = |at| holder(at).is_some_and(|one| matches!(one.kind, Kind::OpeningTag | Kind::ClosingTag));
    let (start, _) = text.char_indices().find(|&(at, letter)| letter.is_alphanumeric() && !is_in_tag(at))?;
    // A word with an accelerator, such as `Ö_ffnen`, looks like an identifier, so the caller decides on those.
    let is_in_word = |letter: char| letter.is_alphanumeric() || "_&".contains(letter);
    let is_word =
        holder(start).is_none_or(|one| one.kind == Kind::Name && text[one.range.clone()].chars().all(is_in_word));
    let follows_placeholder = found.iter().any(|one| one.range.end <= start && !is_in_tag(one.range.start));
    let end = text.len() - text[start..].trim_start_matches(is_in_word).len();
    (is_word && !follows_placeholder && text[start..].starts_with(char::is_alphabetic)).then_some(start..end)
}

fn has_inner_capital(word: &str) -> bool {
    word.chars().skip(1).any(char::is_uppercase)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// A source with its first letter in the other case. `None` where the case is a part of the meaning, as in an acronym, an
/// identifier or a lone letter.
pub fn in_other_case(source: &str, format: Format) -> Option<String> {
    let range = first_word(source, format)?;
    let word = &source[range.clone()];
    let is_lone_letter = word.chars().count() == 1 && words(&source[range.end..]).next().is_none();
    if has_inner_capital(word) || word.contains(|letter: char| letter == '_' || letter.is_numeric()) || is_lone_letter {
        return None;
    }
    let changed = with_case(word, word.starts_with(char::is_lowercase), false);
    (changed != word).then(|| spliced(source, [(range, changed)]))
}

/// A word with its first letter in one case. With `has_dotted_i`, Turkish's "i" and "ı" are kept apart.
fn with_case(word: &str, is_capital: bool, has_dotted_i: bool) -> String {
    let mut letters = word.chars();
    let first: String = match (letters.next(), is_capital) {
        (None, _) => String::new(),
        (Some('i'), true) if has_dotted_i => "İ".into(),
        (Some('I'), false) if has_dotted_i => "ı".into(),
        (Some('İ'), false) => "i".into(),
        (Some(letter), true) => letter.to_uppercase().collect(),
        (Some(letter), false) => letter.to_lowercase().collect(),
    };
    first + letters.as_str()
}

/// A translation that begins in the case that its `source` does, unless its first word must keep its own.
pub fn begin_as(memory: &Memory, translation: &str, source: &str, format: Format) -> String {
    let (Some(range), Some(in_source)) = (first_word(translation, format), first_word(source, format)) else {
        return translation.to_owned();
    };
    let word = &translation[range.clone()];
    let is_capital = source[in_source.clone()].starts_with(char::is_uppercase);
    let is_copied_name =
        source[in_source.end..].split(|letter: char| !letter.is_alphanumeric() && letter != '_').any(|own| own == word);
    if has_inner_capital(word)
        || is_copied_name
        || !is_capital && needs_capital(memory, word, &translation[range.end..])
    {
        return translation.to_owned();
    }
    let has_dotted_i = memory.target_reader.profile.has_dotless_i;
    spliced(translation, [(range, with_case(word, is_capital, has_dotted_i))])
}

/// Whether a first word would have its capital in the middle of a sentence too. `rest` is the text after it.
fn needs_capital(memory: &Memory, word: &str, rest: &str) -> bool {
    let profile = memory.target_reader.profile;
    let word = word.replace(['_', '&'], "");
    // German's polite "Sie" and "Ihr" keep their capitals, and differ from "sie" and "ihr" in nothing else.
    if profile.polite_pronouns.contains(&word) {
        return true;
    }
    if memory.target_reader.is_function_word(&word) {
        return false;
    }
    let small = with_case(&word, false, false);
    let inner_uses = |spelling: &str| {
        let spaced = format!(" {spelling}");
        let has_it = |target: &str| {
            target.match_indices(&spaced).any(|(at, _)| {
                target[..at].ends_with(char::is_alphanumeric)
                    && !target[at + spaced.len()..].starts_with(char::is_alphanumeric)
            })
        };
        memory.newest().filter(|entry| has_it(&entry.target)).count()
    };
    let next_is_noun = rest
        .strip_prefix(' ')
        .is_some_and(|next| next.starts_with(char::is_uppercase) && !words(next).next().is_some_and(has_inner_capital));
    let is_adjective = next_is_noun && profile.adjective_endings.iter().any(|ending| word.ends_with(ending));
    match inner_uses(&word).cmp(&inner_uses(&small)) {
        std::cmp::Ordering::Equal => profile.capitalizes_nouns && !is_adjective,
        order => order.is_gt(),
    }
}
