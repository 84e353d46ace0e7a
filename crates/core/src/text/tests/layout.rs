use super::super::{Layout, aligned_segments, breakable, halves, single_spaced, with_no_break_spaces};

#[track_caller]
fn cuts(text: &str, expected: &[&str]) {
    assert_eq!(Layout::of(text).segments(), expected, "{text:?}");
}

fn render(text: &str, translations: &[&str]) -> String {
    let layout = Layout::of(text);
    assert_eq!(layout.segments().len(), translations.len(), "{:?}", layout.segments());
    layout.render(&translations.iter().map(|&text| text.to_owned()).collect::<Vec<_>>())
}

#[test]
fn sentences_are_split() {
    cuts("It failed. Retry?  yes! %s is gone.", &["It failed.", "Retry?", "yes!", "%s is gone."]);
    cuts("Cannot open \"%s\". See %s. (It helps.) Bye", &["Cannot open \"%s\".", "See %s.", "(It helps.)", "Bye"]);
    cuts(
        "<g1>Note.</g1> Go on. <g2>It</g2> ends. <x3/> is it",
        &["<g1>Note.</g1>", "Go on.", "<g2>It</g2> ends.", "<x3/> is it"],
    );
    cuts("失敗しました。「はい。」と答えますか？次へ", &["失敗しました。", "「はい。」と答えますか？", "次へ"]);
}

#[test]
fn other_stops_do_not_split() {
    for text in [
        "Ask Dr. Moss or J. R. Fern, e.g. On Monday.",
        "Am 3. Mai, z. B. Nr. 5, um 2.5 Grad",
        "Wait... Then go",
        "Use \".\" For this folder",
        "Stop (or not. Who knows) now",
        "See <b>One. Two.</b>",
        "{0,choice,0#None. Sorry|1#One}",
        "# of rows",
    ] {
        cuts(text, &[text]);
    }
    cuts("could not  open it", &["could not open it"]);
}

#[test]
fn edges_bullets_and_controls_are_kept() {
    cuts(" \n\t\u{a0}", &[]);
    assert_eq!(render("\n\t one \r\n\r\n", &["\neins\nzwei\n"]), "\n\t eins zwei \r\n\r\n");
    assert_eq!(
        render("Steps\n-----\n1. mix\n  * stir\tnow\x07", &["A", "b", "c", "d"]),
        "A\n-----\n1. b\n  * c\td\x07"
    );
    assert_eq!(render("one\ntwo", &["", "zwei"]), "one\nzwei");
}

#[test]
fn structural_tags_are_layout() {
    assert_eq!(render("<small><i>No tea</i></small>", &["Kein Tee"]), "<small><i>Kein Tee</i></small>");
    assert_eq!(
        render("<ul><li>Boil. Pour</li> <li><b>Sip</b></li></ul>", &["A.", "B", "C"]),
        "<ul><li>A. B</li> <li><b>C</b></li></ul>"
    );
    cuts("<b>Tea</b> or <b>milk</b><br/>Sugar", &["<b>Tea</b> or <b>milk</b>", "Sugar"]);
    cuts("<a href=\"%s\">Tea</a>", &["<a href=\"%s\">Tea</a>"]);
}

#[test]
fn no_break_spaces_return_beside_what_was_copied() {
    let source = "Page\u{a0}%d (10\u{202f}MB) of\u{a0}tea";
    assert_eq!(breakable(source), "Page %d (10 MB) of tea");
    assert_eq!(with_no_break_spaces(source, "Seite %d (10 Mo) vom Tee".into()), "Seite\u{a0}%d (10\u{202f}Mo) vom Tee");
}

#[test]
fn columns_stay_where_they_can() {
    let row = "  -o FILE     write here\n";
    assert_eq!(render(row, &["-o DATEI", "hierhin"]), "  -o DATEI    hierhin\n");
    assert_eq!(render(row, &["-o 出力", "ここ"]), "  -o 出力     ここ\n");
    assert_eq!(render(row, &["-o AUSGABEDATEI", "hierhin"]), "  -o AUSGABEDATEI  hierhin\n");
}

#[test]
fn wrapped_lines_are_joined_and_wrapped_again() {
    assert_eq!(
        render(
            "The kettle is empty, so it\ncannot be boiled.\n",
            &["Der Kessel ist leer und kann daher nicht kochen."]
        ),
        "Der Kessel ist leer und\nkann daher nicht kochen.\n"
    );
    assert_eq!(
        render(
            "  -w    wait until the water\n        boils\n  -q    be quiet\n",
            &["-w", "warten, bis das Wasser im Kessel kocht", "-q", "still sein"]
        ),
        "  -w    warten, bis das Wasser\n        im Kessel kocht\n  -q    still sein\n"
    );
    assert_eq!(
        render("# Fill it with\n# cold water.", &["Mit kaltem Wasser füllen."]),
        "# Mit kaltem\n# Wasser füllen."
    );
    assert_eq!(render("Fill it with\nwater.", &["水をたっぷり入れます。"]), "水をたっぷり\n入れます。");
    cuts("Dies ist der Wasser-\nKessel.", &["Dies ist der Wasser-Kessel."]);
}

#[test]
fn items_stay_on_their_lines() {
    for text in [
        "y - boil the water for the tea\nn - leave the water as it is",
        "kettle boil [--fast] <amount of water>\nkettle pour <cup>",
        "could not reach the kettle: %s\nis it plugged in?",
        "Name of the kettle: %s\nsize of it: %d",
        "Green tea\nBlack tea",
        "Name of the kettle\n(ignored if there is none)",
        "cannot pour while the lid of the kettle is still open\nClose it first.",
        "Run this to boil the water:\nkettle boil",
    ] {
        cuts(text, &text.lines().collect::<Vec<_>>());
    }
}

#[test]
fn memory_pairs_are_cut_as_finely_as_both_sides_allow() {
    let aligned = |source: &str, target: &str| -> Vec<String> {
        aligned_segments(source, target).iter().map(|(source, target)| format!("{source}|{target}")).collect()
    };
    assert_eq!(aligned("  -q   be quiet\n", "  -q   still sein\n"), ["-q|-q", "be quiet|still sein"]);
    assert_eq!(
        aligned("It is hot. Wait.\n\nPour it. Drink it.", "Es ist heiß, also warte.\n\nGieß ein. Trink aus."),
        ["It is hot. Wait.|Es ist heiß, also warte.", "Pour it.|Gieß ein.", "Drink it.|Trink aus."]
    );
    // The sentences have changed places, which their directives or lengths give away.
    assert_eq!(aligned("Lost %s. Try again.", "Nochmal bitte. %s fehlt.").len(), 1);
    let long = "The water in the kettle has been boiling for a very long time now.";
    assert_eq!(aligned(&format!("Stop. {long}"), &format!("{long} Halt.")).len(), 1);
    assert!(aligned("Tea", " ").is_empty());
}

#[test]
fn single_spacing_keeps_no_break_spaces() {
    assert_eq!(single_spaced(" a \n\tb\u{a0}: c\u{a0} "), "a b\u{a0}: c\u{a0}");
}

#[test]
fn halves_prefer_clauses_then_spaces() {
    assert_eq!(halves("if it boils, pour it over the leaves"), Some(("if it boils,", "pour it over the leaves")));
    assert_eq!(halves("so, pour it over the leaves"), Some(("so, pour it", "over the leaves")));
    assert_eq!(halves("沸いたら、茶葉に注ぎます"), Some(("沸いたら、", "茶葉に注ぎます")));
    assert_eq!(halves("abcd"), Some(("ab", "cd")));
    assert_eq!(halves("{{ a.b }}"), None);
    assert_eq!(halves("é"), None);
}
