//! A sentence's translation options as the tokens of a network or of the joint model.

use std::sync::OnceLock;

use lichen_core::{TranslationOption, Word};
use lichen_neural::joint::JointModel;
use lichen_search::phrase::{Problem, Spelling};
use lichen_symbolic::phrases::SuffixArrayTable;

use super::pieces::PieceScorer;
use crate::system::PhraseSystem;
use crate::text::Source;

/// Estimates either model's score of an option. Both know the source, so the table's direct probability is the nearest
/// thing to theirs.
fn guess(option: &TranslationOption) -> f32 {
    0.7 * option.features[SuffixArrayTable::DIRECT] - 0.3 * option.words.len() as f32
}

/// The options as a network's pieces. Few options are ever tried, so each is encoded on first use.
pub struct NetworkSpelling<'a> {
    system: &'a PhraseSystem,
    source: &'a Source,
    problem: &'a Problem,
    pieces: &'a PieceScorer<'a>,
    /// Each option's pieces at the start of the sentence, after a space, and after none.
    tokens: Vec<[OnceLock<Vec<Word>>; 3]>,
}

impl<'a> NetworkSpelling<'a> {
    pub fn new(system: &'a PhraseSystem, source: &'a Source, problem: &'a Problem, pieces: &'a PieceScorer) -> Self {
        Self { system, source, problem, pieces, tokens: vec![Default::default(); problem.options.len()] }
    }
}

impl Spelling for NetworkSpelling<'_> {
    fn tokens(&self, after: Option<usize>, option: usize) -> &[Word] {
        let orthography = self.system.settings.writing;
        let outputs = |option| self.system.outputs(self.source, self.problem, &[option]);
        let is_spaced = after
            .zip(orthography)
            .is_none_or(|(after, orthography)| orthography.is_spaced(self.source, &outputs(after), &outputs(option)));
        self.tokens[option][usize::from(after.is_some()) + usize::from(!is_spaced)].get_or_init(|| {
            let text = match orthography {
                Some(orthography) => orthography.fragment(self.source, &outputs(option), after.is_none()),
                None => self.system.write(self.source, self.problem, &[option]),
            };
            self.pieces.tokens(&text, is_spaced)
        })
    }

    fn guess(&self, option: &TranslationOption) -> f32 {
        guess(option)
    }
}

/// The options as the joint model's tokens, each of which is a target word and its affiliated source position.
pub struct JointSpelling(Vec<Vec<Word>>);

impl JointSpelling {
    pub fn new(model: &JointModel, problem: &Problem) -> Self {
        let tokens = |TranslationOption { span, words, links, .. }: &TranslationOption| {
            let origins = affiliations(links.iter().map(|link| link.map(usize::from)), words.len());
            words.iter().zip(origins).map(|(&word, origin)| model.token(word, span.start + origin)).collect()
        };
        Self(problem.options.iter().map(tokens).collect())
    }
}

impl Spelling for JointSpelling {
    fn tokens(&self, _: Option<usize>, option: usize) -> &[Word] {
        &self.0[option]
    }

    fn guess(&self, option: &TranslationOption) -> f32 {
        guess(option)
    }
}

/// For each target word, the source position of its middle link. A word with no link takes its nearest neighbour's, the
/// right one first.
pub fn affiliations(links: impl Iterator<Item = [usize; 2]>, len: usize) -> Vec<usize> {
    let mut linked = vec![Vec::new(); len];
    links.for_each(|[source, target]| linked[target].push(source));
    linked.iter_mut().for_each(|sources| sources.sort_unstable());
    let nearest = |at: usize| {
        (0..len)
            .flat_map(|far| [at + far, at.wrapping_sub(far)])
            .find_map(|at| linked.get(at).filter(|all| !all.is_empty()))
    };
    (0..len).map(|at| nearest(at).map_or(0, |sources| sources[(sources.len() - 1) / 2])).collect()
}

#[test]
fn a_word_without_links_goes_with_its_neighbour() {
    assert_eq!(affiliations([[4, 1], [2, 1], [3, 1], [0, 3]].into_iter(), 6), [3, 3, 0, 0, 0, 0]);
}
