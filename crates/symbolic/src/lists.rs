//! Many short lists in one allocation.

use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Lists<T> {
    items: Vec<T>,
    ends: Vec<u32>,
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self { items: Vec::new(), ends: Vec::new() }
    }
}

impl<T> Lists<T> {
    pub fn push(&mut self, list: impl IntoIterator<Item = T>) {
        self.items.extend(list);
        self.ends.push(self.items.len().try_into().expect("a memory's size is limited"));
    }

    /// Sorts `(list, item)` entries into `count` lists, keeping their order within each.
    pub fn grouped(count: usize, entries: &[(u32, T)]) -> Self
    where
        T: Copy + Default,
    {
        let mut ends = vec![0; count];
        entries.iter().for_each(|entry| ends[entry.0 as usize] += 1);
        let mut start = 0;
        ends.iter_mut().for_each(|end| start += std::mem::replace(end, start));
        let mut items = vec![T::default(); entries.len()];
        for &(list, item) in entries {
            items[ends[list as usize] as usize] = item;
            ends[list as usize] += 1;
        }
        Self { items, ends }
    }

    fn span(&self, list: usize) -> std::ops::Range<usize> {
        list.checked_sub(1).map_or(0, |before| self.ends[before] as usize)..self.ends[list] as usize
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn each_mut(&mut self) -> impl Iterator<Item = &mut [T]> {
        let mut rest = &mut self.items[..];
        let mut start = 0;
        self.ends
            .iter()
            .filter_map(move |&end| rest.split_off_mut(..(end - std::mem::replace(&mut start, end)) as usize))
    }

    /// One list of two layers, where the numbers of `own` go on from those of `older`.
    pub fn get_after<'a>(older: Option<&'a Self>, own: &'a Self, list: usize) -> &'a [T] {
        match older {
            Some(older) if list < older.len() => older.get(list),
            _ => own.get(list - older.map_or(0, Self::len)),
        }
    }

    pub fn get(&self, list: usize) -> &[T] {
        &self.items[self.span(list)]
    }
}
