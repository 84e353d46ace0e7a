//! The hub's two requests: what a file is, and its contents.
//!
//! The `hf-hub` crate would do this, but 0.5 cannot be given the system's certificates or a timeout, and 1.0 brings
//! an async runtime and some two hundred crates.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::time::Instant;
use std::{fs, io};

use lichen_core::{Reporter, Task, Unit};
use ring::digest;
use ureq::Body;
use ureq::http::{Method, Response, StatusCode};

use super::cache::{is_plain_name, unwritable};
use super::connection::{Connection, header, redirect_target};
use super::failure::{Failure, Outcome};
use super::retry::Retries;
use super::settings::Settings;
use super::weights::read_in_parts;

const MOST_REDIRECTS: usize = 10;
const BUFFER_BYTES: usize = 1 << 18;

pub(super) struct Client<'a> {
    settings: &'a Settings,
    connection: Connection<'a>,
    reporter: &'a Reporter,
}

pub(super) struct RemoteFile {
    pub commit: String,
    /// The name of the file's blob: the SHA-256 of a large file, or the Git hash of a small one.
    pub etag: String,
    size: Option<u64>,
    url: String,
    label: String,
}

impl<'a> Client<'a> {
    pub fn new(settings: &'a Settings, reporter: &'a Reporter) -> Self {
        Self { settings, connection: Connection::new(settings), reporter }
    }

    pub fn describe(&self, model: &str, revision: &str, name: &str) -> Outcome<RemoteFile> {
        let url = format!("{}/{model}/resolve/{revision}/{name}", self.settings.endpoint);
        let label = format!("{model} {name}");
        let mut retries = Retries::default();
        loop {
            match self.describe_once(&url, &label) {
                Ok(file) => return Ok(file),
                Err(failure) => self.wait_to_retry(failure, &mut retries, &label)?,
            }
        }
    }

    fn describe_once(&self, url: &str, label: &str) -> Outcome<RemoteFile> {
        let mut next = url.to_owned();
        let mut commit: Option<String> = None;
        for _ in 0..MOST_REDIRECTS {
            let response = match self.connection.send(Method::HEAD, &next, None) {
                Err(failure) if commit.is_some() => return Err(failure.of_existing_model(label)),
                sent => sent?,
            };
            let header = |name| header(response.headers(), name);
            let target = redirect_target(&next, &response);
            // A redirect to a file's contents describes them in `X-Linked` headers. Its plain ones are about itself.
            let own_header = |name| header(name).filter(|_| target.is_none());
            let etag = header("x-linked-etag").or(own_header("etag"));
            let etag = etag.map(|etag| etag.trim_start_matches("W/").trim_matches('"'));
            let size = header("x-linked-size").or(own_header("content-length")).and_then(|size| size.parse().ok());
            commit = header("x-repo-commit").map(str::to_owned).or(commit);
            match (commit.as_deref().zip(etag), target) {
                (Some((commit, etag)), _) if is_plain_name(commit) && is_plain_name(etag) => {
                    return Ok(RemoteFile {
                        commit: commit.into(),
                        etag: etag.into(),
                        size,
                        url: url.into(),
                        label: label.into(),
                    });
                }
                (None, Some(target)) => next = target,
                _ => break,
            }
        }
        Err(self.unlike_the_hub())
    }

    /// Completes the file at `partial`, carrying on from whatever an earlier try left there.
    pub fn fetch(&self, file: &RemoteFile, partial: &Path) -> Outcome<()> {
        let reporter = if self.settings.show_progress { self.reporter } else { Reporter::silent() };
        let progress =
            reporter.task_in(Unit::Bytes, format_args!("Downloading {}", file.label), file.size.unwrap_or(0));
        let mut retries = Retries::default();
        let mut most_held = length(partial);
        let began = Instant::now();
        loop {
            let Err(failure) = self.append(file, partial, &progress).and_then(|()| verify(file, partial)) else {
                tracing::info!(file = file.label, bytes = file.size, time = ?began.elapsed(), "downloaded");
                return Ok(());
            };
            // A large file on a poor connection may be cut any number of times, so only tries that gain nothing count.
            let held = length(partial);
            if held > most_held && file.size.is_some_and(|size| held < size) {
                most_held = held;
                retries = Retries::default();
            }
            self.wait_to_retry(failure.of_existing_model(&file.label), &mut retries, &file.label)?;
        }
    }

    fn append(&self, file: &RemoteFile, partial: &Path, progress: &Task) -> Outcome<()> {
        let cannot_write = |cause| Failure::from(unwritable(partial, cause));
        let mut output = File::options().create(true).append(true).open(partial).map_err(cannot_write)?;
        let held = length(partial);
        let can_resume = held > 0 && file.size.is_some_and(|size| held < size);
        let response = self.get(&file.url, can_resume.then_some(held))?;
        if response.status() != StatusCode::PARTIAL_CONTENT {
            output = File::create(partial).map_err(cannot_write)?;
        }
        progress.set(length(partial));
        let mut body = response.into_body().into_reader();
        let mut buffer = vec![0; BUFFER_BYTES];
        loop {
            match body.read(&mut buffer) {
                Ok(0) if file.size.is_some_and(|size| length(partial) < size) => {
                    return Err(Failure::transient("the transfer broke off".to_owned()));
                }
                Ok(0) => return output.sync_all().map_err(cannot_write),
                Ok(count) => {
                    output.write_all(&buffer[..count]).map_err(cannot_write)?;
                    progress.advance(count);
                }
                Err(cause) => return Err(Failure::transient(format!("the transfer broke off ({cause})"))),
            }
        }
    }

    fn get(&self, url: &str, first_byte: Option<u64>) -> Outcome<Response<Body>> {
        let mut next = url.to_owned();
        for _ in 0..MOST_REDIRECTS {
            let response = self.connection.send(Method::GET, &next, first_byte)?;
            match redirect_target(&next, &response) {
                Some(target) => next = target,
                None if response.status().is_success() => return Ok(response),
                None => break,
            }
        }
        Err(self.unlike_the_hub())
    }

    /// Waits before the next try, or returns the failure if it is final.
    fn wait_to_retry(&self, failure: Failure, retries: &mut Retries, label: &str) -> Outcome<()> {
        let Some(wait) = retries.next_wait(&failure) else { return Err(failure) };
        self.reporter.notice(format_args!("{label}: {failure}. Trying again in {} s", wait.as_secs()));
        (self.settings.sleep)(wait);
        Ok(())
    }

    fn unlike_the_hub(&self) -> Failure {
        Failure::Rejected(format!("{} does not answer like the Hugging Face hub", self.settings.endpoint))
    }
}

fn length(partial: &Path) -> u64 {
    fs::metadata(partial).map_or(0, |file| file.len())
}

/// Deletes the file unless it is the one that the hub described.
fn verify(file: &RemoteFile, partial: &Path) -> Outcome<()> {
    let is_sound = || -> io::Result<bool> {
        let length = fs::metadata(partial)?.len();
        let has_checksum = file.etag.len() == 2 * digest::SHA256_OUTPUT_LEN;
        Ok(file.size.is_none_or(|size| size == length) && (!has_checksum || sha256(partial)? == file.etag))
    };
    if is_sound().unwrap_or(false) {
        return Ok(());
    }
    fs::remove_file(partial).map_err(|cause| unwritable(partial, cause))?;
    Err(Failure::transient(format!("{} arrived damaged", file.label)))
}

fn sha256(path: &Path) -> io::Result<String> {
    let mut context = digest::Context::new(&digest::SHA256);
    read_in_parts(path, |bytes| context.update(bytes))?;
    Ok(context.finish().as_ref().iter().map(|byte| format!("{byte:02x}")).collect())
}
