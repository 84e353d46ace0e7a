//! Asks the scorers about many phrases at once.

use std::ops::Range;

use lichen_core::{Cursor, Orientation, State, TranslationOption, Word};

use super::coverage::Coverage;
use super::{Member, Model, Problem, Tokens};

/// One cursor on each of a model's scorers, with buffers for a batch.
pub(super) struct Scoring<'a> {
    pub model: &'a Model<'a>,
    cursors: Vec<Box<dyn Cursor<[Word], Word> + 'a>>,
    /// The tokens of all the phrases in the batch.
    tokens: Vec<Word>,
    /// Each phrase that has tokens left to score, with their range in `tokens`.
    unfinished: Vec<(usize, Range<usize>)>,
    steps: Vec<(State, Word)>,
}

/// The indices of some options that are written one after another.
#[derive(Clone, Copy)]
pub(super) struct Phrase<'a> {
    pub after: Option<usize>,
    pub options: &'a [usize],
    /// Whether the sentence ends with this phrase.
    pub ends: bool,
}

/// A translation option's score before its place in the output is known.
pub(super) struct Estimate {
    /// The weighted sum of the option's own features.
    pub own: f32,
    /// `own` plus the scorers' weighted guesses at the option's words.
    pub total: f32,
}

impl<'a> Scoring<'a> {
    pub fn new(model: &'a Model<'a>) -> Self {
        let cursors = model.scorers.iter().map(|member| member.scorer.cursor(1)).collect();
        Self { model, cursors, tokens: Vec::new(), unfinished: Vec::new(), steps: Vec::new() }
    }

    pub fn clear(&mut self) {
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
        options: &[TranslationOption],
        states: &mut [State],
        phrases: &[Phrase],
        add: impl FnMut(usize, f32),
    ) {
        self.spell(scorer, options, phrases);
        match self.model.scorers[scorer].tokens {
            Tokens::OfWords(..) => self.follow_in_step(scorer, states, add),
            Tokens::OfOptions(_) => self.follow_at_once(scorer, states, phrases, add),
        }
    }

    fn spell(&mut self, scorer: usize, options: &[TranslationOption], phrases: &[Phrase]) {
        let Member { scorer, tokens } = self.model.scorers[scorer];
        self.tokens.clear();
        self.unfinished.clear();
        for (index, &Phrase { mut after, options: own, ends }) in phrases.iter().enumerate() {
            let first = self.tokens.len();
            for &option in own.iter().filter(|&&option| !options[option].words.is_empty()) {
                match tokens {
                    Tokens::OfWords(tokens, unknown) => {
                        let token = |word: &Word| tokens.get(word.index()).copied().unwrap_or(unknown);
                        self.tokens.extend(options[option].words.iter().map(token));
                    }
                    Tokens::OfOptions(spelling) => self.tokens.extend(spelling.tokens(after.replace(option), option)),
                }
            }
            self.tokens.extend(ends.then(|| scorer.end()));
            if self.tokens.len() > first {
                self.unfinished.push((index, first..self.tokens.len()));
            }
        }
    }

    /// Scores all tokens in one batch, since a network reads its weights once for each batch (Eq. 174).
    fn follow_at_once(
        &mut self,
        scorer: usize,
        states: &mut [State],
        phrases: &[Phrase],
        mut add: impl FnMut(usize, f32),
    ) {
        let cursor = &mut self.cursors[scorer];
        let mut steps = Vec::new();
        for (index, own) in self.unfinished.drain(..) {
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

    /// Scores one word of every phrase in each batch.
    fn follow_in_step(&mut self, scorer: usize, states: &mut [State], mut add: impl FnMut(usize, f32)) {
        while !self.unfinished.is_empty() {
            self.steps.clear();
            self.steps.extend(self.unfinished.iter().map(|(index, left)| (states[*index], self.tokens[left.start])));
            for ((index, left), (log_prob, state)) in
                self.unfinished.iter_mut().zip(self.cursors[scorer].extend(&self.steps))
            {
                add(*index, log_prob);
                states[*index] = state;
                left.start += 1;
            }
            self.unfinished.retain(|(_, left)| !left.is_empty());
        }
    }

    /// Each option's score out of context.
    pub fn estimates(&mut self, options: &[TranslationOption]) -> Vec<Estimate> {
        let weights = &self.model.weights[..];
        let own = &weights[self.model.first_option_feature()..];
        let mut estimates: Vec<_> = options
            .iter()
            .map(|option| lichen_core::dot(own, &option.features))
            .map(|own| Estimate { own, total: own })
            .collect();
        let numbers = Vec::from_iter(0..options.len());
        let phrases: Vec<_> = numbers.chunks(1).map(|options| Phrase { after: None, options, ends: false }).collect();
        for (scorer, weight) in weights[..self.cursors.len()].iter().enumerate() {
            let mut add = |index: usize, log_prob: f32| estimates[index].total += weight * log_prob;
            if let Tokens::OfOptions(spelling) = self.model.scorers[scorer].tokens {
                options.iter().enumerate().for_each(|(index, option)| add(index, spelling.guess(option)));
            } else if let Some(state) = self.cursors[scorer].anywhere() {
                self.follow(scorer, options, &mut vec![state; options.len()], &phrases, add);
            }
        }
        estimates
    }

    /// Each derivation's features, counted afresh.
    pub fn features(&mut self, problem: &Problem, derivations: &[Vec<usize>]) -> Vec<Vec<f32>> {
        let mut all: Vec<_> = derivations.iter().map(|derivation| self.static_features(problem, derivation)).collect();
        let phrases: Vec<_> = derivations.iter().map(|options| Phrase { after: None, options, ends: true }).collect();
        for scorer in 0..self.cursors.len() {
            let mut states = vec![self.start(scorer, &problem.sentence); derivations.len()];
            let mut sums: Vec<_> = all.iter_mut().map(|features| &mut features[scorer]).collect();
            self.follow(scorer, &problem.options, &mut states, &phrases, |index, log_prob| *sums[index] += log_prob);
        }
        all
    }

    /// A derivation's features, with zeros for those of the scorers.
    fn static_features(&self, problem: &Problem, derivation: &[usize]) -> Vec<f32> {
        let model = self.model;
        let mut features = vec![0.0; self.model.weights.len()];
        let mut covered = Coverage::default();
        let mut last = &TranslationOption::default();
        let first = model.first_option_feature();
        for next in derivation.iter().map(|&at| &problem.options[at]) {
            features[first..].iter_mut().zip(&next.features).for_each(|(sum, value)| *sum += value);
            if next.span.is_empty() {
                continue;
            }
            features[model.distortion_feature()] -= model.reordering.distortion(covered, &last.span, &next.span) as f32;
            let orientation = Orientation::between(&last.span, &next.span) as usize;
            for (direction, option) in [next, last].into_iter().enumerate() {
                if let Some(feature) = model.orientation_feature(direction, orientation) {
                    features[feature] += option.orientations[direction][orientation];
                }
            }
            if let Some(order) = &problem.word_order {
                features[model.weights.len() - order.feature] -= order.cost(covered, &next.span);
            }
            covered = if model.reordering.pays_early || problem.word_order.is_some() {
                covered.with(&next.span)
            } else {
                covered
            };
            last = next;
        }
        features
    }
}
