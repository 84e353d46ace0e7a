//! The hub's two requests: what a file is, and its contents.
//!
//! The `hf-hub` crate would do this, but 0.5 cannot be given the system's certificates or a timeout, and 1.0 brings
//! an async runtime and some two hundred crates.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use ring::digest;
use ureq::config::RedirectAuthHeaders;
use ureq::http::{Response, StatusCode};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::WithoutBody;
use ureq::{Agent, Body, RequestBuilder};

use super::cache::{is_plain_name, unwritable};
use super::failure::{Failure, Outcome};
use super::settings::Settings;

/// Short, because `auto` waits this long before it falls back to a cached model.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MOST_REDIRECTS: usize = 5;
const ATTEMPTS: usize = 3;
const BUFFER_BYTES: usize = 1 << 18;

pub(super) struct Client<'a> {
    settings: &'a Settings,
    agent: Agent,
    token: Option<String>,
}

pub(super) struct RemoteFile {
    pub commit: String,
    /// The name of its blob: the SHA-256 of a large file, the Git hash of a small one.
    pub etag: String,
    size: Option<u64>,
    url: String,
    label: String,
}

impl<'a> Client<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        // Deprecated for lacking post-quantum key exchange. The other provider, AWS-LC, is a far larger C build.
        #[allow(deprecated)]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls =
            TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).unversioned_rustls_crypto_provider(provider);
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .proxy(settings.proxy.clone())
            .user_agent(concat!("lichen/", env!("CARGO_PKG_VERSION")))
            .accept_encoding("identity")
            .http_status_as_error(false)
            // Large files are served by another host, which must not see the token.
            .redirect_auth_headers(RedirectAuthHeaders::SameHost)
            .timeout_resolve(Some(CONNECT_TIMEOUT))
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_per_read(Some(settings.timeout));
        Self { settings, agent: config.build().into(), token: settings.token() }
    }

    pub fn describe(&self, model: &str, revision: &str, name: &str) -> Outcome<RemoteFile> {
        let endpoint = &self.settings.endpoint;
        let url = format!("{endpoint}/{model}/resolve/{revision}/{name}");
        let mut next = url.clone();
        for _ in 0..MOST_REDIRECTS {
            // The answer that redirects to the contents is the one that describes them.
            let response = self.send(self.agent.head(&next).config().max_redirects(0).build())?;
            let header = |name| response.headers().get(name).and_then(|value| value.to_str().ok());
            let is_redirect = response.status().is_redirection();
            let own_header = |name| header(name).filter(|_| !is_redirect);
            let etag = header("x-linked-etag").or(own_header("etag"));
            let etag = etag.map(|etag| etag.trim_start_matches("W/").trim_matches('"'));
            match (header("x-repo-commit").zip(etag), header("location")) {
                (Some((commit, etag)), _) if is_plain_name(commit) && is_plain_name(etag) => {
                    let size = header("x-linked-size").or(own_header("content-length")).and_then(|n| n.parse().ok());
                    let label = format!("{model} {name}");
                    return Ok(RemoteFile { commit: commit.into(), etag: etag.into(), size, url, label });
                }
                // The model was renamed.
                (None, Some(path)) if is_redirect && path.starts_with('/') => next = format!("{}{path}", origin(&url)),
                _ => break,
            }
        }
        Err(Failure::Network(format!("{endpoint} does not answer like the Hugging Face hub")))
    }

    /// Completes the file at `partial`, carrying on from whatever an earlier try left there.
    pub fn fetch(&self, file: &RemoteFile, partial: &Path) -> Outcome<()> {
        let progress = self.progress_bar(file);
        let mut outcome = Ok(());
        for _ in 0..ATTEMPTS {
            outcome = self.append(file, partial, &progress).and_then(|()| verify(file, partial));
            if !matches!(outcome, Err(Failure::Network(_))) {
                break;
            }
        }
        outcome
    }

    fn append(&self, file: &RemoteFile, partial: &Path, progress: &ProgressBar) -> Outcome<()> {
        let cannot_write = |cause| Failure::from(unwritable(partial, cause));
        let mut output = File::options().create(true).append(true).open(partial).map_err(cannot_write)?;
        let mut held = output.metadata().map_err(cannot_write)?.len();
        let mut request = self.agent.get(&file.url);
        if held > 0 && file.size.is_some_and(|size| held < size) {
            request = request.header("Range", format!("bytes={held}-"));
        }
        let response = self.send(request)?;
        if response.status() != StatusCode::PARTIAL_CONTENT {
            (output, held) = (File::create(partial).map_err(cannot_write)?, 0);
        }
        progress.set_position(held);
        progress.reset_eta();
        let mut body = progress.wrap_read(response.into_body().into_reader());
        let mut buffer = vec![0; BUFFER_BYTES];
        loop {
            match body.read(&mut buffer) {
                Ok(0) => return output.sync_all().map_err(cannot_write),
                Ok(count) => output.write_all(&buffer[..count]).map_err(cannot_write)?,
                Err(cause) => return Err(Failure::Network(format!("the transfer broke off ({cause})"))),
            }
        }
    }

    fn send(&self, mut request: RequestBuilder<WithoutBody>) -> Outcome<Response<Body>> {
        if let Some(token) = &self.token {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        let endpoint = &self.settings.endpoint;
        let response =
            request.call().map_err(|cause| Failure::Network(format!("cannot reach {endpoint} ({cause})")))?;
        match response.status().as_u16() {
            ..=399 => Ok(response),
            status @ (401 | 403 | 404 | 410) => Err(Failure::Refused(status)),
            status => Err(Failure::Network(format!("{endpoint} answered HTTP {status}"))),
        }
    }

    fn progress_bar(&self, file: &RemoteFile) -> ProgressBar {
        if !self.settings.show_progress {
            return ProgressBar::hidden();
        }
        let style = ProgressStyle::with_template("Downloading {msg} {wide_bar} {bytes}/{total_bytes}, {eta} left");
        let bar = file.size.map_or_else(ProgressBar::no_length, ProgressBar::new);
        bar.with_style(style.expect("the template is valid"))
            .with_message(file.label.clone())
            .with_finish(ProgressFinish::AndClear)
    }
}

/// `https://host` of `https://host/path`.
fn origin(url: &str) -> &str {
    url.match_indices('/').nth(2).map_or(url, |(end, _)| &url[..end])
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
    Err(Failure::Network(format!("{} arrived damaged", file.label)))
}

fn sha256(path: &Path) -> io::Result<String> {
    let (mut file, mut context) = (File::open(path)?, digest::Context::new(&digest::SHA256));
    let mut buffer = vec![0; BUFFER_BYTES];
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(context.finish().as_ref().iter().map(|byte| format!("{byte:02x}")).collect()),
            count => context.update(&buffer[..count]),
        }
    }
}
