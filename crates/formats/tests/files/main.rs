//! Memories and documents in every format. All of their text is model-written.

mod apple;
mod bilingual_units;
#[path = "../common/mod.rs"]
#[expect(dead_code)]
mod common;
mod csv;
mod documents;
mod fluent;
mod glossaries;
mod memories;
mod office;
mod order;
mod page_units;
mod pages;
mod properties;
mod qt;
mod resx;
mod reviews;
mod sites;
mod strings;
mod subtitles;
mod tables;
mod units;
mod updates;
mod xcstrings;
mod yaml;

use std::fs;
use std::path::{Path, PathBuf};

use lichen_core::{LanguagePair, Result};
use lichen_formats::{Document, FileFormat, Input, Pair, read_memory};
use tempfile::TempDir;

fn folder(files: &[(&str, &[u8])]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    folder
}

fn languages(from: &str, to: &str) -> LanguagePair {
    LanguagePair { from: from.parse().unwrap(), to: to.parse().unwrap() }
}

/// The document at `path`, in the format that its name stands for.
fn read_document(path: &Path) -> Result<Document> {
    FileFormat::of_path(path)?.read_document(Input::File(path))
}

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

/// The pairs, and all that was left out.
fn memory_at(path: &Path, [from, to]: [&str; 2]) -> Result<(Vec<Pair>, String)> {
    let (files, passed_over) = read_memory(path, &languages(from, to))?;
    let left_out = files.iter().map(|file| file.skipped.to_string()).chain([passed_over.to_string()]);
    let left_out = left_out.filter(|text| !text.is_empty()).collect::<Vec<_>>().join(", ");
    Ok((files.into_iter().flat_map(|file| file.into_pairs()).collect(), left_out))
}

fn memory(name: &str, bytes: impl AsRef<[u8]>, languages: [&str; 2]) -> Result<(Vec<Pair>, String)> {
    memory_at(&folder(&[(name, bytes.as_ref())]).path().join(name), languages)
}

/// Each as `source = target`.
fn shown(pairs: &[Pair]) -> Vec<String> {
    pairs.iter().map(|pair| format!("{} = {}", pair.source, pair.target)).collect()
}

#[track_caller]
fn assert_refused<T>(result: Result<T>, words: &str) {
    let message = result.err().unwrap_or_else(|| panic!("no error with {words:?}")).to_string();
    assert!(message.contains(words), "{message}");
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

/// A sample with a few stretches cut, repeated or overwritten.
fn damaged(sample: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let mut bytes = sample.to_vec();
    for _ in 0..random.usize(1..4) {
        let [at, from] = [bytes.len(), sample.len()].map(|len| random.usize(..=len));
        let end = bytes.len().min(at + random.usize(..6));
        match random.u8(..3) {
            0 => bytes.splice(at..end, random.choice(*b"<>/&;\"'{}#\\*_[]\n\t,\0\xff")),
            1 => bytes.splice(at..end, None),
            _ => {
                bytes.splice(at..at, sample[from..].iter().take(random.usize(..30)).copied());
                continue;
            }
        };
    }
    bytes
}
