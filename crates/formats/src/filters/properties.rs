//! Java's `.properties` files, read as `PropertyResourceBundle` reads them.

mod parser;
mod pattern;

use std::collections::HashMap;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use lichen_core::text::Format;
use lichen_core::{Error, Result};
use parser::parse;
use pattern::{Branch, Node, Pattern};

use super::line_entries::{LineEntry, LineFile};
use crate::codes::{Code, Fragment, Part};
use crate::document::java::{Quoting, Repertoire, Spelling, Style};
use crate::document::{Braces, Filter, FormatKind, Outline, PassageInfo, Plan, Properties, Syntax, icu};
use crate::input;

/// The filter for Java's `.properties` files.
pub(super) struct JavaProperties;

impl Filter for JavaProperties {
    fn properties(&self) -> Properties {
        Properties {
            name: "properties",
            endings: &["properties"],
            description: "a Java properties file",
            kind: FormatKind::Strings,
            xml_root: None,
        }
    }

    /// Windows-1252 stands for Latin-1. It keeps every byte, and differs only where Latin-1 has control characters.
    fn encoding(&self, path: &Path, bytes: &[u8]) -> Result<&'static Encoding> {
        if str::from_utf8(bytes).is_ok() {
            return Ok(UTF_8);
        }
        input::other_format(bytes).map_or(Ok(WINDOWS_1252), |problem| Err(Error::at_line(path, 1, problem)))
    }

    fn read(&self, plan: &mut Plan) -> Result<()> {
        // The format has escapes of its own for what an encoding lacks.
        plan.is_ascii = false;
        let file = parse(plan.path, plan.text)?;
        let output = plan.existing().map(|output| parse(&output.path, &output.text)).transpose()?;
        file.fit_to(output.as_ref(), plan);
        let spelling = spelling(plan, &file, output.as_ref());
        let habits = Habits::of(&file, output.as_ref());

        // What is copied from the source must be in the translation's encoding too.
        let text = plan.text;
        let is_foreign = |written: &str| output.is_some() && !written.chars().all(|one| spelling.has(one));
        for span in file.comments().map(|comment| &comment.span).chain(file.entries.iter().map(|entry| &entry.key)) {
            if is_foreign(&text[span.clone()]) {
                plan.replace(span.clone(), vec![Part::Written(spelling.respelled(&text[span.clone()]))]);
            }
        }
        for entry in &file.entries {
            let parts = Writer { plan, spelling }.value(entry, file.info(entry), &habits)?;
            match is_foreign(&text[entry.value.clone()]) {
                true => plan.replace(entry.value.clone(), parts),
                false => plan.translate(entry.value.clone(), parts),
            }
        }
        Ok(())
    }

    fn outline<'a>(&self, path: &Path, text: &'a str) -> Result<Outline<'a>> {
        parse(path, text)?.outline(path)
    }
}

/// The spelling of the translation's values, or else that of the source's. If neither shows one, all but ASCII is
/// escaped, which every version of Java reads alike.
fn spelling(plan: &Plan, source: &LineFile, output: Option<&LineFile>) -> Spelling {
    let is_latin1 = plan.output.encoding != UTF_8;
    let own = output.map(|output| Census::of(output, is_latin1)).filter(|census| census.bare + census.escaped > 0);
    // A source's bare characters say nothing of what a file in another encoding may have.
    let inherited = || (plan.document.encoding == plan.output.encoding).then(|| Census::of(source, is_latin1));
    let census = own.or_else(inherited).unwrap_or_default();
    let repertoire = match is_latin1 {
        _ if census.bare <= census.escaped => Repertoire::Ascii,
        true => Repertoire::Latin1,
        false => Repertoire::Unicode,
    };
    Spelling { repertoire, is_upper_case: census.upper_case > census.lower_case }
}

/// How a file's values write the visible characters that are not ASCII.
#[derive(Default)]
struct Census {
    bare: usize,
    /// How many are escaped, of those that the file's encoding has.
    escaped: usize,
    /// How many digits of escapes are capital letters.
    upper_case: usize,
    /// How many digits of escapes are small letters.
    lower_case: usize,
}

impl Census {
    fn of(file: &LineFile, is_latin1: bool) -> Self {
        let counts = |one: &char| !one.is_ascii() && !one.is_whitespace() && (!is_latin1 || *one <= '\u{ff}');
        let mut census = Self::default();
        for entry in &file.entries {
            let written = &file.text[entry.value.clone()];
            let bare = written.chars().filter(counts).count();
            census.bare += bare;
            if written.contains('\\') {
                census.escaped += entry.text.chars().filter(counts).count().saturating_sub(bare);
                let digits = || written.split("\\u").skip(1).flat_map(|rest| rest.bytes().take(4));
                census.upper_case += digits().filter(u8::is_ascii_uppercase).count();
                census.lower_case += digits().filter(u8::is_ascii_lowercase).count();
            }
        }
        census
    }
}

/// What a source and its translation show of which messages go through `MessageFormat`.
struct Habits {
    /// Whether most apostrophes beside arguments are single, so that the program may fill in `{0}` by other means.
    has_doubt: bool,
    /// Whether even the messages with no argument go through it.
    formats_all: bool,
}

impl Habits {
    fn of(source: &LineFile, output: Option<&LineFile>) -> Self {
        let patterns = |file: &LineFile| {
            let entries = file.entries.iter().filter(|entry| entry.text.contains('\''));
            Vec::from_iter(entries.filter_map(|entry| Pattern::of(&entry.text)))
        };
        let own = patterns(source);
        let translated = output.map(patterns).unwrap_or_default();
        let doubled_over_single = |has_argument: bool| {
            let alike = || own.iter().chain(&translated).filter(move |pattern| pattern.has_argument == has_argument);
            alike().map(|pattern| pattern.doubled).sum::<usize>().cmp(&alike().map(|pattern| pattern.single).sum())
        };
        let has_plain_text = own.iter().any(|pattern| !pattern.has_argument && pattern.single > 0);
        Self {
            has_doubt: doubled_over_single(true).is_lt(),
            formats_all: doubled_over_single(false).is_gt() && !has_plain_text,
        }
    }
}

/// Plans how values are written.
struct Writer<'a, 'b> {
    plan: &'a mut Plan<'b>,
    spelling: Spelling,
}

impl Writer<'_, '_> {
    fn syntax(&self, quoting: Quoting) -> Syntax {
        Syntax::Java(Style { spelling: self.spelling, quoting })
    }

    fn kept(&self, text: &str) -> Part {
        Part::Written(self.syntax(Quoting::None).escaped_alone(text))
    }

    /// Adds an entry's passages, and gives all that is written for its value.
    fn value(&mut self, entry: &LineEntry, info: PassageInfo, habits: &Habits) -> Result<Vec<Part>> {
        let text = &entry.text;
        let has_apostrophe = text.contains('\'');
        let has_brace = text.contains('{');
        // By itself, `''` may be an empty quotation.
        let has_elision = || text.split("''").skip(1).any(|rest| rest.starts_with(char::is_alphabetic));
        let pattern = (has_apostrophe || has_brace).then(|| Pattern::of(text)).flatten();
        let Some(pattern) = pattern.filter(|pattern| pattern.has_argument || pattern.single == 0 && has_elision())
        else {
            let is_doubled = habits.formats_all && !has_apostrophe && !has_brace;
            let braces = match has_brace && icu::is_icu(text) {
                true => Braces::Icu,
                false if has_brace || is_doubled => Braces::FieldsOnly,
                false => Braces::Text,
            };
            let syntax = self.syntax(if is_doubled { Quoting::Doubled } else { Quoting::None });
            let info = PassageInfo { syntax, braces, format: Format::of_undeclared(text, "java-printf"), ..info };
            return icu::message(self.plan, vec![Fragment::Text(text.clone())], info);
        };
        let quotes_field = |node: &Node| matches!(node, Node::Text(text) if text.contains("'{"));
        let quoting = match pattern.single {
            0 if pattern.doubled > 0 || !habits.has_doubt => Quoting::Doubled,
            _ if pattern.doubled == 0 && pattern.nodes.iter().any(quotes_field) => Quoting::CurlyButAroundFields,
            _ => Quoting::Curly,
        };
        // With its apostrophes and quotations dealt with here, what the engine sees of a pattern is as in C#.
        let format = if pattern.has_argument { Format::from_po_flags(&["csharp-format".into()]) } else { info.format };
        let info = PassageInfo { syntax: self.syntax(quoting), braces: Braces::FieldsOnly, format, ..info };
        Ok(vec![self.passage(pattern.nodes, info)?])
    }

    fn passage(&mut self, nodes: Vec<Node>, info: PassageInfo) -> Result<Part> {
        let mut pieces = Vec::new();
        let mut choices = HashMap::<String, usize>::new();
        for node in nodes {
            pieces.push(match node {
                Node::Text(text) => Fragment::Text(text),
                Node::Quoted(key) => {
                    Fragment::Code(Code { written: vec![self.kept(&key)], key, is_fixed: true, ..Code::default() })
                }
                Node::Argument(key) => Fragment::Code(Code { written: vec![self.kept(&key)], key, ..Code::default() }),
                Node::Choice { head, branches } => {
                    let name = head.replace(' ', "");
                    let count = choices.entry(name.clone()).and_modify(|count| *count += 1).or_default();
                    let info = PassageInfo { branch: info.branch.child((&name, *count)), ..info.clone() };
                    Fragment::Code(self.choice(&head, branches, info)?)
                }
            });
        }
        self.plan.passage(pieces, info)
    }

    /// A code for a whole choice, in which each branch is a passage.
    fn choice(&mut self, head: &str, branches: Vec<Branch>, info: PassageInfo) -> Result<Code> {
        let mut key = head.replace(' ', "");
        let mut written = Vec::new();
        for Branch { limit, nodes } in branches {
            written.push(self.kept(&[if written.is_empty() { head } else { "|" }, &limit].concat()));
            key += limit.trim();
            let branch = info.branch.child(limit.trim());
            let info = PassageInfo { syntax: self.syntax(Quoting::Choice), branch, ..info.clone() };
            written.push(self.passage(nodes, info)?);
        }
        written.push(Part::Written("}".into()));
        Ok(Code { key, written, ..Code::default() })
    }
}
