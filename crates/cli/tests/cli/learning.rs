//! `learn` and `forget`.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::phrases::with_pairs;
use crate::{BUILD_OPTIONS, Desk};

pub fn with_engine() -> Desk {
    let desk = with_pairs();
    desk.run("build engine --from en --to fr --parallel en fr");
    desk
}

/// The engine's files, and whether any has the text.
pub fn holds(desk: &Desk, text: &str) -> bool {
    let files = ["engine", "engine/segments", "engine/models"]
        .into_iter()
        .flat_map(|folder| desk.path(folder).read_dir().unwrap());
    let mut contents = files.filter_map(|file| std::fs::read(file.unwrap().path()).ok());
    contents.any(|bytes| bytes.windows(text.len()).any(|window| window == text.as_bytes()))
}

#[test]
fn one_correction_outweighs_the_imports_until_it_is_forgotten() {
    let desk = with_engine();
    let input = "The shy fox eats.\nThe grey dog sleeps.\n";
    let before = "Le renard timide mange.\nLe chien gris dort.\n";
    assert_eq!(desk.translate("--engine engine", input), before);
    desk.run("learn engine --pair The·fox·sleeps. Le·goupil·dort.");
    for step in ["info engine", "learn engine --pair The·fox·runs. Le·goupil·court.", "learn engine --merge"] {
        desk.run(step);
        assert_eq!(desk.translate("--engine engine", input), before.replace("renard", "goupil"), "{step}");
    }
    desk.run("export engine --memory all.tmx");
    assert!(desk.read("all.tmx").contains("Le goupil dort.") && holds(&desk, "goupil"));
    desk.run("forget engine --source The·fox·sleeps.");
    desk.run("forget engine --source ·The·fox·runs.");
    assert_eq!(desk.translate("--engine engine", input), before);
    assert!(!holds(&desk, "goupil") && desk.json("info engine --json")["pairs"] == 116);
}

#[test]
fn a_large_engine_merges_only_its_new_pairs_and_counts_all_again_to_forget() {
    let desk = with_pairs();
    let more = |word: &str| String::from_iter((0..50_000).map(|number| format!("{word} {number}\n")));
    desk.write("en", desk.read("en") + &more("Page"));
    desk.write("fr", desk.read("fr") + &more("Feuille"));
    desk.run("build engine --from en --to fr --parallel en fr --tune none");
    desk.run("learn engine --pair The·vixen·sleeps. Le·goupil·dort.");
    assert!(desk.notices("learn engine --merge").contains("Merging 1 pair into"));
    let input = "The vixen eats.\nThe grey dog sleeps.\n";
    assert_eq!(desk.translate("--engine engine", input), "Le goupil mange.\nLe chien gris dort.\n");
    assert!(desk.notices("forget engine --source The·vixen·sleeps.").contains("Counting the models again"));
    assert!(!holds(&desk, "goupil"));
}

#[test]
fn a_slip_is_pointed_out_and_can_be_undone() {
    let desk = with_engine();
    let is_warned = |target: &str| {
        let notices = desk.command(&format!("learn engine --pair open·%s·in·%d {target}")).output().unwrap().stderr;
        String::from_utf8(notices).unwrap().contains("other placeholders")
    };
    assert!(!is_warned("en·%2$d·ouvrir·%1$s") && is_warned("ouvrir·%d·en·%d"));
    desk.run("forget engine --pair open·%s·in·%d ouvrir·%d·en·%d");
    assert_eq!(desk.translate("--engine engine", "open %s in %d\n"), "en %2$d ouvrir %1$s\n");
}

#[test]
fn a_word_that_the_memory_has_for_something_else_can_replace_a_term() {
    let desk = with_engine();
    desk.run("learn engine --pair The·fox·sleeps. Le·chien·dort.");
    assert_eq!(
        desk.translate("--engine engine", "The tired cat eats, says the fox.\n"),
        "Le chat fatigué mange, dit le chien.\n"
    );
}

#[test]
fn a_later_correction_and_the_glossary_overrule_it() {
    let desk = with_engine();
    desk.run("learn engine --pair The·fox·sleeps. Le·goupil·dort.");
    desk.write("terms.csv", "en,fr\nfox,fennec\n");
    desk.run("learn engine --glossary terms.csv --glossary terms.csv");
    assert_eq!(desk.translate("--engine engine", "The fox eats.\n"), "Le fennec mange.\n");
    assert_eq!(desk.json("info engine --json")["terms"], 1);
    desk.run("forget engine --term Fox");
    assert!(!holds(&desk, "fennec") && desk.translate("--engine engine", "The fox eats.\n").contains("goupil"));
    desk.run("learn engine --pair The·fox·runs. Le·renard·court.");
    assert_eq!(desk.translate("--engine engine", "The shy fox eats.\n"), "Le renard timide mange.\n");
}

#[test]
fn every_kind_of_engine_learns_and_forgets() {
    let desk = Desk::new();
    desk.write("terms.csv", "en,de\nvault,Tresor\n");
    let with_memory = format!("{BUILD_OPTIONS} --memory old.po --phrases --gate shipped");
    for (build_options, methods) in [
        (&with_memory[..], &["guided", "phrase", "rerank", "lattice", "joint", "mbr"][..]),
        (BUILD_OPTIONS, &["auto"]),
        ("--from en --to de --glossary terms.csv", &["auto"]),
        ("--from en --to de --memory old.po --joint-model", &["auto", "joint"]),
    ] {
        desk.run(&format!("build engine --force {build_options}"));
        desk.run("learn engine --pair the·hedgehog das·Stacheltier");
        for (step, method) in ["info engine", "learn engine --merge"]
            .into_iter()
            .flat_map(|step| methods.iter().map(move |method| (step, method)))
        {
            desk.run(step);
            let found =
                desk.translate(&format!("--engine engine --method {method}"), "the hedgehog\nthe hedgehog is full\n");
            assert!(
                found.starts_with("das Stacheltier\n") && found.matches("Stacheltier").count() >= 2,
                "{build_options} {method}: {found}"
            );
        }
        desk.run("forget engine --source the·hedgehog");
        assert!(
            !desk.translate("--engine engine", "the hedgehog\n").contains("Stacheltier")
                && !holds(&desk, "Stacheltier")
        );
    }
    let warning = desk.command("forget engine --source the·vault·is·full").output().unwrap().stderr;
    assert!(String::from_utf8(warning).unwrap().starts_with("Trained weights saw 1 such pair"));
}

#[test]
fn an_imported_system_learns_beside_its_table() {
    let desk = Desk::new();
    desk.copy("crates/cli/tests/engines/format-1-imported", "engine");
    desk.run("learn engine --pair hibou owl --merge");
    assert_eq!(
        desk.translate("--engine engine", "hibou noir\nchat noir\n").replace("owl black", "black owl"),
        "black owl\nblack cat\n"
    );
}

#[test]
fn a_reviewed_catalogue_teaches_what_changed_and_outranks_later_imports() {
    let desk = Desk::new();
    desk.run("build engine --from en --to de --memory old.po");
    let pairs = || desk.json("info engine --json")["pairs"].clone();
    let reviewed = desk.read("old.po").replace("der Tresor ist voll", "der Tresor quillt über");
    desk.write("reviewed.po", reviewed + "\n#, fuzzy\nmsgid \"unread\"\nmsgstr \"ungelesen\"\n");
    desk.write("later.tsv", "en\tde\nthe vault is full\tkein Platz\nhello\thallo\nhello\tservus\n");
    for (file, count) in [("reviewed.po", 23), ("reviewed.po", 23), ("later.tsv", 26), ("later.tsv", 26)] {
        desk.run(&format!("learn engine --memory {file}"));
        assert_eq!(pairs(), count, "{file}");
    }
    let answers = || desk.translate("--engine engine", "the vault is full\nhello\n");
    assert_eq!(answers(), "der Tresor quillt über\nservus\n");
    desk.write("wrong.tsv", "en\tde\nthe vault is full\tder Tresor quillt über\nhello\tservus\n");
    desk.run("forget engine --memory wrong.tsv");
    assert_eq!((answers(), pairs()), ("kein Platz\nhallo\n".into(), 24.into()));
}

#[test]
fn an_open_pipe_gets_what_is_learned_meanwhile() {
    let desk = with_engine();
    let mut child =
        desk.command("translate --engine engine").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    let mut output = BufReader::new(child.stdout.take().unwrap()).lines();
    for (step, word) in [
        ("info engine", "renard"),
        ("learn engine --pair The·fox·sleeps. Le·goupil·dort.", "goupil"),
        ("learn engine --merge", "goupil"),
        ("forget engine --source The·fox·sleeps.", "renard"),
    ] {
        desk.run(step);
        writeln!(input, "The fox eats.").unwrap();
        assert_eq!(output.next().unwrap().unwrap(), format!("Le {word} mange."), "{step}");
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn mistakes_are_named_and_change_nothing() {
    let desk = with_engine();
    let manifest = desk.read("engine/manifest.json");
    desk.refuses("learn engine --pair · chat", "blank");
    desk.refuses("learn engine --memory missing.tmx", "missing.tmx");
    desk.refuses("learn engine --memory old.po", "old.po");
    desk.refuses("learn t5 --pair cat chat", "not an engine");
    let warning = desk.command("forget engine --source cat").output().unwrap().stderr;
    assert!(String::from_utf8(warning).unwrap().starts_with("Nothing was forgotten"));
    assert!(desk.read("engine/manifest.json") == manifest && !desk.path("t5/lock").exists());
}
