//! The files of an engine, as they are written.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use lichen_mapped::Array;
use lichen_memory::{Glossary, LayerFiles, Memory, json_lines};
use serde::Serialize;

use crate::manifest::{Info, Manifest, NAME};

pub(crate) const INDEX: &str = "index";
pub(crate) const BACKGROUND_INDEX: &str = "background-index";

pub(crate) const GLOSSARY: &str = "glossary";

pub(crate) const BACKGROUND: &str = "background";

pub(crate) const GLOSSARY_FILE: &str = "glossary.json";

/// A file of `models/`, to be written.
pub struct ModelPart {
    pub(crate) role: String,
    pub(crate) name: String,
    /// The file's parts, one after another.
    pub(crate) contents: Vec<Array<u8>>,
}

impl ModelPart {
    /// A file called `name`, which the manifest lists under `role`.
    pub fn new(role: &str, name: &str, bytes: impl Into<Array<u8>>) -> Self {
        Self::of_parts(role, name, vec![bytes.into()])
    }

    /// A file that holds a value, whose arrays will be used in place.
    pub fn mapped(role: &str, name: &str, value: &impl Serialize) -> Self {
        Self::of_parts(role, name, lichen_mapped::write(value))
    }

    fn of_parts(role: &str, name: &str, contents: Vec<Array<u8>>) -> Self {
        Self { role: role.to_owned(), name: name.to_owned(), contents }
    }

    /// The file that holds an engine's glossaries.
    pub fn of_glossary(glossary: &Glossary) -> Self {
        Self::new(GLOSSARY, GLOSSARY_FILE, serde_json::to_vec(glossary.files()).expect("plain data"))
    }
}

/// The segment of a memory's counted pairs, and the memory's files for `models/`.
pub(crate) fn memory_files(memory: &Memory) -> (Array<u8>, Vec<ModelPart>) {
    let LayerFiles { text, index } = memory.files();
    let mut parts = vec![ModelPart::of_parts(INDEX, "index.bin", index)];
    if let Some(LayerFiles { text, index }) = memory.background().map(Memory::files) {
        parts.push(ModelPart::new(BACKGROUND, "background.jsonl", text));
        parts.push(ModelPart::of_parts(BACKGROUND_INDEX, "background-index.bin", index));
    }
    (text, parts)
}

/// Makes a folder's entries survive a power cut. A failure is ignored: not every system can, and the files are whole
/// anyway.
pub(crate) fn sync_folder(folder: &Path) {
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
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
    pub parts: Vec<ModelPart>,
    /// The key of the network's tables, if the engine has a network.
    pub tables_key: Option<String>,
}

impl Contents<'_> {
    /// Writes the files into a new folder, with the manifest last.
    pub(crate) fn write(self, folder: &Path) -> io::Result<()> {
        let Self { info, plural_forms, memory, mut parts, tables_key } = self;
        let (counted, of_memory) = memory_files(memory);
        parts.extend(of_memory);
        let recent = (!memory.recent().is_empty()).then(|| json_lines(memory.recent()).into());
        let segment = |(number, text)| (format!("segments/{number:06}.jsonl"), vec![text]);
        let mut files = Vec::from_iter((1..).zip([counted].into_iter().chain(recent)).map(segment));
        let mut manifest = Manifest {
            info,
            plural_forms,
            recent: memory.recent().len(),
            built_pairs: Some(memory.counted_len()),
            learned_glossaries: Some(Vec::new()),
            serial: files.len() as u64 - 1,
            segments: files.iter().map(|file| file.0.clone()).collect(),
            models: parts.iter().map(|part| (part.role.clone(), format!("models/{}", part.name))).collect(),
            tables_key,
            checksums: Default::default(),
            hashes: Default::default(),
        };
        files.extend(parts.into_iter().map(|part| (format!("models/{}", part.name), part.contents)));
        let parent = |name: &str| folder.join(name).parent().unwrap_or(folder).to_owned();
        let create = |name: &str| fs::create_dir_all(parent(name)).and_then(|()| File::create(folder.join(name)));
        for (name, contents) in files {
            manifest.write_file(&name, &contents, &create)?;
            sync_folder(&parent(&name));
        }
        manifest.write_to(create(NAME)?)?;
        sync_folder(folder);
        Ok(())
    }
}
