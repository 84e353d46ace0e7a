//! The expected lists are what Moses prints for the system in `tests/moses`.

use crate::Desk;

const IMPORT: &str = "import system/moses.ini engine --from fr --to en --force";

fn with_system() -> Desk {
    let desk = Desk::new();
    desk.copy("crates/cli/tests/moses", "system");
    desk
}

#[track_caller]
fn assert_list(desk: &Desk, expected: [(&str, f32); 6]) -> String {
    desk.run(IMPORT);
    let list = desk.translate("--engine engine --n-best 3 --n-best-format moses", "chat noir\nchat gris noir\n");
    assert_eq!(list.lines().count(), expected.len());
    for (line, (text, score)) in list.lines().zip(expected) {
        let fields: Vec<_> = line.split("|||").map(str::trim).collect();
        assert!(fields[1] == text && (fields[3].parse::<f32>().unwrap() - score).abs() < 1e-3, "{line}");
    }
    list
}

const LIST: [(&str, f32); 6] = [
    ("black cat", 0.63),
    ("black chat", -3.5394),
    ("cat black", -3.909),
    ("black gris cat", -102.269),
    ("gris black cat", -103.323),
    ("black cat gris", -103.477),
];

#[test]
fn an_imported_system_gives_what_moses_does() {
    let desk = with_system();
    let list = assert_list(&desk, LIST);
    assert!(
        list.contains(" Distortion0= -3 LexicalReordering0= 0 -0.91629")
            && list.contains(" WordPenalty0= -2 PhrasePenalty0= 2 ")
    );
    let ini = desk.read("system/moses.ini");
    desk.write("system/moses.ini", format!("\u{feff}{ini}[n-best-list]\n-\n100\n[stack]\n50\n").replace('\n', " \r\n"));
    assert_list(&desk, LIST);

    desk.write("system/moses.ini", ini + "[early-distortion-cost]\ntrue\n");
    let mut early = LIST;
    early
        .iter_mut()
        .zip([0.53, -3.6394, -3.909, -102.469, -103.523, -103.577])
        .for_each(|(line, score)| line.1 = score);
    assert_list(&desk, early);
}

#[test]
fn the_limits_are_kept() {
    let desk = with_system();
    desk.write(
        "system/moses.ini",
        desk.read("system/moses.ini").replace("]\n6", "]\n0").replace("num-features=2", "num-features=2 table-limit=1"),
    );
    desk.run(IMPORT);
    assert_eq!(desk.translate("--engine engine --n-best 9", "chat noir\n"), "0 ||| cat black ||| -3.9090\n");
}

#[test]
fn what_is_unsupported_or_broken_is_refused_by_name() {
    for (file, old, new, words) in [
        (
            "moses.ini",
            "[weight]",
            "[minimum-bayes-risk]\n[weight]",
            "moses.ini:20: Lichen does not support the option [minimum-bayes-risk]",
        ),
        ("moses.ini", "wbe-", "hier-", "hier-msd"),
        ("moses.ini", "Memory", "Compact", "PhraseDictionaryCompact"),
        ("moses.ini", " factor=0", " factor=1", "factor=1"),
        ("moses.ini", "0 T 0", "0 T 0\n0 G 0", "[mapping]"),
        ("moses.ini", "lm.arpa", "gone.arpa", "moses.ini:18: there is no file gone.arpa"),
        ("moses.ini", "LM0= 0.5", "", "LM0 has no weights"),
        ("moses.ini", "0.2 0.3\n", "0.2\n", "moses.ini:24"),
        ("phrase-table", "0.2 0.1", "0.2", "phrase-table:2"),
        ("phrase-table", "0.9 ||| 0-0", "0.9 ||| 0-1", "phrase-table:3"),
        ("reordering-table", "0.4", "-0.4", "reordering-table:1"),
    ] {
        let desk = with_system();
        let path = format!("system/{file}");
        desk.write(&path, desk.read(&path).replace(old, new));
        desk.refuses(IMPORT, words);
        assert!(!desk.path("engine").exists());
    }
}

#[test]
fn an_exported_table_can_be_imported() {
    let desk = with_system();
    desk.run(IMPORT);
    desk.run("export engine --phrase-table system/phrase-table");
    assert_list(&desk, LIST);

    desk.write("fr", "chat\nchat\n[ |||\n");
    desk.write("en", "cat\ncat\n[ |||\n");
    desk.run("build counted --from fr --to en --parallel fr en --tokenized");
    let table = desk.run("export counted --phrase-table -");
    assert!(table.starts_with("chat ||| cat ||| 7.50000e-1 1.00000e0 7.50000e-1 1.00000e0 ||| 0-0\n"), "{table}");
    assert!(
        table.lines().count() == 4 && table.lines().all(|row| row.matches("|||").count() == 3 && !row.contains('['))
    );
}
