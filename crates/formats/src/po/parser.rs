//! The grammar of a PO file. As in gettext, line breaks matter only to comments and strings.

use std::fmt::Display;
use std::ops::Range;
use std::path::Path;

use encoding_rs::Encoding;
use lichen_core::{Error, Result};

use super::{Message, literal};

pub(super) struct Entry {
    pub message: Message,
    pub layout: Layout,
    /// The quoted strings of the entry's last `msgstr`.
    pub strings: Vec<Quoted>,
}

pub(super) struct Quoted {
    /// The string's place. It takes in the white space before the string, so that a field's spans leave no gaps.
    pub span: Range<usize>,
    pub value: String,
}

/// The places in the text that a draft changes.
#[derive(Clone, Debug)]
pub(super) struct Layout {
    pub flag_place: FlagPlace,
    /// Where a `#.` comment goes: after those that it has, and before its other kinds.
    pub note_place: usize,
    /// The stretch from the first `msgstr` to the last one's closing quote.
    pub translations: Range<usize>,
    /// For each form, its whole field, or `None` if it is empty.
    pub written: Vec<Option<Range<usize>>>,
}

impl Layout {
    pub fn written(&self, form: usize) -> Option<Range<usize>> {
        self.written.get(form)?.clone()
    }
}

/// Where `fuzzy` goes. Of several `#,` lines it is the last, since older gettexts heed no other.
#[derive(Clone, Copy, Debug)]
pub(super) enum FlagPlace {
    AlreadyFuzzy,
    InList(usize),
    EmptyList(usize),
    NewLine(usize),
}

pub(super) struct Parser<'a> {
    path: &'a Path,
    text: &'a str,
    encoding: &'static Encoding,
    at: usize,
    line: usize,
    /// The `#~` entries passed so far.
    pub obsolete: usize,
}

impl<'a> Parser<'a> {
    /// A parser at the start of `text`. `encoding` gives numeric escapes their meaning.
    pub fn new(path: &'a Path, text: &'a str, encoding: &'static Encoding) -> Self {
        Self { path, text, encoding, at: 0, line: 1, obsolete: 0 }
    }

    pub fn entry(&mut self) -> Result<Option<Entry>> {
        let start = self.at;
        let (flags, flag_place, note_place) = self.preamble()?;
        if self.rest().is_empty() {
            return Ok(None);
        }
        let preamble = &self.text[start..self.at];
        let comment = Some(comments(preamble, "#.").join("\n")).filter(|comment| !comment.trim().is_empty());
        let references = comments(preamble, "#:").into_iter().map(str::to_owned).collect();
        let context = self.field("msgctxt")?;
        self.skip_space();
        let line = self.line;
        let source = self.field("msgid")?.ok_or_else(|| self.expected("msgid"))?;
        let source_plural = self.field("msgid_plural")?;

        self.skip_space();
        let mut layout = Layout { flag_place, note_place, translations: self.at..self.at, written: Vec::new() };
        let mut translations = Vec::new();
        let mut strings = Vec::new();
        while translations.is_empty() || (source_plural.is_some() && self.word() == "msgstr") {
            let start = self.at;
            self.msgstr(source_plural.is_some().then_some(translations.len()))?;
            strings = self.strings()?;
            let translation = joined(&strings);
            layout.translations.end = strings.last().map_or(start, |last| last.span.end);
            layout.written.push((!translation.is_empty()).then_some(start..layout.translations.end));
            translations.push(translation);
        }
        let message = Message { context, source, source_plural, translations, flags, comment, references, line };
        Ok(Some(Entry { message, layout, strings }))
    }

    /// Passes over all that comes before the next live entry, and gives that entry's flags.
    fn preamble(&mut self) -> Result<(Vec<String>, FlagPlace, usize)> {
        let mut flags = Vec::new();
        let mut place = None;
        let mut note_place = None;
        loop {
            self.skip_space();
            if self.field("domain")?.is_some() {
                flags = Vec::new();
                place = None;
                note_place = None;
                continue;
            }
            if !self.rest().starts_with('#') {
                return Ok((flags, place.unwrap_or(FlagPlace::NewLine(self.at)), note_place.unwrap_or(self.at)));
            }
            let comment = self.rest().lines().next().unwrap_or_default();
            note_place = note_place.or(comment[1..].starts_with([':', ',', '=', '!', '|']).then_some(self.at));
            if let Some(list) = comment.strip_prefix("#,").or_else(|| comment.strip_prefix("#!")) {
                let listed = split_flags(list);
                place = Some(if listed.iter().any(|flag| flag == "fuzzy") {
                    FlagPlace::AlreadyFuzzy
                } else if listed.is_empty() {
                    FlagPlace::EmptyList(self.at + 2)
                } else {
                    FlagPlace::InList(self.at + 2)
                });
                flags.extend(listed);
            } else if let Some(list) = comment.strip_prefix("#=") {
                // gettext's manual has a new flag go in a `#,` line, which is also all that older tools read.
                place.get_or_insert(FlagPlace::NewLine(self.at));
                flags.extend(split_flags(list));
            } else if comment.starts_with("#|") {
                // Flags come before the previous source.
                place.get_or_insert(FlagPlace::NewLine(self.at));
            } else if let Some(hidden) = comment.strip_prefix("#~") {
                // The comments so far were this obsolete entry's.
                flags = Vec::new();
                place = None;
                note_place = None;
                self.obsolete += usize::from(first_word(hidden.trim_start()) == "msgid");
            }
            self.advance(comment.len());
        }
    }

    /// Passes over `msgstr`, or `msgstr[form]`.
    fn msgstr(&mut self, form: Option<usize>) -> Result<()> {
        let keyword = form.map_or("msgstr".to_owned(), |form| format!("msgstr[{form}]"));
        if self.word() != "msgstr" {
            return Err(self.expected(&keyword));
        }
        let after = self.rest()["msgstr".len()..].trim_start();
        let index = after.strip_prefix('[').and_then(|inside| inside.split_once(']'));
        let rest = match (form, index) {
            (None, None) => &self.rest()["msgstr".len()..],
            (Some(form), Some((number, rest))) if number.trim().parse() == Ok(form) => rest,
            (None, Some(_)) => return Err(self.error("msgstr has a number but no msgid_plural before it; add one")),
            (Some(_), _) => return Err(self.expected(&keyword)),
        };
        self.advance(self.rest().len() - rest.len());
        Ok(())
    }

    fn field(&mut self, keyword: &str) -> Result<Option<String>> {
        self.skip_space();
        if self.word() != keyword {
            return Ok(None);
        }
        self.advance(keyword.len());
        Ok(Some(joined(&self.strings()?)))
    }

    /// Reads one or more quoted strings, and the white space after them.
    fn strings(&mut self) -> Result<Vec<Quoted>> {
        let mut strings = Vec::new();
        loop {
            let start = self.at;
            self.skip_space();
            if !self.rest().starts_with('"') {
                return if strings.is_empty() {
                    Err(self.expected("a string in straight quotes"))
                } else {
                    Ok(strings)
                };
            }
            let (value, length) = literal::read(self.rest(), self.encoding).map_err(|problem| self.error(problem))?;
            self.advance(length);
            strings.push(Quoted { span: start..self.at, value });
        }
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn word(&self) -> &'a str {
        first_word(self.rest())
    }

    fn advance(&mut self, length: usize) {
        self.line += self.rest()[..length].bytes().filter(|&byte| byte == b'\n').count();
        self.at += length;
    }

    fn skip_space(&mut self) {
        // Files joined with `cat` may have a byte order mark at the start of each part.
        let rest = self.rest().trim_start_matches([' ', '\t', '\r', '\n', '\u{b}', '\u{c}', '\u{feff}']);
        self.advance(self.rest().len() - rest.len());
    }

    fn expected(&self, wanted: &str) -> Error {
        let found: String = self.rest().lines().next().unwrap_or_default().chars().take(30).collect();
        let follows_quote = self.text[..self.at].trim_end_matches(' ').ends_with('"');
        if found.is_empty() {
            self.error(format_args!("the file ends where {wanted} should be; get a whole copy, or finish the entry"))
        } else if ["<<<<<<<", "=======", ">>>>>>>"].iter().any(|marker| found.starts_with(marker)) {
            self.error("this is the marker of a merge conflict; resolve the conflict first")
        } else if follows_quote && !found.starts_with("msg") {
            self.error(format_args!("found {found:?} after a closing quote; write a quote inside a string as \\\""))
        } else {
            self.error(format_args!("expected {wanted} but found {found:?}; correct the entry, if this is a PO file"))
        }
    }

    fn error(&self, message: impl Display) -> Error {
        Error::at_line(self.path, self.line, message)
    }
}

/// The comments with one mark among the lines before an entry, without Lichen's note and those of any obsolete entry.
fn comments<'a>(preamble: &'a str, mark: &str) -> Vec<&'a str> {
    let own = preamble.lines().rev().map(str::trim_start).take_while(|line| !line.starts_with("#~"));
    let mut lines =
        Vec::from_iter(own.filter(|line| !is_note(line)).filter_map(|line| line.strip_prefix(mark)).map(str::trim));
    lines.reverse();
    lines
}

/// Whether a line is Lichen's note on a draft.
pub(super) fn is_note(line: &str) -> bool {
    line.starts_with("#. Lichen:")
}

fn first_word(text: &str) -> &str {
    text.split(|character: char| !character.is_ascii_alphanumeric() && character != '_').next().unwrap_or_default()
}

fn joined(strings: &[Quoted]) -> String {
    strings.iter().map(|string| string.value.as_str()).collect()
}

/// The flags in a list. Gettext parts them at spaces as well as commas, but one with a value, such as `range: 1..9`,
/// stays whole.
fn split_flags(list: &str) -> Vec<String> {
    let mut flags = Vec::new();
    for item in list.split(',') {
        match item.contains(':') {
            true => flags.push(item.trim().to_owned()),
            false => flags.extend(item.split_whitespace().map(str::to_owned)),
        }
    }
    flags
}
