//! Putting drafts into a catalogue, and writing it back.

use lichen_core::text::spliced;

use super::header::Header;
use super::parser::FlagPlace;
use super::{Catalogue, Edit, PluralForms, literal};
use crate::draft_mark::with_checksums;

impl Catalogue {
    /// Fills the forms of message `index` that the file left empty, and flags it fuzzy. What a translator wrote stays.
    /// A plural message gets as many forms as the header asks for, the last of `forms` standing for any not given.
    /// The `note` is one line of ASCII. It becomes a comment of the kind that `msgmerge` drops, and gets the checksums
    /// by which an untouched draft is known later.
    ///
    /// # Panics
    /// If `index` is beyond [`Catalogue::messages`].
    pub fn set_draft(&mut self, index: usize, forms: Vec<String>, note: Option<String>) {
        let is_open = self.layouts[index].written.contains(&None) || self.lacks_forms(&self.messages[index]);
        let Some(last) = forms.last().filter(|_| is_open) else { return };
        let message = &mut self.messages[index];
        let layout = &self.layouts[index];
        let wanted = match message.source_plural {
            Some(_) => self.plural_forms.as_ref().map_or(forms.len(), PluralForms::count),
            None => 1,
        };
        let count = wanted.max(layout.written.iter().rposition(Option::is_some).map_or(0, |form| form + 1));
        let translation = |form: usize| match layout.written(form) {
            Some(_) => message.translations[form].clone(),
            // In a compiled catalogue NUL ends a string, and EOT ends a context.
            None => forms.get(form).unwrap_or(last).replace(['\0', '\u{4}'], ""),
        };
        let translations: Vec<String> = (0..count).map(translation).collect();
        if translations.iter().enumerate().all(|(form, text)| text.is_empty() || layout.written(form).is_some()) {
            return;
        }
        // A person's own fuzzy entry gets no checksums, since with them its flag would later be taken for Lichen's.
        let is_persons = message.is_fuzzy() && layout.written.iter().any(Option::is_some);
        let drafts = translations.iter().enumerate().map(|(form, text)| layout.written(form).is_none().then_some(text));
        let drafts = Vec::from_iter(drafts);
        let note = note.map(|note| if is_persons { note } else { with_checksums(&note, &drafts) });
        message.translations = translations;
        if !message.is_fuzzy() {
            message.flags.insert(0, "fuzzy".to_owned());
        }
        self.drafted.insert(index, note);
    }

    /// The file in its header's charset, or all in UTF-8, with the header saying so, if a draft does not fit in that.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut drafts = self.drafted.keys().flat_map(|&index| &self.messages[index].translations);
        if !self.needs_utf8
            && drafts.all(|draft| self.charset.can_write(draft))
            && let Some(bytes) = self.charset.encode(&self.render(&self.header))
            && self.charset.is_read_in(&bytes)
        {
            return bytes;
        }
        let mut header = self.header.clone();
        header.declare_utf8();
        literal::spell_out_bytes(&self.render(&header), self.charset.encoding()).into_bytes()
    }

    fn render(&self, header: &Header) -> String {
        let mut edits: Vec<Edit> = header.edit().into_iter().collect();
        for (&index, note) in &self.drafted {
            let at = self.layouts[index].note_place;
            let line = note.as_ref().map_or(String::new(), |note| format!("#. {note}{}", self.newline));
            edits.push((self.old_notes.get(&index).cloned().unwrap_or(at..at), line));
            edits.extend(if self.messages[index].is_fuzzy() { self.flag_edit(index) } else { self.approval(index) });
            edits.extend(self.previous_source_edits(index));
            edits.push(self.translation_edit(index));
        }
        // Stable, so a new header stays ahead of a flag that is also put at the very start.
        edits.sort_by_key(|(span, _)| span.start);
        spliced(&self.text, edits)
    }

    fn flag_edit(&self, index: usize) -> Option<Edit> {
        match self.layouts[index].flag_place {
            FlagPlace::AlreadyFuzzy => None,
            FlagPlace::InList(at) => Some((at..at, " fuzzy,".to_owned())),
            FlagPlace::EmptyList(at) => Some((at..at, " fuzzy".to_owned())),
            FlagPlace::NewLine(at) => Some((at..at, format!("#, fuzzy{}", self.newline))),
        }
    }

    fn translation_edit(&self, index: usize) -> Edit {
        let message = &self.messages[index];
        let layout = &self.layouts[index];
        let field = |(form, text): (usize, &String)| match (layout.written(form), &message.source_plural) {
            (Some(span), _) => self.text[span].to_owned(),
            (None, Some(_)) => format!("msgstr[{form}] {}", literal::quote_lines(text, self.newline)),
            (None, None) => format!("msgstr {}", literal::quote_lines(text, self.newline)),
        };
        let fields: Vec<String> = message.translations.iter().enumerate().map(field).collect();
        (layout.translations.clone(), fields.join(self.newline))
    }
}
