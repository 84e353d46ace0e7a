//! Keeps a file's control characters from a terminal, and from nothing else.

use std::io::{self, IsTerminal, Write};

use lichen_core::text::visible;

/// A writer to `stream` that spells out control characters if the stream is a terminal.
pub(crate) fn guarded(stream: impl Write + IsTerminal + Send + 'static) -> Box<dyn Write + Send> {
    if stream.is_terminal() { Box::new(Terminal { stream, unfinished: Vec::new() }) } else { Box::new(stream) }
}

struct Terminal<W: Write> {
    stream: W,
    /// The start of a character, or a carriage return, whose meaning depends on the next write.
    unfinished: Vec<u8>,
}

impl<W: Write> Terminal<W> {
    /// Writes bytes with their control characters spelled out. So are bytes that are not UTF-8, since some of them are
    /// controls in other encodings.
    fn show(&mut self, bytes: &[u8]) -> io::Result<()> {
        let mut shown = String::new();
        for chunk in bytes.utf8_chunks() {
            shown += &visible(chunk.valid());
            shown += &chunk.invalid().escape_ascii().to_string();
        }
        self.stream.write_all(shown.as_bytes())
    }
}

impl<W: Write> Write for Terminal<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut all = [&self.unfinished, bytes].concat();
        let cut_character = all.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
        let held = if all.ends_with(b"\r") { 1 } else { cut_character };
        self.unfinished = all.split_off(all.len() - held);
        self.show(&all).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}

impl<W: Write> Drop for Terminal<W> {
    fn drop(&mut self) {
        let rest = std::mem::take(&mut self.unfinished);
        _ = self.show(&rest).and_then(|()| self.flush());
    }
}

#[test]
fn a_terminal_shows_the_same_wherever_the_writes_are_cut() {
    let bytes = ["水\u{1b}[2J\u{9b}\r\nä\r".as_bytes(), b"\x9b\xe4"].concat();
    for size in 1..=bytes.len() {
        let mut screen = Vec::new();
        let mut terminal = Terminal { stream: &mut screen, unfinished: Vec::new() };
        bytes.chunks(size).for_each(|part| terminal.write_all(part).unwrap());
        drop(terminal);
        assert_eq!(String::from_utf8(screen).unwrap(), "水\\u001b[2J\\u009b\r\nä\\u000d\\x9b\\xe4");
    }
}
