//! Builds a phrase system from a memory.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use lichen_core::text::{Format, composed, single_spaced};
use lichen_core::{Deadline, Error, Result, words};
use lichen_formats::Lines;
use lichen_memory::{MIN_TO_TUNE, TrainingJob};
use lichen_search::phrase::{Limits, Reordering};
use lichen_symbolic::lm::NgramModel;
use lichen_symbolic::phrases::SuffixArrayTable;
use lichen_symbolic::{join_if_small, word_classes};
use rustc_hash::FxHashSet;

use crate::discriminative::Discriminative;
use crate::endings::ending_model;
use crate::features::{BACKGROUND_MODEL, Layout};
use crate::language_model::language_model;
use crate::options::{PhraseOptions, Tuning};
use crate::pairs::AlignedCorpus;
use crate::system::{CLASSES, PhraseSystem, Settings, Table, class_name};
use crate::transliterator::Transliterator;

pub const WORD_ORDER: usize = 5;
const BACKGROUND_ORDER: usize = 4;
const CLASS_ORDER: usize = 7;

/// The most sentences of the memory, and of the background, that classes and endings are learned from.
const CLASS_SAMPLE: usize = 150_000;

/// Builds a phrase system in two steps: without the dev pairs, to tune it, and then with them.
pub struct PhraseTrainer {
    /// The tuned system, which has not seen the pairs that were set aside.
    pub system: Arc<PhraseSystem>,
    pub(crate) pairs: AlignedCorpus,
    /// The sorted positions in `pairs` of those that were set aside.
    pub(crate) held: Vec<usize>,
    /// The weights tuned on all the dev pairs. Until the methods have been compared, `system` has others, which were
    /// tuned without the comparison pairs.
    final_weights: Vec<f32>,
}

impl PhraseTrainer {
    /// Aligns the job's pairs, counts a system from those that are not set aside, and tunes it by `deadline`.
    pub fn new(job: TrainingJob, options: &PhraseOptions, deadline: Deadline) -> Result<Self> {
        let TrainingJob { texts, dev, has_own_dev, reporter, .. } = job;
        let mono =
            options.mono.iter().map(|path| Ok((path.as_path(), Lines::open(path)?))).collect::<Result<Vec<_>>>()?;
        let mut pairs = AlignedCorpus::align(job, options)?;
        if pairs.corpus.pairs() == 0 {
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

        let hidden: FxHashSet<&str> = dev.iter().filter(|_| !has_own_dev).map(|pair| &*pair.source).collect();
        let held = Vec::from_iter(
            (0..pairs.numbers.len()).filter(|&pair| hidden.contains(&*texts[pairs.numbers[pair]].source)),
        );
        let mut system = PhraseSystem::counted(settings, &pairs, &held, others)?;
        // Han characters stand for meanings, so a word that is spelled in them by its sound reads as other words.
        let spells_sounds = !options.no_transliteration && !matches!(job.languages.to.script(), Some("Hans" | "Hant"));
        system.transliterator = if spells_sounds { Transliterator::mine(&pairs, &held, reporter)? } else { None };
        let dev = system.dev_pairs(dev);
        let default_weights = system.weights();
        let is_compared = !job.comparison_pairs().is_empty();
        match options.tuning {
            Tuning::None => {}
            _ if dev.len() < MIN_TO_TUNE => {
                reporter.notice("There are too few pairs to tune on, so the weights are the defaults")
            }
            _ => system.tune(&dev, job, options, deadline.part(if is_compared { 0.7 } else { 1.0 })),
        }
        let final_weights = system.weights();
        if is_compared {
            system.set_weights(&default_weights);
            let first_half = system.dev_pairs(job.tuning_pairs());
            if options.tuning != Tuning::None && first_half.len() >= MIN_TO_TUNE {
                system.tune(&first_half, job, options, deadline);
            }
        }
        Ok(Self { system: system.into(), pairs, held, final_weights })
    }

    /// Gives the system the weights that were tuned on all the dev pairs, once the methods have been compared.
    pub fn use_final_weights(&mut self) {
        Arc::get_mut(&mut self.system).expect("only a comparison shares it").set_weights(&self.final_weights);
    }

    /// The final system, which has the tuned weights and is counted from all the pairs.
    pub fn finish(self) -> Result<Arc<PhraseSystem>> {
        let Self { system, pairs, held, .. } = self;
        if held.is_empty() {
            return Ok(system);
        }
        let settings = system.settings.clone();
        let others = system.other_models();
        let transliterator = system.transliterator.as_ref().map(|_| Transliterator::mine_again(&pairs)).transpose()?;
        drop(system);
        Ok(PhraseSystem { transliterator, ..PhraseSystem::counted(settings, &pairs, &[], others)? }.into())
    }
}

impl PhraseSystem {
    /// The language models of the `--mono` texts.
    pub(crate) fn other_models(&self) -> Vec<Arc<NgramModel>> {
        let named = self.models.iter().zip(&self.settings.features).skip(2);
        let of_texts = named.filter(|(_, group)| group.name.as_ref().is_some_and(|name| name.starts_with("LM")));
        of_texts.map(|(one, _)| one.model.clone()).collect()
    }

    /// Counts the phrase tables and the language models that `settings` has weights for. The pairs of `without`, which
    /// is sorted, are left out.
    pub(crate) fn counted(
        settings: Settings,
        pairs: &AlignedCorpus,
        without: &[usize],
        others: Vec<Arc<NgramModel>>,
    ) -> Result<Self> {
        let AlignedCorpus { corpus, links, numbers, sharding, .. } = pairs;
        let is_used = |pair: &usize| without.binary_search(pair).is_err();
        let own = || (0..numbers.len()).filter(is_used);
        let all = || (0..corpus.pairs()).filter(is_used);
        let sampled = |pairs: Range<usize>| pairs.clone().filter(is_used).step_by(pairs.len() / CLASS_SAMPLE + 1);
        let sample = Vec::from_iter(sampled(0..numbers.len()).chain(sampled(numbers.len()..corpus.pairs())));
        let has_background_model = settings.features.iter().any(|group| group.is_named(BACKGROUND_MODEL));
        let line =
            |pair: usize| corpus.pair(pair)[1].iter().map(|&word| corpus.text(word)).collect::<Vec<_>>().join(" ");
        let of_words = || {
            // A language model needs some text.
            let filler = own().next().is_none().then(|| ".".to_owned());
            let of_memory = language_model(own().map(line).chain(filler).map(Ok), WORD_ORDER);
            let of_all = has_background_model.then(|| language_model(all().map(line).map(Ok), BACKGROUND_ORDER));
            (of_memory, settings.generalizes.then(|| ending_model(corpus, &sample)), of_all)
        };
        let of_classes = || {
            let targets = || sample.iter().map(|&pair| corpus.pair(pair)[1]);
            let classes = word_classes(targets(), corpus.words.texts().len(), CLASSES);
            let names: Vec<String> = (0..=u8::MAX).map(class_name).collect();
            let line = |words: &[u32]| {
                Ok(words.iter().flat_map(|&word| [&names[usize::from(classes[word as usize])], " "]).collect())
            };
            (language_model(targets().map(line), CLASS_ORDER), classes)
        };
        let tables = || {
            let aligned = |pair: usize| (corpus.pair(pair), links.get(pair));
            let background = numbers.len()..corpus.pairs();
            let index = |pairs: Range<usize>| {
                SuffixArrayTable::in_segments(pairs.filter(is_used).map(aligned), sharding.as_ref())
            };
            let background = (!background.is_empty()).then(|| index(background)).transpose()?;
            let table = index(0..numbers.len())?;
            let train = || Discriminative::train(pairs, &sample, [Some(&table), background.as_ref()]).into();
            Ok::<_, Error>((settings.generalizes.then(train), table, background))
        };
        let (tables, ((of_memory, of_endings, of_all), (of_classes, classes))) =
            join_if_small(corpus.size(), tables, || join_if_small(corpus.size(), of_words, of_classes));
        let (discriminative, table, background) = tables?;
        let made = |model: Result<Option<NgramModel>>| {
            model?.map(Arc::new).ok_or_else(|| Error::new("the translations have no words; give some that do"))
        };
        let models = [of_classes, of_memory].map(made).into_iter().chain(others.into_iter().map(Ok));
        let models = models.chain(of_endings.into_iter().chain(of_all).map(made)).collect::<Result<_>>()?;
        Ok(Self {
            discriminative,
            background: background.map(Arc::new),
            source_profile: pairs.source_profile,
            ..Self::new(settings, corpus.words.clone(), classes, Table::Counted(table.into()), models)
        })
    }
}

/// The settings of a new system, with the default weights.
fn untuned(pairs: &AlignedCorpus, other_models: usize, hierarchical: bool) -> Settings {
    let has_background = pairs.corpus.pairs() > pairs.numbers.len();
    let generalizes = pairs.orthography.is_some() && !hierarchical || has_background;
    let features =
        Layout { pairs: pairs.numbers.len(), other_models, has_background, generalizes, hierarchical }.features();
    let orientations = [[0, 1, 2, 3].map(Some), [4, 5, 6, 7].map(Some)];
    let reordering = Reordering { limit: distortion_limit(pairs), pays_early: false, features: orientations };
    Settings {
        writing: pairs.orthography,
        features,
        reordering,
        limits: Limits { stack: 100, pops: 600, choices: 20 },
        hierarchical,
        generalizes,
    }
}

/// A distortion limit that allows all but a few of the jumps between neighbouring words of the translations.
fn distortion_limit(pairs: &AlignedCorpus) -> usize {
    let mut jumps = Vec::new();
    for mut links in pairs.links.iter().step_by(pairs.links.len() / 5000 + 1).map(<[_]>::to_vec) {
        links.sort_unstable_by_key(|link| [link[1], link[0]]);
        jumps.extend(links.windows(2).map(|two| two[1][0].abs_diff(two[0][0] + 1) as usize));
    }
    jumps.sort_unstable();
    jumps.get(jumps.len() * 98 / 100).map_or(0, |jump| jump + 7).clamp(6, 20)
}

/// A model of text in the target language, split and cased as the pairs' translations are, without the
/// `hidden` lines.
fn monolingual(path: &Path, lines: Lines, hidden: &FxHashSet<&str>, pairs: &mut AlignedCorpus) -> Result<NgramModel> {
    let AlignedCorpus { orthography, truecaser, .. } = pairs;
    let lines = lines.filter(|line| !line.as_ref().is_ok_and(|line| hidden.contains(line.trim())));
    let mut split = |line: String| {
        let Some(orthography) = orthography else { return line };
        let text = composed(&line, Format::default());
        let text = single_spaced(&text);
        let target = orthography.read_target(&orthography.read(&text, Format::default(), &[]), &text).0.join(" ");
        let [_, recased] = truecaser.recase([Vec::new(), words(&target).collect()]);
        recased
    };
    let model = language_model(lines.map(|line| line.map(&mut split)), WORD_ORDER)?;
    let problem = "it has no words, or only those of the dev pairs; give --mono a text with a sentence on each line";
    model.ok_or_else(|| Error::in_file(path, problem))
}
