//! Drafts an uploaded file, for whichever protocol brought it.

use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use lichen_core::text::on_one_line;
use lichen_core::{Error, Language, Reporter, Result};
use lichen_engine::{Engine, Formality, Options};
use lichen_formats::{FileFormat, Input, Lines, Translatable};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use crate::engines::Offered;
use crate::failure::Answer;
use crate::glossaries::Glossary;
use crate::upload::Upload;

const LINES_AT_ONCE: usize = 4096;
/// How many lines of plain text its language is detected by.
const SAMPLE_LINES: usize = 100;

/// A file to translate, and what its client has asked for.
pub struct FileRequest {
    pub file: Upload,
    pub engines: Offered,
    /// The source language, unless it is to be detected.
    pub from: Option<Language>,
    pub to: Language,
    pub glossaries: Vec<Glossary>,
    pub formality: Option<Formality>,
}

/// The endings of the files that are translated, each with its dot.
pub fn endings() -> Vec<String> {
    FileFormat::endings().map(|ending| format!(".{ending}")).collect()
}

impl FileRequest {
    /// Refuses what can be refused without reading the file, and gives the format that its name stands for.
    pub fn check(&self) -> Answer<FileFormat> {
        let served = self.engines.choose(self.from.as_ref(), &self.to, "")?;
        if self.from.is_some() {
            self.glossaries.iter().try_for_each(|glossary| glossary.terms_for(&served).map(drop))?;
        }
        let path = self.file.input().name();
        let unknown = || {
            let problem = format_args!("this kind of file is not translated; send one of {}", endings().join(" "));
            Error::in_file(path, problem).into()
        };
        FileFormat::of_ending(path).ok_or_else(unknown)
    }

    /// The file with its drafts. This blocks, so call it within [`Work`](crate::work::Work).
    pub fn draft(&self) -> Answer<Upload> {
        let input = self.file.input();
        let bytes = match Translatable::read(input, self.check()?)? {
            Some(file) => {
                let engine = self.engine(&if self.from.is_none() { file.sample()? } else { String::new() })?;
                file.check_languages(engine.languages())?;
                lichen_engine::draft_file(&engine, file, Options::default(), Reporter::silent())?.0
            }
            None => self.draft_lines(input)?.into(),
        };
        Ok(Upload::new(self.file.name.strip_suffix(".gz").unwrap_or(&self.file.name), bytes.into()))
    }

    /// The engine for a file that has the text `sample`, with the client's glossaries.
    fn engine(&self, sample: &str) -> Answer<Engine> {
        let served = self.engines.choose(self.from.as_ref(), &self.to, sample)?;
        let terms = self.glossaries.iter().map(|glossary| glossary.terms_for(&served));
        Ok(served.engine_with(&terms.collect::<Answer<Vec<_>>>()?)?.with_formality(self.formality))
    }

    fn draft_lines(&self, input: Input) -> Answer<String> {
        let lines = Lines::of_input(input)?.collect::<Result<Vec<_>>>()?;
        let engine = self.engine(&lines[..lines.len().min(SAMPLE_LINES)].join("\n"))?;
        let mut text = String::new();
        for lines in lines.chunks(LINES_AT_ONCE) {
            let found = engine.translate(lines, Options::default())?;
            text.extend(found.iter().map(|line| on_one_line(&line.alternatives[0].text) + "\n"));
        }
        Ok(text)
    }
}

/// The response that hands a file to its client.
pub fn attachment(file: Upload) -> Response {
    let disposition = format!("attachment; filename*=UTF-8''{}", utf8_percent_encode(&file.name, NON_ALPHANUMERIC));
    // Under its own type, a page would run with the server's origin.
    let headers = [(CONTENT_TYPE, "application/octet-stream".to_owned()), (CONTENT_DISPOSITION, disposition)];
    (headers, file.bytes).into_response()
}
