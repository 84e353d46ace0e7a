//! A translation's beginning, and what one more phrase or rule makes of it.

use std::ops::Range;

use lichen_core::Orientation;

use super::coverage::Coverage;
use super::translation_options::{Item, TranslationOptions};
use super::{Model, Problem};
use crate::mix;

#[derive(Clone, Default)]
pub(super) struct Hypothesis {
    /// The lattice's.
    pub node: usize,
    /// A rule's own words are covered as soon as it is opened.
    pub covered: Coverage,
    /// The span of the last choice that has one, and its item in the menu.
    pub last: Range<usize>,
    pub item: Option<u32>,
    /// The last choice that has words.
    pub after: Option<u32>,
    /// The innermost gap that is being filled.
    pub gap: Option<u32>,
    /// The future score of the words that are left, and of the pieces that wait.
    pub future: f32,
    /// That, and what is known of the next step.
    pub outlook: f32,
}

/// A gap of an open rule. Nothing outside it is translated until it is full.
struct Gap {
    words: Range<usize>,
    /// The rule's item in the menu, and which of its gaps this is.
    item: usize,
    number: usize,
    /// The gap that the rule is in.
    outer: Option<u32>,
    /// A hash of all that waits for it.
    key: u64,
}

/// What one sentence's hypotheses are made of.
pub(super) struct Steps<'a> {
    pub model: &'a Model<'a>,
    pub problem: &'a Problem,
    pub translation_options: TranslationOptions,
    gaps: Vec<Gap>,
}

impl<'a> Steps<'a> {
    pub fn new(model: &'a Model<'a>, problem: &'a Problem, translation_options: TranslationOptions) -> Self {
        Self { model, problem, translation_options, gaps: Vec::new() }
    }

    /// The words that its next step must keep to.
    pub fn confines(&self, hypothesis: &Hypothesis) -> Option<Range<usize>> {
        hypothesis.gap.map(|gap| self.gaps[gap as usize].words.clone())
    }

    /// Applies an item of the menu, whose span `next.future` already lacks. Each gap that this fills lets the piece after
    /// it be written. Returns the score of all that joins `written`, but for the scorers'.
    pub fn take(&mut self, next: &mut Hypothesis, item: usize, written: &mut Vec<usize>) -> f32 {
        let Item { choice, rule, .. } = self.translation_options.items[item];
        let problem = self.problem;
        let mut score =
            self.write(next, if rule.is_some() { self.translation_options.piece(choice) } else { item }, written);
        if let Some([rule, start, end]) = rule.map(|numbers| numbers.map(|number| number as usize)) {
            let pattern = &problem.rules[rule].0;
            next.covered = pattern.chunks.iter().fold(next.covered, Coverage::with);
            for (gap, piece) in pattern.gaps_in(&(start..end)).zip(choice + 1..) {
                next.future += self.translation_options.future(gap)
                    + self.translation_options.items[self.translation_options.piece(piece)].promise();
            }
            next.gap = self.open(item, 0, next.gap);
        } else {
            next.covered = next.covered.with(&problem.choices[choice].span);
        }
        while self.confines(next).is_some_and(|mut words| words.all(|position| next.covered.has(position))) {
            let Gap { item, number, outer, .. } = self.gaps[next.gap.unwrap_or_default() as usize];
            let piece = self.translation_options.piece(self.translation_options.items[item].choice + number + 1);
            score += self.write(next, piece, written);
            next.future -= self.translation_options.items[piece].promise();
            next.gap = self.open(item, number + 1, outer);
        }
        let onward = next.item.map_or(0.0, |item| self.translation_options.items[item as usize].onward.0);
        next.outlook = next.future + onward - self.way_back(next.covered, &next.last);
        score
    }

    /// A rule's gap, or `outer` if it has no more.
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
        let choice = &self.problem.choices[item.choice];
        let mut score = item.own;
        written.push(item.choice);
        if !choice.words.is_empty() {
            next.after = Some(item.choice as u32);
        }
        if !choice.span.is_empty() {
            let orientation = Orientation::between(&next.last, &choice.span) as usize;
            let jump = model.reordering.distortion(next.covered, &next.last, &choice.span) as f32;
            score += self.onward(next)[orientation] + item.orientations[0][orientation]
                - model.weights[model.distortion_feature()] * jump;
            next.last = choice.span.clone();
            next.item = Some(at as u32);
        }
        score
    }

    /// What each orientation of the next step adds, for what came before it.
    pub fn onward(&self, hypothesis: &Hypothesis) -> [f32; 4] {
        hypothesis.item.map_or([0.0; 4], |item| self.translation_options.items[item as usize].orientations[1])
    }

    /// The distortion that is still owed: the jump to the first free word, and those over what is covered after it.
    pub fn way_back(&self, covered: Coverage, last: &Range<usize>) -> f32 {
        let model = self.model;
        let owed = last.end.abs_diff(covered.gap) + covered.beyond.count_ones() as usize;
        if model.reordering.pays_early { 0.0 } else { model.weights[model.distortion_feature()].max(0.0) * owed as f32 }
    }

    /// All that a later step can tell of it, but for the scorers' states.
    pub fn key(&self, Hypothesis { covered, last, item, gap, .. }: &Hypothesis) -> u64 {
        // A phrase's start matters only while the next could still come before it.
        let start = if covered.gap < last.start || gap.is_some() { last.start } else { 0 };
        let onward = item.map_or(0, |item| self.translation_options.items[item as usize].onward.1);
        [covered.gap as u64, covered.beyond, (start << 32 | last.end) as u64, onward]
            .into_iter()
            .fold(self.waiting(*gap), mix)
    }
}
