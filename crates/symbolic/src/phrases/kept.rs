//! What was extracted for common phrases, kept for the next sentence.

use std::hash::Hash;
use std::sync::{Arc, RwLock};

use rustc_hash::FxHashMap;

/// What has so many places is kept, until there are so many such things.
const COMMON: usize = 20;
const MOST_KEPT: usize = 20_000;

pub struct Kept<Key, Value>(RwLock<FxHashMap<Key, Arc<Value>>>);

impl<Key, Value> Default for Kept<Key, Value> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}

impl<Key: Hash + Eq, Value> Kept<Key, Value> {
    pub fn get(&self, places: usize, key: impl FnOnce() -> Key, make: impl FnOnce() -> Value) -> Arc<Value> {
        const POISONED: &str = "no thread panics while it holds the lock";
        if places < COMMON {
            return Arc::new(make());
        }
        let key = key();
        let known = self.0.read().expect(POISONED).get(&key).cloned();
        known.unwrap_or_else(|| {
            let made = Arc::new(make());
            let mut kept = self.0.write().expect(POISONED);
            if kept.len() >= MOST_KEPT {
                kept.clear();
            }
            kept.entry(key).or_insert(made).clone()
        })
    }
}
