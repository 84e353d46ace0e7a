//! Drafts a file: a catalogue, or a document of any format.

use lichen_core::{Error, Reporter, Result, counted};
use lichen_decoding::{Options, Origin};
use lichen_formats::identify::are_close;
use lichen_formats::{Document, Draft, Passage, Translatable};
use lichen_memory::{Entry, Import, Request};
use rustc_hash::FxHashSet;

use crate::catalogue::{draft_catalogue, suggestions};
use crate::engine::Engine;

/// The file with its drafts, and a line that says what was done. The translations that people have made in the file
/// count as memory, for this call only.
pub fn draft_file(
    engine: &Engine,
    file: Translatable,
    options: Options,
    reporter: &Reporter,
) -> Result<(Vec<u8>, String)> {
    engine.check_takes_raw_text(file.path())?;
    let mut entries = Import::own_entries(&file, engine.languages())?;
    entries.retain(|entry| !engine.memory.ranked(entry.request()).iter().any(|known| is_same_pair(known, entry)));
    let engine = &if entries.is_empty() { engine.clone() } else { engine.with_more_entries(entries)? };
    match file {
        Translatable::Catalogue(mut catalogue) => {
            let summary = draft_catalogue(engine, &mut catalogue, options, reporter)?;
            Ok((catalogue.to_bytes(), summary))
        }
        Translatable::Document(document) => draft_document(engine, &document, options, reporter),
    }
}

fn draft_document(
    engine: &Engine,
    document: &Document,
    options: Options,
    reporter: &Reporter,
) -> Result<(Vec<u8>, String)> {
    check_is_untranslated(engine, document)?;
    let mut from_memory = None;
    let translate = |passages: &[&Passage]| {
        let requests: Vec<Request> = passages.iter().copied().map(Request::of_passage).collect();
        let found = suggestions(
            engine,
            &requests,
            Options { notes: options.notes && document.is_bilingual(), ..options },
            reporter,
        )?;
        from_memory.get_or_insert(found.iter().filter(|found| found.0 == Origin::Memory).count());
        Ok(found.into_iter().map(|found| found.1).collect())
    };
    let draft = document.draft(engine.languages(), translate)?;
    let summary = summary(&draft, from_memory.unwrap_or(0));
    Ok((draft.bytes, summary))
}

/// Refuses a document that is mostly the memory's translations. A few labels are too little to tell their language by,
/// but the memory may know them.
fn check_is_untranslated(engine: &Engine, document: &Document) -> Result<()> {
    if document.is_bilingual() || are_close(&engine.languages().from, &engine.languages().to) {
        return Ok(());
    }
    let passages = document.passages(engine.languages())?;
    let texts: FxHashSet<&str> = passages.iter().map(|passage| passage.source().trim()).collect();
    let mut known: FxHashSet<&str> =
        engine.memory.newest().filter_map(|entry| texts.get(entry.target.trim()).copied()).collect();
    known.retain(|text| engine.memory.ranked(Request::new(text)).is_empty());
    if known.len() < 2 || 2 * known.len() <= texts.len() {
        return Ok(());
    }
    let problem = format_args!(
        "most of its texts are the memory's translations; give the file that is in {} as the input",
        engine.languages().from
    );
    Err(Error::in_file(document.path(), problem))
}

fn is_same_pair(one: &Entry, other: &Entry) -> bool {
    one.target == other.target && one.context == other.context && one.plural_form == other.plural_form
}

fn summary(draft: &Draft, from_memory: usize) -> String {
    let mut summary = format!("Drafted {}, {from_memory} by exact match", counted(draft.passages, "text"));
    if draft.in_pieces > 0 {
        summary += &format!(" and {} in pieces, to keep their tags in place", draft.in_pieces);
    }
    summary += &draft.kept.clause("kept");
    if draft.left_out > 0 {
        summary += &format!("; left out {} with no text to translate", counted(draft.left_out, "resource"));
    }
    if draft.is_marked && draft.passages > 0 {
        summary += ". Each draft is marked for review";
    }
    if draft.appended > 0 {
        summary += &format!(". Check the order of the lists that grew, by {} in all", counted(draft.appended, "item"));
    }
    if draft.changed_sources > 0 {
        let units = counted(draft.changed_sources, "unit");
        summary +=
            &format!(". The source has changed for {units} that people have worked on; delete one to have it drafted");
    }
    summary
}
