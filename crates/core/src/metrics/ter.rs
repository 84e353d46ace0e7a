//! The translation edit rate (Snover et al., 2006): the edits that turn a hypothesis into its reference, for each word
//! of the reference. Moving a phrase is one edit.
//!
//! The best moves are too costly to find, so the score is defined by tercom's greedy search. Its limits and its ways of
//! breaking ties are kept here, or the scores would differ from those that others publish.

use std::cmp::Reverse;
use std::ops::Range;

use super::ngrams::Overlap;
use super::tokenize::words;

const MAX_MOVED_WORDS: usize = 10;
const MAX_MOVE_DISTANCE: usize = 50;
/// The most moves that are tried for one sentence.
const MAX_TRIES: usize = 1000;
/// How far from the diagonal the table of edit distances is filled.
const BAND: usize = 25;
const UNREACHABLE: usize = usize::MAX / 2;

/// The edits for the closest reference are in `shared`, and the references' mean length is in `reference`.
pub(super) fn overlap(hypothesis: &str, references: &[&str]) -> Overlap {
    let hypothesis = hypothesis.to_lowercase();
    let hypothesis = Vec::from_iter(words(&hypothesis));
    let references = Vec::from_iter(references.iter().map(|text| text.to_lowercase()));
    let references = Vec::from_iter(references.iter().map(|text| Vec::from_iter(words(text))));
    Overlap {
        hypothesis: hypothesis.len() as f64,
        reference: references.iter().map(Vec::len).sum::<usize>() as f64 / references.len().max(1) as f64,
        shared: references.iter().map(|reference| edits(hypothesis.clone(), reference)).min().unwrap_or(0) as f64,
    }
}

pub(super) fn score(Overlap { reference, shared: edits, .. }: Overlap) -> f64 {
    100.0 * if reference > 0.0 { edits / reference } else { edits.min(1.0) }
}

fn edits(mut hypothesis: Vec<&str>, reference: &[&str]) -> usize {
    let mut tries = 0;
    let mut moves = 0;
    loop {
        let table = Distances::new(&hypothesis, reference);
        let candidates = Vec::from_iter(table.alignment().moves(&hypothesis, reference).take(MAX_TRIES - tries));
        tries += candidates.len();
        if tries == MAX_TRIES {
            return moves + table.total();
        }
        let ranked = candidates.into_iter().map(|(phrase, place)| {
            let distance = Distances::new(&moved(&hypothesis, &phrase, place), reference).total();
            (distance, Reverse(phrase.len()), phrase.start, place)
        });
        match ranked.min().filter(|best| best.0 < table.total()) {
            Some((_, Reverse(len), start, place)) => hypothesis = moved(&hypothesis, &(start..start + len), place),
            None => return moves + table.total(),
        }
        moves += 1;
    }
}

fn moved<'a>(words: &[&'a str], phrase: &Range<usize>, place: usize) -> Vec<&'a str> {
    let mut words = words.to_vec();
    let end = if place > phrase.end { place } else { words.len().min(place + phrase.len()) };
    match place < phrase.start {
        true => words[place..phrase.end].rotate_right(phrase.len()),
        false => words[phrase.start..end].rotate_left(phrase.len()),
    }
    words
}

/// The edit distances between the beginnings of a hypothesis and of its reference.
struct Distances<'a> {
    hypothesis: &'a [&'a str],
    reference: &'a [&'a str],
    /// For each length of the hypothesis, the first length of the reference within the band, and the distances from there.
    rows: Vec<(usize, Vec<usize>)>,
}

/// The cheapest way to edit a hypothesis without moves.
struct Alignment {
    is_wrong: Vec<bool>,
    is_missing: Vec<bool>,
    /// For each length of the reference, how many words of the hypothesis go with it.
    places: Vec<usize>,
}

impl<'a> Distances<'a> {
    fn new(hypothesis: &'a [&'a str], reference: &'a [&'a str]) -> Self {
        let slope = reference.len() as f64 / hypothesis.len().max(1) as f64;
        let band = if slope > 2.0 * BAND as f64 { (slope / 2.0).ceil() as usize + BAND } else { BAND };
        let mut table = Self { hypothesis, reference, rows: vec![(0, (0..=reference.len()).collect())] };
        for row in 1..=hypothesis.len() {
            let diagonal = (row as f64 * slope) as usize;
            let first = diagonal.saturating_sub(band);
            let last = if row == hypothesis.len() { reference.len() } else { reference.len().min(diagonal + band - 1) };
            table.rows.push((first, Vec::with_capacity(last + 1 - first)));
            for column in first..=last {
                let distance = table.step(row, column).0;
                table.rows[row].1.push(distance);
            }
        }
        table
    }

    fn get(&self, row: Option<usize>, column: Option<usize>) -> usize {
        let cell = || {
            let (first, distances) = &self.rows[row?];
            distances.get(column?.checked_sub(*first)?).copied()
        };
        cell().unwrap_or(UNREACHABLE)
    }

    /// A cell's distance, and how many words of the hypothesis and of the reference its last step takes.
    fn step(&self, row: usize, column: usize) -> (usize, [usize; 2]) {
        let (above, left) = (row.checked_sub(1), column.checked_sub(1));
        let is_same = above.zip(left).is_some_and(|(row, column)| self.hypothesis[row] == self.reference[column]);
        let paired = (self.get(above, left) + usize::from(!is_same), [1, 1]);
        let others = [(self.get(above, Some(column)) + 1, [1, 0]), (self.get(Some(row), left) + 1, [0, 1])];
        others.into_iter().fold(paired, |best, other| if other.0 < best.0 { other } else { best })
    }

    fn total(&self) -> usize {
        self.get(Some(self.hypothesis.len()), Some(self.reference.len()))
    }

    fn alignment(&self) -> Alignment {
        let (mut row, mut column) = (self.hypothesis.len(), self.reference.len());
        let mut found =
            Alignment { is_wrong: vec![true; row], is_missing: vec![true; column], places: vec![0; column + 1] };
        while column > 0 {
            let [up, left] = self.step(row, column).1;
            found.places[column] = row;
            (row, column) = (row - up, column - left);
            if up == left && self.hypothesis[row] == self.reference[column] {
                found.is_wrong[row] = false;
                found.is_missing[column] = false;
            }
        }
        found
    }
}

impl Alignment {
    /// Each misplaced phrase that the reference has nearby, with each place near there that it could move to.
    fn moves(&self, hypothesis: &[&str], reference: &[&str]) -> impl Iterator<Item = (Range<usize>, usize)> {
        let nearby = move |start: usize| {
            start.saturating_sub(MAX_MOVE_DISTANCE)..reference.len().min(start + MAX_MOVE_DISTANCE + 1)
        };
        let starts = (0..hypothesis.len()).flat_map(move |start| nearby(start).map(move |wanted| (start, wanted)));
        let phrases = starts.flat_map(move |(start, wanted)| {
            let both = hypothesis[start..].iter().zip(&reference[wanted..]).take(MAX_MOVED_WORDS);
            (1..=both.take_while(|(a, b)| a == b).count()).map(move |len| (start..start + len, wanted..wanted + len))
        });
        let misplaced = phrases.filter(|(phrase, wanted)| {
            self.is_wrong[phrase.clone()].contains(&true)
                && self.is_missing[wanted.clone()].contains(&true)
                && !(phrase.start + 1..=phrase.end).contains(&self.places[wanted.start + 1])
        });
        misplaced.flat_map(|(phrase, wanted)| {
            self.places[wanted.start..=wanted.end].chunk_by(|a, b| a == b).map(move |same| (phrase.clone(), same[0]))
        })
    }
}
