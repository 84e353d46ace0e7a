use std::time::Instant;

use lichen_tensor::autodiff::{Tape, Var};

use super::*;
use crate::ModelFile;
use crate::layers::Builder;

pub fn train(task: &dyn Task, weights: &Weights, epochs: usize) -> Weights {
    let plan = Plan { epochs: Some(epochs), batch: Some(64), rate: Some(0.02), ..Plan::with_seed(1) };
    Run::new(task, weights.clone(), plan, Instant::now()).train().unwrap()
}

/// A coin that came up heads three times in four. The dev coin's chance is `dev`.
struct Coin {
    logits: Var,
    dev: Option<f64>,
}

fn coin(dev: Option<f64>) -> (Coin, Weights) {
    let mut builder = Builder::new(0);
    (Coin { logits: builder.table("logits", [1, 2], 0.0), dev }, builder.weights)
}

impl Coin {
    fn probability(&self, weights: &Weights) -> f64 {
        1.0 / (1.0 + f64::from(weights[self.logits][1] - weights[self.logits][0]).exp())
    }
}

impl Task for Coin {
    fn metric(&self) -> &'static str {
        "distance"
    }

    fn defaults(&self) -> Hyperparameters {
        Hyperparameters { rate: 0.003, decay: 0.0, batch: 8, epochs: 40 }
    }

    fn sizes(&self) -> Vec<usize> {
        vec![1; 400]
    }

    fn loss(&self, tape: &mut Tape, examples: &[usize]) -> (Var, usize) {
        let answers: Vec<u32> = examples.iter().map(|example| (example % 4 == 0).into()).collect();
        let logits = tape.gather_rows(self.logits, vec![0; answers.len()]);
        (tape.cross_entropy(logits, &answers), answers.len())
    }

    fn validate(&self, weights: &Weights) -> Option<f64> {
        Some((self.dev? - self.probability(weights)).abs())
    }
}

#[test]
fn both_rules_find_the_likeliest_chance() {
    let (coin, weights) = coin(None);
    for rule in [OptimizerKind::AdamW, OptimizerKind::Sgd] {
        let trained = Run::new(&coin, weights.clone(), Plan { rule, ..Plan::with_seed(0) }, Instant::now()).train();
        assert!((coin.probability(&trained.unwrap()) - 0.75).abs() < 0.02, "{rule:?}");
    }
}

#[test]
fn training_stops_early_with_the_best_weights() {
    let (coin, weights) = coin(Some(0.6));
    let mut run = Run::new(&coin, weights, Plan::with_seed(0), Instant::now());
    while !run.is_finished() {
        run.step().unwrap();
        run.is_validation_due().then(|| run.validate());
    }
    assert!(run.progress() < 0.5);
    assert!((coin.probability(&run.into_best()) - 0.6).abs() < 0.04);
}

#[test]
fn a_resumed_run_ends_as_an_unbroken_one_does() {
    let (coin, weights) = coin(None);
    let start = || Run::new(&coin, weights.clone(), Plan::with_seed(0), Instant::now());
    let mut first = start();
    let mut second = start();
    (0..77).for_each(|_| _ = first.step().unwrap());
    first.validate();
    let file = ModelFile::read(&first.checkpoint(5).to_bytes()).unwrap();
    assert_eq!([6, 5].map(|identity| second.resume(&file, identity).unwrap()), [false, true]);
    assert_eq!(coin.probability(&second.train().unwrap()), coin.probability(&start().train().unwrap()));
}
