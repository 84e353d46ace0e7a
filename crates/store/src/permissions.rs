//! Gives an engine's new files and folders the permissions of those that they replace.

use std::path::Path;
use std::{fs, io};

/// Copies the mode, and on Unix the owner and the group as far as this user may. On Linux it copies the ACLs too.
pub(crate) fn copy_permissions(old: &Path, new: &Path) -> io::Result<()> {
    let metadata = fs::metadata(old)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, chown};
        // Only root may give a file away, but any member of the group may set that.
        let _ =
            chown(new, Some(metadata.uid()), Some(metadata.gid())).or_else(|_| chown(new, None, Some(metadata.gid())));
    }
    #[cfg(target_os = "linux")]
    for name in ["system.posix_acl_access", "system.posix_acl_default"] {
        // Linux allows an extended attribute no more room than this.
        let mut acl = vec![0; 1 << 16];
        match rustix::fs::getxattr(old, name, &mut acl[..]) {
            Ok(length) => rustix::fs::setxattr(new, name, &acl[..length], rustix::fs::XattrFlags::empty())?,
            // The new one may have inherited an ACL from its parent folder, which would let more people in.
            Err(_) => _ = rustix::fs::removexattr(new, name),
        }
    }
    match fs::metadata(new)?.permissions() == metadata.permissions() {
        // A file system with no modes of its own may refuse to set any.
        true => Ok(()),
        false => fs::set_permissions(new, metadata.permissions()),
    }
}

/// Copies the permissions of a whole folder. What the old one lacks gets those of `usual_file`, or of its parent folder.
pub(crate) fn copy_all_permissions(old: &Path, new: &Path, usual_file: &Path) -> io::Result<()> {
    for entry in fs::read_dir(new)? {
        let entry = entry?;
        let counterpart = Some(old.join(entry.file_name())).filter(|path| path.exists());
        if entry.file_type()?.is_dir() {
            copy_all_permissions(counterpart.as_deref().unwrap_or(old), &entry.path(), usual_file)?;
        } else {
            copy_permissions(counterpart.as_deref().unwrap_or(usual_file), &entry.path())?;
        }
    }
    copy_permissions(old, new)
}
