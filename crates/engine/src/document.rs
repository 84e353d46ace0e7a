//! Drafts the passages of XLIFF, string files, HTML and Markdown, and the branches of ICU's messages.

use indicatif::ProgressBar;
use lichen_core::Result;
use lichen_core::text::Format;
use lichen_formats::{Document, Draft, Passage, Suggestion};

use crate::console::counted;
use crate::memory::Request;
use crate::{Alternative, Console, Engine, Options, Origin, Translation};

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

    /// An ICU message that is no exact match is a small document, so that only the text of its branches changes.
    pub(crate) fn answer(&self, requests: &[Request], options: Options, bar: &ProgressBar) -> Result<Vec<Translation>> {
        let is_bare = |request: &Request| {
            request.passage.is_none() && request.format == Format::default() && !self.is_tokenized()
        };
        let as_document = |request: &Request| {
            Document::of_message(request.text).filter(|_| is_bare(request) && self.stored(*request, 1).is_empty())
        };
        let documents: Vec<_> = requests.iter().map(as_document).collect();
        let plain: Vec<_> = requests.iter().zip(&documents).filter(|one| one.1.is_none()).map(|one| *one.0).collect();
        let mut found = self.answer_plainly(&plain, options, bar)?.into_iter();
        let each = |document: &Option<Document>| match document {
            Some(message) => self.answer_branches(message, options),
            None => Ok(found.next().expect("one for each request")),
        };
        documents.iter().map(each).collect()
    }

    fn answer_branches(&self, message: &Document, options: Options) -> Result<Translation> {
        let mut all = Vec::new();
        let translate = |passages: &[&Passage]| {
            let found = self.answer_plainly(
                &Vec::from_iter(passages.iter().copied().map(request)),
                options,
                &ProgressBar::hidden(),
            )?;
            let texts =
                found.iter().map(|one| Suggestion { text: one.alternatives[0].text.clone(), note: None }).collect();
            all.extend(found);
            Ok(texts)
        };
        let bytes = message.draft([&self.from, &self.to], translate)?.bytes;
        let worst = all.iter().min_by(|a, b| {
            (a.origin.is_given().cmp(&b.origin.is_given()))
                .then(a.alternatives[0].score.total_cmp(&b.alternatives[0].score))
        });
        let (origin, score) = worst.map_or((Origin::Copied, 0.0), |one| (one.origin, one.alternatives[0].score));
        let (alternatives, notes) = (
            vec![Alternative::new(String::from_utf8_lossy(&bytes), score)],
            all.into_iter().flat_map(|one| one.notes).collect(),
        );
        Ok(Translation { notes, ..Translation::new(alternatives, origin) })
    }
}

fn request(passage: &Passage) -> Request<'_> {
    let (text, format, context, plural_form) =
        (passage.source(), passage.format(), passage.context(), passage.plural_form());
    Request { text, format, context, plural_form, passage: Some(passage), ..Request::default() }
}
