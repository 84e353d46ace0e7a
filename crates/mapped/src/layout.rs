//! The layout of a stored value: a signature, its arrays, the rest of it in postcard, and the length of that rest.
//!
//! In the postcard an array is only its place and its length. Serde passes no context down to a field, so the file that is
//! being written or read is kept with the thread. Under any other serialiser an array is an ordinary sequence.

use std::cell::RefCell;
use std::sync::Arc;

use bytemuck::Pod;
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::array::Storage;
use crate::{Array, MappedFile};

/// Its length is a multiple of [`ALIGNMENT`].
const SIGNATURE: &[u8] = b"lichen arrays 1\n";
const ALIGNMENT: usize = 8;

thread_local! {
    /// The arrays of the value that is being written.
    static WRITING: RefCell<Option<Vec<Array<u8>>>> = const { RefCell::new(None) };
    static READING: RefCell<Option<Arc<MappedFile>>> = const { RefCell::new(None) };
}

/// The contents of a file that holds a value, as parts to be written one after another. Arrays that are mapped stay so.
pub fn write(value: &impl Serialize) -> Vec<Array<u8>> {
    WRITING.set(Some(vec![SIGNATURE.to_vec().into()]));
    let rest = postcard::to_stdvec(value);
    let mut parts = WRITING.take().unwrap_or_default();
    let rest = rest.expect("plain data");
    let len = rest.len() as u64;
    parts.extend([rest.into(), len.to_le_bytes().to_vec().into()]);
    parts
}

/// The value in a file. One without the signature is all postcard, and is read into memory.
pub fn read<T: DeserializeOwned>(bytes: &Array<u8>) -> postcard::Result<T> {
    let end = bytes.len().saturating_sub(size_of::<u64>());
    let Storage::Mapped { file, start: 0, .. } = &bytes.0 else { return postcard::from_bytes(bytes.all()) };
    if end < SIGNATURE.len() || &bytes[0..SIGNATURE.len()] != SIGNATURE {
        return postcard::from_bytes(bytes.all());
    }
    let len: u64 = bytemuck::pod_read_unaligned(&bytes[end..bytes.len()]);
    let rest = &bytes[end.saturating_sub(len as usize)..end];
    READING.set(Some(file.clone()));
    let value = postcard::from_bytes(rest);
    READING.take();
    value
}

/// Whether the value that is being read or written keeps its arrays in place.
pub(crate) fn is_in_place() -> bool {
    WRITING.with_borrow(Option::is_some) || READING.with_borrow(Option::is_some)
}

/// Adds an array to the file that is being written, and serialises its place there.
pub(crate) fn serialize_place<T: Pod, S: Serializer>(array: &Array<T>, serializer: S) -> Result<S::Ok, S::Error> {
    let bytes = Array(match &array.0 {
        Storage::Owned(items) => Storage::Owned(bytemuck::cast_slice(items).to_vec()),
        Storage::Mapped { file, start, len } => {
            Storage::Mapped { file: file.clone(), start: *start, len: len * size_of::<T>() }
        }
    });
    let start = WRITING.with_borrow_mut(|parts| {
        let parts = parts.as_mut().expect("a file that is being written");
        let start: usize = parts.iter().map(Array::len).sum();
        let padding = vec![0; bytes.len().next_multiple_of(ALIGNMENT) - bytes.len()];
        parts.extend([bytes, padding.into()]);
        start
    });
    (start, array.len()).serialize(serializer)
}

pub(crate) fn deserialize_place<'de, T: Pod, D: Deserializer<'de>>(deserializer: D) -> Result<Array<T>, D::Error> {
    let (start, len) = <(usize, usize)>::deserialize(deserializer)?;
    let end = len.saturating_mul(size_of::<T>()).saturating_add(start);
    let file = READING.with_borrow(Clone::clone).filter(|file| end <= file.len() && start.is_multiple_of(ALIGNMENT));
    Ok(Array(Storage::Mapped { file: file.ok_or_else(|| D::Error::custom("an array lies outside it"))?, start, len }))
}

impl<T: Pod + Serialize> Serialize for Array<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if is_in_place() { serialize_place(self, serializer) } else { self.all().serialize(serializer) }
    }
}

impl<'de, T: Pod + Deserialize<'de>> Deserialize<'de> for Array<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if is_in_place() { deserialize_place(deserializer) } else { Vec::deserialize(deserializer).map(Self::from) }
    }
}
