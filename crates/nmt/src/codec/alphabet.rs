//! The characters that a network can read and write.

use lichen_core::Piece;
use lichen_neural::tokenizer::{Side, Tokenizer};
use rustc_hash::FxHashSet;

/// The characters that one side of a vocabulary holds.
pub struct Alphabet {
    /// The characters that survive encoding and decoding unchanged.
    exact: FxHashSet<char>,
    /// The characters of common text that the tokenizer normalises to exact ones, such as a full-width comma.
    near: FxHashSet<char>,
}

impl Alphabet {
    pub fn of(tokenizer: &Tokenizer, side: Side) -> Self {
        let texts = (0..tokenizer.size(side) as u32).filter_map(|id| tokenizer.text(side, Piece(id)));
        let singles = texts.filter_map(|text| Some((text.parse::<char>().ok()?, text)));
        let exact: FxHashSet<char> = singles
            .filter(|&(character, text)| character != '▁' && tokenizer.normalize(side, text) == text)
            // Marian's vocabulary serves both sides, so it has letters that one side's cutting does not know. Two of
            // them in a row are one cut, which the vocabulary lacks.
            .filter(|&(_, text)| !tokenizer.encode(side, &text.repeat(2)).contains(&tokenizer.unknown()))
            .map(|(character, _)| character)
            .collect();
        // Latin-1, general punctuation, ligatures and full-width forms.
        let common = ('\u{a0}'..='\u{ff}')
            .chain('\u{2000}'..='\u{206f}')
            .chain('\u{fb00}'..='\u{fb06}')
            .chain('\u{ff01}'..='\u{ff9f}');
        let normalises = |character: &char| {
            let text = character.to_string();
            let normal = tokenizer.normalize(side, &text);
            !normal.is_empty()
                && normal.chars().all(|part| part == ' ' || exact.contains(&part))
                && (normal.chars().count() == 1 || *character == '…')
        };
        Self {
            near: common.filter(normalises).filter(|character| !"²³¹ªºµ".contains(*character)).collect(), exact
        }
    }

    /// Whether the network can write the character as it is.
    pub fn writes(&self, character: char) -> bool {
        self.exact.contains(&character)
    }

    /// Whether the network can be given the character or a near equivalent, so that it need not be protected.
    pub fn reads(&self, character: char) -> bool {
        character == ' '
            || self.writes(character)
            || self.near.contains(&character)
            || !substitutes(character).is_empty()
    }
}

/// What a network is given for an apostrophe or a quotation mark that its vocabulary lacks, best first.
///
/// A single mark may be an apostrophe, as in `isn’t` and `l’image`, so it never becomes a double one.
pub fn substitutes(character: char) -> &'static [&'static str] {
    match character {
        '\'' | '‘' | '’' | '‚' | '‛' | 'ʼ' => &["'", "’"],
        _ if is_quote(character) => &["\""],
        _ => &[],
    }
}

/// Whether a character is a quotation mark. Each language has its own, so they are translated rather than copied.
pub fn is_quote(character: char) -> bool {
    lichen_core::text::is_quote(character) || "「」『』".contains(character)
}
