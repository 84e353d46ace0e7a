//! Cuts a word into pieces, by SentencePiece's unigram model or its byte-pair encoding.
//!
//! `sentencepiece-rs` cuts far more slowly. `kitoken` takes twice as long to load, and keeps a word whole if it is a
//! piece even where no joins lead to it, so it departs from SentencePiece once pieces have been renamed.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ordered_float::OrderedFloat;

use super::scores::Scores;

pub(super) struct Segmenter {
    pub pieces: Scores,
    pub algorithm: Algorithm,
}

pub(super) enum Algorithm {
    /// The cut with the highest sum of scores.
    Unigram { unknown_score: f32 },
    /// Joins neighbours, highest score first. The `whole` pieces are taken as they stand and never joined.
    BytePair { whole: Scores },
}

impl Segmenter {
    /// Calls `emit` with each piece in order. Neighbouring unknown characters come as one.
    pub fn cut(&self, word: &str, mut emit: impl FnMut(&str)) {
        let ends = match &self.algorithm {
            Algorithm::Unigram { unknown_score } => self.best_path(word, *unknown_score),
            Algorithm::BytePair { whole } => self.merge(word, whole),
        };
        let mut start = 0;
        for (index, end) in ends.iter().enumerate() {
            if end.known || ends.get(index + 1).is_none_or(|next| next.known) {
                emit(&word[start..end.at]);
                start = end.at;
            }
        }
    }

    fn best_path(&self, word: &str, unknown_score: f32) -> Vec<End> {
        #[derive(Clone, Copy)]
        struct Arrival {
            score: f64,
            from: usize,
            known: bool,
        }

        // Indexed by byte. Sums of f32 scores are exact in f64, so ties (`-` `--` or `--` `-`) always break one way.
        let mut best: Vec<Option<Arrival>> = vec![None; word.len() + 1];
        for (from, character) in word.char_indices() {
            let before = best[from].map_or(0.0, |arrival| arrival.score);
            let mut arrive = |length: usize, score: f32, known| {
                let score = before + f64::from(score);
                if best[from + length].is_none_or(|candidate| score > candidate.score) {
                    best[from + length] = Some(Arrival { score, from, known });
                }
            };
            let mut has_own_piece = false;
            for (length, score) in self.pieces.prefixes(&word[from..]) {
                has_own_piece |= length == character.len_utf8();
                arrive(length, score, true);
            }
            if !has_own_piece {
                arrive(character.len_utf8(), unknown_score, false);
            }
        }
        let mut ends = Vec::new();
        let mut at = word.len();
        while let Some(Arrival { from, known, .. }) = best[at] {
            ends.push(End { at, known });
            at = from;
        }
        ends.reverse();
        ends
    }

    fn merge(&self, word: &str, whole: &Scores) -> Vec<End> {
        // The symbol that starts at each byte, if any.
        let mut symbols: Vec<Option<Symbol>> = vec![None; word.len() + 1];
        let mut previous = None;
        let mut start = 0;
        while let Some(character) = word[start..].chars().next() {
            let fixed = whole.prefixes(&word[start..]).last().map(|(length, _)| length);
            let end = start + fixed.unwrap_or(character.len_utf8());
            symbols[start] = Some(Symbol { previous, end, fixed: fixed.is_some() });
            previous = Some(start);
            start = end;
        }
        let join_at = |symbols: &[Option<Symbol>], start: usize| {
            let left = symbols[start].filter(|symbol| !symbol.fixed)?;
            let end = symbols[left.end].filter(|symbol| !symbol.fixed)?.end;
            Some(Join {
                score: self.pieces.score(&word[start..end])?.into(),
                start: Reverse(start),
                middle: left.end,
                end,
            })
        };
        let mut joins: BinaryHeap<Join> = (0..word.len()).filter_map(|start| join_at(&symbols, start)).collect();
        while let Some(Join { start: Reverse(start), middle, end, .. }) = joins.pop() {
            let (Some(left), Some(right)) = (symbols[start], symbols[middle]) else { continue };
            if right.end != end {
                continue;
            }
            symbols[start] = Some(Symbol { end, ..left });
            symbols[middle] = None;
            if let Some(next) = &mut symbols[end] {
                next.previous = Some(start);
            }
            joins.extend(left.previous.into_iter().chain([start]).filter_map(|start| join_at(&symbols, start)));
        }
        let spans = symbols.iter().enumerate().filter_map(|(start, symbol)| Some(start..symbol.as_ref()?.end));
        spans.map(|span| End { at: span.end, known: self.pieces.score(&word[span]).is_some() }).collect()
    }
}

/// The byte at which a piece ends.
struct End {
    at: usize,
    known: bool,
}

#[derive(Clone, Copy)]
struct Symbol {
    previous: Option<usize>,
    end: usize,
    fixed: bool,
}

/// Two neighbours that spell a piece. The greatest has the best score and, among equals, comes first in the word.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Join {
    score: OrderedFloat<f32>,
    start: Reverse<usize>,
    middle: usize,
    end: usize,
}
