//! Tells Lichen's own untouched drafts from those that a person has worked on.
//!
//! A format's mark for review, such as `fuzzy`, cannot tell them apart, since people edit a draft and leave the mark.
//! So the note on a draft ends in a checksum of each form or segment as it was written, and `-` for one that is a
//! person's: `Lichen: no match, confidence 61%, checksum - 9d3f02ab`.

const START: &str = "Lichen:";
const LABEL: &str = ", checksum ";
const NOT_DRAFTED: &str = "-";

/// The note with a checksum for each of `drafts`. `None` stands for a form or a segment that was not drafted.
pub(crate) fn with_checksums(note: &str, drafts: &[Option<impl AsRef<str>>]) -> String {
    let each = drafts.iter().map(|draft| draft.as_ref().map_or(NOT_DRAFTED.to_owned(), |text| checksum(text.as_ref())));
    format!("{note}{LABEL}{}", Vec::from_iter(each).join(" "))
}

/// A note that begins as all of Lichen's do, so that it is known again.
pub(crate) fn signed(note: &str) -> String {
    let note = note.replace(['\r', '\n'], " ");
    if note.starts_with(START) { note } else { format!("{START} {note}") }
}

/// The checksums in one of Lichen's notes.
pub(crate) struct Checksums<'a>(Vec<&'a str>);

impl<'a> Checksums<'a> {
    /// The checksums that end a note. `None` if the note is not Lichen's, or if a person has added to it.
    pub fn of_note(note: &'a str) -> Option<Self> {
        let (_, list) = note.trim().strip_prefix(START)?.rsplit_once(LABEL)?;
        let all = Vec::from_iter(list.split(' '));
        let is_checksum = |word: &str| word.len() == 8 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
        all.iter().all(|&word| word == NOT_DRAFTED || is_checksum(word)).then_some(Self(all))
    }

    /// Whether the form or segment at `place` was drafted by Lichen.
    pub fn is_draft(&self, place: usize) -> bool {
        self.0.get(place).is_some_and(|&word| word != NOT_DRAFTED)
    }

    /// Whether `text` is the very draft that Lichen wrote at `place`.
    pub fn is_untouched(&self, place: usize, text: &str) -> bool {
        self.0.get(place).is_some_and(|&word| word == checksum(text))
    }
}

fn checksum(text: &str) -> String {
    // Git may change a file's line ends, and that is no edit.
    format!("{:08x}", crc32fast::hash(text.replace("\r\n", "\n").as_bytes()))
}
