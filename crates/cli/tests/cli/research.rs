//! Comparing systems, and looking into a network.

use crate::{BUILD_OPTIONS, Desk};

const TEST: &str = "corpus/test.en corpus/test.de";

#[test]
fn engines_and_files_are_compared_and_every_method_has_the_exact_matches() {
    let desk = Desk::new();
    desk.run(&format!("build one {BUILD_OPTIONS} --parallel {TEST}"));
    desk.run("build two --from en --to de --parallel corpus/train.en corpus/train.de");
    desk.write("<b>", "ein\nzwei\ndrei\nvier\n");
    let table = desk.json(&format!(
        "compare {TEST} --engine one --engine two --translation <b> --keep kept --report page.html --json"
    ));
    let rows = table["methods"].as_array().unwrap();
    assert_eq!(
        Vec::from_iter(rows.iter().map(|row| &row["name"])),
        ["one: neural", "one: guided", "two: phrase", "<b>"]
    );
    assert_eq!(desk.read("kept/one-neural.txt"), desk.read("corpus/test.de"));
    assert!(rows[1]["p"] == 1.0 && rows[3]["p"].as_f64() < Some(0.01) && rows[3]["ter"] == 100.0, "{table}");
    assert!(!desk.read("page.html").contains("<b>"));
    desk.refuses(&format!("compare {TEST} --engine one --keep kept"), "this folder has files");
    assert!(desk.run(&format!("compare {TEST} --translation corpus/test.de --report page.html")).contains("100.00"));
    desk.refuses(&format!("compare {TEST} --translation corpus/train.de"), "corpus/train.de");
}

#[test]
fn a_forced_translation_has_the_score_that_the_search_gave_it() {
    let desk = Desk::new();
    let pairs = "--parallel corpus/train.en corpus/train.de";
    desk.run(&format!(
        "build engine --from en --to de {pairs} --tokenized --train rnn --hidden 32 --epochs 300 --rate 0.01 --dropout 0 --gate none"
    ));
    for penalty in [0.0, 1.0, 1.5] {
        let options = format!("--engine engine --method neural --n-best 2 --length-penalty {penalty}");
        let list = desk.translate(&options, "the vault is full\n");
        let best = Vec::from_iter(list.lines().next().unwrap().split(" ||| "));
        desk.write("output", best[1]);
        let forced = desk.json("force input output --engine engine --json --draw attention.svg");
        let pieces = forced["target"].as_array().unwrap().len();
        let expected = forced["log_prob"].as_f64().unwrap() / (pieces as f64).powf(penalty);
        assert!((best[2].parse::<f64>().unwrap() - expected).abs() < 1e-3, "{list}{forced}");
        let attention: Vec<Vec<f64>> = serde_json::from_value(forced["attention"].clone()).unwrap();
        assert!(attention.len() == pieces && attention.iter().all(|row| (row.iter().sum::<f64>() - 1.0).abs() < 1e-3));
    }
    assert!(desk.read("attention.svg").starts_with("<svg"));
    desk.run(&format!("build phrases --from en --to de {pairs}"));
    desk.refuses("force input output --engine phrases", "only a network");
}

#[test]
fn sentences_are_scored_one_by_one_and_links_past_the_gold_are_passed_over() {
    let desk = Desk::new();
    desk.write("output", "a b\nc\n");
    desk.write("reference", "a b\nd\n");
    assert_eq!(
        desk.run("score output reference --per sentence"),
        "100.00\t100.00\t100.00\t0.00\n0.00\t0.00\t0.00\t100.00\n"
    );
    desk.write("links", "0-0\n1-2\n");
    desk.write("gold", "0-0\n");
    assert_eq!(desk.json("score --aer links gold --json")["aer"], 0.0);
    desk.refuses("score --aer gold links", "the numbers of lines differ");
}
