//! What the command line does when the hub fails, and what it says of a base.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Command, Output};
use std::{fs, thread};

use serde_json::{Value, json};

use crate::{Desk, ROOT};

const OPUS: &str = "Helsinki-NLP/opus-mt-en-de";
const GROUP: &str = "Helsinki-NLP/opus-mt-tc-bible-big-deu_eng_fra_por_spa-gmw";
const T5: &str = "google-t5/t5-small";
const BUILD: &str = "build engine --force --from en --to de --memory old.po --base auto --gate none";

/// Starts a hub on loopback, and returns its address. It has the test Marian as `OPUS`, the one that writes German and
/// Dutch as every other OPUS-MT model, and the test T5 under all other names.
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
    let family = match request {
        _ if request.contains(OPUS) => "marian",
        _ if request.contains("Helsinki-NLP") => "marian-separate",
        _ => "t5",
    };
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

fn run_against(desk: &Desk, endpoint: &str, line: &str) -> Output {
    let mut command = desk.command(line);
    command.env_remove("HF_HUB_OFFLINE").env_remove("HF_HUB_DISABLE_IMPLICIT_TOKEN").env("NO_PROXY", "127.0.0.1");
    command.env("HF_ENDPOINT", endpoint).env("HF_TOKEN", "made-up").output().unwrap()
}

/// Builds with `--base auto`, `--quiet` and a token. Returns the base that was found, or the error. `OPUS` has random
/// weights, so it fails its trial, and `T5` takes its place.
fn build_against(desk: &Desk, endpoint: &str) -> Result<Option<String>, String> {
    let Output { status, stderr, .. } = run_against(desk, endpoint, BUILD);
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
fn best_tries_each_candidate_in_turn_and_ends_with_t5_base() {
    let desk = Desk::new();
    let Output { status, stderr, .. } = run_against(&desk, &start_hub(|_, _| None), &BUILD.replace("auto", "best"));
    let warnings = String::from_utf8(stderr).unwrap();
    let [big, small] = Vec::from_iter(warnings.lines())[..] else { panic!("{warnings}") };
    assert!(status.success() && big.contains(&format!("{GROUP} failed its trial")), "{warnings}");
    assert!(small.contains(&format!("{OPUS} failed its trial")), "{warnings}");
    assert_eq!(desk.json("info engine --json")["base"]["name"], "google-t5/t5-base");
}

#[test]
fn the_token_of_a_group_model_reaches_the_network_of_a_stored_engine() {
    let desk = Desk::new();
    let hub = start_hub(|_, _| None);
    let scores = |engine: &str, to: &str, base: &str| {
        let build = format!("build {engine} --from en --to {to} --base {base}");
        assert!(run_against(&desk, &hub, &build).status.success());
        desk.translate(&format!("--engine {engine} --n-best 2"), "The file is open.\n")
    };
    let dutch = scores("dutch", "nl", GROUP);
    assert_ne!(dutch, scores("german", "de", GROUP));
    // With the two tokens' names exchanged, asking for German gives the network the piece that stood for Dutch.
    desk.copy("crates/neural/tests/fixtures/marian-separate", "marian-separate");
    let vocabulary = desk.read("marian-separate/vocab.json");
    let exchanged = vocabulary.replace(r#"">>nld<<":2,">>deu<<":3"#, r#"">>deu<<":2,">>nld<<":3"#);
    desk.write("marian-separate/vocab.json", exchanged);
    assert_eq!(scores("exchanged", "de", "marian-separate"), dutch);
}

#[test]
fn models_lists_the_candidates_without_asking_the_hub() {
    let desk = Desk::new();
    let mirror = start_hub(|_, request| request.contains(OPUS).then(|| "403 -".to_owned()));
    build_against(&desk, &mirror).unwrap();
    let (sender, requests) = std::sync::mpsc::channel();
    let hub = start_hub(move |number, _| sender.send(number).ok().and(None));
    let listed: Vec<Value> =
        serde_json::from_slice(&run_against(&desk, &hub, "models --to de-AT --json").stdout).unwrap();
    let facts = |model: &Value| json!(["name", "auto", "best", "cached", "has_been_run"].map(|field| &model[field]));
    let expected = [
        json!([OPUS, 1, 2, false, false]),
        json!([T5, 2, 4, true, true]),
        json!([GROUP, null, 1, false, false]),
        json!(["google-t5/t5-base", null, 3, false, true]),
    ];
    assert_eq!(Vec::from_iter(listed.iter().map(facts)), expected);
    assert!(requests.try_recv().is_err());

    let polish = desk.run("models --to pl");
    let first = Vec::from_iter(polish.lines().nth(1).unwrap().split_whitespace()).join(" ");
    assert_eq!(first, "en pl 1 2 Helsinki-NLP/opus-mt-en-zlw >>pol<< 47.7 300 CC-BY-4.0 no no");
    assert!(desk.run("models --from de --to fr").contains("may not exist"));
    assert_eq!(desk.json("models --from pl --json")[0]["to"], "en");
    let count = |options: &str| desk.json(&format!("models --json{options}")).as_array().unwrap().len();
    assert_eq!(count(""), count(" --from en") + count(" --to en"));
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
