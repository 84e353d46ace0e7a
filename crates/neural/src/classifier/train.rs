//! Training a classifier, and its hard attention or its trees by REINFORCE.

use lichen_tensor::autodiff::{Segments, Tape, Tensor, Var, Weights};

use super::tree::{Forest, by_policy};
use super::{Body, Branching, Classifier, LabelledText, read_part};
use crate::Token;
use crate::layers::log_softmax_rows;
use crate::training::{Hyperparameters, Task};

/// The cost in nats of a rationale, times the distance of its share of the words from the aim.
const LENGTH_PENALTY: f32 = 1.0;
/// The cost in nats of a rationale that turns on or off at every word.
const CONTINUITY_PENALTY: f32 = 0.1;

/// The [`Task`] of training a classifier.
pub struct Examples<'a> {
    /// The model to train.
    pub classifier: &'a Classifier,
    /// The training set, which the classifier was made from.
    pub train: &'a [LabelledText],
    /// The validation set, which may be empty.
    pub dev: &'a [LabelledText],
    /// The dropout probability.
    pub dropout: f32,
}

/// One sample of each text's discrete choices. Each field has a row for each text.
struct Sample {
    /// The negative log-likelihood of the right label, given the choices.
    nll: Var,
    /// The negative log probability of the choices themselves.
    choices: Var,
    /// The cost that the policy is to minimise.
    costs: Vec<f32>,
}

/// The mean loss of two samples. Its gradient has REINFORCE's term too, with each sample as the other's baseline.
fn reinforce_loss(tape: &mut Tape, [first, second]: [Sample; 2]) -> Var {
    let gains: Vec<f32> = first.costs.iter().zip(&second.costs).map(|(first, second)| second - first).collect();
    let choices = tape.subtract(first.choices, second.choices);
    let nll = tape.add(first.nll, second.nll);
    // That term's value means nothing, so it is kept out of the loss that is shown.
    let value = tape.constant(tape[choices].clone());
    let choices = tape.subtract(choices, value);
    let choices = tape.scale_rows(choices, gains);
    let total = tape.add(nll, choices);
    tape.scale(total, 0.5)
}

impl Examples<'_> {
    /// The REINFORCE loss of a `forest` that has a sampled tree for each text, and then another for each.
    pub(super) fn tree_loss(&self, tape: &mut Tape, forest: &Forest, labels: &[u32]) -> Var {
        // The same dropout for both trees, so that they differ in nothing else.
        let count = labels.len() as u32;
        let width = tape[forest.roots].width();
        let ones = tape.constant(Tensor::new(&vec![1.0; labels.len() * width], width));
        let kept = tape.dropout(ones, self.dropout);
        let samples = [0..count, count..2 * count].map(|rows| {
            let [roots, choices] = [forest.roots, forest.nll].map(|all| tape.gather_rows(all, rows.clone().collect()));
            let roots = tape.multiply(roots, kept);
            let answers = self.classifier.output.apply(tape, roots);
            let nll = tape.cross_entropy(answers, labels);
            Sample { nll, choices, costs: tape[nll].to_vec() }
        });
        reinforce_loss(tape, samples)
    }

    fn attended_loss(
        &self,
        tape: &mut Tape,
        words: Var,
        logits: Var,
        texts: &Segments,
        labels: &[u32],
        aim: f32,
    ) -> Var {
        let probabilities = log_softmax_rows(tape, logits);
        let samples = [(); 2].map(|()| {
            let mut is_read = |row: &[f32]| tape.random().map_or(0.5, |random| random.f32()) < row[1].exp();
            let mask: Vec<u32> = probabilities.rows().map(|row| is_read(row).into()).collect();
            let seen = tape.scale_rows(words, mask.iter().map(|&one| one as f32).collect());
            let answers = self.classifier.deep_logits(tape, seen, texts, 0.0).0;
            let nll = tape.cross_entropy(answers, labels);
            let cost = |(words, loss): (std::ops::Range<usize>, &f32)| {
                let own = &mask[words.clone()];
                let len = words.len() as f32;
                let breaks = own.windows(2).filter(|two| two[0] != two[1]).count() as f32;
                loss + LENGTH_PENALTY * (own.iter().sum::<u32>() as f32 / len - aim).abs()
                    + CONTINUITY_PENALTY * breaks / len
            };
            let costs: Vec<f32> = texts.ranges().zip(&*tape[nll]).map(cost).collect();
            let choices = tape.cross_entropy(logits, &mask);
            Sample { nll, choices: tape.embedding_bag(choices, (0..).map(|word| (word, 1.0)), texts), costs }
        });
        reinforce_loss(tape, samples)
    }
}

impl Task for Examples<'_> {
    fn metric(&self) -> &'static str {
        "error %"
    }

    fn defaults(&self) -> Hyperparameters {
        Hyperparameters { rate: 0.003, decay: 0.05, batch: 350, epochs: 12 }
    }

    fn sizes(&self) -> Vec<usize> {
        self.train.iter().map(|one| read_part(&one.words).len()).collect()
    }

    fn loss(&self, tape: &mut Tape, examples: &[usize]) -> (Var, usize) {
        let model = self.classifier;
        let batch = examples.iter().map(|&at| &self.train[at]);
        let labels: Vec<u32> =
            batch.clone().filter_map(|one| Some(model.description.labels.find(&one.label)?.0)).collect();
        let texts: Vec<&[Token]> = batch.map(|one| &one.words[..]).collect();
        let (words, bounds) = model.embed(tape, &texts);
        if let Some(aim) = model.description.attention {
            // The same dropout for both rationales, so that they differ in nothing else.
            let words = tape.dropout(words, self.dropout);
            let logits = model.select(tape, words, &bounds, 0.0).expect("a selector with the aim");
            return (self.attended_loss(tape, words, logits, &bounds, &labels, aim), labels.len());
        }
        let deep = match &model.body {
            Body::Tree(encoder) if encoder.branching == Branching::Learned => {
                let words = tape.dropout(words, self.dropout);
                let forest = encoder.parse(tape, words, bounds.ranges().chain(bounds.ranges()), by_policy);
                self.tree_loss(tape, &forest, &labels)
            }
            _ => {
                let logits = model.deep_logits(tape, words, &bounds, self.dropout).0;
                tape.cross_entropy(logits, &labels)
            }
        };
        let linear = model.linear_logits(tape, &texts);
        let losses = [deep, tape.cross_entropy(linear, &labels)];
        (tape.concat(&losses), 2 * labels.len())
    }

    fn validate(&self, weights: &Weights) -> Option<f64> {
        let predictions =
            self.classifier.classify_with(weights, &self.dev.iter().map(|one| &one.words[..]).collect::<Vec<_>>());
        let wrong = self.dev.iter().zip(&predictions).filter(|(right, found)| right.label != found.labels[0].0);
        (!predictions.is_empty()).then(|| 100.0 * wrong.count() as f64 / predictions.len() as f64)
    }
}

#[test]
fn hard_attention_finds_the_word_that_decides() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut example = |label: &str| {
        let mut words: Vec<String> = (0..5).map(|_| random.char('a'..='h').into()).collect();
        words[random.usize(..5)] = label.into();
        LabelledText { words: words.into_iter().map(Token::from).collect(), label: label.into() }
    };
    let all: Vec<_> = (0..450).map(|at| example(["x", "y", "z"][at % 3])).collect();
    let (train, dev) = all.split_at(400);
    let mut classifier = Classifier::new(
        crate::Size { layers: 1, hidden: 8, embedding: 8 },
        super::Architecture::Rationales(0.2),
        train,
        None,
        0,
    );
    let examples = Examples { classifier: &classifier, train, dev: &[], dropout: 0.0 };
    classifier.weights = crate::training::tests::train(&examples, &classifier.weights, 16);
    let predictions = classifier.classify(&dev.iter().map(|one| &one.words[..]).collect::<Vec<_>>());
    let is_right = |(one, prediction): &(&LabelledText, super::Prediction)| {
        let read: Vec<_> = prediction.rationale.iter().flatten().map(|&at| &one.words[at].text).collect();
        prediction.labels[0].0 == one.label && read.contains(&&one.label) && read.len() <= 2
    };
    assert!(dev.iter().zip(predictions).filter(is_right).count() >= 45);
}
