//! PO and XLIFF as units: what is found in them, and how single units are written, approved and removed.

use lichen_core::Result;
use lichen_formats::{Change, Changes, FileFormat, FormSource, Input, Passage, Suggestion, Translatable, Unit};

use crate::units::Files;
use crate::{assert_refused, damaged, languages, shown};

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

    /// What `lichen translate` makes of the source, with the target as its existing output.
    pub fn translated(&self) -> String {
        let Translatable::Document(document) = self.update().unwrap() else { panic!("no document") };
        let draft = |passage: &&Passage| Suggestion { text: format!("Ü{}", passage.source()), note: None };
        let draft = document.draft(&languages("en", self.to), |passages| Ok(passages.iter().map(draft).collect()));
        String::from_utf8(draft.unwrap().bytes).unwrap()
    }

    pub fn pairs(&self) -> Vec<String> {
        shown(&self.update().unwrap().pairs(&languages("en", self.to)).unwrap())
    }

    /// The source language that the source names, and then its target languages.
    pub fn named_languages(&self) -> String {
        let found = self.parsed(self.source.as_bytes()).unwrap().languages();
        let targets = Vec::from_iter(found.targets.iter().map(ToString::to_string)).join(" ");
        format!("{}: {targets}", found.source.map_or(String::new(), |source| source.to_string()))
    }

    /// Damages the target in many ways. Each is refused, or else takes its drafts and then lacks none of them.
    pub fn check_damaged(&self) {
        let pair = languages("en", self.to);
        let mut random = fastrand::Rng::with_seed(7);
        let mut written = 0;
        for _ in 0..300 {
            let bytes = damaged(self.target.unwrap().as_bytes(), &mut random);
            let Ok(target) = self.parsed(&bytes) else { continue };
            let source = self.parsed(if self.target == Some(self.source) { &bytes } else { self.source.as_bytes() });
            let source = source.unwrap();
            let Ok(units) = source.units(Some(&target), &pair) else { continue };
            let draft = |form: &lichen_formats::Form| match &form.source {
                FormSource::Passage(passage) => Some(passage.source().to_owned()),
                FormSource::Message { message, .. } => Some(message.source.clone()),
            };
            let change = |unit: &Unit| Change { forms: unit.forms.iter().map(draft).collect(), ..Change::default() };
            let changes = (0..).zip(units.units.iter().map(change)).collect();
            let changes = Changes { units: changes, prunes: true, ..Changes::default() };
            let Ok(result) = source.written(Some(&target), &pair, &changes) else { continue };
            let units = source.units(Some(&self.parsed(&result).unwrap()), &pair).unwrap().units;
            let is_whole = units.iter().all(|unit| unit.forms.iter().all(|form| !form.is_missing));
            assert!(is_whole, "{}\n{}", String::from_utf8_lossy(&bytes), String::from_utf8_lossy(&result));
            written += 1;
        }
        assert!(written > 10, "{written}");
    }

    fn update(&self) -> Result<Translatable> {
        let source = self.parsed(self.source.as_bytes())?;
        let Some(target) = self.target.filter(|&target| target != self.source) else { return Ok(source) };
        source.into_update_of(self.parsed(target.as_bytes())?, &languages("en", self.to))
    }

    fn parsed(&self, bytes: &[u8]) -> Result<Translatable> {
        let format = FileFormat::of_path(self.name.as_ref())?;
        Translatable::read(Input::Bytes { name: self.name, bytes }, format).map(Option::unwrap)
    }
}

/// A draft that replaces the translation of `previous`.
pub fn redraft(text: &str, previous: &str) -> Change {
    Change {
        fallbacks: Vec::new(),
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

fn po(target: &str) -> Files<'_> {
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

fn version_1(language: &str, units: &[&str]) -> String {
    let units: String = units.iter().map(|unit| format!("\n  {unit}")).collect();
    format!(
        "<xliff version=\"1.2\"><file original=\"barn\" source-language=\"en\"{language}>\
            <body>{units}\n</body></file></xliff>"
    )
}

const GERMAN: &str = " target-language=\"de\"";
const MARK: &str = "state=\"needs-review-translation\" state-qualifier=\"mt-suggestion\"";
const OPEN: &str = "<trans-unit id=\"1\" resname=\"open\" maxwidth=\"9\" size-unit=\"char\">\
    <source>Open</source><note>A verb</note></trans-unit>";
const FEED: &str = r#"<trans-unit id="feed"><source>Feed <g id="b">all</g> goats</source></trans-unit>"#;
const SHUT: &str = "<group id=\"g\"><trans-unit id=\"shut\"><source>Shut</source></trans-unit>\
    <trans-unit id=\"lock\"><source>Lock</source></trans-unit></group>";
const FED: &str =
    r#"<trans-unit id="feed"><source>Feed the goats</source><target state="final">Füttern</target></trans-unit>"#;

fn xliff<'a>(source: &'a str, target: Option<&'a str>) -> Files<'a> {
    Files { name: "a.xlf", to: "de", source, target }
}

#[test]
fn xliff_gains_only_the_chosen_units_and_loses_those_that_its_source_lacks() {
    let source = version_1("", &[OPEN, FEED, SHUT]);
    let old = r#"<trans-unit id="old"><source>Shear</source><target>Scheren</target></trans-unit>"#;
    let target = version_1(GERMAN, &[FED, old]);
    let files = xliff(&source, Some(&target));
    assert_eq!(
        (files.missing(), files.obsolete()),
        (vec!["open".into(), "shut".into(), "lock".into()], vec!["old".into()])
    );
    let unit = files.unit("open");
    assert_eq!((unit.comment.as_deref(), unit.max_length, unit.line), (Some("A verb"), Some(9), 2));
    assert_eq!(files.drafted(&[]), target);
    let lock = format!(
        r#"<group id="g"><trans-unit id="lock"><source>Lock</source><target {MARK}>ÜLock</target></trans-unit></group>"#
    );
    assert_eq!(files.drafted(&["lock"]), version_1(GERMAN, &[FED, &lock, old]));
    assert_eq!(files.pruned(), version_1(GERMAN, &[FED]));
    assert_eq!(xliff(&target, None).named_languages(), "en: de");
}

#[test]
fn a_draft_for_a_changed_xliff_unit_renews_its_source_and_approval_takes_its_note() {
    let source = version_1("", &[FEED]);
    let target = version_1(GERMAN, &[FED]);
    let unit = xliff(&source, Some(&target)).unit("feed");
    assert_eq!(unit.previous_source.unwrap(), ["Feed the goats"]);
    assert_eq!(unit.forms[0].pair.as_ref().unwrap().source, "Feed the goats");
    let drafted = xliff(&source, Some(&target)).changed("feed", redraft("<g1>Alle</g1> füttern", "Feed the goats"));
    let files = xliff(&source, Some(&drafted));
    assert!(drafted.contains("<note from=\"Lichen\">Lichen: 80% match, checksum"), "{drafted}");
    assert!(files.unit("feed").is_unreviewed && files.unit("feed").previous_source.is_none());
    let approved =
        FEED.replace("</source>", "</source><target state=\"translated\"><g id=\"b\">Alle</g> füttern</target>");
    assert_eq!(files.approved("feed"), version_1(GERMAN, &[&approved]));
}

#[test]
fn a_new_xliff_file_takes_its_wording_from_the_source_languages_targets() {
    let unit = |target: &str| format!(r#"<trans-unit id="1"><source>barn.open</source>{target}</trans-unit>"#);
    let source = version_1(" target-language=\"en\"", &[&unit("<target>Open</target>")]);
    let expected = version_1(GERMAN, &[&unit(&format!("<target {MARK}>ÜOpen</target>"))]);
    assert_eq!(xliff(&source, None).drafted(&["1"]), expected);
    assert_eq!(xliff(&source, Some(&expected)).unit("1").forms[0].pair.as_ref().unwrap().source, "Open");
}

#[test]
fn xliff_2_is_drafted_by_segment_and_an_icu_message_by_branch() {
    let file = |language: &str, units: &str| {
        format!(
            r#"<xliff version="2.0" srcLang="en"{language}><file id="f"><unit id="a">{units}</unit></file></xliff>"#
        )
    };
    let source = file(
        "",
        "<segment><source>Hay.</source></segment><segment><source>{n, plural, other {# goats}}</source></segment>",
    );
    let target = file(" trgLang=\"de\"", "<segment><source>Oats.</source><target>Hafer.</target></segment>");
    let drafted = xliff(&source, Some(&target)).drafted(&["a"]);
    assert!(drafted.contains("<source>Hay.</source><target>ÜHay.</target>") && !drafted.contains("Oats"), "{drafted}");
    assert!(drafted.contains("<target>{n, plural, one {Ü# goats} other {Ü# goats}}</target>"), "{drafted}");
    let approved = xliff(&source, Some(&drafted)).approved("a");
    assert_eq!(approved, drafted.replace("state=\"initial\" subState=\"lichen:draft\"", "state=\"translated\""));
    assert_ne!(approved, drafted);
}

#[test]
fn damaged_po_and_xliff_are_refused_or_written_whole() {
    let entries = "\n# Ask\n#, fuzzy\n#| msgid \"Feed\"\nmsgid \"Feed the goats\"\nmsgstr \"Alt\"\n\
        \n#~ msgid \"Milk\"\n#~ msgstr \"Melken\"\n";
    po(&[HEADER, entries].concat()).check_damaged();
    xliff(&version_1("", &[OPEN, FEED, SHUT]), Some(&version_1(GERMAN, &[OPEN, FED]))).check_damaged();
}
