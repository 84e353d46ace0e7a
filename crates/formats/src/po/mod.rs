//! Gettext catalogues. A catalogue keeps its text and where each part lies in it, so writing it back changes only
//! the drafts and the header fields that were filled in.

mod changes;
mod charset;
mod comments;
mod draft;
mod formula;
mod header;
mod literal;
mod merge;
mod mo;
mod pairs;
mod parser;
mod plural;
pub(crate) mod plural_rules;
mod review;

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

pub(crate) use changes::Revision;
use charset::Charset;
use header::Header;
use lichen_core::{Error, Language, Result};
pub(crate) use mo::decompiled;
use parser::{Layout, Parser};
pub use plural::PluralForms;

use crate::input::{self, Input};

/// Text to stand in place of a span of the file as read.
type Edit = (Range<usize>, String);

/// A message's `msgctxt` and `msgid`.
pub(crate) type Id<'a> = (Option<&'a str>, &'a str);

/// Whether a file's name ends in `.po` or `.pot`, in any letter case, with or without `.gz`.
pub fn is_po(path: impl AsRef<Path>) -> bool {
    matches!(&*input::extension(path.as_ref()), "po" | "pot")
}

pub(crate) fn wrong_language(path: &Path, found: &Language, to: &Language) -> Error {
    let problem =
        format_args!("its header says \"Language: {found}\", but the target is {to}; correct the header or --to");
    Error::in_file(path, problem)
}

/// An entry that is neither the header nor obsolete, with its escapes undone.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Message {
    /// The message's `msgctxt`.
    pub context: Option<String>,
    /// The message's `msgid`.
    pub source: String,
    /// The message's `msgid_plural`.
    pub source_plural: Option<String>,
    /// The message's `msgstr`, or one for each plural form.
    pub translations: Vec<String>,
    /// The message's flags, such as `fuzzy` and `c-format`.
    pub flags: Vec<String>,
    /// The developer's comment, from the `#.` lines.
    pub comment: Option<String>,
    /// Where the program has the message, from the `#:` lines.
    pub references: Vec<String>,
    /// The line of the message's `msgid` in the file as read, from 1.
    pub line: usize,
}

impl Message {
    /// The most characters that the translation may have, from Weblate's flag `max-length`.
    pub fn max_length(&self) -> Option<usize> {
        self.flags.iter().find_map(|flag| flag.strip_prefix("max-length:")?.trim().parse().ok())
    }

    /// Whether the translation, or any one of its plural forms, is empty. A fuzzy translation is a translation.
    pub fn is_untranslated(&self) -> bool {
        self.translations.iter().any(String::is_empty)
    }

    /// Whether the message is flagged for review.
    pub fn is_fuzzy(&self) -> bool {
        self.flags.iter().any(|flag| flag == "fuzzy")
    }

    /// The message's context and source, which no two messages of a catalogue share.
    pub(crate) fn id(&self) -> Id<'_> {
        (self.context.as_deref(), &self.source)
    }

    /// The message's `msgid`, and its `msgid_plural` if it has one.
    pub(crate) fn sources(&self) -> Vec<String> {
        [&self.source].into_iter().chain(&self.source_plural).cloned().collect()
    }

    fn is_header(&self) -> bool {
        self.context.is_none() && self.source.is_empty() && self.source_plural.is_none()
    }
}

/// A PO or POT file.
#[derive(Clone, Debug)]
pub struct Catalogue {
    path: PathBuf,
    text: String,
    charset: Charset,
    newline: &'static str,
    header: Header,
    plural_forms: Option<PluralForms>,
    messages: Vec<Message>,
    /// Where each message's parts lie in the text.
    layouts: Vec<Layout>,
    /// The indices of the messages that have changed, each with any note for its reviewer.
    drafted: BTreeMap<usize, Option<String>>,
    /// The line of the note on each earlier draft that is to be made again.
    old_notes: BTreeMap<usize, Range<usize>>,
    /// The new `#|` lines of each message whose previous source has changed.
    previous_lines: BTreeMap<usize, String>,
    /// The messages that the catalogue's source no longer has.
    not_in_source: HashSet<usize>,
    /// Whether an entry that came from the source has a character that the charset lacks.
    needs_utf8: bool,
    obsolete: usize,
}

impl Catalogue {
    /// Reads the catalogue at `path`, in the charset that its header names.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::of_input(Input::File(path.as_ref()))
    }

    /// Reads a catalogue from a file, from standard input or from bytes in memory.
    pub fn of_input(input: Input) -> Result<Self> {
        Self::parse(input.name(), &input.read(input::MAX_BYTES)?)
    }

    fn parse(path: &Path, bytes: &[u8]) -> Result<Self> {
        let (charset, text) = Charset::decode(path, bytes)?;
        Self::of_text(path, charset, text)
    }

    fn of_text(path: &Path, charset: Charset, text: String) -> Result<Self> {
        let newline = input::newline_of(&text);

        let mut parser = Parser::new(path, &text, charset.encoding());
        let mut header = None;
        let mut messages = Vec::new();
        let mut layouts = Vec::new();
        while let Some(entry) = parser.entry()? {
            if !entry.message.is_header() {
                messages.push(entry.message);
                layouts.push(entry.layout);
            } else if header.is_none() {
                header = Some(Header::new(&text, entry, newline));
            }
        }
        let obsolete = parser.obsolete;
        let header = header.unwrap_or_else(|| Header::missing(newline));
        let plural_forms = header.get("Plural-Forms").and_then(|value| value.parse().ok());
        Ok(Self {
            path: path.to_owned(),
            text,
            charset,
            newline,
            header,
            plural_forms,
            messages,
            layouts,
            drafted: BTreeMap::new(),
            old_notes: BTreeMap::new(),
            previous_lines: BTreeMap::new(),
            not_in_source: HashSet::new(),
            needs_utf8: false,
            obsolete,
        })
    }

    /// The file's name, as messages give it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The messages, in the file's order.
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    /// The messages to draft, with their indices: those that lack a translation or one of their plural forms.
    pub fn untranslated(&self) -> impl Iterator<Item = (usize, &Message)> {
        let is_open = |(index, message): &(usize, &Message)| {
            (message.is_untranslated() || self.lacks_forms(message)) && !self.not_in_source.contains(index)
        };
        self.messages.iter().enumerate().filter(is_open)
    }

    /// Whether a plural message has fewer `msgstr`s than the header asks for.
    fn lacks_forms(&self, message: &Message) -> bool {
        let needed = self.plural_forms.as_ref().map_or(0, PluralForms::count);
        message.source_plural.is_some() && message.translations.len() < needed
    }

    /// The language of the translations, if the header gives its code.
    pub fn language(&self) -> Option<Language> {
        self.header.get("Language")?.parse().ok()
    }

    /// Refuses a catalogue whose header names a language other than `to`.
    pub fn check_language(&self, to: &Language) -> Result<()> {
        let other = self.language().filter(|found| !found.admits(to));
        other.map_or(Ok(()), |found| Err(wrong_language(&self.path, &found, to)))
    }

    /// The header's plural rule, if it has a valid one.
    pub fn plural_forms(&self) -> Option<PluralForms> {
        self.plural_forms.clone()
    }

    /// Fills in what a template's header leaves open, and returns the plural rule for drafts to follow: the header's
    /// own, else `fallback`, else the language's usual one. A language or a rule that is there already stays.
    pub fn prepare_for(&mut self, language: &Language, fallback: Option<PluralForms>) -> Result<PluralForms> {
        let has_plurals = self.messages.iter().any(|message| message.source_plural.is_some());
        let rule = self.plural_rule(language, self.plural_forms().or(fallback))?;
        let is_template = self.language().is_none();
        if is_template {
            self.header.set("Language", &language.locale_name());
        }
        // Gettext refuses a byte order mark, and the charset `CHARSET`.
        self.charset.has_mark = false;
        if !self.charset.is_declared {
            self.header.declare_utf8();
        }
        if self.plural_forms.is_none() {
            match &rule {
                Some(rule) if is_template || has_plurals || self.header.get("Plural-Forms").is_some() => {
                    self.header.set("Plural-Forms", &rule.to_string());
                    self.plural_forms = Some(rule.clone());
                }
                _ => self.header.remove("Plural-Forms"),
            }
        }
        Ok(rule.unwrap_or_default())
    }

    /// The `given` rule, or else the language's usual one. Having neither is an error if a message has plural forms.
    pub(crate) fn plural_rule(&self, language: &Language, given: Option<PluralForms>) -> Result<Option<PluralForms>> {
        let first_plural = self.messages.iter().find(|message| message.source_plural.is_some());
        let rule = given.or_else(|| PluralForms::for_language(language));
        if let (None, Some(message)) = (&rule, first_plural) {
            let problem = format_args!(
                "this message has plural forms, and the plural rule of {language} is not known; \
                 put it in the header, in the form \"Plural-Forms: {}\\n\"",
                PluralForms::default()
            );
            return Err(Error::at_line(&self.path, message.line, problem));
        }
        Ok(rule)
    }
}
