//! Logs, which hold a user's text only when `RUST_LOG` names the target `lichen_text`.

use crate::Desk;

/// Standard error of a command that must succeed. An empty `filter` is as good as none.
#[track_caller]
fn logged(desk: &Desk, line: &str, filter: &str) -> String {
    let output = desk.command(line).env("RUST_LOG", filter).output().unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{line}: {log}");
    log
}

#[test]
fn logs_hold_text_only_when_its_target_is_named() {
    let desk = Desk::new();
    desk.write("en", "the marmot sleeps\n");
    desk.write("de", "das Murmeltier schläft\n");
    desk.write("terms.csv", "en,de\nburrow,Erdloch\n");
    desk.write("input", "the marmot sleeps\nthe marmot sleeps in a burrow\n");
    let translate = "translate --engine engine input";
    for (line, filter, event) in [
        ("-vvv build engine --from en --to de --base t5 --parallel en de --glossary terms.csv", "trace", "the base"),
        ("-vvv learn engine --pair marmot Murmeltier", "trace", "committed a change"),
        ("-vvv translate --engine engine input", "trace", "searching"),
        ("-v translate --engine engine input", "", "opened an engine"),
        (translate, "lichen=trace", "searching"),
    ] {
        let log = logged(&desk, line, filter);
        assert!(log.contains(event), "{line}: {log}");
        assert!(["marmot", "Murmeltier", "burrow", "Erdloch"].iter().all(|word| !log.contains(word)), "{line}: {log}");
    }
    let log = logged(&desk, translate, "lichen_text=debug");
    assert!(log.contains("the marmot sleeps in a burrow") && log.contains("das Murmeltier schläft"), "{log}");
    assert!(!log.contains("opened an engine"), "{log}");
    assert_eq!(logged(&desk, translate, ""), "");
    assert!(logged(&desk, translate, "lichen=loud").starts_with("RUST_LOG is ignored"));
}
