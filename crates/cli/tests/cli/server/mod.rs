//! `lichen serve`, on tiny engines. Requests are written by hand, so that they are just what each client sends.

mod clients;
mod deepl;
mod documents;
mod guards;
mod languages;
mod libre;
mod llm;
mod own;
mod review;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use crate::Desk;

const JSON: &str = "Content-Type: application/json";
const FORM: &str = "Content-Type: application/x-www-form-urlencoded";

struct Running {
    child: Child,
    address: String,
}

struct Reply {
    status: u16,
    head: String,
    body: String,
}

/// With the phrase engines `vault`, from English to German, and `animals`, from English to French.
fn with_engines() -> Desk {
    let desk = crate::phrases::with_pairs();
    desk.run("build animals --from en --to fr --parallel en fr");
    desk.run("build vault --from en --to de --memory old.po");
    desk
}

impl Running {
    fn start(desk: &Desk, options: &str) -> Self {
        Self::spawn(desk.command(&format!("serve --port 0 {options}")))
    }

    fn spawn(mut command: Command) -> Self {
        command.env_remove("LICHEN_KEY").env_remove("LICHEN_READ_KEY");
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        Self { child, address: line.trim().trim_start_matches("http://").to_owned() }
    }

    /// Sends all but the body. `route` is such as `GET /health`.
    fn begin(&self, route: &str, headers: &[&str], length: usize) -> TcpStream {
        let mut head = format!("{route} HTTP/1.1\r\nConnection: close\r\nContent-Length: {length}\r\n");
        head.extend(headers.iter().map(|header| format!("{header}\r\n")));
        head.extend((!head.contains("\nHost:")).then(|| format!("Host: {}\r\n", self.address)));
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.write_all((head + "\r\n").as_bytes()).unwrap();
        stream
    }

    fn send(&self, route: &str, headers: &[&str], body: &str) -> Reply {
        let mut stream = self.begin(route, headers, body.len());
        stream.write_all(body.as_bytes()).unwrap();
        Reply::read(&stream)
    }

    fn get(&self, path: &str) -> Reply {
        self.send(&format!("GET {path}"), &[], "")
    }

    fn post(&self, path: &str, body: Value) -> Reply {
        self.send(&format!("POST {path}"), &[JSON], &body.to_string())
    }

    fn upload(&self, path: &str, [field, name, content]: [&str; 3]) -> Reply {
        let part = format!("Content-Disposition: form-data; name=\"{field}\"; filename=\"{name}\"\r\n\r\n{content}");
        let kind = "Content-Type: multipart/form-data; boundary=cut";
        self.send(&format!("POST {path}"), &[kind], &format!("--cut\r\n{part}\r\n--cut--\r\n"))
    }

    fn metric(&self, name: &str) -> u64 {
        let metrics = self.get("/metrics").body;
        metrics.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')?.parse().ok()).unwrap()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

impl Reply {
    fn read(stream: &TcpStream) -> Self {
        let mut reader = BufReader::new(stream);
        let mut head = String::new();
        let mut body = String::new();
        while reader.read_line(&mut head).unwrap() > 2 {}
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        reader.take(length.unwrap_or(0)).read_to_string(&mut body).unwrap();
        Self { status: head[9..12].parse().unwrap(), head, body }
    }

    /// The JSON of a success.
    #[track_caller]
    fn json(&self) -> Value {
        assert!(matches!(self.status, 200 | 201), "{}: {}", self.status, self.body);
        serde_json::from_str(&self.body).unwrap()
    }

    /// It must have this status, and these words in the field where its protocol has the reason.
    #[track_caller]
    fn refuses(&self, status: u16, field: &str, words: &str) {
        let reason = serde_json::from_str::<Value>(&self.body).unwrap()[field].clone();
        let is_told = reason.as_str().is_some_and(|reason| reason.contains(words));
        assert!(self.status == status && is_told, "{}: {}", self.status, self.body);
    }
}
