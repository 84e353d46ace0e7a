//! Taggers: a tag for each word of a sentence.

mod decoding;
mod lexicon;
mod network;
mod train;

use lichen_core::WordList;
use lichen_tensor::autodiff::Weights;
use serde::{Deserialize, Serialize};

use self::lexicon::Lexicon;
use self::network::Network;
pub use self::train::Examples;
use crate::embedder::Inventory;
use crate::file::require;
use crate::layers::Builder;
use crate::{ModelFile, ModelFileError, Size, Token, Vectors};

const KIND: &str = "tagger";

/// The context from which a tagger predicts a word's tag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Kind {
    /// The word, the two words before it, and their tags.
    Feedforward,
    /// The word, its two neighbours, and the two tags before it.
    Window,
    /// One recurrent layer over the words so far, and one over the tags.
    Recurrent,
    /// Bidirectional LSTMs over the whole sentence, with each tag predicted by itself.
    Bidirectional,
}

/// What a tagger reads.
#[derive(Clone, Copy, Debug)]
pub struct Design {
    /// The context of a word.
    pub kind: Kind,
    /// Whether a word's letters, its affixes and the counts of its tags are left out.
    pub is_words_only: bool,
}

impl From<Kind> for Design {
    fn from(kind: Kind) -> Self {
        Self { kind, is_words_only: false }
    }
}

/// A sentence and its tags.
#[derive(Clone, Debug, Default, Hash)]
pub struct TaggedSentence {
    /// The sentence's tokens.
    pub words: Vec<Token>,
    /// A tag for each word.
    pub tags: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Description {
    kind: Kind,
    size: Size,
    /// Where the tags came from, for whoever writes them back.
    column: String,
    tags: WordList,
    inventory: Inventory,
    lexicon: Lexicon,
}

/// A neural sequence labeller with its vocabulary and tag set.
pub struct Tagger {
    description: Description,
    network: Network,
    /// The parameters, which training replaces.
    pub weights: Weights,
}

impl Tagger {
    /// An untrained tagger with the words and tags of `text`. Its embeddings start from `vectors`, if given.
    pub fn new(
        Design { kind, is_words_only }: Design,
        size: Size,
        column: &str,
        text: &[TaggedSentence],
        vectors: Option<&Vectors>,
        seed: u64,
    ) -> Self {
        let mut tags = WordList::default();
        let words = text.iter().flat_map(|one| &one.words);
        let ids = text.iter().flat_map(|one| &one.tags).map(|tag| tags.add(tag).0);
        let lexicon = Lexicon::new(words.clone().map(|word| word.text.as_str()).zip(ids));
        let mut inventory = Inventory::new(words, size.embedding, vectors);
        inventory.is_words_only = is_words_only;
        Self::of(
            Description { kind, size, column: column.into(), tags, inventory, lexicon },
            vectors,
            Builder::new(seed),
        )
    }

    fn of(description: Description, vectors: Option<&Vectors>, mut builder: Builder) -> Self {
        Self { network: Network::new(&mut builder, &description, vectors), description, weights: builder.weights }
    }

    /// Reads a tagger that [`Self::to_file`] wrote.
    pub fn from_file(file: &ModelFile) -> Result<Self, ModelFileError> {
        let description: Description = file.description(KIND)?;
        require(description.lexicon.is_sound(description.tags.texts().len()))?;
        let builder = description.inventory.stored(description.size)?;
        let mut tagger = Self::of(description, None, builder);
        file.fill("", &mut tagger.weights).map(|()| tagger)
    }

    /// The tagger with its vocabulary and tag set, ready to be saved.
    pub fn to_file(&self) -> ModelFile {
        ModelFile::new(KIND, &self.description).with_weights("", &self.weights)
    }

    /// The name of the column that the training tags came from, such as `UPOS`.
    pub fn column(&self) -> &str {
        &self.description.column
    }

    /// Whether the training text had the word, in any case.
    pub fn knows(&self, word: &str) -> bool {
        self.description.lexicon.has(word)
    }
}

#[cfg(test)]
mod tests;
