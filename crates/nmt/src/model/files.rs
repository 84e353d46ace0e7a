//! A network in an engine's folder: the files of one that Lichen trained, or else the name of a base.

use std::fs;
use std::path::Path;

use lichen_core::{Error, Reporter, Result};
use lichen_neural::Precision;
use lichen_neural::translator::FUSION_FILE;
use lichen_store::{ModelPart, Provenance, Snapshot};

use super::{COUNTS_FILE, LEXICON_FILE, TranslationModel};

impl TranslationModel {
    /// The name and contents of each file of a network that Lichen trained. A base that is used as it is has none.
    fn own_files(&self) -> Result<Vec<(String, Vec<u8>)>> {
        let folder = (*self.folder).as_ref();
        let read = |entry: std::io::Result<fs::DirEntry>| {
            entry.and_then(|entry| Ok((entry.file_name().to_string_lossy().into_owned(), fs::read(entry.path())?)))
        };
        match self.provenance.network {
            Some(_) => fs::read_dir(folder)
                .and_then(|entries| entries.map(read).collect())
                .map_err(|cause| Error::reading(folder, cause)),
            None => Ok(Vec::new()),
        }
    }

    /// The network's files, to be stored in the folder `role`. A base that is used as it is has none.
    pub fn parts(&self, role: &str) -> Result<Vec<ModelPart>> {
        let named = self.own_files()?.into_iter().map(|(name, bytes)| (format!("{role}/{name}"), bytes));
        Ok(named.map(|(name, bytes)| ModelPart::new(&name, &name, bytes)).collect())
    }

    /// Opens a stored engine's network: from its folder `role`, or else the base that `provenance` names, whose weights
    /// are checked.
    pub fn reopen(
        parts: &Snapshot,
        role: &str,
        provenance: Provenance,
        precision: Precision,
        reporter: &Reporter,
    ) -> Result<Self> {
        let info = &parts.manifest.info;
        let external = provenance.external_base().cloned();
        let folder = match &external {
            Some(base) => lichen_hub::reopen(base, reporter)?,
            None => {
                let mut own = parts.manifest.models.keys().filter(|name| name.starts_with(&format!("{role}/")));
                own.try_for_each(|name| parts.load(name).map(drop))?;
                parts.folder.join("models").join(role)
            }
        };
        lichen_hub::state_licence(&folder, reporter);
        let is_tokenized = info.tokenized && provenance.base.is_none();
        let (checked, model) = rayon::join(
            || external.iter().try_for_each(lichen_hub::check_weights),
            || Self::open(&folder, provenance, &info.languages(), is_tokenized, precision),
        );
        checked.and(model)
    }

    /// Writes a trained network's files to a new folder, which appears whole or not at all. The counts and the fusion
    /// layer, which only Lichen can use, are left out.
    pub fn export(&self, folder: &Path) -> Result<()> {
        if folder.exists() {
            return Err(Error::in_file(folder, "this exists already; choose another name"));
        }
        let files = self.own_files()?;
        let write = || {
            let parent = std::path::absolute(folder)?.parent().map(Path::to_owned).unwrap_or_default();
            let staging = tempfile::Builder::new().prefix(".lichen-").tempdir_in(parent)?;
            let new = staging.path().join("new");
            fs::create_dir(&new)?;
            let mut kept =
                files.iter().filter(|(name, _)| ![COUNTS_FILE, LEXICON_FILE, FUSION_FILE].contains(&name.as_str()));
            kept.try_for_each(|(name, bytes)| fs::write(new.join(name), bytes))?;
            fs::rename(new, folder)
        };
        write().map_err(|cause| Error::writing(folder, cause))
    }
}
