//! The one error type: a kind for programs to act on, and a line for the user with the place, the cause and the remedy.

use std::fmt::Display;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::text::visible;

/// Why an operation failed.
///
/// Each variant's `message` is the whole text for the user, which reads "place: cause; remedy". The other fields repeat
/// parts of it for programs. An error is displayed on one line: line breaks from a library's own message become spaces,
/// and a file's other control characters are spelled out.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", one_line(.message))]
pub enum Error {
    /// An option or a request is wrong, or asks for something that the engine or model does not have.
    InvalidRequest {
        /// The whole text for the user.
        message: String,
    },
    /// A file that the user named is malformed, or does not suit its purpose. `line` counts from 1.
    InvalidFile {
        /// The file at fault.
        path: PathBuf,
        /// The line at fault, unless the file as a whole is.
        line: Option<usize>,
        /// The whole text for the user.
        message: String,
    },
    /// A memory or a glossary has nothing that is labelled with the languages that were asked for.
    OtherLanguages {
        /// The whole text for the user.
        message: String,
    },
    /// A file or folder is missing, or the system refused to read it.
    Read {
        /// The file or folder that could not be read.
        path: PathBuf,
        /// The reason that the system gave.
        kind: ErrorKind,
        /// The whole text for the user.
        message: String,
    },
    /// The system refused to write a file or folder, as it does when the disk is full.
    Write {
        /// The file or folder that could not be written.
        path: PathBuf,
        /// The reason that the system gave.
        kind: ErrorKind,
        /// The whole text for the user.
        message: String,
    },
    /// An engine's files, or those of its base model, are no longer as they were when it was written.
    DamagedEngine {
        /// The damaged file, or its folder.
        path: PathBuf,
        /// The whole text for the user.
        message: String,
    },
    /// An engine was written by a later version of Lichen, in a `format` that this one cannot read.
    NewerEngine {
        /// The version of the format that the engine has.
        format: u64,
        /// The whole text for the user.
        message: String,
    },
    /// A pretrained model is not cached, and the hub did not supply it.
    Download {
        /// The whole text for the user.
        message: String,
    },
    /// A network's training diverged.
    Training {
        /// The whole text for the user.
        message: String,
    },
    /// A signal stopped the work before its end.
    Interrupted {
        /// The whole text for the user.
        message: String,
    },
    /// The system lacks something that the work needs, such as threads or a port, or Lichen itself is at fault.
    Internal {
        /// The whole text for the user.
        message: String,
    },
}

/// The result of anything in Lichen that can fail.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// An [`Error::InvalidRequest`]. `message` reads "cause; remedy".
    pub fn new(message: impl Display) -> Self {
        Self::InvalidRequest { message: message.to_string() }
    }

    /// An [`Error::InvalidFile`] that concerns the file as a whole.
    pub fn in_file(path: &Path, message: impl Display) -> Self {
        Self::InvalidFile { path: path.into(), line: None, message: located(path, message) }
    }

    /// An [`Error::InvalidFile`] that concerns one line, which counts from 1.
    pub fn at_line(path: &Path, line: usize, message: impl Display) -> Self {
        let message = format!("{}:{line}: {message}", path.display());
        Self::InvalidFile { path: path.into(), line: Some(line), message }
    }

    /// An [`Error::Read`] with the usual remedy.
    pub fn reading(path: &Path, cause: impl Into<io::Error>) -> Self {
        let cause = cause.into();
        let message = located(path, format_args!("cannot read it: {cause}; check the path and its permissions"));
        Self::Read { path: path.into(), kind: cause.kind(), message }
    }

    /// An [`Error::Write`] with the usual remedy.
    pub fn writing(path: &Path, cause: impl Into<io::Error>) -> Self {
        let cause = cause.into();
        let message = format_args!("cannot write it: {cause}; check that its folder exists and has room");
        Self::writing_with(path, &cause, message)
    }

    /// An [`Error::Write`] whose `message` gives the cause and the remedy in words of its own.
    pub fn writing_with(path: &Path, cause: &io::Error, message: impl Display) -> Self {
        Self::Write { path: path.into(), kind: cause.kind(), message: located(path, message) }
    }

    /// An [`Error::Write`] in the system's temporary folder, whose path `message` need not name.
    pub fn writing_temporary(cause: &io::Error, message: String) -> Self {
        Self::Write { path: std::env::temp_dir(), kind: cause.kind(), message }
    }

    /// An [`Error::DamagedEngine`], at the file or folder that is not as it should be.
    pub fn in_engine(path: &Path, message: impl Display) -> Self {
        Self::DamagedEngine { path: path.into(), message: located(path, message) }
    }

    /// An [`Error::Internal`].
    pub fn internal(message: impl Display) -> Self {
        Self::Internal { message: message.to_string() }
    }

    /// This error's message as an [`Error::OtherLanguages`].
    pub fn of_other_languages(self) -> Self {
        Self::OtherLanguages { message: self.to_string() }
    }

    /// Rewrites the message and keeps the kind, as a caller does that adds context or a remedy.
    pub fn map_message(mut self, rewrite: impl FnOnce(String) -> String) -> Self {
        let (Self::InvalidRequest { message }
        | Self::InvalidFile { message, .. }
        | Self::OtherLanguages { message }
        | Self::Read { message, .. }
        | Self::Write { message, .. }
        | Self::DamagedEngine { message, .. }
        | Self::NewerEngine { message, .. }
        | Self::Download { message }
        | Self::Training { message }
        | Self::Interrupted { message }
        | Self::Internal { message }) = &mut self;
        *message = rewrite(std::mem::take(message));
        self
    }
}

fn located(path: &Path, message: impl Display) -> String {
    format!("{}: {message}", path.display())
}

fn one_line(message: &str) -> String {
    visible(&message.lines().map(str::trim).collect::<Vec<_>>().join(" ")).into_owned()
}

/// The bytes of a file, or an [`Error::Read`].
pub fn read_file(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).map_err(|cause| Error::reading(path, cause))
}

/// A count with its noun, for messages: "1 pair", "2 pairs".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[test]
fn a_reworded_error_keeps_its_kind_and_is_shown_on_one_line() {
    let error = Error::writing(Path::new("de.po"), io::Error::new(ErrorKind::StorageFull, "no\n  room\u{1b}"));
    let error = error.map_message(|message| format!("cannot save: {message}"));
    assert!(matches!(&error, Error::Write { path, kind: ErrorKind::StorageFull, .. } if path == Path::new("de.po")));
    let shown = r"cannot save: de.po: cannot write it: no room\u001b; check that its folder exists and has room";
    assert_eq!(error.to_string(), shown);
}
