//! Drafts a file: a catalogue, XLIFF, a file of strings, HTML or Markdown.

use lichen_core::{Error, Result, counted};
use lichen_formats::identify::are_close;
use lichen_formats::{Document, Draft, Passage, Translatable};
use rustc_hash::FxHashSet;

use crate::agreement::Plural;
use crate::memory::{Entry, Import, Request};
use crate::{Console, Engine, Options, Origin};

impl Engine {
    /// The file with its drafts, and a line that says what was done. The translations that people have made in the file
    /// count as memory, for this call only.
    pub fn draft_file(&self, file: Translatable, options: Options, console: Console) -> Result<(Vec<u8>, String)> {
        self.check_takes_raw_text(file.path())?;
        let mut entries = Import::own_entries(&file, &self.from, &self.to)?;
        entries.retain(|entry| !self.memory.ranked(entry.request()).iter().any(|known| is_same_pair(known, entry)));
        let engine = if entries.is_empty() { self.clone() } else { self.with_more_entries(entries)? };
        match file {
            Translatable::Catalogue(mut catalogue) => {
                let drafted = engine.draft(&mut catalogue, options, console)?;
                Ok((catalogue.to_bytes(), drafted.to_string()))
            }
            Translatable::Document(document) => engine.draft_document(&document, options, console),
        }
    }

    /// A few labels are too little to tell their language by, but the memory may know them as its translations.
    fn check_is_untranslated(&self, document: &Document) -> Result<()> {
        if document.format().is_bilingual() || are_close(&self.from, &self.to) {
            return Ok(());
        }
        let passages = document.passages([&self.from, &self.to])?;
        let texts: FxHashSet<&str> = passages.iter().map(|passage| passage.source().trim()).collect();
        let mut known: FxHashSet<&str> =
            self.memory.entries().filter_map(|entry| texts.get(entry.target.trim()).copied()).collect();
        known.retain(|text| self.memory.ranked(Request { text, ..Request::default() }).is_empty());
        if known.len() < 2 || 2 * known.len() <= texts.len() {
            return Ok(());
        }
        let problem = format_args!(
            "most of its texts are the memory's translations; give the file that is in {} as the input",
            self.from
        );
        Err(Error::in_file(document.path(), problem))
    }

    fn draft_document(&self, document: &Document, options: Options, console: Console) -> Result<(Vec<u8>, String)> {
        self.check_is_untranslated(document)?;
        let mut from_memory = None;
        let translate = |passages: &[&Passage]| {
            let requests: Vec<Request> = passages.iter().copied().map(request).collect();
            let found =
                self.drafts(&requests, Options { notes: options.notes && document.takes_notes(), ..options }, console)?;
            from_memory.get_or_insert(found.iter().filter(|found| found.0 == Origin::Memory).count());
            Ok(found.into_iter().map(|found| found.1).collect())
        };
        let draft = document.draft([&self.from, &self.to], translate)?;
        let summary = summary(&draft, from_memory.unwrap_or(0));
        Ok((draft.bytes, summary))
    }
}

fn is_same_pair(one: &Entry, other: &Entry) -> bool {
    one.target == other.target && one.context == other.context && one.plural_form == other.plural_form
}

fn summary(draft: &Draft, from_memory: usize) -> String {
    let mut summary = format!("Drafted {}, {from_memory} by exact match", counted(draft.passages, "text"));
    if draft.pieced > 0 {
        summary += &format!(" and {} in pieces, to keep their tags in place", draft.pieced);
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

pub(crate) fn request(passage: &Passage) -> Request<'_> {
    let text = passage.source();
    let format = passage.format();
    let context = passage.context();
    let plural_form = passage.plural_form().and_then(|form| form.index);
    let plural = passage.plural_form().and_then(Plural::of);
    Request { text, format, context, plural_form, plural, passage: Some(passage), ..Request::default() }
}
