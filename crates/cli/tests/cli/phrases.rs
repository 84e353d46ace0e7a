//! Engines with no base. The pairs are model-written.

use serde_json::Value;

use crate::Desk;

const BUILD_OPTIONS: &str = "--from en --to fr --parallel en fr";

/// Sentences of a noun, an adjective and a verb. French puts the adjective second, and never has "black horse" here.
pub fn with_pairs() -> Desk {
    let nouns = [
        ["cat", "chat"],
        ["dog", "chien"],
        ["horse", "cheval"],
        ["rabbit", "lapin"],
        ["wolf", "loup"],
        ["fox", "renard"],
    ];
    let adjectives = [["black", "noir"], ["white", "blanc"], ["grey", "gris"], ["tired", "fatigué"], ["shy", "timide"]];
    let verbs = [["sleeps", "dort"], ["eats", "mange"], ["runs", "court"], ["jumps", "saute"]];
    let desk = Desk::new();
    let mut texts = [String::new(), String::new()];
    for (noun, adjective) in nouns.iter().flat_map(|noun| adjectives.map(|adjective| (noun, adjective))) {
        for verb in verbs.iter().filter(|_| [noun[0], adjective[0]] != ["horse", "black"]) {
            texts[0] += &format!("The {} {} {}, says the {}.\n", adjective[0], noun[0], verb[0], noun[0]);
            texts[1] += &format!("Le {} {} {}, dit le {}.\n", noun[1], adjective[1], verb[1], noun[1]);
        }
    }
    desk.write("en", &texts[0]);
    desk.write("fr", &texts[1]);
    desk
}

#[test]
fn raw_text_comes_back_reordered_cased_and_spaced() {
    let desk = with_pairs();
    desk.run(&format!("build engine {BUILD_OPTIONS}"));
    let input = "The black horse eats.\n\n  The Zorg sleeps. The fox runs!\nTHE GREY DOG JUMPS.\nThe horses run.\nThe <b>shy</b> cat\n";
    let output = "Le cheval noir mange.\n\n  Le Zorg dort. Le renard court!\nLE CHIEN GRIS SAUTE.\nLe cheval court.\nLe chat <b>timide</b>\n";
    assert_eq!(desk.translate("--engine engine", input), output);
    assert_eq!(desk.translate(&format!("{BUILD_OPTIONS} --threads 1"), input), output);
    assert_eq!(desk.json("info engine --json")["base"], Value::Null);
    desk.refuses("translate --engine engine --method neural en", "--base");
}

#[test]
fn one_pair_is_enough_in_any_script() {
    let desk = Desk::new();
    desk.write("en", "delete the file %s\n");
    desk.write("ja", "ファイル%sを削除する\n");
    let output = desk.translate("--from en --to ja --parallel en ja", "delete the file %d\n[a|b]\t\u{a0}c\n");
    assert_eq!(output, "ファイル%dを削除する\n[a|b]\t\u{a0}c\n");
    assert_eq!(desk.translate("--from ja --to en --parallel ja en", "ファイル%dを削除する\n"), "delete the file %d\n");
}

#[test]
fn a_catalogue_is_drafted_unless_the_engine_is_tokenized() {
    let desk = Desk::new();
    let draft = desk.run("translate --from en --to de --memory old.po new.po");
    assert!(draft.contains("der Tresor ist voll") && draft.matches("fuzzy").count() == 8, "{draft}");
    desk.refuses("translate --from en --to de --memory old.po --tokenized new.po", "--tokenized");
}

#[test]
fn tokenized_text_is_left_as_it_is() {
    let desk = Desk::new();
    desk.write("en", "a b\nb c\na c\nA .\n");
    desk.write("fr", "x y\ny z\nx z\nX ,\n");
    let output = desk.translate(&format!("{BUILD_OPTIONS} --tokenized"), "a b c . A\n||| [\u{a0}] q\tr\n");
    assert_eq!(output, "x y z , X\n||| [\u{a0}] q\tr\n");
    let long = desk.translate(&format!("{BUILD_OPTIONS} --tokenized --beam 2"), &"a b ".repeat(1200));
    assert_eq!(long, "x y ".repeat(1200).trim_end().to_owned() + "\n");
}

#[test]
fn a_second_language_model_settles_a_tie() {
    let desk = Desk::new();
    desk.write("en", "big\nbig\nhouse\n");
    desk.write("fr", "grand\ngrande\nmaison\n");
    for wanted in ["grand maison\n", "grande maison\n"] {
        desk.write("mono", wanted);
        assert_eq!(desk.translate(&format!("{BUILD_OPTIONS} --mono mono"), "big house\n"), wanted);
    }
    desk.write("mono", "\n");
    desk.refuses(&format!("build engine {BUILD_OPTIONS} --mono mono"), "no words");
}

#[test]
fn tuning_is_seeded_and_changes_the_weights() {
    let desk = with_pairs();
    // The references keep the English order, and always have a word that the pairs have less often than not.
    let unswapped = |line: &str| {
        let mut words: Vec<_> = line.split(' ').collect();
        words.swap(1, 2);
        words.join(" ") + "\n"
    };
    let french = desk.read("fr");
    let rarer = |line: &str| line.replace("dit", "déclare");
    let mixed =
        (1..).zip(french.split_inclusive('\n')).map(|(at, line)| if at % 7 < 3 { rarer(line) } else { line.into() });
    desk.write("fr", mixed.collect::<String>());
    desk.write("odd", rarer(&french).lines().map(unswapped).collect::<String>());
    let weights = |options: &str| {
        desk.run(&format!("build engine {BUILD_OPTIONS} --dev en odd --force {options}"));
        desk.read("engine/models/phrases.json")
    };
    for options in ["--tune mira", "--tune mert --tune-for chrf"] {
        let tuned = weights(options);
        assert!(tuned == weights(&format!("{options} --threads 1")) && tuned != weights("--tune none"), "{options}");
    }
}

#[test]
fn lists_are_distinct_and_the_lattice_holds_the_best() {
    let desk = with_pairs();
    let found: Value = serde_json::from_str(
        &desk.translate(&format!("{BUILD_OPTIONS} --json --n-best 20 --lattice 0.001"), "the black horse eats"),
    )
    .unwrap();
    let list = found["n_best"].as_array().unwrap();
    let texts: std::collections::BTreeSet<_> = list.iter().map(|one| one["translation"].as_str()).collect();
    assert!(texts.len() == 20 && list.is_sorted_by_key(|one| -one["score"].as_f64().unwrap()));
    assert_eq!(found["features"]["WordPenalty0"][0], -4.0);
    let arcs = found["lattices"][0]["arcs"].as_array().unwrap();
    let words: Vec<_> =
        arcs.iter().flat_map(|arc| arc["words"].as_array().unwrap()).map(|word| word.as_str().unwrap()).collect();
    assert_eq!(words.join(" "), found["translation"]);
}

#[test]
fn pairs_that_cannot_be_learned_from_are_counted() {
    let desk = with_pairs();
    desk.write("en", desk.read("en") + "yes\n" + &"on ".repeat(200));
    desk.write("fr", desk.read("fr") + &"oui ".repeat(30) + "\nencore");
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_lichen"));
    let notices = command
        .args(format!("build engine {BUILD_OPTIONS}").split(' '))
        .current_dir(desk.path(""))
        .output()
        .unwrap()
        .stderr;
    assert!(String::from_utf8(notices).unwrap().contains("2 pairs: 0 empty, 1 of over 120 words, 1 badly mismatched"));
}
