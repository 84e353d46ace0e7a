//! Brings an existing catalogue up to date with its source, and opens Lichen's own drafts to be made again.

use std::collections::HashMap;
use std::ops::Range;

use lichen_core::Result;
use lichen_core::text::spliced;

use super::parser::Parser;
use super::parser::is_note;
use super::{Catalogue, Edit, Id, Message, literal};
use crate::Target;
use crate::draft_mark::Checksums;

impl Catalogue {
    /// Makes each draft that is still just as Lichen wrote it count as untranslated. The file's text changes only if
    /// the message is drafted again.
    pub(crate) fn reopen_drafts(&mut self) {
        for index in 0..self.messages.len() {
            let Some(line) = self.note_line(index).filter(|_| self.messages[index].is_fuzzy()) else { continue };
            let Some(checksums) = Checksums::of_note(&self.text[line.start + "#.".len()..line.end]) else { continue };
            let message = &mut self.messages[index];
            let drafted = Vec::from_iter((0..message.translations.len()).filter(|&form| checksums.is_draft(form)));
            if drafted.iter().all(|&form| checksums.is_untouched(form, &message.translations[form])) {
                for form in drafted {
                    message.translations[form].clear();
                    self.layouts[index].written[form] = None;
                }
                // The flag came with the draft, so any other form is a translator's approved one.
                message.flags.retain(|flag| flag != "fuzzy");
                self.old_notes.insert(index, line);
            }
        }
    }

    /// This catalogue with the entries that only `source` has, each after the one that it follows there. The entries
    /// that `source` lacks stay as they are, and are not drafted.
    pub(crate) fn updated_from(&self, source: &Self) -> Result<Self> {
        let mut updated = self.edited(self.additions_from(source, |index, own| {
            let is_blank = own.is_none_or(|own| own.translations.iter().all(String::is_empty));
            is_blank.then(|| source.text[source.entry_span(index)].to_owned())
        }))?;
        updated.reopen_drafts();

        let originals: HashMap<Id, usize> = source.messages.iter().map(Message::id).zip(0..).collect();
        for index in 0..updated.messages.len() {
            let message = &updated.messages[index];
            let Some(&original) = originals.get(&message.id()) else {
                updated.not_in_source.insert(index);
                continue;
            };
            let given = &source.messages[original];
            let is_blank = message.translations.iter().all(String::is_empty);
            if is_blank && !given.is_untranslated() && given.source_plural == message.source_plural {
                let forms: Vec<Target> =
                    (0..given.translations.len()).map(|form| source.target(original, form)).collect();
                updated.set_targets(index, &forms);
            }
        }
        Ok(updated)
    }

    /// The catalogue that some edits make of this one's text.
    pub(super) fn edited(&self, mut edits: Vec<Edit>) -> Result<Self> {
        edits.sort_by_key(|(span, _)| (span.start, span.end));
        // Two entries that are cut may both claim the white space between them.
        let mut done = 0;
        for (span, _) in &mut edits {
            *span = span.start.max(done)..span.end.max(done);
            done = span.end;
        }
        let needs_utf8 = self.needs_utf8 || edits.iter().any(|(_, added)| !self.charset.can_write(added));
        Ok(Self { needs_utf8, ..Self::of_text(&self.path, self.charset.clone(), spliced(&self.text, edits))? })
    }

    /// The edits that add the entries which only `source` has, and renew those whose plural has changed. `entry` is
    /// given the index of each in `source`, and any message that it would replace. It returns the entry's text, or
    /// `None` to do without it.
    pub(super) fn additions_from(
        &self,
        source: &Self,
        entry: impl Fn(usize, Option<&Message>) -> Option<String>,
    ) -> Vec<Edit> {
        let entry = |index, own| entry(index, own).map(|text| self.restyled(source, &text));
        let places: HashMap<Id, usize> = self.messages.iter().map(Message::id).zip(0..).collect();
        let obsolete = self.obsolete_entries();
        let mut obsolete: HashMap<Id, &Range<usize>> =
            obsolete.iter().map(|(entry, span)| (entry.id(), span)).collect();
        let blank_line = self.newline.repeat(2);
        let mut previous_end = self.header.end();
        let mut edits = Vec::new();
        for (index, message) in source.messages.iter().enumerate() {
            if let Some(&place) = places.get(&message.id()) {
                previous_end = Some(self.layouts[place].translations.end);
                let own = &self.messages[place];
                if own.source_plural != message.source_plural
                    && let Some(entry) = entry(index, Some(own))
                {
                    let span = self.entry_span(place);
                    let lines = self.text[span.clone()].split_inclusive('\n');
                    let translators_comments: String = lines.filter(|line| line.starts_with("# ")).collect();
                    edits.push((span, translators_comments + &entry));
                }
                continue;
            }
            let Some(entry) = entry(index, None) else { continue };
            if let Some(span) = obsolete.remove(&message.id()) {
                // Gettext refuses a message that is both live and obsolete. As in msgmerge, the old translation
                // returns.
                edits.push((span.clone(), uncommented(&self.text[span.clone()])));
            } else {
                edits.push(match previous_end.map(|end| self.after_comment(end)) {
                    Some(at) => (at..at, format!("{blank_line}{entry}")),
                    None => (0..0, entry + &blank_line),
                });
            }
        }
        edits
    }

    /// An entry of `source`, with this catalogue's line ends and charset.
    fn restyled(&self, source: &Self, entry: &str) -> String {
        let entry = entry.replace("\r\n", "\n").replace('\n', self.newline);
        let encoding = source.charset.encoding();
        if encoding == self.charset.encoding() { entry } else { literal::spell_out_bytes(&entry, encoding) }
    }

    /// Passes over spaces and a comment on the rest of the line.
    pub(super) fn after_comment(&self, at: usize) -> usize {
        let rest = self.text[at..].trim_start_matches([' ', '\t']);
        let comment = if rest.starts_with('#') { rest.lines().next().unwrap_or_default() } else { "" };
        self.text.len() - rest.len() + comment.len()
    }

    /// Where a message is written, with its comments.
    pub(super) fn entry_span(&self, index: usize) -> Range<usize> {
        let layout = &self.layouts[index];
        let start = self.first_comments(index).last().map_or(layout.note_place, |line| line.start);
        start..layout.translations.end
    }

    /// The line that has Lichen's note on a message, with its line end.
    pub(super) fn note_line(&self, index: usize) -> Option<Range<usize>> {
        self.first_comments(index).find(|line| is_note(&self.text[line.clone()]))
    }

    /// The lines of a message's comments that come before its references and flags, from the last to the first.
    fn first_comments(&self, index: usize) -> impl Iterator<Item = Range<usize>> {
        let after_previous = index.checked_sub(1).map_or(0, |previous| self.layouts[previous].translations.end);
        let mut end = self.layouts[index].note_place;
        let lines = self.text[after_previous..end].split_inclusive('\n').rev();
        lines.take_while(|line| line.starts_with('#') && !line.starts_with("#~")).map(move |line| {
            end -= line.len();
            end..end + line.len()
        })
    }

    /// Each `#~` entry that can be read, and the lines that it takes.
    pub(super) fn obsolete_entries(&self) -> Vec<(Message, Range<usize>)> {
        let mut spans: Vec<Range<usize>> = Vec::new();
        let mut has_translation = false;
        let mut start = 0;
        for line in self.text.split_inclusive('\n') {
            let end = start + line.len();
            if let Some(hidden) = line.strip_prefix("#~").map(str::trim_start) {
                let ends_entry = has_translation && !hidden.starts_with('"') && !hidden.starts_with("msgstr");
                match spans.last_mut().filter(|span| span.end == start && !ends_entry) {
                    Some(span) => span.end = end,
                    None => {
                        spans.push(start..end);
                        has_translation = false;
                    }
                }
                has_translation |= hidden.starts_with("msgstr");
            }
            start = end;
        }
        let read = |span: Range<usize>| {
            let text = uncommented(&self.text[span.clone()]);
            let entry = Parser::new(&self.path, &text, self.charset.encoding()).entry().ok()??;
            Some((entry.message, span))
        };
        spans.into_iter().filter_map(read).collect()
    }
}

/// The lines of an obsolete entry as those of a live one.
fn uncommented(lines: &str) -> String {
    let live = |line: &str| match &line["#~".len()..] {
        previous if previous.starts_with('|') => format!("#{previous}"),
        rest => rest.trim_start_matches(' ').to_owned(),
    };
    lines.split_inclusive('\n').map(live).collect()
}
