//! Translation options that leave out a source word, as a language without articles does with "the".

use lichen_core::{TranslationOption, Word, is_negation};

use crate::chart::{Chart, likeliest};
use crate::features::Extra;
use crate::system::PhraseSystem;
use crate::text::{Source, is_protected};

/// The least share of a word's occurrences that must have no link for it to be left out.
const MIN_UNLINKED_SHARE: f32 = 0.1;
/// The number of linked occurrences that each word is taken to have besides, so that a rare word is never left out.
const PRIOR_OCCURRENCES: f32 = 10.0;
/// The most options of a span that a word which is left out may join.
const MAX_OPTIONS: usize = 5;
/// The most words in such a span.
const MAX_WORDS: usize = 6;

impl PhraseSystem {
    /// The share of a source word's occurrences that have no link, if it had `prior` more that do.
    pub(crate) fn unlinked_share(&self, word: Word, prior: f32) -> f32 {
        let counts = self.tables().map(|table| table.lexicon.unlinked_of(word.0));
        let [unlinked, total] = counts.fold([0, 0], |sums, one| [sums[0] + one[0], sums[1] + one[1]]);
        unlinked as f32 / (total as f32 + prior)
    }

    /// Joins each word that translators often leave out to the phrases after it, or to those before it at the end of
    /// the sentence. A placeholder, a number, a negation and a term are never left out.
    pub(crate) fn add_deletions(&self, source: &Source, sentence: &[Word], chart: &mut Chart) {
        for position in (0..sentence.len()).rev() {
            let share = self.unlinked_share(sentence[position], PRIOR_OCCURRENCES);
            let text = &source.words[position];
            // The "t" of "can't" is a word of its own.
            let contraction = || source.texts[position.saturating_sub(2)..=position].concat();
            if share < MIN_UNLINKED_SHARE
                || is_protected(text)
                || !text.contains(char::is_alphabetic)
                || text.contains(char::is_numeric)
                || is_negation(&source.texts[position])
                || is_negation(&contraction())
                || source.terms.iter().any(|term| term.position == position)
            {
                continue;
            }
            let joined = |option: &TranslationOption| {
                let mut joined = option.clone();
                joined.span = option.span.start.min(position)..option.span.end.max(position + 1);
                joined.links.iter_mut().for_each(|link| link[0] += u8::from(position < option.span.start));
                joined.features[self.extra(Extra::Deleted)] -= 1.0;
                joined.features[self.extra(Extra::Deletion)] += share.ln();
                joined
            };
            let after = chart.starting_at(position + 1).filter(|options| options[0].span.len() <= MAX_WORDS);
            let starts = (position.saturating_sub(MAX_WORDS)..position).filter(|_| position + 1 == sentence.len());
            let neighbours = after.chain(starts.map(|start| chart.of(&(start..position))));
            let all = Vec::from_iter(neighbours.flat_map(|options| likeliest(options, MAX_OPTIONS)).map(joined));
            all.into_iter().for_each(|option| chart.add(option));
        }
    }
}
