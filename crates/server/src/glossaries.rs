//! The glossaries that DeepL's clients make. Each is a file of JSON, so that it outlasts the server.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::SystemTime;

use axum::http::StatusCode;
use lichen_core::{Error, Result, read_file};
use lichen_formats::Output;
use serde::{Deserialize, Serialize};

use crate::engines::Served;
use crate::failure::{Answer, Failure};
use crate::languages::is_same_language;
use crate::options::Terms;
use crate::{locked, random_id};

const MOST_GLOSSARIES: usize = 1000;
/// The status with which DeepL says that a quota is spent.
const QUOTA_EXCEEDED: u16 = 456;

#[derive(Clone, Serialize, Deserialize)]
pub struct Glossary {
    #[serde(skip)]
    pub id: String,
    pub name: String,
    /// The time of creation, in the form of RFC 3339, which sorts as text.
    pub created: String,
    pub dictionaries: Vec<Dictionary>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Dictionary {
    /// The codes of the source and the target language, with no region.
    pub languages: [String; 2],

    pub terms: Terms,
}

pub struct Glossaries {
    folder: PathBuf,
    all: Mutex<BTreeMap<String, Glossary>>,
    /// The lock for which writers queue, so that readers never wait for the disk.
    writing: Mutex<()>,
}

impl Dictionary {
    /// Whether the dictionary is for this pair of languages, by whichever of their codes.
    pub fn is_for(&self, from: &str, to: &str) -> bool {
        is_same_language(&self.languages[0], from) && is_same_language(&self.languages[1], to)
    }
}

impl Glossary {
    pub fn terms_for(&self, served: &Served) -> Answer<Terms> {
        let from = served.from.code();
        let to = served.to.code();
        let lacking = || Failure::bad(format_args!("the glossary has no terms from {from} to {to}; choose another"));
        self.dictionaries.iter().find(|one| one.is_for(from, to)).map(|one| one.terms.clone()).ok_or_else(lacking)
    }
}

impl Glossaries {
    /// Reads the glossaries that are stored in a folder.
    pub fn open(folder: PathBuf) -> Result<Self> {
        let mut all = BTreeMap::new();
        for path in std::fs::read_dir(&folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let Some(id) = name.strip_suffix(".json").map(str::to_owned) else { continue };
            let bytes = read_file(&path)?;
            let damaged =
                |_| Error::in_file(&path, "this glossary is damaged; remove it, and have its client make it again");
            all.insert(id.clone(), Glossary { id, ..serde_json::from_slice(&bytes).map_err(damaged)? });
        }
        Ok(Self { folder, all: all.into(), writing: Mutex::default() })
    }

    /// All the glossaries, oldest first.
    pub fn all(&self) -> Vec<Glossary> {
        let mut all = Vec::from_iter(locked(&self.all).values().cloned());
        all.sort_by(|one, other| one.created.cmp(&other.created));
        all
    }

    pub fn get(&self, id: &str) -> Answer<Glossary> {
        let unknown = || Failure::not_found("there is no such glossary; /v3/glossaries lists them");
        locked(&self.all).get(id).cloned().ok_or_else(unknown)
    }

    /// Stores a new glossary. Like the other changes, this blocks until the file is on disk.
    pub fn create(&self, name: String, dictionaries: Vec<Dictionary>) -> Answer<Glossary> {
        let _turn = locked(&self.writing);
        if locked(&self.all).len() >= MOST_GLOSSARIES {
            let status = StatusCode::from_u16(QUOTA_EXCEEDED).expect("it has three digits");
            return Err(Failure::new(status, format_args!("there are {MOST_GLOSSARIES} glossaries; delete some")));
        }
        let created = humantime::format_rfc3339_micros(SystemTime::now()).to_string();
        self.store(Glossary { id: random_id(), name, created, dictionaries })
    }

    pub fn change(&self, id: &str, change: impl FnOnce(&mut Glossary) -> Answer<()>) -> Answer<Glossary> {
        let _turn = locked(&self.writing);
        let mut glossary = self.get(id)?;
        change(&mut glossary)?;
        self.store(glossary)
    }

    pub fn delete(&self, id: &str) -> Answer<()> {
        let _turn = locked(&self.writing);
        let path = self.path(&self.get(id)?);
        match std::fs::remove_file(&path) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => Err(Error::writing(&path, cause).into()),
            _ => {
                locked(&self.all).remove(id);
                Ok(())
            }
        }
    }

    fn path(&self, glossary: &Glossary) -> PathBuf {
        self.folder.join(format!("{}.json", glossary.id))
    }

    fn store(&self, glossary: Glossary) -> Answer<Glossary> {
        std::fs::create_dir_all(&self.folder).map_err(|cause| Error::writing(&self.folder, cause))?;
        let mut output = Output::create(Some(&self.path(&glossary)))?;
        output.write_all(&serde_json::to_vec(&glossary).expect("plain data")).map_err(|cause| output.error(cause))?;
        output.finish()?;
        locked(&self.all).insert(glossary.id.clone(), glossary.clone());
        Ok(glossary)
    }
}
