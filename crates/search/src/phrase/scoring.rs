//! Asks the scorers about many phrases at once.

use std::ops::Range;

use lichen_core::{Choice, Cursor, Orientation, State, Word};

use super::coverage::Coverage;
use super::{Member, Model, Problem, Tokens};

pub(super) struct Scoring<'a> {
    pub model: &'a Model<'a>,
    cursors: Vec<Box<dyn Cursor<[Word], Word> + 'a>>,
    /// Those of all the phrases in hand.
    tokens: Vec<Word>,
    /// Each phrase that has some left to score, and where they are.
    going: Vec<(usize, Range<usize>)>,
    steps: Vec<(State, Word)>,
}

/// Choices to be written in turn, by their positions.
#[derive(Clone, Copy)]
pub(super) struct Phrase<'a> {
    pub after: Option<usize>,
    pub choices: &'a [usize],
    /// Whether the sentence ends with it.
    pub ends: bool,
}

impl<'a> Scoring<'a> {
    pub fn new(model: &'a Model<'a>) -> Self {
        let cursors = model.scorers.iter().map(|member| member.scorer.cursor(1)).collect();
        Self { model, cursors, tokens: Vec::new(), going: Vec::new(), steps: Vec::new() }
    }

    pub fn forget(&mut self) {
        self.cursors.iter_mut().for_each(|cursor| cursor.retain(&[]));
    }

    pub fn start(&mut self, scorer: usize, sentence: &[Word]) -> State {
        self.cursors[scorer].start(&[sentence])[0]
    }

    pub fn merge_key(&self, scorer: usize, state: State) -> u64 {
        self.cursors[scorer].merge_key(state)
    }

    /// Takes each state past its phrase. `add` is given each log probability.
    pub fn follow(
        &mut self,
        scorer: usize,
        choices: &[Choice],
        states: &mut [State],
        phrases: &[Phrase],
        add: impl FnMut(usize, f32),
    ) {
        self.spell(scorer, choices, phrases);
        match self.model.scorers[scorer].tokens {
            Tokens::OfWords(..) => self.follow_in_step(scorer, states, add),
            Tokens::OfChoices(_) => self.follow_at_once(scorer, states, phrases, add),
        }
    }

    fn spell(&mut self, scorer: usize, choices: &[Choice], phrases: &[Phrase]) {
        let Member { scorer, tokens } = self.model.scorers[scorer];
        self.tokens.clear();
        self.going.clear();
        for (index, &Phrase { mut after, choices: own, ends }) in phrases.iter().enumerate() {
            let first = self.tokens.len();
            for &choice in own.iter().filter(|&&choice| !choices[choice].words.is_empty()) {
                match tokens {
                    Tokens::OfWords(tokens, unknown) => {
                        let token = |word: &Word| tokens.get(word.index()).copied().unwrap_or(unknown);
                        self.tokens.extend(choices[choice].words.iter().map(token));
                    }
                    Tokens::OfChoices(spelling) => self.tokens.extend(spelling.tokens(after.replace(choice), choice)),
                }
            }
            self.tokens.extend(ends.then(|| scorer.end()));
            if self.tokens.len() > first {
                self.going.push((index, first..self.tokens.len()));
            }
        }
    }

    /// All in one batch, since a network reads its weights once for each (Eq. 174).
    fn follow_at_once(
        &mut self,
        scorer: usize,
        states: &mut [State],
        phrases: &[Phrase],
        mut add: impl FnMut(usize, f32),
    ) {
        let cursor = &mut self.cursors[scorer];
        let mut steps = Vec::new();
        for (index, own) in self.going.drain(..) {
            for at in own.clone() {
                steps.push((index, states[index], self.tokens[at]));
                if !phrases[index].ends || at + 1 < own.end {
                    states[index] = cursor.advance(states[index], self.tokens[at]);
                }
            }
        }
        cursor.predict(&steps.iter().map(|step| step.1).collect::<Vec<_>>());
        steps.into_iter().for_each(|(index, state, token)| add(index, cursor.log_prob(state, token)));
    }

    /// A word of every phrase to a batch.
    fn follow_in_step(&mut self, scorer: usize, states: &mut [State], mut add: impl FnMut(usize, f32)) {
        while !self.going.is_empty() {
            self.steps.clear();
            self.steps.extend(self.going.iter().map(|(index, left)| (states[*index], self.tokens[left.start])));
            for ((index, left), (log_prob, state)) in
                self.going.iter_mut().zip(self.cursors[scorer].extend(&self.steps))
            {
                add(*index, log_prob);
                states[*index] = state;
                left.start = left.start + 1;
            }
            self.going.retain(|(_, left)| !left.is_empty());
        }
    }

    /// For each choice: the score of its own features, and that with the scorers' guesses at its words.
    pub fn estimates(&mut self, choices: &[Choice]) -> Vec<[f32; 2]> {
        let weights = &self.model.weights[..];
        let own = &weights[self.model.first_choice_feature()..];
        let mut estimates: Vec<_> = choices.iter().map(|choice| [lichen_core::dot(own, &choice.features); 2]).collect();
        let numbers = Vec::from_iter(0..choices.len());
        let phrases: Vec<_> = numbers.chunks(1).map(|choices| Phrase { after: None, choices, ends: false }).collect();
        for (scorer, weight) in weights[..self.cursors.len()].iter().enumerate() {
            let mut add = |index: usize, log_prob: f32| estimates[index][1] += weight * log_prob;
            if let Tokens::OfChoices(spelling) = self.model.scorers[scorer].tokens {
                choices.iter().enumerate().for_each(|(index, choice)| add(index, spelling.guess(choice)));
            } else if let Some(state) = self.cursors[scorer].anywhere() {
                self.follow(scorer, choices, &mut vec![state; choices.len()], &phrases, add);
            }
        }
        estimates
    }

    /// Each derivation's features, counted afresh.
    pub fn features(&mut self, problem: &Problem, derivations: &[Vec<usize>]) -> Vec<Vec<f32>> {
        let mut all: Vec<_> = derivations.iter().map(|derivation| self.unscored(problem, derivation)).collect();
        let phrases: Vec<_> = derivations.iter().map(|choices| Phrase { after: None, choices, ends: true }).collect();
        for scorer in 0..self.cursors.len() {
            let mut states = vec![self.start(scorer, &problem.sentence); derivations.len()];
            let mut sums: Vec<_> = all.iter_mut().map(|features| &mut features[scorer]).collect();
            self.follow(scorer, &problem.choices, &mut states, &phrases, |index, log_prob| *sums[index] += log_prob);
        }
        all
    }

    /// All but the scorers' features.
    fn unscored(&self, problem: &Problem, derivation: &[usize]) -> Vec<f32> {
        let model = self.model;
        let mut features = vec![0.0; self.model.weights.len()];
        let mut covered = Coverage::default();
        let mut last = &Choice::default();
        let first = model.first_choice_feature();
        for next in derivation.iter().map(|&at| &problem.choices[at]) {
            features[first..].iter_mut().zip(&next.features).for_each(|(sum, value)| *sum += value);
            if next.span.is_empty() {
                continue;
            }
            features[model.distortion_feature()] -= model.reordering.distortion(covered, &last.span, &next.span) as f32;
            let orientation = Orientation::between(&last.span, &next.span) as usize;
            for (way, choice) in [next, last].into_iter().enumerate() {
                if let Some(feature) = model.orientation_feature(way, orientation) {
                    features[feature] += choice.orientations[way][orientation];
                }
            }
            covered = if model.reordering.pays_early { covered.with(&next.span) } else { covered };
            last = next;
        }
        features
    }
}
