//! A hub on loopback that answers as the real one does, and can be made to misbehave.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use ring::digest::{SHA256, digest};

pub const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

#[derive(Default)]
pub struct State {
    /// Contents by model and file name.
    pub models: BTreeMap<String, BTreeMap<String, Vec<u8>>>,
    /// A fault, and the places in `requests` of those that meet with it.
    pub fault: Option<(Fault, Range<usize>)>,
    /// The address of a server to which every request is redirected.
    pub moved_to: Option<String>,
    /// Each request's line and headers, in lower case.
    pub requests: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    HangUp,
    Status(u16),
    /// A status and one header.
    Answer(u16, &'static str),
    /// Sends the headers, and none of the body.
    CutBody,
    /// Sends at most this many bytes of the weights at a time.
    CutWeights(usize),
    DamageWeights,
}

pub struct MockHub {
    pub endpoint: String,
    state: Arc<Mutex<State>>,
}

impl MockHub {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let hub = Self { endpoint: format!("http://{}", listener.local_addr().unwrap()), state: Arc::default() };
        let state = hub.state.clone();
        thread::spawn(move || listener.incoming().flatten().for_each(|stream| serve(stream, &state)));
        hub
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn publish(&self, model: &str, files: &[(&str, impl AsRef<[u8]>)]) {
        let files = files.iter().map(|(name, contents)| (name.to_string(), contents.as_ref().to_vec()));
        self.state().models.entry(model.into()).or_default().extend(files);
    }

    /// The requests since the last call.
    pub fn take_requests(&self) -> Vec<String> {
        std::mem::take(&mut self.state().requests)
    }
}

fn serve(mut stream: TcpStream, state: &Mutex<State>) {
    let lines: Vec<_> = BufReader::new(&stream).lines().map_while(Result::ok).take_while(|l| !l.is_empty()).collect();
    let Some((method, target)) = lines.first().and_then(|line| line.split_once(' ')) else { return };
    let request = lines.join("\n").to_lowercase();
    let mut state = state.lock().unwrap();
    let fault =
        state.fault.clone().filter(|(_, during)| during.contains(&state.requests.len())).map(|(fault, _)| fault);
    state.requests.push(request.clone());
    if fault == Some(Fault::HangUp) {
        return;
    }
    let start = request.split_once("range: bytes=").and_then(|(_, range)| range.split('-').next()?.parse().ok());
    let (status, headers, body) = answer(&state, fault, target.split(' ').next().unwrap(), start);
    let head = format!("HTTP/1.1 {status} -\r\n{headers}Content-Length: {}\r\nConnection: close\r\n\r\n", body.len());
    let sent = match fault {
        _ if method == "HEAD" => 0,
        Some(Fault::CutBody) => 0,
        Some(Fault::CutWeights(most)) if target.starts_with("/storage") => body.len().min(most),
        _ => body.len(),
    };
    let _ = stream.write_all(&[head.as_bytes(), &body[..sent]].concat());
}

fn answer(state: &State, fault: Option<Fault>, path: &str, start: Option<usize>) -> (u16, String, Vec<u8>) {
    let empty = |status, headers| (status, headers, Vec::new());
    match (fault, &state.moved_to) {
        (Some(Fault::Status(status)), _) => return empty(status, String::new()),
        (Some(Fault::Answer(status, header)), _) => return empty(status, format!("{header}\r\n")),
        (_, Some(server)) => return empty(308, format!("Location: {server}{path}\r\n")),
        _ => {}
    }
    if let Some(rest) = path.strip_prefix("/old-name/") {
        return empty(307, format!("Location: /google-t5/t5-small/{rest}\r\n"));
    }
    let stored = path.strip_prefix("/storage");
    let (model, rest) = stored.unwrap_or(path)[1..].split_once("/resolve/").unwrap();
    let (revision, name) = rest.split_once('/').unwrap();
    let Some(files) = state.models.get(model) else { return empty(401, String::new()) };
    let Some(contents) = files.get(name).filter(|_| ["main", COMMIT].contains(&revision)) else {
        return empty(404, String::new());
    };
    let hash: String = digest(&SHA256, contents).as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
    if stored.is_some() {
        let mut body = contents[start.unwrap_or(0)..].to_vec();
        body[0] ^= u8::from(fault == Some(Fault::DamageWeights));
        (if start.is_some() { 206 } else { 200 }, String::new(), body)
    } else if name.ends_with(".safetensors") || name.ends_with(".bin") {
        let linked = format!("X-Linked-Etag: \"{hash}\"\r\nX-Linked-Size: {}\r\n", contents.len());
        empty(302, format!("X-Repo-Commit: {COMMIT}\r\n{linked}Location: /storage{path}\r\n"))
    } else {
        (200, format!("X-Repo-Commit: {COMMIT}\r\nETag: W/\"{}\"\r\n", &hash[..40]), contents.clone())
    }
}
