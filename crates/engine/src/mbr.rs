//! Minimum Bayes risk decoding (Kumar and Byrne, 2004) over the drafts of several methods.

use lichen_core::Task;
use lichen_core::text::Format;
use lichen_decoding::{Alternative, Drafts, Method, Options, Origin, Sentence, Translator};
use lichen_nmt::NeuralDecoder;
use lichen_quality::sentence_chrf;
use lichen_smt::HybridDecoder;
use rayon::prelude::*;

/// The methods whose drafts are pooled.
pub const POOL: [Method; 3] = [Method::Guided, Method::Rerank, Method::Joint];
/// The number of drafts that each method of the [`POOL`] gives.
pub const POOLED: usize = 4;

/// Searches with each method of the [`POOL`], and ranks all their drafts by [`consensus`].
pub struct MbrDecoder<'a> {
    pub guided: NeuralDecoder<'a>,
    pub hybrid: HybridDecoder<'a>,
}

impl Translator for MbrDecoder<'_> {
    fn has_words(&self, text: &str, format: Format) -> Option<bool> {
        Some(self.guided.has_words(text, format)? | self.hybrid.has_words(text, format)?)
    }

    fn translate(&self, sentences: &[&Sentence], options: Options, task: &Task) -> Vec<Drafts> {
        task.extend((POOL.len() - 1) * sentences.len());
        let pool = POOL.map(|method| {
            let translator: &dyn Translator = if method == Method::Guided { &self.guided } else { &self.hybrid };
            translator.translate(sentences, Options { method, n_best: POOLED, runners_up: false, ..options }, task)
        });
        let of_sentence = |at: usize| consensus(pool.iter().map(|all| (&all[at].alternatives[..], all[at].origin)));
        (0..sentences.len()).into_par_iter().map(of_sentence).collect()
    }
}

/// The distinct drafts of several lists, by their mean chrF against all of them.
///
/// Each list has an equal say, which it shares among its drafts by rank.
pub fn consensus<'a>(lists: impl Iterator<Item = (&'a [Alternative], Origin)>) -> Drafts {
    let weighted = |(list, origin): (&'a [Alternative], Origin)| {
        (1..=POOLED as u32).zip(list).map(move |(rank, one)| (&one.text, 1.0 / f64::from(rank), origin))
    };
    let drafts: Vec<_> = lists.flat_map(weighted).collect();
    let total: f64 = drafts.iter().map(|draft| draft.1).sum();
    let mut ranked: Vec<(Alternative, Origin)> = Vec::new();
    for &(text, _, origin) in &drafts {
        if ranked.iter().all(|(other, _)| other.text != *text) {
            let gains = drafts.iter().map(|(other, weight, _)| weight * sentence_chrf(text, other));
            ranked.push((Alternative::new(text, (gains.sum::<f64>() / total) as f32), origin));
        }
    }
    ranked.sort_by(|a, b| b.0.score.total_cmp(&a.0.score));
    Drafts { origin: ranked[0].1, alternatives: ranked.into_iter().map(|one| one.0).collect(), lattice: None }
}

#[test]
fn the_consensus_is_what_most_resembles_the_rest() {
    let list = |texts: &[&str]| Vec::from_iter(texts.iter().map(|&text| Alternative::new(text, 0.0)));
    // No two share a letter, so each one's gain is its own weight: 1.5 of 4, and 1 of 4.
    let lists = [list(&["abc", "xyz"]), list(&["def", "ghi"]), list(&["xyz"])];
    let found = consensus(lists.iter().map(|list| (&list[..], Origin::Joint))).alternatives;
    assert_eq!(Vec::from_iter(found[..2].iter().map(|one| (&one.text[..], one.score))), [("xyz", 37.5), ("abc", 25.0)]);
}
