//! The decoder against a list of every derivation, scored by code that shares nothing with it.

use std::collections::BTreeMap;

use lichen_core::{Choice, Cursor, Scorer, State, Word};

use super::*;

/// A state is the last word.
#[derive(Clone)]
struct Bigrams([[f32; 6]; 6]);

const EDGE: Word = Word(5);

impl Scorer for Bigrams {
    type Source = [Word];
    type Token = Word;

    fn end(&self) -> Word {
        EDGE
    }

    fn cursor(&self, _: usize) -> Box<dyn Cursor<[Word], Word> + '_> {
        Box::new(self.clone())
    }
}

impl Cursor<[Word], Word> for Bigrams {
    fn start(&mut self, sources: &[&[Word]]) -> Vec<State> {
        vec![State(EDGE.0); sources.len()]
    }

    fn advance(&mut self, _: State, word: Word) -> State {
        State(word.0)
    }

    fn predict(&mut self, _: &[State]) {}

    fn log_prob(&self, state: State, word: Word) -> f32 {
        self.0[state.index()][word.index()]
    }

    fn best(&self, _: State) -> &[(Word, f32)] {
        &[]
    }

    fn retain(&mut self, _: &[State]) {}
}

fn problem(len: usize, random: &mut fastrand::Rng) -> Problem {
    let mut choices = Vec::new();
    for span in (0..len).flat_map(|start| (start + 1..=len.min(start + 3)).map(move |end| start..end)) {
        for _ in 0..random.usize(usize::from(span.len() == 1)..=2) {
            let words = (0..random.usize(..3)).map(|_| Word(random.u32(..5))).collect();
            let orientations = [(); 2].map(|()| [(); 4].map(|()| -f32::from(random.u8(1..3))));
            choices.push(Choice {
                span: span.clone(),
                words,
                features: vec![-random.f32()],
                orientations,
                links: vec![],
            });
        }
    }
    Problem { sentence: vec![Word(0); len], choices, in_order: (0..len).filter(|_| random.u8(..3) == 0).collect() }
}

/// Each output's best score.
fn exhaust(model: &Model, bigrams: &Bigrams, problem: &Problem) -> BTreeMap<Vec<Word>, f32> {
    let (len, weights, rules) = (problem.sentence.len(), &model.weights, model.reordering);
    let (mut best, mut waiting) = (BTreeMap::new(), vec![(vec![false; len], None::<&Choice>, vec![EDGE], 0.0)]);
    while let Some((covered, last, mut words, score)) = waiting.pop() {
        let Some(gap) = covered.iter().position(|&done| !done) else {
            words.push(EDGE);
            let score =
                score + words.windows(2).map(|two| weights[0] * bigrams.0[two[0].index()][two[1].index()]).sum::<f32>();
            let entry = best.entry(words[1..words.len() - 1].to_vec()).or_insert(f32::MIN);
            *entry = entry.max(score);
            continue;
        };
        let before = last.map_or(0..0, |last| last.span.clone());
        for next @ Choice { span, .. } in &problem.choices {
            let mut after = covered.clone();
            after[span.clone()].fill(true);
            let is_in_order = problem.in_order.windows(2).all(|two| after[two[0]] || !after[two[1]]);
            let is_near =
                span.start.abs_diff(before.end) <= rules.limit && (span.start == gap || span.end <= gap + rules.limit);
            if covered[span.clone()].contains(&true) || !is_in_order || !is_near {
                continue;
            }
            let goes_right = span.start >= before.end;
            let touches = if goes_right { span.start == before.end } else { span.end == before.start };
            let own = [[2, 3], [1, 0]][usize::from(touches)][usize::from(goes_right)];
            let turns = weights[2 + own] * next.orientations[0][own]
                + last.map_or(0.0, |last| weights[6 + own] * last.orientations[1][own]);
            let step = turns - weights[1] * span.start.abs_diff(before.end) as f32 + weights[10] * next.features[0];
            waiting.push((after, Some(next), [&words[..], &next.words].concat(), score + step));
        }
    }
    best
}

fn with_model(seed: u64, test: impl FnOnce(&mut Model, &Bigrams, &mut fastrand::Rng)) {
    let mut random = fastrand::Rng::with_seed(seed);
    let (bigrams, tokens) = (Bigrams([(); 6].map(|()| [(); 6].map(|()| -3.0 * random.f32()))), [0, 1, 2, 3].map(Word));
    let features = [[0, 1, 2, 3].map(Some), [4, 5, 6, 7].map(Some)];
    let mut model = Model {
        scorers: vec![Member { scorer: &bigrams, tokens: Tokens::OfWords(&tokens, Word(4)) }],
        reordering: Reordering { limit: random.usize(..6), pays_early: false, features },
        weights: (0..11).map(|_| random.f32() - 0.2).collect(),
    };
    test(&mut model, &bigrams, &mut random);
}

#[test]
fn without_pruning_the_best_distinct_outputs_are_those_of_exhaustive_search() {
    for seed in 0..150 {
        with_model(seed, |model, bigrams, random| {
            let problem = problem(random.usize(1..=5), random);
            let expected = exhaust(model, bigrams, &problem);
            let mut scores: Vec<f32> = expected.values().copied().collect();
            scores.sort_by(|a, b| b.total_cmp(a));
            let mut decoder = Decoder::new(model, Limits { stack: 100_000, pops: 1_000_000, choices: 9 });
            let lattice = decoder.decode(&problem);
            let found = lattice.best(&problem.choices, 30);
            assert_eq!(found.len(), scores.len().min(30), "{seed}");
            for ((score, derivation), wanted) in found.into_iter().zip(&scores) {
                let words: Vec<Word> = derivation.iter().flat_map(|&at| problem.choices[at].words.clone()).collect();
                let rescored = crate::dot(&model.weights, &decoder.features(&problem, &[derivation])[0]);
                assert!([score, rescored, expected[&words]].iter().all(|one| (one - wanted).abs() < 1e-3), "{seed}");
            }
            let mut best = vec![0.0];
            for Arc { from, to, score, .. } in lattice.arcs(2.0) {
                best.resize(best.len().max(to + 1), f32::MIN);
                best[to] = best[to].max(best[from] + score);
            }
            assert!((best[best.len() - 1] - scores[0]).abs() < 1e-3, "{seed}");
        });
    }
}

/// Each choice's own words, so that a scorer reads what it would word by word.
struct Plain<'a>(&'a Problem);

impl Spelling for Plain<'_> {
    fn tokens(&self, _: Option<usize>, choice: usize) -> &[Word] {
        &self.0.choices[choice].words
    }

    fn guess(&self, _: &Choice) -> f32 {
        -1.0
    }
}

#[test]
fn a_scorer_finds_the_same_best_inside_the_search_and_on_its_lattice() {
    for seed in 0..60 {
        with_model(seed, |model, bigrams, random| {
            let problem = problem(random.usize(1..=4), random);
            let expected = exhaust(model, bigrams, &problem).into_values().fold(f32::MIN, f32::max);
            let (plain, limits) = (Plain(&problem), Limits { stack: 100_000, pops: 1_000_000, choices: 9 });
            let with = |weights: &[f32]| {
                let scorers = vec![Member { scorer: bigrams, tokens: Tokens::OfChoices(&plain) }];
                Model { scorers, reordering: model.reordering, weights: weights.into() }
            };
            let inside = Decoder::new(&with(&model.weights), limits).decode(&problem);
            let without = Model { scorers: Vec::new(), ..with(&model.weights[1..]) };
            let after = Decoder::new(&without, limits).decode(&problem).rescored(
                &problem,
                &with(&[model.weights[0], 1.0, 0.0]),
                100_000,
            );
            for lattice in [inside, after] {
                assert!((lattice.best(&problem.choices, 1)[0].0 - expected).abs() < 1e-3, "{seed}");
            }
        });
    }
}

#[test]
fn the_narrowest_search_covers_a_long_sentence_once_and_in_the_order_asked() {
    for seed in 0..40 {
        with_model(seed, |model, _, random| {
            (model.reordering.limit, model.reordering.pays_early) = (random.usize(..100), random.bool());
            let problem = problem(150, random);
            let mut decoder = Decoder::new(model, Limits { stack: 1, pops: 1, choices: 1 });
            let (score, derivation) = decoder.decode(&problem).best(&problem.choices, 1).remove(0);
            let mut order: Vec<usize> = derivation.iter().flat_map(|&at| problem.choices[at].span.clone()).collect();
            assert!(order.iter().filter(|position| problem.in_order.contains(position)).is_sorted());
            order.sort_unstable();
            assert!(order.into_iter().eq(0..150));
            assert!((score - crate::dot(&model.weights, &decoder.features(&problem, &[derivation])[0])).abs() < 0.05);
        });
    }
}
