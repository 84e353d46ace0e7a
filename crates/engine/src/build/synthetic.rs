//! More pairs for a new network that has too few: by back-translation (Sennrich et al., 2016), and by distillation from
//! the phrase system (Kim and Rush, 2016).

use std::path::PathBuf;
use std::sync::Arc;

use lichen_core::text::single_spaced;
use lichen_core::{Deadline, LanguagePair, Reporter, Result, counted};
use lichen_decoding::Options;
use lichen_formats::Lines;
use lichen_memory::{Memory, SentencePair, TrainingJob};
use lichen_smt::{PhraseOptions, PhraseSystem, PhraseTrainer};

use crate::engine::Engine;
use crate::models::Models;

/// About how many pairs a minute's training is enough for. Past that, synthetic pairs would only displace real ones.
const PAIRS_A_MINUTE: f32 = 2500.0;
/// The most back-translated pairs for each real one.
const MAX_FOR_EACH_PAIR: usize = 3;

/// The most pairs with which the phrase system teaches the network. With more, the network is the better of the two.
const MAX_TO_DISTIL: usize = 20_000;
/// The share of a source's longer words that are replaced, and the share of the replacements that are made-up words.
const REPLACED: f32 = 0.3;
const MADE_UP: f32 = 0.25;

/// Synthetic pairs to train on beside `texts`: from the `mono` files, and then from any `teacher` if time is left for more.
pub fn pairs(
    texts: &[SentencePair],
    mono: &[PathBuf],
    teacher: Option<&Arc<PhraseSystem>>,
    job: TrainingJob,
) -> Result<Vec<SentencePair<'static>>> {
    let room = job.budget.minutes.map(|minutes| ((PAIRS_A_MINUTE * minutes) as usize).saturating_sub(texts.len()));
    let mut pairs = back_translated(texts, mono, room.unwrap_or(usize::MAX).min(MAX_FOR_EACH_PAIR * texts.len()), job)?;
    if let Some((teacher, room)) = teacher.zip(room).filter(|_| texts.len() <= MAX_TO_DISTIL) {
        let sources = varied_sources(texts, room.min(texts.len()).saturating_sub(pairs.len()), job.seed);
        let targets = translated(&sources, teacher.clone(), job.languages, job.is_tokenized, 5)?;
        if !sources.is_empty() {
            job.reporter.notice(format_args!("Distilled {} from the phrase system", counted(sources.len(), "pair")));
        }
        pairs.extend(sources.into_iter().zip(targets).map(|(source, target)| SentencePair::new(source, target)));
    }
    Ok(pairs)
}

/// Pairs for up to so many lines of the `mono` files. A phrase system makes their sources, since it takes seconds where
/// a second network would take half of the time.
fn back_translated(
    texts: &[SentencePair],
    mono: &[PathBuf],
    wanted: usize,
    job: TrainingJob,
) -> Result<Vec<SentencePair<'static>>> {
    let TrainingJob { languages: LanguagePair { from, to }, reporter, .. } = job;
    let hidden = job.dev_translations();
    let is_fit = |line: &str| (2..=400).contains(&line.len()) && !hidden.contains(line);
    let mut lines = Vec::new();
    for path in mono {
        let fit = Lines::open(path)?.filter(|line| line.as_ref().map_or(true, |line| is_fit(line.trim())));
        lines.extend(fit.take(wanted / mono.len()).collect::<Result<Vec<_>>>()?);
    }
    if lines.is_empty() {
        if !mono.is_empty() {
            reporter.notice("The pairs fill the training's time, so --mono is not back-translated");
        }
        return Ok(Vec::new());
    }
    let reversed: Vec<SentencePair> = texts.iter().map(|pair| SentencePair::new(&*pair.target, &pair.source)).collect();
    let languages = &LanguagePair { from: to.clone(), to: from.clone() };
    let job = TrainingJob::new(languages, job.is_tokenized, &reversed, Reporter::silent());
    let system = PhraseTrainer::new(job, &PhraseOptions::default(), Deadline::default())?.system;
    let sources = translated(&lines, system, languages, job.is_tokenized, 10)?;
    reporter.notice(format_args!("Back-translated {}", counted(lines.len(), "line")));
    Ok(sources.into_iter().zip(lines).map(|(source, line)| SentencePair::new(source, plain(&line))).collect())
}

fn plain(text: &str) -> String {
    single_spaced(text.trim()).into_owned()
}

fn translated(
    lines: &[String],
    system: Arc<PhraseSystem>,
    languages: &LanguagePair,
    is_tokenized: bool,
    beam: usize,
) -> Result<Vec<String>> {
    let models = Models { phrases: Some(system), ..Models::default() };
    let engine = Engine::new(Memory::new(languages, is_tokenized, Vec::new()), models);
    let found = engine.translate(lines, Options { beam: Some(beam), ..Options::default() })?;
    Ok(found.iter().map(|translation| plain(translation.text())).collect())
}

/// At most so many new sources, each a real one with some of its words replaced.
///
/// Every distinct word is as likely a replacement as any other, since rare words are what counts know and a network does
/// not. A made-up word is half of each of two, and shows what to do with one that was never seen.
fn varied_sources(texts: &[SentencePair], count: usize, seed: u64) -> Vec<String> {
    let is_plain = |word: &str| {
        (4..=20).contains(&word.chars().count()) && word.chars().all(|one| one.is_alphabetic() && !one.is_uppercase())
    };
    let mut words = Vec::from_iter(texts.iter().flat_map(|pair| pair.source.split(' ')).filter(|word| is_plain(word)));
    words.sort_unstable();
    words.dedup();
    let middle = |word: &str| word.floor_char_boundary(word.len() / 2);
    let mut random = fastrand::Rng::with_seed(seed);
    let varied = |_| {
        let source = &random.choice(texts)?.source;
        let replaced = source.split(' ').map(|word| {
            match random.choice(&words).filter(|_| is_plain(word) && random.f32() < REPLACED) {
                Some(other) if random.f32() < MADE_UP => [&word[..middle(word)], &other[middle(other)..]].concat(),
                other => other.unwrap_or(&word).to_string(),
            }
        });
        Some(Vec::from_iter(replaced).join(" ")).filter(|varied| varied != source)
    };
    (0..3 * count).filter_map(varied).take(count).collect()
}

#[test]
fn a_varied_source_is_new_and_keeps_its_names_marks_and_placeholders() {
    let sources = ["Anna opens the öffnen door at %s.", "OK", "这是门。"];
    let texts = sources.map(|source| SentencePair::new(source, "x"));
    let found = varied_sources(&texts, 1000, 1);
    assert!(found.len() > 300 && varied_sources(&texts[1..], 60, 1).is_empty());
    for source in &found {
        let words = Vec::from_iter(source.split(' '));
        assert!(source != sources[0] && [0, 2, 5, 6].map(|at| words[at]) == ["Anna", "the", "at", "%s."]);
    }
    let second_words = Vec::from_iter(found.iter().filter_map(|source| source.split(' ').nth(1)));
    assert!(["door", "opor"].iter().all(|word| second_words.contains(word)));
}
