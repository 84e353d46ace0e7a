//! Fits a hybrid's weights: on the phrase system's lists, and then on those of the joint search as well.

use lichen_core::metrics::{Metric, Statistics};
use lichen_core::{Error, Result, Word, dot};
use lichen_neural::joint::{Affiliated, JointModel, Lessons};
use lichen_neural::training::{Arithmetic, Plan, Run};
use lichen_search::tuning::{Candidates, Tuner};

use super::super::text::Source;
use super::super::{Apprentice, PENALTIES, PhraseSystem, Tuning};
use super::spelling::affiliations;
use super::{Hybrid, Joining, Rescorer, Settings};
use crate::budget::Deadline;
use crate::build::Job;
use crate::model::Model;
use crate::pairs::FEWEST_TO_TUNE;
use crate::{Method, Options};

/// A pretrained network scores few lists a second, and a few dozen weights need no more than these.
const MOST_PAIRS: usize = 1000;
const MOST_WITH_A_BASE: usize = 300;
const MOST_SEARCHED: usize = 300;

/// Its features, and its counts against the reference.
type Candidate = (Vec<f32>, Statistics);
type List = Vec<Candidate>;

impl Hybrid {
    /// `None` if there is nothing to join to the phrase system.
    pub fn tuned(
        (system, network): (&PhraseSystem, Option<&Model>),
        (rescorers, joint): (Vec<Rescorer>, Option<JointModel>),
        job: Job,
        deadline: Deadline,
    ) -> Option<Self> {
        let mut names = Vec::from_iter(network.map(|_| "Network0".to_owned()));
        names.extend(joint.as_ref().map(|_| "JointModel0".to_owned()));
        names.extend((0..rescorers.len()).map(|number| format!("Rescorer{number}")));
        let (own, count) = (system.weights(), Some(names.len()).filter(|&count| count > 0)?);
        let words = own.len() - PENALTIES.len();
        // Few weights first: the phrase system's score as a whole, the words, and then each new feature.
        let expand = |few: &[f32]| {
            let scale =
                (few[0].abs() + 0.5 * few[2..].iter().map(|weight| weight.abs()).sum::<f32>()).max(1e-9).recip();
            let whole = (scale * few[0]).max(0.05);
            let mut weights: Vec<f32> =
                own.iter().map(|weight| whole * weight).chain(few[2..].iter().map(|weight| scale * weight)).collect();
            weights[words] += scale * few[1];
            let lattice = [weights[own.len()], whole, -scale * few[1]];
            (weights, lattice)
        };
        let few = [vec![0.5, -0.5], vec![1.0 / count as f32; count]].concat();
        let (weights, lattice) = expand(&few);
        let provenances = rescorers.iter().map(Rescorer::provenance).collect();
        let settings = Settings { names, rerank: weights.clone(), joint: weights, lattice, rescorers: provenances };
        let mut hybrid = Self { settings, rescorers, joint };

        let has_base = network.is_some_and(|model| model.provenance.base.is_some());
        let mut dev = system.exercises(job.dev);
        dev.truncate(if has_base { MOST_WITH_A_BASE } else { MOST_PAIRS });
        if dev.len() < FEWEST_TO_TUNE / 2 || job.recipe.tuning == Tuning::None {
            return Some(hybrid);
        }
        let (metric, mut random) = (system.metric(job.recipe.objective), fastrand::Rng::with_seed(job.recipe.seed));
        let lists_by = |hybrid: &Self, method, dev: &[_], deadline| {
            Joining { hybrid, system, network }.lists(dev, method, metric, job, deadline)
        };
        let mut lists = lists_by(&hybrid, Method::Rerank, &dev, deadline.part(0.45));
        let gathered = |lists: &[List], features: &dyn Fn(&[f32]) -> Vec<f32>| {
            let mut all: Vec<_> = lists.iter().map(|_| Candidates::default()).collect();
            all.iter_mut()
                .zip(lists)
                .for_each(|(all, list)| list.iter().for_each(|one| all.push(&features(&one.0), one.1)));
            all
        };
        let reduced =
            gathered(&lists, &|all| [&[dot(&own, &all[..own.len()]), all[words]], &all[own.len()..]].concat());
        let (start, lattice) = expand(&Tuner::Mert.tune(&reduced, metric, &few, &mut random));
        let rerank = Tuner::Mira.tune(&gathered(&lists, &|all| all.into()), metric, &start, &mut random);

        let best_by = |key: &dyn Fn(&Candidate) -> f64| {
            metric.value(
                &lists
                    .iter()
                    .filter_map(|list| list.iter().max_by(|a, b| key(a).total_cmp(&key(b))))
                    .map(|one| one.1)
                    .sum(),
            )
        };
        let [before, after] =
            [&own, &rerank].map(|weights| best_by(&|one| dot(weights, &one.0[..weights.len()]).into()));
        let oracle =
            metric.oracle(&lists.iter().map(|list| list.iter().map(|one| one.1).collect()).collect::<Vec<_>>());
        let name = metric.score(&Statistics::default()).name;
        job.console.notice(format_args!(
            "Tuned reranking on {} pairs: {name} {after:.1}, from {before:.1}; the oracle is {oracle:.1}",
            lists.len()
        ));
        hybrid.settings = Settings { joint: rerank.clone(), rerank, lattice, ..hybrid.settings };

        if network.is_some() || hybrid.joint.is_some() {
            let searched = lists_by(&hybrid, Method::Joint, &dev[..lists.len().min(MOST_SEARCHED)], deadline.part(0.8));
            lists.splice(..searched.len(), searched);
            hybrid.settings.joint =
                Tuner::Mira.tune(&gathered(&lists, &|all| all.into()), metric, &hybrid.settings.rerank, &mut random);
        }
        Some(hybrid)
    }
}

impl Joining<'_> {
    /// For as many of the pairs as there is time for.
    fn lists(
        &self,
        dev: &[(Source, [&str; 2])],
        method: Method,
        metric: Metric,
        job: Job,
        deadline: Deadline,
    ) -> Vec<List> {
        let (bar, options) =
            (job.console.bar("Tuning the hybrid", dev.len()), Options { method, ..Options::default() });
        let of_chunk = |chunk| {
            self.map(chunk, None, |decoder, (source, [text, reference]): &(Source, [&str; 2])| {
                bar.inc(1);
                let found = self.candidates(decoder, text, source, options, usize::MAX).into_iter();
                found.map(|one| (one.features, metric.statistics(&one.text, &[reference]))).collect()
            })
        };
        deadline.pace(dev.chunks(8 * rayon::current_num_threads())).flat_map(of_chunk).collect()
    }
}

impl Apprentice {
    pub fn joint_model(&self, job: Job, deadline: Deadline) -> Result<JointModel> {
        let affiliated = |number: usize| {
            let ([source, target], links) = (self.pairs.corpus.pair(number), &self.pairs.links[number]);
            let origins = affiliations(links.iter().map(|link| link.map(|at| at as usize)), target.len());
            Affiliated {
                source: source.iter().copied().map(Word).collect(),
                target: target.iter().copied().map(Word).zip(origins).collect(),
            }
        };
        let train: Vec<_> = (0..self.pairs.corpus.pairs())
            .filter(|pair| self.held.binary_search(pair).is_err())
            .map(affiliated)
            .collect();
        job.console.notice("Training the joint model");
        let mut model = JointModel::new(&train, job.recipe.seed);
        let plan = Plan {
            minutes: deadline.minutes(),
            epochs: Some(5),
            arithmetic: Arithmetic::fastest(),
            ..Plan::usual(job.recipe.seed)
        };
        let run =
            Run::new(&Lessons { model: &model, train: &train }, model.weights.clone(), plan, std::time::Instant::now())
                .complete();
        model.weights = run.map_err(|_| Error::new("the joint model's loss became NaN; try another --seed"))?;
        JointModel::from_file(&model.to_file()).map_err(Error::new)
    }
}
