//! YAML files of strings: Rails's locale files and plain ones.

use lichen_core::Result;
use lichen_formats::{Changes, FileFormat, Input, Suggestion, Translatable};

use crate::units::Files;
use crate::{assert_refused, damaged, languages};

fn files<'a>(to: &'a str, source: &'a str, target: Option<&'a str>) -> Files<'a> {
    Files { name: "a.yml", to, source, target }
}

fn german<'a>(source: &'a str, target: &'a str) -> Files<'a> {
    files("de", source, Some(target))
}

fn read(name: &str, text: &str) -> Result<Translatable> {
    let input = Input::Bytes { name, bytes: text.as_bytes() };
    Translatable::read(input, FileFormat::of_path(name.as_ref())?).map(Option::unwrap)
}

/// What `lichen translate` writes, with `draft` as its engine.
pub fn translated(files: Files, draft: impl Fn(&str) -> String) -> Result<String> {
    let languages = languages("en", files.to);
    let mut file = read(files.name, files.source)?;
    if let Some(target) = files.target {
        file = file.into_update_of(read(files.name, target)?, &languages)?;
    }
    let Translatable::Document(document) = file else { panic!("a catalogue") };
    let suggestion = |text: &str| Suggestion { text: draft(text), note: None };
    let drafted = document.draft(&languages, |all| Ok(all.iter().map(|one| suggestion(one.source())).collect()))?;
    Ok(String::from_utf8(drafted.bytes).unwrap())
}

/// Drafts a source into damaged copies of itself, and damaged copies into it. Returns how many gave no error.
pub fn survivors(files: Files, rounds: usize) -> usize {
    let mut random = fastrand::Rng::with_seed(7);
    let survives = |round: &usize| {
        let sample = if round.is_multiple_of(2) { files.source } else { files.target.unwrap() };
        let text = String::from_utf8_lossy(&damaged(sample.as_bytes(), &mut random)).into_owned();
        let files = if round.is_multiple_of(2) {
            Files { source: &text, ..files }
        } else {
            Files { target: Some(&text), ..files }
        };
        files.units().is_ok() && translated(files, marked).is_ok()
    };
    (0..rounds).filter(survives).count()
}

pub fn marked(text: &str) -> String {
    format!("Ü{text}")
}

fn keys(files: Files) -> Vec<String> {
    files.units().unwrap().units.into_iter().map(|unit| unit.key).collect()
}

const FARM: &str = r#"# The farm
en:
  direction: ltr
  date:
    formats:
      short: "%b %d"
    month_names: [~, January, February]
    order:
      - :year
  number:
    format: {separator: ".", delimiter: ",", precision: 2}
  barn:
    # A verb
    open: Open # not the adjective
    owner: 'The farmer''s <b>%{name}</b>'
    notice: |
      Shut the gate.

      Mind the geese.
    story: >-
      Once upon
      a time
    is_heated: yes
    built: 1921-04-01
    map_url: https://farm.example/map
  goats:
    one: "1 goat"
    other: "%{count} goats"
"#;

#[test]
fn a_whole_file_keeps_its_layout_and_gets_the_target_languages_root() {
    let expected = r#"# The farm
de:
  direction: ltr
  date:
    formats:
      short: "%b %d"
    month_names: [~, ÜJanuary, ÜFebruary]
    order:
      - :year
  number:
    format: {separator: ",", delimiter: ".", precision: 2}
  barn:
    # A verb
    open: ÜOpen # not the adjective
    owner: 'ÜThe farmer''s <b>%{name}</b>'
    notice: |
      ÜShut the gate.

      Mind the geese.
    story: |-
      ÜOnce upon a time
    is_heated: yes
    built: 1921-04-01
    map_url: https://farm.example/map
  goats:
    one: "Ü1 goat"
    other: "Ü%{count} goats"
"#;
    assert_eq!(translated(files("de", FARM, None), marked).unwrap(), expected);
    let crlf = |text: &str| text.replace('\n', "\r\n");
    assert_eq!(translated(files("de", &crlf(FARM), None), marked).unwrap(), crlf(expected));
    for (to, start) in [("no", "\"no\":\n  direction: ltr"), ("pt-BR", "pt-BR:\n"), ("ar", "ar:\n  direction: rtl")] {
        assert!(translated(files(to, FARM, None), marked).unwrap().contains(&format!("farm\n{start}")), "{to}");
    }
}

#[test]
fn only_texts_are_units_and_their_keys_do_not_depend_on_the_root() {
    let expected = ["date.month_names", "barn.open", "barn.owner", "barn.notice", "barn.story", "goats"];
    assert_eq!(keys(files("de", FARM, None)), expected);
    let unit = files("de", FARM, None).units().unwrap().units.remove(1);
    assert_eq!((unit.comment.as_deref(), unit.line), (Some("A verb"), 14));
    assert_eq!(keys(files("de", "nav:\n  home: Home\n", None)), ["nav.home"]);
    assert_eq!(german("en:\n  a: Hay\n", "\"de-DE\":\n  :a: Heu\n").missing(), [""; 0]);
    assert_eq!(files("no", "en:\n  a: Hay\n", Some("\"no\":\n  a: Høy\n")).missing(), [""; 0]);
}

#[test]
fn a_text_reads_the_same_however_it_is_written() {
    let text = |value: &str| files("de", &format!("a: {value}\n"), None).units().unwrap().units.remove(0).source;
    for value in ["'Fresh hay'", "\"Fresh\\x20hay\" # c", ">-\n  Fresh\n  hay", "Fresh\n  hay", "! &x 'Fresh hay'"] {
        assert_eq!(text(value), text("Fresh hay"), "{value}");
    }
}

#[test]
fn a_closing_quote_may_begin_its_line_as_ruby_writes_it() {
    let target = "de:\n  a: 'Süßes Heu\n\n'\n  c: Stall\n";
    let files = german("en:\n  a: Hay\n  b: Rye\n  c: Barn\n", target);
    assert_eq!(files.units().unwrap().units[0].translation.texts, ["Süßes Heu\n"]);
    assert_eq!(files.drafted(&["b", "c"]), target.replace("c: Stall", "b: ÜRye\n  c: ÜBarn"));
}

#[test]
fn an_empty_text_is_missing_unless_rails_allows_for_it() {
    assert_eq!(german("en:\n  a: Hay\n  time: {am: am}\n", "de:\n  a: ''\n  time: {am: ''}\n").missing(), ["a"]);
}

#[test]
fn a_key_that_is_repeated_with_one_text_is_replaced_in_both_places() {
    assert_eq!(german("a: Hay\n", "a: Heu\na: Heu\n").drafted(&["a"]), "a: ÜHay\na: ÜHay\n");
}

#[test]
fn a_draft_is_quoted_where_it_would_be_read_as_something_else() {
    let source = "a: Hay\nb: [Hay]\nc: 'Hay'\nd: |\n  Hay\n";
    for (draft, expected) in [
        ("No", "a: \"No\"\nb: [\"No\"]\nc: 'No'\nd: |-\n  No\n"),
        ("Heu, Stroh", "a: Heu, Stroh\nb: [\"Heu, Stroh\"]\nc: 'Heu, Stroh'\nd: |-\n  Heu, Stroh\n"),
        (" a\u{2028}", "a: \" a\\u2028\"\nb: [\" a\\u2028\"]\nc: \" a\\u2028\"\nd: \" a\\u2028\"\n"),
    ] {
        assert_eq!(translated(files("de", source, None), |_| draft.to_owned()).unwrap(), expected);
    }
}

#[test]
fn new_entries_take_the_translations_indentation_and_the_sources_order() {
    let target = "---\r\nde:\r\n    barn:\r\n        # Besitz\r\n        owner: Bauer # so\r\n        story:\r\n";
    let expected = "---\nde:\n    barn:\n        open: ÜOpen\n        # Besitz\n        owner: Bauer # so\n        \
        notice: |\n            ÜShut the gate.\n\n            Mind the geese.\n        story: |-\n            \
        ÜOnce upon a time\n    goats:\n        one: \"Ü1 goat\"\n        other: \"Ü%{count} goats\"\n";
    let written = german(FARM, target).drafted(&["barn.open", "barn.notice", "barn.story", "goats"]);
    assert_eq!(written, expected.replace('\n', "\r\n"));
    assert_eq!(german(FARM, &written).missing(), ["date.month_names"]);
}

#[test]
fn an_existing_translation_gains_texts_and_no_settings() {
    let source = "en:\n  direction: ltr\n  a: Hay\n  b:\n    - Oats\n    - Rye\n  c: Barn\n";
    let updated = translated(german(source, "de:\n  b:\n  - Hafer\n  c: Stall"), marked).unwrap();
    assert_eq!(updated, "de:\n  a: ÜHay\n  b:\n  - Hafer\n  - ÜRye\n  c: Stall");
}

#[test]
fn an_empty_or_absent_translation_is_begun() {
    let source = "en:\n  # Food\n  a: Hay\n  b: Rye\n";
    for (target, start) in
        [("", ""), ("{}\n", ""), ("# Hof", "# Hof\n"), ("---\n", "---\n"), ("de:\n", ""), ("de: {}\n", "")]
    {
        assert_eq!(german(source, target).drafted(&["b"]), format!("{start}de:\n  b: ÜRye\n"), "{target}");
    }
    assert_eq!(files("de", source, None).drafted(&["b"]), "de:\n  b: ÜRye\n");
}

#[test]
fn flow_collections_gain_and_lose_members() {
    let source = "m:\n  a: Hay, dry\n  b: Rye\n  c: |\n    Oats\n";
    assert_eq!(
        german(source, "m: {b: Roggen}").drafted(&["m.a", "m.c"]),
        r#"m: {a: "ÜHay, dry", b: Roggen, c: "ÜOats\n"}"#
    );
    let target = "m: {\n  a: Heu # trocken\n  }\n";
    assert_eq!(german(source, target).drafted(&["m.b"]), "m: {\n  a: Heu, # trocken\n  b: ÜRye\n  }\n");
    assert_eq!(german(source, "m: {b: Roggen, x: Alt}\n").pruned(), "m: {b: Roggen}\n");
    assert_eq!(german(source, "m: {a: Heu, # so\n x: Alt, b: R}\n").pruned(), "m: {a: Heu, # so\n  b: R}\n");
    assert_eq!(german("m: {a: Hay, b: Rye}", "m:\n  a: Heu\n").drafted(&["m.b"]), "m:\n  a: Heu\n  b: ÜRye\n");
}

#[test]
fn a_block_scalar_takes_in_no_comment_and_loses_no_line() {
    let source = "a: |\n  Hay\nb: Rye\n";
    assert_eq!(german(source, "a: Heu # so\n").drafted(&["a"]), "a: \"ÜHay\\n\" # so\n");
    assert_eq!(german(source, "a: | # so\n  Heu\n").drafted(&["a"]), "a: \"ÜHay\\n\" # so\n");
    assert_eq!(german(source, "a:\n    # so\n").drafted(&["a"]), "a: \"ÜHay\\n\"\n    # so\n");
    assert_eq!(german(source, "a: |+\n  Heu\n\n").drafted(&["b"]), "a: |+\n  Heu\n\nb: ÜRye\n");
    assert_eq!(german(source, "a: |\n  Heu\nx: Alt\n  # alt\nb: R\n").pruned(), "a: |\n  Heu\nb: R\n");
    let source = read("a.yml", source).unwrap();
    let target = read("a.yml", "a: |+\n  Heu\nx: Alt\n\nb: R\n").unwrap();
    let pruned = source.written(Some(&target), &languages("en", "de"), &Changes { prunes: true, ..Changes::default() });
    assert_refused(pruned, "a.yml:1: the entries next to this one");
}

const GOATS: &str = "en:\n  goats:\n    zero: No goats\n    one: One goat\n    other: \"%{count} goats\"\n";

#[test]
fn a_plural_gets_the_target_languages_forms() {
    let forms =
        ["one: Ü%{count} goats", "few: \"Ü%{count} goats\"", "many: \"Ü%{count} goats\"", "other: \"Ü%{count} goats\""];
    let written = files("ru", GOATS, Some("ru:\n")).drafted(&["goats"]);
    assert_eq!(written, format!("ru:\n  goats:\n    zero: ÜNo goats\n    {}\n", forms.join("\n    ")));
    let russian = files("ru", GOATS, Some(&written));
    assert!(russian.missing().is_empty() && russian.units().unwrap().obsolete.is_empty());
    assert_eq!(russian.units().unwrap().units[0].source, files("ja", GOATS, None).units().unwrap().units[0].source);
    assert_eq!(keys(files("ru", "steps: {one: Milk, two: Feed}\nkind: {other: Other}", None)).len(), 3);
}

#[test]
fn a_form_that_people_rightly_leave_out_is_not_missing() {
    for (to, forms, is_missing) in [
        ("pl", "{one: a, few: b, other: c}", false),
        ("ru", "{one: a, few: b, many: c}", false),
        ("ja", "{other: a}", false),
        ("fr", "{one: a, other: b}", false),
        ("zh", "a", false),
        ("de", "{other: a}", true),
        ("de", "{one: a}", true),
        ("pl", "{one: a, few: b}", true),
    ] {
        let target = format!("{to}:\n  goats: {forms}\n");
        let files = files(to, GOATS, Some(&target));
        assert_eq!(files.missing().len(), usize::from(is_missing), "{target}");
        assert_eq!(files.pruned(), target);
        let written = files.drafted(&["goats"]);
        assert!(written.contains('Ü') && Files { target: Some(&written), ..files }.missing().is_empty(), "{written}");
    }
}

#[test]
fn pruning_leaves_settings_and_the_namespaces_of_rails() {
    let source = "en:\n  a: Hay\n  stamp: \"%d %B\"\n";
    let kept = "de:\n  a: Heu\n  stamp: am %d. des Monats %B im Jahr\n  size: 3\n  widget: {locale: de-AT}\n  errors:\n    format: Fehler\n";
    assert_eq!(german(source, &format!("{kept}  old:\n    x: Alt # weg\n    y: [Eins]\n")).pruned(), kept);
}

const SHARED: &str = "base: &base\n  save: Save\n  quit: Quit\nform:\n  <<: *base\n  send: &send Send\npost: *send\n";

#[test]
fn a_sources_aliases_are_kept_in_a_whole_file_and_written_out_in_another() {
    let whole = translated(files("de", SHARED, None), marked).unwrap();
    assert_eq!(whole, SHARED.replace(" S", " ÜS").replace(" Q", " ÜQ"));
    assert_eq!(german(SHARED, &whole).missing(), [""; 0]);
    assert_eq!(german(SHARED, "").drafted(&["form.quit", "post"]), "form:\n  quit: ÜQuit\npost: ÜSend\n");
    let lines = files("de", SHARED, None).units().unwrap().units.into_iter().map(|unit| unit.line);
    assert_eq!(Vec::from_iter(lines), [2, 3, 5, 5, 6, 7]);
}

#[test]
fn a_change_shows_through_no_alias_of_the_translation() {
    let target = "base: &b\n  save: Sichern\nform:\n  <<: *b\n  send: &s Los\npost: *s\n";
    let files = german(SHARED, target);
    assert_eq!(files.missing(), ["base.quit", "form.quit"]);
    let both = "base: &b\n  save: Sichern\n  quit: ÜQuit\nform:\n  <<: *b\n  quit: ÜQuit\n  send: &s Los\npost: *s\n";
    assert_eq!(files.drafted(&["base.quit", "form.quit"]), both);
    assert_eq!(translated(files, marked).unwrap(), both);
    let one = "base: &b\n  save: Sichern\n  quit: ÜQuit\nform:\n  save: Sichern\n  send: &s Los\npost: *s\n";
    assert_eq!(files.drafted(&["base.quit"]), one);
    assert_eq!(files.drafted(&["form.send"]), target.replace("&s Los", "&s ÜSend").replace("*s", "Los"));
    assert_eq!(files.drafted(&["post"]), target.replace("*s", "ÜSend"));
    assert_eq!(german(SHARED, "old: &o {save: Sichern}\nbase: *o\n").pruned(), "base: {save: Sichern}\n");
    assert_eq!(german("a: Hay", "old: {x: Alt, size: &s 3}\na: Heu\nsize: *s\n").pruned(), "a: Heu\nsize: 3\n");
}

#[test]
fn mistakes_and_excesses_are_refused_with_their_lines() {
    let level = |n: usize| format!("k{}: &k{} [{}]\n", n + 1, n + 1, vec![format!("*k{n}"); 9].join(", "));
    let laughs = format!("k0: &k0 Ha\n{}", String::from_iter((0..20).map(level)));
    for (source, words) in [
        ("a: b\nc: d: e\n", "a.yml:2: "),
        ("a: b\n<<<<<<< HEAD\nc: d\n=======\n", "a.yml:"),
        ("a: b\nc: {name}\n", "a.yml:2: this is not a simple key"),
        ("a: b\n---\nc: d\n", "a.yml:2: a second YAML document"),
        ("a: Hay\nb: Rye\na: Oats\n", "a.yml:3: line 1 has this key too"),
        ("en:\n  a: b\nfr:\n  a: c\n", "a.yml:3: a second language"),
        ("a: &a [*a]\n", "a.yml:1: this alias is inside its own anchor"),
        ("Only prose.\n", "a.yml:1: this is one text"),
        (&laughs, "a.yml:6: the aliases up to here stand for over 50000 values"),
        (&format!("a: {}{}", "[".repeat(99), "]".repeat(99)), "nested over 64 deep"),
    ] {
        assert_refused(files("de", source, None).units(), words);
    }
    assert_refused(german(GOATS, "fr:\n  a: b\n").units(), "a.yml:1: the source's texts are under its language");
    assert_refused(german(GOATS, "de:\n  a: b\nc: d\n").units(), "a.yml:3: this is outside `de:`");
    assert_refused(german("a: Hay\n", "de:\n  a: Heu\n").units(), "a.yml:1: these texts are under a language");
    assert_refused(translated(german(GOATS, "fr:\n  a: b\n"), marked), "this is in French");
}

#[test]
fn damaged_files_cause_no_panic() {
    let target = "de:\n  x: &x {owner: Bär}\n  barn:\n    <<: *x\n    notice: |\n      Tür zu.\n  goats: {one: a}\n";
    assert!(survivors(files("de", FARM, Some(target)), 400) > 50);
}

#[test]
fn each_form_of_a_symfony_plural_is_drafted_by_itself() {
    let source = "a: '{0} No goat|]0,Inf[ %count% goats'\nb: One goat|%count% goats\n";
    let files = Files { name: "a.yml", to: "pl", source, target: None };
    let expected = "a: \"{0} ÜNo goat|]0,Inf[ Ü%count% goats\"\nb: \"ÜOne goat|Ü%count% goats|Ü%count% goats\"\n";
    assert_eq!(files.drafted(&["a", "b"]), expected);
    assert!(Files { target: Some(expected), ..files }.missing().is_empty());
}
