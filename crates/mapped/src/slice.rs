//! A part of an array that is not read until its items are.

use std::cmp::Ordering;
use std::ops::{Index, Range};

use bytemuck::Pod;

use crate::Array;
use crate::array::Storage;

/// The most bytes of a part that is checked at once, after which it is read as fast as any slice.
const SHORT: usize = 8192;

/// A run of an [`Array`]'s items, which a binary search can cross without touching most of them.
#[derive(Clone, Copy)]
pub struct Slice<'a, T>(Inner<'a, T>);

#[derive(Clone, Copy)]
enum Inner<'a, T> {
    Checked(&'a [T]),
    Unchecked { array: &'a Array<T>, start: usize, len: usize },
}

impl<T: Pod> Array<T> {
    /// A range of the items, as one that may be long.
    #[inline]
    pub fn slice(&self, range: Range<usize>) -> Slice<'_, T> {
        match matches!(self.0, Storage::Mapped { .. }) && range.len() * size_of::<T>() > SHORT {
            true => Slice(Inner::Unchecked { array: self, start: range.start, len: range.len() }),
            false => Slice(Inner::Checked(&self[range])),
        }
    }
}

impl<'a, T: Pod> Slice<'a, T> {
    /// The number of items.
    #[inline]
    pub fn len(self) -> usize {
        match self.0 {
            Inner::Checked(items) => items.len(),
            Inner::Unchecked { len, .. } => len,
        }
    }

    /// Whether there are no items.
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// A range of the items.
    #[inline]
    pub fn part(self, range: Range<usize>) -> Self {
        match self.0 {
            Inner::Checked(items) => Self(Inner::Checked(&items[range])),
            Inner::Unchecked { array, start, len } => {
                assert!(range.end <= len, "a range within the slice");
                array.slice(start + range.start..start + range.end)
            }
        }
    }

    /// All the items. This reads every one.
    #[inline]
    pub fn all(self) -> &'a [T] {
        match self.0 {
            Inner::Checked(items) => items,
            Inner::Unchecked { array, start, len } => &array[start..start + len],
        }
    }

    /// The last `count` items, or all if there are fewer.
    pub fn last(self, count: usize) -> &'a [T] {
        self.part(self.len().saturating_sub(count)..self.len()).all()
    }

    /// Each item in turn. Those that are passed over are not read.
    pub fn iter(self) -> impl DoubleEndedIterator<Item = &'a T> + ExactSizeIterator + Clone {
        (0..self.len()).map(move |index| &self.part(index..index + 1).all()[0])
    }

    /// As [`slice::partition_point`].
    #[inline]
    pub fn partition_point(mut self, is_before: impl Fn(&T) -> bool) -> usize {
        let mut passed = 0;
        while let Inner::Unchecked { len, .. } = self.0 {
            let rest = if is_before(&self[len / 2]) { len / 2 + 1..len } else { 0..len / 2 };
            passed += rest.start;
            self = self.part(rest);
        }
        passed + self.all().partition_point(is_before)
    }

    /// The position of the item that `compare` finds equal, among items that are sorted by it.
    #[inline]
    pub fn position(self, compare: impl Fn(&T) -> Ordering) -> Option<usize> {
        let at = self.partition_point(|item| compare(item).is_lt());
        (at < self.len() && compare(&self[at]).is_eq()).then_some(at)
    }

    /// Whether these items, which are sorted, include one.
    pub fn contains(self, item: &T) -> bool
    where
        T: Ord,
    {
        self.position(|other| other.cmp(item)).is_some()
    }

    /// The address of the first item, which tells one run from another.
    pub fn as_ptr(self) -> *const T {
        self.part(0..self.len().min(1)).all().as_ptr()
    }
}

impl<T: Pod> Index<usize> for Slice<'_, T> {
    type Output = T;

    #[inline]
    fn index(&self, index: usize) -> &T {
        &self.part(index..index + 1).all()[0]
    }
}

impl<T> Default for Slice<'_, T> {
    fn default() -> Self {
        Self(Inner::Checked(&[]))
    }
}
