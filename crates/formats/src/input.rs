//! What every reader does first: undo gzip, and say what a file is when it is not text.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read};
use std::path::{Path, PathBuf};

use encoding_rs::{DecoderResult, Encoding, UTF_8};
use flate2::read::MultiGzDecoder;
use lichen_core::{Error, Record, Result};

pub(crate) const BYTE_ORDER_MARK: &str = "\u{feff}";

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
/// The most bytes, once unpacked, of a file that is held in memory whole.
pub(crate) const MAX_BYTES: u64 = 256 << 20;
/// The most times its own size that a file may unpack to. Real memories pack some ten to thirty times.
const MAX_PACKING: u64 = 200;

/// Where a file's bytes come from. They may be gzipped.
#[derive(Clone, Copy)]
pub enum Input<'a> {
    /// A file on disk.
    File(&'a Path),
    /// The process's standard input.
    Stdin,
    /// Bytes in memory, such as an upload.
    Bytes {
        /// The file's name, for messages and for its ending. It is never looked up on disk.
        name: &'a str,
        /// The file's content.
        bytes: &'a [u8],
    },
}

impl<'a> Input<'a> {
    /// The input that a command's argument names, where `-` is standard input.
    pub fn of_argument(path: &'a Path) -> Self {
        if path == Path::new("-") { Self::Stdin } else { Self::File(path) }
    }

    /// The input's name in messages.
    pub fn name(self) -> &'a Path {
        match self {
            Self::File(path) => path,
            Self::Stdin => Path::new("standard input"),
            Self::Bytes { name, .. } => Path::new(name),
        }
    }

    /// The input's absolute path. Standard input counts as a file in the working directory.
    pub(crate) fn location(self) -> Option<PathBuf> {
        if let Self::Bytes { .. } = self { None } else { std::path::absolute(self.name()).ok() }
    }

    pub(crate) fn open(self) -> Result<Box<dyn Read + Send>> {
        Ok(match self {
            Self::File(path) => Box::new(open(path)?),
            Self::Stdin => Box::new(io::stdin()),
            Self::Bytes { bytes, .. } => Box::new(Cursor::new(bytes.to_vec())),
        })
    }

    /// All of the input, unpacked. More than `most` bytes are an error.
    pub(crate) fn read(self, most: u64) -> Result<Vec<u8>> {
        let path = self.name();
        let mut bytes = Vec::new();
        unpacked(self.open()?)
            .and_then(|reader| reader.take(most + 1).read_to_end(&mut bytes))
            .map_err(|cause| read_error(path, cause))?;
        if bytes.len() as u64 > most {
            let limit = most >> 20;
            return Err(Error::in_file(path, format_args!("it holds over {limit} MiB; split it into several files")));
        }
        Ok(bytes)
    }
}

pub(crate) fn open(path: &Path) -> Result<File> {
    if path.is_dir() {
        return Err(Error::in_file(path, "this is a folder; name a file in it"));
    }
    Record::note_input(path);
    File::open(path).map_err(|cause| Error::reading(path, cause))
}

/// The bytes of `source`, with any gzip undone. Gzip is known by its first bytes, since a pipe has no name and browsers
/// unpack files without renaming them.
pub(crate) fn unpacked(mut source: impl Read + Send + 'static) -> io::Result<Box<dyn BufRead + Send>> {
    let mut start = Vec::new();
    source.by_ref().take(1).read_to_end(&mut start)?;
    // Waiting for a second byte in any other case would stall on a blank line typed at a terminal.
    if start == GZIP_MAGIC[..1] {
        source.by_ref().take(1).read_to_end(&mut start)?;
    }
    let is_empty = start.is_empty();
    let is_gzip = start == GZIP_MAGIC;
    let whole = Cursor::new(start).chain(source);
    Ok(if is_empty {
        Box::new(io::empty())
    } else if is_gzip {
        Box::new(BufReader::new(MultiGzDecoder::new(whole)))
    } else {
        Box::new(BufReader::new(whole))
    })
}

pub(crate) fn whole(path: &Path) -> Result<Vec<u8>> {
    Input::File(path).read(MAX_BYTES)
}

/// How many bytes a file of any size may unpack to.
pub(crate) fn most_unpacked(path: &Path) -> u64 {
    path.metadata().map_or(0, |found| found.len()).saturating_mul(MAX_PACKING).max(MAX_BYTES)
}

pub(crate) fn unpacks_too_far(path: &Path) -> Error {
    Error::in_file(
        path,
        format_args!("it unpacks to over {MAX_PACKING} times its size; if it is sound, save it unpacked"),
    )
}

/// The text of a file in `encoding`, unless a byte order mark gives another. The mark is left out.
pub(crate) fn decoded(path: &Path, bytes: &[u8], encoding: &'static Encoding) -> Result<String> {
    let mut decoder = encoding.new_decoder();
    let mut text = String::with_capacity(decoder.max_utf8_buffer_length_without_replacement(bytes.len()).unwrap_or(0));
    let is_whole = decoder.decode_to_string_without_replacement(bytes, &mut text, true).0 == DecoderResult::InputEmpty;
    let at = text.find('\0');
    let name = decoder.encoding().name();
    let problem = match other_format(bytes) {
        _ if is_whole && at.is_none() => return Ok(text),
        Some(problem) if decoder.encoding() == UTF_8 => problem.to_owned(),
        _ if at.is_some() => HAS_NUL.to_owned(),
        _ if extension(path) == "csv" => {
            format!("this line is not valid {name}; save the file as UTF-8, which Excel calls CSV UTF-8")
        }
        _ => format!("this line is not valid {name}; save the file as UTF-8"),
    };
    Err(Error::at_line(path, line_at(&text, at.unwrap_or(text.len())), problem))
}

/// The line, from 1, that has the byte at `at`.
pub(crate) fn line_at(text: &str, at: usize) -> usize {
    1 + text.bytes().take(at).filter(|&byte| byte == b'\n').count()
}

/// Finds the lines of many places in one text, each without counting from the start.
pub(crate) struct LineCounter(Vec<usize>);

impl LineCounter {
    pub fn new(text: &str) -> Self {
        Self(text.match_indices('\n').map(|(at, _)| at).collect())
    }

    /// The line, from 1, that has the byte at `at`.
    pub fn line_at(&self, at: usize) -> usize {
        1 + self.0.partition_point(|&end| end < at)
    }
}

pub(crate) fn read_error(path: &Path, cause: io::Error) -> Error {
    let from_gzip = cause.raw_os_error().is_none()
        && matches!(cause.kind(), ErrorKind::UnexpectedEof | ErrorKind::InvalidInput | ErrorKind::InvalidData);
    if from_gzip {
        Error::in_file(path, format_args!("its gzip data is damaged or cut short ({cause}); get a whole copy"))
    } else {
        Error::reading(path, cause)
    }
}

/// The cause and the remedy, if a file that begins with `start` is a known kind of thing other than 8-bit text.
pub(crate) fn other_format(start: &[u8]) -> Option<&'static str> {
    Some(match start {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => "this is UTF-32 text; save it as UTF-8",
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => "this is UTF-16 text; save it as UTF-8",
        [0xde, 0x12, 0x04, 0x95, ..] | [0x95, 0x04, 0x12, 0xde, ..] => {
            "this is a compiled MO catalogue; turn it into a PO file with msgunfmt"
        }
        [b'P', b'K', 3, 4, ..] => "this is a zip archive or an office document; unpack it or save it as plain text",
        [_, _, _, _, 0, 0, 0, 0, b'{', b'"', ..] => MODEL,
        _ if [&b"lichen aligner, format"[..], b"lichen n-gram model\n"].iter().any(|name| start.starts_with(name)) => {
            MODEL
        }
        [0xfd, b'7', b'z', b'X', b'Z', ..]
        | [0x28, 0xb5, 0x2f, 0xfd, ..]
        | [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => "this is compressed, but not with gzip; unpack it first",
        _ => return None,
    })
}

const MODEL: &str = "this is a model, and not what is wanted here; check the order of the arguments, and its kind";
pub(crate) const HAS_NUL: &str = "there is a NUL byte here, as in UTF-16 or binary data; save the file as UTF-8 text";
pub(crate) const BARE_CR: &str = "its lines end in CR alone; save it with LF or CRLF line ends";

pub(crate) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

/// A file's ending in lower case. If the name ends in `.gz`, it is the ending before that.
pub(crate) fn extension(path: &Path) -> String {
    let unpacked = if has_extension(path, "gz") { path.with_extension("") } else { path.to_owned() };
    unpacked.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// The line end that a text uses, judged by its first line.
pub(crate) fn newline_of(text: &str) -> &'static str {
    if text.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r')) { "\r\n" } else { "\n" }
}
