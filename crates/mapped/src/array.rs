//! An array that is in memory or in a mapped file.

use std::io::{self, Write};
use std::ops::{Index, Range};
use std::sync::Arc;

use bytemuck::Pod;

use crate::MappedFile;

/// An array of plain values. It is read by index or by range, so that only those parts of a file are touched.
#[derive(Clone)]
pub struct Array<T>(pub(crate) Storage<T>);

#[derive(Clone)]
pub(crate) enum Storage<T> {
    Owned(Vec<T>),
    /// `start` is in bytes, and `len` in items.
    Mapped {
        file: Arc<MappedFile>,
        start: usize,
        len: usize,
    },
}

impl<T: Pod> Array<T> {
    /// The number of items.
    #[inline]
    pub fn len(&self) -> usize {
        match &self.0 {
            Storage::Owned(items) => items.len(),
            Storage::Mapped { len, .. } => *len,
        }
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The item at an index, if there is one.
    #[inline]
    pub fn get(&self, index: usize) -> Option<T> {
        (index < self.len()).then(|| self[index])
    }

    /// All the items. This reads the whole of a mapped array.
    pub fn all(&self) -> &[T] {
        &self[0..self.len()]
    }

    /// The items as a vector that can be changed. A mapped array is first copied into memory.
    pub fn to_mut(&mut self) -> &mut Vec<T> {
        if let Storage::Mapped { .. } = self.0 {
            *self = self.all().to_vec().into();
        }
        let Storage::Owned(items) = &mut self.0 else { unreachable!("it has just been copied") };
        items
    }

    /// Gives the pages of a mapped array's file back to the system, which maps any that is used again.
    pub fn release(&self) {
        if let Storage::Mapped { file, .. } = &self.0 {
            file.release();
        }
    }

    /// Writes the items' bytes.
    pub fn copy_to(&self, output: &mut dyn Write) -> io::Result<()> {
        match &self.0 {
            Storage::Owned(items) => output.write_all(bytemuck::cast_slice(items)),
            Storage::Mapped { file, start, len } => file.copy(*start..start + len * size_of::<T>(), output),
        }
    }
}

impl<T: Pod> Index<Range<usize>> for Array<T> {
    type Output = [T];

    #[inline]
    fn index(&self, range: Range<usize>) -> &[T] {
        match &self.0 {
            Storage::Owned(items) => &items[range],
            Storage::Mapped { file, start, len } => {
                assert!(range.end <= *len, "a range within the array");
                bytemuck::cast_slice(
                    file.bytes(start + range.start * size_of::<T>()..start + range.end * size_of::<T>()),
                )
            }
        }
    }
}

impl<T: Pod> Index<usize> for Array<T> {
    type Output = T;

    #[inline]
    fn index(&self, index: usize) -> &T {
        &self[index..index + 1][0]
    }
}

impl<T> Default for Array<T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<T> From<Vec<T>> for Array<T> {
    fn from(items: Vec<T>) -> Self {
        Self(Storage::Owned(items))
    }
}

impl<T> FromIterator<T> for Array<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Vec::from_iter(items).into()
    }
}

/// An array of bytes as an inner loop reads it. It fits in registers, so a file that needs no checks costs nothing.
#[derive(Clone, Copy)]
pub struct Bytes<'a> {
    all: &'a [u8],
    /// The file and the array's place in it, if its blocks are to be checked.
    unchecked: Option<(&'a MappedFile, usize)>,
}

impl Array<u8> {
    /// The bytes, for many scattered reads.
    #[inline]
    pub fn bytes(&self) -> Bytes<'_> {
        match &self.0 {
            Storage::Mapped { file, start, len } if file.has_checks() => {
                Bytes { all: &file.unchecked()[*start..start + len], unchecked: Some((file, *start)) }
            }
            _ => Bytes { all: self.all(), unchecked: None },
        }
    }
}

impl Bytes<'_> {
    /// The eight bytes from an index on.
    #[inline(always)]
    pub fn eight(self, index: usize) -> [u8; 8] {
        if let Some((file, start)) = self.unchecked {
            file.bytes(start + index..start + index + 8);
        }
        self.all[index..index + 8].try_into().expect("eight bytes")
    }

    /// The address of the first byte, for prefetching.
    #[inline(always)]
    pub fn as_ptr(self) -> *const u8 {
        self.all.as_ptr()
    }
}

impl From<MappedFile> for Array<u8> {
    fn from(file: MappedFile) -> Self {
        Self(Storage::Mapped { start: 0, len: file.len(), file: file.into() })
    }
}
