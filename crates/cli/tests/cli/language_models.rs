use serde_json::Value;

use crate::Desk;

/// Worked by hand below. `b b` is missing, though `b b a` needs it as a context.
const ARPA: &str = "A title\n\n\\data\\\nngram 1=5\nngram  2=  3\nngram 3=2\n\n\\1-grams:\n-99\t<s>\t-0.5\n-1\t</s>\n\
    -2\t<unk>\n-0.5 a -0.25\n-0.75\tb\t-0.125\n\n\\2-grams:\n-0.1\t<s> a\t-0.3\n-0.2\ta b\n-0.4\tb </s>\n\n\
    \\3-grams:\n-0.05\t<s> a b\n-0.6\tb b a\n\n\\end\\\n";

fn per_word(desk: &Desk, model: &str) -> Vec<f64> {
    let lines = desk.run(&format!("lm eval {model} text --per word --json"));
    let words = lines
        .lines()
        .flat_map(|line| serde_json::from_str::<Value>(line).unwrap()["words"].as_array().unwrap().clone());
    words.map(|word| word["log_prob"].as_f64().unwrap() / std::f64::consts::LN_10).collect()
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64]) {
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5),
        "{found:?}"
    );
}

#[test]
fn an_arpa_file_scores_as_worked_by_hand() {
    let desk = Desk::new();
    desk.write("m.arpa", ARPA.replace('\n', "\r\n"));
    desk.write("text", "a b\n\n<s> a a new </s>\nb b a\n");
    let first = [-0.1, -0.05, -0.4];
    let second = [-0.1, -0.3 - 0.25 - 0.5, -0.25 - 2.0, -1.0];
    let third = [-0.5 - 0.75, -0.125 - 0.75, -0.6, -0.25 - 1.0];
    desk.run("lm import m.arpa -o imported");
    desk.run("lm export imported -o again.arpa.gz");
    for model in ["m.arpa", "imported", "again.arpa.gz"] {
        assert_close(&per_word(&desk, model), &[&first[..], &second, &third].concat());
    }
    let total = desk.json("lm eval m.arpa text --json");
    assert_eq!([&total["tokens"], &total["unknown"]], [11, 1]);
    assert_close(&[total["perplexity"].as_f64().unwrap()], &[10f64.powf(8.925 / 11.0)]);
    assert_eq!(desk.run("lm eval m.arpa text --per sentence").lines().count(), 4);
}

#[test]
fn odd_words_are_just_text_through_training_and_export() {
    let desk = Desk::new();
    desk.write("text", "a\tb [c] ||| d\u{a0}e\n\\end\\ <s> <unk> a\tb\n-1 \\2-grams:\n");
    desk.run("lm train text -o model --kind ngram --order 3");
    desk.run("lm train text -o model.arpa --order 3");
    assert_eq!(desk.json("lm eval model text --json")["tokens"], 13);
    assert_close(&per_word(&desk, "model.arpa"), &per_word(&desk, "model"));
}

#[test]
fn samples_follow_the_next_words_probabilities() {
    let desk = Desk::new();
    desk.write("text", "x a\nx a\nx a\nx b\n");
    desk.run("lm train text -o model --order 2 --smoothing add-k --k 0.5");
    // Three of four, and half a count for each of x, a, b, the end and the unknown word.
    assert_eq!(desk.run("lm next model x --top 1"), format!("{:.6}\ta\n", 3.5 / 6.5));
    let samples = desk.run("lm sample model x --count 2000");
    let share = samples.lines().filter(|line| line.starts_with("x a")).count() as f64 / 2000.0;
    assert!((share - 3.5 / 6.5).abs() < 0.04, "{share}");
}

#[test]
fn a_broken_model_or_text_is_named() {
    let desk = Desk::new();
    desk.write("text", "a b\n");
    for (old, new, words) in [
        ("-0.2\ta b", "-0,2\ta b", "m.arpa:17"),
        ("-0.2\ta b", "-0.2\ta c", "not among the 1-grams"),
        ("-0.2\ta b", "-0.2\tb </s>", "listed twice"),
        ("-0.2\ta b\n", "", "gives 3 2-grams, but there are 2"),
        ("\\end\\", "", "cut short"),
        ("\\data\\", "", "neither"),
    ] {
        desk.write("m.arpa", ARPA.replace(old, new));
        desk.refuses("lm eval m.arpa text", words);
    }
    desk.write("blank", "\n \n");
    desk.refuses("lm train blank -o model", "no words");
    desk.refuses("lm train text -o model --prune 0,2,1", "never falling");
    assert!(!desk.path("model").exists());
}

#[test]
fn without_an_end_marker_the_end_is_an_unknown_word() {
    let desk = Desk::new();
    desk.write("model.arpa", "\\data\\\nngram 1=3\n\n\\1-grams:\n-9\t<s>\n-1\ta\n-3\t<unk>\n\n\\end\\\n");
    desk.write("text", "a\n");
    assert!((desk.json("lm eval model.arpa text --json")["perplexity"].as_f64().unwrap() - 100.0).abs() < 0.01);
}
