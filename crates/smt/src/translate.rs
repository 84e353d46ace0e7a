//! Translates sentences with a phrase system, on every thread.

use lichen_core::text::Format;
use lichen_core::{Task, checkpoint, dot};
use lichen_decoding::{
    Alternative, Constraint, Drafts, Lattice, LatticeArc, Options, Origin, Sentence, Translator, plain,
};
use lichen_formats::svg;
use lichen_search::phrase::{Arc, Decoder, Limits, Problem};
use rayon::prelude::*;

use crate::system::PhraseSystem;
use crate::text::{Source, is_protected};

/// Raw text of more words than this is split before it is translated.
const MAX_SENTENCE_WORDS: usize = 120;
/// Tokenized text is split only past this many words, to bound a search's memory.
const MAX_TOKENIZED_WORDS: usize = 1000;

impl PhraseSystem {
    /// The search's limits with `beam` as the stack size, and the pop limit in proportion.
    pub(crate) fn limits(&self, beam: Option<usize>) -> Limits {
        let usual = self.settings.limits;
        beam.map_or(usual, |stack| Limits { stack, pops: (usual.pops * stack).div_ceil(usual.stack), ..usual })
    }

    /// A sentence as words, with all that its search must keep to.
    pub(crate) fn read_sentence(&self, sentence: &Sentence) -> Source {
        let mut source = self.read(&sentence.text, sentence.format, &sentence.enforced());
        source.avoided = sentence.avoided.iter().map(|word| word.to_lowercase()).collect();
        source
    }

    /// A sentence as words, with the constraints that are enforced in it.
    pub(crate) fn read(&self, text: &str, format: Format, enforced: &[&Constraint]) -> Source {
        match self.settings.writing {
            Some(orthography) => orthography.read(text, format, enforced),
            None => Source::tokenized(&plain(text, true).0, enforced),
        }
    }

    /// A sentence as words with no constraints, if it has words to translate and is not too long.
    pub(crate) fn read_if_usable(&self, text: &str) -> Option<Source> {
        self.has_words(text, Format::default())?.then(|| self.read(text, Format::default(), &[]))
    }
    /// Draws the word links of a sentence's best translation as SVG, or returns `None` if the sentence has no words or
    /// is too long.
    pub fn draw_links(&self, text: &str) -> Option<String> {
        let source = self.read_if_usable(text)?;
        let model = self.model(self.weights());
        let problem = self.problem(&source);
        let (_, derivation) =
            Decoder::new(&model, self.settings.limits).decode(&problem).best(&problem.options, 1).pop()?;
        let outputs = self.outputs(&source, &problem, &derivation);
        let links =
            (0..).zip(&outputs).flat_map(|(at, output)| output.origins.iter().map(move |&origin| [origin as u32, at]));
        let words: Vec<String> = outputs.iter().map(|output| self.word_of(&source, output)).collect();
        let [source, target] = [&source.texts, &words].map(|all| all.iter().map(String::as_str).collect::<Vec<_>>());
        Some(svg::alignment(&source, &target, &links.collect::<Vec<_>>()))
    }

    fn output_lattice(&self, source: &Source, problem: &Problem, arcs: Vec<Arc>) -> Lattice {
        let show = |Arc { from, to, options, score, .. }| {
            let words = self.outputs(source, problem, options).iter().map(|output| output.word.to_owned()).collect();
            let span = problem
                .rule_of(options[0])
                .map_or_else(|| problem.options[options[0]].span.clone(), |rule| rule.0.hull());
            LatticeArc { from, to, span: [span.start, span.end], words, score }
        };
        Lattice { source: source.texts.clone(), arcs: arcs.into_iter().map(show).collect() }
    }
}

impl Translator for &PhraseSystem {
    fn has_words(&self, text: &str, format: Format) -> Option<bool> {
        let longest = if self.is_tokenized() { MAX_TOKENIZED_WORDS } else { MAX_SENTENCE_WORDS };
        let source = (text.len() <= 30 * longest).then(|| self.read(text, format, &[]))?;
        let is_word = |word: &String| self.is_tokenized() || !is_protected(word) && word.contains(char::is_alphabetic);
        (source.words.len() <= longest).then(|| source.words.iter().any(is_word))
    }

    fn translate(&self, sentences: &[&Sentence], options: Options, task: &Task) -> Vec<Drafts> {
        let model = self.model(self.weights());
        let limits = self.limits(options.beam);
        let translate = |decoder: &mut Decoder, sentence: &&Sentence| {
            checkpoint();
            let sentence = &self.read_sentence(sentence);
            let problem = self.problem(sentence);
            let lattice = decoder.decode(&problem);
            let derivations: Vec<_> =
                lattice.best(&problem.options, options.listed()).into_iter().map(|found| found.1).collect();
            let alternative = |(features, derivation): (Vec<f32>, &Vec<usize>)| Alternative {
                text: self.write(sentence, &problem, derivation),
                score: dot(&model.weights, &features),
                features,
                derivations: self.derivations(sentence, &problem, derivation),
                coverage: Vec::new(),
                network_log_prob: None,
            };
            let alternatives =
                decoder.features(&problem, &derivations).into_iter().zip(&derivations).map(alternative).collect();
            task.advance(1);
            Drafts {
                alternatives,
                origin: Origin::Phrase,
                lattice: options.lattice.map(|margin| self.output_lattice(sentence, &problem, lattice.arcs(margin))),
            }
        };
        sentences.par_iter().map_init(|| Decoder::new(&model, limits), translate).collect()
    }
}
