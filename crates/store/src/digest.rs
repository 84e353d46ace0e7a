//! Works out a file's checksums as it is written.

use std::hash::Hasher;
use std::io::{self, Write};

use lichen_mapped::BlockChecksums;
use twox_hash::XxHash3_64;

/// A writer that passes its bytes on.
pub struct Digest<W> {
    pub inner: W,
    pub blocks: BlockChecksums,
    checksum: crc32fast::Hasher,
    hash: XxHash3_64,
}

impl<W> Digest<W> {
    pub fn new(inner: W) -> Self {
        Self { inner, blocks: BlockChecksums::default(), checksum: crc32fast::Hasher::new(), hash: XxHash3_64::new() }
    }

    /// The CRC-32 so far, in hexadecimal.
    pub fn checksum(&self) -> String {
        format!("{:08x}", self.checksum.clone().finalize())
    }

    /// The XXH3 hash so far, in hexadecimal.
    pub fn hash(&self) -> String {
        format!("{:016x}", self.hash.finish())
    }
}

impl<W: Write> Write for Digest<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = &bytes[..self.inner.write(bytes)?];
        self.blocks.update(written);
        self.checksum.update(written);
        self.hash.write(written);
        Ok(written.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
