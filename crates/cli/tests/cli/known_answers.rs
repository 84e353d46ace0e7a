//! Drafts that need no search, and stored translations that are no draft. The pairs are model-written.

use crate::Desk;
use crate::phrases::with_pairs;

/// A random network, which spoils whatever reaches it, and the phrase decoder.
const BASES: [&str; 2] = [" --base t5 --gate shipped", ""];

fn assert_drafts(desk: &Desk, options: &str, pairs: &[(&str, &str)]) {
    let input: String = pairs.iter().map(|pair| format!("{}\n", pair.0)).collect();
    let wanted: Vec<_> = pairs.iter().map(|pair| pair.1).collect();
    assert_eq!(Vec::from_iter(desk.translate(options, &input).lines()), wanted, "{options}");
}

fn origin(desk: &Desk, options: &str, text: &str) -> String {
    desk.write("input", text);
    desk.json(&format!("translate {options} --json input"))["origin"].as_str().unwrap().to_owned()
}

#[test]
fn a_string_that_is_only_a_term_gives_that_term() {
    let desk = Desk::new();
    desk.write("terms.csv", "en,de,status\nRed Kite,,do not translate\nvault,Tresor\nempty,leer\n");
    let options = "--from en --to de --base t5 --glossary terms.csv";
    let pairs = [
        ("Red Kite", "Red Kite"),
        ("vault", "Tresor"),
        ("VAULT", "TRESOR"),
        ("Empty", "Leer"),
        ("_Vault…", "_Tresor…"),
        ("<b>Vault</b>:", "<b>Tresor</b>:"),
        ("(empty)", "(leer)"),
    ];
    assert_drafts(&desk, options, &pairs);
    assert_eq!(origin(&desk, options, "Vault"), "glossary");
    assert_eq!(origin(&desk, options, "Vault %s"), "neural");
}

#[test]
fn another_first_capital_or_closing_mark_keeps_the_stored_words() {
    let desk = Desk::new();
    let memory = "en\tde\nthe vault is full\tder Tresor ist voll\nOpen the vault…\tTresor öffnen …\nSave as\tSpeichern unter\n\
        Unknown key\tUnbekannter Schlüssel\nVault name:\tName des Tresors:\n-v shows more\t-v zeigt mehr\nIT is down\tDie EDV steht\n";
    desk.write("memory.tsv", memory);
    for base in BASES {
        let options = format!("--from en --to de{base} --memory memory.tsv");
        let pairs = [
            ("The vault is full.", "Der Tresor ist voll."),
            ("the vault is full!", "der Tresor ist voll!"),
            ("Open the vault", "Tresor öffnen"),
            ("Save as...", "Speichern unter …"),
            ("unknown key:", "unbekannter Schlüssel:"),
            ("vault name", "Name des Tresors"),
        ];
        assert_drafts(&desk, &options, &pairs);
        assert_eq!(origin(&desk, &options, "The vault is full"), "adapted");
        for other in ["the vault is full?", "-V shows more", "iT is down", "It is down"] {
            assert_ne!(origin(&desk, &options, other), "adapted", "{other}");
        }
    }
}

#[test]
fn a_closing_mark_is_written_as_the_language_writes_it() {
    let desk = Desk::new();
    for (language, stored, source, wanted) in [
        ("fr", "Le coffre est plein", "The vault is full!", "Le coffre est plein\u{a0}!"),
        ("es", "La caja está llena", "The vault is full!", "¡La caja está llena!"),
        ("ja", "金庫がいっぱいです", "The vault is full.", "金庫がいっぱいです。"),
    ] {
        desk.write("memory.tsv", format!("en\t{language}\nThe vault is full\t{stored}\n"));
        assert_drafts(&desk, &format!("--from en --to {language} --memory memory.tsv"), &[(source, wanted)]);
    }
}

#[test]
fn an_adapted_match_gives_way_to_the_glossary() {
    let desk = Desk::new();
    desk.write("memory.tsv", "en\tde\nthe vault is full\tder Tresor ist voll\n");
    desk.write("terms.tsv", "en\tde\nvault\tSafe\n");
    let draft = desk.translate("--from en --to de --memory memory.tsv --glossary terms.tsv", "The vault is full.\n");
    assert!(draft.contains("Safe") && !draft.contains("Tresor"), "{draft}");
}

#[test]
fn a_changed_word_changes_the_draft() {
    let desk = with_pairs();
    let stored = "Le chat noir dort, dit le chat.";
    let sources = ["The black cat wakes, says the cat.", "The black cat never sleeps, says the cat."];
    for base in BASES {
        let options = format!("--from en --to fr{base} --parallel en fr");
        let drafts = desk.translate(&options, &sources.join("\n"));
        assert!(drafts.lines().count() == 2 && drafts.lines().all(|draft| draft != stored), "{base}: {drafts}");
    }
}

#[test]
fn words_that_change_places_change_the_draft_and_a_full_stop_is_not_doubled() {
    let desk = Desk::new();
    desk.write(
        "memory.tsv",
        "en\tde\nConvert text to image\tText in Bild umwandeln\nWait a moment\tEinen Moment bitte.\n",
    );
    let options = "--from en --to de --base t5 --memory memory.tsv";
    assert_ne!(desk.translate(options, "Convert image to text\n"), "Text in Bild umwandeln\n");
    assert_drafts(&desk, options, &[("Wait a moment…", "Einen Moment bitte…")]);
}

#[test]
fn a_file_of_the_memorys_translations_is_refused() {
    let desk = Desk::new();
    desk.write("memory.tsv", "en\tde\nRed\tRot\nBlue\tBlau\n");
    desk.write("app.json", r#"{"a": "Rot", "b": "Blau"}"#);
    desk.refuses("translate --from en --to de --memory memory.tsv app.json", "the memory's translations");
}

#[test]
fn each_plural_form_takes_the_ending_that_the_memory_shows() {
    let desk = Desk::new();
    let header = "msgid \"\"\nmsgstr \"Language: ru\\nContent-Type: text/plain; charset=UTF-8\\n\"\n\n";
    let plural = |one: &str, forms: [&str; 3]| {
        let forms: String = (0..).zip(forms).map(|(form, text)| format!("msgstr[{form}] \"{text}\"\n")).collect();
        format!("#, c-format\nmsgid \"{one}\"\nmsgid_plural \"{one}s\"\n{forms}\n")
    };
    let stored = plural("%d file", ["%d файл", "%d файла", "%d файлов"])
        + "msgid \"filter\"\nmsgstr \"фильтр\"\n\nmsgid \"filters\"\nmsgstr \"фильтров\"\n\n\
           msgid \"filter name\"\nmsgstr \"имя фильтра\"\n\nmsgid \"total:\"\nmsgstr \"всего:\"\n";
    desk.write("ru.po", [header, &stored].concat());
    desk.write("new.po", [header, &plural("total: %d file", [""; 3]), &plural("%d filter", [""; 3])].concat());
    let draft = desk.run("translate --from en --to ru --memory ru.po new.po");
    let forms: Vec<_> = draft.lines().filter_map(|line| line.strip_prefix("msgstr[")?.split('"').nth(1)).collect();
    assert_eq!(
        forms,
        ["всего: %d файл", "всего: %d файла", "всего: %d файлов", "%d фильтр", "%d фильтра", "%d фильтров"]
    );
}
