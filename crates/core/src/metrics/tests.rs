//! The sentences are model-written. Every expected figure and token is what sacreBLEU 2.6.0 gave for them.

use super::*;

const METRICS: [Metric; 5] = [
    Metric::Bleu(Tokenize::V13a),
    Metric::Bleu(Tokenize::Char),
    Metric::Bleu(Tokenize::None),
    Metric::Chrf,
    Metric::ChrfPlusPlus,
];

const OUTPUT: &[&str] = &[
    "The ferry leaves at 6.30, weather permitting.",
    "Could not open \"%s\" (no such file).",
    "Moss grows on the the north wall",
];
const FIRST: &[&str] = &[
    "The ferry sails at 6.30, if the weather permits.",
    "Could not open file \"%s\": no such file.",
    "Moss is growing on the north wall.",
];
const SECOND: &[&str] = &[
    "Weather permitting, the ferry leaves at half past six.",
    "Cannot open \"%s\" (file not found).",
    "The north wall has moss on it",
];

fn corpus(metric: Metric, hypotheses: &[&str], references: &[&[&str]]) -> Score {
    let owned = |lines: &&[&str]| lines.iter().map(|line| line.to_string()).collect();
    metric.corpus(hypotheses, &references.iter().map(owned).collect::<Vec<_>>())
}

#[track_caller]
fn check(hypotheses: &[&str], references: &[&[&str]], expected: [f64; 5]) {
    for (metric, expected) in METRICS.into_iter().zip(expected) {
        let score = corpus(metric, hypotheses, references);
        assert!((score.value - expected).abs() < 1e-4, "{score:.4}, not {expected}");
    }
}

#[test]
fn one_reference() {
    check(OUTPUT, &[FIRST], [24.1822, 68.2745, 13.4132, 61.0201, 58.1202]);
    check(OUTPUT, &[OUTPUT], [100.0000, 100.0000, 100.0000, 100.0000, 100.0000]);
}

#[test]
fn several_references() {
    check(OUTPUT, &[FIRST, SECOND], [41.1639, 85.2359, 20.9970, 62.1527, 58.1202]);
    check(&["a b c d e"], &[&["a b c d e f"], &["a b c d"]], [100.0000, 100.0000, 100.0000, 91.3677, 92.4855]);
    check(
        &["no no no no way"],
        &[&["no no way out"], &["no way no how"]],
        [39.7635, 59.0047, 39.7635, 57.8458, 60.1634],
    );
}

#[test]
fn orders_without_a_match_are_smoothed() {
    check(
        &["red boats drift slowly home"],
        &[&["slowly red boats sail home"]],
        [25.4066, 61.6903, 25.4066, 53.1408, 52.9844],
    );
}

#[test]
fn short_and_unrelated_text() {
    check(&["ok"], &[&["ok"]], [0.0000, 0.0000, 0.0000, 100.0000, 100.0000]);
    check(&["abc"], &[&["xyz"]], [0.0000, 0.0000, 0.0000, 0.0000, 0.0000]);
    check(
        &["yes indeed", "the tide is out now"],
        &[&["yes", "the tide is out"]],
        [61.4788, 56.4525, 61.4788, 90.5532, 91.2503],
    );
}

#[test]
fn empty_lines_count() {
    check(
        &["", "the tide is out now", "hm"],
        &[&["low water", "the tide is out", ""]],
        [63.8943, 61.9652, 63.8943, 66.0965, 67.6014],
    );
    check(
        &["the tide is out"],
        &[&[""], &["the tide is out and the boats lie dry"]],
        [100.0000, 100.0000, 100.0000, 40.8428, 42.2593],
    );
    check(&[""], &[&[""]], [0.0000, 0.0000, 0.0000, 0.0000, 0.0000]);
    check(&[], &[&[]], [0.0; 5]);
}

#[test]
fn other_scripts_and_spaces() {
    check(&["港に船が着きました。"], &[&["船が港に着いた。"]], [0.0000, 15.1069, 0.0000, 20.6463, 17.6968]);
    check(
        &["un\u{a0}pont\u{1f}sur\u{3000}la ri\u{200b}vière"],
        &[&["un pont sur la rivière"]],
        [66.8740, 84.9233, 66.8740, 81.3873, 80.4248],
    );
}

#[test]
fn tokens_of_13a() {
    for (text, expected) in [
        ("It's 1,200.50, or 3-4 well-fed.", "It's 1,200.50 , or 3 - 4 well-fed ."),
        ("a..5 5. .5 x,y", "a . .5 5 . . 5 x , y"),
        ("&amp;lt;b&gt; &amp;quot; <skipped>„so“", "< b > & quot ; „so“"),
        ("hy-\nphen\nend-\n", "hyphen end-"),
    ] {
        assert_eq!(tokenize::words(&Tokenize::V13a.spaced(text)).collect::<Vec<_>>().join(" "), expected);
    }
}

#[test]
fn statistics_add_up() {
    for metric in METRICS {
        let sentence = |line: usize| metric.statistics(OUTPUT[line], &[FIRST[line], SECOND[line]]);
        assert_eq!(metric.score(&(sentence(2) + sentence(0) + sentence(1))), corpus(metric, OUTPUT, &[FIRST, SECOND]));
    }
}

#[test]
fn a_score_prints_with_its_signature() {
    let printed = |metric| corpus(metric, OUTPUT, &[FIRST, SECOND]).to_string().replace(env!("CARGO_PKG_VERSION"), "V");
    assert_eq!(
        printed(METRICS[0]),
        "BLEU|nrefs:2|case:mixed|eff:no|tok:13a|smooth:exp|lichen:V = 41.16 93.1/69.2/39.1/15.0 \
         (BP = 0.933 ratio = 0.935 hyp_len = 29 ref_len = 31)"
    );
    assert_eq!(printed(METRICS[4]), "chrF2++|nrefs:2|case:mixed|eff:yes|nc:6|nw:2|space:no|lichen:V = 58.12");
}

#[test]
fn tokenisers_have_names() {
    assert_eq!(["13a", "char", "none"].map(str::parse), [Tokenize::V13a, Tokenize::Char, Tokenize::None].map(Ok));
    assert!("intl".parse::<Tokenize>().unwrap_err().to_string().ends_with("choose 13a, char or none"));
}

#[test]
fn a_moved_phrase_is_one_edit() {
    let ter = |references: &[&[&str]]| corpus(Metric::Ter, OUTPUT, references).value;
    assert!((ter(&[FIRST]) - 50.0000).abs() < 1e-4 && (ter(&[FIRST, SECOND]) - 52.1739).abs() < 1e-4);
    for (hypothesis, reference, expected) in [
        ("on the wall moss grows", "Moss grows on the wall", 20.0000),
        ("c d a b e a f", "a b c d e f g", 42.8571),
        ("", "a b", 100.0000),
        ("a b", "", 100.0000),
    ] {
        assert!((Metric::Ter.sentence(hypothesis, &[reference]) - expected).abs() < 1e-4, "{hypothesis}");
    }
}

#[test]
fn a_short_sentence_is_scored_by_the_orders_that_it_has() {
    assert!((Metric::Bleu(Tokenize::V13a).sentence("north wall", &["the north wall"]) - 60.6531).abs() < 1e-4);
}
