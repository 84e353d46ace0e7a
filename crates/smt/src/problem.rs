//! From a sentence to the decoder's problem and back: translation options that keep its protected spans whole and cover
//! every word, and the text of a derivation.

use std::borrow::Cow;

use lichen_core::{TranslationOption, Word};
use lichen_search::phrase::Problem;
use lichen_symbolic::phrases::SuffixArrayTable;

use crate::casing::{first_word, truecased, uncapitalized};
use crate::chart::Chart;
use crate::features::{EXTRAS, Extra, PENALTIES};
use crate::punctuation;
use crate::system::{PhraseSystem, Table};
use crate::text::{Source, TargetWord, is_protected};

/// The value that Moses gives its feature for unknown words.
const MOSES_UNKNOWN: f32 = -100.0;

/// Where a translation option comes from, which decides its penalties.
enum OptionKind {
    Table,
    Copy,
    Guess,
}

impl PhraseSystem {
    pub(crate) fn text(&self, word: Word) -> Option<&str> {
        self.words.texts().get(word.index()).map(|text| &**text)
    }

    /// The text of an option's word, unless it is the copy of a source word that the system lacks.
    pub(crate) fn target_text<'a>(&'a self, source: &'a Source, word: Word) -> Option<&'a str> {
        self.text(word)
            .or_else(|| self.term_word(source, word))
            .or_else(|| self.new_form_text(source, word))
            .or_else(|| self.transliterated_word(source, word))
    }

    /// How often a word occurs in the sources that were counted, with the background's.
    pub(crate) fn count(&self, text: &str) -> usize {
        self.words.find(text).map_or(0, |word| self.count_of(word))
    }

    /// The [count](Self::count) of a word by its number.
    pub(crate) fn count_of(&self, word: Word) -> usize {
        self.tables().map(|table| table.count(word)).sum()
    }

    /// Collects a sentence's translation options and rules. A word that has no option of its own gets guesses and a
    /// copy.
    pub(crate) fn problem(&self, source: &Source) -> Problem {
        let sentence = self.sentence(source);
        let (mut options, rules) = match &self.table {
            Table::Counted(suffix_array) if self.settings.hierarchical => {
                self.options_and_rules(suffix_array, source, &sentence)
            }
            Table::Counted(suffix_array) => (suffix_array.options(&sentence), Vec::new()),
            Table::Listed(listed) => (listed.options(&sentence, self.settings.limits.choices), Vec::new()),
        };
        options.extend(self.learned_options(&sentence));
        if let Some(table) = self.tables().next().filter(|_| self.settings.generalizes) {
            options.retain(|option| self.keeps_protected(source, option));
            let mut chart = Chart::new(sentence.len(), options.into_iter().map(|option| self.widened(option)));
            if !self.is_tokenized() {
                source.new_forms.get_or_init(|| self.new_forms(table, source, &sentence));
                self.add_other_forms(table, source, &sentence, &mut chart);
            }
            self.add_background(table, source, &sentence, &mut chart);
            options = chart.into_options();
        }
        options.retain(|option| self.keeps_protected(source, option));
        let mut is_covered = vec![false; sentence.len()];
        for option in &mut options {
            is_covered[option.span.start] |= option.span.len() == 1;
            self.add_penalties(option, OptionKind::Table);
        }
        for (position, &word) in sentence.iter().enumerate().filter(|entry| !is_covered[entry.0]) {
            let span = position..position + 1;
            let first = options.len();
            let guesses = self
                .guesses(&source.words[position], word)
                .into_iter()
                .map(|guess| TranslationOption { span: span.clone(), ..guess });
            options.extend(
                guesses.filter(|guess| !is_protected(&source.words[position]) && self.keeps_protected(source, guess)),
            );
            options[first..].iter_mut().for_each(|guess| self.add_penalties(guess, OptionKind::Guess));
            options.push(self.copy(position, word));
        }
        let spellings = self.transliteration_options(source, &sentence);
        for mut option in spellings.into_iter().filter(|option| !is_covered[option.span.start]) {
            self.add_penalties(&mut option, OptionKind::Guess);
            options.push(option);
        }
        self.enforce_terms(source, &sentence, &mut options);
        if self.settings.generalizes && !self.is_tokenized() {
            let mut chart = Chart::new(sentence.len(), options);
            self.add_deletions(source, &sentence, &mut chart);
            options = chart.into_options();
            self.add_endings(source, &mut options);
        }
        let word_order = self.add_discriminative(source, &sentence, &mut options);
        let in_order = source.in_order.clone();
        let mut problem = Problem { sentence, options, rules: Vec::new(), in_order, word_order };
        rules.into_iter().for_each(|rule| problem.add_rule(rule));
        problem
    }

    /// The number of an option's features that come before any [`Extra`] ones.
    fn first_extra(&self) -> usize {
        self.table_features() + if self.settings.hierarchical { SuffixArrayTable::RULE_FEATURES } else { 0 }
    }

    /// The position of an extra feature among an option's.
    pub(crate) fn extra(&self, feature: Extra) -> usize {
        self.first_extra() + feature as usize
    }

    /// An option with zeros for the features between its table's and the penalties.
    pub(crate) fn widened(&self, mut option: TranslationOption) -> TranslationOption {
        option.features.resize(self.first_extra() + if self.settings.generalizes { EXTRAS.len() } else { 0 }, 0.0);
        option
    }

    /// The option that passes a source word through untranslated.
    pub(crate) fn copy(&self, position: usize, word: Word) -> TranslationOption {
        let mut copy = TranslationOption { span: position..position + 1, ..self.word_option(word) };
        self.add_penalties(&mut copy, OptionKind::Copy);
        copy
    }

    /// The numbers of a source's words, truecased. A word that the system lacks gets a number past the vocabulary.
    fn sentence(&self, source: &Source) -> Vec<Word> {
        let first = first_word(&source.words).filter(|_| !self.is_tokenized());
        let word = |(position, text): (usize, &String)| {
            let lowered =
                source.is_all_caps.then(|| text.to_lowercase()).filter(|lower| self.count(lower) > self.count(text));
            let usual = if Some(position) == first { truecased(text, |form| self.count(form)) } else { text.into() };
            let usual = if self.folds_case() { uncapitalized(&usual) } else { Cow::Borrowed(&*usual) };
            self.words
                .find(lowered.as_deref().unwrap_or(&usual))
                .unwrap_or(Word((self.words.texts().len() + position) as u32))
        };
        source.words.iter().enumerate().map(word).collect()
    }

    /// An option that translates one word as `word`, with no evidence from the table.
    pub(crate) fn word_option(&self, word: Word) -> TranslationOption {
        let orientations = self.tables().last().map(SuffixArrayTable::usual_orientations).unwrap_or_default();
        let features = vec![0.0; self.table_features()];
        TranslationOption { span: 0..1, words: vec![word], links: vec![[0, 0]], features, orientations }
    }

    /// An option that translates the word at `position` as `texts`. If the system lacks `texts[i]`, it gets the number
    /// `first_new + i`.
    pub(crate) fn text_option(&self, position: usize, texts: &[String], first_new: usize) -> TranslationOption {
        let words = texts
            .iter()
            .zip(first_new..)
            .map(|(text, new)| self.words.find(text).unwrap_or(Word(new as u32)))
            .collect();
        let links = (0..texts.len() as u8).map(|at| [0, at]).collect();
        TranslationOption { span: position..position + 1, words, links, ..self.word_option(Word(0)) }
    }

    /// The number of an option's features that come from the phrase table.
    pub(crate) fn table_features(&self) -> usize {
        match &self.table {
            Table::Counted(_) => SuffixArrayTable::FEATURES.len(),
            Table::Listed(_) => {
                self.settings.features.iter().nth_back(PENALTIES.len()).map_or(0, |table| table.weights.len())
            }
        }
    }

    fn add_penalties(&self, option: &mut TranslationOption, kind: OptionKind) {
        let unknown = if matches!(self.table, Table::Listed(_)) { MOSES_UNKNOWN } else { -1.0 };
        let [copy, guess] = match kind {
            OptionKind::Table => [0.0, 0.0],
            OptionKind::Copy => [unknown, 0.0],
            OptionKind::Guess => [0.0, -1.0],
        };
        *option = self.widened(std::mem::take(option));
        option.features.extend([-(option.words.len() as f32), 1.0, copy, guess]);
    }

    pub(crate) fn with_penalties(&self, mut option: TranslationOption) -> TranslationOption {
        self.add_penalties(&mut option, OptionKind::Table);
        option
    }

    /// Whether an option writes just the protected spans that it covers, once each and in a valid order, and no banned
    /// character. If its source has digits, it must have the same ones. It may not open or close a quotation or a
    /// bracket by itself.
    fn keeps_protected(
        &self,
        source: &Source,
        TranslationOption { span, words, links, .. }: &TranslationOption,
    ) -> bool {
        if self.is_tokenized() {
            return true;
        }
        let texts = words.iter().filter_map(|&word| self.text(word));
        let own = &source.words[span.clone()];
        let mut written = Vec::new();
        for (position, text) in (0..).zip(texts.clone()) {
            if is_protected(text) {
                let origin = links.iter().find(|link| link[1] == position).map(|link| usize::from(link[0]));
                let Some(origin) = origin.filter(|&origin| is_protected(&own[origin])) else { return false };
                written.push(span.start + origin);
            } else if text.contains(&source.banned[..])
                || source.avoided.iter().any(|word| *word == text.to_lowercase())
            {
                return false;
            }
        }
        let is_in_order = written.iter().filter(|position| source.in_order.contains(position)).is_sorted();
        written.sort_unstable();
        let given = digits(own.iter().map(String::as_str));
        let kept = digits(texts.clone());
        is_in_order
            && !(self.settings.generalizes && punctuation::has_stray_mark(&source.words, span, texts))
            && written.into_iter().eq(span.clone().filter(|&at| is_protected(&source.words[at])))
            && (given.is_empty() || given == kept)
    }

    /// The target words of a derivation, which is a list of indices into the problem's options.
    pub(crate) fn outputs<'a>(
        &'a self,
        source: &'a Source,
        problem: &Problem,
        derivation: &[usize],
    ) -> Vec<TargetWord<'a>> {
        let mut outputs = Vec::new();
        for TranslationOption { span, words, links, features, .. } in derivation.iter().map(|&at| &problem.options[at])
        {
            let is_copy = features[features.len() - 2] != 0.0;
            for (position, &word) in words.iter().enumerate() {
                let origins = links
                    .iter()
                    .filter(|link| usize::from(link[1]) == position)
                    .map(|link| span.start + usize::from(link[0]));
                outputs.push(TargetWord {
                    word: self
                        .target_text(source, word)
                        .unwrap_or_else(|| &source.words[origins.clone().next().unwrap_or(span.start)]),
                    origins: origins.collect(),
                    is_copy,
                });
            }
        }
        outputs
    }

    /// A target word's text by itself, without joiners.
    pub(crate) fn word_of(&self, source: &Source, output: &TargetWord) -> String {
        match self.settings.writing {
            Some(orthography) => orthography.fragment(source, std::slice::from_ref(output), false),
            None => output.word.to_owned(),
        }
    }

    /// The finished text of a derivation.
    pub(crate) fn write(&self, source: &Source, problem: &Problem, derivation: &[usize]) -> String {
        let outputs = self.outputs(source, problem, derivation);
        match &self.settings.writing {
            Some(orthography) => orthography.write(source, &outputs),
            None => outputs.iter().map(|output| output.word).collect::<Vec<_>>().join(" "),
        }
    }
}

fn digits<'a>(words: impl Iterator<Item = &'a str>) -> Vec<u8> {
    let mut digits: Vec<u8> = words.flat_map(str::bytes).filter(u8::is_ascii_digit).collect();
    digits.sort_unstable();
    digits
}
