//! Keeps packed layers on disk, so that the next opening maps a quarter of the bytes and converts none.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use lichen_tensor::{Isa, Linear, Precision};
use memmap2::MmapOptions;

/// The cache's version. It goes up whenever a layer's bytes would change: their layout, the quantising, or what the
/// loader puts in them.
const VERSION: u32 = 1;

/// A file for each layer, which ends with the CRC-32 of the rest.
pub struct PackedLayers(PathBuf);

impl PackedLayers {
    /// The cache in `folder`, which serves one checkpoint that never changes.
    pub fn new(folder: &Path) -> Self {
        Self(folder.join(format!("{VERSION}-{}", Isa::current().name())))
    }

    /// The cached layer, or else the one that `pack` makes. A file that is missing or damaged is made again, and one
    /// that cannot be written is done without.
    pub fn get(&self, name: &str, [outputs, inputs]: [usize; 2], pack: impl FnOnce() -> Linear) -> Linear {
        let path = self.0.join(name);
        read(&path).and_then(|bytes| Linear::from_bytes(outputs, inputs, Precision::Int8, bytes)).unwrap_or_else(|| {
            let layer = pack();
            let _ = self.write(&path, layer.bytes());
            layer
        })
    }

    fn write(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        fs::create_dir_all(&self.0)?;
        lichen_core::replace_file(path, &self.0, |file| {
            file.write_all(bytes)?;
            file.write_all(&crc32fast::hash(bytes).to_ne_bytes())
        })
    }
}

#[allow(unsafe_code)]
fn read(path: &Path) -> Option<memmap2::Mmap> {
    let mut file = File::open(path).ok()?;
    let mut checksum = [0; 4];
    let len = file.seek(SeekFrom::End(-4)).ok()?;
    file.read_exact(&mut checksum).ok()?;
    // SAFETY: the map is read-only, and these files are replaced by renaming, never rewritten in place.
    let bytes = unsafe { MmapOptions::new().len(len.try_into().ok()?).populate().map(&file) }.ok()?;
    (crc32fast::hash(&bytes).to_ne_bytes() == checksum).then_some(bytes)
}
