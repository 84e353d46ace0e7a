//! Searches sentences, and searches again those whose drafts lack a term or a number, or were misled by a match.

mod rewording;

use indicatif::ProgressBar;
use lichen_core::text::{Format, without_emphasis};
use rayon::prelude::*;

use crate::agreement::Paradigms;
use crate::debris::without_debris;
use crate::glossary::{Term, insist, unmet};
use crate::lookup::lone_term;
use crate::memory::Request;
use crate::message::{Alternative, Drafts, Part};
use crate::preferences::Corrections;
use crate::translate::Uses;
use crate::translator::Translator;
use crate::{Engine, Options, numbers};

/// What has been found for one sentence.
pub struct Outcome {
    pub drafts: Drafts,
    /// Whether the sentence was nothing but a term, and needed no search.
    pub is_lone_term: bool,
    /// The stored source whose translation the best draft still repeats.
    pub copied_source: Option<String>,
}

/// The searches for some sentences, which keep to their terms.
struct Searches<'a, T: Translator> {
    engine: &'a Engine,
    parts: &'a [&'a Part<T::Sentence>],
    formats: &'a [Format],
    corrections: Option<Corrections<'a>>,
    options: Options,
    bar: &'a ProgressBar,
}

impl Engine {
    pub(crate) fn drafts_of<T: Translator>(
        &self,
        translator: &T,
        (parts, formats): (&[&Part<T::Sentence>], &[Format]),
        uses: Uses,
        options: Options,
        bar: &ProgressBar,
    ) -> Vec<Outcome> {
        if parts.is_empty() {
            return Vec::new();
        }
        let corrections = (uses > Uses::Glossary).then(|| self.corrections()).flatten();
        let searches = Searches { engine: self, parts, formats, corrections, options, bar };
        // A completion goes on from what was typed, whatever the glossary has.
        let is_looked_up = translator.takes_raw_text() && uses != Uses::Corrections;
        let lone_terms: Vec<_> =
            (0..parts.len()).into_par_iter().map(|at| is_looked_up.then(|| searches.lone_term(at)).flatten()).collect();
        let wanted: Vec<usize> = (0..parts.len()).filter(|&at| lone_terms[at].is_none()).collect();
        bar.set_length(0);
        let mut found = searches.run(translator, &wanted, options);
        let mut copied_sources = vec![None; wanted.len()];
        if uses > Uses::Glossary && !wanted.is_empty() && !self.memory.is_empty() {
            searches.redo_leftovers(translator, &wanted, &mut found);
            copied_sources = searches.redo_overcopied(translator, &wanted, &mut found);
        }
        if translator.takes_raw_text() {
            let has_plurals = uses > Uses::Glossary && wanted.iter().any(|&at| parts[at].count.is_some());
            let paradigms = has_plurals.then(|| Paradigms::of(self.style()));
            found.par_iter_mut().zip(&wanted).for_each(|(drafts, &at)| searches.tidy(at, paradigms.as_ref(), drafts));
        }
        let mut searched = found.into_iter().zip(copied_sources);
        let outcome = |term: Option<String>| match term {
            Some(term) => {
                let drafts = Drafts { alternatives: vec![Alternative::new(term, 0.0)], lattice: None };
                Outcome { drafts, is_lone_term: true, copied_source: None }
            }
            None => {
                let (drafts, copied_source) = searched.next().expect("one for each sentence that was searched");
                Outcome { drafts, is_lone_term: false, copied_source }
            }
        };
        lone_terms.into_iter().map(outcome).collect()
    }

    /// Whether a text that no search made has the glossary's terms and the words that corrections prefer.
    pub(crate) fn keeps_to_terms(&self, request: Request, translation: &str) -> bool {
        let [source, target] = self.habits.unmarked(request.text, translation).map(|text| without_emphasis(&text).0);
        let mut terms = self.terms(self.corrections().as_ref(), &source, request.format);
        // The team may well have spelled a number out.
        terms.retain(|term| !term.is_number());
        unmet(&terms, (&source, request.format), &target).is_empty()
    }

    /// What a sentence's translation must have, in order: the glossary's terms, then corrections' words, and numbers.
    fn terms(&self, corrections: Option<&Corrections>, text: &str, format: Format) -> Vec<Term> {
        let mut terms = self.models.glossary.find(text, format);
        let numbers = if self.is_tokenized() { Vec::new() } else { numbers::find(text, format) };
        let preferred = corrections.into_iter().flat_map(|corrections| corrections.terms(text, format));
        for one in preferred.chain(numbers.into_iter().map(|range| Term::number(text, range))) {
            if terms.iter().all(|term| term.range.end <= one.range.start || one.range.end <= term.range.start) {
                terms.push(one);
            }
        }
        terms.sort_by_key(|term| term.range.start);
        terms
    }
}

impl<T: Translator> Searches<'_, T> {
    fn terms(&self, text: &str, format: Format) -> Vec<Term> {
        self.engine.terms(self.corrections.as_ref(), text, format)
    }

    fn lone_term(&self, at: usize) -> Option<String> {
        let text = &self.parts[at].text;
        let mut terms = self.terms(text, self.formats[at]);
        terms.retain(|term| !term.is_number());
        lone_term(self.engine.style(), text, self.formats[at], &terms)
    }

    /// The drafts of the sentences with these numbers.
    fn run(&self, translator: &T, wanted: &[usize], options: Options) -> Vec<Drafts> {
        if wanted.is_empty() {
            return Vec::new();
        }
        let (parts, formats): (Vec<_>, Vec<_>) = wanted.iter().map(|&at| (self.parts[at], self.formats[at])).unzip();
        self.bar.inc_length(parts.len() as u64);
        let mut found = translator.translate(&parts, options, self.bar);
        insist(|text, format| self.terms(text, format), translator, (&parts, &formats), &mut found, options, self.bar);
        found
    }

    /// A sentence and one of its drafts, without their tags.
    fn plain(&self, translator: &T, at: usize, draft: &Alternative) -> [String; 2] {
        [translator.plain(&self.parts[at].text).0, without_emphasis(&draft.text).0]
    }

    /// Searches with less trust in the memory where a draft has kept a stray word of a match.
    fn redo_leftovers(&self, translator: &T, wanted: &[usize], found: &mut [Drafts]) {
        let Some((doubting, leftovers)) = translator.doubting().and_then(|one| Some((one, self.engine.leftovers()?)))
        else {
            return;
        };
        let is_misled = |&place: &usize| {
            let [source, draft] = self.plain(translator, wanted[place], &found[place].alternatives[0]);
            leftovers.are_in([&source, &draft])
        };
        let misled: Vec<usize> = (0..wanted.len()).into_par_iter().filter(is_misled).collect();
        let again = self.run(&doubting, &Vec::from_iter(misled.iter().map(|&place| wanted[place])), self.options);
        for (place, drafts) in misled.into_iter().zip(again) {
            let first = std::mem::replace(&mut found[place], drafts);
            found[place].unless_it_runs_on(first);
        }
    }

    /// Takes out any debris, inflects a count's noun, and writes numbers in the target's notation.
    fn tidy(&self, at: usize, paradigms: Option<&Paradigms>, drafts: &mut Drafts) {
        let Engine { memory, notations, readers, .. } = self.engine;
        let source = &self.parts[at].text;
        let is_attested = |text: &str| {
            let matches = self.engine.recall().matches(&readers[0].keys(source));
            matches.into_iter().any(|(pair, _)| memory.entry(pair).target.contains(text))
        };
        for Alternative { text, .. } in &mut drafts.alternatives {
            if let Some(clean) = without_debris(source, self.formats[at], text, is_attested) {
                *text = if clean.contains(char::is_alphabetic) { clean } else { source.clone() };
            }
            if let Some(count) = self.parts[at].count {
                *text = count.for_spelled_out(source, text, self.formats[at], &self.engine.to);
            }
            if let Some((paradigms, count)) = paradigms.zip(self.parts[at].count)
                && let Some((range, form)) = count.find(source, text, self.formats[at]).zip(count.form)
            {
                *text = paradigms.inflect(text, &range, form);
            }
            *text = numbers::renotated([source, text], self.formats[at], *notations, &readers[0]);
        }
    }
}
