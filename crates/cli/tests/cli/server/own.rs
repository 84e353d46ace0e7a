//! Lichen's own routes, and the life of a server.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use serde_json::{Value, json};

use super::{JSON, Reply, Running, with_engines};

fn translated(server: &Running, text: &str) -> Value {
    server.post("/api/translate", json!({"texts": [text]})).json()["translations"][0].clone()
}

/// The bound only keeps a failure from hanging.
#[track_caller]
fn wait_until(is_so: impl Fn() -> bool) {
    assert!((0..2400).any(|_| is_so() || (std::thread::sleep(Duration::from_millis(50)), false).1));
}

#[test]
fn what_is_learned_or_forgotten_by_either_way_holds_for_the_next_request() {
    let desk = with_engines();
    let server = Running::start(&desk, "vault");
    let learned = server.post("/api/learn", json!({"pairs": [{"source": "Seal it", "target": "Versiegeln"}]})).json();
    assert_eq!(learned, json!({"pairs": 1, "terms": 0, "unchanged": 0}));
    assert_eq!(
        translated(&server, "Seal it"),
        json!({"text": "Versiegeln", "origin": "memory", "notes": [], "alternatives": []})
    );
    assert_eq!(desk.translate("--engine vault", "Seal it\n"), "Versiegeln\n");
    desk.run("learn vault --pair Rotate Wechseln");
    assert_eq!(translated(&server, "Rotate")["text"], "Wechseln");
    assert_eq!(server.post("/api/forget", json!({"source": "Rotate"})).json()["pairs"], 1);
    assert_ne!(translated(&server, "Rotate")["origin"], "memory");

    let memory = ["memory", "more.tsv", "en\tde\nPrune\tAusdünnen\n"];
    assert_eq!(server.upload("/api/learn", memory).json()["pairs"], 1);
    assert_eq!(translated(&server, "Prune")["text"], "Ausdünnen");
    assert_eq!(server.upload("/api/forget", memory).json()["pairs"], 1);
    assert_eq!(server.upload("/api/learn", ["glossary", "terms.csv", "en,de\nvault,Safe\n"]).json()["terms"], 1);
    assert!(translated(&server, "the vault is empty")["text"].as_str().unwrap().contains("Safe"));
    let info = desk.json("info vault --json");
    let listed = server.get("/api/engines").json();
    assert_eq!(
        listed["engines"],
        json!([{"name": "vault", "from": "en", "to": "de", "pairs": info["pairs"], "terms": 1}])
    );

    server.post("/api/learn", json!({"pairs": [{"source": " ", "target": "a"}]})).refuses(400, "error", "blank");
    server.post("/api/learn", json!({"pairs": [{"source": "a"}]})).refuses(400, "error", "target");
    server.post("/api/forget", json!({})).refuses(400, "error", "what to forget");
    server.get("/api/learn").refuses(405, "error", "method");
    std::fs::remove_file(desk.path("vault/manifest.json")).unwrap();
    server.post("/api/learn", json!({"pairs": [{"source": "a", "target": "b"}]})).refuses(500, "error", "manifest");
    assert!(server.get("/api/engines").json()["engines"][0]["error"].is_string());
}

#[test]
fn reasons_are_the_command_lines_and_a_beginning_is_completed() {
    let desk = with_engines();
    let server = Running::start(&desk, "--dir .");
    let source = "The black horse eats.";
    server.post("/api/translate", json!({"texts": source})).refuses(400, "error", "engine is missing");
    let found = server.post("/api/translate", json!({"engine": "animals", "texts": source, "reasons": true})).json();
    let expected: Value = serde_json::from_str(&desk.translate("--engine animals --json", source)).unwrap();
    for field in ["confidence", "words", "source_words", "matches", "terms"] {
        assert_eq!(found["translations"][0]["reasons"][field], expected[field]);
    }
    let begun = json!({"engine": "animals", "source": source, "typed": "Un cheval n"});
    assert_eq!(server.post("/api/complete", begun).json()["text"], "Un cheval noir mange.");
    for (path, methods) in server.get("/openapi.json").json()["paths"].as_object().unwrap() {
        let method = methods.as_object().unwrap().keys().next().unwrap().to_uppercase();
        assert!([200, 400].contains(&server.send(&format!("{method} {path}"), &[], "").status), "{path}");
    }
}

#[test]
fn many_clients_share_batches_and_each_gets_its_own_answer() {
    let desk = with_engines();
    let server = Running::start(&desk, "animals");
    let body = |number: usize| json!({"texts": format!("The grey dog eats {number}")}).to_string();
    let mut streams: Vec<TcpStream> =
        (0..64).map(|at| server.begin("POST /api/translate", &[JSON], body(at).len())).collect();
    streams.iter_mut().zip(0..).for_each(|(stream, at)| stream.write_all(body(at).as_bytes()).unwrap());
    for (stream, at) in streams.iter().zip(0..) {
        assert_eq!(Reply::read(stream).json()["translations"][0]["text"], format!("Le chien gris mange {at}"));
    }
    assert!(server.metric("lichen_texts_total") == 64 && server.metric("lichen_batches_total") < 64);
    // Too many for a batch.
    let found = server.post("/api/translate", json!({"texts": vec!["The fox runs"; 500]})).json();
    assert_eq!(found["translations"][499]["text"], "Le renard court");
}

#[test]
fn many_learned_pairs_are_merged_in_the_background() {
    let desk = with_engines();
    let server = Running::start(&desk, "vault");
    let pair = |at| json!({"source": format!("shelf {at}"), "target": format!("Fach {at}")});
    server.post("/api/learn", json!({"pairs": Vec::from_iter((0..250).map(pair))})).json();
    wait_until(|| server.metric("lichen_merges_total") == 1);
    assert!(
        serde_json::from_str::<Value>(&desk.read("vault/manifest.json")).unwrap()["recent"].as_u64().unwrap_or(0) == 0
    );
    assert_eq!(translated(&server, "shelf 249")["text"], "Fach 249");
}

#[cfg(unix)]
#[test]
fn a_signal_lets_the_request_in_flight_finish() {
    let desk = with_engines();
    let mut server = Running::start(&desk, "vault");
    let body = r#"{"texts": "the vault is full"}"#;
    let mut stream = server.begin("POST /api/translate", &[JSON, "Expect: 100-continue"], body.len());
    assert_eq!(Reply::read(&stream).status, 100);
    let signal = format!("kill -TERM {}", server.child.id());
    assert!(std::process::Command::new("sh").args(["-c", &signal]).status().unwrap().success());
    wait_until(|| TcpStream::connect(&server.address).is_err());
    stream.write_all(body.as_bytes()).unwrap();
    assert_eq!(Reply::read(&stream).json()["translations"][0]["text"], "der Tresor ist voll");
    let mut log = String::new();
    server.child.stderr.take().unwrap().read_to_string(&mut log).unwrap();
    assert!(server.child.wait().unwrap().success() && log.is_empty(), "{log}");
}

/// A limit of zero on the size of files makes every write fail as on a full disk, and needs no privileges.
#[cfg(unix)]
#[test]
fn a_server_with_no_room_answers_507_and_goes_on_translating() {
    let desk = with_engines();
    let manifest = desk.read("vault/manifest.json");
    let mut limited = std::process::Command::new("sh");
    let script = r#"trap '' XFSZ; ulimit -f 0; exec "$0" serve --port 0 --quiet vault"#;
    limited.args(["-c", script, env!("CARGO_BIN_EXE_lichen")]).current_dir(desk.path("")).env("LICHEN_DEVICE", "cpu");
    let server = Running::spawn(limited);
    let pair = |target: &str| json!({"pairs": [{"source": "Seal it", "target": target}]});
    server.post("/api/learn", pair("Versiegeln")).refuses(507, "error", "the engine is as it was");
    server.post("/api/learn", pair(" ")).refuses(400, "error", "blank");
    let memory = ["memory", "more.tsv", "en\tde\nPrune\tAusdünnen\n"];
    server.upload("/api/learn", memory).refuses(507, "error", "room");
    let glossary = json!({"name": "terms", "source_lang": "en", "target_lang": "de", "entries": "vault\tSafe"});
    server.post("/v2/glossaries", glossary).refuses(507, "message", "room");
    assert_ne!(translated(&server, "Seal it")["origin"], "memory");
    assert_eq!(desk.read("vault/manifest.json"), manifest);
}

#[test]
fn a_request_is_logged_by_its_route_without_its_text_or_key() {
    let desk = with_engines();
    let mut server = Running::start(&desk, "vault -vvv --key sesame");
    server.get("/engines/vault/translate?q=marmot&langpair=en%7Cde&key=sesame").json();
    assert_eq!(server.get("/marmot").status, 404);
    server.child.kill().unwrap();
    let mut log = String::new();
    server.child.stderr.take().unwrap().read_to_string(&mut log).unwrap();
    assert!(log.contains(r#"method=GET route="/engines/{engine}/translate" status=200"#), "{log}");
    assert!(log.contains("status=404") && !log.contains("marmot") && !log.contains("sesame"), "{log}");
}
