//! Clients that stall or go away, and clients that hide their placeholders.

use std::io::Write;
use std::net::TcpStream;
use std::time::{Duration, Instant};

use serde_json::json;

use super::{JSON, Reply, Running, with_engines};
use crate::{BUILD_OPTIONS, Desk};

#[test]
#[cfg(unix)]
fn no_stalled_client_holds_up_a_signal() {
    let desk = with_engines();
    let mut server = Running::start(&desk, "vault");
    let whole = format!("GET /health HTTP/1.1\r\nHost: {}\r\n\r\n", server.address);
    let connect = |sent: &str| {
        let mut stream = TcpStream::connect(&server.address).unwrap();
        stream.write_all(sent.as_bytes()).unwrap();
        stream
    };
    let _stalled = ["", "GET /hea", &whole, &format!("{whole}GET /hea")].map(connect);
    let without_body = server.begin("POST /api/translate", &[JSON, "Expect: 100-continue"], 50);
    assert_eq!(Reply::read(&without_body).status, 100);
    let began = Instant::now();
    let signal = format!("kill -TERM {}", server.child.id());
    assert!(std::process::Command::new("sh").args(["-c", &signal]).status().unwrap().success());
    Reply::read(&without_body).refuses(503, "error", "stopping");
    assert!(server.child.wait().unwrap().success() && began.elapsed() < Duration::from_secs(20));
}

#[test]
fn a_long_job_stops_when_its_client_has_gone() {
    let desk = Desk::new();
    desk.run(&format!("build vault {BUILD_OPTIONS} --memory old.po"));
    let server = Running::start(&desk, "vault --threads 1");
    let texts = (0..4000).map(|number| format!("{}{number}", "the vault is empty and ".repeat(10)));
    let long = json!({"texts": Vec::from_iter(texts), "alternatives": 19}).to_string();
    let abandoned = [(); 2].map(|()| {
        let mut stream = server.begin("POST /api/translate", &[JSON], long.len());
        stream.write_all(long.as_bytes()).unwrap();
        stream
    });
    std::thread::sleep(Duration::from_secs(2));
    drop(abandoned);
    // Only two long jobs run at once, so this one waits for one of those to end.
    let next = json!({"texts": vec!["wrong passphrase"; 1000]}).to_string();
    let mut stream = server.begin("POST /api/translate", &[JSON], next.len());
    stream.write_all(next.as_bytes()).unwrap();
    assert_eq!(Reply::read(&stream).status, 200);
    assert_eq!(server.metric("lichen_texts_total"), 1000);
}

#[test]
fn hidden_placeholders_keep_their_order_in_every_protocol() {
    let desk = Desk::new();
    desk.write("en", "move <x1/> to <x2/>\ncopy <x1/> to %d\n");
    desk.write("de", "nach <x2/> kommt <x1/>\nnach %d kopiere <x1/>\n");
    desk.run("build phrases --from en --to de --parallel en de");
    desk.run(&format!("build network {BUILD_OPTIONS} --parallel en de"));
    for engine in ["phrases", "network"] {
        let server = Running::start(&desk, engine);
        for (verb, [first, second]) in [
            ("move", ["[X5X]", "[X11X]"]),
            ("move", ["<x0/>", "<x1/>"]),
            ("move", ["<x id=\"5\"></x>", "<x id=\"11\"></x>"]),
            ("copy", ["[X5X]", "%d"]),
            ("move", ["<x1/>", "<x2/>"]),
        ] {
            let text = format!("{verb} {first} to {second}");
            let handling = if first.contains("id=") { json!("xml") } else { json!(null) };
            let deepl = json!({"text": [text], "target_lang": "DE", "tag_handling": handling});
            let mut drafts = vec![server.post("/v2/translate", deepl).json()["translations"][0]["text"].clone()];
            if handling.is_null() {
                let libre = server.post("/translate", json!({"q": text, "target": "de", "alternatives": 3})).json();
                drafts.push(libre["translatedText"].clone());
                drafts.extend(libre["alternatives"].as_array().unwrap().clone());
                let query = text.replace('%', "%25").replace(' ', "+").replace('<', "%3C").replace('>', "%3E");
                let apertium = server.get(&format!("/translate?langpair=en%7Cde&q={query}")).json();
                drafts.push(apertium["responseData"]["translatedText"].clone());
            }
            if first == "<x1/>" {
                drafts.push(
                    server.post("/api/translate", json!({"texts": text})).json()["translations"][0]["text"].clone(),
                );
            }
            for draft in drafts.iter().map(|draft| draft.as_str().unwrap()) {
                assert!(draft.find(first).unwrap() < draft.find(second).unwrap(), "{engine}: {draft}");
            }
        }
    }
}
