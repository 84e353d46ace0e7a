//! More pairs for a new network, from text in the target language (Sennrich et al., 2016).

use lichen_core::{Result, counted};
use lichen_formats::Lines;

use crate::budget::Deadline;
use crate::build::Job;
use crate::engine::Models;
use crate::pairs::Texts;
use crate::phrase::Apprentice;
use crate::{Console, Engine, Options, Recipe};

/// A minute's training is enough for about so many pairs. Past that, made-up ones would only take the place of real ones.
const PAIRS_A_MINUTE: f32 = 2500.0;
const MOST_FOR_EACH_PAIR: usize = 3;

/// A phrase system makes the sources, since it takes seconds where a second network would take half of the time.
pub(super) fn pairs(texts: &[Texts], job: Job) -> Result<Vec<Texts<'static>>> {
    let Job { recipe: Recipe { from, to, mono, .. }, budget, console, .. } = job;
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
            .for_each(|_| console.notice("The pairs fill the training's time, so --mono is not back-translated"));
        return Ok(Vec::new());
    }
    let reversed: Vec<Texts> = texts.iter().map(|[source, target]| [target.clone(), source.clone()]).collect();
    let recipe = Recipe { tokenized: job.recipe.tokenized, ..Recipe::new(to.clone(), from.clone()) };
    let job = Job { recipe: &recipe, texts: &reversed, dev: &[], console: Console { quiet: true }, ..job };
    let models = Models { phrases: Some(Apprentice::new(job, Deadline::default())?.system), ..Models::default() };
    let engine = Engine::new(recipe.from, recipe.to, models);
    let sources = engine.translate(&lines, Options { beam: Some(10), ..Options::default() })?;
    console.notice(format_args!("Back-translated {}", counted(lines.len(), "line")));
    let plain = |text: &str| lichen_core::text::single_spaced(text.trim()).into_owned().into();
    Ok(sources.iter().zip(lines).map(|(source, line)| [plain(&source.alternatives[0].text), plain(&line)]).collect())
}
