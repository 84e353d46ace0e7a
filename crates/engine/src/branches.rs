//! Answers any request, by taking an ICU message apart into its branches first.

use indicatif::ProgressBar;
use lichen_core::Result;
use lichen_formats::{Document, Passage, Suggestion};

use crate::document::request;
use crate::memory::Request;
use crate::{Alternative, Engine, Options, Origin, Translation};

impl Engine {
    /// An ICU message that is no exact match is a small document, so that only the text of its branches changes.
    pub(crate) fn answer(&self, requests: &[Request], options: Options, bar: &ProgressBar) -> Result<Vec<Translation>> {
        let is_bare =
            |request: &Request| request.passage.is_none() && request.format.is_plain() && !self.is_tokenized();
        let as_document = |request: &Request| {
            Document::of_message(request.text).filter(|_| is_bare(request) && self.stored(*request, 1).is_empty())
        };
        let documents: Vec<_> = requests.iter().map(as_document).collect();
        let branches = documents.iter().flatten().map(|message| message.passages([&self.from, &self.to]));
        let branches = branches.collect::<Result<Vec<_>>>()?;
        let plain = requests.iter().zip(&documents).filter(|one| one.1.is_none()).map(|one| *one.0);
        let all = Vec::from_iter(branches.iter().flatten().map(request).chain(plain));
        let mut found = self.answer_plainly(&all, options, bar)?.into_iter();
        let mut drafts =
            Vec::from_iter(branches.iter().map(|own| found.by_ref().take(own.len()).collect())).into_iter();
        let each = |document: &Option<Document>| match document {
            Some(message) => self.join_branches(message, drafts.next(), options),
            None => Ok(found.next().expect("one for each request")),
        };
        documents.iter().map(each).collect()
    }

    /// A branch whose draft does not fit is translated again, in pieces.
    fn join_branches(
        &self,
        message: &Document,
        mut drafts: Option<Vec<Translation>>,
        options: Options,
    ) -> Result<Translation> {
        let mut all = Vec::new();
        let translate = |passages: &[&Passage]| {
            let requests = Vec::from_iter(passages.iter().copied().map(request));
            let found = match drafts.take().filter(|drafts| !drafts.is_empty()) {
                Some(found) => found,
                None => self.answer_plainly(&requests, options, &ProgressBar::hidden())?,
            };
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
        let alternatives = vec![Alternative::new(String::from_utf8_lossy(&bytes), score)];
        let notes = all.into_iter().flat_map(|one| one.notes).collect();
        Ok(Translation { notes, ..Translation::new(alternatives, origin) })
    }
}
