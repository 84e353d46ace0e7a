use std::fs;

use lichen_formats::{Catalogue, Pair, write_tmx};

use crate::common::gzip;
use crate::{assert_refused, damaged, fixture, folder, memory, memory_at, shown, utf16};

const EN_DE: [&str; 2] = ["en", "de"];

fn tmx(units: &[&[(&str, &str)]]) -> String {
    let variant = |(language, text): &(&str, &str)| format!("<tuv xml:lang=\"{language}\"><seg>{text}</seg></tuv>");
    let units: String =
        units.iter().map(|unit| format!("<tu>{}</tu>\n", unit.iter().map(variant).collect::<String>())).collect();
    format!("<?xml version=\"1.0\"?>\n<!DOCTYPE tmx SYSTEM \"tmx14.dtd\">\n<tmx><header/><body>\n{units}</body></tmx>")
}

fn of_tmx(units: &[&[(&str, &str)]], languages: [&str; 2]) -> (Vec<String>, String) {
    let (pairs, skipped) = memory("a.tmx", tmx(units), languages).unwrap();
    (shown(&pairs), skipped)
}

#[test]
fn a_tmx_reads_alike_however_it_is_saved() {
    let plain = tmx(&[&[("EN-US", "Tea &amp; <![CDATA[<cake>]]>\nnow"), ("de_DE", "T&#xE9;e &amp; Süßes")]]);
    let declaring = |name: &str| plain.replace("?>", &format!(" encoding=\"{name}\"?>"));
    for bytes in [
        plain.clone().into_bytes(),
        format!("\u{feff}{}", plain.replace('\n', "\r\n").replace("xml:lang", "lang")).into_bytes(),
        utf16(&format!("\u{feff}{}", declaring("UTF-16")), u16::to_le_bytes),
        utf16(&format!("\u{feff}{plain}"), u16::to_be_bytes),
        utf16(&plain, u16::to_le_bytes),
        utf16(&plain, u16::to_be_bytes),
        declaring("utf-16").into_bytes(),
        declaring("ISO-8859-1").chars().map(|character| character as u8).collect(),
        gzip(&plain),
    ] {
        assert_eq!(shown(&memory("a.TMX", bytes, EN_DE).unwrap().0), ["Tea & <cake>\nnow = Tée & Süßes"]);
    }
}

#[test]
fn the_language_that_was_asked_for_wins() {
    let units: [&[_]; 4] = [
        &[("de-CH", "Velo"), ("en", "bike"), ("DE-de", "Fahrrad"), ("fr", "vélo")],
        &[("en-GB", "pavement"), ("de-CH", "Trottoir"), ("en-US", "sidewalk")],
        &[("en", "tea"), ("de", "Tee")],
        &[("en", "milk"), ("de", " ")],
    ];
    assert_eq!(of_tmx(&units, EN_DE).0, ["sidewalk = Trottoir", "bike = Fahrrad", "tea = Tee"]);
    assert_eq!(of_tmx(&units, ["en-GB", "de_CH"]).0, ["tea = Tee", "bike = Velo", "pavement = Trottoir"]);
    let skipped = "1 with a blank side, 1 for another region or script".to_owned();
    assert_eq!(of_tmx(&units, ["en", "de-DE"]), (vec!["tea = Tee".into(), "bike = Fahrrad".into()], skipped));
    assert_eq!(of_tmx(&units, ["fr", "en"]), (vec!["vélo = bike".into()], "3 in other languages".into()));
    assert_eq!(of_tmx(&units, ["en-US", "en-GB"]).0, ["sidewalk = pavement"]);
    assert_refused(
        memory("a.tmx", tmx(&units), ["en", "it"]),
        "its languages are de, de-ch, de-de, en, en-gb, en-us, fr",
    );

    let chinese: [&[_]; 2] = [&[("en", "horse"), ("zh-TW", "馬")], &[("en", "bird"), ("zh-CN", "鸟")]];
    assert_eq!(of_tmx(&chinese, ["en", "zh"]).0, ["bird = 鸟"]);
    assert_eq!(of_tmx(&chinese, ["en", "zh-Hant"]).0, ["horse = 馬"]);
    assert_refused(memory("a.tmx", tmx(&chinese[..1]), ["en", "zh"]), "its languages are en, zh-tw");
    assert_eq!(of_tmx(&[&[("en", "yes"), ("sr_RS_#Latn", "da")]], ["en", "sr@latin"]).0, ["yes = da"]);
    assert_eq!(of_tmx(&[&[("en", "yes"), ("no-NO", "ja")]], ["en", "nb"]).0, ["yes = ja"]);
}

#[test]
fn the_newest_unit_comes_last() {
    let text = tmx(&[&[("en", "a"), ("de", "neu")], &[("en", "a"), ("de", "alt")]]);
    let text = text
        .replacen("<tu>", "<tu changedate='20240101T000000Z'>", 1)
        .replace("<tu>", "<tu creationdate='20230101T000000Z'>");
    assert_eq!(shown(&memory("a.tmx", text, EN_DE).unwrap().0), ["a = alt", "a = neu"]);
}

#[test]
fn a_code_has_the_same_stand_in_on_both_sides() {
    for (source, target, expected) in [
        (
            "<bpt i='1' x='1'>{</bpt>a<ept i='1'/> <bpt i='2' x='2'>{</bpt>b<ept i='2'/>",
            "<bpt i='1' x='2'>{</bpt>B<ept i='1'/> <bpt i='2' x='1'>{</bpt>A<ept i='2'/>",
            "<g1>a</g1> <g2>b</g2> = <g2>B</g2> <g1>A</g1>",
        ),
        ("<ph>%s</ph> a <ph>%d<sub>b</sub></ph>", "<ph>%d</ph> A <ut>%s</ut>", "<x1/> a <x2/> = <x2/> A <x1/>"),
        (
            "<it pos='begin'>b</it>a <hi>b</hi>",
            "<it pos='begin'>f</it>A <hi>B</hi>",
            "<x1/>a <g2>b</g2> = <x1/>A <g2>B</g2>",
        ),
        ("a b", "<hi>A</hi><ph>br</ph>B", "a b = A B"),
        ("&lt;x1/> a <ph/>", "<ph/> A &lt;x1/>", "<x1/> a <x2/> = <x2/> A <x1/>"),
        ("<bpt i='1'/>a<bpt i='2'/>b<ept i='1'/>c<ept i='2'/>", "C", "<g1>a<x2/>b</g1>c<x3/> = C"),
    ] {
        assert_eq!(of_tmx(&[&[("en", source), ("de", target)]], EN_DE).0, [expected]);
    }
}

#[test]
fn any_pair_comes_back_from_an_export() {
    let mut random = fastrand::Rng::with_seed(1);
    let bits = ["a", "ö", " ", "\r\n", "\t", "\u{7}", "\u{ffff}", "&amp;", "<g1>", "</seg>", "]]>", "'\"", "🫖"];
    let mut text = || (0..6).map(|_| bits[random.usize(..bits.len())]).collect::<String>() + "z";
    let mut pairs: Vec<_> = (0..200).map(|_| Pair { source: text(), target: text(), ..Pair::default() }).collect();
    pairs.push(Pair {
        context: Some("<menu>".into()),
        source: "<g1> <g2>a</g2> <x3/>".into(),
        target: "<x3/> <g2>A</g2>".into(),
        plural_form: Some(1),
        first_code: Some(2),
        is_correction: true,
    });
    let written: String = write_tmx(pairs.iter().cloned(), &crate::languages("en", "sr_RS@latin")).collect();
    assert!(written.contains(r#""sr-Latn-RS"><seg><ph x="3"/> <bpt i="2" x="2"/>A<ept i="2"/></seg>"#));
    assert_eq!(memory("a.tmx", written, ["en", "sr@latin"]).unwrap().0, pairs);
}

const XLIFF_1: &str = r#"<xliff version="1.2"><file source-language="en-US" target-language="de"><body>
<trans-unit id="1" resname="k"><source>Pour <g id="1">the
    tea</g><x id="2"/></source><target><x id="2"/><g id="1">Tee</g> eingießen</target>
  <alt-trans><source>no</source><target>nein</target></alt-trans></trans-unit>
<trans-unit id="2"><source>a</source><target state="needs-review-translation">A</target></trans-unit>
<trans-unit id="3" approved="yes"><source>b</source><target state="needs-l10n">B</target></trans-unit>
<group translate="no"><trans-unit id="4"><source>c</source><target>c</target></trans-unit></group>
<trans-unit id="5"><source>d</source></trans-unit>
<trans-unit id="6"><source>e f</source>
  <seg-source><g id="1"><mrk mtype="seg" mid="1_x0020_a">e</mrk> <mrk mtype="seg" mid="2">f</mrk></g></seg-source>
  <target><mrk mtype="seg" mid="2">F</mrk> <mrk mtype="seg" mid="1_x0020_a">E<mrk mtype="x-sdl-deleted">h</mrk></mrk></target>
  <sdl:seg-defs><sdl:seg id="1 a" conf="Translated"/><sdl:seg id="2" conf="Draft"/></sdl:seg-defs></trans-unit>
</body></file><file source-language="en" target-language="fr"><body>
<trans-unit id="1"><source>g</source><target>G</target></trans-unit></body></file></xliff>"#;

#[test]
fn an_xliff_gives_what_was_confirmed() {
    let (pairs, skipped) = memory("a.sdlxliff", XLIFF_1, EN_DE).unwrap();
    assert_eq!(shown(&pairs), ["Pour <g1>the tea</g1><x2/> = <x2/><g1>Tee</g1> eingießen", "b = B", "e = E"]);
    assert_eq!(pairs[0].context.as_deref(), Some("k"));
    assert_eq!(skipped, "2 unconfirmed, 1 not to be translated, 1 untranslated, 1 in other languages");
    assert_eq!(shown(&memory("a.xlf", XLIFF_1, ["fr", "en"]).unwrap().0), ["G = g"]);
    assert_refused(memory("a.xlf", XLIFF_1, ["de", "fr"]), "no unit has both de and fr");

    let version_2 = r#"<xliff version="2.0" srcLang="en" trgLang="de"><file><unit id="1">
      <segment state="final"><source><pc id="1">a</pc> <sc id="2"/>b<ec startRef="2"/></source>
        <target><sc id="2"/>B<ec startRef="2"/> <pc id="1">A</pc></target></segment>
      <ignorable><source>x</source><target>x</target></ignorable>
      <segment state="initial"><source>c</source><target>C</target></segment></unit></file></xliff>"#;
    let (pairs, skipped) = memory("a.xml", version_2, EN_DE).unwrap();
    assert_eq!(
        (shown(&pairs), &*skipped),
        (vec!["<g1>a</g1> <g2>b</g2> = <g2>B</g2> <g1>A</g1>".into()], "1 unconfirmed")
    );
}

#[test]
fn a_compiled_catalogue_gives_the_pairs_of_its_source() {
    let sorted = |mut pairs: Vec<Pair>| {
        pairs.sort_by(|a, b| a.source.cmp(&b.source));
        pairs
    };
    let expected = sorted(Catalogue::read(fixture("compiled.po")).unwrap().pairs());
    assert_eq!(expected.len(), 4);
    for name in ["little.mo", "big.mo"] {
        assert_eq!(sorted(memory_at(&fixture(name), EN_DE).unwrap().0), expected);
    }
    assert_refused(memory_at(&fixture("big.mo"), ["en", "fr"]), "Language: de");
    assert_refused(memory("a.mo", &fs::read(fixture("big.mo")).unwrap()[..300], EN_DE), "cut short");
}

#[test]
fn a_folder_gives_its_files_in_these_languages() {
    let po = |target: &str| format!("msgid \"a\"\nmsgstr \"{target}\"\n").into_bytes();
    let brazilian = tmx(&[&[("en", "b"), ("pt-BR", "B")]]);
    let other = tmx(&[&[("en", "b"), ("fr", "F")]]);
    let folder = folder(&[
        ("1/pt_BR.po", &po("BR")),
        ("1/pt_BR.mo", b"never read"),
        ("2/pt/LC_MESSAGES/app.po", &po("PT")),
        ("2/pt_PT/app.po", &po("Lisboa")),
        ("2/fr/app.po", b"broken"),
        ("3.tmx", brazilian.as_bytes()),
        ("4.tmx", other.as_bytes()),
        ("prices.csv", b"tea,3\n"),
        ("notes.txt", b"en\tpt\nc\tC\n"),
        (".git/5.tmx", b"hidden"),
        ("~$open.xlsx", b"a lock"),
    ]);
    let (pairs, left_out) = memory_at(folder.path(), ["en", "pt-BR"]).unwrap();
    assert_eq!(shown(&pairs), ["a = PT", "a = BR", "b = B"]);
    assert_eq!(
        left_out,
        "1 for another region or script, 1 compiled from a PO file there, 2 in other languages, 1 of other kinds, \
         1 with no header for these languages"
    );
    assert_refused(memory_at(folder.path(), ["en", "ja"]), "no memory from en to ja; its files are");
}

#[test]
fn broken_or_oversized_xml_is_refused_at_its_line() {
    let with = |text: &str| tmx(&[&[("en", "a"), ("de", "A")], &[("en", "b"), ("de", text)]]);
    let sound = with("ü");
    for (bytes, words) in [
        (with("R & D").into_bytes(), "a.tmx:5: "),
        (with("&nbsp;").into_bytes(), "a.tmx:5: XML has no entity &nbsp;"),
        (with("<hi>").into_bytes(), "a.tmx:5: "),
        (with(&"<hi>".repeat(100_000)).into_bytes(), "a.tmx:5: elements are nested over 200"),
        (with(&"a".repeat(5 << 20)).into_bytes(), "a.tmx:5: the element here is over 4 MiB"),
        (sound.chars().map(|character| character as u8).collect(), "a.tmx:5: the text from here on is not in"),
        (sound.replace("</body></tmx>", "").into_bytes(), "a.tmx:6: the file ends inside"),
        (sound.replace("?>", " encoding='EBCDIC'?>").into_bytes(), "a.tmx:1: cannot read the encoding"),
        (gzip(&sound)[..60].to_vec(), "cut short"),
        (b"<html/>".to_vec(), "its root is <html>"),
        (Vec::new(), "no XML element"),
    ] {
        assert_refused(memory("a.tmx", bytes, EN_DE), words);
    }
    let declared = with("x &b; y").replace("SYSTEM \"tmx14.dtd\"", "[<!ENTITY a 'ha'><!ENTITY b '&a;&a;'>]");
    assert_eq!(memory("a.tmx", declared, EN_DE).unwrap().0[1].target, "x  y");
}

#[test]
fn a_damaged_memory_gives_pairs_or_an_error_that_names_it() {
    let coded = tmx(&[&[("en", "a <bpt i='1'>b</bpt>c<ept i='1'/> &amp;"), ("de", "<hi>ü</hi><ph x='1'/>")]]);
    let samples = [
        ("a.tmx", utf16(&coded, u16::to_le_bytes)),
        ("a.tmx", coded.into_bytes()),
        ("a.xlf", XLIFF_1.into()),
        ("a.mo", fs::read(fixture("little.mo")).unwrap()),
        ("a.csv", "Title\nen;de;key\n\"a;\"\"b\";\"ü\nc\";k\nd;e\n".into()),
        ("a.xlsx", crate::tables::workbook(&[&[&["en", "de"], &["a", "b"]]])),
    ];
    let mut random = fastrand::Rng::with_seed(2);
    for (name, sample) in samples.iter().cycle().take(3000) {
        match memory(name, damaged(sample, &mut random), EN_DE) {
            Ok((pairs, _)) => assert!(pairs.iter().all(|pair| !pair.source.is_empty() && !pair.target.is_empty())),
            Err(error) => assert!(error.to_string().contains(name), "{error}"),
        }
    }
}

#[test]
fn a_file_of_strings_or_a_page_is_a_memory_beside_its_source() {
    let files = folder(&[
        ("en.json", br#"{"a": "Open", "b": "Shut", "c": "Help"}"#),
        ("de.json", br#"{"c": "Hilfe", "a": "Auf"}"#),
        ("en.md", b"# Hay\n\nCut it\non day 3.\n"),
        ("de.md", b"Heu\n===\n\nSchneide es an Tag 3.\n"),
        ("de.xml", b"<resources/>"),
        ("de.po", b""),
    ]);
    let read = |source: &str, target: &str| {
        lichen_formats::read_translation(
            &files.path().join(source),
            &files.path().join(target),
            &crate::languages("en", "de"),
        )
    };
    let pairs = |file: lichen_formats::MemoryFile| shown(&Vec::from_iter(file.into_pairs()));
    let strings = read("en.json", "de.json").unwrap().unwrap();
    assert_eq!(strings.skipped.to_string(), "1 untranslated");
    assert_eq!(pairs(strings), ["Open = Auf", "Help = Hilfe"]);
    assert_eq!(
        pairs(read("en.md", "de.md").unwrap().unwrap()),
        ["Hay = Heu", "Cut it on day 3. = Schneide es an Tag 3."]
    );
    for [source, target] in [["train.en", "train.de"], ["train.en", "train.ts"], ["en.txt", "de.txt"]] {
        assert!(read(source, target).unwrap().is_none());
    }
    assert_refused(read("en.json", "de.md"), "de.md: this is not ");
    assert_refused(read("en.json", "de.po"), "which has both sides; give it with --memory");
    for name in ["de.json", "de.md", "de.xml"] {
        assert_refused(memory_at(&files.path().join(name), ["en", "de"]), "as --parallel SOURCE TRANSLATION");
    }
}

#[test]
fn qts_and_xcodes_files_are_memories_and_typescript_is_passed_over() {
    let qt = |language: &str| {
        format!(
            "<TS version=\"2.1\" language=\"{language}\"><context><name>Barn</name>\
             <message><source>Open</source><translation>Auf</translation></message>\
             <message><source>Shut</source><translation type=\"unfinished\">Zu</translation></message>\
             </context></TS>"
        )
    };
    let xcode = r#"{"sourceLanguage": "en", "version": "1.0", "strings": {"Hay": {"localizations":
        {"de": {"stringUnit": {"state": "translated", "value": "Heu"}}}}}}"#;
    let files = folder(&[
        ("app.xcstrings", xcode.as_bytes()),
        ("app_de.ts", qt("de_DE").as_bytes()),
        ("app_fr.ts", qt("fr").as_bytes()),
        ("index.ts", b"export const barn = <Barn>{};"),
    ]);
    let (pairs, left_out) = memory_at(files.path(), ["en", "de"]).unwrap();
    let mut pairs = shown(&pairs);
    pairs.sort();
    assert_eq!(pairs, ["Hay = Heu", "Open = Auf"]);
    assert!(left_out.contains("1 in other languages") && left_out.contains("1 of other kinds"), "{left_out}");
    assert_refused(memory_at(&files.path().join("app_fr.ts"), ["en", "de"]), "its translations are in fr, not de");
    assert_refused(memory_at(&files.path().join("index.ts"), ["en", "de"]), "TypeScript holds no memory");
}
