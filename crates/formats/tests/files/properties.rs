//! Java's `.properties` files.

use lichen_core::text::Format;

use crate::apple::{assert_survives_damage, format, formats, sources, translated};
use crate::assert_refused;
use crate::units::Files;

fn files<'a>(source: &'a str, target: Option<&'a str>) -> Files<'a> {
    Files { name: "a.properties", to: "de", source, target }
}

fn updated(source: &str, existing: &[u8], draft: fn(&str) -> String) -> Vec<u8> {
    translated("a.properties", source.as_bytes(), Some(existing), draft).unwrap()
}

fn new_file(source: &str, draft: fn(&str) -> String) -> String {
    String::from_utf8(translated("a.properties", source.as_bytes(), None, draft).unwrap()).unwrap()
}

const SPELLINGS: &str = r"# Farm \

! A verb
open=Open
  Feed\ all\: : Feed \
      all\tnow\\
shut   \ Shut \u00e9\uD83D\uDC10\q
bare
count=It''s {0,choice,0#no goat|1<{0} goats}
";

#[test]
fn every_spelling_of_an_entry_is_read() {
    let expected =
        ["open=Open", "Feed all:=Feed all\tnow\\", "shut= Shut é🐐q", "bare=", "count=no goat|{0} goats|It's <x1/>"];
    assert_eq!(sources(files(SPELLINGS, None)), expected);
    assert_eq!(sources(files(SPELLINGS.replace('\n', "\r\n").trim_end(), None)), expected);
    assert_eq!(files(SPELLINGS, None).units().unwrap().units[0].comment.as_deref(), Some("A verb"));
    assert_eq!(new_file(SPELLINGS, str::to_owned), SPELLINGS);
    assert_eq!(new_file("a Hay", |_| "=a\\b\nc=d".into()), r"a \=a\\b\nc=d");
}

#[test]
fn a_new_entry_keeps_the_source_s_key_and_a_blank_one_its_own_separator() {
    let source = "a=Hay\nb=Oats\nFeed\\ all\\: : Feed\nc=Salt\n";
    let written = files(source, Some("a = \r\nb\r\nc=Süß \\\r\n  Salz")).drafted(&["a", "b", "Feed all:"]);
    assert_eq!(written, "a = ÜHay\r\nb=ÜOats\r\nFeed\\ all\\: : ÜFeed\r\nc=Süß \\\r\n  Salz");
    assert_eq!(files("a=Hay\nb=Oats", Some("a=Süß\\\n\n")).drafted(&["b"]), "a=Süß\\\n\nb=ÜOats\n");
}

#[test]
fn a_draft_is_spelled_as_the_file_that_it_goes_into() {
    let written = |existing: &[u8]| updated("a=Hay\nb=Oats\n", existing, |_| "ä€🐐".into());
    assert_eq!(written("a=ü\n".as_bytes()), "a=ü\nb=ä€🐐\n".as_bytes());
    assert_eq!(written(b"a=\\u00FC\n"), b"a=\\u00FC\nb=\\u00E4\\u20AC\\uD83D\\uDC10\n");
    assert_eq!(written(b"a=\xfc\x81\n"), b"a=\xfc\x81\nb=\xe4\\u20ac\\ud83d\\udc10\n");
    assert_eq!(written(b"#\xa9\na=Heu\n"), b"#\xa9\na=Heu\nb=\\u00e4\\u20ac\\ud83d\\udc10\n");
    assert_eq!(new_file("a=Hay…", |_| "ä".into()), "a=ä");
    assert_eq!(new_file("a=Hay", |_| "ä".into()), r"a=\u00e4");
}

#[test]
fn what_is_copied_into_latin_1_is_escaped_too() {
    let written = updated("a=Hay\n# In €\nb\\→=5 €\n", b"a=\xfc\n", str::to_owned);
    assert_eq!(written, b"a=\xfc\n# In \\u20ac\nb\\u2192=5 \\u20ac\n");
}

#[test]
fn apostrophes_are_doubled_only_for_message_format() {
    let elided = |text: &str| format!("l'{text}");
    for (source, expected) in [
        ("a=Open {0}\nb=Open\nc='%0' in", "a=l''Open {0}\nb=l'Open\nc=l''%0' in"),
        ("a={0} isn''t ''{1}''", "a=l''{0} isn''t ''{1}''"),
        ("a=Use '{'{0}'}'", "a=l''Use '{'{0}'}'"),
        ("a=Don''t\nb=Open", "a=l''Don''t\nb=l''Open"),
        ("a=Don''t\nb=Open\nc=It's", "a=l''Don''t\nb=l'Open\nc=l'It's"),
        ("a=It's '{0}'…\nb={0} goats", "a=l’It’s '{0}'…\nb=l’{0} goats"),
    ] {
        assert_eq!(new_file(source, elided), expected);
    }
    let unit = files("a=Open {0}", Some("a=L''objet {0}")).units().unwrap().units.remove(0);
    assert_eq!(unit.translation.texts, ["L'objet {0}"]);
}

#[test]
fn each_branch_of_a_choice_is_drafted_and_cannot_end_it() {
    let written = new_file("a={0,choice,0#none…|1<{0} goats} here", |text| format!("l'#|{text}"));
    assert_eq!(written, "a=l''#|{0,choice,0#l’'#|'none…|1<l’'#|'{0} goats} here");
    assert_eq!(sources(files("a=See {0,choice,0#a'|'b|1#c} {1, number}", None)), ["a=See <x1/> <x2/>"]);
    assert_eq!(new_file("a=Open {0}", |text| format!("{text}{{")), "a=Open {0}");
    assert_eq!(sources(files("a={n, plural, one {A goat} other {Goats}}", None)), ["a=A goat|Goats|<x1/>"]);
}

#[test]
fn each_text_has_the_format_of_its_own_placeholders() {
    let found = formats(files("a=%0 of %1\nb=%s has %,d\nc={0} of\nd=100% of", None));
    assert_eq!(found, [format("qt"), format("java-printf"), format("csharp"), Format::default()]);
}

#[test]
fn a_heading_that_the_translation_has_is_not_added_again() {
    let source = "a=Hay…\n\n# Tools\n# Step\nb=Rake\n\n# Step\nc=Fork\n";
    let written = files(source, Some("a=Heu\n\n# Tools\n# Step\n\n# Step\nc=Gabel\n")).drafted(&["b"]);
    assert_eq!(written, "a=Heu\n\n# Tools\n# Step\nb=ÜRake\n\n# Step\nc=Gabel\n");
    assert_eq!(files("b=Oats", Some("# Licence\na=Heu\n\nb=Hafer\n")).pruned(), "# Licence\n\nb=Hafer\n");
}

#[test]
fn a_broken_file_is_refused_at_its_line() {
    for (text, words) in [
        ("a=b\nc=C:\\users", "a.properties:2: a \\u here is not followed by four"),
        ("a=b\n<<<<<<< HEAD\nc=d\n=======\n", ":2: this is the marker of a merge conflict"),
        ("a=b\nc=d\\", ":2: the file ends in a \\"),
        ("a=b\rc=d\r", ":1: its lines end in CR alone"),
        ("a\\u0062=c\nab=d", ":2: line 1 has this key too"),
    ] {
        assert_refused(files(text, None).units(), words);
    }
    assert_refused(translated("a.properties", b"\xff\xfea\0=\0", None, str::to_owned), "this is UTF-16 text");
}

#[test]
fn damaged_files_are_refused_or_updated_soundly() {
    assert_survives_damage("a.properties", SPELLINGS);
}
