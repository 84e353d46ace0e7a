//! Which engine answers for a language.

use serde_json::{Value, json};

use super::Running;
use crate::Desk;

/// Serves an engine for each pair. Each translates "who" as its own target's tag.
fn serve(desk: &Desk, pairs: &[(&str, &str)]) -> Running {
    desk.write("source", "who\n");
    for (number, (from, to)) in pairs.iter().enumerate() {
        desk.write("target", format!("{to}\n"));
        desk.run(&format!("build all/{number} --from {from} --to {to} --parallel source target"));
    }
    Running::start(desk, "--dir all")
}

#[test]
fn the_closest_engine_answers_and_never_one_in_another_script() {
    let desk = Desk::new();
    std::fs::create_dir(desk.path("all")).unwrap();
    let targets = ["zh_Hant", "sr@latin", "de@informal", "de_DE", "de@formal", "he", "nb", "tl", "pt_BR"];
    let server = serve(&desk, &[&targets.map(|to| ("en", to))[..], &[("zh_TW", "fr")]].concat());
    let libre = |from: &str, to: &str| server.post("/translate", json!({"q": "who", "source": from, "target": to}));
    for (asked, expected) in [
        ("zh-HK", "zh_Hant"),
        ("zt", "zh_Hant"),
        ("sr_RS_#Latn", "sr@latin"),
        ("b+sr+Latn", "sr@latin"),
        ("de", "de_DE"),
        ("de-AT", "de_DE"),
        ("de@formal", "de@formal"),
        ("iw", "he"),
        ("no", "nb"),
        ("fil", "tl"),
        ("pt-rBR", "pt_BR"),
    ] {
        assert_eq!(libre("en-GB", asked).json()["translatedText"], expected, "{asked}");
    }
    for (from, to) in [("en", "zh"), ("en", "zh-Hans"), ("en", "sr"), ("en", "nn"), ("en", "pt-PT"), ("zh-CN", "fr")] {
        libre(from, to).refuses(400, "error", "no engine here");
    }

    let deepl = |request: Value| server.post("/v2/translate", request).json()["translations"][0]["text"].clone();
    assert_eq!(deepl(json!({"text": ["who"], "target_lang": "DE", "formality": "less"})), "de@informal");
    assert_eq!(deepl(json!({"text": ["who"], "target_lang": "HE", "formality": "prefer_more"})), "he");
    assert_eq!(deepl(json!({"text": ["who"], "source_lang": "ZH", "target_lang": "FR"})), "fr");
    let listed = server.get("/v2/languages?type=target").json();
    let find = |code: &str| listed.as_array().unwrap().iter().find(|one| one["language"] == code);
    assert_eq!(find("DE").unwrap()["supports_formality"], true);
    assert!(find("ZH-HANT").is_some() && find("FIL").is_some() && find("ZH").is_none() && find("SR").is_none());
}
