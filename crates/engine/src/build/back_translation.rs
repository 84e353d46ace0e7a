//! More pairs for a new network, from text in the target language (Sennrich et al., 2016).

use std::path::PathBuf;

use lichen_core::{Deadline, LanguagePair, Reporter, Result, counted};
use lichen_decoding::Options;
use lichen_formats::Lines;
use lichen_memory::{Memory, SentencePair, TrainingJob};
use lichen_smt::{PhraseOptions, PhraseTrainer};

use crate::engine::Engine;
use crate::models::Models;

/// About how many pairs a minute's training is enough for. Past that, synthetic pairs would only displace real ones.
const PAIRS_A_MINUTE: f32 = 2500.0;
/// The most synthetic pairs for each real one.
const MAX_FOR_EACH_PAIR: usize = 3;

/// Synthetic pairs for the lines of the `mono` files. A phrase system makes their sources, since it takes seconds where
/// a second network would take half of the time.
pub fn pairs(texts: &[SentencePair], mono: &[PathBuf], job: TrainingJob) -> Result<Vec<SentencePair<'static>>> {
    let TrainingJob { languages: LanguagePair { from, to }, budget, reporter, .. } = job;
    let room = budget.minutes.map_or(usize::MAX, |minutes| (PAIRS_A_MINUTE * minutes) as usize);
    let wanted = room.saturating_sub(texts.len()).min(MAX_FOR_EACH_PAIR * texts.len());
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
    let phrases = Some(PhraseTrainer::new(job, &PhraseOptions::default(), Deadline::default())?.system);
    let engine =
        Engine::new(Memory::new(languages, job.is_tokenized, Vec::new()), Models { phrases, ..Models::default() });
    let sources = engine.translate(&lines, Options { beam: Some(10), ..Options::default() })?;
    reporter.notice(format_args!("Back-translated {}", counted(lines.len(), "line")));
    let plain = |text: &str| lichen_core::text::single_spaced(text.trim()).into_owned();
    Ok(sources.iter().zip(lines).map(|(source, line)| SentencePair::new(plain(source.text()), plain(&line))).collect())
}
