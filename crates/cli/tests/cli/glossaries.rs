//! Terms, with every method.

use crate::phrases::with_pairs;
use crate::{BUILD_OPTIONS, Desk};

const TERMS: &str = "en,de,status\nvault,Öltruhe\nvault key,Dietrich\nsnapshot,roter Abzug\nWaldo,,do not translate\n";

#[test]
fn every_method_uses_the_terms_with_a_memory_or_only_a_glossary() {
    let desk = Desk::new();
    desk.write("terms.csv", TERMS);
    desk.run(&format!("build both {BUILD_OPTIONS} --memory old.po --phrases --gate shipped --glossary terms.csv"));
    desk.run(&format!("build alone {BUILD_OPTIONS} --glossary terms.csv"));
    assert!(desk.json("info both --json")["terms"] == 4 && desk.json("info alone --json")["pairs"] == 0);
    let input = "Waldo has <b>vault keys</b> for %s\nthe vault and --vault, a snapshot\n";
    let wanted: [&[&str]; 2] = [&["Waldo", "Dietrich", "<b>", "</b>", "%s"], &["Öltruhe", "--vault", "oter Abzug"]];
    for engine in ["both", "alone"] {
        for method in ["auto", "phrase", "neural", "guided", "rerank", "lattice", "joint", "mbr"] {
            let list = desk.translate(&format!("--engine {engine} --method {method} --n-best 2 --beam 2"), input);
            for (number, words) in wanted.iter().enumerate() {
                let own: Vec<_> = list.lines().filter(|line| line.starts_with(&format!("{number} |||"))).collect();
                let has_all = |line: &&str| words.iter().all(|word| line.contains(word));
                assert!(!own.is_empty() && own.iter().all(has_all), "{engine} {method}: {list}");
            }
        }
    }
}

#[test]
fn a_term_takes_its_place_among_phrases() {
    let desk = with_pairs();
    desk.write("terms.tsv", "dog\ttoutou\nwolf\tgrand loup\nfox\tfox\n");
    desk.write("more.csv", "en;fr;status\ndog;cabot;\nhorse;cheval;forbidden\n");
    desk.run("build engine --from en --to fr --parallel en fr --glossary terms.tsv");
    let input = "The dogs.\nThe <b>wolf</b> eats.\nThe fox runs.\nDog\nTHE DOG JUMPS.\nThe horse eats.\n";
    let output = "Le toutou.\nLe <b>grand loup</b> mange.\nLe fox court.\nToutou\nLE TOUTOU SAUTE.\nLe cheval mange.\n";
    assert_eq!(desk.translate("--engine engine", input), output);
    let changed = desk.translate("--engine engine --glossary more.csv", "The dog eats.\nThe horse eats.\n");
    assert_eq!(changed, "Le cabot mange.\nLe horse mange.\n");
    assert_eq!(desk.json("info engine --json")["terms"], 3);

    desk.write("input", "The dog eats.\n");
    assert!(
        !desk.json("translate --engine engine --json --lattice 50 input")["lattices"].to_string().contains("chien")
    );
    desk.write("parts.csv", "red wolf,loup roux\nred fox,renard roux\n");
    assert_eq!(
        desk.translate("--from en --to fr --glossary parts.csv", "A red cat, a red fox\n"),
        "A red cat, a renard roux\n"
    );
    let tokenized = "--from en --to fr --parallel en fr --tokenized --glossary terms.tsv";
    assert!(desk.translate(tokenized, "The  wolf\n").contains("grand loup"));
    assert_eq!(
        desk.translate("--from en --to fr --glossary terms.tsv", "A dog, %d wolf\n"),
        "A toutou, %d grand loup\n"
    );
}

#[test]
fn a_network_cannot_write_what_is_forbidden() {
    let desk = Desk::new();
    let free = desk.translate(BUILD_OPTIONS, "the vault\n");
    let word = free.split(|letter: char| !letter.is_alphabetic()).max_by_key(|word| word.len()).unwrap();
    desk.write("terms.csv", format!("source,target,forbidden\nvault,{word},yes\n"));
    let held = desk.translate(&format!("{BUILD_OPTIONS} --glossary terms.csv"), "the vault\n");
    assert!(!word.is_empty() && !held.split(' ').any(|other| other == word), "{free} {held}");
}

#[test]
fn an_exact_match_stands_with_a_note_and_a_catalogue_gets_the_terms() {
    let desk = Desk::new();
    desk.write("terms.csv", TERMS);
    let options = "--from en --to de --memory old.po --glossary terms.csv";
    desk.write("input", "the vault is full\n");
    let found = desk.json(&format!("translate {options} input --json"));
    assert_eq!(found["translation"], "der Tresor ist voll");
    assert_eq!(found["notes"][0], "the glossary has \"Öltruhe\" for \"vault\"");
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_lichen"));
    let notices = command.args(format!("translate {options} input").split(' ')).current_dir(desk.path("")).output();
    assert!(String::from_utf8(notices.unwrap().stderr).unwrap().contains("input:1: check the exact match, as the"));
    assert!(desk.run(&format!("translate {options} new.po")).contains("oter Abzug »%s«"));
    desk.refuses("translate --from en --to de --glossary old.po input", "old.po: a glossary must be named .tbx");
}
