//! DOCX, PPTX and ODT.

use std::io::{Cursor, Read, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::documents::{both, draft_with, shout};
use crate::{assert_refused, damaged, utf16};

const WORD: &str = "http://schemas.openxmlformats.org/wordprocessingml/2006/main";
const BOLD: &str = "<w:rPr><w:b/></w:rPr>";
const BODY: &str = "word/document.xml";
const ODT_TYPE: &str = "application/vnd.oasis.opendocument.text";

fn zipped(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in members {
        writer.start_file(name, SimpleFileOptions::default().compression_level(Some(6))).unwrap();
        writer.write_all(content).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn member(archive: &[u8], name: &str) -> String {
    let mut text = String::new();
    ZipArchive::new(Cursor::new(archive)).unwrap().by_name(name).unwrap().read_to_string(&mut text).unwrap();
    text
}

/// A package of parts, each of which is given by its name, the end of its content type, and its content.
fn ooxml(parts: &[(&str, &str, &[u8])]) -> Vec<u8> {
    let kind = "application/vnd.openxmlformats-officedocument";
    let types: String = parts
        .iter()
        .map(|(name, end, _)| format!("<Override PartName='/{name}' ContentType='{kind}.{end}+xml'/>"))
        .collect();
    let types = format!("<Types>{types}</Types>");
    let members = parts.iter().map(|&(name, _, content)| (name, content));
    zipped(&Vec::from_iter([("[Content_Types].xml", types.as_bytes())].into_iter().chain(members)))
}

fn word_part(content: &str) -> String {
    format!("<w:document xmlns:w='{WORD}'>{content}</w:document>")
}

fn docx(part: impl AsRef<[u8]>) -> Vec<u8> {
    ooxml(&[(BODY, "wordprocessingml.document.main", part.as_ref())])
}

fn odt(content: impl AsRef<[u8]>) -> Vec<u8> {
    zipped(&[("content.xml", content.as_ref()), ("mimetype", ODT_TYPE.as_bytes())])
}

fn run(properties: &str, text: &str) -> String {
    format!("<w:r>{properties}<w:t xml:space=\"preserve\">{text}</w:t></w:r>")
}

/// A paragraph of Word's, in which `[a]` is a run, `[*a]` a bold one, and `{begin}` a mark of a field.
fn paragraph(short: &str) -> String {
    let mut text = short.replace("[*", &run(BOLD, "|").replace("|</w:t></w:r>", ""));
    text = text.replace('[', &run("", "|").replace("|</w:t></w:r>", "")).replace(']', "</w:t></w:r>");
    format!("<w:p>{}</w:p>", text.replace('{', "<w:r><w:fldChar w:fldCharType='").replace('}', "'/></w:r>"))
}

/// The engine must be asked for just these texts, and their drafts must give the `expected` paragraph.
#[track_caller]
fn assert_word(source: &str, drafts: &[(&str, &str)], expected: &str) {
    let found = translated("a.docx", &docx(word_part(&paragraph(source))), drafts);
    assert_eq!(member(&found, BODY), word_part(&paragraph(expected)));
}

#[track_caller]
fn translated(name: &str, bytes: &[u8], drafts: &[(&str, &str)]) -> Vec<u8> {
    let translate = |text: &str| drafts.iter().find(|pair| pair.0 == text).map_or(text, |pair| pair.1).to_owned();
    let (draft, asked) = draft_with(name, bytes, "de", translate).unwrap();
    assert_eq!(asked, Vec::from_iter(drafts.iter().map(|pair| pair.0)));
    draft.bytes
}

#[test]
fn runs_that_look_the_same_are_one_text_and_the_dominant_formatting_needs_no_code() {
    let split = "[The gre]<w:proofErr w:type='spellStart'/>\
                 <w:r w:rsidR='1'><w:rPr><w:noProof/></w:rPr><w:t>y go</w:t></w:r>[at]";
    assert_word(split, &[("The grey goat", "Ziege & <Bock>")], "[Ziege &amp; &lt;Bock&gt;]");
    assert_word(
        "[The ][*grey ][goat]",
        &[("The <g1>grey</g1> goat", "La chèvre <g1>grise</g1>")],
        "[La chèvre ][*grise]",
    );
    assert_word(
        "[*Feed every ][old][* goat]",
        &[("Feed every <g1>old</g1> goat", "<g1>Alte</g1> füttern")],
        "[Alte][* füttern]",
    );
    assert_word(split, &[("The grey goat", "The grey goat")], split);
}

#[test]
fn links_fields_and_references_move_with_their_words() {
    let note = "<w:r><w:footnoteReference w:id='2'/></w:r>";
    let page = "{begin}<w:r><w:instrText>PAGEREF a</w:instrText></w:r>{separate}[iv]{end}";
    assert_word(
        &format!("[See ]<w:hyperlink r:id='a'>[*the map]</w:hyperlink>{note}[ on page ]{page}"),
        &[("See <g1>the map</g1><x2/> on page <x3/>", "Seite <x3/> zeigt <g1>die Karte</g1><x2/>")],
        &format!("[Seite ]{page}[ zeigt ]<w:hyperlink r:id='a'>[*die Karte]</w:hyperlink>{note}"),
    );
    let link = "{begin}<w:r><w:instrText> HYPERLINK \"a\"</w:instrText></w:r>{separate}";
    assert_word(
        &format!("[Open ]{link}[the map]{{end}}"),
        &[("Open <g1>the map</g1>", "<g1>Karte</g1> öffnen")],
        &format!("{link}[Karte]{{end}}[ öffnen]"),
    );
    // A table of contents is one field over many paragraphs.
    let contents = |title: &str| {
        let start = "{begin}<w:r><w:instrText>TOC</w:instrText></w:r>{separate}";
        format!("<w:pPr/>{start}<w:hyperlink w:anchor='a'>[{title}]<w:r><w:tab/></w:r>{page}</w:hyperlink>")
    };
    assert_word(&contents("Goats"), &[("Goats", "Ziegen")], &contents("Ziegen"));
}

#[test]
fn what_a_reader_does_not_see_splits_no_word_and_survives() {
    let start = "<w:bookmarkStart w:id='0' w:name='a'/>";
    let end = "<w:bookmarkEnd w:id='0'/>";
    let deleted = "<w:del w:id='1'><w:r><w:delText>sheep</w:delText></w:r></w:del>";
    assert_word(
        &format!("[The go]{start}{end}[at]{deleted}[ sleeps]"),
        &[("The goat sleeps", "Sie schläft")],
        &format!("[Sie schläft]{start}{end}{deleted}"),
    );
    assert_word(
        &format!("{start}[Table one]{end}[: goats]"),
        &[("<g1>Table one</g1>: goats", "<g1>Tabelle eins</g1>: Ziegen")],
        &format!("{start}[Tabelle eins]{end}[: Ziegen]"),
    );
    assert_word(
        &format!("[Eat. ]{deleted}[Sleep.]"),
        &[("Eat.", "Iss."), ("Sleep.", "Ruh.")],
        &format!("[Iss. ]{deleted}[Ruh.]"),
    );
}

#[test]
fn a_tab_ends_a_text_and_so_does_a_break_unless_the_sentence_goes_on() {
    let line_break = "<w:r><w:br/></w:r>";
    assert_word(
        "<w:r><w:t>Name</w:t><w:tab/><w:t>Age</w:t><w:br/><w:t>Our small</w:t><w:br/><w:t>herd</w:t></w:r>",
        &[("Name", "Name"), ("Age", "Alter"), ("Our small <x1/> herd", "Unsere kleine <x1/> Herde")],
        &format!("[Name]<w:r><w:tab/></w:r>[Alter]{line_break}[Unsere kleine]{line_break}[Herde]"),
    );
}

#[test]
fn every_part_with_text_is_translated_and_the_rest_is_copied_raw() {
    let text_box = format!("<w:r><w:drawing><wp:anchor>{}</wp:anchor></w:drawing></w:r>", paragraph("[⟦box→BOX⟧]"));
    let cell = paragraph(&format!("{text_box}[⟦cell→CELL⟧]"));
    let [body, drafted_body] = both(&word_part(&format!("<w:tbl><w:tc>{cell}</w:tc></w:tbl>")));
    let [note, drafted_note] = both(&word_part(&paragraph("<w:r><w:footnoteRef/></w:r>[ ⟦hay→HAY⟧]")));
    let [styles, drafted_styles] = both(&word_part("<w:lang w:val=⟦'en-GB'→\"de-DE\"⟧ w:bidi='ar-SA'/>"));
    let source = ooxml(&[
        ("word/main.xml", "wordprocessingml.document.main", body.as_bytes()),
        ("word/h.xml", "wordprocessingml.header", note.as_bytes()),
        ("word/f.xml", "wordprocessingml.footer", note.as_bytes()),
        ("word/n.xml", "wordprocessingml.footnotes", note.as_bytes()),
        ("word/styles.xml", "wordprocessingml.styles", styles.as_bytes()),
        ("word/comments.xml", "wordprocessingml.comments", note.as_bytes()),
    ]);
    let found = draft_with("a.docx", &source, "de", shout).unwrap().0.bytes;
    assert_eq!(member(&found, "word/main.xml"), drafted_body);
    assert_eq!(["h", "f", "n"].map(|name| member(&found, &format!("word/{name}.xml"))), [&*drafted_note; 3]);
    assert_eq!(member(&found, "word/styles.xml"), drafted_styles);
    let packed = |archive: &[u8]| {
        let mut bytes = Vec::new();
        ZipArchive::new(Cursor::new(archive)).unwrap().by_index_raw(6).unwrap().read_to_end(&mut bytes).unwrap();
        bytes
    };
    assert_eq!(packed(&found), packed(&source));
    let japanese = draft_with("a.docx", &source, "ja", shout).unwrap().0.bytes;
    assert!(member(&japanese, "word/styles.xml").contains("w:val='en-GB' w:bidi='ar-SA' w:eastAsia=\"ja-JP\""));
}

#[test]
fn slides_and_their_notes_are_translated() {
    let plain = "<a:r><a:rPr lang=\"⟦en-US→de-DE⟧\"/><a:t>";
    let link = "<a:r><a:rPr><a:hlinkClick r:id='a'/></a:rPr><a:t>";
    let end = "</a:t></a:r>";
    let number = "<a:fld type='slidenum'><a:t>two</a:t></a:fld>";
    let slide = |runs: String| format!("<p:sld><a:p><a:pPr/>{runs}{number}<a:endParaRPr/></a:p></p:sld>");
    let [_, expected] = both(&slide(format!("{plain}Zur {end}{link}Herde{end}")));
    let [slide, _] = both(&slide(format!("{plain}Se{end}<a:r><a:rPr err='1'/><a:t>e {end}{link}the whole herd{end}")));
    let source = ooxml(&[
        ("ppt/presentation.xml", "presentationml.presentation.main", b"<p:presentation/>"),
        ("ppt/s.xml", "presentationml.slide", slide.as_bytes()),
        ("ppt/n.xml", "presentationml.notesSlide", slide.as_bytes()),
    ]);
    let found = translated("a.pptx", &source, &[("See <g1>the whole herd</g1><x2/>", "Zur <g1>Herde</g1><x2/>"); 2]);
    assert_eq!([member(&found, "ppt/s.xml"), member(&found, "ppt/n.xml")], [&*expected; 2]);
}

const ODT: &str = r#"<office:document-content>
<style:style style:name="T1"><style:text-properties officeooo:rsid="01"/></style:style>
<style:style style:name="T2">
<style:text-properties fo:font-weight="bold" fo:language="⟦en→de⟧" fo:country="⟦GB→DE⟧"/></style:style>
<text:changed-region><text:deletion><text:p>sheep</text:p></text:deletion></text:changed-region>
<text:h>⟦The go<text:span text:style-name="T1">ats</text:span>
   eat→THE GOATS EAT⟧ <text:s/>⟦hay→HAY⟧<text:tab/>⟦now→NOW⟧</text:h>
<text:p>⟦Feed the→FEED THE⟧ <text:span text:style-name="T2">⟦old→OLD⟧</text:span> <text:a
xlink:href="a">⟦one→ONE⟧</text:a><text:note>
<text:note-body><text:p>⟦twice→TWICE⟧</text:p></text:note-body></text:note><office:annotation>
<text:p>really</text:p></office:annotation></text:p>
</office:document-content>"#;

#[test]
fn an_opendocument_text_keeps_its_spans_and_has_its_mimetype_first_and_stored() {
    let [source, expected] = both(ODT);
    let (draft, asked) = draft_with("a.odt", &odt(source), "de", shout).unwrap();
    assert_eq!(asked, ["The goats eat  hay", "now", "twice", "Feed the <g1>old</g1> <g2>one</g2><x3/>"]);
    assert_eq!(member(&draft.bytes, "content.xml"), expected);
    assert!(draft.bytes[30..].starts_with(format!("mimetype{ODT_TYPE}").as_bytes()));
}

#[test]
fn a_file_that_cannot_be_read_says_why() {
    let compound =
        |stream: &str| [b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1".to_vec(), utf16(stream, u16::to_le_bytes)].concat();
    let manifest = b"<manifest:manifest><manifest:encryption-data/></manifest:manifest>";
    let sound = docx(word_part(""));
    for (name, bytes, words) in [
        ("a.docx", compound("EncryptedPackage"), "is encrypted; open it, and save a copy with no password"),
        ("a.odt", zipped(&[("META-INF/manifest.xml", manifest)]), "is encrypted"),
        ("a.docx", compound("WordDocument"), "binary format of Office 97 to 2003"),
        ("a.doc", compound("WordDocument"), "other than DOCX, PPTX and ODT; save it as one of those"),
        ("a.docx", b"{\\rtf1".to_vec(), "not a zip archive"),
        ("a.docx", sound[..sound.len() / 2].to_vec(), "archive is damaged"),
        ("a.pptx", sound.clone(), "is not a PowerPoint file"),
        ("a.odt", sound, "is not an OpenDocument text"),
        ("a.docx", docx(word_part("\n<w:p>")), "a.docx/word/document.xml:2: "),
    ] {
        assert_refused(draft_with(name, &bytes, "de", shout), words);
    }
}

#[test]
fn an_archive_past_a_limit_is_refused_before_it_is_unpacked() {
    let with_size = |size: u32| {
        let mut bytes = docx(word_part(""));
        let entry = bytes.windows(4).rposition(|window| window == b"PK\x01\x02").unwrap();
        bytes[entry + 24..entry + 28].copy_from_slice(&size.to_le_bytes());
        bytes
    };
    for (size, words) in [(200 << 20, "over 128 MiB"), (5 << 20, "over 200 times its size"), (9, "damaged")] {
        assert_refused(draft_with("a.docx", &with_size(size), "de", shout), words);
    }
    let repeated = format!("<w:r><w:rPr>{}</w:rPr>{}</w:r>", "<w:b/>".repeat(900), "<w:tab/>".repeat(900));
    assert_refused(draft_with("a.docx", &docx(word_part(&paragraph(&repeated))), "de", shout), "32 times as large");
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    (0..10_001).for_each(|number| writer.start_file(number, stored).unwrap());
    assert_refused(draft_with("a.odt", &writer.finish().unwrap().into_inner(), "de", shout), "over 10000 members");
}

#[test]
fn a_damaged_document_is_refused_or_gives_one_that_can_be_read() {
    let mut random = fastrand::Rng::with_seed(17);
    let word = word_part(&paragraph(
        "<w:bookmarkStart w:id='0'/>[A ][*b]<w:ins>{begin}[c]<w:bookmarkEnd w:id='0'/></w:ins>{separate}[ d]{end}\
         <w:hyperlink>[e]<w:r><w:br/></w:r>[f]<w:del/></w:hyperlink>[ g]",
    ));
    let [text, _] = both(ODT);
    let reversed = |text: &str| Vec::from_iter(text.split(' ').rev()).join(" ");
    for round in 0..900 {
        let (name, bytes) = match round % 3 {
            0 => ("a.docx", docx(damaged(word.as_bytes(), &mut random))),
            1 => ("a.odt", odt(damaged(text.as_bytes(), &mut random))),
            _ => ("a.docx", damaged(&docx(&word), &mut random)),
        };
        if let Ok((draft, _)) = draft_with(name, &bytes, "de", reversed) {
            draft_with(name, &draft.bytes, "de", shout).unwrap();
        }
    }
}
