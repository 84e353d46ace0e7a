//! From a sentence to the decoder's problem: the table's choices that keep its slots whole, and one for every word.

use lichen_core::{TranslationOption, Word};
use lichen_search::phrase::Problem;
use lichen_symbolic::phrases::SuffixArrayTable;

use super::casing::{first_word, usual_form};
use super::text::{Output, Source, is_protected};
use super::{PENALTIES, PhraseSystem, Table};

/// The value that Moses gives its feature for unknown words.
const MOSES_UNKNOWN: f32 = -100.0;

#[derive(Clone, Copy, PartialEq)]
enum Basis {
    Table,
    Copy,
    Guess,
}

impl PhraseSystem {
    pub(super) fn text(&self, word: Word) -> Option<&str> {
        self.words.texts().get(word.index()).map(|text| &**text)
    }

    /// How often a word is in the sources that were counted.
    pub(super) fn count(&self, text: &str) -> usize {
        let Table::Counted(suffix_array) = &self.table else { return 0 };
        self.words.find(text).map_or(0, |word| suffix_array.count(word))
    }

    pub(super) fn problem(&self, source: &Source) -> Problem {
        let sentence = self.sentence(source);
        let (mut choices, rules) = match &self.table {
            Table::Counted(suffix_array) if self.settings.hierarchical => {
                self.choices_and_rules(suffix_array, source, &sentence)
            }
            Table::Counted(suffix_array) => (suffix_array.options(&sentence), Vec::new()),
            Table::Listed(listed) => (listed.options(&sentence, self.settings.limits.choices), Vec::new()),
        };
        choices.extend(self.learned_choices(&sentence));
        choices.retain(|choice| self.keeps_protected(source, choice));
        let mut is_served = vec![false; sentence.len()];
        for choice in &mut choices {
            is_served[choice.span.start] |= choice.span.len() == 1;
            self.add_penalties(choice, Basis::Table);
        }
        for (position, &word) in sentence.iter().enumerate().filter(|entry| !is_served[entry.0]) {
            let span = position..position + 1;
            let first = choices.len();
            let guesses = self
                .guesses(&source.words[position], word)
                .into_iter()
                .map(|guess| TranslationOption { span: span.clone(), ..guess });
            choices.extend(
                guesses.filter(|guess| !is_protected(&source.words[position]) && self.keeps_protected(source, guess)),
            );
            choices[first..].iter_mut().for_each(|guess| self.add_penalties(guess, Basis::Guess));
            choices.push(self.copy(position, word));
        }
        for mut name in self.name_choices(source, &sentence) {
            self.add_penalties(&mut name, Basis::Guess);
            choices.push(name);
        }
        self.keep_to_terms(source, &sentence, &mut choices);
        let mut problem = Problem { sentence, options: choices, rules: Vec::new(), in_order: source.in_order.clone() };
        rules.into_iter().for_each(|rule| problem.add_rule(rule));
        problem
    }

    pub(super) fn copy(&self, position: usize, word: Word) -> TranslationOption {
        let mut copy = TranslationOption { span: position..position + 1, ..self.bare_choice(word) };
        self.add_penalties(&mut copy, Basis::Copy);
        copy
    }

    /// A word that the system lacks gets a number past its own.
    fn sentence(&self, source: &Source) -> Vec<Word> {
        let first = first_word(&source.words).filter(|_| !self.is_tokenized());
        let word = |(position, text): (usize, &String)| {
            let quiet = source.shouts.then(|| text.to_lowercase()).filter(|lower| self.count(lower) > self.count(text));
            let usual = if Some(position) == first { usual_form(text, |form| self.count(form)) } else { text.into() };
            self.words
                .find(quiet.as_deref().unwrap_or(&usual))
                .unwrap_or(Word((self.words.texts().len() + position) as u32))
        };
        source.words.iter().enumerate().map(word).collect()
    }

    /// One word for another, with nothing counted in its favour.
    pub(super) fn bare_choice(&self, word: Word) -> TranslationOption {
        let orientations = match &self.table {
            Table::Counted(suffix_array) => suffix_array.usual_orientations(),
            Table::Listed(_) => Default::default(),
        };
        let features = vec![0.0; self.table_features()];
        TranslationOption { span: 0..1, words: vec![word], links: vec![[0, 0]], features, orientations }
    }

    pub(super) fn table_features(&self) -> usize {
        match &self.table {
            Table::Counted(_) => SuffixArrayTable::FEATURES.len(),
            Table::Listed(_) => {
                self.settings.features.iter().nth_back(PENALTIES.len()).map_or(0, |table| table.weights.len())
            }
        }
    }

    fn add_penalties(&self, choice: &mut TranslationOption, basis: Basis) {
        let unknown = if matches!(self.table, Table::Listed(_)) { MOSES_UNKNOWN } else { -1.0 };
        let [copy, guess] =
            [(Basis::Copy, unknown), (Basis::Guess, -1.0)].map(|(one, value)| if one == basis { value } else { 0.0 });
        if self.settings.hierarchical {
            choice.features.resize(SuffixArrayTable::FEATURES.len() + SuffixArrayTable::RULE_FEATURES, 0.0);
        }
        choice.features.extend([-(choice.words.len() as f32), 1.0, copy, guess]);
    }

    pub(super) fn with_penalties(&self, mut choice: TranslationOption) -> TranslationOption {
        self.add_penalties(&mut choice, Basis::Table);
        choice
    }

    /// Whether it writes each slot of its span once and in a valid order, no other, and no other digits than the span's.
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
            } else if text.contains(&source.banned[..]) {
                return false;
            }
        }
        let is_in_order = written.iter().filter(|position| source.in_order.contains(position)).is_sorted();
        written.sort_unstable();
        let given = digits(own.iter().map(String::as_str));
        let kept = digits(texts);
        is_in_order
            && written.into_iter().eq(span.clone().filter(|&at| is_protected(&source.words[at])))
            && (given.is_empty() || given == kept)
    }

    /// The words of some choices in turn.
    pub(super) fn outputs<'a>(
        &'a self,
        source: &'a Source,
        problem: &Problem,
        derivation: &[usize],
    ) -> Vec<Output<'a>> {
        let mut outputs = Vec::new();
        for TranslationOption { span, words, links, features, .. } in derivation.iter().map(|&at| &problem.options[at])
        {
            let is_copy = features[features.len() - 2] != 0.0;
            for (position, &word) in words.iter().enumerate() {
                let origins = links
                    .iter()
                    .filter(|link| usize::from(link[1]) == position)
                    .map(|link| span.start + usize::from(link[0]));
                outputs.push(Output {
                    word: self
                        .text(word)
                        .or_else(|| self.term_word(source, word))
                        .or_else(|| self.name_word(source, word))
                        .unwrap_or(&source.words[span.start]),
                    origins: origins.collect(),
                    is_copy,
                });
            }
        }
        outputs
    }

    /// As it is written, but by itself.
    pub(super) fn word_of(&self, source: &Source, output: &Output) -> String {
        match self.settings.writing {
            Some(writing) => writing.fragment(source, std::slice::from_ref(output), false),
            None => output.word.to_owned(),
        }
    }

    pub(super) fn write(&self, source: &Source, problem: &Problem, derivation: &[usize]) -> String {
        let outputs = self.outputs(source, problem, derivation);
        match &self.settings.writing {
            Some(writing) => writing.write(source, &outputs),
            None => outputs.iter().map(|output| output.word).collect::<Vec<_>>().join(" "),
        }
    }
}

fn digits<'a>(words: impl Iterator<Item = &'a str>) -> Vec<u8> {
    let mut digits: Vec<u8> = words.flat_map(str::bytes).filter(u8::is_ascii_digit).collect();
    digits.sort_unstable();
    digits
}
