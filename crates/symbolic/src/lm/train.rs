//! Trains a model on text of any size, within a memory budget.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};

use lichen_core::Vocabulary;
use rayon::prelude::*;
use tempfile::SpooledTempFile;

use super::counts::{Follower, Level, count, windows};
use super::file::Writer;
use super::smoothing::{Smoother, Smoothing, Tally, tally};

/// More parts would not be smaller, since the commonest word fills several of these by itself.
const PARTS: usize = 128;

/// Counts and positions are 32 bits wide.
const MOST_WORDS: usize = 4_000_000_000;

/// Far below any probability, as ARPA files have it for the start marker.
pub const NEVER: f32 = -99.0 * std::f32::consts::LN_10;

#[derive(Clone, Debug)]
pub struct Settings {
    pub order: usize,
    pub smoothing: Smoothing,
    /// For each order, the highest count that is dropped; the last stands for the orders after it. It never falls, and
    /// single words are always kept.
    pub prune: Vec<u32>,
    /// Bits for each probability and backoff, if fewer than a float's.
    pub quantize: Option<u32>,
    /// In bytes. Half is for the parts being counted, and half for what waits, which goes to disk past that.
    pub memory: usize,
}

pub struct Trainer {
    settings: Settings,
    vocabulary: Vocabulary,
    /// The ids of each sentence and its end.
    text: BufWriter<SpooledTempFile>,
    counts: Vec<u32>,
    words: usize,
}

pub struct Report {
    /// With an end for each sentence.
    pub words: usize,
    /// Of each order.
    pub ngrams: Vec<usize>,
    /// The orders whose discounts could not be estimated.
    pub guessed_orders: Vec<usize>,
}

/// The windows whose newest word of context lies in one range of ids.
struct Part {
    spool: SpooledTempFile,
    windows: usize,
}

impl Trainer {
    pub fn new(settings: Settings) -> Self {
        let text = BufWriter::with_capacity(1 << 16, SpooledTempFile::new(settings.memory / 8));
        Self { settings, vocabulary: Vocabulary::default(), text, counts: Vec::new(), words: 0 }
    }

    pub fn is_empty(&self) -> bool {
        self.words == 0
    }

    /// A blank line is no sentence.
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

    /// Counts every part twice: for the discounts and the single words, and then to estimate it.
    pub fn finish(self, output: &mut dyn Write) -> io::Result<Report> {
        let Settings { order, smoothing, prune, quantize, memory } = self.settings.clone();
        let words = self.words;
        let (vocabulary, mut parts) = self.distribute()?;
        let start = vocabulary.start.0;
        let size = vocabulary.texts().len();
        let mut singles: Vec<_> = (0..size as u32).map(|word| Follower { word, ..Follower::default() }).collect();
        let mut tallies = vec![Tally::default(); order];
        let survey = |part: &mut Part| {
            let mut levels = part.count(order, start, true)?;
            Ok((levels.iter().map(|level| tally(&level.followers)).collect::<Vec<_>>(), levels.swap_remove(0)))
        };
        in_turns(&mut parts, order, memory / 2, survey, |(found, root)| {
            tallies.as_flattened_mut().iter_mut().zip(found.as_flattened()).for_each(|(sum, count)| *sum += count);
            for Follower { word, count, adjusted, .. } in root.followers {
                singles[word as usize].count += count;
                singles[word as usize].adjusted += adjusted;
            }
            Ok(())
        })?;
        tallies[0] = tally(&singles);
        let smoother = Smoother::new(smoothing, &tallies, size - 1, &prune);
        let mut writer = Writer::new(order, memory / 4);
        writer.is_nested = prune.iter().all(|&count| count == 0);
        smoother.smooth_words(&mut singles);
        for single in &singles {
            writer.follower(0, single.word, if single.word == start { NEVER } else { single.probability.ln() })?;
        }
        let estimate = |part: &mut Part| {
            let mut levels = part.count(order, start, false)?;
            levels[0].followers.iter_mut().for_each(|single| *single = singles[single.word as usize]);
            smoother.smooth_levels(&mut levels);
            Ok(levels)
        };
        in_turns(&mut parts, order, memory / 2, estimate, |levels| write(&levels, &smoother, &mut writer))?;
        let ngrams = writer.finish(&vocabulary, quantize, output)?;
        let guessed_orders = smoother.guessed_orders().into_iter().filter(|&order| order <= ngrams.len()).collect();
        Ok(Report { words, ngrams, guessed_orders })
    }

    fn distribute(self) -> io::Result<(Vocabulary, Vec<Part>)> {
        let (vocabulary, ids) = self.vocabulary.scattered();
        let start = vocabulary.start.0;
        let end = vocabulary.end.0;
        let mut counts = vec![0; ids.len()];
        ids.iter().zip(self.counts).for_each(|(&id, count)| counts[id as usize] = count as usize);
        // The end is no context, and the start is one just as often.
        counts.swap(start as usize, end as usize);
        let mut before = 0;
        let part = |count: usize| {
            before += count;
            ((before - count / 2) * PARTS / (self.words + 1)) as u8
        };
        let part_of: Vec<u8> = counts.into_iter().map(part).collect();

        let spool = || BufWriter::with_capacity(1 << 15, SpooledTempFile::new(self.settings.memory / 4 / PARTS));
        let mut parts: Vec<_> = std::iter::repeat_with(spool).take(PARTS).collect();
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
                    written = parts[usize::from(part_of[window[0] as usize])].write_all(bytemuck::cast_slice(window));
                }
            });
        }
        let finish = |part: BufWriter<SpooledTempFile>| {
            let mut spool = part.into_inner()?;
            Ok(Part { windows: spool.stream_position()? as usize / 4 / self.settings.order, spool })
        };
        Ok((vocabulary, written.and_then(|()| parts.into_iter().map(finish).collect::<io::Result<_>>())?))
    }
}

impl Part {
    /// With `again`, the windows are stored sorted for the next time. Without, they are dropped.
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

/// Works on as many parts at once as `memory` and the threads allow, and hands over the results in order.
fn in_turns<T: Send>(
    mut parts: &mut [Part],
    order: usize,
    memory: usize,
    work: impl Fn(&mut Part) -> io::Result<T> + Sync,
    mut take: impl FnMut(T) -> io::Result<()>,
) -> io::Result<()> {
    while !parts.is_empty() {
        // At most a word of the window, a context and a follower for each order.
        let mut needed = 0;
        let fits = |part: &&Part| {
            needed += part.windows * order * 36;
            needed <= memory
        };
        let count = parts.iter().take(4 * rayon::current_num_threads()).take_while(fits).count();
        let turn = parts.split_off_mut(..count.max(1)).unwrap_or_default();
        turn.par_iter_mut().map(&work).collect::<io::Result<Vec<T>>>()?.into_iter().try_for_each(&mut take)?;
    }
    Ok(())
}

/// Leaves out what is pruned, and each context that then has no follower. None of its children has one either.
fn write(levels: &[Level], smoother: &Smoother, writer: &mut Writer) -> io::Result<()> {
    let mut longer_is_kept: Vec<bool> = Vec::new();
    for (length, level) in levels.iter().enumerate().skip(1).rev() {
        let mut is_kept = Vec::with_capacity(level.contexts.len());
        for (index, context) in level.contexts.iter().enumerate() {
            let mut followers = 0;
            for follower in level.followers[level.followers(index)].iter().filter(|one| smoother.keeps(length, one)) {
                writer.follower(length, follower.word, follower.probability.ln())?;
                followers += 1;
            }
            if followers > 0 {
                let children = longer_is_kept[level.children(index)].iter().filter(|&&kept| kept).count();
                writer.context(length, context.word, context.backoff.ln(), [children, followers])?;
            }
            is_kept.push(followers > 0);
        }
        longer_is_kept = is_kept;
    }
    Ok(())
}
