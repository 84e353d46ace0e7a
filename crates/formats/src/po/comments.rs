//! The comments above an entry: the developer's, the flags, and the previous source.

use std::ops::Range;

use super::parser::{Parser, is_note};
use super::{Catalogue, Edit, literal};

impl Catalogue {
    /// The `#| msgid` of message `index`, and its `#| msgid_plural` if it has one.
    pub fn previous_source(&self, index: usize) -> Option<Vec<String>> {
        let lines = self.text[self.comment_span(index)].split_inclusive('\n');
        let fields: String = lines.filter_map(|line| line.trim_start().strip_prefix("#|")).collect();
        let entry = fields.clone() + if fields.contains("msgid_plural \"") { "msgstr[0] \"\"" } else { "msgstr \"\"" };
        Some(Parser::new(&self.path, &entry, self.charset.encoding()).entry().ok()??.message.sources())
    }

    /// Gives message `index` another previous source, or none if `texts` is empty.
    pub(super) fn set_previous_source(&mut self, index: usize, texts: &[String]) {
        let context = self.messages[index].context.as_ref().filter(|_| !texts.is_empty());
        let sources = ["msgid", "msgid_plural"].into_iter().zip(texts);
        let field = |(keyword, text): (&str, &String)| {
            format!("#| {keyword} {}{}", literal::quote_lines(text, &format!("{}#| ", self.newline)), self.newline)
        };
        let lines: String = context.map(|context| ("msgctxt", context)).into_iter().chain(sources).map(field).collect();
        self.needs_utf8 |= !self.charset.can_write(&lines);
        self.previous_lines.insert(index, lines);
    }

    /// The edits that put a fuzzy message's new `#|` lines in the place of its old ones.
    pub(super) fn previous_source_edits(&self, index: usize) -> Vec<Edit> {
        let Some(new) = self.previous_lines.get(&index).filter(|_| self.messages[index].is_fuzzy()) else {
            return Vec::new();
        };
        let mut edits = Vec::new();
        let mut at = self.layouts[index].note_place;
        for line in self.text[at..self.comment_span(index).end].split_inclusive('\n') {
            edits.extend(line.trim_start().starts_with("#|").then(|| (at..at + line.len(), String::new())));
            at += line.len();
        }
        edits.push((at..at, new.clone()));
        edits
    }

    /// Takes out the flag `fuzzy`, and the previous source that goes with it.
    pub(super) fn approval(&self, index: usize) -> Option<Edit> {
        let span = self.layouts[index].note_place..self.comment_span(index).end;
        (!span.is_empty()).then(|| (span.clone(), self.without_mark(&self.text[span])))
    }

    /// The comments of message `index` that hold for every language.
    pub(super) fn template_comments(&self, index: usize) -> String {
        let is_kept =
            |line: &&str| ["#.", "#:", "#,", "#="].iter().any(|mark| line.starts_with(mark)) && !is_note(line);
        self.without_mark(&self.text[self.comment_span(index)]).split_inclusive('\n').filter(is_kept).collect()
    }

    /// Where a message's comments are, up to its first keyword.
    pub(super) fn comment_span(&self, index: usize) -> Range<usize> {
        let place = self.layouts[index].note_place;
        let lines = self.text[place..].split_inclusive('\n');
        let comments = lines.take_while(|line| line.trim().is_empty() || line.trim_start().starts_with('#'));
        self.entry_span(index).start..place + comments.map(str::len).sum::<usize>()
    }

    fn without_mark(&self, comments: &str) -> String {
        let mut kept = String::new();
        for line in comments.split_inclusive('\n') {
            match line.trim_start().split_at_checked(2) {
                Some(("#|", _)) => {}
                Some((mark @ ("#," | "#=" | "#!"), list)) if list.contains("fuzzy") => {
                    let without =
                        |item: &str| Vec::from_iter(item.split_whitespace().filter(|&flag| flag != "fuzzy")).join(" ");
                    let flags = Vec::from_iter(list.split(',').map(without).filter(|item| !item.is_empty()));
                    kept.extend((!flags.is_empty()).then(|| format!("{mark} {}{}", flags.join(", "), self.newline)));
                }
                _ => kept += line,
            }
        }
        kept
    }
}
