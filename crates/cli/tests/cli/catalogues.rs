use lichen_formats::{Catalogue, Message};

use crate::{BUILD_OPTIONS, Desk};

const HEADER: &str = "msgid \"\"\nmsgstr \"Content-Type: text/plain; charset=UTF-8\\n\"\n\n";

fn draft(desk: &Desk, options: &str) -> Vec<Message> {
    desk.write("draft.po", desk.run(&format!("translate {options} new.po")));
    let catalogue = Catalogue::read(desk.path("draft.po")).unwrap();
    catalogue.messages().iter().filter(|message| !message.source.is_empty()).cloned().collect()
}

#[test]
fn every_draft_of_the_example_is_fuzzy_and_keeps_what_must_be_kept() {
    let desk = Desk::new();
    for options in ["t5 --memory old.po", "marian --memory old.po", "nllb --memory old.po", "t5"] {
        let messages = draft(&desk, &format!("--from en --to de --base {options}"));
        assert_eq!(messages.len(), 8);
        for message in messages {
            assert!(message.is_fuzzy() && message.translations.len() == 1 + message.source_plural.iter().count());
            for form in &message.translations {
                let form = form.replace("%1$", "%").replace("%2$", "%");
                for kept in ["%s", "%d", "--jobs", "\n"] {
                    assert_eq!(form.matches(kept).count(), message.source.matches(kept).count(), "{form:?}");
                }
                assert!(!form.trim().is_empty());
            }
        }
    }
}

#[test]
fn exact_matches_go_by_context_and_then_by_age() {
    let desk = Desk::new();
    let entry = |context: &str, target: &str| format!("{context}msgid \"Open\"\nmsgstr \"{target}\"\n\n");
    let older = [HEADER, &entry("msgctxt \"state\"\n", "Offen"), &entry("", "Aufmachen")].concat();
    let ignored = [&entry("#, fuzzy\nmsgctxt \"state\"\n", "Nein")[..], "#~ msgid \"Open\"\n#~ msgstr \"Alt\"\n"];
    desk.write("1.po", older);
    desk.write("2.po", [HEADER, &entry("", "Öffnen"), &ignored.concat()].concat());
    let kept = format!("# A comment\n#: main.c:1\n{}", entry("msgctxt \"done\"\n", "Auf"));
    desk.write("new.po", [HEADER, &entry("msgctxt \"state\"\n", ""), &kept, &entry("", "")].concat());
    let messages = draft(&desk, &format!("{BUILD_OPTIONS} --memory 1.po --memory 2.po"));
    let found: Vec<_> = messages.iter().map(|message| (&*message.translations[0], message.is_fuzzy())).collect();
    assert_eq!(found, [("Offen", true), ("Auf", false), ("Öffnen", true)]);
    assert!(desk.read("draft.po").contains(&kept));
}

#[test]
fn a_template_gets_the_plural_forms_of_its_language() {
    let desk = Desk::new();
    let plural = "#, c-format\nmsgid \"%d file\"\nmsgid_plural \"%d files\"\nmsgstr[0] \"\"\nmsgstr[1] \"\"\n";
    desk.write("new.po", [HEADER, plural].concat());
    for (language, forms) in [("zh", 1), ("fr", 2)] {
        let messages = draft(&desk, &format!("--from en --to {language} --base nllb"));
        assert_eq!(messages[0].translations.iter().filter(|form| form.contains("%d")).count(), forms);
        assert!(desk.read("draft.po").contains(&format!("nplurals={forms};")));
    }
}

#[test]
fn a_base_or_a_catalogue_in_another_script_is_refused() {
    let desk = Desk::new();
    desk.copy("crates/neural/tests/fixtures/m2m100", "m2m100");
    desk.refuses("build taiwan --from en --to zh-TW --base m2m100", "its zh is not written in the script Hant");
    desk.run("build china --from en --to zh-CN --base m2m100");
    desk.write("zh_TW.po", "msgid \"\"\nmsgstr \"Language: zh_TW\\n\"\n\nmsgid \"day\"\nmsgstr \"\"\n");
    desk.refuses("translate --engine china zh_TW.po", "Language: zh-TW");
}
