//! Hierarchical rules. The pairs are model-written.

use serde_json::{Value, json};

use crate::Desk;

const BUILD_OPTIONS: &str = "--from en --to de --parallel en de --hierarchical --tune none";

/// The German verb depends on a word that comes after its object, which is never "sock" here.
fn with_parted_verbs() -> Desk {
    let things = [["cap", "Mütze"], ["jacket", "Jacke"], ["vest", "Weste"], ["blouse", "Bluse"], ["sock", "Socke"]];
    let kinds = [["old", "alte"], ["new", "neue"], ["red", "rote"]];
    let frames = [
        ["we take # off", "wir ziehen # aus"],
        ["we take # along", "wir nehmen # mit"],
        ["we pull # down", "wir ziehen # herunter"],
        ["we see #", "wir sehen #"],
    ];
    let desk = Desk::new();
    let mut texts = [String::new(), String::new()];
    for (thing, kind) in things.iter().flat_map(|thing| kinds.map(|kind| (thing, kind))) {
        for frame in frames.iter().filter(|frame| thing[0] != "sock" || frame[0] == "we see #") {
            for (side, article) in ["the", "die"].into_iter().enumerate() {
                texts[side] += &(frame[side].replace('#', &[article, kind[side], thing[side]].join(" ")) + "\n");
            }
        }
    }
    desk.write("en", &texts[0]);
    desk.write("de", &texts[1]);
    desk
}

/// The words that some steps write.
fn written(steps: &Value) -> Vec<&str> {
    let of_step = |step| {
        let step: &Value = step;
        step["target"].as_array().unwrap().iter().flat_map(move |symbol| match symbol.as_u64() {
            Some(gap) => written(&step["gaps"][gap as usize]),
            None => vec![symbol.as_str().unwrap()],
        })
    };
    steps.as_array().unwrap().iter().flat_map(of_step).collect()
}

#[test]
fn a_rule_joins_words_across_a_gap_and_each_derivation_writes_its_translation() {
    let desk = with_parted_verbs();
    desk.run(&format!("build engine {BUILD_OPTIONS}"));
    desk.write("input", "we take the old sock off\n");
    let found = desk.json("translate --engine engine input --json --n-best 30");
    assert_eq!(found["translation"], "wir ziehen die alte Socke aus");
    assert_eq!(found["derivations"][0]["source"], json!(["we", "take", "the", "old", "sock", "off"]));
    let list = found["n_best"].as_array().unwrap();
    for one in list {
        let steps = written(&one["derivations"][0]["steps"]).join(" ");
        assert_eq!(steps.to_lowercase(), one["translation"].as_str().unwrap().to_lowercase());
    }
    let rule = &found["derivations"][0]["steps"][1];
    assert_eq!([&rule["span"], &rule["source"]], [&json!([1, 6]), &json!(["take", 0, "off"])]);
    let flat = desk.json("translate --from en --to de --parallel en de input --json");
    assert!(flat["derivations"].is_null() && flat["features"]["Rule0"].is_null());
}

#[test]
fn placeholders_and_corrections_hold_as_with_phrases() {
    let desk = with_parted_verbs();
    desk.run(&format!("build engine {BUILD_OPTIONS}"));
    let list = desk.translate("--engine engine --n-best 30", "we take %s the <b>old</b> 12 sock off\n");
    for line in list.lines() {
        assert!(["%s", "<b>", "</b>", " 12"].iter().all(|kept| line.matches(kept).count() >= 1), "{line}");
    }
    desk.run("learn engine --pair we·see·the·old·kettle wir·sehen·die·alte·Kanne");
    assert_eq!(desk.translate("--engine engine", "we take the new kettle along\n"), "wir nehmen die neue Kanne mit\n");
}

#[test]
fn the_report_draws_a_derivation() {
    let desk = with_parted_verbs();
    desk.run(&format!("build engine {BUILD_OPTIONS}"));
    desk.write("source", "we take the old sock off\n");
    desk.write("reference", "wir ziehen die alte Socke aus\n");
    desk.run("compare --engine engine source reference --report report.html");
    assert!(desk.read("report.html").contains("Its phrases and rules"));
}
