//! What needs no memory: the look of a candidate, repetition, and how far the translation has come.

use lichen_core::{Columns, Piece, Prior, Step, dot};

use crate::stems::{Shape, opens_with_capital};
use crate::{Stems, Tables};

pub struct SurfacePrior<'a> {
    stems: &'a Stems,
    source: Vec<Shape>,
    expected_len: f32,
    opens_with_capital: bool,
    /// The probability that the translation opens with a capital.
    capital_probability: f32,
}

impl<'a> SurfacePrior<'a> {
    pub fn new(tables: &Tables, stems: &'a Stems, source: Vec<Shape>) -> Self {
        let opens_with_capital = opens_with_capital(source.iter().copied()).unwrap_or(false);
        let capital_probability = tables.capitals[usize::from(opens_with_capital)];
        Self {
            stems,
            expected_len: source.len() as f32 * tables.length_ratio,
            source,
            opens_with_capital,
            capital_probability,
        }
    }
}

fn is_mark(shape: Shape) -> bool {
    !shape.letter && !shape.digit && shape.characters > 0
}

impl Prior for SurfacePrior<'_> {
    fn describe(&mut self, _: &[f32], step: Step, candidates: &[Piece], columns: &mut Columns) {
        let Step { prefix, attention, focus, uncovered } = step;
        let shapes: Vec<Shape> = candidates.iter().map(|&piece| self.stems.target(piece).1).collect();
        let last = prefix.last().map_or(Shape::default(), |&piece| self.stems.target(piece).1);
        columns.add_flag("piece.spaced", shapes.iter().map(|shape| shape.spaced));
        columns.add_flag("piece.letter", shapes.iter().map(|shape| shape.letter));
        columns.add_flag("piece.capital", shapes.iter().map(|shape| shape.capital));
        columns.add_flag("piece.mark", shapes.iter().map(|&shape| is_mark(shape)));
        columns.add_flag("piece.continues", shapes.iter().map(|shape| shape.continues(last)));
        columns.add("piece.length", shapes.iter().map(|shape| f32::from(shape.characters.min(10)) / 8.0));
        columns.add_flag("piece.character", candidates.iter().map(|piece| piece.as_character().is_some()));
        for (name, length) in [("piece.repeats_two", 1), ("piece.repeats_three", 2), ("piece.repeats_five", 4)] {
            let earlier = prefix.windows(length + 1).filter(|window| prefix.ends_with(&window[..length]));
            let successors: Vec<Piece> = earlier.map(|window| window[length]).collect();
            columns.add_flag(name, candidates.iter().map(|piece| successors.contains(piece)));
        }
        let attended = |test: fn(Shape) -> bool| {
            self.source.iter().zip(attention).filter(|(shape, _)| test(**shape)).map(|entry| entry.1).sum()
        };
        columns.add_shared("source.attended_capital", attended(|shape| shape.capital));
        columns.add_shared("source.attended_mark", attended(is_mark));

        let begun = prefix.iter().any(|&piece| self.stems.target(piece).1.letter);
        columns.add_shared(
            "source.opening_case",
            if begun {
                0.0
            } else if self.opens_with_capital {
                1.0
            } else {
                -1.0
            },
        );
        let [lower, capital] = [1.0 - self.capital_probability, self.capital_probability]
            .map(|probability| (2.0 * probability + 0.01).ln() / 2.0);
        let opening_case = |shape: &Shape| {
            if begun || !shape.letter {
                0.0
            } else if shape.capital {
                capital
            } else {
                lower
            }
        };
        columns.add("piece.opening_habit", shapes.iter().map(opening_case));
        columns.add_shared("source.length", (self.source.len() as f32).ln() / 3.0);
        columns.add_shared("last.letter", f32::from(last.letter));
        columns.add_shared("last.mark", f32::from(is_mark(last)));
        columns.add_shared("step.first", f32::from(prefix.is_empty()));
        columns.add_shared("step.progress", (prefix.len() as f32 / self.expected_len).min(2.0));
        let words = &uncovered[..uncovered.len() - 1];
        columns.add_shared("step.uncovered_share", words.iter().sum::<f32>() / uncovered.len() as f32);
        columns.add_shared("step.uncovered", words.iter().sum::<f32>().ln_1p() / 2.0);
        columns.add_shared("step.last_uncovered", words.last().copied().unwrap_or(0.0));
        columns.add_shared("step.attended_uncovered", dot(attention, words));
        columns.add_shared("step.attended_again", dot(attention, focus));
        columns.add_shared("step.attended_end", attention[attention.len() - 1]);
        columns.add_shared("step.attention_peak", attention.iter().copied().fold(0.0, f32::max));
    }
}
