//! Drafting into catalogues. The samples are model-written, and `msgfmt --check` accepts each expected file.

use lichen_formats::{Catalogue, PluralForms};

fn read(bytes: impl AsRef<[u8]>) -> Catalogue {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    Catalogue::read(file).unwrap()
}

/// Offers `forms` to every message, translated or not.
fn drafted(bytes: impl AsRef<[u8]>, language: &str, forms: &[&str]) -> Vec<u8> {
    let mut catalogue = read(bytes);
    catalogue.prepare_for(&language.parse().unwrap(), None).unwrap();
    for index in 0..catalogue.messages().len() {
        catalogue.set_draft(index, forms.iter().map(|form| form.to_string()).collect(), None);
    }
    catalogue.to_bytes()
}

/// In `marked`, as in a diff, a line that starts with `-` is only in the file before, and one with `+` only after.
#[track_caller]
fn check(language: &str, forms: &[&str], marked: &str) {
    for newline in ["\n", "\r\n"] {
        let without = |sign: char| -> String {
            let lines = marked.lines().skip(1).filter(|line| !line.starts_with(sign));
            lines.flat_map(|line| [line.trim_start_matches(['+', '-']), newline]).collect()
        };
        assert_eq!(String::from_utf8(drafted(without('+'), language, forms)).unwrap(), without('-'));
    }
}

#[test]
fn a_flag_is_added_in_a_comma_line_and_an_equals_line_stays() {
    let marked = r#"
msgid ""
msgstr "Language: de\nContent-Type: text/plain; charset=utf-8\n"
  "Plural-Forms: nplurals=2; plural=n != 1;\n"

+#, fuzzy
#= c-format, no-wrap
msgid "One"
-msgstr ""
+msgstr "eins"

#= team-check
-#, c-format
+#, fuzzy, c-format
msgid "Two"
-msgstr ""
+msgstr "eins"

#= fuzzy
msgid "Three"
msgstr "drei"
"#;
    check("de", &["eins"], marked);
}

#[test]
fn flags_of_an_equals_line_are_read_and_confirming_takes_fuzzy_out_of_it() {
    let mut catalogue = read("#, c-format\n#= fuzzy, team-check\nmsgid \"One\"\nmsgstr \"eins\"\n");
    assert_eq!(catalogue.messages()[0].flags, ["c-format", "fuzzy", "team-check"]);
    catalogue.set_targets(0, &[lichen_formats::Target { text: "eins".into(), is_confirmed: true }]);
    assert_eq!(catalogue.to_bytes(), b"#, c-format\n#= team-check\nmsgid \"One\"\nmsgstr \"eins\"\n");
}

#[test]
fn only_empty_translations_and_their_flags_change() {
    let marked = r#"
msgid ""
msgstr "Language: cs\nContent-Type: text/plain; charset=utf-8\n"
  "Plural-Forms: nplurals=3; plural=n==1 ? 0 : n<5 ? 1 : 2\n"

#: a.c:1
-#, c-format
+#, fuzzy, c-format
msgid   "Sto" "ne"
-msgstr ""
-""
+msgstr "jedna"

#, fuzzy
msgid "Kept"
msgstr "Pone" "cháno"

#, fuzzy
#~ msgid "Gone"
#~ msgstr ""

# Ask first.
+#, fuzzy
#| msgid "twig"
msgctxt "tree"
msgid "branch"
msgid_plural "branches"
msgstr[0]  "vě" "tev"
-msgstr[1] ""
+msgstr[1] "více"
+msgstr[2] "více"

#, fuzzy
msgid "Leaf"
-msgstr ""
+msgstr "jedna"
"#;
    check("cs", &["jedna", "více"], marked);
}

#[test]
fn a_template_gets_its_header_filled() {
    let marked = r#"
#, fuzzy
msgid ""
msgstr ""
"Project-Id-Version: PACKAGE "
"VERSION\n"
-"Language: \n"
+"Language: zh_TW\n"
"MIME-Version: 1.0\n"
-"Content-Type: text/plain; charset=CHARSET\n"
+"Content-Type: text/plain; charset=UTF-8\n"
"Content-Transfer-Encoding: 8bit\n"
-"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"
+"Plural-Forms: nplurals=1; plural=0;\n"

+#, fuzzy
msgid "day"
msgid_plural "days"
-msgstr[0] ""
-msgstr[1] ""
+msgstr[0] "天"
"#;
    check("zh-TW", &["天", "unused"], marked);
}

#[test]
fn a_missing_header_is_made_and_a_draft_is_escaped() {
    let marked = r#"
+msgid ""
+msgstr ""
+"Language: pt_BR\n"
+"MIME-Version: 1.0\n"
+"Content-Type: text/plain; charset=UTF-8\n"
+"Content-Transfer-Encoding: 8bit\n"
+"Plural-Forms: nplurals=2; plural=(n > 1);\n"
+
+#, fuzzy
msgid "Usage:\n\tsee\n"
-msgstr ""
+msgstr ""
+"Uso:\n"
+"\t\"veja\" C:\\\r\n"
"#;
    check("pt-BR", &["Uso:\n\t\"veja\"\0 C:\\\r\n"], marked);
}

#[test]
fn a_draft_stays_in_the_charset_if_it_can() {
    let start = b"msgid \"\"\nmsgstr \"\"\n\"Language: de\\n\"\n\"MIME-Version: 1.0\\n\"\n\
                  \"Content-Type: text/plain; charset=ISO-8859-1\\n\"\n\"Content-Transfer-Encoding: 8bit\\n\"\n\n\
                  # B\xe4ume\nmsgid \"Size\"\nmsgstr \"Gr\\366\xdfe \\\\366\"\n\n#, fuzzy\nmsgid \"Oil\"\nmsgstr \"";
    let before = [start, &b"\"\n"[..]].concat();
    assert_eq!(drafted(&before, "de", &["Öl"]), [start, &b"\xd6l\"\n"[..]].concat());

    // Windows-1252 has these quotation marks, but ISO-8859-1 has not.
    let start: String = start.iter().map(|&byte| char::from(byte)).collect();
    let converted = start.replace("ISO-8859-1", "UTF-8").replace("Gr\\366", "Grö") + "„Öl“\"\n";
    assert_eq!(String::from_utf8(drafted(&before, "de", &["„Öl“"])).unwrap(), converted);
}

#[test]
fn the_byte_order_mark_goes_since_gettext_refuses_it() {
    assert!(drafted("\u{feff}msgid \"a\"\nmsgstr \"\"\n", "de", &["b"]).starts_with(b"msgid \"\"\n"));
}

#[test]
fn the_rule_is_the_headers_then_the_fallback_then_the_usual_one() {
    let plural = "\nmsgid \"day\" msgid_plural \"days\" msgstr[0] \"\"\n";
    let with_rule = format!(r#"msgid "" msgstr "Plural-Forms: nplurals=1; plural=0;" {plural}"#);
    let fallback: PluralForms = "nplurals=4; plural=n%4;".parse().unwrap();
    let count = |text: &str, language: &str, fallback| {
        read(text).prepare_for(&language.parse().unwrap(), fallback).map(|rule| rule.count())
    };
    assert_eq!(count(&with_rule, "pl", Some(fallback.clone())), Ok(1));
    assert_eq!(count(plural, "pl", Some(fallback)), Ok(4));
    assert_eq!(count(plural, "pl", None), Ok(3));
    assert_eq!(count("msgid \"day\" msgstr \"\"", "tlh", None), Ok(2));
    let error = count(plural, "tlh", None).unwrap_err().to_string();
    assert!(error.contains(":2: this message has plural forms, and the plural rule of tlh is not known"), "{error}");
}

#[test]
fn a_drafted_catalogue_is_read_back_in_the_charset_that_it_was_written_in() {
    let cases = [
        // The first field lacks its line end.
        (r"Project-Id-Version: 1Content-Type: text/plain; charset=ISO-8859-1\n", "ж"),
        // The field that has the charset is replaced.
        (r"Language: Content-Type: text/plain; charset=ISO-8859-1\n", "é"),
        // Replacing that field uncovers a second declaration.
        (r"Language: ; charset=UTF-8\nContent-Type: text/plain; charset=SHIFT_JIS\n", "é"),
        // In GBK this character is C4 BF, which is also valid UTF-8.
        (r"Content-Type: text/plain; charset=GBK\n", "目"),
    ];
    for (header, draft) in cases {
        let file = format!("msgid \"\"\nmsgstr \"{header}\"\n\nmsgid \"a\"\nmsgstr \"\"\n");
        assert_eq!(read(drafted(file, "de", &[draft])).messages()[0].translations, [draft]);
    }
}
