//! Taggers and classifiers.

use crate::Desk;

const TINY: &str = "--hidden 8 --embedding 8 --rate 0.03 --epochs 60 --dropout 0";

const TREEBANK: &str = "# text = We can't #fish
1\tWe\twe\tPRON\tPRP\t_\t4\tnsubj\t_\t_
2-3\tcan't\t_\t_\t_\t_\t_\t_\t_\t_
2\tca\tcan\tAUX\tMD\t_\t4\taux\t_\t_
3\tn't\tnot\tPART\tRB\tPolarity=Neg\t4\tadvmod\t_\t_
3.1\tgo\tgo\tX\tY\t_\t_\t_\t4:dep\t_
4\t#fish\tfish\tVERB\tVB\t_\t0\troot\t_\tSpaceAfter=No

";

#[test]
fn a_tagger_writes_its_column_and_keeps_all_else() {
    let desk = Desk::new();
    desk.write("train", TREEBANK.repeat(3));
    desk.write("blank", TREEBANK.replace("\tPRP", "\t_").replace("\tMD", "\tWRONG").replace('\n', "\r\n").trim_end());
    for kind in ["window", "recurrent", "bidirectional"] {
        desk.run(&format!("tag train train -o model --column xpos --kind {kind} {TINY}"));
        assert_eq!(desk.run("tag run model blank"), TREEBANK, "{kind}");
    }
    desk.refuses("tag eval model blank", "blank:2: this word has no XPOS tag");
    desk.write("test", TREEBANK.replace("\tMD", "\tVB").replace("\tWe\t", "\tWee\t"));
    let report = desk.json("tag eval model test --json");
    assert_eq!([&report["known"]["words"], &report["unknown"]["words"]], [3, 1]);
    assert!(desk.run("tag eval model test").contains("1  VB taken for MD"));
}

#[test]
fn a_tagger_and_a_classifier_of_format_1_open() {
    let desk = Desk::new();
    desk.copy("crates/cli/tests/engines/format-1-models", "");
    assert_eq!(desk.json("tag eval tagger tags --json")["accuracy"], 100.0);
    assert_eq!(desk.json("classify eval classifier labels --json")["accuracy"], 100.0);
}

#[test]
fn two_columns_train_and_plain_text_is_split() {
    let desk = Desk::new();
    desk.write("train", "#\tSIGN\nfish\tNOUN\n\n\nWe  PRON\nfish\tVERB \n.\tSTOP\n\n".repeat(3));
    desk.run(&format!("tag train train -o model --kind window {TINY}"));
    assert_eq!(desk.json("tag eval model train --viterbi --json")["accuracy"], 100.0);
    desk.write("text", "\nWe fish.\n");
    let rows = [
        "1\tWe\t_\tPRON\t_\t_\t_\t_\t_\t_",
        "2\tfish\t_\tVERB\t_\t_\t_\t_\t_\tSpaceAfter=No",
        "3\t.\t_\tSTOP\t_\t_\t_\t_\t_\t_",
    ];
    assert_eq!(desk.run("tag run model text"), format!("# text = We fish.\n{}\n\n", rows.join("\n")));
}

#[test]
fn malformed_treebanks_are_refused_by_line() {
    let desk = Desk::new();
    let cases = [
        (TREEBANK.replace("\taux\t", "\t"), "bad:4: this line has 9 fields"),
        (TREEBANK.replace("3\tn't", "5\tn't"), "bad:5: word 5 comes where 3"),
        (TREEBANK.replace("\n\n", "\n").repeat(2), "bad:9: a new sentence"),
        (TREEBANK.replace("3.1", "x"), "bad:6: \"x\" is no ID"),
        ("a\tX\nb\n".into(), "bad:2: this line has 1 field"),
        ("\n".into(), "no words"),
    ];
    for (text, words) in cases {
        desk.write("bad", text);
        desk.refuses("tag train bad -o model", words);
    }
}

#[test]
fn a_classifier_is_the_same_from_any_kind_of_table() {
    let desk = Desk::new();
    let tables = [
        "__label__up good, \"very\" good\n__label__down so bad\n\nso good __label__up\n__label__down bad; bad\n",
        "text,label\n\"good, \"\"very\"\" good\",up\nso bad,down\nso good,up\nbad; bad,down\n",
        "\u{feff}Reviews;;\r\n\r\nID;Label;Text\r\n1;up;\"good, \"\"very\"\" good\"\r\n2;down;so bad\r\n;;\r\n3;up ;so good\r\n4;down;\"bad; bad\"",
        "up\tgood, \"very\" good\ndown\tso bad\nup\tso good\ndown\tbad; bad\n",
    ];
    desk.write("input", "very good\n\nBad!\n");
    let outputs = tables.map(|table| {
        desk.write("table", table);
        desk.run(&format!("classify train table -o model {TINY}"));
        assert_eq!(desk.json("classify eval model table --json")["accuracy"], 100.0);
        desk.run("classify run model input")
    });
    assert!(outputs.iter().all(|output| *output == outputs[0]), "{outputs:?}");
    assert_eq!(outputs[0].lines().map(|line| line.split('\t').next().unwrap()).collect::<Vec<_>>(), ["up", "", "down"]);

    desk.run(&format!("classify train table -o model --rationales {TINY}"));
    assert_eq!(desk.run("classify run model input").lines().next().unwrap().split('\t').count(), 3);
    for (table, words) in [
        ("text,label\na,x\n\nb,c,y\n", "table:4: this row has 3 cells"),
        ("text,label\na,x\n\"b,y\nc,x\n", "table:3: a quotation mark opens"),
        ("a,b,c\n1,2,3\n", "--text-column"),
        ("text,label\na,Up\nb,up\n", "differ only in case"),
        ("__label__a __label__b x\n", "table:1: this text has several"),
    ] {
        desk.write("table", table);
        desk.refuses("classify train table -o model", words);
    }
}

#[test]
fn a_tree_encoder_prints_and_draws_its_tree() {
    let desk = Desk::new();
    desk.write("table", "up\tso very good\ndown\tso very bad\nup\tgood\ndown\tbad , so bad\n");
    desk.write("input", format!("good\n\nso < bad )\n{}\n", "so ".repeat(1001)));
    let balanced = ["((so <) (bad -RRB-))", "((so (< bad)) -RRB-)", "(so ((< bad) -RRB-))"];
    let left = ["(((so <) bad) -RRB-)"];
    let right = ["(so (< (bad -RRB-)))"];
    let any = [&left[..], &right, &balanced].concat();
    for (encoder, trees) in [("left-branching", &left[..]), ("right-branching", &right), ("tree", &any)] {
        desk.run(&format!("classify train table -o model --encoder {encoder} {TINY}"));
        assert_eq!(desk.json("classify eval model table --json")["accuracy"], 100.0);
        let output = desk.run("classify run model input --draw tree.svg --line 3");
        let found: Vec<_> = output.lines().map(|line| line.split('\t').nth(2).unwrap_or_default()).collect();
        assert!(found[..2] == ["good", ""] && trees.contains(&found[2]), "{encoder}: {output}");
        assert_eq!(found[3].matches('(').count(), 999);
        let picture = desk.read("tree.svg");
        assert!(picture.contains(">&lt;</text>") && picture.matches('H').count() == 3, "{picture}");
    }
    desk.write("input", "so bad\n\n");
    let first = desk.run("classify run model input --json");
    assert!(first.contains(r#""spans":[[0,2]]"#) && first.contains(r#""words":["so","bad"]"#), "{first}");
    desk.refuses("classify run model input --draw tree.svg --line 2", "line 2 is blank");
    desk.refuses("classify run model input --draw tree.svg --line 3", "line 3 is past the end");
    desk.refuses("classify train table -o model --encoder tree --rationales", "leave out --rationales");
    desk.refuses("classify train table -o model --encoder tree --layers 2", "one layer");
    desk.copy("crates/cli/tests/engines/format-1-models", "");
    desk.refuses("classify run classifier input --draw tree.svg", "--encoder tree");
}

#[test]
fn raw_text_is_split_as_the_treebank_was() {
    let desk = Desk::new();
    let row = |id: &str, form: &str, misc: &str| {
        format!("{id}\t{form}\t_\t{}\t_\t_\t_\t_\t_\t{misc}\n", if id.len() > 1 { "_" } else { "X" })
    };
    let sentence = |verb: &str| {
        let rows = [
            row("1-2", &format!("{verb}n't"), "_"),
            row("1", verb, "_"),
            row("2", "n't", "_"),
            row("3-4", "du", "_"),
            row("3", "de", "_"),
            row("4", "le", "_"),
            row("5", "e-mail", "SpaceAfter=No"),
            row("6", ".", "_"),
        ];
        format!("# text = {verb}n't du e-mail.\n{}\n", rows.concat())
    };
    desk.write("train", ["do", "is", "ca", "would", "has"].map(sentence).concat());
    desk.run(&format!("tag train train -o model {TINY}"));
    desk.write("text", "weren't du e-mail.\n");
    assert_eq!(desk.run("tag run model text"), sentence("were"));
}
