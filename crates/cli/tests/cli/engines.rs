use std::fs;

use serde_json::{Value, json};

use crate::{BUILD_OPTIONS, Desk};

fn edit_manifest(desk: &Desk, edit: impl FnOnce(&mut Value)) {
    let mut manifest: Value = serde_json::from_str(&desk.read("engine/manifest.json")).unwrap();
    manifest.as_object_mut().unwrap().remove("seal");
    edit(&mut manifest);
    desk.write("engine/manifest.json", manifest.to_string());
}

fn with_engine() -> Desk {
    let desk = Desk::new();
    desk.run(&format!("build engine {BUILD_OPTIONS} --memory old.po"));
    desk
}

#[test]
fn a_stored_engine_drafts_as_one_made_on_the_spot() {
    let desk = with_engine();
    let expected = desk.run(&format!("translate {BUILD_OPTIONS} --memory old.po new.po"));
    fs::remove_file(desk.path("old.po")).unwrap();
    assert_eq!(desk.run("translate --engine engine new.po"), expected);
    edit_manifest(&desk, |manifest| manifest["tables_key"] = json!("so that they are counted again"));
    assert_eq!(desk.run("translate --engine engine new.po"), expected);
    let info = desk.json("info engine --json");
    assert_eq!([&info["format"], &info["pairs"], &info["terms"]], [2, 22, 0]);
}

#[test]
fn an_engine_of_format_1_opens() {
    let desk = Desk::new();
    desk.copy("crates/cli/tests/engines/format-1", "engine");
    edit_manifest(&desk, |manifest| manifest["base"]["name"] = json!(desk.path("t5")));
    assert_eq!(desk.json("info engine --json")["pairs"], 22);
    let draft = desk.run("translate --engine engine new.po");
    assert!(draft.contains("der Tresor ist voll") && draft.matches("fuzzy").count() == 8, "{draft}");
}

#[test]
fn an_engine_of_format_2_is_used_as_it_is_stored() {
    let desk = Desk::new();
    desk.copy("crates/cli/tests/engines/format-2", "engine");
    let manifest = desk.read("engine/manifest.json");
    let output = desk.translate("--engine engine", "the vault is empty\nthe door is open\n");
    assert_eq!(output, "der Tresor ist leer\ndie Tür ist offen\n");
    assert_eq!(desk.read("engine/manifest.json"), manifest);
}

#[test]
fn phrase_based_engines_of_format_1_open() {
    let desk = Desk::new();
    desk.copy("crates/cli/tests/engines/format-1-phrases", "counted");
    assert_eq!(desk.translate("--engine counted", "The cat sleeps.\n"), "Die Katze schläft.\n");
    desk.copy("crates/cli/tests/engines/format-1-imported", "imported");
    assert_eq!(desk.translate("--engine imported", "chat noir\n"), "black cat\n");
}

#[test]
fn an_engine_of_format_1_keeps_its_rules_names_corrections_and_terms() {
    let desk = Desk::new();
    desk.copy("crates/cli/tests/engines/format-1-learned", "engine");
    let output = desk.translate("--engine engine", "i know shorumi\ni know lakes\nthey call owl\n");
    assert_eq!(output, "я знаю шоруми\nя знаю озёра\nони зовут сову\n");
    assert!(desk.translate("--engine engine --json", "i know shorumi").contains("derivations"));
}

#[test]
fn a_migration_loses_nothing_and_one_that_was_cut_short_is_done_again() {
    let desk = Desk::new();
    desk.copy("crates/cli/tests/engines/format-1-learned", "engine");
    let pairs = || {
        let manifest: Value = serde_json::from_str(&desk.read("engine/manifest.json")).unwrap();
        let names = manifest["segments"].as_array().unwrap().iter();
        let text = String::from_iter(names.map(|name| desk.read(&format!("engine/{}", name.as_str().unwrap()))));
        Vec::from_iter(text.lines().map(|line| line.parse::<Value>().unwrap()))
    };
    let (old_pairs, mut info) = (pairs(), desk.json("info engine --json"));
    assert_eq!(info["format"], 1);
    // A kill leaves new files that no manifest lists.
    desk.write("engine/manifest.next", "{");
    for serial in 1..12 {
        desk.write(&format!("engine/models/{serial:06}-index.bin"), "half");
    }
    let input = "i know shorumi\ni know lakes\nthey call owl\n";
    let in_memory = desk.translate("--engine engine --n-best 3", input);
    info["format"] = json!(2);
    assert_eq!((desk.json("info engine --json"), pairs()), (info, old_pairs));
    let manifest = desk.read("engine/manifest.json");
    assert_eq!(desk.translate("--engine engine --n-best 3", input), in_memory);
    assert!(desk.read("engine/manifest.json") == manifest && !crate::learning::holds(&desk, "half"));
}

#[test]
fn a_flipped_byte_in_a_large_file_is_an_error_or_changes_nothing() {
    let desk = Desk::new();
    let lines = |form: fn(usize) -> String| String::from_iter((0..900).map(form));
    desk.write("en", lines(|row| format!("open the vault k{row} with key m{}\n", row % 31)));
    desk.write("de", lines(|row| format!("Tresor k{row} mit Schlüssel m{} öffnen\n", row % 31)));
    desk.run(&format!("build engine {BUILD_OPTIONS} --parallel en de --gate shipped --phrases --tune none"));
    desk.write("input", "open the vault k450 with key m16\nopen the vault k7 with key m30\n");
    let expected = desk.run("translate --engine engine input");
    let sums =
        ["models", "segments"].into_iter().flat_map(|folder| desk.path("engine").join(folder).read_dir().unwrap());
    let sums = sums.map(|file| file.unwrap().path()).filter(|path| path.extension().is_some_and(|kind| kind == "sums"));
    let mut refused = 0;
    for path in sums.map(|path| path.with_extension("")) {
        let bytes = fs::read(&path).unwrap();
        for at in [20, bytes.len() / 2] {
            fs::write(&path, [&bytes[..at], &[!bytes[at]], &bytes[at + 1..]].concat()).unwrap();
            desk.refuses("info engine", "damaged");
            let output = desk.command("translate --engine engine input").output().unwrap();
            let is_refused =
                output.status.code() == Some(1) && String::from_utf8_lossy(&output.stderr).contains("is damaged");
            assert!(is_refused || output.stdout == expected.as_bytes(), "{path:?} at {at}: {output:?}");
            refused += usize::from(is_refused);
        }
        fs::write(&path, bytes).unwrap();
    }
    assert!(refused >= 3, "{refused}");
}

#[test]
fn build_replaces_only_an_engine_and_only_when_asked() {
    let desk = with_engine();
    desk.refuses(&format!("build engine {BUILD_OPTIONS}"), "--force");
    desk.refuses(&format!("build marian {BUILD_OPTIONS} --force"), "not an engine's");
    desk.refuses(&format!("build engine {BUILD_OPTIONS} --force --memory missing.po"), "missing.po");
    assert_eq!(desk.json("info engine --json")["pairs"], 22);
    desk.run(&format!("build engine {BUILD_OPTIONS} --force"));
    assert_eq!(desk.json("info engine --json")["pairs"], 0);
}

#[test]
fn damage_is_named() {
    let desk = with_engine();
    for name in
        ["segments/000001.jsonl", "models/gate.safetensors", "models/tables.bin", "models/index.bin", "manifest.json"]
    {
        let path = format!("engine/{name}");
        let bytes = fs::read(desk.path(&path)).unwrap();
        desk.write(&path, &bytes[..bytes.len() / 2]);
        desk.refuses("info engine", "damaged");
        desk.refuses("translate --engine engine new.po", name.rsplit('/').next().unwrap());
        desk.write(&path, bytes);
    }
    fs::rename(desk.path("t5"), desk.path("elsewhere")).unwrap();
    desk.refuses("translate --engine engine new.po", "base model is gone");
    edit_manifest(&desk, |manifest| manifest["format"] = json!(3));
    desk.refuses("info engine", "upgrade");
}

#[test]
fn a_language_model_from_another_engine_is_noticed() {
    let desk = Desk::new();
    desk.copy("crates/cli/tests/engines/format-1-learned", "russian");
    desk.run("build engine --from en --to de --memory old.po");
    desk.run("learn engine --pair the·gate das·Tor");
    fs::copy(desk.path("russian/models/1.lm"), desk.path("engine/models/1.lm")).unwrap();
    desk.refuses("info engine", "1.lm: the engine is damaged");
    desk.refuses("translate --engine engine new.po", "1.lm: the engine is damaged");
}

#[test]
fn an_engine_without_hashes_learns_and_opens() {
    let desk = Desk::new();
    desk.copy("crates/cli/tests/engines/format-1-phrases", "engine");
    desk.run("learn engine --pair the·gate das·Tor");
    assert_eq!(desk.json("info engine --json")["pairs"], 4);
    assert_eq!(desk.translate("--engine engine", "The cat sleeps.\nthe gate\n"), "Die Katze schläft.\ndas Tor\n");
}

#[test]
fn a_base_folder_whose_weights_have_changed_is_noticed() {
    let desk = with_engine();
    desk.run("build rescored --from en --to de --memory old.po --rescorer t5");
    let weights = fs::read(desk.path("t5/model.safetensors")).unwrap();
    let mut changed = weights.clone();
    changed[weights.len() - 4] ^= 1;
    desk.write("t5/model.safetensors", changed);
    for engine in ["engine", "rescored"] {
        desk.refuses(&format!("info {engine}"), "weights have changed");
        desk.refuses(&format!("translate --engine {engine} new.po"), "weights have changed");
    }
    desk.run(&format!("build rescored {BUILD_OPTIONS} --force"));
    desk.run("info rescored");
    desk.write("t5/model.safetensors", weights);
    desk.run("translate --engine engine new.po");
}
