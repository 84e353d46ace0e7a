//! One pair of a translation memory, as an engine stores it.

use std::borrow::Cow;

use lichen_core::text::{Format, composed};
use lichen_decoding::arguments;
use lichen_formats::Pair;
use serde::{Deserialize, Serialize};

use crate::request::Request;

/// A source and its translation, with where they came from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// The source text, as its file had it.
    pub source: String,
    /// The translation, as its file had it.
    pub target: String,
    /// What tells equal sources apart, such as gettext's `msgctxt`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub context: Option<String>,
    /// For one form of a plural message, its index as gettext numbers them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plural_form: Option<usize>,
    /// If the pair has inline codes, the number of the first stand-in for one, such as the 1 of `<g1>`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_code: Option<usize>,
    /// The name of the file that the pair came from.
    pub origin: String,
    /// When the pair was added, in seconds since 1970.
    pub time: u64,
    /// What the pair was learned as, or `None` if the engine was built with it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub learned: Option<Rank>,
    /// For a pair that was learned from a file, the checksum of the path of that file's folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folder: Option<u32>,
    /// The checksums of the translations that this one replaced in the engine's earlier builds.
    #[serde(default, skip_serializing_if = "<[u32]>::is_empty")]
    pub superseded: Box<[u32]>,
}

/// What a pair is learned as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Rank {
    /// A pair like those that the engine was built with.
    Import,
    /// A pair that outranks any import, and whose choice of words is enforced in other sentences.
    Correction,
}

impl Entry {
    /// An entry with no text yet, stamped with the file name `origin` and the present time.
    pub fn from_now(origin: &str) -> Self {
        Self { origin: origin.to_owned(), time: lichen_core::Record::time(), ..Self::default() }
    }

    /// A pair as a file gives it, with this entry's origin and time.
    pub(crate) fn with_pair(&self, pair: Pair) -> Self {
        let Pair { source, target, context, plural_form, first_code, is_correction } = pair;
        Self {
            source,
            target,
            context,
            plural_form,
            first_code,
            learned: is_correction.then_some(Rank::Correction),
            ..self.clone()
        }
    }

    /// Whether the pair has the rank of a [correction](Rank::Correction).
    pub fn is_correction(&self) -> bool {
        self.learned == Some(Rank::Correction)
    }

    /// Whether the translation is in the plural form that a request wants, as far as can be told.
    pub fn suits(&self, request: Request) -> bool {
        match (self.plural_form, request.plural_form) {
            (Some(own), Some(wanted)) => own == wanted,
            _ => request
                .plural
                .is_none_or(|plural| plural.is_usual() || arguments(request.text, request.format).is_empty()),
        }
    }

    /// The number of words in the pair's key or `msgctxt` that a request's own, or its comment, has too.
    pub(crate) fn shared_context(&self, request: Request) -> usize {
        let asked = Vec::from_iter([request.context, request.comment].into_iter().flatten().flat_map(key_words));
        // Every key of "Open" has "open" in it, which tells none from another.
        let of_text = key_words(request.text);
        let own = self.context.as_deref().into_iter().flat_map(key_words);
        own.filter(|word| asked.contains(word) && !of_text.contains(word)).count()
    }

    /// A request to which this entry is an exact match.
    pub fn request(&self) -> Request<'_> {
        Request { context: self.context.as_deref(), plural_form: self.plural_form, ..Request::new(&self.source) }
    }
}

/// A source in the form that exact matches are compared in: trimmed, and with its accents composed.
pub fn key(source: &str) -> Cow<'_, str> {
    composed(source.trim(), Format::default())
}

/// The words of a key such as `toolBar.open_button`, in lower case.
fn key_words(key: &str) -> Vec<String> {
    let letters = Vec::from_iter(key.chars());
    let is_joined =
        |a: &char, b: &char| a.is_alphabetic() && b.is_alphabetic() && !(a.is_lowercase() && b.is_uppercase());
    letters
        .chunk_by(is_joined)
        .filter(|word| word.len() > 2)
        .map(|word| String::from_iter(word).to_lowercase())
        .collect()
}
