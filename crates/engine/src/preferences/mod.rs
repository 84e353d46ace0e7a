//! The words that corrections prefer. One pair is outvoted in the counts, so they are insisted on as a glossary's are.

mod reading;
mod report;

use std::sync::{Arc, Mutex};

use lichen_core::text::{Format, is_quote};
use lichen_symbolic::Recall;
use rustc_hash::FxHashMap;

use self::reading::{Preference, Reading};
use crate::Engine;
use crate::glossary::{Glossary, Term};
use crate::words::is_content;

/// Of the corrections that have a word, only so many of the newest are heeded.
const MOST_HEEDED: usize = 50;
/// The similarity of a sentence that is like a correction's.
const ALIKE: f32 = 0.6;

/// What has been worked out of each correction so far, by its number.
#[derive(Default)]
pub struct Preferences {
    open: Cache<u32>,
    found: Cache<Preference>,
}

type Cache<T> = Mutex<FxHashMap<usize, Arc<[T]>>>;

fn cached<T>(cache: &Cache<T>, pair: usize, work: impl FnOnce() -> Vec<T>) -> Arc<[T]> {
    let lock = || cache.lock().expect("no thread panics while it holds the lock");
    let known = lock().get(&pair).cloned();
    known.unwrap_or_else(|| {
        let made = work().into();
        lock().entry(pair).or_insert(made).clone()
    })
}

pub struct Corrections<'a> {
    engine: &'a Engine,
    recall: &'a Recall,
    first: usize,
}

impl Engine {
    pub(crate) fn corrections(&self) -> Option<Corrections<'_>> {
        self.memory.first_correction().map(|first| Corrections { engine: self, recall: self.recall(), first })
    }
}

impl Corrections<'_> {
    pub fn terms(&self, text: &str, format: Format) -> Vec<Term> {
        let Engine { from, to, readers, .. } = self.engine;
        let keys: Vec<u32> = readers[0].words(text).into_iter().map(|word| word.key).collect();
        let preferred: Vec<_> =
            keys.iter().filter(|&&key| is_content(key)).filter_map(|&key| self.of_word(key, &keys)).collect();
        let mut terms = Glossary::default().with_terms(&preferred, [from, to]).find(text, format);
        // Another form of a verb needs another form of its translation, and a word in capitals or quotes may be a keyword.
        terms.retain(|Term { range, is_inflected, .. }| {
            let written = &text[range.clone()];
            let is_quoted = text[..range.start].ends_with(is_quote) && text[range.end..].starts_with(is_quote);
            !is_quoted
                && (!is_inflected || from.code() != "en" || written.ends_with('s'))
                && (written.contains(char::is_lowercase) || !text.contains(char::is_lowercase))
        });
        terms.iter_mut().for_each(|term| term.is_wish = true);
        terms
    }

    /// A word of a sentence and its translation, by the newest correction to have one, if every later one agrees.
    fn of_word(&self, key: u32, sentence: &[u32]) -> Option<(String, String)> {
        let Engine { memory, preferences, .. } = self.engine;
        let mut agreed = None::<Vec<u32>>;
        let mut is_repeated = false;
        let pairs =
            self.recall.pairs_with(key).iter().rev().map(|&pair| pair as usize).take_while(|&pair| pair >= self.first);
        for pair in pairs.filter(|&pair| memory.entry(pair).is_correction()).take(MOST_HEEDED) {
            let target = self.recall.target(pair);
            let agreed = agreed.get_or_insert_with(|| target.to_vec());
            agreed.retain(|&word| is_content(word) && target.contains(&word));
            if agreed.is_empty() {
                break;
            }
            let readings = || Reading::all(self.engine, self.recall, pair).into_iter();
            if cached(&preferences.open, pair, || readings().flat_map(|one| one.open_keys()).collect()).contains(&key) {
                let found = cached(&preferences.found, pair, || {
                    readings().flat_map(|one| one.preferences(self.engine)).collect()
                });
                let Some(Preference { texts, keys, is_local }) = found.iter().find(|one| one.keys[0].contains(&key))
                else {
                    continue;
                };
                if !keys[1].iter().all(|word| agreed.contains(word)) {
                    break;
                }
                let is_alike = || self.recall.matches(sentence).iter().any(|found| found.0 == pair && found.1 >= ALIKE);
                // What has been corrected twice in the same way is no paraphrase.
                if !is_local || std::mem::replace(&mut is_repeated, true) || is_alike() {
                    return Some(texts.clone());
                }
            }
        }
        None
    }
}
