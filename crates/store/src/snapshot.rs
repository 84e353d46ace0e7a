//! An engine's files as one manifest lists them. They are held open, so a writer may replace them meanwhile.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs::File;

use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;

use lichen_core::{Error, Result, abort, catch_abort};
use lichen_mapped::{Array, MappedFile};
use lichen_memory::{Entry, Glossary, Memory};
use serde::de::DeserializeOwned;

use crate::files::{BACKGROUND, BACKGROUND_INDEX, GLOSSARY, GLOSSARY_FILE, INDEX};
use crate::manifest::{Manifest, NAME, SUMS, damaged};

/// An engine's files as they were at one moment.
pub struct Snapshot {
    /// The engine's folder.
    pub folder: PathBuf,
    /// The manifest that lists the files.
    pub manifest: Manifest,
    /// The manifest's bytes, by which a later change can be noticed.
    pub bytes: Vec<u8>,
    files: BTreeMap<String, File>,
    in_place: Mutex<Vec<Array<u8>>>,
}

/// Values that differ between two snapshots when a part of the engine does. Neither covers the recent pairs.
#[derive(PartialEq)]
pub struct Fingerprints {
    /// The fingerprint of the glossaries.
    pub terms: Option<String>,
    /// The fingerprint of the languages, the base, the models and the pairs that they were counted from.
    pub counts: String,
}

/// The files that an open engine uses in place.
#[derive(Clone)]
pub struct MappedFiles(Vec<Array<u8>>);

impl MappedFiles {
    /// Gives the files' pages back to the system. The engine works as before.
    pub fn release(&self) {
        self.0.iter().for_each(Array::release);
    }
}

impl Snapshot {
    /// Opens every file that the engine's manifest lists now.
    pub fn take(folder: &Path) -> Result<Self> {
        Self::take_only(folder, |_, _| true)
    }

    /// Opens only the pairs and the terms, so it succeeds even if a model's file is missing.
    pub(crate) fn take_texts(folder: &Path) -> Result<Self> {
        Self::take_only(folder, |manifest, name| {
            manifest.segments.contains(name) || manifest.models.get(GLOSSARY) == Some(name)
        })
    }

    fn take_only(folder: &Path, is_wanted: impl Fn(&Manifest, &String) -> bool) -> Result<Self> {
        let mut bytes = Manifest::read_bytes(folder)?;
        loop {
            let manifest = Manifest::from_bytes(folder, &bytes)?;
            let open = |name: &String| {
                if !Path::new(name).components().all(|part| matches!(part, Component::Normal(_))) {
                    return Err(damaged(&folder.join(NAME), format_args!("{name} lies outside it")));
                }
                let file = File::open(folder.join(name)).map_err(|cause| damaged(&folder.join(name), cause))?;
                Ok((name.clone(), file))
            };
            match manifest.checksums.keys().filter(|name| is_wanted(&manifest, name)).map(open).collect() {
                Ok(files) => {
                    return Ok(Self { folder: folder.to_owned(), manifest, bytes, files, in_place: Mutex::default() });
                }
                // A file is missing with good reason if a writer has been at work.
                Err(error) if std::mem::replace(&mut bytes, Manifest::read_bytes(folder)?) == bytes => {
                    return Err(error);
                }
                Err(_) => {}
            }
        }
    }

    fn unchecked(&self, name: &str) -> Result<MappedFile> {
        let file = self.files.get(name).ok_or_else(|| self.damaged(format_args!("it has no checksum for {name}")))?;
        MappedFile::new(file).map_err(|cause| Error::reading(&self.folder.join(name), cause))
    }

    fn changed(&self, name: &str) -> Error {
        damaged(&self.folder.join(name), "its checksum is not the manifest's")
    }

    /// A file's bytes, if they are all those that were written.
    fn file(&self, name: &str) -> Result<Array<u8>> {
        Some(self.unchecked(name)?.into())
            .filter(|bytes| self.manifest.matches(name, bytes))
            .ok_or_else(|| self.changed(name))
    }

    /// A file's bytes. If it has checksums for its blocks, each is checked only when it is first read.
    fn in_place(&self, name: &str) -> Result<Array<u8>> {
        let sums = format!("{name}{SUMS}");
        let bytes: Array<u8> = match self.files.contains_key(&sums) {
            true => self.unchecked(name)?.checked_by(self.file(&sums)?.all().to_vec(), self.changed(name))?.into(),
            false => self.file(name)?,
        };
        self.in_place.lock().unwrap_or_else(|poisoned| poisoned.into_inner()).push(bytes.clone());
        Ok(bytes)
    }

    /// The files that have been mapped so far, to be used in place.
    pub fn mapped_files(&self) -> MappedFiles {
        MappedFiles(self.in_place.lock().unwrap_or_else(|poisoned| poisoned.into_inner()).clone())
    }

    fn name_of(&self, role: &str) -> Result<&String> {
        self.manifest.models.get(role).ok_or_else(|| self.damaged(format_args!("it lists no {role}")))
    }

    /// Reads every file, and fails if one is not as it was written.
    pub fn verify(&self) -> Result<()> {
        self.files.keys().try_for_each(|name| self.file(name).map(drop))
    }

    /// Whether the engine has a file for this role.
    pub fn has(&self, role: &str) -> bool {
        self.manifest.models.contains_key(role)
    }

    /// The bytes of the file of `models/` that has this role.
    pub fn load(&self, role: &str) -> Result<Vec<u8>> {
        Ok(self.file(self.name_of(role)?)?.all().to_vec())
    }

    /// The same bytes, to be used in place. Reading a damaged part of them [aborts](lichen_core::abort) the job.
    pub fn map(&self, role: &str) -> Result<Array<u8>> {
        self.in_place(self.name_of(role)?)
    }

    /// The value that [`ModelPart::mapped`](crate::ModelPart::mapped) stored for a role, with its arrays in place.
    pub fn read<T: DeserializeOwned>(&self, role: &str) -> Result<T> {
        lichen_mapped::read(&self.map(role)?).map_err(|cause| self.damaged(cause))
    }

    /// The error for a file that has the right checksum but makes no sense.
    pub fn damaged(&self, cause: impl Display) -> Error {
        damaged(&self.folder.join(NAME), cause)
    }

    /// The pairs that the models were counted from.
    pub fn counted(&self) -> Result<Vec<Entry>> {
        self.entries(&self.manifest.segments[..1])
    }

    /// The same pairs, each parsed only when it is asked for. One that makes no sense [aborts](abort) the job.
    pub(crate) fn stream_counted(&self) -> Result<impl Iterator<Item = Entry> + use<>> {
        self.stream(&self.manifest.segments[0])
    }

    /// The pairs that were learned after the models were counted.
    pub fn recent(&self) -> Result<Vec<Entry>> {
        self.entries(&self.manifest.segments[1..])
    }

    /// The memory of the counted pairs, and whether it is stored as this version of Lichen would store it.
    pub fn memory(&self) -> Result<(Memory, bool)> {
        let (memory, is_current) = self.layer(&self.manifest.segments[0], INDEX)?;
        Ok((self.completed(memory)?, is_current))
    }

    /// A memory of these pairs, in the engine's languages and with its background.
    pub fn memory_of(&self, entries: impl IntoIterator<Item = Entry>) -> Result<Memory> {
        self.completed(Memory::new(&self.manifest.info.languages(), self.manifest.info.tokenized, entries))
    }

    fn completed(&self, mut memory: Memory) -> Result<Memory> {
        memory.stated_formality = self.manifest.info.formality;
        memory.confidence_offset = self.manifest.info.confidence_offset;
        match self.manifest.models.get(BACKGROUND) {
            Some(name) => Ok(memory.with_background(self.layer(name, BACKGROUND_INDEX)?.0)),
            None => Ok(memory),
        }
    }

    /// The memory of one file of pairs, and whether the index of that role could be used. If not, the file is read whole.
    fn layer(&self, name: &str, index: &str) -> Result<(Memory, bool)> {
        let (languages, is_tokenized) = (&self.manifest.info.languages(), self.manifest.info.tokenized);
        if self.has(index)
            && let Some(memory) = Memory::open(languages, is_tokenized, self.in_place(name)?, &self.map(index)?)
        {
            return Ok((memory, true));
        }
        Ok((Memory::new(languages, is_tokenized, self.stream(name)?), false))
    }

    fn entries(&self, segments: &[String]) -> Result<Vec<Entry>> {
        let streams = segments.iter().map(|name| self.stream(name)).collect::<Result<Vec<_>>>()?;
        catch_abort(|| Ok(streams.into_iter().flatten().collect()))
    }

    fn stream(&self, name: &str) -> Result<impl Iterator<Item = Entry> + use<>> {
        let (text, path, mut done) = (self.file(name)?, self.folder.join(name), 0);
        Ok(std::iter::from_fn(move || {
            let mut rest = serde_json::Deserializer::from_slice(&text.all()[done..]).into_iter();
            let entry = rest.next()?.unwrap_or_else(|cause| abort(damaged(&path, cause)));
            done += rest.byte_offset();
            Some(entry)
        }))
    }

    /// The engine's glossaries, which are empty if it has none.
    pub fn glossary(&self) -> Result<Glossary> {
        let read = || serde_json::from_slice(&self.load(GLOSSARY)?).map_err(|cause| self.damaged(cause));
        Ok(Glossary::new(
            self.has(GLOSSARY).then(read).transpose()?.unwrap_or_default(),
            &self.manifest.info.languages(),
        ))
    }

    /// Whether the glossary is still the file that the build wrote. Any change gives it a serial number.
    pub(crate) fn has_glossary_of_build(&self) -> bool {
        self.manifest.models.get(GLOSSARY).is_some_and(|name| *name == format!("models/{GLOSSARY_FILE}"))
    }

    /// The fingerprints by which an open engine can tell which of its parts to load again.
    pub fn fingerprints(&self) -> Fingerprints {
        let Manifest { info, segments, models, checksums, hashes, .. } = &self.manifest;
        let recorded = |name: &String| hashes.get(name).or(checksums.get(name));
        let counted = models.iter().filter(|one| one.0 != GLOSSARY).map(|one| one.1).chain(&segments[..1]);
        let rest = (&info.from, &info.to, &info.base, Vec::from_iter(counted.map(recorded)));
        Fingerprints { terms: models.get(GLOSSARY).and_then(recorded).cloned(), counts: format!("{rest:?}") }
    }
}
