//! Plain text, a line at a time.

use std::fmt::Display;
use std::io::{BufRead, Read};
use std::mem;
use std::path::{Path, PathBuf};

use lichen_core::{Error, Result, counted};

use crate::input::{self, BARE_CR, BYTE_ORDER_MARK, HAS_NUL, Input};

/// The most bytes that a line may have. It bounds the memory that a file with no line ends can take.
pub const MAX_LINE_BYTES: usize = 4 << 20;

/// The lines of UTF-8 text, gzipped or not, without their LF or CRLF. The first error is the last item.
pub struct Lines {
    path: PathBuf,
    state: State,
    number: usize,
}

enum State {
    /// Nothing has been read, since looking for gzip's first bytes would block on a pipe.
    Unread(Box<dyn Read + Send>),
    Reading(Box<dyn BufRead + Send>),
    Ended,
}

impl Lines {
    /// The lines of the file at `path`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::of_input(Input::File(path.as_ref()))
    }

    /// The lines of a file, of standard input or of bytes in memory. Nothing is read until a line is wanted.
    pub fn of_input(input: Input) -> Result<Self> {
        Ok(Self { path: input.name().to_owned(), state: State::Unread(input.open()?), number: 0 })
    }

    /// The lines of the file at `path`, or of standard input if that is `-`.
    pub fn open_or_stdin(path: &Path) -> Result<Self> {
        Self::of_input(Input::of_argument(path))
    }

    fn read(&mut self) -> Result<Option<String>> {
        let failed = |cause| input::read_error(&self.path, cause);
        let mut reader = match mem::replace(&mut self.state, State::Ended) {
            State::Unread(source) => input::unpacked(source).map_err(failed)?,
            State::Reading(reader) => reader,
            State::Ended => return Ok(None),
        };
        let mut bytes = Vec::new();
        let with_line_end = MAX_LINE_BYTES as u64 + 2;
        reader.by_ref().take(with_line_end).read_until(b'\n', &mut bytes).map_err(failed)?;
        if bytes.is_empty() || bytes == BYTE_ORDER_MARK.as_bytes() {
            return Ok(None);
        }
        self.number += 1;
        let more_may_follow = bytes.pop_if(|byte| *byte == b'\n').is_some();
        let line = self.decode(bytes, more_may_follow)?;
        if more_may_follow {
            self.state = State::Reading(reader);
        }
        Ok(Some(line))
    }

    fn decode(&self, mut bytes: Vec<u8>, ended_in_lf: bool) -> Result<String> {
        let refuse = |message: &str| Error::at_line(&self.path, self.number, message);
        let was_cut = bytes.len() > MAX_LINE_BYTES + 1;
        while bytes.pop_if(|byte| *byte == b'\r').is_some() {}
        if self.number == 1 {
            if let Some(message) = input::other_format(&bytes) {
                return Err(refuse(message));
            }
            // A stray CR in a file that has LFs is only white space: splitting there would misalign a corpus.
            if !ended_in_lf && bytes.contains(&b'\r') && !bytes.contains(&0) {
                return Err(refuse(BARE_CR));
            }
        }
        if bytes.contains(&0) {
            return Err(refuse(HAS_NUL));
        }
        if was_cut || bytes.len() > MAX_LINE_BYTES {
            let limit = MAX_LINE_BYTES >> 20;
            return Err(refuse(&format!(
                "this line is over {limit} MiB; put each sentence or paragraph on its own line"
            )));
        }
        // Files joined with `cat` have a mark at the start of each part.
        if bytes.starts_with(BYTE_ORDER_MARK.as_bytes()) {
            bytes.drain(..BYTE_ORDER_MARK.len());
        }
        String::from_utf8(bytes).map_err(|error| {
            let byte = error.as_bytes()[error.utf8_error().valid_up_to()];
            refuse(&format!("byte 0x{byte:02X} is not valid UTF-8; save the file as UTF-8, or convert it with iconv"))
        })
    }
}

impl Iterator for Lines {
    type Item = Result<String>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}

/// All the lines of a file.
pub fn read_lines(path: impl AsRef<Path>) -> Result<Vec<String>> {
    Lines::open(path)?.collect()
}

/// Pairs line n of the file `source` with line n of the file `target`, blank lines included.
pub fn read_parallel(source: impl AsRef<Path>, target: impl AsRef<Path>) -> Result<Vec<(String, String)>> {
    let mut pairs = Vec::new();
    for_each_pair(source.as_ref(), target.as_ref(), |source, target| pairs.push((source, target))).map(|()| pairs)
}

/// Calls `visit` with each pair that [`read_parallel`] would give, without holding them all in memory.
pub fn for_each_pair(source: &Path, target: &Path, mut visit: impl FnMut(String, String)) -> Result<()> {
    let mut sources = Lines::open(source)?;
    let mut targets = Lines::open(target)?;
    // Blank lines at the end of one file do no harm, if the last texts of the two are on the same line.
    let mut ends_level = true;
    loop {
        match (sources.next().transpose()?, targets.next().transpose()?) {
            (Some(source), Some(target)) => {
                match (source.trim().is_empty(), target.trim().is_empty()) {
                    (true, true) => {}
                    (one, other) => ends_level = one == other,
                }
                visit(source, target);
            }
            (None, None) if sources.number == targets.number || ends_level => return Ok(()),
            (None, None) => break,
            (Some(line), None) | (None, Some(line)) => ends_level &= line.trim().is_empty(),
        }
    }
    Err(Error::new(format_args!(
        "{} has {} but {} has {}; parallel files need the same number, each line translating its partner",
        source.display(),
        counted(sources.number, "line"),
        target.display(),
        targets.number,
    )))
}

/// Calls `visit` with the two sides of each `source ||| target` line. A blank line gives two empty sides. The path `-`
/// is standard input.
pub fn for_each_joined_pair(path: &Path, mut visit: impl FnMut(&str, &str)) -> Result<()> {
    for (line, number) in Lines::open_or_stdin(path)?.zip(1..) {
        let line = format!(" {} ", line?);
        let is_word = |&at: &usize| line[..at].ends_with(' ') && line[at + 3..].starts_with(' ');
        let problem = match line.match_indices("|||").map(|found| found.0).filter(is_word).collect::<Vec<_>>()[..] {
            [at] => {
                visit(&line[..at], &line[at + 3..]);
                continue;
            }
            [] if line.trim().is_empty() => {
                visit("", "");
                continue;
            }
            [] => "this line has no \" ||| \" between its two sides; add one, or give the sides as two files",
            _ => "this line has \" ||| \" more than once, so its sides are unclear; give the sides as two files",
        };
        return Err(Error::at_line(path, number, problem));
    }
    Ok(())
}

/// Calls `visit` with each line of a file. An error from `visit` is reported at that line.
pub(crate) fn for_each_line<E: Display>(
    path: &Path,
    mut visit: impl FnMut(&str) -> std::result::Result<(), E>,
) -> Result<()> {
    for (line, number) in Lines::open(path)?.zip(1..) {
        visit(&line?).map_err(|problem| Error::at_line(path, number, problem))?;
    }
    Ok(())
}
