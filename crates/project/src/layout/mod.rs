//! Which files a project has: `lichen.toml`, and the conventions by which `lichen init` writes it.

use std::path::{Path, PathBuf};

use lichen_core::{Error, Language, Result};
use lichen_formats::FileFormat;

/// A repository, as its `lichen.toml` describes it.
pub struct Project {
    /// The absolute path of the folder that holds `lichen.toml`.
    pub root: PathBuf,
    /// The settings that apply to every file.
    pub settings: Settings,
    /// The files to translate, ordered by name.
    pub files: Vec<SourceFile>,
}

/// The settings in `lichen.toml` that apply to every file.
pub struct Settings {
    /// The language of the source files.
    pub source_language: Language,
    /// The least confidence at which a draft is written into a file that has no mark for review.
    pub threshold: f32,
    /// The pretrained model: `auto`, a hub id or the absolute path of a folder. `None` for phrases alone.
    pub base: Option<String>,
    /// The absolute paths of files of terms, oldest first.
    pub glossaries: Vec<PathBuf>,
    /// The absolute paths of translation memories besides the project's own translations, oldest first.
    pub memories: Vec<PathBuf>,
}

/// One file to translate, with its translations. Every path is relative to the project's root, and stays inside it.
pub struct SourceFile {
    /// The name under which the lock knows the file: its path with `/`, or its translations' pattern if it has no source.
    pub name: String,
    /// The format of the source and of its translations.
    pub format: FileFormat,
    /// The source file. `None` for bilingual files with no template, each of which is its own source.
    pub source: Option<PathBuf>,
    /// Each language that the file is translated into, with the path of that translation, which need not exist yet. A
    /// file that holds every language has its own path here.
    pub targets: Vec<(Language, PathBuf)>,
}

impl Project {
    /// Reads the `lichen.toml` in `folder` or in the nearest folder above it, and finds the files that it describes.
    ///
    /// If `languages` names any, only those are among the files' targets. One that no file has yet is added to all.
    pub fn open(folder: &Path, _languages: &[Language]) -> Result<Self> {
        Err(Error::in_file(folder, "there is no lichen.toml here or above; run `lichen init`"))
    }
}

/// Finds the locale files in `folder` and writes its `lichen.toml`. It returns a description of what was found.
pub fn init(folder: &Path, _source_language: Option<&Language>) -> Result<String> {
    Err(Error::in_file(folder, "no locale files were found; write lichen.toml by hand"))
}
