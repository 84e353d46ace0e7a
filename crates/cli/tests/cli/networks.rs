//! Neural language models, and what is made from them.

use std::process::Stdio;
use std::time::Duration;

use crate::Desk;

const TINY: &str = "--hidden 16 --embedding 8 --batch 60 --rate 0.02";

/// An animal, a verb that agrees with it in number, and a place. Each is one of four, so a sentence has six bits.
fn with_text() -> Desk {
    let desk = Desk::new();
    let mut random = fastrand::Rng::with_seed(1);
    let mut sentence = || {
        let animal = ["cat", "dog"][random.usize(..2)];
        let verb = ["eat", "sleep", "run", "hide"][random.usize(..4)];
        let [plural, singular] = if random.bool() { ["s", ""] } else { ["", "s"] };
        format!("{animal}{plural} {verb}{singular} {}\n", ["here", "there", "inside", "outside"][random.usize(..4)])
    };
    desk.write("train", (0..380).map(|_| sentence()).collect::<String>());
    desk.write("dev", (0..600).map(|_| sentence()).collect::<String>());
    desk
}

fn perplexity(desk: &Desk, model: &str) -> f64 {
    desk.json(&format!("lm eval {model} dev --json"))["perplexity"].as_f64().unwrap()
}

#[test]
fn a_network_serves_every_lm_command_and_is_the_same_on_any_threads() {
    let desk = with_text();
    desk.run(&format!("lm train train -o model --kind lstm --dev dev --epochs 12 --curve curve.svg {TINY}"));
    desk.run(&format!("lm train train -o again --kind lstm --dev dev --epochs 12 --threads 3 {TINY}"));
    assert_eq!(std::fs::read(desk.path("model")).unwrap(), std::fs::read(desk.path("again")).unwrap());
    assert!((perplexity(&desk, "model") / 2f64.powf(1.5) - 1.0).abs() < 0.05);
    assert!(desk.read("curve.svg").contains("dev perplexity") && !desk.path("model.checkpoint").exists());
    assert!(desk.run("lm next model cat --top 4").lines().all(|line| line.ends_with('s')));
    assert!(desk.run("lm sample model dogs --temperature 0.3").lines().all(|line| line.split(' ').count() == 3));
    assert!(desk.run("lm neighbors model here --top 3").lines().all(|line| line.ends_with('e')));

    desk.run("lm export model -o vectors");
    assert!(desk.read("vectors").starts_with("19 8\n<s> "));
    for source in ["model", "vectors"] {
        desk.run(&format!("lm train train -o new --kind feedforward --vectors {source} --epochs 1 --rate 1e-9"));
        assert!(desk.run("lm neighbors new here --top 3").lines().all(|line| line.ends_with('e')));
    }
    desk.refuses("lm export model -o model.arpa", "only an n-gram");
    desk.refuses("tag run model dev", "\"tagger\" is needed");
    let bytes = std::fs::read(desk.path("model")).unwrap();
    desk.write("model", [&bytes[..bytes.len() - 1], &[!bytes[bytes.len() - 1]]].concat());
    desk.refuses("lm eval model dev", "damaged");
}

#[test]
fn language_models_of_format_1_open() {
    let desk = Desk::new();
    desk.copy("crates/cli/tests/engines/format-1-models", "");
    // The mixture holds an n-gram model and each kind of network.
    for model in ["mixture", "automaton"] {
        assert!(desk.run(&format!("lm next {model} the --top 1")).trim_end().ends_with("dog"), "{model}");
    }
}

#[test]
fn a_mixture_beats_its_members_and_a_cache_learns_from_the_lines_before() {
    let desk = with_text();
    desk.write("half", desk.read("train").replace("cat", "dog").replace("inside", "here"));
    desk.write("other", desk.read("train").replace("eat", "run"));
    desk.run("lm train half -o counts --order 2");
    desk.run(&format!("lm train other -o network --kind gru --epochs 8 --output hierarchical {TINY}"));
    desk.run("lm mix counts network --dev dev -o fixed --fixed");
    desk.run("lm mix counts network --dev dev -o mixed");
    let [counts, network, fixed, mixed] = ["counts", "network", "fixed", "mixed"].map(|name| perplexity(&desk, name));
    assert!(mixed < 0.95 * fixed && fixed < counts.min(network), "{counts} {network} {fixed} {mixed}");
    desk.refuses("lm mix fixed network --dev dev -o twice", "a mixture itself");

    desk.write("dev", "here cats here\n".repeat(50));
    desk.run("lm mix network --cache --dev dev -o cached");
    assert!(perplexity(&desk, "cached") < 2.5);
}

#[test]
fn a_killed_training_resumes_and_ends_as_an_unbroken_one() {
    let desk = with_text();
    let line = |name: &str| format!("lm train train -o {name} --kind elman --epochs 150 {TINY}");
    let mut child = desk.command(&line("broken")).spawn().unwrap();
    while !desk.path("broken.checkpoint").exists() {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(1));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    desk.refuses(&format!("{} --seed 2", line("broken")), "other text or options");
    desk.run(&line("broken"));
    desk.run(&line("whole"));
    assert_eq!(std::fs::read(desk.path("broken")).unwrap(), std::fs::read(desk.path("whole")).unwrap());
}

#[cfg(unix)]
#[test]
fn an_interrupted_training_keeps_its_best_model() {
    let desk = with_text();
    let mut command = desk.command(&format!("lm train train -o model --kind gru --minutes 5 {TINY}"));
    let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
    while !desk.path("model.checkpoint").exists() {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(1));
    }
    std::process::Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    assert!(String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap().contains("interrupted"));
    assert!(perplexity(&desk, "model") < 10.0 && desk.path("model.checkpoint").exists());
}

#[test]
fn mistakes_are_named() {
    let desk = with_text();
    let train = "lm train train -o model --kind feedforward --activation relu --hidden 8";
    desk.refuses(&format!("{train} --optimizer sgd --rate 1e9 --clip 1e9"), "lower --rate");
    desk.refuses(&format!("{train} --prune 0,1"), "--kind ngram");
    desk.refuses("lm train train -o model --hidden 8", "another --kind");
    for (vectors, words) in
        [("cat 1 2\ndog 1\n", "vectors:2:"), ("cat 1 x\n", "vectors:1: x"), ("3 2\ncat 1 2\n", "promises 3")]
    {
        desk.write("vectors", vectors);
        desk.refuses(&format!("{train} --vectors vectors"), words);
    }
    assert!(!desk.path("model").exists());
}

/// Tomita's fourth language: no three zeros in a row.
#[test]
fn an_automaton_recovers_a_regular_language() {
    let desk = Desk::new();
    let mut random = fastrand::Rng::with_seed(1);
    let string = |_| {
        (0..1 + (-6.0 * random.f32().ln()) as usize)
            .map(|_| if random.bool() { "0 " } else { "1 " })
            .collect::<String>()
            + "\n"
    };
    desk.write("text", (0..600).map(string).filter(|line| !line.contains("0 0 0")).collect::<String>());
    desk.run(&format!("lm train text -o network --kind gru --epochs 15 --dropout 0 {TINY}"));
    for method in ["quantize", "cluster", "hmm"] {
        let options = "--states 12 --minimize --unsmoothed --fst fst --dot dot --draw picture.svg --json";
        let report = desk.json(&format!("automaton network text -o model --by {method} {options}"));
        let [own, unigram] = ["perplexity", "unigram_perplexity"].map(|key| report[key].as_f64().unwrap());
        assert!(own < 0.98 * unigram, "{method}: {report}");
        // A unit's mean need not fall between the language's states.
        assert!(method == "quantize" || [&report["states"], &report["arcs"]] == [3, 5], "{method}: {report}");
        assert_eq!(desk.json("lm eval model text --json")["perplexity"], report["perplexity"]);
    }
    assert_eq!((desk.read("fst").lines().count(), desk.read("fst.syms").lines().count()), (8, 4));
    assert_eq!(desk.read("dot").matches("->").count(), 5);
    desk.refuses("automaton model text -o other", "not a recurrent model");
}
