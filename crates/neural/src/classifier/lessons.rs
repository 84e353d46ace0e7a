//! Training a classifier, and its hard attention or its trees by REINFORCE.

use lichen_tensor::autodiff::{Segments, Tape, Tensor, Var, Weights};

use super::tree::{Forest, by_policy};
use super::{Body, Branching, Classifier, Labelled, read_part};
use crate::layers::log_softmax_rows;
use crate::training::{Habits, Task};

/// In nats: for reading all of a text's words beyond the aim, and for turning on or off at each of them.
const EXCESS: f32 = 1.0;
const BREAKS: f32 = 0.1;

pub struct Examples<'a> {
    pub classifier: &'a Classifier,
    /// What the classifier was made from.
    pub train: &'a [Labelled],
    pub dev: &'a [Labelled],
    pub dropout: f32,
}

/// One draw of each text's discrete choices. Each field has a row for each text.
struct Draw {
    /// Minus the log of the right label's probability, given the choices.
    surprises: Var,
    /// Minus the log of the choices' own probability.
    choices: Var,
    /// What the choices are to make small.
    costs: Vec<f32>,
}

/// The mean surprise of two draws. Its gradient has REINFORCE's term too, with each draw as the other's baseline.
fn reinforced(tape: &mut Tape, [first, second]: [Draw; 2]) -> Var {
    let gains: Vec<f32> = first.costs.iter().zip(&second.costs).map(|(first, second)| second - first).collect();
    let choices = tape.subtract(first.choices, second.choices);
    let surprises = tape.add(first.surprises, second.surprises);
    // That term's value means nothing, so it is kept out of the loss that is shown.
    let value = tape.constant(tape[choices].clone());
    let choices = tape.subtract(choices, value);
    let choices = tape.scale(choices, gains);
    let total = tape.add(surprises, choices);
    tape.times(total, 0.5)
}

impl Examples<'_> {
    /// `forest` has a tree for each text, and then another for each.
    pub(super) fn tree_loss(&self, tape: &mut Tape, forest: &Forest, labels: &[u32]) -> Var {
        // The same dropout for both trees, so that they differ in nothing else.
        let count = labels.len() as u32;
        let width = tape[forest.roots].width();
        let ones = tape.constant(Tensor::new(&vec![1.0; labels.len() * width], width));
        let kept = tape.dropout(ones, self.dropout);
        let draws = [0..count, count..2 * count].map(|rows| {
            let [roots, choices] = [forest.roots, forest.surprises].map(|all| tape.rows(all, rows.clone().collect()));
            let roots = tape.multiply(roots, kept);
            let answers = self.classifier.output.apply(tape, roots);
            let surprises = tape.cross_entropy(answers, labels);
            Draw { surprises, choices, costs: tape[surprises].to_vec() }
        });
        reinforced(tape, draws)
    }

    fn attended_loss(
        &self,
        tape: &mut Tape,
        [words, logits]: [Var; 2],
        texts: &Segments,
        labels: &[u32],
        aim: f32,
    ) -> Var {
        let chances = log_softmax_rows(tape, logits);
        let draws = [(); 2].map(|()| {
            let mut is_read = |row: &[f32]| tape.random().map_or(0.5, |random| random.f32()) < row[1].exp();
            let mask: Vec<u32> = chances.rows().map(|row| is_read(row).into()).collect();
            let seen = tape.scale(words, mask.iter().map(|&one| one as f32).collect());
            let answers = self.classifier.deep_logits(tape, seen, texts, 0.0).0;
            let surprises = tape.cross_entropy(answers, labels);
            let cost = |(words, surprise): (std::ops::Range<usize>, &f32)| {
                let own = &mask[words.clone()];
                let len = words.len() as f32;
                let breaks = own.windows(2).filter(|two| two[0] != two[1]).count() as f32;
                surprise + EXCESS * (own.iter().sum::<u32>() as f32 / len - aim).abs() + BREAKS * breaks / len
            };
            let costs: Vec<f32> = texts.ranges().zip(&*tape[surprises]).map(cost).collect();
            let choices = tape.cross_entropy(logits, &mask);
            Draw { surprises, choices: tape.bags(choices, (0..).map(|word| (word, 1.0)), texts), costs }
        });
        reinforced(tape, draws)
    }
}

impl Task for Examples<'_> {
    fn measure(&self) -> &'static str {
        "error %"
    }

    fn habits(&self) -> Habits {
        Habits { rate: 0.003, decay: 0.05, batch: 350, epochs: 12 }
    }

    fn sizes(&self) -> Vec<usize> {
        self.train.iter().map(|one| read_part(&one.words).len()).collect()
    }

    fn loss(&self, tape: &mut Tape, examples: &[usize]) -> (Var, usize) {
        let model = self.classifier;
        let batch = examples.iter().map(|&at| &self.train[at]);
        let labels: Vec<u32> =
            batch.clone().filter_map(|one| Some(model.description.labels.find(&one.label)?.0)).collect();
        let texts: Vec<&[String]> = batch.map(|one| &one.words[..]).collect();
        let (words, bounds) = model.read(tape, &texts);
        if let Some(aim) = model.description.attention {
            // The same dropout for both rationales, so that they differ in nothing else.
            let words = tape.dropout(words, self.dropout);
            let logits = model.select(tape, words, &bounds, 0.0).expect("a selector with the aim");
            return (self.attended_loss(tape, [words, logits], &bounds, &labels, aim), labels.len());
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

    fn judge(&self, weights: &Weights) -> Option<f64> {
        let verdicts =
            self.classifier.classify_with(weights, &self.dev.iter().map(|one| &one.words[..]).collect::<Vec<_>>());
        let wrong = self.dev.iter().zip(&verdicts).filter(|(right, found)| right.label != found.labels[0].0);
        (!verdicts.is_empty()).then(|| 100.0 * wrong.count() as f64 / verdicts.len() as f64)
    }
}

#[test]
fn hard_attention_finds_the_word_that_decides() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut example = |label: &str| {
        let mut words: Vec<String> = (0..5).map(|_| random.char('a'..='h').into()).collect();
        words[random.usize(..5)] = label.into();
        Labelled { words, label: label.into() }
    };
    let all: Vec<_> = (0..450).map(|at| example(["x", "y", "z"][at % 3])).collect();
    let (train, dev) = all.split_at(400);
    let mut classifier = Classifier::new(
        crate::Size { layers: 1, hidden: 8, embedding: 8 },
        super::Design::Rationales(0.2),
        train,
        None,
        0,
    );
    let lessons = Examples { classifier: &classifier, train, dev: &[], dropout: 0.0 };
    classifier.weights = crate::training::tests::train(&lessons, &classifier.weights, 16);
    let verdicts = classifier.classify(&dev.iter().map(|one| &one.words[..]).collect::<Vec<_>>());
    let is_right = |(one, verdict): &(&Labelled, super::Verdict)| {
        let read: Vec<_> = verdict.rationale.iter().flatten().map(|&at| &one.words[at]).collect();
        verdict.labels[0].0 == one.label && read.contains(&&one.label) && read.len() <= 2
    };
    assert!(dev.iter().zip(verdicts).filter(is_right).count() >= 45);
}
