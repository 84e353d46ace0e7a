//! Fluent's messages, terms and select expressions.

use lichen_formats::FormSource;

use crate::assert_refused;
use crate::units::Files;
use crate::yaml::{marked, survivors, translated};

fn files<'a>(to: &'a str, source: &'a str, target: Option<&'a str>) -> Files<'a> {
    Files { name: "a.ftl", to, source, target }
}

fn german<'a>(source: &'a str, target: &'a str) -> Files<'a> {
    files("de", source, Some(target))
}

const FARM: &str = r#"### The farm

-maker = Hoof
-app = { -maker } Herd
    .gender = neuter

## Barn

# A verb
open = Open
    .title = Open the barn of { $farmer-name }
    .accesskey = O
welcome = Welcome to { -app }
notice =
    Shut the gate.

    Mind the geese.
goats =
    { $herd ->
        [0] No goats
        [one] One goat
       *[other] { $herd } goats
    }
"#;

#[test]
fn a_whole_file_keeps_its_layout_its_terms_and_its_keys() {
    let starts = ["Open\n", "Open the", "Welcome to", "Shut", "No goats", "One goat", "{ $herd } goats"];
    let expected = starts.iter().fold(FARM.to_owned(), |text, start| text.replace(start, &marked(start)));
    assert_eq!(translated(files("de", FARM, None), marked).unwrap(), expected);
    let crlf = |text: &str| text.replace('\n', "\r\n");
    assert_eq!(translated(files("de", &crlf(FARM), None), marked).unwrap(), crlf(&expected));
}

#[test]
fn a_message_with_its_attributes_is_one_unit() {
    let units = files("de", FARM, None).units().unwrap().units;
    let keys = Vec::from_iter(units.iter().map(|unit| &*unit.key));
    assert_eq!(keys, ["-maker", "-app", "open", "welcome", "notice", "goats"]);
    assert_eq!((units[2].comment.as_deref(), units[2].line), (Some("A verb"), 10));
    assert_eq!(units[2].source.texts, ["Open", "Open the barn of {farmer_name}", "O"]);
    assert_eq!(units[2].source.codes, "$farmer-name\n");
    assert_eq!(units[5].source.texts, ["No goats", "One goat", "{count} goats", "<x1/>"]);
    let has_words = |form: &lichen_formats::Form| matches!(&form.source, FormSource::Passage(one) if one.has_words());
    assert_eq!(Vec::from_iter(units[2].forms.iter().map(has_words)), [true, true, false]);
}

#[test]
fn a_text_reads_the_same_however_it_is_spaced() {
    let text = |source: &str| files("de", source, None).units().unwrap().units.remove(0).source;
    assert_eq!(text("a=Fed {NUMBER($n,x:1)}\n goats"), text("a =\r\n    Fed { NUMBER( $n, x: 1 ) }\r\n    goats\r\n"));
    assert_ne!(text("a = Fed { NUMBER($n) }"), text("a = Fed { DATETIME($n) }"));
}

#[test]
fn a_draft_brings_its_comment_and_the_terms_that_it_needs() {
    let terms = "-maker = Hoof\n-app = { -maker } Herd\n    .gender = neuter\n";
    let written = german(FARM, "notice = Tor zu\n").drafted(&["welcome"]);
    assert_eq!(written, format!("{terms}welcome = ÜWelcome to {{ -app }}\nnotice = Tor zu\n"));
    assert_eq!(german(FARM, "-app = Herde\n").drafted(&["welcome"]), "-app = Herde\nwelcome = ÜWelcome to { -app }\n");
    assert!(german(FARM, "-app = Herde").drafted(&["open"]).starts_with("-app = Herde\n# A verb\nopen = ÜOpen\n"));
    let new = files("de", FARM, None).drafted(&["welcome"]);
    assert_eq!(new, format!("### The farm\n\n{terms}\n## Barn\n\nwelcome = ÜWelcome to {{ -app }}\n"));
}

#[test]
fn a_message_gains_only_the_parts_that_it_lacks() {
    let title = "    .title = ÜOpen the barn of { $farmer-name }\n";
    assert_eq!(german(FARM, "open = Auf\n").drafted(&["open"]), format!("open = Auf\n{title}    .accesskey = O\n"));
    let written = german(FARM, "open =\n  .title = Stall\n  .own = Eigen\n").drafted(&["open"]);
    assert_eq!(written, "open = ÜOpen\n  .title = Stall\n  .accesskey = O\n  .own = Eigen\n");
    assert!(!german(FARM, &written).missing().contains(&"open".to_owned()));
    let replaced = german(FARM, "# Schild\nnotice = Tor\n  zu\n").drafted(&["notice"]);
    assert_eq!(replaced, "# Schild\nnotice =\n    ÜShut the gate.\n\n    Mind the geese.\n");
}

#[test]
fn a_plural_gets_the_target_languages_categories_and_keeps_its_default() {
    let variants = |to: &str| {
        let written = files(to, FARM, Some("")).drafted(&["goats"]);
        let lines = written.lines().filter(|line| line.contains('['));
        Vec::from_iter(lines.map(str::trim)).join(", ").replace("Ü{ $herd } goats", "N")
    };
    assert_eq!(variants("pl"), "[0] ÜNo goats, [one] ÜOne goat, [few] N, [many] N, *[other] N");
    assert_eq!(variants("ru"), "[0] ÜNo goats, [one] N, [few] N, [many] N, *[other] N");
    assert_eq!(variants("ja"), "[0] ÜNo goats, *[other] N");
    assert_eq!(variants("fr"), "[0] ÜNo goats, [one] ÜOne goat, *[other] N");
    let platform = "a = { PLATFORM() ->\n  [macos] Settings\n *[other] Options\n}\n";
    let expected = "a = { PLATFORM() ->\n  [macos] ÜSettings\n *[other] ÜOptions\n}\n";
    assert_eq!(files("pl", platform, None).drafted(&["a"]), expected);
}

#[test]
fn a_translators_own_variants_are_paired_by_name_and_none_is_missing() {
    let target = "goats = { $herd ->\n [one] Koza\n [few] { $herd } kozy\n *[many] { $herd } kóz\n}\n";
    let unit = files("pl", FARM, Some(target)).units().unwrap().units.pop().unwrap();
    assert!(unit.forms.iter().all(|form| !form.is_missing));
    let pairs = unit.forms.iter().filter_map(|form| Some(&*form.pair.as_ref()?.target));
    assert_eq!(Vec::from_iter(pairs), ["Koza", "{count} kozy", "{count} kóz", "<x1/>"]);
}

#[test]
fn a_drafts_braces_and_line_starts_stay_text() {
    let draft = "[a] {b}\n* c\n\n.d\n e";
    for (source, start) in [("a = Hay\n", "a = [a]"), ("a =\n    Hay\n", "a =\n    { \"[\" }a]")] {
        let written = translated(files("de", source, None), |_| draft.to_owned()).unwrap();
        let rest = " { \"{\" }b{ \"}\" }\n    { \"*\" } c\n\n    { \".\" }d\n    { \" \" }e\n";
        assert_eq!(written, [start, rest].concat());
        assert_eq!(german(source, &written).units().unwrap().units[0].translation.texts, [draft]);
    }
}

#[test]
fn pruning_leaves_a_translations_own_terms_attributes_and_helpers() {
    let kept = "-own = Eigen\nhelper = Hof\nwelcome = { helper }\n    .own = Eigen\n";
    assert_eq!(german(FARM, &format!("# Alt\nold = Alt\n    .title = Alt\n{kept}older = Älter\n")).pruned(), kept);
}

#[test]
fn junk_and_excesses_are_refused_with_their_lines() {
    let nested = format!("a = {}x{}", "{ $n ->\n *[other] ".repeat(5), "\n}".repeat(5));
    for (source, words) in [
        ("a = b\nnonsense\n", "a.ftl:2: "),
        ("a = b\n<<<<<<< HEAD\nc = d\n", "a.ftl:2: "),
        ("a = b\nc =\n", "a.ftl:2: "),
        ("a = b\nc = { \"\\uä\" }\n", "a.ftl:2: "),
        ("a = Hay\nb = Rye\na = Oats\n", "a.ftl:3: line 1 has this key too"),
        (&format!("a = b\nc = {}", "{".repeat(100_000)), "a.ftl:2: this message has over 250 brackets"),
        (&nested, "a.ftl:1: select expressions are nested over 4 deep"),
    ] {
        assert_refused(files("de", source, None).units(), words);
    }
}

#[test]
fn damaged_files_cause_no_panic() {
    let target =
        "-app = Hörde\nopen =\n  .title = { \"\\u00e4\" } { -app(case: \"gen\") }\ngoats = { $n ->\n *[a] ä\n}\n";
    assert!(survivors(files("pl", FARM, Some(target)), 400) > 50);
}

#[test]
fn each_variant_is_a_whole_sentence_in_a_draft_and_in_the_memory() {
    let source = "a = Feed { $n ->\n  [one] the goat\n *[other] { $n } goats\n} now\n";
    let expected = "a = { $n ->\n  [one] ÜFeed the goat now\n *[other] ÜFeed { $n } goats now\n}\n";
    assert_eq!(files("de", source, None).drafted(&["a"]), expected);
    let target = "a = Jetzt { $n ->\n  [one] die Ziege\n *[other] { $n } Ziegen\n} füttern\n";
    let units = german(source, target).units().unwrap().units;
    let pairs = units[0].forms.iter().filter(|form| form.has_words()).filter_map(|form| form.pair.as_ref());
    assert_eq!(Vec::from_iter(pairs.map(|pair| &pair.target)), ["Jetzt die Ziege füttern", "Jetzt {n} Ziegen füttern"]);
}
