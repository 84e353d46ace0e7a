//! A sentence's translation options by their spans, while more are derived from them.

use std::ops::Range;

use lichen_core::TranslationOption;
use lichen_symbolic::phrases::SuffixArrayTable;

/// The best `most` of some options. They are ranked without the system's weights, so that tuning does not change which
/// options there are.
pub fn likeliest<'a>(
    options: impl IntoIterator<Item = &'a TranslationOption>,
    most: usize,
) -> Vec<&'a TranslationOption> {
    let merit = |option: &TranslationOption| {
        let (probabilities, others) = option.features.split_at(SuffixArrayTable::PROBABILITY_FEATURES);
        0.5 * probabilities.iter().sum::<f32>() + others.iter().sum::<f32>()
    };
    let mut all = Vec::from_iter(options.into_iter().map(|option| (merit(option), option)));
    all.sort_by(|a, b| b.0.total_cmp(&a.0));
    all.into_iter().take(most).map(|entry| entry.1).collect()
}

/// The translation options of a sentence, by the start and then the length of their span.
pub struct Chart(Vec<Vec<Vec<TranslationOption>>>);

impl Chart {
    /// The chart of a sentence of so many words.
    pub fn new(words: usize, options: impl IntoIterator<Item = TranslationOption>) -> Self {
        let mut chart = Self(vec![Vec::new(); words + 1]);
        options.into_iter().for_each(|option| chart.of_mut(&option.span.clone()).push(option));
        chart
    }

    pub fn of(&self, span: &Range<usize>) -> &[TranslationOption] {
        self.0[span.start].get(span.len()).map_or(&[], Vec::as_slice)
    }

    pub fn of_mut(&mut self, span: &Range<usize>) -> &mut Vec<TranslationOption> {
        let spans = &mut self.0[span.start];
        spans.resize_with(spans.len().max(span.len() + 1), Vec::new);
        &mut spans[span.len()]
    }

    /// The options of each span that begins at a word and has any.
    pub fn starting_at(&self, start: usize) -> impl Iterator<Item = &[TranslationOption]> {
        self.0[start].iter().map(Vec::as_slice).filter(|options| !options.is_empty())
    }

    /// Adds an option, unless its span has one with the same words.
    pub fn add(&mut self, option: TranslationOption) {
        let known = self.of_mut(&option.span);
        if known.iter().all(|known| known.words != option.words) {
            known.push(option);
        }
    }

    pub fn into_options(self) -> Vec<TranslationOption> {
        self.0.into_iter().flatten().flatten().collect()
    }
}
