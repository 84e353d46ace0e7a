//! LibreTranslate's protocol, and Apertium's.

use serde_json::json;

use super::{FORM, Running, with_engines};

#[test]
fn one_text_gets_one_answer_and_a_list_gets_lists() {
    let desk = with_engines();
    let server = Running::start(&desk, "vault animals");
    let form = server.send("POST /translate", &[FORM], "q=the+vault+is+full&source=en&target=de");
    assert_eq!(form.json(), json!({"translatedText": "der Tresor ist voll"}));
    let request =
        json!({"q": ["The grey dog [X9X]", ""], "source": "auto", "target": "fr", "alternatives": 2, "api_key": ""});
    let found = server.post("/translate", request).json();
    assert_eq!(found["translatedText"], json!(["Le chien gris [X9X]", ""]));
    assert_eq!([0, 1].map(|at| found["alternatives"][at].as_array().unwrap().len()), [2, 0]);
    assert_eq!(found["detectedLanguage"][0]["language"], "en");
    assert_eq!(server.get("/languages").json()[1], json!({"code": "en", "name": "English", "targets": ["de", "fr"]}));
    for (text, code) in [("Der Tresor ist leider nicht mehr vorhanden", "de"), ("Le chien dort dans la maison", "fr")] {
        assert_eq!(server.post("/detect", json!({"q": text})).json()[0]["language"], code);
    }
    server.post("/translate", json!({"q": "a", "source": "de", "target": "en"})).refuses(400, "error", "no engine");
    server.post("/translate", json!({"q": 1, "target": "de"})).refuses(400, "error", "strings");
}

#[test]
fn a_suggestion_is_the_next_answer_wherever_its_placeholders_stand() {
    let desk = with_engines();
    let server = Running::start(&desk, "vault");
    let suggestion =
        json!({"q": "Move [X5X] to [X11X]", "s": "[X5X] kommt nach [X11X]", "source": "en", "target": "de"});
    assert_eq!(server.post("/suggest", suggestion).json(), json!({"success": true}));
    let found = server.post("/translate", json!({"q": "Move [X5X] to [X17X]", "target": "de"})).json();
    assert_eq!(found["translatedText"], "[X5X] kommt nach [X17X]");
}

#[test]
fn a_file_comes_back_as_the_command_line_drafts_it() {
    let desk = with_engines();
    let server = Running::start(&desk, "vault");
    desk.write("page.html", "<p>Open the <b>vault</b></p>");
    desk.write("lines.txt", "wrong passphrase\r\n\r\nthe vault is empty");
    let route = "/translate_file?source=en&target=de";
    for name in ["new.po", "page.html", "lines.txt"] {
        let reply = server.upload(route, ["file", &format!("../ä {name}"), &desk.read(name)]).json();
        let address = reply["translatedFileUrl"].as_str().unwrap();
        let file = server.get(address.strip_prefix(&format!("http://{}", server.address)).unwrap());
        assert_eq!(file.body, desk.run(&format!("translate --engine vault {name}")));
        assert!(
            file.head.contains("application/octet-stream")
                && file.head.contains("attachment; filename*=UTF-8''%C3%A4%20")
        );
    }
    let broken = server.upload(route, ["file", "broken.po", "msgid \"a"]);
    broken.refuses(400, "error", "broken.po:1");
    assert!(!broken.body.contains("/broken.po"), "{}", broken.body);
    server.upload(route, ["file", "letter.docx", "PK"]).refuses(
        400,
        "error",
        "letter.docx: its zip archive is damaged",
    );
    server.upload(route, ["file", "letter.pdf", "%PDF"]).refuses(400, "error", ".docx");
    let settings = server.get("/frontend/settings").json();
    let endings = settings["supportedFilesFormat"].as_array().unwrap();
    assert!([".txt", ".po", ".srt", ".odt"].iter().all(|&ending| endings.contains(&ending.into())), "{endings:?}");
    assert_eq!((&settings["keyRequired"], &settings["language"]["target"]["code"]), (&json!(false), &json!("de")));
    server.get("/download_file/0.new.po").refuses(404, "error", "expired");
}

#[test]
fn omegat_is_answered_as_apertium_would() {
    let desk = with_engines();
    desk.run("build brazil --from en-US --to pt-BR --parallel en fr");
    let server = Running::start(&desk, "animals brazil --key a+b");
    let ask = |pair: &str, key: &str| {
        server.get(&format!("/translate?q=The+%3Cf0%3Eshy%3C%2Ff0%3E+cat&markUnknown=no&langpair={pair}&key={key}"))
    };
    let data = json!({"translatedText": "Le chat <f0>timide</f0>"});
    for pair in ["en_US|fr_FR", "eng%7Cfra", "en_GB|pt_BR", "en|por"] {
        assert_eq!(
            ask(pair, "a+b").json(),
            json!({"responseData": data, "responseDetails": null, "responseStatus": 200})
        );
    }
    ask("en|pt_PT", "a+b").refuses(400, "explanation", "en-US to pt-BR");
    ask("en|fr", "").refuses(401, "responseDetails", "needs a key");
    server.send("POST /translate", &[FORM], "q=a&langpair=en&key=a%2Bb").refuses(400, "explanation", "en|de");
    let pairs = server.get("/listPairs").json()["responseData"].clone();
    assert_eq!(pairs[0], json!({"sourceLanguage": "eng", "targetLanguage": "fra"}));
    assert_eq!(pairs[2], json!({"sourceLanguage": "eng", "targetLanguage": "por_BR"}));
}
