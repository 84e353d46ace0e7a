//! Text to a pretrained model's pieces, with the prompt or language tokens that it needs for one language pair.
//!
//! Text is always text: a `</s>` in a sentence is spelled out, where `transformers` would end the sentence.

mod families;
mod files;
mod languages;
mod learned;
mod normalizer;
mod replacement;
mod scores;
mod segmenter;
mod spm;
mod vocabulary;

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

pub use families::{is_nllb, vocabulary_mismatch};
pub use learned::Subwords;
use lichen_core::{Error, Language, Piece, Result};
pub use replacement::PieceReplacement;
use spm::SentencePiece;
use vocabulary::Vocabulary;

/// SentencePiece's stand-in for the space before a word.
const SPACE_MARK: char = '▁';

/// One of the two languages of a translation model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The language that the model reads.
    Source,
    /// The language that the model writes.
    Target,
}

/// A model's subword tokeniser, set to one language pair.
#[derive(Clone)]
pub struct Tokenizer {
    source: Codec,
    target: Codec,
    source_prefix: Vec<Piece>,
    target_prefix: Vec<Piece>,
    /// Why the model does not suit the pair, if it has one of the languages only in another script.
    wrong_script: Option<Error>,
}

/// One side: SentencePiece cuts the text, and the vocabulary numbers the cuts.
#[derive(Clone)]
struct Codec {
    model: Arc<SentencePiece>,
    vocabulary: Arc<Vocabulary>,
}

impl Tokenizer {
    /// Opens the tokeniser of a model's folder. A pair that the model does not cover is an error.
    pub fn open(folder: impl AsRef<Path>, from: &Language, to: &Language) -> Result<Self> {
        if folder.as_ref().join(Subwords::FILE).exists() {
            return Subwords::open(folder.as_ref()).map(|subwords| subwords.tokenizer());
        }
        families::open(folder.as_ref(), from, to)
    }

    /// This tokeniser's languages, with the vocabulary that another of the same model has loaded.
    pub fn with_vocabulary_of(&self, other: &Self) -> Self {
        Self { source: other.source.clone(), target: other.target.clone(), ..self.clone() }
    }

    /// Fails if the model has one of the two languages only in another script, as M2M-100 has `zh` and not `zh-TW`.
    ///
    /// A new engine must pass this. [`Self::open`] does not ask for it, so that a stored engine always opens.
    pub fn check_scripts(&self) -> Result<()> {
        self.wrong_script.clone().map_or(Ok(()), Err)
    }

    /// The prompt or language token that goes before the source text.
    pub fn source_prefix(&self) -> &[Piece] {
        &self.source_prefix
    }

    /// What the decoder is forced to write after its start token.
    pub fn target_prefix(&self) -> &[Piece] {
        &self.target_prefix
    }

    /// The end of a sentence, on either side.
    pub fn end(&self) -> Piece {
        self.target.vocabulary.end
    }

    /// What a run of characters outside the vocabulary becomes, on either side.
    pub fn unknown(&self) -> Piece {
        self.target.vocabulary.unknown
    }

    /// The pieces of `text` alone, without prefix or end.
    pub fn encode(&self, side: Side, text: &str) -> Vec<Piece> {
        self.codec(side).encode(text)
    }

    /// Appends the pieces of a run without whitespace. It starts with `▁` only if `spaced`.
    pub fn encode_word(&self, side: Side, word: &str, spaced: bool, out: &mut Vec<Piece>) {
        match word {
            "" if spaced => self.codec(side).encode_normalized("", true, out),
            _ => self.codec(side).encode_into(word, spaced, out),
        }
    }

    /// The text as the model sees it, usually NFKC: `…` becomes `...`. Spaces are neither trimmed nor merged.
    pub fn normalize<'a>(&self, side: Side, text: &'a str) -> Cow<'a, str> {
        self.codec(side).model.normalizer.apply(text)
    }

    /// The piece with this spelling, the inverse of [`Self::text`].
    pub fn piece(&self, side: Side, text: &str) -> Option<Piece> {
        self.codec(side).vocabulary.piece(text)
    }

    /// A piece's spelling, with `▁` for a space. Special, language, sentinel and padding ids have none.
    pub fn text(&self, side: Side, piece: Piece) -> Option<&str> {
        self.codec(side).vocabulary.text(piece)
    }

    /// The number of ids, with those that have no text: the rows of the model's embedding.
    pub fn size(&self, side: Side) -> usize {
        self.codec(side).vocabulary.size()
    }

    /// Whether an id means the same text on both sides.
    pub fn shares_vocabulary(&self) -> bool {
        Arc::ptr_eq(&self.source.vocabulary, &self.target.vocabulary)
    }

    fn codec(&self, side: Side) -> &Codec {
        match side {
            Side::Source => &self.source,
            Side::Target => &self.target,
        }
    }
}

impl Codec {
    fn encode(&self, text: &str) -> Vec<Piece> {
        let mut pieces = Vec::with_capacity(text.len() / 3);
        self.encode_into(text, self.model.marks_first_word, &mut pieces);
        pieces
    }

    /// Appends the pieces of `text`. Normalising can put a space even inside a word: `´` becomes a space and a
    /// combining accent.
    fn encode_into(&self, text: &str, spaced: bool, out: &mut Vec<Piece>) {
        let text = self.model.normalizer.apply(text);
        let words = text.split(|character: char| character.is_whitespace() || character == SPACE_MARK);
        for (index, word) in words.enumerate().filter(|(_, word)| !word.is_empty()) {
            self.encode_normalized(word, spaced || index > 0, out);
        }
    }

    fn encode_normalized(&self, word: &str, spaced: bool, out: &mut Vec<Piece>) {
        let mut marked = String::with_capacity(SPACE_MARK.len_utf8() + word.len());
        marked.extend(spaced.then_some(SPACE_MARK));
        marked.push_str(word);
        let vocabulary = &self.vocabulary;
        self.model.segmenter.cut(&marked, |cut| out.push(vocabulary.piece(cut).unwrap_or(vocabulary.unknown)));
    }
}
