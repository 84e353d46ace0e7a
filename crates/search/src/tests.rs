use std::hash::{DefaultHasher, Hash, Hasher};

use lichen_core::conformance::check_scorer;
use lichen_core::{Arena, Cursor, Scorer, State};

use crate::{Beam, Hypothesis, Job};

/// Tokens 0 to 2, of which 0 ends, with arbitrary odds for each source and prefix. After `longest` it must end.
struct Dice {
    longest: usize,
}

impl Dice {
    fn odds(&self, history: &[u8]) -> Vec<(u8, f32)> {
        let weight = |token: u8| {
            let mut hasher = DefaultHasher::new();
            (history, token).hash(&mut hasher);
            1.0 + (hasher.finish() % 1000) as f32
        };
        let tokens = 0..if history.len() > self.longest { 1 } else { 3 };
        let total: f32 = tokens.clone().map(weight).sum();
        let mut odds: Vec<_> = tokens.map(|token| (token, (weight(token) / total).ln())).collect();
        odds.sort_by(|a, b| b.1.total_cmp(&a.1));
        odds
    }

    /// Every output after `history`, which is the source and then the prefix.
    fn all(&self, history: &[u8], log_prob: f32) -> Vec<Hypothesis<u8>> {
        let follow = |(token, step): (u8, f32)| match token {
            0 => vec![Hypothesis {
                tokens: history[1..].to_vec(),
                score: (log_prob + step) / history.len() as f32,
                coverage: Vec::new(),
                unguided: None,
            }],
            _ => self.all(&[history, &[token]].concat(), log_prob + step),
        };
        self.odds(history).into_iter().flat_map(follow).collect()
    }
}

#[derive(Default)]
struct Node {
    history: Vec<u8>,
    odds: Vec<(u8, f32)>,
}

struct DiceCursor<'a>(&'a Dice, Arena<Node>);

impl DiceCursor<'_> {
    fn add(&mut self, history: Vec<u8>) -> State {
        let state = self.1.add(None);
        self.1[state] = Node { history, odds: Vec::new() };
        state
    }
}

impl Scorer for Dice {
    type Source = u8;
    type Token = u8;

    fn end(&self) -> u8 {
        0
    }

    fn cursor(&self, _: usize) -> Box<dyn Cursor<u8, u8> + '_> {
        Box::new(DiceCursor(self, Arena::default()))
    }
}

impl Cursor<u8, u8> for DiceCursor<'_> {
    fn start(&mut self, sources: &[&u8]) -> Vec<State> {
        sources.iter().map(|&&source| self.add(vec![source])).collect()
    }

    fn advance(&mut self, state: State, token: u8) -> State {
        self.add([&self.1[state].history[..], &[token]].concat())
    }

    fn predict(&mut self, states: &[State]) {
        states.iter().for_each(|&state| self.1[state].odds = self.0.odds(&self.1[state].history));
    }

    fn log_prob(&self, state: State, token: u8) -> f32 {
        self.best(state).iter().find(|entry| entry.0 == token).map_or(f32::NEG_INFINITY, |entry| entry.1)
    }

    fn best(&self, state: State) -> &[(u8, f32)] {
        &self.1[state].odds
    }

    fn retain(&mut self, live: &[State]) {
        self.1.retain(live, |node| *node = Node::default());
    }
}

fn search(dice: &Dice, width: usize, sentences: usize, limit: usize) -> Vec<Vec<Hypothesis<u8>>> {
    let sources: Vec<u8> = (0..30).collect();
    let mut found = vec![Vec::new(); 30];
    let jobs =
        sources.iter().enumerate().map(|(id, source)| Job { id, source, size: 1 + id % 5, limit, may_loop: true });
    Beam { width, margin: f32::INFINITY, recombine: f32::INFINITY, length_penalty: 1.0, sentences, tokens: 20 }.search(
        dice,
        jobs,
        |id, all| found[id] = all,
    );
    found
}

#[test]
fn the_dice_are_a_scorer() {
    check_scorer(&Dice { longest: 9 }, &[(&1, vec![1, 2, 0]), (&2, vec![2, 0])], &[0, 1, 2]);
}

#[test]
fn a_beam_wide_enough_finds_every_output_in_order() {
    let dice = Dice { longest: 4 };
    for (source, found) in (0..).zip(search(&dice, 31, 7, 9)) {
        let mut all = dice.all(&[source], 0.0);
        all.sort_by(|a, b| b.score.total_cmp(&a.score));
        assert_eq!(found, all);
    }
}

#[test]
fn hypotheses_that_end_alike_go_on_with_the_better_one_s_odds() {
    let dice = Dice { longest: 2 };
    let beam = Beam { width: 31, margin: f32::INFINITY, recombine: 1.0, length_penalty: 1.0, sentences: 1, tokens: 20 };
    for source in 0..30 {
        let mut found = Vec::new();
        beam.search(
            &dice,
            [Job { id: 0, source: &source, size: 1, limit: 9, may_loop: true }].into_iter(),
            |_, all| found = all,
        );
        let step = |history: &[u8], token| dice.odds(history).into_iter().find(|one| one.0 == token).unwrap().1;
        let prefixes = [1, 2].map(|first| step(&[source], first) + step(&[source, first], 1));
        let better = if prefixes[0] > prefixes[1] { 1 } else { 2 };
        for (first, prefix) in (1..).zip(prefixes) {
            let score = found.iter().find(|one| one.tokens == [first, 1]).unwrap().score;
            assert!((3.0 * score - prefix - step(&[source, better, 1], 0)).abs() < 1e-5);
        }
    }
}

#[test]
fn a_beam_of_one_is_greedy() {
    let dice = Dice { longest: 6 };
    for (source, found) in (0..).zip(search(&dice, 1, 4, 9)) {
        let mut history = vec![source];
        while let token @ 1.. = dice.odds(&history)[0].0 {
            history.push(token);
        }
        assert_eq!(found.iter().map(|found| &found.tokens[..]).collect::<Vec<_>>(), [&history[1..]]);
    }
}

#[test]
fn the_batch_changes_nothing_and_the_limit_holds() {
    let dice = Dice { longest: 50 };
    let alone = search(&dice, 3, 1, 3);
    assert_eq!(search(&dice, 3, 12, 3), alone);
    assert!(alone.iter().all(|found| !found.is_empty() && found.iter().all(|one| one.tokens.len() <= 3)));
}
