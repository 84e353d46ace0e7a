//! A partial translation, and its expansion by one more phrase or rule.

use std::ops::Range;

use lichen_core::Orientation;

use super::coverage::Coverage;
use super::translation_options::{Item, TranslationOptions};
use super::{Model, Problem};
use crate::mix;

/// A partial translation.
#[derive(Clone, Default)]
pub(super) struct Hypothesis {
    /// The hypothesis's node in the lattice.
    pub node: usize,
    /// The source words that are translated. A rule's own words count as soon as it is opened.
    pub covered: Coverage,
    /// The source span of the last option that has one.
    pub last: Range<usize>,
    /// The item of the option that `last` is from.
    pub item: Option<u32>,
    /// The last option that has target words.
    pub after: Option<u32>,
    /// The innermost gap that is being filled.
    pub gap: Option<u32>,
    /// The future score of the words that are left, and of the pieces that wait.
    pub future: f32,
    /// The future score, plus what is already known of the next step's reordering scores.
    pub heuristic: f32,
}

/// A gap of an open rule. Nothing outside it is translated until it is full.
struct Gap {
    words: Range<usize>,
    /// The rule's item among the translation options.
    item: usize,
    /// Which of the rule's gaps this is, in the order that they are written.
    number: usize,
    /// The gap that the rule is in.
    outer: Option<u32>,
    /// A hash of all the rule pieces that wait for this gap to be filled.
    key: u64,
}

/// Expands the hypotheses of one sentence.
pub(super) struct Expander<'a> {
    pub model: &'a Model<'a>,
    pub problem: &'a Problem,
    pub translation_options: TranslationOptions,
    gaps: Vec<Gap>,
}

impl<'a> Expander<'a> {
    pub fn new(model: &'a Model<'a>, problem: &'a Problem, translation_options: TranslationOptions) -> Self {
        Self { model, problem, translation_options, gaps: Vec::new() }
    }

    /// The source span that a hypothesis's next step must keep to, if it is filling a gap.
    pub fn gap_span(&self, hypothesis: &Hypothesis) -> Option<Range<usize>> {
        hypothesis.gap.map(|gap| self.gaps[gap as usize].words.clone())
    }

    /// Applies an item, whose span `next.future` already lacks. Each gap that this fills lets the piece after it be
    /// written. Returns the score of all that joins `written`, except for the scorers' part.
    pub fn expand(&mut self, next: &mut Hypothesis, item: usize, written: &mut Vec<usize>) -> f32 {
        let Item { option, rule, .. } = self.translation_options.items[item];
        let problem = self.problem;
        let mut score =
            self.write(next, if rule.is_some() { self.translation_options.piece(option) } else { item }, written);
        if let Some([rule, start, end]) = rule.map(|numbers| numbers.map(|number| number as usize)) {
            let pattern = &problem.rules[rule].0;
            next.covered = pattern.chunks.iter().fold(next.covered, Coverage::with);
            for (gap, piece) in pattern.gaps_in(&(start..end)).zip(option + 1..) {
                next.future += self.translation_options.future(gap)
                    + self.translation_options.items[self.translation_options.piece(piece)].best_case();
            }
            next.gap = self.open(item, 0, next.gap);
        } else {
            next.covered = next.covered.with(&problem.options[option].span);
        }
        while self.gap_span(next).is_some_and(|mut words| words.all(|position| next.covered.has(position))) {
            let Gap { item, number, outer, .. } = self.gaps[next.gap.unwrap_or_default() as usize];
            let piece = self.translation_options.piece(self.translation_options.items[item].option + number + 1);
            score += self.write(next, piece, written);
            next.future -= self.translation_options.items[piece].best_case();
            next.gap = self.open(item, number + 1, outer);
        }
        let onward = next.item.map_or(0.0, |item| self.translation_options.items[item as usize].best_onward);
        next.heuristic = next.future + onward - self.remaining_distortion(next.covered, &next.last);
        score
    }

    /// Opens a rule's gap and returns it, or returns `outer` if the rule has no more.
    fn open(&mut self, item: usize, number: usize, outer: Option<u32>) -> Option<u32> {
        let [rule, start, end] = self.translation_options.items[item].rule?.map(|number| number as usize);
        let Some(words) = self.problem.rules[rule].0.gaps_in(&(start..end)).nth(number) else { return outer };
        let key = [item, number].map(|part| part as u64).into_iter().fold(self.waiting(outer), mix);
        self.gaps.push(Gap { words, item, number, outer, key });
        Some(self.gaps.len() as u32 - 1)
    }

    fn waiting(&self, gap: Option<u32>) -> u64 {
        gap.map_or(1, |gap| self.gaps[gap as usize].key)
    }

    fn write(&self, next: &mut Hypothesis, at: usize, written: &mut Vec<usize>) -> f32 {
        let item = &self.translation_options.items[at];
        let model = self.model;
        let option = &self.problem.options[item.option];
        let mut score = item.own;
        written.push(item.option);
        if !option.words.is_empty() {
            next.after = Some(item.option as u32);
        }
        if !option.span.is_empty() {
            let orientation = Orientation::between(&next.last, &option.span) as usize;
            let jump = model.reordering.distortion(next.covered, &next.last, &option.span) as f32;
            score += self.onward(next)[orientation] + item.orientations[0][orientation]
                - model.weights[model.distortion_feature()] * jump
                + model.word_order_score(self.problem, next.covered, &option.span);
            next.last = option.span.clone();
            next.item = Some(at as u32);
        }
        score
    }

    /// What each orientation of the next step would score under the last phrase's reordering model.
    pub fn onward(&self, hypothesis: &Hypothesis) -> [f32; 4] {
        hypothesis.item.map_or([0.0; 4], |item| self.translation_options.items[item as usize].orientations[1])
    }

    /// The distortion that is still owed: the jump to the first free word, and those over what is covered after it.
    pub fn remaining_distortion(&self, covered: Coverage, last: &Range<usize>) -> f32 {
        let model = self.model;
        let owed = last.end.abs_diff(covered.gap) + covered.beyond.count_ones() as usize;
        if model.reordering.pays_early { 0.0 } else { model.weights[model.distortion_feature()].max(0.0) * owed as f32 }
    }

    /// The recombination key: a hash of all that a later step can tell of a hypothesis, except for the scorers' states.
    pub fn key(&self, Hypothesis { covered, last, item, gap, .. }: &Hypothesis) -> u64 {
        // A phrase's start matters only while the next could still come before it.
        let start = if covered.gap < last.start || gap.is_some() { last.start } else { 0 };
        let onward = item.map_or(0, |item| self.translation_options.items[item as usize].onward_hash);
        [covered.gap as u64, covered.beyond, (start << 32 | last.end) as u64, onward]
            .into_iter()
            .fold(self.waiting(*gap), mix)
    }
}
