//! Copying from the source.

use lichen_core::{Columns, Piece, Prior, Step};

use crate::Stems;
use crate::stems::{Shape, Stem};

/// A piece of the source, as the target side would write it.
struct Original {
    piece: Piece,
    stem: Stem,
    position: usize,
    /// Whether the piece goes on with the word before it.
    inner: bool,
    /// Whether the piece's word has a digit or an inner capital, as names do.
    name: bool,
    /// Whether the piece is in a short quotation that opens with a small letter, as keywords and commands are.
    literal: bool,
}

/// The evidence for copying a source piece. The state holds, for each piece of the source, how many of those just
/// before it end the prefix.
pub struct CopyPrior<'a> {
    stems: &'a Stems,
    originals: Vec<Original>,
}

#[derive(Default)]
struct Row {
    exact: bool,
    attention: f32,
    run: f32,
    due: f32,
    finishes_word: bool,
    skips_into_word: bool,
    name: bool,
    literal: bool,
    owed: f32,
}

impl<'a> CopyPrior<'a> {
    pub fn new(stems: &'a Stems, copy: &[(Piece, usize)]) -> Self {
        let mut originals = Vec::new();
        let mut before = Shape { characters: 1, ..Shape::default() };
        for &(piece, position) in copy {
            let (stem, shape) = stems.target(piece);
            let inner = shape.continues(before);
            let name = shape.digit || (shape.capital && inner && before.characters > 0);
            originals.push(Original { piece, stem, position, inner, name, literal: false });
            before = shape;
        }
        for word in originals.chunk_by_mut(|_, next| next.inner) {
            let name = word.iter().any(|original| original.name);
            word.iter_mut().for_each(|original| original.name = name);
        }
        let shapes: Vec<Shape> = copy.iter().map(|entry| stems.target(entry.0).1).collect();
        for quotation in literals(&shapes) {
            originals[quotation].iter_mut().for_each(|original| original.literal = true);
        }
        Self { stems, originals }
    }
}

fn literals(shapes: &[Shape]) -> impl Iterator<Item = std::ops::Range<usize>> {
    const LONGEST: usize = 12;
    (1..shapes.len()).filter_map(|first| {
        let mark = shapes[first - 1];
        let word = shapes[first];
        // An apostrophe stands between two letters.
        let opens = mark.quote && (mark.spaced || first == 1 || !shapes[first - 2].letter);
        let len = shapes[first..].iter().take(LONGEST).position(|shape| shape.quote)?;
        (opens && word.letter && !word.spaced && !word.capital).then_some(first..first + len)
    })
}

impl Prior for CopyPrior<'_> {
    fn start(&self) -> Vec<f32> {
        (0..self.originals.len()).map(|index| f32::from(index == 0)).collect()
    }

    fn advance(&self, runs: &mut [f32], piece: Piece, links: &mut [f32]) {
        let stem = self.stems.target(piece).0;
        let mut carried = 0.0;
        for (original, run) in self.originals.iter().zip(runs) {
            let before = std::mem::replace(run, carried);
            carried = if original.stem == stem { before + 1.0 } else { 0.0 };
            links[original.position] += 0.5 * carried.min(3.0).powi(2);
        }
    }

    fn propose(&mut self, runs: &[f32], step: Step, candidates: &mut Vec<Piece>) {
        for (original, &run) in self.originals.iter().zip(runs) {
            let attention = step.attention[original.position];
            if run > 0.0 || attention > 0.15 {
                self.stems.add_variants(original.stem, candidates);
            } else if attention + 0.03 * step.uncovered[original.position] > 0.04 {
                candidates.push(original.piece);
            }
        }
    }

    fn describe(&mut self, runs: &[f32], step: Step, candidates: &[Piece], columns: &mut Columns) {
        let written: Vec<Stem> = step.prefix.iter().map(|&piece| self.stems.target(piece).0).collect();
        let measure = |&piece: &Piece| {
            let stem = self.stems.target(piece).0;
            let mut row = Row::default();
            for (original, &run) in self.originals.iter().zip(runs).filter(|(original, _)| original.stem == stem) {
                row.exact |= original.piece == piece;
                row.attention += step.attention[original.position];
                row.run = row.run.max(run);
                row.due = row.due.max(step.uncovered[original.position]);
                row.finishes_word |= original.inner && run > 0.0;
                row.skips_into_word |= original.inner && run == 0.0;
                row.name |= original.name;
                row.literal |= original.literal;
                row.owed += 1.0;
            }
            if row.owed > 0.0 {
                row.owed -= written.iter().filter(|&&earlier| earlier == stem).count() as f32;
            }
            row
        };
        let rows: Vec<Row> = candidates.iter().map(measure).collect();
        columns.add_flag("copy.exact", rows.iter().map(|row| row.exact));
        columns.add_log("copy.log_attention", rows.iter().map(|row| row.attention));
        columns.add("copy.attention", rows.iter().map(|row| row.attention.min(1.0)));
        columns.add("copy.run", rows.iter().map(|row| row.run.min(4.0).sqrt() / 2.0));
        columns.add("copy.due", rows.iter().map(|row| row.due));
        columns.add_flag("copy.finishes_word", rows.iter().map(|row| row.finishes_word));
        columns.add_flag("copy.skips_into_word", rows.iter().map(|row| row.skips_into_word));
        columns.add_flag("copy.name", rows.iter().map(|row| row.name));
        columns.add_flag("copy.literal", rows.iter().map(|row| row.literal));
        columns.add("copy.owed", rows.iter().map(|row| row.owed.clamp(-2.0, 2.0) / 2.0));
        let originals = || self.originals.iter().zip(runs);
        columns.add_shared("copy.mid_word", f32::from(originals().any(|(original, &run)| original.inner && run > 0.0)));
        let literal = || self.originals.iter().filter(|original| original.literal);
        let unwritten = literal().filter(|original| !written.contains(&original.stem));
        columns.add_shared("copy.literals_left", (unwritten.count() as f32).ln_1p());
        columns.add_shared(
            "copy.attended_literal",
            literal().map(|original| step.attention[original.position]).sum::<f32>().min(1.0),
        );
        let names =
            originals().filter(|(original, _)| original.name).map(|(original, _)| step.attention[original.position]);
        let left = |original: &Original| original.name && !written.contains(&original.stem);
        let left = || self.originals.iter().filter(|original| left(original)).map(|original| original.position);
        columns.add_shared("copy.names_left", (left().count() as f32).ln_1p());
        columns.add_shared(
            "copy.attended_name_left",
            left().map(|position| step.attention[position]).sum::<f32>().min(1.0),
        );
        columns.add_shared("copy.attended_name", names.sum::<f32>().min(1.0));
    }
}
