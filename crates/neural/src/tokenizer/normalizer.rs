//! A SentencePiece model's character rules, skipped for the plain ASCII that makes up most text.

use std::borrow::Cow;

use sentencepiece_rs::SentencePieceProcessor;

pub(super) struct Normalizer {
    rules: SentencePieceProcessor,
    /// The ASCII characters that the rules leave alone. Custom rules may fold case, so this is measured.
    stable: [bool; 256],
}

impl Normalizer {
    /// Wraps `rules`, which must leave whitespace as it is: no dummy prefix, trimming or `▁`.
    pub fn new(rules: SentencePieceProcessor) -> Self {
        let stable = std::array::from_fn(|byte| {
            let text = char::from(byte as u8).to_string();
            text.is_ascii() && rules.normalize(&text).is_ok_and(|normal| normal == text)
        });
        Self { rules, stable }
    }

    pub fn apply<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if self.is_stable(text) {
            return Cow::Borrowed(text);
        }
        let mut normal = String::with_capacity(text.len());
        // A rule may join a letter to the accents after it, but never reaches across a space.
        for word in text.split_inclusive(' ') {
            let changed = if self.is_stable(word) { None } else { self.rules.normalize(word).ok() };
            normal.push_str(changed.as_deref().unwrap_or(word));
        }
        if normal == text { Cow::Borrowed(text) } else { Cow::Owned(normal) }
    }

    fn is_stable(&self, text: &str) -> bool {
        text.bytes().all(|byte| self.stable[usize::from(byte)])
    }
}
