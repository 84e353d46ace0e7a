//! What every Scorer and Prior must do, as checks that each implementation's tests call.

use std::fmt::Debug;

use crate::{Columns, Piece, Prior, Scorer, State, Step};

/// Panics unless probabilities over `vocabulary` sum to one, `best` lists the best, and stepwise, batched and
/// whole-sentence scores agree: exactly, or on a GPU within rounding. Each case is a source and an output that includes
/// its end.
pub fn check_scorer<S: Scorer + ?Sized>(scorer: &S, cases: &[(&S::Source, Vec<S::Token>)], vocabulary: &[S::Token])
where
    S::Token: Debug,
{
    let stepwise: Vec<_> =
        cases.iter().map(|(source, tokens)| step_by_step(scorer, source, tokens, vocabulary)).collect();
    assert!(stepwise.iter().flatten().all(|score| score.is_finite()), "the cases must be possible: {stepwise:?}");

    let sources: Vec<_> = cases.iter().map(|case| case.0).collect();
    let mut cursor = scorer.cursor(WIDTH);
    let starts = cursor.start(&sources);
    let chains: Vec<_> = starts.iter().zip(cases).map(|(&start, case)| cursor.follow(start, &case.1)).collect();
    cursor.predict(&chains.concat());
    for ((chain, (_, tokens)), expected) in chains.iter().zip(cases).zip(&stepwise) {
        let scores: Vec<_> = chain.iter().zip(tokens).map(|(&state, &token)| cursor.log_prob(state, token)).collect();
        assert!(scores.iter().zip(expected).all(|(&a, &b)| agree(a, b)), "whole sentences: {scores:?} {expected:?}");
    }
    let all = chains.concat();
    for (&a, &b) in all.iter().flat_map(|a| all.iter().map(move |b| (a, b))) {
        assert!(cursor.merge_key(a) != cursor.merge_key(b) || cursor.best(a) == cursor.best(b), "merge keys");
    }

    // The same cursor again, so that stale contents of reused states would show.
    cursor.retain(&[]);
    let mut live: Vec<(usize, State)> = cursor.start(&sources).into_iter().enumerate().collect();
    for position in (0..).take(stepwise.iter().map(Vec::len).max().unwrap_or(0)) {
        live.retain(|&(case, _)| position < cases[case].1.len());
        let steps: Vec<_> = live.iter().map(|&(case, state)| (state, cases[case].1[position])).collect();
        for ((case, state), (score, next)) in live.iter_mut().zip(cursor.extend(&steps)) {
            assert!(agree(score, stepwise[*case][position]), "batched: {score} at {position} of {:?}", stepwise[*case]);
            *state = next;
        }
        cursor.retain(&live.iter().map(|entry| entry.1).collect::<Vec<_>>());
    }
}

const WIDTH: usize = 3;

/// Whether two scores are equal, or on a GPU nearly so, since cuBLAS orders its sums by the size of the batch.
fn agree(a: f32, b: f32) -> bool {
    a == b || std::env::var("LICHEN_DEVICE").is_ok_and(|device| device == "cuda") && (a - b).abs() < 1e-4
}

fn step_by_step<S: Scorer + ?Sized>(
    scorer: &S,
    source: &S::Source,
    tokens: &[S::Token],
    vocabulary: &[S::Token],
) -> Vec<f32>
where
    S::Token: Debug,
{
    let mut cursor = scorer.cursor(WIDTH);
    let mut state = cursor.start(&[source])[0];
    let mut scores = Vec::new();
    for &token in tokens {
        cursor.predict(&[state]);
        let mut all: Vec<f32> = vocabulary.iter().map(|&token| cursor.log_prob(state, token)).collect();
        let total: f32 = all.iter().map(|score| score.exp()).sum();
        assert!((total - 1.0).abs() < 0.01, "probabilities sum to {total} before {token:?}");
        all.retain(|score| score.is_finite());
        all.sort_by(|a, b| b.total_cmp(a));
        for (rank, expected) in all.iter().enumerate().take(WIDTH) {
            let (token, score) = cursor.best(state)[rank];
            assert_eq!((score, cursor.log_prob(state, token)), (*expected, *expected), "best token {rank}");
        }
        scores.push(cursor.log_prob(state, token));
        state = cursor.advance(state, token);
    }
    scores
}

/// Panics unless, all along `output`, the prior's columns keep their names and bounds, a candidate's row is its own
/// whatever the other candidates, and nothing carries over from one hypothesis to another.
pub fn check_prior(prior: &mut dyn Prior, source_len: usize, output: &[Piece]) {
    let even = vec![1.0 / source_len as f32; source_len];
    let ones = vec![1.0; source_len];
    let mut states = vec![prior.start()];
    for &piece in output {
        let mut state = states[states.len() - 1].clone();
        let mut links = vec![0.0; source_len];
        prior.advance(&mut state, piece, &mut links);
        assert!(links.iter().all(|link| link.is_finite() && *link >= 0.0), "links");
        states.push(state);
    }
    let mut describe = |position: usize, alone: bool| {
        let step = Step { prefix: &output[..position], attention: &even, focus: &even, uncovered: &ones };
        let mut candidates = vec![output[position]];
        let mut columns = Columns::default();
        prior.propose(&states[position], step, &mut candidates);
        candidates.push(Piece::character('\u{10ffff}'));
        candidates.truncate(if alone { 1 } else { usize::MAX });
        columns.reset(candidates.len());
        prior.describe(&states[position], step, &candidates, &mut columns);
        assert_eq!(columns.values().len(), columns.rows() * columns.names().len());
        for (name, column) in columns.names().iter().zip(columns.values().chunks(columns.rows())) {
            assert!(column.iter().all(|value| value.abs() < 8.0), "{name}: {column:?}");
        }
        let first_row: Vec<f32> = columns.row(0).collect();
        (columns.names().to_vec(), first_row)
    };
    let forwards: Vec<_> = (0..output.len()).map(|position| describe(position, false)).collect();
    for position in (0..output.len()).rev() {
        assert_eq!(forwards[position].0, forwards[0].0);
        assert_eq!(describe(position, true), forwards[position]);
    }
}
