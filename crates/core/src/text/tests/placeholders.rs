use super::super::{Format, Kind, numbered, placeholders, same_directives, unnumbered};
use super::format;

/// Checks that the placeholders of each text are the spans that it shows between ⟦ and ⟧.
#[track_caller]
fn check(flags: &str, examples: &[&str]) {
    for expected in examples {
        let mut text = expected.replace(['⟦', '⟧'], "");
        for found in placeholders(&text, format(flags)).iter().rev() {
            text.insert(found.range.end, '⟧');
            text.insert(found.range.start, '⟦');
        }
        assert_eq!(&text, expected, "with flags {flags:?}");
    }
}

fn arguments(flags: &str, text: &str) -> Vec<Option<usize>> {
    placeholders(text, format(flags)).iter().map(|found| found.argument).collect()
}

#[test]
fn c_directives_follow_the_standard() {
    let examples = [
        "⟦%s⟧ ⟦%-10.3s⟧ ⟦%.*s⟧ ⟦%*.*f⟧ ⟦%#08llx⟧ ⟦%hhu⟧ ⟦%zu⟧ ⟦%'d⟧ ⟦%Lg⟧ ⟦%p⟧",
        "⟦%<PRIuMAX>⟧ of ⟦%2$08<PRIx64>⟧: ⟦%m⟧",
        "⟦%d⟧⟦%%⟧ done, ⟦%%⟧s, ⟦%d⟧x⟦%d⟧, ⟦%s⟧Please",
    ];
    check("c-format", &examples);
    check("", &examples);
    check("c-format", &["50⟦% o⟧f them", "{a:⟦%d⟧}", "trailing ⟦%⟧"]);
}

#[test]
fn percentages_in_plain_text_are_text() {
    check(
        "",
        &["50% of them", "100 % sicher", "100%ig", "5%off", "%50 indirim", "a 5%-10% rise", "costs $5 or US$ten"],
    );
    check("no-c-format", &["100% done", "⟦%H⟧:⟦%M⟧ on ⟦%d⟧"]);
    assert_eq!(arguments("no-c-format", "%d"), [None]);
}

#[test]
fn a_colon_starts_a_field_only_where_no_word_ends() {
    check("", &["⟦:Attribute⟧ (⟦:min⟧-⟦:max⟧) \"⟦:a_b⟧\", #⟦:id⟧ ⟦:n⟧/⟦:total⟧ ⟦<b>⟧⟦:user⟧⟦</b>⟧ de l'⟦:item⟧"]);
    check("", &["Note:this 10:30 [IPv6]:port METHOD[:LEVEL] std::vector a : b :D ⟦<b>⟧a⟦</b>⟧:click :func:`open`"]);
}

#[test]
fn a_shortcut_keeps_its_last_key() {
    check("", &["Press Ctrl+⟦S⟧.", "Ctrl+Shift+⟦Z⟧ (Strg + ⟦F11⟧)", "Shift+Click, a+B, C+D, Rate + 1.5, Ctrl+10"]);
}

#[test]
fn other_formats_have_their_own_directives() {
    check(
        "",
        &["⟦%(user)s⟧ ⟦{0}⟧ ⟦{}⟧ ⟦{size:.2f}⟧ ⟦{{ a.b }}⟧ ⟦$HOME⟧ ⟦${dir}⟧ ⟦%1⟧ ⟦%@⟧ ⟦%{count}⟧", "{on|off} { a b }"],
    );
    check("python-format", &["⟦%(first name)-8r⟧ has ⟦%(n)d⟧"]);
    check("python-brace-format", &["⟦{{⟧⟦{a[0]!r:{width}}⟧⟦}}⟧ costs $⟦{0: >5}⟧"]);
    check("perl-format, perl-brace-format", &["⟦{file}⟧: ⟦%s⟧"]);
    check("java-format", &["⟦{0,choice,0#no files|1#{0} files}⟧ in ⟦'{'⟧"]);
    check("java-format", &["can''t open ''⟦{0}⟧''"]);
    check("php-format", &["⟦%'*10s⟧, or 100⟦%⟧"]);
    check("java-printf-format", &["⟦%,d⟧ at ⟦%1$tH⟧⟦%n⟧"]);
    check("sh-format", &["⟦$a⟧ and x⟦$b_c⟧, not $1"]);
    check("qt-format", &["⟦%1⟧ of ⟦%L2⟧, ⟦%10⟧s, ⟦%n⟧ 5⟦%⟧ sure"]);
    check("scheme-format", &["⟦~a⟧ has ⟦~10,2F⟧⟦~%⟧"]);
    check("gcc-internal-format", &["⟦%q+D⟧ in ⟦%<⟧for⟦%>⟧, ⟦%wu⟧"]);
    check("go-format", &["⟦%[2]q⟧ ⟦%+v⟧ ⟦%[3]*.[2]*[1]f⟧ ⟦%t⟧s"]);
    check("object-pascal-format", &["⟦%1:-10s⟧ ⟦%*.2n⟧ ⟦%%⟧ ⟦%M⟧"]);
    check("modula2-format", &["⟦%-05u⟧ of ⟦%s⟧"]);
    check("ocaml-format", &["⟦%Ld⟧ ⟦%nx⟧ ⟦%B⟧⟦%!⟧ or⟦%,⟧ ⟦%(%d of %s%)⟧ ⟦%{%d%}⟧"]);
    check("sh-printf-format", &["⟦%2$-8s⟧ has ⟦%1$ d⟧"]);
    check("d-format", &["⟦%-(%s, %)⟧ in ⟦%,3d⟧"]);
    check("ycp-format", &["⟦%1⟧⟦%%⟧ of it"]);
    check("ruby-format", &["⟦%<size>.1f⟧ ⟦%{name}⟧"]);
}

#[test]
fn the_directives_of_string_files_are_found_with_a_flag_and_without() {
    for (flags, example) in [
        ("objc-format", "⟦%@⟧ ⟦%lld⟧ ⟦%1$lld⟧ ⟦%2$@⟧ ⟦%#@n_1@⟧s ⟦%3$#@x@⟧ ⟦%arg⟧개 ⟦%#@⟧ a@b"),
        ("qt-format", "⟦%0⟧/⟦%1⟧ ⟦%n⟧ ⟦%L1⟧ ⟦%Ln⟧ '⟦%2⟧'"),
        ("ruby-format", "⟦%{x}⟧ ⟦%<x>d⟧ ⟦%<x>s⟧, ⟦%<size>.1f⟧"),
        ("csharp-format", "⟦{0}⟧ ⟦{1,-8:N2}⟧"),
    ] {
        check(flags, &[example]);
        check("", &[example]);
    }
    check("objc-format", &["⟦%1$(count)lld⟧ ⟦%(name)@⟧ ⟦%D⟧"]);
    check("", &["in ⟦%DIR%⟧, 9 %⟦<b>⟧off⟦</b>⟧ 9 %⟦<br>⟧ in"]);
    let allows = |target| same_directives("%#@a1@ %#@a2@", target, format("objc-format"), false);
    assert!(allows("%2$#@a2@ %1$#@a1@") && !allows("%#@a2@ %#@a1@"));
}

#[test]
fn a_string_is_a_format_string_only_if_its_directives_show_it() {
    for (dialect, text, flags) in [
        ("objc", "%@ has %lld%%", "objc-format"),
        ("objc", "%arg days", "objc-format"),
        ("objc", "100% of it", ""),
        ("objc", "100% of %@", ""),
        ("objc", "%d %B", ""),
        ("objc", "%0% left", "qt-format"),
        ("java-printf", "%,d of %1$tY", "java-printf-format"),
        ("java-printf", "'%0' of %1", "qt-format"),
        ("java-printf", "%0 of %s", ""),
        ("java-printf", "%DIR% and %50", ""),
    ] {
        assert_eq!(Format::of_undeclared(text, dialect), format(flags), "{text}");
    }
}

#[test]
fn flags_say_what_a_translation_may_write() {
    for (flags, numbers, reserved) in [
        ("fuzzy", false, ""),
        ("no-c-format", false, ""),
        ("fuzzy, c-format", true, "%"),
        ("possible-c-format", true, "%"),
        ("python-format, no-c-format", false, "%"),
        ("lua-format", false, "%"),
        ("python-brace-format", false, "{}"),
        ("perl-format, perl-brace-format", true, "%{}"),
        ("sh-format", false, "$"),
    ] {
        assert_eq!(format(flags).allows_numbering(), numbers, "{flags}");
        assert_eq!(String::from_iter(format(flags).reserved()), reserved, "{flags}");
    }
}

#[test]
fn options_are_told_from_hyphens() {
    check(
        "",
        &[
            "⟦-f⟧, ⟦--dry-run⟧=<mode> [⟦-v⟧|⟦-q⟧] ⟦--[no-]color⟧ ⟦-?⟧ '⟦-name⟧' ⟦-rf⟧.",
            "⟦-0⟧, ⟦--null⟧",
            "オプション⟦--all⟧と⟦-x⟧は",
            "⟦%s⟧-Datei, »⟦%s⟧«-Datei, (neu)-x, Ein- und -ausgabe",
            "from -1 to 5 - or so -- said \"he\"--twice, e-mail, -änderung",
        ],
    );
}

#[test]
fn names_are_what_nobody_translates() {
    check(
        "",
        &[
            "See <⟦https://example.org/a_(b)?q=1%20d⟧> (or ⟦http://example.org⟧).",
            "Write to ⟦bugs@example.org⟧.",
            "⟦/etc/fstab⟧, ⟦~/.cache⟧, ⟦../lib⟧, ⟦doc/index.html⟧, ⟦setup.cfg⟧ and ⟦C:\\Temp\\x⟧",
            "⟦max_depth⟧ and ⟦TMP_DIR⟧ reach ⟦open()⟧",
            "⟦data/cache/v2⟧, ⟦~a⟧ and ⟦~S⟧, but not 1/2/3rd, ~all or x~a",
            "and/or, read/write/run, 5 MB/s, <n>/day, e.g. file(s), done.Next, 3.5x",
            "<old_name> ⟦--home⟧ HOME_DIR ⟦--shell⟧=LOGIN_SHELL",
            "column_name",
        ],
    );
    check("c-format", &["⟦https://example.org/⟧⟦%s⟧/x", "⟦/var/⟧⟦%d⟧"]);
}

#[test]
fn tags_are_told_from_metavariables() {
    check(
        "",
        &[
            "⟦<b>⟧⟦--all⟧⟦</b>⟧⟦<br/>⟧⟦<a href=\"x y\">⟧here⟦</a>⟧ ⟦<key>⟧Esc⟦</key>⟧",
            "add <file> <new name> if a < b > c",
            "⟦&amp;⟧ ⟦&#160;⟧ R&D; one⟦\\n⟧two ⟦\\quit⟧",
        ],
    );
}

#[test]
fn kinds_say_what_is_printed() {
    use Kind::*;
    let found = placeholders("%s %m %lu %<PRId64> {n:d} -x a_b <i></i> <br> %%", format(""));
    let kinds: Vec<Kind> = found.iter().map(|found| found.kind).collect();
    assert_eq!(kinds, [Text, Text, Number, Number, Number, Option, Name, OpeningTag, ClosingTag, Symbol, Symbol]);
}

#[test]
fn arguments_are_counted_as_printf_consumes_them() {
    assert_eq!(arguments("c-format", "%*.*f %m %% %s"), [Some(1), None, None, Some(4)]);
    assert_eq!(arguments("c-format", "%3$s %2$.*1$s"), [Some(3), Some(1)]);
    assert_eq!(arguments("c-format", "<a href=\"%s#%d\">%s</a>"), [Some(1), Some(3), None]);
    assert_eq!(arguments("python-format", "%(a)s"), [None]);
}

#[test]
fn numbering_is_reversible() {
    for (plain, argument, explicit) in [
        ("%s", 2, "%2$s"),
        ("%05d", 12, "%12$05d"),
        ("%.*s", 1, "%2$.*1$s"),
        ("%-*.*f", 2, "%4$-*2$.*3$f"),
        ("%<PRIu64>", 3, "%3$<PRIu64>"),
        ("%q.*s", 1, "%2$q.*1$s"),
        ("%,d", 2, "%2$,d"),
        ("%#@days@", 2, "%2$#@days@"),
        ("%arg", 1, "%arg"),
        ("<a href=\"%s#%d\">", 2, "<a href=\"%2$s#%3$d\">"),
        ("%m", 1, "%m"),
        ("%-(%s, %)", 1, "%-(%s, %)"),
        ("%%", 1, "%%"),
        ("$HOME", 1, "$HOME"),
    ] {
        assert_eq!(numbered(plain, argument), explicit);
        assert_eq!(unnumbered(explicit), plain);
    }
}

#[test]
fn a_name_between_percent_signs_is_one_placeholder_unless_the_second_begins_a_directive() {
    let found = |text: &'static str| {
        Vec::from_iter(
            crate::text::placeholders(text, crate::text::Format::default()).into_iter().map(|one| &text[one.range]),
        )
    };
    assert_eq!(found("User \"%username%\" read %id%."), ["%username%", "%id%"]);
    assert_eq!(found("%dx%d at %ld%%"), ["%d", "%d", "%ld", "%%"]);
}
