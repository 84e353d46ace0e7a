//! Builds a phrase system from a memory.

use std::path::Path;
use std::sync::Arc;

use lichen_core::text::{Format, composed, single_spaced};
use lichen_core::{Deadline, Error, Result, words};
use lichen_formats::Lines;
use lichen_memory::{FEWEST_TO_TUNE, SentencePair, TrainingJob};
use lichen_search::phrase::{Limits, Reordering};
use lichen_symbolic::lm::{NgramModel, Smoothing, Trainer};
use lichen_symbolic::phrases::SuffixArrayTable;
use lichen_symbolic::{lm, word_classes};
use rustc_hash::FxHashSet;

use super::names::Names;
use super::pairs::Pairs;
use super::text::Source;
use super::{CLASSES, Group, PENALTIES, PhraseSystem, Settings, Table, Tuning, class_name};
use crate::options::PhraseOptions;

/// More dev pairs add little.
const MOST_TO_TUNE: usize = 2000;

pub(super) const OF_CLASSES: &str = "ClassLM0";

pub(super) const WORD_ORDER: usize = 5;
const CLASS_ORDER: usize = 7;

/// The most sentences that classes and their model are learned from.
const CLASS_SAMPLE: usize = 150_000;

/// The weights that tuning starts from.
const LANGUAGE_MODEL: f32 = 1.2;
const CLASS_MODEL: f32 = 0.5;
const DISTORTION: f32 = 0.15;
const ORIENTATION: f32 = 0.9;
const TABLE: [f32; SuffixArrayTable::FEATURES.len()] = [0.8, 0.7, 0.7, 0.2, 1.3, 1.0, 0.3, 2.0, 2.0];
const PENALTY: [f32; PENALTIES.len()] = [-2.0, 0.5, 5.0, 0.5];

/// A tuned system that has not yet seen the pairs that were set aside.
pub struct PhraseTrainer {
    pub system: Arc<PhraseSystem>,
    pub(super) pairs: Pairs,
    /// Sorted.
    pub(super) held: Vec<usize>,
    /// The weights tuned on all the dev pairs. Until the methods have been compared, `system` has others, which were
    /// tuned without the comparison pairs.
    final_weights: Vec<f32>,
}

impl PhraseTrainer {
    pub fn new(job: TrainingJob, options: &PhraseOptions, deadline: Deadline) -> Result<Self> {
        let TrainingJob { texts, dev, has_own_dev, reporter, .. } = job;
        let mono =
            options.mono.iter().map(|path| Ok((path.as_path(), Lines::open(path)?))).collect::<Result<Vec<_>>>()?;
        let mut pairs = Pairs::align(job, options)?;
        if pairs.numbers.is_empty() {
            return Err(Error::new(
                "no pair is fit to learn from; give sentences with their translations, line for line",
            ));
        }
        let dev_translations = job.dev_translations();
        let others = mono
            .into_iter()
            .map(|(path, lines)| monolingual(path, lines, &dev_translations, &mut pairs).map(Arc::new))
            .collect::<Result<Vec<_>>>()?;
        let settings = untuned(&pairs, others.len(), options.hierarchical);

        let hidden: FxHashSet<&str> = dev.iter().filter(|_| !has_own_dev).map(|pair| &*pair[0]).collect();
        let held =
            Vec::from_iter((0..pairs.numbers.len()).filter(|&pair| hidden.contains(&*texts[pairs.numbers[pair]][0])));
        let mut system = PhraseSystem::counted(settings, &pairs, &held, others)?;
        system.names = if !options.no_transliteration { Names::mine(&pairs, &held, reporter)? } else { None };
        let dev = system.dev_sentences(dev);
        let default_weights = system.weights();
        let is_compared = !job.comparison_pairs().is_empty();
        match options.tuning {
            Tuning::None => {}
            _ if dev.len() < FEWEST_TO_TUNE => {
                reporter.notice("There are too few pairs to tune on, so the weights are the defaults")
            }
            _ => system.tune(&dev, job, options, deadline.part(if is_compared { 0.7 } else { 1.0 })),
        }
        let final_weights = system.weights();
        if is_compared {
            system.set_weights(&default_weights);
            let first_half = system.dev_sentences(job.tuning_pairs());
            if options.tuning != Tuning::None && first_half.len() >= FEWEST_TO_TUNE {
                system.tune(&first_half, job, options, deadline);
            }
        }
        Ok(Self { system: system.into(), pairs, held, final_weights })
    }

    /// Gives the system the weights that were tuned on all the dev pairs, once the methods have been compared.
    pub fn use_final_weights(&mut self) {
        Arc::get_mut(&mut self.system).expect("only a comparison shares it").set_weights(&self.final_weights);
    }

    /// With the other pairs too.
    pub fn finish(self) -> Result<Arc<PhraseSystem>> {
        let Self { system, pairs, held, .. } = self;
        if held.is_empty() {
            return Ok(system);
        }
        let settings = system.settings.clone();
        let others = system.other_models();
        let names = system.names.as_ref().map(|_| Names::mine_again(&pairs)).transpose()?;
        drop(system);
        Ok(PhraseSystem { names, ..PhraseSystem::counted(settings, &pairs, &[], others)? }.into())
    }
}

impl PhraseSystem {
    /// The dev pairs that have something to translate, each with its source as it is read.
    pub(super) fn dev_sentences<'a>(&self, dev: &'a [SentencePair]) -> Vec<(Source, [&'a str; 2])> {
        let read = |[source, target]: &'a SentencePair| Some((self.read_if_fit(source)?, [&**source, &**target]));
        dev.iter().filter_map(read).take(MOST_TO_TUNE).collect()
    }

    /// Those of `--mono` text.
    pub(super) fn other_models(&self) -> Vec<Arc<NgramModel>> {
        self.models.iter().skip(2).map(|one| one.model.clone()).collect()
    }

    /// `without` is sorted.
    pub(super) fn counted(
        settings: Settings,
        pairs: &Pairs,
        without: &[usize],
        others: Vec<Arc<NgramModel>>,
    ) -> Result<Self> {
        let Pairs { corpus, links, .. } = pairs;
        let is_used = |pair: &usize| without.binary_search(pair).is_err();
        let used = || (0..corpus.pairs()).filter(is_used);
        let sample = || used().step_by(corpus.pairs() / CLASS_SAMPLE + 1).map(|pair| corpus.pair(pair)[1]);
        let of_words = || {
            let line =
                |pair: usize| corpus.pair(pair)[1].iter().map(|&word| corpus.text(word)).collect::<Vec<_>>().join(" ");
            language_model(used().map(line).map(Ok), WORD_ORDER)
        };
        let of_classes = || {
            let classes = word_classes(sample(), corpus.words.texts().len(), CLASSES);
            let names: Vec<String> = (0..=u8::MAX).map(class_name).collect();
            let line = |words: &[u32]| {
                Ok(words.iter().flat_map(|&word| [&names[usize::from(classes[word as usize])], " "]).collect())
            };
            (language_model(sample().map(line), CLASS_ORDER), classes)
        };
        let suffix_array = || SuffixArrayTable::new(used().map(|pair| (corpus.pair(pair), &links[pair][..])), None);
        let (suffix_array, (of_words, (of_classes, classes))) =
            rayon::join(suffix_array, || rayon::join(of_words, of_classes));
        let models = of_classes?
            .zip(of_words?)
            .ok_or_else(|| Error::new("the translations have no words; give some that do"))?;
        let models = [models.0, models.1].map(Arc::new).into_iter().chain(others).collect();
        Ok(Self::new(settings, (corpus.words.clone(), classes), Table::Counted(suffix_array.into()), models))
    }
}

fn untuned(pairs: &Pairs, other_models: usize, hierarchical: bool) -> Settings {
    let share = LANGUAGE_MODEL / (1 + other_models) as f32;
    let mut features = vec![Group::new(OF_CLASSES, &[CLASS_MODEL])];
    features.extend((0..=other_models).map(|number| Group::new(format!("LM{number}"), &[share])));
    features.extend([Group::new("Distortion0", &[DISTORTION]), Group::new("LexicalReordering0", &[ORIENTATION; 8])]);
    features.extend(
        SuffixArrayTable::FEATURES.iter().zip(TABLE).map(|(name, weight)| Group::new(format!("{name}0"), &[weight])),
    );
    features.extend(hierarchical.then(|| Group::new("Rule0", &[0.0; SuffixArrayTable::RULE_FEATURES])));
    features.extend(PENALTIES.iter().zip(PENALTY).map(|(&name, weight)| Group::new(name, &[weight])));
    let orientations = [[0, 1, 2, 3].map(Some), [4, 5, 6, 7].map(Some)];
    let reordering = Reordering { limit: distortion_limit(pairs), pays_early: false, features: orientations };
    Settings {
        writing: pairs.writing,
        features,
        reordering,
        limits: Limits { stack: 100, pops: 600, choices: 20 },
        hierarchical,
    }
}

/// Far enough for all but a few of the jumps between neighbouring words of the translations.
fn distortion_limit(pairs: &Pairs) -> usize {
    let mut jumps = Vec::new();
    for mut links in pairs.links.iter().step_by(pairs.links.len() / 5000 + 1).cloned() {
        links.sort_unstable_by_key(|link| [link[1], link[0]]);
        jumps.extend(links.windows(2).map(|two| two[1][0].abs_diff(two[0][0] + 1) as usize));
    }
    jumps.sort_unstable();
    jumps.get(jumps.len() * 98 / 100).map_or(0, |jump| jump + 7).clamp(6, 20)
}

/// A model of text in the target language, split and cased as the pairs' translations are, without the
/// `hidden` lines.
fn monolingual(path: &Path, lines: Lines, hidden: &FxHashSet<&str>, pairs: &mut Pairs) -> Result<NgramModel> {
    let Pairs { writing, usage, .. } = pairs;
    let lines = lines.filter(|line| !line.as_ref().is_ok_and(|line| hidden.contains(line.trim())));
    let mut split = |line: String| {
        let Some(writing) = writing else { return line };
        let text = composed(&line, Format::default());
        let text = single_spaced(&text);
        let target = writing.read_target(&writing.read(&text, Format::default()), &text).0.join(" ");
        let [_, recased] = usage.recase([Vec::new(), words(&target).collect()]);
        recased
    };
    let model = language_model(lines.map(|line| line.map(&mut split)), WORD_ORDER)?;
    let problem = "it has no words, or only those of the dev pairs; give --mono a text with a sentence on each line";
    model.ok_or_else(|| Error::in_file(path, problem))
}

pub(super) fn language_model(lines: impl Iterator<Item = Result<String>>, order: usize) -> Result<Option<NgramModel>> {
    let failed = |cause| {
        Error::writing_temporary(&cause, format!("cannot make a language model: {cause}; check for room in TMPDIR"))
    };
    let settings =
        lm::Settings { order, smoothing: Smoothing::KneserNey, prune: Vec::new(), quantize: None, memory: 800 << 20 };
    let mut trainer = Trainer::new(settings);
    let mut file = Vec::new();
    for line in lines {
        trainer.add(&line?).map_err(failed)?;
    }
    if trainer.is_empty() {
        return Ok(None);
    }
    trainer.finish(&mut file).map_err(failed)?;
    NgramModel::new(file).map(Some).map_err(Error::internal)
}
