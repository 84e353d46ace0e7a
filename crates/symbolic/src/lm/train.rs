//! Trains a model on text of any size, within a memory budget.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};

use lichen_core::Vocabulary;
use rayon::prelude::*;
use tempfile::SpooledTempFile;

use super::counts::{Level, Successor, count, windows};
use super::file::Writer;
use super::smoothing::{CountsOfCounts, Smoother, Smoothing, counts_of_counts};

/// How many shards a text is counted in. More would not be smaller, since the commonest word fills several of these by
/// itself.
const SHARDS: usize = 128;

/// The longest text, as counts and positions are 32 bits wide.
const MOST_WORDS: usize = 4_000_000_000;

/// The log probability that ARPA files give an impossible event, such as the start marker.
pub const LOG_ZERO: f32 = -99.0 * std::f32::consts::LN_10;

/// How an n-gram model is estimated and stored.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The length of the longest n-grams, from 1 to [`HIGHEST_ORDER`](super::HIGHEST_ORDER).
    pub order: usize,
    /// How probability is set aside for unseen n-grams.
    pub smoothing: Smoothing,
    /// For each order, the highest count that is dropped; the last stands for the orders after it. It never falls, and
    /// single words are always kept.
    pub prune: Vec<u32>,
    /// Bits for each probability and backoff, if fewer than a float's.
    pub quantize: Option<u32>,
    /// The memory budget in bytes. Half is for the shards being counted, and half for what waits, which goes to disk
    /// past that.
    pub memory: usize,
}

/// Estimates an n-gram model from sentences that are added one at a time.
pub struct Trainer {
    /// What the model's file is to say of how it was made.
    pub record: Option<lichen_core::Record>,
    settings: Settings,
    vocabulary: Vocabulary,
    /// The ids of each sentence and its end.
    text: BufWriter<SpooledTempFile>,
    counts: Vec<u32>,
    words: usize,
}

/// What a training run found.
pub struct Report {
    /// The number of words in the text, with an end for each sentence.
    pub words: usize,
    /// The number of n-grams of each order in the model.
    pub ngrams: Vec<usize>,
    /// The orders whose discounts could not be estimated, and so took fixed values.
    pub fallback_orders: Vec<usize>,
}

/// The windows whose newest word of context lies in one range of ids.
struct Shard {
    spool: SpooledTempFile,
    windows: usize,
}

impl Trainer {
    /// A trainer that has read no text.
    pub fn new(settings: Settings) -> Self {
        let text = BufWriter::with_capacity(1 << 16, SpooledTempFile::new(settings.memory / 8));
        Self { record: None, settings, vocabulary: Vocabulary::default(), text, counts: Vec::new(), words: 0 }
    }

    /// Whether no sentence has been added.
    pub fn is_empty(&self) -> bool {
        self.words == 0
    }

    /// Adds a sentence whose words are parted by spaces. A blank line is skipped.
    pub fn add(&mut self, line: &str) -> io::Result<()> {
        let Vocabulary { start, end, unknown, .. } = self.vocabulary;
        let add = |text| Some(self.vocabulary.add(text)).filter(|&word| word != start && word != end);
        let mut sentence: Vec<u32> = Vocabulary::split(line).map(add).map(|word| word.unwrap_or(unknown).0).collect();
        sentence.extend((!sentence.is_empty()).then_some(end.0));
        self.words += sentence.len();
        if self.words > MOST_WORDS {
            return Err(io::Error::other(format!("the text has over {MOST_WORDS} words, which is the limit")));
        }
        self.counts.resize(self.vocabulary.texts().len(), 0);
        sentence.iter().for_each(|&word| self.counts[word as usize] += 1);
        self.text.write_all(bytemuck::cast_slice(&sentence))
    }

    /// Estimates the model and writes its file. Every shard is counted twice: for the discounts and the unigrams, and
    /// then for its own n-grams.
    pub fn finish(self, output: &mut dyn Write) -> io::Result<Report> {
        let Settings { order, smoothing, prune, quantize, memory } = self.settings.clone();
        let words = self.words;
        let record = self.record.clone();
        let (vocabulary, mut shards) = self.distribute()?;
        let start = vocabulary.start.0;
        let size = vocabulary.texts().len();
        let mut unigrams: Vec<_> = (0..size as u32).map(|word| Successor { word, ..Successor::default() }).collect();
        let mut histograms = vec![CountsOfCounts::default(); order];
        let survey = |shard: &mut Shard| {
            let mut levels = shard.count(order, start, true)?;
            Ok((
                levels.iter().map(|level| counts_of_counts(&level.successors)).collect::<Vec<_>>(),
                levels.swap_remove(0),
            ))
        };
        in_batches(&mut shards, order, memory / 2, survey, |(found, root)| {
            histograms.as_flattened_mut().iter_mut().zip(found.as_flattened()).for_each(|(sum, count)| *sum += count);
            for Successor { word, count, adjusted, .. } in root.successors {
                unigrams[word as usize].count += count;
                unigrams[word as usize].adjusted += adjusted;
            }
            Ok(())
        })?;
        histograms[0] = counts_of_counts(&unigrams);
        let smoother = Smoother::new(smoothing, &histograms, size - 1, &prune);
        let mut writer = Writer::new(order, memory / 4);
        writer.record = record;
        smoother.smooth_words(&mut unigrams);
        for unigram in &unigrams {
            writer.successor(
                0,
                unigram.word,
                if unigram.word == start { LOG_ZERO } else { unigram.probability.ln() },
            )?;
        }
        let estimate = |shard: &mut Shard| {
            let mut levels = shard.count(order, start, false)?;
            levels[0].successors.iter_mut().for_each(|unigram| *unigram = unigrams[unigram.word as usize]);
            smoother.smooth_levels(&mut levels);
            Ok(levels)
        };
        in_batches(&mut shards, order, memory / 2, estimate, |levels| write(&levels, &smoother, &mut writer))?;
        let ngrams = writer.finish(&vocabulary, quantize, output)?;
        let fallback_orders = smoother.fallback_orders().into_iter().filter(|&order| order <= ngrams.len()).collect();
        Ok(Report { words, ngrams, fallback_orders })
    }

    fn distribute(self) -> io::Result<(Vocabulary, Vec<Shard>)> {
        let (vocabulary, ids) = self.vocabulary.scattered();
        let start = vocabulary.start.0;
        let end = vocabulary.end.0;
        let mut counts = vec![0; ids.len()];
        ids.iter().zip(self.counts).for_each(|(&id, count)| counts[id as usize] = count as usize);
        // The end is no context, and the start is one just as often.
        counts.swap(start as usize, end as usize);
        let mut before = 0;
        let shard = |count: usize| {
            before += count;
            ((before - count / 2) * SHARDS / (self.words + 1)) as u8
        };
        let shard_of: Vec<u8> = counts.into_iter().map(shard).collect();

        let spool = || BufWriter::with_capacity(1 << 15, SpooledTempFile::new(self.settings.memory / 4 / SHARDS));
        let mut shards: Vec<_> = std::iter::repeat_with(spool).take(SHARDS).collect();
        let mut text = self.text.into_inner()?;
        text.rewind()?;
        let mut text = BufReader::with_capacity(1 << 16, text);
        let mut sentence = Vec::new();
        let mut written = Ok(());
        while written.is_ok() && !text.fill_buf()?.is_empty() {
            while sentence.last() != Some(&end) {
                let mut id = [0; 4];
                text.read_exact(&mut id)?;
                sentence.push(ids[u32::from_ne_bytes(id) as usize]);
            }
            windows(sentence.drain(..), self.settings.order, start, |window| {
                if written.is_ok() {
                    written = shards[usize::from(shard_of[window[0] as usize])].write_all(bytemuck::cast_slice(window));
                }
            });
        }
        let finish = |shard: BufWriter<SpooledTempFile>| {
            let mut spool = shard.into_inner()?;
            Ok(Shard { windows: spool.stream_position()? as usize / 4 / self.settings.order, spool })
        };
        Ok((vocabulary, written.and_then(|()| shards.into_iter().map(finish).collect::<io::Result<_>>())?))
    }
}

impl Shard {
    /// Counts the shard's n-grams. With `again` the windows are stored sorted for the next time, and otherwise they are
    /// dropped.
    fn count(&mut self, order: usize, start: u32, again: bool) -> io::Result<Vec<Level>> {
        let mut windows = vec![0; self.windows * order];
        self.spool.rewind()?;
        self.spool.read_exact(bytemuck::cast_slice_mut(&mut windows))?;
        let levels = count(&mut windows, order, start);
        if again {
            self.spool.rewind()?;
            self.spool.write_all(bytemuck::cast_slice(&windows))?;
        } else {
            self.spool = SpooledTempFile::new(0);
        }
        Ok(levels)
    }
}

/// Works on as many shards at once as `memory` and the threads allow, and hands over the results in order.
fn in_batches<T: Send>(
    mut shards: &mut [Shard],
    order: usize,
    memory: usize,
    work: impl Fn(&mut Shard) -> io::Result<T> + Sync,
    mut take: impl FnMut(T) -> io::Result<()>,
) -> io::Result<()> {
    while !shards.is_empty() {
        // At most a word of the window, a context and a successor for each order.
        let mut needed = 0;
        let fits = |shard: &&Shard| {
            needed += shard.windows * order * 36;
            needed <= memory
        };
        let count = shards.iter().take(4 * rayon::current_num_threads()).take_while(fits).count();
        let batch = shards.split_off_mut(..count.max(1)).unwrap_or_default();
        batch.par_iter_mut().map(&work).collect::<io::Result<Vec<T>>>()?.into_iter().try_for_each(&mut take)?;
    }
    Ok(())
}

/// Writes a shard's levels, without what is pruned and each context that then has no successor. None of such a
/// context's children has one either.
fn write(levels: &[Level], smoother: &Smoother, writer: &mut Writer) -> io::Result<()> {
    let mut longer_is_kept: Vec<bool> = Vec::new();
    for (length, level) in levels.iter().enumerate().skip(1).rev() {
        let mut is_kept = Vec::with_capacity(level.contexts.len());
        for (index, context) in level.contexts.iter().enumerate() {
            let mut successors = 0;
            for successor in level.successors[level.successors(index)].iter().filter(|one| smoother.keeps(length, one))
            {
                writer.successor(length, successor.word, successor.probability.ln())?;
                successors += 1;
            }
            if successors > 0 {
                let children = longer_is_kept[level.children(index)].iter().filter(|&&kept| kept).count();
                writer.context(length, context.word, context.backoff.ln(), children, successors)?;
            }
            is_kept.push(successors > 0);
        }
        longer_is_kept = is_kept;
    }
    Ok(())
}
