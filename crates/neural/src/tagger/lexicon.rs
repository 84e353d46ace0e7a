//! The tags that the training text gave each word, and the words with each beginning and ending.

use std::collections::BTreeMap;

use lichen_core::WordList;
use serde::{Deserialize, Serialize};

use crate::embedder::{prefix, suffix};

/// The number of keys that a word is looked up by.
pub(super) const KEYS: usize = 8;
/// How many of the keys are whole words, which count every token. The others count a word once for each of its tags, so
/// that rare words decide them.
const WHOLE: usize = 2;
const MAX_TAGS: usize = 8;

#[derive(Serialize, Deserialize)]
pub(super) struct Lexicon {
    keys: WordList,
    /// For each key, tags and their counts, commonest first.
    counts: Vec<Vec<[u32; 2]>>,
}

fn keys(word: &str) -> [Option<String>; KEYS] {
    let lower = word.to_lowercase();
    let case = if word.starts_with(char::is_uppercase) { "A" } else { "a" };
    let key = |marks: &str, part: Option<&str>| Some([marks, case, part?].concat());
    [
        Some(["0", word].concat()),
        Some(["1", &lower].concat()),
        key("2", suffix(&lower, 2)),
        key("3", suffix(&lower, 3)),
        key("4", suffix(&lower, 5)),
        key("5", prefix(&lower, 3)),
        key("6", prefix(&lower, 4)),
        key("7", prefix(&lower, 6)),
    ]
}

impl Lexicon {
    pub fn new<'a>(text: impl Iterator<Item = (&'a str, u32)>) -> Self {
        let mut pairs = BTreeMap::new();
        text.for_each(|pair| *pairs.entry(pair).or_insert(0) += 1);
        let mut lexicon = Self { keys: WordList::default(), counts: Vec::new() };
        for ((word, tag), count) in pairs {
            for (way, key) in keys(word).iter().enumerate().filter_map(|(way, key)| Some((way, key.as_ref()?))) {
                let key = lexicon.keys.add(key);
                let count = if way < WHOLE { count } else { 1 };
                lexicon.counts.resize(lexicon.keys.texts().len(), Vec::new());
                let tags = &mut lexicon.counts[key.index()];
                match tags.iter_mut().find(|known| known[0] == tag) {
                    Some(known) => known[1] += count,
                    None => tags.push([tag, count]),
                }
            }
        }
        lexicon.counts.iter_mut().for_each(|tags| tags.sort_by_key(|known| std::cmp::Reverse(known[1])));
        lexicon
    }

    /// Whether each key has its counts, and they are of the first `tags` tags.
    pub fn is_sound(&self, tags: usize) -> bool {
        self.counts.len() == self.keys.texts().len()
            && self.counts.iter().flatten().all(|known| (known[0] as usize) < tags)
    }

    pub fn has(&self, word: &str) -> bool {
        keys(word)[1].as_ref().is_some_and(|key| self.keys.find(key).is_some())
    }

    /// Features `tag × KEYS + way`, with each tag's discounted share.
    ///
    /// A word of the training text gives its `own` tag, which is left out of the counts. One that came just once then
    /// looks as an unknown word will.
    pub fn features(&self, word: &str, own: Option<u32>) -> Vec<(u32, f32)> {
        let lists = keys(word)
            .map(|key| key.and_then(|key| self.keys.find(&key)).map_or(&[][..], |key| &self.counts[key.index()]));
        let is_only_one = own.is_some_and(|own| lists[0].contains(&[own, 1]));
        let mut features = Vec::new();
        for (way, tags) in lists.into_iter().enumerate() {
            let left = |&[tag, count]: &[u32; 2]| count - u32::from(Some(tag) == own && (way < WHOLE || is_only_one));
            let total = tags.iter().map(left).map(u64::from).sum::<u64>() as f32 + 0.7;
            let seen = tags.iter().filter(|known| left(known) > 0).take(MAX_TAGS);
            features
                .extend(seen.map(|known| (known[0] * KEYS as u32 + way as u32, (left(known) as f32 / total).sqrt())));
        }
        features
    }
}

#[test]
fn a_token_left_out_is_as_if_it_had_not_been_counted() {
    let text = [("Walks", 0), ("walks", 0), ("walks", 1), ("walks", 1), ("talks", 1), ("walked", 2)];
    for (at, &(word, tag)) in text.iter().enumerate() {
        let others = Lexicon::new(text[..at].iter().chain(&text[at + 1..]).copied());
        let mut both = [Lexicon::new(text.into_iter()).features(word, Some(tag)), others.features(word, None)];
        both.iter_mut().for_each(|features| features.sort_by_key(|feature| feature.0));
        assert_eq!(both[0], both[1], "{word}");
    }
}
