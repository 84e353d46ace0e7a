//! The subwords of a new network.

use std::collections::BTreeMap;

use lichen_memory::SentencePair;
use lichen_neural::tokenizer::Subwords;
use lichen_symbolic::learn_subwords;

use crate::codec::stand_in_texts;

/// A network learns little of a piece that it sees fewer times than this.
const MIN_COUNT: u64 = 20;
const MAX_PIECES: usize = 12_000;

/// Sorts characters into digits, letters and marks. These never share a piece, so that a word is cut alike whatever
/// stands beside it.
fn class(character: char) -> u8 {
    let is_mark = character.is_ascii_punctuation()
        || matches!(character, '¡'..='¿' | '\u{2010}'..='\u{206f}' | '\u{3000}'..='\u{3004}');
    if character.is_numeric() { 0 } else { 1 + u8::from(is_mark) }
}

/// Learns one subword vocabulary for both sides, which includes the stand-ins.
pub(super) fn learn(texts: &[SentencePair]) -> Subwords {
    let mut counts: BTreeMap<String, u64> = BTreeMap::new();
    for word in texts.iter().flat_map(|pair| [&pair.source, &pair.target]).flat_map(|text| text.split_whitespace()) {
        let characters: Vec<char> = word.chars().filter(|&one| one != '▁' && !one.is_control()).collect();
        for (number, run) in characters.chunk_by(|&a, &b| class(a) == class(b)).enumerate() {
            *counts.entry((number == 0).then_some(&'▁').into_iter().chain(run).collect()).or_default() += 1;
        }
    }
    let counted = learn_subwords(counts.iter().map(|(word, &count)| (&word[..], count)), MIN_COUNT, MAX_PIECES);
    let needed: Vec<String> = stand_in_texts()
        .chain([""])
        .flat_map(|text| [text.to_owned(), format!("▁{text}")])
        .filter(|text| !text.is_empty())
        .collect();
    Subwords::new(counted, texts.iter().map(|pair| &*pair.target), &needed)
}
