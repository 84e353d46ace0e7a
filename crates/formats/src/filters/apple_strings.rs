//! Apple's `.strings` files, read as Core Foundation reads them.

use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use lichen_core::text::Format;
use lichen_core::{Error, Result};

use super::line_entries::{Comment, LineEntry, LineFile, check_lines};
use crate::codes::{Fragment, Part};
use crate::document::{Filter, FormatKind, Outline, PassageInfo, Plan, Properties, Syntax};
use crate::input;

/// What `genstrings` writes where the developer has written nothing.
const NO_COMMENT: &str = "No comment provided by engineer.";
/// The white space that does not end a line.
const BLANKS: [char; 7] = [' ', '\t', '\u{b}', '\u{c}', '\r', '\u{2028}', '\u{2029}'];

/// The filter for Apple's `.strings` files.
pub(super) struct AppleStrings;

impl Filter for AppleStrings {
    fn properties(&self) -> Properties {
        Properties {
            name: "strings",
            endings: &["strings"],
            description: "an Apple strings file",
            kind: FormatKind::Strings,
            xml_root: None,
        }
    }

    fn encoding(&self, path: &Path, bytes: &[u8]) -> Result<&'static Encoding> {
        if bytes.starts_with(b"bplist") || bytes.starts_with(b"<?xml") {
            return Err(Error::at_line(
                path,
                1,
                "this is a compiled property list; give the file in the app's sources",
            ));
        }
        Ok(UTF_8)
    }

    fn read(&self, plan: &mut Plan) -> Result<()> {
        let file = parse(plan.path, plan.text)?;
        let output = plan.existing().map(|output| parse(&output.path, &output.text)).transpose()?;
        file.fit_to(output.as_ref(), plan);
        for entry in &file.entries {
            let info = file.info(entry);
            let info = PassageInfo {
                syntax: Syntax::Custom(escaped),
                format: Format::of_undeclared(&entry.text, "objc"),
                comment: info.comment.filter(|comment| comment != NO_COMMENT),
                ..info
            };
            let draft = plan.passage(vec![Fragment::Text(entry.text.clone())], info)?;
            let opening = if entry.value.is_empty() { " = \"" } else { "\"" };
            plan.translate(entry.value.clone(), vec![Part::Written(opening.into()), draft, Part::Written("\"".into())]);
        }
        Ok(())
    }

    fn outline<'a>(&self, path: &Path, text: &'a str) -> Result<Outline<'a>> {
        parse(path, text)?.outline(path)
    }
}

/// A draft as it is written between double quotation marks.
fn escaped(text: &str) -> String {
    let mut result = String::new();
    for character in text.chars() {
        match character {
            '"' | '\\' => result.extend(['\\', character]),
            '\n' => result += "\\n",
            '\r' => result += "\\r",
            '\t' => result += "\\t",
            _ if character.is_control() => result += &format!("\\U{:04X}", u32::from(character)),
            _ => result.push(character),
        }
    }
    result
}

fn parse<'a>(path: &Path, text: &'a str) -> Result<LineFile<'a>> {
    check_lines(path, text)?;
    let mut parser = Parser { path, text, at: 0 };
    let mut entries = Vec::new();
    loop {
        let comments = parser.comments()?;
        if parser.rest().is_empty() {
            return Ok(LineFile { text, entries, last_comments: comments });
        }
        entries.push(parser.entry(comments)?);
    }
}

struct Parser<'a> {
    path: &'a Path,
    text: &'a str,
    at: usize,
}

impl<'a> Parser<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn move_to(&mut self, rest: &str) {
        self.at = self.text.len() - rest.len();
    }

    fn eat(&mut self, character: char) -> bool {
        self.rest().strip_prefix(character).map(|rest| self.move_to(rest)).is_some()
    }

    fn error(&self, at: usize, problem: &str) -> Error {
        Error::at_line(self.path, input::line_at(self.text, at), problem)
    }

    /// Reads `key = value;`, or `key;`, whose value is its key.
    fn entry(&mut self, comments: Vec<Comment>) -> Result<LineEntry> {
        let start = self.at;
        let name = self.string("a key should begin here; write \"key\" = \"text\"; or begin a comment with //")?;
        let key = start..self.at;
        let mut value = key.end..key.end;
        let mut text = name.clone();
        self.comments()?;
        if self.eat('=') {
            self.comments()?;
            let start = self.at;
            text = self.string("a text should follow the =; write it between straight quotation marks")?;
            value = start..self.at;
            self.comments()?;
        }
        if !self.eat(';') {
            let problem = "the entry here does not end in a semicolon; add one, and write \\\" for a \" within a text";
            return Err(self.error(value.end, problem));
        }
        let mut end = self.at;
        loop {
            self.move_to(self.rest().trim_start_matches(BLANKS));
            let Some(comment) = self.comment()? else { break };
            end = comment.span.end;
        }
        Ok(LineEntry { name, text, key, value, end, comments })
    }

    /// Passes white space and comments.
    fn comments(&mut self) -> Result<Vec<Comment>> {
        let mut comments = Vec::new();
        loop {
            self.move_to(self.rest().trim_start_matches(|next| next == '\n' || BLANKS.contains(&next)));
            let Some(comment) = self.comment()? else { return Ok(comments) };
            comments.push(comment);
        }
    }

    fn comment(&mut self) -> Result<Option<Comment>> {
        let start = self.at;
        let text = if let Some(rest) = self.rest().strip_prefix("//") {
            let (line, rest) = rest.split_at(rest.find(['\n', '\r', '\u{2028}', '\u{2029}']).unwrap_or(rest.len()));
            self.move_to(rest);
            line.trim_start_matches('/')
        } else if let Some(rest) = self.rest().strip_prefix("/*") {
            let unclosed = || self.error(start, "the comment that begins here never ends; close it with */");
            let (block, rest) = rest.split_once("*/").ok_or_else(unclosed)?;
            self.move_to(rest);
            block.trim_matches('*')
        } else {
            return Ok(None);
        };
        let text = Vec::from_iter(text.trim().lines().map(str::trim)).join("\n");
        Ok(Some(Comment { span: start..self.at, text }))
    }

    /// Reads a string, with or without quotation marks. `problem` is the error if none begins here.
    fn string(&mut self, problem: &str) -> Result<String> {
        let rest = self.rest();
        if let Some(quote) = rest.chars().next().filter(|first| ['"', '\''].contains(first)) {
            return self.quoted(quote);
        }
        let after = rest.trim_start_matches(|next: char| next.is_ascii_alphanumeric() || "_$/:.-".contains(next));
        if after.len() == rest.len() {
            return Err(self.error(self.at, problem));
        }
        self.move_to(after);
        Ok(rest[..rest.len() - after.len()].to_owned())
    }

    fn quoted(&mut self, quote: char) -> Result<String> {
        let start = self.at;
        self.eat(quote);
        // An escape may be half of a character.
        let mut units = Vec::new();
        loop {
            let Some(length) = self.rest().find([quote, '\\', '\r']) else {
                return Err(self.error(start, "the text that begins here never ends; add its closing quotation mark"));
            };
            units.extend(self.rest()[..length].encode_utf16());
            self.at += length;
            if self.eat(quote) {
                return Ok(String::from_utf16_lossy(&units));
            }
            // A line end within a text is the same however the file was checked out.
            if !self.eat('\r') && self.eat('\\') {
                units.extend(self.escape()?);
            }
        }
    }

    /// Reads what follows a backslash. `None` if the backslash means nothing, and the next character is itself.
    fn escape(&mut self) -> Result<Option<u16>> {
        if self.eat('U') {
            return Ok(Some(self.number(16, 4)));
        }
        if self.rest().starts_with(|next: char| next.is_digit(8)) {
            let problem = "an octal escape over \\177 is in NeXTSTEP's encoding; write the character itself";
            let number = self.number(8, 3);
            return if number < 0x80 { Ok(Some(number)) } else { Err(self.error(self.at, problem)) };
        }
        let unit = match self.rest().bytes().next() {
            Some(b'a') => 0x07,
            Some(b'b') => 0x08,
            Some(b't') => b'\t',
            Some(b'n') => b'\n',
            Some(b'v') => 0x0b,
            Some(b'f') => 0x0c,
            Some(b'r') => b'\r',
            Some(own @ (b'\\' | b'"' | b'\'')) => own,
            _ => return Ok(None),
        };
        self.at += 1;
        Ok(Some(unit.into()))
    }

    fn number(&mut self, radix: u32, most_digits: usize) -> u16 {
        let digits = self.rest().chars().take(most_digits).take_while(|next| next.is_digit(radix)).count();
        let number = u16::from_str_radix(&self.rest()[..digits], radix).unwrap_or(0);
        self.at += digits;
        number
    }
}
