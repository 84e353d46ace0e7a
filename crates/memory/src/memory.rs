//! The user's translations as they were given, and the exact matches among them.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use lichen_core::LanguagePair;
use lichen_decoding::arguments;
use lichen_symbolic::MemoryIndex;
use rayon::prelude::*;

use crate::conventions::Conventions;
use crate::entry::{Entry, key};
use crate::formality::Formality;
use crate::genders::Genders;

use crate::pairs::SentencePair;
use crate::request::{Request, with_edges_of};
use crate::words::{WordPair, WordReader};

/// The most pairs that [`Memory::newest`] gives.
const MAX_CONSULTED: usize = 20_000;

/// A translation memory, whose pairs are numbered from the oldest. A clone shares the pairs.
#[derive(Clone)]
pub struct Memory {
    /// The source and the target language.
    pub languages: LanguagePair,
    /// Whether the texts are split into tokens at spaces already, and are to be left so.
    pub is_tokenized: bool,
    /// Reads the words of a source.
    pub source_reader: Arc<WordReader>,
    /// Reads the words of a translation.
    pub target_reader: Arc<WordReader>,
    /// The form of address that the user has asked for, whatever the pairs show.
    pub stated_formality: Option<Formality>,
    /// What is added to the log odds of a guided draft's confidence, if that has been calibrated on these pairs.
    pub confidence_offset: Option<f32>,
    /// The counted pairs, and then the recent ones.
    layers: [Arc<Layer>; 2],
    background: Option<Arc<Self>>,
}

impl Memory {
    /// A memory of these pairs, which are oldest first.
    pub fn new(languages: &LanguagePair, is_tokenized: bool, entries: Vec<Entry>) -> Self {
        Self {
            languages: languages.clone(),
            is_tokenized,
            source_reader: WordReader::of(&languages.from).into(),
            target_reader: WordReader::of(&languages.to).into(),
            layers: [Layer::new(entries), Arc::default()],
            background: None,
            stated_formality: None,
            confidence_offset: None,
        }
    }

    /// The same memory, with other projects' pairs as its [background](Memory::background).
    pub fn with_background(self, entries: Vec<Entry>) -> Self {
        let background = (!entries.is_empty()).then(|| Self::new(&self.languages, self.is_tokenized, entries).into());
        Self { background, ..self }
    }

    /// Other projects' pairs, if the engine has any. Models learn the language from them, but they are not among this
    /// memory's entries, and so are never a match.
    pub fn background(&self) -> Option<&Self> {
        self.background.as_deref()
    }

    /// The background's pairs, which are stored as sentences already.
    pub fn background_sentences(&self) -> Vec<SentencePair<'_>> {
        let entries = self.background().map(Self::counted).unwrap_or_default();
        entries.iter().map(|entry| SentencePair::new(&*entry.source, &*entry.target)).collect()
    }

    /// Whether there are pairs, of the team's own or in the background, that could guide a network.
    pub fn can_guide(&self) -> bool {
        !self.is_empty() || self.background.is_some()
    }

    /// A copy of the memory with these recent pairs, in place of any that it had.
    pub fn with_recent(&self, entries: Vec<Entry>) -> Self {
        Self { layers: [self.layers[0].clone(), Layer::new(entries)], ..self.clone() }
    }

    /// The pairs that the stored models were counted from, oldest first.
    pub fn counted(&self) -> &[Entry] {
        &self.layers[0].entries
    }

    /// The pairs that have been learned since the models were counted, oldest first.
    pub fn recent(&self) -> &[Entry] {
        &self.layers[1].entries
    }

    /// The counted and then the recent pairs.
    pub fn entries(&self) -> impl Iterator<Item = &Entry> + Clone {
        self.counted().iter().chain(self.recent())
    }

    /// The pair at a position in [`Memory::entries`], which is how the index numbers it. Panics if there is none.
    pub fn entry(&self, number: usize) -> &Entry {
        self.counted().get(number).unwrap_or_else(|| &self.recent()[number - self.counted().len()])
    }

    /// The number of pairs, counted and recent.
    pub fn len(&self) -> usize {
        self.counted().len() + self.recent().len()
    }

    /// Whether the memory has neither counted nor recent pairs.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of the oldest pair that is a correction.
    pub fn first_correction(&self) -> Option<usize> {
        self.layers[0].first_correction.or(self.layers[1].first_correction.map(|at| self.counted().len() + at))
    }

    /// The newest pairs up to a fixed limit, newest first. What is read from them takes no longer in a large memory.
    pub fn newest(&self) -> impl Iterator<Item = &Entry> {
        (0..self.len()).rev().take(MAX_CONSULTED).map(|number| self.entry(number))
    }

    /// The conventions that all the pairs show.
    pub fn conventions(&self) -> Conventions {
        let learn = |older: Conventions, layer: &Layer| *layer.conventions.get_or_init(|| older.learn(&layer.entries));
        self.layers.iter().map(Arc::as_ref).fold(Conventions::default(), learn)
    }

    /// The form of address that drafts are to have: the one that the user or the language's tag states, or else the one
    /// that the translations clearly show.
    pub fn formality(&self) -> Option<Formality> {
        let language = &self.languages.to;
        let count = |layer: &Layer| {
            *layer.formality.get_or_init(|| Formality::count(layer.newest().map(|entry| &*entry.target), language))
        };
        self.stated_formality.or(Formality::of_tag(language)).or_else(|| {
            let [counted, recent] = self.layers.each_ref().map(|layer| count(layer));
            Formality::leading([counted[0] + recent[0], counted[1] + recent[1]])
        })
    }

    /// What the counted and the recent pairs show of their nouns' genders.
    pub(crate) fn genders(&self) -> [&Genders; 2] {
        self.layers.each_ref().map(|layer| {
            layer.genders.get_or_init(|| Genders::count(&self.source_reader, &self.languages.to, layer.newest()))
        })
    }

    /// Some entries as pairs of sentences, in the form that models are counted from and that messages are translated
    /// in.
    pub fn sentences<'a>(&self, entries: &'a [Entry]) -> Vec<SentencePair<'a>> {
        if self.is_tokenized {
            // A line break inside a word would break a language model's file, which has a word on each line.
            let line =
                |text: &'a str| if text.contains('\n') { Cow::from(text.replace('\n', " ")) } else { text.into() };
            return entries.iter().map(|entry| SentencePair::new(line(&entry.source), line(&entry.target))).collect();
        }
        let conventions = self.conventions();
        let segments = entries.par_iter().flat_map_iter(|entry| conventions.segments(&entry.source, &entry.target));
        segments.map(|(source, target)| SentencePair::new(source, target)).collect()
    }

    /// The words of a source and of its translation.
    pub fn words<'a>(&self, source: &'a str, target: &'a str) -> WordPair<'a> {
        WordPair {
            texts: [source, target],
            words: [self.source_reader.words(source), self.target_reader.words(target)],
        }
    }

    /// The index of fuzzy matches and co-occurrences, which is built on first use.
    pub fn index(&self) -> &MemoryIndex {
        // This keeps to one thread. While waiting for others, that one could take up work that needs the index.
        let index = |layer: &Layer, older| {
            let sources = self.source_reader.keys_of_all(layer.entries.iter().map(|entry| &entry.source[..]));
            let targets = self.target_reader.keys_of_all(layer.entries.iter().map(|entry| &entry.target[..]));
            Arc::new(MemoryIndex::new(sources.zip(targets).map(Into::into).collect(), older))
        };
        let [counted, recent] = &self.layers;
        let older = counted.index.get_or_init(|| index(counted, None));
        recent.index.get_or_init(|| index(recent, Some(older.clone())))
    }

    /// The entries with the request's text, best first: by plural form, context, rank, likeness of context, exact
    /// spelling and then newness.
    pub fn ranked(&self, request: Request) -> Vec<&Entry> {
        let wanted = key(request.text);
        let mut same: Vec<&Entry> = self.layers.iter().flat_map(|layer| layer.with_key(&wanted)).collect();
        same.sort_by_cached_key(|entry| {
            (
                entry.plural_form == request.plural_form,
                entry.context.as_deref() == request.context,
                entry.is_correction(),
                entry.shared_context(request),
                entry.source == request.text,
            )
        });
        same.reverse();
        same
    }

    /// The stored translations of the request's text in its plural form, best first. They have yet to be validated.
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
        entries.into_iter().map(move |entry| {
            let newlines = |text: &str| (text.starts_with('\n'), text.ends_with('\n'));
            let is_as_stored = entry.source == text && newlines(&entry.target) == newlines(text);
            if is_as_stored { entry.target.clone() } else { with_edges_of(text, &entry.target) }
        })
    }
}

#[derive(Default)]
struct Layer {
    entries: Vec<Entry>,
    /// The entries' positions, by their source's `key` and then oldest first.
    order: Vec<usize>,
    first_correction: Option<usize>,
    /// The index of this layer and the one before it, made when it is first needed.
    index: OnceLock<Arc<MemoryIndex>>,
    /// The conventions of this layer and the one before it, learned when they are first needed.
    conventions: OnceLock<Conventions>,
    /// How many of this layer's translations show each form of address, counted when that is first needed.
    formality: OnceLock<[usize; 2]>,
    /// The genders that this layer's translations show, counted when they are first needed.
    genders: OnceLock<Genders>,
}

impl Layer {
    fn new(entries: Vec<Entry>) -> Arc<Self> {
        let mut order: Vec<usize> = (0..entries.len()).collect();
        order.sort_by_cached_key(|&index| key(&entries[index].source));
        let first_correction = entries.iter().position(Entry::is_correction);
        Arc::new(Self { entries, order, first_correction, ..Self::default() })
    }

    fn newest(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().rev().take(MAX_CONSULTED)
    }

    fn with_key(&self, wanted: &str) -> impl Iterator<Item = &Entry> {
        let first = self.order.partition_point(|&index| *key(&self.entries[index].source) < *wanted);
        let rest = self.order[first..].iter().map(|&index| &self.entries[index]);
        rest.take_while(move |entry| key(&entry.source) == wanted && !wanted.is_empty())
    }
}
