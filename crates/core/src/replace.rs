//! Writes a file so that it appears whole or not at all.

use std::fs::File;
use std::io;
use std::path::Path;

/// Has `write` fill a temporary file in the folder `staging`, and then renames that to `path`.
///
/// The two must be on one file system. If anything fails, `path` stays as it was and the temporary file is removed.
/// Nothing is synced: a caller whose file must survive a power cut does that in `write`.
pub fn replace_file(path: &Path, staging: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    // `create_new` gives the permissions of any new file. The library's are private, and would shut out other users.
    let mut staged = tempfile::Builder::new().prefix(".lichen-").make_in(staging, |path| File::create_new(path))?;
    write(staged.as_file_mut())?;
    staged.persist(path)?;
    Ok(())
}

#[test]
fn a_failed_write_leaves_the_old_file_and_nothing_else() {
    use std::io::Write;

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a");
    replace_file(&path, folder.path(), |file| file.write_all(b"old")).unwrap();
    let fail = |file: &mut File| file.write_all(b"new").and(Err(io::Error::other("no room")));
    assert!(replace_file(&path, folder.path(), fail).is_err());
    assert_eq!(std::fs::read(&path).unwrap(), b"old");
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}
