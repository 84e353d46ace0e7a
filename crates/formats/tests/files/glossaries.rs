//! The terms are model-written.

use lichen_formats::{Concept, read_glossary};

use crate::tables::workbook;

/// Its concepts and what was skipped, or else its error.
fn read(name: &str, content: impl AsRef<[u8]>) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), content).unwrap();
    let show = |Concept { sources, targets }: &Concept| {
        let targets: Vec<_> = targets.iter().map(|(text, status)| format!("{text} {status:?}")).collect();
        format!("{} = {}", sources.join("/"), targets.join("/"))
    };
    match read_glossary(&folder.path().join(name), &crate::languages("en", "de")) {
        Ok(file) => Vec::from_iter(file.concepts.iter().map(show)).join(", ") + &file.skipped.clause("skipped"),
        Err(error) => error.to_string(),
    }
}

#[test]
fn each_form_of_tbx_gives_synonyms_and_the_targets_status() {
    let old = r#"<martif type="TBX"><text><body><termEntry>
        <langSet xml:lang="DE-de">
          <ntig><termGrp><term>Tresor</term><termNote type="normativeAuthorization">preferredTerm</termNote></termGrp></ntig>
          <tig><term>Gruft</term><termNote type="administrativeStatus">deprecatedTerm-admn-sts</termNote></tig></langSet>
        <langSet xml:lang="en"><tig><term>vault</term></tig>
          <tig><term>strong
            <hi>room</hi></term><termNote type="administrativeStatus">supersededTerm-admn-sts</termNote></tig></langSet>
        </termEntry><termEntry><langSet xml:lang="en"><tig><term>key</term></tig></langSet></termEntry>
        </body></text></martif>"#;
    let new = r#"<tbx style="dct" xmlns="urn:iso:std:iso:30042:ed-2" xmlns:min="http://www.tbxinfo.net/ns/min"><text><body>
        <conceptEntry><langSec xml:lang="en"><termSec><term>vault</term></termSec><termSec><term>strong room</term></termSec>
        </langSec><langSec xml:lang="de">
          <termSec><term>Tresor</term><min:administrativeStatus>preferredTerm-admn-sts</min:administrativeStatus></termSec>
          <termSec><term>Gruft</term><termNoteGrp><termNote type="usageStatus">notRecommended</termNote></termNoteGrp></termSec>
        </langSec></conceptEntry><conceptEntry><langSec xml:lang="fr"><termSec><term>clé</term></termSec></langSec>
        </conceptEntry></body></text></tbx>"#;
    for content in [old, new] {
        let wanted = "vault/strong room = Tresor Preferred/Gruft Forbidden; skipped 1 in other languages";
        assert_eq!(read("terms.TBX", content), wanted);
    }
    let kept = old.replace("<term>key</term>", r#"<term>Tux</term><termNote type="translationNote">no</termNote>"#);
    assert!(read("terms.xml", kept).ends_with("Forbidden, Tux = Tux Preferred"));
    assert!(read("terms.tbx", old.replace("DE-de", "sv")).contains("its languages are en, sv; correct --from"));
    assert!(read("terms.tbx", "\n<tmx/>").contains("terms.tbx:2: its root is <tmx>"));
    assert!(read("terms.tbx", &old[..old.len() - 9]).contains("the file ends inside an element"));
}

#[test]
fn tables_give_the_same_terms_however_they_are_saved() {
    let rows: [&[&str]; 5] = [
        &["Note", "Target term", "Source term", "Status", "Do not translate"],
        &["a", "Tresor", "vault", "Preferred", ""],
        &["b", "Gruft", "vault", "do not use", "FALSE"],
        &["c", "", "Tux", "", "x"],
        &["d", "", "key", "", ""],
    ];
    let text = |separator, end| rows.map(|row| row.join(separator)).join(end).into_bytes();
    let wanted = "vault = Tresor Preferred, vault = Gruft Forbidden, Tux = Tux Preferred; skipped 1 with a blank side";
    for (name, content) in [
        ("a.csv", text(",", "\n")),
        ("a.csv", text(" ; ", "\r\n\r\n")),
        ("a.tsv", text("\t", "\r")),
        ("a.xlsx", workbook(&[&rows])),
    ] {
        assert_eq!(read(name, content), wanted, "{name}");
    }
    let long = format!("vault\tTresor\n{}\tlang\n", "long ".repeat(30));
    assert_eq!(read("a.txt", long), "vault = Tresor Admitted; skipped 1 too long to be a term");
    assert!(
        read("a.tsv", "key\tTaste\nvault\tTresor\tnoun\n")
            .contains("a.tsv:2: cannot tell which columns hold en and de")
    );
}

#[test]
fn a_cell_may_list_synonyms() {
    for cell in ["Tresor; Safe", "Tresor;Safe;", "Tresor | Safe", "Tresor, Safe", "Tresor / Safe", "Tresor\nSafe"] {
        assert_eq!(read("a.csv", format!("en,de\nvault,\"{cell}\"\n")), "vault = Tresor Admitted/Safe Admitted");
    }
    assert_eq!(read("a.csv", "en,de\nvault; strong room,Tresor\n"), "vault/strong room = Tresor Admitted");
    for (source, target) in [
        ("on/off", "ein/aus"),
        ("read and write", "Lesen/Schreiben"),
        ("user", "Benutzer/innen"),
        ("File | Open", "Datei | Öffnen"),
        ("TL;DR", "TL;DR"),
        ("R&amp;D", "F&amp;E"),
        ("vault", "Tresor, der"),
        ("Acme Inc.", "Acme, Inc."),
        ("unread files", "Dateien, die ungelesen sind"),
    ] {
        let whole = format!("{source} = {target} Admitted");
        assert_eq!(read("a.csv", format!("en,de\n{source},\"{target}\"\n")), whole);
    }
}

#[test]
fn only_a_known_status_is_read_and_none_that_withholds_approval_admits_a_term() {
    let with = |heading: &str, status: &str| read("a.csv", format!("en,de,{heading}\nvault,Gruft,{status}\n"));
    assert_eq!(with("status", "Approved"), "vault = Gruft Admitted");
    for (heading, status) in [("status", "not approved"), ("Status [de]", "NOT_APPROVED"), ("approved", "no")] {
        assert_eq!(with(heading, status), "; skipped 1 not approved");
    }
    for status in ["not preferred", "approved?!no", "freigegeben"] {
        let message = with("status", status);
        assert!(message.contains(&format!("a.csv:2: the status \"{status}\" is unknown")), "{message}");
        assert!(message.contains("preferred, ") && message.contains("not approved, "), "{message}");
    }
    assert!(with("forbidden", "maybe").contains("a.csv:2: \"maybe\" is neither yes nor no"));
    assert_eq!(read("a.csv", "en,status,de,status\nvault,preferred,Gruft,obsolete\n"), "vault = Gruft Forbidden");
    let tbx = r#"<tbx><conceptEntry><langSec xml:lang="en"><termSec><term>vault</term></termSec></langSec>
        <langSec xml:lang="de"><termSec><term>Gruft</term><termNote type="usageStatus">iffy</termNote></termSec></langSec>
        </conceptEntry></tbx>"#;
    assert!(read("a.tbx", tbx).contains("a.tbx:2: the status \"iffy\" is unknown"));
    assert_eq!(read("a.csv", "en,de\nvault,#N/A\n"), "; skipped 1 with a spreadsheet error");
}
