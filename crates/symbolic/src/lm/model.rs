//! Queries a model in its file. Every query is batched, so that the processor waits for many cache misses at once.

use std::ops::Range;

use lichen_core::Word;

use super::HIGHEST_ORDER;
use super::file::{self, Table};
use super::packed::Field;
use super::vocabulary::Vocabulary;

pub struct NgramModel {
    file: Box<dyn AsRef<[u8]> + Send + Sync>,
    pub vocabulary: Vocabulary,
    /// For each length of context, the contexts and their followers.
    pub(super) levels: Vec<[Table; 2]>,
}

/// The contexts of a history that the model has.
#[derive(Clone, Copy, Default)]
pub(super) struct Path {
    /// Of the longest.
    pub length: usize,
    /// Each one's record in its level.
    pub records: [u32; HIGHEST_ORDER],
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Prediction {
    pub log_prob: f32,
    /// The length of the n-gram that was found.
    pub order: usize,
}

/// One word, sought in one sorted list.
#[derive(Clone, Copy)]
struct Search {
    query: u32,
    word: u32,
    /// The records that are left, and the bounds on their words. Both are half open.
    records: [u32; 2],
    words: [u32; 2],
}

/// Enough queries to hide the memory's latency, and few enough that what they load stays in the cache.
const BATCH: usize = 256;
const ABSENT: u32 = u32::MAX;

impl NgramModel {
    /// The error gives the cause and the remedy.
    pub fn new(file: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Self, String> {
        let (vocabulary, levels) = file::read(file.as_ref())?;
        Ok(Self { file: Box::new(file), vocabulary, levels })
    }

    pub fn order(&self) -> usize {
        self.levels.len()
    }

    /// `text` is whole sentences, each with its end. There is a prediction for each word.
    pub fn score(&self, text: &[Word]) -> Vec<Prediction> {
        let Vocabulary { start, end, .. } = self.vocabulary;
        let mut predictions = Vec::with_capacity(text.len());
        for (batch, words) in text.chunks(BATCH).enumerate() {
            let before = |query: usize, back: usize| {
                let at = (batch * BATCH + query + 1).checked_sub(back)?;
                let word = |at: usize| at.checked_sub(1).map(|at| text[at]).filter(|&word| word != end);
                (back == 1 || word(at + 1).is_some()).then(|| word(at).unwrap_or(start))
            };
            predictions.extend(self.predict(&self.paths(words.len(), before), words));
        }
        predictions
    }

    /// Each word's log probability after the start of a sentence and `prefix`.
    pub fn next(&self, prefix: &[Word]) -> Vec<f32> {
        let history = |_, back: usize| prefix.iter().rev().chain([&self.vocabulary.start]).nth(back - 1).copied();
        self.distribution(&self.paths(1, history)[0])
    }

    pub(super) fn distribution(&self, path: &Path) -> Vec<f32> {
        let (file, mut log_probs) = (self.file(), vec![0.0; self.vocabulary.texts().len()]);
        for ([contexts, followers], &context) in self.levels.iter().zip(&path.records[..=path.length]) {
            let backoff = contexts.value(file, context);
            log_probs.iter_mut().for_each(|log_prob| *log_prob += backoff);
            for record in self.list(contexts.followers, context) {
                log_probs[followers.word.get(file, record) as usize] = followers.value(file, record);
            }
        }
        log_probs
    }

    /// `before(query, 1)` is the newest word of a history, `before(query, 2)` the one before it, and so on.
    pub(super) fn paths(&self, count: usize, before: impl Fn(usize, usize) -> Option<Word>) -> Vec<Path> {
        let (mut paths, mut found) = (vec![Path::default(); count], vec![ABSENT; count]);
        let (mut going, mut searches): (Vec<usize>, _) = ((0..count).collect(), Vec::with_capacity(count));
        for length in 1..self.order() {
            for &query in &going {
                found[query] = ABSENT;
                let list = self.list(self.levels[length - 1][0].children, paths[query].records[length - 1]);
                searches.extend(before(query, length).and_then(|word| self.search(query, word, list)));
            }
            self.run(self.levels[length][0].word, &mut searches, &mut found);
            going.retain(|&query| found[query] != ABSENT);
            going
                .iter()
                .for_each(|&query| (paths[query].length, paths[query].records[length]) = (length, found[query]));
        }
        paths
    }

    pub(super) fn predict(&self, paths: &[Path], words: &[Word]) -> Vec<Prediction> {
        let (file, mut found, mut searches) = (self.file(), vec![ABSENT; words.len()], Vec::with_capacity(words.len()));
        let mut orders = vec![1; words.len()];
        for (length, [contexts, followers]) in self.levels.iter().enumerate().skip(1).rev() {
            for (query, path) in paths.iter().enumerate() {
                if path.length >= length && found[query] == ABSENT {
                    searches.extend(self.search(
                        query,
                        words[query],
                        self.list(contexts.followers, path.records[length]),
                    ));
                    orders[query] = length + 1;
                }
            }
            self.run(followers.word, &mut searches, &mut found);
        }
        let finish = |(((path, word), record), order): (((&Path, &Word), u32), usize)| {
            // Every word follows the empty context, so its id is its record.
            let (record, order) = if record == ABSENT { (word.0, 1) } else { (record, order) };
            let backoffs = (order..=path.length).map(|length| self.levels[length][0].value(file, path.records[length]));
            let log_prob = backoffs.fold(self.levels[order - 1][1].value(file, record), |sum, backoff| sum + backoff);
            Prediction { log_prob, order }
        };
        paths.iter().zip(words).zip(found).zip(orders).map(finish).collect()
    }

    pub fn file(&self) -> &[u8] {
        (*self.file).as_ref()
    }

    #[inline]
    pub(super) fn list(&self, starts: Field, context: u32) -> Range<u32> {
        let file = self.file();
        starts.get(file, context)..starts.get(file, context + 1)
    }

    fn search(&self, query: usize, word: Word, list: Range<u32>) -> Option<Search> {
        let words = [0, self.vocabulary.texts().len() as u32];
        (!list.is_empty()).then_some(Search {
            query: query as u32,
            word: word.0,
            records: [list.start, list.end],
            words,
        })
    }

    /// Interpolation search, a step of each in turn, with no branch that depends on what is loaded.
    fn run(&self, words: Field, searches: &mut Vec<Search>, found: &mut [u32]) {
        let (file, mut probes) = (self.file(), Vec::with_capacity(searches.len()));
        while !searches.is_empty() {
            probes.clear();
            probes.extend(searches.iter().map(
                |&Search { word, records: [first, end], words: [low, high], .. }| {
                    (first + (u64::from(word - low) * u64::from(end - first) / u64::from(high - low)) as u32, 0)
                },
            ));
            probes.iter_mut().for_each(|probe| probe.1 = words.get(file, probe.0));
            let mut kept = 0;
            for (index, &(record, word)) in probes.iter().enumerate() {
                let mut search = searches[index];
                found[search.query as usize] = std::hint::select_unpredictable(word == search.word, record, ABSENT);
                let ([first, end], [low, high]) = (search.records, search.words);
                let (above, below) = (([record + 1, end], [word + 1, high]), ([first, record], [low, word]));
                (search.records, search.words) = std::hint::select_unpredictable(word < search.word, above, below);
                searches[kept] = search;
                kept += usize::from((word != search.word) & (search.records[0] < search.records[1]));
            }
            searches.truncate(kept);
        }
    }
}
