//! Serves engines over HTTP, in the protocols that translators' tools already speak.

mod batcher;
mod connections;
mod engines;
mod failure;
mod glossaries;
mod guard;
mod languages;
mod markup;
mod metrics;
mod params;
mod routes;
mod server;
mod work;
mod workbench;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use lichen_core::{Error, Reporter, Result};
use tokio::net::TcpListener;

use crate::server::Server;

pub struct Settings {
    /// Engines' folders. Of several for one pair of languages, the first is used unless a request names another.
    pub engines: Vec<PathBuf>,
    /// A folder of more engines, which also keeps what clients make.
    pub dir: Option<PathBuf>,
    pub host: String,
    /// With 0, any that is free.
    pub port: u16,
    /// Keys that may do everything.
    pub keys: Vec<String>,
    /// Keys that may change nothing.
    pub read_keys: Vec<String>,
    /// Whether it may listen beyond loopback with no key.
    pub allows_anyone: bool,
    /// More names that it may be reached by.
    pub allowed_hosts: Vec<String>,
    pub reporter: Reporter,
}

/// Calls `ready` once it listens, and returns after SIGINT or SIGTERM, when the requests in flight are answered.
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
        let reporter = reporter.clone();
        keep_text_out_of_panics(reporter.clone());
        ready(address)?;
        let shutdown = server.shutdown.clone();
        let serving = connections::serve(listener, routes::all(server), shutdown.clone(), connections::PATIENCE);
        let second_signal = async {
            signals.next().await;
            reporter.notice("Finishing the requests in flight. Interrupt again to stop at once");
            shutdown.begin();
            signals.next().await;
        };
        tokio::select! {
            () = serving => Ok(()),
            () = second_signal => Err(Error::Interrupted { message: "stopped before the requests in flight were answered".into() }),
        }
    });
    // An engine's folder is whole at every moment, so nothing that is left need be waited for.
    runtime.shutdown_background();
    served
}

/// A panic's own message may quote the text that caused it.
fn keep_text_out_of_panics(reporter: Reporter) {
    std::panic::set_hook(Box::new(move |panic| {
        let place = panic.location().map_or(String::new(), |place| format!(" at {place}"));
        reporter.warn(format_args!("error: a bug in Lichen{place}; please report it"));
    }));
}

#[cfg(unix)]
struct Signals([tokio::signal::unix::Signal; 2]);

#[cfg(unix)]
impl Signals {
    fn watch() -> std::io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]))
    }

    async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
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
