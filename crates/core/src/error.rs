//! The one error type: a line for the user that gives the place, the cause and the remedy.

use std::fmt::{self, Display};
use std::path::Path;

use crate::text::visible;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(String);

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// `message` reads "cause; remedy". Line breaks from a library's own message become spaces, and a
    /// file's other control characters are spelled out.
    pub fn new(message: impl Display) -> Self {
        let line = message.to_string().lines().map(str::trim).collect::<Vec<_>>().join(" ");
        Self(visible(&line).into_owned())
    }

    pub fn in_file(path: &Path, message: impl Display) -> Self {
        Self::new(format_args!("{}: {message}", path.display()))
    }

    /// `line` counts from 1.
    pub fn at_line(path: &Path, line: usize, message: impl Display) -> Self {
        Self::new(format_args!("{}:{line}: {message}", path.display()))
    }

    pub fn reading(path: &Path, cause: impl Display) -> Self {
        Self::in_file(path, format_args!("cannot read it: {cause}; check the path and its permissions"))
    }

    pub fn writing(path: &Path, cause: impl Display) -> Self {
        Self::in_file(path, format_args!("cannot write it: {cause}; check that its folder exists and has room"))
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

pub fn read_file(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).map_err(|cause| Error::reading(path, cause))
}

/// For messages: "1 pair", "2 pairs".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
