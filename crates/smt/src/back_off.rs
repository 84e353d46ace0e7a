//! Guesses for a word that has no translation of its own, from known words that are spelled like it.

use lichen_core::{TranslationOption, Word};
use lichen_symbolic::phrases::SuffixArrayTable;

use crate::casing::Initial;
use crate::system::{PhraseSystem, Table};

/// The length of the shortest part that says something of a word.
const MIN_PART_LETTERS: usize = 4;
const MAX_WORD_LETTERS: usize = 40;

/// The most translations that are tried for each known word.
const MAX_TRANSLATIONS: usize = 6;

impl PhraseSystem {
    /// Options for a word that no phrase covers by itself: the words that it is linked to, or else the translations of
    /// a similar word .
    pub(crate) fn guesses(&self, text: &str, word: Word) -> Vec<TranslationOption> {
        let Table::Counted(_) = &self.table else { return Vec::new() };
        if let Some(suffix_array) = self.tables().find(|table| table.count(word) > 0) {
            let ranked = suffix_array.linked_words(word).into_iter().zip(1..);
            let guess = |(word, rank): (Word, u8)| {
                let mut option = self.word_option(word);
                option.features[..SuffixArrayTable::PROBABILITY_FEATURES].fill(-f32::from(rank) - 1.0);
                option
            };
            return ranked.map(guess).collect();
        }
        // A word with a capital or a digit inside it is a name.
        let is_plain = text.chars().skip(1).all(|letter| !letter.is_uppercase() && !letter.is_numeric());
        if self.is_tokenized() || !is_plain || text.chars().count() > MAX_WORD_LETTERS {
            return Vec::new();
        }
        let lower = text.to_lowercase();
        let initial = if self.folds_case() { Initial::Lower } else { Initial::of(text) };
        let similar = self.known(&lower).or_else(|| self.neighbour(&lower, initial));
        similar.map_or(Vec::new(), |word| self.translations(word))
    }

    /// A known word's best translations, or none if the best is a copy, since a name's neighbour is another name.
    fn translations(&self, word: Word) -> Vec<TranslationOption> {
        let table = self.tables().find(|table| table.count(word) > 0);
        let mut options = table.map_or(Vec::new(), |table| table.translations_of(&[word]));
        options.truncate(if options.first().is_some_and(|best| best.words == [word]) { 0 } else { MAX_TRANSLATIONS });
        options
    }

    fn forms(&self) -> &[(String, Word)] {
        self.forms.get_or_init(|| {
            let known = (0..).map(Word).zip(self.words.texts()).filter(|entry| self.count_of(entry.0) > 0);
            let mut forms: Vec<_> = known.map(|(word, text)| (text.to_lowercase(), word)).collect();
            forms.sort_unstable();
            forms
        })
    }

    /// The commonest source word whose lower-case form is `lower`.
    pub(crate) fn known(&self, lower: &str) -> Option<Word> {
        let forms = self.forms();
        let same = forms[forms.partition_point(|form| *form.0 < *lower)..].iter().take_while(|form| form.0 == lower);
        same.map(|form| form.1).max_by_key(|&word| self.count_of(word))
    }

    /// The known word that shares the longest beginning with `lower`, if little of either is left over.
    fn neighbour(&self, lower: &str, initial: Initial) -> Option<Word> {
        let forms = self.forms();
        let len = lower.chars().count();
        let at = forms.partition_point(|form| *form.0 < *lower);
        let shared = |(form, word): &(String, Word)| {
            let shared = form.chars().zip(lower.chars()).take_while(|(a, b)| a == b).count();
            let is_alike = initial != Initial::Upper || self.text(*word).map(Initial::of) == Some(initial);
            let is_close = shared >= MIN_PART_LETTERS && 2 * shared >= len && form.chars().count() <= shared + 3;
            (is_alike && is_close).then_some((shared, self.count_of(*word), *word))
        };
        forms[at.saturating_sub(30)..forms.len().min(at + 30)].iter().filter_map(shared).max().map(|best| best.2)
    }
}
