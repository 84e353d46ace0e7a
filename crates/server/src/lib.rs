//! Serves engines over HTTP, in the protocols that translators' tools already speak.

mod batcher;
mod connections;
mod downloads;
mod drafting;
mod engines;
mod failure;
mod glossaries;
mod guard;
mod languages;
mod markup;
mod metrics;
mod options;
mod params;
mod routes;
mod server;
mod upload;
mod work;
mod workbench;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use lichen_core::{Error, Reporter, Result};
use lichen_engine::Llm;
use lichen_project::ProjectReview;
use tokio::net::TcpListener;

use crate::server::Server;

/// What a server serves, where, and to whom.
pub struct Settings {
    /// The engines' folders. Of several for one pair of languages, the first is used unless a request names another.
    pub engines: Vec<PathBuf>,
    /// A folder of more engines, which also keeps what clients make.
    pub dir: Option<PathBuf>,
    /// The project to review. A server that has one offers only the workbench.
    pub project: Option<ProjectReview>,
    /// The address or host name to listen on.
    pub host: String,
    /// The port to listen on. With 0, the system picks a free one.
    pub port: u16,
    /// Keys that may do everything.
    pub keys: Vec<String>,
    /// Keys that may change nothing.
    pub read_keys: Vec<String>,
    /// Whether the server may listen beyond loopback with no key.
    pub allows_anyone: bool,
    /// Host names by which the server may be reached, besides `localhost` and its addresses.
    pub allowed_hosts: Vec<String>,
    /// The language model that revises every engine's drafts. No client can name or change it.
    pub llm: Option<Arc<Llm>>,
    /// Where the server's notices and warnings go.
    pub reporter: Reporter,
}

/// Runs a server, and calls `ready` once it listens. Returns after SIGINT or SIGTERM, when the requests in flight are
/// answered.
pub fn serve(settings: Settings, ready: impl FnOnce(SocketAddr) -> Result<()>) -> Result<()> {
    let Settings { host, port, reporter, .. } = &settings;
    let failed = |cause| {
        Error::internal(format_args!("cannot listen on {host}, port {port}: {cause}; try another --host or --port"))
    };
    // One thread only moves bytes. The engines' work is done on others.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(failed)?;
    let served = runtime.block_on(async {
        let listener = TcpListener::bind((host.trim_matches(['[', ']']), *port)).await.map_err(failed)?;
        let address = listener.local_addr().map_err(failed)?;
        let server = Arc::new(Server::open(&settings, address)?);
        let mut signals = Signals::watch().map_err(failed)?;

        keep_text_out_of_panics(reporter.clone());
        ready(address)?;
        let (shutdown, reviews) = (server.shutdown.clone(), server.reviews.clone());
        let serving = connections::serve(listener, routes::all(server), shutdown.clone(), connections::CLIENT_TIMEOUT);
        let serving = async {
            serving.await;
            _ = tokio::task::spawn_blocking(move || reviews.finish_writing()).await;
        };
        let second_signal = async {
            signals.next().await;
            reporter.notice("Finishing the requests in flight. Interrupt again to stop at once");
            shutdown.begin();
            signals.next().await;
        };
        let message = "stopped before the requests in flight were answered".into();
        tokio::select! {
            () = serving => Ok(()),
            () = second_signal => Err(Error::Interrupted { message }),
        }
    });
    // An engine's folder is whole at every moment, so nothing that is left need be waited for.
    runtime.shutdown_background();
    served
}

/// Reports only the place of a panic, since its message may quote the text that caused it.
fn keep_text_out_of_panics(reporter: Reporter) {
    std::panic::set_hook(Box::new(move |panic| {
        let place = panic.location().map_or(String::new(), |place| format!(" at {place}"));
        reporter.warn(format_args!("error: a bug in Lichen{place}; please report it"));
    }));
}

/// A random id in the form of a UUID, which is too long to guess.
fn random_id() -> String {
    let random = ring::rand::generate::<[u8; 16]>(&ring::rand::SystemRandom::new()).expect("the system has randomness");
    let digits = format!("{:032x}", u128::from_le_bytes(random.expose()));
    [&digits[..8], &digits[8..12], &digits[12..16], &digits[16..20], &digits[20..]].join("-")
}

/// Locks a mutex, even one that a panic has poisoned: a bug that one request met must not fail all later ones.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(unix)]
struct Signals {
    interrupt: tokio::signal::unix::Signal,
    terminate: tokio::signal::unix::Signal,
}

#[cfg(unix)]
impl Signals {
    fn watch() -> std::io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self { interrupt: signal(SignalKind::interrupt())?, terminate: signal(SignalKind::terminate())? })
    }

    async fn next(&mut self) {
        tokio::select! { _ = self.interrupt.recv() => {}, _ = self.terminate.recv() => {} }
    }
}

#[cfg(windows)]
struct Signals(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Signals {
    fn watch() -> std::io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    async fn next(&mut self) {
        self.0.recv().await;
    }
}
