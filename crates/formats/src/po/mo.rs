//! Compiled catalogues, laid out as in the gettext manual's "The Format of GNU MO Files".

use std::path::Path;

use encoding_rs::UTF_8;
use lichen_core::{Error, Result};

use super::{Catalogue, charset, literal};
use crate::input::{self, MAX_BYTES};

const MAGIC: usize = 0x9504_12de;
const LAST_SEGMENT: usize = u32::MAX as usize;

/// The catalogue that the file was compiled from, in UTF-8, but for its comments and flags.
pub(crate) fn decompiled(path: &Path) -> Result<Catalogue> {
    let bytes = input::whole(path)?;
    let mut file = Compiled { bytes: &bytes, is_big_endian: bytes.first() == Some(&0x95), room: MAX_BYTES as usize };
    if file.number(0) != Some(MAGIC) {
        return Err(Error::in_file(path, "this is not an MO catalogue; if it is a PO file, name it .po"));
    }
    let damaged = || Error::in_file(path, "this MO catalogue is damaged or cut short; compile it again with msgfmt");
    let entries = file.entries().ok_or_else(damaged)?;
    let header = entries.iter().find(|entry| entry[0].is_empty()).map(|entry| String::from_utf8_lossy(&entry[1]));
    let header = header.unwrap_or_default().to_ascii_uppercase();
    let name = header.split_once("CHARSET=").and_then(|(_, rest)| rest.split(['\n', ';']).next()).map(str::trim);
    let encoding = name.filter(|&name| name != "CHARSET").map_or(Some(UTF_8), charset::named);
    let unreadable = || {
        let name = name.unwrap_or("UTF-8");
        Error::in_file(path, format_args!("cannot read it as {name}; convert it with msgunfmt and msgconv -t UTF-8"))
    };
    // With the mark, the charset that the header still names is overruled.
    let mut text = input::BYTE_ORDER_MARK.to_owned();
    for [source, target] in &entries {
        let decode = |bytes| encoding?.decode_without_bom_handling_and_without_replacement(bytes);
        // A header may hold a translator's name in an older charset.
        let target = if source.is_empty() { Some(String::from_utf8_lossy(target)) } else { decode(target) };
        let (source, target) = decode(source).zip(target).ok_or_else(unreadable)?;
        let (context, source) = source.split_once('\u{4}').map_or((None, &*source), |(a, b)| (Some(a), b));
        let mut field = |name: &str, value: &str| text.extend([name, " ", &literal::quote(value), "\n"]);
        context.into_iter().for_each(|context| field("msgctxt", context));
        ["msgid", "msgid_plural"].into_iter().zip(source.split('\0')).for_each(|(name, value)| field(name, value));
        match source.contains('\0') {
            true => target.split('\0').enumerate().for_each(|(form, value)| field(&format!("msgstr[{form}]"), value)),
            false => field("msgstr", &target),
        }
    }
    Catalogue::parse(path, text.as_bytes()).map_err(|_| damaged())
}

struct Compiled<'a> {
    bytes: &'a [u8],
    is_big_endian: bool,
    /// How many more bytes may be taken. Strings may overlap, so a small file could give any amount of text.
    room: usize,
}

impl<'a> Compiled<'a> {
    fn entries(&mut self) -> Option<Vec<[Vec<u8>; 2]>> {
        let revision = self.number(4).filter(|revision| revision >> 16 <= 1)?;
        let mut entries = Vec::new();
        for index in 0..self.number(8)? {
            let [source, target] = [12, 16].map(|table| self.string(self.number(table)? + 8 * index));
            entries.push([source?.to_vec(), target?.to_vec()]);
        }
        for index in 0..if revision & 0xffff == 0 { 0 } else { self.number(36)? } {
            let [source, target] = [40, 44].map(|table| self.segmented(self.number(self.number(table)? + 4 * index)?));
            entries.push([source?, target?]);
        }
        Some(entries)
    }

    /// Joins the parts of a string with directives that depend on the system, such as `%<PRIu64>`.
    fn segmented(&mut self, at: usize) -> Option<Vec<u8>> {
        let mut start = self.number(at)?;
        let mut string = Vec::new();
        for part in (at + 4..).step_by(8) {
            let len = self.number(part)?;
            let segment = self.number(part + 4)?;
            string.extend(self.take(start, len)?);
            if segment == LAST_SEGMENT {
                break;
            }
            match self.string(self.number(32)? + 8 * segment)?.strip_suffix(b"\0")? {
                b"I" => string.push(b'I'),
                name => string.extend([b"<", name, b">"].concat()),
            }
            start += len;
        }
        string.pop_if(|last| *last == 0);
        Some(string)
    }

    /// The string whose length and offset are at `at`.
    fn string(&mut self, at: usize) -> Option<&'a [u8]> {
        self.take(self.number(at + 4)?, self.number(at)?)
    }

    fn take(&mut self, start: usize, len: usize) -> Option<&'a [u8]> {
        self.room = self.room.checked_sub(len + 8)?;
        self.bytes.get(start..)?.get(..len)
    }

    fn number(&self, at: usize) -> Option<usize> {
        let bytes = *self.bytes.get(at..)?.first_chunk()?;
        Some(if self.is_big_endian { u32::from_be_bytes(bytes) } else { u32::from_le_bytes(bytes) } as usize)
    }
}
