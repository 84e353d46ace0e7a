//! From a catalogue's bytes to text and back, in the charset that its header names.

use std::collections::HashMap;
use std::path::Path;

use encoding_rs::{BIG5, EUC_JP, EUC_KR, Encoding, GBK, KOI8_U, SHIFT_JIS, UTF_8, WINDOWS_1252, WINDOWS_1255};
use lichen_core::{Error, Result};

use super::parser::Parser;
use crate::input::{self, BARE_CR, BYTE_ORDER_MARK, HAS_NUL};

#[derive(Clone, Debug)]
pub(super) struct Charset {
    encoding: &'static Encoding,
    /// The header's name for the charset, in capitals.
    name: String,
    /// Whether the header names the charset that the file is in.
    pub is_declared: bool,
    pub has_mark: bool,
    /// The bytes of each occurrence of a line that might encode to other bytes than it came from. Shift_JIS has two codes
    /// for some characters, and all malformed bytes decode alike.
    originals: HashMap<String, Vec<Vec<u8>>>,
}

impl Charset {
    pub fn decode(path: &Path, bytes: &[u8]) -> Result<(Self, String)> {
        refuse_other_formats(path, bytes)?;
        let unmarked = bytes.strip_prefix(BYTE_ORDER_MARK.as_bytes());
        let has_mark = unmarked.is_some();
        let bytes = unmarked.unwrap_or(bytes);
        let (name, header_line) = declared(path, bytes)?.unwrap_or_default();
        let is_open = matches!(name.as_str(), "" | "CHARSET");
        // An editor that adds the mark has saved the file as UTF-8, whatever the header still says.
        let encoding = if is_open || has_mark { Some(UTF_8) } else { named(&name) };
        let Some(encoding) = encoding else {
            let problem = format_args!("cannot read the charset {name}; convert the file with msgconv -t UTF-8");
            return Err(Error::at_line(path, header_line, problem));
        };
        if encoding != UTF_8 && !bytes.is_ascii() && str::from_utf8(bytes).is_ok() {
            let problem = format_args!("the header says {name} but the text is UTF-8; change it to charset=UTF-8");
            return Err(Error::at_line(path, header_line, problem));
        }
        // `UTF8` is understood here, but not by gettext.
        let is_declared = encoding != UTF_8 || name == "UTF-8";
        let mut charset = Self { encoding, name, is_declared, has_mark, originals: HashMap::new() };

        let mut text = String::with_capacity(bytes.len());
        for (index, raw) in bytes.split_inclusive(|&byte| byte == b'\n').enumerate() {
            let (line, is_malformed) = encoding.decode_without_bom_handling(raw);
            // Gettext overlooks a comment left in an older charset, such as a translator's name.
            if is_malformed && !(encoding == UTF_8 && raw.starts_with(b"#")) {
                let problem = format_args!(
                    "this line is not valid {0}; save the file as {0}, or name its real charset in the header",
                    encoding.name()
                );
                return Err(Error::at_line(path, index + 1, problem));
            }
            if line.as_bytes() != raw || line.contains(char::REPLACEMENT_CHARACTER) {
                charset.originals.entry(line.to_string()).or_default().push(raw.to_vec());
            }
            text += &line;
        }
        Ok((charset, text))
    }

    pub fn encoding(&self) -> &'static Encoding {
        self.encoding
    }

    pub fn encode(&self, text: &str) -> Option<Vec<u8>> {
        let mut bytes = Vec::from(if self.has_mark { BYTE_ORDER_MARK } else { "" });
        let mut originals = HashMap::new();
        for line in text.split_inclusive('\n') {
            let original =
                self.originals.get(line).and_then(|all| originals.entry(line).or_insert(all.iter().cycle()).next());
            match (original, self.encoding.encode(line)) {
                (Some(raw), _) => bytes.extend_from_slice(raw),
                (None, (encoded, _, false)) => bytes.extend_from_slice(&encoded),
                (None, _) => return None,
            }
        }
        Some(bytes)
    }

    /// Whether a file would be read in this charset. It would not if the header has lost the charset's name, or if the
    /// bytes of another charset happen to be valid UTF-8.
    pub fn is_read_in(&self, bytes: &[u8]) -> bool {
        Self::decode(Path::new(""), bytes).is_ok_and(|read| read.0.encoding == self.encoding)
    }

    /// Whether gettext would read `text` back unchanged from this charset.
    pub fn can_write(&self, text: &str) -> bool {
        // Controls and private characters are what `encoding_rs` makes of unassigned codes.
        let is_filler = |character| matches!(character, '\u{80}'..='\u{9f}' | '\u{e000}'..='\u{f8ff}');
        self.encoding == UTF_8
            || text.matches(|character: char| !character.is_ascii()).all(|character| {
                let (bytes, _, failed) = self.encoding.encode(character);
                !failed
                    && !character.starts_with(is_filler)
                    && self.encoding.decode_without_bom_handling(&bytes).0 == character
                    && self.has_code(&bytes)
            })
    }

    /// Whether the charset, as gettext knows it, has a code.
    ///
    /// `encoding_rs` follows the web, where a name means a vendor's superset: its ISO-8859-1 has Windows's `€` and `„`.
    /// Gettext means the standard, so the codes that the two disagree on are left unused.
    fn has_code(&self, code: &[u8]) -> bool {
        let encoding = self.encoding;
        match *code {
            _ if self.name.contains("ASCII") || self.name.starts_with("ANSI") => false,
            [0xae | 0xbe] if encoding == KOI8_U => false,
            [0xca] if encoding == WINDOWS_1255 => false,
            [0x80..=0xa0] if self.name == "TIS-620" => false,
            [0x80..=0x9f] => ["CP", "WINDOWS", "KOI8", "IBM"].iter().any(|family| self.name.starts_with(family)),
            [_] => true,
            [lead, trail] if encoding == GBK && self.name == "GB2312" => {
                matches!(lead, 0xa1 | 0xa3..=0xa5 | 0xa7 | 0xb0..=0xf7) && trail > 0xa0 && !is_disputed(encoding, code)
            }
            [0xa6, 0xd9..=0xfe] | [0xa8, 0xbc | 0xbf] | [0xa9, 0x89..=0x95] | [0xfe, 0x50..=0xfe]
                if encoding == GBK =>
            {
                false
            }
            [0xa1 | 0xa2, _] if self.name == "BIG5-HKSCS" => false,
            [lead, trail] if encoding == EUC_KR && self.name != "CP949" => lead > 0xa0 && trail > 0xa0,
            [0x87 | 0xed.., _] if encoding == SHIFT_JIS => self.name == "CP932",
            [0xad | 0xf9.., _] if encoding == EUC_JP => false,
            [..=0xa0 | 0xa3 | 0xc6..=0xc8 | 0xf9.., _] if encoding == BIG5 => false,
            _ => self.name == "CP932" || !is_disputed(encoding, code),
        }
    }
}

/// Whether a code means a look-alike in the standard: the wave dash for the full-width tilde, and so on.
fn is_disputed(encoding: &'static Encoding, code: &[u8]) -> bool {
    let signs = if encoding == GBK {
        "·—"
    } else if [SHIFT_JIS, EUC_JP].contains(&encoding) {
        "～∥－￠￡￢＼"
    } else {
        ""
    };
    signs.contains(&*encoding.decode_without_bom_handling(code).0)
}

pub(super) fn named(name: &str) -> Option<&'static Encoding> {
    let label = match name {
        "CP874" => "windows-874",
        "CP932" => "shift_jis",
        "CP936" => "gbk",
        "CP949" => "euc-kr",
        "CP950" => "big5",
        "LATIN-1" => "latin1",
        other => other,
    };
    Encoding::for_label(label.as_bytes()).filter(|encoding| encoding.is_ascii_compatible())
}

/// The header's charset and line, found before the charset is known.
fn declared(path: &Path, bytes: &[u8]) -> Result<Option<(String, usize)>> {
    let in_header = |text: &str| {
        let mut parser = Parser::new(path, text, WINDOWS_1252);
        while let Some(entry) = parser.entry()? {
            if entry.message.is_header() {
                let header = entry.message.translations.concat().to_ascii_uppercase();
                let name = header.split_once("CHARSET=").and_then(|(_, rest)| rest.split(['\n', ';']).next());
                return Ok(name.map(|name| (name.trim().trim_matches('"').to_owned(), entry.message.line)));
            }
        }
        Ok(None)
    };
    let text = String::from_utf8_lossy(bytes);
    // In Shift_JIS, Big5 and GBK, the second byte of a character may look like a backslash.
    in_header(&text).or_else(|error: Error| in_header(&text.replace("\u{fffd}\\", "?")).map_err(|_| error))
}

fn refuse_other_formats(path: &Path, bytes: &[u8]) -> Result<()> {
    if let Some(problem) = input::other_format(bytes) {
        return Err(Error::at_line(path, 1, problem));
    }
    if let Some(index) = bytes.split(|&byte| byte == b'\n').position(|line| line.contains(&0)) {
        return Err(Error::at_line(path, index + 1, HAS_NUL));
    }
    // The first comment would run to the end of such a file, and hide every message.
    let inner = bytes.trim_ascii_end();
    if inner.contains(&b'\r') && !inner.contains(&b'\n') {
        return Err(Error::at_line(path, 1, BARE_CR));
    }
    Ok(())
}
