//! A weighted sum of language models, over all their words.

mod scorer;

use std::path::{Path, PathBuf};
use std::time::Instant;

use lichen_core::{Error, Reporter, Result, Vocabulary, Word};
use lichen_neural::ModelFile;
use lichen_neural::mixer::{Examples, Mixer, Observations};
use lichen_neural::training::{Plan, Run};
use lichen_symbolic::lm::Cache;
use serde::{Deserialize, Serialize};

use super::{Model, WordScorer, map_words};
use crate::LoadError;
use crate::lm::{LanguageModel, unscored};

pub(super) const KIND: &str = "mixture";

/// The fewest dev tokens from which a network can learn context-dependent weights.
const MIN_FOR_CONTEXT: usize = 2000;
/// The most dev tokens to fit the weights to. More add little.
const MAX_TO_FIT: usize = 300_000;

/// What stands for the probability zero in fitting, since a word that every member rules out has no posterior.
pub(in crate::lm) const LOG_FLOOR: f32 = -230.0;

/// How language models are interpolated.
#[derive(Clone, Copy, Debug)]
pub struct MixtureSettings {
    /// Whether the weights are constants, and not predicted from the context.
    pub is_fixed: bool,
    /// Whether cache models of the recent words and word pairs join the mixture.
    pub has_cache: bool,
    /// The seed for training the network that predicts the weights.
    pub seed: u64,
}

#[derive(Serialize, Deserialize)]
struct Description {
    /// Each model's `View::novelty`.
    novelties: Vec<f32>,
    has_cache: bool,
}

pub(in crate::lm) struct Mixture {
    members: Members,
    mixer: Mixer,
}

struct Members {
    vocabulary: Vocabulary,
    models: Vec<Model>,
    caches: Vec<Cache>,
    /// A view for each model, and then for each cache.
    views: Vec<View>,
}

/// A member's side of the joint vocabulary.
struct View {
    words: Vec<Word>,
    unknown: Word,
    joint_unknown: Word,
    /// The number of the joint vocabulary's words that the member lacks.
    lacking: usize,
    /// The share of the member's unknown word's probability that stays with the joint one. The words that it lacks
    /// share the rest.
    novelty: f32,
    /// Whether the member reads the text before a sentence, as only a cache does.
    reads_source: bool,
}

impl View {
    /// The log of a word's share of the probability that the member gives it, which is below one for a word that it
    /// lacks.
    fn share(&self, word: Word) -> f32 {
        match self.words[word.index()] == self.unknown {
            false => 0.0,
            true if word == self.joint_unknown => self.novelty.ln(),
            true => ((1.0 - self.novelty) / self.lacking as f32).ln(),
        }
    }

    fn fit(&mut self, text: &[Word]) {
        let unknown = text.iter().filter(|word| self.words[word.index()] == self.unknown);
        let novel = unknown.clone().filter(|&&word| word == self.joint_unknown).count();
        self.novelty = if self.lacking == 0 { 1.0 } else { (novel + 1) as f32 / (unknown.count() + 2) as f32 };
    }
}

impl Members {
    fn new(models: Vec<Model>, has_cache: bool) -> Self {
        let mut vocabulary = Vocabulary::default();
        models.iter().flat_map(|model| model.vocabulary().texts()).for_each(|text| _ = vocabulary.add(text));
        let view = |own: &Vocabulary, reads_source| {
            let words: Vec<Word> =
                vocabulary.texts().iter().map(|text| own.find(text).unwrap_or(own.unknown)).collect();
            let lacking = words.iter().filter(|&&word| word == own.unknown).count() - 1;
            View { words, unknown: own.unknown, joint_unknown: vocabulary.unknown, lacking, novelty: 1.0, reads_source }
        };
        let caches = [1, 2].map(|order| Cache { order, words: vocabulary.texts().len(), end: vocabulary.end });
        let caches = if has_cache { caches.into() } else { Vec::new() };
        let views = models.iter().map(|model| view(model.vocabulary(), false));
        let views = views.chain(caches.iter().map(|_| view(&vocabulary, true))).collect();
        Self { vocabulary, models, caches, views }
    }

    fn each(&self) -> impl Iterator<Item = (&WordScorer, &View)> {
        self.models
            .iter()
            .map(Model::scorer)
            .chain(self.caches.iter().map(|cache| cache as &WordScorer))
            .zip(&self.views)
    }

    fn observe(&self, text: &[Word], with_features: bool) -> Observations {
        let mut seen = Observations { log_probs: vec![Vec::new(); text.len()], features: vec![Vec::new(); text.len()] };
        for (scorer, view) in self.each() {
            let own: Vec<Word> = text.iter().map(|word| view.words[word.index()]).collect();
            let found = map_words(scorer, &own, 0, |cursor, state, word| {
                let mut features = Vec::new();
                with_features.then(|| cursor.describe(state, &mut features));
                (cursor.log_prob(state, word), features)
            });
            for (at, (log_prob, features)) in found.into_iter().enumerate() {
                seen.log_probs[at].push((log_prob + view.share(text[at])).max(LOG_FLOOR));
                seen.features[at].extend(features);
            }
        }
        seen
    }
}

impl Mixture {
    pub fn from_file(file: &ModelFile) -> std::result::Result<Self, LoadError> {
        let Description { novelties, has_cache } = file.description(KIND)?;
        let models =
            (0..novelties.len()).map(|number| Model::from_bytes(file.bytes(&format!("model.{number}"))?.to_vec()));
        let mut members = Members::new(models.collect::<std::result::Result<_, _>>()?, has_cache);
        members.views.iter_mut().zip(novelties).for_each(|(view, novelty)| view.novelty = novelty);
        Ok(Self { members, mixer: Mixer::from_file(&ModelFile::read(file.bytes("mixer")?)?)? })
    }

    pub fn to_file(&self) -> ModelFile {
        let Members { models, caches, views, .. } = &self.members;
        let novelties = views[..models.len()].iter().map(|view| view.novelty).collect();
        let file = ModelFile::new(KIND, &Description { novelties, has_cache: !caches.is_empty() });
        let file = file.with_bytes("mixer", self.mixer.to_file().to_bytes());
        models
            .iter()
            .enumerate()
            .fold(file, |file, (number, model)| file.with_bytes(&format!("model.{number}"), model.to_bytes()))
    }

    pub fn vocabulary(&self) -> &Vocabulary {
        &self.members.vocabulary
    }

    fn fit(mut members: Members, text: &[Word], settings: MixtureSettings) -> Self {
        members.views.iter_mut().for_each(|view| view.fit(text));
        let seen = members.observe(text, !settings.is_fixed);
        let mut mixer = Mixer::new(&seen, settings.seed);
        if !mixer.is_fixed() {
            let examples = Examples(&mixer, &seen);
            let trained =
                Run::new(&examples, mixer.weights.clone(), Plan::with_seed(settings.seed), Instant::now()).train();
            // Untrained, it gives the fixed weights.
            mixer.weights = trained.unwrap_or(mixer.weights);
        }
        Self { members, mixer }
    }
}

/// Interpolates the models at `paths` with weights fitted to the `lines` of the file `dev`.
pub(in crate::lm) fn fit_mixture(
    paths: &[PathBuf],
    dev: &Path,
    lines: &[String],
    mut settings: MixtureSettings,
    reporter: &Reporter,
) -> Result<Mixture> {
    let open = |path: &PathBuf| match LanguageModel::open(path, reporter)?.model {
        Model::Mixture(_) => Err(Error::in_file(path, "it is a mixture itself; name the models that it was made of")),
        model => Ok(model),
    };

    let members = Members::new(paths.iter().map(open).collect::<Result<_>>()?, settings.has_cache);
    let mut text = Vec::new();
    unscored(&members.vocabulary, lines, &mut text);
    text.truncate(MAX_TO_FIT);
    if !settings.is_fixed && text.len() < MIN_FOR_CONTEXT {
        reporter
            .notice(format_args!("With under {MIN_FOR_CONTEXT} tokens in {}, the weights are fixed", dev.display()));
        settings.is_fixed = true;
    }
    let mixture = Mixture::fit(members, &text, settings);
    let names =
        paths.iter().map(|path| path.display().to_string()).chain(["recent words".into(), "recent pairs".into()]);
    let shares: Vec<_> = names.zip(mixture.mixer.shares()).map(|(name, share)| format!("{name} {share:.3}")).collect();
    let how = if mixture.mixer.is_fixed() { "" } else { ", before the context has its say" };
    reporter.notice(format_args!("Weights{how}: {}", shares.join(", ")));
    Ok(mixture)
}

#[test]
fn a_mixture_of_models_with_different_words_conforms() {
    use lichen_symbolic::automaton::Automaton;
    let model = |words: [&str; 2]| {
        let mut vocabulary = Vocabulary::default();
        let [a, b] = words.map(|word| vocabulary.add(word));
        Model::Automaton(Automaton::induce(vocabulary, &[a, b, a, Word(1), b, Word(1)], &[0, 1, 0, 1, 0, 0]))
    };
    let members = Members::new(vec![model(["x", "y"]), model(["z", "x"])], true);
    let text = [3, 4, 5, 1, 5, 3, 2, 1].map(Word);
    let mixture =
        Mixture::fit(members, &text.repeat(10), MixtureSettings { is_fixed: false, has_cache: true, seed: 0 });
    let Ok(Model::Mixture(mixture)) = Model::from_bytes(mixture.to_file().to_bytes()) else { panic!("a mixture") };
    let cases = [(&[][..], text[..4].to_vec()), (&text[..4], text[4..].to_vec())];
    lichen_core::conformance::check_scorer(&*mixture, &cases, &Vec::from_iter((0..6).map(Word)));
}
