//! An XML file's bytes as UTF-8, counted as they pass.

use std::io::{self, BufRead, Cursor, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use lichen_core::{Error, Result};
use quick_xml::Reader;
use quick_xml::encoding::{DecodingReader, DetectedEncoding, detect_encoding};
use quick_xml::events::Event;

use crate::input::{self, HAS_NUL};

/// How many bytes are read to find the encoding, which is enough for any declaration.
const START: usize = 512;

/// A file's encoding, as XML's appendix F gives it: by the first bytes, and then by the declaration.
pub(crate) fn encoding(path: &Path, bytes: &[u8]) -> Result<&'static Encoding> {
    let start = &bytes[..bytes.len().min(START)];
    let refuse = |problem| Err(Error::at_line(path, 1, problem));
    match (detect_encoding(start), Reader::from_reader(start).read_event()) {
        // UTF-32 begins as UTF-16 does.
        _ if start.starts_with(&[0xff, 0xfe, 0, 0]) => refuse(input::other_format(start).unwrap_or(HAS_NUL)),
        (Some(DetectedEncoding::AsciiCompatible), Ok(Event::Decl(declared))) if declared.encoding().is_some() => {
            match declared.encoder() {
                // What declares UTF-16 in eight-bit letters has been saved again since.
                Some(encoding) => Ok(encoding.output_encoding()),
                None => refuse("cannot read the encoding that it declares; convert it to UTF-8, and declare that"),
            }
        }
        (Some(found), _) => Ok(found.encoding()),
        (None, _) => input::other_format(start).or(start.contains(&0).then_some(HAS_NUL)).map_or(Ok(UTF_8), refuse),
    }
}

pub(super) fn utf8(path: &Path) -> Result<Box<dyn BufRead>> {
    let failed = |cause| input::read_error(path, cause);
    let mut rest = input::unpacked(input::open(path)?).map_err(failed)?;
    let mut start = Vec::new();
    rest.by_ref().take(START as u64).read_to_end(&mut start).map_err(failed)?;
    let encoding = encoding(path, &start)?;
    let whole = Cursor::new(start).chain(rest);
    // The parser checks UTF-8 itself, and nearer to the line at fault.
    if encoding == UTF_8 {
        return Ok(Box::new(whole));
    }
    let mut decoding = DecodingReader::new(whole);
    decoding.set_encoding(encoding);
    Ok(Box::new(decoding))
}

/// A reader that counts lines, and seems to end when it has no `room` left, which bounds what the parser holds.
pub(super) struct LimitedReader<'a> {
    source: Box<dyn BufRead + 'a>,
    pub line: usize,
    pub room: u64,
}

impl<'a> LimitedReader<'a> {
    pub fn new(source: Box<dyn BufRead + 'a>) -> Self {
        Self { source, line: 1, room: 0 }
    }
}

impl BufRead for LimitedReader<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        let bytes = self.source.fill_buf()?;
        Ok(&bytes[..bytes.len().min(self.room as usize)])
    }

    fn consume(&mut self, len: usize) {
        // The bytes are there already, so this reads nothing.
        if len > 0
            && let Ok(bytes) = self.source.fill_buf()
        {
            self.line += bytes[..len].iter().filter(|&&byte| byte == b'\n').count();
        }
        self.room -= len as u64;
        self.source.consume(len);
    }
}

impl Read for LimitedReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.fill_buf()?.read(buffer)?;
        self.consume(len);
        Ok(len)
    }
}
