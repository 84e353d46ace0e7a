//! Files to translate. A reader plans edits to the file's text, with places for drafts, so all else stays byte for byte.

mod android;
mod arguments;
mod declarations;
mod existing;
mod forms;
mod front_matter;
mod html;
mod icu;
mod json;
mod markdown;
mod masks;
mod merge;
mod passage;
mod plan;
mod plurals;
mod prose;
mod review;
mod syntax;
mod tags;
mod templates;
mod xliff;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use lichen_core::{Error, Language, Result};
pub use passage::Passage;
use passage::Setting;
use plan::Plan;
use syntax::{Braces, Syntax};

use crate::codes::Piece;
use crate::xml::{self, Xml};
use crate::{FileFormat, Tally, input};

/// For all but XML, in which SDLXLIFF may hold a whole original. Dense markup takes many times its size in memory.
const MAX_PAGE_BYTES: u64 = 16 << 20;

/// XLIFF, Android's strings, JSON strings, HTML or Markdown.
pub struct Document {
    path: PathBuf,
    /// `Text` stands for a message in ICU's syntax, by itself.
    format: FileFormat,
    text: String,
    encoding: &'static Encoding,
    /// Its byte order mark, or nothing.
    mark: Vec<u8>,
    /// Only JSON has one.
    dialect: json::Dialect,
    /// The translation of a file of strings, into which the drafts are merged.
    existing: Option<Box<Document>>,
    /// Where those units of an updated XLIFF file start that its source no longer has.
    not_in_source: HashSet<usize>,
    /// How many of its units have people's work in them, and another text than the source now has.
    changed_sources: usize,
}

/// A passage's draft.
#[derive(Default)]
pub struct Suggestion {
    pub text: String,
    /// A confidence, and a line for the reviewer that has no markup.
    pub note: Option<(f32, String)>,
}

/// A document with its drafts in it.
pub struct Draft {
    pub bytes: Vec<u8>,
    /// How many passages were drafted.
    pub passages: usize,
    /// Of those, how many were drafted a stretch at a time, since the whole would have broken their codes.
    pub pieced: usize,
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
    /// `None` if the name is that of plain text or of a catalogue.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        match FileFormat::of_path(path)? {
            FileFormat::Text | FileFormat::Po => Ok(None),
            format => Self::parse(path, format, &input::at_most(path, Self::most_bytes(format))?).map(Some),
        }
    }

    pub(crate) fn most_bytes(format: FileFormat) -> u64 {
        if is_xml(format) { input::MAX_BYTES } else { MAX_PAGE_BYTES }
    }

    pub(crate) fn parse(path: &Path, format: FileFormat, bytes: &[u8]) -> Result<Self> {
        let encoding = if is_xml(format) { xml::encoding(path, bytes)? } else { UTF_8 };
        let text = input::decoded(path, bytes, encoding)?;
        let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or((encoding, 0));
        if text.starts_with(input::BYTE_ORDER_MARK) {
            return Err(Error::at_line(path, 1, "it begins with two byte order marks; take one out"));
        }
        let format = if is_xml(format) { xml_format(path, &text, format)? } else { format };
        let dialect = match format {
            FileFormat::Json | FileFormat::Arb => json::Dialect::of(path, &text, format == FileFormat::Arb)?,
            _ => json::Dialect::default(),
        };
        let document = Self { encoding, mark: bytes[..mark].to_vec(), dialect, ..Self::new(path, format, text) };
        if encoding.output_encoding() != UTF_8 && document.encoded(&document.text) != bytes {
            let problem =
                "some of its bytes would change if it were written again; convert it to UTF-8, and declare that";
            return Err(Error::in_file(path, problem));
        }
        // So that a mistake in it does not wait for an engine.
        document.plan(None)?;
        Ok(document)
    }

    /// A message in ICU's syntax that has come in some other format. `None` if it is not one.
    pub fn of_message(text: &str) -> Option<Self> {
        icu::is_icu(text).then(|| Self::new(Path::new("a message"), FileFormat::Text, text.to_owned()))
    }

    fn new(path: &Path, format: FileFormat, text: String) -> Self {
        Self {
            path: path.to_owned(),
            format,
            text,
            encoding: UTF_8,
            mark: Vec::new(),
            dialect: json::Dialect::default(),
            existing: None,
            not_in_source: HashSet::new(),
            changed_sources: 0,
        }
    }

    pub fn format(&self) -> FileFormat {
        self.format
    }

    pub fn takes_notes(&self) -> bool {
        self.format == FileFormat::Xliff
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
        Ok(Draft {
            bytes: self.output(&plan.written(&drafts), &plan.optional)?,
            passages,
            pieced: misfits.len() - failed,
            kept: plan.kept,
            left_out: plan.left_out,
            appended: plan.appended,
            changed_sources: self.changed_sources,
            is_marked: plan.is_marked,
        })
    }

    fn empty_plan<'a>(&'a self, languages: Option<[&'a Language; 2]>) -> Plan<'a> {
        let mut plan = Plan::new(&self.path, &self.text, languages);
        // `encoding_rs` follows the web, whose ISO-8859-1 has a € that an XML parser's lacks.
        plan.is_ascii = self.existing.as_deref().unwrap_or(self).encoding.output_encoding() != UTF_8;
        plan
    }

    fn plan<'a>(&'a self, languages: Option<[&'a Language; 2]>) -> Result<Plan<'a>> {
        let mut plan = self.empty_plan(languages);
        match self.format {
            FileFormat::Text | FileFormat::Po => {
                let setting = Setting { syntax: Syntax::Plain, braces: Braces::Icu, ..Setting::default() };
                let parts = icu::message(&mut plan, vec![Piece::Text(self.text.clone())], setting)?;
                plan.translate(0..self.text.len(), parts);
            }
            FileFormat::Json | FileFormat::Arb => json::read(&mut plan, self.dialect)?,
            FileFormat::Html => html::read(&mut plan, !self.mark.is_empty())?,
            FileFormat::Markdown => markdown::read(&mut plan)?,
            FileFormat::Xliff | FileFormat::Android | FileFormat::Xml => {
                let mut xml = Xml::of_text(&self.path, &self.text);
                let root = xml.root()?;
                match self.format {
                    FileFormat::Xliff => xliff::read(&mut plan, &mut xml, root, &self.not_in_source)?,
                    _ => android::read(&mut plan, &mut xml, &root)?,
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

fn is_xml(format: FileFormat) -> bool {
    matches!(format, FileFormat::Xliff | FileFormat::Android | FileFormat::Xml)
}

/// The format that the root element stands for, which must be the `expected` one unless that is any XML.
fn xml_format(path: &Path, text: &str, expected: FileFormat) -> Result<FileFormat> {
    let root = Xml::of_text(path, text).root()?;
    let format = match root.local_name() {
        "xliff" => FileFormat::Xliff,
        "resources" => FileFormat::Android,
        "tmx" => return Err(Error::in_file(path, "this is a memory; give it with --memory")),
        name => {
            let problem =
                format_args!("its root is <{name}>, not <xliff> or Android's <resources>; convert it to XLIFF");
            return Err(Error::at_line(path, root.line, problem));
        }
    };
    if !format.may_be_named(expected) {
        let problem = format_args!("this is {format}, where {expected} was expected; check the names of the files");
        return Err(Error::at_line(path, root.line, problem));
    }
    Ok(format)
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
