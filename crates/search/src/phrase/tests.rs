//! The decoder against a list of every derivation, scored by code that shares nothing with it.

use std::collections::BTreeMap;
use std::ops::Range;

use lichen_core::{Cursor, Pattern, Rule, Scorer, State, TranslationOption, Word};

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

fn option(span: Range<usize>, random: &mut fastrand::Rng) -> TranslationOption {
    let words = (0..random.usize(..3)).map(|_| Word(random.u32(..5))).collect();
    let orientations = [(); 2].map(|()| [(); 4].map(|()| -f32::from(random.u8(1..3))));
    TranslationOption { span, words, features: vec![-random.f32()], orientations, links: vec![] }
}

fn problem(len: usize, random: &mut fastrand::Rng) -> Problem {
    let mut options = Vec::new();
    for span in (0..len).flat_map(|start| (start + 1..=len.min(start + 3)).map(move |end| start..end)) {
        for _ in 0..random.usize(usize::from(span.len() == 1)..=2) {
            options.push(option(span.clone(), random));
        }
    }
    let in_order = (0..len).filter(|_| random.u8(..3) == 0).collect();
    Problem { sentence: vec![Word(0); len], options, rules: Vec::new(), in_order, ..Problem::default() }
}

/// Two in three have rules. These have no words that must keep their order.
fn with_rules(mut problem: Problem, random: &mut fastrand::Rng) -> Problem {
    let len = problem.sentence.len();
    for _ in 0..len * random.usize(..3) {
        let start = random.usize(..len);
        let mut chunks = Vec::from_iter(std::iter::once(start..len.min(start + random.usize(1..3))));
        let next = chunks[0].end + random.usize(1..8);
        chunks.extend((next < len).then_some(next..next + 1));
        let mut gaps: Vec<_> = (0..=chunks.len()).filter(|gap| gap % chunks.len() != 0 || random.bool()).collect();
        random.shuffle(&mut gaps);
        let pattern = Pattern { chunks, gaps };
        let spans = [pattern.hull(), pattern.chunks[0].clone(), start..start];
        let pieces = (0..=pattern.gaps.len()).map(|_| option(spans[random.usize(..3)].clone(), random)).collect();
        if !pattern.gaps.is_empty() && pattern.positions().all(|position| !problem.in_order.contains(&position)) {
            problem.add_rule(Rule { pattern, pieces });
        }
    }
    problem
}

/// Each way to translate some words first: the span, the options, and the source words in the order translated.
type FusionMethod = (Range<usize>, Vec<usize>, Vec<usize>);

/// Every phrase within `within`, and every rule with every filling of its gaps.
fn blocks(problem: &Problem, within: &Range<usize>) -> Vec<FusionMethod> {
    let is_within = |span: &Range<usize>| within.start <= span.start && span.end <= within.end;
    let phrases = problem.phrases().iter().enumerate().filter(|(_, one)| is_within(&one.span));
    let mut all: Vec<FusionMethod> =
        phrases.map(|(at, one)| (one.span.clone(), vec![at], one.span.clone().collect())).collect();
    for (Pattern { chunks, gaps }, first) in &problem.rules {
        for (start, end) in within.clone().flat_map(|start| (start + 1..=within.end).map(move |end| (start, end))) {
            let edges =
                [vec![start], chunks.iter().flat_map(|chunk| [chunk.start, chunk.end]).collect(), vec![end]].concat();
            let between: Vec<_> = edges.chunks(2).map(|two| two[0]..two[1]).collect();
            if !edges.is_sorted()
                || between.iter().enumerate().any(|(at, words)| words.is_empty() == gaps.contains(&at))
            {
                continue;
            }
            let mut ways = vec![(start..end, vec![*first], chunks.iter().cloned().flatten().collect::<Vec<_>>())];
            for (&gap, piece) in gaps.iter().zip(first + 1..) {
                let inner = fillings(problem, &between[gap], None);
                let pairs = ways.iter().flat_map(|direction| inner.iter().map(move |inner| (direction, inner)));
                ways = pairs
                    .map(|(direction, inner)| {
                        (
                            start..end,
                            [&direction.1[..], &inner.1, &[piece]].concat(),
                            [&direction.2[..], &inner.2].concat(),
                        )
                    })
                    .collect();
            }
            all.extend(ways);
        }
    }
    all
}

/// Every order of blocks that covers `within`.
fn fillings(problem: &Problem, within: &Range<usize>, limit: Option<usize>) -> Vec<FusionMethod> {
    let blocks = blocks(problem, within);
    let mut done = Vec::new();
    let mut waiting = vec![(within.clone(), vec![], vec![])];
    while let Some(direction) = waiting.pop() {
        let Some(free) = within.clone().find(|position| !direction.2.contains(position)) else {
            done.push(direction);
            continue;
        };
        let spans = direction.1.iter().map(|&at: &usize| &problem.options[at].span);
        let last = spans.rev().find(|span| !span.is_empty()).map_or(0, |span| span.end);
        for (span, options, order) in blocks.iter().filter(|block| !direction.2.iter().any(|at| block.0.contains(at))) {
            if span.start == free
                || limit.is_none_or(|limit| span.start.abs_diff(last) <= limit && span.end <= free + limit)
            {
                waiting.push((
                    within.clone(),
                    [&direction.1[..], options].concat(),
                    [&direction.2[..], order].concat(),
                ));
            }
        }
    }
    done
}

/// Each output's best score.
fn exhaust(model: &Model, bigrams: &Bigrams, problem: &Problem) -> BTreeMap<Vec<Word>, f32> {
    exhaust_with(model, bigrams, problem, |_| 0.0)
}

/// Each output's best score, with `more` added for each derivation.
fn exhaust_with(
    model: &Model,
    bigrams: &Bigrams,
    problem: &Problem,
    more: impl Fn(&[usize]) -> f32,
) -> BTreeMap<Vec<Word>, f32> {
    let weights = &model.weights;
    let mut best = BTreeMap::new();
    for (_, derivation, order) in fillings(problem, &(0..problem.sentence.len()), Some(model.reordering.limit)) {
        if !order.iter().filter(|position| problem.in_order.contains(position)).is_sorted() {
            continue;
        }
        let options = derivation.iter().map(|&at| &problem.options[at]);
        let words: Vec<Word> = options.clone().flat_map(|one| one.words.clone()).collect();
        let padded = [&[EDGE], &words[..], &[EDGE]].concat();
        let mut score =
            padded.windows(2).map(|two| weights[0] * bigrams.0[two[0].index()][two[1].index()]).sum::<f32>()
                + options.clone().map(|one| weights[10] * one.features[0]).sum::<f32>();
        let mut last = &TranslationOption::default();
        for next @ TranslationOption { span, .. } in options.filter(|one| !one.span.is_empty()) {
            let goes_right = span.start >= last.span.end;
            let touches = if goes_right { span.start == last.span.end } else { span.end == last.span.start };
            let own = [[2, 3], [1, 0]][usize::from(touches)][usize::from(goes_right)];
            score += weights[2 + own] * next.orientations[0][own] + weights[6 + own] * last.orientations[1][own]
                - weights[1] * span.start.abs_diff(last.span.end) as f32;
            last = next;
        }
        let entry = best.entry(words).or_insert(f32::MIN);
        *entry = entry.max(score + more(&derivation));
    }
    best
}

fn with_model(seed: u64, test: impl FnOnce(&mut Model, &Bigrams, &mut fastrand::Rng)) {
    let mut random = fastrand::Rng::with_seed(seed);
    let bigrams = Bigrams([(); 6].map(|()| [(); 6].map(|()| -3.0 * random.f32())));
    let tokens = [0, 1, 2, 3].map(Word);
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
            let problem = with_rules(problem(random.usize(1..=5), random), random);
            let expected = exhaust(model, bigrams, &problem);
            let mut scores: Vec<f32> = expected.values().copied().collect();
            scores.sort_by(|a, b| b.total_cmp(a));
            let mut decoder = Decoder::new(model, Limits { stack: 100_000, pops: 1_000_000, choices: 99 });
            let lattice = decoder.decode(&problem);
            let found = lattice.best(&problem.options, 30);
            assert_eq!(found.len(), scores.len().min(30), "{seed}");
            for ((score, derivation), wanted) in found.into_iter().zip(&scores) {
                let words: Vec<Word> = derivation.iter().flat_map(|&at| problem.options[at].words.clone()).collect();
                let rescored = lichen_core::dot(&model.weights, &decoder.features(&problem, &[derivation])[0]);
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

#[test]
fn each_two_words_pay_for_their_order_once() {
    for seed in 0..60 {
        with_model(seed, |model, bigrams, random| {
            let mut problem = problem(random.usize(1..=5), random);
            let len = problem.sentence.len();
            let costs = Vec::from_iter((0..len).map(|_| Vec::from_iter((0..len).map(|_| random.f32()))));
            model.weights.push(2.0);
            problem.options.iter_mut().for_each(|option| option.features.push(0.0));
            let cost = |derivation: &[usize]| {
                let spans = Vec::from_iter(derivation.iter().map(|&at| problem.options[at].span.clone()));
                let later = |turn: usize| spans[turn + 1..].iter().cloned().flatten();
                let of_word = |turn: usize, word: usize| later(turn).map(|other| costs[word][other]).sum::<f32>();
                (0..spans.len()).flat_map(|turn| spans[turn].clone().map(move |word| of_word(turn, word))).sum::<f32>()
            };
            let best = exhaust_with(model, bigrams, &problem, |derivation| -2.0 * cost(derivation));
            let problem = Problem { word_order: Some(WordOrder::new(&costs, 1)), ..problem.clone() };
            let mut decoder = Decoder::new(model, Limits { stack: 100_000, pops: 1_000_000, choices: 99 });
            let (score, derivation) = decoder.decode(&problem).best(&problem.options, 1).remove(0);
            assert!((score - best.into_values().fold(f32::MIN, f32::max)).abs() < 1e-3, "{seed}");
            let expected = -cost(&derivation);
            assert!((decoder.features(&problem, &[derivation])[0][11] - expected).abs() < 1e-3, "{seed}");
        });
    }
}

/// Each option's own words, so that a scorer reads what it would word by word.
struct Plain<'a>(&'a Problem);

impl Spelling for Plain<'_> {
    fn tokens(&self, _: Option<usize>, option: usize) -> &[Word] {
        &self.0.options[option].words
    }

    fn guess(&self, _: &TranslationOption) -> f32 {
        -1.0
    }
}

#[test]
fn a_scorer_finds_the_same_best_inside_the_search_and_on_its_lattice() {
    for seed in 0..60 {
        with_model(seed, |model, bigrams, random| {
            let problem = with_rules(problem(random.usize(1..=4), random), random);
            let expected = exhaust(model, bigrams, &problem).into_values().fold(f32::MIN, f32::max);
            let plain = Plain(&problem);
            let limits = Limits { stack: 100_000, pops: 1_000_000, choices: 99 };
            let with = |weights: &[f32]| {
                let scorers = vec![Member { scorer: bigrams, tokens: Tokens::OfOptions(&plain) }];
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
                assert!((lattice.best(&problem.options, 1)[0].0 - expected).abs() < 1e-3, "{seed}");
            }
        });
    }
}

/// The source words in the order that they are translated.
fn in_turn(problem: &Problem, nodes: &[Node]) -> Vec<usize> {
    let of_node = |node: &Node| {
        let mut all: Vec<_> =
            problem.rule_of(node.option).map_or(node.span.clone().collect(), |rule| rule.0.positions().collect());
        all.extend(node.gaps.iter().flat_map(|nodes| in_turn(problem, nodes)));
        assert!(all.len() == node.span.len() && all.iter().all(|position| node.span.contains(position)));
        all
    };
    nodes.iter().flat_map(of_node).collect()
}

#[test]
fn the_narrowest_search_covers_a_long_sentence_once_and_in_the_order_asked() {
    for seed in 0..40 {
        with_model(seed, |model, _, random| {
            model.reordering.limit = random.usize(..100);
            model.reordering.pays_early = random.bool();
            let flat = problem(150, random);
            let problem = if model.reordering.pays_early { flat } else { with_rules(flat, random) };
            let mut decoder = Decoder::new(model, Limits { stack: 1, pops: 1, choices: 1 });
            let (score, derivation) = decoder.decode(&problem).best(&problem.options, 1).remove(0);
            let mut order = in_turn(&problem, &problem.tree(&derivation));
            assert!(order.iter().filter(|position| problem.in_order.contains(position)).is_sorted());
            order.sort_unstable();
            assert!(order.into_iter().eq(0..150));
            assert!(
                (score - lichen_core::dot(&model.weights, &decoder.features(&problem, &[derivation])[0])).abs() < 0.05
            );
        });
    }
}
