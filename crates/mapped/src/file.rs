//! A file in a memory map, whose blocks are checked as they come into use.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use lichen_core::{Error, abort, catch_abort};
use memmap2::Mmap;

/// The bytes that one checksum covers. Look-ups are scattered, so a larger block would mostly be checked for nothing.
const BLOCK: usize = 4096;
/// In a larger file, the system is told not to read around each look-up. A smaller one is soon read whole.
#[cfg(unix)]
const MAX_READ_AROUND: usize = 32 << 20;
/// The blocks that are asked for at a time, once a file is being read in order.
#[cfg(unix)]
const READ_AHEAD: usize = 64;
/// The bytes that are copied before their pages are given back.
const STRETCH: usize = 8 << 20;

/// An immutable file in a memory map.
pub struct MappedFile {
    map: Mmap,
    blocks: Option<Blocks>,
}

struct Blocks {
    checksums: Vec<u8>,
    is_checked: Box<[AtomicBool]>,
    /// What a job is aborted with if a block is not as it was written.
    damage: Error,
}

impl MappedFile {
    /// Maps a file that nothing will write to. Nothing in it is checked.
    #[allow(unsafe_code)]
    pub fn new(file: &File) -> io::Result<Self> {
        // SAFETY: the map is read-only, and Lichen replaces its files by renaming, and never rewrites one in place.
        Ok(unsafe { Mmap::map(file) }?.into())
    }

    /// Has each block checked on first use, by a file that [`BlockChecksums`] made.
    pub fn checked_by(self, checksums: Vec<u8>, damage: Error) -> Result<Self, Error> {
        let blocks = self.len().div_ceil(BLOCK);
        if checksums.len() != 4 * blocks {
            return Err(damage);
        }
        #[cfg(unix)]
        if self.len() > MAX_READ_AROUND {
            let _ = self.map.advise(memmap2::Advice::Random);
        }
        let is_checked = (0..blocks).map(|_| AtomicBool::new(false)).collect();
        let file = Self { blocks: Some(Blocks { checksums, is_checked, damage }), ..self };
        // The last block shows that the file has its full length.
        catch_abort(|| Ok(file.bytes(file.len().saturating_sub(1)..file.len())))?;
        Ok(file)
    }

    #[inline]
    pub(crate) fn has_checks(&self) -> bool {
        self.blocks.is_some()
    }

    pub(crate) fn len(&self) -> usize {
        self.map.len()
    }

    /// All the bytes, whether or not they are as they were written.
    #[inline]
    pub(crate) fn unchecked(&self) -> &[u8] {
        &self.map
    }

    #[inline]
    pub(crate) fn bytes(&self, range: Range<usize>) -> &[u8] {
        if let Some(blocks) = self.blocks.as_ref().filter(|_| !range.is_empty()) {
            let [first, last] = [range.start / BLOCK, (range.end - 1) / BLOCK];
            if first != last || !blocks.is_checked[first].load(Relaxed) {
                self.check(blocks, first..last + 1);
            }
        }
        &self.map[range]
    }

    #[inline(never)]
    fn check(&self, Blocks { checksums, is_checked, damage }: &Blocks, blocks: Range<usize>) {
        for block in blocks.filter(|&block| !is_checked[block].load(Relaxed)) {
            // Three blocks in a row are taken for a sweep, which would otherwise wait for the disk at every block.
            #[cfg(unix)]
            if block % READ_AHEAD == 2 && is_checked[block - 2..block].iter().all(|one| one.load(Relaxed)) {
                let len = (2 * READ_AHEAD * BLOCK).min(self.len() - block * BLOCK);
                let _ = self.map.advise_range(memmap2::Advice::WillNeed, block * BLOCK, len);
            }
            let bytes = &self.map[block * BLOCK..self.len().min((block + 1) * BLOCK)];
            if crc32fast::hash(bytes).to_le_bytes() != checksums[4 * block..][..4] {
                abort(damage.clone());
            }
            is_checked[block].store(true, Relaxed);
        }
    }

    /// Writes some of the bytes out, without their all being in memory at once.
    pub(crate) fn copy(&self, range: Range<usize>, output: &mut dyn Write) -> io::Result<()> {
        for start in range.clone().step_by(STRETCH) {
            output.write_all(self.bytes(start..range.end.min(start + STRETCH)))?;
            if range.len() > STRETCH {
                self.release();
            }
        }
        Ok(())
    }

    /// Gives the file's pages back to the system, which reads any that is used again.
    #[allow(unsafe_code)]
    pub(crate) fn release(&self) {
        // SAFETY: the map is read-only and backed by an unchanging file, so every page comes back as it was.
        #[cfg(unix)]
        let _ = unsafe { self.map.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) };
    }
}

impl From<Mmap> for MappedFile {
    fn from(map: Mmap) -> Self {
        Self { map, blocks: None }
    }
}

/// The CRC-32 of each block of a file that is being written.
#[derive(Default)]
pub struct BlockChecksums {
    checksums: Vec<u8>,
    last: crc32fast::Hasher,
    len: usize,
}

impl BlockChecksums {
    /// Takes in the file's next bytes.
    pub fn update(&mut self, mut bytes: &[u8]) {
        while let Some(part) =
            bytes.split_off(..bytes.len().min(BLOCK - self.len % BLOCK)).filter(|part| !part.is_empty())
        {
            self.last.update(part);
            self.len += part.len();
            if self.len.is_multiple_of(BLOCK) {
                self.checksums.extend(std::mem::take(&mut self.last).finalize().to_le_bytes());
            }
        }
    }

    /// The contents of the file of checksums, or `None` for a file so small that it is better checked whole.
    pub fn finish(mut self) -> Option<Vec<u8>> {
        if !self.len.is_multiple_of(BLOCK) {
            self.checksums.extend(self.last.finalize().to_le_bytes());
        }
        (self.len > 16 * BLOCK).then_some(self.checksums)
    }
}
