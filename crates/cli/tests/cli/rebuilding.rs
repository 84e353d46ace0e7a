//! What an engine has learned outlasts a rebuild, an export, and a file that is fed back. The pairs are model-written.

use crate::Desk;
use crate::learning::{holds, with_engine};

const REBUILD: &str = "build engine --force --from en --to fr --parallel en fr";

/// What a command that must succeed says when it is not asked to be quiet.
#[track_caller]
pub fn notices(desk: &Desk, line: &str) -> String {
    let quiet = desk.command(line);
    let mut command = std::process::Command::new(quiet.get_program());
    command.args(quiet.get_args().filter(|word| *word != "--quiet")).current_dir(desk.path(""));
    let output = command.output().unwrap();
    let text = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{line}: {text}");
    text
}

fn review(desk: &Desk, name: &str, target: &str) {
    desk.write(name, format!("msgid \"Good night.\"\nmsgstr \"{target}\"\n"));
    desk.run(&format!("learn engine --memory {name}"));
}

fn answer(desk: &Desk) -> String {
    desk.translate("--engine engine", "Good night.\n").trim_end().to_owned()
}

#[test]
fn a_rebuild_keeps_all_that_was_learned_and_fresh_keeps_none() {
    let desk = with_engine();
    desk.write("built.csv", "en,fr\ncat,matou\n");
    desk.write("terms.csv", "en,fr\ndog,cabot\n");
    desk.write("more.csv", "en,fr\nGood night.,Bonne nuit.\n");
    desk.run(&format!("{REBUILD} --glossary built.csv"));
    desk.run("learn engine --pair The·fox·sleeps. Le·goupil·dort. --merge");
    desk.run("learn engine --glossary terms.csv --memory more.csv");
    let input = "The shy fox eats.\nThe dog eats.\nThe cat eats.\nGood night.\n";
    for _ in 0..2 {
        assert!(notices(&desk, REBUILD).contains("had learned: 1 correction, 1 imported pair, 1 term"));
        let output = desk.translate("--engine engine", input);
        assert_eq!(output, "Le goupil timide mange.\nLe cabot mange.\nLe chat mange.\nBonne nuit.\n");
        assert_eq!(desk.json("info engine --json")["pairs"], 118);
    }
    desk.run(&REBUILD.replace("--force", "--fresh"));
    assert!(["goupil", "cabot", "nuit"].iter().all(|word| !holds(&desk, word)));
}

#[test]
fn a_rebuild_that_would_lose_something_is_refused() {
    let desk = with_engine();
    desk.run("learn engine --pair The·fox·sleeps. Le·goupil·dort.");
    desk.refuses("build engine --force --from en --to de --memory old.po", "is from en to fr, not from en to de");
    desk.refuses("build engine --force --from fr --to en --parallel fr en", "--fresh");
    desk.refuses("build engine --force --from en --to fr", "needs pairs");
    std::fs::remove_file(desk.path("engine/models/phrases.bin")).unwrap();
    desk.run(&REBUILD.replace("--to fr", "--to fr-FR"));
    assert!(holds(&desk, "goupil"));
    desk.write("engine/segments/000001.jsonl", "");
    desk.refuses(REBUILD, "--fresh");
    desk.run("build engine --fresh --from en --to de --memory old.po");
}

#[test]
fn an_engine_of_the_first_release_keeps_its_correction() {
    let desk = Desk::new();
    desk.copy("crates/cli/tests/engines/format-1-learned", "engine");
    desk.write("new.csv", "en,ru\nwe saw lakes,мы видали озёра\n");
    desk.run("build engine --force --from en --to ru --memory new.csv");
    assert_eq!(desk.translate("--engine engine", "we saw lakes\n"), "мы видели озёра\n");
}

#[cfg(unix)]
#[test]
fn a_private_engine_stays_private() {
    use std::os::unix::fs::PermissionsExt;
    let desk = with_engine();
    let modes = [("", 0o750), ("segments", 0o700), ("manifest.json", 0o640), ("segments/000001.jsonl", 0o600)];
    let path = |name: &str| desk.path("engine").join(name);
    let mode = |name: &str| path(name).metadata().unwrap().permissions().mode() & 0o777;
    for (name, bits) in modes {
        std::fs::set_permissions(path(name), PermissionsExt::from_mode(bits)).unwrap();
    }
    desk.run("learn engine --pair The·fox·sleeps. Le·goupil·dort.");
    assert_eq!(mode("segments/000002.jsonl"), 0o640);
    for line in [REBUILD, &REBUILD.replace("--force", "--fresh")] {
        desk.run(line);
        assert_eq!(modes.map(|(name, _)| (name, mode(name))), modes);
    }
}

#[test]
fn an_exported_correction_is_a_correction_wherever_it_goes() {
    let desk = with_engine();
    desk.run("learn engine --pair The·fox·sleeps. Le·goupil·dort.");
    desk.run("export engine --memory all.tmx");
    desk.write("later.csv", "en,fr\nThe fox sleeps.,Le renard dort.\n");
    desk.run("build built --from en --to fr --memory all.tmx --memory later.csv");
    desk.run("build taught --from en --to fr --parallel en fr");
    desk.run("learn taught --memory all.tmx --memory later.csv");
    desk.run("build built --force --from en --to fr --parallel en fr");
    for engine in ["built", "taught"] {
        let output = desk.translate(&format!("--engine {engine}"), "The fox sleeps.\nThe shy fox eats.\n");
        assert_eq!(output, "Le goupil dort.\nLe goupil timide mange.\n", "{engine}");
    }
}

#[test]
fn only_an_edit_to_a_file_overrules_a_later_correction() {
    let desk = with_engine();
    review(&desk, "reviewed.po", "Bone nuit.");
    desk.run("learn engine --pair Good·night. Bonne·nuit.");
    for step in ["info engine", "learn engine --merge", REBUILD] {
        desk.run(step);
        assert!(notices(&desk, "learn engine --memory reviewed.po").contains("left out 1 pair"), "{step}");
        review(&desk, "copy.po", "Bone nuit.");
        assert_eq!(answer(&desk), "Bonne nuit.", "{step}");
    }
    for edit in ["Dors bien.", "Bone nuit."] {
        review(&desk, "reviewed.po", edit);
        assert_eq!(answer(&desk), edit);
    }
    review(&desk, "second.po", "Douce nuit.");
    review(&desk, "reviewed.po", "Bone nuit.");
    assert_eq!(answer(&desk), "Douce nuit.");
    desk.run("learn engine --pair Good·night. Bone·nuit.");
    assert_eq!(answer(&desk), "Bone nuit.");
}

#[test]
fn the_file_that_it_was_built_with_undoes_no_correction() {
    let desk = with_engine();
    desk.write("first.po", "msgid \"Good night.\"\nmsgstr \"Bone nuit.\"\n");
    desk.run(&format!("{REBUILD} --memory first.po"));
    desk.run("learn engine --pair Good·night. Bonne·nuit.");
    for step in ["info engine", &format!("{REBUILD} --memory first.po"), REBUILD] {
        desk.run(step);
        desk.run("learn engine --memory first.po");
        assert_eq!(answer(&desk), "Bonne nuit.", "{step}");
    }
}

#[test]
fn an_unchanged_glossary_undoes_no_later_one() {
    let desk = with_engine();
    desk.write("first.csv", "en,fr\nfox,fennec\n");
    desk.write("second.csv", "en,fr\nfox,goupil\n");
    desk.run("learn engine --glossary first.csv --glossary second.csv");
    desk.run("learn engine --glossary first.csv");
    assert_eq!(desk.translate("--engine engine", "The fox eats.\n"), "Le goupil mange.\n");
}

#[test]
fn learn_says_which_words_it_will_enforce() {
    let desk = with_engine();
    let said = notices(&desk, "learn engine --pair The·fox·sleeps. Le·goupil·dort.");
    assert_eq!(said, "Learned 1 pair\nWill enforce \"goupil\" for \"fox\" in any sentence\n");
    let said = notices(&desk, "learn engine --pair The·cat·sleeps. Le·chat·dort.");
    assert_eq!(said, "Learned 1 pair\nWill enforce no word in other sentences\n");
}
