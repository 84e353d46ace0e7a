//! The search and the sums against a list of every path.

use std::collections::BTreeMap;

use lichen_core::{Cursor, Edge, State};

use super::*;

const END: Word = Word(3);

/// A state is the whole prefix as a number in base 4, or just its last symbol.
#[derive(Clone, Copy)]
struct Arbitrary {
    forgets: bool,
}

impl Scorer for Arbitrary {
    type Source = [Word];
    type Token = Word;

    fn end(&self) -> Word {
        END
    }

    fn cursor(&self, _: usize) -> Box<dyn Cursor<[Word], Word> + '_> {
        Box::new(*self)
    }
}

impl Cursor<[Word], Word> for Arbitrary {
    fn start(&mut self, sources: &[&[Word]]) -> Vec<State> {
        vec![State(END.0); sources.len()]
    }

    fn advance(&mut self, state: State, token: Word) -> State {
        State(if self.forgets { token.0 } else { state.0.wrapping_mul(4) + token.0 })
    }

    fn predict(&mut self, _: &[State]) {}

    fn log_prob(&self, state: State, token: Word) -> f32 {
        -3.0 * fastrand::Rng::with_seed(mix_of(state, token)).f32()
    }

    fn best(&self, _: State) -> &[(Word, f32)] {
        &[]
    }

    fn retain(&mut self, _: &[State]) {}
}

fn mix_of(state: State, token: Word) -> u64 {
    crate::mix(state.0.into(), u64::from(token.0) << 40)
}

fn random_trellis(random: &mut fastrand::Rng) -> Trellis {
    let mut trellis = Trellis { nodes: 7, ..Trellis::default() };
    for from in (0..6).flat_map(|from| [from; 3]) {
        let to = (from + random.u32(1..3)).min(6);
        let label = trellis.labels.len() as u32;
        trellis.edges.push(Edge { from, to, label, score: 1.0 - 3.0 * random.f32() });
        trellis.labels.push((0..random.usize(..3)).map(|_| Word(random.u32(..3))).collect());
    }
    trellis
}

/// The scores of each output's paths.
fn enumerate(trellis: &Trellis) -> BTreeMap<Vec<Word>, Vec<f32>> {
    let mut open = vec![(0, Vec::new(), 0.0)];
    let mut all = BTreeMap::<_, Vec<_>>::new();
    while let Some((node, output, score)) = open.pop() {
        let onward = trellis.edges.iter().filter(|edge| edge.from == node);
        open.extend(onward.map(|edge| (edge.to, [&output, trellis.writes(edge)].concat(), score + edge.score)));
        if node as usize + 1 == trellis.nodes {
            all.entry(output).or_default().push(score);
        }
    }
    all
}

#[test]
fn the_best_outputs_are_those_of_enumeration_with_any_scorers() {
    let mut random = fastrand::Rng::with_seed(1);
    let tokens = [0, 1, 2].map(Word);
    let scorers = [Arbitrary { forgets: true }, Arbitrary { forgets: false }];
    let members =
        scorers.each_ref().map(|scorer| Member { scorer, source: &[], tokens: &tokens, unknown: END, weight: 0.7 });
    for round in 0..90 {
        let trellis = random_trellis(&mut random);
        let used = round % 3;
        let whole = |output: &[Word], mut scorer: Arbitrary| -> f32 {
            let tokens = [output, &[END]].concat();
            scorer
                .follow(State(END.0), &tokens)
                .iter()
                .zip(&tokens)
                .map(|(&at, &token)| scorer.log_prob(at, token))
                .sum()
        };
        let total = |(output, scores): (Vec<Word>, Vec<f32>)| {
            let added: f32 = scorers[..used].iter().map(|&scorer| 0.7 * whole(&output, scorer)).sum();
            (output, added + scores.into_iter().fold(f32::MIN, f32::max))
        };
        let all: BTreeMap<_, _> = enumerate(&trellis).into_iter().map(total).collect();
        let mut scores = Vec::from_iter(all.values().copied());
        scores.sort_by(|a, b| b.total_cmp(a));
        for count in [1, 8] {
            let found = best(&trellis, &members[..used], count, 10_000);
            assert_eq!(FxHashSet::from_iter(found.iter().map(|path| &path.output)).len(), count.min(all.len()));
            for (path, expected) in found.iter().zip(&scores) {
                assert!((path.score - expected).abs() < 1e-4 && (all[&path.output] - expected).abs() < 1e-4);
            }
        }
        assert!(all.contains_key(&best(&trellis, &members[..used], 1, 1)[0].output));
    }
}

#[test]
fn sums_are_those_of_enumeration() {
    let mut random = fastrand::Rng::with_seed(2);
    let sum = |scores: &[f32]| scores.iter().map(|&score| f64::from(score).exp()).sum::<f64>().ln();
    for _ in 0..10 {
        let trellis = random_trellis(&mut random);
        let all = enumerate(&trellis);
        assert!((log_sum(&trellis, None) - sum(&Vec::from_iter(all.values().flatten().copied()))).abs() < 1e-4);
        assert!(all.iter().all(|(output, scores)| (log_sum(&trellis, Some(output)) - sum(scores)).abs() < 1e-4));
        assert_eq!(log_sum(&trellis, Some(&[END])), f64::NEG_INFINITY);
    }
}
