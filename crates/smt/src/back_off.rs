//! Guesses for a word that has no translation of its own.

use lichen_core::{TranslationOption, Word};
use lichen_symbolic::phrases::SuffixArrayTable;

use crate::system::{PhraseSystem, Table};

/// The most translations that are tried for each known word.
const MAX_TRANSLATIONS: usize = 6;

impl PhraseSystem {
    /// Options for a word that no phrase covers by itself: the words that it is linked to, or else the translations of
    /// the same word in another letter case.
    pub(crate) fn guesses(&self, text: &str, word: Word) -> Vec<TranslationOption> {
        let Table::Counted(suffix_array) = &self.table else { return Vec::new() };
        if suffix_array.count(word) > 0 {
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
        let known =
            (is_plain && !self.is_tokenized()).then(|| self.known(suffix_array, &text.to_lowercase())).flatten();
        let mut options = known.map_or(Vec::new(), |word| suffix_array.translations_of(word));
        // A word that is usually copied is a name, and the source's own spelling of it is the one to copy.
        options.truncate(if options.first().is_some_and(|best| best.words == known.as_slice()) {
            0
        } else {
            MAX_TRANSLATIONS
        });
        options
    }

    fn forms(&self, suffix_array: &SuffixArrayTable) -> &[(String, Word)] {
        self.forms.get_or_init(|| {
            let known = (0..).map(Word).zip(self.words.texts()).filter(|entry| suffix_array.count(entry.0) > 0);
            let mut forms: Vec<_> = known.map(|(word, text)| (text.to_lowercase(), word)).collect();
            forms.sort_unstable();
            forms
        })
    }

    /// The commonest source word whose lower-case form is `lower`.
    fn known(&self, suffix_array: &SuffixArrayTable, lower: &str) -> Option<Word> {
        let forms = self.forms(suffix_array);
        let same = forms[forms.partition_point(|form| *form.0 < *lower)..].iter().take_while(|form| form.0 == lower);
        same.map(|form| form.1).max_by_key(|&word| suffix_array.count(word))
    }
}
