//! What every translation keeps, whatever translates it.

use crate::phrases::with_pairs;
use crate::{BUILD_OPTIONS, Desk};

#[test]
fn numbers_keep_their_value_in_the_targets_notation() {
    let desk = Desk::new();
    for method in ["neural", "guided", "phrase", "joint"] {
        let options = format!("{BUILD_OPTIONS} --memory old.po --gate shipped --method {method}");
        let found =
            desk.translate(&options, "the vault has 1,234.5 files and 407 keys\nversion 2.5 takes 0.75 seconds\n");
        assert!(["1.234,5", "407", "2.5", "0,75"].iter().all(|number| found.contains(number)), "{method}: {found}");
    }
}

#[test]
fn an_icu_message_keeps_its_keywords_in_any_file() {
    let desk = with_pairs();
    let options = "--from en --to fr --parallel en fr";
    let message = "The cat {dog, select, cat {eats} other {sleeps}}, says the {fox, number}";
    let right = "{dog, select, cat {Le chat mange, dit le {fox, number}} other {Le chat dort, dit le {fox, number}}}";
    assert_eq!(
        desk.translate(options, &format!("The dog\n{message}\nThe fox\n")),
        format!("Le chien\n{right}\nLe renard\n")
    );
    desk.write("icu.po", format!("msgid \"{message}\"\nmsgstr \"\"\n"));
    assert!(desk.run(&format!("translate {options} icu.po")).contains(right));
}

#[test]
fn no_sentence_is_dropped_and_none_is_invented() {
    let desk = with_pairs();
    let options = "--from en --to fr --parallel en fr";
    let input = "The cat eats. The dog sleeps. The fox runs.\nha ha ha ha ha\n-\ncat\n12\n";
    assert_eq!(
        desk.translate(options, input),
        "Le chat mange. Le chien dort. Le renard court.\nha ha ha ha ha\n-\nchat\n12\n"
    );
    // A random network writes as much as it is allowed to, for each sentence by itself.
    let lines = desk.translate(
        BUILD_OPTIONS,
        "It rains. We stay home. Nobody minds.\nIt rains.\nWe stay home.\nNobody minds.\n-\n12\n",
    );
    let lines: Vec<_> = lines.lines().collect();
    assert!(lines[0] == lines[1..4].join(" ") && lines[4..] == ["-", "12"], "{lines:?}");
}
