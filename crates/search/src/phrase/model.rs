//! The log-linear model, and how hard to search it.

use std::ops::Range;

use lichen_core::{Choice, Pattern, Rule, Scorer, Word};
use serde::{Deserialize, Serialize};

use super::coverage::Coverage;

/// The features are, in order: each scorer's log probability, the distortion, the orientations, and the choices' own.
pub struct Model<'a> {
    pub scorers: Vec<Member<'a>>,
    pub reordering: Reordering,
    pub weights: Vec<f32>,
}

#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub scorer: &'a dyn Scorer<Source = [Word], Token = Word>,
    pub tokens: Tokens<'a>,
}

/// What a scorer reads for a choice.
#[derive(Clone, Copy)]
pub enum Tokens<'a> {
    /// A token for each word, and one for the words past those.
    OfWords(&'a [Word], Word),
    /// For one problem's choices.
    OfChoices(&'a dyn Spelling),
}

/// Tokens that depend on more than the words, as a network's pieces do.
pub trait Spelling: Sync {
    /// `after` is the choice written before it.
    fn tokens(&self, after: Option<usize>, choice: usize) -> &[Word];

    /// At their log probability, out of context.
    fn guess(&self, choice: &Choice) -> f32;
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Reordering {
    /// The longest jump between two phrases, in words.
    pub limit: usize,
    /// Whether a jump pays at once for the way back too (Moore and Quirk, 2007).
    /// It is not for rules.
    pub pays_early: bool,
    /// The feature that each of a choice's `Orientations` goes to, counted from the first such feature.
    pub features: [[Option<u8>; 4]; 2],
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Limits {
    /// Hypotheses that are kept for each number of words covered.
    pub stack: usize,
    /// Hypotheses that are scored to fill one stack.
    pub pops: usize,
    /// Choices for one span.
    pub choices: usize,
}

#[derive(Clone, Default)]
pub struct Problem {
    pub sentence: Vec<Word>,
    /// First the phrases: those of one span are together, and each word has one of its own. Then the rules' pieces.
    pub choices: Vec<Choice>,
    /// Each with its first piece.
    pub rules: Vec<(Pattern, usize)>,
    /// Positions that must be translated in this order, which is rising.
    pub in_order: Vec<usize>,
}

impl Problem {
    /// After every phrase.
    pub fn add_rule(&mut self, Rule { pattern, pieces }: Rule) {
        self.rules.push((pattern, self.choices.len()));
        self.choices.extend(pieces);
    }

    pub(super) fn phrases(&self) -> &[Choice] {
        &self.choices[..self.rules.first().map_or(self.choices.len(), |rule| rule.1)]
    }

    /// The rule that a choice is a piece of, and its place there.
    pub fn rule_of(&self, choice: usize) -> Option<(&Pattern, usize)> {
        let (pattern, first) = self.rules[..self.rules.partition_point(|rule| rule.1 <= choice)].last()?;
        Some((pattern, choice - first))
    }
}

impl Model<'_> {
    pub(super) fn distortion_feature(&self) -> usize {
        self.scorers.len()
    }

    pub(super) fn orientation_feature(&self, way: usize, orientation: usize) -> Option<usize> {
        self.reordering.features[way][orientation].map(|feature| self.scorers.len() + 1 + usize::from(feature))
    }

    pub(super) fn first_choice_feature(&self) -> usize {
        let orientations = self.reordering.features.iter().flatten().flatten().max();
        self.scorers.len() + 1 + orientations.map_or(0, |&last| usize::from(last) + 1)
    }
}

impl Reordering {
    /// The distance paid for going on to `next`. Before the first phrase, `last` is `0..0`.
    pub(super) fn distortion(&self, covered: Coverage, last: &Range<usize>, next: &Range<usize>) -> usize {
        match self.pays_early {
            false => next.start.abs_diff(last.end),
            true if next.start == covered.gap => 0,
            true if next.end < last.end => 2 * next.len(),
            true => 2 * (next.end - last.end.max(covered.gap)),
        }
    }
}
