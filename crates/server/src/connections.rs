//! Accepts connections, closes those that do nothing, and lets the others finish when the server stops.

use std::pin::pin;
use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio_io_timeout::TimeoutStream;

/// How long a client may take over a request's headers, counted from its last answer or from connecting. It is also the
/// longest that it may pause within a body, or in reading an answer.
pub const CLIENT_TIMEOUT: Duration = Duration::from_secs(30);
/// Once the server is stopping, a client has this long to finish its body, and as long again to read its answer.
const GRACE: Duration = Duration::from_secs(5);

/// Tells every connection that the server is stopping.
#[derive(Clone, Default)]
pub struct Shutdown(watch::Sender<bool>);

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// No request's headers have come in full yet.
    Unused,
    Working,
    Answered,
}

impl Shutdown {
    pub fn begin(&self) {
        self.0.send_replace(true);
    }

    async fn begun(&self) {
        _ = self.0.subscribe().wait_for(|&has_begun| has_begun).await;
    }

    /// Waits until the server is stopping and a client that is still sending a body has had its time.
    pub async fn grace(&self) {
        self.begun().await;
        tokio::time::sleep(GRACE).await;
    }
}

/// Serves every connection, and returns when the shutdown has begun and all of them have ended.
pub async fn serve(mut listener: TcpListener, routes: Router, shutdown: Shutdown, timeout: Duration) {
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            // Axum's way of accepting waits out errors, such as having too many open files.
            (stream, _) = Listener::accept(&mut listener) => {
                connections.spawn(serve_client(stream, routes.clone(), shutdown.clone(), timeout));
            }
            Some(_) = connections.join_next() => {}
            () = shutdown.begun() => break,
        }
    }
    drop(listener);
    while connections.join_next().await.is_some() {}
}

/// Serves one connection. If the client disconnects, its request's handler is dropped.
async fn serve_client(stream: TcpStream, routes: Router, shutdown: Shutdown, timeout: Duration) {
    _ = stream.set_nodelay(true);
    let mut stream = TimeoutStream::new(stream);
    stream.set_write_timeout(Some(timeout));
    let routes = TowerToHyperService::new(routes);
    let (reporter, mut stage) = watch::channel(Stage::Unused);
    let service = service_fn(move |request| {
        reporter.send_replace(Stage::Working);
        let answering = routes.call(request);
        let reporter = reporter.clone();
        async move { answering.await.inspect(|_| _ = reporter.send_replace(Stage::Answered)) }
    });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(timeout);
    let mut connection = pin!(builder.serve_connection(TokioIo::new(Box::pin(stream)), service));
    tokio::select! {
        biased;
        _ = &mut connection => return,
        () = shutdown.begun() => {}
    }
    // Hyper closes a connection between two requests at once, but would wait for the rest of a first one's headers.
    if *stage.borrow() == Stage::Unused {
        return;
    }
    connection.as_mut().graceful_shutdown();
    let overdue = async {
        _ = stage.wait_for(|&stage| stage == Stage::Answered).await;
        tokio::time::sleep(GRACE).await;
    };
    tokio::select! { _ = connection => {}, () = overdue => {} }
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};
    use std::net::{SocketAddr, TcpStream};
    use std::time::Instant;

    use axum::routing::get;

    use super::*;

    const BRIEF: Duration = Duration::from_millis(300);
    const LARGE: usize = 64 << 20;

    /// Runs a client against a server that has a short timeout.
    async fn with_server(client: impl FnOnce(SocketAddr) + Send + 'static) {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let routes = Router::new()
            .route("/slow", get(async || tokio::time::sleep(3 * BRIEF).await))
            .route("/large", get(async || vec![0u8; LARGE]));
        tokio::spawn(serve(listener, routes, Shutdown::default(), BRIEF));
        tokio::task::spawn_blocking(move || client(address)).await.unwrap();
    }

    /// All that the server says until it closes the connection.
    fn heard(address: SocketAddr, request: &str, pause: Duration) -> Vec<u8> {
        let mut stream = TcpStream::connect(address).unwrap();
        stream.set_read_timeout(Some(CLIENT_TIMEOUT / 2)).unwrap();
        stream.write_all(request.as_bytes()).unwrap();
        std::thread::sleep(pause);
        let mut all = Vec::new();
        stream.read_to_end(&mut all).unwrap();
        all
    }

    #[tokio::test]
    async fn a_silent_client_is_cut_off_but_one_that_waits_for_its_answer_is_not() {
        with_server(|address| {
            for request in ["", "GET /slow HTTP/1.1\r\nHo"] {
                let began = Instant::now();
                assert!(heard(address, request, Duration::ZERO).is_empty() && began.elapsed() >= BRIEF);
            }
            assert!(heard(address, "GET /slow HTTP/1.1\r\n\r\n", Duration::ZERO).starts_with(b"HTTP/1.1 200"));
        })
        .await;
    }

    #[tokio::test]
    async fn a_client_that_does_not_read_its_answer_is_cut_off() {
        with_server(|address| assert!(heard(address, "GET /large HTTP/1.1\r\n\r\n", 10 * BRIEF).len() < LARGE)).await;
    }
}
