//! Pretrained encoders and GPT-2 in the toolkit. The fixtures have random weights, so these test only the wiring.

use crate::Desk;
use crate::phrases::with_pairs;

const FIXTURES: &str = "crates/neural/tests/fixtures";

#[test]
fn an_encoder_links_a_sentence_to_its_own_words() {
    let desk = Desk::new();
    desk.copy(&format!("{FIXTURES}/bert"), "bert");
    desk.write("pairs", "open the file ||| open the file\n ||| alone\n");
    for options in ["--base-only", "--save model", "--load model"] {
        assert_eq!(desk.run(&format!("align pairs --base bert {options}")), "0-0 1-1 2-2\n\n", "{options}");
    }
    desk.refuses("align pairs --base bert --model recurrent", "leave out --base");
    desk.refuses("align pairs --base t5", "use a BERT or XLM-RoBERTa model");
}

#[test]
fn a_tagger_and_a_classifier_find_their_encoder_again_and_notice_another() {
    let desk = Desk::new();
    desk.copy(&format!("{FIXTURES}/bert"), "bert");
    for (tool, file) in [("tag", "toolkit/tags.tsv"), ("classify", "toolkit/messages.csv")] {
        desk.run(&format!("{tool} train {file} -o {tool} --base bert --hidden 8 --rate 0.02 --epochs 60"));
        assert_eq!(desk.json(&format!("{tool} eval {tool} {file} --json"))["accuracy"], 100.0);
        assert!(desk.json(&format!("info {tool} --json"))["base"]["name"].as_str().unwrap().ends_with("bert"));
    }
    desk.copy(&format!("{FIXTURES}/xlm-roberta"), "bert");
    desk.refuses("tag eval tag toolkit/tags.tsv", "weights have changed");
}

#[test]
fn gpt2_is_evaluated_mixed_and_reranked_with() {
    let desk = with_pairs();
    desk.copy(&format!("{FIXTURES}/gpt2"), "gpt2");
    let expected: Vec<(String, Vec<f64>)> = serde_json::from_str(&desk.read("gpt2/expected.json")).unwrap();
    desk.write("text", String::from_iter(expected.iter().map(|case| format!("{}\n\n", case.0))));
    let log_probs = Vec::from_iter(expected.into_iter().flat_map(|case| case.1));
    let perplexity = |model: &str| desk.json(&format!("lm eval {model} text --json"))["perplexity"].as_f64().unwrap();
    let theirs = (-log_probs.iter().sum::<f64>() / log_probs.len() as f64).exp();
    assert!((perplexity("gpt2") / theirs - 1.0).abs() < 1e-4);

    // The counts give every word of the text the probability zero, so the mixture must rest on GPT-2.
    desk.run("lm train fr -o counts --order 2 --smoothing none");
    desk.run("lm mix counts gpt2 --dev text -o mixture");
    let by_words = (-log_probs.iter().sum::<f64>() / 11.0).exp();
    assert!((perplexity("mixture") / by_words - 1.0).abs() < 1e-2, "{} against {by_words}", perplexity("mixture"));
    desk.refuses("lm next mixture the", "pretrained language model");
    desk.refuses("lm eval corpus/absent text", "corpus/absent");

    desk.run("build engine --from en --to fr --parallel en fr --rescorer gpt2");
    assert!(
        desk.translate("--engine engine --method rerank --n-best 1 --n-best-format moses", "The cat.\n")
            .contains("Rescorer0= -")
    );
}
