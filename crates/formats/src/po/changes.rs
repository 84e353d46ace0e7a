//! Changes a catalogue one chosen entry at a time: adds it from a template, rewrites it, or removes it.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

use lichen_core::{Language, Result};

use super::header::Header;
use super::{Catalogue, Edit, Id, Message, literal};
use crate::draft_mark::{signed, with_checksums};

/// What is to change in one message.
pub(crate) struct Revision<'a> {
    /// For each form, its new text, or `None` to leave it as it is.
    pub forms: &'a [Option<String>],
    /// Whether the message is to be without the flag `fuzzy`. If not, it gets the flag.
    pub is_approved: bool,
    /// The texts for `#| msgid` and `#| msgid_plural`.
    pub previous_source: Option<&'a [String]>,
    /// A line of ASCII for the reviewer.
    pub note: Option<&'a str>,
}

impl Catalogue {
    /// The catalogue as its file has it, with any drafts that were [reopened](Self::reopen_drafts).
    pub(crate) fn as_written(&self) -> Result<Cow<'_, Self>> {
        Ok(if self.old_notes.is_empty() { Cow::Borrowed(self) } else { Cow::Owned(self.edited(Vec::new())?) })
    }

    /// A catalogue in UTF-8 for a new language, which has a whole header and none of this template's messages.
    pub(crate) fn started_for(&self, language: &Language) -> Result<Self> {
        let mut header = Header::missing(self.newline);
        let given = |name| self.header.get(name).filter(|&value| value != "PACKAGE VERSION").unwrap_or_default();
        for name in ["Project-Id-Version", "Report-Msgid-Bugs-To", "POT-Creation-Date"] {
            header.set(name, given(name));
        }
        // The template's date, so that the same input gives the same file.
        header.set("PO-Revision-Date", given("POT-Creation-Date"));
        header.set("Last-Translator", "Automatically generated");
        header.set("Language-Team", "none");
        header.set("Language", &language.locale_name());
        header.declare_utf8();
        if let Some(rule) = self.plural_rule(language, None)? {
            header.set("Plural-Forms", &rule.to_string());
        }
        let text = header.edit().map(|(_, text)| text).unwrap_or_default();
        Self::parse(&self.path, [text.trim_end(), self.newline].concat().as_bytes())
    }

    /// This catalogue with those messages of `source` that `is_wanted` chooses by their indices. One that is new has no
    /// translation, unless a `#~` entry has kept it.
    pub(crate) fn with_messages_of(&self, source: &Self, is_wanted: impl Fn(usize) -> bool) -> Result<Self> {
        let entry = |index, own: Option<&Message>| {
            is_wanted(index).then(|| source.entry_with(index, own.map_or(&[], |own| &own.translations)))
        };
        let added = self.edited(self.additions_from(source, entry))?;
        // An entry that has come back from `#~` may have an old plural.
        if added.obsolete == self.obsolete { Ok(added) } else { added.edited(added.additions_from(source, entry)) }
    }

    /// This catalogue without the entries, live or `#~`, that `source` does not have.
    pub(crate) fn pruned(&self, source: &Self) -> Result<Self> {
        let wanted: HashSet<Id> = source.messages.iter().map(Message::id).collect();
        let live = (0..self.messages.len()).filter(|&index| !wanted.contains(&self.messages[index].id()));
        let live = live.map(|index| self.entry_span(index)).map(|span| span.start..self.after_comment(span.end));
        let hidden = self.obsolete_entries().into_iter().filter(|(message, _)| !wanted.contains(&message.id()));
        let hidden = hidden.map(|(_, span)| self.start_of_comments(span.start)..self.text[..span.end].trim_end().len());
        self.edited(live.chain(hidden).map(|span| self.cut(span)).collect())
    }

    /// The `#~` entries that can be read. Of their flags, they have only `fuzzy`.
    pub(crate) fn obsolete_messages(&self) -> Vec<Message> {
        let with_flags = |(message, span): (Message, Range<usize>)| {
            let mut comments = self.text[self.start_of_comments(span.start)..span.start].lines();
            let is_fuzzy = comments.any(|line| line.starts_with("#,") && line.contains("fuzzy"));
            Message { flags: Vec::from_iter(is_fuzzy.then(|| "fuzzy".to_owned())), ..message }
        };
        self.obsolete_entries().into_iter().map(with_flags).collect()
    }

    /// Changes the forms and the mark of message `index`. Unlike a [draft](Self::set_draft), this replaces any text.
    pub(crate) fn revise(&mut self, index: usize, revision: Revision) {
        let Revision { forms, is_approved, previous_source, note } = revision;
        let has_drafts = forms.iter().any(Option::is_some);
        if let Some(line) = self.note_line(index).filter(|_| has_drafts || is_approved) {
            self.old_notes.insert(index, line);
        }
        let message = &mut self.messages[index];
        let written = &mut self.layouts[index].written;
        if has_drafts {
            message.translations.resize(message.translations.len().max(forms.len()), String::new());
        }
        let mut drafts = vec![None; message.translations.len()];
        for (form, text) in forms.iter().enumerate().filter_map(|(form, text)| Some((form, text.as_ref()?))) {
            // In a compiled catalogue NUL ends a string, and EOT ends a context.
            message.translations[form] = text.replace(['\0', '\u{4}'], "");
            drafts[form] = Some(message.translations[form].clone());
            written.get_mut(form).map(Option::take);
        }
        let keeps_text = written.iter().any(Option::is_some);
        // A person's own fuzzy entry gets no checksums, since with them its flag would later be taken for Lichen's.
        let is_persons = message.is_fuzzy() && keeps_text;
        let note = note.filter(|_| has_drafts && !is_approved).map(signed);
        let note = note.map(|note| if is_persons { note } else { with_checksums(&note, &drafts) });
        message.flags.retain(|flag| flag != "fuzzy");
        message.flags.extend((!is_approved).then(|| "fuzzy".to_owned()));
        self.drafted.insert(index, note);
        if previous_source.is_some() || !keeps_text {
            self.set_previous_source(index, previous_source.unwrap_or_default());
        }
    }

    /// Message `index` as an entry of another language's catalogue, which has `translations`.
    fn entry_with(&self, index: usize, translations: &[String]) -> String {
        let quoted = |form: usize| literal::quote_lines(translations.get(form).map_or("", String::as_str), "\n");
        let fields = match self.messages[index].source_plural {
            Some(_) => (0..translations.len().max(1)).map(|form| format!("msgstr[{form}] {}", quoted(form))).collect(),
            None => vec![format!("msgstr {}", quoted(0))],
        };
        let sources = &self.text[self.comment_span(index).end..self.layouts[index].translations.start];
        [&self.template_comments(index), sources, &fields.join("\n")].concat()
    }

    /// Where the comments begin that stand straight above the `#~` line at `at`.
    fn start_of_comments(&self, at: usize) -> usize {
        let lines = self.text[..at].split_inclusive('\n').rev();
        at - lines.take_while(|line| line.starts_with('#') && !line.starts_with("#~")).map(str::len).sum::<usize>()
    }

    /// The edit that removes an entry and the blank lines before it, or after it if it is the first.
    fn cut(&self, span: Range<usize>) -> Edit {
        let range = match self.text[..span.start].trim_end().len() {
            0 => 0..self.text.len() - self.text[span.end..].trim_start().len(),
            end => self.text.len() - self.text[end..].trim_start_matches([' ', '\t']).len()..span.end,
        };
        (range, String::new())
    }
}
