//! Gettext catalogues: PO files with their plural rules, and MO files.

#![no_main]

use libfuzzer_sys::fuzz_target;
use lichen_formats::{Catalogue, Message, read_memory};
use lichen_fuzz::{file_with, languages};

/// The second draft fits in few charsets, so it makes most catalogues change to UTF-8.
const DRAFTS: [&str; 2] = ["a \"draft\"\\\nof two lines", "é ж 表 🌿"];

fuzz_target!(|bytes: &[u8]| {
    let languages = &languages(bytes.len());
    if matches!(bytes, [0xde, 0x12, ..] | [0x95, 0x04, ..]) {
        let _ = read_memory(&file_with("input.mo", bytes), languages);
        return;
    }
    // A gzipped catalogue is written back unpacked.
    if bytes.starts_with(&[0x1f, 0x8b]) {
        return;
    }
    let Ok(mut catalogue) = Catalogue::read(file_with("input.po", bytes)) else { return };
    assert!(catalogue.to_bytes() == bytes, "an untouched catalogue changed");
    catalogue.pairs();

    let Ok(rule) = catalogue.prepare_for(&languages.to, None) else { return };
    rule.numbers(0).next();
    let open: Vec<usize> = catalogue.untranslated().map(|(index, _)| index).collect();
    for index in open {
        let draft = DRAFTS[bytes.len() % DRAFTS.len()];
        catalogue.set_draft(index, vec![draft.to_owned()], Some("Lichen: a note".to_owned()));
    }
    let drafted = Catalogue::read(file_with("input.po", &catalogue.to_bytes())).expect("a drafted catalogue parses");
    assert_eq!(texts(&drafted), texts(&catalogue));
});

/// The messages without their flags and lines, which drafting may reorder and move.
fn texts(catalogue: &Catalogue) -> Vec<Message> {
    catalogue.messages().iter().map(|message| Message { flags: Vec::new(), line: 0, ..message.clone() }).collect()
}
