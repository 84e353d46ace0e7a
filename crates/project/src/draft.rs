//! Drafts the open units of one language.

use std::collections::HashSet;

use std::sync::Arc;

use lichen_core::{Reporter, Result, Task};
use lichen_engine::{Engine, FormDraft, Llm, draft_forms};
use lichen_formats::Unit;

use crate::lock::{Checksum, DraftRecord, DraftState, OldPair};
use crate::translation::Translation;
use crate::{Project, engines, memory};

/// The least share of their words that a new source and a lost one have in common, if the one rewords the other.
const REWORDED: f32 = 0.6;
/// The most obsolete messages of a file that are compared with each new one.
const MAX_COMPARED: usize = 500;

/// The reason under which a draft waits if it would break its file. Such a draft cannot be approved.
pub const BROKEN: &str = "it breaks a placeholder or a tag";

/// A unit to draft.
pub struct Job {
    /// The place of the unit's translation among those of its language.
    pub translation: usize,
    pub unit: usize,
    /// For each form, whether it is drafted.
    pub forms: Vec<bool>,
}

/// What a reviewer is told of a draft that this run has made.
pub struct Note {
    /// The line that goes beside the draft in its file.
    pub text: String,
    /// Whether the draft is among those whose review would teach the engine most.
    pub is_instructive: bool,
}

/// A waiting record and a note for each job. `None` if the language has neither a base nor a memory, and there is
/// no language model.
pub fn drafts(
    project: &Project,
    translations: &[Translation],
    jobs: &[Job],
    llm: Option<&Arc<Llm>>,
    task: &Task,
    reporter: &Reporter,
) -> Result<Option<Vec<(DraftRecord, Note)>>> {
    let entries = memory::entries(&project.settings, translations, reporter)?;
    let languages = &translations[0].languages;
    let engine = match engines::engine(project, languages, entries, reporter)? {
        Some(engine) => engine,
        None if llm.is_none() => return Ok(None),
        None => engines::with_terms(Engine::empty(languages), &project.settings.glossaries, reporter)?,
    };
    let engine = engine.with_formality(project.settings.formality).with_llm(llm.cloned())?;
    let lost = Vec::from_iter(translations.iter().map(Lost::of));
    let unit = |job: &Job| &translations[job.translation].units[job.unit];
    let previous = |job: &Job| {
        let known = translations[job.translation].assessments[job.unit].previous.as_ref();
        known.or_else(|| lost[job.translation].reworded_as(unit(job))).cloned()
    };
    let previous = Vec::from_iter(jobs.iter().map(previous));
    let mut wanted = Vec::new();
    for job in jobs {
        let forms = unit(job).forms.iter().zip(&job.forms).filter(|(_, is_wanted)| **is_wanted);
        wanted.extend(forms.map(|(form, _)| form));
    }
    let mut found = draft_forms(&engine, &wanted, task)?.into_iter();
    let record = |(job, previous): (&Job, _)| {
        let drafts = Vec::from_iter(job.forms.iter().map(|&is_wanted| is_wanted.then(|| found.next()).flatten()));
        record(unit(job), drafts, previous)
    };
    Ok(Some(jobs.iter().zip(previous).map(record).collect()))
}

/// The record of a unit's drafts, and the note of the least confident.
fn record(unit: &Unit, drafts: Vec<Option<FormDraft>>, replaces: Option<OldPair>) -> (DraftRecord, Note) {
    let all = || drafts.iter().flatten();
    let is_too_long = |draft: &FormDraft| unit.max_length.is_some_and(|most| draft.text.chars().count() > most);
    let problem = if all().any(|draft| !draft.is_valid) {
        Some(BROKEN)
    } else if names_a_font(&unit.key) && unit.source.texts.iter().any(|text| is_font(text)) {
        Some("it seems to be the name of a font")
    } else if all().any(|draft| draft.is_untranslated) {
        Some("it is the source again")
    } else if all().any(|draft| draft.has_unknown_word) {
        Some("the memory lacks one of its words")
    } else if let Some(fault) = all().find_map(|draft| draft.fault.as_deref()) {
        Some(fault)
    } else {
        all().any(is_too_long).then_some("it is over the length limit")
    };
    let least = all().min_by(|one, other| one.confidence.total_cmp(&other.confidence));
    let record = DraftRecord {
        state: DraftState::Waiting,
        source: Checksum::of(&unit.source),
        translation: None,
        confidence: least.map_or(0, |least| (100.0 * least.confidence).round() as u8),
        draft: drafts.iter().map(|draft| Some(draft.as_ref()?.text.clone())).collect(),
        problem: problem.map(str::to_owned),
        replaces,
    };
    let text = least.map_or(String::new(), |least| least.note.clone());
    (record, Note { text, is_instructive: all().any(|draft| draft.is_instructive) })
}

fn names_a_font(key: &str) -> bool {
    let key = key.to_ascii_lowercase();
    key.contains("font") || key.contains("typeface")
}

/// Whether a text ends in one of the generic families of CSS and Android, or in a weight of one.
fn is_font(text: &str) -> bool {
    let last = text.rsplit(',').next().unwrap_or_default().trim();
    ["sans-serif", "serif", "monospace"].iter().any(|family| last.starts_with(family)) && !last.contains(' ')
}

/// A file's obsolete messages, each with its source's words. Where the source is the key, as in gettext, a reworded
/// message is a new one beside an obsolete one.
struct Lost(Vec<(OldPair, HashSet<String>)>);

impl Lost {
    fn of(translation: &Translation) -> Self {
        let with_words = |(_, old): (&str, OldPair)| {
            let words = words(&old.source);
            (old, words)
        };
        Self(translation.obsolete_pairs().take(MAX_COMPARED).map(with_words).collect())
    }

    fn reworded_as(&self, unit: &Unit) -> Option<&OldPair> {
        let own = words(&unit.source.texts);
        let share = |old: &HashSet<String>| 2.0 * own.intersection(old).count() as f32 / (own.len() + old.len()) as f32;
        let others = self.0.iter().filter(|(old, _)| old.source != unit.source.texts);
        let close = others.map(|(old, words)| (old, share(words))).filter(|found| found.1 >= REWORDED);
        close.max_by(|one, other| one.1.total_cmp(&other.1)).map(|found| found.0)
    }
}

fn words(texts: &[String]) -> HashSet<String> {
    let words = texts.iter().flat_map(|text| text.split(|character: char| !character.is_alphanumeric()));
    words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}
