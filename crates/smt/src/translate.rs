//! Translates sentences with a phrase system, on every thread.

use lichen_core::text::Format;
use lichen_core::{Task, checkpoint, dot};
use lichen_decoding::{
    Alternative, Constraint, Drafts, Lattice, LatticeArc, Options, Origin, Sentence, Translator, plain,
};
use lichen_search::phrase::{Decoder, Limits, Problem};
use rayon::prelude::*;

use super::PhraseSystem;
use super::text::Source;

/// In words. Raw text is split past the first, and tokenized text only past the second, to bound a search's memory.
const LONGEST_SENTENCE: usize = 120;
const LONGEST_TOKENIZED: usize = 1000;

impl PhraseSystem {
    pub(super) fn limits(&self, beam: Option<usize>) -> Limits {
        let usual = self.settings.limits;
        beam.map_or(usual, |stack| Limits { stack, pops: (usual.pops * stack).div_ceil(usual.stack), ..usual })
    }
}

impl PhraseSystem {
    /// A sentence as words, with the constraints that are enforced in it.
    pub(super) fn read(&self, text: &str, format: Format, enforced: &[&Constraint]) -> Source {
        match self.settings.writing {
            Some(writing) => writing.read_with(text, format, enforced),
            None => Source::tokenized_with(&plain(text, true).0, enforced),
        }
    }

    /// The same with no constraints, if the sentence has words and is not too long.
    pub(super) fn read_if_fit(&self, text: &str) -> Option<Source> {
        self.has_words(text, Format::default())?.then(|| self.read(text, Format::default(), &[]))
    }
}

impl Translator for &PhraseSystem {
    fn has_words(&self, text: &str, format: Format) -> Option<bool> {
        let longest = if self.is_tokenized() { LONGEST_TOKENIZED } else { LONGEST_SENTENCE };
        let source = (text.len() <= 30 * longest).then(|| self.read(text, format, &[]))?;
        (source.words.len() <= longest)
            .then(|| if self.is_tokenized() { !source.words.is_empty() } else { source.has_words() })
    }

    fn translate(&self, sentences: &[&Sentence], options: Options, task: &Task) -> Vec<Drafts> {
        let model = self.model(self.weights());
        let limits = self.limits(options.beam);
        let translate = |decoder: &mut Decoder, sentence: &&Sentence| {
            checkpoint();
            let sentence = &self.read(&sentence.text, sentence.format, &sentence.enforced());
            let problem = self.problem(sentence);
            let lattice = decoder.decode(&problem);
            let derivations: Vec<_> =
                lattice.best(&problem.options, options.listed()).into_iter().map(|found| found.1).collect();
            let alternative = |(features, derivation): (Vec<f32>, &Vec<usize>)| Alternative {
                text: self.write(sentence, &problem, derivation),
                score: dot(&model.weights, &features),
                features,
                derivations: self.derivations(sentence, &problem, derivation),
            };
            let alternatives =
                decoder.features(&problem, &derivations).into_iter().zip(&derivations).map(alternative).collect();
            task.advance(1);
            Drafts {
                alternatives,
                origin: Origin::Phrase,
                lattice: options.lattice.map(|margin| self.shown(sentence, &problem, lattice.arcs(margin))),
            }
        };
        sentences.par_iter().map_init(|| Decoder::new(&model, limits), translate).collect()
    }
}

impl PhraseSystem {
    /// The word links within its best translation of one sentence, as a picture.
    pub fn draw_links(&self, text: &str) -> Option<String> {
        let source = self.read_if_fit(text)?;
        let model = self.model(self.weights());
        let problem = self.problem(&source);
        let (_, derivation) =
            Decoder::new(&model, self.settings.limits).decode(&problem).best(&problem.options, 1).pop()?;
        let outputs = self.outputs(&source, &problem, &derivation);
        let links =
            (0..).zip(&outputs).flat_map(|(at, output)| output.origins.iter().map(move |&origin| [origin as u32, at]));
        let words: Vec<String> = outputs.iter().map(|output| self.word_of(&source, output)).collect();
        let [source, target] = [&source.texts, &words].map(|all| all.iter().map(String::as_str).collect::<Vec<_>>());
        Some(lichen_formats::svg::alignment(&source, &target, &links.collect::<Vec<_>>()))
    }

    fn shown(&self, source: &Source, problem: &Problem, arcs: Vec<lichen_search::phrase::Arc>) -> Lattice {
        let show =
            |lichen_search::phrase::Arc { from, to, options: choices, score, .. }: lichen_search::phrase::Arc| {
                let words =
                    self.outputs(source, problem, choices).iter().map(|output| output.word.to_owned()).collect();
                let span = problem
                    .rule_of(choices[0])
                    .map_or_else(|| problem.options[choices[0]].span.clone(), |rule| rule.0.hull());
                LatticeArc { from, to, span: [span.start, span.end], words, score }
            };
        Lattice { source: source.texts.clone(), arcs: arcs.into_iter().map(show).collect() }
    }
}
