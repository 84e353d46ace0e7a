//! Translation options for an unseen word that spell it in the target's script.

use lichen_core::{TranslationOption, Word};
use lichen_decoding::morphology::capitalized;
use lichen_symbolic::phrases::SuffixArrayTable;
use lichen_tools::transducing::{Output, Search};

use crate::casing::Initial;
use crate::system::PhraseSystem;
use crate::text::{Source, Transliteration, is_protected};
use crate::transliterator::{LENGTHS, is_letter};

/// The number of a word's spellings that the transducer is asked for.
const N_BEST: usize = 30;

/// The number of those spellings that the decoder gets.
const MAX_OPTIONS: usize = 3;

/// The cost of each further word that the segmenter cuts a spelling into. It knows the usual spelling of many a loan.
const PART_COST: f32 = 2.0;

impl PhraseSystem {
    /// The options that transliterate a sentence's unseen words. Target words that the system lacks are numbered past
    /// those of the sentence, of its terms and of its new forms.
    pub(crate) fn transliteration_options(&self, source: &Source, sentence: &[Word]) -> Vec<TranslationOption> {
        let spell = || {
            (0..sentence.len()).flat_map(|position| self.transliterate(source, position, sentence[position])).collect()
        };
        let mut next = self.first_transliterated(source);
        let option = |Transliteration { position, words, log_prob }: &Transliteration| {
            let mut option = self.text_option(*position, words, next);
            option.features[..SuffixArrayTable::PROBABILITY_FEATURES].fill(*log_prob);
            next += words.len();
            option
        };
        source.transliterations.get_or_init(spell).iter().map(option).collect()
    }

    fn first_transliterated(&self, source: &Source) -> usize {
        self.first_new_form(source) + source.new_forms.get().map_or(0, Vec::len)
    }

    /// The text of a word that `transliteration_options` numbered.
    pub(crate) fn transliterated_word<'a>(&self, source: &'a Source, word: Word) -> Option<&'a str> {
        let at = word.index().checked_sub(self.first_transliterated(source))?;
        source
            .transliterations
            .get()?
            .iter()
            .flat_map(|transliteration| &transliteration.words)
            .nth(at)
            .map(String::as_str)
    }

    /// The best spellings of the word at `position`, if it is an ordinary word that the memory lacks.
    fn transliterate(&self, source: &Source, position: usize, word: Word) -> Vec<Transliteration> {
        let text = &source.texts[position];
        let transducer = self.transliterator.as_ref().and_then(|transliterator| transliterator.0.as_ref());
        // A capital inside a word marks an abbreviation or an identifier.
        let is_plain = LENGTHS.contains(&text.chars().count())
            && text.chars().all(is_letter)
            && !text.chars().skip(1).any(char::is_uppercase);
        let is_unseen = || self.count_of(word) == 0 && self.known(&text.to_lowercase()).is_none();
        let is_word =
            !is_protected(&source.words[position]) && source.terms.iter().all(|term| term.position != position);
        let usable = transducer.zip(self.settings.writing).filter(|_| is_plain && is_word && is_unseen());
        let Some((transducer, orthography)) = usable else { return Vec::new() };
        let found =
            transducer.transduce(&[text.to_lowercase()], Search::for_best(N_BEST)).ok().and_then(|mut all| all.pop());
        let outputs = found.filter(|found| found.unknown.is_empty()).unwrap_or_default().outputs.into_iter();
        let is_own = |output: &Output| !output.text.is_empty() && !output.text.contains(|one| text.contains(one));
        let spelled = |output: Output| {
            let is_name = Initial::of(text) == Initial::Upper && position > 0;
            let words = orthography.target_words(&if is_name {
                capitalized(&output.text)
            } else {
                output.text.as_str().into()
            });
            Transliteration { position, log_prob: output.score - PART_COST * words.len() as f32, words }
        };
        let mut all: Vec<Transliteration> = outputs.filter(is_own).map(spelled).collect();
        all.sort_by(|a, b| b.log_prob.total_cmp(&a.log_prob));
        let best = all.first().map_or(0.0, |best| best.log_prob);
        let total = best + all.iter().map(|one| (one.log_prob - best).exp()).sum::<f32>().ln();
        all.truncate(MAX_OPTIONS);
        all.iter_mut().for_each(|one| one.log_prob -= total);
        all
    }
}
