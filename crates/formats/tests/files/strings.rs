use lichen_formats::Passage;

use crate::documents::{assert_shouts, both, draft_with, shout, written};
use crate::folder;

pub const ANDROID: &str = r#"<!DOCTYPE resources [<!ENTITY app "Moss">]>
<resources>
    <!-- a comment -->
    <string name="a">⟦Don\'t   pour
        <b>hot</b> tea\non &app;→DON\'T POUR <b>HOT</b> TEA\nON &app;⟧</string>
    <string name="b"> ⟦"it's  \u00e9 "→IT\'S \u0020é\u0020⟧ </string>
    <string name="c">⟦\@ <xliff:g id="n">%1$d mi</xliff:g> &lt; %2$s left→\@ <xliff:g id="n">%1$d mi</xliff:g> &lt; %2$s LEFT⟧</string>
    <string name="d"><![CDATA[⟦<i>tea</i> & cake→<i>TEA</i> & CAKE⟧]]></string>
    ⟦<string name="e" translatable="false">kept</string>
    <string name="f">@string/a</string>
    <string name="o">#ff0000</string>
    <array name="p"><item>16dp</item></array>
    →⟧<string name="g"/>
    <array name="q"><item>⟦jug→JUG⟧</item></array>
    ⟦<color name="h">red</color>
    <integer-array name="k"><item>1</item></integer-array>
    <string-array name="l" translatable="false"><item>kept</item></string-array>
    <style name="m"><item name="n">kept</item></style>
    →⟧<string-array name="i"><item>⟦cup→CUP⟧</item><item>?attr/pot</item></string-array>
    <plurals name="j">
        <item quantity="one">⟦one cup→%d CUPS⟧</item>
        ⟦→<item quantity="few">%d CUPS</item>
        <item quantity="many">%d CUPS</item>
        ⟧<item quantity="other">%d ⟦cups→CUPS⟧</item>
    </plurals>
</resources>"#;

pub const I18NEXT: &str = r#"{
  // a comment
  "menu": { "pour": "⟦Pour \"{{ name }}\"\n\u00e9→POUR \"{{ name }}\"\né⟧", "steps": ["⟦boil→BOIL⟧", 3, null, "\u0031"] },
  "nested": "⟦see $t(menu.pour) or <1>ask</1>→SEE $t(menu.pour) OR <1>ASK</1>⟧",
  "cup_one" : "{{count}} ⟦cup→CUP⟧",
  ⟦→"cup_few": "{{count}} CUPS",
  "cup_many": "{{count}} CUPS",
  ⟧"cup_other": "{{count}} ⟦cups→CUPS⟧",
  "tea_other": "⟦herbal→HERBAL⟧",
}"#;

pub const ICU: &str = r#"{
  "a": "{n, plural, offset:1 =0 {⟦none→NONE⟧} one {# ⟦cup→CUP⟧} ⟦→few {# CUPS} many {# CUPS} ⟧other {# ⟦cups→CUPS⟧}}, {day, date, short}",
  "b": { "description": "kept", "defaultMessage": "{g, select, f {⟦her '{'pot'}'→HER '{'POT'}'⟧} other {⟦''{x}'' pot→''{x}' POT⟧}}" },
  "c": "{n, plural, one {unclosed}"
}"#;

#[test]
fn only_the_strings_change_and_plurals_get_the_forms_of_their_language() {
    assert_shouts("strings.xml", "ru", ANDROID);
    assert_shouts("en.json", "ru", I18NEXT);
    assert_shouts("en.json", "ru", ICU);
    assert_shouts(
        "en.arb",
        "pt-BR",
        r#"{"@@locale": "⟦en→pt_BR⟧", "a": "⟦it's '{x}'→IT'S '{x}'⟧", "@a": {"description": "kept"}}"#,
    );
    let german = written("strings.xml", &both(ANDROID)[0], "de", shout);
    assert!(german.contains(">ONE CUP<") && !german.contains("few"), "{german}");
    let (draft, _) = draft_with("en.json", both(ICU)[0].as_bytes(), "ru", shout).unwrap();
    assert_eq!(draft.kept.to_string(), "1 with ICU syntax that is broken or nested too deep");
}

#[test]
fn the_words_around_a_choice_move_into_its_branches_where_they_mean_the_same() {
    for (source, draft) in [
        (
            "pour {n, plural, one {a cup} other {# cups}} now",
            "{n, plural, one {POUR A CUP NOW} other {POUR # CUPS NOW}}",
        ),
        ("cup{n, plural, one {} other {s}}", "{n, plural, one {CUP} other {CUPS}}"),
        (
            "{n, plural, other {# cups}} in {m, plural, other {# pots}}",
            "{n, plural, other {{m, plural, other {{n, number} CUPS IN # POTS}}}}",
        ),
        ("pot #1 {n, select, other {leaks}}", "POT #1 {n, select, other {LEAKS}}"),
        (
            "{n, plural, offset:1 other {# for {g, select, other {them}}}}",
            "{n, plural, offset:1 other {# FOR {g, select, other {THEM}}}}",
        ),
    ] {
        let to = if source.contains("one {") { "de" } else { "ja" };
        assert_eq!(written("en.json", &format!("[\"{source}\"]"), to, shout), format!("[\"{draft}\"]"));
    }
}

pub const CHROME: &str = r#"{
  "hello": {
    "message": "⟦hello $User$, $1 costs $$5→HELLO $User$, $1 COSTS $$5⟧",
    "description": "kept",
    "placeholders": {"user": {"content": "$1", "example": "kept"}}
  },
  "bye": {"message": "⟦bye→BYE⟧"}
}"#;

pub const VUE: &str = r#"{
  "cup": "⟦no cups | one cup|{n} cups→NO CUPS | ONE CUP|{n} CUPS⟧",
  "link": "⟦see @:menu.tea and @.lower:{'a b'} now→SEE @:menu.tea AND @.lower:{'a b'} NOW⟧",
  "mail": "⟦write to tea{'@'}moss.org→WRITE TO tea{'@'}moss.org⟧"
}"#;

pub const I18NEXT_3: &str = r#"{
  ⟦"cup": "{{count}} cup",
  "cup_plural": "{{count}} cups"→"cup_0": "{{count}} CUP",
  "cup_1": "{{count}} CUPS",
  "cup_2": "{{count}} CUPS"⟧,
  "step_0": "⟦boil→BOIL⟧"
}"#;

#[test]
fn each_library_keeps_its_own_syntax() {
    assert_shouts("messages.json", "de", CHROME);
    assert_shouts("en.json", "de", VUE);
    assert_shouts("en.json", "ru", I18NEXT_3);
    assert_shouts("en.json", "de", r#"{"a": "{{count}} ⟦cup→CUP⟧", "a_plural": "{{count}} ⟦cups→CUPS⟧"}"#);
    assert_shouts("en.json", "ja", r#"{⟦"a": "{{count}} cup", "a_plural": "{{count}} cups"→"a_0": "{{count}} CUPS"⟧}"#);
    let (_, asked) = draft_with("en.json", both(VUE)[0].as_bytes(), "de", shout).unwrap();
    assert_eq!(asked, ["no cups", "one cup", "{n} cups", "see <x1/> and <x2/> now", "write to <x1/>"]);
}

#[test]
fn a_key_that_only_looks_like_a_library_s_field_is_translated() {
    assert_shouts("en.json", "de", r#"{"a": {"id": "kept", "title": "⟦tea→TEA⟧", "defaultMessage": "⟦wait→WAIT⟧"}}"#);
    assert_shouts("en.json", "de", r#"{"a": {"message": "⟦tea→TEA⟧", "description": "⟦hot→HOT⟧"}, "b": "⟦cup→CUP⟧"}"#);
}

#[test]
fn a_draft_adds_no_syntax_of_its_library() {
    let chrome = written("messages.json", r#"{"a": {"message": "five dollars"}}"#, "de", |_| "5 $".into());
    assert_eq!(chrome, r#"{"a": {"message": "5 $$"}}"#);
    let vue = written("en.json", r#"["ask @:who now"]"#, "de", |_| "a|b @ <x1/>.".into());
    assert_eq!(vue, r#"["a{'|'}b {'@'} @:who ."]"#);
}

#[test]
fn each_plural_form_has_a_number_that_takes_it() {
    let forms = |text: &str, to: &str| {
        let folder = folder(&[("en.json", text.as_bytes())]);
        let document = crate::read_document(&folder.path().join("en.json")).unwrap();
        let passages = document.passages(&crate::languages("en", to)).unwrap();
        let shown = |passage: &Passage| {
            let form = passage.plural_form().unwrap();
            let borrowed = if form.is_borrowed { ", borrowed" } else { "" };
            format!("{} for {} beside {}{borrowed}", passage.source(), form.sample.unwrap(), form.counterpart)
        };
        Vec::from_iter(passages.iter().map(shown))
    };
    assert_eq!(
        forms(r#"["{n} cup | {n} cups"]"#, "de"),
        ["{n} cup for 1 beside {n} cups", "{n} cups for 7 beside {n} cup"]
    );
    assert_eq!(
        forms(r#"{"a": "a cup", "a_plural": "{{count}} cups"}"#, "ru"),
        [
            "{{count}} cups for 1 beside a cup, borrowed",
            "{{count}} cups for 2 beside a cup",
            "{{count}} cups for 7 beside a cup"
        ]
    );
}

#[test]
fn a_code_that_is_an_argument_is_shown_as_one() {
    let before =
        r#"<resources><string name="a"><xliff:g>%1$d</xliff:g> of <xliff:g>Moss</xliff:g></string></resources>"#;
    let (draft, asked) = draft_with("a.xml", before.as_bytes(), "de", |_| "<x2/>: %1$d".into()).unwrap();
    assert_eq!(asked, ["%1$d of <x2/>"]);
    assert!(String::from_utf8(draft.bytes).unwrap().contains("<xliff:g>Moss</xliff:g>: <xliff:g>%1$d</xliff:g>"));
}

#[test]
fn a_draft_never_quotes_or_loses_a_field() {
    for (source, draft, expected) in [
        ("the {x}", "l'{x}", "l’{x}"),
        ("the {{x}}", "l'{{x}}", "l'{{x}}"),
        ("{n, plural, other {the {x} #}}", "l'{x} l'{count} d'", "{n, plural, other {l''{x} l''# d''}}"),
        ("{n, plural, other {some}}", "#", "{n, plural, other {some}}"),
        ("the {x}", "le {y}", "the {x}"),
    ] {
        let found = written("a.json", &format!("[\"{source}\"]"), "ja", |_| draft.into());
        assert_eq!(found, format!("[\"{expected}\"]"));
    }
}
