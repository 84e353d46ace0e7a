//! Xcode's string catalogues.

use serde_json::{Value, json};

use crate::assert_refused;
use crate::units::Files;

/// A catalogue as Xcode lays it out.
fn file(strings: Value) -> String {
    let mut root = json!({"sourceLanguage": "en", "strings": strings, "version": "1.0"});
    root.sort_all_objects();
    serde_json::to_string_pretty(&root).unwrap().replace("\": ", "\" : ")
}

fn unit(state: &str, value: &str) -> Value {
    json!({"stringUnit": {"state": state, "value": value}})
}

fn done(value: &str) -> Value {
    unit("translated", value)
}

fn draft(value: &str) -> Value {
    unit("needs_review", value)
}

fn plural(forms: Value) -> Value {
    json!({"variations": {"plural": forms}})
}

/// A catalogue with one entry, whose key is `a`.
fn entry(localizations: Value) -> String {
    file(json!({"a": {"localizations": localizations}}))
}

fn catalogue<'a>(text: &'a str, to: &'a str) -> Files<'a> {
    Files { name: "a.xcstrings", to, source: text, target: Some(text) }
}

#[test]
fn drafts_go_in_sorted_order_and_a_key_may_be_its_own_source() {
    let strings = |open: Value, shut: Value| {
        file(json!({"Open": open, "Shut": shut, "Barn": {"shouldTranslate": false}, "": {}}))
    };
    let text =
        strings(json!({}), json!({"comment": "A verb", "localizations": {"ca": done("Tanca"), "fr": done("Ferme")}}));
    let files = catalogue(&text, "de");
    assert_eq!((files.missing(), files.named_languages()), (vec!["Open".into(), "Shut".into()], "en: ca fr".into()));
    assert_eq!(files.unit("Shut").comment.as_deref(), Some("A verb"));
    let expected = strings(
        json!({"localizations": {"de": draft("ÜOpen")}}),
        json!({"comment": "A verb", "localizations": {"ca": done("Tanca"), "de": draft("ÜShut"), "fr": done("Ferme")}}),
    );
    assert_eq!(files.drafted(&["Open", "Shut"]), expected);
    assert_eq!(files.translated(), expected);
    assert_eq!(catalogue(&text.replace('\n', "\r\n"), "de").translated(), expected.replace('\n', "\r\n"));
    assert!(catalogue(&expected, "de").pairs().is_empty());
    assert_eq!(catalogue(&expected, "fr-FR").pairs(), ["Shut = Ferme"]);
}

#[test]
fn a_substitution_gets_its_settings_and_the_target_languages_forms() {
    let whole = |mut main: Value, forms: Value| {
        main["substitutions"] = json!({"n": {"argNum": 1, "formatSpecifier": "lld", "variations": {"plural": forms}}});
        main
    };
    let english = whole(done("Feed %#@n@"), json!({"one": done("%arg goat"), "other": done("%arg goats")}));
    let text = entry(json!({"en": english}));
    let several = draft("Ü%arg goats");
    let polish = whole(
        draft("ÜFeed %#@n@"),
        json!({"one": draft("Ü%arg goat"), "few": several, "many": several, "other": several}),
    );
    assert_eq!(catalogue(&text, "pl").drafted(&["a"]), entry(json!({"en": english, "pl": polish})));
    let japanese = whole(draft("ÜFeed %#@n@"), json!({"other": several}));
    assert_eq!(catalogue(&text, "ja").drafted(&["a"]), entry(json!({"en": english, "ja": japanese})));
}

#[test]
fn a_persons_own_variations_are_not_missing_anything() {
    let english = plural(json!({"one": done("%lld goat"), "other": done("%lld goats")}));
    let text = entry(json!({"en": english, "ja": done("%lld 頭"), "pl": plural(json!({"other": done("Kozy: %lld")}))}));
    assert!(catalogue(&text, "ja").missing().is_empty() && catalogue(&text, "pl").missing().is_empty());
    let replaced = entry(json!({"en": english, "ja": plural(json!({"other": draft("Ü%lld goats")}))}));
    assert_eq!(catalogue(&entry(json!({"en": english, "ja": done("%lld 頭")})), "ja").drafted(&["a"]), replaced);

    let devices = |mac: Value, phone: Value| json!({"variations": {"device": {"mac": mac, "iphone": phone}}});
    let with = |phone| entry(json!({"en": devices(done("Click"), done("Tap")), "de": devices(done("Klick"), phone)}));
    assert_eq!(catalogue(&with(unit("new", "Tap")), "de").drafted(&["a"]), with(draft("ÜTap")));
    assert_eq!(catalogue(&with(draft("Tipp")), "de").approved("a"), with(done("Tipp")));
}

#[test]
fn the_marks_of_inflection_are_codes() {
    let text = entry(json!({"en": done("Feed ^[%lld goat](inflect: true)")}));
    assert_eq!(catalogue(&text, "de").unit("a").source.texts, ["Feed <g1>%lld goat</g1>"]);
    assert!(catalogue(&text, "de").translated().contains("\"ÜFeed ^[%lld goat](inflect: true)\""));
}

#[test]
fn pruning_takes_one_language_out_of_a_stale_entry() {
    let stale =
        |localizations: Value| file(json!({"Shear": {"extractionState": "stale", "localizations": localizations}}));
    let text = stale(json!({"de": done("Scheren"), "fr": done("Tondre")}));
    assert_eq!(catalogue(&text, "de").obsolete(), ["Shear"]);
    let pruned = catalogue(&text, "fr").pruned();
    assert_eq!(pruned, stale(json!({"de": done("Scheren")})));
    assert_eq!(catalogue(&pruned, "de").pruned(), file(json!({"Shear": {"extractionState": "stale"}})));
}

#[test]
fn an_existing_output_gains_what_it_lacks() {
    let source = file(json!({"Feed": {}, "Open": {}, "Shut": {}}));
    let german = |text: Value| json!({"localizations": {"de": text}});
    let target = file(json!({"Old": {}, "Open": german(done("Auf"))}));
    let expected = file(
        json!({"Feed": german(draft("ÜFeed")), "Old": {}, "Open": german(done("Auf")), "Shut": german(draft("ÜShut"))}),
    );
    assert_eq!(Files { source: &source, ..catalogue(&target, "de") }.translated(), expected);
}

#[test]
fn what_is_no_sound_catalogue_is_refused() {
    let text =
        entry(json!({"en": plural(json!({"one": done("A goat"), "other": done("%lld goats")})), "de": done("Ziegen")}));
    assert_refused(catalogue(&text.replace("\"de\"", "\"en\""), "de").units(), "line 6 has this key too");
    assert_refused(catalogue(&text.replace(": \"en\"", ": \"fr\""), "de").units(), "its sourceLanguage is fr");
    assert_refused(catalogue("{\"a\": \"Open\"}", "de").units(), "a.xcstrings:1: it lacks");
    assert_refused(catalogue(&file(json!({"a": "Open"})), "de").units(), "a.xcstrings:4: Xcode has an object here");
    catalogue(&text, "de").check_damaged();
}
