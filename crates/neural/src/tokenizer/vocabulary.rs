//! The two-way table between a network's ids and the text that they spell.

use std::path::Path;
use std::sync::Arc;

use lichen_core::{Error, Piece, Result};
use rustc_hash::FxHashMap;

/// A limit far above any real vocabulary, which keeps a damaged id from asking for gigabytes.
const MAX_IDS: usize = 1 << 22;

/// One id of a vocabulary. `is_text` is false for `</s>`, language tokens and the like.
pub(super) struct Token {
    pub piece: Piece,
    pub name: String,
    pub is_text: bool,
}

pub(super) struct Vocabulary {
    texts: Vec<Option<Arc<str>>>,
    pieces: FxHashMap<Arc<str>, Piece>,
    /// The tokens that are not text.
    pub specials: Vec<(String, Piece)>,
    pub end: Piece,
    pub unknown: Piece,
}

impl Vocabulary {
    /// Indexes the tokens. `rows` is the size of the network's embedding, if known, which may have spare rows.
    pub fn new(path: &Path, tokens: Vec<Token>, rows: Option<usize>) -> Result<Self> {
        let needed = tokens.iter().map(|token| token.piece.index() + 1).max().unwrap_or(0);
        let size = rows.unwrap_or(needed);
        if needed > size || size > MAX_IDS {
            let found = format!("has {needed} ids, which does not fit the {size} of config.json");
            return Err(Error::in_file(path, format_args!("{found}; use the tokeniser that came with the model")));
        }
        let mut texts = vec![None; size];
        let mut pieces = FxHashMap::with_capacity_and_hasher(tokens.len(), Default::default());
        let mut specials = Vec::new();
        for Token { piece, name, is_text } in tokens {
            if is_text {
                let text = Arc::<str>::from(name);
                texts[piece.index()] = Some(text.clone());
                pieces.insert(text, piece);
            } else {
                specials.push((name, piece));
            }
        }
        let special = |wanted: &str| match specials.iter().find(|(name, _)| name == wanted) {
            Some(&(_, piece)) => Ok(piece),
            None => Err(Error::in_file(path, format_args!("has no {wanted} token; download the model again"))),
        };
        Ok(Self { end: special("</s>")?, unknown: special("<unk>")?, texts, pieces, specials })
    }

    pub fn piece(&self, text: &str) -> Option<Piece> {
        self.pieces.get(text).copied()
    }

    pub fn text(&self, piece: Piece) -> Option<&str> {
        self.texts.get(piece.index())?.as_deref()
    }

    pub fn size(&self) -> usize {
        self.texts.len()
    }
}
