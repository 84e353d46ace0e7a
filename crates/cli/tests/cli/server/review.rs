//! `lichen review`, through the routes that its page calls. The page's own tests are in `crates/server/web/test`.

use serde_json::{Value, json};

use super::{JSON, Running};
use crate::Desk;

const ICU: &str = r#"{"files": "{n, plural, one {# file} other {# files}}"}"#;

/// A project that translates one file into Polish.
fn project(ending: &str, source: &str, target: Option<&str>) -> Desk {
    let desk = Desk::new();
    let files = format!("source = \"texts/en.{ending}\"\ntarget = \"texts/{{language}}.{ending}\"");
    desk.write("lichen.toml", format!("source_language = \"en\"\nbase = \"none\"\n[[files]]\n{files}\n"));
    std::fs::create_dir(desk.path("texts")).unwrap();
    desk.write(&format!("texts/en.{ending}"), source);
    desk.write(&format!("texts/pl.{ending}"), target.unwrap_or_default());
    desk
}

fn review(desk: &Desk, options: &str) -> Running {
    let mut command = desk.command(format!("review --port 0 {options}").trim_end());
    command.env("XDG_STATE_HOME", desk.path("state")).env("XDG_CACHE_HOME", desk.path("cache"));
    Running::spawn(command)
}

impl Running {
    fn states(&self) -> Vec<Value> {
        let listing = self.get("/workbench/reviews/pl").json();
        listing["segments"].as_array().unwrap().iter().map(|segment| segment["state"].clone()).collect()
    }

    /// Confirms a text for a segment as `state` had it, and returns the outcome.
    fn confirm(&self, state: &Value, text: &str) -> Value {
        let edit = json!({"id": state["id"], "base": state["version"], "text": text, "confirms": true});
        let change = json!({"change": {"tab": "a", "kind": "action", "edits": [edit]}});
        self.post("/workbench/reviews/pl/edits", change).json()["outcomes"][0].clone()
    }

    /// The states, once each confirmed text is written, has failed or is in conflict.
    fn settled(&self) -> Vec<Value> {
        let is_pending =
            |state: &Value| state["is_kept"] == true && state["is_confirmed"] == true && state["rival"].is_null();
        let mut looks =
            (0..600).map(|_| self.states()).inspect(|_| std::thread::sleep(std::time::Duration::from_millis(20)));
        looks.find(|states| !states.iter().any(is_pending)).unwrap()
    }
}

#[test]
fn a_confirmation_is_written_in_each_format_and_undone_byte_for_byte() {
    let xliff = r#"<xliff version="1.2"><file source-language="en" original="a"><body><trans-unit id="a"><source>Open the door</source></trans-unit></body></file></xliff>"#;
    for (ending, source) in [
        ("json", "{\n  \"a\": \"Open the door\"\n}\n"),
        ("arb", "{\n  \"a\": \"Open the door\"\n}\n"),
        ("yml", "en:\n  a: Open the door\n"),
        ("properties", "a=Open the door\n"),
        ("strings", "\"a\" = \"Open the door\";\n"),
        ("ftl", "a = Open the door\n"),
        ("xml", "<resources>\n  <string name=\"a\">Open the door</string>\n</resources>\n"),
        ("resx", "<root>\n  <data name=\"a\"><value>Open the door</value></data>\n</root>\n"),
        ("po", "msgid \"Open the door\"\nmsgstr \"\"\n"),
        (
            "ts",
            "<TS><context><name>A</name><message><source>Open the door</source><translation type=\"unfinished\"/></message></context></TS>",
        ),
        ("xlf", xliff),
        ("md", "Open the door\n"),
    ] {
        let (desk, name) = (project(ending, source, None), format!("texts/pl.{ending}"));
        let server = review(&desk, "");
        let undo = || server.post("/workbench/reviews/pl/undo", json!({"tab": "a"})).json();
        server.confirm(&server.states()[0], "Zamknij drzwi");
        assert_eq!(server.settled()[0]["is_confirmed"], true, "{ending}");
        let first = [desk.read(&name), desk.read("lichen.lock")];
        assert!(first[0].contains("Zamknij drzwi") && first[1].contains("approved"), "{ending}: {first:?}");
        assert_eq!(desk.json("status --json")["languages"][0]["translated"], 1, "{ending}");

        server.confirm(&server.states()[0], "Rozewrzyj drzwi");
        server.settled();
        assert_eq!(desk.read(&name), first[0].replace("Zamknij", "Rozewrzyj"), "{ending}");
        undo();
        assert_eq!([desk.read(&name), desk.read("lichen.lock")], first, "{ending}");
        undo();
        assert_eq!(desk.read(&name), "", "{ending}");
    }
}

#[test]
fn editing_one_form_keeps_what_the_others_say() {
    let source = "files = { $n ->\n    [one] one file\n   *[other] { $n } files\n}\n";
    let target = "files = { $n ->\n    [one] jeden plik\n    [few] { $n } pliki\n   *[many] { $n } plików\n}\n";
    let desk = project("ftl", source, Some(target));
    let server = review(&desk, "");
    server.confirm(&server.states()[0], "pojedynczy plik");
    server.settled();
    let written = desk.read("texts/pl.ftl");
    assert!(written.contains("pojedynczy plik") && written.contains("*[other] { $n } plików"), "{written}");

    let target = r#"{"files": "{n, plural, =0 {brak} one {# plik} few {# pliki} many {# plików} other {# pliku}}"}"#;
    let desk = project("json", ICU, Some(target));
    let server = review(&desk, "");
    let state = server.states().swap_remove(0);
    server.confirm(&state, &state["text"].as_str().unwrap().replace("plik", "dokument"));
    assert!(server.settled()[0]["failure"].as_str().unwrap().contains("would be lost"));
    assert_eq!(desk.read("texts/pl.json"), target);
}

#[test]
fn a_confirmation_of_what_has_changed_unseen_is_not_written() {
    let desk = project("json", r#"{"a": "Open the door"}"#, Some(r#"{"a": "Otwórz drzwi"}"#));
    let server = review(&desk, "");
    let seen = server.states().swap_remove(0);
    desk.write("texts/pl.json", r#"{"a": "Uchyl drzwi"}"#);
    server.confirm(&seen, "Zamknij drzwi");
    let state = server.settled().swap_remove(0);
    assert!(state["rival"] == "Uchyl drzwi" || state["text"] == "Uchyl drzwi", "{state}");
    assert_eq!(server.confirm(&state, "")["problems"][0]["is_fatal"], true);
    assert_eq!(server.confirm(&seen, "Wyważ drzwi")["is_conflict"], true);
    assert_eq!(desk.read("texts/pl.json"), r#"{"a": "Uchyl drzwi"}"#);
}

#[test]
fn a_confirmation_that_a_killed_server_had_not_written_is_written_at_the_next_start() {
    let desk = project("json", r#"{"a": "Open the door"}"#, Some("{}"));
    let server = review(&desk, "");
    // This is how a sync keeps others from writing.
    let claim = std::fs::File::open(desk.path("lichen.toml")).unwrap();
    claim.lock().unwrap();
    assert_eq!(server.confirm(&server.states()[0], "Otwórz drzwi")["is_saved"], true);
    review(&desk, "").get("/workbench/reviews/pl").refuses(409, "error", "another Lichen");
    drop((server, claim));
    assert_eq!(desk.read("texts/pl.json"), "{}");
    let _server = review(&desk, "");
    assert!(desk.read("texts/pl.json").contains("Otwórz drzwi"));
}

#[test]
fn a_path_another_site_and_a_key_that_may_only_read_are_refused() {
    let desk = project("json", r#"{"a": "Open the door"}"#, Some("{}"));
    let server = review(&desk, "--key all --read-key look");
    for path in ["..", "..%2Fpl", "%2Ftmp", "de", "pl%2F..%2F.."] {
        let route = format!("GET /workbench/reviews/{path}");
        assert_eq!(server.send(&route, &["Authorization: Bearer all"], "").status, 404, "{path}");
    }
    assert_eq!(server.send("GET /workbench/../lichen.toml", &[], "").status, 404);
    let edits = |headers: &[&str]| server.send("POST /workbench/reviews/pl/edits", &[headers, &[JSON]].concat(), "{}");
    edits(&["Authorization: Bearer all", "Origin: http://other.example"]).refuses(403, "error", "another site");
    edits(&["Authorization: Bearer all", "Host: other.example"]).refuses(403, "error", "name");
    edits(&["Authorization: Bearer look"]).refuses(403, "error", "may only read");
    assert_eq!(server.send("GET /workbench/reviews/pl", &["Authorization: Bearer look"], "").status, 200);
    assert_eq!(server.get("/workbench/reviews/pl").status, 401);
}

#[test]
fn a_form_that_the_translator_did_without_follows_the_default() {
    let source = "en:\n  files:\n    one: one file\n    other: \"%{count} files\"\n";
    let target = "pl:\n  files:\n    one: jeden plik\n    other: \"%{count} plików\"\n";
    let desk = project("yml", source, Some(target));
    let server = review(&desk, "");
    let states = server.states();
    assert_eq!(states.iter().filter(|state| state["text"] == "%{count} plików").count(), 3, "{states:?}");
    server.confirm(&states[3], "%{count} dokumentów");
    server.settled();
    let target = target.replace("plików", "dokumentów");
    assert_eq!(desk.read("texts/pl.yml"), target);
    server.confirm(&server.states()[0], "%{count} dokumenty");
    server.settled();
    assert_eq!(desk.read("texts/pl.yml").replace("    few: \"%{count} dokumenty\"\n", "*").len(), target.len() + 1);
}
