//! A hash table that is made once.

use std::collections::BTreeMap;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::layout::{deserialize_place, is_in_place, serialize_place};
use crate::{Array, ListSpool, Lists};

/// The mean number of entries in a bucket.
const LOAD: usize = 2;
/// About the most entries that are in memory while tables are merged.
const PART: usize = if cfg!(test) { 1500 } else { 2 << 20 };

/// An immutable hash table with keys of up to eight bytes. A key may have several values.
#[derive(Clone)]
pub struct Map<K: Pod, V: Pod> {
    /// The buckets are in the order of their keys' hashes.
    buckets: Lists<Entry<K, V>>,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
struct Entry<K, V> {
    key: K,
    value: V,
}

/// Which of `count` equal ranges of hashes a key falls in. Stored tables depend on this.
#[inline]
fn range_of<K: Pod>(key: K, count: usize) -> usize {
    let mut bytes = [0; 8];
    bytes[..size_of::<K>()].copy_from_slice(bytemuck::bytes_of(&key));
    let key = u64::from_le_bytes(bytes);
    ((u128::from((key ^ key >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15)) * count as u128) >> 64) as usize
}

impl<K: Pod + Eq, V: Pod> Map<K, V> {
    /// Makes a table a part at a time, so that only one part need be in memory. `part` gives the entries of one of so many
    /// [ranges](range_of) of hashes.
    fn in_parts(parts: usize, mut part: impl FnMut(usize) -> Vec<(K, V)>) -> Self {
        let mut buckets = ListSpool::default();
        let mut each = None;
        for number in 0..parts {
            let entries = part(number);
            // The parts are about equal, so the first tells how many buckets each needs.
            let each = *each.get_or_insert(entries.len() / LOAD + 1);
            let placed =
                |&(key, value): &(K, V)| ((range_of(key, parts * each) - number * each) as u32, Entry { key, value });
            Lists::grouped(each, entries.iter().map(placed)).iter().for_each(|bucket| _ = buckets.push(bucket));
        }
        Self { buckets: buckets.finish() }
    }

    /// Merges tables in one sweep through each. `combine` is given each key once, with its values, each after the number of
    /// its table and in the tables' order.
    pub fn merged(maps: &[&Self], mut combine: impl FnMut(K, &[(usize, V)]) -> V) -> Self
    where
        K: Ord,
    {
        let parts = maps.iter().map(|map| map.buckets.total()).sum::<usize>() / PART + 1;
        let mut values = Vec::new();
        Self::in_parts(parts, |part| {
            let mut all = Vec::new();
            for (number, Self { buckets }) in (0u32..).zip(maps) {
                let own = part * buckets.len() / parts..((part + 1) * buckets.len()).div_ceil(parts);
                let entries = own.flat_map(|bucket| buckets.get(bucket)).map(|entry| (entry.key, number, entry.value));
                all.extend(entries.filter(|entry| range_of(entry.0, parts) == part));
            }
            all.sort_unstable_by_key(|entry| (entry.0, entry.1));
            let of_key = |same: &[(K, u32, V)]| {
                values.splice(.., same.iter().map(|entry| (entry.1 as usize, entry.2)));
                (same[0].0, combine(same[0].0, &values))
            };
            let merged = all.chunk_by(|a, b| a.0 == b.0).map(of_key).collect();
            maps.iter().for_each(|map| map.buckets.release());
            crate::release_spilled();
            merged
        })
    }

    /// A key's values, in the order that they were given in.
    #[inline]
    pub fn all(&self, key: K) -> impl DoubleEndedIterator<Item = V> {
        let bucket = self.buckets.get(range_of(key, self.buckets.len()));
        bucket.iter().filter(move |entry| { entry.key } == key).map(|entry| entry.value)
    }

    /// A key's first value.
    #[inline]
    pub fn get(&self, key: K) -> Option<V> {
        self.all(key).next()
    }

    /// All the entries, in no useful order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (K, V)> {
        self.buckets.items.all().iter().map(|entry| (entry.key, entry.value))
    }
}

impl<K: Pod + Eq, V: Pod> FromIterator<(K, V)> for Map<K, V> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        let mut entries = Vec::from_iter(entries);
        Self::in_parts(1, |_| std::mem::take(&mut entries))
    }
}

impl<K: Pod + Eq, V: Pod> Default for Map<K, V> {
    fn default() -> Self {
        Self::from_iter([])
    }
}

/// The entries of a table that is used in place, which need no serde of their own.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
struct InPlace<T: Pod>(
    #[serde(serialize_with = "serialize_place", deserialize_with = "deserialize_place")] Array<T>,
    Array<u32>,
);

impl<K: Pod + Eq + Serialize, V: Pod + Serialize> Serialize for Map<K, V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Lists { items, ends } = &self.buckets;
        if is_in_place() {
            InPlace(items.clone(), ends.clone()).serialize(serializer)
        } else {
            serializer.collect_map(self.iter())
        }
    }
}

impl<'de, K: Pod + Ord + Deserialize<'de>, V: Pod + Deserialize<'de>> Deserialize<'de> for Map<K, V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match is_in_place() {
            true => {
                InPlace::deserialize(deserializer).map(|InPlace(items, ends)| Self { buckets: Lists { items, ends } })
            }
            false => BTreeMap::deserialize(deserializer).map(Self::from_iter),
        }
    }
}
