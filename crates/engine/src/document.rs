//! Drafts the passages of XLIFF, string files, HTML and Markdown.

use lichen_core::{Result, counted};
use lichen_formats::{Document, Draft, Passage};

use crate::memory::Request;
use crate::{Console, Engine, Options, Origin};

impl Engine {
    /// The file with its drafts, and a line that says what was done.
    pub fn draft_document(&self, document: &Document, options: Options, console: Console) -> Result<(Vec<u8>, String)> {
        self.check_takes_raw_text(document.path())?;
        let mut from_memory = None;
        let translate = |passages: &[&Passage]| {
            let requests: Vec<Request> = passages.iter().copied().map(request).collect();
            let found =
                self.drafts(&requests, Options { notes: options.notes && document.takes_notes(), ..options }, console)?;
            from_memory.get_or_insert(found.iter().filter(|found| found.0 == Origin::Memory).count());
            Ok(found.into_iter().map(|found| found.1).collect())
        };
        let Draft { bytes, passages, pieced, kept, is_marked } = document.draft([&self.from, &self.to], translate)?;
        let mut summary = format!("Drafted {}, {} by exact match", counted(passages, "text"), from_memory.unwrap_or(0));
        summary.extend((pieced > 0).then(|| format!(" and {pieced} in pieces, to keep their tags in place")));
        summary += &kept.clause("kept");
        summary += if is_marked && passages > 0 { ". Each draft is marked for review" } else { "" };
        Ok((bytes, summary))
    }
}

pub(crate) fn request(passage: &Passage) -> Request<'_> {
    let (text, format, context, plural_form) =
        (passage.source(), passage.format(), passage.context(), passage.plural_form().and_then(|form| form.index));
    Request { text, format, context, plural_form, passage: Some(passage), ..Request::default() }
}
