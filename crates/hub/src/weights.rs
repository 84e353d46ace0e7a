//! Notices when the weights in a base's folder are no longer those that an engine was built on.

use std::fs::File;
use std::hash::Hasher;
use std::io::{self, Read};
use std::path::Path;

use lichen_core::{Error, Result};
use lichen_neural::checkpoint::weight_files;
use twox_hash::XxHash3_64;

use crate::BaseRecord;

/// The size of each read, which is small enough to stay in the processor's cache until it is hashed.
const BUFFER_BYTES: usize = 1 << 17;

/// The XXH3 hash of a model's weight files, in the order of their names, in hexadecimal.
pub fn hash_weights(folder: &Path) -> Result<String> {
    let mut hasher = XxHash3_64::new();
    for name in weight_files(folder)? {
        let path = folder.join(name);
        read_in_parts(&path, |bytes| hasher.write(bytes)).map_err(|cause| Error::reading(&path, cause))?;
    }
    Ok(format!("{:016x}", hasher.finish()))
}

/// Passes a file's bytes to `visit` a part at a time, since weights are too large to hold just for a hash.
pub fn read_in_parts(path: &Path, mut visit: impl FnMut(&[u8])) -> io::Result<()> {
    let mut file = File::open(path)?;
    let mut buffer = vec![0; BUFFER_BYTES];
    while let count @ 1.. = file.read(&mut buffer)? {
        visit(&buffer[..count]);
    }
    Ok(())
}

/// Fails if the base's folder is there and holds other weights than those recorded.
pub fn check_weights(base: &BaseRecord) -> Result<()> {
    let folder = Path::new(&base.name);
    match &base.weights {
        Some(recorded) if folder.is_dir() && hash_weights(folder)? != *recorded => Err(Error::in_engine(
            folder,
            "the base model's weights have changed since the engine was built; put them back, or build the engine again",
        )),
        _ => Ok(()),
    }
}
