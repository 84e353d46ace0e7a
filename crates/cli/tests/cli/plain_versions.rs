//! The textbooks' own versions of the models.

use crate::Desk;
use crate::phrases::with_pairs;

#[test]
fn an_unsmoothed_model_has_the_relative_frequencies_in_either_format() {
    let desk = Desk::new();
    desk.write("text", "cow eats grass\ncow eats hay\ncow eats grass\ncat eats fish\n");
    desk.write("test", "cow eats fish\n");
    for model in ["model", "model.arpa"] {
        desk.run(&format!("lm train text -o {model} --order 3 --smoothing none"));
        assert!(
            desk.run(&format!("lm next {model} cow eats")).starts_with("0.666667\tgrass\n0.333333\thay\n0.000000\t")
        );
    }
    assert!(desk.run("lm eval model test").starts_with("perplexity      inf\n"));
    desk.refuses("lm train text -o model --smoothing none --prune 0,1", "plain frequencies");
}

#[test]
fn model_1_has_the_table_of_nltk() {
    let desk = Desk::new();
    desk.write("pairs", "das Haus ||| the house\n ||| alone\ndas Buch ||| the book\nein Buch ||| a book\n");
    assert_eq!(
        desk.run("align pairs --model1 --iterations 3 --t-table table --symmetrize forward"),
        "0-0 1-1\n\n0-0 1-1\n0-0 1-1\n"
    );
    let table = desk.read("table");
    assert_eq!(table.lines().count(), 14);
    // What NLTK's `IBMModel1` gave after three iterations.
    for (words, expected) in [
        ("das the ", 0.7258992329),
        ("Haus the ", 0.3096386569),
        ("Buch a ", 0.1648573896),
        ("<null> book ", 0.4074621589),
    ] {
        let found: f64 = table.lines().find_map(|line| line.strip_prefix(words)).unwrap().parse().unwrap();
        assert!((found - expected).abs() < 1e-9, "{words}");
    }
}

#[test]
fn the_exercise_trains_with_model_1_or_a_lexicon_file() {
    let desk = with_pairs();
    desk.run("align en fr --model1 --t-table table");
    let build =
        "build engine --force --from en --to fr --parallel en fr --train rnn --hidden 32 --layers 1 --gate none";
    let ways =
        ["--counts bias --model1 --epsilon 0.01", "--counts lexicon --model1", "--counts bias --lexicon-file table"];
    let likelihood = |options: &str| {
        desk.run(&format!("{build} --epochs 1 --rate 1e-9 --tune none {options}"));
        let scores = desk.run("force en fr --engine engine");
        scores.lines().map(|line| line.split('\t').next().unwrap().parse::<f64>().unwrap()).sum::<f64>()
    };
    // A network that has learned nothing can owe a gain only to its lexicon.
    let plain = likelihood("--counts none");
    for way in ways {
        let found = likelihood(way);
        assert!(found > 0.9 * plain, "{way}: {found} against {plain}");
    }
    assert_eq!(desk.translate("--engine engine --method guided", "The cat.\n").lines().count(), 1);
    desk.refuses(&format!("{build} --epochs 1 --counts copy --model1"), "give --counts bias");
    desk.refuses(&format!("{build} --epochs 1 --epsilon 0.1"), "add --counts bias");
    desk.write("table", "cat chat 0.5\ncat le -2.3\n");
    desk.refuses(&format!("{build} --epochs 1 {}", ways[2]), "table:2: this is no line of a lexicon");
}
