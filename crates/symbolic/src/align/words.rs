//! Aligns the words of text that is split at spaces.

use lichen_core::WordList;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::spelling::Spelling;
use super::{Aligner, AlignerSettings, Bitext, Corpus, Lexicon, Links, Posteriors, PriorCounts, Stage, Symmetrization};

/// The alignment model to train.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// HMMs of both directions that are trained to agree (Liang et al., 2006).
    Joint,
    /// IBM Model 1, which ignores word order.
    Ibm1,
    /// IBM Model 2 with a prior that favours the diagonal, as in fast_align.
    Ibm2,
    /// An HMM for each direction, trained apart.
    Hmm,
    /// The HMM with fertility, by Gibbs sampling.
    Fertility,
}

impl Kind {
    fn settings(self, seed: u64) -> AlignerSettings {
        let first = (Stage::Diagonal(1.0), 4);
        let rounds: &[(Stage, usize)] = match self {
            Self::Ibm1 => &[(Stage::Model1, 5)],
            Self::Ibm2 => &[(Stage::Diagonal(6.0), 5)],
            Self::Hmm | Self::Joint => &[first, (Stage::Jumps, 3)],
            Self::Fertility => &[first, (Stage::Jumps, 2), (Stage::Fertility, 3)],
        };
        AlignerSettings {
            stages: rounds.iter().flat_map(|&(stage, count)| std::iter::repeat_n(stage, count)).collect(),
            null: 0.15,
            agreement: (self == Self::Joint).then_some(0.05),
            similarity: 0.2,
            is_sparse: matches!(self, Self::Ibm2 | Self::Fertility),
            learns_jumps: true,
            seed,
        }
    }
}

/// A word aligner: an ensemble of models with stems of different lengths. They err differently, so their posteriors are
/// averaged.
#[derive(Serialize, Deserialize)]
pub struct WordAligner(Vec<Member>);

#[derive(Serialize, Deserialize)]
struct Member {
    letters: usize,
    stems: WordList,
    aligner: Aligner,
}

impl WordAligner {
    /// Trains on a corpus whose words are cut to so many `letters`. `None` suits the length to the amount of text, and
    /// zero keeps words whole. `progress` is given the rounds done and the rounds in all.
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
        let settings = kind.settings(seed);
        let mut done = 0;
        let member = |&letters: &usize| {
            let mut stems = WordList::default();
            let mut bitext = Bitext { link_priors: corpus.bitext.link_priors.clone(), ..Bitext::default() };
            let stem_of = corpus.stemmed(letters, &mut stems);
            for number in 0..corpus.pairs() {
                bitext.push(corpus.stemmed_pair(number, &stem_of).each_ref().map(Vec::as_slice));
            }
            let spellings: Vec<Spelling> = stems.texts().iter().map(|stem| Spelling::of(stem)).collect();

            let aligner = Aligner::train(&bitext, settings.clone(), None, by_spelling(&spellings), |_| {
                done += 1;
                progress(done, lengths.len() * settings.stages.len());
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
                    let pair = corpus.stemmed_pair(number, stem_of);
                    member.aligner.posteriors_with(pair.each_ref().map(Vec::as_slice), corpus.link_prior(number))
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

/// The orthographic similarity of two words, by their ids. A word is fully similar to itself, however short.
fn by_spelling(spellings: &[Spelling]) -> impl Fn([u32; 2]) -> f32 + Sync {
    |[a, b]| if a == b { 1.0 } else { spellings[a as usize].similarity(&spellings[b as usize]) }
}

impl Lexicon {
    /// Aligns a few more pairs, with this table's counts as evidence. `numbers` has the table's id for each word of
    /// `corpus`.
    pub fn align(&self, corpus: &Corpus, numbers: &[u32]) -> Vec<Links> {
        let spellings: Vec<_> = corpus.words.texts().iter().map(|text| Spelling::of(&text.to_lowercase())).collect();
        let each =
            |of: &dyn Fn(usize, u32) -> f32| [0, 1].map(|side| numbers.iter().map(|&word| of(side, word)).collect());
        let prior_counts = PriorCounts {
            counts: &|words| [self.count(words.map(|word| numbers[word as usize])) as f32; 2],
            totals: each(&|side, word| self.total(side, word) as f32),
            // A small lexicon makes any word seem likely to have no link.
            unlinked: each(&|side, word| {
                self.unlinked_share(side, word).min(1e-3 * (1 + self.total(side, word)) as f32)
            }),
        };

        let settings = AlignerSettings { learns_jumps: false, ..Kind::Joint.settings(0) };
        let aligner = Aligner::train(&corpus.bitext, settings, Some(&prior_counts), by_spelling(&spellings), |_| ());
        let links = |pair| Symmetrization::GrowDiagFinalAnd.links(&aligner.posteriors(corpus.pair(pair)));
        (0..corpus.pairs()).into_par_iter().map(links).collect()
    }
}
