//! The log-linear model, and how hard to search it.

use std::ops::Range;

use lichen_core::{Pattern, Rule, Scorer, TranslationOption, Word};
use serde::{Deserialize, Serialize};

use super::WordOrder;
use super::coverage::Coverage;

/// A log-linear model. Its features are, in order: each scorer's log probability, the distortion, the orientations, and
/// the options' own features.
pub struct Model<'a> {
    /// The language models and networks that score the output.
    pub scorers: Vec<Member<'a>>,
    /// The distortion limit and the lexicalised reordering features.
    pub reordering: Reordering,
    /// A weight for each feature.
    pub weights: Vec<f32>,
}

/// A scorer as one feature of a [`Model`].
#[derive(Clone, Copy)]
pub struct Member<'a> {
    /// The model whose log probability is the feature.
    pub scorer: &'a dyn Scorer<Source = [Word], Token = Word>,
    /// How target phrases become that model's tokens.
    pub tokens: Tokens<'a>,
}

/// How a translation option is turned into a scorer's tokens.
#[derive(Clone, Copy)]
pub enum Tokens<'a> {
    /// Word by word: the token for each word id, and the token for any id past those.
    OfWords(&'a [Word], Word),
    /// Option by option, for the options of one [`Problem`].
    OfOptions(&'a dyn Spelling),
}

/// Tokenises translation options for a scorer whose tokens depend on more than the words, as a network's pieces do.
pub trait Spelling: Sync {
    /// The tokens of the option at index `option`, when it is written directly after the option `after`.
    fn tokens(&self, after: Option<usize>, option: usize) -> &[Word];

    /// An estimate of an option's log probability out of context, for future scores.
    fn guess(&self, option: &TranslationOption) -> f32;
}

/// The decoder's reordering model.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Reordering {
    /// The distortion limit: the longest jump between two phrases, in words.
    pub limit: usize,
    /// Whether a jump pays at once for the way back too, which is early distortion cost (Moore and Quirk, 2007). It
    /// must be off where there are rules.
    pub pays_early: bool,
    /// The feature that each of an option's `Orientations` goes to, counted from the first such feature.
    pub features: [[Option<u8>; 4]; 2],
}

/// The pruning limits of a search.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Limits {
    /// The stack size: how many hypotheses are kept for each number of words covered.
    pub stack: usize,
    /// The cube-pruning pop limit: how many hypotheses are scored to fill one stack.
    pub pops: usize,
    /// The table limit: how many translation options are tried for one span.
    pub choices: usize,
}

/// A sentence to decode, with its translation options and constraints.
#[derive(Clone, Default)]
pub struct Problem {
    /// The source words.
    pub sentence: Vec<Word>,
    /// The phrases, and then the rules' pieces. The phrases of one span are together, and each word has one of its own.
    pub options: Vec<TranslationOption>,
    /// Each rule's source side, and the index of its first piece in `options`.
    pub rules: Vec<(Pattern, usize)>,
    /// The source positions that must be translated from left to right, in rising order.
    pub in_order: Vec<usize>,
    /// The costs of the order of each two words. A problem with rules has none.
    pub word_order: Option<WordOrder>,
}

impl Problem {
    /// Adds a rule and its pieces. Every phrase must have been added before.
    pub fn add_rule(&mut self, Rule { pattern, pieces }: Rule) {
        self.rules.push((pattern, self.options.len()));
        self.options.extend(pieces);
    }

    pub(super) fn phrases(&self) -> &[TranslationOption] {
        &self.options[..self.rules.first().map_or(self.options.len(), |rule| rule.1)]
    }

    /// The rule that an option is a piece of, and the piece's index in that rule.
    pub fn rule_of(&self, option: usize) -> Option<(&Pattern, usize)> {
        let (pattern, first) = self.rules[..self.rules.partition_point(|rule| rule.1 <= option)].last()?;
        Some((pattern, option - first))
    }
}

impl Model<'_> {
    pub(super) fn distortion_feature(&self) -> usize {
        self.scorers.len()
    }

    pub(super) fn orientation_feature(&self, direction: usize, orientation: usize) -> Option<usize> {
        self.reordering.features[direction][orientation].map(|feature| self.scorers.len() + 1 + usize::from(feature))
    }

    /// What the order of its words adds to the score when `span` comes next.
    pub(super) fn word_order_score(&self, problem: &Problem, covered: Coverage, span: &Range<usize>) -> f32 {
        let score = |order: &WordOrder| -self.weights[self.weights.len() - order.feature] * order.cost(covered, span);
        problem.word_order.as_ref().map_or(0.0, score)
    }

    pub(super) fn first_option_feature(&self) -> usize {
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
