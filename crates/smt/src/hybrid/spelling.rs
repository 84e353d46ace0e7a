//! A sentence's choices as the tokens of a network or of the joint model.

use std::sync::OnceLock;

use lichen_core::{TranslationOption, Word};
use lichen_neural::joint::JointModel;
use lichen_search::phrase::{Problem, Spelling};

use super::super::PhraseSystem;
use super::super::text::Source;
use super::pieces::Pieces;

/// The position of `log p(target | source)` among a choice's features.
const DIRECT: usize = 2;

/// Both models know the source, so the table's own probability is the nearest thing to theirs.
fn guess(choice: &TranslationOption) -> f32 {
    0.7 * choice.features[DIRECT] - 0.3 * choice.words.len() as f32
}

/// Few of the choices are ever tried, so each is spelled when it is.
pub struct ForNetwork<'a> {
    system: &'a PhraseSystem,
    source: &'a Source,
    problem: &'a Problem,
    pieces: &'a Pieces<'a>,
    /// At the start, after a space, and after none.
    tokens: Vec<[OnceLock<Vec<Word>>; 3]>,
}

impl<'a> ForNetwork<'a> {
    pub fn new(system: &'a PhraseSystem, source: &'a Source, problem: &'a Problem, pieces: &'a Pieces) -> Self {
        Self { system, source, problem, pieces, tokens: vec![Default::default(); problem.options.len()] }
    }
}

impl Spelling for ForNetwork<'_> {
    fn tokens(&self, after: Option<usize>, choice: usize) -> &[Word] {
        let writing = self.system.settings.writing;
        let outputs = |choice| self.system.outputs(self.source, self.problem, &[choice]);
        let is_spaced = after
            .zip(writing)
            .is_none_or(|(after, writing)| writing.is_spaced(self.source, &outputs(after), &outputs(choice)));
        self.tokens[choice][usize::from(after.is_some()) + usize::from(!is_spaced)].get_or_init(|| {
            let text = match writing {
                Some(writing) => writing.fragment(self.source, &outputs(choice), after.is_none()),
                None => self.system.write(self.source, self.problem, &[choice]),
            };
            self.pieces.tokens(&text, is_spaced)
        })
    }

    fn guess(&self, choice: &TranslationOption) -> f32 {
        guess(choice)
    }
}

pub struct ForJointModel(Vec<Vec<Word>>);

impl ForJointModel {
    pub fn new(model: &JointModel, problem: &Problem) -> Self {
        let tokens = |TranslationOption { span, words, links, .. }: &TranslationOption| {
            let origins = affiliations(links.iter().map(|link| link.map(usize::from)), words.len());
            words.iter().zip(origins).map(|(&word, origin)| model.token(word, span.start + origin)).collect()
        };
        Self(problem.options.iter().map(tokens).collect())
    }
}

impl Spelling for ForJointModel {
    fn tokens(&self, _: Option<usize>, choice: usize) -> &[Word] {
        &self.0[choice]
    }

    fn guess(&self, choice: &TranslationOption) -> f32 {
        guess(choice)
    }
}

/// For each target word, its middle link's source. One with no link takes its nearest neighbour's, the right one first.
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
