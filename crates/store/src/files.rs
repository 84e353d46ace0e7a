//! The files of an engine, as they are written.

use std::borrow::Cow;

use lichen_memory::{Entry, Glossary, Memory};

use crate::manifest::{Info, Manifest};

pub(crate) const GLOSSARY: &str = "glossary";

pub(crate) const BACKGROUND: &str = "background";

pub(crate) const GLOSSARY_FILE: &str = "glossary.json";

/// A file of `models/`, to be written.
pub struct ModelPart<'a> {
    pub(crate) role: String,
    pub(crate) name: String,
    pub(crate) bytes: Cow<'a, [u8]>,
}

impl<'a> ModelPart<'a> {
    /// A file called `name`, which the manifest lists under `role`.
    pub fn new(role: &str, name: &str, bytes: impl Into<Cow<'a, [u8]>>) -> Self {
        Self { role: role.to_owned(), name: name.to_owned(), bytes: bytes.into() }
    }

    /// The file that holds an engine's glossaries.
    pub fn of_glossary(glossary: &Glossary) -> Self {
        Self::new(GLOSSARY, GLOSSARY_FILE, serde_json::to_vec(glossary.files()).expect("plain data"))
    }

    /// The same file, with its own copy of the bytes.
    pub fn into_owned(self) -> ModelPart<'static> {
        ModelPart { role: self.role, name: self.name, bytes: self.bytes.into_owned().into() }
    }
}

pub(crate) fn segment(entries: &[Entry]) -> Vec<u8> {
    entries.iter().map(|entry| serde_json::to_string(entry).expect("plain data") + "\n").collect::<String>().into()
}

/// All that a new engine's folder holds.
pub struct Contents<'a> {
    /// The engine's description.
    pub info: Info,
    /// The `Plural-Forms` rule of the engine's memory, if that had one.
    pub plural_forms: Option<String>,
    /// The engine's translation memory.
    pub memory: &'a Memory,
    /// The files of the engine's models and its glossary.
    pub parts: Vec<ModelPart<'a>>,
    /// The key of the network's tables, if the engine has a network.
    pub tables_key: Option<String>,
}

impl<'a> Contents<'a> {
    /// Each file's name and bytes, with the manifest last.
    pub(crate) fn into_files(self) -> Vec<(String, Cow<'a, [u8]>)> {
        let Self { info, plural_forms, memory, mut parts, tables_key } = self;
        let background = memory.background().map(|background| segment(background.counted()));
        parts.extend(background.map(|bytes| ModelPart::new(BACKGROUND, "background.jsonl", bytes)));
        let layers = [memory.counted()].into_iter().chain(Some(memory.recent()).filter(|recent| !recent.is_empty()));
        let mut files: Vec<(String, Cow<[u8]>)> = (1..)
            .zip(layers)
            .map(|(number, all)| (format!("segments/{number:06}.jsonl"), segment(all).into()))
            .collect();
        let mut manifest = Manifest {
            info,
            plural_forms,
            recent: memory.recent().len(),
            built_pairs: Some(memory.counted().len()),
            learned_glossaries: Some(Vec::new()),
            serial: files.len() as u64 - 1,
            segments: files.iter().map(|file| file.0.clone()).collect(),
            models: parts.iter().map(|part| (part.role.clone(), format!("models/{}", part.name))).collect(),
            tables_key,
            checksums: Default::default(),
            hashes: Default::default(),
        };
        files.extend(parts.into_iter().map(|part| (format!("models/{}", part.name), part.bytes)));
        files.iter().for_each(|(name, bytes)| manifest.list_file(name, bytes));
        files.push((crate::manifest::NAME.to_owned(), manifest.to_bytes().into()));
        files
    }
}
