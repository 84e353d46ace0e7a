//! Translates sentences with a phrase system, on every thread.

use indicatif::ProgressBar;
use lichen_core::dot;
use lichen_core::text::Format;
use lichen_search::phrase::{Decoder, Limits, Problem};
use rayon::prelude::*;
use serde::Serialize;

use super::PhraseSystem;
use super::text::Source;
use crate::cancellation::checkpoint;
use crate::glossary::Term;
use crate::message::{Alternative, Drafts, Part};
use crate::translate::Options;
use crate::translator::Translator;

/// In words. Raw text is split past the first, and tokenized text only past the second, to bound a search's memory.
const LONGEST_SENTENCE: usize = 120;
const LONGEST_TOKENIZED: usize = 1000;

/// One sentence's translations as a graph. Node 0 is the start, and the highest node is the end.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Lattice {
    pub source: Vec<String>,
    pub arcs: Vec<LatticeArc>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LatticeArc {
    pub from: usize,
    pub to: usize,
    /// The first source word that it translates, and the one after its last.
    pub span: [usize; 2],
    pub words: Vec<String>,
    pub score: f32,
}

impl PhraseSystem {
    pub(super) fn limits(&self, beam: Option<usize>) -> Limits {
        let usual = self.settings.limits;
        beam.map_or(usual, |stack| Limits { stack, pops: (usual.pops * stack).div_ceil(usual.stack), ..usual })
    }
}

impl Translator for PhraseSystem {
    type Sentence = Source;

    fn takes_raw_text(&self) -> bool {
        !self.is_tokenized()
    }

    fn read(&self, text: &str, format: Format) -> Option<(Source, bool)> {
        let longest = if self.is_tokenized() { LONGEST_TOKENIZED } else { LONGEST_SENTENCE };
        let read =
            || self.settings.writing.map_or_else(|| Source::tokenized(text), |writing| writing.read(text, format));
        let source = (text.len() <= 30 * longest).then(read).filter(|source| source.words.len() <= longest)?;
        let has_words = if self.is_tokenized() { !source.words.is_empty() } else { source.has_words() };
        Some((source, has_words))
    }

    fn read_with(&self, text: &str, format: Format, terms: &[Term]) -> Option<Source> {
        Some(match self.settings.writing {
            Some(writing) => writing.read_with(text, format, terms),
            None => Source::tokenized_with(&self.plain(text).0, terms),
        })
    }

    fn translate(&self, parts: &[&Part<Source>], options: Options, bar: &ProgressBar) -> Vec<Drafts> {
        let model = self.model(self.weights());
        let limits = self.limits(options.beam);
        let translate = |decoder: &mut Decoder, Part { sentence, .. }: &&Part<Source>| {
            checkpoint();
            let problem = self.problem(sentence);
            let lattice = decoder.decode(&problem);
            let derivations: Vec<_> =
                lattice.best(&problem.choices, options.listed()).into_iter().map(|found| found.1).collect();
            let alternative = |(features, derivation): (Vec<f32>, &Vec<usize>)| Alternative {
                text: self.write(sentence, &problem, derivation),
                score: dot(&model.weights, &features),
                features,
                derivations: self.derivations(sentence, &problem, derivation),
            };
            let alternatives =
                decoder.features(&problem, &derivations).into_iter().zip(&derivations).map(alternative).collect();
            bar.inc(1);
            Drafts {
                alternatives,
                lattice: options.lattice.map(|margin| self.shown(sentence, &problem, lattice.arcs(margin))),
            }
        };
        parts.par_iter().map_init(|| Decoder::new(&model, limits), translate).collect()
    }
}

impl PhraseSystem {
    /// The word links within its best translation of one sentence, as a picture.
    pub fn draw_links(&self, text: &str) -> Option<String> {
        let source = self.read(text, Format::default()).filter(|read| read.1)?.0;
        let model = self.model(self.weights());
        let problem = self.problem(&source);
        let (_, derivation) =
            Decoder::new(&model, self.settings.limits).decode(&problem).best(&problem.choices, 1).pop()?;
        let outputs = self.outputs(&source, &problem, &derivation);
        let links =
            (0..).zip(&outputs).flat_map(|(at, output)| output.origins.iter().map(move |&origin| [origin as u32, at]));
        let words: Vec<String> = outputs.iter().map(|output| self.word_of(&source, output)).collect();
        let [source, target] = [&source.texts, &words].map(|all| all.iter().map(String::as_str).collect::<Vec<_>>());
        Some(lichen_formats::svg::alignment([&source, &target], &links.collect::<Vec<_>>()))
    }

    fn shown(&self, source: &Source, problem: &Problem, arcs: Vec<lichen_search::phrase::Arc>) -> Lattice {
        let show = |lichen_search::phrase::Arc { from, to, choices, score, .. }: lichen_search::phrase::Arc| {
            let words = self.outputs(source, problem, choices).iter().map(|output| output.word.to_owned()).collect();
            let span = problem
                .rule_of(choices[0])
                .map_or_else(|| problem.choices[choices[0]].span.clone(), |rule| rule.0.hull());
            LatticeArc { from, to, span: [span.start, span.end], words, score }
        };
        Lattice { source: source.texts.clone(), arcs: arcs.into_iter().map(show).collect() }
    }
}
