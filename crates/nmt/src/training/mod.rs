//! Trains an engine's own network, new or from a base, and then its gate on pairs that the network has not seen.

mod characters;
mod counts;
mod subwords;

use std::path::{Path, PathBuf};

use lichen_core::{Deadline, Error, FusionMethod, Result, counted};
use lichen_hub::Base;
use lichen_memory::{SentencePair, TrainingJob, set_aside};
use lichen_neural::gate::Gate;
use lichen_neural::tokenizer::{Side, Subwords};
use lichen_neural::translator::{Dropout, Examples, Shape, TrainableModel};
use lichen_neural::{Files, Precision};
use lichen_store::{GateKind, NetworkKind, Provenance};
use lichen_symbolic::Tables;
use lichen_tools::training::{Arithmetic, Plan, Trainer, TrainingOptions};
use rustc_hash::FxHashSet;
use tempfile::TempDir;

pub use self::counts::LexiconSource;
use crate::gate;
use crate::guided::Guided;
use crate::model::{Example, TranslationModel};

/// The most pieces of the dev pairs that each validation during training reads.
const VALIDATION_PIECES: usize = 8000;
/// The batch size for fine-tuning. A base is so large that minutes buy few updates, and many small ones do more.
const FINE_TUNING_BATCH: usize = 400;

/// How an engine's network is trained. An option that is `None` is chosen by the amount of text and time.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NetworkOptions {
    /// The most passes over the pairs.
    pub epochs: Option<usize>,
    /// The number of layers of a new network.
    pub layers: Option<usize>,
    /// The width of a new network's layers.
    pub hidden: Option<usize>,
    /// The share of units that are dropped in training.
    pub dropout: Option<f32>,
    /// The peak learning rate.
    pub rate: Option<f32>,
    /// The count-based models that are fused with the network, and trained with it.
    pub counts: Vec<FusionMethod>,
    /// A plain lexicon to take the place of Lichen's own, for the bias and the interpolation.
    pub lexicon: Option<LexiconSource>,
    /// One ε for all pieces, in the lexicon's bias.
    pub epsilon: Option<f32>,
    /// Whether a recurrent network attends to just one source piece at each step.
    pub hard_attention: bool,
    /// The SVG or CSV file for the learning curve.
    pub curve: Option<PathBuf>,
}

/// Trains the network of one build.
pub struct NetworkTrainer<'a> {
    options: &'a NetworkOptions,
    precision: Precision,
    job: TrainingJob<'a>,
    kind: NetworkKind,
    /// The network's files, until the engine is saved.
    folder: TempDir,
    /// The path after which the checkpoint is named.
    place: PathBuf,
}

/// A trained network and its gate, with what the rest of the build needs from the training.
pub struct TrainedNetwork {
    /// The network and its gate, with tables that still lack the pairs that were set aside.
    pub guided: Guided,
    /// The deadline of the build's remaining steps.
    pub deadline: Deadline,
    /// The steps to take once those pairs are no longer needed for tuning.
    pub deferred: Deferred,
}

/// The last steps of a network's training, which wait until all tuning is done.
pub struct Deferred {
    /// The tables of all the pairs, if some were set aside.
    tables: Option<Tables>,
    checkpoint: PathBuf,
}

impl<'a> NetworkTrainer<'a> {
    /// Prepares to train a network of some `kind`. With a `place`, its checkpoint is kept beside that path, so that an
    /// interrupted build can go on.
    pub fn new(
        job: TrainingJob<'a>,
        kind: NetworkKind,
        options: &'a NetworkOptions,
        precision: Precision,
        place: Option<&Path>,
    ) -> Result<Self> {
        let folder = TempDir::with_prefix("lichen-").map_err(|cause| Error::writing(&std::env::temp_dir(), cause))?;
        let place = place.map_or(folder.path().join("network"), Path::to_owned);
        Ok(Self { options, precision, job, kind, folder, place })
    }

    /// Trains a new network, or fine-tunes `base`. With `refines`, the gate is then fitted to the network.
    ///
    /// `synthesize` makes more pairs for a new network, given those that it is to be trained on.
    pub fn train(
        self,
        base: Option<(Base, TranslationModel)>,
        gate: Option<Gate>,
        refines: bool,
        synthesize: impl FnOnce(&[SentencePair]) -> Result<Vec<SentencePair<'static>>>,
    ) -> Result<TrainedNetwork> {
        let TrainingJob { texts, dev, has_own_dev, reporter, .. } = self.job;
        let mut held = if has_own_dev { set_aside(texts) } else { dev.to_vec() };
        held.truncate(if has_own_dev { usize::from(gate.is_some()) * held.len() / 2 } else { usize::MAX });
        let hidden: FxHashSet<&str> = held.iter().map(|pair| &*pair.source).collect();
        let seen: Vec<SentencePair> = texts.iter().filter(|pair| !hidden.contains(&*pair.source)).cloned().collect();

        let fusion_methods = &self.options.counts[..];
        let synthetic = if base.is_none() { synthesize(&seen)? } else { Vec::new() };
        let record = base.as_ref().and_then(|(_, model)| model.provenance.base.clone());
        let provenance = Provenance { base: record, network: Some(self.kind) };
        let (untrained, mut trainable) = match base {
            Some((base, model)) => characters::add_missing(model, &base.folder, &self, fusion_methods)?,
            None => self.new_network(&[&seen[..], &synthetic].concat(), fusion_methods)?,
        };
        let [seen, synthetic, held, dev] = [&seen[..], &synthetic, &held, dev].map(|texts| untrained.examples(texts));
        let tuning = untrained.examples(self.job.tuning_pairs());
        if seen.is_empty() {
            return Err(Error::new(
                "no pair is short enough to learn from; give sentences with their translations, line for line",
            ));
        }
        // Counted now, so that the training can have all the time that is left.
        let (tables, all_tables) = match gate {
            Some(_) => {
                (untrained.tables(&seen), (!held.is_empty()).then(|| untrained.tables(&untrained.examples(texts))))
            }
            None => (untrained.tables([]), None),
        };
        let encode = |one: &Example| untrained.training_example(&one.source, &one.target);
        let train: Vec<_> = seen.iter().chain(&synthetic).map(encode).collect();
        let (counts, counts_file) = counts::count(&untrained.codec.tokenizer, &train, self.options)?;
        let validation: Vec<_> =
            gate::sample(&dev, VALIDATION_PIECES, &mut fastrand::Rng::with_seed(0)).into_iter().map(encode).collect();
        drop(untrained);

        let (minutes, afterwards) = self.job.budget.around_training(if self.job.compares { 1.0 } else { 0.5 });
        let options = self.training_options(minutes);
        let mut trainer = Trainer::for_engine(&options, self.job.budget.began, reporter)?;
        reporter.notice(format_args!("Training the network on {}", counted(train.len(), "pair")));
        let examples = Examples::new(&trainable, &train, &validation, counts.as_deref(), self.dropout(train.len()));
        trainable.weights = trainer.train(
            &examples,
            &trainable.weights,
            (&train, &validation, fusion_methods, format!("{:?}", (self.kind, &self.options))),
        )?;
        let checkpoint = trainer.into_checkpoint()?;
        let deadline = afterwards();
        let mut files = trainable.files();
        files.extend(counts_file);
        drop(trainable);
        self.write(files)?;
        let model = self.open(provenance)?.kept_in(self.folder);

        let unseen: Vec<&Example> = tuning.iter().chain(held.iter().filter(|_| has_own_dev)).collect();
        let gate = gate.map(|gate| match refines && !unseen.is_empty() {
            true => {
                let deadline = deadline.part(if self.job.compares { 0.25 } else { 0.8 });
                (gate::adapted(&gate, &model, &tables, &unseen, self.job, deadline), GateKind::Refined)
            }
            false => (gate, GateKind::Shipped),
        });
        Ok(TrainedNetwork {
            guided: Guided::new(model, tables, gate),
            deadline,
            deferred: Deferred { tables: all_tables, checkpoint },
        })
    }

    /// A new network to train, after a model whose codec encodes text for it.
    fn new_network(
        &self,
        texts: &[SentencePair],
        fusion_methods: &[FusionMethod],
    ) -> Result<(TranslationModel, TrainableModel)> {
        let TrainingJob { seed, budget, reporter, .. } = self.job;
        let subwords = subwords::learn(texts);
        let tokenizer = subwords.tokenizer();
        let is_rnn = self.kind == NetworkKind::Rnn;
        // A wider network learns more from each pair, and sees fewer of them.
        let width = match (texts.len(), budget.minutes.unwrap_or(f32::MAX)) {
            (..3000, _) | (_, ..4.0) => 128,
            (..100_000, _) | (_, ..120.0) => 256,
            _ => 512,
        };
        let shape = Shape {
            layers: self.options.layers.unwrap_or(if is_rnn { 2 } else { 3 }),
            width: self.options.hidden.unwrap_or(width),
            has_hard_attention: self.options.hard_attention,
        };
        let make = if is_rnn { TrainableModel::recurrent } else { TrainableModel::transformer };
        reporter.notice(format_args!("Learned {}", counted(tokenizer.size(Side::Source), "subword")));
        self.write([make(shape, &tokenizer, &[], 0).files(), vec![(Subwords::FILE, subwords.to_bytes())]].concat())?;
        Ok((self.open(Provenance::default())?, make(shape, &tokenizer, fusion_methods, seed)))
    }

    /// The dropout, which is higher when there are few pairs for the time, since each is then seen more often.
    fn dropout(&self, pairs: usize) -> Dropout {
        let usual = match (self.kind, pairs as f32 / self.job.budget.minutes.unwrap_or(20.0)) {
            (NetworkKind::FineTuned, _) => {
                return Dropout { units: self.options.dropout.unwrap_or(0.05), pieces: 0.0 };
            }
            (_, ..2000.0) => 0.25,
            (_, ..8000.0) => 0.15,
            _ => 0.05,
        };
        let units = self.options.dropout.unwrap_or(usual);
        Dropout { units, pieces: 0.3 * units }
    }

    fn training_options(&self, minutes: Option<f32>) -> TrainingOptions {
        let usual = Plan::with_seed(self.job.seed);
        let batch = (self.kind == NetworkKind::FineTuned).then_some(FINE_TUNING_BATCH);
        let plan = Plan {
            minutes,
            epochs: self.options.epochs,
            rate: self.options.rate,
            batch,
            arithmetic: Arithmetic::fastest(),
            ..usual
        };

        TrainingOptions {
            model: self.place.clone(),
            plan,
            layers: None,
            hidden: None,
            embedding: None,
            dropout: None,
            vectors: None,
            curve: self.options.curve.clone(),
        }
    }

    fn write(&self, files: Files) -> Result<()> {
        let mut paths = files.into_iter().map(|(name, bytes)| (self.folder.path().join(name), bytes));
        paths.try_for_each(|(path, bytes)| std::fs::write(&path, bytes).map_err(|cause| Error::writing(&path, cause)))
    }

    fn open(&self, provenance: Provenance) -> Result<TranslationModel> {
        TranslationModel::open(
            self.folder.path(),
            provenance,
            self.job.languages,
            self.job.is_tokenized,
            self.precision,
        )
    }
}

impl Deferred {
    /// Gives `guided` the tables of all the pairs, and removes the checkpoint.
    pub fn finish(self, guided: &mut Guided) -> Result<()> {
        self.tables.into_iter().for_each(|tables| guided.tables = tables.into());
        match self.checkpoint.is_file() {
            true => std::fs::remove_file(&self.checkpoint).map_err(|cause| Error::writing(&self.checkpoint, cause)),
            false => Ok(()),
        }
    }
}
