//! Queries a model in its file. Every query is batched, so that the processor waits for many cache misses at once.

use std::hint::select_unpredictable;
use std::ops::Range;

use lichen_core::{Vocabulary, Word};
use lichen_mapped::{Array, Bytes};

use super::file::{self, Table};
use super::packed::{Field, width_for};
use super::{HIGHEST_ORDER, ModelError};

/// A backoff n-gram model, which is queried in the bytes of its file.
pub struct NgramModel {
    pub(super) file: Array<u8>,
    /// The model's words, whose ids every query uses.
    pub vocabulary: Vocabulary,
    /// For each length of context, the contexts and their successors.
    pub(super) levels: Vec<[Table; 2]>,
    /// Each word's record as a context.
    unigrams: Vec<u32>,
}

/// The contexts of a history that the model has.
#[derive(Clone, Copy, Default)]
pub(super) struct Path {
    /// The length of the longest context.
    pub length: usize,
    /// Each context's record in its level.
    pub records: [u32; HIGHEST_ORDER],
}

/// What a model says of one word after its history.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Prediction {
    /// The word's natural log probability, with any backoff.
    pub log_prob: f32,
    /// The length of the n-gram that was found.
    pub order: u32,
}

/// A word, after as much of its history as any model reads.
type Window = [Word; HIGHEST_ORDER + 1];

/// One word, sought in one sorted list.
#[derive(Clone, Copy)]
struct Search {
    query: u32,
    word: u32,
    /// The records that are left, and the bounds on their words. Both are half open.
    records: [u32; 2],
    words: [u32; 2],
    /// The record to look at next.
    guess: u32,
}

impl Search {
    #[inline]
    fn aim(&mut self, words: Field, file: Bytes) {
        let Self { word, records: [first, end], words: [low, high], .. } = *self;
        // In floats, as dividing integers is slow.
        let share = word.wrapping_sub(low) as i32 as f32 / high.wrapping_sub(low) as i32 as f32;
        self.guess = first + ((share * (end - first) as f32) as u32).min((end - first).saturating_sub(1));
        words.prefetch(file, self.guess);
    }
}

/// How many queries go together: enough to hide the memory's latency, and few enough that what they load stays in the
/// cache.
const BATCH: usize = 256;
const ABSENT: u32 = u32::MAX;

impl NgramModel {
    /// Opens a model from the bytes of its file, which may be a memory map.
    pub fn new(file: impl Into<Array<u8>>) -> Result<Self, ModelError> {
        Self::open(file.into(), false)
    }

    /// Opens a model without reading all of it, from a file that other checksums show to be as Lichen wrote it.
    pub fn trusted(file: Array<u8>) -> Result<Self, ModelError> {
        Self::open(file, true)
    }

    fn open(file: Array<u8>, is_trusted: bool) -> Result<Self, ModelError> {
        let (vocabulary, levels) = file::read(&file, is_trusted)?;
        let mut unigrams = vec![ABSENT; vocabulary.texts().len()];
        if let Some([contexts, _]) = levels.get(1) {
            (0..contexts.len).for_each(|record| unigrams[contexts.word.get(file.bytes(), record) as usize] = record);
        }
        Ok(Self { file, vocabulary, levels, unigrams })
    }

    /// The length of the model's longest n-grams.
    pub fn order(&self) -> usize {
        self.levels.len()
    }

    /// A prediction for each word of `text`, which is whole sentences, each with its end.
    ///
    /// The words are looked up in the order of their contexts in the file. A long text is then a sweep through the model, in
    /// place of a jump to another page for every step.
    pub fn score(&self, text: &[Word]) -> Vec<Prediction> {
        let Vocabulary { start, end, .. } = self.vocabulary;
        // A word's window ends with the word. The first sentence follows an end, like any other.
        let text = [&[end; HIGHEST_ORDER][..], text].concat();
        let windows = text.array_windows::<{ HIGHEST_ORDER + 1 }>();
        let before = |window: &Window, back: usize| {
            let word = window[HIGHEST_ORDER - back];
            (back == 1 || window[HIGHEST_ORDER + 1 - back] != end).then_some(if word == end { start } else { word })
        };
        let width = width_for(self.unigrams.len() as u32);
        let top = |word: Word, bits: u32| u64::from(if word == end { start.0 } else { word.0 }) << bits >> width;
        let key =
            |(place, &[.., older, newest, _]): (u64, &Window)| top(newest, 20) << 44 | top(older, 12) << 32 | place;
        let mut keys = Vec::from_iter((0..).zip(windows).map(key));
        keys.sort_unstable();
        let place = |key: &u64| *key as u32 as usize;

        let mut predictions = vec![Prediction::default(); keys.len()];
        for batch in keys.chunks(BATCH) {
            // Copied in a loop of their own, the windows are all waited for at once.
            let windows: Vec<Window> =
                batch.iter().map(|key| *text[place(key)..].first_chunk().expect("padded")).collect();
            let words = Vec::from_iter(windows.iter().map(|window| window[HIGHEST_ORDER]));
            let paths = self.paths(batch.len(), |query, back| before(&windows[query], back));
            batch.iter().zip(self.predict(&paths, &words)).for_each(|(key, found)| predictions[place(key)] = found);
        }
        predictions
    }

    /// Each word's log probability after the start of a sentence and `prefix`.
    pub fn next(&self, prefix: &[Word]) -> Vec<f32> {
        let history = |_, back: usize| prefix.iter().rev().chain([&self.vocabulary.start]).nth(back - 1).copied();
        self.distribution(&self.paths(1, history)[0])
    }

    pub(super) fn distribution(&self, path: &Path) -> Vec<f32> {
        let file = self.file.bytes();
        let mut log_probs = vec![0.0; self.vocabulary.texts().len()];
        for ([contexts, successors], &context) in self.levels.iter().zip(&path.records[..=path.length]) {
            let backoff = contexts.value(file, context);
            log_probs.iter_mut().for_each(|log_prob| *log_prob += backoff);
            for record in self.list(contexts.successors, context) {
                log_probs[successors.word.get(file, record) as usize] = successors.value(file, record);
            }
        }
        log_probs
    }

    /// Finds the contexts of `count` histories. `before(query, 1)` is the newest word of one, `before(query, 2)` the
    /// word before it, and so on.
    pub(super) fn paths(&self, count: usize, before: impl Fn(usize, usize) -> Option<Word>) -> Vec<Path> {
        let mut paths = vec![Path::default(); count];
        let mut found = vec![ABSENT; count];
        let mut going: Vec<usize> = (0..count).collect();
        let mut searches = Vec::with_capacity(count);
        for length in 1..self.order() {
            let [parents, _] = &self.levels[length - 1];
            let [contexts, _] = &self.levels[length];
            let file = self.file.bytes();
            going.iter().for_each(|&query| parents.children.prefetch(file, paths[query].records[length - 1] + 1));
            for &query in &going {
                found[query] = ABSENT;
                let Some(word) = before(query, length) else { continue };
                if length == 1 {
                    found[query] = self.unigrams[word.index()];
                } else {
                    let list = parents.children.span(file, paths[query].records[length - 1]);
                    searches.extend(self.search(query, word, list, contexts.word, file));
                }
            }
            self.run(contexts.word, &mut searches, &mut found);
            going.retain(|&query| found[query] != ABSENT);
            going
                .iter()
                .for_each(|&query| (paths[query].length, paths[query].records[length]) = (length, found[query]));
        }
        paths
    }

    /// Predicts a word after each path.
    pub(super) fn predict(&self, paths: &[Path], words: &[Word]) -> Vec<Prediction> {
        let file = self.file.bytes();
        let mut found = vec![ABSENT; words.len()];
        let mut searches = Vec::with_capacity(words.len());
        let mut orders = vec![1; words.len()];
        let mut going = vec![0; words.len()];
        for (length, [contexts, successors]) in self.levels.iter().enumerate().skip(1).rev() {
            let mut count = 0;
            for (query, (path, &found)) in paths.iter().zip(&found).enumerate() {
                going[count] = query;
                count += usize::from((path.length >= length) & (found == ABSENT));
            }
            going[..count]
                .iter()
                .for_each(|&query| contexts.successors.prefetch(file, paths[query].records[length] + 1));
            for &query in &going[..count] {
                let list = contexts.successors.span(file, paths[query].records[length]);
                searches.extend(self.search(query, words[query], list, successors.word, file));
                orders[query] = length + 1;
            }
            self.run(successors.word, &mut searches, &mut found);
        }
        let finish = |(((path, word), record), order): (((&Path, &Word), u32), usize)| {
            // Every word follows the empty context, so its id is its record.
            let (record, order) = if record == ABSENT { (word.0, 1) } else { (record, order) };
            let backoffs = (order..=path.length).map(|length| self.levels[length][0].value(file, path.records[length]));
            let log_prob = backoffs.fold(self.levels[order - 1][1].value(file, record), |sum, backoff| sum + backoff);
            Prediction { log_prob, order: order as u32 }
        };
        paths.iter().zip(words).zip(found).zip(orders).map(finish).collect()
    }

    /// The bytes of the model's file.
    pub fn file(&self) -> &Array<u8> {
        &self.file
    }

    #[inline]
    pub(super) fn list(&self, starts: Field, context: u32) -> Range<u32> {
        starts.span(self.file.bytes(), context)
    }

    #[inline]
    fn search(&self, query: usize, word: Word, list: Range<u32>, field: Field, file: Bytes) -> Option<Search> {
        let records = [list.start, list.end];
        let words = [0, self.unigrams.len() as u32];
        let mut search = Search { query: query as u32, word: word.0, records, words, guess: 0 };
        search.aim(field, file);
        (!list.is_empty()).then_some(search)
    }

    /// Interpolation search, a step of each in turn, with no branch that depends on what is loaded.
    fn run(&self, words: Field, searches: &mut Vec<Search>, found: &mut [u32]) {
        let file = self.file.bytes();
        while !searches.is_empty() {
            let mut kept = 0;
            for index in 0..searches.len() {
                let mut search = searches[index];
                let record = search.guess;
                let word = words.get(file, search.guess);
                found[search.query as usize] = select_unpredictable(word == search.word, record, ABSENT);
                let [first, end] = search.records;
                let [low, high] = search.words;
                let is_above = word < search.word;
                search.records = select_unpredictable(is_above, [record + 1, end], [first, record]);
                search.words = select_unpredictable(is_above, [word + 1, high], [low, word]);
                searches[kept] = search;
                kept += usize::from((word != search.word) & (search.records[0] < search.records[1]));
            }
            searches.truncate(kept);
            searches.iter_mut().for_each(|search| search.aim(words, file));
        }
    }
}
