//! Makes arrays that may be too large for memory.

use std::fs::File;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, Weak};

use bytemuck::Pod;
use lichen_core::{Error, abort};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::array::Storage;
use crate::{Array, Lists, MappedFile};

/// The most bytes of one array that stay in memory.
const MAX_BYTES: usize = if cfg!(test) { 1 << 12 } else { 8 << 20 };

static SPILLED: Mutex<Vec<Weak<MappedFile>>> = Mutex::new(Vec::new());

/// An array that is being written. A large one spills to a temporary file, and a failure of that aborts the job.
pub struct Spool<T> {
    waiting: Vec<T>,
    file: Option<File>,
    len: usize,
}

impl<T> Default for Spool<T> {
    fn default() -> Self {
        Self { waiting: Vec::new(), file: None, len: 0 }
    }
}

impl<T: Pod> Spool<T> {
    /// Adds items at the end.
    #[inline]
    pub fn extend(&mut self, items: &[T]) {
        self.waiting.extend_from_slice(items);
        self.len += items.len();
        if size_of_val(&self.waiting[..]) >= MAX_BYTES {
            self.spill();
        }
    }

    /// The number of items so far.
    pub fn written(&self) -> usize {
        self.len
    }

    fn spill(&mut self) {
        let file = self.file.get_or_insert_with(|| or_abort(tempfile::tempfile()));
        or_abort(file.write_all(bytemuck::cast_slice(&self.waiting)));
        self.waiting.clear();
    }

    /// The whole array.
    pub fn finish(self) -> Array<T> {
        let Some(mut file) = self.file else { return self.waiting.into() };
        or_abort(file.write_all(bytemuck::cast_slice(&self.waiting)));
        let file = Arc::new(or_abort(MappedFile::new(&file)));
        let mut spilled = SPILLED.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        spilled.retain(|other| other.strong_count() > 0);
        spilled.push(Arc::downgrade(&file));
        Array(Storage::Mapped { file, start: 0, len: self.len })
    }
}

impl Write for Spool<u8> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.extend(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// [`Lists`] that are being written, through [`Spool`]s.
pub struct ListSpool<T> {
    items: Spool<T>,
    ends: Spool<u32>,
}

impl<T> Default for ListSpool<T> {
    fn default() -> Self {
        Self { items: Spool::default(), ends: Spool::default() }
    }
}

impl<T: Pod> ListSpool<T> {
    /// Adds a list at the end, and returns its number.
    #[inline]
    pub fn push(&mut self, list: &[T]) -> u32 {
        self.items.extend(list);
        let too_many = |_| abort(Error::new("the pairs have too much text for one engine; give fewer"));
        self.ends.extend(&[self.items.len.try_into().unwrap_or_else(too_many)]);
        self.ends.len as u32 - 1
    }

    /// All the lists.
    pub fn finish(self) -> Lists<T> {
        Lists { items: self.items.finish(), ends: self.ends.finish() }
    }
}

impl<T: Pod> Lists<T> {
    /// Lists that go to disk if they are large.
    pub fn spooled(all: impl IntoIterator<Item = impl AsRef<[T]>>) -> Self {
        let mut spool = ListSpool::default();
        all.into_iter().for_each(|list| _ = spool.push(list.as_ref()));
        spool.finish()
    }

    /// A copy of a run of the lists.
    pub fn part(&self, lists: std::ops::Range<usize>) -> Self {
        let part = Self::spooled(lists.map(|list| self.get(list)));
        self.release();
        part
    }

    /// The lists of each of `parts`, one after another.
    pub fn concatenated<'a>(parts: impl Iterator<Item = &'a Self>) -> Self {
        let mut spool = ListSpool::default();
        for part in parts {
            part.iter().for_each(|list| _ = spool.push(list));
            part.release();
        }
        spool.finish()
    }
}

/// A copy of a value with all its arrays in one temporary file, however small each is.
pub fn spill<T: Serialize + DeserializeOwned>(value: &T) -> T {
    let mut spool = Spool::<u8>::default();
    spool.spill();
    crate::write(value).iter().for_each(|part| or_abort(part.copy_to(&mut spool)));
    let bytes = spool.finish();
    let copy = crate::read(&bytes).expect("it has just been written");
    bytes.release();
    copy
}

/// Frees the memory that has been used to read spilled arrays. A long job calls this between its passes over them.
pub fn release_spilled() {
    let spilled = SPILLED.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    spilled.iter().filter_map(Weak::upgrade).for_each(|file| file.release());
}

fn or_abort<T>(outcome: io::Result<T>) -> T {
    outcome.unwrap_or_else(|cause| {
        abort(Error::writing_temporary(
            &cause,
            format!("cannot keep the counts on disk: {cause}; check for room in TMPDIR"),
        ))
    })
}
