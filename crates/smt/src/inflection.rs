//! Translation options for a form of a word that the memory has seldom or never had, made from those of its other
//! forms: "layer masks" from "layer mask", with the ending that a plural's translation takes.

use lichen_core::{TranslationOption, Word};
use lichen_symbolic::phrases::SuffixArrayTable;
use rustc_hash::FxHashMap;

use crate::casing::is_plain;
use crate::chart::{Chart, likeliest};
use crate::features::Extra;
use crate::morphology::{Change, Families, Form, Inflections};
use crate::system::PhraseSystem;
use crate::text::Source;

/// The most other forms of a source word that are tried.
const MAX_SOURCE_FORMS: usize = 2;
/// The most words in a phrase that is looked up with another form.
const MAX_PHRASE_WORDS: usize = 4;
/// The count above which a phrase needs no help from other forms.
const MAX_OWN_COUNT: usize = 20;
/// The most translations that are taken from one such phrase.
const MAX_OPTIONS: usize = 4;
/// The most forms of a target word that are offered.
const MAX_TARGET_FORMS: usize = 6;
/// The least probability of a form that is written although no pair has it.
const MIN_NEW_FORM: f32 = 0.3;

impl PhraseSystem {
    pub(crate) fn families(&self) -> &Families {
        self.families.get_or_init(|| Families::new(&self.words, self.source_profile, |word| self.count_of(word) > 0))
    }

    pub(crate) fn inflections(&self) -> &Inflections {
        self.inflections.get_or_init(|| Inflections::new(&Vec::from_iter(self.tables()), self.families(), &self.words))
    }

    /// The word of a target form, if any pair's translation has it.
    fn written(&self, form: &str) -> Option<Word> {
        self.words.find(form).filter(|&word| self.tables().any(|table| table.counts(word)[1] > 0))
    }

    /// A table's other forms of the source word at a position, commonest first, each with the change to that word.
    fn other_forms(
        &self,
        table: &SuffixArrayTable,
        source: &Source,
        sentence: &[Word],
        position: usize,
    ) -> Vec<(Word, Change)> {
        let written = &source.words[position];
        // A word with a capital or a digit inside it is a name.
        if !is_plain(written) && !source.is_all_caps {
            return Vec::new();
        }
        let mut forms = self.families().other_forms(&written.to_lowercase(), &self.words);
        forms.retain(|form| form.0 != sentence[position] && table.count(form.0) > 0);
        forms.sort_by_key(|form| usize::MAX - table.count(form.0));
        forms.truncate(MAX_SOURCE_FORMS);
        forms
    }

    /// The position and the text of the longest word that an option's source word at `origin` is linked to.
    fn translation_of(&self, option: &TranslationOption, origin: usize) -> Option<(usize, &str)> {
        let linked = option.links.iter().filter(|link| usize::from(link[0]) == origin).map(|link| usize::from(link[1]));
        let texts = linked.filter_map(|at| Some((at, self.text(option.words[at])?)));
        texts.max_by_key(|(_, text)| text.len()).filter(|(_, text)| is_plain(text))
    }

    /// The forms that no pair has, and that the translations of a sentence's unseen words most likely take.
    pub(crate) fn new_forms(&self, table: &SuffixArrayTable, source: &Source, sentence: &[Word]) -> Vec<String> {
        let mut all = Vec::new();
        for position in (0..sentence.len()).filter(|&position| table.count(sentence[position]) == 0) {
            for (form, change) in self.other_forms(table, source, sentence, position) {
                for option in likeliest(&table.translations_of(&[form]), MAX_OPTIONS) {
                    let Some((_, text)) = self.translation_of(option, 0) else { continue };
                    let best = self.inflections().forms(text, &change).into_iter().next();
                    let is_sure = |form: &Form| form.is_regular && form.probability >= MIN_NEW_FORM;
                    all.extend(best.filter(is_sure).map(|form| form.text).filter(|form| self.written(form).is_none()));
                }
            }
        }
        all
    }

    /// Adds the translations of the phrases that differ from the sentence's in the form of one word, where the memory
    /// has more of those. That word's translation is offered both as it is and inflected.
    pub(crate) fn add_other_forms(
        &self,
        table: &SuffixArrayTable,
        source: &Source,
        sentence: &[Word],
        chart: &mut Chart,
    ) {
        let mut changed = sentence.to_vec();
        for position in 0..sentence.len() {
            for (form, change) in self.other_forms(table, source, sentence, position) {
                changed[position] = form;
                let starts = (position + 1).saturating_sub(MAX_PHRASE_WORDS)..=position;
                let ends = |start: usize| position + 1..=sentence.len().min(start + MAX_PHRASE_WORDS);
                for span in starts.flat_map(|start| ends(start).map(move |end| start..end)) {
                    let own = table.occurrences(&sentence[span.clone()]);
                    if own > MAX_OWN_COUNT || table.occurrences(&changed[span.clone()]) <= own {
                        continue;
                    }
                    for option in likeliest(&table.translations_of(&changed[span.clone()]), MAX_OPTIONS) {
                        let is_copy = span.len() == 1
                            && self
                                .translation_of(option, 0)
                                .is_some_and(|(_, text)| self.text(form) == Some(&text.to_lowercase()));
                        let mut option = self.widened(TranslationOption { span: span.clone(), ..option.clone() });
                        option.features[self.extra(Extra::OtherForm)] = -1.0;
                        option.features[self.extra(Extra::OwnForm)] = -(own as f32).ln_1p();
                        let inflected = self.inflected(source, &option, position - span.start, &change);
                        // A word that is copied and never inflected is a name, and so is its other form.
                        if is_copy && inflected.is_empty() {
                            break;
                        }
                        option.features[self.extra(Extra::Inflection)] = self.inflections().kept(&change).ln();
                        std::iter::once(option).chain(inflected).for_each(|option| chart.add(option));
                    }
                }
            }
            changed[position] = sentence[position];
        }
    }

    /// The variants of an option in which the translation of its source word at `origin` has another ending.
    fn inflected(
        &self,
        source: &Source,
        option: &TranslationOption,
        origin: usize,
        change: &Change,
    ) -> Vec<TranslationOption> {
        let Some((at, text)) = self.translation_of(option, origin) else { return Vec::new() };
        let variant = |Form { text: form, probability, .. }| {
            let written = self.written(&form);
            let word = written.or_else(|| self.new_form(source, &form))?;
            let mut variant = option.clone();
            variant.words[at] = word;
            variant.features[self.extra(Extra::Inflection)] =
                ((1.0 - self.inflections().kept(change)) * probability).ln();
            variant.features[self.extra(Extra::NewForm)] = -f32::from(written.is_none());
            Some(variant)
        };
        self.inflections().forms(text, change).into_iter().filter_map(variant).take(MAX_TARGET_FORMS).collect()
    }

    /// The number of one of a sentence's [new forms](Self::new_forms). They come after the words of its terms.
    fn new_form(&self, source: &Source, form: &str) -> Option<Word> {
        let at = source.new_forms.get()?.iter().position(|new| new == form)?;
        Some(Word((self.first_new_form(source) + at) as u32))
    }

    pub(crate) fn first_new_form(&self, source: &Source) -> usize {
        let of_terms = source.terms.iter().flat_map(|term| &term.targets).flatten().count();
        self.words.texts().len() + source.words.len() + of_terms
    }

    /// The text of a word that [`Self::new_form`] numbered.
    pub(crate) fn new_form_text<'a>(&self, source: &'a Source, word: Word) -> Option<&'a str> {
        source.new_forms.get()?.get(word.index().checked_sub(self.first_new_form(source))?).map(String::as_str)
    }

    /// Gives each option its feature for how well its endings suit those of the source words.
    pub(crate) fn add_endings(&self, source: &Source, options: &mut [TranslationOption]) {
        let mut known = FxHashMap::default();
        for TranslationOption { span, words, links, features, .. } in options {
            for &[from, to] in &*links {
                let position = span.start + usize::from(from);
                let word = words[usize::from(to)];
                let information = || {
                    self.inflections()
                        .information(&source.words[position], self.target_text(source, word).unwrap_or_default())
                };
                features[self.extra(Extra::Endings)] += *known.entry((position, word)).or_insert_with(information);
            }
        }
    }
}
