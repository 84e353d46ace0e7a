//! The zip archive of an office document: its limits, its members, and a copy with some of them replaced.

use std::collections::HashMap;
use std::fmt::Display;
use std::io::{Cursor, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lichen_core::{Error, Result};
use zip::result::ZipResult;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

const MAX_MEMBERS: usize = 10_000;
/// The most bytes of all the members that are unpacked. Pictures and the like never are.
const MAX_UNPACKED: u64 = 128 << 20;
/// The most times their packed size that those members may unpack to, once they are over [`SMALL`] bytes.
const MAX_RATIO: u64 = 200;
const SMALL: u64 = 4 << 20;

/// The first bytes of a compound file, which holds both Office's old formats and its encrypted documents.
const COMPOUND_FILE: [u8; 4] = [0xd0, 0xcf, 0x11, 0xe0];
/// The member by which OpenDocument is recognised. It must come first, and must not be compressed.
pub(crate) const MIMETYPE: &str = "mimetype";

/// A zip archive in memory, which counts what has been unpacked from it.
pub(crate) struct Archive {
    /// The file's name in messages.
    pub path: PathBuf,
    zip: ZipArchive<Cursor<Arc<[u8]>>>,
    /// The members' names, in the archive's order.
    names: Vec<String>,
    packed_bytes: u64,
    unpacked_bytes: u64,
}

impl Archive {
    /// Reads an archive's directory. Nothing is unpacked yet.
    pub fn open(path: &Path, bytes: Vec<u8>) -> Result<Self> {
        if bytes.starts_with(&COMPOUND_FILE) {
            let stream: Vec<u8> = "EncryptedPackage".encode_utf16().flat_map(u16::to_le_bytes).collect();
            if bytes.windows(stream.len()).any(|window| window == stream) {
                return Err(encrypted(path));
            }
            let problem = "this is in the binary format of Office 97 to 2003; open it, and save it as .docx or .pptx";
            return Err(Error::in_file(path, problem));
        }
        if !bytes.starts_with(b"PK") {
            let problem = "this is not a zip archive, as an office document is; open it, and save it in that format";
            return Err(Error::in_file(path, problem));
        }
        let length = bytes.len() as u64;
        let zip = ZipArchive::new(Cursor::new(Arc::from(bytes))).map_err(|cause| damaged(path, cause))?;
        if zip.len() > MAX_MEMBERS {
            return Err(Error::in_file(path, format_args!("it has over {MAX_MEMBERS} members; split the document")));
        }
        if zip.has_duplicate_names() {
            return Err(damaged(path, "two members have one name"));
        }
        let mut names = Vec::new();
        let mut packed_bytes = 0u64;
        for index in 0..zip.len() {
            let member = zip.by_index_data(index).map_err(|cause| damaged(path, cause))?;
            if member.encrypted() {
                return Err(encrypted(path));
            }
            packed_bytes = packed_bytes.saturating_add(member.compressed_size());
            names.push(member.name().map_err(|cause| damaged(path, cause))?.into_owned());
        }
        // Members that share their bytes would each be copied in full.
        if packed_bytes > length {
            return Err(damaged(path, "its members are larger than the file"));
        }
        Ok(Self { path: path.to_owned(), zip, names, packed_bytes: 0, unpacked_bytes: 0 })
    }

    /// The members' names, in the archive's order.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// A member's name in messages, such as `letter.docx/word/document.xml`.
    pub fn path_of(&self, name: &str) -> PathBuf {
        format!("{}/{name}", self.path.display()).into()
    }

    /// A member's content, or `None` if there is no such member.
    pub fn unpacked(&mut self, name: &str) -> Result<Option<Vec<u8>>> {
        let path = &self.path;
        let Some(index) = self.zip.index_for_name(name) else { return Ok(None) };
        let member = self.zip.by_index(index).map_err(|cause| damaged(path, cause))?;
        let size = member.size();
        self.packed_bytes += member.compressed_size();
        self.unpacked_bytes = self.unpacked_bytes.saturating_add(size);
        if self.unpacked_bytes > MAX_UNPACKED {
            let problem = format_args!("its XML unpacks to over {} MiB; split the document", MAX_UNPACKED >> 20);
            return Err(Error::in_file(path, problem));
        }
        if self.unpacked_bytes > SMALL.max(self.packed_bytes * MAX_RATIO) {
            let problem = format_args!("its XML unpacks to over {MAX_RATIO} times its size; split the document");
            return Err(Error::in_file(path, problem));
        }
        let mut bytes = Vec::new();
        member.take(size + 1).read_to_end(&mut bytes).map_err(|cause| damaged(path, cause))?;
        if bytes.len() as u64 != size {
            return Err(damaged(path, format_args!("{name} is not of the size that it declares")));
        }
        Ok(Some(bytes))
    }

    /// The archive with new content for some members, by their names. The others are copied without being unpacked.
    pub fn with_replaced(&self, contents: &HashMap<&str, Vec<u8>>) -> Result<Vec<u8>> {
        let copy = || -> ZipResult<Vec<u8>> {
            let mut zip = self.zip.clone();
            let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
            if let Some(index) = zip.index_for_name(MIMETYPE) {
                let mut content = Vec::new();
                zip.by_index(index)?.take(SMALL).read_to_end(&mut content)?;
                let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
                writer.start_file(MIMETYPE, options)?;
                writer.write_all(&content)?;
            }
            for (index, name) in self.names.iter().enumerate().filter(|(_, name)| *name != MIMETYPE) {
                let member = zip.by_index_raw(index)?;
                match contents.get(&**name) {
                    Some(content) => {
                        writer.start_file(name, member.options())?;
                        writer.write_all(content)?;
                    }
                    None => writer.raw_copy_file(member)?,
                }
            }
            Ok(writer.finish()?.into_inner())
        };
        copy().map_err(|cause| damaged(&self.path, cause))
    }
}

/// The error for a document that has a password.
pub(crate) fn encrypted(path: &Path) -> Error {
    Error::in_file(path, "this document is encrypted; open it, and save a copy with no password")
}

fn damaged(path: &Path, cause: impl Display) -> Error {
    Error::in_file(path, format_args!("its zip archive is damaged ({cause}); get a whole copy, or save it again"))
}
