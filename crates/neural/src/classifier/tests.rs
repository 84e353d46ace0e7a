//! The Tree-LSTM against a plain recursive one in f64, and REINFORCE against a sum over every tree.

use std::collections::HashMap;

use lichen_tensor::autodiff::{Arithmetic, Gradients};

use super::*;
use crate::training::tests::train;

const HIDDEN: usize = 3;
const WORDS: usize = 5;
const LABEL: u32 = 1;

/// Every binary tree over some words, each with its children first.
fn all_trees([start, end]: Span) -> Vec<Vec<Span>> {
    let mut trees = if end - start == 1 { vec![Vec::new()] } else { Vec::new() };
    for middle in start + 1..end {
        for left in all_trees([start, middle]) {
            trees.extend(all_trees([middle, end]).iter().map(|right| [&left[..], right, &[[start, end]]].concat()));
        }
    }
    trees
}

/// A classifier whose words' vectors are one more weight, so that none is hidden at random.
fn model(branching: Branching) -> (Classifier, Var) {
    let text = ["x", "y"].map(|label| LabelledText { words: vec![label.into()], label: label.into() });
    let size = Size { layers: 1, hidden: HIDDEN, embedding: 2 };
    let mut model = Classifier::new(size, Architecture::Tree(branching), &text, None, 3);
    model.weights.vars().for_each(|var| model.weights[var].iter_mut().for_each(|weight| *weight *= 2.0));
    let mut builder = Builder::new(4);
    let width = model.embedder.width;
    let words = builder.table("input", [WORDS, width], 1.0);
    let words = model.weights.add("input", builder.weights[words].clone());
    (model, words)
}

fn encoder(model: &Classifier) -> &TreeEncoder {
    let Body::Tree(encoder) = &model.body else { panic!("not a tree") };
    encoder
}

/// A reference model in f64, which holds each parameter by its name.
struct Plain(HashMap<String, Vec<f64>>);

/// An output and a memory.
type State = [Vec<f64>; 2];

fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

impl Plain {
    fn of(weights: &Weights) -> Self {
        let named = |var| (weights.name(var).into(), weights[var].iter().map(|&weight| weight.into()).collect());
        Self(weights.vars().map(named).collect())
    }

    fn dense(&self, name: &str, x: &[f64]) -> Vec<f64> {
        let rows = self.0[&format!("{name}.weight")].chunks(x.len()).zip(&self.0[&format!("{name}.bias")]);
        rows.map(|(row, bias)| bias + row.iter().zip(x).map(|(a, b)| a * b).sum::<f64>()).collect()
    }

    fn state(&self, tree: &[Span], [start, end]: Span) -> State {
        let (gate, memory): (Vec<f64>, Vec<f64>) = if end - start == 1 {
            let words = &self.0["input"];
            let x = self.dense("tree.leaf", words.chunks(words.len() / WORDS).nth(start).unwrap());
            (x[..HIDDEN].into(), x[HIDDEN..].into())
        } else {
            let middle = (start + 1..end).rfind(|&at| at == start + 1 || tree.contains(&[start, at])).unwrap();
            let [left, right] = [[start, middle], [middle, end]].map(|child| self.state(tree, child));
            let x = self.dense("tree.node", &[&left[0][..], &right[0]].concat());
            let unit = |at: usize| {
                let [input, first, second, output, new] = [0, 1, 2, 3, 4].map(|gate| x[gate * HIDDEN + at]);
                (output, sigmoid(input) * new.tanh() + sigmoid(first) * left[1][at] + sigmoid(second) * right[1][at])
            };
            (0..HIDDEN).map(unit).unzip()
        };
        [gate.iter().zip(&memory).map(|(&gate, memory)| sigmoid(gate) * memory.tanh()).collect(), memory]
    }

    fn probability(&self, tree: &[Span], words: usize) -> f64 {
        let mut stack = Vec::<Span>::new();
        let mut next = 0;
        let mut probability = 1.0;
        while stack != [[0, words]] {
            let top = stack.last_chunk().copied();
            let parent = top.map(|[left, right]| [left[0], right[1]]).filter(|span| tree.contains(span));
            if let Some([left, right]) = top.filter(|_| next < words) {
                let x = [left, right, [next, next + 1]].map(|span| self.state(tree, span)[0].clone()).concat();
                let x: Vec<f64> = self.dense("tree.policy.hidden", &x).iter().map(|x| x.max(0.0)).collect();
                let logits = self.dense("tree.policy.output", &x);
                probability *= sigmoid((logits[1] - logits[0]) * if parent.is_some() { 1.0 } else { -1.0 });
            }
            stack.truncate(stack.len() - 2 * usize::from(parent.is_some()));
            stack.push(parent.unwrap_or([next, next + 1]));
            next += usize::from(parent.is_none());
        }
        probability
    }

    /// The expected loss over all trees, which training minimises.
    fn expected_cost(&self) -> f64 {
        let term = |tree: &Vec<Span>| {
            let logits = self.dense("output", &self.state(tree, [0, WORDS])[0]);
            let probability = self.probability(tree, WORDS);
            let loss = -sigmoid(logits[1] - logits[0]).ln();
            probability * loss
        };
        all_trees([0, WORDS]).iter().map(term).sum()
    }

    fn derivative(&mut self, name: &str, at: usize) -> f64 {
        let [above, below, _] = [1e-6, -2e-6, 1e-6].map(|step| {
            self.0.get_mut(name).unwrap()[at] += step;
            self.expected_cost()
        });
        (above - below) / 2e-6
    }
}

#[test]
fn a_batch_of_every_tree_has_the_states_and_chances_of_each_alone() {
    let (model, words) = model(Branching::Learned);
    let trees: Vec<_> = (1..=WORDS).flat_map(|words| all_trees([0, words])).collect();
    let plain = Plain::of(&model.weights);
    let mut tape = Tape::inference(&model.weights);
    let texts = trees.iter().map(|tree| 0..tree.len() + 1);
    let forest = encoder(&model).parse(&mut tape, words, texts, |_, text, span, _| trees[text].contains(&span));
    assert_eq!(forest.trees, trees);
    for ((tree, root), loss) in trees.iter().zip(tape[forest.roots].rows()).zip(&*tape[forest.nll]) {
        let [wanted, _] = plain.state(tree, [0, tree.len() + 1]);
        assert!(root.iter().zip(wanted).all(|(&found, wanted)| (f64::from(found) - wanted).abs() < 1e-4));
        assert!((f64::from(*loss) + plain.probability(tree, tree.len() + 1).ln()).abs() < 1e-4);
    }
    // The trees of each length share a probability of one.
    let total: f32 = tape[forest.nll].iter().map(|loss| (-loss).exp()).sum();
    assert!((total - WORDS as f32).abs() < 1e-4);
}

/// For each matrix and bias, how far the gradient of some pairs of trees is from the true one, as a share of its length.
/// `shares` weighs the pairs. With no `trees` they are drawn as in training.
fn gradient_errors(shares: Vec<f32>, trees: Option<&[&Vec<Span>]>) -> Vec<(String, f64)> {
    let (model, words) = model(Branching::Learned);
    let mut tape = Tape::training(&model.weights, Arithmetic::F32, 1);
    let count = shares.len();
    let reduces = |tape: &mut Tape, text: usize, span: Span, probability| match trees {
        Some(trees) => trees[text].contains(&span),
        None => by_policy(tape, text, span, probability),
    };
    let forest = encoder(&model).parse(&mut tape, words, std::iter::repeat_n(0..WORDS, 2 * count), reduces);
    let examples = Examples { classifier: &model, train: &[], dev: &[], dropout: 0.0 };
    let loss = examples.tree_loss(&mut tape, &forest, &vec![LABEL; count]);
    let loss = tape.scale_rows(loss, shares);
    let mut gradients = Gradients::new(&model.weights);
    tape.backward(loss, &mut gradients);
    let mut plain = Plain::of(&model.weights);
    let error = |var: Var| {
        let name = model.weights.name(var);
        let found = gradients.of(var);
        let places = (0..found.len()).step_by(found.len().div_ceil(16));
        let pairs: Vec<_> = places.map(|at| (f64::from(found[at]), plain.derivative(name, at))).collect();
        let length = |of: fn(&(f64, f64)) -> f64| pairs.iter().map(|pair| of(pair).powi(2)).sum::<f64>().sqrt();
        (name.into(), length(|pair| pair.0 - pair.1) / length(|pair| pair.1))
    };
    let is_used = |var: &Var| ["tree", "output", "input"].iter().any(|name| model.weights.name(*var).starts_with(name));
    let errors: Vec<_> = model.weights.vars().filter(is_used).map(error).collect();
    assert_eq!(errors.len(), 11);
    errors
}

#[test]
fn the_mean_of_reinforce_over_every_pair_of_trees_is_the_true_gradient() {
    let trees = all_trees([0, WORDS]);
    let plain = Plain::of(&model(Branching::Learned).0.weights);
    let (firsts, seconds): (Vec<_>, Vec<_>) = trees.iter().flat_map(|a| trees.iter().map(move |b| (a, b))).unzip();
    let shares =
        firsts.iter().zip(&seconds).map(|(a, b)| (plain.probability(a, WORDS) * plain.probability(b, WORDS)) as f32);
    let errors = gradient_errors(shares.collect(), Some(&[firsts, seconds].concat()));
    assert!(errors.iter().all(|error| error.1 < 1e-3), "{errors:?}");
}

#[test]
fn the_mean_of_reinforce_over_its_own_draws_nears_the_true_gradient() {
    let errors = gradient_errors(vec![1.0 / 20_000.0; 20_000], None);
    assert!(errors.iter().all(|error| error.1 < 0.1), "{errors:?}");
}

#[test]
fn a_stored_tree_lstm_carries_the_second_word_to_its_root() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut example = || {
        let words: Vec<String> = (0..5).map(|_| random.char('a'..='d').into()).collect();
        LabelledText { label: words[1].clone(), words: words.into_iter().map(Into::into).collect() }
    };
    let text: Vec<_> = (0..300).map(|_| example()).collect();
    let size = Size { layers: 1, hidden: 8, embedding: 8 };
    let mut model = Classifier::new(size, Architecture::Tree(Branching::Learned), &text, None, 0);
    model.weights = train(&Examples { classifier: &model, train: &text, dev: &[], dropout: 0.0 }, &model.weights, 8);
    let model = Classifier::from_file(&ModelFile::read(&model.to_file().to_bytes()).unwrap()).unwrap();
    let dev: Vec<_> = (0..100).map(|_| example()).collect();
    let mut tape = Tape::inference(&model.weights);
    let (words, bounds) = model.embed(&mut tape, &dev.iter().map(|one| &one.words[..]).collect::<Vec<_>>());
    // Without the linear model's help.
    let logits = model.deep_logits(&mut tape, words, &bounds, 0.0).0;
    let found = tape[logits].rows().map(|row| &*model.description.labels.texts()[crate::layers::argmax(row)]);
    let right = found.zip(&dev).filter(|(found, one)| *found == one.label).count();
    assert!(right >= 95, "{right}");
}
