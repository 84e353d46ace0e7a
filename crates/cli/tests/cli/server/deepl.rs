//! DeepL's protocol.

use serde_json::{Value, json};

use super::{FORM, JSON, Running, with_engines};

fn texts(server: &Running, request: Value) -> Vec<String> {
    let reply = server.post("/v2/translate", request).json();
    reply["translations"].as_array().unwrap().iter().map(|one| one["text"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn text_comes_as_json_a_form_or_a_query_and_finds_its_engine() {
    let desk = with_engines();
    desk.write("back.de", "der Hund schläft\n");
    desk.write("back.fr", "le chien dort\n");
    desk.run("build back --from de --to fr --parallel back.de back.fr");
    let server = Running::start(&desk, "back animals vault");
    let expected = json!({"detected_source_language": "EN", "text": "der Tresor ist voll", "billed_characters": 17});
    let form = "text=the+vault+is+full&text=wrong%20passphrase&target_lang=DE&auth_key=any";
    assert_eq!(server.send("POST /v2/translate", &[FORM], form).json()["translations"][0], expected);
    assert_eq!(server.get(&format!("/v1/translate?{form}")).json()["translations"][1]["text"], "falsches Kennwort");
    let mixed = json!({"text": ["The black horse eats, says the dog.", "Der Hund schläft nicht"], "target_lang": "FR"});
    let found = server.post("/v2/translate", mixed).json()["translations"].clone();
    assert_eq!(found[0]["text"], "Le cheval noir mange, dit le chien.");
    assert_eq!([0, 1].map(|at| found[at]["detected_source_language"].clone()), ["EN", "DE"]);

    let codes = |path: &str, field: &str| {
        server.get(path).json().as_array().unwrap().iter().map(|one| one[field].clone()).collect::<Vec<_>>()
    };
    assert_eq!(codes("/v2/languages", "language"), ["DE", "EN"]);
    assert_eq!(codes("/v2/languages?type=target", "name"), ["German", "French"]);
    assert_eq!(codes("/v3/languages?resource=translate_text", "usable_as_target"), [true, false, true]);
    assert_eq!(codes("/engines/vault/v3/languages?resource=glossary", "lang"), ["de", "en"]);
    assert!(codes("/v3/languages?resource=write", "lang").is_empty());
    assert!(server.get("/v2/usage").json()["character_count"].as_u64().unwrap() > 66);

    server.post("/v2/translate", json!({"text": ["a"], "target_lang": "JA"})).refuses(400, "message", "en to de");
    server.post("/v2/translate", json!({"target_lang": "DE"})).refuses(400, "message", "text is missing");
    server.send("POST /v2/translate", &[FORM], "text=%E4&target_lang=DE").refuses(400, "message", "UTF-8");
    server.send("POST /v2/translate", &[JSON], "{\"text\": [").refuses(400, "message", "JSON");
    server.get("/engines/none/v2/languages").refuses(404, "message", "no engine");
    let probe = json!({"text": ["test"], "source_lang": "en", "target_lang": "de"});
    assert_eq!(server.post("/engines/animals/v2/translate", probe).json()["translations"][0]["text"], "test");
}

#[test]
fn tags_and_escapes_come_back_as_they_were_sent() {
    let desk = with_engines();
    let server = Running::start(&desk, "animals");
    let sent = [
        "<x id=\"0\"></x>: the wolf eats, says the <x id='27'></x>.",
        "The <b  class=\"a&amp;b\">shy</b> cat &amp; <x>the dog</x>",
        "<doc>\n<p>The grey dog</p><p>The fox runs</p><!-- the cat --></doc>",
    ];
    let expected = [
        "<x id=\"0\"></x>: le loup mange, dit le <x id='27'></x>.",
        "Le chat <b  class=\"a&amp;b\">timide</b> &amp; <x>the dog</x>",
        "<doc>\n<p>Le chien gris</p><p>Le renard court</p><!-- the cat --></doc>",
    ];
    let request = json!({"text": sent, "target_lang": "FR", "tag_handling": "xml", "ignore_tags": ["x"]});
    assert_eq!(texts(&server, request), expected);
    let page = "<p title=\"The fox runs\">The <i>shy</i> cat</p><code>The dog</code>";
    let request = json!({"text": [page, ""], "target_lang": "FR", "tag_handling": "html"});
    assert_eq!(
        texts(&server, request),
        ["<p title=\"Le renard court\">Le chat <i>timide</i></p><code>The dog</code>", ""]
    );
}

#[test]
fn a_network_with_random_weights_keeps_weblates_placeholders() {
    let desk = crate::Desk::new();
    desk.run(&format!("build engine {} --memory old.po", crate::BUILD_OPTIONS));
    let server = Running::start(&desk, "engine");
    let sent = "<x id=\"0\"></x>open &quot;<x id=\"12\"></x>&quot; now<x id=\"20\"></x><x id=\"22\"></x>";
    let found = texts(&server, json!({"text": [sent], "target_lang": "DE", "tag_handling": "xml"})).remove(0);
    let plain = server.post("/translate", json!({"q": "[X0X]open \"[X12X]\" now[X20X][X22X]", "target": "de"})).json();
    for id in [0, 12, 20, 22] {
        assert_eq!(found.matches(&format!("<x id=\"{id}\"></x>")).count(), 1, "{found}");
        assert_eq!(plain["translatedText"].as_str().unwrap().matches(&format!("[X{id}X]")).count(), 1, "{plain}");
    }
}

#[test]
fn a_glossary_is_used_changed_and_kept_through_a_restart() {
    let desk = with_engines();
    let server = Running::start(&desk, "animals vault");
    let dictionary = |to: &str, entries: &str| json!({"source_lang": "en", "target_lang": to, "entries": entries});
    let create = |entries: &str| {
        server.post("/v3/glossaries", json!({"name": "pets", "dictionaries": [dictionary("fr", entries)]}))
    };
    create("cat\tmatou\ncat\tminet").refuses(400, "message", "entry 2");
    create("cat matou").refuses(400, "message", "separator");
    let id = create("cat\tmatou\r\n\r\ndog\tcabot").json()["glossary_id"].as_str().unwrap().to_owned();
    let request = |to: &str| json!({"text": ["The grey cat eats"], "target_lang": to, "glossary_id": id});
    assert_eq!(texts(&server, request("FR")), ["Le matou gris mange"]);
    assert_eq!(texts(&server, json!({"text": ["The grey cat eats"], "target_lang": "FR"})), ["Le chat gris mange"]);
    server.post("/v2/translate", request("DE")).refuses(400, "message", "no terms from en to de");
    let change = json!({"dictionaries": [dictionary("FR", "cat\tminet")]}).to_string();
    assert_eq!(server.send(&format!("PATCH /v3/glossaries/{id}"), &[JSON], &change).json()["name"], "pets");
    assert_eq!(texts(&server, request("FR")), ["Le minet gris mange"]);

    drop(server);
    let server = Running::start(&desk, "animals");
    assert_eq!(server.get(&format!("/v2/glossaries/{id}/entries")).body, "dog\tcabot\ncat\tminet");
    assert_eq!(texts(&server, request("FR")), ["Le minet gris mange"]);
    assert_eq!(server.send(&format!("DELETE /v2/glossaries/{id}"), &[], "").status, 204);
    server.post("/v2/translate", request("FR")).refuses(404, "message", "no such glossary");
    assert_eq!(Running::start(&desk, "animals").get("/v3/glossaries").json(), json!({"glossaries": []}));
}
