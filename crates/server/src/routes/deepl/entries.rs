//! A glossary's entries as DeepL's clients send and expect them.

use std::collections::HashMap;

use lichen_core::Language;
use serde::Deserialize;

use crate::failure::{Answer, Failure};
use crate::glossaries::Dictionary;
use crate::languages::is_same_language;
use crate::params::{Params, unfit};

/// DeepL's own limit for a term or a glossary's name, in bytes.
pub const LONGEST_TERM: usize = 1024;

#[derive(Deserialize)]
pub struct Entries {
    source_lang: Language,
    target_lang: Language,
    entries: String,
    entries_format: Option<String>,
}

impl Entries {
    pub fn of(params: &Params) -> Answer<Self> {
        Ok(Self {
            source_lang: params.language("source_lang")?,
            target_lang: params.language("target_lang")?,
            entries: params.needed("entries")?.to_owned(),
            entries_format: params.text("entries_format")?.map(str::to_owned),
        })
    }

    pub fn read(&self) -> Answer<Dictionary> {
        let languages = [&self.source_lang, &self.target_lang].map(|language| language.code().to_owned());
        let mut format = csv::ReaderBuilder::new();
        match self.entries_format.as_deref() {
            None | Some("tsv") => format.delimiter(b'\t').quoting(false),
            Some("csv") => &mut format,
            Some(_) => return Err(unfit("entries_format", "tsv or csv")),
        };
        let rows = format.has_headers(false).flexible(true).trim(csv::Trim::All).from_reader(self.entries.as_bytes());
        let mut terms = Vec::new();
        let mut targets = HashMap::new();
        for (row, number) in rows.into_records().zip(1..) {
            let refuse = |problem: &str| Failure::bad(format_args!("entry {number} {problem}"));
            let row = row.map_err(|_| refuse("cannot be read; check its quotation marks"))?;
            let is_ours = |code: &str, side: usize| is_same_language(code, &languages[side]);
            let (source, target) = match Vec::from_iter(&row)[..] {
                ref cells if cells.iter().all(|cell| cell.is_empty()) => continue,
                [source, target] => (source, target),
                // A row may say which languages it is for.
                [source, target, from, to] if is_ours(from, 0) && is_ours(to, 1) => (source, target),
                [_, _, from, to] if [from, to].iter().all(|code| code.parse::<Language>().is_ok()) => continue,
                _ => return Err(refuse("is not a term and its translation; check the separator and entries_format")),
            };
            let is_unfit = |term: &str| term.is_empty() || term.len() > LONGEST_TERM || term.contains(char::is_control);
            if is_unfit(source) || is_unfit(target) {
                return Err(refuse("has a side that is empty, is over 1 KiB or has a control character; correct it"));
            }
            match targets.insert(source.to_owned(), target.to_owned()) {
                None => terms.push((source.to_owned(), target.to_owned())),
                Some(earlier) if earlier == target => {}
                Some(_) => return Err(refuse("gives an earlier entry's term another translation; keep one")),
            }
        }
        match terms.is_empty() {
            true => Err(Failure::bad("the glossary has no entries for its languages; give at least one")),
            false => Ok(Dictionary { languages, terms: terms.into() }),
        }
    }
}

pub fn as_tsv(dictionary: &Dictionary) -> String {
    Vec::from_iter(dictionary.terms.iter().map(|(source, target)| format!("{source}\t{target}"))).join("\n")
}
