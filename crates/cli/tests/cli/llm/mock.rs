//! An OpenAI-compatible server on loopback, whose responses a test scripts.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

pub struct Mock {
    pub url: String,
    received: Arc<Mutex<Vec<Received>>>,
}

/// One request.
#[derive(Clone)]
pub struct Received {
    /// The request's line and its headers.
    pub head: String,
    pub body: Value,
    /// How many requests came before it.
    pub number: usize,
}

impl Mock {
    /// A server that writes whatever `respond` gives, as the whole response.
    pub fn new(respond: impl Fn(&Received) -> String + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock = Self { url: format!("http://{}/v1", listener.local_addr().unwrap()), received: Arc::default() };
        let received = mock.received.clone();
        let serve = Arc::new(move |mut stream: TcpStream| {
            let (head, body) = read(&stream);
            let mut all = received.lock().unwrap();
            let request = Received { head, body, number: all.len() };
            all.push(request.clone());
            drop(all);
            _ = stream.write_all(respond(&request).as_bytes());
        });
        std::thread::spawn(move || {
            for stream in listener.incoming() {
                let serve = serve.clone();
                std::thread::spawn(move || serve(stream.unwrap()));
            }
        });
        mock
    }

    /// A server whose model answers each source with what `translate` gives.
    pub fn translating(translate: impl Fn(&str) -> String + Send + Sync + 'static) -> Self {
        Self::new(move |request| completion(&translate(request.source())))
    }

    /// The options that name this server.
    pub fn options(&self) -> String {
        format!("--llm {} --llm-model mock", self.url)
    }

    pub fn received(&self) -> Vec<Received> {
        self.received.lock().unwrap().clone()
    }
}

impl Received {
    /// The text of the last turn.
    pub fn question(&self) -> &str {
        self.body["messages"].as_array().unwrap().last().unwrap()["content"].as_str().unwrap()
    }

    /// The text between the tag that ends the question and its partner.
    pub fn source(&self) -> &str {
        let (before, name) = self.question().rsplit_once("</").unwrap();
        before.split_once(&format!("<{name}")).unwrap().1
    }
}

fn read(stream: &TcpStream) -> (String, Value) {
    let mut reader = BufReader::new(stream);
    let mut head = String::new();
    while reader.read_line(&mut head).unwrap() > 2 {}
    let length = head.lines().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    (head, serde_json::from_reader(reader.take(length.unwrap_or(0))).unwrap_or_default())
}

/// A response whose `status` may be followed by lines of headers.
pub fn response(status: &str, body: Value) -> String {
    let body = body.to_string();
    format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}", body.len())
}

pub fn completion(text: &str) -> String {
    response("200 OK", json!({"choices": [{"message": {"content": text}, "finish_reason": "stop"}]}))
}

pub fn complaint(status: &str, message: &str) -> String {
    response(status, json!({"error": {"message": message}}))
}
