//! The user's translations as they were given, and the exact matches among them.

mod import;
mod untranslated;

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use lichen_core::text::{Format, composed, keeps_code_order, same_directives};
use lichen_formats::Passage;
use lichen_symbolic::Recall;
use serde::{Deserialize, Serialize};

pub use self::import::{Import, read_catalogue};
use crate::agreement::{Plural, arguments};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub source: String,
    pub target: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub context: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plural_form: Option<usize>,
    /// If it has inline codes, the number of the first stand-in for one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_code: Option<usize>,
    /// The name of the file that it came from.
    pub origin: String,
    /// When it was added, in seconds since 1970.
    pub time: u64,
    /// `None` if the engine was built with it.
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
    Import,
    /// It outranks any import, and its choice of words is kept to in other sentences.
    Correction,
}

impl Entry {
    /// With no text yet.
    pub fn from_now(origin: &str) -> Self {
        let time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        Self { origin: origin.to_owned(), time, ..Self::default() }
    }

    pub fn is_correction(&self) -> bool {
        self.learned == Some(Rank::Correction)
    }

    /// Whether its translation is in the plural form that a request wants, as far as can be told.
    pub fn suits(&self, request: Request) -> bool {
        match (self.plural_form, request.plural_form) {
            (Some(own), Some(wanted)) => own == wanted,
            _ => request
                .plural
                .is_none_or(|plural| plural.is_usual() || arguments(request.text, request.format).is_empty()),
        }
    }

    /// One that it would answer.
    pub fn request(&self) -> Request<'_> {
        Request {
            text: &self.source,
            context: self.context.as_deref(),
            plural_form: self.plural_form,
            ..Request::default()
        }
    }
}

/// One text to translate, with what its file says about it.
#[derive(Clone, Copy, Default)]
pub struct Request<'a> {
    pub text: &'a str,
    pub format: Format,
    pub context: Option<&'a str>,
    pub plural_form: Option<usize>,
    /// For a plural form whose wording depends on its number.
    pub plural: Option<Plural<'a>>,
    /// Whether the translation may leave out a count, as in "one file".
    pub is_lone_number: bool,
    /// In a document, a stored translation must have the same inline codes.
    pub passage: Option<&'a Passage>,
}

impl Request<'_> {
    /// Whether a stored translation has the directives and the inline codes that this text needs.
    pub fn accepts(self, target: &str) -> bool {
        self.passage.map_or_else(|| keeps_code_order(self.text, target, self.format), |passage| passage.fits(target))
            && same_directives(self.text, target, self.format, self.is_lone_number)
    }
}

/// A translation with the white space that its source begins and ends in.
pub fn with_edges_of(source: &str, target: &str) -> String {
    [&source[..source.len() - source.trim_start().len()], target.trim(), &source[source.trim_end().len()..]].concat()
}

/// Pairs are numbered from the oldest.
#[derive(Clone, Default)]
pub struct Memory {
    /// Those that the stored models were counted from, and those learned since.
    layers: [Arc<Layer>; 2],
}

#[derive(Default)]
struct Layer {
    entries: Vec<Entry>,
    /// The entries' positions, by their source's `key` and then oldest first.
    order: Vec<usize>,
    first_correction: Option<usize>,
    /// With the layer before it.
    recall: OnceLock<Arc<Recall>>,
}

/// What must agree for an exact match.
pub fn key(source: &str) -> Cow<'_, str> {
    composed(source.trim(), Format::default())
}

impl Layer {
    fn new(entries: Vec<Entry>) -> Arc<Self> {
        let mut order: Vec<usize> = (0..entries.len()).collect();
        order.sort_by_cached_key(|&index| key(&entries[index].source));
        let first_correction = entries.iter().position(Entry::is_correction);
        Arc::new(Self { entries, order, first_correction, recall: OnceLock::new() })
    }

    fn with_key(&self, wanted: &str) -> impl Iterator<Item = &Entry> {
        let first = self.order.partition_point(|&index| *key(&self.entries[index].source) < *wanted);
        let rest = self.order[first..].iter().map(|&index| &self.entries[index]);
        rest.take_while(move |entry| key(&entry.source) == wanted && !wanted.is_empty())
    }
}

impl Memory {
    pub fn new(entries: Vec<Entry>) -> Self {
        Self { layers: [Layer::new(entries), Arc::default()] }
    }

    /// In place of any that it had.
    pub fn with_recent(&self, entries: Vec<Entry>) -> Self {
        Self { layers: [self.layers[0].clone(), Layer::new(entries)] }
    }

    pub fn counted(&self) -> &[Entry] {
        &self.layers[0].entries
    }

    pub fn recent(&self) -> &[Entry] {
        &self.layers[1].entries
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> + Clone {
        self.counted().iter().chain(self.recent())
    }

    pub fn entry(&self, number: usize) -> &Entry {
        self.counted().get(number).unwrap_or_else(|| &self.recent()[number - self.counted().len()])
    }

    pub fn len(&self) -> usize {
        self.counted().len() + self.recent().len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn first_correction(&self) -> Option<usize> {
        self.layers[0].first_correction.or(self.layers[1].first_correction.map(|at| self.counted().len() + at))
    }

    /// It is made when it is first needed. `words` must keep to one thread: while waiting for others, that one could take
    /// up work that needs the result.
    pub fn recall(&self, words: impl Fn(&[Entry]) -> Vec<[Vec<u32>; 2]>) -> &Recall {
        let [counted, recent] = &self.layers;
        let older = counted.recall.get_or_init(|| Recall::new(words(&counted.entries), None).into());
        recent.recall.get_or_init(|| Recall::new(words(&recent.entries), Some(older.clone())).into())
    }

    /// The entries with the same text, best first.
    pub fn ranked(&self, request: Request) -> Vec<&Entry> {
        let wanted = key(request.text);
        let mut same: Vec<&Entry> = self.layers.iter().flat_map(|layer| layer.with_key(&wanted)).collect();
        same.sort_by_key(|entry| {
            (
                entry.plural_form == request.plural_form,
                entry.context.as_deref() == request.context,
                entry.is_correction(),
                entry.source == request.text,
            )
        });
        same.reverse();
        same
    }

    /// Their translations. One that gettext would reject here is no match.
    pub fn exact_matches(&self, request: Request) -> impl Iterator<Item = String> {
        let text = request.text;
        let mut entries = self.ranked(request);
        entries.retain(|entry| entry.suits(request));
        // A memory has the singular's translation under the singular's text.
        if let Some(plural) = request.plural.filter(|plural| plural.is_borrowed) {
            let singulars = self.ranked(Request { text: plural.counterpart, ..request }).into_iter();
            let has_count =
                |entry: &Entry| arguments(&entry.target, request.format).len() == arguments(text, request.format).len();
            entries.extend(singulars.filter(|entry| entry.plural_form == request.plural_form && has_count(entry)));
        }
        let fitted = entries.into_iter().map(move |entry| {
            let newlines = |text: &str| (text.starts_with('\n'), text.ends_with('\n'));
            let is_as_stored = entry.source == text && newlines(&entry.target) == newlines(text);
            if is_as_stored { entry.target.clone() } else { with_edges_of(text, &entry.target) }
        });
        fitted.filter(move |target| request.accepts(target))
    }
}
