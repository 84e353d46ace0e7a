//! Cuts text in any script into words and marks, so that it can be put together again exactly.

use std::ops::Range;
use std::sync::LazyLock;

use icu_segmenter::{WordSegmenter, WordSegmenterBorrowed};

use super::chars::is_unspaced;

static SEGMENTER: LazyLock<WordSegmenterBorrowed> = LazyLock::new(|| WordSegmenter::new_dictionary(Default::default()));

/// A word, a punctuation mark or a protected span.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    /// Where the token lies in its text, in bytes.
    pub range: Range<usize>,
    /// Whether the token takes away the space before it, and the one after it. In "(so)" the brackets have `[false,
    /// true]` and `[true, false]`.
    pub glue: [bool; 2],
    /// The token's index among the protected spans, if it is one.
    pub protected: Option<usize>,
}

/// Whether a language sets its words apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Spacing {
    /// A space stands between two tokens, unless one of them has glue.
    #[default]
    Spaced,
    /// Beside a character of a script without spaces, tokens touch, and a space is a token.
    Unspaced,
}

/// Whether `c` is of a script with no spaces between words. Thai, Lao, Burmese and Khmer have them only between
/// clauses.
fn runs_on(c: char) -> bool {
    is_unspaced(c) || matches!(c, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}')
}

impl Spacing {
    /// The spacing of a language, judged from its texts. Text that comes with spaces between its words counts as
    /// spaced, whatever its script.
    pub fn of<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
        let vote = |c: char| if c == ' ' { -4 } else { i64::from(runs_on(c)) };
        let is_unspaced = |text: &str| if text.chars().map(vote).sum::<i64>() > 0 { 2 } else { -1 };
        if texts.map(is_unspaced).sum::<i64>() > 0 { Self::Unspaced } else { Self::Spaced }
    }

    fn touch(self, before: &str, after: &str) -> bool {
        self == Self::Unspaced && (before.ends_with(runs_on) || after.starts_with(runs_on))
    }

    /// Tokenises a trimmed, single-spaced text. Each of the `protected` spans, which are in order, is one token.
    pub fn split(self, text: &str, protected: &[Range<usize>]) -> Vec<Token> {
        let mut tokens: Vec<Token> = Vec::new();
        let mut add = |range: Range<usize>, protected: Option<usize>| {
            let mut token = Token { range, glue: [false; 2], protected };
            if let Some(last) = tokens.last_mut() {
                let gap = last.range.end..token.range.start;
                // The glue goes on a mark rather than a word, so that words look the same wherever they stand.
                let firmness = |token: &Token| match token.protected {
                    Some(_) => 2,
                    None => u8::from(text[token.range.clone()].contains(char::is_alphanumeric)),
                };
                match (gap.is_empty(), self.touch(&text[..gap.start], &text[gap.end..])) {
                    (true, false) if firmness(last) < firmness(&token) => last.glue[1] = true,
                    (true, false) => token.glue[0] = true,
                    (false, true) => tokens.push(Token { range: gap, glue: [true; 2], protected: None }),
                    _ => {}
                }
            }
            tokens.push(token);
        };
        let mut done = 0;
        for (number, span) in protected.iter().chain([&(text.len()..text.len())]).enumerate() {
            for word in text[done..span.start].split(' ') {
                cut(word, |range| add(done + range.start..done + range.end, None));
                done += word.len() + 1;
            }
            if number < protected.len() {
                add(span.clone(), Some(number));
            }
            done = span.end;
        }
        tokens
    }

    /// Detokenises some tokens with their glue. Also returns the offset at which each token ends.
    pub fn join<'a>(self, tokens: impl IntoIterator<Item = (&'a str, [bool; 2])>) -> (String, Vec<usize>) {
        let mut text = String::new();
        let mut ends = Vec::new();
        let mut is_glued = true;
        for (token, glue) in tokens {
            if !(is_glued || glue[0] || self.touch(&text, token)) {
                text.push(' ');
            }
            text.push_str(token);
            ends.push(text.len());
            is_glued = glue[1];
        }
        (text, ends)
    }
}

/// Cuts a word by Unicode's word boundaries and ICU's dictionaries, and at apostrophes too, as in "l'eau" and "dog's".
fn cut(word: &str, mut add: impl FnMut(Range<usize>)) {
    let mut start = 0;
    let mut up_to = |end: usize| {
        if end > start {
            add(std::mem::replace(&mut start, end)..end);
        }
    };
    if word.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return up_to(word.len());
    }
    let mut from = 0;
    for end in SEGMENTER.segment_str(word) {
        for (at, apostrophe) in word[from..end].match_indices(['\'', '’']) {
            up_to(from + at);
            up_to(from + at + apostrophe.len());
        }
        up_to(end);
        from = end;
    }
}

#[test]
fn words_are_found_in_any_script() {
    let split = |text: &'static str| -> Vec<_> {
        Spacing::of([text].into_iter()).split(text, &[]).into_iter().map(|token| &text[token.range]).collect()
    };
    assert_eq!(split("(l'eau-forte, 3.5)"), ["(", "l", "'", "eau", "-", "forte", ",", "3.5", ")"]);
    assert_eq!(split("ファイルを削除する。 OK"), ["ファイル", "を", "削除", "する", "。", " ", "OK"]);
    assert_eq!(split("ภาษาไทยง่าย"), ["ภาษา", "ไทย", "ง่าย"]);
}

#[test]
fn any_text_is_put_together_exactly() {
    let fragments: Vec<_> = "a|Öl| | |,|\"|'|(|%s|7|水|を|。|ไทย|👩‍🔬|\u{301}|\u{a0}|￭|-".split('|').collect();
    let mut random = fastrand::Rng::with_seed(3);
    for spacing in [Spacing::Spaced, Spacing::Unspaced].repeat(2000) {
        let text: String = (0..random.usize(..10)).map(|_| *random.choice(&fragments).unwrap()).collect();
        let text = super::single_spaced(&text);
        let protected: Vec<_> = text.match_indices("%s").map(|found| found.0..found.0 + 2).collect();
        let tokens = spacing.split(&text, &protected);
        assert_eq!(tokens.iter().filter(|token| token.protected.is_some()).count(), protected.len());
        assert_eq!(spacing.join(tokens.iter().map(|token| (&text[token.range.clone()], token.glue))).0, text);
    }
}
