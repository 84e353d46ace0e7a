//! Builds a phrase system from a memory.

use std::borrow::Cow;
use std::path::Path;

use lichen_core::text::{Format, composed, single_spaced};
use lichen_core::{Error, Result, words};
use lichen_formats::Lines;
use lichen_search::phrase::{Limits, Reordering};
use lichen_symbolic::lm::{self, NgramModel, Smoothing, Trainer};
use lichen_symbolic::phrases::{Concordance, MOST_PAIRS};
use lichen_symbolic::word_classes;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::pairs::Pairs;
use super::text::Source;
use super::{CLASSES, Group, PENALTIES, PhraseSystem, Settings, Table, Tuning, class_name};
use crate::memory::Entry;
use crate::message::Habits;
use crate::translate::Translator;
use crate::{Console, Recipe};

/// Dev pairs: fewer than the first make weights that are worse than the defaults, and more than the second add little.
const FEWEST_TO_TUNE: usize = 100;
const MOST_HELD_OUT: usize = 1000;
const MOST_TO_TUNE: usize = 2000;

const WORD_ORDER: usize = 5;
const CLASS_ORDER: usize = 7;

/// The most sentences that classes and their model are learned from.
const CLASS_SAMPLE: usize = 150_000;

/// The weights that tuning starts from.
const LANGUAGE_MODEL: f32 = 1.2;
const CLASS_MODEL: f32 = 0.5;
const DISTORTION: f32 = 0.15;
const ORIENTATION: f32 = 0.9;
const TABLE: [f32; Concordance::FEATURES.len()] = [0.8, 0.7, 0.7, 0.2, 1.3, 1.0, 0.3, 2.0, 2.0];
const PENALTY: [f32; PENALTIES.len()] = [-2.0, 0.5, 5.0, 0.5];

impl PhraseSystem {
    pub fn train([entries, dev]: [&[Entry]; 2], habits: Habits, recipe: &Recipe, console: Console) -> Result<Self> {
        let (texts, dev) = (sentences(entries, habits, recipe.tokenized), sentences(dev, habits, recipe.tokenized));
        if texts.len() > MOST_PAIRS {
            return Err(Error::new(format_args!(
                "a phrase-based engine takes at most {MOST_PAIRS} pairs; give it fewer"
            )));
        }
        let mono =
            recipe.mono.iter().map(|path| Ok((path.as_path(), Lines::open(path)?))).collect::<Result<Vec<_>>>()?;
        let mut pairs = Pairs::align(&texts, recipe.tokenized, recipe.seed, console);
        if pairs.numbers.is_empty() {
            return Err(Error::new(
                "no pair is fit to learn from; give sentences with their translations, line for line",
            ));
        }
        let others =
            mono.into_iter().map(|(path, lines)| monolingual(path, lines, &mut pairs)).collect::<Result<Vec<_>>>()?;
        let settings = untuned(&pairs, others.len());

        let held =
            if dev.is_empty() && recipe.tuning != Tuning::None { held_out(&pairs, recipe.seed) } else { Vec::new() };
        let mut system = Self::counted(settings, &pairs, &held, others)?;
        let dev = dev.iter().chain(held.iter().map(|&pair| &texts[pairs.numbers[pair]]));
        let dev = dev.filter_map(|[source, target]| {
            Some((system.read(source, Format::default()).filter(|read| read.1)?.0, &**target))
        });
        let dev: Vec<(Source, &str)> = dev.take(MOST_TO_TUNE).collect();
        match recipe.tuning {
            Tuning::None => {}
            _ if dev.len() < FEWEST_TO_TUNE => {
                console.notice("There are too few pairs to tune on, so the weights are the defaults")
            }
            tuning => system.tune(&dev, (tuning, recipe.objective), recipe.seed, console),
        }
        if held.is_empty() {
            return Ok(system);
        }
        let (settings, others) = system.into_settings_and_other_models();
        Self::counted(settings, &pairs, &[], others)
    }

    fn into_settings_and_other_models(self) -> (Settings, Vec<NgramModel>) {
        (self.settings, self.models.into_iter().skip(2).map(|one| one.model).collect())
    }

    /// `without` is sorted.
    fn counted(settings: Settings, pairs: &Pairs, without: &[usize], others: Vec<NgramModel>) -> Result<Self> {
        let (Pairs { corpus, links, .. }, is_used) = (pairs, |pair: &usize| without.binary_search(pair).is_err());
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
        let concordance = || Concordance::new(used().map(|pair| (corpus.pair(pair), &links[pair][..])));
        let (concordance, (of_words, (of_classes, classes))) =
            rayon::join(concordance, || rayon::join(of_words, of_classes));
        let models = of_classes?
            .zip(of_words?)
            .ok_or_else(|| Error::new("the translations have no words; give some that do"))?;
        let models = [models.0, models.1].into_iter().chain(others).collect();
        Ok(Self::new(settings, (corpus.words.clone(), classes), Table::Counted(concordance), models))
    }
}

fn sentences(entries: &[Entry], habits: Habits, tokenized: bool) -> Vec<[Cow<'_, str>; 2]> {
    if tokenized {
        return entries.iter().map(|entry| [&entry.source, &entry.target].map(Cow::from)).collect();
    }
    let segments = entries.par_iter().flat_map_iter(|entry| habits.segments(&entry.source, &entry.target));
    segments.map(|(source, target)| [source.into(), target.into()]).collect()
}

fn untuned(pairs: &Pairs, other_models: usize) -> Settings {
    let share = LANGUAGE_MODEL / (1 + other_models) as f32;
    let mut features = vec![Group::new("ClassLM0", &[CLASS_MODEL])];
    features.extend((0..=other_models).map(|number| Group::new(format!("LM{number}"), &[share])));
    features.extend([Group::new("Distortion0", &[DISTORTION]), Group::new("LexicalReordering0", &[ORIENTATION; 8])]);
    features.extend(
        Concordance::FEATURES.iter().zip(TABLE).map(|(name, weight)| Group::new(format!("{name}0"), &[weight])),
    );
    features.extend(PENALTIES.iter().zip(PENALTY).map(|(&name, weight)| Group::new(name, &[weight])));
    let orientations = [[0, 1, 2, 3].map(Some), [4, 5, 6, 7].map(Some)];
    let reordering = Reordering { limit: distortion_limit(pairs), pays_early: false, features: orientations };
    Settings { writing: pairs.writing, features, reordering, limits: Limits { stack: 100, pops: 600, choices: 20 } }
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

/// Up to a tenth of the pairs, sorted. One whose source comes twice would be an exact match, so it teaches nothing.
fn held_out(Pairs { corpus, .. }: &Pairs, seed: u64) -> Vec<usize> {
    let mut counts: FxHashMap<&[u32], u32> = FxHashMap::default();
    (0..corpus.pairs()).for_each(|pair| *counts.entry(corpus.pair(pair)[0]).or_default() += 1);
    let fit = (0..corpus.pairs())
        .filter(|&pair| (3..=60).contains(&corpus.pair(pair)[0].len()) && counts[corpus.pair(pair)[0]] == 1);
    let mut held = fastrand::Rng::with_seed(seed).choose_multiple(fit, MOST_HELD_OUT.min(corpus.pairs() / 10));
    held.sort_unstable();
    if held.len() < FEWEST_TO_TUNE { Vec::new() } else { held }
}

/// A model of text in the target language, split and cased as the pairs' translations are.
fn monolingual(path: &Path, lines: Lines, Pairs { writing, usage, .. }: &mut Pairs) -> Result<NgramModel> {
    let mut split = |line: String| {
        let Some(writing) = writing else { return line };
        let text = composed(&line, Format::default());
        let text = single_spaced(&text);
        let target = writing.read_target(&writing.read(&text, Format::default()), &text).0.join(" ");
        let [_, recased] = usage.recase([Vec::new(), words(&target).collect()]);
        recased
    };
    let model = language_model(lines.map(|line| line.map(&mut split)), WORD_ORDER)?;
    model.ok_or_else(|| Error::in_file(path, "it has no words; give --mono a text with a sentence on each line"))
}

fn language_model(lines: impl Iterator<Item = Result<String>>, order: usize) -> Result<Option<NgramModel>> {
    let failed = |cause| Error::new(format_args!("cannot make a language model: {cause}; check for room in TMPDIR"));
    let settings =
        lm::Settings { order, smoothing: Smoothing::KneserNey, prune: Vec::new(), quantize: None, memory: 800 << 20 };
    let (mut trainer, mut file) = (Trainer::new(settings), Vec::new());
    for line in lines {
        trainer.add(&line?).map_err(failed)?;
    }
    if trainer.is_empty() {
        return Ok(None);
    }
    trainer.finish(&mut file).map_err(failed)?;
    NgramModel::new(file).map(Some).map_err(Error::new)
}
