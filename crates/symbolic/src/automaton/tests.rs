use lichen_core::conformance::check_scorer;
use serde_json::json;

use super::*;
use crate::checked::check_refusals;

/// Sentences with an even number of `a`, whose prefixes are labelled by that number modulo four.
fn even() -> Automaton {
    let mut vocabulary = Vocabulary::default();
    let mut random = fastrand::Rng::with_seed(1);
    let letters = ["a", "b"].map(|text| vocabulary.add(text));
    let mut text = vec![];
    let mut labels = vec![];
    let mut count = 0;
    while text.len() < 2000 || count > 0 || text.last() != Some(&vocabulary.end) {
        let word = if count % 2 == 0 && random.u8(..4) == 0 { vocabulary.end } else { letters[random.usize(..2)] };
        labels.push(count % 4);
        text.push(word);
        count = if word == vocabulary.end { 0 } else { count + u32::from(word == letters[0]) };
    }
    // A few wrong labels are outvoted.
    labels.iter_mut().step_by(50).for_each(|label| *label = (*label + 1) % 4);
    Automaton::induce(vocabulary, &text, &labels)
}

#[test]
fn minimising_leaves_the_two_states_of_parity() {
    assert_eq!(even().states.len(), 4);
    let automaton = even().minimized();
    let [a, b, end] = [3, 4, 1].map(Word);
    let start = automaton.start;
    let odd = 1 - automaton.start;
    assert_eq!(automaton.states.len(), 2);
    assert_eq!(
        [(start, a), (start, b), (odd, a), (odd, b)].map(|(state, word)| automaton.step(state, word).0),
        [odd, start, start, odd]
    );
    assert!((automaton.step(start, end).1.exp() - 0.25).abs() < 0.04 && automaton.step(odd, end).1.exp() < 0.002);
}

#[test]
fn an_automaton_conforms() {
    let cases = [[3, 2, 4, 1], [4, 4, 3, 1]].map(|words| (&[][..], words.map(Word).to_vec()));
    check_scorer(&even(), &cases, &Vec::from_iter((0..5).map(Word)));
}

#[test]
fn a_stored_automaton_that_refers_to_nothing_is_refused() {
    let changes = ["/start", "/fallback/0/0", "/states/0/arcs/0/0", "/states/0/arcs/0/1"].map(|at| (at, json!(99)));
    check_refusals(&even(), &changes);
    check_refusals(&even(), &[("/fallback", json!([]))]);
}
