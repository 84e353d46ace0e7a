//! Fits a hybrid's weights: on the phrase system's lists, and then on those of the joint search as well.

use lichen_core::metrics::{Metric, Statistics};
use lichen_core::{Deadline, Error, Result, Word, dot};
use lichen_decoding::{Method, Options};
use lichen_memory::{MIN_TO_TUNE, SentencePair, TrainingJob};
use lichen_neural::joint::{AffiliatedPair, Examples, JointModel};
use lichen_neural::training::{Arithmetic, Plan, Run};
use lichen_nmt::TranslationModel;
use lichen_search::tuning::{Candidates, Tuner};

use super::spelling::affiliations;
use super::{Hybrid, HybridDecoder, Rescorer, Settings};
use crate::features::PENALTIES;
use crate::options::{PhraseOptions, Tuning};
use crate::system::PhraseSystem;
use crate::train::PhraseTrainer;
use crate::tune::{DevPair, tuning_statistics};

/// The most dev pairs to tune on. A few dozen weights need no more.
const MAX_PAIRS: usize = 1000;
/// The most dev pairs with a pretrained network, which scores few lists a second.
const MAX_PAIRS_WITH_BASE: usize = 300;
/// The most dev pairs that the joint search translates.
const MAX_SEARCHED: usize = 300;

/// A translation of a dev pair: its feature values, and the metric's statistics against the reference.
struct Candidate {
    features: Vec<f32>,
    statistics: Statistics,
}

type List = Vec<Candidate>;

impl Hybrid {
    /// A hybrid with default weights, or `None` if there is nothing to join to the phrase system.
    pub fn new(
        system: &PhraseSystem,
        network: Option<&TranslationModel>,
        rescorers: Vec<Rescorer>,
        joint: Option<JointModel>,
    ) -> Option<Self> {
        let mut names = Vec::from_iter(network.map(|_| "Network0".to_owned()));
        names.extend(joint.as_ref().map(|_| "JointModel0".to_owned()));
        names.extend((0..rescorers.len()).map(|number| format!("Rescorer{number}")));
        if names.is_empty() {
            return None;
        }
        let (weights, lattice) = expand(&system.weights(), &default_summary(names.len()));
        let provenances = rescorers.iter().map(Rescorer::provenance).collect();
        let settings = Settings { names, rerank: weights.clone(), joint: weights, lattice, rescorers: provenances };
        Some(Self { settings, rescorers, joint })
    }
}

/// The few weights that are fitted first: of the phrase system's score as a whole, of a word, and of each new feature.
fn default_summary(new_features: usize) -> Vec<f32> {
    [vec![0.5, -0.5], vec![1.0 / new_features as f32; new_features]].concat()
}

/// The weights of all the features and those for lattices, from the phrase system's own and a summary.
fn expand(own: &[f32], summary: &[f32]) -> (Vec<f32>, [f32; 3]) {
    let new = &summary[2..];
    let scale = (summary[0].abs() + 0.5 * new.iter().map(|weight| weight.abs()).sum::<f32>()).max(1e-9).recip();
    let whole = (scale * summary[0]).max(0.05);
    let mut weights: Vec<f32> =
        own.iter().map(|weight| whole * weight).chain(new.iter().map(|weight| scale * weight)).collect();
    weights[own.len() - PENALTIES.len()] += scale * summary[1];
    let lattice = [weights[own.len()], whole, -scale * summary[1]];
    (weights, lattice)
}

/// Tunes a hybrid on dev pairs that may come in several batches. It keeps their lists, which are slow to make.
pub struct HybridTuner<'a> {
    network: Option<&'a TranslationModel>,
    job: TrainingJob<'a>,
    options: &'a PhraseOptions,
    lists: Vec<PairLists>,
}

/// The candidates for one dev pair.
struct PairLists {
    reranked: List,
    /// The joint search's list, if there was time for it.
    searched: Option<List>,
}

impl<'a> HybridTuner<'a> {
    /// Prepares to tune a hybrid with `network`, by the objective in `options`.
    pub fn new(network: Option<&'a TranslationModel>, job: TrainingJob<'a>, options: &'a PhraseOptions) -> Self {
        Self { network, job, options, lists: Vec::new() }
    }

    /// Fits the weights to the pairs of the earlier calls, and to as many of `pairs` as there is time for.
    pub fn tune(&mut self, hybrid: &mut Hybrid, system: &PhraseSystem, pairs: &[SentencePair], deadline: Deadline) {
        let Self { network, job, options, .. } = *self;
        let has_base = network.is_some_and(|model| model.provenance.base.is_some());
        let mut dev = system.dev_pairs(pairs);
        let max_pairs = if has_base { MAX_PAIRS_WITH_BASE } else { MAX_PAIRS };
        dev.truncate(max_pairs - self.lists.len());
        if self.lists.len() + dev.len() < MIN_TO_TUNE / 2 || options.tuning == Tuning::None {
            return;
        }
        let metric = system.metric(options.objective);
        let mut random = fastrand::Rng::with_seed(job.seed);
        let earlier = self.lists.len();
        let reranked =
            HybridDecoder { hybrid, system, network }.lists(&dev, Method::Rerank, metric, job, deadline.part(0.45));
        self.lists.extend(reranked.into_iter().map(|reranked| PairLists { reranked, searched: None }));
        self.fit_reranking(&mut hybrid.settings, &system.weights(), metric, &mut random);

        if network.is_some() || hybrid.joint.is_some() {
            let room = MAX_SEARCHED - self.lists.iter().filter(|lists| lists.searched.is_some()).count();
            let dev = &dev[..room.min(self.lists.len() - earlier)];
            let searched =
                HybridDecoder { hybrid, system, network }.lists(dev, Method::Joint, metric, job, deadline.part(0.8));
            self.lists[earlier..].iter_mut().zip(searched).for_each(|(lists, found)| lists.searched = Some(found));
            let lists = self.lists.iter().map(|lists| lists.searched.as_ref().unwrap_or(&lists.reranked));
            hybrid.settings.joint =
                Tuner::Mira.tune(&candidates(lists, <[f32]>::to_vec), metric, &hybrid.settings.rerank, &mut random);
        }
    }

    /// Fits the weights for reranking, given the phrase system's `own`. MERT fits a summary of them, and MIRA goes on
    /// from there.
    fn fit_reranking(&self, settings: &mut Settings, own: &[f32], metric: Metric, random: &mut fastrand::Rng) {
        let lists = || self.lists.iter().map(|lists| &lists.reranked);
        let summarise = |all: &[f32]| {
            [&[dot(own, &all[..own.len()]), all[own.len() - PENALTIES.len()]], &all[own.len()..]].concat()
        };
        let summary =
            Tuner::Mert.tune(&candidates(lists(), summarise), metric, &default_summary(settings.names.len()), random);
        let (start, lattice) = expand(own, &summary);
        settings.rerank = Tuner::Mira.tune(&candidates(lists(), <[f32]>::to_vec), metric, &start, random);
        settings.joint = settings.rerank.clone();
        settings.lattice = lattice;

        let score_with = |weights: &[f32]| {
            let key = |candidate: &Candidate| dot(weights, &candidate.features[..weights.len()]);
            let best = lists().filter_map(|list| list.iter().max_by(|a, b| key(a).total_cmp(&key(b))));
            metric.value(&best.map(|candidate| candidate.statistics).sum())
        };
        let oracle =
            metric.oracle(&lists().map(|list| list.iter().map(|one| one.statistics).collect()).collect::<Vec<_>>());
        self.job.reporter.notice(format_args!(
            "Tuned reranking on {} pairs: {} {:.1}, from {:.1}; the oracle is {oracle:.1}",
            self.lists.len(),
            metric.score(&Statistics::default()).name,
            score_with(&settings.rerank),
            score_with(own),
        ));
    }
}

/// The lists as a tuner takes them, with each candidate's features mapped by `features`.
fn candidates<'a>(lists: impl Iterator<Item = &'a List>, features: impl Fn(&[f32]) -> Vec<f32>) -> Vec<Candidates> {
    let of_list = |list: &List| {
        let mut all = Candidates::default();
        list.iter().for_each(|one| all.push(&features(&one.features), one.statistics));
        all
    };
    lists.map(of_list).collect()
}

impl HybridDecoder<'_> {
    /// The n-best lists of `method`, for as many of the dev pairs as there is time for.
    fn lists(
        &self,
        dev: &[DevPair],
        method: Method,
        metric: Metric,
        job: TrainingJob,
        deadline: Deadline,
    ) -> Vec<List> {
        let task = job.reporter.task("Tuning the hybrid", dev.len());
        let options = Options { method, ..Options::default() };
        let of_chunk = |chunk| {
            self.map(chunk, None, |decoder, DevPair { source, text, reference }: &DevPair| {
                task.advance(1);
                let found = self.candidates(decoder, text, source, options, usize::MAX).into_iter();
                found
                    .map(|one| Candidate {
                        features: one.features,
                        statistics: tuning_statistics(metric, &one.text, reference),
                    })
                    .collect()
            })
        };
        deadline.pace(dev.chunks(8 * rayon::current_num_threads())).flat_map(of_chunk).collect()
    }
}

impl PhraseTrainer {
    /// Trains a neural joint model (Devlin et al., 2014) on the aligned pairs that were not set aside.
    pub fn joint_model(&self, job: TrainingJob, deadline: Deadline) -> Result<JointModel> {
        let affiliated = |number: usize| {
            let [source, target] = self.pairs.corpus.pair(number);
            let links = self.pairs.links.get(number);
            let origins = affiliations(links.iter().map(|link| link.map(|at| at as usize)), target.len());
            AffiliatedPair {
                source: source.iter().copied().map(Word).collect(),
                target: target.iter().copied().map(Word).zip(origins).collect(),
            }
        };
        let train: Vec<_> = (0..self.pairs.numbers.len())
            .filter(|pair| self.held.binary_search(pair).is_err())
            .map(affiliated)
            .collect();
        job.reporter.notice("Training the joint model");
        let mut model = JointModel::new(&train, job.seed);
        let plan = Plan {
            minutes: deadline.minutes(),
            epochs: Some(5),
            arithmetic: Arithmetic::fastest(),
            ..Plan::with_seed(job.seed)
        };
        let run = Run::new(
            &Examples { model: &model, train: &train },
            model.weights.clone(),
            plan,
            std::time::Instant::now(),
        )
        .train();
        model.weights = run
            .map_err(|_| Error::Training { message: "the joint model's loss became NaN; try another --seed".into() })?;
        JointModel::from_file(&model.to_file()).map_err(Error::internal)
    }
}
