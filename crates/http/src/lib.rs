//! What Lichen's HTTP clients share: how they connect, who counts as one host, and how long a server asks them to wait.

mod wait;

use std::io::ErrorKind;
use std::sync::Arc;
use std::time::Duration;

use ureq::config::ConfigBuilder;
use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;
use ureq::{Agent, Proxy, Timeout};
pub use wait::asked_wait;

/// How long a connection may take. It is short, because a machine with no network waits this long for each try.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// The settings of an agent that trusts the system's certificates, and leaves every status to its caller.
pub fn agent_config(proxy: Option<Proxy>) -> ConfigBuilder<AgentScope> {
    // Deprecated for lacking post-quantum key exchange. The other provider, AWS-LC, is a far larger C build.
    #[allow(deprecated)]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).unversioned_rustls_crypto_provider(provider);
    Agent::config_builder()
        .tls_config(tls.build())
        .proxy(proxy)
        .user_agent(concat!("lichen/", env!("CARGO_PKG_VERSION")))
        .accept_encoding("identity")
        .http_status_as_error(false)
        // Redirects are the caller's to follow, since ureq's rule for passing on a token ignores the port.
        .max_redirects(0)
        .timeout_resolve(Some(CONNECT_TIMEOUT))
        .timeout_connect(Some(CONNECT_TIMEOUT))
}

/// Whether no connection was made, as opposed to one that was made and then broke.
pub fn is_unreachable(error: &ureq::Error) -> bool {
    use ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, InvalidData, TimedOut, UnexpectedEof};
    match error {
        // A failed name lookup has no kind of its own, so the other kinds are listed.
        ureq::Error::Io(cause) => !matches!(
            cause.kind(),
            BrokenPipe | ConnectionAborted | ConnectionReset | InvalidData | TimedOut | UnexpectedEof
        ),
        ureq::Error::Timeout(phase) => matches!(phase, Timeout::Resolve | Timeout::Connect),
        ureq::Error::HostNotFound | ureq::Error::ConnectionFailed | ureq::Error::ConnectProxyFailed(_) => true,
        _ => false,
    }
}

/// The scheme, host and port of an HTTP address, in a form that can be compared and shown.
pub fn origin(url: &str) -> Option<String> {
    let uri: Uri = url.parse().ok()?;
    let scheme = uri.scheme_str()?;
    let usual_port = match scheme {
        "http" => 80,
        "https" => 443,
        _ => return None,
    };
    let host = uri.host()?.to_lowercase();
    Some(match uri.port_u16().filter(|&port| port != usual_port) {
        Some(port) => format!("{scheme}://{host}:{port}"),
        None => format!("{scheme}://{host}"),
    })
}

#[test]
fn origins_differ_by_scheme_host_and_port() {
    let hub = origin("https://hub.example/mirror");
    assert_eq!(origin("https://HUB.example:443/model"), hub);
    for other in ["http://hub.example", "https://hub.example:8443", "https://hub.example@cdn.example/"] {
        assert_ne!(origin(other), hub, "{other}");
    }
}
