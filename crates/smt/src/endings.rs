//! A language model of word endings, which knows the agreement of words that have never stood together.

use std::borrow::Cow;

use lichen_core::Result;
use lichen_core::text::is_unspaced;
use lichen_symbolic::align::Corpus;
use lichen_symbolic::lm::NgramModel;

use crate::casing::is_plain;
use crate::language_model::language_model;

const ORDER: usize = 4;
/// A word stays whole if it comes once in so many words of the text, and at least [`MIN_WHOLE_COUNT`] times.
const WHOLE_WORD_RARITY: usize = 500;
const MIN_WHOLE_COUNT: usize = 3;

/// The model's token for a word that is not among the commonest: its last two letters, or its last Chinese or Japanese
/// character. Names, numbers and marks are all the unknown word.
pub fn ending(word: &str) -> Cow<'static, str> {
    let letters = if word.ends_with(is_unspaced) { 1 } else { 2 };
    let start = word.char_indices().rev().take(letters).last().map(|(start, _)| start);
    start.filter(|_| is_plain(word)).map_or("<unk>".into(), |start| format!("~{}", &word[start..]).into())
}

/// Counts the model from the translations of some pairs.
pub fn ending_model(corpus: &Corpus, pairs: &[usize]) -> Result<Option<NgramModel>> {
    let mut counts = vec![0usize; corpus.words.texts().len()];
    pairs.iter().flat_map(|&pair| corpus.pair(pair)[1]).for_each(|&word| counts[word as usize] += 1);
    let least = (counts.iter().sum::<usize>() / WHOLE_WORD_RARITY).max(MIN_WHOLE_COUNT);
    let token = |(word, &count)| if count >= least { corpus.text(word).into() } else { ending(corpus.text(word)) };
    let tokens: Vec<Cow<str>> = (0..).zip(&counts).map(token).collect();
    let line = |&pair| Ok(corpus.pair(pair)[1].iter().flat_map(|&word| [&*tokens[word as usize], " "]).collect());
    language_model(pairs.iter().map(line), ORDER)
}
