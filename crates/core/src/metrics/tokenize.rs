//! How BLEU splits text into words. These rules are fixed by custom: a better one would give incomparable scores.

use std::fmt::{self, Display};
use std::str::FromStr;

use crate::Error;

/// The tokeniser that BLEU uses, as sacreBLEU names them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tokenize {
    /// `13a`: as NIST's mteval-v13a, the standard for languages that are written with spaces.
    #[default]
    V13a,
    /// `char`: each character is a word, for Chinese, Japanese or Thai.
    Char,
    /// `none`: the text is split already.
    None,
}

impl Tokenize {
    /// The tokens of `text`, whose n-grams BLEU counts.
    pub fn words(self, text: &str) -> Vec<String> {
        words(&self.spaced(text)).map(str::to_owned).collect()
    }

    /// `text` with white space between its tokens.
    pub(super) fn spaced(self, text: &str) -> String {
        match self {
            Self::V13a => mteval(text.trim_end_matches(is_space)),
            Self::Char => text.chars().flat_map(|character| [character, ' ']).collect(),
            Self::None => text.to_owned(),
        }
    }
}

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(is_space).filter(|word| !word.is_empty())
}

/// Python's white space, which adds ASCII's four separators to Unicode's.
fn is_space(character: char) -> bool {
    character.is_whitespace() || ('\u{1c}'..='\u{1f}').contains(&character)
}

fn mteval(text: &str) -> String {
    // In this order, so `&amp;lt;` becomes `<` while `&amp;quot;` becomes `&quot;`.
    let markup = [("<skipped>", ""), ("-\n", ""), ("&quot;", "\""), ("&amp;", "&"), ("&lt;", "<"), ("&gt;", ">")];
    let text = markup.iter().fold(format!(" {text} "), |text, (from, to)| text.replace(from, to));
    let mut spaced = String::with_capacity(2 * text.len());
    for character in text.chars() {
        match character.is_ascii_punctuation() && !"'-.,".contains(character) {
            true => spaced.extend([' ', character, ' ']),
            false => spaced.push(character),
        }
    }
    // A point or comma stays only between digits, and a hyphen parts from a digit before it.
    let is_point = |character| matches!(character, '.' | ',');
    let spaced = space_pairs(&spaced, |a, b| (!a.is_ascii_digit() && is_point(b)).then_some([a, ' ', b, ' ']));
    let spaced = space_pairs(&spaced, |a, b| (is_point(a) && !b.is_ascii_digit()).then_some([' ', a, ' ', b]));
    space_pairs(&spaced, |a, b| (a.is_ascii_digit() && b == '-').then_some([a, ' ', b, ' ']))
}

/// Rewrites pairs of characters from the left. Pairs do not overlap, which is why `a..5` ends in the token `.5`.
fn space_pairs(text: &str, rule: impl Fn(char, char) -> Option<[char; 4]>) -> String {
    let mut spaced = String::with_capacity(text.len());
    let mut characters = text.chars().peekable();
    while let Some(first) = characters.next() {
        match characters.peek().and_then(|&second| rule(first, second)) {
            Some(rewritten) => {
                spaced.extend(rewritten);
                characters.next();
            }
            None => spaced.push(first),
        }
    }
    spaced
}

impl FromStr for Tokenize {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        [Self::V13a, Self::Char, Self::None]
            .into_iter()
            .find(|known| known.to_string().eq_ignore_ascii_case(name))
            .ok_or_else(|| Error::new(format_args!("there is no tokeniser {name:?}; choose 13a, char or none")))
    }
}

impl Display for Tokenize {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::V13a => "13a",
            Self::Char => "char",
            Self::None => "none",
        })
    }
}
