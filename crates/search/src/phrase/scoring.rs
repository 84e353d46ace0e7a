//! Asks the scorers about many phrases at once.

use lichen_core::{Choice, Cursor, Orientation, State, Word};

use super::coverage::Coverage;
use super::{Model, Problem, Spelling, Tokens};

pub(super) struct Scoring<'a> {
    pub model: &'a Model<'a>,
    cursors: Vec<Box<dyn Cursor<[Word], Word> + 'a>>,
    going: Vec<usize>,
    steps: Vec<(State, Word)>,
}

/// A choice to be written, by its position.
#[derive(Clone, Copy)]
pub(super) struct Phrase {
    pub after: Option<usize>,
    pub choice: usize,
    /// Whether the sentence ends with it.
    pub ends: bool,
}

impl<'a> Scoring<'a> {
    pub fn new(model: &'a Model<'a>) -> Self {
        let cursors = model.scorers.iter().map(|member| member.scorer.cursor(1)).collect();
        Self { model, cursors, going: Vec::new(), steps: Vec::new() }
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
        match self.model.scorers[scorer].tokens {
            Tokens::OfWords(tokens, unknown) => {
                let phrases: Vec<_> = phrases.iter().map(|one| (&choices[one.choice].words[..], one.ends)).collect();
                self.follow_words(scorer, (tokens, unknown), states, &phrases, add);
            }
            Tokens::OfChoices(spelling) => self.follow_spelled(scorer, spelling, states, phrases, add),
        }
    }

    /// All in one batch, since a network reads its weights once for each (Eq. 174).
    fn follow_spelled(
        &mut self,
        scorer: usize,
        spelling: &dyn Spelling,
        states: &mut [State],
        phrases: &[Phrase],
        mut add: impl FnMut(usize, f32),
    ) {
        let (cursor, end, mut steps) = (&mut self.cursors[scorer], self.model.scorers[scorer].scorer.end(), Vec::new());
        for (index, (state, phrase)) in states.iter_mut().zip(phrases).enumerate() {
            for &token in spelling.tokens(phrase.after, phrase.choice) {
                steps.push((index, *state, token));
                *state = cursor.advance(*state, token);
            }
            steps.extend(phrase.ends.then_some((index, *state, end)));
        }
        cursor.predict(&steps.iter().map(|step| step.1).collect::<Vec<_>>());
        steps.into_iter().for_each(|(index, state, token)| add(index, cursor.log_prob(state, token)));
    }

    /// A word of every phrase to a batch.
    fn follow_words(
        &mut self,
        scorer: usize,
        (tokens, unknown): (&[Word], Word),
        states: &mut [State],
        phrases: &[(&[Word], bool)],
        mut add: impl FnMut(usize, f32),
    ) {
        let end = self.model.scorers[scorer].scorer.end();
        self.going.splice(.., 0..phrases.len());
        for position in 0.. {
            self.going.retain(|&index| position < phrases[index].0.len() + usize::from(phrases[index].1));
            if self.going.is_empty() {
                return;
            }
            let token = |index: usize| {
                phrases[index].0.get(position).map_or(end, |word| tokens.get(word.index()).copied().unwrap_or(unknown))
            };
            self.steps.clear();
            self.steps.extend(self.going.iter().map(|&index| (states[index], token(index))));
            for (&index, (log_prob, state)) in self.going.iter().zip(self.cursors[scorer].extend(&self.steps)) {
                add(index, log_prob);
                states[index] = state;
            }
        }
    }

    /// For each choice: the score of its own features, and that with the scorers' guesses at its words.
    pub fn estimates(&mut self, choices: &[Choice]) -> Vec<[f32; 2]> {
        let weights = &self.model.weights[..];
        let own = &weights[self.model.first_choice_feature()..];
        let mut estimates: Vec<_> = choices.iter().map(|choice| [crate::dot(own, &choice.features); 2]).collect();
        let phrases: Vec<_> = (0..choices.len()).map(|choice| Phrase { after: None, choice, ends: false }).collect();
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
        for scorer in 0..self.cursors.len() {
            let mut states = vec![self.start(scorer, &problem.sentence); derivations.len()];
            for step in 0..derivations.iter().map(Vec::len).max().unwrap_or(0) {
                let going = Vec::from_iter((0..all.len()).filter(|&at| step < derivations[at].len()));
                let phrase = |own: &[usize]| Phrase {
                    after: own[..step].last().copied(),
                    choice: own[step],
                    ends: step + 1 == own.len(),
                };
                let (mut own, phrases): (Vec<_>, Vec<_>) =
                    going.iter().map(|&at| (states[at], phrase(&derivations[at]))).unzip();
                self.follow(scorer, &problem.choices, &mut own, &phrases, |index, log_prob| {
                    all[going[index]][scorer] += log_prob
                });
                going.into_iter().zip(own).for_each(|(at, state)| states[at] = state);
            }
        }
        all
    }

    /// All but the scorers' features.
    fn unscored(&self, problem: &Problem, derivation: &[usize]) -> Vec<f32> {
        let (model, mut features) = (self.model, vec![0.0; self.model.weights.len()]);
        let (mut covered, mut last, first) = (Coverage::default(), &Choice::default(), model.first_choice_feature());
        for next in derivation.iter().map(|&at| &problem.choices[at]) {
            features[model.distortion_feature()] -= model.reordering.distortion(covered, &last.span, &next.span) as f32;
            let orientation = Orientation::between(&last.span, &next.span) as usize;
            for (way, choice) in [next, last].into_iter().enumerate() {
                if let Some(feature) = model.orientation_feature(way, orientation) {
                    features[feature] += choice.orientations[way][orientation];
                }
            }
            features[first..].iter_mut().zip(&next.features).for_each(|(sum, value)| *sum += value);
            (covered, last) = (covered.with(&next.span), next);
        }
        features
    }
}
