//! Drafts the untranslated messages of a gettext catalogue.

use lichen_core::{Reporter, Result, counted};
use lichen_decoding::{Options, Origin, Translation};
use lichen_formats::{Catalogue, Suggestion};
use lichen_memory::Request;

use crate::engine::Engine;

/// Fills the untranslated messages, and returns a line that says what was done.
pub fn draft_catalogue(
    engine: &Engine,
    catalogue: &mut Catalogue,
    options: Options,
    reporter: &Reporter,
) -> Result<String> {
    catalogue.check_language(&engine.languages().to)?;
    let rule = catalogue.prepare_for(&engine.languages().to, engine.plural_forms.clone())?;
    let (indices, requests): (Vec<usize>, Vec<Vec<Request>>) =
        catalogue.untranslated().map(|(index, message)| (index, Request::of_message(message, &rule))).unzip();
    let counts: Vec<usize> = requests.iter().map(Vec::len).collect();
    let mut translations = suggestions(engine, &requests.concat(), options, reporter)?.into_iter();
    let mut from_memory = 0;
    for (&index, count) in indices.iter().zip(counts) {
        let forms: Vec<_> = translations.by_ref().take(count).collect();
        from_memory += usize::from(forms.iter().all(|form| form.0 == Origin::Memory));
        let (texts, notes): (Vec<_>, Vec<_>) = forms.into_iter().map(|(_, form)| (form.text, form.note)).unzip();
        let least = notes.into_iter().flatten().min_by(|a, b| a.0.total_cmp(&b.0));
        catalogue.set_draft(index, texts, least.map(|note| note.1));
    }
    let messages = counted(indices.len(), "message");
    Ok(format!("Drafted {messages}, {from_memory} by exact match. Each is flagged fuzzy for review"))
}

/// The most texts of one job. A text takes kilobytes while it is in the pipeline, so a larger file is several jobs.
const MAX_JOB: usize = 20_000;

/// Translates a file's texts, and reports the progress and each draft that its reviewer should check.
pub fn suggestions(
    engine: &Engine,
    requests: &[Request],
    options: Options,
    reporter: &Reporter,
) -> Result<Vec<(Origin, Suggestion)>> {
    let task = reporter.task("Drafting", 0);
    let suggest = |(one, request): (Translation, &Request)| {
        one.report(format_args!("{:?}", request.text), reporter);
        (one.origin, Suggestion { text: one.text().to_owned(), note: one.estimate.filter(|_| options.notes) })
    };
    let mut all = Vec::with_capacity(requests.len());
    for job in requests.chunks(MAX_JOB) {
        let found = engine.answer(job, Options { runners_up: options.notes, is_job: true, ..options }, &task)?;
        all.extend(found.into_iter().zip(job).map(suggest));
    }
    Ok(all)
}
