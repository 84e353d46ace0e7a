//! Reading catalogues, and taking a memory from them.

mod common;

use common::{file, gzip};
use lichen_formats::{Catalogue, is_po};

const SAMPLE: &str = r#"# A field guide.
#, fuzzy
msgid ""
msgstr ""
"Language: de_AT\n"
"Content-Type: text/plain; "
"charset=UTF-8\n"
"Plural-Forms: nplurals=2; plural=n != 1;\n"

#: map.c:12
#, c-format, range: 1..9
msgctxt "map"
msgid "%d trail"
msgid_plural "%d trails"
msgstr[0] "%d Weg"
msgstr [ 1 ] "%d Wege"

#, fuzzy
#~| msgid "Ferns"
#~ msgid "Fern"
#~ msgid_plural "Ferns"
#~ msgstr[0] "Farn"
#~ msgstr[1] "Farne"

msgid ""
"Size:\t\"big\"\n"
  "C:\\"
msgstr "Gr\303\266\xc3\x9f" "e" # A remark.

#,fuzzy
#| msgid "Mosses"
msgid "Moss"
msgstr "Moose"
msgid "Bark" msgstr ""
"#;

fn read(bytes: impl AsRef<[u8]>) -> Catalogue {
    Catalogue::read(file(bytes)).unwrap()
}

fn pairs(catalogue: &Catalogue) -> Vec<String> {
    catalogue.pairs().iter().map(|pair| format!("{} = {} {:?}", pair.source, pair.target, pair.plural_form)).collect()
}

#[test]
fn messages_have_their_parts() {
    let catalogue = read(SAMPLE);
    let [trail, size, moss, bark] = catalogue.messages() else { panic!("{:?}", catalogue.messages()) };
    assert_eq!((trail.context.as_deref(), trail.source_plural.as_deref()), (Some("map"), Some("%d trails")));
    assert_eq!(trail.flags, ["c-format", "range: 1..9"]);
    assert_eq!((size.source.as_str(), size.translations[0].as_str()), ("Size:\t\"big\"\nC:\\", "Größe"));
    assert_eq!([trail, size, moss, bark].map(|message| message.line), [13, 25, 32, 34]);
    assert_eq!([size, moss, bark].map(|message| message.is_fuzzy()), [false, true, false]);
    assert_eq!([size, moss, bark].map(|message| message.is_untranslated()), [false, false, true]);
    assert_eq!(catalogue.language().unwrap().to_string(), "de-AT");
    assert_eq!(catalogue.plural_forms().unwrap().to_string(), "nplurals=2; plural=n != 1;");
}

#[test]
fn every_way_of_saving_reads_alike_and_comes_back_unchanged() {
    for text in [SAMPLE, &SAMPLE.replace('\n', "\r\n"), &format!("\u{feff}{SAMPLE}"), SAMPLE.trim_end()] {
        for catalogue in [read(text), read(gzip(text))] {
            assert_eq!(catalogue.messages(), read(SAMPLE).messages());
            assert_eq!(catalogue.to_bytes(), text.as_bytes());
        }
    }
}

#[test]
fn only_approved_translations_are_memory() {
    let catalogue = read(SAMPLE);
    let expected = ["%d trail = %d Weg Some(0)", "%d trails = %d Wege Some(1)", "Size:\t\"big\"\nC:\\ = Größe None"];
    assert_eq!(pairs(&catalogue), expected);
    assert_eq!(catalogue.pairs()[1].context.as_deref(), Some("map"));
    assert_eq!(catalogue.skipped().to_string(), "1 fuzzy, 1 obsolete, 1 untranslated");
}

#[test]
fn plural_forms_pair_with_the_right_source() {
    let of = |language: &str, forms: &str| {
        pairs(&read(format!(r#"msgid "" msgstr "Language: {language}\n" msgid "day" msgid_plural "days" {forms}"#)))
    };
    assert_eq!(of("ja", r#"msgstr[0] "日""#), ["day = 日 Some(0)", "days = 日 Some(0)"]);
    let arabic = of("ar", r#"msgstr[0] "zero" msgstr[1] "one" msgstr[2] "" msgstr[3] "few""#);
    assert_eq!(arabic, ["days = zero Some(0)", "day = one Some(1)", "days = few Some(3)"]);
}

#[test]
fn a_second_byte_is_not_taken_for_a_backslash() {
    // In Shift_JIS, 95 5C is 表, and 87 90 is the rarer of two codes for ≒.
    let bytes =
        b"msgid \"\"\nmsgstr \"Language-Team: \x95\x5c\"\n\"\\nContent-Type: text/plain; charset=Shift_JIS\\n\"\n\
                  msgid \"table\"\nmsgstr \"\x87\x90\x95\x5c\"\n";
    assert_eq!(read(bytes).messages()[0].translations, ["≒表"]);
    assert_eq!(read(bytes).to_bytes(), bytes);
}

#[test]
fn a_comment_in_another_charset_is_kept() {
    let bytes = [b"# Ren\xe9e\n", SAMPLE.as_bytes()].concat();
    assert_eq!(read(&bytes).to_bytes(), bytes);
}

#[test]
fn a_refusal_gives_the_line_and_the_cause() {
    let declaring = |name: &str| SAMPLE.replace("UTF-8", name).replace("Moose", "Bäume").into_bytes();
    for (bytes, expected) in [
        (&b"msgid \"a\"\nmsgstr \"b\n"[..], ":2: this string has no closing quote"),
        (b"msgid \"a\"\nmsgstr \"say \"b\"\"\n", ":2: found \"b"),
        (b"\nmsgid \"C:\\dir\"\nmsgstr \"\"\n", ":2: \\d is not an escape"),
        (b"msgid \"a\"\nmsgid \"b\"\nmsgstr \"\"\n", ":2: expected msgstr but"),
        (b"msgid \"a\"", ":1: the file ends where msgstr should be"),
        (b"msgid \"a\"\nmsgstr[0] \"\"\n", ":2: msgstr has a number but no msgid_plural"),
        (b"msgid \"a\"\nmsgid_plural \"b\"\nmsgstr[1] \"\"\n", ":3: expected msgstr[0]"),
        (b"msgid \"a\"\n<<<<<<< HEAD\n", ":2: this is the marker of a merge conflict"),
        (b"msgid \"a\"\nmsgstr \"\xe9\"\n", ":2: this line is not valid UTF-8"),
        (b"# Title\rmsgid \"a\"\rmsgstr \"\"\r", ":1: its lines end in CR alone"),
        (b"\xff\xfe#\0", ":1: this is UTF-16"),
        (b"\xde\x12\x04\x95\0\0", ":1: this is a compiled MO catalogue"),
        (&declaring("EBCDIC"), ":3: cannot read the charset EBCDIC"),
        (&declaring("ISO-8859-1"), ":3: the header says ISO-8859-1 but the text is UTF-8"),
    ] {
        let path = file(bytes);
        let error = Catalogue::read(&path).unwrap_err().to_string();
        assert!(error.starts_with(&format!("{}{expected}", path.display())), "{error}");
    }
}

#[test]
fn a_file_cut_anywhere_is_refused_or_kept_as_it_is() {
    for length in 0..SAMPLE.len() {
        let start = &SAMPLE.as_bytes()[..length];
        assert!(Catalogue::read(file(start)).ok().is_none_or(|catalogue| catalogue.to_bytes() == start));
    }
}

#[test]
fn names_of_catalogues() {
    assert!(["de.po", "app.POT", "old/de.Po.GZ", "app.pot.gz"].into_iter().all(is_po));
    assert!(!["po", "de.gz", "de.po.txt", "de.po/notes", "de.mo"].into_iter().any(is_po));
}

#[test]
fn comments_that_differ_only_in_malformed_bytes_each_keep_their_own() {
    let file = b"# Ren\xe9\n# Ren\xe8\n# Ren\xef\xbf\xbd\nmsgid \"a\"\nmsgstr \"b\"\n";
    assert_eq!(read(file).to_bytes(), file);
}
