//! The folder of a project, and the rule that no path leads out of it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use lichen_core::{Error, Result};

/// The cause and the remedy of a mistake whose place the caller knows.
pub(super) type Problem = String;

/// A project's folder. The paths that its methods take are relative to it, with `/` between their names.
pub(super) struct Root {
    /// The folder's absolute path, with no symbolic link in it.
    pub path: PathBuf,
    /// The real path of each folder that has been resolved.
    folders: RefCell<HashMap<String, PathBuf>>,
}

/// Refuses a path that leads outside a project, or into `.git`, by its spelling alone.
pub(super) fn check_spelling(path: &str) -> std::result::Result<(), Problem> {
    let has_drive = matches!(path.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
    let problem = if path.contains("://") {
        "is an address; give a path inside the repository, as lichen.toml cannot name a server"
    } else if path.starts_with('/') || path.starts_with("~/") || has_drive {
        "is an absolute path; give one that is relative to lichen.toml"
    } else if path.contains('\\') {
        "has a backslash; write / between the names"
    } else if path.split('/').any(|name| name == "..") {
        "has .. in it; give a path below the folder of lichen.toml"
    } else if path.split('/').any(is_git) {
        "is inside .git; give a path among the repository's own files"
    } else if path.split('/').any(|name| name.is_empty() || name == ".") || path.contains(char::is_control) {
        "is not the path of a file; give one such as locales/en.json"
    } else {
        return Ok(());
    };
    Err(format!("{path:?} {problem}"))
}

/// Whether a name leads to `.git` on some file system. Windows drops final dots and spaces, and has short names.
fn is_git(name: &str) -> bool {
    let name = name.split(':').next().unwrap_or(name).trim_end_matches(['.', ' ']);
    name.eq_ignore_ascii_case(".git") || name.eq_ignore_ascii_case("git~1")
}

impl Root {
    pub fn new(folder: &Path) -> Result<Self> {
        let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
        let path = folder.canonicalize().map_err(|cause| Error::reading(folder, cause))?;
        Ok(Self { path, folders: RefCell::default() })
    }

    /// Whether the folder is in a git checkout, at any depth.
    pub fn is_in_checkout(&self) -> bool {
        self.path.ancestors().any(|folder| folder.join(".git").exists())
    }

    /// The relative path at which a file is, or would be made, once every symbolic link has been followed.
    pub fn resolve(&self, path: &str) -> std::result::Result<PathBuf, Problem> {
        check_spelling(path)?;
        self.follow_links(path)
    }

    fn follow_links(&self, path: &str) -> std::result::Result<PathBuf, Problem> {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        if !self.folders.borrow().contains_key(folder) {
            let mut real = PathBuf::new();
            let mut end = 0;
            for name in folder.split_terminator('/') {
                end += name.len();
                real = self.follow_link(real.join(name), &folder[..end])?;
                end += 1;
            }
            self.folders.borrow_mut().insert(folder.to_owned(), real);
        }
        self.follow_link(self.folders.borrow()[folder].join(name), path)
    }

    /// Follows the last name of `path` if it is a link. Messages call it `shown`.
    fn follow_link(&self, path: PathBuf, shown: &str) -> std::result::Result<PathBuf, Problem> {
        let absolute = self.path.join(&path);
        if !absolute.is_symlink() {
            return Ok(path);
        }
        let problem = |place| format!("{shown} is a symbolic link that leads {place}; remove it, or put a copy there");
        let real = absolute.canonicalize().map_err(|_| problem("nowhere"))?;
        let inside = real.strip_prefix(&self.path).map_err(|_| problem("outside the repository"))?;
        if inside.iter().any(|name| is_git(&name.to_string_lossy())) {
            return Err(problem("into .git"));
        }
        Ok(inside.to_owned())
    }

    /// The files at any depth in the folder `below`, sorted. Links are not followed.
    ///
    /// It leaves out what `.gitignore` names, hidden names, `node_modules`, and the folders that `skips` chooses by
    /// their absolute paths.
    pub fn walk(&self, below: &str, skips: fn(&Path) -> bool) -> Vec<String> {
        let start = self.path.join(below);
        // Outside a checkout nothing marks where the rules of the folders above would end.
        let is_in_checkout = self.is_in_checkout();
        let mut walk = WalkBuilder::new(&self.path);
        walk.standard_filters(false).git_ignore(true).require_git(is_in_checkout).parents(is_in_checkout);
        // The walk begins at the root so that it reads each `.gitignore` on the way down.
        walk.filter_entry(move |entry| {
            let name = entry.file_name().to_string_lossy();
            let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
            let is_skipped = || name.starts_with('.') || is_folder && (name == "node_modules" || skips(entry.path()));
            start.starts_with(entry.path()) || entry.path().starts_with(&start) && !is_skipped()
        });
        let files = walk.build().flatten().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
        let mut paths = Vec::from_iter(files.filter_map(|entry| {
            let names = entry.path().strip_prefix(&self.path).ok()?.iter().map(|name| name.to_str());
            Some(names.collect::<Option<Vec<_>>>()?.join("/"))
        }));
        paths.sort();
        paths
    }
}
