//! The words that corrections prefer. One pair is outvoted in the counts, so these words are enforced as terms are.

mod analysis;
mod report;

use std::sync::{Arc, Mutex};

use lichen_core::text::{Format, is_quote};
use lichen_decoding::{Constraint, ConstraintKind};
use rustc_hash::FxHashMap;

use self::analysis::{Analysis, Preference};
use crate::glossary::Glossary;
use crate::memory::Memory;
use crate::words::{ForcedDecoder, is_content, singular_of};

/// Of the corrections that have a word, only this many of the newest are heeded.
const MAX_HEEDED: usize = 50;
/// The least similarity to a correction's source at which a local preference holds.
const ALIKE: f32 = 0.6;

/// The analyses of a memory's corrections so far, by the number of the pair.
#[derive(Default)]
pub struct PreferenceCache {
    /// The keys of the source words that may have a preference. They are found without the network.
    candidates: Cache<u32>,
    found: Cache<Preference>,
}

type Cache<T> = Mutex<FxHashMap<usize, Arc<[T]>>>;

/// Finds the words of a sentence that corrections have shown a translation for.
#[derive(Clone, Copy)]
pub struct Preferences<'a> {
    /// The memory that holds the corrections.
    pub memory: &'a Memory,
    /// A pretrained network, which can align a correction's words. One that knows only this memory cannot.
    pub network: Option<&'a dyn ForcedDecoder>,
    /// The analyses so far, which must be of this very memory.
    pub cache: &'a PreferenceCache,
}

impl Preferences<'_> {
    /// The constraints that corrections put on a text, in order.
    pub fn find(&self, text: &str, format: Format) -> Vec<Constraint> {
        let Memory { languages, source_reader, .. } = self.memory;
        if self.memory.first_correction().is_none() {
            return Vec::new();
        }
        let keys: Vec<u32> = source_reader.words(text).into_iter().map(|word| word.key).collect();
        let preferred: Vec<_> =
            keys.iter().filter(|&&key| is_content(key)).filter_map(|&key| self.of_word(key, &keys)).collect();
        let mut terms = Glossary::new(Vec::new(), languages).with_terms(&preferred).find(text, format);
        // Another form of a verb needs another form of its translation, and a word in capitals or quotes may be a
        // keyword.
        terms.retain(|Constraint { range, is_inflected, .. }| {
            let written = &text[range.clone()];
            let is_quoted = text[..range.start].ends_with(is_quote) && text[range.end..].starts_with(is_quote);
            !is_quoted
                && (!is_inflected
                    || source_reader.profile.plural_endings.is_empty()
                    || singular_of(source_reader.profile, written).is_some())
                && (written.contains(char::is_lowercase) || !text.contains(char::is_lowercase))
        });
        terms.iter_mut().for_each(|term| term.kind = ConstraintKind::Preference);
        terms
    }

    /// A word of a sentence and its translation, by the newest correction to have one, if every later one agrees.
    fn of_word(&self, key: u32, sentence: &[u32]) -> Option<(String, String)> {
        let Self { memory, network, cache } = *self;
        let index = memory.index();
        let first = memory.first_correction()?;
        let mut agreed = None::<Vec<u32>>;
        let mut is_repeated = false;
        let pairs = index.pairs_with(key).iter().rev().map(|&pair| pair as usize).take_while(|&pair| pair >= first);
        for pair in pairs.filter(|&pair| memory.entry(pair).is_correction()).take(MAX_HEEDED) {
            let target = index.target(pair);
            let agreed = agreed.get_or_insert_with(|| target.to_vec());
            agreed.retain(|&word| is_content(word) && target.contains(&word));
            if agreed.is_empty() {
                break;
            }
            let sentences = || memory.sentences(std::slice::from_ref(memory.entry(pair)));
            if cached(&cache.candidates, pair, || {
                Analysis::all(memory, pair, &sentences()).flat_map(|one| one.candidate_keys()).collect()
            })
            .contains(&key)
            {
                let found = cached(&cache.found, pair, || {
                    Analysis::all(memory, pair, &sentences()).flat_map(|one| one.preferences(memory, network)).collect()
                });
                let Some(Preference { texts, keys, is_local }) = found.iter().find(|one| one.keys[0].contains(&key))
                else {
                    continue;
                };
                if !keys[1].iter().all(|word| agreed.contains(word)) {
                    break;
                }
                let is_alike = || index.matches(sentence).iter().any(|found| found.0 == pair && found.1 >= ALIKE);
                // What has been corrected twice in the same way is no paraphrase.
                if !is_local || std::mem::replace(&mut is_repeated, true) || is_alike() {
                    return Some(texts.clone());
                }
            }
        }
        None
    }
}

fn cached<T>(cache: &Cache<T>, pair: usize, work: impl FnOnce() -> Vec<T>) -> Arc<[T]> {
    let lock = || cache.lock().expect("no thread panics while it holds the lock");
    let known = lock().get(&pair).cloned();
    known.unwrap_or_else(|| {
        let made = work().into();
        lock().entry(pair).or_insert(made).clone()
    })
}
