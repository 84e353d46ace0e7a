//! Searches sentences, and searches again those whose translations lack a term or a number, or have a leftover.

use indicatif::ProgressBar;
use lichen_core::text::{Format, without_emphasis};
use rayon::prelude::*;

use crate::glossary::{Term, insist};
use crate::message::{Alternative, Drafts, Part};
use crate::preferences::Corrections;
use crate::translate::Uses;
use crate::translator::Translator;
use crate::{Engine, Options, numbers};

impl Engine {
    pub(crate) fn drafts_of<T: Translator>(
        &self,
        translator: &T,
        (parts, formats): (&[&Part<T::Sentence>], &[Format]),
        uses: Uses,
        options: Options,
        bar: &ProgressBar,
    ) -> Vec<Drafts> {
        if parts.is_empty() {
            return Vec::new();
        }
        let corrections = (uses > Uses::Glossary).then(|| self.corrections()).flatten();
        let search = |translator: &T, parts: &[&Part<T::Sentence>], formats: &[Format]| {
            let mut found = translator.translate(parts, options, bar);
            let terms_of = |text: &str, format| self.terms(corrections.as_ref(), text, format);
            insist(terms_of, translator, (parts, formats), &mut found, options, bar);
            found
        };
        let mut found = search(translator, parts, formats);
        if let Some((doubting, leftovers)) = translator.doubting().and_then(|one| Some((one, self.leftovers()?))) {
            let is_misled = |&at: &usize| {
                leftovers.are_in([
                    &translator.plain(&parts[at].text).0,
                    &without_emphasis(&found[at].alternatives[0].text).0,
                ])
            };
            let misled: Vec<usize> = (0..parts.len()).into_par_iter().filter(is_misled).collect();
            let (parts, formats): (Vec<_>, Vec<_>) = misled.iter().map(|&at| (parts[at], formats[at])).unzip();
            bar.inc_length(parts.len() as u64);
            for (at, drafts) in misled.into_iter().zip(search(&doubting, &parts, &formats)) {
                let first = std::mem::replace(&mut found[at], drafts);
                found[at].unless_it_runs_on(first);
            }
        }
        for ((drafts, part), &format) in
            found.iter_mut().zip(parts).zip(formats).filter(|_| translator.takes_raw_text())
        {
            for Alternative { text, .. } in &mut drafts.alternatives {
                *text = numbers::renotated([&part.text, text], format, self.notations, &self.readers[0]);
            }
        }
        found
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
