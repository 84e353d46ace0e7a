//! The words that corrections prefer. One pair is outvoted in the counts, so they are insisted on as a glossary's are.

mod reading;

use std::sync::{Arc, Mutex};

use lichen_core::text::Format;
use lichen_symbolic::Recall;
use rustc_hash::FxHashMap;

use self::reading::{Preference, Reading};
use crate::Engine;
use crate::glossary::{Glossary, Term};
use crate::words::is_content;

/// Of the corrections that have a word, only so many of the newest are heeded.
const MOST_HEEDED: usize = 50;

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

    /// In order: the glossary's and, where it is silent, the corrections'.
    pub(crate) fn terms(&self, corrections: Option<&Corrections>, text: &str, format: Format) -> Vec<Term> {
        let mut terms = self.models.glossary.find(text, format);
        let preferred = corrections.map_or(Vec::new(), |corrections| corrections.preferred(text));
        if !preferred.is_empty() {
            let mut others = Glossary::default().with_terms(&preferred, [&self.from, &self.to]).find(text, format);
            others.retain(|one| {
                terms.iter().all(|term| term.range.end <= one.range.start || one.range.end <= term.range.start)
            });
            terms.extend(others);
            terms.sort_by_key(|term| term.range.start);
        }
        terms
    }
}

impl Corrections<'_> {
    /// Some of a text's words, each with its translation.
    fn preferred(&self, text: &str) -> Vec<(String, String)> {
        let keys = self.engine.readers[0].words(text).into_iter().map(|word| word.key);
        keys.filter(|&key| is_content(key)).filter_map(|key| self.of_word(key)).collect()
    }

    /// That of the newest correction to have one, if every later correction with the word agrees.
    fn of_word(&self, key: u32) -> Option<(String, String)> {
        let (Engine { memory, preferences, .. }, mut agreed) = (self.engine, None::<Vec<u32>>);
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
                if let Some(Preference { texts, keys }) = found.iter().find(|one| one.keys[0].contains(&key)) {
                    return keys[1].iter().all(|word| agreed.contains(word)).then(|| texts.clone());
                }
            }
        }
        None
    }
}
