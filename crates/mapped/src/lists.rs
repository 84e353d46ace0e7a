//! Many short lists in one array.

use std::ops::Range;

use bytemuck::Pod;
use serde::{Deserialize, Serialize};

use crate::{Array, Slice};

/// Lists that are numbered from zero.
#[derive(Clone, Serialize, Deserialize)]
pub struct Lists<T: Pod> {
    pub(crate) items: Array<T>,
    pub(crate) ends: Array<u32>,
}

impl<T: Pod> Default for Lists<T> {
    fn default() -> Self {
        Self { items: Array::default(), ends: Array::default() }
    }
}

impl<T: Pod> Lists<T> {
    /// Adds a list at the end.
    pub fn push(&mut self, list: impl IntoIterator<Item = T>) {
        self.items.to_mut().extend(list);
        self.ends.to_mut().push(self.items.len().try_into().expect("a memory's size is limited"));
    }

    /// Sorts `(list, item)` entries into `count` lists, keeping their order within each. It goes through them twice.
    pub fn grouped(count: usize, entries: impl Iterator<Item = (u32, T)> + Clone) -> Self {
        let mut ends = vec![0; count];
        entries.clone().for_each(|entry| ends[entry.0 as usize] += 1);
        let mut start = 0;
        ends.iter_mut().for_each(|end| start += std::mem::replace(end, start));
        let mut items = vec![T::zeroed(); start as usize];
        entries.for_each(|(list, item)| {
            items[ends[list as usize] as usize] = item;
            ends[list as usize] += 1;
        });
        Self { items: items.into(), ends: ends.into() }
    }

    #[inline]
    fn span(&self, list: usize) -> Range<usize> {
        match self.ends[list.saturating_sub(1)..list + 1] {
            [start, end] => start as usize..end as usize,
            ref ends => 0..ends[0] as usize,
        }
    }

    /// A list that may be long.
    #[inline]
    pub fn slice(&self, list: usize) -> Slice<'_, T> {
        self.items.slice(self.span(list))
    }

    /// The length of a list, which is found without reading it.
    #[inline]
    pub fn len_of(&self, list: usize) -> usize {
        self.span(list).len()
    }

    /// The number of items in all the lists.
    pub fn total(&self) -> usize {
        self.items.len()
    }

    /// The number of lists.
    #[inline]
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there are no lists.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// Gives the pages of mapped lists [back to the system](Array::release).
    pub fn release(&self) {
        self.items.release();
    }

    /// Each list in turn.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[T]> + Clone {
        (0..self.len()).map(|list| self.get(list))
    }

    /// Each list in turn, to be changed.
    pub fn each_mut(&mut self) -> impl Iterator<Item = &mut [T]> {
        let mut rest = &mut self.items.to_mut()[..];
        let mut start = 0;
        let ends = self.ends.all().iter();
        ends.filter_map(move |&end| rest.split_off_mut(..(end - std::mem::replace(&mut start, end)) as usize))
    }

    /// One list of two layers, where the numbers of `own` go on from those of `older`.
    #[inline]
    pub fn get_after<'a>(older: Option<&'a Self>, own: &'a Self, list: usize) -> &'a [T] {
        match older {
            Some(older) if list < older.len() => older.get(list),
            _ => own.get(list - older.map_or(0, Self::len)),
        }
    }

    /// The list with this number. Panics if there is none.
    #[inline]
    pub fn get(&self, list: usize) -> &[T] {
        &self.items[self.span(list)]
    }
}

impl<T: Pod, List: IntoIterator<Item = T>> FromIterator<List> for Lists<T> {
    fn from_iter<I: IntoIterator<Item = List>>(all: I) -> Self {
        let mut lists = Self::default();
        all.into_iter().for_each(|list| lists.push(list));
        lists
    }
}
