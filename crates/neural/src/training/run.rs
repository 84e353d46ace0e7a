//! A training in progress: its updates, its checks on the dev examples, and all that is needed to resume it.

use std::time::Instant;

use lichen_tensor::autodiff::{Gradients, Optimizer, Tape};
use serde::{Deserialize, Serialize};

use super::plan::pace;
use super::{Plan, Task, Weights, batches};
use crate::ModelFile;

/// Updates between checks: an epoch's, within these bounds.
const CHECK_EVERY: [usize; 2] = [50, 3000];
/// Under a time limit, the most of it that may pass between checks, unless they are slow.
const LONGEST_UNCHECKED: f64 = 0.2;
/// Training stops when this many checks, and a third of them all, have come since the best.
const PATIENCE: usize = 5;
/// Updates between additions to the average, and the share of the run so far that it remembers.
const AVERAGE_EVERY: u64 = 16;
const AVERAGE_SPAN: f32 = 0.1;
/// So many batches share out their examples by length, since a recurrent layer runs for as long as a batch's longest.
/// They are few enough for the optimiser's momentum to span them.
const POOL: usize = 6;
/// A short text needs more epochs than the habit, to have this many updates.
const FEWEST_UPDATES: usize = 300;

const KIND: &str = "checkpoint";

pub struct Run<'a> {
    task: &'a dyn Task,
    plan: Plan,
    sizes: Vec<usize>,
    /// The most tokens to train on.
    quota: Option<f64>,
    weights: Weights,
    average: Weights,
    best: Weights,
    optimizer: Optimizer,
    gradients: Gradients,
    /// What is left of the epoch, last first.
    batches: Vec<Vec<usize>>,
    record: Record,
    /// Seconds that were spent before the instant.
    clock: (f64, Instant),
    /// Since the last check: the loss, the predictions and the updates.
    tally: (f64, usize, usize),
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Record {
    /// Tells this training from another.
    identity: u64,
    epochs_begun: u64,
    batches_left: usize,
    updates: u64,
    tokens: u64,
    seconds: f64,
    /// What it takes to judge one set of weights. Two are judged at the end.
    reserve: f64,
    checks: Vec<Check>,
    best: usize,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Check {
    pub epochs: f64,
    pub seconds: f64,
    /// In training, since the check before.
    pub loss: f64,
    pub dev: Option<f64>,
}

/// The loss or its gradient was not a number.
#[derive(Debug)]
pub struct Diverged {
    pub update: u64,
    pub rate: f32,
}

impl<'a> Run<'a> {
    /// A time limit counts from `began`.
    pub fn new(task: &'a dyn Task, weights: Weights, plan: Plan, began: Instant) -> Self {
        let habits = task.habits();
        let sizes = task.sizes();
        let epoch = sizes.iter().sum::<usize>();
        let batch = plan.batch.unwrap_or(habits.batch);
        let usual = habits.epochs.max(FEWEST_UPDATES.div_ceil(epoch.div_ceil(batch)));
        Self {
            quota: plan.epochs.or(plan.minutes.is_none().then_some(usual)).map(|epochs| epochs as f64 * epoch as f64),
            optimizer: Optimizer::new(plan.rule, &weights, plan.clip, plan.decay(habits)),
            gradients: Gradients::new(&weights),
            average: weights.clone(),
            best: weights.clone(),
            batches: Vec::new(),
            record: Record::default(),
            clock: (0.0, began),
            tally: (0.0, 0, 0),
            plan: Plan { batch: Some(batch), ..plan },
            task,
            sizes,
            weights,
        }
    }

    /// The whole training, unwatched.
    pub fn complete(self) -> Result<Weights, Diverged> {
        self.complete_watched(|_| ())
    }

    /// `show` is given the progress after each update.
    pub fn complete_watched(mut self, show: impl Fn(f64) + Sync) -> Result<Weights, Diverged> {
        rayon::scope(|_| {
            while !self.is_over() {
                self.step()?;
                show(self.progress());
                if self.is_due() {
                    self.check();
                }
            }
            Ok(())
        })?;
        Ok(self.into_best())
    }

    fn seconds(&self) -> f64 {
        self.clock.0 + self.clock.1.elapsed().as_secs_f64()
    }

    /// From 0 to 1.
    pub fn progress(&self) -> f64 {
        let spare = |minutes: f32| (60.0 * f64::from(minutes) - 2.2 * self.record.reserve).max(1e-9);
        let by_time = self.plan.minutes.map_or(0.0, |minutes| self.seconds() / spare(minutes));
        self.quota.map_or(0.0, |quota| self.record.tokens as f64 / quota).max(by_time).min(1.0)
    }

    pub fn has_stalled(&self) -> bool {
        self.record.checks.len() > self.record.best + PATIENCE.max(self.record.checks.len() / 3)
    }

    /// Never before a check of the last update.
    pub fn is_over(&self) -> bool {
        self.tally.2 == 0 && !self.record.checks.is_empty() && (self.progress() >= 1.0 || self.has_stalled())
    }

    pub fn is_due(&self) -> bool {
        let unchecked = self.seconds() - self.record.checks.last().map_or(0.0, |check| check.seconds);
        let longest = |minutes: f32| (LONGEST_UNCHECKED * 60.0 * f64::from(minutes)).max(20.0 * self.record.reserve);
        let is_late = self.plan.minutes.is_some_and(|minutes| unchecked > longest(minutes));
        self.tally.2 >= CHECK_EVERY[usize::from(!self.batches.is_empty())] || is_late || self.progress() >= 1.0
    }

    /// One update. Returns its loss for each prediction.
    pub fn step(&mut self) -> Result<f64, Diverged> {
        if self.batches.is_empty() {
            self.record.epochs_begun += 1;
            self.deal();
        }
        let examples = self.batches.pop().unwrap_or_default();
        let updates = self.optimizer.updates;
        let mut tape = Tape::training(&self.weights, self.plan.arithmetic, self.seed(updates << 1));
        let (terms, count) = self.task.loss(&mut tape, &examples);
        let loss = f64::from(tape[terms].iter().sum::<f32>());
        tape.backward(terms, &mut self.gradients);
        let rate = self.plan.peak_rate(self.task.habits()) * pace(self.progress(), updates);
        if !loss.is_finite()
            || !self.optimizer.step(&mut self.weights, &mut self.gradients, (count as f32).recip(), rate)
        {
            return Err(Diverged { update: updates + 1, rate });
        }
        if (updates + 1).is_multiple_of(AVERAGE_EVERY) {
            self.average.approach(&self.weights, (AVERAGE_EVERY as f32 / AVERAGE_SPAN / updates as f32).min(1.0));
        }
        self.record.tokens += examples.iter().map(|&example| self.sizes[example] as u64).sum::<u64>();
        self.tally = (self.tally.0 + loss, self.tally.1 + count, self.tally.2 + 1);
        Ok(loss / count as f64)
    }

    fn seed(&self, stream: u64) -> u64 {
        fastrand::Rng::with_seed(self.plan.seed).u64(..) ^ stream.wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }

    fn deal(&mut self) {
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

    /// Judges the averaged weights, and keeps them if they are the best so far. At first the average lags, so the
    /// weights themselves stand in for it, and at the end, when the rate is low, they are its rival.
    pub fn check(&mut self) -> Check {
        let began = Instant::now();
        let is_early = self.record.checks.is_empty();
        let is_last = self.progress() >= 1.0;
        let rivals = [(&self.weights, is_early || is_last), (&self.average, !is_early)];
        let rivals = rivals.into_iter().filter_map(|(weights, counts)| counts.then_some(weights));
        let judged: Vec<_> = rivals.filter(|one| one.are_finite()).map(|one| (self.task.judge(one), one)).collect();
        let figure = |dev: Option<f64>| dev.map_or(0.0, |dev| dev.min(f64::MAX));
        let winner = judged.iter().min_by(|a, b| figure(a.0).total_cmp(&figure(b.0)));
        let Record { checks, best, .. } = &self.record;
        let dev = winner.map_or(Some(f64::MAX), |winner| winner.0);
        if let Some((_, weights)) = winner.filter(|_| is_early || figure(dev) <= figure(checks[*best].dev)) {
            let is_better = is_early || dev.is_none() || dev < checks[*best].dev;
            self.record.best = if is_better { checks.len() } else { *best };
            self.best.approach(weights, 1.0);
        }
        self.record.reserve = began.elapsed().as_secs_f64() / judged.len().max(1) as f64;
        let (loss, count, _) = std::mem::take(&mut self.tally);
        let epochs = self.record.tokens as f64 / self.sizes.iter().sum::<usize>() as f64;
        let dev = dev.map(|dev| dev.min(f64::MAX));
        let check = Check { epochs, seconds: self.seconds(), loss: loss / count.max(1) as f64, dev };
        self.record.checks.push(check);
        check
    }

    pub fn tokens(&self) -> u64 {
        self.record.tokens
    }

    pub fn checks(&self) -> &[Check] {
        &self.record.checks
    }

    pub fn best_check(&self) -> Option<Check> {
        self.record.checks.get(self.record.best).copied()
    }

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

    /// To be taken just after a check.
    pub fn checkpoint(&mut self, identity: u64) -> ModelFile {
        let batches_left = self.batches.len();
        let updates = self.optimizer.updates;
        let seconds = self.seconds();
        let file = ModelFile::new(KIND, &Record { identity, batches_left, updates, seconds, ..self.record.clone() });
        self.stored().into_iter().fold(file, |file, (prefix, weights)| file.with_weights(prefix, weights))
    }

    /// Returns `false`, and changes nothing, if the checkpoint is of another training.
    pub fn resume(&mut self, file: &ModelFile, identity: u64) -> Result<bool, String> {
        let record: Record = file.description(KIND)?;
        if record.identity != identity {
            return Ok(false);
        }
        self.stored().into_iter().try_for_each(|(prefix, weights)| file.fill(prefix, weights))?;
        self.optimizer.updates = record.updates;
        self.clock.0 = record.seconds;
        self.record = record;
        self.deal();
        self.batches.truncate(self.record.batches_left);
        Ok(true)
    }
}
