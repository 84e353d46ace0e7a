//! Transducers, alone and inside an engine. The pairs are made by rule.

use crate::Desk;

const SYLLABLES: [[&str; 2]; 12] = [
    ["ka", "ка"],
    ["mi", "ми"],
    ["sho", "шо"],
    ["ru", "ру"],
    ["ne", "не"],
    ["to", "то"],
    ["cha", "ча"],
    ["li", "ли"],
    ["bu", "бу"],
    ["se", "се"],
    ["do", "до"],
    ["va", "ва"],
];

/// Words of three syllables in Latin and Cyrillic letters. None is "shochami".
fn names() -> impl Iterator<Item = [String; 2]> {
    let name = |n: usize| [0, 1].map(|side| [n, n / 12, n / 144].map(|at| SYLLABLES[at % 12][side]).concat());
    (0..1728).step_by(7).map(name).filter(|name| name[0] != "shochami")
}

fn with_names() -> Desk {
    let desk = Desk::new();
    desk.write("pairs", String::from_iter(names().map(|[latin, cyrillic]| format!("{latin}\t{cyrillic}\n"))));
    desk.write("input", "shochami\n\nKA7li\n");
    desk
}

#[test]
fn unseen_words_are_spelled_with_or_without_a_network() {
    let desk = with_names();
    desk.write("test", "shochami\tшочами\nshochami\tшочамы\nkali\tкалы\n");
    for options in ["", " --epochs 2 --layers 1 --hidden 8 --embedding 4"] {
        desk.run(&format!("transduce train pairs -o model{options}"));
        assert_eq!(desk.run("transduce run model input"), "шочами\n\nка7ли\n");
        let errors = desk.json("transduce eval model test --json");
        assert!(errors["word_error"] == 50.0 && errors["symbol_error"] == 10.0, "{errors}");
    }
}

#[test]
fn a_table_as_a_spreadsheet_saves_it_gives_the_same_model() {
    let desk = with_names();
    desk.run("transduce train pairs -o plain");
    let rows = String::from_iter(names().map(|[latin, cyrillic]| format!("{cyrillic};\"{latin}\"\r\n")));
    desk.write("saved", format!("\u{feff}Names;\r\n;\r\nOutput;Input\r\n{rows};\r\n"));
    desk.run("transduce train saved -o other --threads 1");
    // The files differ in their records.
    let [plain, other] = ["plain", "other"].map(|model| {
        desk.run(&format!("transduce export {model} -o {model}.fst"));
        desk.read(&format!("{model}.fst"))
    });
    assert!(plain == other && plain.lines().count() > 20);
}

#[test]
fn a_list_has_probabilities_and_a_scorer_can_turn_it() {
    let desk = Desk::new();
    desk.write("pairs", "ab\tA B\nab\tA B\nab\tEY B\nba\tB A\nb\tB\n");
    desk.write("input", "ab\n");
    desk.run("transduce train pairs -o model --spaced output");
    let found = desk.json("transduce run model input --json --n-best 1000");
    let list = found["n_best"].as_array().unwrap();
    let total: f64 = list.iter().map(|one| one["probability"].as_f64().unwrap()).sum();
    assert!(list[0]["output"] == "A B" && list[1]["output"] == "EY B" && (total - 1.0).abs() < 1e-4, "{found}");
    desk.write("outputs", "EY B\nEY B\nEY B\nB A\n");
    desk.run("lm train outputs -o lm --order 2");
    assert_eq!(desk.run("transduce run model input --scorer lm --scorer-weight 3"), "EY B\n");
}

#[test]
fn openfst_text_goes_out_and_in() {
    let desk = with_names();
    desk.run("transduce train pairs -o model --order 3");
    desk.run("transduce export model -o model.txt");
    desk.run("transduce import model.txt -o again --symbols model.txt.syms");
    desk.write("input", "shochami\n");
    assert_eq!(desk.run("transduce run again input"), "шочами\n");

    // `ab` is `xz` at a cost of 1.75, or `y` at 2.25.
    desk.write("own.txt", "5 1 1 3 1\n1 2 2 5 0.5\n5 3 1 4 2\n3 2 2 0\n2 0.25\n");
    desk.write("own.syms", "<eps> 0\na 1\nb 2\nx 3\ny 4\nz 5\n");
    desk.refuses("transduce import own.txt -o own", "--symbols");
    desk.run("transduce import own.txt -o own --symbols own.syms");
    desk.write("input", "ab\nba\n");
    assert_eq!(desk.run("transduce run own input --n-best 5"), "0 ||| xz ||| -1.7500\n0 ||| y ||| -2.2500\n");
}

#[test]
fn transducers_of_format_1_open() {
    let desk = Desk::new();
    desk.copy("crates/cli/tests/engines/format-1-models", "");
    desk.write("input", "shorumi\n");
    assert_eq!(desk.run("transduce run transducer input"), "шоруми\n");
    desk.write("input", "a\n");
    assert_eq!(desk.run("transduce run imported-transducer input"), "x\n");
}

#[test]
fn bad_input_is_refused_with_its_line() {
    let desk = with_names();
    desk.run("transduce train pairs -o model");
    let long = "a".repeat(101);
    for (table, words) in [("a\tb\nc\t\n", "bad:2"), ("\n", "no pairs"), (&format!("a\tb\n{long}\tb\n"), "bad:2")] {
        desk.write("bad", table);
        desk.refuses("transduce train bad -o other", words);
    }
    desk.write("bad", format!("ka\n{long}\n"));
    desk.refuses("transduce run model bad", "bad:2");
    desk.refuses("transduce train pairs -o other --dev pairs", "--minutes");
    for (text, words) in [("0 1 a b\n1 0,5\n", "bad:2"), ("0 1 a b\n", "no final"), ("0 0 <eps> b -1\n0\n", "loop")] {
        desk.write("bad", text);
        desk.refuses("transduce import bad -o other", words);
    }
}

#[test]
fn an_engine_spells_an_unseen_name_in_the_targets_script() {
    let desk = Desk::new();
    let frames = [["we saw", "мы видели"], ["they call", "они зовут"], ["i know", "я знаю"]];
    for (side, file) in ["en", "ru"].into_iter().enumerate() {
        let lines = names().zip(frames.iter().cycle()).map(|(name, frame)| format!("{} {}\n", frame[side], name[side]));
        desk.write(file, String::from_iter(lines));
    }
    let build_options = "--from en --to ru --parallel en ru --tune none";
    let input = "we saw shochami\nthey call KaMi\n";
    desk.run(&format!("build engine {build_options}"));
    assert_eq!(desk.translate("--engine engine", input), "мы видели шочами\nони зовут KaMi\n");
    assert!(!desk.translate(&format!("{build_options} --no-transliteration"), input).contains("шочами"));
}
