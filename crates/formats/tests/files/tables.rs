use std::io::{Cursor, Write};

use zip::write::{SimpleFileOptions, ZipWriter};

use crate::{assert_refused, memory, shown, utf16};

const EN_DE: [&str; 2] = ["en", "de"];
const EXPECTED: [&str; 2] = ["Tea, \"hot\" = Tee; heiß", "one\ntwo = eins"];

/// Sheets of rows, each starting in column B.
pub fn workbook(sheets: &[&[&[&str]]]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |name: &str, text: String| {
        archive
            .start_file(name, SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored))
            .unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    };
    let kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let link =
        |id: usize, kind: &str, to: &str| format!("<Relationship Id='r{id}' Type='{kinds}/{kind}' Target='{to}'/>");
    let mut list = String::new();
    let mut links = String::new();
    for (id, rows) in sheets.iter().enumerate() {
        let mut data = String::new();
        for (cells, row) in rows.iter().zip(1..) {
            let cell = |(text, column)| format!("<c r='{column}{row}' t='inlineStr'><is><t>{text}</t></is></c>");
            data += &format!("<row r='{row}'>{}</row>", cells.iter().zip('B'..).map(cell).collect::<String>());
        }
        add(&format!("xl/worksheets/{id}.xml"), format!("<worksheet><sheetData>{data}</sheetData></worksheet>"));
        list += &format!("<sheet name='S{id}' sheetId='{id}' r:id='r{id}'/>");
        links += &link(id, "worksheet", &format!("worksheets/{id}.xml"));
    }
    add("_rels/.rels", format!("<Relationships>{}</Relationships>", link(0, "officeDocument", "xl/workbook.xml")));
    add("xl/workbook.xml", format!("<workbook xmlns:r='{kinds}'><sheets>{list}</sheets></workbook>"));
    add("xl/_rels/workbook.xml.rels", format!("<Relationships>{links}</Relationships>"));
    archive.finish().unwrap().into_inner()
}

#[test]
fn a_table_reads_alike_however_it_is_saved() {
    let table = |header: &str, separator: &str| {
        format!("{header}\"Tea, \"\"hot\"\"\"|\"Tee; heiß\"\n\n|\n\"one\ntwo\"|eins\nblank|\n").replace('|', separator)
    };
    for (name, bytes) in [
        ("a.csv", table("en|de\n", ",").into_bytes()),
        (
            "a.csv",
            table("\u{feff}sep=;\nWords, from 2024\n\n EN_us | De-DE \n", ";").replace('\n', "\r\n").into_bytes(),
        ),
        ("a.csv", table("English|German (Germany)\n", "|").replace('\n', "\r").into_bytes()),
        ("a.csv", table("ENGLISCH|Deutsch (Deutschland)\n", ";").into_bytes()),
        ("a.csv", table("Source text|Target text\n", "\t").into_bytes()),
        ("a.csv", table("", ";").into_bytes()),
        ("a.tsv", table("", "\t").into_bytes()),
        ("a.txt", utf16(&table("\u{feff}Source (en)|Target (de)\n", "\t"), u16::to_le_bytes)),
        (
            "a.tsv",
            "de_note\tde\tfr\ten\nx\tTee; heiß\tthé\tTea, \"hot\"\nde_note\tde\tfr\ten\n\teins\t\t\"one\ntwo\"".into(),
        ),
    ] {
        assert_eq!(shown(&memory(name, bytes, EN_DE).unwrap().0), EXPECTED);
    }
}

#[test]
fn a_heading_may_be_in_either_language() {
    for (header, languages) in
        [("Deutsch;Englisch", EN_DE), ("日本語;英語", ["en", "ja"]), ("Greek;Αγγλικά", ["en", "el"])]
    {
        assert_eq!(shown(&memory("a.csv", format!("{header}\nb;a\n"), languages).unwrap().0), ["a = b"], "{header}");
    }
}

#[test]
fn tabs_need_no_quoting_and_columns_have_their_meanings() {
    assert_eq!(shown(&memory("a.tsv", "\"Hi,\" I said\t\"Hallo\n", EN_DE).unwrap().0), ["\"Hi,\" I said = \"Hallo"]);
    let (pairs, skipped) = memory("a.csv", "source,target,fuzzy,context\na,A,False,menu\nb,B,True,\n", EN_DE).unwrap();
    assert_eq!((pairs.len(), pairs[0].context.as_deref(), &*skipped), (1, Some("menu"), "1 fuzzy"));
}

#[test]
fn an_unclear_table_is_refused() {
    for (text, words) in [
        (&b"en,de\na,b\nc, d,e\n"[..], "a.csv:3: this row has 3 cells"),
        (b"en,de\na,\"b\nc,d\n", "a.csv:2: a quotation mark opens"),
        (b"en,de\na,b\n\"Hi\" there,Hallo\n", "a.csv:3: a cell here goes on"),
        (b"en,de\na,s\xfc\xdf\n", "a.csv:2: this line is not valid UTF-8"),
        (b"en,de,DE\na,b,c\n", "a.csv:1: two columns"),
        (b"en,fr\na,b\n", "cannot tell which columns"),
        (b"Polnisch,Deutsch\na,b\n", "cannot tell which columns"),
        (b"a,b\nc,d,e\n", "a.csv:2: cannot tell which columns"),
        (b"PK\x03\x04\0", "zip archive"),
    ] {
        assert_refused(memory("a.csv", text, EN_DE), words);
    }
}

#[test]
fn every_sheet_with_a_header_is_read() {
    let first: &[&[&str]] = &[&["Title"], &[], &["de", "", "en"], &["Tee; heiß", "", "Tea, \"hot\""]];
    let bytes = workbook(&[&[&["Read me", "first"]], first, &[&["English", "German"], &["one\ntwo", "eins"]]]);
    let (pairs, skipped) = memory("a.xlsx", bytes, EN_DE).unwrap();
    assert_eq!(shown(&pairs), EXPECTED);
    assert_eq!(skipped, "1 above the header, 1 on sheets with no header for these languages");
    assert_eq!(shown(&memory("a.xlsx", workbook(&[&[&["tea", "Tee"]]]), EN_DE).unwrap().0), ["tea = Tee"]);
    assert_refused(memory("a.xlsx", "en,de\n", EN_DE), "save it as .xlsx");
}
