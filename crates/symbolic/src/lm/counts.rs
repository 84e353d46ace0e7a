//! Counts n-grams into a tree of contexts.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::HIGHEST_ORDER;

/// A node in the tree of contexts.
#[derive(Clone, Copy, Default, Serialize, Deserialize, Pod, Zeroable)]
#[repr(C)]
pub struct Context {
    /// The context's oldest word. Its parent has the others.
    pub word: u32,
    pub backoff: f32,
    /// Where the context's children end in the next level, and its successors in this one.
    pub ends: [u32; 2],
}

/// A word that was seen after a context, which makes one n-gram.
#[derive(Clone, Copy, Default, Serialize, Deserialize, Pod, Zeroable)]
#[repr(C)]
pub struct Successor {
    pub word: u32,
    pub count: u32,
    /// Kneser-Ney's count: the distinct words seen before the n-gram, or `count` if the context cannot be longer.
    pub adjusted: u32,
    pub probability: f32,
}

/// The contexts of one length. Children and successors are sorted by word.
#[derive(Clone, Default)]
pub struct Level {
    pub contexts: Vec<Context>,
    pub successors: Vec<Successor>,
}

impl Level {
    pub fn children(&self, context: usize) -> Range<usize> {
        self.span(context, 0)
    }

    pub fn successors(&self, context: usize) -> Range<usize> {
        self.span(context, 1)
    }

    fn span(&self, context: usize, kind: usize) -> Range<usize> {
        let end = |context: usize| self.contexts[context].ends[kind] as usize;
        context.checked_sub(1).map_or(0, end)..end(context)
    }
}

/// The entry of `word` in one context's successors.
pub fn find(successors: &[Successor], word: u32) -> Option<&Successor> {
    successors.binary_search_by_key(&word, |successor| successor.word).ok().map(|index| &successors[index])
}

/// Shows `visit` a window for each word: the words before it, newest first and padded with `start`, and then itself.
pub fn windows(sentence: impl IntoIterator<Item = u32>, order: usize, start: u32, mut visit: impl FnMut(&[u32])) {
    let mut window = [start; HIGHEST_ORDER];
    for word in sentence {
        window[order - 1] = word;
        visit(&window[..order]);
        window.copy_within(..HIGHEST_ORDER - 1, 1);
        window[0] = word;
    }
}

/// Sorts the windows and counts them. Level 0 has the one empty context.
pub fn count(windows: &mut [u32], order: usize, start: u32) -> Vec<Level> {
    fn sort<const N: usize>(windows: &mut [u32]) {
        windows.as_chunks_mut::<N>().0.sort_unstable();
    }
    let sorts: [_; HIGHEST_ORDER] = [sort::<1>, sort::<2>, sort::<3>, sort::<4>, sort::<5>, sort::<6>, sort::<7>];
    sorts[order - 1](windows);
    let mut counter = Counter { levels: vec![Level::default(); order], start, gathered: Vec::new() };
    counter.add_context(0, 0, windows);
    counter.levels
}

struct Counter {
    levels: Vec<Level>,
    start: u32,
    /// Words and their counts, to be merged into successors.
    gathered: Vec<(u32, u32)>,
}

impl Counter {
    /// Counts a context and all its descendants. `windows` are those that begin with the context.
    fn add_context(&mut self, length: usize, word: u32, mut windows: &[u32]) {
        let order = self.levels.len();
        let successor =
            |word, count, adjusted: usize| Successor { word, count, adjusted: adjusted as u32, probability: 0.0 };
        let is_leaf = length == order - 1 || length > 0 && word == self.start;
        let first = self.levels.get(length + 1).map_or(0, |next| next.successors.len());
        let column = if is_leaf { order - 1 } else { length };
        while let Some(&next) = windows.get(column) {
            let count = windows.chunks_exact(order).take_while(|window| window[column] == next).count();
            let run = windows.split_off(..count * order).unwrap_or_default();
            match is_leaf {
                true => self.levels[length].successors.push(successor(next, count as u32, count)),
                false => self.add_context(length + 1, next, run),
            }
        }
        if !is_leaf {
            self.gathered.clear();
            self.gathered.extend(self.levels[length + 1].successors[first..].iter().map(|one| (one.word, one.count)));
            self.gathered.sort_unstable_by_key(|entry| entry.0);
            for run in self.gathered.chunk_by(|a, b| a.0 == b.0) {
                self.levels[length].successors.push(successor(
                    run[0].0,
                    run.iter().map(|entry| entry.1).sum(),
                    run.len(),
                ));
            }
        }
        let children = self.levels.get(length + 1).map_or(0, |next| next.contexts.len());
        let level = &mut self.levels[length];
        level.contexts.push(Context { word, backoff: 1.0, ends: [children as u32, level.successors.len() as u32] });
    }
}
