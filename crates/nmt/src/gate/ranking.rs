//! Makes material for a gate's critic: several translations of known sentences, each with its quality.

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

const ATTEMPTS: usize = 6;

/// A sentence is scored among this many average ones, as its own n-grams are too few for BLEU.
const COMPANY: usize = 10;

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
    let options = Options { n_best: ATTEMPTS, ..Options::default() };
    let found = model.search(scorer, &sentences.iter().collect::<Vec<_>>(), options, task);
    let mut ranking_lists: Vec<_> = (sentences.par_iter().zip(&found))
        .map_init(
            || ConstrainedCursor::new(scorer, ATTEMPTS),
            |cursor, (sentence, found)| replay(cursor, sentence, found, scorer.end()),
        )
        .collect();
    for metric in [Metric::Bleu(Tokenize::V13a), Metric::Chrf] {
        let measure = |((sentence, found), example): ((&EncodedSentence, &Vec<Hypothesis<Token>>), &&Example)| {
            let texts = found.iter().map(|one| model.codec.render(sentence, &one.tokens));
            texts.map(|text| metric.statistics(&text, &[&example.target])).collect::<Vec<_>>()
        };
        let statistics: Vec<_> = sentences.par_iter().zip(&found).zip(examples).map(measure).collect();
        let everyone: Statistics = statistics.iter().map(|all| all[0]).sum();
        for (attempt, &own) in ranking_lists.iter_mut().flatten().zip(statistics.iter().flatten()) {
            let own = std::iter::repeat_n(own, examples.len().div_ceil(COMPANY)).sum();
            attempt.quality += metric.score(&(everyone + own)).value as f32;
        }
    }
    ranking_lists
}

/// Goes along the hypotheses again to see their columns, and along each shared prefix once.
fn replay(
    cursor: &mut ConstrainedCursor,
    sentence: &EncodedSentence,
    found: &[Hypothesis<Token>],
    end: Token,
) -> Vec<RankedHypothesis> {
    let start = cursor.start(&[sentence])[0];
    let mut states = Vec::new();
    let mut children = FxHashMap::default();
    let mut takers: FxHashMap<State, Vec<(usize, Token)>> = FxHashMap::default();
    for (number, hypothesis) in found.iter().enumerate() {
        let mut state = start;
        for &token in &hypothesis.tokens {
            takers.entry(state).or_default().push((number, token));
            state = *children.entry((state, token)).or_insert_with(|| cursor.advance(state, token));
        }
        takers.entry(state).or_default().push((number, end));
        states.push(state);
    }
    let mut attempts: Vec<RankedHypothesis> = found.iter().map(|_| RankedHypothesis::default()).collect();
    cursor.predict_observed(&states, |state, choices, columns| {
        for &(number, token) in &takers[&state] {
            if let Some(row) = choices.iter().position(|choice| choice.0 == token) {
                attempts[number].add_step(columns, row, choices[row].1);
            }
        }
    });
    cursor.retain(&[]);
    attempts
}
