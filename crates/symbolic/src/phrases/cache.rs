//! A cache of what was extracted for common phrases, which the next sentence is likely to need.

use std::hash::Hash;
use std::sync::{Arc, RwLock};

use rustc_hash::FxHashMap;

/// The fewest occurrences of a phrase whose extraction is cached.
const COMMON: usize = 20;
/// The size at which the cache is emptied.
const MAX_ENTRIES: usize = 8000;

pub struct ExtractionCache<Key, Value>(RwLock<FxHashMap<Key, Arc<Value>>>);

impl<Key, Value> Default for ExtractionCache<Key, Value> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}

impl<Key: Hash + Eq, Value> ExtractionCache<Key, Value> {
    pub fn get(&self, occurrences: usize, key: impl FnOnce() -> Key, make: impl FnOnce() -> Value) -> Arc<Value> {
        const POISONED: &str = "no thread panics while it holds the lock";
        if occurrences < COMMON {
            return Arc::new(make());
        }
        let key = key();
        let known = self.0.read().expect(POISONED).get(&key).cloned();
        known.unwrap_or_else(|| {
            let made = Arc::new(make());
            let mut cache = self.0.write().expect(POISONED);
            if cache.len() >= MAX_ENTRIES {
                cache.clear();
            }
            cache.entry(key).or_insert(made).clone()
        })
    }
}
