//! More pairs for a new network, from text in the target language (Sennrich et al., 2016).

use std::path::PathBuf;

use lichen_core::{Deadline, LanguagePair, Reporter, Result, counted};
use lichen_decoding::Options;
use lichen_formats::Lines;
use lichen_memory::{Memory, SentencePair, TrainingJob};
use lichen_smt::{PhraseOptions, PhraseTrainer};

use crate::engine::Engine;
use crate::models::Models;

/// A minute's training is enough for about so many pairs. Past that, made-up ones would only take the place of real ones.
const PAIRS_A_MINUTE: f32 = 2500.0;
const MOST_FOR_EACH_PAIR: usize = 3;

/// A phrase system makes the sources, since it takes seconds where a second network would take half of the time.
pub(super) fn pairs(texts: &[SentencePair], mono: &[PathBuf], job: TrainingJob) -> Result<Vec<SentencePair<'static>>> {
    let TrainingJob { languages: LanguagePair { from, to }, budget, reporter, .. } = job;
    let room = budget.minutes.map_or(usize::MAX, |minutes| (PAIRS_A_MINUTE * minutes) as usize);
    let wanted = room.saturating_sub(texts.len()).min(MOST_FOR_EACH_PAIR * texts.len());
    let hidden = job.dev_translations();
    let is_fit = |line: &str| (2..=400).contains(&line.len()) && !hidden.contains(line);
    let mut lines = Vec::new();
    for path in mono {
        let fit = Lines::open(path)?.filter(|line| line.as_ref().map_or(true, |line| is_fit(line.trim())));
        lines.extend(fit.take(wanted / mono.len()).collect::<Result<Vec<_>>>()?);
    }
    if lines.is_empty() {
        mono.iter()
            .take(1)
            .for_each(|_| reporter.notice("The pairs fill the training's time, so --mono is not back-translated"));
        return Ok(Vec::new());
    }
    let reversed: Vec<SentencePair> = texts.iter().map(|[source, target]| [target.clone(), source.clone()]).collect();
    let languages = &LanguagePair { from: to.clone(), to: from.clone() };
    let job = TrainingJob::new(languages, job.is_tokenized, &reversed, Reporter::silent());
    let phrases = Some(PhraseTrainer::new(job, &PhraseOptions::default(), Deadline::default())?.system);
    let engine =
        Engine::new(Memory::new(languages, job.is_tokenized, Vec::new()), Models { phrases, ..Models::default() });
    let sources = engine.translate(&lines, Options { beam: Some(10), ..Options::default() })?;
    reporter.notice(format_args!("Back-translated {}", counted(lines.len(), "line")));
    let plain = |text: &str| lichen_core::text::single_spaced(text.trim()).into_owned().into();
    Ok(sources.iter().zip(lines).map(|(source, line)| [plain(&source.alternatives[0].text), plain(&line)]).collect())
}
