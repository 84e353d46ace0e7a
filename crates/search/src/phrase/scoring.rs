//! Asks the scorers about many phrases at once.

use lichen_core::{Choice, Cursor, Orientation, State, Word};

use super::coverage::Coverage;
use super::{Model, Problem};

pub(super) struct Scoring<'a> {
    pub model: &'a Model<'a>,
    cursors: Vec<Box<dyn Cursor<[Word], Word> + 'a>>,
    going: Vec<usize>,
    steps: Vec<(State, Word)>,
}

/// Some words to be written, and whether the sentence ends with them.
pub(super) type Phrase<'a> = (&'a [Word], bool);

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

    /// Takes each state past its phrase, a word of every phrase to a batch. `add` is given each log probability.
    pub fn follow(&mut self, scorer: usize, states: &mut [State], phrases: &[Phrase], mut add: impl FnMut(usize, f32)) {
        let (member, end) = (self.model.scorers[scorer], self.model.scorers[scorer].scorer.end());
        self.going.splice(.., 0..phrases.len());
        for position in 0.. {
            self.going.retain(|&index| position < phrases[index].0.len() + usize::from(phrases[index].1));
            if self.going.is_empty() {
                return;
            }
            let token = |index: usize| phrases[index].0.get(position).map_or(end, |&word| member.token(word));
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
        let phrases: Vec<Phrase> = choices.iter().map(|choice| (&choice.words[..], false)).collect();
        for (scorer, weight) in weights[..self.cursors.len()].iter().enumerate() {
            if let Some(state) = self.cursors[scorer].anywhere() {
                let add = |index: usize, log_prob: f32| estimates[index][1] += weight * log_prob;
                self.follow(scorer, &mut vec![state; choices.len()], &phrases, add);
            }
        }
        estimates
    }

    /// Each derivation's features, counted afresh.
    pub fn features(&mut self, problem: &Problem, derivations: &[Vec<usize>]) -> Vec<Vec<f32>> {
        let mut all: Vec<_> = derivations.iter().map(|derivation| self.unscored(problem, derivation)).collect();
        let words =
            |derivation: &Vec<usize>| derivation.iter().flat_map(|&at| &problem.choices[at].words).copied().collect();
        let words: Vec<Vec<Word>> = derivations.iter().map(words).collect();
        let phrases: Vec<Phrase> = words.iter().map(|words| (&words[..], true)).collect();
        for scorer in 0..self.cursors.len() {
            let mut states = vec![self.start(scorer, &problem.sentence); phrases.len()];
            let mut totals: Vec<_> = all.iter_mut().map(|features| &mut features[scorer]).collect();
            self.follow(scorer, &mut states, &phrases, |index, log_prob| *totals[index] += log_prob);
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
