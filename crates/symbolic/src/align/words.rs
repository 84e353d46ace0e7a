//! Aligns the words of text that is split at spaces.

use lichen_core::WordList;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::spelling::Spelling;
use super::{Aligner, Bitext, Corpus, Known, Lexicon, Links, Posteriors, Recipe, Stage, Symmetrization};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// HMMs that are trained to agree.
    Joint,
    Ibm1,
    Ibm2,
    Hmm,
    Fertility,
}

impl Kind {
    fn recipe(self, seed: u64) -> Recipe {
        let first = (Stage::Diagonal(1.0), 4);
        let rounds: &[(Stage, usize)] = match self {
            Self::Ibm1 => &[(Stage::Nothing, 5)],
            Self::Ibm2 => &[(Stage::Diagonal(6.0), 5)],
            Self::Hmm | Self::Joint => &[first, (Stage::Jumps, 3)],
            Self::Fertility => &[first, (Stage::Jumps, 2), (Stage::Fertility, 3)],
        };
        Recipe {
            stages: rounds.iter().flat_map(|&(stage, count)| std::iter::repeat_n(stage, count)).collect(),
            null: 0.15,
            agreement: (self == Self::Joint).then_some(0.05),
            likeness: 0.2,
            is_sparse: matches!(self, Self::Ibm2 | Self::Fertility),
            learns_jumps: true,
            seed,
        }
    }
}

/// Models of the same text with stems of different lengths. They err differently, so their posteriors are averaged.
#[derive(Serialize, Deserialize)]
pub struct WordAligner(Vec<Member>);

#[derive(Serialize, Deserialize)]
struct Member {
    letters: usize,
    stems: WordList,
    aligner: Aligner,
}

impl WordAligner {
    /// Words are cut to so many `letters`: by default, as suits the amount of text. Zero keeps them whole. `progress` is given the rounds
    /// done and the rounds in all.
    pub fn train(
        corpus: &Corpus,
        kind: Kind,
        letters: Option<usize>,
        seed: u64,
        progress: impl Fn(usize, usize),
    ) -> Self {
        let usual: &[usize] = match (kind, corpus.pairs()) {
            (_, 400_000..) => &[6],
            (Kind::Joint, 20_000..) => &[4, 0],
            (Kind::Joint, _) => &[3, 5, 0],
            _ => &[5],
        };
        let lengths = letters.map_or(usual.to_vec(), |given| vec![given]);
        let recipe = kind.recipe(seed);
        let mut done = 0;
        let member = |&letters: &usize| {
            let mut stems = WordList::default();
            let mut bitext = Bitext::default();
            let stem_of = corpus.stemmed(letters, &mut stems);
            for number in 0..corpus.pairs() {
                bitext.push(corpus.stemmed_pair(number, &stem_of).each_ref().map(Vec::as_slice));
            }
            let spellings: Vec<Spelling> = stems.texts().iter().map(|stem| Spelling::of(stem)).collect();
            let likeness =
                |[a, b]: [u32; 2]| if a == b { 1.0 } else { spellings[a as usize].likeness(&spellings[b as usize]) };
            let aligner = Aligner::train(&bitext, recipe.clone(), None, likeness, |_| {
                done += 1;
                progress(done, lengths.len() * recipe.stages.len());
            });
            Member { letters, stems, aligner }
        };
        Self(lengths.iter().map(member).collect())
    }

    /// Each pair's links. A pair with an empty side has none.
    pub fn align<'a>(&'a self, corpus: &'a Corpus, symmetrization: Symmetrization) -> impl Iterator<Item = Links> + 'a {
        const BLOCK: usize = 4096;
        let stemmed = |member: &Member| corpus.stemmed(member.letters, &mut member.stems.clone());
        let stems_of: Vec<_> = self.0.iter().map(stemmed).collect();
        (0..corpus.pairs()).step_by(BLOCK).flat_map(move |first| {
            let links = |number| {
                if corpus.pair(number).iter().any(|side| side.is_empty()) {
                    return Links::new();
                }
                let each = self.0.iter().zip(&stems_of).map(|(member, stem_of)| {
                    member.aligner.posteriors(corpus.stemmed_pair(number, stem_of).each_ref().map(Vec::as_slice))
                });
                let sums = each.reduce(|[a, b], [c, d]| [a.plus(&c), b.plus(&d)]);
                sums.map_or_else(Links::new, |mut sums| {
                    sums.iter_mut().for_each(Posteriors::normalize);
                    symmetrization.links(&sums)
                })
            };
            (first..corpus.pairs().min(first + BLOCK)).into_par_iter().map(links).collect::<Vec<_>>()
        })
    }
}

impl Lexicon {
    /// The links of a few more pairs, with its counts as evidence. `numbers` are its own for their words.
    pub fn align(&self, corpus: &Corpus, numbers: &[u32]) -> Vec<Links> {
        let spellings: Vec<_> = corpus.words.texts().iter().map(|text| Spelling::of(&text.to_lowercase())).collect();
        let each =
            |of: &dyn Fn(usize, u32) -> f32| [0, 1].map(|side| numbers.iter().map(|&word| of(side, word)).collect());
        let known = Known {
            counts: &|words| [self.count(words.map(|word| numbers[word as usize])) as f32; 2],
            totals: each(&|side, word| self.total(side, word) as f32),
            // A small lexicon makes any word seem likely to have no link.
            unlinked: each(&|side, word| {
                self.unlinked_share(side, word).min(1e-3 * (1 + self.total(side, word)) as f32)
            }),
        };
        let likeness =
            |[a, b]: [u32; 2]| if a == b { 1.0 } else { spellings[a as usize].likeness(&spellings[b as usize]) };
        let recipe = Recipe { learns_jumps: false, ..Kind::Joint.recipe(0) };
        let aligner = Aligner::train(&corpus.bitext, recipe, Some(&known), likeness, |_| ());
        let links = |pair| Symmetrization::GrowDiagFinalAnd.links(&aligner.posteriors(corpus.pair(pair)));
        (0..corpus.pairs()).into_par_iter().map(links).collect()
    }
}
