//! Sentences under a suffix array, which gives all the occurrences of a phrase as one range.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::ops::Range;
use std::sync::Arc;

use lichen_core::Word;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use lichen_mapped::{ListSpool, Lists, Slice};

/// How many words suffixes are sorted by. The limit makes repetitive text sort as fast as any other.
pub const DEPTH: usize = 9;

/// A sentence's number and a word's position in it, packed into 24 and 8 bits.
#[derive(
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    bytemuck::Pod,
    bytemuck::Zeroable,
)]
#[repr(transparent)]
pub struct CorpusPosition(u32);

impl CorpusPosition {
    pub fn new(sentence: usize, position: usize) -> Self {
        Self((sentence << 8 | position) as u32)
    }

    pub fn sentence(self) -> usize {
        self.0 as usize >> 8
    }

    pub fn position(self) -> usize {
        self.0 as usize & 0xff
    }
}

/// A phrase's occurrences: those in the older layer, and those in an index's own.
#[derive(Clone, Copy, Default)]
pub struct SuffixRange<'a>([Slice<'a, CorpusPosition>; 2]);

impl<'a> SuffixRange<'a> {
    pub fn len(self) -> usize {
        self.0[0].len() + self.0[1].len()
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    pub fn get(self, at: usize) -> CorpusPosition {
        at.checked_sub(self.0[0].len()).map_or_else(|| self.0[0][at], |rest| self.0[1][rest])
    }

    pub fn iter(self) -> impl Iterator<Item = CorpusPosition> + 'a {
        self.0.into_iter().flat_map(Slice::all).copied()
    }
}

/// One side of a corpus, with its suffixes sorted.
#[derive(Serialize, Deserialize)]
pub struct SuffixArray {
    sentences: Lists<Word>,
    /// For each word, its occurrences in the order of their suffixes.
    occurrences: Lists<CorpusPosition>,
    /// The layer of the sentences before this one's, which has no older layer itself.
    #[serde(skip)]
    older: Option<Arc<Self>>,
}

impl SuffixArray {
    pub fn new(sentences: Lists<Word>, older: Option<Arc<Self>>) -> Self {
        let of_sentence =
            |number| (0..).zip(sentences.get(number)).map(move |(at, word)| (word.0, CorpusPosition::new(number, at)));
        let entries = (0..sentences.len()).flat_map(of_sentence);
        let mut occurrences =
            Lists::grouped(entries.clone().map(|entry| entry.0 as usize + 1).max().unwrap_or(0), entries);
        occurrences
            .each_mut()
            .collect::<Vec<_>>()
            .into_par_iter()
            .for_each(|occurrences| sort(&sentences, occurrences, 1));
        if let Some(older) = &older {
            occurrences
                .each_mut()
                .flatten()
                .for_each(|occurrence| occurrence.0 += CorpusPosition::new(older.len(), 0).0);
        }
        Self { sentences, occurrences: Lists::spooled(occurrences.iter()), older }
    }

    /// The array of the sentences of several in turn, none of which has an older layer. Their sorted suffixes are merged.
    pub fn merged(all: &[&Self]) -> Self {
        let sentences = Lists::concatenated(all.iter().map(|one| &one.sentences));
        let firsts = all.iter().scan(0, |next, one| Some(std::mem::replace(next, *next + one.len())));
        let shifts = Vec::from_iter(firsts.map(|first| CorpusPosition::new(first, 0).0));
        let keyed = |occurrence: CorpusPosition, part: usize| {
            let rest = &sentences.get(occurrence.sentence())[occurrence.position() + 1..];
            let key: [u32; DEPTH - 1] = std::array::from_fn(|at| rest.get(at).map_or(0, |word| word.0 + 1));
            Reverse((key, occurrence, part))
        };
        let mut occurrences = ListSpool::default();
        let mut sorted = Vec::new();
        for word in 0..all.iter().map(|one| one.vocabulary().end).max().unwrap_or(0) {
            let mut parts = Vec::from_iter(all.iter().map(|one| one.of_word(Word(word)).iter()));
            let mut next =
                |part: usize| parts[part].next().map(|own| keyed(CorpusPosition(own.0 + shifts[part]), part));
            let mut heads = BinaryHeap::from_iter((0..all.len()).filter_map(&mut next));
            while let Some(mut head) = heads.peek_mut() {
                let Reverse((_, occurrence, part)) = *head;
                sorted.push(occurrence);
                match next(part) {
                    Some(following) => *head = following,
                    None => _ = PeekMut::pop(head),
                }
            }
            occurrences.push(&sorted);
            sorted.clear();
        }
        all.iter().for_each(|one| one.occurrences.release());
        sentences.release();
        Self { sentences, occurrences: occurrences.finish(), older: None }
    }

    /// The number of sentences, with those of the older layer.
    pub fn len(&self) -> usize {
        self.older.as_ref().map_or(0, |older| older.sentences.len()) + self.sentences.len()
    }

    pub fn sentence(&self, number: usize) -> &[Word] {
        Lists::get_after(self.older.as_ref().map(|older| &older.sentences), &self.sentences, number)
    }

    pub fn words(&self, occurrence: CorpusPosition, len: usize) -> &[Word] {
        &self.sentence(occurrence.sentence())[occurrence.position()..][..len]
    }

    /// The occurrences of a word. Each longer phrase's range lies within that of its beginning.
    pub fn of_word(&self, word: Word) -> SuffixRange<'_> {
        let having =
            [self.older.as_deref(), Some(self)].map(|one| one.filter(|one| word.index() < one.occurrences.len()));
        SuffixRange(having.map(|one| one.map(|one| one.occurrences.slice(word.index())).unwrap_or_default()))
    }

    fn next(&self, occurrence: CorpusPosition, len: usize) -> Option<Word> {
        self.sentence(occurrence.sentence()).get(occurrence.position() + len).copied()
    }

    /// Narrows the occurrences of a phrase of `len` words to those where `word` comes next.
    pub fn narrowed<'a>(&self, run: SuffixRange<'a>, len: usize, word: Word) -> SuffixRange<'a> {
        SuffixRange(run.0.map(|occurrences| {
            let first = occurrences.partition_point(|&occurrence| self.next(occurrence, len) < Some(word));
            let rest = occurrences.part(first..occurrences.len());
            rest.part(0..rest.partition_point(|&occurrence| self.next(occurrence, len) == Some(word)))
        }))
    }

    /// The occurrences of a phrase, whose words past `DEPTH` are ignored.
    pub fn find(&self, phrase: &[Word]) -> SuffixRange<'_> {
        let narrow = |run, (len, &word)| self.narrowed(run, len, word);
        phrase.iter().enumerate().take(DEPTH).skip(1).fold(self.of_word(phrase[0]), narrow)
    }

    /// The word ids from zero to the highest that occurs.
    pub fn vocabulary(&self) -> Range<u32> {
        0..self.occurrences.len().max(self.older.as_ref().map_or(0, |older| older.occurrences.len())) as u32
    }

    /// The runs of each phrase that begins with `word` and has up to `longest` words, each with its length.
    pub fn phrases_from(&self, word: Word, longest: usize) -> Vec<(SuffixRange<'_>, usize)> {
        let mut found = Vec::new();
        let mut waiting = vec![(self.of_word(word), 1)];
        while let Some((run, len)) = waiting.pop() {
            let mut nexts: Vec<Word> =
                run.iter().filter_map(|occurrence| self.next(occurrence, len).filter(|_| len < longest)).collect();
            nexts.sort();
            nexts.dedup();
            waiting.extend(nexts.into_iter().map(|next| (self.narrowed(run, len, next), len + 1)));
            found.extend((!run.is_empty()).then_some((run, len)));
        }
        found
    }
}

/// Sorts suffixes that agree in their first `depth` words. Two more words are fetched at a time, so that sorting stays
/// in the cache.
fn sort(sentences: &Lists<Word>, mut occurrences: &mut [CorpusPosition], depth: usize) {
    if occurrences.len() < 2 || depth >= DEPTH {
        return;
    }
    let key = |occurrence: &CorpusPosition| {
        let sentence = sentences.get(occurrence.sentence());
        let word = |offset| {
            sentence.get(occurrence.position() + depth + offset).map_or(0, |word: &Word| u64::from(word.0) + 1)
        };
        word(0) << 32 | word(1)
    };
    let mut keyed: Vec<_> = occurrences.iter().map(|occurrence| (key(occurrence), *occurrence)).collect();
    keyed.sort_unstable();
    for run in keyed.chunk_by(|a, b| a.0 == b.0) {
        let own = occurrences.split_off_mut(..run.len()).unwrap_or_default();
        own.iter_mut().zip(run).for_each(|(occurrence, entry)| *occurrence = entry.1);
        sort(sentences, own, depth + 2);
    }
}
