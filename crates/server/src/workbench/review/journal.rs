//! A map that is kept in a file, to which each change adds a line of JSON. A key's last line counts.

use std::collections::HashMap;
use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use lichen_core::{Error, Result, replace_file};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The file is written anew when it has grown to twice its size at the last such time, and by this many bytes.
const SLACK: u64 = 1 << 20;
const MOST_BYTES: u64 = 128 << 20;

pub struct Journal<T> {
    path: PathBuf,
    values: HashMap<String, T>,
    /// The bytes of the whole lines in the file.
    length: u64,
    compacted_length: u64,
}

#[derive(Serialize, Deserialize)]
struct Line<Key, T> {
    id: Key,
    value: Option<T>,
}

impl<T: Serialize + DeserializeOwned> Journal<T> {
    pub fn open(path: &Path) -> Result<Self> {
        let bytes = match std::fs::read(path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Vec::new(),
            read => read.map_err(|cause| Error::reading(path, cause))?,
        };
        let mut journal = Self { path: path.to_owned(), values: HashMap::new(), length: 0, compacted_length: 0 };
        // A line with no end was cut short by a crash, and so was never acknowledged.
        for (line, number) in bytes.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n")).zip(1..)
        {
            let damaged =
                |_| Error::at_line(path, number, "this record of your work is damaged; mend or delete the line");
            let Line { id, value } = serde_json::from_slice(line).map_err(damaged)?;
            journal.set(id, value);
            journal.length += line.len() as u64;
        }
        Ok(journal)
    }

    pub fn get(&self, id: &str) -> Option<&T> {
        self.values.get(id)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &T)> {
        self.values.iter()
    }

    /// Sets or removes some values. They are on disk when this returns, and if it fails, none is changed.
    pub fn record(&mut self, changes: Vec<(String, Option<T>)>) -> Result<()> {
        if changes.is_empty() {
            return Ok(());
        }
        if self.length > (2 * self.compacted_length + SLACK).min(MOST_BYTES) {
            self.compact()?;
        }
        if self.compacted_length > MOST_BYTES && changes.iter().any(|change| change.1.is_some()) {
            return Err(Error::new(format_args!(
                "this review holds over {} MiB of text; shorten some",
                MOST_BYTES >> 20
            )));
        }
        let bytes = lines(changes.iter().map(|(id, value)| (id, value.as_ref())));
        let append = || {
            let mut file = File::options().create(true).append(true).open(&self.path)?;
            // An earlier write may have stopped within a line.
            if file.metadata()?.len() != self.length {
                File::options().write(true).open(&self.path)?.set_len(self.length)?;
            }
            file.write_all(&bytes).and_then(|()| file.sync_data())
        };
        append().map_err(|cause| Error::writing(&self.path, cause))?;
        self.length += bytes.len() as u64;
        changes.into_iter().for_each(|(id, value)| self.set(id, value));
        Ok(())
    }

    fn set(&mut self, id: String, value: Option<T>) {
        _ = match value {
            Some(value) => self.values.insert(id, value),
            None => self.values.remove(&id),
        };
    }

    fn compact(&mut self) -> Result<()> {
        let bytes = lines(self.values.iter().map(|(id, value)| (id, Some(value))));
        let write = |file: &mut File| file.write_all(&bytes).and_then(|()| file.sync_all());
        let folder = self.path.parent().unwrap_or(&self.path);
        replace_file(&self.path, folder, write).map_err(|cause| Error::writing(&self.path, cause))?;
        self.length = bytes.len() as u64;
        self.compacted_length = self.length;
        Ok(())
    }
}

fn lines<'a, T: Serialize + 'a>(changes: impl Iterator<Item = (&'a String, Option<&'a T>)>) -> Vec<u8> {
    let line = |(id, value)| serde_json::to_string(&Line { id, value }).expect("plain data") + "\n";
    String::from_iter(changes.map(line)).into_bytes()
}

#[test]
fn a_file_that_is_cut_anywhere_has_the_changes_before_the_cut_and_takes_more() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("journal");
    let mut journal = Journal::open(&path).unwrap();
    let mut states = vec![(0, None)];
    for value in [Some(1), Some(22), None, Some(333)] {
        journal.record(vec![("a".into(), value)]).unwrap();
        states.push((journal.length as usize, value));
    }
    let bytes = std::fs::read(&path).unwrap();
    for cut in 0..=bytes.len() {
        std::fs::write(&path, &bytes[..cut]).unwrap();
        Journal::open(&path).unwrap().record(vec![("b".into(), Some(4))]).unwrap();
        let again = Journal::<u32>::open(&path).unwrap();
        let expected = states.iter().rfind(|state| state.0 <= cut).unwrap().1;
        assert_eq!((again.get("a").copied(), again.get("b")), (expected, Some(&4)), "{cut}");
    }
}

#[test]
fn a_file_does_not_grow_with_the_changes_to_one_value() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("journal");
    let mut journal = Journal::open(&path).unwrap();
    (0..20).for_each(|count| journal.record(vec![("a".into(), Some("x".repeat(300_000 + count)))]).unwrap());
    assert!(path.metadata().unwrap().len() < 2 * SLACK);
    assert_eq!(Journal::<String>::open(&path).unwrap().get("a").unwrap().len(), 300_019);
}
