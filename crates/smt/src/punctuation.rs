//! Keeps quotation marks and brackets in pairs, which a badly aligned phrase would not.

use std::ops::Range;

use lichen_core::text::is_quote;

use crate::tokens::bare;

const BRACKETS: [char; 8] = ['(', ')', '[', ']', '{', '}', '（', '）'];
const APOSTROPHES: [char; 2] = ['\'', '’'];

/// Whether the translation of a span of a source's `words` has a quotation mark or a bracket without its partner,
/// although the span has no such mark.
pub fn has_stray_mark<'a>(words: &[String], span: &Range<usize>, translation: impl Iterator<Item = &'a str>) -> bool {
    let mut quotes = 0;
    let mut brackets = 0;
    for text in translation.map(|word| bare(word).0) {
        quotes += usize::from(text.starts_with(is_quote) && !text.starts_with(APOSTROPHES));
        brackets += usize::from(text.starts_with(BRACKETS));
    }
    let texts = || words[span.clone()].iter().map(|word| bare(word).0);
    // The apostrophe of "the layers' names" could be a quotation mark only in a sentence that has another.
    let has_quotation = || words.iter().filter(|word| bare(word).0.starts_with(is_quote)).count() > 1;
    let is_mark = |text: &str| text.starts_with(is_quote) && (!text.starts_with(APOSTROPHES) || has_quotation());
    quotes % 2 == 1 && !texts().any(is_mark) || brackets % 2 == 1 && !texts().any(|text| text.starts_with(BRACKETS))
}

#[test]
fn a_mark_needs_its_partner_or_one_in_the_source() {
    let is_stray = |source: &str, span, translation: &str| {
        has_stray_mark(&Vec::from_iter(source.split(' ').map(str::to_owned)), &span, translation.split(' '))
    };
    assert!(is_stray("layers ￭' names", 0..2, "capas ￭»") && is_stray("size", 0..1, "(￭ tamaño"));
    assert!(!is_stray("'￭ layers ￭'", 1..3, "capas ￭»") && !is_stray("size", 0..1, "(￭ tamaño ￭)"));
    assert!(!is_stray("the", 0..1, "l ￭'￭"));
}
