//! `--json`, and the notes on drafts.

use serde_json::{Value, json};

use crate::learning::with_engine;
use crate::{BUILD_OPTIONS, Desk};

fn explained(desk: &Desk, options: &str, line: &str) -> Value {
    serde_json::from_str(&desk.translate(&format!("{options} --json"), line)).unwrap()
}

fn each(list: &Value, field: &str) -> Value {
    list.as_array().unwrap().iter().map(|one| one[field].clone()).collect()
}

#[test]
fn each_word_has_its_origin_its_link_and_its_place() {
    let desk = with_engine();
    desk.write("terms.csv", "en,fr\nfox,goupil\n");
    let found = explained(&desk, "--engine engine --glossary terms.csv", "The tired fox eats %d.\n");
    assert_eq!(found["translation"], "Le goupil fatigué mange %d.");
    let words = &found["words"];
    assert_eq!(each(words, "origin"), json!(["memory", "glossary", "memory", "memory", "copy"]));
    assert_eq!(each(words, "links"), json!([[0], [2], [1], [3], [4]]));
    assert_eq!([each(words, "start"), each(words, "end")], [json!([0, 3, 10, 18, 24]), json!([2, 9, 17, 23, 26])]);
    assert_eq!(found["terms"], json!([{"source": "fox", "target": "goupil"}]));
    let cited = &found["matches"][words[2]["pair"].as_u64().unwrap() as usize];
    assert!(cited["target"].as_str().unwrap().contains("fatigué") && cited["origin"] == "fr", "{found}");
    assert_eq!(found["matches"][0]["source"], "The tired fox eats, says the fox.");
    assert!(!found["alternatives"].as_array().unwrap().is_empty());
}

#[test]
fn confidence_falls_as_the_memory_knows_less() {
    let desk = with_engine();
    let lines =
        ["The grey cat eats, says the cat.", "The black horse eats, says the horse.", "The purple zebra gallops away."];
    let found = lines.map(|line| explained(&desk, "--engine engine", line));
    assert!(found.iter().map(|one| one["confidence"].as_f64().unwrap()).is_sorted_by(|a, b| a > b), "{found:?}");
    assert!(found[0]["confidence"] == 1.0 && found[0]["matches"][0]["similarity"] == 1.0);
}

#[test]
fn a_networks_words_are_its_own_and_reasons_change_no_translation() {
    let desk = Desk::new();
    let options = format!("{BUILD_OPTIONS} --memory old.po");
    let line = "Öffne <b>the vault</b>. Keep %s!\n";
    for method in ["neural", "guided"] {
        let options = format!("{options} --method {method}");
        let found = explained(&desk, &options, line);
        let text = found["translation"].as_str().unwrap();
        assert_eq!(text, desk.translate(&options, line).trim_end());
        for word in found["words"].as_array().unwrap() {
            let [start, end] = ["start", "end"].map(|edge| word[edge].as_u64().unwrap() as usize);
            assert_eq!(word["text"], text.chars().take(end).skip(start).collect::<String>());
            assert!(
                (0.0..=1.0).contains(&word["confidence"].as_f64().unwrap())
                    && (method == "guided" || word["origin"] != "memory")
            );
        }
    }
}

#[test]
fn drafts_carry_a_note_where_their_format_has_one() {
    let desk = with_engine();
    let options = "translate --engine engine";
    let exact = "The grey cat eats, says the cat.";
    let checksum = crc32fast::hash(desk.translate("--engine engine", exact).trim_end().as_bytes());
    let note = format!("Lichen: exact match, confidence 100%, checksum {checksum:08x}");
    desk.write(
        "a.po",
        format!("#. A hint\n#: a.c:1\nmsgid \"{exact}\"\nmsgstr \"\"\n\nmsgid \"The cat eats.\"\nmsgstr \"\"\n"),
    );
    let draft = desk.run(&format!("{options} a.po"));
    assert!(
        draft.contains(&format!("#. A hint\n#. {note}\n#: a.c:1\n#, fuzzy\n"))
            && draft.contains("#. Lichen: 60% match, confidence "),
        "{draft}"
    );
    assert!(!desk.run(&format!("{options} a.po --no-notes")).contains("Lichen:"));

    let unit = format!("<trans-unit id='1'><source>{exact}</source><note>Old</note></trans-unit>");
    desk.write("1.xlf", format!("<xliff version='1.2'><file source-language='en'><body>{unit}</body></file></xliff>"));
    assert!(
        desk.run(&format!("{options} 1.xlf"))
            .contains(&format!("</target><note from=\"Lichen\">{note}</note><note>Old"))
    );
    let segment = format!("<segment><source>{exact}</source></segment>");
    let units = format!("<unit id='1'>{segment}</unit><unit id='2'><notes><note>Old</note></notes>{segment}</unit>");
    desk.write("2.xlf", format!("<xliff version='2.0' srcLang='en'><file id='f'>{units}</file></xliff>"));
    let draft = desk.run(&format!("{options} 2.xlf"));
    let note = format!("<note category=\"Lichen\">{note}</note></notes><segment");
    assert!(draft.contains(&format!("'1'><notes>{note}")) && draft.contains(&format!("Old</note>{note}")), "{draft}");
}
