//! Makes the training data of the sequence-level reranker: n-best lists of known sentences, with each hypothesis's
//! quality.

use lichen_core::metrics::{Metric, Statistics, Tokenize};
use lichen_core::text::Format;
use lichen_core::{Cursor, Scorer, State, Task};
use lichen_decoding::Options;
use lichen_neural::gate::{Gate, RankedHypothesis};
use lichen_search::Hypothesis;
use lichen_symbolic::Tables;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::codec::{EncodedSentence, Token};
use crate::model::{Example, TranslationModel};
use crate::scorer::{ConstrainedCursor, Guide};

const N_BEST: usize = 6;

/// A hypothesis is scored as if among this many average sentences, as its own n-grams are too few for BLEU.
const BACKGROUND_SENTENCES: usize = 10;

/// An n-best list for each example, in which a hypothesis's quality is the sum of its BLEU and chrF.
pub fn ranking_lists(
    model: &TranslationModel,
    gate: &Gate,
    tables: &Tables,
    examples: &[&Example],
    task: &Task,
) -> Vec<Vec<RankedHypothesis>> {
    let guide = Guide::new(tables, &model.stems, gate).fully_trusted();
    let scorer = model.scorer(Some(&guide));
    let sentences: Vec<_> =
        examples.iter().map(|example| model.codec.source(&example.source, Format::default())).collect();
    let options = Options { n_best: N_BEST, ..Options::default() };
    let found = model.search(scorer, &sentences.iter().collect::<Vec<_>>(), options, task);
    let mut lists: Vec<_> = (sentences.par_iter().zip(&found))
        .map_init(
            || ConstrainedCursor::new(scorer, N_BEST),
            |cursor, (sentence, found)| replay(cursor, sentence, found, scorer.end()),
        )
        .collect();
    for metric in [Metric::Bleu(Tokenize::V13a), Metric::Chrf] {
        let measure = |((sentence, found), example): ((&EncodedSentence, &Vec<Hypothesis<Token>>), &&Example)| {
            let texts = found.iter().map(|one| model.codec.render(sentence, &one.tokens));
            texts.map(|text| metric.statistics(&text, &[&example.target])).collect::<Vec<_>>()
        };
        let statistics: Vec<_> = sentences.par_iter().zip(&found).zip(examples).map(measure).collect();
        let background: Statistics = statistics.iter().map(|all| all[0]).sum();
        for (hypothesis, &own) in lists.iter_mut().flatten().zip(statistics.iter().flatten()) {
            let own = std::iter::repeat_n(own, examples.len().div_ceil(BACKGROUND_SENTENCES)).sum();
            hypothesis.quality += metric.score(&(background + own)).value as f32;
        }
    }
    lists
}

/// Force-decodes the hypotheses to collect the gate's features along them. A shared prefix is decoded once.
fn replay(
    cursor: &mut ConstrainedCursor,
    sentence: &EncodedSentence,
    found: &[Hypothesis<Token>],
    end: Token,
) -> Vec<RankedHypothesis> {
    let start = cursor.start(&[sentence])[0];
    let mut states = Vec::new();
    let mut children = FxHashMap::default();
    let mut continuations: FxHashMap<State, Vec<(usize, Token)>> = FxHashMap::default();
    for (number, hypothesis) in found.iter().enumerate() {
        let mut state = start;
        for &token in &hypothesis.tokens {
            continuations.entry(state).or_default().push((number, token));
            state = *children.entry((state, token)).or_insert_with(|| cursor.advance(state, token));
        }
        continuations.entry(state).or_default().push((number, end));
        states.push(state);
    }
    let mut ranked: Vec<RankedHypothesis> = found.iter().map(|_| RankedHypothesis::default()).collect();
    cursor.predict_observed(&states, |state, candidates, columns| {
        for &(number, token) in &continuations[&state] {
            if let Some(row) = candidates.iter().position(|candidate| candidate.0 == token) {
                ranked[number].add_step(columns, row, candidates[row].1);
            }
        }
    });
    cursor.retain(&[]);
    ranked
}
