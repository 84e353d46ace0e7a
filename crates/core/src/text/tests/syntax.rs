use super::super::{Italics, Kind, Layout, halves, is_strftime, protected_spans, restored_rst, without_emphasis};
use super::format;

/// Checks that the protected spans of each text are those that it shows: an opening mark between ⟪ and ⟫, as is a
/// closing one, and any other between ⟦ and ⟧.
#[track_caller]
fn check(examples: &[&str]) {
    for expected in examples {
        let mut text = expected.replace(['⟦', '⟧', '⟪', '⟫'], "");
        for found in protected_spans(&text, format("")).iter().rev() {
            let is_mark = matches!(found.kind, Kind::OpeningTag | Kind::ClosingTag);
            text.insert(found.range.end, if is_mark { '⟫' } else { '⟧' });
            text.insert(found.range.start, if is_mark { '⟪' } else { '⟦' });
        }
        assert_eq!(&text, expected);
    }
}

/// Checks that the segments of each text are what it shows between ⟦ and ⟧, and that all else is copied.
#[track_caller]
fn cuts(examples: &[&str]) {
    for expected in examples {
        let layout = Layout::of(&expected.replace(['⟦', '⟧'], ""));
        let marked: Vec<_> = layout.segments().iter().map(|segment| format!("⟦{segment}⟧")).collect();
        assert_eq!(&layout.render(&marked), expected);
    }
}

#[test]
fn markdown_is_marks_around_words_and_whole_spans() {
    check(&[
        "Do ⟪_⟫not⟪_⟫ ⟪**⟫close it⟪**⟫, ⟪*⟫⟪**⟫ever⟪**⟫ again⟪*⟫. ⟪~~⟫Gone⟪~~⟫ ⟪__⟫Now⟪__⟫",
        "⟪[⟫the ⟪*⟫terms⟪*⟫⟪](a_(b) \"Title\")⟫, ⟪![⟫a map⟪](map.png)⟫, ⟪[⟫rules⟪][1]⟫⟦[^2]⟧ ⟪[⟫help⟪]({{ url }})⟫",
        "⟦`git add %s`⟧, ⟦`x = 'a'`⟧ or ⟦`` `a` ``⟧ ⟦<https://example.org>⟧ ⟦\\*⟧ ⟦:tada:⟧",
        "⟪**⟫⟦%s⟧⟪**⟫ and ⟪_⟫see ⟦max_size⟧⟪_⟫ 请⟪**⟫不要⟪**⟫关闭",
    ]);
}

#[test]
fn lone_marks_are_text() {
    check(&[
        "a * b * c, 2*3*4, x**2 + y**2, Name* and Age*, ⟦(*)⟧ or \"*\", char *p, *args, **kwargs",
        "_Open or Save _As, ⟦snake_case_name⟧, ⟦__init__⟧, ______",
        "`⟦%s⟧' or `⟦%s⟧', don`t and can`t, ``this'' and ``that''",
        "[⟦-a⟧][⟦-b⟧] a[i](x) [options] (see below) [file](see the list) a|b|c",
        "⟦%*s⟧ of ⟦%*s⟧, ⟦*.txt⟧ and ⟦*.tar.gz⟧.",
    ]);
}

#[test]
fn restructuredtext_keeps_its_targets() {
    check(&[
        "⟦``a \"b\" *c*``⟧ ⟦:c:func:`open`⟧ ⟦:ref:`first-steps`⟧ ⟦:term:`file object`⟧ ⟦:meth:`run <a.run>`⟧",
        "⟪:doc:`⟫the notes⟪ <changes>`⟫, ⟪:dfn:`⟫a vault⟪`⟫, ⟪`⟫the guide⟪ <https://example.org>`__⟫",
        "⟦`Tab Options`_⟧, ⟦Python_⟧ ⟦[#]_⟧ ⟦|version|⟧ ⟦:menuselection:`File --> Open`⟧",
        "⟦``{{``⟧ and ⟦``}}``⟧",
    ]);
}

#[test]
fn italics_are_names_where_a_message_or_a_memory_shows_it() {
    let text = "If *size* is *not* set";
    assert_eq!(Italics::default().prepared(text), text);
    let copied = Italics::default().learn([("the *size*", "la *size*")].repeat(10).into_iter());
    assert_eq!(Italics::default().learn([("the *size*", "la *taille*")].repeat(10).into_iter()).prepared(text), text);
    for italics in [copied, Italics::default().within(":func:`read` takes *size*")] {
        let prepared = italics.prepared(text);
        assert_eq!(without_emphasis(&prepared).0, "If :emphasis:`size` is not set");
        assert_eq!(restored_rst(text, prepared), text);
    }
}

#[test]
fn a_translation_is_valid_restructuredtext() {
    let source = "Two ``int``\\ s, as in::";
    assert_eq!(Italics::default().prepared(source), "Two ``int``s, as in::");
    assert_eq!(restored_rst(source, "Zwei ``int``s, wie in.".into()), "Zwei ``int``\\ s, wie in::");
    assert_eq!(restored_rst("Use ``int``", "は``int``を".into()), "は ``int`` を");
}

#[test]
fn date_patterns_are_whole() {
    check(&[
        "⟦EEEE, MMMM d, yyyy⟧",
        "⟦MMMM Do YYYY, h:mm:ss a⟧",
        "⟦yyyy-MM-dd'T'HH:mm:ss.SSSZ⟧",
        "⟦F j, Y \\a\\t g:i a⟧",
        "⟦M/d⟧",
        "⟦h a⟧",
        "⟦dd⟧",
        "Give a ⟦YYYY-MM-DD⟧ date, ⟦h:mm AP⟧ or ⟦yyyyMMdd⟧ or ⟦d/m/Y⟧. A name ⟦{0:MMM d, yyyy}⟧",
        "⟦%A, %B %-d⟧ at ⟦%Hh%M⟧ in ⟦%Ey⟧ (⟦%Y-%m-%dT%H:%M:%S%:z⟧), but ⟦%d⟧ ⟦%s⟧",
        "Add a 5 mm gap, I see, in m/s or dd, ⟦%1⟧y",
        "A_dd",
        "N/A",
        "Y/N",
        "Do",
    ]);
    cuts(&["MMM d '⟦at⟧' h:mm a", "[⟦Yesterday at⟧] LT"]);
    assert_eq!(Layout::of("'Today at' HH:mm").render(&["Aujourd'hui à".into()]), "'Aujourd''hui à' HH:mm");
    assert!(is_strftime("%d of %B, %e") && !is_strftime("%d of %s: 5%%B"));
}

#[test]
fn colour_codes_are_pairs_or_layout() {
    check(&[
        "the ⟪\x1b[1m\x1b[31m⟫disk⟪\x1b[0m⟫⟪\x1b[%dm⟫ is⟪\x1b(B\x1b[m⟫ ⟪\\033[1;32m⟫full⟪\\e[39m⟫",
        "⟪\x1b]8;;https://example.org\x1b\\⟫here⟪\x1b]8;;\x1b\\⟫",
    ]);
    cuts(&[
        "\x1b[2K\x1b[31m⟦It failed⟧",
        "⟦The \x1b[1mdisk\x1b[0m is full⟧",
        "\x1b[31m⟦It failed.⟧\n⟦Try again.⟧\x1b[0m",
        "⟦See⟧ \x1b]8;;https://example.org\x07⟦the guide⟧\x1b]8;;\x07",
    ]);
}

#[test]
fn a_filter_has_only_its_descriptions_translated() {
    cuts(&[
        "⟦Images⟧ (*.png *.jpg);;⟦Projects⟧ (%1);;⟦All files⟧ (*)",
        "⟦Text files⟧ (*.txt)|*.txt|⟦All files⟧|*.*",
        "⟦Themes⟧ (*.theme config.json)",
        "⟦Choose a file (*.odb) to open (or not)⟧",
        "⟦End the case with ;; and go on⟧",
    ]);
}

#[test]
fn code_and_styles_are_not_text() {
    check(&[
        "Type ⟦<CODE>show <b>all</b></CODE>⟧ in ⟦<span translate=\"no\">Blue <span>Sky</span> Pro</span>⟧",
        "⟦<b class='x notranslate'>Go</b>⟧ ⟪<i translate=\"yes\">⟫on⟪</i>⟫ ⟦--exit⟧ <code>",
    ]);
    cuts(&[
        "<!DOCTYPE html><style>\np { margin: 0; }\n</style><p>⟦Hello⟧</p><!-- A note. --><script>a < b</script>",
        "⟦Run⟧ <code>ls  -l</code> ⟦now⟧",
        "## ⟦Usage⟧\n```sh\nmake all\n\nmake install\n```\n| ⟦Name⟧ | ⟦Size⟧ |",
    ]);
}

#[test]
fn a_pair_of_marks_is_never_parted() {
    cuts(&[
        "⟦**Stop.**⟧ ⟦Read [this. It helps](a).⟧ ⟦`ls` lists.⟧",
        "**⟦One.⟧ ⟦Two.⟧**",
        "**⟦One.⟧\n⟦Two.⟧** ⟦Three⟧",
        "[⟦One⟧<br>⟦two⟧](a)",
    ]);
    assert_eq!(halves("go [to the, long page](a) now"), Some(("go [to the, long page](a)", "now")));
}

#[test]
fn a_text_full_of_openings_is_read_in_linear_time() {
    for opening in
        ["[a", "[a](", "*a ", "_a *b ", "`a ``", ":a:`", "<code>", "<!--", "d ", "%Y ", "(*", "\x1b]", "\\e[", "';;"]
    {
        let text = opening.repeat(100_000);
        let start = std::time::Instant::now();
        Layout::of(&text);
        assert!(start.elapsed().as_secs() < 30, "{opening:?}");
    }
}
