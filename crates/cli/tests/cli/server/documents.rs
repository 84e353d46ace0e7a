//! DeepL's protocol for documents.

use serde_json::{Value, json};

use super::{Reply, Running, with_engines};

const CUE: &str = "1\n00:00:01,000 --> 00:00:02,000\n";

fn ask(server: &Running, handle: &Value, ending: &str) -> Reply {
    let path = format!("/v2/document/{}{ending}", handle["document_id"].as_str().unwrap());
    server.post(&path, json!({"document_key": handle["document_key"]}))
}

/// Uploads a file, and gives its id and key with its last status.
fn finished(server: &Running, query: &str, name: &str, content: &str) -> (Value, Value) {
    let handle = server.upload(&format!("/v2/document?{query}"), ["file", name, content]).json();
    loop {
        let status = ask(server, &handle, "").json();
        if status["status"] == "done" || status["status"] == "error" {
            return (handle, status);
        }
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
}

#[test]
fn a_document_is_downloaded_once_and_only_with_its_key() {
    let desk = with_engines();
    let server = Running::start(&desk, "animals vault");
    let (handle, status) = finished(&server, "target_lang=DE", "film.srt", &format!("{CUE}- the vault is full\n"));
    assert_eq!(status, json!({"document_id": handle["document_id"], "status": "done"}));
    let stranger = json!({"document_id": handle["document_id"], "document_key": "0"});
    ask(&server, &stranger, "/result").refuses(404, "message", "no document");
    server.get(&format!("/download_file/{}", handle["document_id"].as_str().unwrap())).refuses(404, "error", "no such");
    assert_eq!(ask(&server, &handle, "/result").body, format!("{CUE}- der Tresor ist voll\n"));
    ask(&server, &handle, "/result").refuses(404, "message", "downloaded");
}

#[test]
fn a_document_follows_its_glossary_and_its_faults_are_told() {
    let desk = with_engines();
    let server = Running::start(&desk, "vault");
    let glossary = json!({
        "name": "a", "source_lang": "en", "target_lang": "de", "entries": "vault\tSafe", "entries_format": "tsv",
    });
    let made = server.post("/v2/glossaries", glossary).json();
    let query = format!("target_lang=DE&filename=a.txt&glossary_id={}", made["glossary_id"].as_str().unwrap());
    let (handle, _) = finished(&server, &query, "blob", "the vault is empty");
    assert!(ask(&server, &handle, "/result").body.contains("Safe"));

    let (handle, status) = finished(&server, "target_lang=DE", "film.vtt", CUE);
    assert!(status["error_message"].as_str().unwrap().starts_with("film.vtt:1: "), "{status}");
    ask(&server, &handle, "/result").refuses(400, "message", "WEBVTT");
    for (query, status, words) in [
        ("target_lang=JA", 400, "no engine"),
        ("target_lang=DE&output_format=pdf", 400, "output_format"),
        ("target_lang=DE&filename=a.pdf", 400, "not translated"),
        ("target_lang=DE&glossary_id=0", 404, "no such glossary"),
    ] {
        server.upload(&format!("/v2/document?{query}"), ["file", "a.txt", "a"]).refuses(status, "message", words);
    }
}
