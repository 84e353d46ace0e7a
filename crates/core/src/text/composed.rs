//! One spelling for accented letters, however they were typed.

use std::borrow::Cow;

use unicode_normalization::char::is_combining_mark;
use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::{Format, protected_spans};

/// The text in Unicode's NFC, except for its protected spans. They must come through as they are, and take no accent
/// from what follows.
pub fn composed(text: &str, format: Format) -> Cow<'_, str> {
    if text.is_ascii() || is_nfc(text) {
        return text.into();
    }
    let mut result = String::new();
    let mut done = 0;
    for range in protected_spans(text, format).into_iter().map(|found| found.range) {
        result.extend(text[done..range.start].nfc());
        done = range.end;
        result += &text[range];
    }
    result.extend(text[done..].nfc());
    result.into()
}

/// The characters of `text` without their combining marks, so that "café" gives "cafe".
pub fn unaccented(text: &str) -> impl Iterator<Item = char> {
    text.nfd().filter(|&character| !is_combining_mark(character))
}

#[test]
fn accents_join_letters_but_not_directives() {
    let c = Format::from_po_flags(&["c-format".to_owned()]);
    assert_eq!(composed("cafe\u{301} %s\u{301} u\u{308}", c), "café %s\u{301} ü");
}
