//! Reading and replacing the files of a project. Messages name them from its root.

use std::fs;
use std::io::{ErrorKind, Read, Write};
use std::path::Path;

use lichen_core::{Error, Result};
use lichen_formats::Output;

/// The most bytes of a file. Each format may have a lower limit.
const MAX_BYTES: u64 = 256 << 20;

/// The bytes of the file at `path` under `root`, or `None` if there is none.
pub fn read_if_present(root: &Path, path: &Path) -> Result<Option<Vec<u8>>> {
    let whole = root.join(path);
    // A link that came with a clone could lead anywhere, and opening a pipe would wait for ever.
    match whole.canonicalize() {
        Err(cause) if cause.kind() == ErrorKind::NotFound && !whole.is_symlink() => return Ok(None),
        Ok(real) if real.is_file() && root.canonicalize().is_ok_and(|root| real.starts_with(root)) => {}
        _ => return Err(Error::in_file(path, "this is not a file inside the project; replace it with one")),
    }
    let mut bytes = Vec::new();
    let read = fs::File::open(&whole).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(|cause| Error::reading(path, cause))? as u64 > MAX_BYTES {
        return Err(Error::in_file(path, format_args!("it holds over {} MiB; split it", MAX_BYTES >> 20)));
    }
    Ok(Some(bytes))
}

/// Puts `bytes` in the place of a file, whole or not at all, unless it has changed since `old` was read from it.
pub fn replace(root: &Path, path: &Path, old: Option<&[u8]>, bytes: &[u8]) -> Result<()> {
    let whole = root.join(path);
    let folder = whole.parent().unwrap_or(root);
    fs::create_dir_all(folder).map_err(|cause| Error::writing(path, cause))?;
    remove_leftovers(folder);
    let mut output = Output::create(Some(&whole))?;
    output.expect_no_change();
    if read_if_present(root, path)?.as_deref() != old {
        return Err(Error::in_file(path, "it changed while its drafts were made, and is left so; run again"));
    }
    output.write_all(bytes).map_err(|cause| output.error(cause))?;
    output.finish()
}

/// Removes a file, if it is there.
pub fn remove(root: &Path, path: &Path) -> Result<()> {
    match fs::remove_file(root.join(path)) {
        Err(cause) if cause.kind() != ErrorKind::NotFound => Err(Error::writing(path, cause)),
        _ => Ok(()),
    }
}

/// Removes the temporary file of a run that was killed just before its rename.
fn remove_leftovers(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let random = name.to_str().and_then(|name| name.strip_prefix(".lichen-")).unwrap_or_default();
        if random.len() == 6 && random.bytes().all(|byte| byte.is_ascii_alphanumeric()) && is_abandoned(&entry.path()) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// Whether a temporary file is too old to be one that is being written.
fn is_abandoned(path: &Path) -> bool {
    let age = path.symlink_metadata().and_then(|found| found.modified()).map(|time| time.elapsed());
    matches!(age, Ok(Ok(age)) if age.as_secs() >= 10)
}
