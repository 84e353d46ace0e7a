//! XLIFF, and what holds for documents of every format.

use lichen_core::Result;
use lichen_formats::Draft;

use crate::{assert_refused, damaged, folder, memory, pages, strings, utf16};

/// The draft, and each text that was asked for.
pub fn draft_with(
    name: &str,
    bytes: &[u8],
    to: &str,
    mut translate: impl FnMut(&str) -> String,
) -> Result<(Draft, Vec<String>)> {
    let document = crate::read_document(&folder(&[(name, bytes)]).path().join(name))?;
    let mut asked = Vec::new();
    let draft = document.draft(&crate::languages("en", to), |passages| {
        asked.extend(passages.iter().map(|passage| passage.source().to_owned()));
        Ok(passages
            .iter()
            .map(|passage| lichen_formats::Suggestion { text: translate(passage.source()), note: None })
            .collect())
    })?;
    Ok((draft, asked))
}

#[track_caller]
pub fn written(name: &str, text: &str, to: &str, translate: impl FnMut(&str) -> String) -> String {
    String::from_utf8(draft_with(name, text.as_bytes(), to, translate).unwrap().0.bytes).unwrap()
}

/// In capitals, but for stand-ins, directives and fields.
pub fn shout(text: &str) -> String {
    let mut end = None;
    let letter = |letter: char| {
        let was_inside = end.is_some();
        end = match letter {
            _ if end == Some(letter) => None,
            '<' => Some('>'),
            '{' => Some('}'),
            '%' => Some(' '),
            _ => end,
        };
        if was_inside { letter } else { letter.to_ascii_uppercase() }
    };
    text.chars().map(letter).collect()
}

/// A file before and after, from one text with each change as `⟦before→after⟧`.
pub fn both(changes: &str) -> [String; 2] {
    let side = |side: usize| {
        let parts = changes.split(['⟦', '⟧']).enumerate();
        parts.map(|(at, part)| if at % 2 == 0 { part } else { part.split('→').nth(side).unwrap() }).collect()
    };
    [side(0), side(1)]
}

/// With either line end.
#[track_caller]
pub fn assert_shouts(name: &str, to: &str, changes: &str) {
    for line_end in ["\n", "\r\n"] {
        let [before, after] = both(&changes.replace('\n', line_end));
        let found = written(name, &before, to, shout);
        assert!(found == after, "{found}");
    }
}

const XLIFF_1: &str = r#"<?xml version="1.0"?>
<xliff version="1.2"><file source-language="en-GB"⟦→ target-language="de"⟧ ><body>
  <trans-unit id="1">
    <source>Tea &amp; <g id='1'>cake</g><ph id="2">&lt;br/></ph> at <mrk mtype="protected">Moss</mrk></source>⟦→
    <target state="needs-review-translation" state-qualifier="mt-suggestion">TEA &amp; <g id='1'>CAKE</g><ph id="2">&lt;br/></ph> AT <mrk mtype="protected">Moss</mrk></target>⟧
    <note>a note</note><alt-trans><source>a</source><target/></alt-trans>
  </trans-unit>
  <trans-unit id="s"><source>a</source><seg-source>a</seg-source>⟦→<target state="needs-review-translation" state-qualifier="mt-suggestion">A</target>⟧</trans-unit>
  <trans-unit id="2"><source>b</source><target⟦ state='new'/>→ state="needs-review-translation" state-qualifier="mt-suggestion">B</target>⟧</trans-unit>
  <trans-unit id="3"><source>c</source><target state=⟦"needs-translation">c→"needs-review-translation" state-qualifier="mt-suggestion">C⟧</target></trans-unit>
  <trans-unit id="4"><source>d</source><target state="needs-translation">begun</target></trans-unit>
  <trans-unit id="5"><source>e</source><target>e</target></trans-unit>
  <trans-unit id="6" approved="yes"><source>f</source></trans-unit>
  <trans-unit id="7" m:locked="true"><source>g</source></trans-unit>
  <group translate="no"><group><trans-unit id="8"><source>h</source></trans-unit></group></group>
  <trans-unit id="9"><source>i j</source> <seg-source><mrk mtype="seg" mid="1">i</mrk> <mrk mtype="seg" mid="2">j</mrk></seg-source>⟦→ <target state="needs-review-translation" state-qualifier="mt-suggestion"><mrk mtype="seg" mid="1">I</mrk> <mrk mtype="seg" mid="2">J</mrk></target>⟧</trans-unit>
  <trans-unit id="10"><source>k l m</source>
    <seg-source><mrk mtype="seg" mid="1">k</mrk><mrk mtype="seg" mid="2">l</mrk><mrk mtype="seg" mid="3">m</mrk></seg-source>
    <target><mrk mtype="seg" mid="1"⟦/>→>K</mrk>⟧<mrk mtype="seg" mid="2"/><mrk mtype="seg" mid="3">done</mrk></target>
    <sdl:seg-defs><sdl:seg id="1"⟦ percent="0"→ conf="Draft" origin="mt" origin-system="Lichen"⟧/><sdl:seg id="2" locked="true"/><sdl:seg id="3" conf="Translated"/></sdl:seg-defs>
  </trans-unit>
  <trans-unit id="11"><source>{N, plural, =1 {it's one} other {<x id="N"/> cups}}</source><target⟦>→ state="needs-review-translation" state-qualifier="mt-suggestion">{N, plural, =1 {IT'S ONE} other {<x id="N"/> CUPS}}⟧</target></trans-unit>
</body></file></xliff>"#;

const XLIFF_2: &str = r#"<x:xliff xmlns:x="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en"⟦→ trgLang="de"⟧>
<x:file id="f" translate="no"><x:unit id="1"><x:segment><x:source>a</x:source></x:segment></x:unit>
<x:unit id="2" translate="yes">
  <x:segment⟦→ state="initial" subState="lichen:draft"⟧><x:source><x:pc id="1">b</x:pc><x:cp hex="0007"/> <x:sm id="m" translate="no"/>kept</x:source>⟦→<x:target><x:pc id="1">B</x:pc><x:cp hex="0007"/> <x:sm id="m" translate="no"/>kept</x:target>⟧</x:segment>
  <x:ignorable><x:source> </x:source></x:ignorable>
  <x:segment state="initial"⟦→ subState="lichen:draft"⟧><x:source>too<x:em startRef="m"/> c</x:source><x:target order="1">⟦→too<x:em startRef="m"/> C⟧</x:target></x:segment>
  <x:segment⟦→ state="initial" subState="lichen:draft"⟧><x:source>f</x:source><x:target>⟦f→F⟧</x:target></x:segment>
  <x:segment><x:source>g</x:source><x:target>done</x:target></x:segment>
  <x:segment state="final"><x:source>d</x:source><x:target/></x:segment>
</x:unit></x:file></x:xliff>"#;

fn xliff(source: &str) -> String {
    let unit = format!("<trans-unit id='1'><source>{source}</source></trans-unit>");
    format!("<xliff><file source-language='en' target-language='de'>\n{unit}</file></xliff>")
}

#[test]
fn only_open_segments_are_drafted_and_each_is_marked() {
    for changes in [XLIFF_1, XLIFF_2] {
        assert_shouts("a.xlf", "de", changes);
        let [_, drafted] = both(changes);
        assert_eq!(written("a.xlf", &drafted, "de", |text| panic!("{text} was drafted again")), drafted);
        let (pairs, _) = memory("a.xlf", &drafted, ["en", "de"]).unwrap();
        assert!(pairs.iter().all(|pair| ["e", "done"].contains(&&*pair.target)), "a draft is no memory");
    }
    let (draft, _) = draft_with("a.xlf", both(XLIFF_1)[0].as_bytes(), "de", shout).unwrap();
    assert_eq!(
        (draft.passages, &*draft.kept.to_string()),
        (9, "3 translated, 1 finished, 2 locked, 1 not to be translated")
    );
}

#[test]
fn a_draft_that_breaks_the_codes_is_made_again_in_pieces() {
    let pair = "a <g id='1'>b</g> c<x id='2'/>";
    let halves = "<ex id='1'/>a <bx id='2'/>b";
    let tags = "<ph id='1'>&lt;b></ph>a<ph id='2'>&lt;/b></ph>";
    for (source, draft, expected) in [
        (pair, "<x2/><g1>B</g1> <C>", "<x id='2'/><g id='1'>B</g> &lt;C&gt;"),
        (pair, "<g1>B</g1>", "A <g id='1'>B</g> C<x id='2'/>"),
        (pair, "</g1>B<g1><x2/>", "A <g id='1'>B</g> C<x id='2'/>"),
        (pair, "<g1>B</g1><x2/><x2/>", "A <g id='1'>B</g> C<x id='2'/>"),
        (halves, "<x2/>B <x1/>A", "<ex id='1'/>A <bx id='2'/>B"),
        (tags, "</g1>B<g1>", "<ph id='1'>&lt;b></ph>A<ph id='2'>&lt;/b></ph>"),
        ("a &lt;x1/> <x id='1'/>", "<x2/> <x1/>\u{7}", "<x id='1'/> &lt;x1/&gt;"),
    ] {
        let found =
            written("a.xlf", &xliff(source), "de", |text| if text.contains('<') { draft.into() } else { shout(text) });
        assert!(found.contains(&format!("suggestion\">{expected}</target>")), "{found}");
    }
}

#[test]
fn a_document_keeps_its_encoding() {
    let declaring = |name: &str| format!("<?xml version='1.0' encoding='{name}'?>{}", xliff("café"));
    let drafted = |bytes: &[u8]| draft_with("a.xlf", bytes, "de", |_| "€".into()).unwrap().0.bytes;
    for (mark, order) in [("\u{feff}", u16::to_le_bytes as fn(_) -> _), ("", u16::to_be_bytes)] {
        let text = format!("{mark}{}", declaring("UTF-16"));
        assert_eq!(drafted(&utf16(&text, order)), utf16(str::from_utf8(&drafted(text.as_bytes())).unwrap(), order));
    }
    let latin: Vec<u8> = declaring("ISO-8859-1").chars().map(|character| character as u8).collect();
    let found: String = drafted(&latin).into_iter().map(char::from).collect();
    assert!(found.contains("café</source>") && found.contains(">&#x20AC;</target>"), "{found}");
}

#[test]
fn a_document_that_cannot_be_drafted_says_why() {
    for (name, text, words) in [
        ("a.xlf", xliff("a").replace("'de'", "'fr'"), "a.xlf:1: its target-language is fr, but the engine's is de"),
        ("a.xlf", xliff("<g>"), "a.xlf:2: "),
        ("a.xml", "<svg/>".into(), "its root is <svg>"),
        ("a.tmx", "<tmx/>".into(), "--memory"),
        ("a.TOML.gz", "a = 1".into(), "this is a file of keys and values"),
        ("a.json", "{\n\"a\": \"b\"\n\"c\": \"d\"}".into(), "a.json:2: "),
        ("a.json", "[".repeat(100_000), "a.json:1: Maximum nesting"),
        ("a.json", format!("[\n\"{}\"]", "a".repeat(5 << 20)), "a.json:2: the text here is over 4 MiB"),
        ("a.html", "<div>".repeat(2000), "a.html:1: over 1000 elements"),
        ("a.md", ["![".repeat(300), "](a)".repeat(300)].concat(), "a.md:1: emphasis and links are nested"),
        ("a.md", "# a\rb".into(), "a.md:1: its lines end in CR alone"),
        ("a.md", "\n".repeat(17 << 20), "a.md: it holds over 16 MiB"),
        ("a.md", "a\n\0".into(), "a.md:2: there is a NUL"),
    ] {
        assert_refused(draft_with(name, text.as_bytes(), "de", shout), words);
    }
}

fn samples() -> [(&'static str, String); 10] {
    let all = [
        ("a.xlf", XLIFF_1),
        ("a.xlf", XLIFF_2),
        ("a.xml", strings::ANDROID),
        ("a.json", strings::I18NEXT),
        ("a.json", strings::ICU),
        ("a.json", strings::CHROME),
        ("a.json", strings::VUE),
        ("a.json", strings::I18NEXT_3),
        ("a.html", pages::HTML),
        ("a.md", pages::MARKDOWN),
    ];
    all.map(|(name, changes)| (name, both(changes)[0].clone()))
}

#[test]
fn whatever_a_draft_holds_is_read_back_as_text() {
    let mut random = fastrand::Rng::with_seed(3);
    let marks = [
        "<b>", "&amp;", "&", "\"", "'", "\\", "*", "_", "`", "[a](b)", "]]>", "@", "?", "#", "- ", "1. ", "|", "~",
        "$", "!", "ü", "\u{a0}",
    ];
    for (name, before, after) in [
        ("a.xml", "<resources><string name='a'>", "</string></resources>"),
        ("a.xml", "<resources><string name='a'><![CDATA[", "]]></string></resources>"),
        // The field shows that the file is not vue-i18n's, in which `|` parts two choices.
        ("a.json", "[\"{{0}}\", \"", "\"]"),
        ("a.json", "[\"{n, select, other {", "}}\"]"),
        ("a.html", "<p>", "</p>"),
        ("a.html", "<img alt='", "'>"),
        ("a.html", "<img alt=", ">"),
        ("a.md", "", "\n"),
        ("a.md", "## ", "\n"),
        ("a.md", "| 1 |\n|---|\n| ", " |\n"),
    ] {
        for _ in 0..100 {
            let mut words: Vec<&str> = (0..4).map(|_| marks[random.usize(..marks.len())]).collect();
            words.insert(random.usize(..5), "word");
            let draft = words.concat().trim_end().to_owned();
            let once = written(name, &[before, "tea", after].concat(), "en", |_| draft.clone());
            assert_eq!(draft_with(name, once.as_bytes(), "en", shout).unwrap().1, [draft], "{once}");
        }
    }
}

#[test]
fn a_damaged_document_is_refused_or_gives_one_that_can_be_read() {
    let mut random = fastrand::Rng::with_seed(4);
    for (name, sample) in samples().iter().cycle().take(2100) {
        let bytes = damaged(sample.as_bytes(), &mut random);
        match draft_with(name, &bytes, "ru", |text| text.split_inclusive(' ').rev().collect()) {
            Ok((draft, _)) => {
                assert!(draft_with(name, &draft.bytes, "ru", shout).is_ok(), "{}", String::from_utf8_lossy(&bytes))
            }
            Err(error) => assert!(error.to_string().contains(name), "{error}"),
        }
    }
}
