//! Messages in ICU's syntax, drafted by an engine that copies its source.

#![no_main]

use libfuzzer_sys::fuzz_target;
use lichen_formats::{Document, Passage, Suggestion};
use lichen_fuzz::languages;

fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let Some(document) = Document::of_message(&text) else { return };
    let languages = &languages(bytes.len());
    let Ok(passages) = document.passages(languages) else { return };
    let copy = |passage: &&Passage| Suggestion { text: passage.source().to_owned(), note: None };
    let draft = document.draft(languages, |wanted| Ok(wanted.iter().map(copy).collect()));
    let draft = draft.expect("a message that has passages has a draft");
    assert!(draft.passages <= passages.len());
    String::from_utf8(draft.bytes).expect("a draft is text");
});
