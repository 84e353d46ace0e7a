//! Files to translate. A filter plans edits to the file's text, with places for drafts, so all else stays byte for
//! byte.

pub(crate) mod bilingual;
pub(crate) mod choices;
pub(crate) mod declarations;
mod existing;
mod filter;
mod hoisting;
pub(crate) mod icu;
pub(crate) mod java;
pub(crate) mod keyed;
mod known;
mod library;
mod merge;
mod message;
mod package;
mod passage;
mod plan;
mod plurals;

mod removal;
mod syntax;
mod typeset;
mod unit;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
pub(crate) use existing::pair;
pub use filter::FileLanguages;
pub(crate) use filter::{Filter, FormatKind, Properties};
pub(crate) use hoisting::Hoisting;
pub use known::Known;
pub(crate) use known::fingerprint;
pub(crate) use library::{Library, ends_link};
use lichen_core::{Error, LanguagePair, Result};
pub(crate) use merge::{Container, Content, Entry, Key, Merge, Notation, Optional, Outline, margin, visit};
pub use passage::Passage;
pub(crate) use passage::PassageInfo;
pub(crate) use plan::{HAS_TARGET, Plan};
pub(crate) use plurals::{PLURAL_CATEGORIES, Plurals};
pub(crate) use syntax::{Braces, MARKDOWN_OPTIONS, Neighbours, Syntax};

pub(crate) use typeset::{Drafts, FindParts, Inline, Typesetter};
pub(crate) use unit::FilePair;
pub use unit::{Change, Changes, Form, FormSource, Obsolete, Unit, UnitText, Units};

use crate::{Input, Tally, input};

/// The most bytes of a document that is not XML, since dense markup takes many times its size in memory. XML may be
/// larger, as SDLXLIFF holds a whole original.
const MAX_PAGE_BYTES: u64 = 16 << 20;

/// A file to translate, in any format but plain text and PO.
pub struct Document {
    /// The file's name in messages.
    pub(crate) path: PathBuf,
    /// The file's absolute path, by which a filter may look at the folders around it. `None` for bytes in memory.
    pub(crate) location: Option<PathBuf>,
    pub(crate) filter: &'static dyn Filter,
    pub(crate) text: String,
    pub(crate) encoding: &'static Encoding,
    /// The file's byte order mark, or nothing.
    pub(crate) mark: Vec<u8>,
    /// The translation of a file of strings, into which the drafts are merged.
    pub(crate) existing: Option<Box<Document>>,
    /// Where those units of an updated bilingual file start that its source no longer has.
    pub(crate) not_in_source: HashSet<usize>,
    /// How many units of such a file have people's work in them, and another text than the source now has.
    pub(crate) changed_sources: usize,
    /// The filter again, if it lays out the drafts itself.
    pub(crate) typesetter: Option<&'static dyn Typesetter>,
    /// The parts of an office document, which has no text of its own.
    pub(crate) package: Option<Box<package::Package>>,
}

/// A passage's draft.
#[derive(Default)]
pub struct Suggestion {
    /// The translation, with the passage's stand-ins.
    pub text: String,
    /// The draft's confidence, and a line for the reviewer that has no markup.
    pub note: Option<(f32, String)>,
}

/// A document with its drafts in it.
pub struct Draft {
    /// The file to write, in the encoding that it was read in.
    pub bytes: Vec<u8>,
    /// How many passages were drafted.
    pub passages: usize,
    /// How many of the drafted passages were drafted a stretch at a time, since the whole would have broken their
    /// codes.
    pub in_pieces: usize,
    /// How many texts were left as they are, by reason.
    pub kept: Tally,
    /// How many resources were left out, as they are no text to translate.
    pub left_out: usize,
    /// How many entries went at the end of a list that the existing translation had a part of.
    pub appended: usize,
    /// How many of the kept XLIFF units translate a text that has since changed in the source.
    pub changed_sources: usize,
    /// Whether the format has a state for drafts.
    pub is_marked: bool,
}

impl Document {
    /// Reads and checks a file. `identify` is shown its text, and gives the filter that the text turns out to need.
    pub(crate) fn read(
        input: Input,
        filter: &dyn Filter,
        identify: impl FnOnce(&str) -> Result<&'static dyn Filter>,
    ) -> Result<Self> {
        let path = input.name();
        let bytes =
            input.read(if filter.properties().xml_root.is_some() { input::MAX_BYTES } else { MAX_PAGE_BYTES })?;
        let document = Self::decoded(path, &bytes, filter.encoding(path, &bytes)?, |text| {
            if filter.properties().kind != FormatKind::Page {
                crate::check_conflict_markers(path, text)?;
            }
            identify(text)
        })?;
        Self { location: input.location(), ..document }.checked()
    }

    /// The document that some bytes hold, which are in `encoding` unless they have a byte order mark.
    fn decoded(
        path: &Path,
        bytes: &[u8],
        encoding: &'static Encoding,
        identify: impl FnOnce(&str) -> Result<&'static dyn Filter>,
    ) -> Result<Self> {
        let text = input::decoded(path, bytes, encoding)?;
        let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or((encoding, 0));

        if text.starts_with(input::BYTE_ORDER_MARK) {
            return Err(Error::at_line(path, 1, "it begins with two byte order marks; take one out"));
        }
        let document = Self { encoding, mark: bytes[..mark].to_vec(), ..Self::new(path, identify(&text)?, text) };
        if encoding.output_encoding() != UTF_8 && document.encoded(&document.text) != bytes {
            let problem =
                "some of its bytes would change if it were written again; convert it to UTF-8, and declare that";
            return Err(Error::in_file(path, problem));
        }
        Ok(document)
    }

    /// Reads the document through once, so that a mistake in it does not wait for an engine.
    fn checked(self) -> Result<Self> {
        self.plan(None)?;
        Ok(self)
    }

    pub(crate) fn new(path: &Path, filter: &'static dyn Filter, text: String) -> Self {
        Self {
            path: path.to_owned(),
            location: None,
            filter,
            text,
            encoding: UTF_8,
            mark: Vec::new(),
            existing: None,
            not_in_source: HashSet::new(),
            changed_sources: 0,
            typesetter: None,
            package: None,
        }
    }

    /// Whether the file holds its sources together with their translations. Only such a file has a place for notes.
    pub fn is_bilingual(&self) -> bool {
        self.filter.properties().kind == FormatKind::Bilingual
    }

    /// The file's name, as messages give it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The passages that have words to translate, including any that an existing translation has.
    pub fn passages(&self, languages: &LanguagePair) -> Result<Vec<Passage>> {
        Ok(self.plan(Some(languages))?.passages.into_iter().filter(|passage| passage.has_words).collect())
    }

    /// Writes the document with a draft for each passage that needs one.
    ///
    /// `translate` gives a draft for each passage that it is shown. It is called once more, with the stretches between
    /// their codes, if some drafts do not [fit](Passage::fits).
    pub fn draft(
        &self,
        languages: &LanguagePair,
        mut translate: impl FnMut(&[&Passage]) -> Result<Vec<Suggestion>>,
    ) -> Result<Draft> {
        let mut plan = self.plan(Some(languages))?;
        self.skip_translated(&mut plan)?;
        let mut drafts: Vec<String>;
        (drafts, plan.notes) =
            drafts_of(&plan.passages, &mut translate)?.into_iter().map(|one| (one.text, one.note)).unzip();
        let misfits: Vec<usize> = (0..drafts.len()).filter(|&at| !plan.passages[at].fits(&drafts[at])).collect();
        let stretches: Vec<Passage> = misfits.iter().flat_map(|&at| plan.passages[at].stretches()).collect();
        let mut stretches = drafts_of(&stretches, &mut translate)?.into_iter().map(|one| one.text);
        let mut failed = 0;
        for &at in &misfits {
            let passage = &plan.passages[at];
            let whole = Some(passage.joined(&mut stretches)).filter(|whole| passage.fits(whole));
            failed += usize::from(whole.is_none());
            plan.notes[at] = plan.notes[at].take().map(|_| (0.0, "Lichen: check the inline codes".to_owned()));
            drafts[at] = whole.unwrap_or_else(|| passage.text.clone());
        }
        plan.kept.add(failed, "whose drafts broke their placeholders");
        let passages = plan.passages.iter().filter(|passage| passage.has_words).count() - failed;
        let bytes = match self.typesetter {
            Some(typesetter) => self.typeset(typesetter, languages, &drafts)?,
            None => self.output(&plan.written(&drafts), &plan.optional)?,
        };
        Ok(Draft {
            bytes,
            passages,
            in_pieces: misfits.len() - failed,
            kept: plan.kept,
            left_out: plan.left_out,
            appended: plan.appended,
            changed_sources: self.changed_sources,
            is_marked: plan.is_marked,
        })
    }

    /// The file's passages and edits, as its filter finds them.
    pub(crate) fn plan<'a>(&'a self, languages: Option<&'a LanguagePair>) -> Result<Plan<'a>> {
        let mut plan = Plan::new(self, languages);
        let Some(package) = &self.package else { return self.filter.read(&mut plan).map(|()| plan) };
        for (_, part) in &package.parts {
            plan.passages.extend(part.plan(languages)?.passages);
        }
        Ok(plan)
    }

    /// `text` in the file's encoding, after its byte order mark.
    pub(crate) fn encoded(&self, text: &str) -> Vec<u8> {
        let mut bytes = self.mark.clone();
        match self.encoding {
            // The library reads UTF-16, and does not write it.
            encoding if encoding == UTF_16LE => bytes.extend(text.encode_utf16().flat_map(u16::to_le_bytes)),
            encoding if encoding == UTF_16BE => bytes.extend(text.encode_utf16().flat_map(u16::to_be_bytes)),
            encoding => bytes.extend_from_slice(&encoding.encode(text).0),
        }
        bytes
    }
}

/// A draft for each passage. One with no words is its own draft, and `translate` is not asked for it.
fn drafts_of(
    passages: &[Passage],
    translate: &mut impl FnMut(&[&Passage]) -> Result<Vec<Suggestion>>,
) -> Result<Vec<Suggestion>> {
    let wanted: Vec<&Passage> = passages.iter().filter(|passage| passage.has_words).collect();
    let mut drafts = if wanted.is_empty() { Vec::new() } else { translate(&wanted)? }.into_iter();
    let draft = |passage: &Passage| {
        if passage.has_words {
            let Suggestion { text, note } = drafts.next().unwrap_or_default();
            Suggestion { text: passage.without_aliases(&text), note }
        } else {
            Suggestion { text: passage.text.clone(), note: None }
        }
    };
    Ok(passages.iter().map(draft).collect())
}
