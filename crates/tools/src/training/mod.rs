//! Sees a network's training through: shows its progress, keeps its checkpoint, and writes what comes of it.

mod curve;
mod interruption;

use std::fmt::Display;
use std::hash::{Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use lichen_core::{Error, Reporter, Result, Unit, counted, read_file};
use lichen_formats::Output;
pub use lichen_neural::training::{Arithmetic, OptimizerKind, Plan};
use lichen_neural::training::{Diverged, Run, Task, Validation, Weights};
use lichen_neural::{Device, ModelFile, ModelFileError};

pub use self::curve::CURVE_HEADER;
use self::interruption::Interruption;

const MIN_TOKENS: usize = 10_000;
const STEPS: usize = 1000;
/// The most weights in a network. Training holds about 32 bytes for each.
const MAX_WEIGHTS: usize = 250_000_000;

/// What the user asked of a training. A size or dropout of `None` takes the model's default.
#[derive(Clone, Debug)]
pub struct TrainingOptions {
    /// The file to write the model to.
    pub model: PathBuf,
    /// The optimiser's settings, and when to stop.
    pub plan: Plan,
    /// The number of hidden layers.
    pub layers: Option<usize>,
    /// The units in each hidden layer.
    pub hidden: Option<usize>,
    /// The length of a word's or symbol's vector.
    pub embedding: Option<usize>,
    /// The dropout probability.
    pub dropout: Option<f32>,
    /// A file of word vectors, or a neural language model, to start the embeddings from.
    pub vectors: Option<PathBuf>,
    /// The file for the learning curve, which is CSV if it is named so, and otherwise SVG.
    pub curve: Option<PathBuf>,
}

/// A training whose outputs are open, so that a wrong path shows before the work and not after it.
pub struct Trainer<'a> {
    options: &'a TrainingOptions,
    reporter: &'a Reporter,
    began: Instant,
    /// The model's file, or `None` for a network that is part of an engine.
    model: Option<Output>,
    curve: Option<Output>,
    /// Why the training was cut short, if it was.
    failure: Option<Error>,
    keeps_checkpoint: bool,
}

impl<'a> Trainer<'a> {
    /// Opens the outputs of a training whose model is a file of its own.
    pub fn new(options: &'a TrainingOptions, reporter: &'a Reporter) -> Result<Self> {
        Ok(Self { model: Some(create_model(&options.model)?), ..Self::for_engine(options, Instant::now(), reporter)? })
    }

    /// A trainer for a network that is part of an engine, where `options.model` only names the checkpoint.
    pub fn for_engine(options: &'a TrainingOptions, began: Instant, reporter: &'a Reporter) -> Result<Self> {
        let curve = Output::optional(&options.curve)?;
        Ok(Self { options, reporter, began, model: None, curve, failure: None, keeps_checkpoint: false })
    }

    /// The checkpoint's path, for the caller to delete when its work is safe. It fails if the training was cut short.
    pub fn into_checkpoint(self) -> Result<PathBuf> {
        let checkpoint = self.checkpoint();
        self.failure.map_or(Ok(checkpoint), Err)
    }

    fn checkpoint(&self) -> PathBuf {
        self.options.model.with_added_extension("checkpoint")
    }

    /// Trains, and returns the best weights even if it was cut short. A checkpoint is resumed only if `inputs` are as
    /// they were.
    pub fn train(&mut self, task: &dyn Task, weights: &Weights, inputs: impl Hash) -> Result<Weights> {
        let count: usize = weights.vars().map(|var| weights[var].len()).sum();
        if count > MAX_WEIGHTS {
            let remedy = "use a smaller one";
            return Err(Error::new(format_args!(
                "the network has {count} weights, and the most is {MAX_WEIGHTS}; {remedy}"
            )));
        }
        let mut hasher = crc32fast::Hasher::new();
        // The arithmetic follows the device, and a training may go on on another.
        let plan = Plan { arithmetic: Arithmetic::F32, ..self.options.plan };
        (inputs, format!("{:?}", TrainingOptions { curve: None, plan, ..self.options.clone() })).hash(&mut hasher);
        let identity = hasher.finish();
        let mut run = Run::new(task, weights.clone(), self.options.plan, self.began);
        let path = self.checkpoint();
        if path.is_file() {
            let resume = |file: &ModelFile| run.resume(file, identity);
            let remedy = "run the same command as before, or delete this file to start afresh";
            if !open_model(&path, resume)? {
                return Err(Error::in_file(
                    &path,
                    format_args!("it is of a training with other text or options; {remedy}"),
                ));
            }
            self.reporter.notice(format_args!("Resuming from {}, {:.0}% done", path.display(), 100.0 * run.progress()));
        }
        if Device::current() != Device::Cpu {
            self.reporter.notice("Training on the GPU");
        }
        // On one of the pool's threads, so that an operation need not wake one.
        rayon::scope(|_| self.follow(&mut run, task.metric(), identity))?;
        if let Some((mut output, path)) = self.curve.take().zip(self.options.curve.as_ref()) {
            let curve = curve::written(path, run.validations(), task.metric());
            output.write_all(curve.as_bytes()).map_err(|cause| output.error(cause))?;
            output.finish()?;
        }
        if let Some(Validation { dev: Some(dev), epochs, .. }) = run.best_validation() {
            let why = if run.should_stop_early() { "Stopped early, and trained" } else { "In all it trained" };
            let why = format!("{why} on {}. ", counted(run.tokens() as usize, "token"));
            self.reporter
                .notice(format_args!("{why}The best dev {} was {dev:.2}, after {epochs:.1} epochs", task.metric()));
        }
        if (run.tokens() as usize) < MIN_TOKENS
            && run.validations().last().is_some_and(|last| last.epochs < 0.5)
            && self.failure.is_none()
        {
            self.reporter.notice("The time ran out before the network could learn much; raise --minutes");
        }
        Ok(run.into_best())
    }

    fn follow(&mut self, run: &mut Run, metric: &str, identity: u64) -> Result<()> {
        let mut task = self.reporter.task_in(Unit::Share, "", STEPS as u64);
        let interruption = Interruption::watch();
        let model = self.options.model.display();
        let mut next_save = Instant::now();
        let mut shown = None;
        while !run.is_finished() {
            let loss = match run.step() {
                Ok(loss) => shown.map_or(loss, |shown| 0.95 * shown + 0.05 * loss),
                Err(Diverged { update, rate }) => {
                    let cause = format!(
                        "the loss overflowed or became NaN at update {update}, with a learning rate of {rate:.2e}"
                    );
                    run.best_validation()
                        .filter(|_| self.model.is_some())
                        .ok_or_else(|| Error::Training { message: format!("{cause}; train with a lower --rate") })?;
                    self.failure = Some(Error::Training {
                        message: format!(
                            "{cause}; {model} is the last good model, and a lower --rate should go further"
                        ),
                    });
                    return Ok(());
                }
            };
            shown = Some(loss);
            task.set((run.progress() * STEPS as f64) as u64);
            task.name = format!("loss {loss:.3}");
            let is_interrupted = interruption.is_requested();
            if run.is_validation_due() || is_interrupted {
                let Validation { epochs, seconds, loss, dev } = run.validate();
                let dev = dev.map_or(String::new(), |dev| format!(", dev {metric} {dev:.2}"));
                self.reporter.notice(format_args!("Epoch {epochs:.2}, {seconds:.0} s: loss {loss:.3}{dev}"));
                let now = Instant::now();
                if !run.is_finished() && (is_interrupted || now >= next_save) {
                    save_model(Output::create(Some(&self.checkpoint()))?, run.checkpoint(identity))?;
                    // So that checkpoints take a small share of the time.
                    next_save = now + Duration::from_secs(1).max(50 * now.elapsed());
                }
            }
            if is_interrupted && !run.is_finished() {
                let kept =
                    self.model.as_ref().map_or(String::new(), |_| format!("{model} is the best model so far, and "));
                self.failure = Some(Error::Interrupted {
                    message: format!("interrupted; {kept}the same command goes on from here"),
                });
                self.keeps_checkpoint = true;
                return Ok(());
            }
        }
        Ok(())
    }

    /// Writes the model, and then fails if its training was cut short.
    pub fn finish(self, model: ModelFile) -> Result<()> {
        let checkpoint = self.checkpoint();
        self.model.map_or(Ok(()), |output| save_model(output, model))?;
        if !self.keeps_checkpoint && checkpoint.is_file() {
            std::fs::remove_file(&checkpoint).map_err(|cause| Error::writing(&checkpoint, cause))?;
        }
        self.failure.map_or(Ok(()), Err)
    }
}

/// Takes a twentieth of the examples, at most a thousand, as the dev set. Too few to spare give none.
pub fn hold_out<T>(examples: &mut Vec<T>, reporter: &Reporter) -> Vec<T> {
    let every = (examples.len() / 1000).max(20);
    let mut number = 0;
    if examples.len() < 400 {
        return Vec::new();
    }
    let is_held = |_: &mut T| {
        number += 1;
        number % every == 0 && number / every <= 1000
    };
    let held: Vec<T> = examples.extract_if(.., is_held).collect();
    reporter.notice(format_args!("With no --dev, {} sentences are held out to judge by", held.len()));
    held
}

/// Opens a model's file for writing. It refuses a `.gz` name, since a model is used in place.
pub(crate) fn create_model(path: &Path) -> Result<Output> {
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz")) {
        return Err(Error::in_file(path, "a model is used in place, so it cannot be gzipped; leave out .gz"));
    }
    Output::create(Some(path))
}

/// Writes a model with its record to the file that [`create_model`] opened, and closes it.
pub(crate) fn save_model(mut output: Output, model: ModelFile) -> Result<()> {
    output.write_all(&model.with_record().to_bytes()).map_err(|cause| output.error(cause))?;
    output.finish()
}

/// Reads a model's file and hands it to `read`. An error names the file.
pub fn open_model<T, E: From<ModelFileError> + Display>(
    path: &Path,
    read: impl FnOnce(&ModelFile) -> std::result::Result<T, E>,
) -> Result<T> {
    let bytes = read_file(path)?;
    ModelFile::read(&bytes)
        .map_err(E::from)
        .and_then(|file| read(&file))
        .map_err(|problem| Error::in_file(path, problem))
}
