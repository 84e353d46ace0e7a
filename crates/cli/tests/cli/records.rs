//! The record of how a model was made, and runs that are repeated from it.

use std::fs;

use crate::Desk;

const PAIRS: &str = "corpus/train.en corpus/train.de";

fn contents(desk: &Desk, name: &str) -> Vec<u8> {
    let path = desk.path(name);
    if path.is_file() {
        return fs::read(path).unwrap();
    }
    let mut names =
        Vec::from_iter(path.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names.iter().flat_map(|inner| contents(desk, &format!("{name}/{inner}"))).collect()
}

#[test]
fn a_run_repeated_from_its_record_gives_the_same_bytes() {
    let desk = Desk::new();
    let commands = [
        "lm train corpus/train.en --order 3 --prune 0,0,1 -o",
        "lm train corpus/train.en --kind lstm --hidden 8 --epochs 2 --dropout 0.1 --seed 7 --curve curve.csv -o",
        "lm mix made-0 made-1 --dev corpus/test.en --cache -o",
        &format!("align {PAIRS} --model fertility --seed 18446744073709551615 --save"),
        "tag train toolkit/tags.tsv --kind feedforward --words-only --hidden 8 --epochs 2 -o",
        "classify train toolkit/messages.csv --rationales --hidden 8 --epochs 2 -o",
        "transduce train toolkit/plurals.csv -o",
        "gate old.po --from en --base t5 -o",
        &format!(
            "build --from en --to de --parallel {PAIRS} --memory old.po --train rnn --hidden 16 --epochs 2 --seed 3"
        ),
        "build --from en --to de --base t5 --memory old.po --glossary terms.csv",
    ];
    for (number, command) in commands.iter().enumerate() {
        let made = format!("made-{number}");
        desk.run(&format!("{command} {made}"));
        desk.write("record.toml", desk.run(&format!("info {made} --record")));
        // An engine's pairs are stamped with the time in seconds.
        std::thread::sleep(std::time::Duration::from_secs(command.starts_with("build").into()));
        for (record, again) in [("record.toml", format!("{made}-again")), (&made, format!("{made}-itself"))] {
            desk.run(&format!("repeat {record} -o {again} --threads 1"));
            assert!(contents(&desk, &again) == contents(&desk, &made), "{command}");
        }
    }
    desk.run(&format!("{} again", commands[1]));
    assert!(desk.read("curve.csv").starts_with("epochs,seconds,training loss,dev perplexity\n"));
    desk.refuses("lm train corpus/train.en --kind lstm --curve terms.csv -o other", "terms.csv");
}

#[test]
fn a_record_names_the_files_in_a_folder_and_outlasts_learning() {
    let desk = Desk::new();
    fs::create_dir(desk.path("memories")).unwrap();
    desk.write("memories/de.po", desk.read("old.po"));
    desk.run("build engine --from en --to de --memory memories --seed 5");
    desk.run("learn engine --glossary terms.csv");
    let record = &desk.json("info engine --json")["record"];
    assert_eq!(record["data"]["memories/de.po"]["bytes"], desk.read("old.po").len());
    assert_eq!(record["options"]["seed"], 5);
    desk.write("memories/de.po", desk.read("old.po").replace("Tresor", "Tresoz"));
    desk.refuses("repeat engine -o again", "memories/de.po: it is missing, or is not the file that was recorded");
}

#[test]
fn a_typed_record_is_a_config_file_that_names_no_output() {
    let desk = Desk::new();
    let record = |rest: &str| {
        desk.write("run.toml", format!("command = \"lm train\"\r\n[options]\r\ntext = \"corpus/train.en\"\r\n{rest}"))
    };
    record("order = 2\nsmoothing = \"add-k\"\nk = 0.5");
    desk.run("repeat run.toml -o model");
    let info = desk.json("info model --json");
    assert!(
        info["record"]["options"]["k"] == "0.5"
            && info["sizes"]["2-grams"].is_u64()
            && info["sizes"]["3-grams"].is_null()
    );
    desk.refuses("repeat run.toml -o corpus/train.en", "would be lost");
    record("curve = \"elsewhere.svg\"");
    desk.refuses("repeat run.toml -o model", "\"curve\" is no option");
    record("order =");
    desk.refuses("repeat run.toml -o model", "run.toml:4");
    desk.write("run.toml", "command = \"forget\"\n[options]");
    desk.refuses("repeat run.toml -o model", "no command that makes a model");
    desk.copy("crates/cli/tests/engines/format-1-models", "");
    assert_eq!(desk.json("info tagger --json")["kind"], "tagger");
    desk.refuses("info tagger --record", "holds no record");
}
