//! Bringing an existing translation up to date with its source.

use lichen_core::{LanguagePair, Result};
use lichen_formats::{FileFormat, Input, Pair, Suggestion, Translatable};

use crate::documents::{both, shout};
use crate::{assert_refused, damaged, folder, shown, strings};

const NOTE: &str = "Lichen: no match, confidence 50%";

/// A source file, and the language that it is translated into.
struct Job<'a> {
    extension: &'a str,
    source: &'a str,
    to: &'a str,
}

impl Job<'_> {
    fn languages(&self) -> LanguagePair {
        crate::languages("en", self.to)
    }

    fn open(&self, existing: &[u8]) -> Result<Translatable> {
        let names = ["source", "output"].map(|stem| format!("{stem}.{}", self.extension));
        let folder = folder(&[(&names[0], self.source.as_bytes()), (&names[1], existing)]);
        let read = |name: &str| {
            let path = folder.path().join(name);
            Translatable::read(Input::File(&path), FileFormat::of_path(&path)?).map(Option::unwrap)
        };
        read(&names[0])?.into_update_of(read(&names[1])?, &self.languages())
    }

    fn pairs(&self, existing: &str) -> Vec<Pair> {
        self.open(existing.as_bytes()).unwrap().pairs(&self.languages()).unwrap()
    }

    /// The existing file after the update. Its drafts get a `note` where the format has a place for one.
    fn update(&self, existing: &[u8], note: Option<&str>, translate: impl Fn(&str) -> String) -> Result<Vec<u8>> {
        let languages = self.languages();
        match self.open(existing)? {
            Translatable::Catalogue(mut catalogue) => {
                catalogue.prepare_for(&languages.to, None)?;
                let open = catalogue.untranslated().map(|(index, message)| (index, translate(&message.source)));
                for (index, draft) in Vec::from_iter(open) {
                    catalogue.set_draft(index, vec![draft], note.map(str::to_owned));
                }
                Ok(catalogue.to_bytes())
            }
            Translatable::Document(document) => {
                let suggestion =
                    |source: &str| Suggestion { text: translate(source), note: note.map(|note| (0.5, note.into())) };
                let draft = document.draft(&languages, |passages| {
                    Ok(passages.iter().map(|passage| suggestion(passage.source())).collect())
                });
                Ok(draft?.bytes)
            }
        }
    }

    #[track_caller]
    fn text(&self, existing: &str, note: Option<&str>, translate: impl Fn(&str) -> String) -> String {
        String::from_utf8(self.update(existing.as_bytes(), note, translate).unwrap()).unwrap()
    }

    /// Checks the update with either line end, and that a second one drafts and changes nothing.
    #[track_caller]
    fn assert_gives(&self, changes: &str) {
        for line_end in ["\n", "\r\n"] {
            let [before, after] = both(&changes.replace('\n', line_end));
            let found = self.text(&before, None, shout);
            assert!(found == after, "{found}");
            assert_eq!(self.text(&after, None, |text| panic!("{text} was drafted again")), after);
        }
    }
}

const ANDROID: Job = Job {
    extension: "xml",
    to: "ru",
    source: r#"<resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2">
    <string name="first">boil</string>
    <string name="host" translatable="false">kept</string>
    <string name="tea">Pour the <b>tea</b></string>
    <string name="left"><xliff:g>%d</xliff:g> left</string>
    <string name="blank">stir</string>
    <string name="alias">@string/tea</string>
    <plurals name="cups">
        <item quantity="one">%d cup</item>
        <item quantity="other">%d cups</item>
    </plurals>
    <string-array name="sizes">
        <item>small</item>
    </string-array>
</resources>"#,
};

const ANDROID_CHANGES: &str = r#"<resources⟦→ xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2"⟧>⟦→
	<string name="first">BOIL</string>⟧
	<string name="gone">было</string>
	<string   name='tea'>"Налейте <b>чай</b>"</string> <!-- checked -->⟦→
	<string name="left"><xliff:g>%d</xliff:g> LEFT</string>⟧
	<string name="blank"⟦/>→>STIR</string>⟧
	<plurals name="cups">
		<item quantity="one">%d чашка</item>⟦→
		<item quantity="few">%d CUPS</item>⟧
		<item quantity="many">%d чашек</item>
	</plurals>⟦→
	<string-array name="sizes">
		<item>SMALL</item>
	</string-array>⟧
</resources>"#;

#[test]
fn android_strings_get_only_what_they_lack() {
    ANDROID.assert_gives(ANDROID_CHANGES);
    let pairs = ANDROID.pairs(&both(ANDROID_CHANGES)[0]);
    assert_eq!(
        shown(&pairs),
        ["Pour the <g1>tea</g1> = Налейте <g1>чай</g1>", "%d cups = %d чашек", "%d cup = %d чашка"]
    );
    assert_eq!(Vec::from_iter(pairs.iter().map(|pair| pair.plural_form)), [None, Some(2), Some(0)]);
    let lone = Job { source: "<resources>\n  <string name=\"a\">tea</string>\n</resources>", ..ANDROID };
    assert_eq!(lone.text("<resources/>", None, shout), lone.source.replace("tea", "TEA"));
}

const JSON: Job = Job {
    extension: "json",
    to: "de",
    source: r#"{
  "menu": {"pour": "pour", "stir": "stir"},
  "empty": "boil",
  "null": "wait",
  "twice": "old",
  "twice": "new",
  "cups": "{n, plural, one {# cup} other {# cups}}",
  "help": {
    "ask": "ask"
  }
}"#,
};

const JSON_CHANGES: &str = r#"{
    "empty": "⟦→BOIL⟧",
    "menu": {"gone": "weg", "pour": "gie\u00dfen"⟦→, "stir": "STIR"⟧},
    "null": ⟦null→"WAIT"⟧,
    "twice": "⟦→NEW⟧",
    "cups": "{n, plural, other {# Tassen} one {# Tasse}}"⟦→,⟧ // checked⟦→
    "help": {
        "ask": "ASK"
    }⟧
}"#;

#[test]
fn json_strings_get_only_what_they_lack() {
    JSON.assert_gives(JSON_CHANGES);
    assert_eq!(
        shown(&JSON.pairs(&both(JSON_CHANGES)[0])),
        ["pour = gießen", "{count} cup = {count} Tasse", "{count} cups = {count} Tassen"]
    );
    let chrome = r#"{"a": {"message": "tea", "description": "hot"}, "b": {"message": "cup", "description": "big"}}"#;
    Job { source: chrome, ..JSON }
        .assert_gives(r#"{ "a": {"message": "Tee"}⟦→, "b": {"message": "CUP", "description": "big"}⟧}"#);
    let plural = Job { source: r#"{"a_one": "{{count}} cup", "a_other": "{{count}} cups"}"#, to: "ja", ..JSON };
    plural.assert_gives(r#"{"a_other": "{{count}} 杯"}"#);
    let no_plural = Job { source: r#"{"arrow_one": "one head", "arrow_many": "many heads"}"#, ..plural };
    no_plural.assert_gives(r#"{ "arrow_one": "⟦→ONE HEAD⟧"⟦→, "arrow_many": "MANY HEADS"⟧}"#);
}

#[test]
fn a_copy_of_the_source_is_drafted_whole() {
    let job = Job { source: r#"{"a": "tea"}"#, ..JSON };
    assert_eq!(job.text(job.source, None, shout), r#"{"a": "TEA"}"#);
}

const PO: Job = Job {
    extension: "po",
    to: "de",
    source: r#"msgid "tea"
msgstr ""

#. A hint
#: a.c:1
msgid "cup"
msgstr ""

msgctxt "verb"
msgid "tea"
msgstr ""

msgid "pot"
msgstr ""

msgid "milk"
msgstr ""
"#,
};

const PO_CHANGES: &str = r#"msgid ""
msgstr "Language: de\nContent-Type: text/plain; charset=UTF-8\n"

# Checked.
msgid "tea"
msgstr "T" "ee"

⟦→#. A hint
#: a.c:1
#, fuzzy
msgid "cup"
msgstr "CUP"

#, fuzzy
msgctxt "verb"
msgid "tea"
msgstr "TEA"

⟧#, fuzzy
msgid "pot"
msgstr "Kanne"

msgid "gone"
msgstr ""

⟦#~ →⟧msgid "milk"
⟦#~ →⟧msgstr "Milch"
"#;

#[test]
fn a_catalogue_gets_only_what_it_lacks() {
    PO.assert_gives(PO_CHANGES);
    assert_eq!(shown(&PO.pairs(&both(PO_CHANGES)[0])), ["tea = Tee", "milk = Milch"]);
}

const XLIFF: Job = Job {
    extension: "xlf",
    to: "de",
    source: r#"<xliff version="1.2"><file original="a" source-language="en"><body>
  <trans-unit id="1"><source>tea</source></trans-unit>
  <trans-unit id="2"><source>cup</source></trans-unit>
  <trans-unit id="3"><source>big pot</source></trans-unit>
  <trans-unit id="4"><source>hot milk</source></trans-unit>
</body></file></xliff>"#,
};

const XLIFF_CHANGES: &str = r#"<xliff version="1.2"><file original="b" source-language="en" target-language="de"><body>
  <trans-unit id="1"><source>tea</source><target state='final'>T&#101;e</target></trans-unit>⟦→
  <trans-unit id="2"><source>cup</source><target state="needs-review-translation" state-qualifier="mt-suggestion">CUP</target></trans-unit>⟧
  <trans-unit id="3"><source>⟦pot</source>→big pot</source><target state="needs-review-translation" state-qualifier="mt-suggestion">BIG POT</target>⟧</trans-unit>
  <trans-unit id="4"><source>milk</source><target>Milch</target></trans-unit>
  <trans-unit id="5"><source>gone</source></trans-unit>
</body></file></xliff>"#;

#[test]
fn an_untranslated_message_takes_the_plural_that_its_source_has_gained() {
    let source = "msgid \"cup\"\nmsgid_plural \"cups\"\nmsgstr[0] \"\"\nmsgstr[1] \"\"\n";
    let updated = Job { source, ..PO }.text("# Ask.\nmsgid \"cup\"\nmsgstr \"\"\n", None, shout);
    assert!(updated.contains("# Ask.\n#, fuzzy\nmsgid \"cup\"\nmsgid_plural \"cups\"\nmsgstr[0] \"CUP\""), "{updated}");
}

#[test]
fn xliff_gets_only_what_it_lacks() {
    XLIFF.assert_gives(XLIFF_CHANGES);
    assert_eq!(shown(&XLIFF.pairs(&both(XLIFF_CHANGES)[0])), ["tea = Tee", "milk = Milch"]);
}

#[test]
fn an_untouched_draft_is_made_again_and_an_edited_one_stays() {
    let units = ["tea", "cup", "big pot"]
        .map(|text| format!("<unit id='{text}'><segment><source>{text}</source></segment></unit>"));
    let version_2 = format!("<xliff version='2.0' srcLang='en'><file id='f'>{}</file></xliff>", units.concat());
    let jobs = [(PO, both(PO_CHANGES)), (XLIFF, both(XLIFF_CHANGES))].map(|(job, [before, _])| (job, before));
    for (job, before) in jobs.into_iter().chain([(Job { source: &version_2, ..XLIFF }, version_2.clone())]) {
        let first = job.text(&before, Some(NOTE), shout);
        assert_eq!(job.text(&first, Some(NOTE), shout), first);
        let second = job.text(&first.replace("CUP", "Tasse"), Some(NOTE), |text| format!("new {text}"));
        assert!(second.contains("Tasse") && !second.contains("new cup"), "{second}");
        assert!(second.contains("new ") && !second.contains("TEA") && !second.contains("POT"), "{second}");
        assert_eq!(second.matches(NOTE).count(), first.matches(NOTE).count(), "{second}");
    }
}

#[test]
fn an_output_that_is_not_the_source_s_translation_is_refused() {
    for (job, existing, words) in [
        (JSON, "[\"a\"]", "is a list"),
        (JSON, "{\"a\": ", "output.json:1"),
        (JSON, r#"{"menu.pour": "gießen"}"#, "joined by dots"),
        (JSON, FRENCH, "in French, not German"),
        (JSON, r#"{"@@locale": "fr"}"#, "in French, not German"),
        (ANDROID, XLIFF.source, "cannot be brought up to date"),
        (XLIFF, "<xliff version='2.0' srcLang='en'/>", "another version"),
        (PO, "msgid \"\"\nmsgstr \"Language: fr\\n\"", "Language: fr"),
    ] {
        assert_refused(job.open(existing.as_bytes()), words);
    }
}

const GERMAN: &str = r#"{"a": "Die Kanne ist leer", "b": "Sie haben den Tee noch nicht eingegossen"}"#;
const FRENCH: &str =
    r#"{"a": "La théière est vide depuis ce matin", "b": "Vous ne pouvez pas verser le thé dans cette tasse"}"#;

#[test]
fn a_source_that_is_already_in_the_target_language_is_refused() {
    let check = |name: &str, text: &str| {
        let folder = folder(&[(name, text.as_bytes())]);
        let path = folder.path().join(name);
        Translatable::read(Input::File(&path), FileFormat::of_path(&path)?)?.unwrap().check_languages(&JSON.languages())
    };
    let english =
        r#"{"a": "The pot is empty", "b": "You have not poured the tea yet", "c": "Which of these is yours?"}"#;
    let partly_german = english.replace("The pot is empty", "Sie haben den Tee noch nicht eingegossen");
    for (name, text) in [
        ("strings.json", GERMAN),
        ("de-DE.json", r#"{"a": "Datei öffnen"}"#),
        ("de/app.json", &partly_german),
        ("app.arb", r#"{"@@locale": "de", "a": "Fenster schließen"}"#),
        ("values-de/strings.xml", "<resources><string name='a'>Einstellungen</string></resources>"),
        ("page.md", "Sie haben den Tee noch nicht eingegossen."),
    ] {
        assert_refused(check(name, text), "already in German");
    }
    for (name, text) in [("de.json", english), ("en.json", r#"{"a": "Name", "b": "Kindergarten", "c": "Deutsch"}"#)] {
        assert_eq!(check(name, text), Ok(()));
    }
}

#[test]
fn an_update_of_damaged_files_is_refused_or_can_be_updated_again() {
    let mut random = fastrand::Rng::with_seed(5);
    let [older_source, older_plurals] = both(strings::I18NEXT_3);
    let jobs = [
        (ANDROID, ANDROID_CHANGES),
        (JSON, JSON_CHANGES),
        (PO, PO_CHANGES),
        (XLIFF, XLIFF_CHANGES),
        (Job { source: &older_source, to: "ru", ..JSON }, &older_plurals),
    ];
    for (job, changes) in jobs.iter().cycle().take(1000) {
        let mut files = [job.source.to_owned(), both(changes)[0].clone()];
        let side = random.usize(..2);
        files[side] = String::from_utf8_lossy(&damaged(files[side].as_bytes(), &mut random)).into_owned();
        let job = Job { source: &files[0], ..*job };
        if let Ok(updated) = job.update(files[1].as_bytes(), Some(NOTE), shout) {
            let again = job.update(&updated, Some(NOTE), shout);
            // A catalogue's damaged header may take two runs to be filled in.
            let is_settled = again.is_ok_and(|bytes| bytes == updated || job.extension == "po");
            assert!(is_settled, "{}\n{}\n{}", files[0], files[1], String::from_utf8_lossy(&updated));
        }
    }
}
