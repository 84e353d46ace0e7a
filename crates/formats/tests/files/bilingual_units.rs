//! PO and XLIFF as units: what is found in them, and how single units are written, approved and removed.

use lichen_formats::{Change, Changes, Unit};

use crate::assert_refused;
use crate::units::Files;

impl Files<'_> {
    pub fn unit(&self, key: &str) -> Unit {
        self.units().unwrap().units.into_iter().find(|unit| unit.key == key).expect(key)
    }

    /// The translation after a change to the unit called `key`.
    pub fn changed(&self, key: &str, change: Change) -> String {
        let place = self.units().unwrap().units.iter().position(|unit| unit.key == key).expect(key);
        self.written(&Changes { units: [(place, change)].into(), ..Changes::default() })
    }

    pub fn approved(&self, key: &str) -> String {
        let forms = vec![None; self.unit(key).forms.len()];
        self.changed(key, Change { forms, is_approved: true, ..Change::default() })
    }

    pub fn obsolete(&self) -> Vec<String> {
        self.units().unwrap().obsolete.into_iter().map(|one| one.key).collect()
    }
}

/// A draft that replaces the translation of `previous`.
pub fn redraft(text: &str, previous: &str) -> Change {
    Change {
        forms: vec![Some(text.into())],
        previous_source: Some(vec![previous.into()]),
        note: Some("Lichen: 80% match".into()),
        is_approved: false,
    }
}

const TEMPLATE: &str = r#"#, fuzzy
msgid ""
msgstr ""
"Project-Id-Version: barn 2\n"
"POT-Creation-Date: 2024-05-01 10:00+0000\n"
"Content-Type: text/plain; charset=CHARSET\n"

#. A verb
#: barn.c:3
#, max-length:12
msgctxt "gate"
msgid "Open"
msgstr ""

msgid "Feed the goats"
msgstr ""

#, c-format
msgid "%d goat"
msgid_plural "%d goats"
msgstr[0] ""
msgstr[1] ""
"#;

const HEADER: &str = "msgid \"\"\nmsgstr \"Language: de\\nContent-Type: text/plain; charset=UTF-8\\n\"\n";

fn po<'a>(target: &'a str) -> Files<'a> {
    Files { name: "a.po", to: "de", source: TEMPLATE, target: Some(target) }
}

#[test]
fn po_gains_only_the_chosen_entries_at_the_templates_place() {
    let feed = "\n# Ask Ada\nmsgid \"Feed the goats\"\nmsgstr \"Ziegen füttern\"\n";
    let target = [HEADER, feed].concat();
    let files = po(&target);
    assert_eq!(files.missing(), ["gate|Open", "%d goat"]);
    let unit = files.unit("gate|Open");
    assert_eq!((unit.comment.as_deref(), unit.max_length, unit.line), (Some("A verb"), Some(12), 12));
    assert_eq!(files.drafted(&[]), target);
    let open =
        "\n#. A verb\n#: barn.c:3\n#, fuzzy, max-length:12\nmsgctxt \"gate\"\nmsgid \"Open\"\nmsgstr \"ÜOpen\"\n";
    assert_eq!(files.drafted(&["gate|Open"]), [HEADER, open, feed].concat());
    let crlf = target.replace('\n', "\r\n");
    assert_eq!(po(&crlf).drafted(&["gate|Open"]), [HEADER, open, feed].concat().replace('\n', "\r\n"));
}

#[test]
fn a_new_po_file_has_a_whole_header_and_its_languages_forms() {
    let files = Files { to: "pl", target: None, ..po("") };
    let written = files.drafted(&["%d goat"]);
    assert!(written.starts_with("msgid \"\"\nmsgstr \"\"\n\"Project-Id-Version: barn 2\\n\"\n"), "{written}");
    for part in ["\"Language: pl\\n\"", "charset=UTF-8", "nplurals=3", "#, fuzzy, c-format", "msgstr[2] \"Ü%d goat\"\n"]
    {
        assert!(written.contains(part), "{part} in {written}");
    }
    assert_eq!(Files { target: Some(&written), ..files }.missing(), ["gate|Open", "Feed the goats"]);
}

#[test]
fn a_po_draft_records_its_previous_source_until_it_is_approved() {
    let entry =
        |comments: &str, text: &str| format!("{HEADER}\n{comments}msgid \"Feed the goats\"\nmsgstr \"{text}\"\n");
    let drafted = po(&entry("# Ask Ada\n", "Alt")).changed("Feed the goats", redraft("Neu", "Feed\nthe sheep"));
    let note = format!("#. Lichen: 80% match, checksum {:08x}\n", crc32fast::hash(b"Neu"));
    let previous = "#| msgid \"\"\n#| \"Feed\\n\"\n#| \"the sheep\"\n";
    assert_eq!(drafted, entry(&format!("# Ask Ada\n{note}#, fuzzy\n{previous}"), "Neu"));
    let unit = po(&drafted).unit("Feed the goats");
    assert!(unit.is_unreviewed && !unit.forms[0].is_missing);
    assert_eq!(
        (unit.translation.texts, unit.previous_source.unwrap()),
        (vec!["Neu".into()], vec!["Feed\nthe sheep".into()])
    );
    assert_eq!(po(&drafted).changed("Feed the goats", redraft("Neu", "Feed\nthe sheep")), drafted);
    assert_eq!(po(&drafted).approved("Feed the goats"), entry("# Ask Ada\n", "Neu"));
}

#[test]
fn po_entries_that_the_template_lacks_are_obsolete_and_one_that_returns_keeps_its_translation() {
    let lost =
        "\n#: old.c:1\nmsgid \"Shear\"\nmsgstr \"Scheren\"\n\n#, fuzzy\n#~ msgid \"Milk\"\n#~ msgstr \"Melken\"\n";
    let hidden = "\n#~ msgid \"Feed the goats\"\n#~ msgstr \"Füttern\"\n";
    let target = [HEADER, lost, hidden].concat();
    let obsolete = po(&target).units().unwrap().obsolete;
    let found = Vec::from_iter(obsolete.iter().map(|one| (&*one.source.texts[0], one.is_unreviewed)));
    assert_eq!(found, [("Shear", false), ("Milk", true)]);
    assert_eq!(po(&target).pruned(), [HEADER, hidden].concat());
    assert_eq!(po(&target).drafted(&["Feed the goats"]), [HEADER, lost, &hidden.replace("#~ ", "")].concat());
}

#[test]
fn a_po_entry_whose_plural_has_changed_is_stale() {
    let target = format!("{HEADER}\nmsgid \"%d goat\"\nmsgstr \"%d Ziege\"\n");
    assert_eq!(po(&target).unit("%d goat").previous_source.unwrap(), ["%d goat"]);
    let written = po(&target).drafted(&["%d goat"]);
    assert!(
        written.ends_with("msgid_plural \"%d goats\"\nmsgstr[0] \"Ü%d goat\"\nmsgstr[1] \"Ü%d goat\"\n"),
        "{written}"
    );
}

#[test]
fn the_source_languages_own_catalogue_gives_the_wording() {
    let source = format!("{}\nmsgid \"barn.open\"\nmsgstr \"Open\"\n", HEADER.replace(": de", ": en"));
    let written = Files { source: &source, ..po(HEADER) }.drafted(&["barn.open"]);
    assert_eq!(written, format!("{HEADER}\n#, fuzzy\nmsgid \"barn.open\"\nmsgstr \"ÜOpen\"\n"));
}

#[test]
fn a_po_file_with_a_message_twice_or_for_another_language_is_refused() {
    assert_refused(
        po("msgid \"A\"\nmsgstr \"\"\nmsgid \"A\"\nmsgstr \"\"\n").units(),
        "a.po:3: line 1 has this message",
    );
    assert_refused(Files { to: "fr", ..po(HEADER) }.units(), "but the target is fr");
}
