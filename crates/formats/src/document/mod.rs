//! Files to translate. A reader plans edits to the file's text, with places for drafts, so all else stays byte for byte.

mod android;
mod html;
mod icu;
mod json;
mod markdown;
mod passage;
mod plan;
mod plurals;
mod prose;
mod review;
mod syntax;
mod tags;
mod xliff;

use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use lichen_core::{Error, Language, Result};

use crate::codes::Piece;
use crate::xml::{self, Xml};
use crate::{Tally, input};
pub use passage::Passage;
use passage::Setting;
use plan::Plan;
use syntax::{Braces, Syntax};

/// For all but XML, in which SDLXLIFF may hold a whole original. Dense markup takes many times its size in memory.
const MAX_PAGE_BYTES: u64 = 16 << 20;

/// XLIFF, Android's strings, JSON strings, HTML or Markdown.
pub struct Document {
    path: PathBuf,
    kind: Kind,
    text: String,
    encoding: &'static Encoding,
    /// Its byte order mark, or nothing.
    mark: Vec<u8>,
    takes_notes: bool,
}

/// A passage's draft.
#[derive(Default)]
pub struct Suggestion {
    pub text: String,
    /// A confidence, and a line for the reviewer that has no markup.
    pub note: Option<(f32, String)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Xml,
    Json,
    Html,
    Markdown,
    Message,
}

/// A document with its drafts in it.
pub struct Draft {
    pub bytes: Vec<u8>,
    /// How many passages were drafted.
    pub passages: usize,
    /// Of those, how many were drafted a stretch at a time, since the whole would have broken their codes.
    pub pieced: usize,
    pub kept: Tally,
    /// Whether the format has a state for drafts.
    pub is_marked: bool,
}

impl Document {
    /// `None` if the name is not that of a document.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        let kind = match &*input::extension(path) {
            "xlf" | "xliff" | "sdlxliff" | "xml" | "tmx" => Kind::Xml,
            "json" | "arb" => Kind::Json,
            "html" | "htm" => Kind::Html,
            "md" | "markdown" => Kind::Markdown,
            _ => return Ok(None),
        };
        let bytes = input::at_most(path, if kind == Kind::Xml { input::MAX_BYTES } else { MAX_PAGE_BYTES })?;
        let encoding = if kind == Kind::Xml { xml::encoding(path, &bytes)? } else { UTF_8 };
        let text = input::decoded(path, &bytes, encoding)?;
        let (encoding, mark) = Encoding::for_bom(&bytes).unwrap_or((encoding, 0));
        if text.starts_with(input::BYTE_ORDER_MARK) {
            return Err(Error::at_line(path, 1, "it begins with two byte order marks; take one out"));
        }
        let document =
            Self { path: path.to_owned(), kind, text, encoding, mark: bytes[..mark].to_vec(), takes_notes: false };
        if encoding.output_encoding() != UTF_8 && document.encoded(&document.text) != bytes {
            let problem =
                "some of its bytes would change if it were written again; convert it to UTF-8, and declare that";
            return Err(Error::in_file(path, problem));
        }
        // So that a mistake in it does not wait for an engine.
        let takes_notes = document.plan(None)?.is_marked;
        Ok(Some(Self { takes_notes, ..document }))
    }

    /// A message in ICU's syntax that has come in some other format. `None` if it is not one.
    pub fn of_message(text: &str) -> Option<Self> {
        let (path, kind, encoding, mark) = ("a message".into(), Kind::Message, UTF_8, Vec::new());
        icu::is_icu(text).then(|| Self { path, kind, text: text.to_owned(), encoding, mark, takes_notes: false })
    }

    pub fn takes_notes(&self) -> bool {
        self.takes_notes
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Those that [`Self::draft`] asks for first.
    pub fn passages(&self, languages: [&Language; 2]) -> Result<Vec<Passage>> {
        Ok(self.plan(Some(languages))?.passages.into_iter().filter(|passage| passage.has_words).collect())
    }

    /// `translate` gives a draft for each passage. It is called once more if some draft does not [fit](Passage::fits).
    pub fn draft(
        &self,
        languages: [&Language; 2],
        mut translate: impl FnMut(&[&Passage]) -> Result<Vec<Suggestion>>,
    ) -> Result<Draft> {
        let mut plan = self.plan(Some(languages))?;
        let mut drafts: Vec<String>;
        (drafts, plan.notes) =
            drafts_of(&plan.passages, &mut translate)?.into_iter().map(|one| (one.text, one.note)).unzip();
        let misfits: Vec<usize> = (0..drafts.len()).filter(|&at| !plan.passages[at].fits(&drafts[at])).collect();
        let stretches: Vec<Passage> = misfits.iter().flat_map(|&at| plan.passages[at].stretches()).collect();
        let (mut stretches, mut failed) = (drafts_of(&stretches, &mut translate)?.into_iter().map(|one| one.text), 0);
        for &at in &misfits {
            let passage = &plan.passages[at];
            let whole = Some(passage.joined(&mut stretches)).filter(|whole| passage.fits(whole));
            failed += usize::from(whole.is_none());
            plan.notes[at] = plan.notes[at].take().map(|_| (0.0, "Lichen: check the inline codes".to_owned()));
            drafts[at] = whole.unwrap_or_else(|| passage.text.clone());
        }
        plan.kept.add(failed, "whose drafts broke their placeholders");
        let passages = plan.passages.iter().filter(|passage| passage.has_words).count() - failed;
        let bytes = self.encoded(&plan.written(&drafts));
        Ok(Draft { bytes, passages, pieced: misfits.len() - failed, kept: plan.kept, is_marked: plan.is_marked })
    }

    fn empty_plan<'a>(&'a self, languages: Option<[&'a Language; 2]>) -> Plan<'a> {
        let mut plan = Plan::new(&self.path, &self.text, languages);
        // `encoding_rs` follows the web, whose ISO-8859-1 has a € that an XML parser's lacks.
        plan.is_ascii = self.encoding.output_encoding() != UTF_8;
        plan
    }

    fn plan<'a>(&'a self, languages: Option<[&'a Language; 2]>) -> Result<Plan<'a>> {
        let mut plan = self.empty_plan(languages);
        match self.kind {
            Kind::Message => {
                let setting = Setting { syntax: Syntax::Plain, braces: Braces::Icu, ..Setting::default() };
                let parts = icu::message(&mut plan, vec![Piece::Text(self.text.clone())], setting)?;
                plan.translate(0..self.text.len(), parts);
            }
            Kind::Json => json::read(&mut plan)?,
            Kind::Html => html::read(&mut plan, !self.mark.is_empty())?,
            Kind::Markdown => markdown::read(&mut plan)?,
            Kind::Xml => {
                let mut xml = Xml::of_text(&self.path, &self.text);
                let root = xml.root()?;
                match root.local_name() {
                    "xliff" => xliff::read(&mut plan, &mut xml, root)?,
                    "resources" => android::read(&mut plan, &mut xml, &root)?,
                    "tmx" => return Err(Error::in_file(&self.path, "this is a memory; give it with --memory")),
                    name => {
                        let problem = format_args!(
                            "its root is <{name}>, not <xliff> or Android's <resources>; convert it to XLIFF"
                        );
                        return Err(Error::at_line(&self.path, root.line, problem));
                    }
                }
            }
        }
        Ok(plan)
    }

    fn encoded(&self, text: &str) -> Vec<u8> {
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

/// A passage with no words is its own draft.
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
