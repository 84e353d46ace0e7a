//! Notices when the weights in a base's folder are no longer those that an engine was built on.

use std::fs::File;
use std::hash::Hasher;
use std::io;
use std::io::{BufRead, BufReader};
use std::path::Path;

use lichen_core::{Error, Result};
use lichen_neural::checkpoint::weight_files;
use twox_hash::XxHash3_64;

use crate::BaseRecord;

/// Small enough to stay in the processor's cache between the read and the hash.
const BUFFER_BYTES: usize = 1 << 17;

/// The XXH3 hash of a model's weight files, in the order of their names, in hexadecimal.
pub fn hash_weights(folder: &Path) -> Result<String> {
    let mut hasher = XxHash3_64::new();
    for name in weight_files(folder)? {
        let path = folder.join(name);
        hash_file(&path, &mut hasher).map_err(|cause| Error::reading(&path, cause))?;
    }
    Ok(format!("{:016x}", hasher.finish()))
}

fn hash_file(path: &Path, hasher: &mut XxHash3_64) -> io::Result<()> {
    let mut reader = BufReader::with_capacity(BUFFER_BYTES, File::open(path)?);
    loop {
        let bytes = reader.fill_buf()?;
        let count = bytes.len();
        if count == 0 {
            return Ok(());
        }
        hasher.write(bytes);
        reader.consume(count);
    }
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
