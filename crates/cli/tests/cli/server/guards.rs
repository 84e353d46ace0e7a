//! Keys, other sites' pages, and limits.

use std::io::Write;

use serde_json::json;

use super::{FORM, JSON, Reply, Running, with_engines};

const SUGGESTION: &str = "q=Seal&s=Siegel&source=en&target=de";

#[test]
fn keys_separate_reading_from_learning() {
    let desk = with_engines();
    let server = Running::start(&desk, "vault --key owner --read-key guest,other");
    let with = |key: &str, route: &str, body: &str| server.send(route, &[FORM, &format!("Authorization: {key}")], body);
    server.get("/v2/usage").refuses(403, "message", "needs a key");
    server.get("/metrics").refuses(401, "error", "needs a key");
    server.post("/translate", json!({"q": "a", "target": "de", "api_key": "gues"})).refuses(403, "error", "wrong");
    server.post("/translate", json!({"q": "a", "target": "de", "api_key": "guest"})).json();
    with("DeepL-Auth-Key other", "POST /v2/translate", "text=a&target_lang=DE").json();
    for route in ["POST /suggest", "POST /api/learn", "POST /api/forget", "POST /engines/vault/suggest"] {
        with("Bearer guest", route, SUGGESTION).refuses(403, "error", "only read");
    }
    for route in ["POST /v2/glossaries", "POST /v3/glossaries", "PATCH /v3/glossaries/a", "DELETE /v3/glossaries/a"] {
        with("Bearer guest", route, "").refuses(403, "message", "only read");
    }
    assert_eq!(with("Bearer guest", "GET /v3/languages?resource=glossary", "").json(), json!([]));
    assert_ne!(desk.translate("--engine vault", "Seal\n"), "Siegel\n");
    with("Bearer owner", "POST /suggest", SUGGESTION).json();
    assert_eq!(desk.translate("--engine vault", "Seal\n"), "Siegel\n");
    assert_eq!(["/health", "/languages", "/listPairs"].map(|path| server.get(path).status), [200; 3]);
}

#[test]
fn another_sites_page_can_neither_read_nor_teach() {
    let desk = with_engines();
    let server = Running::start(&desk, "vault --allow-host MT.example.org");
    let foreign: [&[&str]; 6] = [
        &["Origin: https://other.example"],
        &["Origin: null"],
        &["Origin: http://127.0.0.1:1", "Sec-Fetch-Site: same-site"],
        &["Sec-Fetch-Site: cross-site", "Sec-Fetch-Dest: script"],
        &["Host: other.example", "Origin: http://other.example", "Sec-Fetch-Site: same-origin"],
        &["Host: localhost.other.example"],
    ];
    for headers in foreign {
        assert_eq!(server.send("POST /suggest", headers, SUGGESTION).status, 403, "{headers:?}");
        assert_eq!(server.send("GET /translate?q=a&langpair=en|de", headers, "").status, 403, "{headers:?}");
    }
    assert_eq!(server.metric("lichen_learned_pairs_total"), 0);
    let own: [&[&str]; 4] = [
        &["Host: localhost:80", "Origin: http://localhost:80"],
        &["Host: [::1]:80"],
        &["Host: mt.example.org"],
        &["Origin: https://mt.example.org"],
    ];
    for headers in own {
        let reply = server.send("POST /suggest", headers, SUGGESTION);
        assert!(reply.status == 200 && !reply.head.contains("access-control"), "{headers:?}");
    }
}

#[test]
fn too_much_is_refused_in_each_protocol_before_it_is_sent() {
    let desk = with_engines();
    let server = Running::start(&desk, "vault");
    for (path, field) in [("/v2/translate", "message"), ("/translate", "error"), ("/listPairs", "explanation")] {
        Reply::read(&server.begin(&format!("POST {path}"), &[JSON], 2 << 20)).refuses(413, field, "1 MiB");
    }
    server.send("POST /api/translate", &[JSON], &" ".repeat(20 << 20)).refuses(413, "error", "1 MiB");
    server.post("/translate", json!({"q": vec![""; 5001], "target": "de"})).refuses(413, "error", "5000 texts");

    // Uploads that stop a byte short hold more than all the room for bodies, so one is turned away.
    let bytes = vec![b' '; (32 << 20) - 1];
    let (sender, replies) = std::sync::mpsc::channel();
    for _ in 0..9 {
        let mut stream = server.begin("POST /v3/glossaries", &[JSON], 32 << 20);
        let sender = sender.clone();
        _ = stream.write_all(&bytes);
        std::thread::spawn(move || {
            stream.peek(&mut [0]).is_ok_and(|read| read > 0).then(|| sender.send(Reply::read(&stream)))
        });
    }
    let reply = replies.recv().unwrap();
    reply.refuses(429, "message", "try again");
    assert!(reply.head.contains("retry-after: 1"));
}

#[test]
fn a_server_that_cannot_start_says_why() {
    let desk = with_engines();
    desk.refuses("serve --port 0", "nothing to serve");
    desk.refuses("serve --port 0 missing", "no such engine");
    desk.refuses("serve --port 0 --dir vault", "this is an engine");
    desk.refuses("serve --port 0 vault --key a&b", "choose another");
    desk.refuses("serve --port 0 vault --host 0.0.0.0", "--allow-anyone");
    let server = Running::start(&desk, "vault");
    desk.refuses(&format!("serve vault --port {}", server.address.rsplit(':').next().unwrap()), "--port");
}
