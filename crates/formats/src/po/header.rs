//! The header entry's `Name: value` fields, which can be changed one at a time.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::parser::Entry;
use super::{Edit, literal};

#[derive(Clone, Debug)]
pub(super) struct Header {
    /// The place of all that follows the header's `msgstr`, or `None` if the file has no header.
    span: Option<Range<usize>>,
    parts: Vec<Part>,
    newline: &'static str,
}

/// The fewest quoted strings that hold whole fields: usually one string and one field.
#[derive(Clone, Debug)]
struct Part {
    written: String,
    value: String,
}

impl Part {
    fn is_unfinished(&self) -> bool {
        !self.value.is_empty() && !self.value.ends_with('\n')
    }
}

impl Header {
    pub fn new(text: &str, entry: Entry, newline: &'static str) -> Self {
        let span = entry.strings.first().map(|first| first.span.start..entry.layout.translations.end);
        let mut parts: Vec<Part> = Vec::new();
        for string in entry.strings {
            match parts.last_mut().filter(|part| part.is_unfinished()) {
                Some(part) => {
                    part.written += &text[string.span];
                    part.value += &string.value;
                }
                None => parts.push(Part { written: text[string.span].to_owned(), value: string.value }),
            }
        }
        Self { span, parts, newline }
    }

    pub fn missing(newline: &'static str) -> Self {
        Self { span: None, parts: Vec::new(), newline }
    }

    /// Where the header ends in the file, if the file has one.
    pub fn end(&self) -> Option<usize> {
        self.span.as_ref().map(|span| span.end)
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.parts.iter().flat_map(|part| part.value.lines()).find_map(|line| value_of(line, name))
    }

    pub fn set(&mut self, name: &str, value: &str) {
        let field = format!("{name}: {value}");
        if !self.replace(name, Some(&field)) {
            let unfinished = self.parts.pop_if(|part| part.is_unfinished());
            let fields = unfinished.iter().flat_map(|part| part.value.lines()).chain([field.as_str()]);
            self.parts.push(self.part(self.parts.len(), fields));
        }
    }

    pub fn remove(&mut self, name: &str) {
        self.replace(name, None);
    }

    pub fn declare_utf8(&mut self) {
        if self.get("MIME-Version").is_none() {
            self.set("MIME-Version", "1.0");
        }
        self.set("Content-Type", "text/plain; charset=UTF-8");
        // The first `charset=` is the declaration, even where a missing line end has put it in another field.
        static CHARSET: LazyLock<Regex> = LazyLock::new(|| Regex::new("(?i-u:charset=)[^;\n]*").expect("a pattern"));
        for index in 0..self.parts.len() {
            let value = CHARSET.replace_all(&self.parts[index].value, "charset=UTF-8");
            if value != self.parts[index].value {
                self.parts[index] = self.part(index, value.lines());
            }
        }
        if self.get("Content-Transfer-Encoding").is_none_or(|value| value == "ENCODING") {
            self.set("Content-Transfer-Encoding", "8bit");
        }
    }

    pub fn edit(&self) -> Option<Edit> {
        let written: String = self.parts.iter().map(|part| part.written.as_str()).collect();
        match &self.span {
            Some(span) => Some((span.clone(), written)),
            None if written.is_empty() => None,
            None => Some((0..0, format!("msgid \"\"{0}msgstr{written}{0}{0}", self.newline))),
        }
    }

    /// Replaces the field called `name`, or takes it out, and returns whether it was there.
    fn replace(&mut self, name: &str, field: Option<&str>) -> bool {
        let is_named = |line: &str| value_of(line, name).is_some();
        let Some(index) = self.parts.iter().position(|part| part.value.lines().any(is_named)) else { return false };
        let fields = self.parts[index].value.lines().filter_map(|line| if is_named(line) { field } else { Some(line) });
        self.parts[index] = self.part(index, fields);
        true
    }

    fn part<'a>(&self, index: usize, fields: impl Iterator<Item = &'a str>) -> Part {
        // The first part shares the line of `msgstr`.
        let mut part = Part { written: if index == 0 { " \"\"" } else { "" }.to_owned(), value: String::new() };
        for line in fields.map(|field| format!("{field}\n")) {
            part.written.extend([self.newline, &literal::quote(&line)]);
            part.value += &line;
        }
        part
    }
}

fn value_of<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    line.split_once(':').filter(|(found, _)| found.trim().eq_ignore_ascii_case(name)).map(|(_, value)| value.trim())
}
