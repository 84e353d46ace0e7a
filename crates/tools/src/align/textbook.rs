//! The textbook's Model 1 in both directions, with its likelihoods and its table.

use lichen_core::Reporter;
use lichen_formats::lexicon;
use lichen_symbolic::align::{Corpus, Links, Model1, Symmetrization};

/// Model 1 of the target given the source, and of the reverse, for the corpus that they were trained on.
pub struct Textbook<'a> {
    corpus: &'a Corpus,
    directions: [Model1; 2],
}

impl<'a> Textbook<'a> {
    /// Trains for so many `iterations`, and reports the likelihood of the targets before the first and after each.
    pub fn train(corpus: &'a Corpus, iterations: usize, reporter: &Reporter) -> Self {
        let pairs = Vec::from_iter((0..corpus.pairs()).map(|number| corpus.pair(number)).filter(is_whole));
        let reversed = Vec::from_iter(pairs.iter().map(|&[source, target]| [target, source]));
        let words = pairs.iter().map(|pair| pair[1].len()).sum::<usize>().max(1) as f64;
        let report = |iteration, likelihood: f64| {
            let perplexity = (-likelihood / words).exp();
            reporter.notice(format_args!(
                "Iteration {iteration}: log likelihood {likelihood:.4}, perplexity {perplexity:.2}"
            ));
        };
        let both = rayon::join(
            || Model1::train(&pairs, iterations, report),
            || Model1::train(&reversed, iterations, |_, _| ()),
        );
        Self { corpus, directions: both.into() }
    }

    /// Each pair's links. A pair with an empty side has none.
    pub fn align(&self, way: Symmetrization) -> impl Iterator<Item = Links> {
        let [forward, reverse] = &self.directions;
        let links = move |[source, target]: [&[u32]; 2]| {
            way.links(&[forward.posteriors([source, target]), reverse.posteriors([target, source])])
        };
        (0..self.corpus.pairs())
            .map(move |number| Some(self.corpus.pair(number)).filter(is_whole).map_or(Links::new(), links))
    }

    /// The whole table of `t(target | source)`, by source and then likeliest first.
    pub fn table_lines(&self) -> String {
        let spelled = |(source, target, probability): (Option<u32>, u32, f64)| {
            (source.map_or(lexicon::NULL_WORD, |word| self.corpus.text(word)), self.corpus.text(target), probability)
        };
        let mut entries = Vec::from_iter(self.directions[0].entries().map(spelled));
        entries.sort_unstable_by(|a, b| a.0.cmp(b.0).then(b.2.total_cmp(&a.2)).then(a.1.cmp(b.1)));
        entries.into_iter().map(|(source, target, probability)| lexicon::line(source, target, probability)).collect()
    }
}

pub(super) fn is_whole(pair: &[&[u32]; 2]) -> bool {
    pair.iter().all(|side| !side.is_empty())
}
