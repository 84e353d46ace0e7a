//! Where results go: a file that appears whole or not at all, or a stream.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use flate2::Compression;
use flate2::write::GzEncoder;
use lichen_core::{Error, Result, replace_file};

use crate::input::has_extension;
use crate::overwriting;
use crate::terminal::guarded;

/// The most symbolic links that are followed, which is Linux's own limit.
const MAX_LINKS: usize = 40;

/// A buffered writer. Dropping it without [`Output::finish`] leaves the file as it was.
pub struct Output {
    name: PathBuf,
    writer: Writer,
    /// The file that is yet to be put in place. `None` for a stream, which is written as it goes.
    pending: Option<Pending>,
    is_terminal: bool,
}

/// Where an output's bytes go, before any buffering or packing.
struct Opened {
    sink: Box<dyn Write + Send>,
    pending: Option<Pending>,
    is_terminal: bool,
}

impl Opened {
    fn stream(stream: impl Write + IsTerminal + Send + 'static) -> Self {
        Self { is_terminal: stream.is_terminal(), sink: guarded(stream), pending: None }
    }
}

type Sink = BufWriter<Box<dyn Write + Send>>;

enum Writer {
    Plain(Sink),
    Gzip(Box<GzEncoder<Sink>>),
}

struct Pending {
    /// What has been written so far. The file has no name, so a process that is killed half way leaves nothing behind.
    spool: File,
    destination: PathBuf,
    /// What the destination must still be like when it is replaced, if that matters.
    expected: Option<Version>,
}

/// A file's length and the time of its last change, or `None` if there is no file.
type Version = Option<(u64, Option<SystemTime>)>;

fn version(path: &Path) -> Version {
    path.metadata().ok().map(|found| (found.len(), found.modified().ok()))
}

impl Output {
    /// Opens an output. `None` and `-` are standard output, and a name that ends in `.gz` is gzipped. A read-only file
    /// and a part of an engine are refused.
    pub fn create(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path.filter(|path| *path != Path::new("-")) else {
            let Opened { sink, pending, is_terminal } = Opened::stream(io::stdout());
            let writer = Writer::Plain(BufWriter::new(sink));
            return Ok(Self { name: "standard output".into(), writer, pending, is_terminal });
        };
        if path.is_dir() || path.file_name().is_none() || path.to_string_lossy().ends_with(std::path::is_separator) {
            return Err(Error::in_file(path, "this names a folder; name a file to write"));
        }
        let Opened { sink, pending, is_terminal } = open(path).map_err(|cause| Error::writing(path, cause))?;
        if pending.is_some() {
            overwriting::check_writable(path)?;
        }
        let sink = BufWriter::new(sink);
        let writer = match has_extension(path, "gz") {
            true => Writer::Gzip(Box::new(GzEncoder::new(sink, Compression::default()))),
            false => Writer::Plain(sink),
        };
        Ok(Self { name: path.to_owned(), writer, pending, is_terminal })
    }

    /// Whether what is written is shown on a terminal.
    pub fn is_terminal(&self) -> bool {
        self.is_terminal
    }

    /// Opens an output that is written only if the user has named it.
    pub fn optional(path: &Option<PathBuf>) -> Result<Option<Self>> {
        path.as_deref().map(|path| Self::create(Some(path))).transpose()
    }

    /// Makes [`Output::finish`] fail if the file changes from now on, as it does when a translator saves it meanwhile.
    pub fn expect_no_change(&mut self) {
        self.pending.iter_mut().for_each(|pending| pending.expected = Some(version(&pending.destination)));
    }

    /// Turns the failure of a write into a line that names this output.
    pub fn error(&self, cause: io::Error) -> Error {
        Error::writing(&self.name, cause)
    }

    /// Flushes a stream, or puts the whole file in its place. A reader that has stopped listening, such as `head`, is
    /// no error.
    pub fn finish(self) -> Result<()> {
        let has_changed = |pending: &Pending| pending.expected.is_some_and(|old| old != version(&pending.destination));
        if self.pending.as_ref().is_some_and(has_changed) {
            return Err(Error::in_file(&self.name, "it changed while its drafts were made, and is left so; run again"));
        }
        let flushed = match self.writer {
            Writer::Plain(mut sink) => sink.flush(),
            Writer::Gzip(encoder) => encoder.finish().and_then(|mut sink| sink.flush()),
        };
        match flushed.and_then(|()| self.pending.map_or(Ok(()), Pending::publish)) {
            Err(cause) if cause.kind() != ErrorKind::BrokenPipe => Err(Error::writing(&self.name, cause)),
            _ => Ok(()),
        }
    }

    fn writer(&mut self) -> &mut dyn Write {
        match &mut self.writer {
            Writer::Plain(sink) => sink,
            Writer::Gzip(encoder) => encoder,
        }
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer().write(bytes)
    }

    /// Nobody can read a pending file, and flushing it line by line would spoil its compression.
    fn flush(&mut self) -> io::Result<()> {
        if self.pending.is_some() { Ok(()) } else { self.writer().flush() }
    }
}

/// The sink for `path`, and its pending file unless it is a stream.
///
/// Links are followed one at a time: the last may dangle, and `/dev/stdout` may lead to a file that the shell holds
/// open.
fn open(path: &Path) -> io::Result<Opened> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        if path == Path::new("/dev/stdout") {
            return Ok(Opened::stream(io::stdout()));
        }
        let is_descriptor = path.starts_with("/dev/fd") || (path.starts_with("/proc") && folder(&path).ends_with("fd"));
        if is_descriptor || path.metadata().is_ok_and(|found| !found.is_file()) {
            return Ok(Opened::stream(File::options().append(true).open(&path)?));
        }
        match fs::read_link(&path) {
            Ok(target) => path = folder(&path).join(target),
            Err(cause) if cause.kind() == ErrorKind::InvalidFilename => return Err(cause),
            Err(_) => {
                folder(&path).metadata()?;
                // The library's own message would name a temporary file that the user never asked for.
                let spool = tempfile::tempfile_in(folder(&path)).map_err(|cause| cause.kind())?;
                let sink = Box::new(spool.try_clone()?);
                let pending = Some(Pending { spool, destination: path, expected: None });
                return Ok(Opened { sink, pending, is_terminal: false });
            }
        }
    }
    Err(io::Error::other("its symbolic links form a loop"))
}

fn folder(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

impl Pending {
    fn publish(mut self) -> io::Result<()> {
        let folder = folder(&self.destination);
        replace_file(&self.destination, folder, |staged| {
            if let Ok(replaced) = self.destination.metadata()
                && replaced.permissions() != staged.metadata()?.permissions()
            {
                staged.set_permissions(replaced.permissions())?;
            }
            self.spool.rewind()?;
            io::copy(&mut self.spool, staged)?;
            staged.sync_all()
        })?;
        // Makes the rename survive a power cut. Not every system can sync a folder, and the file is whole anyway.
        let _ = File::open(folder).and_then(|folder| folder.sync_all());
        Ok(())
    }
}
