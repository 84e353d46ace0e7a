//! The user's translations as they were given, and the exact matches among them.

use std::borrow::Cow;
use std::sync::Arc;

use lichen_core::LanguagePair;
use lichen_decoding::arguments;
use lichen_mapped::{Array, ListSpool, Lists};
use lichen_symbolic::{MemoryIndex, Misaligned, misaligned_pairs};
use rayon::prelude::*;

use crate::conventions::Conventions;
use crate::entry::{Entry, key};
use crate::formality::Formality;
use crate::genders::Genders;

use crate::layer::{Layer, LayerFiles, MAX_CONSULTED};
use crate::pairs::SentencePair;
use crate::request::{Request, with_edges_of};
use crate::words::{WordPair, WordReader};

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
    pub fn new(languages: &LanguagePair, is_tokenized: bool, entries: impl IntoIterator<Item = Entry>) -> Self {
        Self::of(languages, is_tokenized, Layer::new(entries))
    }

    /// Opens the [files](Memory::files) of a memory, and reads next to nothing. It is `None` if the index is outdated.
    pub fn open(languages: &LanguagePair, is_tokenized: bool, text: Array<u8>, index: &Array<u8>) -> Option<Self> {
        Layer::open(text, index).map(|layer| Self::of(languages, is_tokenized, layer))
    }

    /// The files that hold the counted pairs.
    pub fn files(&self) -> LayerFiles {
        let counted = &self.layers[0];
        counted.files(
            self.counted_index().clone(),
            learned(Conventions::default(), counted),
            self.formality_of(counted),
            self.genders()[0].clone(),
        )
    }

    fn of(languages: &LanguagePair, is_tokenized: bool, counted: Layer) -> Self {
        Self {
            languages: languages.clone(),
            is_tokenized,
            source_reader: WordReader::of(&languages.from).into(),
            target_reader: WordReader::of(&languages.to).into(),
            layers: [counted.into(), Arc::default()],
            background: None,
            stated_formality: None,
            confidence_offset: None,
        }
    }

    /// The same memory, with other projects' pairs as its [background](Memory::background).
    pub fn with_background(self, background: Self) -> Self {
        Self { background: (!background.is_empty()).then(|| background.into()), ..self }
    }

    /// Other projects' pairs, if the engine has any. Models learn the language from them, but they are not among this
    /// memory's entries, and so are never a match.
    pub fn background(&self) -> Option<&Self> {
        self.background.as_deref()
    }

    /// The background's pairs, which are stored as sentences already.
    pub fn background_sentences(&self) -> Vec<SentencePair<'_>> {
        let entries = self.background().into_iter().flat_map(Self::entries);
        entries.map(|entry| SentencePair::new(&*entry.source, &*entry.target)).collect()
    }

    /// Whether there are pairs, of the team's own or in the background, that could guide a network.
    pub fn can_guide(&self) -> bool {
        !self.is_empty() || self.background.is_some()
    }

    /// A copy of the memory with these recent pairs, in place of any that it had.
    pub fn with_recent(&self, entries: Vec<Entry>) -> Self {
        Self { layers: [self.layers[0].clone(), Layer::holding(entries).into()], ..self.clone() }
    }

    /// The number of pairs that the stored models were counted from.
    pub fn counted_len(&self) -> usize {
        self.layers[0].len
    }

    /// The pairs that have been learned since the models were counted, oldest first.
    pub fn recent(&self) -> &[Entry] {
        &self.layers[1].held
    }

    /// The counted and then the recent pairs. Those that are read stay in memory.
    pub fn entries(&self) -> impl DoubleEndedIterator<Item = &Entry> + Clone {
        (0..self.len()).map(|number| self.entry(number))
    }

    /// The pair at a position in [`Memory::entries`], which is how the index numbers it. Panics if there is none.
    pub fn entry(&self, number: usize) -> &Entry {
        number.checked_sub(self.counted_len()).map_or_else(|| self.layers[0].get(number), |at| &self.recent()[at])
    }

    /// The number of pairs, counted and recent.
    pub fn len(&self) -> usize {
        self.counted_len() + self.recent().len()
    }

    /// Whether the memory has neither counted nor recent pairs.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of the oldest pair that is a correction.
    pub fn first_correction(&self) -> Option<usize> {
        self.layers[0].first_correction.or(self.layers[1].first_correction.map(|at| self.counted_len() + at))
    }

    /// The newest pairs up to a fixed limit, newest first. What is read from them takes no longer in a large memory.
    pub fn newest(&self) -> impl Iterator<Item = &Entry> {
        self.entries().rev().take(MAX_CONSULTED)
    }

    /// The conventions that all the pairs show.
    pub fn conventions(&self) -> Conventions {
        self.layers.iter().map(Arc::as_ref).fold(Conventions::default(), learned)
    }

    /// The form of address that drafts are to have: the one that the user or the language's tag states, or else the one
    /// that the translations clearly show.
    pub fn formality(&self) -> Option<Formality> {
        let language = &self.languages.to;

        self.stated_formality.or(Formality::of_tag(language)).or_else(|| {
            let [counted, recent] = self.layers.each_ref().map(|layer| self.formality_of(layer));
            Formality::leading([counted[0] + recent[0], counted[1] + recent[1]])
        })
    }

    fn formality_of(&self, layer: &Layer) -> [usize; 2] {
        *layer
            .formality
            .get_or_init(|| Formality::count(layer.newest().map(|entry| &*entry.target), &self.languages.to))
    }

    /// What the counted and the recent pairs show of their nouns' genders.
    pub(crate) fn genders(&self) -> [&Genders; 2] {
        self.layers.each_ref().map(|layer| {
            layer.genders.get_or_init(|| Genders::count(&self.source_reader, &self.languages.to, layer.newest()))
        })
    }

    /// The [sentences](Memory::sentences) that models are counted from. A misaligned pair gives none, unless its source's
    /// translation is in the next row or the last.
    pub fn counted_sentences(&self) -> Vec<SentencePair<'_>> {
        let counted = &self.layers[0];
        let sentences = counted.sentences.get_or_init(|| {
            let mut all = ListSpool::default();
            let mut first = 0;
            for batch in counted.batches() {
                let end = first + batch.len();
                for SentencePair { source, target } in self.sentences(&self.mended(first, batch)) {
                    all.push(source.as_bytes());
                    all.push(target.as_bytes());
                }
                first = end;
            }
            all.finish()
        });
        let text = |at: usize| str::from_utf8(sentences.get(at)).expect("it was a string");
        (0..sentences.len()).step_by(2).map(|at| SentencePair::new(text(at), text(at + 1))).collect()
    }

    /// The [counted sentences](Memory::counted_sentences) of the pairs from a number on.
    pub fn counted_sentences_from(&self, first: usize) -> Vec<SentencePair<'static>> {
        let entries =
            self.mended(first, (first..self.counted_len()).map(|number| self.entry(number).clone()).collect());
        let owned = |pair: SentencePair| SentencePair::new(pair.source.into_owned(), pair.target.into_owned());
        self.sentences(&entries).into_iter().map(owned).collect()
    }

    /// A run of counted entries, from the number `first` on, with each misaligned one put right or left out.
    fn mended<'a>(&self, first: usize, mut entries: Cow<'a, [Entry]>) -> Cow<'a, [Entry]> {
        let before = |number| self.misaligned().partition_point(|one| one.pair < number);
        for &Misaligned { pair, neighbour } in
            self.misaligned()[before(first)..before(first + entries.len())].iter().rev()
        {
            match neighbour {
                Some(row) => entries.to_mut()[pair - first].target.clone_from(&self.entry(row).target),
                None => _ = entries.to_mut().remove(pair - first),
            }
        }
        entries
    }

    /// The counted pairs whose sides plainly do not translate each other, in order. They are no fuzzy matches, and a
    /// correction is never among them.
    pub fn misaligned(&self) -> &[Misaligned] {
        &self.counted_index().1
    }

    /// Whether one of this memory's entries is [misaligned](Memory::misaligned).
    pub fn is_misaligned(&self, entry: &Entry) -> bool {
        self.misaligned_with_key(&key(&entry.source)).any(|other| std::ptr::eq(other, entry))
    }

    fn misaligned_with_key(&self, wanted: &str) -> impl Iterator<Item = &Entry> {
        let is_listed = |number: &usize| self.misaligned().binary_search_by_key(number, |one| one.pair).is_ok();
        self.layers[0].with_key(wanted).filter(is_listed).map(|number| self.entry(number))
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
        let recent = &self.layers[1];
        let index = || MemoryIndex::new(self.keys(recent), Some(self.counted_index().0.clone())).into();
        &recent.index.get_or_init(|| (index(), Vec::new())).0
    }

    fn counted_index(&self) -> &(Arc<MemoryIndex>, Vec<Misaligned>) {
        let counted = &self.layers[0];
        counted.index.get_or_init(|| {
            let keys = self.keys(counted);
            let mut misaligned = misaligned_pairs(&keys);
            misaligned.retain(|one| counted.first_correction.is_none() || !counted.get(one.pair).is_correction());
            let sound = keys.map(|side| {
                let mut kept = ListSpool::default();
                let is_sound = |number| misaligned.binary_search_by_key(&number, |one| one.pair).is_err();
                side.iter()
                    .zip(0..)
                    .for_each(|(words, number)| _ = kept.push(if is_sound(number) { words } else { &[] }));
                kept.finish()
            });
            (MemoryIndex::new(sound, None).into(), misaligned)
        })
    }

    /// This keeps to one thread. While waiting for others, that one could take up work that needs the index.
    fn keys(&self, layer: &Layer) -> [Lists<u32>; 2] {
        let mut sides = <[ListSpool<u32>; 2]>::default();
        for batch in layer.batches() {
            let sources = self.source_reader.keys_of_all(batch.iter().map(|entry| &entry.source[..]));
            sources.for_each(|keys| _ = sides[0].push(&keys));
            let targets = self.target_reader.keys_of_all(batch.iter().map(|entry| &entry.target[..]));
            targets.for_each(|keys| _ = sides[1].push(&keys));
        }
        sides.map(ListSpool::finish)
    }

    /// The entries whose source has the same [`key`] as a text, oldest first.
    pub fn with_source(&self, text: &str) -> Vec<&Entry> {
        let wanted = key(text);
        self.layers.iter().flat_map(|layer| layer.with_key(&wanted).map(|at| layer.get(at))).collect()
    }

    /// The entries with the request's text, best first: by plural form, soundness, context, rank, likeness of context, exact
    /// spelling and then newness.
    pub fn ranked(&self, request: Request) -> Vec<&Entry> {
        let wanted = key(request.text);
        let mut same = self.with_source(request.text);
        let misaligned =
            Vec::from_iter(self.misaligned_with_key(if same.len() > 1 { &wanted } else { "" }).map(std::ptr::from_ref));
        same.sort_by_cached_key(|entry| {
            (
                entry.plural_form == request.plural_form,
                !misaligned.contains(&std::ptr::from_ref(*entry)),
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

/// The conventions of a layer, after those of the layers before it.
fn learned(older: Conventions, layer: &Layer) -> Conventions {
    *layer.conventions.get_or_init(|| layer.batches().fold(older, |known, batch| known.learn(&batch)))
}
