//! Engines with a network that Lichen trained.

use std::fs;
use std::time::Duration;

use crate::phrases::with_pairs;
use crate::{BUILD_OPTIONS, Desk};

const PAIRS: &str = "--from en --to fr --parallel en fr --hidden 32 --layers 1";
const UNSEEN: [&str; 2] = ["The black horse eats, says the horse.\n", "Le cheval noir mange, dit le cheval.\n"];

#[test]
fn every_method_of_a_trained_engine_translates_and_is_compared() {
    let desk = with_pairs();
    desk.run("lm train fr -o fluency --order 2");
    desk.write("test.en", format!("{}The <b>shy</b> cat eats.\nThe black cat eats, says the cat.\n", UNSEEN[0]));
    desk.write("test.fr", format!("{}Le chat <b>timide</b> mange.\nLe chat noir mange, dit le chat.\n", UNSEEN[1]));
    for (name, options) in [
        ("rnn", "--train rnn --counts bias,copy,phrases --joint-model --rescorer fluency --mono fr"),
        ("transformer", "--train transformer --counts lexicon,ngram --rescorer rnn --gate none"),
    ] {
        desk.run(&format!("build {name} {PAIRS} {options} --epochs 80 --rate 0.01 --dropout 0"));
        for method in ["auto", "phrase", "neural", "guided", "rerank", "lattice", "joint", "joint --recombine 0", "mbr"]
        {
            let found = desk.translate(&format!("--engine {name} --method {method}"), UNSEEN[0]);
            assert_eq!(found, UNSEEN[1], "{name} {method}");
        }
    }
    let list = desk.translate("--engine rnn --method rerank --n-best 2 --n-best-format moses", UNSEEN[0]);
    assert!(["Network0= -", "JointModel0= ", "Rescorer0= -"].iter().all(|name| list.contains(name)), "{list}");

    let table = desk.json("compare --engine rnn test.en test.fr --report page.html --json");
    assert!(table["in_memory"] == 1 && table["methods"].as_array().unwrap().len() == 6, "{table}");
    desk.run("translate --engine rnn --method phrase test.en -o output");
    let bleu = format!("{:.2}", table["methods"][0]["bleu"].as_f64().unwrap());
    assert!(desk.run("score output test.fr").contains(&bleu), "{bleu}");
    let page = desk.read("page.html");
    assert!(page.contains("in the training data") && page.matches("<svg").count() == 3 && !page.contains("<b>"));
}

#[test]
fn a_network_with_time_to_spare_also_trains_on_the_phrase_systems_translations() {
    let desk = with_pairs();
    let pairs_with = |options: &str| {
        let line = format!("build engine --force {PAIRS} --train rnn --gate none --epochs 1 {options}");
        let notices = desk.notices(&line);
        let (_, rest) = notices.split_once("Training the network on ").unwrap();
        rest.split(' ').next().unwrap().parse::<usize>().unwrap()
    };
    let [distilled, plain] = ["--minutes 5", "--minutes 5 --no-distillation"].map(pairs_with);
    assert!(plain == 116 && (plain + 20..=2 * plain).contains(&distilled), "{plain} {distilled}");
    assert_eq!(desk.json("info engine --json")["pairs"], plain);
}

#[test]
fn an_interrupted_build_resumes_and_leaves_the_earlier_engine_whole() {
    let desk = with_pairs();
    desk.run("build engine --from en --to fr --parallel en fr");
    let line = |name: &str| format!("build {name} --force {PAIRS} --train rnn --hard-attention --epochs 60");
    let mut child = desk.command(&line("engine")).spawn().unwrap();
    while !desk.path("engine.checkpoint").exists() {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(1));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(desk.translate("--engine engine", UNSEEN[0]), UNSEEN[1]);
    desk.refuses(&format!("{} --seed 2", line("engine")), "other text or options");
    desk.run(&line("engine"));
    desk.run(&line("whole"));
    let [resumed, whole] =
        ["engine", "whole"].map(|name| fs::read(desk.path(name).join("models/network/rnn.safetensors")).unwrap());
    assert!(resumed == whole && !desk.path("engine.checkpoint").exists());
}

#[test]
fn a_fine_tuned_base_learns_new_characters_and_is_exported() {
    let desk = Desk::new();
    desk.write("en", "the file\nthe vault\nempty\n");
    desk.write("de", "die Ж\nder Ж\nЖ leer\n");
    for base in ["t5", "marian", "nllb"] {
        let weights = || {
            fs::read_dir(desk.path(base)).unwrap().map(|one| fs::read(one.unwrap().path()).unwrap()).collect::<Vec<_>>()
        };
        let before = weights();
        let languages = "--from en --to de";
        desk.run(&format!(
            "build {base}-engine {languages} --base {base} --parallel en de --epochs 200 --rate 0.02 --dropout 0"
        ));
        desk.run(&format!("export {base}-engine --network {base}-tuned"));
        assert!(before == weights());
        fs::remove_dir_all(desk.path(base)).unwrap();
        for options in [format!("--engine {base}-engine"), format!("{languages} --base {base}-tuned")] {
            assert_eq!(desk.run(&format!("translate {options} --method neural en")), desk.read("de"), "{options}");
        }
    }
    desk.refuses("export t5-engine --network t5-tuned", "exists already");
}

#[test]
fn an_engine_with_a_base_makes_its_phrases_when_they_are_asked_for() {
    let desk = Desk::new();
    desk.run(&format!("build engine {BUILD_OPTIONS} --memory old.po"));
    desk.run(&format!("build both {BUILD_OPTIONS} --memory old.po --phrases"));
    for method in ["phrase", "joint"] {
        let [late, early] =
            ["engine", "both"].map(|name| desk.run(&format!("translate --engine {name} --method {method} new.po")));
        assert!(late == early && late.matches("fuzzy").count() == 8, "{late}");
    }
    desk.refuses("export engine --network tuned", "--minutes");
}

#[test]
fn a_trained_engine_of_format_1_opens() {
    let desk = Desk::new();
    desk.copy("crates/cli/tests/engines/format-1-trained", "engine");
    for method in ["neural", "guided", "joint"] {
        assert_eq!(desk.translate(&format!("--engine engine --method {method}"), "the dog eats\n"), "le chien mange\n");
    }
}

#[test]
fn options_that_do_not_go_together_are_named() {
    let desk = with_pairs();
    for (options, words) in [
        ("--train rnn", "--parallel"),
        ("--parallel en fr --train rnn --base t5", "--rescorer"),
        ("--parallel en fr --counts bias", "--train rnn"),
        ("--parallel en fr --train transformer --hard-attention", "only the RNN"),
        ("--parallel en fr --train rnn --hidden 100", "multiple of 64"),
        ("--parallel en fr --base t5 --minutes 1 --layers 2", "its own shape"),
        ("--parallel en fr --rescorer en", "en"),
    ] {
        desk.refuses(&format!("build engine --from en --to fr {options}"), words);
    }
}

/// Sentences whose translations are random words, so that only a model that has seen a pair can translate it.
fn with_unlearnable_pairs(count: usize) -> Desk {
    let desk = Desk::new();
    let mut random = fastrand::Rng::with_seed(1);
    for name in ["en", "fr"] {
        let mut word = || format!("{name}{}", random.usize(..3000));
        desk.write(name, (0..count).map(|_| [(); 5].map(|()| word()).join(" ") + "\n").collect::<String>());
    }
    desk.write("words", "un mot\n");
    desk.run("lm train words -o fluency --order 2");
    desk
}

/// The notices of a build that has methods to compare.
fn build_notices(desk: &Desk, options: &str) -> String {
    let line =
        format!("build engine --force --from en --to fr --tokenized --parallel en fr --rescorer fluency {options}");
    desk.notices(&line)
}

#[test]
fn methods_are_compared_on_pairs_that_no_model_has_seen() {
    let desk = with_unlearnable_pairs(1000);
    for options in ["--tune none", "--tune none --mono fr"] {
        let notices = build_notices(&desk, options);
        let scores = notices.split_once("BLEU/chrF on 50 held-out pairs: phrase ").expect(&notices).1;
        assert!(scores.split_once('/').unwrap().0.parse::<f32>().unwrap() < 2.0, "{notices}");
    }
    assert!(desk.run("info engine").contains("chosen by a comparison on 50 held-out pairs"));
    assert!(!build_notices(&desk, "--tune none --dev en fr").contains("BLEU/chrF"));
    assert!(!desk.run("info engine").contains("comparison"));
}

#[test]
fn the_weights_are_tuned_on_half_the_dev_pairs_for_the_comparison_and_on_all_for_the_engine() {
    let desk = with_unlearnable_pairs(2000);
    let notices = build_notices(&desk, "--seed 1");
    let (before, after) = notices.split_once("BLEU/chrF on 100 held-out pairs").expect(&notices);
    assert!(before.contains("Tuned on 100 pairs") && before.contains("Tuned reranking on 100 pairs"), "{notices}");
    assert!(after.contains("Tuned reranking on 200 pairs"), "{notices}");
    desk.run("build alone --from en --to fr --tokenized --parallel en fr --seed 1");
    assert_eq!(desk.read("engine/models/phrases.json"), desk.read("alone/models/phrases.json"));
}
