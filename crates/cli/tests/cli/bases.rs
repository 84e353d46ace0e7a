//! What the command line does when the hub fails, and what it says of a base.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Command, Output};
use std::{fs, thread};

use crate::{Desk, ROOT};

const OPUS: &str = "Helsinki-NLP/opus-mt-en-de";
const T5: &str = "google-t5/t5-small";
const BUILD: &str = "build engine --force --from en --to de --memory old.po --base auto --gate none";

/// Starts a hub on loopback that has the test models as `OPUS` and `T5`, and returns its address.
///
/// `fault` sees each request's number and head. It may give a status line and headers to answer with, or an empty text
/// to have the connection cut.
fn start_hub(fault: impl Fn(usize, &str) -> Option<String> + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for (number, mut stream) in listener.incoming().flatten().enumerate() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request = lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
            match fault(number, &request) {
                Some(head) if head.is_empty() => {}
                Some(head) => answer(&mut stream, &request, &head, &[]),
                None => serve_file(&mut stream, &request),
            }
        }
    });
    endpoint
}

fn path_of(request: &str) -> &str {
    request.split(' ').nth(1).unwrap()
}

fn serve_file(stream: &mut TcpStream, request: &str) {
    let name = path_of(request).rsplit('/').next().unwrap();
    let family = if request.contains(OPUS) { "marian" } else { "t5" };
    match fs::read(Path::new(ROOT).join("crates/neural/tests/fixtures").join(family).join(name)) {
        Ok(body) => answer(stream, request, &format!("200 -\r\nX-Repo-Commit: abc123\r\nETag: \"{name}\""), &body),
        Err(_) => answer(stream, request, "404 -", &[]),
    }
}

fn answer(stream: &mut TcpStream, request: &str, head: &str, body: &[u8]) {
    let head = format!("HTTP/1.1 {head}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len());
    let body = if request.starts_with("HEAD") { &[] } else { body };
    let _ = stream.write_all(&[head.as_bytes(), body].concat());
}

/// Builds with `--base auto`, `--quiet` and a token. Returns the base that was found, or the error. `OPUS` has random
/// weights, so it fails its trial, and `T5` takes its place.
fn build_against(desk: &Desk, endpoint: &str) -> Result<Option<String>, String> {
    let mut command = desk.command(BUILD);
    command.env_remove("HF_HUB_OFFLINE").env_remove("HF_HUB_DISABLE_IMPLICIT_TOKEN").env("NO_PROXY", "127.0.0.1");
    let Output { status, stderr, .. } =
        command.env("HF_ENDPOINT", endpoint).env("HF_TOKEN", "made-up").output().unwrap();
    if !status.success() {
        return Err(String::from_utf8(stderr).unwrap());
    }
    let base = desk.json("info engine --json")["base"]["name"].as_str().map(str::to_owned);
    if String::from_utf8(stderr).unwrap().contains(&format!("{OPUS} failed its trial")) {
        assert_eq!(base.as_deref(), Some(T5));
        return Ok(Some(OPUS.to_owned()));
    }
    Ok(base)
}

#[test]
fn passing_faults_do_not_change_the_base() {
    let hub = start_hub(|number, _| match number {
        0 => Some("429 -\r\nRetry-After: 1".to_owned()),
        2 => Some("500 -".to_owned()),
        4 => Some(String::new()),
        _ => None,
    });
    assert_eq!(build_against(&Desk::new(), &hub).unwrap().unwrap(), OPUS);
}

#[test]
fn lasting_faults_are_errors_and_are_not_remembered() {
    let desk = Desk::new();
    for (head, words) in [
        ("429 -\r\nRetry-After: 3600", "HTTP 429"),
        ("500 -\r\nRetry-After: 3600", "HTTP 500"),
        ("401 -", "rejects your token"),
    ] {
        let hub = start_hub(move |_, request| request.contains(OPUS).then(|| head.to_owned()));
        let message = build_against(&desk, &hub).unwrap_err();
        assert!(message.contains(words) && message.lines().count() == 1, "{message}");
    }
    desk.refuses(BUILD, "HF_HUB_OFFLINE");
    assert!(!desk.path("engine").exists());
    assert_eq!(build_against(&desk, &start_hub(|_, _| None)).unwrap().unwrap(), OPUS);
}

#[test]
fn a_definite_absence_brings_the_next_base_or_none() {
    let desk = Desk::new();
    assert_eq!(build_against(&desk, &start_hub(|_, _| Some("404 -".to_owned()))), Ok(None));
    let mirror = start_hub(|_, request| request.contains(OPUS).then(|| "403 -".to_owned()));
    assert_eq!(build_against(&desk, &mirror).unwrap().unwrap(), T5);
    desk.run(BUILD);
    assert_eq!(desk.json("info engine --json")["base"]["name"], T5);
}

#[test]
fn a_redirect_to_another_server_is_followed_without_the_token() {
    let behind = start_hub(|_, request| request.contains("made-up").then(|| "400 -".to_owned()));
    let front = start_hub(move |_, request| Some(format!("307 -\r\nLocation: {behind}{}", path_of(request))));
    assert_eq!(build_against(&Desk::new(), &front).unwrap().unwrap(), OPUS);
}

#[test]
fn the_licence_of_nllb_is_stated_whenever_it_is_used() {
    let desk = Desk::new();
    let states_licence = |line: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_lichen"));
        let output = command.args(line.split(' ')).current_dir(desk.path("")).output().unwrap();
        String::from_utf8(output.stderr).unwrap().contains("non-commercial")
    };
    desk.write("input", "the file\n");
    assert!(states_licence("build engine --from en --to de --base nllb"));
    assert!(states_licence("translate --engine engine input"));
    assert!(!states_licence("translate --from en --to de --base marian input"));
}
