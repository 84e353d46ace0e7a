//! A training in progress: its updates, its validations, and all that is needed to resume it.

use std::time::Instant;

use lichen_tensor::autodiff::{Gradients, Optimizer, Tape};
use serde::{Deserialize, Serialize};

use super::plan::lr_schedule;
use super::{Plan, Task, Weights, batches};
use crate::{ModelFile, ModelFileError};

/// The fewest and the most updates between validations. Within these bounds there is one for each epoch.
const VALIDATE_EVERY: [usize; 2] = [50, 3000];
/// The largest share of a time limit that may pass between validations, unless they are slow.
const MAX_UNVALIDATED: f64 = 0.2;
/// Training stops early when this many validations, and a third of them all, have come since the best.
const PATIENCE: usize = 5;
/// The updates between additions to the running average of the weights.
const AVERAGE_EVERY: u64 = 16;
/// The share of the run so far that the running average remembers.
const AVERAGE_SPAN: f32 = 0.1;
/// How many batches share out their examples by length, since a recurrent layer runs for as long as a batch's longest.
/// They are few enough for the optimiser's momentum to span them.
const POOL: usize = 6;
/// The fewest updates in a training of default length. A short text gets more epochs to reach it.
const MIN_UPDATES: usize = 300;

const KIND: &str = "checkpoint";

/// The training loop, with weight averaging and early stopping. A caller may drive it one update at a time.
pub struct Run<'a> {
    task: &'a dyn Task,
    plan: Plan,
    sizes: Vec<usize>,
    /// The most tokens to train on.
    token_budget: Option<f64>,
    weights: Weights,
    average: Weights,
    best: Weights,
    optimizer: Optimizer,
    gradients: Gradients,
    /// The batches that are left of the epoch, last first.
    batches: Vec<Vec<usize>>,
    record: Record,
    /// The seconds that were spent before `began`, by the run that this one resumes.
    earlier_seconds: f64,
    began: Instant,
    running: Totals,
}

/// Sums over the updates since the last validation.
#[derive(Default)]
struct Totals {
    loss: f64,
    predictions: usize,
    updates: usize,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Record {
    /// A hash that tells this training from another.
    identity: u64,
    epochs_begun: u64,
    batches_left: usize,
    updates: u64,
    tokens: u64,
    seconds: f64,
    /// The seconds that it takes to validate one set of weights. Two are validated at the end.
    reserve: f64,
    checks: Vec<Validation>,
    best: usize,
}

/// One point of the learning curve.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Validation {
    /// The passes over the training set so far.
    pub epochs: f64,
    /// The time spent so far.
    pub seconds: f64,
    /// The mean training loss since the validation before.
    pub loss: f64,
    /// The task's metric on the validation set, if there is one.
    pub dev: Option<f64>,
}

/// The error of a training whose loss or gradient was not finite.
#[derive(Debug)]
pub struct Diverged {
    /// The number of the update that failed, from 1.
    pub update: u64,
    /// The learning rate at that update.
    pub rate: f32,
}

impl<'a> Run<'a> {
    /// Starts to train `weights` on a task. A time limit counts from `began`.
    pub fn new(task: &'a dyn Task, weights: Weights, plan: Plan, began: Instant) -> Self {
        let defaults = task.defaults();
        let sizes = task.sizes();
        let epoch = sizes.iter().sum::<usize>();
        let batch = plan.batch.unwrap_or(defaults.batch);
        let default_epochs = defaults.epochs.max(MIN_UPDATES.div_ceil(epoch.div_ceil(batch)));
        Self {
            token_budget: plan
                .epochs
                .or(plan.minutes.is_none().then_some(default_epochs))
                .map(|epochs| epochs as f64 * epoch as f64),
            optimizer: Optimizer::new(plan.rule, &weights, plan.clip, plan.decay(defaults)),
            gradients: Gradients::new(&weights),
            average: weights.clone(),
            best: weights.clone(),
            batches: Vec::new(),
            record: Record::default(),
            earlier_seconds: 0.0,
            began,
            running: Totals::default(),
            plan: Plan { batch: Some(batch), ..plan },
            task,
            sizes,
            weights,
        }
    }

    /// Trains to the end, and returns the best weights.
    pub fn train(self) -> Result<Weights, Diverged> {
        self.train_with_progress(|_| ())
    }

    /// Trains to the end, calling `show` with the progress after each update, and returns the best weights.
    pub fn train_with_progress(mut self, show: impl Fn(f64) + Sync) -> Result<Weights, Diverged> {
        rayon::scope(|_| {
            while !self.is_finished() {
                self.step()?;
                show(self.progress());
                if self.is_validation_due() {
                    self.validate();
                }
            }
            Ok(())
        })?;
        Ok(self.into_best())
    }

    fn seconds(&self) -> f64 {
        self.earlier_seconds + self.began.elapsed().as_secs_f64()
    }

    /// The share of the epochs or of the time that is used up, from 0 to 1.
    pub fn progress(&self) -> f64 {
        let spare = |minutes: f32| (60.0 * f64::from(minutes) - 2.2 * self.record.reserve).max(1e-9);
        let by_time = self.plan.minutes.map_or(0.0, |minutes| self.seconds() / spare(minutes));
        self.token_budget.map_or(0.0, |token_budget| self.record.tokens as f64 / token_budget).max(by_time).min(1.0)
    }

    /// Whether the validation metric has not improved for too long.
    pub fn should_stop_early(&self) -> bool {
        self.record.checks.len() > self.record.best + PATIENCE.max(self.record.checks.len() / 3)
    }

    /// Whether the training should end. That is never so before the last update has been validated.
    pub fn is_finished(&self) -> bool {
        self.running.updates == 0
            && !self.record.checks.is_empty()
            && (self.progress() >= 1.0 || self.should_stop_early())
    }

    /// Whether [`Self::validate`] should be called before the next update.
    pub fn is_validation_due(&self) -> bool {
        let unchecked = self.seconds() - self.record.checks.last().map_or(0.0, |check| check.seconds);
        let longest = |minutes: f32| (MAX_UNVALIDATED * 60.0 * f64::from(minutes)).max(20.0 * self.record.reserve);
        let is_late = self.plan.minutes.is_some_and(|minutes| unchecked > longest(minutes));
        self.running.updates >= VALIDATE_EVERY[usize::from(!self.batches.is_empty())]
            || is_late
            || self.progress() >= 1.0
    }

    /// Makes one update, and returns its mean loss for a prediction.
    pub fn step(&mut self) -> Result<f64, Diverged> {
        if self.batches.is_empty() {
            self.record.epochs_begun += 1;
            self.shuffle_batches();
        }
        let examples = self.batches.pop().unwrap_or_default();
        let updates = self.optimizer.updates;
        let mut tape = Tape::training(&self.weights, self.plan.arithmetic, self.seed(updates << 1));
        let (terms, count) = self.task.loss(&mut tape, &examples);
        let loss = f64::from(tape[terms].iter().sum::<f32>());
        tape.backward(terms, &mut self.gradients);
        let rate = self.plan.peak_rate(self.task.defaults()) * lr_schedule(self.progress(), updates);
        if !loss.is_finite()
            || !self.optimizer.step(&mut self.weights, &mut self.gradients, (count as f32).recip(), rate)
        {
            return Err(Diverged { update: updates + 1, rate });
        }
        if (updates + 1).is_multiple_of(AVERAGE_EVERY) {
            self.average.lerp(&self.weights, (AVERAGE_EVERY as f32 / AVERAGE_SPAN / updates as f32).min(1.0));
        }
        self.record.tokens += examples.iter().map(|&example| self.sizes[example] as u64).sum::<u64>();
        self.running.loss += loss;
        self.running.predictions += count;
        self.running.updates += 1;
        Ok(loss / count as f64)
    }

    fn seed(&self, stream: u64) -> u64 {
        fastrand::Rng::with_seed(self.plan.seed).u64(..) ^ stream.wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }

    fn shuffle_batches(&mut self) {
        let mut order = Vec::from_iter(0..self.sizes.len());
        let mut random = fastrand::Rng::with_seed(self.seed(self.record.epochs_begun << 1 | 1));
        let batch = self.plan.batch.unwrap_or(1);
        random.shuffle(&mut order);
        let size = |example: &usize| self.sizes[*example];
        self.batches.clear();
        for pool in batches(&order, POOL * batch, size).into_iter().rev() {
            let mut pool = pool.to_vec();
            let first = self.batches.len();
            pool.sort_by_key(size);
            let total = pool.iter().map(size).sum::<usize>().max(1);
            let mut done = 0;
            let count = total.div_ceil(batch).min(POOL);
            self.batches.resize(first + count, Vec::new());
            for example in pool {
                self.batches[first + (done * count / total).min(count - 1)].push(example);
                done += size(&example);
            }
            random.shuffle(&mut self.batches[first..]);
        }
        self.batches.retain(|examples| !examples.is_empty());
    }

    /// Validates the averaged weights, and keeps them if they are the best so far. At first the average lags, so the
    /// latest weights stand in for it, and at the end, when the rate is low, both are tried.
    pub fn validate(&mut self) -> Validation {
        let began = Instant::now();
        let is_early = self.record.checks.is_empty();
        let is_last = self.progress() >= 1.0;
        let candidates = [(&self.weights, is_early || is_last), (&self.average, !is_early)];
        let candidates = candidates.into_iter().filter_map(|(weights, counts)| counts.then_some(weights));
        let validated: Vec<_> =
            candidates.filter(|one| one.are_finite()).map(|one| (self.task.validate(one), one)).collect();
        let figure = |dev: Option<f64>| dev.map_or(0.0, |dev| dev.min(f64::MAX));
        let winner = validated.iter().min_by(|a, b| figure(a.0).total_cmp(&figure(b.0)));
        let Record { checks, best, .. } = &self.record;
        let dev = winner.map_or(Some(f64::MAX), |winner| winner.0);
        if let Some((_, weights)) = winner.filter(|_| is_early || figure(dev) <= figure(checks[*best].dev)) {
            let is_better = is_early || dev.is_none() || dev < checks[*best].dev;
            self.record.best = if is_better { checks.len() } else { *best };
            self.best.lerp(weights, 1.0);
        }
        self.record.reserve = began.elapsed().as_secs_f64() / validated.len().max(1) as f64;
        let Totals { loss, predictions, .. } = std::mem::take(&mut self.running);
        let epochs = self.record.tokens as f64 / self.sizes.iter().sum::<usize>() as f64;
        let dev = dev.map(|dev| dev.min(f64::MAX));
        let check = Validation { epochs, seconds: self.seconds(), loss: loss / predictions.max(1) as f64, dev };
        self.record.checks.push(check);
        check
    }

    /// The tokens trained on so far, counting each epoch's.
    pub fn tokens(&self) -> u64 {
        self.record.tokens
    }

    /// Every validation so far, oldest first.
    pub fn validations(&self) -> &[Validation] {
        &self.record.checks
    }

    /// The validation with the best metric, or `None` before the first.
    pub fn best_validation(&self) -> Option<Validation> {
        self.record.checks.get(self.record.best).copied()
    }

    /// The weights that validated best.
    pub fn into_best(self) -> Weights {
        self.best
    }

    fn stored(&mut self) -> [(&'static str, &mut Weights); 5] {
        let [means, squares] = &mut self.optimizer.moments;
        [
            ("", &mut self.weights),
            ("average.", &mut self.average),
            ("best.", &mut self.best),
            ("mean.", means),
            ("square.", squares),
        ]
    }

    /// All that is needed to resume, to be taken just after a validation. `identity` is a hash of the data and the
    /// options.
    pub fn checkpoint(&mut self, identity: u64) -> ModelFile {
        let batches_left = self.batches.len();
        let updates = self.optimizer.updates;
        let seconds = self.seconds();
        let file = ModelFile::new(KIND, &Record { identity, batches_left, updates, seconds, ..self.record.clone() });
        self.stored().into_iter().fold(file, |file, (prefix, weights)| file.with_weights(prefix, weights))
    }

    /// Continues from a checkpoint. Returns `false`, and changes nothing, if its `identity` is another training's.
    pub fn resume(&mut self, file: &ModelFile, identity: u64) -> Result<bool, ModelFileError> {
        let record: Record = file.description(KIND)?;
        if record.identity != identity {
            return Ok(false);
        }
        self.stored().into_iter().try_for_each(|(prefix, weights)| file.fill(prefix, weights))?;
        self.optimizer.updates = record.updates;
        self.earlier_seconds = record.seconds;
        self.record = record;
        self.shuffle_batches();
        self.batches.truncate(self.record.batches_left);
        Ok(true)
    }
}
